//! Advice on a log of independent tasks: how many to hand out at once, and in what order.

use std::sync::Arc;

use serde_json::Map;

use super::trial::{Subject, Trial, noisy, shuffled};
use super::{Advice, Alternative, Question, Spread, Study, WORTHWHILE, breakdown, shards};
use crate::Diagnostic;
use crate::base::formats::log::Format;
use crate::study::fit::replay::Progress;
use crate::study::fit::statistics::{count, time};
use crate::study::fit::tasks::{Chunking, Costs, TaskRun, times_table};

/// How many of the settings that do best on the recorded times are then tried with noise.
const FINALISTS: usize = 4;
/// The most workers that are suggested when the log does not show how many there are.
const MOST_SUGGESTED: u64 = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Order {
    AsGiven,
    LongestFirst,
    Shuffled,
}

impl Order {
    fn of(self, times: &[f64]) -> Vec<usize> {
        let mut order: Vec<_> = (0..times.len()).collect();
        match self {
            Self::AsGiven => {}
            Self::LongestFirst => order.sort_by(|&a, &b| times[b].total_cmp(&times[a])),
            Self::Shuffled => return shuffled(times.len(), 0),
        }
        order
    }
}

/// 1, 2, 3, 4, 6, 8, 12 and so on, and last the size that gives each worker one chunk.
pub(super) fn chunk_sizes(tasks: usize, workers: usize) -> Vec<usize> {
    let share = tasks.div_ceil(workers.max(1));
    let steps = (1..48).flat_map(|power| [1_u64 << power, 3 << (power - 1)]);
    let sizes = [1].into_iter().chain(steps).take_while(|&size| size < share as u64);
    sizes.map(|size| size as usize).chain([share.max(1)]).collect()
}

/// A setting in the terms of the tool that wrote the log.
fn words(format: Format, chunking: Chunking, order: Order) -> String {
    let mut words = match (format, chunking) {
        (_, Chunking::Varying) => "gridsched.map".to_owned(),
        (Format::Parallel, Chunking::Fixed(size)) => format!("parallel -N {size}"),
        (Format::Table, Chunking::Fixed(size)) => format!("chunksize={size}"),
        (_, Chunking::Fixed(1)) => "one task in each job".to_owned(),
        (Format::Nextflow, Chunking::Fixed(size)) => format!("collate({size})"),
        (Format::Snakemake, Chunking::Fixed(size)) => format!("--group-components GROUP={size}"),
        (_, Chunking::Fixed(size)) => format!("{size} tasks in each job"),
    };
    words += match (order, format) {
        (Order::AsGiven, _) => "",
        (Order::LongestFirst, _) => ", longest first",
        (Order::Shuffled, Format::Parallel) => " --shuf",
        (Order::Shuffled, _) => ", shuffled",
    };
    words
}

/// The most workers, in powers of two, that are still busy for four fifths of the time.
fn suggested_workers(times: &[f64]) -> u64 {
    let (total_s, longest_s) =
        (times.iter().sum::<f64>(), times.iter().copied().fold(0.0, f64::max));
    let mut counts = (1..=MOST_SUGGESTED.ilog2()).rev().map(|power| 1 << power);
    counts.find(|&workers| total_s / workers as f64 >= 0.8 * longest_s).unwrap_or(2)
}

