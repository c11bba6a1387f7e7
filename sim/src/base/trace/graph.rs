//! What became of each task of a workflow.

use serde::Serialize;

use super::Fact;

/// The tasks of a workflow, what depends on what, and how the run went for each.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct TaskGraph {
    /// The id of each task.
    pub tasks: Vec<String>,
    /// Pairs of a parent and a child, as positions in `tasks`.
    pub edges: Vec<(u32, u32)>,
    /// The longest path at mean run and transfer times, from its first task to its last.
    pub critical_path: Vec<u32>,
    /// The tasks that recovery resubmitted, or gave another processor or time.
    pub rescheduled: Vec<u32>,
    /// By task, in order of time. A task is in the state of its last change.
    pub history: Vec<Vec<Change>>,
    /// By task, in order of time: its first placement, then the one that each attempt followed.
    pub decisions: Vec<Vec<Decision>>,
}

/// A task enters a state.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Change {
    /// When, in seconds.
    pub time_s: f64,
    /// `submitted`, `running`, `finished` or `error`.
    #[cfg_attr(
        feature = "typescript",
        tsify(type = "'submitted' | 'running' | 'finished' | 'error'")
    )]
    pub state: &'static str,
    /// The class of an error, or `rewound`, `skipped` or `tainted`.
    pub cause: Option<&'static str>,
}

/// The planner places a task.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Decision {
    /// When it decided, in seconds.
    pub time_s: f64,
    /// Why it was asked: `plan`, `adapt`, `dispatch`, `reschedule`, `retry`, `alternate` or `rescue`.
    pub reason: &'static str,
    /// The processor that it chose, as a position among the trace's lanes.
    pub lane: u32,
    /// What it knew and expected.
    #[serde(serialize_with = "super::serialize_facts")]
    pub facts: Vec<Fact>,
}
