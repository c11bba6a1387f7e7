//! The memory that the caller lends, and the linked lists inside it.

use crate::chunk::{Lease, LeaseId, Worker, WorkerId};

/// The null slot index. It also bounds how many slots are used.
pub(super) const NONE: u32 = u32::MAX;

/// Room for one worker, and for the memory `M` that the policy keeps about it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WorkerSlot<M> {
    pub(super) worker: Worker,
    pub(super) memory: M,
    pub(super) present: bool,
    /// The job that `worker.chunks` counts for.
    pub(super) job: u64,
    pub(super) leases: Ring,
    pub(super) last_report_at: f64,
}

impl<M: Default> Default for WorkerSlot<M> {
    fn default() -> Self {
        Self {
            worker: Worker::new(WorkerId(0)),
            memory: M::default(),
            present: false,
            job: 0,
            leases: Ring::EMPTY,
            last_report_at: f64::NEG_INFINITY,
        }
    }
}

impl<M> WorkerSlot<M> {
    /// Resets the worker's counts lazily in a new job, which avoids a pass over all workers.
    #[inline]
    pub(super) fn enter_job(&mut self, job: u64) {
        if self.job != job {
            (self.job, self.worker.chunks, self.worker.last_chunk) = (job, 0, 0);
        }
    }
}

/// Room for one lease, or for the tasks of a failed one while they wait.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LeaseSlot {
    pub(super) lease: Lease,
    pub(super) running: bool,
    /// The tasks that partial reports have taken off the front of `lease`, and their seconds.
    pub(super) counted: u64,
    pub(super) counted_s: f64,
    // Neighbours in whichever list holds the slot: its worker's, the returned or the free.
    previous: u32,
    next: u32,
    /// The next lease on the same tasks; the slot itself if there is no copy.
    pub(super) next_copy: u32,
    pub(super) expires_at: f64,
    pub(super) review_at: f64,
    /// Where this slot stands in the expiry heap.
    pub(super) heap_position: u32,
    /// The heap is an array spread over the slots: this is its entry at this slot's index.
    pub(super) heap_entry: u32,
    /// That entry's time, cached here.
    pub(super) heap_time: f64,
}

impl LeaseSlot {
    /// When the lease next needs attention.
    #[inline]
    pub(super) fn due_at(&self) -> f64 {
        self.expires_at.min(self.review_at)
    }

    pub(super) const fn vacant(slot: u32, generation: u32) -> Self {
        let id = LeaseId { slot, generation };
        Self {
            lease: Lease {
                id,
                worker: WorkerId(0),
                first: 0,
                size: 0,
                stage: None,
                granted_at: 0.0,
                budget_s: f64::INFINITY,
            },
            running: false,
            counted: 0,
            counted_s: 0.0,
            previous: NONE,
            next: NONE,
            next_copy: slot,
            expires_at: f64::INFINITY,
            review_at: f64::INFINITY,
            heap_time: 0.0,
            heap_position: NONE,
            heap_entry: NONE,
        }
    }
}

impl Default for LeaseSlot {
    fn default() -> Self {
        Self::vacant(0, 0)
    }
}

/// A circular list of lease slots, oldest first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Ring {
    first: u32,
}

impl Ring {
    pub(super) const EMPTY: Self = Self { first: NONE };

    #[inline]
    pub(super) fn first(self) -> Option<u32> {
        (self.first != NONE).then_some(self.first)
    }

    pub(super) fn iter(self, slots: &[LeaseSlot]) -> impl Iterator<Item = u32> {
        let next = move |&slot: &u32| Some(slots[slot as usize].next).filter(|&s| s != self.first);
        core::iter::successors(self.first(), next)
    }

    #[inline]
    pub(super) fn push(&mut self, slots: &mut [LeaseSlot], slot: u32) {
        let Some(next) = self.first() else {
            (slots[slot as usize].previous, slots[slot as usize].next) = (slot, slot);
            self.first = slot;
            return;
        };
        let previous = slots[next as usize].previous;
        (slots[slot as usize].previous, slots[slot as usize].next) = (previous, next);
        slots[previous as usize].next = slot;
        slots[next as usize].previous = slot;
    }

    pub(super) fn last(self, slots: &[LeaseSlot]) -> Option<u32> {
        self.first().map(|first| slots[first as usize].previous)
    }

    /// Puts `slot` before `next`, which is in the ring.
    pub(super) fn insert(&mut self, slots: &mut [LeaseSlot], slot: u32, next: u32) {
        Self { first: next }.push(slots, slot);
        if self.first == next {
            self.first = slot;
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, slots: &mut [LeaseSlot], slot: u32) {
        let LeaseSlot { previous, next, .. } = slots[slot as usize];
        if next == slot {
            self.first = NONE;
            return;
        }
        slots[previous as usize].next = next;
        slots[next as usize].previous = previous;
        if self.first == slot {
            self.first = next;
        }
    }
}

/// The free lease slots. The last in comes out first, while it is still in the cache.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Stack {
    top: u32,
}

impl Stack {
    pub(super) const EMPTY: Self = Self { top: NONE };

    #[inline]
    pub(super) fn top(self) -> Option<u32> {
        (self.top != NONE).then_some(self.top)
    }

    #[inline]
    pub(super) fn push(&mut self, slots: &mut [LeaseSlot], slot: u32) {
        slots[slot as usize].next = core::mem::replace(&mut self.top, slot);
    }

    /// Pops the top slot. The stack must not be empty.
    #[inline]
    pub(super) fn pop(&mut self, slots: &[LeaseSlot]) {
        self.top = slots[self.top as usize].next;
    }
}
