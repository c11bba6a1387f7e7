//! Workers that take messages: sending their next chunk ahead of time, and taking back tasks that
//! they have not started.
//!
//! A worker with unstarted tasks is asked for them
//! - when its first chunk has run for a few round trips, when a later one is late, and when
//!   much of the job would be lost with it;
//! - when others are idle and it should have finished by now;
//! - when others are idle and could start those tasks sooner than it will.
//!
//! If it does not answer while others are idle, its leases expire.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::queue::Queue;
use super::{Dispatch, Dispatcher, earlier};
use crate::chunk::{Lease, LeaseId, Policy, Progress, WorkerId};

/// A worker's first chunk is checked after this many round trips.
const FIRST_CHECK: f64 = 2.0;
/// At a check, a worker keeps enough for this many round trips.
const KEPT_TRIPS: f64 = 2.0;
/// A worker is asked how far it has got once its death would cost this part of the job, but no more
/// often than this many round trips.
const AT_RISK: f64 = 0.01;
const SAVE_TRIPS: f64 = 20.0;
/// After an answer, a worker is left alone for this part of the time since the last chunk.
const BACKOFF: f64 = 0.25;
/// An answer is given up on after this many times the longest round trip yet seen.
const ANSWER_TRIPS: f64 = 4.0;
/// No chunk is sent ahead to save a wait of less than this part of the worker's backlog.
const NEGLIGIBLE: f64 = 0.02;
/// The most leases that are queued at a worker.
const MOST_QUEUED: usize = 8;
/// How many of the fullest workers a search for spare tasks looks at.
const SEARCH_WIDTH: usize = 4;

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

#[derive(Debug, Default)]
pub(super) struct Supervision {
    /// Workers that may have unstarted tasks, by when to check on them.
    checks: Queue,
    /// The same, by when their last report should have come.
    finishes: Queue,
    /// Workers that have been asked, by when the wait for their answer starts to count.
    unanswered: Queue,
    /// Those that were due again at the time `postponed_at` of their last recall.
    postponed: Vec<WorkerId>,
    postponed_at: f64,
    /// How many workers hold more tasks than they have slots.
    pub(super) with_unstarted: u64,
    /// Busy workers that may need their next chunk.
    short: VecDeque<WorkerId>,
    /// Over all workers: a running mean, the longest, and the longest guess from a first request.
    round_trip_s: f64,
    longest_trip_s: f64,
    longest_first_trip_s: f64,
    job_began_at: f64,
}

/// What is known of one supervised worker.
#[derive(Debug, Default)]
pub(super) struct Watch {
    has_done_a_task: bool,
    has_timed_a_trip: bool,
    is_short: bool,
    has_unstarted: bool,
    granted_at: f64,
    heard_at: f64,
    /// The lease that it got when it held no other.
    unqueued: Option<LeaseId>,
    recalled_at: Option<f64>,
    owes_answer: bool,
    /// It is not asked again before these times: for the sake of idle workers, and at a check.
    left_alone_until: Option<[f64; 2]>,
}

impl<P: Policy> Dispatcher<P> {
    #[inline]
    fn watch_of(&mut self, worker: WorkerId) -> Option<&mut Watch> {
        self.members[worker.0 as usize].watch.as_deref_mut()
    }

    fn trip_s(&self, worker: WorkerId) -> f64 {
        self.scheduler.declared(worker).round_trip_s
    }

    pub(super) fn mean_trip_s(&self) -> f64 {
        self.supervision.round_trip_s.max(0.0)
    }

    pub(super) fn awaits_answers(&self) -> bool {
        !self.supervision.unanswered.is_empty()
    }

    /// A first request has come one way.
    pub(super) fn note_first_delay(&mut self, worker: WorkerId, delay_s: f64) {
        if self.watch_of(worker).is_none() {
            return;
        }
        let all = &mut self.supervision;
        let trip_s = if delay_s > 0.0 { 2.0 * delay_s } else { all.round_trip_s };
        all.longest_first_trip_s = all.longest_first_trip_s.max(trip_s);
        all.longest_trip_s = all.longest_trip_s.max(trip_s);
        all.round_trip_s += (trip_s - all.round_trip_s) / 8.0;
        self.scheduler.set_round_trip(worker, trip_s);
    }

