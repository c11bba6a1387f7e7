//! What the tasks of each type need, from what they used, with headroom.

use crate::base::formats::log::{Entry, Mark};
use crate::study::run::{Fate, Run};
use crate::study::statistics::{most, quantile};

/// The factor of safety on the highest memory peak, since peaks are sampled and vary between runs.
const HEADROOM: f64 = 1.25;
/// Helper threads add this much to a tool's use of cores, and need no core of their own.
const SPARE_CORES: f64 = 0.1;
/// Usage must be known for this share of a type's time.
const COVERED: f64 = 0.8;
/// A request is cut only if that frees this share of it.
const WORTH_CUTTING: f64 = 0.2;
/// A time limit is this many times the longest run, or the limit that was hit.
const TIME_HEADROOM: f64 = 2.0;
const LEAST_LIMIT_S: f64 = 600.0;

/// Better requests for a type. A value is none if the present request is right, or the log cannot
/// tell.
#[derive(Debug, Clone, Default)]
pub(crate) struct Need {
    pub(crate) cores: Option<u32>,
    pub(crate) memory_bytes: Option<f64>,
    pub(crate) time_s: Option<f64>,
    /// Whether attempts ran out of memory, so that `memory_bytes` is an increase.
    pub(crate) lacks_memory: bool,
    /// Whether attempts timed out, so that `time_s` is an increase.
    pub(crate) lacks_time: bool,
}

/// For each type, the indices of its entries.
pub(crate) fn members(run: &Run) -> Vec<Vec<u32>> {
    let mut members = vec![Vec::new(); run.kinds()];
    for job in &run.jobs {
        for entry in job.entries.clone() {
            members[run.log.entries[entry as usize].kind.map_or(run.kinds() - 1, |it| it as usize)]
                .push(entry);
        }
    }
    members
}

pub(super) fn by_type(run: &Run) -> Vec<Need> {
    members(run).iter().map(|members| need(run, members)).collect()
}

/// The last attempt at the task of `entry`, if it succeeded.
pub(crate) fn success(run: &Run, mut entry: usize) -> Option<&Entry> {
    while let Fate::Repeated(next) = run.fates[entry] {
        entry = next as usize;
    }
    (run.fates[entry] == Fate::Done).then(|| &run.log.entries[entry])
}

/// Whether an attempt ran out of memory. Exit status 137 alone is no proof, since a preempted
/// machine gives it too.
pub(crate) fn lacked_memory(run: &Run, number: usize) -> bool {
    let entry = &run.log.entries[number];
    let Some(asked) = entry.memory_bytes.filter(|_| entry.has_failed()) else { return false };
    let is_killed = entry.mark == Some(Mark::OutOfMemory);
    success(run, number).map_or(is_killed, |last| {
        last.memory_bytes > Some(asked)
            && (is_killed || last.used_bytes.is_some_and(|used| used > asked))
    })
}

fn need(run: &Run, members: &[u32]) -> Need {
    let numbers = || members.iter().map(|&it| it as usize);
    let entry = |number: usize| &run.log.entries[number];
    let is_done = |&it: &usize| run.fates[it] == Fate::Done && entry(it).mark.is_none();
    let done = || numbers().filter(is_done).map(entry);
    let time_s = |is_counted: &dyn Fn(&Entry) -> bool| {
        done().filter(|it| is_counted(it)).map(|it| it.seconds).sum::<f64>()
    };
    let is_covered = |value: fn(&Entry) -> Option<f64>| {
        done().any(|it| value(it).is_some())
            && time_s(&|it| value(it).is_some()) >= COVERED * time_s(&|_| true)
    };
    let is_cut = |asked: fn(&Entry) -> Option<f64>, needed: f64| {
        let held: f64 = done().map(|it| asked(it).unwrap_or(0.0) * it.seconds).sum();
        held > 0.0 && needed * time_s(&|_| true) <= (1.0 - WORTH_CUTTING) * held
    };
    let mut need = Need::default();

    // Size for the 90th percentile, so the busiest tenth of the tasks may be a little short of
    // cores.
    let cores = quantile(done().filter_map(|it| it.used_cores), 0.9)
        .filter(|_| is_covered(|it| it.used_cores));
    let cores = cores.map(|cores| (cores - SPARE_CORES).ceil().max(1.0));
    need.cores =
        cores.filter(|&cores| is_cut(|it| it.cores.map(f64::from), cores)).map(|it| it as u32);

    let peak = Some(most(done().filter_map(|it| it.used_bytes)))
        .filter(|_| is_covered(|it| it.used_bytes));
    let enough = peak.map(|peak| round_up(HEADROOM * peak, run.log.kilo()));
    let killed: Vec<_> = numbers().filter(|&it| lacked_memory(run, it)).collect();
    let too_little = most(killed.iter().filter_map(|&it| entry(it).memory_bytes));
    need.lacks_memory = !killed.is_empty();
    need.memory_bytes = if !need.lacks_memory {
        // The full usage of a task that was killed or is still running is unknown.
        let is_open =
            numbers().any(|it| matches!(entry(it).mark, Some(Mark::OutOfMemory | Mark::TimedOut)));
        enough.filter(|&enough| !is_open && is_cut(|it| it.memory_bytes, enough))
    } else if killed.iter().all(|&it| success(run, it).is_some()) {
        let passed = most(done().filter_map(|it| it.memory_bytes));
        Some(
            enough
                .filter(|&enough| enough > too_little)
                .map_or(passed, |enough| enough.min(passed)),
        )
    } else {
        Some(2.0 * too_little)
    };

    let limit_s = |entry: &Entry| entry.limit_s.map(f64::from);
    let timed_out = numbers().map(entry).filter(|it| it.mark == Some(Mark::TimedOut));
    let hit_s = most(timed_out.map(|it| limit_s(it).unwrap_or(it.hold_s())));
    let longest_s = most(numbers().map(|it| entry(it).hold_s())).max(hit_s);
    let enough_s = time_limit_s(longest_s);
    need.lacks_time = hit_s > 0.0;
    let are_all_done = numbers().all(|it| is_done(&it)) && run.log.pending == 0;
    let is_generous =
        are_all_done && done().all(|it| limit_s(it) >= Some(2.0 * enough_s)) && !members.is_empty();
    need.time_s = (need.lacks_time || is_generous).then_some(enough_s);
    need
}

/// A time limit for tasks that take up to `longest_s`.
pub(crate) fn time_limit_s(longest_s: f64) -> f64 {
    (TIME_HEADROOM * longest_s / LEAST_LIMIT_S).ceil().max(1.0) * LEAST_LIMIT_S
}

/// Rounds up to whole gigabytes, or to half gigabytes below 2 GB.
fn round_up(bytes: f64, kilo: f64) -> f64 {
    let gigabyte = kilo * kilo * kilo;
    let step = if bytes < 2.0 * gigabyte { gigabyte / 2.0 } else { gigabyte };
    (bytes / step).ceil().max(1.0) * step
}
