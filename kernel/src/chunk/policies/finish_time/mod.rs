//! Finish-time sizing.
//!
//! The [`estimator`] measures. [`sizing`] and [`copying`] turn that into sizes and times, and a
//! [`Strategy`] for each kind of worker decides.

mod copying;
mod estimator;
mod sizing;
#[cfg(feature = "alloc")]
mod supervised;
mod unsupervised;

use estimator::{Estimate, Estimator, Report};

use super::params::{real, whole};
use crate::chunk::{Decision, Job, Lease, Needs, Outcome, Outlook, Policy, Verdict, Worker};
use crate::{Error, Param};

/// A chunk expires after this many times its expected time. With less, it would often have finished
/// before its rerun did.
const DEFAULT_PATIENCE: f64 = 2.0;
/// The largest chunk, as a fraction of the job. Redoing it adds at most a tenth to the time if a
/// worker dies halfway.
const DEFAULT_RISK: f64 = 0.05;

pub(crate) const PATIENCE: Param = real(
    "patience",
    "a chunk may be taken back after this many times its expected time",
    DEFAULT_PATIENCE,
    1.0,
    1e9,
);
pub(crate) const RISK: Param =
    real("risk", "the largest part of a job that one chunk may hold", DEFAULT_RISK, 0.0, 1.0);
pub(crate) const COPIES: Param =
    whole("copies", "1 to let idle workers copy the last chunks, 0 not to", Some(1.0), 0.0, 1.0);

/// A chunk is at most this many times the last, since the rate was measured on no more than that.
const GROWTH: f64 = 2.0;
/// A worker counts as slower than another, or than before, at this ratio of times. A smaller ratio
/// is within the error of the estimates.
const SLOWER: f64 = 1.5;
/// The margin for tasks that are longer than most, in standard deviations. Exponential ones exceed it
/// once in fifty.
const DEVIATIONS: f64 = 3.0;
/// The review time that means "once any chunk has been timed".
const UNTIMED: f64 = f64::MAX;

/// Hands out one task at a time where requests are cheap, and otherwise sizes chunks so that all
/// workers finish together. It is told only their slot counts.
///
/// - A chunk is no longer than it takes to make the cost of a request negligible. That cost is
///   measured: the time between chunks, and a start-up inside them, which shows in chunks of
///   different sizes.
/// - From the rates `v` and the times `f` at which workers will be free, `Σ v (H - f) = R` gives the
///   common finish time `H`. A chunk is at most a third of `v (H - f)`, twice the last and a
///   twentieth of the job, unless it would then last less than six requests.
/// - A worker's rate differs from the others' only as far as its chunks show, against the spread among
///   tasks, and not at all if workers are [equal](crate::chunk::Options::equal_workers).
/// - Chunks shrink as workers fail, and fit into the time that their worker has left.
/// - A worker that can watch the clock gets a budget, and returns what it has not started by then.
/// - Near the end, a worker that has proved slow is refused if even one task might finish after the
///   others have.
/// - If the caller calls [`expire`](crate::chunk::Scheduler::expire), a late worker counts for
///   less, and its chunk is taken back and split once the others are about to run out of work.
/// - If the caller calls [`request_copy`](crate::chunk::Scheduler::request_copy), an idle worker
///   copies a chunk that it should finish well before the holder does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FinishTime {
    patience: f64,
    risk: f64,
    copies: bool,
    estimator: Estimator,
    /// Whether the next grant is of the size that was just decided.
    has_decided: bool,
}

/// What [`FinishTime`] remembers about a worker.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pace {
    estimate: Estimate,
    /// The size that the next chunk may grow from.
    last_chunk: f64,
    /// If it has been refused since its last chunk: when the other workers should have finished
    /// without it.
    refused_until: Option<f64>,
    /// Whether its last lease was a copy. A copy is recognised as a grant that follows no decision.
    is_copying: bool,
}

/// The rules that depend on whether a worker can be reached while it holds a chunk.
#[expect(unused_variables, reason = "the names document the hooks")]
trait Strategy {
    /// Sizes a chunk. The caller has taken the worker out of the estimator's pool.
    fn decide(
        &self,
        policy: &mut FinishTime,
        job: &Job,
        worker: &Worker,
        pace: &mut Pace,
    ) -> Decision;

    /// The seconds saved if `idle` runs a copy of this worker's lease, or none if it should not.
    fn copy_gain(
        &self,
        policy: &FinishTime,
        job: &Job,
        idle: (&Worker, &Pace),
        holder: (&Worker, &Pace),
        lease: &Lease,
    ) -> Option<f64>;

    fn completed(
        &self,
        estimator: &mut Estimator,
        job: &Job,
        worker: &Worker,
        own: &mut Estimate,
        report: Report,
    ) {
        estimator.completed(job, worker, own, report);
    }

    fn first_review(
        &self,
        policy: &FinishTime,
        job: &Job,
        worker: &Worker,
        own: &Estimate,
        lease: &Lease,
    ) -> f64 {
        UNTIMED
    }

    fn review(
        &self,
        policy: &mut FinishTime,
        job: &Job,
        worker: &Worker,
        own: &mut Estimate,
        lease: &Lease,
    ) -> Verdict {
        Verdict::ReviewAt(UNTIMED)
    }
}

