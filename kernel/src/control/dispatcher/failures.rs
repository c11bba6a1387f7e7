//! Leases that fail, time out, or are expired by the policy.

use alloc::vec::Vec;

use super::suspects::Fate;
use super::{Dispatch, Dispatcher};
use crate::chunk::{Lease, Policy, Scheduler, WorkerId};

impl<P: Policy> Dispatcher<P> {
    /// Ends a running lease, and counts the failure against its tasks.
    pub(super) fn blame(&mut self, lease: &Lease) {
        let (now, tasks) = (self.now(), lease.tasks());
        let is_repeat = self.suspects.has_failed(lease.first);
        let fate = self.suspects.blame(tasks.clone());
        // Only the root dispatcher can defer a task behind all others.
        let goes_up = self.uplink.is_some() && !self.suspects.can_split(&tasks);
        self.offers.start_round();
        if fate == Fate::Retry && !goes_up || self.scheduler.copies(lease.id).next().is_some() {
            // A task's repeated failure does not count against the worker.
            let end = if is_repeat { Scheduler::cancel } else { Scheduler::fail };
            end(&mut self.scheduler, now, lease.id).ok();
            return;
        }
        self.scheduler.set_aside(lease);
        match &mut self.uplink {
            Some(uplink) if goes_up => {
                self.suspects.forget(&tasks);
                self.scheduler.write_off(&tasks);
                uplink.count_failed(tasks);
            }
            _ if fate == Fate::Defer => self.suspects.defer(tasks),
            _ => self.outbox.push_back(Dispatch::GaveUp(tasks)),
        }
    }

    /// Requeues a deferred task if `worker` would otherwise be idle. Any sooner, the task could run
    /// ahead of good tasks that were requeued, and kill the worker that holds them.
    #[cold]
    pub(super) fn retry_deferred(&mut self, worker: WorkerId) {
        if self.job().remaining == 0
            && self.scheduler.leases(worker).next().is_none()
            && let Some(tasks) = self.suspects.next_deferred()
        {
            self.scheduler.put_back(tasks);
        }
    }

    /// Ends the leases whose time is up, and those that the policy gives up on.
    #[inline(never)]
    pub(super) fn expire(&mut self) {
        loop {
            if let Some(lease) = self.scheduler.timed_out() {
                if core::mem::replace(&mut self.members[lease.worker.0 as usize].is_stuck, true) {
                    self.scheduler.fail(self.now(), lease.id).ok();
                } else {
                    self.blame(&lease);
                }
                self.send_cancel(lease);
            } else if let Some(expired) = self.scheduler.review_next() {
                expired.into_iter().for_each(|lease| self.send_cancel(lease));
            } else {
                break;
            }
        }
        // Time alone can make a copy worthwhile, or a refused worker needed.
        self.offers.start_round();
    }

    /// Ends the leases of a worker that does not answer.
    pub(super) fn expire_all(&mut self, worker: WorkerId) {
        for lease in self.scheduler.leases(worker).collect::<Vec<_>>() {
            self.scheduler.fail(self.now(), lease.id).ok();
            self.send_cancel(lease);
        }
        self.offers.start_round();
    }

    /// Sends `Cancel` to the holder of a lease that has just ended.
    pub(super) fn send_cancel(&mut self, lease: Lease) {
        let pieces = self.members[lease.worker.0 as usize].pieces.as_mut();
        let id = pieces.and_then(|pieces| pieces.remove(&lease)).unwrap_or(lease.id);
        self.outbox.push_back(Dispatch::Cancel(Lease { id, ..lease }));
        self.supervisor.update(&self.scheduler, lease.worker);
    }
}
