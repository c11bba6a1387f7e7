//! For each type of task, what it asked for beside what it used.

use serde::Serialize;

use super::needs::members;
use crate::base::formats::log::Entry;
use crate::study::run::peak::peak;
use crate::study::run::{Fate, Run};
use crate::study::statistics::{median, most};

/// The most types that are listed.
const MOST_TYPES: usize = 1000;

/// The tasks of one process, rule, job name or test file. What the log does not show is null.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TaskType {
    /// Its name.
    #[serde(rename = "type")]
    pub name: String,
    /// How many tasks it has, however often each was tried.
    pub tasks: usize,
    /// How many of their attempts failed or were stopped.
    pub failed: usize,
    /// Its share of the wall time, where each moment is split among the running tasks by their
    /// cores. Without start times, its share of the summed run times.
    pub share: f64,
    /// The most of its tasks at once.
    pub peak: Option<u32>,
    /// The median run time.
    pub median_s: f64,
    /// The longest run time.
    pub longest_s: f64,
    /// The median request of cores at a task's first attempt. `memory_bytes` and `time_limit_s` are
    /// such medians too.
    pub cores: Option<f64>,
    /// CPU time over run time.
    pub used_cores: Option<f64>,
    /// The memory that a task asked for.
    pub memory_bytes: Option<f64>,
    /// The highest peak of memory.
    pub used_memory_bytes: Option<f64>,
    /// The time that a task asked for.
    pub time_limit_s: Option<f64>,
    /// Its index in the log's types.
    #[serde(skip)]
    pub(crate) kind: u32,
}

/// The types, by their `shares_s` of the wall time, largest first.
pub(super) fn of(run: &Run, shares_s: &[f64]) -> Vec<TaskType> {
    let (members, mut jobs) = (members(run), vec![Vec::new(); run.kinds()]);
    run.jobs.iter().for_each(|job| jobs[job.kind as usize].push(job));
    let mut is_retry = vec![false; run.fates.len()];
    for fate in &run.fates {
        if let &Fate::Repeated(next) = fate {
            is_retry[next as usize] = true;
        }
    }
    let whole_s = run.wall_s.unwrap_or(shares_s.iter().sum()).max(f64::MIN_POSITIVE);
    let describe = |kind: usize| {
        let numbers = || members[kind].iter().map(|&it| it as usize);
        let entries = || numbers().map(|it| &run.log.entries[it]);
        let asked = |value: fn(&Entry) -> Option<f64>| {
            let mut values: Vec<_> = numbers()
                .filter(|&it| !is_retry[it])
                .filter_map(|it| value(&run.log.entries[it]))
                .collect();
            let middle = values.len().checked_sub(1)? / 2;
            Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
        };
        let measured =
            || entries().filter_map(|it| Some((it.used_cores?, it.seconds.max(f64::MIN_POSITIVE))));
        let (busy_s, measured_s) =
            measured().fold((0.0, 0.0), |sum, it| (sum.0 + it.0 * it.1, sum.1 + it.1));
        TaskType {
            name: run.log.type_name(kind).to_owned(),
            tasks: numbers().filter(|&it| !matches!(run.fates[it], Fate::Repeated(_))).count(),
            failed: entries().filter(|it| it.has_failed()).count(),
            share: shares_s[kind] / whole_s,
            peak: run
                .is_dated
                .then(|| peak(jobs[kind].iter().copied(), run.rounding_s, |_| 1) as u32),
            median_s: median(entries().map(|it| it.seconds)).unwrap_or(0.0),
            longest_s: most(entries().map(|it| it.seconds)),
            cores: asked(|it| it.cores.map(f64::from)),
            used_cores: (measured_s > 0.0).then(|| busy_s / measured_s),
            memory_bytes: asked(|it| it.memory_bytes),
            used_memory_bytes: entries().filter_map(|it| it.used_bytes).reduce(f64::max),
            time_limit_s: asked(|it| it.limit_s.map(f64::from)),
            kind: kind as u32,
        }
    };
    let mut kinds = Vec::from_iter((0..run.kinds()).filter(|&kind| !members[kind].is_empty()));
    kinds.sort_by(|&a, &b| shares_s[b].total_cmp(&shares_s[a]));
    kinds.into_iter().take(MOST_TYPES).map(describe).collect()
}
