//! One recorded run as typed rows, with what real logs have that is no part of it taken out: cached
//! tasks, other runs, and the pauses between sittings.
//!
//! | Module | Works out |
//! |---|---|
//! | `reading` | Which files make which runs |
//! | `sittings` | Where a file holds several runs, or one run was paused |
//! | `chunks` | The order of a pool's input, and which tasks went out together |
//! | `capacity` | The hosts and caps that tasks waited for |
//! | `links`, `inference` | Which task waited for which |
//! | `waits` | What each job waited for, and until when |
//! | `workers` | A pool's slots, their speeds and the cost of a dispatch |

pub(crate) mod capacity;
mod chunks;
mod dag;
mod dispatch;
pub(crate) mod drawing;
mod inference;
mod levels;
pub(crate) mod links;
pub(crate) mod peak;
pub(crate) mod reading;
mod sittings;
mod speeds;
pub(crate) mod waits;
pub(crate) mod workers;

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

pub(crate) use self::chunks::Chunking;
use self::sittings::Sittings;
use super::statistics::{median, most};
use crate::base::formats::log::{Entry, Format, Log, Mark, Runner};
use crate::base::numbers::rounded;

/// A scheduler that has room starts a task within this long: it is Slurm's default `sched_interval`,
/// and engines poll more often. A longer wait is for something else.
pub(crate) const MOST_LATENCY_S: f64 = 60.0;

/// How tasks came to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Workers took independent tasks in the order of the input, alone or in chunks.
    Pool,
    /// A scheduler started each task once it was ready and fitted.
    Scheduled,
    /// Tests, which have no start times.
    Suite,
}

/// What became of an attempt's task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    /// This attempt was its last, and did not fail.
    Done,
    /// It was tried again, by the entry at this place.
    Repeated(u32),
    Failed,
}

/// What occupied a slot from a start to an end: one attempt, or in a pool one chunk.
#[derive(Debug, Clone)]
pub(crate) struct Job {
    pub(crate) entries: Range<u32>,
    /// Its type. Tasks with no type share the last index, as tasks with no host do in `host`.
    pub(crate) kind: u32,
    pub(crate) host: u32,
    pub(crate) submit_s: Option<f64>,
    pub(crate) start_s: f64,
    pub(crate) end_s: f64,
    pub(crate) cores: u32,
    /// 0 if it asked for none.
    pub(crate) memory_bytes: f64,
}

impl Job {
    pub(crate) fn seconds(&self) -> f64 {
        self.end_s - self.start_s
    }

    /// Its earliest logged time: its submission, or else its start.
    pub(crate) fn begin_s(&self) -> f64 {
        self.submit_s.unwrap_or(self.start_s)
    }

    pub(crate) fn first(&self) -> usize {
        self.entries.start as usize
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    /// Its times count from the first submission or start. A pool's entries are in the order of
    /// the input, and a scheduler's in that of their starts.
    pub(crate) log: Log,
    pub(crate) style: Style,
    /// Whether its tasks have start times. If not, all jobs start at 0.
    pub(crate) is_dated: bool,
    /// In the order of the entries. Outside a pool, each is one entry.
    pub(crate) jobs: Vec<Job>,
    /// By entry.
    pub(crate) fates: Vec<Fate>,
    pub(crate) chunking: Chunking,
    /// From the first submission to the last end, less pauses; if the log shows that.
    pub(crate) wall_s: Option<f64>,
    pub(crate) sittings: Sittings,
    /// How many tasks an earlier run had computed.
    pub(crate) cached: usize,
    /// The step to which the log rounds its times, or 0.
    pub(crate) rounding_s: f64,
}

impl Run {
    /// The runs in a log, the earliest first. There is at least one.
    pub(crate) fn all_in(mut log: Log) -> Vec<Self> {
        let all = log.entries.len();
        log.entries.retain(|entry| entry.mark != Some(Mark::Cached));
        let cached = all - log.entries.len();
        // WfFormat's dates are submission times, which its makespan does not cover, so they are not
        // used.
        let is_dated = log.format != Format::WfCommons && keep_dated(&mut log);
        let logs = if is_dated { sittings::split_runs(log) } else { vec![log] };
        logs.into_iter().map(|log| Self::new(log, is_dated, cached)).collect()
    }

    fn new(mut log: Log, is_dated: bool, cached: usize) -> Self {
        let sittings = if is_dated { Sittings::close_up(&mut log) } else { Sittings::default() };
        let last_end_s = || rounded(most(log.entries.iter().map(|it| start_s(it) + it.hold_s())));
        let wall_s = match log.makespan_s {
            _ if is_dated || log.entries.is_empty() => Some(last_end_s()),
            stated_s => stated_s,
        };
        let style = style_of(&log, wall_s.unwrap_or(0.0));
        let (ranges, chunking) = match style {
            Style::Pool => chunks::sort_and_find(&mut log),
            _ => {
                if is_dated {
                    log.entries.sort_by(|a, b| start_s(a).total_cmp(&start_s(b)));
                }
                ((0..log.entries.len() as u32).map(|it| it..it + 1).collect(), Chunking::Fixed(1))
            }
        };
        let jobs = ranges.into_iter().map(|entries| job(&log, entries, is_dated)).collect();
        let (fates, rounding_s) = (fates(&log, is_dated), peak::rounding_s(&log.entries));
        Self { log, style, is_dated, jobs, fates, chunking, wall_s, sittings, cached, rounding_s }
    }

    /// The number of types, counting an extra one for untyped tasks.
    pub(crate) fn kinds(&self) -> usize {
        self.log.types.list.len() + 1
    }

