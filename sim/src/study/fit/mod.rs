//! From the logs of real runs to a scenario that replays them, and how well it does.
//!
//! ```
//! use std::collections::BTreeMap;
//! use gridsched::fit::{Question, fit};
//!
//! let log = "task,start,time,worker\na,0,4,w1\nb,0,9,w2\nc,5,6,w1\n";
//! let files = BTreeMap::from([("run.csv".to_owned(), log.to_owned())]);
//! let mut question = Question::default();
//! question.logs.push("run.csv".to_owned());
//! let fitted = fit(&question, &files, &|_done, _total| {})?;
//! assert_eq!(fitted.runs[0].recorded_s, Some(11.0));
//! assert_eq!(fitted.parameters["dispatch_cost_s"], 1.0);
//! # Ok::<(), gridsched::Diagnostic>(())
//! ```

mod dot;
mod regression;
pub(crate) mod tasks;
pub(crate) mod workflow;
pub(crate) mod written;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::tasks::TaskRun;
use self::workflow::WorkflowRun;
use self::written::Written;
use super::progress::Progress;
use super::run::reading::{Reading, Record, read};
use super::statistics::{count, median, short};
use crate::base::formats::log::{Format, ReadOptions};
use crate::base::trace::Trace;
use crate::{Diagnostic, Files};

/// Tasks that take this many times as long in one run as in another have changed.
pub(crate) const SLOWER: f64 = 1.1;
/// The most values that a search for the least size tries.
pub(crate) const MAX_SIZES: u64 = 10_000;

/// Which logs to fit. As JSON, its keys are the options of `gridsched fit`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Question {
    /// The paths of the logs to fit to. The scenario replays the first.
    pub logs: Vec<String>,
    /// The paths of logs that are only predicted.
    pub check: Vec<String>,
    /// The path of what `snakemake --dag` prints, for logs that are folders of its benchmarks.
    pub dag: Option<String>,
    /// How many workers or cores the runs had, where a log does not show it.
    pub workers: Option<u32>,
    /// The heading or number of the column of run times.
    pub column: Option<String>,
    /// The unit of run times that are bare numbers.
    pub unit: Option<String>,
    /// What the names of the scenario's files start with; by default `fit`.
    pub name: Option<String>,
}

/// A fitted scenario. As JSON, it is what `gridsched fit --json` prints.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Fit {
    /// The version of this format.
    pub version: u32,
    /// The scenario's kind.
    pub kind: &'static str,
    /// In the order given, the fitted ones first.
    pub runs: Vec<Run>,
    /// What was worked out. Names end in their unit.
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, unknown>"))]
    pub parameters: Map<String, Value>,
    /// The same in sentences.
    pub findings: Vec<String>,
    /// What the logs cannot determine, and what was assumed in its place.
    pub undetermined: Vec<String>,
    /// The median relative error on the checked runs.
    pub check_error: Option<f64>,
    /// The median relative error on a fitted run when only the others are fitted to.
    pub leave_one_out_error: Option<f64>,
    /// How the logs were read, and what was left out.
    pub warnings: Vec<String>,
    /// The TOML text of the scenario.
    pub scenario: String,
    /// The files that the scenario names, by path.
    #[serde(skip)]
    pub files: BTreeMap<String, String>,
    /// The sizes among which the page looks for the least that meets a deadline.
    #[doc(hidden)]
    #[serde(skip)]
    pub sizes: Sizes,
}

/// The sizes of a platform that are worth trying.
#[doc(hidden)]
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Sizes {
    /// As for `--vary`.
    vary: String,
    /// What is counted, in the plural.
    noun: &'static str,
}

impl Sizes {
    fn new(noun: &'static str, key: &str, least: u64, most: u64) -> Self {
        let most = most.clamp(least, least + MAX_SIZES - 1);
        Self { vary: format!("{key}={least}..{most}"), noun }
    }
}

/// A recorded run beside its simulation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Run {
    /// The path of its log.
    pub file: String,
    /// Whether the parameters were fitted to it.
    pub fitted: bool,
    /// How long it took, if the log shows that.
    pub recorded_s: Option<f64>,
    /// How long its simulation takes; none if that does not finish.
    pub simulated_s: Option<f64>,
    /// `simulated_s` over `recorded_s`, less 1.
    pub error: Option<f64>,
    /// How many tasks it has.
    pub tasks: usize,
    /// Its workers, or for a workflow its cores.
    pub workers: u64,
    #[serde(skip)]
    pub(crate) written: Written,
    #[serde(skip)]
    record: Arc<Record>,
}

