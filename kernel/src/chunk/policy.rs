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
    /// What the policy remembers about each worker. It lives in the worker's slot, and is kept
    /// across jobs and when the worker leaves and rejoins.
    type Memory: Copy + Default;

    /// Sizes the next chunk for `worker`. At least one task remains.
    fn decide(&mut self, job: &Job, worker: &Worker, memory: &mut Self::Memory) -> Decision;

    /// What the policy needs from its driver. The answer must not change.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// A job begins: the scheduler was made, or was given more tasks.
    fn started(&mut self, job: &Job) {}

    /// `worker` has joined, or come back.
    fn joined(&mut self, worker: &Worker, memory: &mut Self::Memory) {}

    /// `worker` has left.
    fn left(&mut self, worker: &Worker, memory: &mut Self::Memory) {}

    /// `worker` has been given `lease`, which may be a copy. Returns when to
    /// [`review`](Self::review) the lease, if ever. `f64::MAX` means "once any chunk has been
    /// timed"; such a lease can be copied meanwhile.
    fn granted(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut Self::Memory,
        lease: &Lease,
    ) -> Option<f64> {
        None
    }

    /// `worker` no longer holds the tasks of `lease`. After a partial report, this is called once
    /// for the part that is done and once for the part that goes back.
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

    /// The policy's forecast for `worker`, once it has a measurement. A dispatcher's supervision
    /// uses it.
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
    /// The dispatcher checks each worker that takes messages against the policy's
    /// [`outlook`](Policy::outlook). It recalls unstarted tasks from workers that are late or hold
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
    /// When it counts as late, allowing for the variation of task times.
    pub late_at: f64,
    /// The seconds that it loses on each chunk, even a prefetched one.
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
        /// Whether these tasks include the first of the lease. Always true unless reports are
        /// partial.
        is_first: bool,
        /// Whether they include the last.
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
    /// The stage that the chunk belongs to. It is only reported.
    pub stage: Option<i32>,
    /// Whether the job would end sooner if this worker got nothing.
    pub refused: bool,
    /// The budget in seconds, as the bits of an `f64` so that the type stays `Eq`.
    budget: u64,
}

impl Decision {
    /// Tells the worker to wait. If no lease is running, the worker gets the smallest chunk
    /// instead, so that no policy can leave a job undone. That does not apply to a worker that is
    /// [due to leave](Worker::leaves_at).
    pub const REFUSE: Self = Self { refused: true, ..Self::new(0) };

    /// A chunk of `size` tasks.
    pub const fn new(size: u64) -> Self {
        Self { size, stage: None, refused: false, budget: f64::INFINITY.to_bits() }
    }

    /// Gives the chunk a [budget](Lease::budget_s). It is ignored if the worker cannot watch the
    /// clock.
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
    /// An estimate of how many more tasks will come, from a parent dispatcher or from recalls.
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

    /// `b`: the batch of the next chunk, counted from 0. A batch is `N` requests.
    #[inline]
    pub(crate) fn batch(&self) -> u64 {
        self.chunks / u64::from(self.workers.max(1))
    }

    /// `q / Q`: the worker's part of all believed speed.
    #[inline]
    pub fn believed_share(&self, worker: &Worker) -> f64 {
        share(worker.believed_speed, self.believed_speed.value())
    }

    /// The worker's share of the total averaged consuming rate. An unmeasured worker counts as the
    /// mean of the measured ones; if it counted as zero, the first worker to report would take a
    /// whole stage.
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

/// `part / total`, capped at 1 in case rounding has shrunk the running total.
#[inline]
pub(super) fn share(part: f64, total: f64) -> f64 {
    if part < total { part / total } else { 1.0 }
}
