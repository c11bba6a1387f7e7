//! `kind = "replication"`: one job, with copies or spare subtasks on nodes that fail and return.
//!
//! ```text
//! workload --> simulation <-- platform, on the engine --> metrics, trace --+
//!     |            ^ the kernel's Strategy and Race                        +--> curves
//!     +------> prediction, from the kernel's laws -------------------------+
//! ```

mod limit;
mod nodes;
mod prediction;
mod simulation;
mod solver;
mod spec;
mod workload;

use std::sync::OnceLock;

use gridsched_kernel::replica::{Strategy, registry};
use gridsched_kernel::{Args, Error, Param};
use prediction::{Prediction, Predictor};
use serde_json::{Value, json};
use workload::{SUBTASK_STREAM, Workload};

use super::{Kind, Model, Outcome, Runs};
use crate::base::memory::Footprint;
use crate::base::random::Streams;
use crate::base::trace::Trace;
use crate::engine::Influences;
use crate::model::choice::describe;
use crate::model::preset::preset_list;
use crate::platform::Platform;
use crate::{Chart, PolicyInfo, Registry, Style};

pub(crate) const KIND: Kind = Kind {
    name: "replication",
    headline: "completion_s",
    load: |document, policies, own| Ok(Box::new(spec::check(document, policies, own)?)),
    schema: || schemars::schema_for!(spec::Spec),
    policies,
    presets: preset_list! {
        "How many copies meet a deadline?" => [
            "replication", "flaky-nodes", "delayed-replicas", "n-out-of-m", "first-results-bias",
        ],
        "Should I replicate or reschedule?" => ["reschedule-lab", "reschedule-wide"],
    },
};

/// Runs record their winners until a policy has listed this many subtasks.
const MAX_WINNERS: u64 = 1_000_000;
/// With more hosts than this for each subtask, it is cheaper to simulate only those that are used.
const SPARSE_HOSTS: u64 = 16;
const CURVE_STEPS: u32 = 200;

fn policies() -> Vec<PolicyInfo> {
    describe(registry::ENTRIES)
}

impl Registry {
    /// Adds a strategy, for `kind = "replication"`. An error is shown at the scenario's entry.
    #[must_use]
    pub fn strategy(
        self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args) -> OwnStrategy + Send + Sync + 'static,
    ) -> Self {
        self.add(name, params, make)
    }
}

type OwnStrategy = Result<Strategy, Error>;

struct Policy {
    strategy: Strategy,
    /// Whether the laws describe it on this platform.
    is_predictable: bool,
    prediction: OnceLock<Option<Prediction>>,
}

struct Replication {
    platform: Platform,
    influences: OnceLock<Influences>,
    workload: Workload,
    policies: Vec<Policy>,
    predictor: Option<Predictor>,
    warnings: Vec<String>,
}

impl Replication {
    fn predictor_for(&self, policy: &Policy) -> Option<&Predictor> {
        self.predictor.as_ref().filter(|_| policy.is_predictable)
    }

    fn is_sparse(&self) -> bool {
        self.platform.hosts.len() as u64 > SPARSE_HOSTS * u64::from(self.workload.needed)
    }

    /// The mean of the kept subtasks' samples, and the record by which to get it again.
    fn kept(&self, streams: Streams, winners: &[u32]) -> (f64, Option<Value>) {
        let samples = winners.iter().map(|&position| self.workload.sample(streams, position));
        let estimate = samples.sum::<f64>() / winners.len() as f64;
        let has_room = u64::from(streams.run) * u64::from(self.workload.needed) < MAX_WINNERS;
        let record = has_room.then(|| {
            let Streams { seed, run } = self.workload.sample_streams(streams);
            let subtasks: Vec<_> = winners.iter().map(|&at| self.workload.number(at)).collect();
            json!({
                "seed": seed, "run": run, "stream": SUBTASK_STREAM, "subtasks": subtasks,
                "estimate": estimate,
            })
        });
        (estimate, record)
    }
}

