//! The loop around a chunk scheduler.
//!
//! Each part owns its state: [`offers`] the workers that have asked for work, [`supervisor`] the
//! workers that take messages, [`suspects`] the tasks that have failed, and [`front_end`] the link
//! to the parent dispatcher. The dispatcher routes events to the parts, and carries out what they
//! return.

mod backlog;
mod estimates;
mod failures;
mod front_end;
mod grants;
mod offers;
mod queue;
mod summaries;
mod supervisor;
mod suspects;

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

pub use backlog::Backlog;
use estimates::Estimates;
use front_end::Uplink;
use grants::Shortfall;
use offers::Offers;
use summaries::Pieces;
pub use summaries::{LeaseReport, Summary};
pub use supervisor::Recall;
use supervisor::{Order, Supervisor};
use suspects::Suspects;

use crate::chunk::registry::AnyPolicy;
use crate::chunk::{
    Ability, Job, Lease, LeaseId, LeaseSlot, Needs, Options, Policy, Progress, Scheduler, Worker,
    WorkerId, WorkerSlot,
};
use crate::error::{Error, finite};

/// Worker ids are positions in a table, so they stay below this.
const MAX_WORKERS: u32 = 1 << 23;

/// A scheduler whose slots grow.
type Books<P> = Scheduler<P, Vec<WorkerSlot<<P as Policy>::Memory>>, Vec<LeaseSlot>>;

/// A message that a [`Dispatcher`] wants sent. Messages to one worker must arrive in order.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Dispatch {
    /// Have the lease's worker run it, after any leases that the worker already holds.
    Run(Lease),
    /// These tasks are no longer wanted from this worker. A worker that cannot stop may go on: its
    /// report will be refused.
    Cancel(Lease),
    /// Ask a worker to give back the tasks that it has not started. Only a worker that takes
    /// [messages](Ability::Messages) is asked.
    Recall(Recall),
    /// For the caller: these tasks have failed [too often](Options::max_attempts), and will not go out
    /// again. They count as unfinished until this message is polled. It is a single task, unless
    /// `min_chunk` is above 1.
    GaveUp(Range<u64>),
    /// From a front-end: pass this to [`Dispatcher::summary`] one level up.
    Up(Summary),
    /// From a front-end that has no worker left and has dropped its tasks: call
    /// [`Dispatcher::leave`] on the parent, and drop the messages in flight to the front-end.
    Resign,
}

impl Dispatch {
    /// The worker that it is for, unless it goes to the caller or to the level above.
    pub fn worker(&self) -> Option<WorkerId> {
        match self {
            Self::Run(lease) | Self::Cancel(lease) => Some(lease.worker),
            Self::Recall(recall) => Some(recall.worker),
            Self::GaveUp(_) | Self::Up(_) | Self::Resign => None,
        }
    }
}

/// Gets independent tasks done by workers that may be slow, stall, die or join late.
///
/// Tell it what happens, then [`poll`](Self::poll) for messages to send until there are none, and
/// poll again at [`wake_at`](Self::wake_at). A worker [`request`](Self::request)s whenever it has
/// nothing left to run, and [`report`](Self::report)s on each lease. [`Backlog`] is its side of
/// the exchange.
///
/// ```
/// use gridsched_kernel::chunk::{Options, Progress, Worker, WorkerId, policies::FinishTime};
/// use gridsched_kernel::control::{Dispatch, Dispatcher};
///
/// let mut dispatcher = Dispatcher::new(FinishTime::default(), Options::default())?;
/// dispatcher.add_tasks(1000)?;
/// let (mut now, mut sum) = (0.0, 0);
/// dispatcher.join(now, Worker::new(WorkerId(0)))?;
/// dispatcher.request(now, WorkerId(0))?;
/// while let Some(Dispatch::Run(lease)) = dispatcher.poll(now)? {
///     now += 0.5;
///     sum += dispatcher.report(now, lease.id, Progress::ended(lease.size))?.sum::<u64>();
///     dispatcher.request(now, lease.worker)?;
/// }
/// assert_eq!(sum, 499_500);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
///
/// Each task counts once, but may run more than once unless the options say
/// [`at_most_once`](Options::at_most_once). Every call that takes a time gives `OutOfRange` if it is
/// not finite.
pub struct Dispatcher<P: Policy = AnyPolicy> {
    scheduler: Books<P>,
    needs: Needs,
    max_chunk: u64,
    /// By worker id.
    members: Vec<Member>,
    /// The total slots of the workers present; `silent` counts those workers that have yet to send
    /// a request.
    slots: u64,
    silent: u32,
    outbox: VecDeque<Dispatch>,
    offers: Offers,
    shortfall: Option<Shortfall>,
    supervisor: Supervisor,
    suspects: Suspects,
    estimates: Estimates,
    uplink: Option<Box<Uplink>>,
}

