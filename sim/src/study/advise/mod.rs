//! What to change, given a log or a scenario.
//!
//! The answer on a log opens with an account of what it shows. A replay of the run is then checked
//! against it, and each remedy that the log's tool has is tried in that replay. Only a replay that
//! is trusted promises a gain. The answer on a scenario is its best policy. For either, a deadline
//! asks for the least of something that meets it.
//!
//! ```
//! use std::collections::BTreeMap;
//! use gridsched::advise::{Question, advise};
//!
//! // The long task started last.
//! let log = "start,time,worker\n0,5,a\n0,5,b\n5,5,a\n5,5,b\n10,20,a\n";
//! let files = BTreeMap::from([("run.csv".to_owned(), log.to_owned())]);
//! let mut question = Question::default();
//! question.input = "run.csv".to_owned();
//! let advice = advise(&question, &files, &|_done, _total| {})?;
//! assert_eq!((advice.wall_s, advice.causes[0].kind), (Some(30.0), "order"));
//! assert_eq!(advice.best.setting, "chunksize=1, longest first");
//! # Ok::<(), gridsched::Diagnostic>(())
//! ```

mod arrivals;
mod breakdown;
mod least;
mod log;
mod report;
mod scenario;
mod trial;

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::breakdown::Share;
pub use self::least::{Least, Tried};
pub use self::log::RunSummary;
use self::trial::Trial;
pub use super::account::{Cause, TaskType, TimedTask};
use super::fit::Fit;
use super::progress::Progress;
pub use super::replay::Replay;
use super::run::reading::read;
use super::statistics::{mean, percent, time};
pub use crate::base::formats::log::Request;
use crate::base::trace::{Trace, inert};
use crate::model::workflow::WAIT_HEADLINE;
use crate::scenario::is_scenario;
use crate::{Diagnostic, Estimate, Files, Source};

/// How much a task's time is taken to vary from one run to the next, as a fraction of it.
const NOISE: f64 = 0.1;
/// A change must save this fraction of the time to be worth making.
const WORTHWHILE: f64 = 0.02;

/// What to advise on. As JSON, its keys are the options of `gridsched advise`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Question {
    /// The path of a log or of a scenario, or the name of a preset.
    pub input: String,
    /// The paths of the logs of other runs of the same job, or of the benchmarks of a Snakemake log.
    pub more_logs: Vec<String>,
    /// Changes to the scenario, each `dotted.key=value`.
    pub set: Vec<String>,
    /// `dotted.key=values`, as in a sweep. The key `workers` is the nodes of the first cluster.
    pub vary: Option<String>,
    /// More keys to vary with it. The answer is then the cheapest mix that meets the deadline.
    pub more_vary: Vec<String>,
    /// The time by which the run should be done, such as `2h`.
    pub deadline: Option<String>,
    /// The share of runs that must meet the deadline; by default `95%`.
    pub confidence: Option<String>,
    /// The price of a node for an hour.
    pub price: Option<f64>,
    /// As for [`fit`](crate::fit::Question::workers). For a JUnit report, the number of shards.
    pub workers: Option<u32>,
    /// As for [`fit`](crate::fit::Question::dag).
    pub dag: Option<String>,
    /// As for [`fit`](crate::fit::Question::column).
    pub column: Option<String>,
    /// As for [`fit`](crate::fit::Question::unit).
    pub unit: Option<String>,
}

impl Question {
    /// Each key that is varied, with its values.
    fn axes(&self) -> impl Iterator<Item = &str> {
        self.vary.iter().chain(&self.more_vary).map(String::as_str)
    }
}