    pub(super) fn note_trip(&mut self, worker: WorkerId, trip_s: f64) {
        let (trip_s, old_s) = (trip_s.clamp(0.0, 1e100), self.trip_s(worker));
        let Some(watch) = self.watch_of(worker) else { return };
        let is_first = !core::mem::replace(&mut watch.has_timed_a_trip, true);
        self.scheduler
            .set_round_trip(worker, if is_first { trip_s } else { (old_s + trip_s) / 2.0 });
        let all = &mut self.supervision;
        all.longest_trip_s = all.longest_trip_s.max(trip_s);
        all.round_trip_s += (trip_s - all.round_trip_s) / 8.0;
    }

    #[inline(always)]
    pub(super) fn note_grant(&mut self, lease: &Lease) {
        if self.watch_of(lease.worker).is_some() {
            self.note_supervised_grant(lease.worker, lease.id, lease.granted_at);
        }
    }

    fn note_supervised_grant(&mut self, worker: WorkerId, id: LeaseId, granted_at: f64) {
        if self.job().chunks == 1 {
            self.supervision.job_began_at = granted_at;
        }
        let is_only = self.scheduler.leases(worker).nth(1).is_none();
        if let Some(watch) = self.watch_of(worker) {
            (watch.granted_at, watch.left_alone_until) = (granted_at, None);
            if is_only {
                (watch.unqueued, watch.heard_at) = (Some(id), granted_at);
            }
        }
        self.watch(worker);
    }

    #[inline(always)]
    pub(super) fn note_report(&mut self, lease: &Lease, progress: Progress) {
        let now = self.now();
        let Some(watch) = self.watch_of(lease.worker) else { return };
        let is_over = progress.done == progress.keep;
        let unqueued_s = progress.busy_s.filter(|_| is_over && watch.unqueued == Some(lease.id));
        let trip_s = match progress.held_s.or(unqueued_s) {
            Some(held_s) => Some(now - lease.granted_at - held_s),
            None => watch.recalled_at.filter(|_| watch.owes_answer && !is_over).map(|at| now - at),
        };
        trip_s.into_iter().for_each(|trip_s| self.note_trip(lease.worker, trip_s));
        self.note_news(lease.worker, progress.done > 0, true);
    }

    /// A worker has reported, which may be its answer to a recall.
    pub(super) fn note_news(&mut self, worker: WorkerId, has_done_a_task: bool, answers: bool) {
        let (now, trip_s) = (self.now(), self.trip_s(worker));
        let quiet_s = now - self.offers.last_chunk_at;
        let Some(watch) = self.watch_of(worker) else { return };
        watch.has_done_a_task |= has_done_a_task;
        watch.heard_at = now;
        if answers && core::mem::take(&mut watch.owes_answer) {
            let pauses_s = [quiet_s, now - watch.granted_at].map(|age_s| BACKOFF * age_s);
            watch.left_alone_until = Some(pauses_s.map(|pause_s| now + trip_s.max(pause_s)));
            self.supervision.unanswered.remove(worker);
        }
        self.watch(worker);
    }

    /// Whether a request has crossed a chunk that was sent ahead.
    #[inline]
    pub(super) fn is_supplied(&self, worker: WorkerId) -> bool {
        self.is_sent_ahead(worker) && self.scheduler.leases(worker).next().is_some()
    }

    #[inline]
    fn is_sent_ahead(&self, worker: WorkerId) -> bool {
        let member = &self.members[worker.0 as usize];
        member.watch.is_some()
            && member.pieces.is_none()
            && !self.scheduler.declared(worker).asks_early
    }

    fn forget_watch(&mut self, worker: WorkerId) {
        let Supervision { checks, finishes, unanswered, .. } = &mut self.supervision;
        [checks, finishes, unanswered].into_iter().for_each(|queue| queue.remove(worker));
    }

