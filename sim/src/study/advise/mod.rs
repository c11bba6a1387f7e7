//! What to change, given a log or a scenario: where the time goes, the best policy and setting, and
//! the least of something that meets a deadline.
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
//! assert_eq!(advice.best.setting, "chunksize=1, longest first");
//! # Ok::<(), gridsched::Diagnostic>(())
//! ```

mod breakdown;
mod least;
mod scenario;
mod shards;
mod tasks;
mod trial;
mod workflow;

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::breakdown::Share;
pub use self::least::{Least, Tried};
use self::trial::Trial;
use super::fit::replay::Progress;
use super::fit::statistics::{mean, percent, time};
use super::fit::{self, Fit, Model};
use crate::base::sort::SharedSort;
use crate::base::trace::inert;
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
    /// Changes to the scenario, each `dotted.key=value`.
    pub set: Vec<String>,
    /// `dotted.key=values`, as in a sweep. The key `workers` is the nodes of the first cluster.
    pub vary: Option<String>,
    /// The time by which the run should be done, such as `2h`.
    pub deadline: Option<String>,
    /// The share of runs that must meet the deadline; by default `95%`.
    pub confidence: Option<String>,
    /// The price of a node for an hour.
    pub price: Option<f64>,
    /// As for [`fit`](fit::Question::workers). For a JUnit report, the number of shards.
    pub workers: Option<u32>,
    /// As for [`fit`](fit::Question::dag).
    pub dag: Option<String>,
    /// As for [`fit`](fit::Question::column).
    pub column: Option<String>,
    /// As for [`fit`](fit::Question::unit).
    pub unit: Option<String>,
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
    /// The one of them that says what to do.
    pub verdict: String,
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
    /// The fit that the advice rests on, if it is on a log.
    pub fit: Option<Fit>,
    /// What was left out, or could not finish.
    pub warnings: Vec<String>,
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
    /// The same for people, and for a log in its tool's terms.
    pub setting: String,
    /// The metric over all runs.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The fraction that it saves of the first alternative's mean.
    pub gain: Option<f64>,
    /// The least and the most gain to expect. For a scenario this is the 95% interval of the mean;
    /// for a log it covers one more run, and the time that the replay does not explain.
    pub gain_range: Option<[f64; 2]>,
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
    let source = fit::read(files, &question.input)
        .or_else(|fault| preset().map(|it| Source::new(it.name, it.text)).ok_or(fault))?;
    let study = if scenario::is_scenario(source.text()) {
        scenario::study(question, source, files, progress)?
    } else {
        study_log(question, files, progress)?
    };
    let Study { mut advice, trials } = study;
    if let Some(goal) = goal {
        goal.pursue(&trials, progress, &mut advice)?;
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

fn study_log(
    question: &Question,
    files: &dyn Files,
    progress: &Progress,
) -> Result<Study, Diagnostic> {
    let mut asked = fit::Question {
        logs: vec![question.input.clone()],
        dag: question.dag.clone(),
        workers: question.workers,
        column: question.column.clone(),
        unit: question.unit.clone(),
        ..fit::Question::default()
    };
    // For tests, `workers` is what to plan for and not what there was.
    if crate::base::formats::log::is_junit(fit::read(files, &question.input)?.text()) {
        asked.workers.take_if(|workers| (1..=shards::MAX_SHARDS).contains(workers));
    }
    let (fit, model) = fit::fit_model(&asked, files, progress)?;
    let mut study = match &model {
        Model::Tasks(run, costs) => tasks::study(question, run, costs, progress)?,
        Model::Workflow(run, costs) => workflow::study(question, run, costs, progress)?,
    };
    let (advice, run) = (&mut study.advice, &fit.runs[0]);
    let recorded = run.recorded_s.filter(|_| question.set.is_empty());
    if let Some((recorded_s, simulated_s)) = recorded.zip(run.simulated_s).filter(|it| it.1 > 0.0) {
        let alternatives = advice.alternatives.iter_mut().skip(1).chain(&mut advice.what_if);
        alternatives.for_each(|it| it.allow_for_error(recorded_s / simulated_s));
        let chosen = advice.alternatives.iter().find(|it| it.setting == advice.best.setting);
        advice.best.gain_range = chosen.and_then(|it| it.gain_range);
    }
    let opening = match (run.recorded_s, run.simulated_s.map(time)) {
        (Some(recorded_s), Some(simulated)) => {
            format!("The run took {}, and its replay takes {simulated}.", time(recorded_s))
        }
        (None, Some(_)) => "The log does not say how long the run took.".to_owned(),
        (_, None) => "The replay of the run does not finish.".to_owned(),
    };
    advice.verdict = advice.recommend("with no change");
    advice.sentences.insert(1, advice.verdict.clone());
    advice.sentences.insert(0, opening);
    advice.sentences.push(format!(
        "This assumes that a task keeps its time, give or take {}, wherever and whenever it runs.",
        percent(NOISE)
    ));
    advice.warnings.splice(0..0, fit.warnings.clone());
    advice.fit = Some(fit);
    Ok(study)
}

impl Advice {
    /// `alternatives` start with the one that the others are measured against, and then go from
    /// the simplest to the most involved: of those about as good as the best, the first is taken.
    fn new(metric: &'static str, mut alternatives: Vec<Alternative>, margin: f64) -> Self {
        let value = |it: &Alternative| it.estimate.mean.unwrap_or(f64::INFINITY);
        let least = alternatives.iter().map(value).fold(f64::INFINITY, f64::min);
        let best = alternatives.iter().find(|it| value(it) <= least * (1.0 + margin));
        let best = best.unwrap_or(&alternatives[0]).clone();
        alternatives[1..].order_by(|a, b| value(a).total_cmp(&value(b)));
        Self {
            version: 1,
            sentences: Vec::new(),
            verdict: String::new(),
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
        }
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

/// What the range of a gain covers.
#[derive(Clone, Copy)]
enum Spread {
    OfTheMean,
    OfOneRun,
}

impl Alternative {
    /// Fills in the figures from its `values` and those of the `first` alternative, run by run.
    fn measured(mut self, values: &[Option<f64>], first: &[Option<f64>], spread: Spread) -> Self {
        let finished = |values: &[Option<f64>]| values.iter().copied().collect::<Option<Vec<_>>>();
        let Some(values) = finished(values) else { return self };
        self.estimate = Estimate::new(&values);
        let first = finished(first).unwrap_or_default();
        let Some(whole) = mean(first.iter().copied()).filter(|&it| it > 0.0) else { return self };
        let gains: Vec<_> =
            first.iter().zip(&values).map(|(first, own)| (first - own) / whole).collect();
        let Estimate { mean: gain, ci95 } = Estimate::new(&gains);
        let reach = match spread {
            Spread::OfTheMean => ci95,
            // The prediction interval of a normal sample.
            Spread::OfOneRun => ci95.map(|ci95| ci95 * (gains.len() as f64 + 1.0).sqrt()),
        };
        self.gain = gain;
        self.gain_range =
            gain.zip(reach).map(|(gain, reach)| [gain - reach, (gain + reach).min(1.0)]);
        self
    }

    /// Widens the range of the gain, given that the run took `ratio` times as long as its replay.
    /// The difference may shrink with the rest of the time, stay as it is, or go away.
    fn allow_for_error(&mut self, ratio: f64) {
        let Some([low, high]) = self.gain_range.filter(|_| ratio > 0.0) else { return };
        let readings = |gain: f64| [gain, gain / ratio, 1.0 - (1.0 - gain) / ratio];
        self.gain_range = Some([
            readings(low).into_iter().fold(1.0, f64::min),
            readings(high).into_iter().fold(high, f64::max).min(1.0),
        ]);
    }
}