impl Run {
    /// What the log records, for a Gantt chart. There is none if it has no start times.
    pub fn recorded_trace(&self) -> Option<Trace> {
        self.record.run.trace(&[])
    }

    /// The simulation of the run, for a Gantt chart.
    pub fn simulated_trace(&self) -> Option<Trace> {
        let mut trace = self.written.load(&[]).ok()?.trace(0)?;
        trace.label = "simulated".to_owned();
        Some(trace)
    }
}

/// Fits a scenario to logs. After each simulation, `progress` is told how many are done and how
/// many there are.
///
/// # Errors
/// A log that cannot be read, or logs of which some are workflows and some are not.
pub fn fit(
    question: &Question,
    files: &dyn Files,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Fit, Diagnostic> {
    if question.logs.is_empty() {
        return Err(Diagnostic::new("there is no log to fit to").help("name at least one"));
    }
    let options = ReadOptions { column: question.column.clone(), unit: question.unit.clone() };
    let reading = Reading { options, dag: question.dag.as_deref(), workers: question.workers };
    let first_runs = |paths: &[String]| {
        let records = reading.records(paths.iter().map(|path| read(files, path)), files)?;
        Ok::<_, Diagnostic>(Vec::from_iter(
            records.into_iter().flat_map(|runs| runs.into_iter().next()).map(Arc::new),
        ))
    };
    let (fitted, checked) = (first_runs(&question.logs)?, first_runs(&question.check)?);
    let logs = Logs {
        all: &[&fitted[..], &checked].concat(),
        fitted: fitted.len(),
        name: question.name.as_deref(),
    };
    Ok(logs.fit(&Progress::new(progress))?.0)
}

/// The runs of a fit.
pub(crate) struct Logs<'r> {
    pub(crate) all: &'r [Arc<Record>],
    /// How many of them are fitted to. The rest are only predicted.
    pub(crate) fitted: usize,
    /// What the names of the scenario's files start with.
    pub(crate) name: Option<&'r str>,
}

/// The first run, from which other scenarios can be written.
pub(crate) enum Fitted {
    Tasks(TaskRun, tasks::Costs),
    Workflow(WorkflowRun, workflow::Costs),
}

