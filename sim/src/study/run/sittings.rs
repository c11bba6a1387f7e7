//! Splits a file into its runs, and a run into sittings: the periods between its pauses.

use std::collections::HashSet;

use super::start_s;
use crate::base::formats::log::{Entry, Format, Log, Outcome};
use crate::study::statistics::{median, most};

/// The most runs of one file that are compared.
const MOST_RUNS: usize = 20;
/// A pause is this many times as long as the usual gap before a start.
const PAUSE_RATIO: f64 = 20.0;
/// GNU parallel never idles for this long by itself.
const LEAST_PARALLEL_PAUSE_S: f64 = 1.0;
/// A script may work for a while between its batches of tasks, so other pauses must be longer.
const LEAST_PAUSE_S: f64 = 600.0;

fn begin_s(entry: &Entry) -> f64 {
    entry.submit_s.unwrap_or(start_s(entry))
}

fn end_s(entry: &Entry) -> f64 {
    start_s(entry) + entry.hold_s()
}

/// The entries by time. An entry that began while nothing else was under way comes with the entry
/// that ended last before it.
fn in_time_order(entries: &[Entry]) -> Vec<(usize, Option<usize>)> {
    let mut order: Vec<_> = entries.iter().map(begin_s).zip(0..).collect();
    order.sort_unstable_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut latest: Option<usize> = None;
    let step = |(begin_s, entry): (f64, usize)| {
        let before = latest.filter(|&latest| end_s(&entries[latest]) <= begin_s);
        if latest.is_none_or(|latest| end_s(&entries[entry]) > end_s(&entries[latest])) {
            latest = Some(entry);
        }
        (entry, before)
    };
    order.into_iter().map(step).collect()
}

/// The run of each entry. A new run begins when all tasks have ended and one that had succeeded
/// starts again.
fn number_runs(log: &Log) -> Vec<u32> {
    let entries = &log.entries;
    let (mut numbers, mut run) = (vec![0; entries.len()], 0);
    let (mut done, mut are_names_unique) = (HashSet::new(), true);
    for (place, before) in in_time_order(entries) {
        let entry = &entries[place];
        let key = (entry.sequence.filter(|_| log.format == Format::Parallel), &*entry.task);
        let may_begin = |before: usize| {
            entries[before].restarts != entry.restarts
                || are_names_unique
                    && done.len() > 1
                    && matches!(log.format, Format::Parallel | Format::Table)
        };
        if before.is_some_and(may_begin) && done.contains(&key) {
            done.clear();
            run += 1;
        }
        if entry.outcome == Outcome::Succeeded && !entry.task.is_empty() {
            are_names_unique &= done.insert(key);
        }
        numbers[place] = run;
    }
    numbers
}

/// A log for each run in `log`, the earliest first.
pub(super) fn split_runs(mut log: Log) -> Vec<Log> {
    // A column whose value is new on most rows holds ids of tasks, not of runs.
    let has_ids = (2..=log.entries.len() / 2).contains(&log.runs.list.len());
    let numbers = match has_ids {
        true => log.entries.iter().map(|entry| entry.run.unwrap_or(0)).collect(),
        false => number_runs(&log),
    };
    let count = numbers.iter().max().map_or(1, |&last| last as usize + 1);
    if count == 1 {
        return vec![log];
    }
    let mut runs = vec![Vec::new(); count];
    for (entry, run) in std::mem::take(&mut log.entries).into_iter().zip(numbers) {
        runs[run as usize].push(entry);
    }
    let first_s = |run: &Vec<Entry>| run.iter().map(begin_s).fold(f64::INFINITY, f64::min);
    runs.sort_by(|a, b| first_s(a).total_cmp(&first_s(b)));
    let by = if has_ids { "by `run_id`" } else { "by tasks that come again" };
    log.remark(format!("it holds {count} runs, told apart {by}; the answer is on the first"));
    let with_entries = |entries| {
        let mut run = log.clone();
        run.entries = entries;
        run
    };
    runs.into_iter().take(MOST_RUNS).map(with_entries).collect()
}

#[derive(Debug, Default)]
pub(crate) struct Sittings {
    /// When each sitting but the first began, once the pauses are taken out.
    pub(crate) resumed_s: Vec<f64>,
    pub(crate) paused_s: f64,
}

impl Sittings {
    /// Removes the pauses from the log's times, and shifts the times to start at 0.
    pub(super) fn close_up(log: &mut Log) -> Self {
        let (order, least_s) = (in_time_order(&log.entries), least_pause_s(log));
        let origin_s = order.first().map_or(0.0, |&(first, _)| begin_s(&log.entries[first]));
        let (mut sittings, mut shifts_s) = (Self::default(), vec![0.0; order.len()]);
        let last = order.last().map(|last| last.0);
        for (place, before) in order {
            let entry = &log.entries[place];
            if let Some(before) = before.map(|before| &log.entries[before]) {
                let gap_s = begin_s(entry) - end_s(before);
                // The wait for a lost machine is part of the run, and a gap before the very last
                // job may be an attempt at it that has no row.
                let least_s =
                    if Some(place) == last { least_s.max(LEAST_PAUSE_S) } else { least_s };
                let is_long = gap_s > least_s && before.outcome != Outcome::Lost;
                if is_long || before.restarts != entry.restarts {
                    sittings.resumed_s.push(end_s(before) - origin_s - sittings.paused_s);
                    sittings.paused_s += gap_s;
                }
            }
            shifts_s[place] = origin_s + sittings.paused_s;
        }
        for (entry, shift_s) in log.entries.iter_mut().zip(shifts_s) {
            for time_s in [&mut entry.submit_s, &mut entry.start_s].into_iter().flatten() {
                *time_s = (*time_s - shift_s).max(0.0);
            }
        }
        sittings
    }

    /// The start of the sitting that contains `time_s`.
    pub(crate) fn start_before_s(&self, time_s: f64) -> f64 {
        let later = self.resumed_s.partition_point(|&resumed_s| resumed_s <= time_s + 1e-6);
        later.checked_sub(1).map_or(0.0, |sitting| self.resumed_s[sitting].min(time_s))
    }
}

/// The shortest idle period that counts as a pause. An engine's log covers one sitting, and a
/// shared queue never pauses.
fn least_pause_s(log: &Log) -> f64 {
    let entries = &log.entries;
    let least_s = match log.format {
        // A job with no row may have run in the gap.
        Format::Parallel if log.missing > 0 => 2.0 * most(entries.iter().map(Entry::hold_s)),
        Format::Parallel => LEAST_PARALLEL_PAUSE_S,
        Format::Table | Format::Sacct if log.users.list.len() <= 1 => LEAST_PAUSE_S,
        _ => return f64::INFINITY,
    };
    let mut ends_s: Vec<_> = entries.iter().map(end_s).collect();
    ends_s.sort_unstable_by(f64::total_cmp);
    let gap_s = |entry: &Entry| {
        let ended = ends_s.partition_point(|&end_s| end_s <= start_s(entry) + 1e-6);
        Some(start_s(entry) - ends_s[ended.checked_sub(1)?])
    };
    least_s.max(PAUSE_RATIO * median(entries.iter().filter_map(gap_s)).unwrap_or(0.0))
}
