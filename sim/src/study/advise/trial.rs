//! One alternative as something that can be simulated, under any overrides and in any run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Alternative, NOISE};
use crate::base::document::Document;
use crate::base::random::Streams;
use crate::platform::PlatformSpec;
use crate::study::fit::replay::{Progress, Replay};
use crate::study::fit::tasks::times_table;
use crate::{Diagnostic, Scenario, Source};

/// A scenario's text and the files that it names.
pub(super) enum Subject {
    /// Its runs differ as it says itself.
    Scenario { source: Source, files: BTreeMap<String, String> },
    /// A recorded workflow, whose runs differ by the noise that an override gives it.
    Workflow(Replay),
    /// Its runs differ by noise on the `times` of the tasks, which go out in `order`. With none,
    /// each run shuffles them anew.
    Tasks { replay: Replay, times: Arc<[f64]>, order: Option<Vec<usize>> },
}

#[derive(Clone)]
pub(super) struct Trial {
    /// Its names, without figures.
    pub(super) alternative: Alternative,
    pub(super) subject: Arc<Subject>,
    pub(super) overrides: Vec<String>,
    /// Its place among the scenario's policies.
    pub(super) policy: usize,
}

/// The times of the tasks in another run. They keep their means.
pub(super) fn noisy(times: &[f64], run: usize) -> Vec<f64> {
    let mut random = Streams { seed: 1, run: run as u32 }.stream("task time", 0);
    times.iter().map(|time| time * libm::exp(NOISE * (random.normal() - NOISE / 2.0))).collect()
}

pub(super) fn shuffled(tasks: usize, run: usize) -> Vec<usize> {
    let mut random = Streams { seed: 1, run: run as u32 }.stream("task order", 0);
    let mut order: Vec<_> = (0..tasks).collect();
    (1..tasks).for_each(|at| order.swap(at, random.below(at as u64 + 1) as usize));
    order
}

fn simulate(scenario: &Scenario, policy: usize, run: usize, metric: &str) -> Option<f64> {
    let outcome =
        scenario.model.run(policy, Streams { seed: scenario.seed, run: run as u32 }, None);
    outcome.metrics.iter().find(|it| it.name == metric)?.value
}

impl Trial {
    /// The same with one more override.
    pub(super) fn with(&self, change: String) -> Self {
        let mut changed = self.clone();
        changed.overrides.push(change);
        changed
    }

    /// The scenario, with recorded tasks at their recorded times.
    pub(super) fn load(&self) -> Result<Scenario, Diagnostic> {
        match &*self.subject {
            Subject::Scenario { source, files } => Scenario::load(source, &self.overrides, files),
            Subject::Workflow(replay) | Subject::Tasks { replay, .. } => {
                replay.load(&self.overrides)
            }
        }
    }

    /// The `metric` in each of `runs`. Every trial meets the same random numbers in a run.
    pub(super) fn values(
        &self,
        metric: &str,
        runs: Range<usize>,
        progress: &Progress,
    ) -> Result<Vec<Option<f64>>, Diagnostic> {
        let runs = Vec::from_iter(runs);
        let Subject::Tasks { replay, times, order } = &*self.subject else {
            let scenario = self.load()?;
            return progress.each(&runs, |&run| Ok(simulate(&scenario, self.policy, run, metric)));
        };
        progress.each(&runs, |&run| {
            let times = noisy(times, run);
            let order = order.clone().unwrap_or_else(|| shuffled(times.len(), run));
            let data = times_table(order.iter().map(|&task| times[task])).into();
            let scenario = Replay { data, ..replay.clone() }.load(&self.overrides)?;
            Ok(simulate(&scenario, self.policy, run, metric))
        })
    }

    /// How many hosts its platform has, if it has a `[platform]`.
    pub(super) fn nodes(&self) -> Option<usize> {
        let count = |source: &Source, files: &dyn crate::Files| {
            let document = Document::new(source, &self.overrides, files).ok()?;
            let spec: PlatformSpec = document.get("platform").ok()??;
            Some(spec.build(&document).ok()?.hosts.len())
        };
        match &*self.subject {
            Subject::Scenario { source, files } => count(source, files),
            Subject::Workflow(replay) | Subject::Tasks { replay, .. } => {
                count(&replay.source(), replay)
            }
        }
    }
}
