//! Remedies for a pool of workers: how many tasks go out at once, and in what order.

use super::gain::{Baseline, Case, Days, gain, unpromised};
use super::{Proposal, Remedy};
use crate::Diagnostic;
use crate::base::formats::log::{Change, Lever};
use crate::study::account::Part;
use crate::study::advise::trial::chunk_sizes;
use crate::study::advise::{Alternative, WORTHWHILE};
use crate::study::fit::tasks::{Costs, scenario_of_map};
use crate::study::replay::{Model, Task};
use crate::study::run::reading::Record;
use crate::study::run::workers::Workers;
use crate::study::run::{Chunking, Fate};
use crate::study::statistics::{count, most, percent, time};

/// The most workers that are suggested when the log does not show how many there are.
const MOST_SUGGESTED: u32 = 8;
/// The share of a job's start-up cost that each command in a batch still pays, for reading and
/// quoting it: the expected value, and the worst.
const BATCH_RESIDUE: [f64; 2] = [0.1, 0.3];
/// A shell starts within this long.
const MOST_SHELL_START_S: f64 = 0.01;
/// A pool in Python hands out a task within this long, unless it has much data to move.
const MOST_ROUND_TRIP_S: f64 = 0.002;

/// The most workers, in powers of two, that are still busy for four fifths of the time.
pub(super) fn suggested_workers(times_s: &[f64]) -> u32 {
    let (total_s, longest_s) = (times_s.iter().sum::<f64>(), most(times_s.iter().copied()));
    let mut counts = (1..=MOST_SUGGESTED.ilog2()).rev().map(|power| 1 << power);
    counts.find(|&workers| total_s / f64::from(workers) >= 0.8 * longest_s).unwrap_or(2)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Setting {
    Recorded,
    Chunks(usize),
    LongestFirst,
    AdaptiveMap,
}

struct Pool<'c> {
    case: &'c Case<'c>,
    workers: &'c Workers,
    /// The model of the workers, with no tasks yet.
    model: Model,
    /// The entries that a new run would have, in the order of the input, and their times at speed 1.
    entries: Vec<usize>,
    times_s: Vec<f64>,
    /// Indices into `entries`, longest task first.
    longest_first: Vec<usize>,
    /// The mean size of a recorded chunk.
    size: f64,
}

impl<'c> Pool<'c> {
    fn new(case: &'c Case) -> Self {
        let (run, workers) =
            (&case.record.run, case.record.workers.as_ref().expect("a pool has workers"));
        // A job log's remedy runs each command once.
        let is_kept = |entry: usize| {
            !(run.log.has(Lever::Batches) && matches!(run.fates[entry], Fate::Repeated(_)))
        };
        let all = run
            .jobs
            .iter()
            .flat_map(|job| job.entries.clone().map(move |it| (it as usize, job.host as usize)));
        let time_s = |(entry, host): (usize, usize)| {
            (
                entry,
                (run.log.entries[entry].hold_s() + workers.within_chunk_s) * workers.speed(host),
            )
        };
        let (entries, times_s): (Vec<_>, Vec<f64>) =
            all.filter(|it| is_kept(it.0)).map(time_s).unzip();
        let mut longest_first = Vec::from_iter(0..times_s.len());
        longest_first.sort_by_cached_key(|&place| !times_s[place].to_bits());
        let mut model = Model::of_pool(workers, 0);
        if !workers.are_known {
            model.hosts[0].cores = suggested_workers(&times_s).into();
        }
        let size = run.log.entries.len() as f64 / run.jobs.len() as f64;
        Self { case, workers, model, entries, times_s, longest_first, size }
    }

    fn count(&self) -> u64 {
        self.model.hosts.iter().map(|host| host.cores as u64).sum()
    }