    /// Sets a worker's timers afresh, after a change in what it holds.
    pub(super) fn watch(&mut self, worker: WorkerId) {
        let tops_up = self.needs.prefetch && self.is_sent_ahead(worker);
        let member = &mut self.members[worker.0 as usize];
        let (Some(watch), all) = (member.watch.as_deref_mut(), &mut self.supervision) else {
            return;
        };
        let slots = self.scheduler.declared(worker).slots;
        let leases = self.scheduler.leases(worker).take((slots as usize).saturating_add(1));
        let held: u64 = leases.map(|lease| lease.size).sum();
        all.with_unstarted -= u64::from(watch.has_unstarted);
        watch.has_unstarted = held > slots.into();
        all.with_unstarted += u64::from(watch.has_unstarted);
        if held == 0 {
            watch.owes_answer = false;
            return self.forget_watch(worker);
        }
        if tops_up && !core::mem::replace(&mut watch.is_short, true) {
            all.short.push_back(worker);
        }
        // Only a front-end can hold a single task without running it.
        if watch.owes_answer || held == 1 && member.pieces.is_none() {
            all.checks.remove(worker);
            return all.finishes.remove(worker);
        }
        let (trip_s, outlook) =
            (self.scheduler.declared(worker).round_trip_s, self.scheduler.outlook(worker));
        let check_at = match outlook {
            // A front-end that has been late once may hold far more than its share.
            _ if member.pieces.is_some() && watch.left_alone_until.is_some() => f64::NEG_INFINITY,
            Some(outlook) if watch.has_done_a_task => {
                let at_risk_s = AT_RISK * self.scheduler.job().tasks as f64 / outlook.rate;
                let save_at = watch.heard_at + at_risk_s.max(SAVE_TRIPS * trip_s);
                let is_worth_saving = member.pieces.is_none() && save_at < outlook.free_at;
                if is_worth_saving { save_at } else { outlook.late_at + trip_s }
            }
            _ => watch.granted_at + FIRST_CHECK * trip_s.max(all.longest_first_trip_s),
        };
        let finish_at = outlook.map_or(check_at, |outlook| outlook.free_at + trip_s);
        let [for_idle, for_check] = watch.left_alone_until.unwrap_or([f64::NEG_INFINITY; 2]);
        all.checks.set(worker, check_at.max(for_check));
        all.finishes.set(worker, finish_at.max(for_idle));
    }

    /// A chunk for a busy worker that would otherwise stand idle for a round trip.
    #[inline]
    pub(super) fn next_top_up(&mut self) -> Option<Lease> {
        if self.supervision.short.is_empty() { None } else { self.top_up() }
    }

    #[inline(never)]
    fn top_up(&mut self) -> Option<Lease> {
        while self.job().remaining > 0 {
            let worker = self.supervision.short.pop_front()?;
            let Some(watch) = self.watch_of(worker) else { continue };
            watch.is_short = false;
            if self.runs_short(worker)
                && let Some((lease, _)) = self.cut_chunk(worker, None)
            {
                return Some(lease);
            }
        }
        None
    }

    /// Whether what it has queued would not last from its next report until the answer.
    fn runs_short(&self, worker: WorkerId) -> bool {
        let mut sizes = self.scheduler.leases(worker).map(|lease| lease.size as f64);
        let watch = self.members[worker.0 as usize].watch.as_ref();
        let is_measured = watch.is_some_and(|watch| watch.has_done_a_task && !watch.owes_answer);
        let outlook = is_measured.then(|| self.scheduler.outlook(worker)).flatten();
        let (Some(running), Some(outlook)) = (sizes.next(), outlook) else { return false };
        let (count, queued) = sizes.fold((0, 0.0), |(count, sum), size| (count + 1, sum + size));
        let missing = outlook.rate * self.trip_s(worker) - queued;
        count < MOST_QUEUED && missing > NEGLIGIBLE * (running + queued)
    }

    /// Whether workers wait, and there is nothing to give them.
    #[inline]
    fn is_starving(&self) -> bool {
        self.job().remaining == 0 && !self.offers.waiting.is_empty()
    }

    /// Takes one step, if there is one to take.
    #[inline]
    pub(super) fn supervise(&mut self) -> bool {
        self.needs.supervision && self.take_step()
    }

    fn take_step(&mut self) -> bool {
        let now = self.now();
        if now > self.supervision.postponed_at {
            while let Some(worker) = self.supervision.postponed.pop() {
                self.watch(worker);
            }
        }
        let is_due = |&(at, _): &(f64, WorkerId)| at <= now;
        if let Some((_, worker)) = self.supervision.checks.first().filter(is_due) {
            // The first requests of others may have shown since that messages take longer.
            self.watch(worker);
            if self.supervision.checks.number(worker).is_some_and(|at| at <= now) {
                self.recall(worker, self.kept_at_check_s(worker));
            }
            return true;
        }
        if !self.is_starving() {
            return false;
        }
        if let Some((_, worker)) = self.next_expiry().filter(is_due) {
            for lease in self.scheduler.leases(worker).collect::<Vec<_>>() {
                if self.scheduler.fail(now, lease.id).is_ok() {
                    self.send_cancel(lease);
                }
            }
            self.supervision.unanswered.remove(worker);
            self.offers.start_round();
            return true;
        }
        let late = self.supervision.finishes.first().filter(is_due);
        let Some(worker) = late.map(|(_, worker)| worker).or_else(|| self.fullest()) else {
            return false;
        };
        self.recall(worker, self.mean_trip_s().max(self.trip_s(worker)));
        true
    }

