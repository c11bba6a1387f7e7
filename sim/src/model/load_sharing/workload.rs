//! The `[workload]` table.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::tasks::{Tasks, Work, running_totals};
use crate::Diagnostic;
use crate::base::document::Document;
use crate::base::formats::log::{Log, ReadOptions};
use crate::base::formats::units::{Bytes, Fraction, Seconds, Speed};
use crate::base::random::Streams;
use crate::platform::Platform;

const MAX_TASKS: u64 = 1_000_000_000;
/// A listed task takes 8 bytes in every run under way.
const MAX_RANDOM_TASKS: u64 = 50_000_000;

/// The tasks: generated, or with run times from a file.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WorkloadSpec {
    /// How many tasks to generate.
    #[schemars(range(max = MAX_TASKS))]
    tasks: Option<u64>,
    /// A log or a table of run times, in place of generated tasks.
    file: Option<String>,
    /// The heading or number of the file's column of run times, if its headings do not tell.
    column: Option<String>,
    /// The unit of the file's run times, such as "ms", if its headings do not tell.
    unit: Option<String>,
    /// How the work varies from the first task to the last.
    #[serde(default)]
    pattern: Pattern,
    /// The mean time of a task at the reference speed.
    #[serde(default = "one_second")]
    mean_work: Seconds,
    /// How far the first and last task of a ramp are from the mean, as a fraction of it.
    #[serde(default = "half")]
    ramp: Fraction,
    /// The speed that task times refer to. By default 1, or the median core's in a SimGrid file.
    reference_speed: Option<Speed>,
    /// The data sent with each task.
    #[serde(default = "hundred_bytes")]
    bytes_per_task: Bytes,
    /// The size of a request or a report.
    #[serde(default)]
    request_bytes: Bytes,
    /// Whether each run takes the tasks in a random order of its own.
    #[serde(default)]
    shuffle: bool,
    /// A file with an estimate of each task's time, such as an earlier run's. The longest then go first.
    estimates: Option<String>,
    /// In place of that file, estimates that are off by a log-normal factor with this sigma. 0 is exact.
    estimate_error: Option<f64>,
    /// Tasks that arrive over time. By default all are there at the start.
    arrivals: Option<Arrivals>,
    /// Tasks that fail at their end each time, and their chunk with them. They count from 0.
    #[serde(default)]
    failing: Vec<u64>,
}

/// Tasks arrive in batches, the first at the start.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Arrivals {
    /// How many arrive at once.
    pub(super) tasks: u64,
    /// The time from one batch to the next.
    pub(super) every: Seconds,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Pattern {
    #[default]
    Uniform,
    Increasing,
    Decreasing,
    Random,
}

fn one_second() -> Seconds {
    Seconds(1.0)
}

fn half() -> Fraction {
    Fraction(0.5)
}

fn hundred_bytes() -> Bytes {
    Bytes(100.0)
}

/// Work here is in the platform's unit: seconds times the reference speed.
pub(super) struct Workload {
    pub(super) tasks: u64,
    pub(super) mean_work: f64,
    pub(super) reference_speed: f64,
    pub(super) bytes_per_task: f64,
    pub(super) request_bytes: f64,
    pub(super) arrivals: Option<Arrivals>,
    pub(super) failing: BTreeSet<u64>,
    /// By task, if a file names them and they keep its order.
    pub(super) names: Vec<String>,
    shape: Shape,
    shuffle: bool,
    estimates: Option<Estimates>,
}

enum Estimates {
    Given(Vec<f64>),
    OffBy { sigma: f64 },
}

enum Shape {
    /// Linear, from `1 - slope` times the mean to `1 + slope` times.
    Ramp { slope: f64 },
    /// Exponential, and scaled so that every run has the same total.
    Random,
    /// The work before each task, and then the total.
    Measured(Vec<f64>),
}

