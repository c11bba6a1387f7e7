//! The state of every task.

use alloc::vec;
use alloc::vec::Vec;

/// Where a task stands.
///
/// ```text
///   submitted -> running -> finished
///     ^  |         |           |
///     |  +-> error <           | rewinding
///     +--------+---------------+
/// ```
///
/// A skipped task goes from error to finished.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskState {
    /// It waits for its inputs, its turn or its start.
    Submitted,
    /// An attempt at it has started.
    Running,
    /// It has a result, or was skipped.
    Finished,
    /// No attempt at it is left, and it waits for the monitor.
    Error,
}

impl TaskState {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Submitted => "submitted",
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Error => "error",
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Catalog {
    states: Vec<TaskState>,
    counts: [u32; 4],
    /// The tasks whose state has been set since it was last recorded.
    pub(super) changed: Vec<u32>,
}

impl Catalog {
    pub(super) fn new(tasks: usize) -> Self {
        Self {
            states: vec![TaskState::Submitted; tasks],
            counts: [tasks as u32, 0, 0, 0],
            changed: (0..tasks as u32).collect(),
        }
    }

    pub(super) fn state(&self, task: u32) -> TaskState {
        self.states[task as usize]
    }

    pub(super) fn count(&self, state: TaskState) -> u32 {
        self.counts[state as usize]
    }

    pub(super) fn is_complete(&self) -> bool {
        self.count(TaskState::Finished) as usize == self.states.len()
    }

    pub(super) fn set(&mut self, task: u32, state: TaskState) {
        use TaskState::{Error, Finished, Running, Submitted};
        let before = core::mem::replace(&mut self.states[task as usize], state);
        debug_assert!(
            before == state
                || matches!(
                    (before, state),
                    (Error | Finished, Submitted)
                        | (Submitted, Running | Error)
                        | (Running, Finished | Error)
                        | (Error, Finished)
                ),
            "task {task} cannot go from {before:?} to {state:?}"
        );
        self.counts[before as usize] -= 1;
        self.counts[state as usize] += 1;
        self.changed.push(task);
    }
}
