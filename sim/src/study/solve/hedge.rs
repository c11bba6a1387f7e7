//! When to start more copies of a slow task, within a limit on extra work or extra requests.

use gridsched_kernel::replica::{
    Hedge, Law, MAX_LATE_COPIES, Measured, best_hedge_within, evaluate_hedge,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::count::{cautions, certainty};
use super::values::{Delay, Portion, Quantile};
use super::{assumptions, supply};
use crate::base::text;
use crate::{Diagnostic, Files};

const DEFAULT_BUDGET: f64 = 0.1;
const DEFAULT_MAX_COPIES: u32 = 8;
const FREE_CANCELLATION: &str = "Extra work counts node time if the losers stop at once, at no cost. If they run on, go by the \
     extra requests.";

/// Measured runs, the quantile to shorten, and what that may cost.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
#[serde(deny_unknown_fields)]
pub struct HedgeQuestion {
    /// A log or a table of measured runs
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub(super) samples: String,
    /// The column of that file that holds the run times, if its headings leave doubt
    #[cfg_attr(feature = "cli", arg(long, value_name = "HEADING"))]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) column: Option<String>,
    /// The unit of bare numbers in that column, such as ms
    #[cfg_attr(feature = "cli", arg(long))]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) unit: Option<String>,
    /// The quantile of the completion time to minimise, as 0.99, p99 or 99% (the default)
    #[cfg_attr(feature = "cli", arg(long, alias = "confidence", value_name = "CHANCE"))]
    #[serde(alias = "confidence")]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) quantile: Option<Quantile>,
    /// The extra requests allowed, such as 5%: the limit to use if each request costs in full
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE"))]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) extra_requests: Option<Portion>,
    /// The extra node time allowed if losers stop at once; 10% unless --extra-requests is given
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE"))]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) budget: Option<Portion>,
    /// The most copies to add, up to 64; by default 8, or 1 with --extra-requests
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT"))]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) max_copies: Option<u32>,
    /// Ask instead what this delay achieves: a time, or a percentile of the runs such as p95
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME"))]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) delay: Option<Delay>,
    /// How many copies to add after that delay; by default 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT"))]
    #[cfg_attr(feature = "typescript", tsify(optional))]
    pub(super) late_copies: Option<u32>,
}

/// The best delayed replicas within the limits, or those that were asked about.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct HedgeAnswer {
    /// The version of this format.
    pub version: u32,
    /// The quantile that was minimised.
    pub quantile: f64,
    /// The best choice within the limits, or the given one.
    #[serde(flatten)]
    pub chosen: HedgeChoice,
    /// The quantile for a lone copy, unless unfinished runs hide it.
    pub alone_s: Option<f64>,
    /// The chosen one, and those for smaller and larger limits or delays where they differ.
    pub choices: Vec<HedgeChoice>,
    /// What the answer takes for granted, a sentence or two each.
    pub assumptions: Vec<String>,
    /// Cautions on how far the answer can be trusted.
    pub notes: Vec<String>,
}

/// Start one copy, and `late_copies` more if it is not done after `delay_s`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct HedgeChoice {
    /// The extra work allowed, as a share of a lone copy's. With no limit on it, what it needs.
    pub budget: f64,
    /// How many copies to add; 0 if none helps.
    pub late_copies: u32,
    /// When to add them, if any.
    pub delay_s: Option<f64>,
    /// The quantile of the completion time.
    pub quantile_s: f64,
    /// The expected extra work, which is negative if cutting off slow runs saves more.
    pub extra_work: f64,
    /// The expected number of late copies for each task: 1 doubles the requests.
    pub extra_requests: f64,
}

impl HedgeChoice {
    fn new(budget: Option<f64>, hedge: Hedge) -> Self {
        let Hedge { late_copies, delay_s, quantile_s, extra_work, extra_requests, .. } = hedge;
        let budget = budget.unwrap_or(extra_work.max(0.0));
        let delay_s = (late_copies > 0).then_some(delay_s);
        Self { budget, late_copies, delay_s, quantile_s, extra_work, extra_requests }
    }
}

