//! What a log shows, with no model: where the wall time went, and what each type of task asked for
//! and used. It holds whether or not a replay fits.

mod chain;
pub(crate) mod needs;
mod sweep;
mod types;
mod words;

use std::collections::BTreeMap;

use serde::Serialize;

use self::needs::Need;
pub use self::types::TaskType;
use super::run::reading::Record;
use super::run::{Fate, Run, Style};
use super::statistics::most;

/// A loss is notable from this share of the wall time. With no notable loss, the cause is the work
/// itself.
const NOTABLE: f64 = 0.15;
/// Causes below this share of the wall time are not listed.
const NEGLIGIBLE: f64 = 0.01;
const MOST_CAUSES: usize = 20;
const MOST_LONGEST: usize = 10;

/// Something that the wall time went to.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Cause {
    /// `failures`, `retries`, `requests`, `straggler`, `queue`, `limit`, `dispatch`, `order` or `work`.
    pub kind: &'static str,
    /// The type or the task, where there is one.
    pub subject: Option<String>,
    /// Its part of the wall time; or of the tasks' time, if the log has no wall time.
    pub seconds: f64,
}

/// A task and its run time.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TimedTask {
    /// Its name.
    pub task: String,
    /// How long it ran.
    pub seconds: f64,
}

/// A part of the wall time. A variant holds the index of a type, or for `Straggler` and `Order`
/// that of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Work(u32),
    Failures(u32),
    Retries(u32),
    Requests(u32),
    Straggler(u32),
    /// The tests of one type, which one worker ran serially after the other workers had finished.
    Group(u32),
    Order(u32),
    Limit,
    Dispatch,
    /// Submitted, and not started.
    Queue,
    /// Nothing ran, and nothing had been submitted.
    Idle,
    /// A pool's slots were empty, and no row says why.
    Unlogged,
}

impl Part {
    /// What the time is spent on.
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Work(_) => "running tasks",
            Self::Failures(_) => "tasks that failed",
            Self::Retries(_) => "attempts that were repeated",
            Self::Requests(_) => "waiting behind unused cores or memory",
            Self::Straggler(_) => "waiting for one task",
            Self::Group(_) => "waiting for one group of tests",
            Self::Order(_) => "a long task that started late",
            Self::Limit => "waiting under a cap",
            Self::Dispatch => "starting tasks",
            Self::Queue => "waiting in the queue",
            Self::Idle => "waiting for tasks to be submitted",
            Self::Unlogged => "gaps that no row explains",
        }
    }

    fn cause(self, run: &Run, seconds: f64) -> Option<Cause> {
        let type_name = |kind: u32| run.log.types.list.get(kind as usize).cloned();
        let (kind, subject) = match self {
            Self::Work(kind) => ("work", type_name(kind)),
            Self::Failures(kind) => ("failures", type_name(kind)),
            Self::Retries(kind) => ("retries", type_name(kind)),
            Self::Requests(kind) => ("requests", type_name(kind)),
            Self::Straggler(job) => ("straggler", Some(run.job_name(job as usize))),
            Self::Group(kind) => ("straggler", type_name(kind)),
            Self::Order(job) => ("order", Some(run.job_name(job as usize))),
            Self::Limit => ("limit", None),
            Self::Dispatch => ("dispatch", None),
            Self::Queue | Self::Idle => ("queue", None),
            Self::Unlogged => return None,
        };
        Some(Cause { kind, subject, seconds })
    }
}

/// Seconds by part.
#[derive(Debug, Default)]
struct Ledger(BTreeMap<Part, f64>);

impl Ledger {
    fn add(&mut self, part: Part, seconds: f64) {
        if seconds > 0.0 {
            *self.0.entry(part).or_default() += seconds;
        }
    }

    /// Splits `seconds` of a job's run among its attempts, by how each ended. Successful attempts
    /// are charged to `useful`.
    fn add_run(&mut self, run: &Run, job: usize, seconds: f64, useful: Part) {
        let job = &run.jobs[job];
        let entries = || job.entries.clone().map(|entry| entry as usize);
        let running_s: f64 = entries().map(|entry| run.log.entries[entry].seconds).sum();
        let scale = seconds / running_s.max(job.seconds()).max(f64::MIN_POSITIVE);
        for entry in entries() {
            let part = match run.fates[entry] {
                Fate::Done => useful,
                Fate::Repeated(_) => Part::Retries(job.kind),
                Fate::Failed => Part::Failures(job.kind),
            };
            self.add(part, scale * run.log.entries[entry].seconds);
        }
        self.add(Part::Dispatch, seconds - scale * running_s);
    }
}

#[derive(Debug)]
pub(crate) struct Account {
    /// The parts of the wall time, largest first.
    pub(crate) parts: Vec<(Part, f64)>,
    /// The part that best explains the run's length.
    pub(crate) lead: Part,
    pub(crate) causes: Vec<Cause>,
    pub(crate) types: Vec<TaskType>,
    pub(crate) longest: Vec<TimedTask>,
    /// By type.
    pub(crate) needs: Vec<Need>,
}

impl Account {
    pub(crate) fn of(record: &Record) -> Self {
        let (run, needs) = (&record.run, needs::by_type(&record.run));
        let (ledger, shares_s) = match &record.waits {
            Some(waits) => {
                let (mut ledger, behind) = chain::follow(record, waits);
                let shares_s = sweep::charge(record, waits, &needs, &behind, &mut ledger);
                (ledger, shares_s)
            }
            None => undated(record),
        };
        let mut parts = Vec::from_iter(ledger.0);
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (lead, causes) = causes(run, &parts, &shares_s);
        Self { parts, lead, causes, types: types::of(run, &shares_s), longest: longest(run), needs }
    }

