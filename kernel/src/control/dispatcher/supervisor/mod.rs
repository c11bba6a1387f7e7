//! Supervises the workers that take messages: sends their next chunk ahead of time, and recalls
//! tasks that they have not started. The supervisor only reads the scheduler, and returns orders
//! for the dispatcher to carry out.
//!
//! A worker with unstarted tasks is asked for them
//! - when its first chunk has run for a few round trips, when a later one is late, and when
//!   much of the job would be lost with it;
//! - when others are idle and it should have finished by now;
//! - when others are idle and could start those tasks sooner than it will.
//!
//! If it does not answer while others are idle, its leases expire.

mod trips;
mod watch;

use alloc::vec::Vec;

use trips::{Trip, Trips};
use watch::Watch;

use super::queue::{Line, Queue};
use super::{Books, earlier};
use crate::chunk::{Lease, LeaseId, Policy, Progress, Worker, WorkerId};

/// A recall takes one round trip, and handing the tasks out again takes another. So a first chunk
/// runs for two round trips before it is checked, a recalled worker keeps what it would start in
/// that time, and a front-end asks for more when it has that much work left.
pub(super) const RETURN_TRIPS: f64 = 2.0;
/// A recall times out after this many times the longest round trip seen. The margin is wide, since
/// timing out a live worker makes its tasks run twice.
const ANSWER_TRIPS: f64 = 4.0;
/// No chunk is prefetched to save a wait below this fraction of the worker's backlog, since the
/// chunk might be stuck behind a long task.
const NEGLIGIBLE: f64 = 0.02;
/// The most leases that are queued at a worker, which bounds the answer to a recall.
const MOST_QUEUED: usize = 8;

/// A request to give back the tasks that a worker would not start within `within_s` seconds.
///
/// The worker answers at once, with a report on each lease that it holds. It may keep more than it
/// is asked to, and must keep what it has started. [`Backlog::recall`](super::Backlog::recall)
/// works out the answer.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Recall {
    /// Who is asked.
    pub worker: WorkerId,
    /// The seconds of work that it should keep.
    pub within_s: f64,
}

/// What the supervisor wants done.
pub(super) enum Order {
    Ask(Recall),
    /// The worker has not answered: end its leases.
    Expire(WorkerId),
}

#[derive(Debug, Default)]
pub(super) struct Supervisor {
    sends_ahead: bool,
    /// By worker id.
    watches: Vec<Option<Watch>>,
    trips: Trips,
    /// Workers that may have unstarted tasks, by when to check on them.
    checks: Queue,
    /// The same workers, by when their last report is expected.
    finishes: Queue,
    /// Workers with an unanswered recall, by when its timeout starts.
    unanswered: Queue,
    /// Workers that fell due again at the very instant of their last recall, `postponed_at`.
    postponed: Vec<WorkerId>,
    postponed_at: f64,
    /// Busy workers that may need their next chunk, in the order of their last update.
    short: Line,
    with_unstarted: u64,
    job_began_at: f64,
}

/// Events. Each does nothing for a worker that is not supervised.
impl Supervisor {
    pub(super) fn new(sends_ahead: bool) -> Self {
        Self { sends_ahead, ..Self::default() }
    }

    pub(super) fn joined(&mut self, worker: &Worker) {
        if worker.is_supervised {
            let index = worker.id.0 as usize;
            self.watches.resize_with(self.watches.len().max(index + 1), || None);
            self.watches[index] = Some(Watch::new(worker));
        }
    }

    /// Forgets a worker. Its leases must have ended.
    pub(super) fn left<P: Policy>(&mut self, books: &Books<P>, worker: WorkerId) {
        self.update(books, worker);
        self.watches.get_mut(worker.0 as usize).map(Option::take);
    }

    pub(super) fn mark_front_end(&mut self, worker: WorkerId) {
        self.watch_mut(worker).map(Watch::mark_front_end);
    }

    /// Estimates a worker's round trip from the `delay_s` between its joining and its first
    /// request.
    pub(super) fn guess_trip(&mut self, worker: WorkerId, delay_s: f64) -> Option<f64> {
        let watch = self.watches.get_mut(worker.0 as usize)?.as_mut()?;
        watch.trip = self.trips.guess(delay_s);
        Some(watch.trip.seconds())
    }

    /// Records a sample of a worker's round trip, and returns the new estimate.
    pub(super) fn time_trip(&mut self, worker: WorkerId, trip_s: f64) -> Option<f64> {
        let watch = self.watches.get_mut(worker.0 as usize)?.as_mut()?;
        watch.trip = self.trips.time(watch.trip, trip_s);
        Some(watch.trip.seconds())
    }

    /// Like [`time_trip`](Self::time_trip), if a report shows a round trip.
    #[inline]
    pub(super) fn time_report(
        &mut self,
        now: f64,
        lease: &Lease,
        progress: Progress,
    ) -> Option<f64> {
        let trip_s = self.watch(lease.worker)?.trip_in(now, lease, progress)?;
        self.time_trip(lease.worker, trip_s)
    }

