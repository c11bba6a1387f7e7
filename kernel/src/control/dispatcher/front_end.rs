//! A front-end: a dispatcher that gets its tasks from a parent, which sees it as one worker with
//! many slots.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use super::supervisor::RETURN_TRIPS;
use super::{Dispatch, Dispatcher, LeaseReport, Summary};
use crate::chunk::{Lease, MAX_TASKS, Needs, Options, Policy, WorkerId};
use crate::error::{Error, require};

/// The mean time of a task is trusted once this many tasks per slot are done. Before that, the long
/// tasks are missing from the mean.
const EARLY_WAVES: f64 = 4.0;

/// A lease from the parent.
#[derive(Debug)]
struct Held {
    lease: Lease,
    arrived_at: f64,
    /// Its tasks that are waiting or running here.
    unfinished: u64,
    /// The report for the next summary. `busy_s` is summed over slots.
    news: LeaseReport,
}

#[derive(Debug, Default)]
pub(super) struct Uplink {
    /// What the parent's policy needs.
    above: Needs,
    /// Oldest first. If a task is in two leases, it was given back from the older one.
    held: Vec<Held>,
    has_finished_a_lease: bool,
    /// When the pending request was sent.
    asked_at: Option<f64>,
    /// The shortest wait for an answer so far. Longer waits may include time when the parent had no
    /// tasks.
    round_trip_s: Option<f64>,
    /// Whether the parent believes that this front-end has workers.
    is_announced: bool,
    /// The `within_s` of a recall that is yet to be answered.
    recall_s: Option<f64>,
    /// The `within_s` of a recall that was forwarded to the workers, until they have answered.
    passed_on_s: Option<f64>,
    /// Whether tasks were given back since the last lease came. If so, no reserve is prefetched.
    has_given_back: bool,
    last_size: u64,
    /// Tasks done and their slot-seconds. Both are halved at each request, so old samples fade.
    recent: (f64, f64),
}

impl Uplink {
    /// Notes tasks that a worker here has done, in `busy_s` slot-seconds.
    pub(super) fn count(&mut self, done: Range<u64>, busy_s: f64) {
        let held = self.held.iter_mut().rfind(|held| held.lease.tasks().contains(&done.start));
        let (Some(held), size @ 1..) = (held, done.end - done.start) else { return };
        held.unfinished = held.unfinished.saturating_sub(size);
        self.has_finished_a_lease |= held.unfinished == 0;
        match held.news.done.last_mut() {
            Some(last) if last.end == done.start => last.end = done.end,
            _ => held.news.done.push(done),
        }
        held.news.busy_s += busy_s;
        if self.above.supervision {
            self.recent = (self.recent.0 + size as f64, self.recent.1 + busy_s);
        }
    }

    /// Notes tasks that have failed here, and go back to the level above.
    pub(super) fn count_failed(&mut self, tasks: Range<u64>) {
        let held = self.held.iter_mut().rfind(|held| held.lease.tasks().contains(&tasks.start));
        let Some(held) = held else { return };
        held.unfinished = held.unfinished.saturating_sub(tasks.end - tasks.start);
        self.has_finished_a_lease |= held.unfinished == 0;
        held.news.failed.push(tasks);
    }
}