impl Logs<'_> {
    pub(crate) fn fit(&self, progress: &Progress) -> Result<(Fit, Fitted), Diagnostic> {
        let first = &self.all[0].run.log;
        for log in self.all.iter().map(|record| &record.run.log) {
            if log.entries.is_empty() {
                let message =
                    format!("{}: all of its tasks are cached, so it records no run", log.name);
                return Err(
                    Diagnostic::new(message).help("give the log of the run that computed them")
                );
            }
            if (log.format == Format::WfCommons) != (first.format == Format::WfCommons) {
                let message = format!("{} and {} are not runs of one kind", first.name, log.name);
                return Err(
                    Diagnostic::new(message).help("fit WfFormat files apart from other logs")
                );
            }
        }
        let mut fit = Fit {
            version: 1,
            kind: "",
            runs: Vec::new(),
            parameters: Map::new(),
            findings: Vec::new(),
            undetermined: Vec::new(),
            check_error: None,
            leave_one_out_error: None,
            warnings: self.all.iter().flat_map(|record| record.run.log.notes()).collect(),
            scenario: String::new(),
            files: BTreeMap::new(),
            sizes: Sizes::default(),
        };
        // A checked run of the same tasks is predicted from their times in the first run.
        let slowdown = |(place, record): (usize, &Arc<Record>)| {
            (place > 0 && first.format != Format::WfCommons)
                .then(|| record.slowdown_from(&self.all[0]))
                .flatten()
        };
        let slowdowns: Vec<_> = self.all.iter().enumerate().map(slowdown).collect();
        let scale = |place: usize| {
            slowdowns[place].filter(|_| place >= self.fitted).map_or(1.0, f64::recip)
        };
        let records =
            self.all.iter().enumerate().map(|(place, record)| (Arc::clone(record), scale(place)));
        let fitted = if self.all.iter().any(|record| record.workers.is_none()) {
            let run = |(record, scale)| WorkflowRun::new(record, scale, self, &mut fit.warnings);
            let mut runs = records.map(run).collect::<Result<Vec<_>, _>>()?;
            let costs = workflow::fit(&runs, self, progress, &mut fit)?;
            Fitted::Workflow(runs.swap_remove(0), costs)
        } else {
            let run = |(record, scale)| TaskRun::new(record, scale, &mut fit.warnings);
            let mut runs = records.map(run).collect::<Result<Vec<_>, _>>()?;
            let costs = tasks::fit(&runs, self, progress, &mut fit)?;
            Fitted::Tasks(runs.swap_remove(0), costs)
        };
        self.describe_slowdowns(&slowdowns, &mut fit);
        let checked = fit.runs.iter().filter(|run| !run.fitted);
        fit.check_error = median_size(checked.filter_map(|run| run.error));
        let Written { text, data_name, data, .. } = fit.runs[0].written.clone();
        fit.scenario = text;
        fit.files.insert(data_name, data.to_string());
        Ok((fit, fitted))
    }

    /// Says whether the same tasks took longer where more of them ran at once.
    fn describe_slowdowns(&self, slowdowns: &[Option<f64>], fit: &mut Fit) {
        let mut is_known = false;
        for (record, slowdown) in self.all.iter().zip(slowdowns) {
            let Some((slowdown, (own, first))) =
                slowdown.zip(record.peak().zip(self.all[0].peak()))
            else {
                continue;
            };
            is_known |= own != first;
            let has_changed = slowdown.max(slowdown.recip()) > SLOWER;
            let (own_workers, name) = (count(own, "worker"), &record.run.log.name);
            fit.findings.extend(match (has_changed, own == first) {
                (false, true) => None,
                (false, false) => Some(format!("The same tasks take as long on {own_workers} as on {first}.")),
                (true, false) if (slowdown > 1.0) == (own > first) => Some(format!(
                    "Tasks slow each other down: on {own_workers} they take {} times as long as on {first}. \
                     The scenario lacks that, and holds only for {first}.",
                    short(slowdown)
                )),
                (true, _) => Some(format!("In {name} the same tasks take {} times as long.", short(slowdown))),
            });
        }
        let reason = "Whether tasks slow each other down: each is taken to keep its time on any number of workers.";
        fit.undetermined.extend((!is_known).then(|| reason.to_owned()));
    }

    fn data_name(&self, extension: &str) -> String {
        format!("{}.tasks.{extension}", self.name.unwrap_or("fit"))
    }
}

fn relative_error(simulated_s: Option<f64>, recorded_s: Option<f64>) -> Option<f64> {
    Some(simulated_s? / recorded_s? - 1.0).filter(|error| error.is_finite())
}

fn median_size(errors: impl Iterator<Item = f64>) -> Option<f64> {
    median(errors.map(f64::abs))
}

/// How long a run took from its first start, which is what a scenario replays.
fn recorded_s(record: &Record) -> Option<f64> {
    let first_start_s = record.run.jobs.iter().map(|job| job.start_s).fold(f64::INFINITY, f64::min);
    record.run.wall_s.map(|wall_s| crate::base::numbers::rounded(wall_s - first_start_s))
}

impl Fit {
    /// Simulates the scenario of each of `logs`, and adds the runs. Each scenario comes with its
    /// numbers of tasks and of workers or cores.
    fn add_runs(
        &mut self,
        logs: &Logs,
        scenarios: Vec<(Written, usize, u64)>,
        progress: &Progress,
    ) -> Result<(), Diagnostic> {
        let simulated = progress.each(&scenarios, |(written, ..)| written.makespan_s())?;
        for ((record, (written, tasks, workers)), (simulated_s, warnings)) in
            logs.all.iter().zip(scenarios).zip(simulated)
        {
            let (file, recorded_s) = (record.run.log.name.clone(), recorded_s(record));
            self.warnings.extend(warnings.iter().map(|it| format!("{file}, simulated: {it}")));
            self.runs.push(Run {
                file,
                fitted: self.runs.len() < logs.fitted,
                recorded_s,
                simulated_s,
                error: relative_error(simulated_s, recorded_s),
                tasks,
                workers,
                written,
                record: Arc::clone(record),
            });
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.parameters.insert(name.to_owned(), value.into());
    }
}
