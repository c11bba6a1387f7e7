//! A priority queue by time, in which equal times keep their order and entries can be cancelled.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use slab::Slab;

const SLOT_BITS: u32 = 28;
/// A queue that runs empty gives back its memory if it has more slots than this.
const MOST_IDLE_SLOTS: usize = 1 << 16;

/// Names an entry until it is popped or cancelled: its sequence number, then its slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Handle(u64);

impl Handle {
    fn slot(self) -> usize {
        (self.0 % (1 << SLOT_BITS)) as usize
    }
}

/// The bits of a time, then a handle. Times are not negative, so their bits sort as they do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u128);

impl Key {
    /// Comes after every entry.
    const NONE: Self = Self::new(f64::INFINITY, Handle(u64::MAX));

    const fn new(time: f64, handle: Handle) -> Self {
        Self((time.abs().to_bits() as u128) << 64 | handle.0 as u128)
    }

    fn time(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    fn handle(self) -> Handle {
        Handle(self.0 as u64)
    }
}

/// Items by time.
#[derive(Debug, Clone)]
pub(crate) struct Queue<T> {
    /// The earliest entry stays outside the heap, since it is often the only one.
    first: Key,
    /// Cancelled entries stay here until they come up, or are over half of all.
    later: BinaryHeap<Reverse<Key>>,
    slots: Slab<(Handle, T)>,
    sequence: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { first: Key::NONE, later: BinaryHeap::new(), slots: Slab::new(), sequence: 0 }
    }
}

impl<T: Copy> Queue<T> {
    #[inline(always)]
    pub(crate) fn push(&mut self, time: f64, item: T) -> Handle {
        debug_assert!(time >= 0.0, "time {time}");
        self.sequence += 1 << SLOT_BITS;
        let handle = Handle(self.sequence | self.slots.vacant_key() as u64);
        self.slots.insert((handle, item));
        let key = Key::new(time, handle);
        if self.slots.len() == 1 {
            self.first = key;
        } else {
            self.later.push(Reverse(key.max(self.first)));
            self.first = key.min(self.first);
        }
        handle
    }

    /// The earliest time, or infinity if the queue is empty.
    pub(crate) fn next_time(&self) -> f64 {
        self.first.time()
    }

    /// The item that [`pop`](Self::pop) would give.
    pub(crate) fn first(&self) -> Option<T> {
        self.slots.get(self.first.handle().slot()).map(|slot| slot.1)
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Option<(f64, T)> {
        let first = std::mem::replace(&mut self.first, Key::NONE);
        let (_, item) = self.slots.try_remove(first.handle().slot())?;
        if !self.later.is_empty() || self.slots.capacity() > MOST_IDLE_SLOTS {
            self.refill_first();
        }
        Some((first.time(), item))
    }

    /// Removes an entry, and returns its item if it was still there.
    pub(crate) fn cancel(&mut self, handle: Handle) -> Option<T> {
        if handle == self.first.handle() {
            return self.pop().map(|(_, item)| item);
        }
        let (_, item) = is_live(&self.slots, handle).then(|| self.slots.remove(handle.slot()))?;
        if self.later.len() > 2 * self.len() + 16 {
            self.later.retain(|Reverse(key)| is_live(&self.slots, key.handle()));
        }
        Some(item)
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    fn refill_first(&mut self) {
        let has_cancelled = self.later.len() > self.len();
        while let Some(Reverse(key)) = self.later.pop() {
            if !has_cancelled || is_live(&self.slots, key.handle()) {
                self.first = key;
                break;
            }
        }
        if self.slots.is_empty() && self.slots.capacity() > MOST_IDLE_SLOTS {
            *self = Self { sequence: self.sequence, ..Self::default() };
        }
    }
}

fn is_live<T>(slots: &Slab<(Handle, T)>, handle: Handle) -> bool {
    slots.get(handle.slot()).is_some_and(|slot| slot.0 == handle)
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
        assert!(queue.later.len() < 20);
    }
}
