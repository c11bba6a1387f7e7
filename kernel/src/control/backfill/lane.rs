//! Jobs in order of arrival, with a search for the first that is short enough.

use alloc::vec;
use alloc::vec::Vec;

/// Marks a slot whose job has left.
const VACANT: f64 = f64::INFINITY;

#[derive(Debug, Clone, Default)]
pub(super) struct Lane {
    /// Pairs of an arrival number and a job, in order of arrival.
    slots: Vec<(u64, u32)>,
    /// A binary tree of minima, with its root at 1. Its second half has the work in each slot.
    tree: Vec<f64>,
}

impl Lane {
    fn width(&self) -> usize {
        self.tree.len() / 2
    }

    /// `arrival` must be greater than all earlier ones.
    pub(super) fn push(&mut self, arrival: u64, job: u32, work: f64) {
        if self.slots.len() == self.width() {
            self.compact();
        }
        self.slots.push((arrival, job));
        self.set(self.slots.len() - 1, work.min(f64::MAX));
    }

    /// Drops the vacant slots, and leaves room for at least as many jobs again.
    fn compact(&mut self) {
        let works = self.tree.split_off(self.width());
        let mut taken = works.iter().map(|&work| work != VACANT);
        self.slots.retain(|_| taken.next() == Some(true));
        let width = (2 * self.slots.len() + 1).next_power_of_two();
        self.tree = vec![VACANT; width];
        self.tree.extend(works.into_iter().filter(|&work| work != VACANT));
        self.tree.resize(2 * width, VACANT);
        for node in (1..width).rev() {
            self.tree[node] = self.tree[2 * node].min(self.tree[2 * node + 1]);
        }
    }

    fn set(&mut self, slot: usize, work: f64) {
        let mut node = self.width() + slot;
        self.tree[node] = work;
        while node > 1 {
            node /= 2;
            self.tree[node] = self.tree[2 * node].min(self.tree[2 * node + 1]);
        }
    }

    pub(super) fn remove(&mut self, arrival: u64) {
        if let Ok(slot) = self.slots.binary_search_by_key(&arrival, |slot| slot.0) {
            self.set(slot, VACANT);
        }
    }

    /// The first job's arrival number, and the job.
    pub(super) fn first(&self) -> Option<(u64, u32)> {
        self.first_within(f64::MAX, None)
    }

    /// The first job with at most `work`, among the jobs that arrived later than `after`.
    pub(super) fn first_within(&self, work: f64, after: Option<u64>) -> Option<(u64, u32)> {
        let work = work.min(f64::MAX);
        let mut node = 1;
        if let Some(after) = after {
            let slot = self.slots.partition_point(|slot| slot.0 <= after);
            node = self.width() + Some(slot).filter(|&slot| slot < self.slots.len())?;
        }
        // Walk right until a subtree has such a job, and then descend into it.
        while *self.tree.get(node)? > work {
            node = Some((node + 1) >> (node + 1).trailing_zeros()).filter(|&next| next > 1)?;
        }
        while node < self.width() {
            node = 2 * node + usize::from(self.tree[2 * node] > work);
        }
        Some(self.slots[node - self.width()])
    }
}
