//! Queues of workers: first in, first out, or ordered by a number such as a time.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::ops::Bound;

use crate::chunk::WorkerId;

/// First in, first out. Each worker is in it at most once.
#[derive(Debug, Default)]
pub(super) struct Line {
    /// Includes removed workers, which `pop` skips.
    order: VecDeque<WorkerId>,
    /// By worker id.
    is_in: Vec<bool>,
}

impl Line {
    #[inline]
    pub(super) fn push(&mut self, worker: WorkerId) {
        let index = worker.0 as usize;
        if index >= self.is_in.len() {
            self.is_in.resize(index + 1, false);
        }
        if !core::mem::replace(&mut self.is_in[index], true) {
            self.order.push_back(worker);
        }
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<WorkerId> {
        loop {
            let worker = self.order.pop_front()?;
            if core::mem::take(&mut self.is_in[worker.0 as usize]) {
                return Some(worker);
            }
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, worker: WorkerId) {
        self.is_in.get_mut(worker.0 as usize).map(core::mem::take);
    }
}

/// A sort key: the number as an order-preserving integer, then a sequence number for ties.
pub(super) type Place = (i64, u64);

/// A priority queue. Each worker is in it at most once.
#[derive(Debug, Default)]
pub(super) struct Queue {
    order: BTreeMap<Place, WorkerId>,
    /// By worker id.
    places: Vec<Option<Place>>,
    entries: u64,
}

/// Maps the bits of an `f64` to an integer that sorts as `total_cmp` does. It is its own inverse.
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn entry((place, &worker): (&Place, &WorkerId)) -> (f64, WorkerId) {
    (f64::from_bits(flip(place.0) as u64), worker)
}

impl Queue {
    /// Adds a worker behind those with the same number, or moves it there.
    pub(super) fn set(&mut self, worker: WorkerId, number: f64) {
        self.remove(worker);
        self.entries += 1;
        let (place, index) = ((flip(number.to_bits() as i64), self.entries), worker.0 as usize);
        self.places.resize(self.places.len().max(index + 1), None);
        self.places[index] = Some(place);
        self.order.insert(place, worker);
    }

    #[inline]
    pub(super) fn remove(&mut self, worker: WorkerId) {
        if let Some(place) = self.places.get_mut(worker.0 as usize).and_then(Option::take) {
            self.order.remove(&place);
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    #[inline]
    pub(super) fn first(&self) -> Option<(f64, WorkerId)> {
        self.order.first_key_value().map(entry)
    }

    pub(super) fn number(&self, worker: WorkerId) -> Option<f64> {
        Some(entry((self.places.get(worker.0 as usize)?.as_ref()?, &worker)).0)
    }

    pub(super) fn last_to_first(&self) -> impl Iterator<Item = (f64, WorkerId)> {
        self.order.iter().rev().map(entry)
    }

    pub(super) fn next(&self, after: Bound<Place>) -> Option<(Place, WorkerId)> {
        self.order.range((after, Bound::Unbounded)).next().map(|(&place, &worker)| (place, worker))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_sort_by_number_and_then_by_entry() {
        let mut queue = Queue::default();
        for (id, number) in [(0, 2.0), (1, -3.0), (2, 2.0), (3, -0.5), (4, 9.0), (0, 2.0)] {
            queue.set(WorkerId(id), number);
        }
        queue.remove(WorkerId(4));
        let order: Vec<_> = queue.last_to_first().map(|(number, id)| (id.0, number)).collect();
        assert_eq!(order, [(0, 2.0), (2, 2.0), (3, -0.5), (1, -3.0)]);
    }
}
