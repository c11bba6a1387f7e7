//! How long tasks waited, in the terms of batch systems.

use super::attempts::TaskWork;

/// A job that runs for less counts as this long in its slowdown, so that a few very short jobs do
/// not decide the mean.
const SHORTEST_S: f64 = 10.0;

/// Means over the tasks. One waits from its release, or the end of its last parent, until the
/// start of the attempt that finishes it.
#[derive(Debug, Clone, Copy)]
pub(in crate::model::workflow) struct Waits {
    pub(in crate::model::workflow) mean_s: f64,
    pub(in crate::model::workflow) bounded_slowdown: f64,
}

/// (wait + run time) / run time, where a run counts as at least `SHORTEST_S`. The result is at
/// least 1.
pub(crate) fn bounded_slowdown(wait_s: f64, run_s: f64) -> f64 {
    ((wait_s + run_s) / run_s.max(SHORTEST_S)).max(1.0)
}

impl Waits {
    pub(super) fn of(tasks: &[TaskWork]) -> Self {
        let mean = |value: fn(&TaskWork) -> f64| {
            tasks.iter().map(value).fold(0.0, |sum, it| sum + it) / tasks.len().max(1) as f64
        };
        Self {
            mean_s: mean(|task| task.wait_s),
            bounded_slowdown: mean(|task| bounded_slowdown(task.wait_s, task.run_s)),
        }
    }
}
