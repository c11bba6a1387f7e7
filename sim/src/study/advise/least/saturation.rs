//! Where more workers stop helping, so that a search need not simulate vast idle platforms.

use super::{FIRST_RUNS, PLATEAU};
use crate::study::advise::trial::Trial;
use crate::study::progress::Progress;
use crate::study::statistics::mean;

#[derive(Debug, Clone, Copy)]
pub(super) struct Saturation {
    pub(super) tasks: u64,
    /// How many of the axis's values, from the least, are worth trying.
    pub(super) values: usize,
}

impl Saturation {
    /// None unless `key` counts nodes and some of its sorted `values` can be skipped.
    ///
    /// More workers than tasks can still help, as spares or by including faster ones. So their
    /// number is doubled, from one more than the tasks, until that no longer shortens the run.
    pub(super) fn find(
        trial: &Trial,
        key: &str,
        values: &[String],
        metric: &str,
        progress: &Progress,
    ) -> Option<Self> {
        if !key.ends_with(".nodes") {
            return None;
        }
        let counts: Vec<u64> = values.iter().map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let [done, unfinished] =
            trial.figures(["tasks_done", "tasks_unfinished"], 0..1, progress).ok()?[0];
        let tasks = (done? + unfinished.unwrap_or(0.0)) as u64;
        let mean_s = |nodes: u64| {
            let times =
                trial.with(format!("{key}={nodes}")).values(metric, 0..FIRST_RUNS, progress);
            let times = times.ok()?.into_iter().map(|time_s| time_s.unwrap_or(f64::INFINITY));
            mean(times)
        };
        let (mut nodes, mut known_s) = (tasks + 1, None);
        loop {
            let first_enough = counts.partition_point(|&count| count < nodes);
            let kept = counts.partition_point(|&count| count <= 2 * nodes).max(first_enough + 1);
            if kept >= counts.len() {
                return None;
            }
            let (time_s, doubled_s) = (known_s.or_else(|| mean_s(nodes))?, mean_s(2 * nodes)?);
            if time_s <= doubled_s * PLATEAU {
                return Some(Self { tasks, values: kept });
            }
            (nodes, known_s) = (2 * nodes, Some(doubled_s));
        }
    }
}
