//! When and where a log's tasks ran: how many at once on each host, and in which slot each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::base::formats::log::{Entry, Log, Outcome};
use crate::base::sort::SharedSort;
use crate::base::trace::{Activity, Trace};

/// Logs round their times, so tasks that follow each other can seem to overlap by this much.
const ROUNDING_S: f64 = 0.002;

/// A log whose entries all have a start, laid out on the fewest slots that hold them.
#[derive(Debug)]
pub(super) struct Timeline {
    /// Its first start is at 0.
    pub(super) log: Log,
    /// By host: the most tasks that ran there at once. Entries that name none share the last host.
    pub(super) slots: Vec<u32>,
    /// By entry.
    pub(super) places: Vec<Place>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Place {
    /// Numbered over all hosts.
    pub(super) slot: u32,
    /// The entry that had the slot before.
    pub(super) after: Option<usize>,
}

pub(super) fn start_s(entry: &Entry) -> f64 {
    entry.start_s.unwrap_or(0.0)
}

pub(super) fn end_s(entry: &Entry) -> f64 {
    start_s(entry) + entry.seconds
}

pub(super) fn host(log: &Log, entry: &Entry) -> usize {
    entry.worker.map_or(log.workers.list.len(), |worker| worker as usize)
}

/// The end of an entry, less what rounding may have added.
pub(super) fn sure_end_s(entry: &Entry) -> f64 {
    end_s(entry) - ROUNDING_S.min(entry.seconds / 10.0)
}

/// The coarsest decimal step, up to a second, that the starts or the run times are rounded to; or 0.
fn rounding_step_s(entries: &[&Entry]) -> f64 {
    // A Unix time in an `f64` is only this exact.
    const EXACT_S: f64 = 5e-7;
    let is_rounded = |step_s: f64, time: fn(&Entry) -> f64| {
        let off_step = |time_s: f64| (time_s - (time_s / step_s).round() * step_s).abs();
        entries.iter().all(|entry| off_step(time(entry)) < EXACT_S)
    };
    let mut steps = [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5].into_iter();
    steps.find(|&it| is_rounded(it, start_s) || is_rounded(it, |it| it.seconds)).unwrap_or(0.0)
}

/// The greatest sum of `weight` over entries that ran at once.
///
/// A level is put down to rounding if it is rarer than the one below, and held for no more than a
/// step of rounding for each start that reaches it.
pub(super) fn peak<'e>(entries: impl Iterator<Item = &'e Entry>, weight: fn(&Entry) -> i64) -> u32 {
    let entries: Vec<_> = entries.collect();
    let changes =
        entries.iter().flat_map(|it| [(start_s(it), weight(it)), (sure_end_s(it), -weight(it))]);
    let mut changes: Vec<_> = changes.collect();
    changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

    let (mut level, mut held) = (0, BTreeMap::<i64, (f64, f64)>::new());
    for (&(time_s, change), next) in changes.iter().zip(changes.iter().skip(1)) {
        level += change;
        let (held_s, starts) = held.entry(level).or_default();
        *held_s += next.0 - time_s;
        *starts += f64::from(change > 0);
    }

    let step_s = rounding_step_s(&entries);
    let (mut above_s, mut starts_above) = (0.0, 0.0);
    while let Some((level, (held_s, starts))) = held.pop_last() {
        (above_s, starts_above) = (above_s + held_s, starts_above + starts);
        let below = held.last_key_value().filter(|(level, _)| **level > 0);
        let is_rare = below.is_some_and(|(_, &(below_s, _))| above_s < below_s);
        if !(is_rare && above_s <= step_s * starts_above) {
            return level.clamp(1, u32::MAX.into()) as u32;
        }
    }
    0
}

/// Says whether any entry has a start, and if so leaves out those that have none.
pub(super) fn keep_dated(log: &mut Log) -> bool {
    let all = log.entries.len();
    let dated = log.entries.iter().filter(|entry| entry.start_s.is_some()).count();
    if dated == 0 {
        return false;
    }
    log.entries.retain(|entry| entry.start_s.is_some());
    log.leave_out(all - dated, "with no start in this run");
    true
}

impl Timeline {
    pub(super) fn new(mut log: Log) -> Self {
        let first_s = log.entries.iter().map(start_s).fold(f64::INFINITY, f64::min);
        for entry in &mut log.entries {
            for time in [&mut entry.start_s, &mut entry.submit_s].into_iter().flatten() {
                *time -= first_s;
            }
        }
        let mut by_host = vec![Vec::new(); log.workers.list.len() + 1];
        for (number, entry) in log.entries.iter().enumerate() {
            by_host[host(&log, entry)].push(number);
        }
        let (mut slots, mut places) = (Vec::new(), vec![Place::default(); log.entries.len()]);
        let mut first_slot = 0;
        for mut numbers in by_host {
            let entry = |&number: &usize| &log.entries[number];
            let times = |number: &usize| (start_s(entry(number)), end_s(entry(number)));
            numbers.order_by(|a, b| times(a).partial_cmp(&times(b)).expect("times are finite"));
            let count = peak(numbers.iter().map(entry), |_| 1);
            // Each task takes the slot that has been free longest. The bits of times sort as they do.
            let mut free: BinaryHeap<_> =
                (first_slot..first_slot + count).map(|slot| Reverse((None, slot, None))).collect();
            for number in numbers {
                let Reverse((_, slot, after)) = free.pop().expect("a host with tasks has a slot");
                places[number] = Place { slot, after };
                free.push(Reverse((Some(end_s(entry(&number)).to_bits()), slot, Some(number))));
            }
            slots.push(count);
            first_slot += count;
        }
        Self { log, slots, places }
    }

    /// From the first start to the last end.
    pub(super) fn makespan_s(&self) -> f64 {
        crate::base::numbers::rounded(self.log.entries.iter().map(end_s).fold(0.0, f64::max))
    }

    pub(super) fn trace(&self) -> Trace {
        let mut trace = Trace::default();
        trace.label = "recorded".to_owned();
        for (host, &slots) in self.slots.iter().enumerate() {
            let name = host_name(&self.log, host);
            for slot in 0..slots {
                trace.add_lane(
                    "",
                    if slots == 1 { name.to_owned() } else { format!("{name}/{slot}") },
                );
            }
        }
        for (entry, place) in self.log.entries.iter().zip(&self.places) {
            let activity = match entry.outcome {
                Outcome::Succeeded => Activity::Compute,
                Outcome::Stopped => Activity::Cancelled,
                Outcome::Failed | Outcome::Lost => Activity::Lost,
            };
            trace.add_span(place.slot, start_s(entry)..end_s(entry), activity, &entry.task, &[]);
        }
        trace
    }
}

pub(super) fn host_name(log: &Log, host: usize) -> &str {
    match log.workers.list.get(host).map(String::as_str) {
        // GNU parallel's name for the machine that it runs on.
        Some(":") => "local",
        name => name.unwrap_or("worker"),
    }
}