pub(super) fn study(
    question: &Question,
    run: &TaskRun,
    costs: &Costs,
    progress: &Progress,
) -> Result<Study, Diagnostic> {
    let times: Arc<[f64]> = run.tasks.iter().map(|task| task.1).collect();
    let runs = (400_000 / times.len()).clamp(3, 20);
    let is_suite = run.format == Format::Junit;
    let new_workers = match question.workers {
        Some(shards) if is_suite => Some(shards.into()),
        None if (is_suite || !run.are_workers_known) && run.recorded.workers == 1 => {
            Some(suggested_workers(&times))
        }
        _ => None,
    };
    let workers = new_workers.unwrap_or(run.recorded.workers);
    let subject = |order: Order| {
        let is_fixed = order != Order::Shuffled;
        let (order, times) = (order.of(&times), Arc::clone(&times));
        let replay = run.replay(costs, "tasks.csv", times_table(order.iter().map(|&it| times[it])));
        Arc::new(Subject::Tasks { replay, times, order: is_fixed.then_some(order) })
    };
    let subjects = [Order::AsGiven, Order::LongestFirst, Order::Shuffled].map(subject);
    let trial = |chunking: Chunking, order: Order, workers: Option<u64>| {
        let (policy, params) = match chunking {
            Chunking::Fixed(1) => ("ss", Map::new()),
            Chunking::Fixed(size) => ("css", Map::from_iter([("chunk".to_owned(), size.into())])),
            Chunking::Varying => ("finish-time", Map::new()),
        };
        let setting = words(run.format, chunking, order);
        let mut overrides = vec![format!("policies=[{}]", chunking.policy())];
        if let Some(workers) = workers {
            overrides.push(format!("platform.clusters.0.nodes={workers}"));
        }
        overrides.extend(question.set.iter().cloned());
        let alternative =
            Alternative { policy: policy.to_owned(), params, setting, ..Alternative::default() };
        let subject = Arc::clone(&subjects[order as usize]);
        (Trial { alternative, subject, overrides, policy: 0 }, order, chunking)
    };

    let (mut recorded, ..) = trial(run.chunking, Order::AsGiven, new_workers.filter(|_| !is_suite));
    if run.chunking == Chunking::Varying {
        recorded.alternative.setting = "the recorded chunks".to_owned();
    }
    let first = recorded.values("makespan_s", 0..runs, progress)?;
    let measure = |trial: &Trial| {
        let values = trial.values("makespan_s", 0..runs, progress)?;
        Ok::<_, Diagnostic>(trial.alternative.clone().measured(&values, &first, Spread::OfOneRun))
    };
    let time_spent =
        recorded.load()?.trace(0).map(|it| breakdown::of_trace(&it, "waiting for a dispatch"));
    let baseline = recorded.alternative.clone().measured(&first, &first, Spread::OfOneRun);

    let mut study = if is_suite {
        let mut study = study_suite(run, &times, workers as usize, baseline, &first)?;
        // A deadline tries lists taken longest first, which the planned shards do no worse than.
        let (mut listed, ..) = trial(Chunking::Fixed(1), Order::LongestFirst, new_workers);
        listed.alternative.setting = "shards filled longest first".to_owned();
        study.trials.push(listed);
        study
    } else {
        // Without a cost of dispatch, a chunk could only be better by luck.
        let has_cost = costs.serial_s + costs.parallel_s > 0.0 || !question.set.is_empty();
        let sizes = if has_cost { chunk_sizes(times.len(), workers as usize) } else { vec![1] };
        let fixed = |order| sizes.iter().map(move |&size| (Chunking::Fixed(size), order));
        let settings = fixed(Order::AsGiven)
            .chain([(Chunking::Fixed(1), Order::LongestFirst)])
            .chain(fixed(Order::Shuffled).skip(1))
            .chain((run.format == Format::Table).then_some((Chunking::Varying, Order::AsGiven)))
            .filter(|&setting| setting != (run.chunking, Order::AsGiven));
        let candidates: Vec<_> = settings.map(|it| trial(it.0, it.1, new_workers)).collect();
        let finalists = finalists(candidates, progress)?;
        let measured = finalists.iter().map(|(trial, ..)| measure(trial));
        let alternatives = [Ok(baseline)].into_iter().chain(measured).collect::<Result<_, _>>()?;
        let mut advice = Advice::new("makespan_s", alternatives, WORTHWHILE);
        let best = finalists.iter().find(|it| it.0.alternative.setting == advice.best.setting);
        if let Some((_, order @ Order::LongestFirst, _)) = best {
            advice.order = vec![names(run, &order.of(&times))];
        }
        let (best, order) = best.map_or((&recorded, Order::AsGiven), |best| (&best.0, best.1));
        let nodes = |(pool, &(_, nodes)): (usize, &(f64, u64))| {
            format!("platform.clusters.{pool}.nodes={}", 2 * new_workers.unwrap_or(nodes))
        };
        // More workers call for smaller chunks.
        let size =
            best.alternative.params.get("chunk").and_then(|it| it.as_u64()).unwrap_or(0) as usize;
        let smaller = |by: usize| trial(Chunking::Fixed(size.div_ceil(by)), order, new_workers).0;
        let halved = if size > 1 { smaller(2) } else { best.clone() };
        let mut doubled =
            run.pools.iter().enumerate().map(nodes).fold(halved, |it, more| it.with(more));
        doubled.alternative.setting =
            format!("{}, on {}", doubled.alternative.setting, count(2 * workers, "worker"));
        advice.what_if.extend(measure(&doubled).ok());
        let others = finalists.iter().map(|it| &it.0).chain([&recorded]);
        let others = others.filter(|it| it.alternative.setting != best.alternative.setting);
        let smaller = [3, 9].into_iter().filter(|&by| size > by).map(smaller);
        Study { trials: [best].into_iter().chain(others).cloned().chain(smaller).collect(), advice }
    };
    let advice = &mut study.advice;
    if run.format != Format::Table {
        allow_for_start_up(advice, &times);
    }
    advice.time_spent = time_spent.unwrap_or_default();
    advice.sentences.insert(0, breakdown::sentence("the workers' time", &advice.time_spent));
    let longest =
        (0..times.len()).rev().max_by(|&a, &b| times[a].total_cmp(&times[b])).unwrap_or(0);
    let longest_s = times[longest] / run.pools[0].0;
    if advice.best.estimate.mean.is_some_and(|best_s| longest_s > 0.85 * best_s) {
        let (name, longest) = (&names(run, &[longest])[0], time(longest_s));
        advice.sentences.push(format!("To gain more, split `{name}`: it alone takes {longest}."));
    }
    if new_workers.is_some() && question.workers.is_none() {
        advice
            .sentences
            .push(format!("This is for {workers} workers; give --workers for another number."));
    }
    if run.format == Format::Parallel && advice.best.params.contains_key("chunk") {
        let caveat = "The command must take several arguments; multiply by any -N that it had.";
        advice.sentences.push(caveat.to_owned());
    }
    Ok(study)
}

