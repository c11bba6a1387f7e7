//! Tasks whose costs the caller can estimate.

use alloc::vec::Vec;
use core::ops::Range;

use super::Dispatcher;
use crate::chunk::Policy;
use crate::error::{Error, require};

/// The tasks of one call of `add_estimated`, longest first.
#[derive(Debug)]
struct Batch {
    first: u64,
    /// By position from `first`: the task's offset in the caller's list.
    order: Vec<usize>,
    /// By position: the total cost of this task and all later ones. A final 0 follows.
    cost_from: Vec<f64>,
}

#[derive(Debug, Default)]
pub(super) struct Estimates(Vec<Batch>);

impl Estimates {
    #[inline]
    fn find(&self, position: u64) -> Option<(&Batch, usize)> {
        let batch = self.0[..self.0.partition_point(|batch| batch.first <= position)].last()?;
        let offset = usize::try_from(position - batch.first).ok()?;
        (offset < batch.order.len()).then_some((batch, offset))
    }

    /// How many tasks from position `first` on cost as much as `size` average remaining tasks.
    #[inline]
    pub(super) fn fit(&self, first: u64, size: u64) -> u64 {
        let Some((batch, offset)) = self.find(first) else { return size };
        let costs = &batch.cost_from[offset..];
        let left = costs[0] * (1.0 - size as f64 / (costs.len() - 1) as f64) * (1.0 - 1e-9);
        (costs[1..].partition_point(|&cost| cost >= left) as u64).min(size)
    }
}

impl<P: Policy> Dispatcher<P> {
    /// Adds a task for each estimate of a cost, in any unit, and returns their numbers.
    ///
    /// The longest go out first, and a chunk of long tasks holds fewer. Leases and reports then
    /// name positions in that order, which [`task`](Self::task) turns into these numbers.
    ///
    /// # Errors
    /// `OutOfRange` for an estimate outside 0 to 1e100.
    pub fn add_estimated(&mut self, costs: &[f64]) -> Result<Range<u64>, Error> {
        for &cost in costs {
            require((0.0..=1e100).contains(&cost), "cost", cost)?;
        }
        let tasks = self.add_tasks(costs.len() as u64)?;
        let mut order: Vec<usize> = (0..costs.len()).collect();
        order.sort_by(|&a, &b| costs[b].total_cmp(&costs[a]));
        let mut cost_from = alloc::vec![0.0; costs.len() + 1];
        for (position, &task) in order.iter().enumerate().rev() {
            cost_from[position] = cost_from[position + 1] + costs[task];
        }
        self.estimates.0.push(Batch { first: tasks.start, order, cost_from });
        Ok(tasks)
    }

    /// The task at a position that a lease names. It is the same number unless the task came with
    /// an [estimate](Self::add_estimated).
    pub fn task(&self, position: u64) -> u64 {
        let found = self.estimates.find(position);
        found.map_or(position, |(batch, offset)| batch.first + batch.order[offset] as u64)
    }
}
