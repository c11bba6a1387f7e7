//! Advice on a log: its account, its replay, and then the remedies that its tool has.

mod array;
mod deadline;
mod gain;
mod pool;
mod priority;
mod requests;
mod shards;
mod verdict;

use std::sync::Arc;

use serde::Serialize;

pub(super) use self::deadline::qualify_deadline;
use self::gain::Case;
use super::trial::{Slowdown, Subject};
use super::{Alternative, Question, Share, Study, arrivals, scenario};
use crate::base::formats::as_workflow::is_trace;
use crate::base::formats::log::{Change, ReadOptions};
use crate::study::account::{Account, Part};
use crate::study::fit::{Logs, SLOWER};
use crate::study::progress::Progress;
use crate::study::replay::{Checked, Model, check};
use crate::study::run::Style;
use crate::study::run::reading::{Reading, Record, read};
use crate::study::statistics::{count, most, percent, short, time};
use crate::{Diagnostic, Files, Source};

/// Above this many tasks, a scenario is fitted only if the question needs one.
const MOST_FITTED: usize = 100_000;

/// One of the runs in the logs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct RunSummary {
    /// The path of its log.
    pub file: String,
    /// Its wall time, if the log shows that.
    pub wall_s: Option<f64>,
    /// The most tasks at once, if the log shows that.
    pub peak: Option<u64>,
}

/// What an answer keeps, to draw and print the run.
#[derive(Debug)]
pub(crate) struct Studied {
    pub(crate) record: Arc<Record>,
    pub(crate) checked: Checked,
    /// How many of the answer's sentences are the account.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) account_sentences: usize,
    knows_slowdown: bool,
}

/// A change that is advised.
struct Remedy {
    alternative: Alternative,
    change: Change,
    /// The tasks in their new order, or the tests of each shard.
    order: Vec<Vec<String>>,
    /// The changed workflow, and its tasks' times.
    model: Option<(Model, Vec<f64>)>,
}

/// The result of trying the remedies for one style of run.
#[derive(Default)]
struct Proposal {
    recorded: Alternative,
    best: Option<Remedy>,
    /// Other settings that were tried.
    others: Vec<Alternative>,
    what_if: Vec<Alternative>,
    /// Sentences that follow the verdict.
    notes: Vec<String>,
}

pub(super) fn study(
    question: &Question,
    source: Source,
    files: &dyn Files,
    progress: &Progress,
) -> Result<Study, Diagnostic> {
    let options = ReadOptions { column: question.column.clone(), unit: question.unit.clone() };
    let reading = Reading { options, dag: question.dag.as_deref(), workers: question.workers };
    let trace = is_trace(source.text()).then(|| source.clone());
    let sources =
        [Ok(source)].into_iter().chain(question.more_logs.iter().map(|path| read(files, path)));
    let records: Vec<_> =
        reading.records(sources, files)?.into_iter().flatten().map(Arc::new).collect();
    let (record, run) = (&records[0], &records[0].run);
    let account = Account::of(record);
    let mut sentences = account.sentences(record);
    let comparison = Comparison::of(&records);
    sentences.extend(comparison.sentences.iter().cloned());
    let account_sentences = sentences.len();

    let (model, times_s) = Model::of(record);
    let checked = if run.style == Style::Suite {
        Checked::of_suite(record)
    } else {
        check(record, &model, &times_s)
    };
    let queue = trace.filter(|_| arrivals::is_queue(&run.log));
    let needs_scenario =
        queue.is_none() && (question.deadline.is_some() || !question.set.is_empty());
    let mut warnings: Vec<_> = records.iter().flat_map(|it| it.run.log.notes()).collect();
    let logs = Logs { all: &records[..1], fitted: 1, name: None };
    // The account holds whether or not a scenario can be written.
    let fitted = match (needs_scenario || run.log.entries.len() <= MOST_FITTED)
        .then(|| logs.fit(progress))
    {
        Some(Err(fault)) if needs_scenario => return Err(fault),
        Some(Err(fault)) => {
            warnings.extend(
                (!run.jobs.is_empty())
                    .then(|| format!("`fit` gives no scenario: {}", fault.message)),
            );
            None
        }
        fitted => fitted.and_then(Result::ok),
    };

    let case = Case {
        record,
        others: &records[1..],
        account: &account,
        replay: &checked.replay,
        comparison: &comparison,
        progress,
    };
    let mut study = match (&queue, &fitted) {
        (Some(trace), _) => arrivals::study(question, &run.log, trace, progress)?,
        (None, Some((fit, _))) if !question.set.is_empty() => {
            let written = &fit.runs[0].written;
            let subject = Subject::Workflow(written.clone());
            let mut study =
                scenario::compare(question, &written.load(&question.set)?, subject, progress)?;
            study.advice.sentences.insert(
                0,
                "The rest is on the fitted scenario with your changes, which no log confirms."
                    .to_owned(),
            );
            study
        }
        _ => {
            let proposal = match run.style {
                _ if run.jobs.is_empty() => Proposal::default(),
                Style::Suite => shards::propose(&case, question.workers)?,
                Style::Pool => pool::propose(&case)?,
                Style::Scheduled => requests::propose(&case, &model, &times_s)?,
            };
            let trials = match fitted.as_ref().filter(|_| needs_scenario) {
                Some((_, fitted)) => deadline::trials(&case, fitted, &proposal)?,
                None => Vec::new(),
            };
            let mut advice = verdict::advice(&case, proposal);
            advice
                .sentences
                .splice(0..0, checked.sentences.iter().filter(|_| !run.jobs.is_empty()).cloned());
            advice.time_spent =
                account.shares().into_iter().map(|(on, fraction)| Share { on, fraction }).collect();
            Study { advice, trials }
        }
    };
    let summary = |it: &Arc<Record>| RunSummary {
        file: it.run.log.name.clone(),
        wall_s: it.run.wall_s,
        peak: it.peak(),
    };
    let advice = &mut study.advice;
    advice.sentences.splice(0..0, sentences);
    advice.warnings.splice(0..0, warnings);
    (advice.wall_s, advice.replay) = (run.wall_s, Some(checked.replay.clone()));
    (advice.causes, advice.types, advice.longest) =
        (account.causes, account.types, account.longest);
    (advice.runs, advice.fit) = (records.iter().map(summary).collect(), fitted.map(|(fit, _)| fit));
    let knows_slowdown = comparison.slowdown.is_some();
    advice.studied = Some(Arc::new(Studied {
        record: Arc::clone(record),
        checked,
        account_sentences,
        knows_slowdown,
    }));
    Ok(study)
}

