//! Makes all runs of a scenario.

use std::sync::atomic::{AtomicUsize, Ordering};

#[cfg(feature = "parallel")]
use rayon::prelude::*;

use super::{Report, Scenario};
use crate::base::memory::Turn;
use crate::model::Runs;

/// How many outcomes are held whole at a time. They are folded in order, on any number of threads.
const BATCH: usize = 1 << 14;

impl Scenario {
    /// Makes all runs of all policies, on all cores with the feature `parallel`. After each run,
    /// `progress` is told how many are done and how many there are.
    pub fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Report {
        let mut report = self.run_with_headline_values(progress);
        report.results.iter_mut().for_each(|result| result.values = Vec::new());
        report
    }

    /// Like [`run`](Self::run), and keeps every run's [`values`](crate::PolicyResult::values).
    pub fn run_with_values(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Report {
        Report::new(self, &self.run_all(progress), &|_| true)
    }

    /// Keeps only the values that a paired comparison needs.
    pub(crate) fn run_with_headline_values(
        &self,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Report {
        Report::new(self, &self.run_all(progress), &|metric| metric == self.headline())
    }

    /// The metric by which its policies are first compared.
    pub(crate) fn headline(&self) -> &'static str {
        self.model.headline().unwrap_or(self.kind.headline)
    }

    fn run_all(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Vec<Runs> {
        let (done, total) = (AtomicUsize::new(0), self.policies.len() * self.runs);
        let mut by_policy: Vec<_> = self.policies.iter().map(|_| Runs::default()).collect();
        let bytes = self.model.footprint().bytes();
        for first in (0..total).step_by(BATCH) {
            let jobs = first..total.min(first + BATCH);
            #[cfg(feature = "parallel")]
            let jobs = jobs.into_par_iter();
            let outcomes = jobs.map(|job| {
                let _turn = Turn::wait(bytes);
                let outcome = self.model.run(job / self.runs, self.streams(job % self.runs), None);
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
                outcome
            });
            for (job, outcome) in (first..).zip(outcomes.collect::<Vec<_>>()) {
                by_policy[job / self.runs].add(outcome);
            }
        }
        by_policy
    }
}