/// The answer. As JSON, it is what `gridsched advise --json` prints.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Advice {
    /// The version of this format.
    pub version: u32,
    /// The answer in a few sentences. With a deadline, the last is on that.
    pub sentences: Vec<String>,
    /// The sentence that says what to do.
    pub verdict: String,
    /// From the first submission to the last end, less pauses between sittings and cached tasks.
    /// It is null for a scenario, or if the log does not show it.
    pub wall_s: Option<f64>,
    /// What that time went to, largest first. For a log it is never empty.
    pub causes: Vec<Cause>,
    /// The types of task, by their share of the time.
    pub types: Vec<TaskType>,
    /// The ten longest tasks.
    pub longest: Vec<TimedTask>,
    /// How well the replay of a log agrees with it.
    #[cfg_attr(feature = "typescript", tsify(type = "ReplayCheck | null"))]
    pub replay: Option<Replay>,
    /// Each run in the logs. The answer is on the first.
    pub runs: Vec<RunSummary>,
    /// The name of the metric that is compared; lower is better.
    pub metric: &'static str,
    /// The alternative to take. With `vary`, it is the one to take at the value found.
    pub best: Alternative,
    /// First the run as recorded, or the scenario's first policy; then the others, best first.
    pub alternatives: Vec<Alternative>,
    /// What other machines or another engine would give.
    pub what_if: Vec<Alternative>,
    /// Where the time of the first alternative goes.
    pub time_spent: Vec<Share>,
    /// The least value of the varied key that is on time, if there is one.
    pub least: Option<Least>,
    /// The values of that key that were tried, up to the least.
    pub tried: Vec<Tried>,
    /// The tasks in the advised order, if the advice is an order or shards: a list for each shard.
    pub order: Vec<Vec<String>>,
    /// What `fit` gives for the log. Without a deadline or `set`, it is null above 100,000 tasks.
    pub fit: Option<Fit>,
    /// What was left out, or could not finish.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) studied: Option<Arc<log::Studied>>,
}

/// One way to run the job.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Alternative {
    /// The policy's name in a scenario.
    pub policy: String,
    /// Its parameters.
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, unknown>"))]
    pub params: Map<String, Value>,
    /// The policy and parameters in words; for a log, in its tool's terms.
    pub setting: String,
    /// The metric over all runs. For a log, it is the replay with the recorded times.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The fraction that it saves of the first alternative's mean; null where none can be promised.
    pub gain: Option<f64>,
    /// The least and the most gain to expect. For a scenario this is the 95% interval of the mean.
    /// For a log it covers noise in the tasks' times, the replay's error, and what the log cannot
    /// show.
    pub gain_range: Option<[f64; 2]>,
    /// The requests that it changes.
    pub requests: Vec<Request>,
    /// The core-hours that the changed requests free.
    pub core_hours_saved: Option<f64>,
    /// The text that makes the change, in the tool's own terms.
    pub paste: Option<String>,
    /// Where that text goes.
    pub paste_note: Option<&'static str>,
    /// The share of its runs that meet the deadline, if there is one.
    pub on_time: Option<f64>,
}

