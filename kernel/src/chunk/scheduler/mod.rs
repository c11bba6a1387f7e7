//! The bookkeeping that all chunk policies share.

mod copies;
mod expiry;
mod ledger;
mod options;
#[cfg(feature = "alloc")]
mod owned;
mod reports;
mod slots;
mod timers;

use core::ops::Range;

use ledger::Ledger;
pub use options::Options;
pub use slots::{LeaseSlot, WorkerSlot};

use super::{Job, Lease, LeaseId, MAX_TASKS, Outcome, Policy, Worker, WorkerId};
use crate::error::{Error, finite, require};

/// The answer to a request for work.
#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(clippy::exhaustive_enums, reason = "there is work now, maybe later, or never")]
pub enum Reply {
    /// Run these tasks, then report.
    Run(Lease),
    /// Nothing now: all tasks are out, or the rest are better left to faster workers. Ask again
    /// when a lease has ended, a worker has left, or the time of [`Scheduler::wake_at`] has come.
    Wait,
    /// Every task is done.
    Done,
}

/// Hands out tasks in chunks that the policy `P` sizes. Each task goes out once, unless its chunk
/// fails or is [copied](Self::duplicate), and counts as done once.
///
/// `W` and `L` are the caller's memory for workers and leases: slices, arrays or vectors. Give one
/// lease slot for each lease that may run at once, and as many again so that failed chunks can be
/// split. With no slot to spare, a failed chunk goes out again whole.
///
/// Time is in seconds from any origin. A time earlier than one seen before counts as that one, so
/// threads may read the clock before they take a lock.
#[derive(Debug, Clone, PartialEq)]
pub struct Scheduler<P, W, L> {
    policy: P,
    options: Options,
    workers: W,
    ledger: Ledger<L>,
    job: Job,
    job_number: u64,
    /// Where the next search for a lease to copy starts.
    copy_cursor: usize,
    has_timed_a_chunk: bool,
}