    /// The model of a setting, and the times of its chunks. `per_task` is the share of a recorded
    /// dispatch's cost that grows with its tasks.
    fn jobs(&self, setting: Setting, per_task: f64, times_s: &[f64]) -> (Model, Vec<f64>) {
        let run = &self.case.record.run;
        let chunks = |size: usize| times_s.chunks(size).map(|chunk| chunk.iter().sum()).collect();
        let (jobs_s, size): (Vec<f64>, _) = match (setting, run.chunking) {
            (Setting::LongestFirst, _) => {
                (self.longest_first.iter().map(|&it| times_s[it]).collect(), 1.0)
            }
            (Setting::Chunks(size), _) | (_, Chunking::Fixed(size)) => (chunks(size), size as f64),
            (_, Chunking::Varying) => {
                let job_s = |job: &crate::study::run::Job| {
                    times_s[job.first()..job.entries.end as usize].iter().sum()
                };
                (run.jobs.iter().map(job_s).collect(), self.size)
            }
        };
        // A smaller chunk is taken to cost as much as a recorded one.
        let factor = 1.0 + per_task * (size / self.size.ceil() - 1.0).max(0.0);
        let model = Model {
            tasks: vec![Task { cores: 1, ..Task::default() }; jobs_s.len()],
            serial_s: factor * self.model.serial_s,
            latency_s: factor * self.model.latency_s,
            ..self.model.clone()
        };
        (model, jobs_s)
    }

    fn makespan_s(
        &self,
        setting: Setting,
        per_task: f64,
        times_s: &[f64],
    ) -> Result<f64, Diagnostic> {
        if setting == Setting::AdaptiveMap {
            let costs = Costs {
                serial_s: self.model.serial_s,
                parallel_s: self.model.latency_s,
                failures_s: None,
            };
            return Ok(scenario_of_map(&self.model, &costs, times_s)
                .makespan_s()?
                .0
                .unwrap_or(f64::INFINITY));
        }
        let (model, jobs_s) = self.jobs(setting, per_task, times_s);
        Ok(model.schedule(&jobs_s).makespan_s)
    }

    fn days(&self, setting: Setting, per_task: f64) -> Result<Days, Diagnostic> {
        self.case.try_days(&self.times_s, |times_s| self.makespan_s(setting, per_task, times_s))
    }

    /// A setting's policy and its words, and the change that makes it.
    fn describe(&self, setting: Setting) -> (&'static str, String, Change) {
        let run = &self.case.record.run;
        let change =
            Change { cap: Some(self.count()), delay_s: self.workers.delay_s, ..Change::default() };
        match (setting, run.chunking) {
            (Setting::LongestFirst, _) => (
                "ss",
                format!("{}, longest first", run.log.chunk_words(1)),
                Change { is_longest_first: true, ..change },
            ),
            (Setting::AdaptiveMap, _) => {
                ("finish-time", "gridsched.map".to_owned(), Change { is_adaptive: true, ..change })
            }
            (Setting::Recorded, _) if run.log.is_adaptive => self.describe(Setting::AdaptiveMap),
            (Setting::Chunks(1), _) | (Setting::Recorded, Chunking::Fixed(1)) => {
                ("ss", run.log.chunk_words(1), change)
            }
            (Setting::Chunks(size), _) | (_, Chunking::Fixed(size)) => {
                ("css", run.log.chunk_words(size), Change { chunk: Some(size), ..change })
            }
            (_, Chunking::Varying) => ("finish-time", "the recorded chunks".to_owned(), change),
        }
    }

    fn remedy(&self, setting: Setting, measure: impl FnOnce(&str, &str) -> Alternative) -> Remedy {
        let (policy, words, change) = self.describe(setting);
        let mut alternative = measure(policy, &words);
        alternative.params.extend(change.chunk.map(|size| ("chunk".to_owned(), size.into())));
        Remedy { alternative, change, order: Vec::new(), model: None }
    }

    /// Each of `settings` with its makespan on the recorded times.
    fn screen(
        &self,
        settings: &[Setting],
        per_task: f64,
    ) -> Result<Vec<(Setting, f64)>, Diagnostic> {
        self.case
            .progress
            .each(settings, |&it| Ok((it, self.makespan_s(it, per_task, &self.times_s)?)))
    }
}

fn cost_s(record: &Record) -> Option<f64> {
    record
        .workers
        .as_ref()
        .filter(|it| it.overhead.evidence > 0)
        .map(|it| it.overhead.serial_s + it.overhead.parallel_s)
}

