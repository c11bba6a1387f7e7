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
    /// Of `max(1, (wait + run) / max(run, SHORTEST_S))`.
    pub(in crate::model::workflow) bounded_slowdown: f64,
}

impl Waits {
    pub(super) fn of(tasks: &[TaskWork]) -> Self {
        let mean = |value: fn(&TaskWork) -> f64| {
            tasks.iter().map(value).fold(0.0, |sum, it| sum + it) / tasks.len().max(1) as f64
        };
        Self {
            mean_s: mean(|task| task.wait_s),
            bounded_slowdown: mean(|it| {
                ((it.wait_s + it.run_s) / it.run_s.max(SHORTEST_S)).max(1.0)
            }),
        }
    }
}
