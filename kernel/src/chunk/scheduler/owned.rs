//! Operations for the dispatcher, whose scheduler keeps its slots in vectors.

use alloc::vec::Vec;
use core::ops::Range;

use super::slots::{NONE, Ring};
use super::{LeaseSlot, Scheduler, WorkerSlot};
use crate::chunk::{Lease, LeaseId, Outcome, Policy, WorkerId};

impl<P: Policy> Scheduler<P, Vec<WorkerSlot<P::Memory>>, Vec<LeaseSlot>> {
    pub(crate) fn reserve_workers(&mut self, count: usize) {
        self.workers.resize(count.max(self.workers.len()), WorkerSlot::default());
    }

    /// Makes sure of one spare lease slot.
    #[inline]
    pub(crate) fn reserve_lease(&mut self) {
        let ledger = &mut self.ledger;
        if ledger.free.top().is_none() && ledger.storage.len() < NONE as usize {
            let slot = ledger.storage.len() as u32;
            ledger.storage.push(LeaseSlot::vacant(slot, ledger.first_generation));
            ledger.free.push(&mut ledger.storage, slot);
        }
    }

    /// Tells the policy of a worker's round trip, if there is a new estimate.
    #[inline]
    pub(crate) fn set_round_trip(&mut self, id: WorkerId, seconds: Option<f64>) {
        if let Some(seconds) = seconds {
            self.workers[id.0 as usize].worker.round_trip_s = seconds;
        }
    }

    /// Whether another lease holds the tasks of this running one.
    pub(crate) fn is_copied(&self, id: LeaseId) -> bool {
        self.ledger.next_copy(id).is_some()
    }

    pub(crate) fn set_expected(&mut self, tasks: u64) {
        self.job.expected = tasks;
    }

    /// Cuts a running lease before the task `at`, which lies inside it, and returns the second
    /// part as a lease of its own. The lease must have no copy. The policy is not told.
    pub(crate) fn split(&mut self, id: LeaseId, at: u64) -> Lease {
        self.reserve_lease();
        let whole = *self.ledger.slot(id);
        self.ledger.slot(id).lease.size = at - whole.lease.first;
        let slot = self.ledger.free.top().unwrap_or(id.slot);
        self.ledger.free.pop(&self.ledger.storage);
        let holder = &mut self.workers[whole.lease.worker.0 as usize].leases;
        let size = whole.lease.tasks().end - at;
        let part =
            self.ledger.open(slot, holder, |id| Lease { id, first: at, size, ..whole.lease });
        self.ledger.slot(part.id).expires_at = whole.expires_at;
        self.ledger.set_review(part.id, whole.review_at);
        self.job.leases += 1;
        part
    }

    /// The lease that is due next, if the time limit that the caller set for it has passed.
    pub(crate) fn timed_out(&self) -> Option<Lease> {
        self.ledger.timed(0).filter(|slot| slot.expires_at <= self.job.now).map(|slot| slot.lease)
    }

    /// Ends a running lease that has no copy. Its tasks stay unfinished but do not wait, until
    /// [`put_back`](Self::put_back) or [`write_off`](Self::write_off).
    pub(crate) fn set_aside(&mut self, lease: &Lease) {
        self.close(lease, false);
        self.tell_ended(lease, Outcome::Cancelled);
    }

    pub(crate) fn write_off(&mut self, tasks: &Range<u64>) {
        self.job.unfinished -= tasks.end - tasks.start;
    }

    pub(crate) fn put_back(&mut self, tasks: Range<u64>) {
        self.job.remaining += tasks.end - tasks.start;
        self.wait_again(tasks);
    }

    /// Like `add_tasks`, for tasks that a parent dispatcher has numbered.
    pub(crate) fn add_numbered(&mut self, tasks: Range<u64>) {
        let earlier = core::mem::replace(&mut self.ledger.fresh, tasks.clone());
        self.wait_again(earlier);
        self.start_job(tasks.end - tasks.start);
    }

    /// Drops the waiting tasks in this range.
    pub(crate) fn remove_waiting(&mut self, tasks: &Range<u64>) {
        let overlaps = |run: &Range<u64>| run.start.max(tasks.start) < run.end.min(tasks.end);
        let mut runs = Vec::new();
        let mut unseen = core::mem::replace(&mut self.ledger.returned, Ring::EMPTY);
        while let Some(slot) = unseen.first() {
            let (slots, ledger) = (&mut self.ledger.storage, &mut self.ledger.returned);
            unseen.remove(slots, slot);
            let run = slots[slot as usize].lease.tasks();
            if overlaps(&run) {
                runs.push(run);
                self.ledger.free.push(slots, slot);
            } else {
                ledger.push(slots, slot);
            }
        }
        if overlaps(&self.ledger.fresh) {
            let fresh = &mut self.ledger.fresh;
            let cut = fresh.end.min(tasks.end);
            runs.push(core::mem::replace(&mut fresh.start, cut)..cut);
        }
        for run in runs {
            let (from, to) = (run.start.max(tasks.start), run.end.min(tasks.end));
            self.wait_again(run.start..from);
            self.wait_again(to..run.end);
            self.job.remaining -= to - from;
            self.job.unfinished -= to - from;
        }
    }

    /// Removes and returns up to `most` consecutive tasks from the back of the queue.
    pub(crate) fn remove_last_waiting(&mut self, most: u64) -> Range<u64> {
        let ledger = &mut self.ledger;
        let last = ledger.returned.last(&ledger.storage);
        let tasks = match last.filter(|_| ledger.fresh.is_empty()) {
            Some(slot) => {
                let run = &mut ledger.storage[slot as usize].lease;
                let end = run.tasks().end;
                run.size -= most.min(run.size);
                let tasks = run.tasks().end..end;
                if run.size == 0 {
                    ledger.returned.remove(&mut ledger.storage, slot);
                    ledger.free.push(&mut ledger.storage, slot);
                }
                tasks
            }
            None => {
                let cut = ledger.fresh.end.saturating_sub(most).max(ledger.fresh.start);
                cut..core::mem::replace(&mut ledger.fresh.end, cut)
            }
        };
        self.job.remaining -= tasks.end - tasks.start;
        self.job.unfinished -= tasks.end - tasks.start;
        tasks
    }

    fn wait_again(&mut self, tasks: Range<u64>) {
        if !tasks.is_empty() {
            self.reserve_lease();
            self.ledger.give_back(tasks);
        }
    }
}
