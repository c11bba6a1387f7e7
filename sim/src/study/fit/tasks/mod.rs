//! Logs of independent tasks, as load-sharing scenarios.

mod findings;

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use super::dispatch::{self, Dispatch, Overhead};
use super::replay::{Progress, Replay, quoted};
use super::speeds::{self, Observation};
use super::statistics::{count, mean, short, time};
use super::timeline::{self, Timeline, end_s, host, host_name, start_s};
use super::{Fit, Question, Recorded, Sizes, median_size, relative_error};
use crate::Diagnostic;
use crate::base::formats::log::{Entry, Format, Log, Outcome};
use crate::base::sort::SharedSort;

/// How many runs are averaged when machines fail at random.
const RANDOM_RUNS: u32 = 20;

/// How a run handed out its tasks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Chunking {
    Fixed(usize),
    Varying,
}

impl Chunking {
    /// The entry of `policies` that replays it.
    pub(crate) fn policy(self) -> String {
        match self {
            Self::Fixed(1) => r#""ss""#.to_owned(),
            Self::Fixed(size) => format!(r#"{{ name = "css", chunk = {size} }}"#),
            Self::Varying => r#""finish-time""#.to_owned(),
        }
    }
}

/// One run of independent tasks.
pub(crate) struct TaskRun {
    pub(crate) name: String,
    pub(crate) format: Format,
    pub(crate) recorded: Recorded,
    /// In the order of the input: each task's name, and its time at speed 1.
    pub(crate) tasks: Vec<(String, f64)>,
    /// Each speed, fastest first, and how many workers have it.
    pub(crate) pools: Vec<(f64, u64)>,
    pub(crate) chunking: Chunking,
    /// Whether the log or the user says how many workers there were.
    pub(crate) are_workers_known: bool,
    /// Each host's name and speed, if there are several and the log can tell.
    speeds: Option<Vec<(String, f64)>>,
    hosts: usize,
    overhead: Overhead,
    attempts: usize,
    /// Attempts that ended badly by their own fault. They stay among the tasks, as they took time.
    unsuccessful: usize,
    /// For each attempt that was lost with its machine, how long until that worked again.
    outages_s: Vec<Option<f64>>,
    busy_s: f64,
}

/// What is fitted over all runs.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Costs {
    pub(crate) serial_s: f64,
    pub(crate) parallel_s: f64,
    /// The mean times between failures and to repair.
    pub(crate) failures_s: Option<(f64, f64)>,
}

