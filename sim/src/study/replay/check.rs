//! Whether a replay agrees with its run, task by task.

use serde::Serialize;

use super::Model;
use super::schedule::Schedule;
use crate::base::formats::log::Format;
use crate::base::trace::Trace;
use crate::study::run::capacity::Bound;
use crate::study::run::reading::Record;
use crate::study::run::{Job, Run, Style};
use crate::study::statistics::{mean, most, percent, time};

const MOST_ERROR: f64 = 0.1;
/// The mean start error of a replay that is uniformly too fast or too slow by `MOST_ERROR`.
const MOST_START_ERROR: f64 = MOST_ERROR / 2.0;

/// How well the replay of a log agrees with it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "ReplayCheck"))]
pub struct Replay {
    /// Whether it agrees well enough for a gain to be promised.
    pub trusted: bool,
    /// Its makespan over the wall time, less 1.
    pub error: Option<f64>,
    /// The mean distance of a task's start from the recorded one, over the wall time.
    pub start_error: Option<f64>,
    /// How long it takes.
    pub makespan_s: Option<f64>,
}

#[derive(Debug)]
pub(crate) struct Checked {
    pub(crate) replay: Replay,
    /// Says how well it agrees, and what is missing if it does not.
    pub(crate) sentences: Vec<String>,
    schedule: Schedule,
    speeds: Vec<f64>,
    times_s: Vec<f64>,
}

pub(crate) fn check(record: &Record, model: &Model, times_s: &[f64]) -> Checked {
    let run = &record.run;
    let mut schedule = if run.sittings.resumed_s.is_empty() {
        model.schedule(times_s)
    } else {
        let mut paused = model.clone();
        for (task, job) in paused.tasks.iter_mut().zip(&run.jobs) {
            task.release_s = task.release_s.max(run.sittings.start_before_s(job.begin_s()));
        }
        paused.schedule(times_s)
    };
    // Without submission times, the log does not show how long its first dispatch took.
    if run.jobs.iter().all(|job| job.submit_s.is_none()) {
        let first_s =
            schedule.starts_s[..run.jobs.len()].iter().copied().fold(f64::INFINITY, f64::min);
        schedule
            .starts_s
            .iter_mut()
            .chain([&mut schedule.makespan_s])
            .for_each(|time_s| *time_s -= first_s);
    }
    let makespan_s = Some(schedule.makespan_s).filter(|it| it.is_finite());
    let wall_s = run.wall_s.filter(|&wall_s| wall_s > 0.0);
    let distances_s =
        run.jobs.iter().zip(&schedule.starts_s).map(|(job, start_s)| (job.start_s - start_s).abs());
    let error = makespan_s.zip(wall_s).map(|(makespan_s, wall_s)| makespan_s / wall_s - 1.0);
    let start_error = mean(distances_s)
        .zip(wall_s)
        .filter(|_| run.is_dated)
        .map(|(mean_s, wall_s)| mean_s / wall_s);
    let agrees = error.is_some_and(|it| it.abs() <= MOST_ERROR)
        && start_error.is_some_and(|it| it <= MOST_START_ERROR);
    let has_unlogged_time =
        run.style == Style::Pool && record.workers.as_ref().is_some_and(|it| it.has_unlogged_time);
    let replay = Replay { trusted: agrees && !has_unlogged_time, error, start_error, makespan_s };
    Checked {
        sentences: sentences(record, &replay),
        replay,
        schedule,
        speeds: model.speeds.clone(),
        times_s: times_s.to_vec(),
    }
}

impl Checked {
    /// The replay of a test report, which has no start times. On one worker the tests' times add up
    /// to the run, and what is left over is start-up. On several, the makespan alone can be checked.
    pub(crate) fn of_suite(record: &Record) -> Self {
        let run = &record.run;
        let workers = record.workers.as_ref().map_or(1, |it| it.count()) as f64;
        let mut types_s = run.log.setup_s.clone();
        types_s.resize(run.kinds(), 0.0);
        run.jobs.iter().for_each(|job| types_s[job.kind as usize] += job.seconds());
        let (wall_s, even_s) = (run.wall_s.unwrap_or(0.0), types_s.iter().sum::<f64>() / workers);
        // The runner may have spread tests, or kept those of a type together.
        let ways_s = [even_s, even_s.max(most(types_s))];
        let makespan_s = if (ways_s[0] - wall_s).abs() <= (ways_s[1] - wall_s).abs() {
            ways_s[0]
        } else {
            ways_s[1]
        };
        let error = Some(makespan_s / wall_s - 1.0).filter(|error| error.is_finite());
        let trusted =
            error.is_some_and(|error| error.abs() <= MOST_ERROR || workers == 1.0 && error < 0.0);
        let replay = Replay { trusted, error, start_error: None, makespan_s: Some(makespan_s) };
        let doubt = format!(
            "The report has no start times, and its tests do not explain its length, so no gain is promised. Log it with {}.",
            run.log.format.fuller_log()
        );
        let (model, times_s) = Model::of(record);
        let sentences = Vec::from_iter((!trusted).then_some(doubt));
        Self { replay, sentences, schedule: model.schedule(&times_s), speeds: Vec::new(), times_s }
    }