impl Model for Replication {
    fn run(&self, policy: usize, streams: Streams, trace: Option<&mut Trace>) -> Outcome {
        let (policy, workload) = (&self.policies[policy], &self.workload);
        let (platform, strategy) = (&self.platform, policy.strategy);
        let influences = (self.is_sparse() && trace.is_none())
            .then(|| self.influences.get_or_init(|| Influences::new(platform)));
        let ending = simulation::simulate(platform, influences, workload, strategy, streams, trace);
        let deadline_s = workload.deadline_s.unwrap_or(f64::INFINITY);
        let is_on_time = ending.completion_s.is_some_and(|time| time <= deadline_s);
        let predict = || self.predictor_for(policy)?.predict(policy.strategy, workload);
        let prediction = *policy.prediction.get_or_init(predict);

        let mut outcome = Outcome::default()
            .with("completion_s", "completion (s)", ending.completion_s)
            .with("predicted_completion_s", "predicted (s)", prediction.and_then(|p| p.mean_s))
            .with("on_time", "on time", f64::from(is_on_time))
            .with("predicted_on_time", "predicted on time", prediction.map(|p| p.on_time))
            .with("wasted_work", "wasted work", ending.wasted_work)
            .with("copies", "copies", ending.copies as f64);
        if policy.strategy.rescheduling.is_some() {
            outcome = outcome.with("moves", "moves", ending.moves as f64);
        }
        if policy.strategy.subtasks.is_some() || workload.needed > 1 || workload.rerun.is_some() {
            let (estimate, record) = self.kept(streams, &ending.winners);
            outcome =
                outcome.with("estimate", "estimate of 1", ending.completion_s.map(|_| estimate));
            outcome.details = record;
        }
        outcome.warnings.extend(ending.trouble.map(String::from));
        outcome
    }

    fn limit(&self, runs: &Runs) -> Option<String> {
        limit::describe(&self.platform, &self.workload, runs)
    }

    fn solver_inputs(&self) -> Option<Value> {
        Some(solver::inputs(&self.platform, &self.workload))
    }

    fn footprint(&self) -> Footprint {
        let copies = self.policies.iter().map(|policy| self.workload.copies(policy.strategy));
        let hosts = if self.is_sparse() { Footprint::default() } else { self.platform.footprint() };
        hosts.with("policies", copies.flatten().max().unwrap_or(0), "copies", 600)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn charts(&self, results: &[(&str, &Runs)]) -> Vec<Chart> {
        let sorted_times = |(_, runs): &(&str, &Runs)| {
            let mut times: Vec<_> = runs.values("completion_s").flatten().collect();
            times.sort_by(f64::total_cmp);
            times
        };
        let times: Vec<_> = results.iter().map(sorted_times).collect();
        // The slowest hundredth would squeeze the rest into a corner.
        let ends = times.iter().filter_map(|times| times.get(times.len() * 99 / 100));
        let end = ends.copied().chain(self.workload.deadline_s).fold(0.0, f64::max) * 1.02;
        let steps = if end > 0.0 { CURVE_STEPS } else { 0 };
        // The curves of many copies rise early, so the points are closest there.
        let shares = (0..=steps).map(|step| f64::from(step) / f64::from(CURVE_STEPS));
        let x: Vec<_> = shares.map(|share| end * share * share).collect();

        let mut curves = Vec::new();
        for (((label, runs), times), policy) in results.iter().zip(&times).zip(&self.policies) {
            let share =
                |&x: &f64| times.partition_point(|&time| time <= x) as f64 / runs.count as f64;
            curves.push((format!("{label}, simulated"), x.iter().map(share).collect()));
            let predictor = self.predictor_for(policy);
            let predicted = predictor.and_then(|it| it.curve(policy.strategy, &self.workload, &x));
            curves.extend(predicted.map(|y| (format!("{label}, predicted"), y)));
        }
        let (axes, names) = (["time (s)", "chance of being done"], curves.iter().map(|c| &c.0));
        let mut chart =
            Chart::new("Completion, simulated and predicted", axes, Style::Lines, names);
        for (series, (_, y)) in chart.series.iter_mut().zip(curves) {
            (series.x, series.y) = (x.clone(), y);
        }
        vec![chart]
    }
}