impl TaskRun {
    pub(super) fn new(
        mut log: Log,
        question: &Question,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Diagnostic> {
        let is_dated = timeline::keep_dated(&mut log);
        let is_ordered = sort_by_input(&mut log);
        remark_on_assumptions(&mut log, is_dated, question);
        let (timeline, undated);
        let log = if is_dated {
            timeline = Some(Arc::new(Timeline::new(log)));
            timeline.as_ref().map(|it| &it.log).expect("it was just made")
        } else {
            (timeline, undated) = (None, log);
            &undated
        };
        let (chunks, chunking) = chunks(log, is_ordered);
        let busy_s: f64 = log.entries.iter().map(|entry| entry.seconds).sum();
        let stated = question.workers.or_else(|| {
            let needed = busy_s / log.makespan_s.filter(|&it| it > 0.0)?;
            Some((needed * 0.99).ceil().clamp(1.0, log.entries.len() as f64) as u32)
        });
        let named = log.workers.list.len();
        let slots = match (&timeline, stated) {
            (Some(timeline), _) => timeline.slots.clone(),
            (None, _) if named > 0 => {
                let each = stated.map_or(1, |all| all.div_ceil(named as u32));
                (0..=named).map(|host| if host < named { each } else { 0 }).collect()
            }
            (None, all) => vec![all.unwrap_or(1)],
        };
        let hosts = slots.iter().filter(|&&slots| slots > 0).count();
        let speeds = (hosts > 1).then(|| host_speeds(log, &chunks)).flatten();
        let speed = |host: usize| speeds.as_ref().map_or(1.0, |speeds| speeds[host]);
        let mut pools: Vec<_> = slots
            .iter()
            .enumerate()
            .map(|(host, &slots)| (speed(host), u64::from(slots)))
            .collect();
        pools.retain(|pool| pool.1 > 0);
        pools.order_by(|a, b| b.0.total_cmp(&a.0));
        let pools = pools.chunk_by(|a, b| a.0 == b.0);
        let pools: Vec<_> =
            pools.map(|same| (same[0].0, same.iter().map(|it| it.1).sum())).collect();

        let kept = log.entries.iter().filter(|entry| entry.outcome != Outcome::Lost);
        let work = |it: &Entry| (it.task.clone(), it.seconds * speed(host(log, it)));
        let tasks: Vec<_> = kept.map(work).collect();
        if tasks.is_empty() {
            let message = format!("{}: every attempt was lost with its machine", log.name);
            return Err(
                Diagnostic::new(message).help("give a log in which some task ran to its end")
            );
        }
        warnings.extend(log.notes());
        let overhead = timeline.as_deref().map(|it| overhead(it, &chunks)).unwrap_or_default();
        if overhead.pauses > 0 {
            let pauses = count(overhead.pauses, "pause");
            warnings.push(format!(
                "{}: the replay lacks {pauses} far longer than other gaps",
                log.name
            ));
        }
        let is_unsuccessful =
            |it: &&Entry| matches!(it.outcome, Outcome::Failed | Outcome::Stopped);
        let used = (0..slots.len()).filter(|&host| slots[host] > 0);
        Ok(Self {
            name: log.name.clone(),
            format: log.format,
            recorded: Recorded {
                makespan_s: timeline.as_deref().map(Timeline::makespan_s).or(log.makespan_s),
                tasks: tasks.len(),
                workers: pools.iter().map(|pool| pool.1).sum(),
                timeline: timeline.clone(),
            },
            tasks,
            pools,
            chunking,
            are_workers_known: is_dated || stated.is_some() || named > 0,
            speeds: speeds
                .is_some()
                .then(|| used.map(|it| (host_name(log, it).to_owned(), speed(it))).collect()),
            hosts,
            overhead,
            attempts: log.entries.len(),
            unsuccessful: log.entries.iter().filter(is_unsuccessful).count(),
            outages_s: outages_s(log, timeline.as_deref()),
            busy_s,
        })
    }

    /// The scenario, with `data` for its tasks.
    pub(crate) fn replay(&self, costs: &Costs, data_name: &str, data: String) -> Replay {
        let pool = |&(speed, workers): &(f64, u64)| match self.pools.len() {
            1 if speed == 1.0 => format!("{{ nodes = {workers} }}"),
            _ => format!("{{ nodes = {workers}, speed = {speed} }}"),
        };
        let pools: Vec<_> = self.pools.iter().map(pool).collect();
        let text = format!(
            "# Fitted to {name}.
version = 1
kind = \"load-sharing\"
policies = [{policy}] # as in the recorded run
{runs}
[platform]
clusters = [{pools}] # a node for each task that ran at once
lan = {{ bandwidth = \"1Gb/s\" }} # messages are free here: their cost is under [dispatch]
{failures}
[workload]
file = {file} # each task's time at speed 1
bytes_per_task = 0

[dispatch]
mode = \"central\"
service_time = \"{serial}\" # for each chunk, one chunk at a time
{cost}",
            name = quoted(&self.name),
            policy = self.chunking.policy(),
            runs = costs.failures_s.map_or(String::new(), |_| format!("runs = {RANDOM_RUNS}\n")),
            pools = pools.join(", "),
            failures = costs.failures_s.map_or(String::new(), |(mtbf, mttr)| {
                format!("failures = [{{ mtbf = \"{}\", mttr = \"{}\" }}]\n", time(mtbf), time(mttr))
            }),
            file = quoted(data_name),
            serial = time(costs.serial_s),
            cost = match costs.parallel_s {
                0.0 => String::new(),
                cost_s =>
                    format!("cost = \"{}\" # for each chunk, on its own worker\n", time(cost_s)),
            },
        );
        Replay { text, data_name: data_name.to_owned(), data: data.into(), workflow: None }
    }

    fn own_replay(&self, costs: &Costs, question: &Question) -> Replay {
        let times = self.tasks.iter().map(|task| task.1);
        self.replay(costs, &question.data_name("csv"), times_table(times))
    }
}

/// A table that `workload.file` reads.
pub(crate) fn times_table(times: impl Iterator<Item = f64>) -> String {
    times.fold("seconds\n".to_owned(), |mut table, seconds| {
        _ = writeln!(table, "{seconds}");
        table
    })
}

/// Sorts the entries as the input had them, and says whether the log numbers them. If it does not,
/// the order of their starts stands in.
fn sort_by_input(log: &mut Log) -> bool {
    let number =
        |entry: &Entry| entry.task.parse::<u64>().ok().filter(|_| log.format == Format::Table);
    let is_numbered = log.entries.iter().all(|entry| number(entry).is_some());
    let has_sequence = log.entries.iter().all(|entry| entry.sequence.is_some());
    if has_sequence {
        log.entries
            .order_by(|a, b| a.sequence.cmp(&b.sequence).then(start_s(a).total_cmp(&start_s(b))));
    } else {
        log.entries.order_by(|a, b| start_s(a).total_cmp(&start_s(b)));
    }
    // Numbers that are mere ids say nothing of the order: a worker would not follow them upwards.
    let mut last = vec![None; log.workers.list.len() + 1];
    let is_rising =
        |entry: &&Entry| last[host(log, entry)].replace(number(entry)) <= Some(number(entry));
    let is_followed =
        is_numbered && log.entries.iter().filter(is_rising).count() * 10 >= log.entries.len() * 9;
    if is_followed && !has_sequence {
        log.entries.sort_by_cached_key(|entry| entry.task.parse::<u64>().ok());
    }
    is_followed
}

fn remark_on_assumptions(log: &mut Log, is_dated: bool, question: &Question) {
    if is_dated && question.workers.is_some() {
        log.remark("its start times show how many workers it had, so --workers is not used");
    }
    if let Some(cores @ 2..) = log.entries[0].cores {
        log.remark(format!("every task has {cores} cores, so a worker stands for that many"));
    }
    if log.format == Format::Snakemake && log.entries.len() > 1 {
        log.remark("the jobs count as independent; give their order with --dag");
    }
    remark_on_submissions(log);
}

/// A replay starts with all tasks at hand, and no queue ahead of them.
pub(super) fn remark_on_submissions(log: &mut Log) {
    let submits = || log.entries.iter().filter_map(|entry| entry.submit_s);
    let first_start_s = log.entries.iter().map(start_s).fold(f64::INFINITY, f64::min);
    let last_end_s = log.entries.iter().map(end_s).fold(0.0, f64::max);
    let noticeable_s = (last_end_s - first_start_s) / 20.0;
    let late_s = submits().fold(0.0, f64::max) - first_start_s;
    if submits().next().is_some() && first_start_s > noticeable_s {
        log.remark(format!(
            "the wait of {} for the first start is not counted",
            time(first_start_s)
        ));
    }
    if late_s > noticeable_s && log.format != Format::Nextflow {
        log.remark(format!(
            "tasks were still submitted {} into the run, but the replay has all from the start; \
             `jobs.file` in a deadline scenario keeps their arrivals",
            time(late_s)
        ));
    }
}

/// The ranges of entries that went out together.
fn chunks(log: &Log, is_ordered: bool) -> (Vec<Range<usize>>, Chunking) {
    let entries = &log.entries;
    let changes = |differs: fn(&Entry, &Entry) -> bool| {
        (1..entries.len()).filter(move |&at| differs(&entries[at - 1], &entries[at]))
    };
    let starts: Vec<_> =
        if log.format == Format::Table && entries.iter().all(|it| it.sequence.is_some()) {
            [0].into_iter().chain(changes(|a, b| a.sequence != b.sequence)).collect()
        } else {
            // With chunks of one size, the worker changes only at multiples of it.
            let gcd = |mut a: usize, mut b: usize| {
                while b > 0 {
                    (a, b) = (b, a % b);
                }
                a
            };
            let size = changes(|a, b| a.worker != b.worker).fold(0, gcd);
            (0..entries.len()).step_by(if is_ordered { size.max(1) } else { 1 }).collect()
        };
    let ends = starts.iter().copied().skip(1).chain([entries.len()]);
    let chunks: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
    let size = chunks[0].len();
    let is_fixed =
        chunks.iter().all(|it| it.len() == size || it.end == entries.len() && it.len() < size);
    (chunks, if is_fixed { Chunking::Fixed(size) } else { Chunking::Varying })
}

fn host_speeds(log: &Log, chunks: &[Range<usize>]) -> Option<Vec<f64>> {
    let kinds = log.types.list.len();
    let observe = |chunk: &Range<usize>| {
        let (first, entries) = (&log.entries[chunk.start], log.entries[chunk.clone()].iter());
        let times = entries.filter(|it| it.outcome == Outcome::Succeeded).map(|it| it.seconds);
        let kind = first.kind.map_or(kinds, |kind| kind as usize);
        Some(Observation { kind, host: host(log, first), seconds: mean(times)? })
    };
    let observations: Vec<_> = chunks.iter().filter_map(observe).collect();
    speeds::speeds(&observations, kinds + 1, log.workers.list.len() + 1)
}

fn overhead(timeline: &Timeline, chunks: &[Range<usize>]) -> Overhead {
    let Timeline { log, places, .. } = timeline;
    let dispatch = |chunk: &Range<usize>| {
        let entry = &log.entries[chunk.start];
        let before = places[chunk.start].after.map(|number| &log.entries[number]);
        // Nextflow submits a task only when it has room for it.
        let submit_s = entry.submit_s.filter(|_| log.format != Format::Nextflow).unwrap_or(0.0);
        let free_s = before.map(|before| end_s(before).max(submit_s));
        // Neither a repair nor the wait for a first submission is part of a dispatch.
        let is_plain = before.map_or(submit_s <= 0.0, |before| before.outcome != Outcome::Lost);
        let seconds = log.entries[chunk.clone()].iter().map(|entry| entry.seconds).sum();
        is_plain.then_some(Dispatch { free_s, start_s: start_s(entry), seconds })
    };
    let found =
        dispatch::overhead(chunks.iter().filter_map(dispatch).collect(), timeline.makespan_s());
    if log.format == Format::Parallel && !found.is_split {
        // One process starts all of its jobs.
        return Overhead { serial_s: found.parallel_s, parallel_s: 0.0, is_split: true, ..found };
    }
    found
}

fn outages_s(log: &Log, timeline: Option<&Timeline>) -> Vec<Option<f64>> {
    let mut next_start_s = vec![None; log.entries.len()];
    for (entry, place) in log.entries.iter().zip(timeline.map_or(&[][..], |it| &it.places)) {
        place.after.into_iter().for_each(|before| next_start_s[before] = entry.start_s);
    }
    let lost = log.entries.iter().zip(next_start_s).filter(|it| it.0.outcome == Outcome::Lost);
    lost.map(|(entry, next_s)| Some((next_s? - end_s(entry)).max(0.0))).collect()
}

fn pooled<'r>(runs: impl Iterator<Item = &'r TaskRun> + Clone) -> Costs {
    let evidence = runs.clone().map(|run| run.overhead.evidence).sum::<usize>().max(1) as f64;
    let weighted = |part: fn(&Overhead) -> f64| {
        let sum: f64 =
            runs.clone().map(|it| part(&it.overhead) * it.overhead.evidence as f64).sum();
        short(sum / evidence)
    };
    let (serial_s, parallel_s) = (weighted(|it| it.serial_s), weighted(|it| it.parallel_s));
    let outages = || runs.clone().flat_map(|run| &run.outages_s);
    let failures_s = (outages().count() > 0).then(|| {
        let mtbf_s = runs.clone().map(|run| run.busy_s).sum::<f64>() / outages().count() as f64;
        let mttr_s = mean(outages().flatten().map(|it| it - serial_s - parallel_s)).unwrap_or(0.0);
        (short(mtbf_s).max(1e-3), short(mttr_s).max(1e-3))
    });
    Costs { serial_s, parallel_s, failures_s }
}

pub(super) fn fit(
    runs: &[TaskRun],
    question: &Question,
    progress: &Progress,
    fit: &mut Fit,
) -> Result<Costs, Diagnostic> {
    let fitted = &runs[..question.logs.len()];
    let costs = pooled(fitted.iter());
    fit.kind = "load-sharing";
    let noun = if runs[0].pools.len() == 1 { "workers" } else { "workers of the fastest kind" };
    fit.sizes = Sizes::new(noun, "workers", 1, runs[0].tasks.len() as u64);
    let replays = runs.iter().map(|run| (run.own_replay(&costs, question), run.recorded.clone()));
    fit.add_runs(question, replays.collect(), progress)?;
    if fitted.len() > 1 {
        let errors = progress.each(&Vec::from_iter(0..fitted.len()), |&out| {
            let costs = pooled(fitted[..out].iter().chain(&fitted[out + 1..]));
            let (simulated_s, _) = fitted[out].own_replay(&costs, question).makespan_s()?;
            Ok(relative_error(simulated_s, fitted[out].recorded.makespan_s))
        })?;
        fit.leave_one_out_error = median_size(errors.into_iter().flatten());
    }
    findings::describe(fitted, &costs, fit);
    Ok(costs)
}