#[derive(Debug, Default)]
struct Member {
    /// 0 while the worker is absent.
    slots: u32,
    leaves_at: f64,
    /// When the worker joined. Cleared by its first request.
    silent_since: Option<f64>,
    /// Whether a lease has timed out since the worker's last message. If so, it has started no
    /// later lease.
    is_stuck: bool,
    /// How many idle slots its pending request is for.
    idle_slots: u32,
    /// For a front-end, the pieces that its leases have been cut into.
    pieces: Option<Box<Pieces>>,
}

impl<P: Policy> Dispatcher<P> {
    /// A dispatcher with no tasks and no workers yet.
    ///
    /// # Errors
    /// As for [`Scheduler::with_options`].
    pub fn new(policy: P, options: Options) -> Result<Self, Error> {
        let mut needs = policy.needs();
        needs.prefetch = options.prefetch.unwrap_or(needs.prefetch);
        // A recall can return any number of tasks, which would break `min_chunk`.
        needs.supervision &= options.min_chunk == 1;
        let leases = alloc::vec![LeaseSlot::default()];
        Ok(Self {
            scheduler: Scheduler::with_options(policy, 0, Vec::new(), leases, options)?,
            needs,
            max_chunk: options.max_chunk,
            members: Vec::new(),
            slots: 0,
            silent: 0,
            outbox: VecDeque::new(),
            offers: Offers::default(),
            shortfall: None,
            supervisor: Supervisor::new(needs.prefetch),
            suspects: Suspects::new(options.min_chunk, options.max_attempts),
            estimates: Estimates::default(),
            uplink: None,
        })
    }

    /// Adds `count` tasks, at any time, and returns their numbers.
    ///
    /// # Errors
    /// As for [`Scheduler::add_tasks`].
    pub fn add_tasks(&mut self, count: u64) -> Result<Range<u64>, Error> {
        let tasks = self.scheduler.add_tasks(count)?;
        self.offers.start_round();
        Ok(tasks)
    }

    /// Admits a worker. The time until its first request is the first estimate of its latency.
    ///
    /// # Errors
    /// As for [`Scheduler::join`], where there are slots for the ids below 2^23.
    pub fn join(&mut self, now: f64, mut worker: Worker) -> Result<(), Error> {
        finite("now", now)?;
        let (id, index) = (worker.id, worker.id.0 as usize);
        if id.0 >= MAX_WORKERS {
            return Err(Error::TooFewSlots { need: id.0.saturating_add(1), have: MAX_WORKERS });
        }
        worker.is_supervised = self.needs.supervision && worker.ability >= Ability::Messages;
        worker.round_trip_s = 0.0;
        self.scheduler.reserve_workers(index + 1);
        self.scheduler.join(worker)?;
        self.scheduler.advance(now)?;
        self.members.resize_with(self.members.len().max(index + 1), Member::default);
        self.members[index] = Member {
            slots: worker.slots,
            leaves_at: worker.leaves_at,
            silent_since: Some(self.now()),
            ..Member::default()
        };
        self.slots += u64::from(worker.slots);
        self.silent += 1;
        self.supervisor.joined(&worker);
        Ok(())
    }

    /// Removes a worker that has left or died. Tasks that it has not reported go out again. A
    /// task may have killed it, so the lease that it was running [fails](Self::fail).
    ///
    /// # Errors
    /// `UnknownWorker`.
    pub fn leave(&mut self, now: f64, worker: WorkerId) -> Result<(), Error> {
        self.check_present(worker)?;
        self.scheduler.advance(now)?;
        let member = &self.members[worker.0 as usize];
        let is_due = member.leaves_at <= self.now();
        let is_excused = is_due || member.is_stuck || member.pieces.is_some();
        let running = self.scheduler.leases(worker).next();
        if let Some(lease) = running.filter(|_| !is_excused) {
            self.blame(&lease);
        }
        self.retire(now, worker)
    }