    /// Notes a new lease, which may be a copy.
    #[inline]
    pub(super) fn granted<P: Policy>(&mut self, books: &Books<P>, worker: WorkerId, id: LeaseId) {
        let Some(watch) = self.watch_mut(worker) else { return };
        let Some(lease) = books.lease(id) else { return };
        watch.granted(&lease);
        if books.job().chunks == 1 {
            self.job_began_at = lease.granted_at;
        }
        self.update(books, lease.worker);
    }

    /// Notes a worker's report, which may answer a recall. `quiet_s` is the time since any worker
    /// last got a chunk.
    #[inline]
    pub(super) fn heard<P: Policy>(
        &mut self,
        books: &Books<P>,
        worker: WorkerId,
        [has_done_a_task, answers]: [bool; 2],
        quiet_s: f64,
    ) {
        let Some(watch) = self.watch_mut(worker) else { return };
        watch.heard(books.job().now, has_done_a_task, answers, quiet_s);
        self.update(books, worker);
    }

    /// Sets a worker's timers afresh, after a change in what it holds.
    pub(super) fn update<P: Policy>(&mut self, books: &Books<P>, worker: WorkerId) {
        let Some(Some(watch)) = self.watches.get_mut(worker.0 as usize) else { return };
        self.with_unstarted -= u64::from(watch.has_unstarted());
        watch.holds(books.leases(worker));
        self.with_unstarted += u64::from(watch.has_unstarted());
        if self.sends_ahead && watch.is_busy_core() {
            self.short.push(worker);
        }
        if !watch.is_recalled() {
            self.unanswered.remove(worker);
        }
        let first_check_s = RETURN_TRIPS * watch.trip.seconds().max(self.trips.longest_guess_s);
        match watch.due_times(books.job(), || books.outlook(worker), first_check_s) {
            Some([check_at, finish_at]) => {
                self.checks.set(worker, check_at);
                self.finishes.set(worker, finish_at);
            }
            None => self.clear_timers(worker),
        }
    }

    fn clear_timers(&mut self, worker: WorkerId) {
        self.checks.remove(worker);
        self.finishes.remove(worker);
    }
}

/// Queries.
impl Supervisor {
    #[inline]
    fn watch(&self, worker: WorkerId) -> Option<&Watch> {
        self.watches.get(worker.0 as usize)?.as_ref()
    }

    #[inline]
    fn watch_mut(&mut self, worker: WorkerId) -> Option<&mut Watch> {
        self.watches.get_mut(worker.0 as usize)?.as_mut()
    }

    fn trip_s(&self, worker: WorkerId) -> f64 {
        self.watch(worker).map(|watch| watch.trip).map_or(0.0, Trip::seconds)
    }

    pub(super) fn mean_trip_s(&self) -> f64 {
        self.trips.mean_s
    }

    pub(super) fn awaits_answers(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// How many workers hold more tasks than they have slots.
    pub(super) fn with_unstarted(&self) -> u64 {
        self.with_unstarted
    }

    /// Whether this worker has a prefetched chunk on its way, so that its request needs no answer.
    #[inline]
    pub(super) fn is_supplied(&self, worker: WorkerId) -> bool {
        self.watch(worker).is_some_and(Watch::is_busy_core)
    }

    pub(super) fn is_front_end(&self, worker: WorkerId) -> bool {
        self.watch(worker).is_some_and(Watch::is_front_end)
    }

    /// When there is something to do next, while `idle` workers wait with nothing to give them.
    #[inline]
    pub(super) fn wake_at<P: Policy>(&self, books: &Books<P>, idle: usize) -> Option<f64> {
        let time = |due: Option<(f64, WorkerId)>| due.map(|it| it.0).filter(|at| at.is_finite());
        let check_at = time(self.checks.first());
        if idle == 0 {
            return check_at;
        }
        earlier(check_at, earlier(time(self.finishes.first()), time(self.next_expiry(books))))
    }

    /// When the oldest recall times out. There is no timeout until a task has been timed.
    fn next_expiry<P: Policy>(&self, books: &Books<P>) -> Option<(f64, WorkerId)> {
        let (from, worker) = self.unanswered.first().filter(|_| books.job().may_copy)?;
        let task_s = self.watch(worker)?.task_s(books.outlook(worker)?);
        Some(((from + task_s.max(ANSWER_TRIPS * self.trips.longest_s)).next_up(), worker))
    }
}

/// Decisions.
impl Supervisor {
    /// A busy worker that would stand idle for a round trip unless it got its next chunk now.
    #[inline]
    pub(super) fn next_short<P: Policy>(&mut self, books: &Books<P>) -> Option<WorkerId> {
        loop {
            let worker = self.short.pop()?;
            if self.runs_short(books, worker) == Some(true) {
                return Some(worker);
            }
        }
    }

