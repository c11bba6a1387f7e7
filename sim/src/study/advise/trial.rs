//! One alternative as something that can be simulated, under any overrides and in any run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Alternative, NOISE};
use crate::base::document::Document;
use crate::base::random::Streams;
use crate::platform::{Bill, PlatformSpec};
use crate::study::fit::tasks::times_table;
use crate::study::fit::written::Written;
use crate::study::progress::Progress;
use crate::{Diagnostic, Scenario, Source};

/// A scenario's text and the files that it names.
pub(super) enum Subject {
    /// A user's scenario, whose runs differ only by its own randomness.
    Scenario { source: Source, files: BTreeMap<String, String> },
    /// A recorded workflow, whose runs differ by the noise that an override gives it.
    Workflow(Written),
    /// Its runs differ by noise on the `times` of the tasks, which go out in that order.
    Tasks { written: Written, times: Vec<f64>, slowdown: Option<Slowdown> },
}

/// How tasks slow each other down, as runs of two sizes show it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slowdown {
    /// The number of workers in the run whose times are used, and in the other run.
    pub(super) workers: [f64; 2],
    /// How many times as long tasks took in the other.
    pub(super) ratio: f64,
}

impl Slowdown {
    /// The slowdown of tasks on `workers` workers. It is linear through the two runs, and never
    /// falls below the faster run's value.
    pub(super) fn factor(&self, workers: f64) -> f64 {
        let [own, other] = self.workers;
        (1.0 + (self.ratio - 1.0) * (workers - own) / (other - own)).max(self.ratio.min(1.0))
    }
}

/// 1, 2, 3, 4, 6, 8, 12 and so on, and last the size that gives each worker one chunk.
pub(super) fn chunk_sizes(tasks: usize, workers: usize) -> Vec<usize> {
    let share = tasks.div_ceil(workers.max(1));
    let steps = (1..48).flat_map(|power| [1_u64 << power, 3 << (power - 1)]);
    let sizes = [1].into_iter().chain(steps).take_while(|&size| size < share as u64);
    sizes.map(|size| size as usize).chain([share.max(1)]).collect()
}

#[derive(Clone)]
pub(super) struct Trial {
    /// Its policy and setting, with no results yet.
    pub(super) alternative: Alternative,
    pub(super) subject: Arc<Subject>,
    pub(super) overrides: Vec<String>,
    /// Its place among the scenario's policies.
    pub(super) policy: usize,
}

/// The tasks' times with the noise of run number `run`. The noise is log-normal with mean 1.
pub(super) fn noisy(times: &[f64], run: usize) -> Vec<f64> {
    let mut random = Streams { seed: 1, run: run as u32 }.stream("task time", 0);
    times.iter().map(|time| time * libm::exp(NOISE * (random.normal() - NOISE / 2.0))).collect()
}

/// The nodes of a platform, and their price for an hour.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rates {
    pub(super) nodes: usize,
    /// Of all nodes, if clusters have prices.
    pub(super) price: Option<f64>,
}

fn simulate<const N: usize>(
    scenario: &Scenario,
    policy: usize,
    run: usize,
    metrics: [&str; N],
) -> [Option<f64>; N] {
    let outcome =
        scenario.model.run(policy, Streams { seed: scenario.seed, run: run as u32 }, None);
    metrics.map(|metric| outcome.metrics.iter().find(|it| it.name == metric)?.value)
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
            Subject::Workflow(written) | Subject::Tasks { written, .. } => {
                written.load(&self.overrides)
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
        Ok(self.figures([metric], runs, progress)?.into_flattened())
    }

    /// Like `values`, for several metrics.
    pub(super) fn figures<const N: usize>(
        &self,
        metrics: [&str; N],
        runs: Range<usize>,
        progress: &Progress,
    ) -> Result<Vec<[Option<f64>; N]>, Diagnostic> {
        let runs = Vec::from_iter(runs);
        let Subject::Tasks { written, times, slowdown } = &*self.subject else {
            let scenario = self.load()?;
            return progress.each(&runs, |&run| Ok(simulate(&scenario, self.policy, run, metrics)));
        };
        let factor = slowdown.and_then(|it| Some(it.factor(self.nodes()? as f64))).unwrap_or(1.0);
        progress.each(&runs, |&run| {
            let data = times_table(noisy(times, run).into_iter().map(|time| factor * time)).into();
            let scenario = Written { data, ..written.clone() }.load(&self.overrides)?;
            Ok(simulate(&scenario, self.policy, run, metrics))
        })
    }

    /// How many hosts its platform has, if it has a `[platform]`.
    pub(super) fn nodes(&self) -> Option<usize> {
        self.rates().map(|rates| rates.nodes)
    }

    pub(super) fn rates(&self) -> Option<Rates> {
        let count = |source: &Source, files: &dyn crate::Files| {
            let document = Document::new(source, &self.overrides, files).ok()?;
            let spec: PlatformSpec = document.get("platform").ok()??;
            let platform = spec.build(&document).ok()?;
            let price =
                platform.has_prices().then(|| Bill::new(&platform).total(&platform, 3600.0));
            Some(Rates { nodes: platform.hosts.len(), price })
        };
        match &*self.subject {
            Subject::Scenario { source, files } => count(source, files),
            Subject::Workflow(written) | Subject::Tasks { written, .. } => {
                count(&written.source(), written)
            }
        }
    }
}