/// Answers after what delay to start how many more copies, or what a given delay achieves.
///
/// # Errors
/// If the question contradicts itself, its file is faulty, or the quantile cannot be reached.
pub fn hedge(question: &HedgeQuestion, files: &dyn Files) -> Result<HedgeAnswer, Diagnostic> {
    let quantile = question.quantile.map_or(0.99, |quantile| quantile.0);
    if quantile == 1.0 {
        return Err(certainty());
    }
    question.check()?;
    let HedgeQuestion { samples, column, unit, .. } = question;
    let (mut runs, mut notes) = supply::runs(samples, column, unit, files)?;
    let runs = Measured::new(&mut runs).map_err(Diagnostic::new)?;
    // Clients that hedge requests commonly send one backup.
    let is_one_backup = question.extra_requests.is_some() && question.max_copies.is_none();
    let copies = question.max_copies.unwrap_or(if is_one_backup { 1 } else { DEFAULT_MAX_COPIES });
    let choices = match question.delay {
        Some(delay) => judge(&runs, quantile, delay, question.late_copies.unwrap_or(1)),
        None => neighbours(|factor| search(&runs, quantile, question, copies, factor)),
    };
    let (chosen, choices) = choices.ok_or_else(|| {
        Diagnostic::new("too few of the measured runs finished to reach this quantile").help(
            "raise the limit or --max-copies, lower --quantile, or let the runs go on for longer",
        )
    })?;

    notes.extend(cautions(&runs, chosen.quantile_s));
    if is_one_backup
        && let Some(more) = search(&runs, quantile, question, DEFAULT_MAX_COPIES, 1.0)
        && more.quantile_s < 0.95 * chosen.quantile_s
    {
        notes.push(format!(
            "Within the same limit, {0} late copies would reach {1}: add --max-copies {0}.",
            more.late_copies,
            text::time(more.quantile_s)
        ));
    }
    let counts_only_work = question.delay.is_none() && question.extra_requests.is_none();
    if counts_only_work && chosen.extra_requests > chosen.budget {
        notes.push(format!(
            "This sends {} more requests: --budget limits only node time. To limit requests, give \
             --extra-requests.",
            text::percentage(chosen.extra_requests)
        ));
    }
    let assumptions = [assumptions::MEASURED, assumptions::INDEPENDENT, FREE_CANCELLATION];
    Ok(HedgeAnswer {
        version: super::VERSION,
        quantile,
        chosen,
        alone_s: evaluate_hedge(&runs, quantile, 0, 0.0).ok().map(|alone| alone.quantile_s),
        choices,
        assumptions: assumptions.map(str::to_owned).into(),
        notes,
    })
}

impl HedgeQuestion {
    /// Whether a budget of extra work applies, given or by default.
    pub(crate) fn limits_work(&self) -> bool {
        self.budget.is_some() || (self.extra_requests.is_none() && self.delay.is_none())
    }

    fn check(&self) -> Result<(), Diagnostic> {
        let counts = [("--max-copies", self.max_copies), ("--late-copies", self.late_copies)];
        if let Some((option, _)) = counts.iter().find(|(_, count)| *count > Some(MAX_LATE_COPIES)) {
            return Err(Diagnostic::new(format!("{option} can be at most {MAX_LATE_COPIES}")));
        }
        let limits = [
            ("--budget", self.budget.is_some()),
            ("--extra-requests", self.extra_requests.is_some()),
            ("--max-copies", self.max_copies.is_some()),
        ];
        match (self.delay, limits.iter().find(|(_, is_given)| *is_given)) {
            (Some(_), Some((limit, _))) => Err(supply::either("--delay", limit)),
            (None, _) if self.late_copies.is_some() => {
                Err(Diagnostic::new("--late-copies goes with --delay")
                    .help("add that, or limit the search with --max-copies"))
            }
            _ => Ok(()),
        }
    }
}

/// The best choice of up to `copies`, within the question's limits times `factor`.
fn search(
    runs: &Measured,
    quantile: f64,
    question: &HedgeQuestion,
    copies: u32,
    factor: f64,
) -> Option<HedgeChoice> {
    let work = question.limits_work().then(|| question.budget.map_or(DEFAULT_BUDGET, |it| it.0));
    let requests = question.extra_requests.map(|share| share.0);
    // A limit of 0 cannot be scaled, so the neighbouring choices are scaled from 5%.
    let scale = |limit: f64| factor * if limit == 0.0 && factor != 1.0 { 0.05 } else { limit };
    let [work, requests] = [work, requests].map(|limit| limit.map(scale));
    let [most_work, most_requests] = [work, requests].map(|it| it.unwrap_or(f64::INFINITY));
    let best = best_hedge_within(runs, quantile, most_work, most_requests, copies);
    Some(HedgeChoice::new(work, best.ok()?))
}

/// What a given delay achieves, among longer and shorter ones.
fn judge(runs: &Measured, quantile: f64, delay: Delay, copies: u32) -> Option<Choices> {
    let delay_s = match delay {
        Delay::Time(seconds) => seconds.0,
        Delay::Percentile(Quantile(share)) => runs.time_for(share).ok()?,
    };
    neighbours(|factor| {
        Some(HedgeChoice::new(None, evaluate_hedge(runs, quantile, copies, delay_s / factor).ok()?))
    })
}

/// The best choice, and the table of choices that includes it.
type Choices = (HedgeChoice, Vec<HedgeChoice>);

/// The choice at a factor of 1, and with it those at other factors that give another quantile.
/// The slowest, and so the cheapest, comes first.
fn neighbours(choose: impl Fn(f64) -> Option<HedgeChoice>) -> Option<Choices> {
    let chosen = choose(1.0)?;
    let mut choices = vec![chosen];
    for other in [0.25, 0.5, 2.0, 4.0].into_iter().filter_map(choose) {
        if choices.iter().all(|choice| choice.quantile_s != other.quantile_s) {
            choices.push(other);
        }
    }
    choices.sort_by(|a, b| b.quantile_s.total_cmp(&a.quantile_s));
    Some((chosen, choices))
}
