//! The AWF family: factoring weighted by measured speed.

use super::batched::weighted_batch;
use crate::chunk::formula::{equal_chunk, weighted_chunk};
use crate::chunk::policy::share;
use crate::chunk::{Decision, Job, Lease, Outcome, Policy, WeightedPerformance, Worker};
use crate::sum::RunningSum;

/// Which time a policy measures workers by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// The time given to [`complete_timed`](crate::chunk::Scheduler::complete_timed).
    Computing,
    /// The time that the scheduler sees, which includes the cost of the assignment.
    Elapsed,
}

impl Timing {
    #[inline]
    pub(super) fn seconds(self, outcome: Outcome) -> Option<f64> {
        let Outcome::Completed { interval_s, busy_s, .. } = outcome else { return None };
        Some(if self == Self::Computing { busy_s } else { interval_s })
    }
}

/// Adaptive weighted factoring and its variants B to E. A worker's weight is its `1 / WAP` over the
/// mean of those measured, or 1 until it is measured.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Awf {
    rule: Rule,
    timing: Timing,
    job: u32,
    current: Speeds,
    at_job_start: Speeds,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Rule {
    BetweenJobs,
    Batched,
    Chunked,
}

/// What [`Awf`] remembers about a worker.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct AwfMemory {
    performance: WeightedPerformance,
    chunks: u32,
    job: u32,
    at_job_start: Option<f64>,
}

impl AwfMemory {
    /// Takes a snapshot of the speed lazily in a new job, which avoids a pass over all workers.
    #[inline]
    fn enter_job(&mut self, job: u32) {
        if self.job != job {
            (self.job, self.at_job_start) = (job, self.performance.tasks_per_second());
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Speeds {
    sum: RunningSum,
    measured: f64,
}

impl Speeds {
    #[inline]
    fn count(&mut self, speed: Option<f64>, sign: f64) {
        if let Some(speed) = speed {
            self.sum.add(sign * speed);
            self.measured += sign;
        }
    }

    #[inline]
    fn weight(&self, speed: Option<f64>) -> f64 {
        speed.map_or(1.0, |speed| share(speed, self.sum.value()) * self.measured)
    }
}

impl Awf {
    /// AWF, for a loop that runs many times: WF2 with weights that change only when tasks are
    /// added. Job `j` counts `j` times in the WAP.
    pub fn between_jobs() -> Self {
        Self::new(Rule::BetweenJobs, Timing::Computing)
    }

    /// AWF-B, or AWF-D with elapsed times: WF2, where a worker's chunk `i` counts `i` times.
    pub fn batched(timing: Timing) -> Self {
        Self::new(Rule::Batched, timing)
    }

    /// AWF-C, or AWF-E with elapsed times: `ceil(weight * ceil(R / 2N))`.
    pub fn chunked(timing: Timing) -> Self {
        Self::new(Rule::Chunked, timing)
    }

    fn new(rule: Rule, timing: Timing) -> Self {
        Self { rule, timing, job: 0, current: Speeds::default(), at_job_start: Speeds::default() }
    }

    fn count(&mut self, memory: &mut AwfMemory, sign: f64) {
        memory.enter_job(self.job);
        self.current.count(memory.performance.tasks_per_second(), sign);
        self.at_job_start.count(memory.at_job_start, sign);
    }
}

impl Policy for Awf {
    type Memory = AwfMemory;

    fn started(&mut self, job: &Job) {
        if job.tasks > 0 {
            (self.job, self.at_job_start) = (self.job.wrapping_add(1), self.current);
        }
    }

    fn joined(&mut self, _: &Worker, memory: &mut AwfMemory) {
        self.count(memory, 1.0);
    }

    fn left(&mut self, _: &Worker, memory: &mut AwfMemory) {
        self.count(memory, -1.0);
    }

    #[inline]
    fn decide(&mut self, job: &Job, _: &Worker, memory: &mut AwfMemory) -> Decision {
        memory.enter_job(self.job);
        let weight = || self.current.weight(memory.performance.tasks_per_second());
        match self.rule {
            Rule::BetweenJobs => weighted_batch(job, self.at_job_start.weight(memory.at_job_start)),
            Rule::Batched => weighted_batch(job, weight()),
            Rule::Chunked => {
                let half_share = equal_chunk(job.remaining, job.workers).div_ceil(2);
                Decision::new(weighted_chunk(half_share, weight()))
            }
        }
    }

    #[inline]
    fn ended(&mut self, _: &Job, _: &Worker, memory: &mut AwfMemory, lease: &Lease, how: Outcome) {
        let Some(seconds) = self.timing.seconds(how) else { return };
        memory.enter_job(self.job);
        memory.chunks = memory.chunks.saturating_add(1);
        let stage = if self.rule == Rule::BetweenJobs { self.job } else { memory.chunks };
        let old = memory.performance.tasks_per_second();
        if memory.performance.record(stage, lease.size, seconds).is_ok() {
            self.current.count(old, -1.0);
            self.current.count(memory.performance.tasks_per_second(), 1.0);
        }
    }
}