    /// How many tasks there are, however often each was tried.
    pub(crate) fn tasks(&self) -> usize {
        self.fates.iter().filter(|fate| !matches!(fate, Fate::Repeated(_))).count()
    }

    /// The name of an entry's task, or its place if it has none.
    pub(crate) fn task_name(&self, entry: usize) -> String {
        match &self.log.entries[entry].task {
            name if name.is_empty() => format!("task {}", entry + 1),
            name => name.clone(),
        }
    }

    pub(crate) fn job_name(&self, job: usize) -> String {
        let job = &self.jobs[job];
        match job.entries.len() {
            1 => self.task_name(job.first()),
            _ => format!(
                "{} to {}",
                self.task_name(job.first()),
                self.task_name(job.entries.end as usize - 1)
            ),
        }
    }

    /// Whether the log says what its tasks asked for.
    pub(crate) fn has_requests(&self) -> bool {
        self.log.entries.iter().any(|entry| entry.cores.is_some())
    }

    /// Whether jobs came from outside while the run went on, and not from an engine that drives it.
    pub(crate) fn has_arrivals(&self) -> bool {
        self.log.format != Format::Nextflow && is_staggered(&self.log, self.wall_s.unwrap_or(0.0))
    }
}

pub(crate) fn start_s(entry: &Entry) -> f64 {
    entry.start_s.unwrap_or(0.0)
}

/// Returns whether any entry has a start time. If so, drops the entries without one, and submission
/// times from a different clock.
fn keep_dated(log: &mut Log) -> bool {
    let all = log.entries.len();
    if log.entries.iter().all(|entry| entry.start_s.is_none()) {
        return false;
    }
    log.entries.retain(|entry| entry.start_s.is_some());
    log.leave_out(all - log.entries.len(), "with no start in this run");
    let waits_s = log.entries.iter().filter_map(|entry| Some(start_s(entry) - entry.submit_s?));
    let is_ahead = median(waits_s).is_some_and(|wait_s| wait_s < -MOST_LATENCY_S);
    if is_ahead {
        log.remark("most tasks start before they are submitted, so those times are on another clock and are not used");
    }
    for entry in &mut log.entries {
        entry.submit_s = entry.submit_s.filter(|_| !is_ahead).map(|it| it.min(start_s(entry)));
    }
    true
}

/// Whether tasks were submitted through a noticeable part of the run.
fn is_staggered(log: &Log, wall_s: f64) -> bool {
    most(log.entries.iter().filter_map(|entry| entry.submit_s)) > wall_s / 20.0
}

fn style_of(log: &Log, wall_s: f64) -> Style {
    let are_alike = log.entries.iter().all(|entry| entry.cores == log.entries[0].cores);
    match log.format {
        Format::Junit => Style::Suite,
        Format::Parallel => Style::Pool,
        Format::Table if are_alike && log.dependencies.is_none() && !is_staggered(log, wall_s) => {
            Style::Pool
        }
        _ => Style::Scheduled,
    }
}

fn job(log: &Log, entries: Range<u32>, is_dated: bool) -> Job {
    let members = &log.entries[entries.start as usize..entries.end as usize];
    let (start_s, end_s) = match is_dated {
        true => (
            members.iter().map(start_s).fold(f64::INFINITY, f64::min),
            most(members.iter().map(|entry| start_s(entry) + entry.hold_s())),
        ),
        false => (0.0, members.iter().map(Entry::hold_s).sum()),
    };
    let first = &members[0];
    Job {
        entries,
        kind: first.kind.unwrap_or(log.types.list.len() as u32),
        host: first.worker.unwrap_or(log.workers.list.len() as u32),
        submit_s: first.submit_s.filter(|_| is_dated),
        start_s,
        end_s,
        cores: first.cores.unwrap_or(1),
        memory_bytes: first.memory_bytes.unwrap_or(0.0),
    }
}

/// An attempt was repeated if it failed, and a later one has its name. pytest lists each rerun of a
/// test as if it had passed, so there any attempt but the last was repeated.
fn fates(log: &Log, is_dated: bool) -> Vec<Fate> {
    let entries = &log.entries;
    let own_fate = |entry: &Entry| if entry.has_failed() { Fate::Failed } else { Fate::Done };
    let mut fates: Vec<_> = entries.iter().map(own_fate).collect();
    let lists_reruns = log.runner() == Runner::Pytest;
    // Two jobs of GNU parallel may have one command.
    let key = |entry: usize| {
        (entries[entry].sequence.filter(|_| log.format == Format::Parallel), &*entries[entry].task)
    };
    let mut order = Vec::from_iter(0..entries.len());
    if !lists_reruns && !fates.contains(&Fate::Failed) {
        return fates;
    }
    order.sort_by(|&a, &b| start_s(&entries[a]).total_cmp(&start_s(&entries[b])));
    let mut open = HashMap::<_, VecDeque<usize>>::new();
    for entry in order.into_iter().filter(|&entry| !entries[entry].task.is_empty()) {
        let has_ended = |before: &mut usize| {
            let before = &entries[*before];
            !is_dated || start_s(before) + 0.9 * before.hold_s() <= start_s(&entries[entry])
        };
        // Several tasks may share a name, and then only the number of the attempt tells a retry.
        let attempt = entries[entry].attempt;
        if let Some(before) =
            open.get_mut(&(key(entry), attempt)).and_then(|it| it.pop_front_if(has_ended))
        {
            fates[before] = Fate::Repeated(entry as u32);
        }
        if lists_reruns || entries[entry].has_failed() {
            open.entry((key(entry), attempt.map(|it| it.saturating_add(1))))
                .or_default()
                .push_back(entry);
        }
    }
    fates
}