impl<P, W, L> Scheduler<P, W, L>
where
    P: Policy,
    W: AsRef<[WorkerSlot<P::Memory>]> + AsMut<[WorkerSlot<P::Memory>]>,
    L: AsRef<[LeaseSlot]> + AsMut<[LeaseSlot]>,
{
    /// A scheduler for the tasks `0..tasks`, with no workers yet. It clears the slots.
    ///
    /// # Errors
    /// `TooFewSlots` with no lease slot; `OutOfRange` above [`MAX_TASKS`].
    pub fn new(policy: P, tasks: u64, workers: W, leases: L) -> Result<Self, Error> {
        Self::with_options(policy, tasks, workers, leases, Options::default())
    }

    /// Like [`new`](Self::new), with chunk limits or a lease timeout.
    ///
    /// # Errors
    /// Also `OutOfRange` unless `1 <= min_chunk <= max_chunk` and the timeout and the
    /// limit on attempts are positive.
    pub fn with_options(
        policy: P,
        tasks: u64,
        mut workers: W,
        leases: L,
        options: Options,
    ) -> Result<Self, Error> {
        options.check()?;
        workers.as_mut().fill(WorkerSlot::default());
        let mut scheduler = Self {
            policy,
            options,
            workers,
            ledger: Ledger::new(leases, options.epoch)?,
            job: Job::new(options.min_chunk, !options.at_most_once, options.equal_workers),
            job_number: 0,
            copy_cursor: 0,
            has_timed_a_chunk: false,
        };
        scheduler.add_tasks(tasks)?;
        Ok(scheduler)
    }

    /// Adds `count` tasks and returns their numbers. All that is waiting becomes a new job: stages
    /// start over, while measured rates and running leases carry on.
    ///
    /// # Errors
    /// `OutOfRange` if all tasks so far would exceed [`MAX_TASKS`].
    pub fn add_tasks(&mut self, count: u64) -> Result<Range<u64>, Error> {
        let first = self.ledger.fresh.end;
        require(count <= MAX_TASKS - first, "tasks", count as f64)?;
        self.ledger.fresh.end += count;
        self.start_job(count);
        Ok(first..first + count)
    }

    fn start_job(&mut self, count: u64) {
        self.job.unfinished += count;
        self.job.remaining += count;
        (self.job.tasks, self.job.chunks) = (self.job.remaining, 0);
        self.job_number += 1;
        self.policy.started(&self.job);
    }

    /// Gives up every waiting task, and returns how many there were. Running leases carry on.
    pub fn drop_waiting(&mut self) -> u64 {
        let dropped = self.ledger.drop_waiting();
        self.job.unfinished -= dropped;
        self.job.remaining -= dropped;
        dropped
    }

    /// Admits a worker. One that comes back under its old id keeps its stage and measured rate.
    ///
    /// # Errors
    /// `TooFewSlots` if the id is past the worker slots; `AlreadyJoined`; `OutOfRange` for no slots,
    /// a believed speed outside 1e-100 to 1e100, or a time of leaving that is NaN.
    pub fn join(&mut self, worker: Worker) -> Result<(), Error> {
        let Worker { id, slots, believed_speed, leaves_at, .. } = worker;
        require(!leaves_at.is_nan(), "leaves_at", leaves_at)?;
        require(slots > 0, "slots", slots.into())?;
        require((1e-100..=1e100).contains(&believed_speed), "believed_speed", believed_speed)?;
        let have = u32::try_from(self.workers.as_ref().len()).unwrap_or(u32::MAX);
        if id.0 >= have {
            return Err(Error::TooFewSlots { need: id.0.saturating_add(1), have });
        }
        let slot = &mut self.workers.as_mut()[id.0 as usize];
        if slot.present {
            return Err(Error::AlreadyJoined(id));
        }
        slot.enter_job(self.job_number);
        slot.present = true;
        let Worker { chunks, last_chunk, rate, .. } = slot.worker;
        slot.worker = Worker { chunks, last_chunk, rate, ..worker };
        self.job.add_worker(&slot.worker);
        self.policy.joined(&slot.worker, &mut slot.memory);
        Ok(())
    }

    /// Removes a worker that has left or died, and fails its leases.
    ///
    /// # Errors
    /// `UnknownWorker`.
    pub fn leave(&mut self, now: f64, worker: WorkerId) -> Result<(), Error> {
        let index = self.present(worker)?;
        self.advance(now)?;
        while let Some(lease) = self.ledger.oldest(self.workers.as_ref()[index].leases) {
            self.withdraw(&lease, Outcome::Failed);
        }
        let slot = &mut self.workers.as_mut()[index];
        slot.enter_job(self.job_number);
        slot.present = false;
        self.job.remove_worker(&slot.worker);
        self.policy.left(&slot.worker, &mut slot.memory);
        Ok(())
    }

    /// Answers a request for work. Tasks of failed chunks go first. A worker may hold any number of
    /// leases.
    ///
    /// # Errors
    /// `UnknownWorker`; `TooFewSlots` if every lease slot is running. Here and in every call that
    /// takes a time, `OutOfRange` if it is not finite.
    #[inline]
    pub fn request(&mut self, now: f64, worker: WorkerId) -> Result<Reply, Error> {
        self.request_fitted(now, worker, |_, size| size)
    }

    /// Like `request`, where `fit` may change the size, given the first task and the policy's size.
    #[cfg_attr(feature = "alloc", inline(always))]
    #[cfg_attr(not(feature = "alloc"), inline)]
    pub(crate) fn request_fitted(
        &mut self,
        now: f64,
        worker: WorkerId,
        fit: impl FnOnce(u64, u64) -> u64,
    ) -> Result<Reply, Error> {
        let index = self.present(worker)?;
        if self.job.remaining == 0 {
            self.advance(now)?;
            return Ok(if self.is_done() { Reply::Done } else { Reply::Wait });
        }
        let lease_slot = self.ledger.slot_for_waiting()?;
        self.advance(now)?;

        let slot = &mut self.workers.as_mut()[index];
        slot.enter_job(self.job_number);
        let decision = self.policy.decide(&self.job, &slot.worker, &mut slot.memory);
        let is_leaving =
            slot.worker.leaves_at < f64::INFINITY && slot.worker.leaves_at > self.job.now;
        if decision.refused && (self.job.leases > 0 || is_leaving) {
            return Ok(Reply::Wait);
        }
        let Options { min_chunk, max_chunk, .. } = self.options;
        let size = fit(self.ledger.next_task(), decision.size).max(min_chunk).min(max_chunk);
        let tasks = self.ledger.take(lease_slot, size, min_chunk);

        let size = tasks.end - tasks.start;
        slot.worker.chunks = slot.worker.chunks.saturating_add(1);
        slot.worker.last_chunk = size;
        self.job.remaining -= size;
        self.job.chunks += 1;
        let budget_s = if min_chunk == 1 { decision.budget_s(&slot.worker) } else { f64::INFINITY };
        Ok(Reply::Run(self.open(lease_slot, worker, tasks, decision.stage, budget_s)))
    }

    /// Ends a lease that went wrong, and returns it. Its tasks wait again unless a copy is running.
    ///
    /// # Errors
    /// `StaleLease`.
    pub fn fail(&mut self, now: f64, id: LeaseId) -> Result<Lease, Error> {
        let lease = self.ledger.running(id)?;
        self.advance(now)?;
        self.withdraw(&lease, Outcome::Failed);
        Ok(lease)
    }

    /// Like [`fail`](Self::fail), without counting it against the worker.
    ///
    /// # Errors
    /// `StaleLease`.
    pub fn cancel(&mut self, now: f64, id: LeaseId) -> Result<Lease, Error> {
        let lease = self.ledger.running(id)?;
        self.advance(now)?;
        self.withdraw(&lease, Outcome::Cancelled);
        Ok(lease)
    }

    /// The totals that the policy sees.
    pub fn job(&self) -> &Job {
        &self.job
    }

    /// What is known of a worker that is present.
    pub fn worker(&self, id: WorkerId) -> Option<Worker> {
        let mut slot = self.workers.as_ref()[self.present(id).ok()?];
        slot.enter_job(self.job_number);
        Some(slot.worker)
    }

    /// What the policy expects of a worker that is present, if it has measured anything.
    #[cfg(feature = "alloc")]
    pub(crate) fn outlook(&self, id: WorkerId) -> Option<super::Outlook> {
        let slot = &self.workers.as_ref()[self.present(id).ok()?];
        let outlook = self.policy.outlook(&self.job, &slot.worker, &slot.memory);
        outlook.filter(|it| it.rate > 0.0 && !(it.free_at + it.late_at).is_nan())
    }

    /// A running lease, without the tasks that partial reports have counted.
    #[inline]
    #[cfg(feature = "alloc")]
    pub(crate) fn lease(&self, id: LeaseId) -> Option<Lease> {
        self.ledger.running(id).ok()
    }

    /// The leases that a worker holds, oldest first.
    pub fn leases(&self, id: WorkerId) -> impl Iterator<Item = Lease> {
        let slot = self.workers.as_ref().get(id.0 as usize);
        slot.into_iter().flat_map(|slot| self.ledger.leases(slot.leases))
    }

    /// How many tasks are waiting or running.
    pub fn unfinished(&self) -> u64 {
        self.job.unfinished
    }

    /// Whether no task is waiting or running.
    pub fn is_done(&self) -> bool {
        self.job.unfinished == 0
    }

    /// Moves the clock forward. Callers do this after their other checks, so that an error leaves
    /// the clock unchanged.
    #[inline]
    pub(crate) fn advance(&mut self, now: f64) -> Result<(), Error> {
        if finite("now", now)? > self.job.now {
            self.job.now = now;
        }
        Ok(())
    }

    #[inline]
    fn present(&self, id: WorkerId) -> Result<usize, Error> {
        match self.workers.as_ref().get(id.0 as usize) {
            Some(slot) if slot.present => Ok(id.0 as usize),
            _ => Err(Error::UnknownWorker(id)),
        }
    }

    #[cfg_attr(feature = "alloc", inline(always))]
    #[cfg_attr(not(feature = "alloc"), inline)]
    fn open(
        &mut self,
        slot: u32,
        worker: WorkerId,
        tasks: Range<u64>,
        stage: Option<i32>,
        budget_s: f64,
    ) -> Lease {
        let (first, size, granted_at) = (tasks.start, tasks.end - tasks.start, self.job.now);
        let holder = &mut self.workers.as_mut()[worker.0 as usize];
        let lease = self.ledger.open(slot, &mut holder.leases, |id| Lease {
            id,
            worker,
            first,
            size,
            stage,
            granted_at,
            budget_s,
        });
        self.job.leases += 1;
        let stored = &self.ledger.slot(lease.id).lease;
        if let Some(at) = self.policy.granted(&self.job, &holder.worker, &mut holder.memory, stored)
        {
            self.schedule_review(lease.id, at);
        }
        if let Some(timeout_s) = self.options.lease_timeout_s {
            self.ledger.set_expiry(lease.id, granted_at + timeout_s);
        }
        lease
    }

    fn withdraw(&mut self, lease: &Lease, outcome: Outcome) {
        let returns = self.ledger.next_copy(lease.id).is_none();
        self.close(lease, returns);
        if returns {
            self.job.remaining += lease.size;
        }
        self.tell_ended(lease, outcome);
    }

    #[inline]
    fn close(&mut self, lease: &Lease, returns: bool) {
        let holder = &mut self.workers.as_mut()[lease.worker.0 as usize];
        self.ledger.close(lease.id, &mut holder.leases, returns);
        self.job.leases -= 1;
    }

    #[inline]
    fn tell_ended(&mut self, lease: &Lease, outcome: Outcome) {
        let slot = &mut self.workers.as_mut()[lease.worker.0 as usize];
        slot.enter_job(self.job_number);
        self.policy.ended(&self.job, &slot.worker, &mut slot.memory, lease, outcome);
    }
}
