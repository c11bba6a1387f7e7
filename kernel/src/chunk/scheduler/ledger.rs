//! Tracks which tasks are waiting, and which leases hold the others.
//!
//! ```text
//! fresh --take--> running --finish--> done
//!                  ^   |
//!             take |   | withdraw (the last copy)
//!                  |   v
//!                 returned
//! ```

use core::ops::Range;

use super::expiry::ExpiryHeap;
use super::slots::{LeaseSlot, NONE, Ring, Stack};
use crate::Error;
use crate::chunk::{Lease, LeaseId};

/// How many waiting runs `give_back` searches for the place to insert.
const SEARCH_DEPTH: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Ledger<L> {
    pub(super) storage: L,
    /// Tasks never handed out.
    pub(super) fresh: Range<u64>,
    pub(super) returned: Ring,
    pub(super) free: Stack,
    pub(super) first_generation: u32,
    expiry: ExpiryHeap,
}

impl<L: AsRef<[LeaseSlot]> + AsMut<[LeaseSlot]>> Ledger<L> {
    pub(super) fn new(mut storage: L, epoch: u32) -> Result<Self, Error> {
        // Fibonacci hashing spreads the epochs evenly over the generations.
        let first_generation = epoch.wrapping_mul(0x9E37_79B9);
        let slots = storage.as_mut();
        if slots.is_empty() {
            return Err(Error::TooFewSlots { need: 1, have: 0 });
        }
        let mut free = Stack::EMPTY;
        for slot in (0..u32::try_from(slots.len()).unwrap_or(NONE)).rev() {
            slots[slot as usize] = LeaseSlot::vacant(slot, first_generation);
            free.push(slots, slot);
        }
        Ok(Self {
            storage,
            fresh: 0..0,
            returned: Ring::EMPTY,
            free,
            first_generation,
            expiry: ExpiryHeap::default(),
        })
    }

    #[inline]
    pub(super) fn running(&self, id: LeaseId) -> Result<Lease, Error> {
        match self.storage.as_ref().get(id.slot as usize) {
            Some(slot) if slot.running && slot.lease.id == id => Ok(slot.lease),
            _ => Err(Error::StaleLease(id)),
        }
    }

    #[inline]
    pub(super) fn slot(&mut self, id: LeaseId) -> &mut LeaseSlot {
        &mut self.storage.as_mut()[id.slot as usize]
    }

    pub(super) fn oldest(&self, ring: Ring) -> Option<Lease> {
        ring.first().map(|slot| self.storage.as_ref()[slot as usize].lease)
    }

    pub(super) fn leases(&self, ring: Ring) -> impl Iterator<Item = Lease> {
        let slots = self.storage.as_ref();
        ring.iter(slots).map(|slot| slots[slot as usize].lease)
    }

    /// The next lease in the ring of copies of the same tasks.
    #[inline]
    pub(super) fn next_copy(&self, id: LeaseId) -> Option<Lease> {
        let slots = self.storage.as_ref();
        let next = slots[id.slot as usize].next_copy;
        (next != id.slot).then(|| slots[next as usize].lease)
    }

    /// A free slot for a copy.
    #[inline]
    pub(super) fn spare_slot(&self) -> Result<u32, Error> {
        self.free.top().ok_or_else(|| {
            let have = u32::try_from(self.storage.as_ref().len()).unwrap_or(NONE);
            Error::TooFewSlots { need: have.saturating_add(1), have }
        })
    }

    /// A slot for a lease on waiting tasks. A run of returned tasks already has one.
    #[inline]
    pub(super) fn slot_for_waiting(&self) -> Result<u32, Error> {
        self.spare_slot().or_else(|full| self.returned.first().ok_or(full))
    }

    /// Claims `slot`, from `slot_for_waiting`, and about `size` tasks for it, returned ones first.
    #[inline]
    pub(super) fn take(&mut self, slot: u32, size: u64, min_chunk: u64) -> Range<u64> {
        let slots = self.storage.as_mut();
        let Some(oldest) = self.returned.first() else {
            self.free.pop(slots);
            let first = self.fresh.start;
            self.fresh.start += size.min(self.fresh.end - first);
            return first..self.fresh.start;
        };
        if slot != oldest {
            self.free.pop(slots);
        }
        let waiting = &mut slots[oldest as usize].lease;
        let tasks = waiting.tasks();
        if slot != oldest && waiting.size.saturating_sub(size) >= min_chunk {
            waiting.first += size;
            waiting.size -= size;
            return tasks.start..tasks.start + size;
        }
        // This run was a chunk before, so it is within the chunk limits.
        self.returned.remove(slots, oldest);
        if slot != oldest {
            self.free.push(slots, oldest);
        }
        tasks
    }