    /// Whether the worker's queued tasks would last less than a round trip.
    fn runs_short<P: Policy>(&self, books: &Books<P>, worker: WorkerId) -> Option<bool> {
        let watch = self.watch(worker).filter(|watch| !watch.is_recalled())?;
        let Some(outlook) = books.outlook(worker) else {
            // With nothing measured, tasks may be far shorter than a round trip.
            return Some(watch.is_on_first_task() && watch.trip.seconds() > 0.0);
        };
        let mut sizes = books.leases(worker).map(|lease| lease.size as f64);
        let running = sizes.next().filter(|_| watch.has_done_a_task())?;
        let (count, queued) = sizes.fold((0, 0.0), |(count, sum), size| (count + 1, sum + size));
        let missing = outlook.rate * watch.trip.seconds() - queued;
        Some(count < MOST_QUEUED && missing > NEGLIGIBLE * (running + queued))
    }

    /// The next order, given `idle` workers that wait while no task does. `slots` is the total of
    /// all workers.
    pub(super) fn next_order<P: Policy>(
        &mut self,
        books: &Books<P>,
        idle: usize,
        slots: u64,
    ) -> Option<Order> {
        let now = books.job().now;
        while let Some(worker) = self.postponed.pop_if(|_| now > self.postponed_at) {
            self.update(books, worker);
        }
        let due = |first: Option<(f64, WorkerId)>| first.filter(|it| it.0 <= now).map(|it| it.1);
        loop {
            let (worker, within_s) = if let Some(worker) = due(self.checks.first()) {
                // Other workers' first requests may since have raised the estimate of a round trip.
                self.update(books, worker);
                if self.checks.number(worker).is_none_or(|at| at > now) {
                    continue;
                }
                let kept_s = self.kept_at_check_s(books, worker, slots);
                (worker, kept_s.max(RETURN_TRIPS * self.trip_s(worker)))
            } else if idle == 0 {
                return None;
            } else if let Some(worker) = due(self.next_expiry(books)) {
                return Some(Order::Expire(worker));
            } else {
                let worker = due(self.finishes.first()).or_else(|| self.fullest(books, idle))?;
                let overhead_s = books.outlook(worker).map_or(0.0, |outlook| outlook.overhead_s);
                (worker, self.mean_trip_s().max(self.trip_s(worker)) + overhead_s)
            };
            if let Some(recall) = self.recall(now, worker, within_s) {
                return Some(Order::Ask(recall));
            }
        }
    }

    /// Forwards the parent's recall to the workers that hold more than `within_s` of work.
    pub(super) fn recall_all(&mut self, now: f64, within_s: f64) -> impl Iterator<Item = Recall> {
        let full = self.finishes.last_to_first().take_while(|&(at, _)| at > now + within_s);
        full.collect::<Vec<_>>().into_iter().filter_map(move |(_, worker)| {
            self.recall(now, worker, within_s.max(RETURN_TRIPS * self.trip_s(worker)))
        })
    }

    fn recall(&mut self, now: f64, worker: WorkerId, within_s: f64) -> Option<Recall> {
        self.clear_timers(worker);
        let Some(counts_from) = self.watch_mut(worker)?.recall(now) else {
            self.postponed_at = now;
            self.postponed.push(worker);
            return None;
        };
        self.unanswered.set(worker, counts_from);
        Some(Recall { worker, within_s })
    }

    /// The seconds of work that a worker may keep at a routine check: what it will start before it
    /// would count as late. A front-end keeps half of the job's remaining time, since its tasks are
    /// not stuck behind one another.
    fn kept_at_check_s<P: Policy>(&self, books: &Books<P>, worker: WorkerId, slots: u64) -> f64 {
        let job = books.job();
        if self.is_front_end(worker) && job.remaining > slots {
            let done = job.tasks.saturating_sub(job.unfinished) as f64;
            let each_s = (job.now - self.job_began_at) / done;
            return (each_s * job.unfinished as f64 / 2.0).min(f64::MAX);
        }
        let outlook = books
            .outlook(worker)
            .filter(|_| self.watch(worker).is_some_and(Watch::has_done_a_task));
        outlook.map_or(0.0, |outlook| outlook.late_at - job.now)
    }

    /// The worker that will be busy longest, if an idle worker could start its last task sooner and
    /// fewer than `idle` recalls are pending.
    fn fullest<P: Policy>(&self, books: &Books<P>, idle: usize) -> Option<WorkerId> {
        let (now, (finish_at, worker)) = (books.job().now, self.finishes.last_to_first().next()?);
        let watch = self
            .watch(worker)
            .filter(|it| self.unanswered.len() < idle && !it.is_left_alone(now))?;
        // A front-end's last tasks can be copied only once it has reported which tasks remain.
        let is_vague = watch.has_many_slots() && books.leases(worker).any(|it| it.size > 1);
        let outlook = books.outlook(worker).filter(|_| !is_vague);
        let last_starts_at = finish_at - outlook.map_or(0.0, |it| watch.task_s(it) + it.overhead_s);
        let moved_at = now + RETURN_TRIPS * watch.trip.seconds() + self.mean_trip_s();
        (last_starts_at > moved_at).then_some(worker)
    }
}
