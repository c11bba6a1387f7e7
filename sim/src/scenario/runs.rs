//! Makes all runs of a scenario.

use std::sync::atomic::{AtomicUsize, Ordering};

#[cfg(feature = "parallel")]
use rayon::prelude::*;

use super::{Report, Scenario};

impl Scenario {
    /// Makes all runs of all policies, on all cores with the feature `parallel`. After each run,
    /// `progress` is told how many are done and how many there are.
    pub fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Report {
        let mut report = self.run_with_values(progress);
        report.results.iter_mut().for_each(|result| result.values = Vec::new());
        report
    }

    /// Like [`run`](Self::run), and keeps every run's [`values`](crate::PolicyResult::values).
    pub fn run_with_values(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Report {
        let (done, total) = (AtomicUsize::new(0), self.policies.len() * self.runs);
        let jobs = 0..total;
        #[cfg(feature = "parallel")]
        let jobs = jobs.into_par_iter();
        let outcomes = jobs.map(|job| {
            let outcome = self.model.run(job / self.runs, self.streams(job % self.runs), None);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            outcome
        });
        Report::new(self, &outcomes.collect::<Vec<_>>())
    }
}
