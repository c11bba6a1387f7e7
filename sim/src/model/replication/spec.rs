//! The keys of a replication scenario, and their checks.

use std::collections::BTreeSet;

use gridsched_kernel::replica::{Law, Measured, Strategy, registry};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::prediction::Predictor;
use super::workload::{Distribution, Rerun, Workload};
use super::{OwnStrategy, Policy, Replication};
use crate::base::document::Document;
use crate::base::formats::log::ReadOptions;
use crate::base::formats::samples;
use crate::base::formats::units::{Seconds, Speed, Work};
use crate::model::choice::{NoOptions, PolicyChoice};
use crate::platform::{Platform, PlatformSpec};
use crate::{Diagnostic, Registry};

const MAX_SUBTASKS: u64 = 1_000_000;
/// The most copies that one policy may start in a run.
const MAX_COPIES: u64 = 4_000_000;

/// One job, with copies or spare subtasks on nodes that fail and return.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Spec {
    platform: PlatformSpec,
    workload: WorkloadSpec,
}

/// The job.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WorkloadSpec {
    /// How many results the job needs: the N of N-out-of-M. By default 1.
    #[schemars(range(min = 1, max = MAX_SUBTASKS))]
    subtasks: Option<u64>,
    /// A copy's mean run time at the reference speed, without failures. By default 1.
    mean_work: Option<Work>,
    /// How the work varies from copy to copy. By default it is exponential.
    pattern: Option<Pattern>,
    /// A log or a table of run times to draw from, in place of `mean_work` and `pattern`.
    file: Option<String>,
    /// The heading or number of the file's column of run times, if its headings do not tell.
    column: Option<String>,
    /// The unit of the file's run times, such as "ms", if its headings do not tell.
    unit: Option<String>,
    /// The speed that run times refer to. By default 1, or the median core's in a SimGrid file.
    reference_speed: Option<Speed>,
    /// Whether a subtask's random sample sets its work, the same for all its copies. Keeping the first results is then biased.
    #[serde(default)]
    work_follows_sample: bool,
    /// Whether a failure loses the copy's work, as on spot machines, back to its last checkpoint if it has any. By default it only pauses the copy.
    #[serde(default)]
    restart: bool,
    /// The time by which the job is on time. Without it, any job that finishes is.
    deadline: Option<Seconds>,
    /// The time at which an unfinished job is abandoned.
    give_up_after: Option<Seconds>,
    /// Runs just the subtasks that won an earlier run, with their random streams; it replaces `subtasks`.
    rerun: Option<Rerun>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("enum" = ["exponential", "fixed", "uniform"]))]
enum Pattern {
    Exponential,
    #[serde(alias = "uniform")]
    Fixed,
}

pub(super) fn check(
    document: &Document,
    choices: &[PolicyChoice],
    own: &Registry,
) -> Result<Replication, Diagnostic> {
    let spec: Spec = document.spec()?;
    let platform = spec.platform.build(document)?;
    let mut warnings = platform.warnings.clone();
    let workload = spec.workload.check(document, &platform, &mut warnings)?;
    let predictor = Predictor::new(&platform, &workload);
    let mut policies = Vec::new();
    for choice in choices {
        let strategy = strategy(document, choice, own, &workload)?;
        let verdict = match &predictor {
            // It never has one, which is no news.
            _ if strategy.rescheduling.is_some() => Ok(false),
            Ok(predictor) => predictor
                .check(strategy, &workload)
                .map(|()| true)
                .map_err(|why| format!("{}: no prediction: {why}", choice.label)),
            Err(why) => Err(format!("no prediction: {why}")),
        };
        let is_predictable = verdict == Ok(true);
        warnings.extend(verdict.err().filter(|warning| !warnings.contains(warning)));
        policies.push(Policy { strategy, is_predictable, prediction: Default::default() });
    }
    let (influences, predictor) = (Default::default(), predictor.ok());
    Ok(Replication { platform, influences, workload, policies, predictor, warnings })
}

