//! A worker's side of the exchange with a dispatcher.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::Range;

use super::Dispatch;
use crate::chunk::{LeaseId, Progress};

/// The leases that a worker holds. It says which task to run next and what to report, and obeys
/// budgets, recalls and cancellations. Its times are on the worker's own clock.
///
/// ```
/// use gridsched_kernel::chunk::LeaseId;
/// use gridsched_kernel::control::Backlog;
///
/// let mut backlog = Backlog::default();
/// backlog.push(0.0, LeaseId::from_bits(1), 10..20, 2.5);
/// let (mut now, mut report) = (0.0, None);
/// while let Some((_lease, tasks)) = backlog.start(now) {
///     println!("task {}", tasks.start);
///     now += 1.0;
///     report = backlog.finish(now, 1);
/// }
/// // The budget ran out during the third task.
/// assert_eq!(report.map(|(_, progress)| progress.done), Some(3));
/// ```
#[derive(Debug, Clone, Default)]
pub struct Backlog {
    /// The oldest lease is kept apart, so that most workers never allocate.
    first: Option<Entry>,
    rest: VecDeque<Entry>,
    /// The busy seconds and the tasks of the last lease that ended.
    last_ended: Option<(f64, u64)>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    id: LeaseId,
    first_task: u64,
    done: u64,
    keep: u64,
    budget_s: f64,
    arrived_at: f64,
    began_at: Option<f64>,
    busy_s: f64,
}

impl Entry {
    #[inline]
    fn report(&self, now: f64) -> (LeaseId, Progress) {
        let progress = Progress::continuing(self.done, self.keep).busy(self.busy_s);
        (self.id, progress.held((now - self.arrived_at).max(0.0)))
    }

    /// How many tasks are done or running.
    fn started(&self) -> u64 {
        self.done + u64::from(self.began_at.is_some())
    }
}

impl Backlog {
    /// Handles a dispatcher's message, and returns the reports to answer with. A worker in another
    /// process, which has only the message's fields, calls `push`, `cancel` or `recall` instead.
    pub fn receive(&mut self, now: f64, message: &Dispatch) -> Vec<(LeaseId, Progress)> {
        match message {
            Dispatch::Run(lease) => self.push(now, lease.id, lease.tasks(), lease.budget_s),
            Dispatch::Cancel(lease) => self.cancel(lease.id),
            Dispatch::Recall(recall) => return self.recall(now, recall.within_s),
            Dispatch::GaveUp(_) | Dispatch::Up(_) | Dispatch::Resign => {}
        }
        Vec::new()
    }

    /// Queues the tasks and the budget of a [lease](super::Dispatch::Run).
    #[inline]
    pub fn push(&mut self, now: f64, id: LeaseId, tasks: Range<u64>, budget_s: f64) {
        let keep = tasks.end.saturating_sub(tasks.start);
        let (first_task, arrived_at, began_at) = (tasks.start, now, None);
        let entry =
            Entry { id, first_task, done: 0, keep, budget_s, arrived_at, began_at, busy_s: 0.0 };
        match self.first {
            _ if keep == 0 => {}
            None => self.first = Some(entry),
            Some(_) => self.rest.push_back(entry),
        }
    }

    /// Whether there is nothing to run, which is when to request more.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// The present lease, and its tasks that are yet to finish. Run the first of them.
    #[inline]
    pub fn start(&mut self, now: f64) -> Option<(LeaseId, Range<u64>)> {
        let entry = self.first.as_mut()?;
        entry.began_at.get_or_insert(now);
        Some((entry.id, entry.first_task + entry.done..entry.first_task + entry.keep))
    }

    /// The present lease's budget, which is infinite if it has none.
    #[inline]
    pub fn budget_s(&self) -> f64 {
        self.first.as_ref().map_or(f64::INFINITY, |entry| entry.budget_s)
    }

    /// Notes that `count` more tasks have ended. Returns the report to send if that ends the lease.
    #[inline]
    pub fn finish(&mut self, now: f64, count: u64) -> Option<(LeaseId, Progress)> {
        let entry = self.first.as_mut()?;
        let began_at = entry.began_at?;
        entry.done = entry.done.saturating_add(count).min(entry.keep);
        entry.busy_s = (now - began_at).max(0.0);
        if now > began_at + entry.budget_s {
            entry.keep = entry.done;
        }
        if entry.done < entry.keep {
            return None;
        }
        self.last_ended = Some((entry.busy_s, entry.done));
        let report = entry.report(now);
        self.first = None;
        if !self.rest.is_empty() {
            self.abandon();
        }
        Some(report)
    }

    /// Follows a [recall](super::Recall), and returns the reports to answer with. It keeps the tasks
    /// that it would start within `within_s` seconds at its recent pace.
    pub fn recall(&mut self, now: f64, within_s: f64) -> Vec<(LeaseId, Progress)> {
        let Some(first) = self.first else { return Vec::new() };
        let elapsed_s = first.began_at.map_or(0.0, |at| now - at);
        let task_s = match first.done {
            0 => self
                .last_ended
                .map_or(f64::INFINITY, |(busy_s, done)| (busy_s / done as f64).max(elapsed_s)),
            done => elapsed_s / done as f64,
        };
        let mut spare = (within_s / task_s) as u64;
        let shorten = |entry: &mut Entry| {
            let kept = spare.min(entry.keep - entry.started());
            (entry.keep, spare) = (entry.started() + kept, spare - kept);
            entry.report(now)
        };
        let reports = self.first.iter_mut().chain(&mut self.rest).map(shorten).collect();
        self.drop_ended();
        reports
    }

    /// Follows a [cancellation](super::Dispatch::Cancel): no further task of the lease starts.
    pub fn cancel(&mut self, id: LeaseId) {
        let entries = self.first.iter_mut().chain(&mut self.rest);
        entries.filter(|entry| entry.id == id).for_each(|entry| entry.keep = entry.started());
        self.drop_ended();
    }

    /// Drops the present lease with no report, for a worker that has stopped in the middle of a task.
    pub fn abandon(&mut self) {
        self.first = self.rest.pop_front();
    }

    fn drop_ended(&mut self) {
        self.rest.retain(|entry| entry.done < entry.keep);
        if self.first.is_some_and(|entry| entry.done == entry.keep) {
            self.abandon();
        }
    }
}