/// Advises on a log or a scenario. After each simulation, `progress` is told how many are done and
/// how many there are so far. A scenario's paths are relative to its own folder.
///
/// # Errors
/// Input that cannot be read, or options that do not go together.
pub fn advise(
    question: &Question,
    files: &dyn Files,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Advice, Diagnostic> {
    let progress = &Progress::new(progress);
    let goal = least::Goal::new(question)?;
    let preset = || crate::presets().find(|preset| preset.name == question.input);
    let source = read(files, &question.input)
        .or_else(|fault| preset().map(|it| Source::new(it.name, it.text)).ok_or(fault))?;
    // No log is TOML, so the scenario's loader has the better message for any such file.
    let study = if is_scenario(&source) || question.input.ends_with(".toml") {
        scenario::study(question, source, files, progress)?
    } else {
        log::study(question, source, files, progress)?
    };
    let Study { mut advice, trials } = study;
    if let Some(goal) = goal {
        goal.pursue(&trials, progress, &mut advice)?;
        if advice.metric != WAIT_HEADLINE {
            log::qualify_deadline(question, &mut advice);
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    advice.warnings.retain(|warning| seen.insert(warning.clone()));
    Ok(advice)
}

/// Advice without a deadline, and the trials among which a deadline may choose.
struct Study {
    advice: Advice,
    trials: Vec<Trial>,
}

impl Advice {
    /// `alternatives` start with the one that the others are measured against, and then go from
    /// the simplest to the most involved: of those about as good as the best, the first is taken.
    fn new(metric: &'static str, mut alternatives: Vec<Alternative>, margin: f64) -> Self {
        let value = |it: &Alternative| it.estimate.mean.unwrap_or(f64::INFINITY);
        let least = alternatives.iter().map(value).fold(f64::INFINITY, f64::min);
        let best = alternatives.iter().find(|it| value(it) <= least * (1.0 + margin));
        let best = best.unwrap_or(&alternatives[0]).clone();
        alternatives[1..].sort_by(|a, b| value(a).total_cmp(&value(b)));
        Self {
            version: 1,
            sentences: Vec::new(),
            verdict: String::new(),
            wall_s: None,
            causes: Vec::new(),
            types: Vec::new(),
            longest: Vec::new(),
            replay: None,
            runs: Vec::new(),
            metric,
            best,
            alternatives,
            what_if: Vec::new(),
            time_spent: Vec::new(),
            least: None,
            tried: Vec::new(),
            order: Vec::new(),
            fit: None,
            warnings: Vec::new(),
            studied: None,
        }
    }

    /// What the log records, for a Gantt chart. There is none if it has no start times.
    pub fn recorded_trace(&self) -> Option<Trace> {
        self.studied.as_ref()?.record.run.trace(&self.kinds())
    }

    /// The replay of the log, for a Gantt chart.
    pub fn replayed_trace(&self) -> Option<Trace> {
        self.studied.as_ref().and_then(|it| it.checked.trace(&it.record.run, &self.kinds()))
    }

    /// The types in the order of their share of the time, which is that of their colours.
    fn kinds(&self) -> Vec<u32> {
        self.types.iter().map(|it| it.kind).collect()
    }

    /// Writes the [`order`](Self::order) as CSV, with the columns `shard` and `task`.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_order(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        table.write_record(["shard", "task"])?;
        for (shard, tasks) in (1_usize..).zip(&self.order) {
            let shard = shard.to_string();
            tasks.iter().try_for_each(|task| table.write_record([&*shard, &*inert(task)]))?;
        }
        table.flush()
    }

    /// Names the best alternative and its gain over the first, which is called `first`.
    fn recommend(&self, first: &str) -> String {
        let (best, is_time) = (&self.best, self.metric.ends_with("_s"));
        let Some(value) = best.estimate.mean else {
            return "Nothing that was tried finishes.".to_owned();
        };
        let value =
            if is_time { time(value) } else { format!("{} {}", self.metric, best.estimate) };
        let setting = &best.setting;
        match (best.gain, best.gain_range) {
            _ if *setting == self.alternatives[0].setting => {
                format!("Keep `{setting}`: nothing that was tried does noticeably better.")
            }
            (Some(gain), Some([low, high])) if percent(low) != percent(high) => format!(
                "Use `{setting}`: {value}, which is {} less than {first} ({} to {}){}.",
                percent(gain),
                percent(low),
                percent(high),
                if low > 0.0 { "" } else { ", so it may gain nothing" }
            ),
            (Some(gain), _) => {
                format!("Use `{setting}`: {value}, which is {} less than {first}.", percent(gain))
            }
            (None, _) => {
                format!("Use `{setting}`: {value}. The first alternative gives no figure.")
            }
        }
    }
}

impl Alternative {
    /// Fills in the figures from its `values` and those of the `first` alternative, run by run.
    fn measured(mut self, values: &[Option<f64>], first: &[Option<f64>]) -> Self {
        let finished = |values: &[Option<f64>]| values.iter().copied().collect::<Option<Vec<_>>>();
        let Some(values) = finished(values) else { return self };
        self.estimate = Estimate::new(&values);
        let first = finished(first).unwrap_or_default();
        let Some(whole) = mean(first.iter().copied()).filter(|&it| it > 0.0) else { return self };
        let gains: Vec<_> =
            first.iter().zip(&values).map(|(first, own)| (first - own) / whole).collect();
        let Estimate { mean: gain, ci95: reach } = Estimate::new(&gains);
        self.gain = gain;
        self.gain_range =
            gain.zip(reach).map(|(gain, reach)| [gain - reach, (gain + reach).min(1.0)]);
        self
    }
}
