//! The leases that will expire or be reviewed, as a binary heap inside the lease slots.

use super::slots::{LeaseSlot, NONE};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct ExpiryHeap {
    len: usize,
}

impl ExpiryHeap {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The lease at `position`; the one at 0 falls due first.
    pub(super) fn get<'s>(&self, slots: &'s [LeaseSlot], position: usize) -> Option<&'s LeaseSlot> {
        (position < self.len).then(|| &slots[slots[position].heap_entry as usize])
    }

    /// Restores the heap order after the times of `slot` have changed.
    pub(super) fn update(&mut self, slots: &mut [LeaseSlot], slot: u32) {
        self.remove(slots, slot);
        let due_at = slots[slot as usize].due_at();
        if due_at < f64::INFINITY {
            self.len += 1;
            self.settle(slots, (slot, due_at), self.len - 1);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, slots: &mut [LeaseSlot], slot: u32) {
        let position = core::mem::replace(&mut slots[slot as usize].heap_position, NONE);
        if position == NONE {
            return;
        }
        self.len -= 1;
        if (position as usize) < self.len {
            self.settle(slots, entry_at(slots, self.len), position as usize);
        }
    }

    /// Sifts `entry` up or down from the hole at `position`.
    #[inline(never)]
    fn settle(&self, slots: &mut [LeaseSlot], entry: (u32, f64), mut position: usize) {
        while position > 0 && entry.1 < slots[(position - 1) / 2].heap_time {
            let parent = (position - 1) / 2;
            place(slots, entry_at(slots, parent), position);
            position = parent;
        }
        while 2 * position + 1 < self.len {
            let mut child = 2 * position + 1;
            if child + 1 < self.len {
                child += usize::from(slots[child + 1].heap_time < slots[child].heap_time);
            }
            if entry.1 <= slots[child].heap_time {
                break;
            }
            place(slots, entry_at(slots, child), position);
            position = child;
        }
        place(slots, entry, position);
    }
}

#[inline]
fn entry_at(slots: &[LeaseSlot], position: usize) -> (u32, f64) {
    (slots[position].heap_entry, slots[position].heap_time)
}

#[inline]
fn place(slots: &mut [LeaseSlot], (slot, time): (u32, f64), position: usize) {
    (slots[position].heap_entry, slots[position].heap_time) = (slot, time);
    slots[slot as usize].heap_position = position as u32;
}