    /// Claims `slot`, from `spare_slot`, for a copy of `original`.
    pub(super) fn take_copy(&mut self, slot: u32, original: LeaseId) {
        let slots = self.storage.as_mut();
        self.free.pop(slots);
        slots[slot as usize].next_copy =
            core::mem::replace(&mut slots[original.slot as usize].next_copy, slot);
    }

    /// Starts a lease in a claimed slot; `describe` gets its id.
    #[inline]
    pub(super) fn open(
        &mut self,
        slot: u32,
        holder: &mut Ring,
        describe: impl FnOnce(LeaseId) -> Lease,
    ) -> Lease {
        let slots = self.storage.as_mut();
        let entry = &mut slots[slot as usize];
        let lease =
            describe(LeaseId { slot, generation: entry.lease.id.generation.wrapping_add(1) });
        (entry.lease, entry.running) = (lease, true);
        (entry.counted, entry.counted_s) = (0, 0.0);
        (entry.expires_at, entry.review_at) = (f64::INFINITY, f64::INFINITY);
        holder.push(slots, slot);
        lease
    }

    /// Ends a running lease. Its tasks wait again if `returns`.
    #[inline]
    pub(super) fn close(&mut self, id: LeaseId, holder: &mut Ring, returns: bool) {
        let (slots, slot) = (self.storage.as_mut(), id.slot);
        slots[slot as usize].running = false;
        holder.remove(slots, slot);
        self.expiry.remove(slots, slot);

        let after = core::mem::replace(&mut slots[slot as usize].next_copy, slot);
        if after != slot {
            let mut before = after as usize;
            while slots[before].next_copy != slot {
                before = slots[before].next_copy as usize;
            }
            slots[before].next_copy = after;
        }
        if returns { self.returned.push(slots, slot) } else { self.free.push(slots, slot) }
    }

    /// Requeues `tasks`, in task order if their place is at the back or near the front. The caller
    /// has checked that a slot is free.
    pub(super) fn give_back(&mut self, tasks: Range<u64>) {
        let (slots, Some(slot)) = (self.storage.as_mut(), self.free.top()) else { return };
        self.free.pop(slots);
        let run = &mut slots[slot as usize].lease;
        (run.first, run.size) = (tasks.start, tasks.end - tasks.start);
        let is_later = |other: u32| slots[other as usize].lease.first > tasks.start;
        let before = self.returned.last(slots).filter(|&last| is_later(last)).and_then(|_| {
            let mut runs = self.returned.iter(slots).enumerate();
            runs.find(|&(passed, run)| is_later(run) || passed == SEARCH_DEPTH).map(|(_, run)| run)
        });
        match before {
            Some(next) => self.returned.insert(slots, slot, next),
            None => self.returned.push(slots, slot),
        }
    }

    /// The task that goes out next, if any is waiting.
    #[inline]
    pub(super) fn next_task(&self) -> u64 {
        self.oldest(self.returned).map_or(self.fresh.start, |run| run.first)
    }

    /// Drops all waiting tasks, and counts them.
    pub(super) fn drop_waiting(&mut self) -> u64 {
        let (slots, mut dropped) = (self.storage.as_mut(), self.fresh.end - self.fresh.start);
        self.fresh.start = self.fresh.end;
        while let Some(slot) = self.returned.first() {
            self.returned.remove(slots, slot);
            dropped += slots[slot as usize].lease.size;
            self.free.push(slots, slot);
        }
        dropped
    }

    pub(super) fn set_expiry(&mut self, id: LeaseId, at: f64) {
        self.storage.as_mut()[id.slot as usize].expires_at = at;
        self.expiry.update(self.storage.as_mut(), id.slot);
    }

    pub(super) fn set_review(&mut self, id: LeaseId, at: f64) {
        self.storage.as_mut()[id.slot as usize].review_at = at;
        self.expiry.update(self.storage.as_mut(), id.slot);
    }

    /// Makes the reviews that waited for a first measurement, marked by `f64::MAX`, due at `now`.
    #[cold]
    pub(super) fn review_untimed(&mut self, now: f64) {
        for slot in 0..self.storage.as_ref().len() {
            let LeaseSlot { running, review_at, lease, .. } = self.storage.as_ref()[slot];
            if running && review_at == f64::MAX {
                self.set_review(lease.id, now);
            }
        }
    }

    /// How many leases have an expiry or a review ahead.
    pub(super) fn timed_count(&self) -> usize {
        self.expiry.len()
    }

    /// The timed lease at `position` in the heap. Position 0 is due first.
    pub(super) fn timed(&self, position: usize) -> Option<&LeaseSlot> {
        self.expiry.get(self.storage.as_ref(), position)
    }
}