    pub(crate) fn trace(&self, run: &Run, kinds: &[u32]) -> Option<Trace> {
        let Schedule { starts_s, hosts, .. } = &self.schedule;
        let are_named = hosts.iter().any(|&host| host > 0) && run.is_dated;
        let job = |(number, job): (usize, &Job)| {
            let seconds =
                self.times_s[number] / self.speeds.get(hosts[number] as usize).unwrap_or(&1.0);
            let start_s = starts_s[number].max(0.0);
            Job {
                host: hosts[number],
                submit_s: None,
                start_s,
                end_s: start_s + seconds,
                ..job.clone()
            }
        };
        let jobs: Vec<_> = run.jobs.iter().enumerate().map(job).collect();
        self.replay.makespan_s.map(|_| run.draw("replayed", &jobs, are_named, kinds))
    }
}

fn sentences(record: &Record, replay: &Replay) -> Vec<String> {
    let Some(makespan) = replay.makespan_s.map(time) else {
        return vec!["The replay does not finish, so no gain is promised.".to_owned()];
    };
    if record.run.wall_s.is_none() && record.workers.as_ref().is_some_and(|it| !it.are_known) {
        let fields = record.run.log.format.fuller_log();
        return vec![format!(
            "With no start times there is no replay to trust, so no gain is promised. Log the run with {fields}."
        )];
    }
    let signed =
        |error: f64| format!("{}{}", if error >= 0.005 { "+" } else { "" }, percent(error));
    let mut figures = format!("takes {makespan}");
    figures.extend(replay.error.map(|error| format!(" ({})", signed(error))));
    figures.extend(
        replay
            .start_error
            .map(|it| format!(", and its starts are off by {} of the run", percent(it))),
    );
    if replay.trusted {
        return vec![format!("The replay {figures}, so it is trusted.")];
    }
    let (missing, is_loggable) = missing(record);
    let mut sentences = vec![format!(
        "The replay {figures}. It is not trusted, so no gain is promised: {missing}."
    )];
    sentences.extend(
        is_loggable.then(|| format!("Log the run with {}.", record.run.log.format.fuller_log())),
    );
    sentences
}

/// What the replay lacks, and whether the tool could log that.
fn missing(record: &Record) -> (&'static str, bool) {
    let (run, format) = (&record.run, record.run.log.format);
    let Some(waits) = &record.waits else {
        return ("the log has no start times to check it against", true);
    };
    let lacks_hosts = run.log.workers.list.is_empty() && format != Format::SnakemakeLog;
    let lacks_memory = run.jobs.iter().all(|job| job.memory_bytes == 0.0)
        && matches!(format, Format::Nextflow | Format::Sacct);
    match run.style {
        Style::Pool if run.log.missing > 0 => ("some jobs have no row", false),
        Style::Pool if record.workers.as_ref().is_some_and(|it| it.has_unlogged_time) => {
            ("it cannot tell what happened in the gaps", format == Format::Parallel)
        }
        Style::Pool => ("the tasks did not simply go to whichever worker was free", false),
        _ if !run.has_requests() => ("the log lacks what each task asked for", true),
        _ if waits.capacity.bound == Bound::Outside
            && run.jobs.iter().any(|it| it.start_s - it.begin_s() > super::MOST_LATENCY_S) =>
        {
            ("tasks waited for a queue whose other jobs are not in the log", false)
        }
        _ if run.rounding_s > 0.0
            && most(run.jobs.iter().map(Job::seconds)) <= 10.0 * run.rounding_s =>
        {
            ("the tasks are too short for times that are rounded so far", false)
        }
        _ if lacks_hosts => ("the log lacks where each task ran", true),
        _ if lacks_memory => ("the log lacks the memory that each task asked for", true),
        _ => (
            "tasks waited for something that the log does not show, such as other people's jobs",
            false,
        ),
    }
}