impl WorkloadSpec {
    pub(super) fn check(
        &self,
        document: &Document,
        platform: &Platform,
        notes: &mut Vec<String>,
    ) -> Result<Workload, Diagnostic> {
        let options = ReadOptions::of_workload(document, &self.column, &self.unit)?;
        let reference_speed =
            self.reference_speed.map_or_else(|| platform.reference_speed(), |s| s.0);
        let mut names = Vec::new();
        let (tasks, mean_work, shape) = match (&self.file, self.tasks) {
            (Some(name), _) => {
                let (times, log) = read_log(document, name, &options, notes)?;
                let before = running_totals(times.iter().map(|time| time * reference_speed));
                if !self.shuffle && log.entries.iter().any(|entry| !entry.task.is_empty()) {
                    names.extend(log.entries.into_iter().map(|entry| entry.task));
                }
                let tasks = before.len() - 1;
                (tasks as u64, before[tasks] / tasks as f64, Shape::Measured(before))
            }
            (None, Some(tasks)) => {
                let (shape, most) = match self.pattern {
                    Pattern::Uniform => (Shape::Ramp { slope: 0.0 }, MAX_TASKS),
                    Pattern::Increasing => (Shape::Ramp { slope: self.ramp.0 }, MAX_TASKS),
                    Pattern::Decreasing => (Shape::Ramp { slope: -self.ramp.0 }, MAX_TASKS),
                    Pattern::Random => (Shape::Random, MAX_RANDOM_TASKS),
                };
                (
                    document.within("workload.tasks", tasks, 0..=most)?,
                    self.mean_work.0 * reference_speed,
                    shape,
                )
            }
            (None, None) => {
                let help = r#"add `tasks = 1000`, or `file = "times.csv"`"#;
                return Err(document.error("workload", "the workload has no tasks").help(help));
            }
        };
        let (bytes_per_task, request_bytes) = (self.bytes_per_task.0, self.request_bytes.0);
        let (arrivals, shuffle, estimates) =
            (self.arrivals, self.shuffle, self.estimates(document, tasks, notes)?);
        if shuffle || estimates.is_some() {
            document.within("workload.tasks", tasks, 0..=MAX_RANDOM_TASKS)?;
        }
        arrivals
            .map(|it| document.within("workload.arrivals.tasks", it.tasks, 1..=MAX_TASKS))
            .transpose()?;
        if let Some(place) = self.failing.iter().position(|&task| task >= tasks) {
            let message = format!("there is no task {}", self.failing[place]);
            let fault = document.error(&format!("workload.failing.{place}"), message);
            return Err(fault.help(format!("the {tasks} tasks count from 0")));
        }
        Ok(Workload {
            tasks,
            mean_work,
            reference_speed,
            bytes_per_task,
            request_bytes,
            arrivals,
            failing: self.failing.iter().copied().collect(),
            names,
            shape,
            shuffle,
            estimates,
        })
    }

    fn estimates(
        &self,
        document: &Document,
        tasks: u64,
        notes: &mut Vec<String>,
    ) -> Result<Option<Estimates>, Diagnostic> {
        const PATH: &str = "workload.estimates";
        Ok(match (&self.estimates, self.estimate_error) {
            (None, None) => None,
            (None, Some(sigma)) => Some(Estimates::OffBy {
                sigma: document.within("workload.estimate_error", sigma, 0.0..=10.0)?,
            }),
            (Some(name), None) => {
                let log = Log::read(&document.file(PATH, name)?, &ReadOptions::default());
                let mut log = log.map_err(|fault| document.locate(PATH, fault))?;
                let times = log.successful_times()?;
                notes.extend(log.notes());
                if times.len() as u64 != tasks {
                    let message = format!("there are {} estimates for {tasks} tasks", times.len());
                    return Err(document
                        .error(PATH, message)
                        .help("give a row for each task, in the same order"));
                }
                Some(Estimates::Given(times))
            }
            (Some(_), Some(_)) => {
                let message = "`workload.estimates` cannot be used with `workload.estimate_error`";
                return Err(document.error(PATH, message).help("remove one of the two"));
            }
        })
    }
}