/// Only a dispatcher supervises, so firmware with no allocator links one strategy.
#[inline]
fn strategy(worker: &Worker) -> &'static dyn Strategy {
    match worker.is_supervised {
        #[cfg(feature = "alloc")]
        true => &supervised::Supervised,
        _ => &unsupervised::Unsupervised,
    }
}

impl Default for FinishTime {
    fn default() -> Self {
        let (patience, risk, estimator) = (DEFAULT_PATIENCE, DEFAULT_RISK, Estimator::new());
        Self { patience, risk, copies: true, estimator, has_decided: false }
    }
}

impl FinishTime {
    /// Lets a chunk run for at least `patience` times its expected time; the default is 2.
    ///
    /// # Errors
    /// `OutOfRange` unless `patience` is from 1 to 1e9.
    pub fn new(patience: f64) -> Result<Self, Error> {
        Ok(Self { patience: PATIENCE.check(patience)?, ..Self::default() })
    }

    /// Limits a chunk to the fraction `risk` of the job, which is what a worker's death may cost.
    ///
    /// # Errors
    /// `OutOfRange` unless `risk` is from 0 to 1.
    pub fn with_risk(self, risk: f64) -> Result<Self, Error> {
        Ok(Self { risk: RISK.check(risk)?, ..self })
    }

    /// Sets whether it grants copies when asked, which by default it does.
    #[must_use]
    pub fn with_copies(self, copies: bool) -> Self {
        Self { copies, ..self }
    }

    /// When a worker that runs `size` tasks counts as late, allowing for patience and for the
    /// variation of task times. Reviews and a dispatcher's supervision both use this.
    #[inline]
    fn late_at(&self, worker: &Worker, own: &Estimate, size: f64, rate: f64) -> f64 {
        let (slots, straggle) = (f64::from(worker.slots), self.estimator.straggle(worker, size));
        let grace = (self.patience - 1.0) * size.max(slots) + DEVIATIONS * straggle * slots;
        self.estimator.done_at(own, own.pending() + grace, rate)
    }
}

impl Policy for FinishTime {
    type Memory = Pace;

    fn needs(&self) -> Needs {
        Needs { prefetch: true, supervision: true, ..Needs::default() }
    }

    fn joined(&mut self, worker: &Worker, pace: &mut Pace) {
        self.estimator.joined(worker, &mut pace.estimate);
    }

    fn left(&mut self, _: &Worker, pace: &mut Pace) {
        self.estimator.left(&mut pace.estimate);
        // Its id may come back on another machine.
        *pace = Pace::default();
    }

    #[inline]
    fn decide(&mut self, job: &Job, worker: &Worker, pace: &mut Pace) -> Decision {
        self.estimator.leave_out(&mut pace.estimate);
        let decision = strategy(worker).decide(self, job, worker, pace);
        if decision.refused && pace.estimate.held() > 0 {
            self.estimator.count(&mut pace.estimate);
        }
        self.has_decided = !decision.refused;
        decision
    }

    #[inline]
    fn granted(
        &mut self,
        job: &Job,
        worker: &Worker,
        pace: &mut Pace,
        lease: &Lease,
    ) -> Option<f64> {
        self.estimator.granted(worker, &mut pace.estimate, lease);
        // A small returned fragment must not reset the growth of chunks.
        pace.last_chunk = (lease.size as f64).max(pace.last_chunk / GROWTH);
        pace.refused_until = None;
        pace.is_copying = !core::mem::take(&mut self.has_decided);
        Some(strategy(worker).first_review(self, job, worker, &pace.estimate, lease))
    }

    #[inline]
    fn ended(&mut self, job: &Job, worker: &Worker, pace: &mut Pace, lease: &Lease, how: Outcome) {
        let (estimator, own, tasks) = (&mut self.estimator, &mut pace.estimate, lease.size as f64);
        estimator.ended(own, lease);
        if let Outcome::Completed { interval_s, busy_s, is_first, is_last } = how {
            estimator.note_overrun(job.now, lease, busy_s);
            let report = Report { tasks, interval_s, busy_s, is_first, is_last };
            strategy(worker).completed(estimator, job, worker, own, report);
        } else {
            estimator.abandoned(job, own, tasks, how == Outcome::Failed);
            pace.last_chunk = (pace.last_chunk - tasks).max(0.0);
        }
        if how == Outcome::Failed {
            pace.last_chunk = 0.0;
        } else {
            estimator.count(own);
        }
    }

    fn review(&mut self, job: &Job, worker: &Worker, pace: &mut Pace, lease: &Lease) -> Verdict {
        strategy(worker).review(self, job, worker, &mut pace.estimate, lease)
    }

    fn copy_gain(
        &self,
        job: &Job,
        idle: (&Worker, &Pace),
        holder: (&Worker, &Pace),
        lease: &Lease,
    ) -> f64 {
        let gain = || strategy(holder.0).copy_gain(self, job, idle, holder, lease);
        self.copies.then(gain).flatten().unwrap_or(0.0)
    }

    fn outlook(
        &self,
        _: &Job,
        worker: &Worker,
        Pace { estimate: own, .. }: &Pace,
    ) -> Option<Outlook> {
        let (rate, pending) = (self.estimator.rate(own)?, own.pending());
        let free_at = self.estimator.done_at(own, pending, rate);
        let late_at = self.late_at(worker, own, pending, rate);
        Some(Outlook { rate, free_at, late_at, overhead_s: self.estimator.overhead_s(own) })
    }
}
