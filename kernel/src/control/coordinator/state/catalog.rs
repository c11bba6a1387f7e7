//! The state of every task, and what it has produced.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::control::coordinator::model::GrowingGraph;
use crate::dag::Edge;

/// Where a task stands.
///
/// ```text
///   submitted -> running -> finished
///     ^  |         |           |
///     |  +-> error <           | rewinding
///     +--------+---------------+
/// ```
///
/// A skipped task goes from error to finished. A task may be given up in any state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskState {
    /// It waits for its release, its inputs, its turn or its start.
    Submitted,
    /// An attempt at it has started.
    Running,
    /// It has a result, or was skipped.
    Finished,
    /// No attempt at it is left, and it waits for the monitor.
    Error,
    /// It will never have a result, because it or an ancestor has failed for good.
    GivenUp,
}

impl TaskState {
    /// Its name, in lower case with hyphens.
    pub fn name(self) -> &'static str {
        match self {
            Self::Submitted => "submitted",
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Error => "error",
            Self::GivenUp => "given-up",
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Catalog {
    entries: Vec<Entry>,
    counts: [u32; 5],
    /// The tasks whose state has been set since it was last recorded.
    changed: Vec<u32>,
    /// Under a vote, the digests of each task's results so far.
    votes: BTreeMap<u32, Vec<u64>>,
    /// The work of each stand-in that has taken a task's place.
    substitutes: BTreeMap<u32, f64>,
}

#[derive(Debug, Clone)]
struct Entry {
    state: TaskState,
    /// How many of its inputs come from tasks that have not finished.
    missing: u32,
    /// The number of the attempt that made its output.
    result: Option<u32>,
    /// The fraction that its checkpoint holds.
    saved: f64,
}

impl Catalog {
    pub(super) fn add_task(&mut self) {
        self.changed.push(self.entries.len() as u32);
        self.entries.push(Entry {
            state: TaskState::Submitted,
            missing: 0,
            result: None,
            saved: 0.0,
        });
        self.counts[TaskState::Submitted as usize] += 1;
    }

    pub(super) fn add_edge(&mut self, edge: Edge) {
        self.entries[edge.to as usize].missing += u32::from(!self.is_finished(edge.from));
    }

    pub(crate) fn state(&self, task: u32) -> TaskState {
        self.entries[task as usize].state
    }

    pub(crate) fn is_finished(&self, task: u32) -> bool {
        self.state(task) == TaskState::Finished
    }

    pub(crate) fn are_parents_finished(&self, task: u32) -> bool {
        self.entries[task as usize].missing == 0
    }

    pub(crate) fn count(&self, state: TaskState) -> u32 {
        self.counts[state as usize]
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.count(TaskState::Finished) as usize == self.entries.len()
    }

    /// Whether every task is finished or given up.
    pub(crate) fn is_settled(&self) -> bool {
        (self.count(TaskState::Finished) + self.count(TaskState::GivenUp)) as usize
            == self.entries.len()
    }

    pub(crate) fn set(&mut self, graph: &GrowingGraph, task: u32, state: TaskState) {
        use TaskState::{Error, Finished, GivenUp, Running, Submitted};
        let before = core::mem::replace(&mut self.entries[task as usize].state, state);
        debug_assert!(
            before == state
                || matches!(
                    (before, state),
                    (Error | Finished, Submitted)
                        | (Submitted, Running | Error)
                        | (Running, Finished | Error)
                        | (Error, Finished)
                        | (_, GivenUp)
                ),
            "task {task} cannot go from {before:?} to {state:?}"
        );
        self.counts[before as usize] -= 1;
        self.counts[state as usize] += 1;
        self.changed.push(task);
        if (before == Finished) != (state == Finished) {
            for child in graph.children(task) {
                let missing = &mut self.entries[child as usize].missing;
                *missing = if state == Finished { *missing - 1 } else { *missing + 1 };
            }
        }
    }

    /// Pops a task whose state has changed since it was last logged.
    pub(crate) fn take_changed(&mut self) -> Option<u32> {
        self.changed.pop()
    }

    pub(crate) fn saved(&self, task: u32) -> f64 {
        self.entries[task as usize].saved
    }

    pub(crate) fn save(&mut self, task: u32, fraction: f64) {
        self.entries[task as usize].saved = self.saved(task).max(fraction);
    }

    pub(crate) fn result(&self, task: u32) -> Option<u32> {
        self.entries[task as usize].result
    }

    pub(crate) fn accept(&mut self, task: u32, attempt: u32) {
        self.entries[task as usize].result = Some(attempt);
    }

    /// Counts a result. Returns how many of the task's results agree with it, and how many do not.
    pub(crate) fn vote(&mut self, task: u32, digest: u64) -> (usize, usize) {
        let votes = self.votes.entry(task).or_default();
        votes.push(digest);
        let agreeing = votes.iter().filter(|&&vote| vote == digest).count();
        (agreeing, votes.len() - agreeing)
    }

    /// Drops the checkpoint, the votes and the result of `task`.
    pub(super) fn discard(&mut self, task: u32) {
        let entry = &mut self.entries[task as usize];
        (entry.saved, entry.result) = (0.0, None);
        self.votes.remove(&task);
    }

    /// The work of the stand-in for `task`, if it has one.
    pub(crate) fn substitute(&self, task: u32) -> Option<f64> {
        self.substitutes.get(&task).copied()
    }

    pub(crate) fn substitutes(&self) -> impl Iterator<Item = (u32, f64)> {
        self.substitutes.iter().map(|(&task, &work)| (task, work))
    }

    pub(crate) fn set_substitute(&mut self, task: u32, work: f64) {
        self.substitutes.insert(task, work);
    }
}