/// The times of the tasks that succeeded, and the log with only those.
fn read_log(
    document: &Document,
    name: &str,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<(Vec<f64>, Log), Diagnostic> {
    let generated = ["workload.tasks", "workload.pattern", "workload.mean_work", "workload.ramp"];
    if let Some(path) = generated.into_iter().find(|path| document.has(path)) {
        let message = format!("`{path}` cannot be used with `workload.file`");
        return Err(document.error(path, message).help("remove one of the two"));
    }
    let source = document.file("workload.file", name)?;
    let mut log = Log::read(&source, options).map_err(|e| document.locate("workload.file", e))?;
    let times = log.successful_times()?;
    notes.extend(log.notes());
    Ok((times, log))
}

impl Workload {
    /// The bytes that a run holds for each task. A ramp is a formula, and takes none.
    pub(super) fn memory_per_task(&self) -> u64 {
        let is_listed = matches!(self.shape, Shape::Random) || self.shuffle;
        if self.estimates.is_some() { 80 } else { 24 * u64::from(is_listed) }
    }

    pub(super) fn total_work(&self) -> f64 {
        self.mean_work * self.tasks as f64
    }

    /// The work of the longest task, unless that differs from run to run.
    pub(super) fn longest(&self) -> Option<f64> {
        match &self.shape {
            Shape::Ramp { slope } => {
                Some(self.mean_work * (1.0 + slope.abs() * (1.0 - 1.0 / self.tasks as f64)))
            }
            Shape::Random => None,
            Shape::Measured(before) => before.windows(2).map(|it| it[1] - it[0]).reduce(f64::max),
        }
    }

    /// The standard deviation of a task's work.
    pub(super) fn deviation(&self) -> f64 {
        match &self.shape {
            Shape::Ramp { slope } => self.mean_work * slope.abs() / libm::sqrt(3.0),
            Shape::Random => self.mean_work,
            Shape::Measured(before) => {
                let offsets = before.windows(2).map(|pair| pair[1] - pair[0] - self.mean_work);
                libm::sqrt(offsets.map(|offset| offset * offset).sum::<f64>() / self.tasks as f64)
            }
        }
    }

    pub(super) fn draw(&self, streams: Streams) -> Tasks<'_> {
        let mut tasks =
            Tasks { work: self.draw_work(streams), estimates: None, failing: self.failing.clone() };
        tasks.estimates = self.estimates.as_ref().map(|estimates| match estimates {
            Estimates::Given(times) => times.clone(),
            Estimates::OffBy { sigma } => {
                let mut random = streams.stream("estimates", 0);
                tasks
                    .each_work(self.tasks)
                    .map(|work| work * libm::exp(sigma * random.normal()))
                    .collect()
            }
        });
        if self.shuffle || self.estimates.is_some() {
            tasks.list(self.tasks, self.shuffle.then(|| streams.stream("task order", 0)));
        }
        tasks
    }

    fn draw_work(&self, streams: Streams) -> Work<'_> {
        match &self.shape {
            Shape::Ramp { slope } => Work::Ramp {
                first_work: self.mean_work * (1.0 - slope),
                half_step: self.mean_work * slope / self.tasks.max(1) as f64,
            },
            Shape::Random => {
                let mut random = streams.stream("task work", 0);
                let mut before = running_totals((0..self.tasks).map(|_| random.exponential(1.0)));
                let scale = self.total_work() / before[self.tasks as usize];
                before.iter_mut().skip(1).for_each(|work| *work *= scale);
                Work::Summed(before.into())
            }
            Shape::Measured(before) => Work::Summed(before.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn works(shape: Shape) -> Vec<f64> {
        let (reference_speed, bytes_per_task, request_bytes) = (1.0, 0.0, 0.0);
        let workload = Workload {
            tasks: 4,
            mean_work: 8.0,
            reference_speed,
            bytes_per_task,
            request_bytes,
            shape,
            arrivals: None,
            failing: BTreeSet::new(),
            names: Vec::new(),
            shuffle: false,
            estimates: None,
        };
        let tasks = workload.draw(Streams { seed: 1, run: 0 });
        assert!((tasks.work(0..4) - 32.0).abs() < 1e-12);
        (0..4).map(|task| tasks.work(task..task + 1)).collect()
    }

    #[test]
    fn every_pattern_has_the_same_total() {
        assert_eq!(works(Shape::Ramp { slope: 0.0 }), [8.0; 4]);
        // The line from 4 to 12, at the middle of each quarter.
        assert_eq!(works(Shape::Ramp { slope: 0.5 }), [5.0, 7.0, 9.0, 11.0]);
        assert_eq!(works(Shape::Ramp { slope: -1.0 }), [14.0, 10.0, 6.0, 2.0]);
        assert!(works(Shape::Random).iter().all(|&work| work > 0.0 && work != 8.0));
    }
}
