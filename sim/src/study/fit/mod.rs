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

mod dispatch;
mod graph;
mod regression;
pub(crate) mod replay;
mod speeds;
pub(crate) mod statistics;
pub(crate) mod tasks;
mod timeline;
pub(crate) mod workflow;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::replay::{Progress, Replay};
use self::statistics::quantile;
use self::tasks::TaskRun;
use self::timeline::Timeline;
use self::workflow::WorkflowRun;
use crate::base::formats::log::{Format, Log, ReadOptions};
use crate::base::trace::Trace;
use crate::platform::MAX_CORES;
use crate::{Diagnostic, Files, Source};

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
    pub(crate) replay: Replay,
    #[serde(skip)]
    timeline: Option<Arc<Timeline>>,
}

impl Run {
    /// What the log records, for a Gantt chart. There is none if it has no start times.
    pub fn recorded_trace(&self) -> Option<Trace> {
        self.timeline.as_deref().map(Timeline::trace)
    }

    /// The simulation of the run, for a Gantt chart.
    pub fn simulated_trace(&self) -> Option<Trace> {
        let mut trace = self.replay.load(&[]).ok()?.trace(0)?;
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
    Ok(fit_model(question, files, &Progress::new(progress))?.0)
}

/// The first run, with all that advice on it needs.
pub(crate) enum Model {
    Tasks(Box<TaskRun>, tasks::Costs),
    Workflow(Box<WorkflowRun>, workflow::Costs),
}

pub(crate) fn fit_model(
    question: &Question,
    files: &dyn Files,
    progress: &Progress,
) -> Result<(Fit, Model), Diagnostic> {
    if question.logs.is_empty() {
        return Err(Diagnostic::new("there is no log to fit to").help("name at least one"));
    }
    if question.workers.is_some_and(|workers| !(1..=MAX_CORES).contains(&workers.into())) {
        let help = format!("give a value from 1 to {MAX_CORES}");
        return Err(Diagnostic::new("--workers is out of range").help(help));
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
        warnings: Vec::new(),
        scenario: String::new(),
        files: BTreeMap::new(),
        sizes: Sizes::default(),
    };
    let options = ReadOptions { column: question.column.clone(), unit: question.unit.clone() };
    let mut logs = Vec::new();
    for path in question.logs.iter().chain(&question.check) {
        let source = read(files, path)?;
        let log = Log::read(&source, &options)?;
        log.require_entries()?;
        logs.push((log, source));
    }
    let is_recorded_graph = |(log, _): &(Log, Source)| log.format == Format::WfCommons;
    if let Some((other, _)) =
        logs.iter().find(|it| is_recorded_graph(it) != is_recorded_graph(&logs[0]))
    {
        let message = format!("{} and {} are not runs of one kind", logs[0].0.name, other.name);
        return Err(Diagnostic::new(message).help("fit WfFormat files apart from other logs"));
    }
    let model = if question.dag.is_some() || logs.iter().any(|(log, _)| graph::is_workflow(log)) {
        let dag = question.dag.as_deref().map(|path| read(files, path)).transpose()?;
        let mut runs = Vec::new();
        for (log, source) in logs {
            runs.push(WorkflowRun::new(log, source, dag.as_ref(), question, &mut fit.warnings)?);
        }
        let costs = workflow::fit(&runs, question, progress, &mut fit)?;
        Model::Workflow(Box::new(runs.swap_remove(0)), costs)
    } else {
        let run = |(log, _)| TaskRun::new(log, question, &mut fit.warnings);
        let mut runs = logs.into_iter().map(run).collect::<Result<Vec<_>, _>>()?;
        let costs = tasks::fit(&runs, question, progress, &mut fit)?;
        Model::Tasks(Box::new(runs.swap_remove(0)), costs)
    };
    let checked = fit.runs.iter().filter(|run| !run.fitted);
    fit.check_error = median_size(checked.filter_map(|run| run.error));
    let Replay { text, data_name, data, .. } = fit.runs[0].replay.clone();
    fit.scenario = text;
    fit.files.insert(data_name, data.to_string());
    Ok((fit, model))
}

pub(crate) fn read(files: &dyn Files, path: &str) -> Result<Source, Diagnostic> {
    files.read(path).map_err(|cause| Diagnostic::new(format!("cannot read `{path}`: {cause}")))
}

fn relative_error(simulated_s: Option<f64>, recorded_s: Option<f64>) -> Option<f64> {
    Some(simulated_s? / recorded_s? - 1.0).filter(|error| error.is_finite())
}

fn median_size(errors: impl Iterator<Item = f64>) -> Option<f64> {
    quantile(errors.map(f64::abs), 0.5)
}

impl Question {
    fn data_name(&self, extension: &str) -> String {
        format!("{}.tasks.{extension}", self.name.as_deref().unwrap_or("fit"))
    }
}

impl Fit {
    /// Simulates `replays`, one for each log of `question`, and lists them as its runs.
    fn add_runs(
        &mut self,
        question: &Question,
        replays: Vec<(Replay, Recorded)>,
        progress: &Progress,
    ) -> Result<(), Diagnostic> {
        let simulated = progress.each(&replays, |(replay, _)| replay.makespan_s())?;
        let paths = question.logs.iter().chain(&question.check);
        for ((file, (replay, recorded)), (simulated_s, warnings)) in
            paths.zip(replays).zip(simulated)
        {
            self.warnings.extend(warnings.iter().map(|it| format!("{file}, simulated: {it}")));
            self.runs.push(Run {
                file: file.clone(),
                fitted: self.runs.len() < question.logs.len(),
                recorded_s: recorded.makespan_s,
                simulated_s,
                error: relative_error(simulated_s, recorded.makespan_s),
                tasks: recorded.tasks,
                workers: recorded.workers,
                replay,
                timeline: recorded.timeline,
            });
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.parameters.insert(name.to_owned(), value.into());
    }
}

/// What a log says of its run as a whole.
#[derive(Clone)]
pub(crate) struct Recorded {
    pub(crate) makespan_s: Option<f64>,
    pub(crate) tasks: usize,
    pub(crate) workers: u64,
    timeline: Option<Arc<Timeline>>,
}
