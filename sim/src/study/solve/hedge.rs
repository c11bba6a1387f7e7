//! When to start more copies of a slow task, within a budget of extra work.

use gridsched_kernel::replica::{Hedge, MAX_LATE_COPIES, Measured, best_hedge};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::count::{cautions, certainty};
use super::values::Budget;
use crate::base::formats::units::Fraction;
use crate::{Diagnostic, Files};

/// Measured runs, the quantile to shorten, and what that may cost.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
#[serde(deny_unknown_fields)]
pub struct HedgeQuestion {
    /// A CSV file of measured runs: a column `seconds`, and `finished` if some did not
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    samples: String,
    /// The quantile of the completion time to minimise, as 0.99 or 99% (the default)
    #[cfg_attr(feature = "cli", arg(long, alias = "confidence", value_name = "CHANCE"))]
    #[serde(alias = "confidence")]
    quantile: Option<Fraction>,
    /// The extra work allowed, as a share of one copy's: 0.1 or 10% (the default)
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE"))]
    budget: Option<Budget>,
    /// The most copies to add, up to 64; by default 8
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT"))]
    max_copies: Option<u32>,
}

/// The best delayed replicas within the budget, and within others.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HedgeAnswer {
    /// The version of this format.
    pub version: u32,
    /// The quantile that was minimised.
    pub quantile: f64,
    /// The best choice within the budget.
    #[serde(flatten)]
    pub chosen: HedgeChoice,
    /// The quantile for a lone copy, unless unfinished runs hide it.
    pub alone_s: Option<f64>,
    /// The best choices for smaller and larger budgets, where they differ, and the chosen one.
    pub choices: Vec<HedgeChoice>,
    /// Cautions on how far the answer can be trusted.
    pub notes: Vec<String>,
}

/// Start one copy, and `late_copies` more if it is not done after `delay_s`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HedgeChoice {
    /// The extra work allowed, as a share of a lone copy's.
    pub budget: f64,
    /// How many copies to add; 0 if none helps.
    pub late_copies: u32,
    /// When to add them, if any.
    pub delay_s: Option<f64>,
    /// The quantile of the completion time.
    pub quantile_s: f64,
    /// The expected extra work, which is negative if cutting off slow runs saves more.
    pub extra_work: f64,
}

impl HedgeChoice {
    fn new(budget: f64, Hedge { late_copies, delay_s, quantile_s, extra_work, .. }: Hedge) -> Self {
        let delay_s = (late_copies > 0).then_some(delay_s);
        Self { budget, late_copies, delay_s, quantile_s, extra_work }
    }
}

/// Answers after what delay to start how many more copies.
///
/// # Errors
/// If the file is faulty, or the quantile cannot be reached.
pub fn hedge(question: &HedgeQuestion, files: &dyn Files) -> Result<HedgeAnswer, Diagnostic> {
    let quantile = question.quantile.map_or(0.99, |quantile| quantile.0);
    let budget = question.budget.map_or(0.1, |budget| budget.0);
    let max_copies = question.max_copies.unwrap_or(8);
    if max_copies > MAX_LATE_COPIES {
        return Err(Diagnostic::new(format!("--max-copies can be at most {MAX_LATE_COPIES}")));
    }
    if quantile == 1.0 {
        return Err(certainty());
    }
    let mut runs = super::supply::runs(&question.samples, files)?;
    let runs = Measured::new(&mut runs).map_err(Diagnostic::new)?;
    let best = |budget, copies| {
        best_hedge(&runs, quantile, budget, copies)
            .ok()
            .map(|hedge| HedgeChoice::new(budget, hedge))
    };
    let chosen = best(budget, max_copies).ok_or_else(|| {
        Diagnostic::new("too few of the measured runs finished to reach this quantile").help(
            "raise --budget or --max-copies, lower --quantile, or let the runs go on for longer",
        )
    })?;

    let unit = if budget > 0.0 { budget } else { 0.05 };
    let others = [0.25, 0.5, 2.0, 4.0].iter().filter_map(|times| best(times * unit, max_copies));
    let mut choices = vec![chosen];
    for other in others {
        if choices.iter().all(|choice| choice.quantile_s != other.quantile_s) {
            choices.push(other);
        }
    }
    choices.sort_by(|a, b| a.budget.total_cmp(&b.budget));
    Ok(HedgeAnswer {
        version: super::VERSION,
        quantile,
        chosen,
        alone_s: best(0.0, 0).map(|alone| alone.quantile_s),
        choices,
        notes: cautions(&runs, chosen.quantile_s),
    })
}
