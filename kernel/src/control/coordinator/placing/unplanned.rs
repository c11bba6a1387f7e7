//! Tasks that the plan does not hold: new ones, and those that a change has taken out of it.
//!
//! No queued task descends from one of these, so no queue waits for them.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

#[derive(Debug, Clone, Default)]
pub(super) struct Unplanned {
    /// By task, if it is unplanned: the bits of the time by which it is ordered.
    turns: Vec<Option<u64>>,
    /// The tasks that were ready when last seen, in that order.
    ready: BTreeSet<(u64, u32)>,
}

impl Unplanned {
    pub(super) fn contains(&self, task: u32) -> bool {
        self.turns.get(task as usize).is_some_and(Option::is_some)
    }

    pub(super) fn insert(&mut self, task: u32, turn_s: f64) {
        self.turns.resize(self.turns.len().max(task as usize + 1), None);
        self.turns[task as usize].get_or_insert((turn_s + 0.0).to_bits());
    }

    pub(super) fn remove(&mut self, task: u32) {
        if let Some(turn) = self.turns.get_mut(task as usize).and_then(Option::take) {
            self.ready.remove(&(turn, task));
        }
    }

    /// Does nothing for a task that is planned.
    pub(super) fn note_ready(&mut self, task: u32) {
        let turn = self.turns.get(task as usize).copied().flatten();
        self.ready.extend(turn.map(|turn| (turn, task)));
    }

    pub(super) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// The first task in order for which `is_ready` still holds.
    pub(super) fn first_ready(&mut self, is_ready: impl Fn(u32) -> bool) -> Option<u32> {
        while !is_ready(self.ready.first()?.1) {
            self.ready.pop_first();
        }
        self.ready.first().map(|&(_, task)| task)
    }
}
