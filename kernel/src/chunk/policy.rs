//! The interface between the scheduler's bookkeeping and a rule for chunk sizes.

use super::{Ability, Lease, Worker};
use crate::sum::RunningSum;

/// A rule for chunk sizes.
///
/// A policy sees totals and one worker at a time, so a decision costs the same for any number of
/// workers. It need not keep its answer within the remaining tasks or the chunk limits: the
/// scheduler does.
///
/// ```
/// use gridsched_kernel::chunk::{Decision, Job, Policy, Worker};
///
/// /// A tenth of what is left.
/// struct Tithe;
///
/// impl Policy for Tithe {
///     type Memory = ();
///
///     fn decide(&mut self, job: &Job, _: &Worker, _: &mut ()) -> Decision {
///         Decision::new(job.remaining / 10)
///     }
/// }
/// ```
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait Policy {
    /// What the policy remembers about each worker. It lives in the worker's slot, and outlasts
    /// jobs and absences.
    type Memory: Copy + Default;

    /// Sizes the next chunk for `worker`. At least one task remains.
    fn decide(&mut self, job: &Job, worker: &Worker, memory: &mut Self::Memory) -> Decision;

    /// What it needs from whoever drives it. The answer must not change.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// A job begins: the scheduler was made, or was given more tasks.
    fn started(&mut self, job: &Job) {}

    /// `worker` has joined, or come back.
    fn joined(&mut self, worker: &Worker, memory: &mut Self::Memory) {}

    /// `worker` has left.
    fn left(&mut self, worker: &Worker, memory: &mut Self::Memory) {}

    /// `worker` has been given `lease`, which may be a copy. Returns the time at which to
    /// [`review`](Self::review) it, if any. At `f64::MAX` it sets no timer, but the lease can be
    /// copied, and is reviewed when the scheduler first times a chunk.
    fn granted(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut Self::Memory,
        lease: &Lease,
    ) -> Option<f64> {
        None
    }

    /// The tasks of `lease` are no longer out with `worker`. After a partial report, this is called
    /// for the part that is done and for the part that goes back.
    fn ended(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut Self::Memory,
        lease: &Lease,
        outcome: Outcome,
    ) {
    }

    /// `lease` is still running at the time that was set for its review.
    fn review(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut Self::Memory,
        lease: &Lease,
    ) -> Verdict {
        Verdict::ReviewAt(f64::INFINITY)
    }

    /// The seconds that would be saved if the `idle` worker ran a copy of `holder`'s `lease`. Only
    /// leases with a review or an expiry ahead are offered, and only a positive gain is taken up.
    fn copy_gain(
        &self,
        job: &Job,
        idle: (&Worker, &Self::Memory),
        holder: (&Worker, &Self::Memory),
        lease: &Lease,
    ) -> f64 {
        0.0
    }

    /// What it expects of `worker`, once it has measured anything. Supervision goes by this.
    fn outlook(&self, job: &Job, worker: &Worker, memory: &Self::Memory) -> Option<Outlook> {
        None
    }
}

/// What a policy needs from its driver. By default, nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// Front-ends ask for their next chunk while their workers are still busy.
    pub prefetch: bool,
    /// Chunks leave one at a time, and a worker asks for the next as it starts one.
    pub pipeline: bool,
    /// The dispatcher compares workers that take messages with the policy's
    /// [`outlook`](Policy::outlook). It takes unstarted tasks back from those that are late or hold
    /// too many, and serves the fastest idle worker first.
    pub supervision: bool,
}

/// What a policy expects of a worker.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outlook {
    /// Its tasks per second, over all slots.
    pub rate: f64,
    /// When it should have finished all that it holds.
    pub free_at: f64,
    /// When it is later than chance explains.
    pub late_at: f64,
    /// The seconds that it loses on each chunk, even one that is sent ahead.
    pub overhead_s: f64,
}

impl Outlook {
    /// An outlook with these fields, and no overhead.
    pub const fn new(rate: f64, free_at: f64, late_at: f64) -> Self {
        Self { rate, free_at, late_at, overhead_s: 0.0 }
    }
}

/// How a lease ended.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// Its tasks are done.
    #[non_exhaustive]
    Completed {
        /// Seconds from the grant, or from the worker's previous report if that is later.
        interval_s: f64,
        /// Seconds of computing as the worker reported them, or else `interval_s`.
        busy_s: f64,
        /// Whether these are the first and the last of its tasks. Both hold unless reports are partial.
        is_first: bool,
        /// See `is_first`.
        is_last: bool,
    },
    /// It failed or expired, or its worker left.
    Failed,
    /// It was cancelled or given back unstarted, or a copy finished first.
    Cancelled,
}

