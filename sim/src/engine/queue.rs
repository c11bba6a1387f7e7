//! A priority queue by time, in which equal times keep their order and entries can be cancelled.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const SLOT_BITS: u32 = 28;
/// A queue that runs empty gives back its memory if it has more slots than this.
const MOST_IDLE_SLOTS: usize = 1 << 16;
/// Ends the list of free slots.
const NO_SLOT: usize = (1 << SLOT_BITS) - 1;

/// Names an entry until it is popped or cancelled: its sequence number, then its slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Handle(u64);

impl Handle {
    fn slot(self) -> usize {
        (self.0 & NO_SLOT as u64) as usize
    }
}

/// Items by time. Times are not negative, so their bits sort as they do.
#[derive(Debug, Clone)]
pub(crate) struct Queue<T> {
    /// The time's bits, then the handle. Cancelled entries linger, but never at the top.
    heap: BinaryHeap<Reverse<u128>>,
    /// The handle in a free slot names the next free one, with the unused sequence number 0.
    slots: Vec<(Handle, T)>,
    first_free: usize,
    len: usize,
    sequence: u64,
    next_time: f64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let (heap, next_time) = (BinaryHeap::new(), f64::INFINITY);
        Self { heap, slots: vec![], first_free: NO_SLOT, len: 0, sequence: 0, next_time }
    }
}

impl<T: Copy> Queue<T> {
    #[inline(always)]
    pub(crate) fn push(&mut self, time: f64, item: T) -> Handle {
        debug_assert!(time >= 0.0, "time {time}");
        self.sequence += 1 << SLOT_BITS;
        self.len += 1;
        let handle = match self.slots.get_mut(self.first_free) {
            Some(slot) => {
                let handle = Handle(self.sequence | self.first_free as u64);
                self.first_free = std::mem::replace(slot, (handle, item)).0.slot();
                handle
            }
            None => self.add_slot(item),
        };
        self.heap.push(Reverse(u128::from(time.abs().to_bits()) << 64 | u128::from(handle.0)));
        if time < self.next_time {
            self.next_time = time;
        }
        handle
    }

    #[cold]
    fn add_slot(&mut self, item: T) -> Handle {
        let handle = Handle(self.sequence | self.slots.len() as u64);
        self.slots.push((handle, item));
        handle
    }

    /// The earliest time, or infinity if the queue is empty.
    #[inline]
    pub(crate) fn next_time(&self) -> f64 {
        self.next_time
    }

    /// The item that [`pop`](Self::pop) would give.
    #[inline]
    pub(crate) fn first(&self) -> Option<T> {
        self.heap.peek().map(|top| self.slots[Handle(top.0 as u64).slot()].1)
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Option<(f64, T)> {
        let Reverse(key) = self.heap.pop()?;
        Some((time_of(key), self.vacate(Handle(key as u64))))
    }

    /// Removes an entry, and returns its item if it was still there.
    pub(crate) fn cancel(&mut self, handle: Handle) -> Option<T> {
        if !is_live(&self.slots, handle) {
            return None;
        }
        let item = self.vacate(handle);
        if self.heap.len() > 2 * self.len() + 16 {
            self.heap.retain(|&Reverse(key)| is_live(&self.slots, Handle(key as u64)));
        }
        Some(item)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn vacate(&mut self, handle: Handle) -> T {
        let slot = &mut self.slots[handle.slot()];
        slot.0 = Handle(std::mem::replace(&mut self.first_free, handle.slot()) as u64);
        let item = slot.1;
        self.len -= 1;
        if self.heap.len() > self.len || self.len == 0 && self.slots.len() > MOST_IDLE_SLOTS {
            self.tidy();
        }
        self.next_time = self.heap.peek().map_or(f64::INFINITY, |top| time_of(top.0));
        item
    }

    #[inline(never)]
    fn tidy(&mut self) {
        while self.heap.peek().is_some_and(|top| !is_live(&self.slots, Handle(top.0 as u64))) {
            self.heap.pop();
        }
        if self.len == 0 && self.slots.len() > MOST_IDLE_SLOTS {
            *self = Self { sequence: self.sequence, ..Self::default() };
        }
    }
}

#[inline]
fn is_live<T>(slots: &[(Handle, T)], handle: Handle) -> bool {
    slots.get(handle.slot()).is_some_and(|slot| slot.0 == handle)
}

#[inline]
fn time_of(key: u128) -> f64 {
    f64::from_bits((key >> 64) as u64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn behaves_as_a_sorted_list(steps in prop::collection::vec((0..5, 0..400usize), 0..400)) {
            let (mut queue, mut list, mut handles) = (Queue::default(), Vec::new(), Vec::new());
            for (action, number) in steps {
                if action < 2 || handles.is_empty() {
                    let entry = ((number % 7) as f64, handles.len());
                    handles.push(queue.push(entry.0, entry.1));
                    list.push(entry);
                    list.sort_by(|a, b| a.0.total_cmp(&b.0));
                } else if action == 2 {
                    prop_assert_eq!(queue.pop(), (!list.is_empty()).then(|| list.remove(0)));
                } else {
                    let place = list.iter().position(|entry| entry.1 == number % handles.len());
                    let cancelled = queue.cancel(handles[number % handles.len()]);
                    prop_assert_eq!(cancelled, place.map(|place| list.remove(place).1));
                }
                prop_assert_eq!(queue.next_time(), list.first().map_or(f64::INFINITY, |e| e.0));
            }
        }
    }

    #[test]
    fn cancelled_entries_do_not_pile_up() {
        let mut queue = Queue::default();
        queue.push(1.0, ());
        for _ in 0..1000 {
            let far = queue.push(2.0, ());
            queue.cancel(far);
        }
        assert!(queue.heap.len() < 20);
    }
}