/// Where each task is a process, its recorded time includes a start-up that a chunk pays only once.
/// That is at most the time of the shortest task, which bounds the further gain.
fn allow_for_start_up(advice: &mut Advice, times: &[f64]) {
    let shortest_s = times.iter().copied().fold(f64::INFINITY, f64::min);
    let share = shortest_s * times.len() as f64 / times.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let all = advice.alternatives.iter_mut().chain(&mut advice.what_if).chain([&mut advice.best]);
    for alternative in all {
        let size = alternative.params.get("chunk").and_then(|size| size.as_f64());
        if let Some((size, [_, high])) = size.zip(alternative.gain_range.as_mut()) {
            *high += (1.0 - *high) * share * (1.0 - 1.0 / size);
        }
    }
    if advice.best.params.contains_key("chunk") {
        advice.sentences.push(format!(
            "It gains more if a task's own time includes start-up, which may be up to {}.",
            time(shortest_s)
        ));
    }
}

/// The candidates that do best on the recorded times, the best in each order, and the simplest that
/// is about as good as any.
fn finalists(
    candidates: Vec<(Trial, Order, Chunking)>,
    progress: &Progress,
) -> Result<Vec<(Trial, Order, Chunking)>, Diagnostic> {
    let makespans = progress.each(&candidates, |(trial, ..)| {
        let report = trial.with("runs=1".to_owned()).load()?.run(&|_, _| {});
        Ok(report.results[0].mean("makespan_s").unwrap_or(f64::INFINITY))
    })?;
    let mut ranked: Vec<_> = (0..candidates.len()).collect();
    ranked.sort_by(|&a, &b| makespans[a].total_cmp(&makespans[b]));
    let family = |at: usize| (candidates[at].1, candidates[at].2 == Chunking::Varying);
    let least_s = makespans.iter().copied().fold(f64::INFINITY, f64::min);
    let simplest = makespans.iter().position(|&it| it <= least_s * (1.0 + WORTHWHILE));
    let is_kept = |at: usize| {
        simplest == Some(at)
            || ranked.iter().take(FINALISTS).any(|&other| other == at)
            || ranked.iter().find(|&&other| family(other) == family(at)) == Some(&at)
    };
    Ok((0..candidates.len()).filter(|&at| is_kept(at)).map(|at| candidates[at].clone()).collect())
}

fn study_suite(
    run: &TaskRun,
    times: &[f64],
    shard_count: usize,
    mut baseline: Alternative,
    first: &[Option<f64>],
) -> Result<Study, Diagnostic> {
    baseline.setting = format!("tests in turn, on {}", count(run.recorded.workers, "worker"));
    let alternative = |count_of_shards: usize| {
        let tests = shards::split(times, count_of_shards)?;
        let makespan = |run| Some(shards::makespan_s(&tests, &noisy(times, run)));
        let values: Vec<_> = (0..first.len()).map(makespan).collect();
        let setting = count(count_of_shards, "shard");
        let named = Alternative { policy: "best".to_owned(), setting, ..Alternative::default() };
        Ok::<_, Diagnostic>((named.measured(&values, first, Spread::OfOneRun), tests))
    };
    let (planned, tests) = alternative(shard_count)?;
    let mut advice = Advice::new("makespan_s", vec![baseline, planned], WORTHWHILE);
    advice.order = tests.iter().map(|tests| names(run, tests)).collect();
    if 2 * shard_count <= times.len() {
        advice.what_if.push(alternative(2 * shard_count)?.0);
    }
    advice
        .sentences
        .push("Each shard also pays its own start-up, which is not counted.".to_owned());
    Ok(Study { advice, trials: Vec::new() })
}

/// The tasks' names, or their places in the input if they have none.
fn names(run: &TaskRun, tasks: &[usize]) -> Vec<String> {
    let name = |&task: &usize| match &run.tasks[task].0 {
        name if name.is_empty() => format!("task {}", task + 1),
        name => name.clone(),
    };
    tasks.iter().map(name).collect()
}