/// What other runs of the same job show.
#[derive(Default)]
struct Comparison {
    /// The spread of the wall times of repeated runs, as a share of the first run's.
    spread: f64,
    slowdown: Option<Slowdown>,
    sentences: Vec<String>,
}

impl Comparison {
    fn of(records: &[Arc<Record>]) -> Self {
        let (first, mut found) = (&records[0], Self::default());
        let size = |record: &Record| record.peak().unwrap_or(1).max(1) as f64;
        // The peak of a workflow differs a little from run to run.
        let is_same_size = |other: &Record| match first.run.style {
            Style::Scheduled => (0.75..=1.33).contains(&(size(other) / size(first))),
            _ => size(other) == size(first) && other.run.chunking == first.run.chunking,
        };
        let is_repeat = |it: &&Arc<Record>| it.run.tasks() == first.run.tasks() && is_same_size(it);
        let walls_s: Vec<_> =
            records.iter().filter(is_repeat).filter_map(|it| it.run.wall_s).collect();
        if let [first_s, _, ..] = walls_s[..]
            && first_s > 0.0
        {
            let (least_s, most_s) =
                (walls_s.iter().copied().fold(first_s, f64::min), most(walls_s.iter().copied()));
            found.spread = (most_s - least_s) / first_s;
            found.sentences.push(format!(
                "The {} runs took from {} to {}, and that spread of {} is the limit of any prediction.",
                walls_s.len(),
                time(least_s),
                time(most_s),
                percent(found.spread)
            ));
        }
        let resized = records[1..].iter().filter(|it| size(it) != size(first) && !is_same_size(it));
        let ratios = resized.filter_map(|other| Some((size(other), other.slowdown_from(first)?)));
        if let Some((workers, ratio)) = ratios.reduce(|a, b| if b.0 > a.0 { b } else { a }) {
            let are_slowed =
                ratio.max(ratio.recip()) > SLOWER && (ratio > 1.0) == (workers > size(first));
            found.slowdown = Some(Slowdown {
                workers: [size(first), workers],
                ratio: if are_slowed { ratio } else { 1.0 },
            });
            found.sentences.push(format!(
                "Tasks {} each other down: with {} at once they take {} times as long as with {}.",
                if are_slowed { "slow" } else { "do not slow" },
                workers,
                short(ratio),
                size(first)
            ));
        }
        let unlike = records[1..].iter().filter(|it| it.run.tasks() != first.run.tasks()).count();
        found.sentences.extend((unlike > 0).then(|| {
            format!("It is not compared with {} of another number of tasks.", count(unlike, "run"))
        }));
        found
    }
}

impl Case<'_> {
    /// Whether most tasks failed, so that their times say little of a run that works.
    fn has_mostly_failed(&self) -> bool {
        let failed =
            self.record.run.fates.iter().filter(|&&fate| fate == crate::study::run::Fate::Failed);
        matches!(self.account.lead, Part::Failures(_))
            && 2 * failed.count() >= self.record.run.tasks()
    }
}