    /// Like [`leave`](Self::leave), when no task is to blame: the worker was stopped, or its host is
    /// down.
    ///
    /// # Errors
    /// `UnknownWorker`.
    pub fn retire(&mut self, now: f64, worker: WorkerId) -> Result<(), Error> {
        self.scheduler.leave(now, worker)?;
        self.supervisor.left(&self.scheduler, worker);
        self.offers.remove(worker);
        self.offers.start_round();
        let member = core::mem::take(&mut self.members[worker.0 as usize]);
        self.slots -= u64::from(member.slots);
        self.silent -= u32::from(member.silent_since.is_some());
        self.outbox.retain(|message| message.worker() != Some(worker));
        Ok(())
    }

    /// Notes that a worker has nothing left to run, or is prefetching. The request stands until it
    /// is answered, and repeating it does no harm.
    ///
    /// # Errors
    /// `UnknownWorker`.
    #[inline]
    pub fn request(&mut self, now: f64, worker: WorkerId) -> Result<(), Error> {
        self.check_present(worker)?;
        self.scheduler.advance(now)?;
        self.note_request(worker, 1);
        Ok(())
    }

    /// Takes in a worker's report, and returns the tasks that now count as done: keep their
    /// results, and no others.
    ///
    /// # Errors
    /// As for [`Scheduler::report`]. After `StaleLease`, drop the results.
    #[inline(always)]
    pub fn report(
        &mut self,
        now: f64,
        id: LeaseId,
        progress: Progress,
    ) -> Result<Range<u64>, Error> {
        let lease = self.scheduler.lease(id).ok_or(Error::StaleLease(id))?;
        let done = self.settle(now, &lease, progress)?;
        self.members[lease.worker.0 as usize].is_stuck = false;
        let (now, worker) = (self.now(), lease.worker);
        self.scheduler.set_round_trip(worker, self.supervisor.time_report(now, &lease, progress));
        let news = [progress.done > 0, true];
        self.supervisor.heard(&self.scheduler, worker, news, self.offers.quiet_s(now));
        Ok(done)
    }

    /// Ends a lease that went wrong. Its tasks go out again, unless a copy is running.
    ///
    /// From their second failure on they go out in smaller chunks, until the bad task is alone.
    /// That task waits behind all others, or is [given up](Options::max_attempts). If you know
    /// which task failed, first [`report`](Self::report) the tasks before it as done, and keep only
    /// the bad one.
    ///
    /// # Errors
    /// `StaleLease`.
    pub fn fail(&mut self, now: f64, id: LeaseId) -> Result<(), Error> {
        let lease = self.scheduler.lease(id).ok_or(Error::StaleLease(id))?;
        self.scheduler.advance(now)?;
        self.blame(&lease);
        self.supervisor.update(&self.scheduler, lease.worker);
        Ok(())
    }

    /// Makes a lease expire at `expires_at`, in place of the options' timeout.
    ///
    /// # Errors
    /// `StaleLease`.
    pub fn renew(&mut self, id: LeaseId, expires_at: f64) -> Result<(), Error> {
        self.scheduler.renew(id, expires_at)
    }

    /// The next message to send. Call until there is none, after any other calls and at
    /// [`wake_at`](Self::wake_at).
    ///
    /// # Errors
    /// `OutOfRange` if the time is not finite.
    #[inline(always)]
    pub fn poll(&mut self, now: f64) -> Result<Option<Dispatch>, Error> {
        self.scheduler.advance(now)?;
        loop {
            if let Some(message) = self.outbox.pop_front() {
                // The tasks count as unfinished until now, so that a loop on `is_done` cannot miss
                // this message.
                if let Dispatch::GaveUp(tasks) = &message {
                    self.suspects.forget(tasks);
                    self.scheduler.write_off(tasks);
                }
                return Ok(Some(message));
            }
            if self.scheduler.wake_at().is_some_and(|at| at <= self.now()) {
                self.expire();
            } else if let Some(id) = self.next_grant() {
                return Ok(self.scheduler.lease(id).map(Dispatch::Run));
            } else if !(self.needs.supervision && self.supervise()
                || self.uplink.is_some() && self.speak_upwards())
            {
                self.plan_round();
                return Ok(None);
            }
        }
    }

    /// When to [`poll`](Self::poll) if nothing happens before, as of the last poll.
    #[inline]
    pub fn wake_at(&self) -> Option<f64> {
        let check = || self.supervisor.wake_at(&self.scheduler, self.starving());
        let check_at = self.needs.supervision.then(check).flatten();
        earlier(earlier(self.scheduler.wake_at(), self.offers.next_round_at()), check_at)
    }