    /// While nobody is idle, a worker keeps what it will start in good time. At a front-end no task
    /// is stuck behind another, so that keeps enough for half of the time that the job has left.
    fn kept_at_check_s(&self, worker: WorkerId) -> f64 {
        let member = &self.members[worker.0 as usize];
        let is_measured = member.watch.as_ref().is_some_and(|watch| watch.has_done_a_task);
        let job = self.job();
        let kept_s = match self.scheduler.outlook(worker) {
            _ if member.pieces.is_some() && job.remaining > self.slots => {
                let done = job.tasks.saturating_sub(job.unfinished) as f64;
                let each_s = (job.now - self.supervision.job_began_at) / done;
                (each_s * job.unfinished as f64 / 2.0).min(f64::MAX)
            }
            Some(outlook) if is_measured => outlook.late_at - self.now(),
            _ => 0.0,
        };
        kept_s.max(KEPT_TRIPS * self.trip_s(worker))
    }

    /// A worker whose last task an idle one could start sooner, unless enough have been asked.
    fn fullest(&self) -> Option<WorkerId> {
        let all = &self.supervision;
        let width = if all.unanswered.len() < self.offers.waiting.len() { SEARCH_WIDTH } else { 0 };
        let has_spare = |&(finish_at, worker): &(f64, WorkerId)| {
            let watch = self.members[worker.0 as usize].watch.as_ref();
            let slots = f64::from(self.scheduler.declared(worker).slots);
            let task_s = self.scheduler.outlook(worker).map_or(0.0, |it| slots / it.rate);
            // A front-end's last tasks can be copied only once it has said which they are.
            let is_vague = self.scheduler.leases(worker).any(|lease| lease.size > 1);
            let task_s = if slots > 1.0 && is_vague { 0.0 } else { task_s };
            watch.is_some_and(|watch| watch.left_alone_until.is_none_or(|[at, _]| at < self.now()))
                && finish_at - task_s > self.now() + 2.0 * self.trip_s(worker) + self.mean_trip_s()
        };
        all.finishes.last_to_first().take(width).find(has_spare).map(|(_, worker)| worker)
    }

    /// Passes on a recall from above to the workers that hold more than it lets them keep.
    pub(super) fn recall_all(&mut self, within_s: f64) {
        let (until, finishes) = (self.now() + within_s, self.supervision.finishes.last_to_first());
        for (_, worker) in finishes.take_while(|&(at, _)| at > until).collect::<Vec<_>>() {
            self.recall(worker, within_s.max(KEPT_TRIPS * self.trip_s(worker)));
        }
    }

    fn recall(&mut self, worker: WorkerId, within_s: f64) {
        self.forget_watch(worker);
        let now = self.now();
        let Some(watch) = self.watch_of(worker) else { return };
        // Where messages take no time, asking twice at one instant could go on for ever.
        if watch.recalled_at.replace(now) == Some(now) {
            self.supervision.postponed_at = now;
            return self.supervision.postponed.push(worker);
        }
        watch.owes_answer = true;
        let counts_from = now + (now - watch.granted_at) / 2.0;
        self.supervision.unanswered.set(worker, counts_from);
        self.outbox.push_back(Dispatch::Recall(Recall { worker, within_s }));
    }

    /// When to give up on the oldest recall. There must be a task's time to go by.
    fn next_expiry(&self) -> Option<(f64, WorkerId)> {
        let (from, worker) = self.supervision.unanswered.first().filter(|_| !self.at_most_once)?;
        let slots = f64::from(self.scheduler.declared(worker).slots);
        let task_s = slots / self.scheduler.outlook(worker)?.rate;
        Some((
            (from + task_s.max(ANSWER_TRIPS * self.supervision.longest_trip_s)).next_up(),
            worker,
        ))
    }

    #[inline]
    pub(super) fn next_check_at(&self) -> Option<f64> {
        let all = Some(&self.supervision).filter(|_| self.needs.supervision)?;
        let time = |due: Option<(f64, WorkerId)>| due.map(|it| it.0).filter(|at| at.is_finite());
        let check_at = time(all.checks.first());
        if !self.is_starving() {
            return check_at;
        }
        earlier(check_at, earlier(time(all.finishes.first()), time(self.next_expiry())))
    }
}