impl<P: Policy> Dispatcher<P> {
    /// A dispatcher that shares out the chunks of another, whose [`needs`](Self::needs) are `above`.
    ///
    /// Join it there as one worker with all its slots, able to take messages, and
    /// [asking early](crate::chunk::Worker::asking_early) if `above.prefetch`. Pass what is sent
    /// to that worker to [`receive`](Self::receive). Tasks keep their numbers at every level.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn front_end(policy: P, options: Options, above: Needs) -> Result<Self, Error> {
        let uplink = Some(Box::new(Uplink { above, ..Uplink::default() }));
        Ok(Self { uplink, ..Self::new(policy, options)? })
    }

    /// Takes in a message from the level above. A dispatcher that is no front-end ignores it.
    ///
    /// # Errors
    /// `OutOfRange` for a lease past [`MAX_TASKS`].
    pub fn receive(&mut self, now: f64, message: &Dispatch) -> Result<(), Error> {
        if let Dispatch::Run(lease) = message {
            let end = lease.tasks().end.max(self.job().unfinished.saturating_add(lease.size));
            require(end <= MAX_TASKS, "tasks", end as f64)?;
        }
        self.scheduler.advance(now)?;
        let now = self.now();
        let Some(uplink) = &mut self.uplink else { return Ok(()) };
        match *message {
            Dispatch::Run(lease) => {
                if let Some(asked_at) = uplink.asked_at.take() {
                    let trip_s = uplink.round_trip_s.unwrap_or(f64::INFINITY).min(now - asked_at);
                    (uplink.round_trip_s, uplink.last_size) = (Some(trip_s), 0);
                }
                uplink.last_size += lease.size;
                uplink.has_given_back = false;
                let news = LeaseReport::new(lease.id, Vec::new(), Vec::new(), 0.0);
                uplink.held.push(Held { lease, arrived_at: now, unfinished: lease.size, news });
                self.scheduler.add_numbered(lease.tasks());
                self.offers.start_round();
            }
            Dispatch::Cancel(lease) => self.give_up(&lease),
            Dispatch::Recall(recall) => uplink.recall_s = Some(recall.within_s),
            Dispatch::GaveUp(_) | Dispatch::Up(_) | Dispatch::Resign => {}
        }
        Ok(())
    }

    /// Drops the tasks of `cancelled`, which may be part of a lease, and stops the work on them.
    fn give_up(&mut self, cancelled: &Lease) {
        let is_it = |held: &Held| held.lease.id == cancelled.id;
        let Some(index) = self.uplink.as_ref().and_then(|it| it.held.iter().position(is_it)) else {
            return;
        };
        let (tasks, unfinished) = (cancelled.tasks(), self.job().unfinished);
        let workers = (0..self.members.len() as u32).map(WorkerId);
        let running = workers.flat_map(|worker| self.scheduler.leases(worker));
        let overlaps = |part: &Lease| part.first < tasks.end && tasks.start < part.tasks().end;
        for part in running.filter(overlaps).collect::<Vec<_>>() {
            if self.scheduler.cancel(self.now(), part.id).is_ok() {
                self.send_cancel(part);
            }
        }
        self.scheduler.remove_waiting(&tasks);
        self.offers.start_round();
        let dropped = unfinished - self.job().unfinished;
        let Some(uplink) = &mut self.uplink else { return };
        if uplink.above.supervision {
            let held = &mut uplink.held[index];
            held.unfinished = held.unfinished.saturating_sub(dropped);
            uplink.has_finished_a_lease |= held.unfinished == 0;
        } else {
            uplink.held.remove(index);
        }
    }

    /// An estimate of how many tasks are yet to come from the parent. It is 0 once an answer is
    /// overdue.
    #[inline]
    pub(super) fn expected_from_above(&self) -> u64 {
        let Some(uplink) = self.uplink.as_ref().filter(|it| it.above.supervision) else { return 0 };
        let patience_s = 2.0 * uplink.round_trip_s.unwrap_or(0.0);
        let is_prompt = uplink.asked_at.is_none_or(|at| self.now() <= at + patience_s);
        if is_prompt { 2 * uplink.last_size } else { 0 }
    }

    /// How many tasks keep every slot busy for `seconds`, plus the time for more to reach the
    /// workers.
    fn reserve(&self, uplink: &Uplink, seconds: f64) -> f64 {
        let (tasks, busy_s) = uplink.recent;
        let age_s = uplink.held.first().map_or(0.0, |held| self.now() - held.arrived_at);
        let (slots, mean_s) = (self.slots as f64, if tasks > 0.0 { busy_s / tasks } else { 0.0 });
        // The first tasks to end are the short ones, so those still running must count as well.
        let task_s = if tasks < EARLY_WAVES * slots {
            mean_s.max(age_s * slots / (tasks + slots))
        } else {
            mean_s
        };
        // With no measured task time, the reserve is one wave or unlimited.
        let waves = ((seconds + 2.0 * self.supervisor.mean_trip_s()) / task_s).max(0.0);
        slots * (1.0 + waves)
    }

    fn has_room(&self, uplink: &Uplink) -> bool {
        let job = self.job();
        if !uplink.above.prefetch {
            uplink.held.iter().all(|held| held.unfinished == 0)
        } else if uplink.above.supervision {
            let trip_s = uplink.round_trip_s.unwrap_or(0.0);
            let looks_ahead = uplink.recent.0 > 0.0 && !uplink.has_given_back;
            let reserve = if looks_ahead {
                self.reserve(uplink, RETURN_TRIPS * trip_s)
            } else {
                self.slots as f64
            };
            (job.unfinished as f64) < reserve
                || self.starving() > 0 && !self.supervisor.awaits_answers()
        } else {
            job.remaining == 0
        }
    }

    /// Queues any messages for the parent. Returns false if there were none.
    #[inline(never)]
    pub(super) fn speak_upwards(&mut self) -> bool {
        let Some(mut uplink) = self.uplink.take() else { return false };
        let has_workers = self.job().workers > 0;
        let asks = has_workers && uplink.asked_at.is_none() && self.has_room(&uplink);
        let resigns = core::mem::replace(&mut uplink.is_announced, has_workers) && !has_workers;
        // Answer only after the workers have, since until then their spare tasks are unknown.
        let is_ready =
            self.silent == 0 && (uplink.recent.0 > 0.0 || !self.supervisor.awaits_answers());
        let recall_s = uplink.recall_s.take_if(|_| is_ready);
        let follow_up_s = uplink.passed_on_s.take_if(|_| !self.supervisor.awaits_answers());
        let within_s = recall_s.or(follow_up_s);
        if core::mem::take(&mut uplink.has_finished_a_lease)
            || asks
            || resigns
            || within_s.is_some()
        {
            let is_short = within_s.is_some_and(|within_s| !self.give_back(&mut uplink, within_s));
            if let Some(within_s) = recall_s.filter(|_| is_short) {
                let recalls = self.supervisor.recall_all(self.scheduler.job().now, within_s);
                self.outbox.extend(recalls.map(Dispatch::Recall));
                uplink.passed_on_s = self.supervisor.awaits_answers().then_some(within_s);
            }
            self.send_summaries(&mut uplink, asks, recall_s.is_some());
        }
        if asks {
            uplink.asked_at = Some(self.now());
            uplink.recent = (uplink.recent.0 / 2.0, uplink.recent.1 / 2.0);
        }
        if resigns {
            self.scheduler.drop_waiting();
            *uplink = Uplink { above: uplink.above, ..Uplink::default() };
            self.outbox.push_back(Dispatch::Resign);
        }
        self.uplink = Some(uplink);
        !self.outbox.is_empty()
    }

    /// Returns spare waiting tasks to the parent. True if no worker needs to be recalled for more.
    fn give_back(&mut self, uplink: &mut Uplink, within_s: f64) -> bool {
        let spare = self.job().unfinished.saturating_sub(self.reserve(uplink, within_s) as u64);
        let (kept, is_enough) =
            (self.job().remaining.saturating_sub(spare), self.job().remaining >= spare);
        while self.job().remaining > kept {
            let run = self.scheduler.remove_last_waiting(self.job().remaining - kept);
            let is_its = |held: &&mut Held| held.lease.tasks().contains(&run.start);
            if let Some(held) = uplink.held.iter_mut().rfind(is_its) {
                held.unfinished = held.unfinished.saturating_sub(run.end - run.start);
                held.news.returned.push(run);
                uplink.has_given_back = true;
            }
        }
        is_enough
    }

    /// Under supervision, one summary reports on all leases. Otherwise a lease is reported only
    /// when it is finished or a task has failed, in a summary of its own, and the request goes with
    /// the last summary.
    fn send_summaries(&mut self, uplink: &mut Uplink, asks: bool, answers: bool) {
        let idle = self.offers.waiting() as u32;
        let mut last = Summary { asks, answers, idle, ..Summary::default() };
        for held in &mut uplink.held {
            if !uplink.above.supervision && held.unfinished > 0 && held.news.failed.is_empty() {
                continue;
            }
            let empty = LeaseReport::new(held.lease.id, Vec::new(), Vec::new(), 0.0);
            let mut news = core::mem::replace(&mut held.news, empty);
            news.done.sort_unstable_by_key(|run| run.start);
            news.done.dedup_by(|next, run| {
                let follows = run.end == next.start;
                run.end = if follows { next.end } else { run.end };
                follows
            });
            if uplink.above.supervision {
                news.busy_s /= self.slots.max(1) as f64;
            } else {
                news.busy_s = self.now() - held.arrived_at;
                if !last.reports.is_empty() {
                    let reports = core::mem::take(&mut last.reports);
                    self.outbox.push_back(Dispatch::Up(Summary { reports, ..Summary::default() }));
                }
            }
            if news.done.len() + news.returned.len() + news.failed.len() > 0 {
                last.reports.push(news);
            }
        }
        uplink.held.retain(|held| held.unfinished > 0);
        last.round_trip_s =
            uplink.round_trip_s.map(|trip_s| trip_s + self.supervisor.mean_trip_s());
        if asks || answers || !last.reports.is_empty() {
            self.outbox.push_back(Dispatch::Up(last));
        }
    }
}