    /// Whether no task is waiting or running.
    pub fn is_done(&self) -> bool {
        self.scheduler.is_done()
    }

    /// The totals that the policy sees.
    pub fn job(&self) -> &Job {
        self.scheduler.job()
    }

    /// What is known of a worker that is present.
    pub fn worker(&self, id: WorkerId) -> Option<Worker> {
        self.scheduler.worker(id)
    }

    /// What the policy needs, with the options applied.
    pub fn needs(&self) -> Needs {
        self.needs
    }

    #[inline]
    fn now(&self) -> f64 {
        self.scheduler.job().now
    }

    #[inline]
    fn check_present(&self, id: WorkerId) -> Result<(), Error> {
        let member = self.members.get(id.0 as usize).filter(|member| member.slots > 0);
        member.map(drop).ok_or(Error::UnknownWorker(id))
    }

    /// Passes a report to the scheduler and acts on it. The caller updates the supervisor.
    #[inline(always)]
    fn settle(&mut self, now: f64, lease: &Lease, progress: Progress) -> Result<Range<u64>, Error> {
        self.scheduler.reserve_lease();
        let done = if self.scheduler.is_copied(lease.id) {
            self.report_copied(now, lease.id, progress)?
        } else {
            self.scheduler.report(now, lease.id, progress)?
        };
        self.suspects.forget(&done);
        if let Some(uplink) = &mut self.uplink {
            // `busy_s` is cumulative, so count only the share of the newly finished tasks.
            let new_part = (done.end - done.start) as f64 / progress.done.max(1) as f64;
            let busy_s = progress.busy_s.unwrap_or(now - lease.granted_at).max(0.0) * new_part;
            uplink.count(
                done.clone(),
                busy_s * f64::from(self.members[lease.worker.0 as usize].slots),
            );
        }
        // Without supervision no timer retries the waiting workers, so try a copy on each report.
        let may_copy = !self.needs.supervision && self.job().may_copy;
        if self.job().remaining > 0 || may_copy || self.suspects.has_deferred() {
            self.offers.start_round();
        }
        Ok(done)
    }

    /// Passes on a report, and cancels the copies that it ends.
    #[cold]
    fn report_copied(
        &mut self,
        now: f64,
        id: LeaseId,
        progress: Progress,
    ) -> Result<Range<u64>, Error> {
        let copies: Vec<_> = self.scheduler.copies(id).collect();
        let done = self.scheduler.report(now, id, progress)?;
        for copy in copies {
            if self.scheduler.lease(copy.id).is_none() {
                self.send_cancel(copy);
            }
        }
        Ok(done)
    }

    #[inline(always)]
    fn note_request(&mut self, worker: WorkerId, idle_slots: u32) {
        let member = &mut self.members[worker.0 as usize];
        (member.idle_slots, member.is_stuck) = (idle_slots, false);
        self.offers.request(worker);
        if let Some(since) = member.silent_since.take() {
            self.silent -= 1;
            let trip_s = self.supervisor.guess_trip(worker, self.now() - since);
            self.scheduler.set_round_trip(worker, trip_s);
        }
    }

    /// How many workers wait while there is nothing to give them.
    #[inline]
    fn starving(&self) -> usize {
        if self.job().remaining == 0 { self.offers.waiting() } else { 0 }
    }

    /// Carries out the supervisor's next order. Returns false if there was none.
    #[inline(never)]
    fn supervise(&mut self) -> bool {
        match self.supervisor.next_order(&self.scheduler, self.starving(), self.slots) {
            Some(Order::Ask(recall)) => self.outbox.push_back(Dispatch::Recall(recall)),
            Some(Order::Expire(worker)) => self.expire_all(worker),
            None => return false,
        }
        true
    }

    #[inline]
    fn plan_round(&mut self) {
        let Job { remaining, unfinished, may_copy, now, .. } = *self.job();
        let first = self.offers.first().filter(|_| remaining > 0 || unfinished > 0 && may_copy);
        self.offers.plan_round(now, first.and_then(|worker| self.task_s(worker)));
    }
}

#[inline]
fn earlier(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}

impl<P: Policy> fmt::Debug for Dispatcher<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatcher").field("job", self.job()).finish_non_exhaustive()
    }
}