    /// The share of the time in the parts that `are_wanted` selects.
    pub(crate) fn share(&self, are_wanted: impl Fn(Part) -> bool) -> f64 {
        let whole_s: f64 = self.parts.iter().map(|part| part.1).sum();
        let wanted = self.parts.iter().filter(|part| are_wanted(part.0));
        wanted.map(|part| part.1).sum::<f64>() / whole_s.max(f64::MIN_POSITIVE)
    }

    /// Whether the parts that `are_wanted` selects took enough time to be worth a remedy.
    pub(crate) fn is_notable(&self, are_wanted: impl Fn(Part) -> bool) -> bool {
        self.share(are_wanted) >= NOTABLE
    }
}

/// The ledger of a log with no start times, and each type's part of the time.
fn undated(record: &Record) -> (Ledger, Vec<f64>) {
    let (run, mut ledger) = (&record.run, Ledger::default());
    let mut types_s = run.log.setup_s.clone();
    types_s.resize(run.kinds(), 0.0);
    run.jobs.iter().for_each(|job| types_s[job.kind as usize] += job.seconds());
    let all_s: f64 = types_s.iter().sum();
    let wall_s = run.wall_s.unwrap_or(all_s);
    let workers = record.workers.as_ref().map_or(1, |workers| workers.count()) as f64;
    // A test report's time is spread over its workers, and what is left over was start-up.
    let busy_s = if run.style == Style::Suite { wall_s.min(all_s / workers) } else { wall_s };
    let scale = busy_s / all_s.max(f64::MIN_POSITIVE);
    for (number, job) in run.jobs.iter().enumerate() {
        ledger.add_run(run, number, scale * job.seconds(), Part::Work(job.kind));
    }
    ledger.add(Part::Dispatch, scale * run.log.setup_s.iter().sum::<f64>());
    let heaviest = types_s.iter().position(|&it| it == most(types_s.iter().copied())).unwrap_or(0);
    let rest = match workers {
        1.0 => Part::Dispatch,
        _ if types_s[heaviest] > 0.9 * wall_s && types_s[heaviest] < 1.01 * wall_s => {
            Part::Group(heaviest as u32)
        }
        _ => Part::Unlogged,
    };
    ledger.add(rest, wall_s - busy_s);
    (ledger, types_s.iter().map(|type_s| type_s / all_s.max(f64::MIN_POSITIVE) * wall_s).collect())
}

/// The causes, largest first. Work itself is listed, as the leading cause, only if no loss is
/// notable.
fn causes(run: &Run, parts: &[(Part, f64)], shares_s: &[f64]) -> (Part, Vec<Cause>) {
    let whole_s: f64 = parts.iter().map(|part| part.1).sum();
    let sum_s = |is_wanted: &dyn Fn(Part) -> bool| {
        parts.iter().filter(|it| is_wanted(it.0)).map(|it| it.1).sum::<f64>()
    };
    let mut losses: Vec<(Part, f64)> = Vec::new();
    for &(part, seconds) in
        parts.iter().filter(|it| !matches!(it.0, Part::Work(_) | Part::Unlogged))
    {
        let is_outside = |part| matches!(part, Part::Queue | Part::Idle);
        match is_outside(part).then(|| losses.iter_mut().find(|it| is_outside(it.0))).flatten() {
            Some(larger) => larger.1 += seconds,
            None => losses.push((part, seconds)),
        }
    }
    losses.retain(|loss| loss.1 >= NEGLIGIBLE * whole_s);
    losses.sort_by(|a, b| b.1.total_cmp(&a.1));
    losses.truncate(MOST_CAUSES);

    let mut failed = vec![0; run.kinds()];
    for (entry, _) in
        run.log.entries.iter().zip(&run.fates).filter(|(_, fate)| **fate == Fate::Failed)
    {
        failed[entry.kind.map_or(run.kinds() - 1, |kind| kind as usize)] += 1;
    }
    // Unused requests are notable by their sum over all types.
    let is_notable = |&(part, _): &(Part, f64)| {
        sum_s(&|other| std::mem::discriminant(&other) == std::mem::discriminant(&part))
            >= NOTABLE * whole_s
    };
    let greatest = |values: &mut dyn Iterator<Item = f64>| {
        values.zip(0..).reduce(|a, b| if b.0 > a.0 { b } else { a }).map_or(0, |it| it.1)
    };
    if 2 * failed.iter().sum::<usize>() >= run.tasks().max(1) {
        let part = Part::Failures(greatest(&mut failed.iter().map(|&it| it as f64)));
        losses.retain(|loss| loss.0 != part);
        losses.insert(0, (part, sum_s(&|other| other == part)));
    } else if !losses.iter().any(is_notable) {
        let work = Part::Work(greatest(&mut shares_s.iter().copied()));
        losses.insert(0, (work, sum_s(&|part| matches!(part, Part::Work(_)))));
    }
    (
        losses[0].0,
        losses.into_iter().filter_map(|(part, seconds)| part.cause(run, seconds)).collect(),
    )
}

fn longest(run: &Run) -> Vec<TimedTask> {
    let entries = &run.log.entries;
    let longer =
        |a: &usize, b: &usize| entries[*b].seconds.total_cmp(&entries[*a].seconds).then(a.cmp(b));
    let mut order = Vec::from_iter(0..entries.len());
    if order.len() > MOST_LONGEST {
        order.select_nth_unstable_by(MOST_LONGEST, longer);
        order.truncate(MOST_LONGEST);
    }
    order.sort_unstable_by(longer);
    order
        .into_iter()
        .map(|it| TimedTask { task: run.task_name(it), seconds: entries[it].seconds })
        .collect()
}