/// The share of a dispatch's cost that grows with its tasks, if a run with other chunks shows that.
fn measured_per_task(case: &Case, size: f64) -> Option<f64> {
    case.others.iter().find_map(|other| {
        let Chunking::Fixed(other_size) = other.run.chunking else { return None };
        let growth =
            (cost_s(other)? / cost_s(case.record)? - 1.0) / (other_size as f64 / size.ceil() - 1.0);
        growth.is_finite().then(|| growth.clamp(0.0, 1.0))
    })
}

/// The first, and so simplest, of the settings that are about as good as the best.
fn simplest(screened: &[(Setting, f64)]) -> Option<(Setting, f64)> {
    let least_s = screened.iter().map(|it| it.1).fold(f64::INFINITY, f64::min);
    screened.iter().copied().find(|it| it.1 <= least_s * (1.0 + WORTHWHILE))
}

pub(super) fn propose(case: &Case) -> Result<Proposal, Diagnostic> {
    let (pool, run) = (Pool::new(case), &case.record.run);
    let has = |lever| run.log.has(lever);
    let before = pool.days(Setting::Recorded, 0.0)?;
    let recorded = pool.remedy(Setting::Recorded, |policy, words| {
        case.recorded(policy, words, before.recorded_s())
    });
    let mut proposal = Proposal { recorded: recorded.alternative, ..Proposal::default() };
    if !pool.workers.are_known {
        proposal.notes.push(format!(
            "This is for {} workers; give --workers for another number.",
            pool.count()
        ));
    }
    if case.has_mostly_failed() || run.is_dated && !case.replay.trusted {
        return Ok(proposal);
    }

    // The share of a dispatch's cost that a larger chunk still pays for each task: the expected
    // value, and the worst. A log of single tasks cannot tell a fixed cost from the cost of moving
    // their data.
    let known = if has(Lever::Batches) {
        Some(BATCH_RESIDUE)
    } else {
        measured_per_task(case, pool.size).map(|it| [it; 2])
    };
    let [per_task, most_per_task] = known.unwrap_or([1.0; 2]);
    let is_dear = case.account.is_notable(|part| part == Part::Dispatch);
    // Batches would bypass `--delay`, which the user set on purpose.
    let may_chunk = (has(Lever::Batches) || has(Lever::Chunks))
        && run.is_dated
        && pool.workers.delay_s.is_none()
        && !run.log.is_adaptive;
    let sizes =
        if may_chunk { chunk_sizes(pool.times_s.len(), pool.count() as usize) } else { Vec::new() };
    let chunks: Vec<_> = sizes
        .into_iter()
        .filter(|&size| run.chunking != Chunking::Fixed(size))
        .map(Setting::Chunks)
        .collect();
    let mut screened = pool.screen(&chunks, per_task)?;
    // Without a cost to save, a larger chunk could only be better by luck.
    let saves = per_task < 1.0 && case.account.share(|part| part == Part::Dispatch) > WORTHWHILE;
    screened
        .retain(|it| saves || matches!(it.0, Setting::Chunks(size) if (size as f64) < pool.size));
    let may_map = has(Lever::AdaptiveMap) && may_chunk && !is_dear;
    let finalists = simplest(&screened)
        .map(|it| it.0)
        .into_iter()
        .chain(may_map.then_some(Setting::AdaptiveMap));

    let mut tried = Vec::new();
    for setting in finalists.chain(has(Lever::Order).then_some(Setting::LongestFirst)) {
        let after = pool.days(setting, per_task)?;
        let doubts = if matches!(setting, Setting::Chunks(_)) {
            pool.doubts(setting, most_per_task, &before)?
        } else {
            Vec::new()
        };
        let remedy = pool.remedy(setting, |policy, words| {
            case.promised(policy, words, Baseline::Replayed(&before), &after, &doubts)
        });
        // Require a gain on the noisy days too, since the recorded times may favour a setting by
        // luck.
        let usual = gain(before.0.iter().sum(), after.0.iter().sum())
            .min(gain(before.recorded_s(), after.recorded_s()));
        // `gridsched.map` knows no task's time, so it beats cheap single dispatches only by luck.
        let has_reason = setting != Setting::AdaptiveMap || pool.size > 1.0;
        tried.push((setting, (usual > WORTHWHILE && has_reason).then_some(1.0 - usual), remedy));
    }
    let worthwhile: Vec<_> =
        tried.iter().filter_map(|(setting, time, _)| Some((*setting, (*time)?))).collect();
    let best = simplest(&worthwhile).map(|best| best.0);
    for (setting, _, remedy) in tried {
        if Some(setting) == best {
            proposal.best = Some(remedy)
        } else {
            proposal.others.push(remedy.alternative)
        }
    }
    if let Some(remedy) = proposal.best.as_mut().filter(|it| it.change.is_longest_first) {
        remedy.order = vec![
            pool.longest_first.iter().map(|&place| run.task_name(pool.entries[place])).collect(),
        ];
        if has(Lever::Batches) {
            proposal.notes.push("What the jobs print comes in the new order.".to_owned());
        }
    }
    if known.is_none() && is_dear && may_chunk {
        suggest_larger_chunks(&pool, &chunks, &before, &mut proposal)?;
    }
    if pool.workers.overhead.is_saturated && proposal.best.is_some() {
        proposal.notes.push(format!(
            "Starting tasks kept no more than {} busy; if there are more, use them all.",
            count(pool.count(), "worker")
        ));
    }
    let (model, jobs_s) = pool.jobs(
        best.filter(|&it| it != Setting::AdaptiveMap).unwrap_or(Setting::Recorded),
        per_task,
        &pool.times_s,
    );
    let best_s = proposal
        .best
        .as_ref()
        .and_then(|it| it.alternative.estimate.mean)
        .unwrap_or(before.recorded_s());
    let doubled =
        case.doubled(&count(2 * pool.count(), "worker"), &model, &jobs_s, before.recorded_s());
    proposal
        .what_if
        .extend(doubled.filter(|it| it.estimate.mean < Some(best_s * (1.0 - WORTHWHILE))));
    Ok(proposal)
}