/// A policy's view of a lease that it reviews.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// Let it run, and look again at this time. A time that is not in the future means never.
    ReviewAt(f64),
    /// Take its tasks back.
    Expire,
}

/// A policy's answer to a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// The chunk size wanted.
    pub size: u64,
    /// The stage that it belongs to, for the record.
    pub stage: Option<i32>,
    /// Whether the job would end sooner if this worker got nothing.
    pub refused: bool,
    /// The bits of an `f64`, which keep the type `Eq`.
    budget: u64,
}

impl Decision {
    /// The worker is told to wait. While no lease is running it gets the least chunk instead, so
    /// that no policy can leave a job undone, unless it is [due to leave](Worker::leaves_at).
    pub const REFUSE: Self = Self { refused: true, ..Self::new(0) };

    /// A chunk of `size` tasks.
    pub const fn new(size: u64) -> Self {
        Self { size, stage: None, refused: false, budget: f64::INFINITY.to_bits() }
    }

    /// Gives the chunk a [budget](Lease::budget_s), if the worker can keep one.
    #[must_use]
    pub const fn with_budget(self, seconds: f64) -> Self {
        Self { budget: seconds.to_bits(), ..self }
    }

    #[inline]
    pub(super) fn budget_s(&self, worker: &Worker) -> f64 {
        let seconds = f64::from_bits(self.budget);
        if worker.ability >= Ability::Clock && seconds >= 0.0 { seconds } else { f64::INFINITY }
    }

    /// Says which stage the chunk belongs to.
    #[must_use]
    #[inline]
    pub(crate) fn in_stage(self, stage: impl TryInto<i32>) -> Self {
        Self { stage: Some(stage.try_into().unwrap_or(i32::MAX)), ..self }
    }
}

/// The state of the work and of the workers as a whole.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Job {
    /// `U`: the tasks that were waiting when this job began.
    pub tasks: u64,
    /// `R`: the tasks that are waiting now, those of failed chunks included.
    pub remaining: u64,
    /// `k`: the chunks granted in this job.
    pub chunks: u64,
    /// `N`: the workers present.
    pub workers: u32,
    /// The leases that are running.
    pub leases: u32,
    /// The tasks that are waiting or running.
    pub unfinished: u64,
    /// Whether the options let tasks run twice.
    pub may_copy: bool,
    /// Whether the options say that all slots are equally fast.
    pub equal_workers: bool,
    /// About how many more tasks a dispatcher expects to get, from above or back from its workers.
    pub expected: u64,
    /// The least chunk that the scheduler's options allow.
    pub min_chunk: u64,
    /// The latest time that the scheduler has been told, in seconds.
    pub now: f64,
    believed_speed: RunningSum,
    measured_rate: RunningSum,
    measured_workers: u32,
}

impl Job {
    pub(super) fn new(min_chunk: u64, may_copy: bool, equal_workers: bool) -> Self {
        Self { min_chunk, may_copy, equal_workers, now: f64::MIN, ..Self::default() }
    }

    /// `b`: the batch that the next chunk falls in, where each `N` requests are one, from 0.
    #[inline]
    pub(crate) fn batch(&self) -> u64 {
        self.chunks / u64::from(self.workers.max(1))
    }

    /// `q / Q`: the worker's part of all believed speed.
    #[inline]
    pub fn believed_share(&self, worker: &Worker) -> f64 {
        share(worker.believed_speed, self.believed_speed.value())
    }

    /// The worker's part of all averaged consuming rates. A worker not yet measured counts as the
    /// mean of those measured: counted as zero, it would let the first one back take a whole stage.
    #[inline]
    pub fn measured_share(&self, worker: &Worker) -> f64 {
        let workers = f64::from(self.workers);
        match worker.rate.average() {
            Some(own) => {
                share(own * f64::from(self.measured_workers), self.measured_rate.value() * workers)
            }
            None => share(1.0, workers),
        }
    }

    pub(super) fn add_worker(&mut self, worker: &Worker) {
        self.workers += 1;
        self.believed_speed.add(worker.believed_speed);
        self.replace_rate(None, worker.rate.average());
    }

    pub(super) fn remove_worker(&mut self, worker: &Worker) {
        self.workers -= 1;
        self.believed_speed.add(-worker.believed_speed);
        self.replace_rate(worker.rate.average(), None);
    }

    #[inline]
    pub(super) fn replace_rate(&mut self, old: Option<f64>, new: Option<f64>) {
        self.measured_workers += u32::from(new.is_some());
        self.measured_workers -= u32::from(old.is_some());
        self.measured_rate.replace(old.unwrap_or(0.0), new.unwrap_or(0.0));
    }
}

/// `part / total`, kept within 1 whatever rounding did to a running total.
#[inline]
pub(super) fn share(part: f64, total: f64) -> f64 {
    if part < total { part / total } else { 1.0 }
}