fn strategy(
    document: &Document,
    choice: &PolicyChoice,
    own: &Registry,
    workload: &Workload,
) -> Result<Strategy, Diagnostic> {
    let (mut strategy, NoOptions {}) =
        match (own.choose::<OwnStrategy, _, _>(document, choice)?, registry::find(&choice.name)) {
            (Some((make, options)), _) => {
                (make(&()).map_err(|error| document.error(&choice.path, error))?, options)
            }
            (None, Some(entry)) => {
                let times = ["delay", "penalty", "checkpoint"];
                choice.build_timed(document, entry.params, &times, |given| entry.build(given))?
            }
            (None, None) => {
                let known = registry::ENTRIES.iter().map(|entry| entry.name);
                return Err(choice.unknown_among(
                    document,
                    "policy",
                    known.chain(own.names::<OwnStrategy>()),
                ));
            }
        };
    if workload.rerun.is_some() {
        strategy.subtasks = None;
    }
    let copies = workload.copies(strategy).ok_or_else(|| {
        let message = format!("`m` is below the {} results that the job needs", workload.needed);
        document
            .error(&format!("{}.m", choice.path), message)
            .help("raise it, or lower `workload.subtasks`")
    })?;
    if copies > MAX_COPIES {
        let message = format!("this policy starts {copies} copies, and the limit is {MAX_COPIES}");
        return Err(document.error(&choice.path, message).help("for more, use `gridsched solve`"));
    }
    Ok(strategy)
}

impl WorkloadSpec {
    fn check(
        self,
        document: &Document,
        platform: &Platform,
        notes: &mut Vec<String>,
    ) -> Result<Workload, Diagnostic> {
        let needed = match &self.rerun {
            Some(Rerun { subtasks, .. }) => {
                let (path, mut seen) = ("workload.rerun.subtasks", BTreeSet::new());
                if let Some(twice) = subtasks.iter().find(|&subtask| !seen.insert(subtask)) {
                    let message = format!("subtask {twice} is listed twice");
                    return Err(document.error(path, message).help("remove one"));
                }
                if !(1..=MAX_SUBTASKS).contains(&(subtasks.len() as u64)) {
                    return Err(document.error(path, format!("list 1 to {MAX_SUBTASKS} subtasks")));
                }
                subtasks.len() as u64
            }
            None => document.within(
                "workload.subtasks",
                self.subtasks.unwrap_or(1),
                1..=MAX_SUBTASKS,
            )?,
        };
        let speed =
            self.reference_speed.map_or_else(|| platform.reference_speed(), |speed| speed.0);
        Ok(Workload {
            needed: needed as u32,
            distribution: self.distribution(document, platform, speed, notes)?,
            samples: self
                .file
                .map(|file| json!({"samples": file, "column": self.column, "unit": self.unit})),
            reference_speed: speed,
            work_follows_sample: self.work_follows_sample,
            restarts: self.restart,
            deadline_s: self.deadline.map(|time| time.0),
            give_up_s: self.give_up_after.map(|time| time.0),
            rerun: self.rerun,
        })
    }

    fn distribution(
        &self,
        document: &Document,
        platform: &Platform,
        speed: f64,
        notes: &mut Vec<String>,
    ) -> Result<Distribution, Diagnostic> {
        let options = ReadOptions::of_workload(document, &self.column, &self.unit)?;
        let Some(name) = &self.file else {
            let mean_work = self.mean_work.map_or(1.0, |work| work.0);
            if mean_work < 1e-12 {
                return Err(document
                    .error("workload.mean_work", "the work must be positive, at least 1e-12"));
            }
            return Ok(match self.pattern.unwrap_or(Pattern::Exponential) {
                Pattern::Exponential => Distribution::Exponential { mean: mean_work * speed },
                Pattern::Fixed => Distribution::Fixed { work: mean_work * speed },
            });
        };
        let path = "workload.file";
        if self.mean_work.is_some() || self.pattern.is_some() {
            let message = "`file` takes the place of `mean_work` and `pattern`";
            return Err(document.error(path, message).help("remove those, or the file"));
        }
        let source = document.file(path, name)?;
        let (mut runs, read) =
            samples::read_with(&source, &options).map_err(|fault| document.locate(path, fault))?;
        notes.extend(read);
        let runs = Measured::new(&mut runs).map_err(|error| document.error(path, error))?;
        if runs.horizon_s().is_finite() && self.give_up_after.is_none() {
            let message =
                "a run failed or the longest run is unfinished, so some copies will never finish";
            return Err(document.error(path, message).help("set `workload.give_up_after`"));
        }
        // Far more than any host gets through, and small enough for the part done to keep its digits.
        let fastest =
            platform.host_ids().map(|host| platform.speed_range(host).1).fold(0.0, f64::max);
        let endless_work = 1e3 * fastest * self.give_up_after.map_or(0.0, |time| time.0) + 1.0;
        Ok(Distribution::measured(&runs, speed, endless_work))
    }
}