impl Pool<'_> {
    /// The gain of a chunk size in the worst case and in the best. Where each task is a process,
    /// its time includes a shell's start-up, which a batch pays only once.
    fn doubts(
        &self,
        setting: Setting,
        most_per_task: f64,
        before: &Days,
    ) -> Result<Vec<f64>, Diagnostic> {
        let is_process = self.case.record.run.log.has(Lever::Batches);
        let start_s = if is_process { MOST_SHELL_START_S } else { 0.0 };
        let trimmed: Vec<_> =
            self.times_s.iter().map(|time_s| (time_s - start_s).max(0.0)).collect();
        let makespans_s = [
            self.makespan_s(setting, most_per_task, &self.times_s)?,
            self.makespan_s(setting, 0.0, &trimmed)?,
        ];
        Ok(makespans_s.map(|after_s| gain(before.recorded_s(), after_s)).to_vec())
    }
}

/// Says what larger chunks would gain if each gap is a fixed cost per chunk. If the gaps are too
/// short to be anything else, advises larger chunks without promising a gain.
fn suggest_larger_chunks(
    pool: &Pool,
    chunks: &[Setting],
    before: &Days,
    proposal: &mut Proposal,
) -> Result<(), Diagnostic> {
    let Some((setting, after_s)) = simplest(&pool.screen(chunks, 0.0)?) else { return Ok(()) };
    let (most, cost_s) =
        (gain(before.recorded_s(), after_s), pool.model.serial_s + pool.model.latency_s);
    if most <= WORTHWHILE || !matches!(setting, Setting::Chunks(size) if size as f64 > pool.size) {
        return Ok(());
    }
    let remedy = pool.remedy(setting, |policy, words| unpromised(policy, words, after_s));
    proposal.notes.push(format!(
        "One log cannot show whether the gap of {} is paid for each chunk or for each task's data. `{}` would \
         save up to {} in the first case, and nothing in the second. Log a run with it, and give both logs.",
        time(cost_s),
        remedy.alternative.setting,
        percent(most)
    ));
    if cost_s <= MOST_ROUND_TRIP_S && proposal.best.is_none() {
        proposal.best = Some(remedy);
    }
    Ok(())
}
