//! A change to how a run is made, which each tool writes in its own terms.

use serde::Serialize;

/// A kind of setting that a tool has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lever {
    /// The cores and memory of each type of task.
    Requests,
    /// A shorter time limit, which lets a scheduler backfill.
    TimeLimit,
    /// Several tasks in one dispatch, which is known to cost no more than dispatching one task.
    Batches,
    /// Several tasks in one dispatch, whose cost may grow with them.
    Chunks,
    /// The order of the input.
    Order,
    /// `gridsched.map`.
    AdaptiveMap,
    /// The scheduler `gridsched`.
    CriticalPath,
}

/// What the tasks of one type should ask for. A value that is null stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "AdvisedRequest"))]
pub struct Request {
    /// The process, rule or job name.
    #[serde(rename = "type")]
    pub kind: String,
    /// Cores for each task.
    pub cores: Option<u32>,
    /// Memory for each task.
    pub memory_bytes: Option<f64>,
    /// The time limit of each task.
    pub time_s: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Change {
    pub(crate) requests: Vec<Request>,
    /// How many tasks go out together.
    pub(crate) chunk: Option<usize>,
    pub(crate) is_longest_first: bool,
    pub(crate) is_adaptive: bool,
    pub(crate) follows_critical_path: bool,
    /// The most tasks at once.
    pub(crate) cap: Option<u64>,
    /// The recorded run's minimum time between starts, which the remedy keeps.
    pub(crate) delay_s: Option<f64>,
    /// The tests of each shard, by names that their runner accepts.
    pub(crate) shards: Vec<Vec<String>>,
}
