//! Which policy is best, and how sure that is.

use serde::{Deserialize, Serialize};

use crate::Estimate;

/// Values that agree to this fraction differ only by rounding.
pub(super) const ROUNDING: f64 = 1e-9;
/// The most contenders that a verdict names.
const MOST_NAMED: usize = 5;

/// Each policy against the one with the lowest mean.
///
/// Run `i` of every policy meets the same workload and failures. Taking differences run by run
/// cancels that shared noise, so these intervals are often far narrower than those of the means.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Comparison {
    /// The name of the metric that was compared.
    pub metric: String,
    /// The label of the policy with the lowest mean; of equals, the first.
    pub best: String,
    /// Whether every other policy is worse with 95% confidence. One run cannot show that.
    pub clear_winner: bool,
    /// One for each policy, the best included, in the scenario's order.
    pub differences: Vec<Difference>,
}

/// A policy's value less that of the best policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Difference {
    /// The policy's label.
    pub label: String,
    /// The mean difference and its interval. There is none if the policy has no mean.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// Whether its interval lies wholly above 0, or it left a run unfinished.
    pub clearly_worse: bool,
}

/// One of the alternatives that are compared.
pub(crate) struct Candidate<'a> {
    pub(crate) label: String,
    pub(crate) estimate: Estimate,
    /// Its value in each run, or nothing if those were not kept.
    pub(crate) values: &'a [Option<f64>],
}

impl Comparison {
    /// There is none unless there are two candidates, and one of them has a mean.
    pub(crate) fn new(metric: &str, candidates: &[Candidate]) -> Option<Self> {
        if candidates.len() < 2 {
            return None;
        }
        let means = || candidates.iter().filter_map(|it| Some((it, it.estimate.mean?)));
        let least = means().map(|(_, mean)| mean).reduce(f64::min)?;
        let (best, _) = means().find(|&(_, mean)| minus(mean, least) == 0.0)?;
        let differences: Vec<_> = candidates.iter().map(|it| it.difference_from(best)).collect();
        let contenders = differences.iter().filter(|it| !it.clearly_worse).count();
        Some(Self {
            metric: metric.to_owned(),
            best: best.label.clone(),
            clear_winner: contenders == 1,
            differences,
        })
    }

    /// The other policies that may be as good as the best.
    fn contenders(&self) -> impl Iterator<Item = &Difference> {
        self.differences.iter().filter(|it| !it.clearly_worse && it.label != self.best)
    }

    /// Says which is best, and whether that is clear. `what` is what it has the lowest of.
    pub(crate) fn verdict(&self, what: &str) -> String {
        let lowest = format!("`{}` has the lowest {what}", self.best);
        if self.clear_winner {
            return format!("{lowest}, and beats every other with 95% confidence.");
        }
        let is_equal = |it: &&Difference| it.estimate.mean == Some(0.0);
        let is_untested = self.contenders().all(|it| it.estimate.ci95.is_none());
        let rivals: Vec<_> = self.contenders().filter(|it| !is_untested || is_equal(it)).collect();
        if rivals.is_empty() {
            return format!("{lowest} in this one run. If anything is random, set `runs=20`.");
        }
        let names = rivals.iter().take(MOST_NAMED).map(|it| format!("`{}`", it.label));
        let mut names = Vec::from_iter(names).join(", ");
        if rivals.len() > MOST_NAMED {
            names += &format!(" and {} more", rivals.len() - MOST_NAMED);
        }
        let is_tie = rivals.into_iter().all(|it| is_equal(&it));
        let relation = if is_tie { "ties with" } else { "is within the noise of" };
        format!("No clear winner: {lowest}, but {relation} {names}.")
    }
}

impl Candidate<'_> {
    pub(crate) fn difference_from(&self, best: &Self) -> Difference {
        let pairs = self.values.iter().zip(best.values);
        let paired: Option<Vec<_>> = pairs.map(|(a, b)| Some(minus((*a)?, (*b)?))).collect();
        let paired = paired.filter(|it| !it.is_empty() && self.values.len() == best.values.len());
        let estimate = match paired {
            _ if self.estimate.mean.is_none() => Estimate::default(),
            Some(differences) => Estimate::new(&differences),
            // Runs that cannot be paired count as independent.
            None => Estimate {
                mean: self.estimate.mean.zip(best.estimate.mean).map(|(a, b)| minus(a, b)),
                ci95: self.estimate.ci95.zip(best.estimate.ci95).map(|(a, b)| libm::hypot(a, b)),
            },
        };
        let is_above = |mean| estimate.ci95.is_some_and(|ci95| mean > ci95);
        let clearly_worse = estimate.mean.is_none_or(is_above);
        Difference { label: self.label.clone(), estimate, clearly_worse }
    }
}

fn minus(value: f64, other: f64) -> f64 {
    if (value - other).abs() <= ROUNDING * other.abs() { 0.0 } else { value - other }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// NaN stands for a run that did not finish.
    fn compare(runs: &[&[f64]]) -> Option<Comparison> {
        let known = |values: &&[f64]| values.iter().map(|&v| v.is_finite().then_some(v)).collect();
        let runs: Vec<Vec<_>> = runs.iter().map(known).collect();
        let candidates = runs.iter().zip('a'..).map(|(values, label)| {
            let finished: Option<Vec<_>> = values.iter().copied().collect();
            let estimate = Estimate::new(&finished.unwrap_or_default());
            Candidate { label: label.into(), estimate, values }
        });
        Comparison::new("time", &candidates.collect::<Vec<_>>())
    }

    #[test]
    fn pairing_cancels_the_noise_that_runs_share() {
        // The differences 4, 5 and 6 have a deviation of 1, so the half-width is 4.3027 / sqrt(3).
        let found = compare(&[&[104.0, 205.0, 306.0], &[100.0, 200.0, 300.0]]).unwrap();
        assert_eq!((found.best.as_str(), found.clear_winner), ("b", true));
        assert_eq!(found.differences[0].estimate.to_string(), "5.000 ± 2.484");
    }

    #[test]
    fn an_interval_that_holds_zero_leaves_no_clear_winner() {
        let found = compare(&[&[1.0, 2.0, 3.0], &[2.0, 5.0, 8.0], &[9.0, 10.0, 11.0]]).unwrap();
        assert_eq!(found.differences[1].estimate.to_string(), "3.000 ± 4.968");
        assert_eq!(Vec::from_iter(found.contenders().map(|it| &it.label)), ["b"]);
        assert!(!found.clear_winner);
    }

    #[test]
    fn neither_rounding_nor_one_run_makes_a_winner() {
        let rounded = compare(&[&[0.1 + 0.2; 2], &[0.3; 2]]).unwrap();
        assert_eq!((rounded.best.as_str(), rounded.clear_winner), ("a", false));
        let once = compare(&[&[2.0], &[1.0]]).unwrap();
        assert_eq!((once.best.as_str(), once.clear_winner), ("b", false));
    }

    #[test]
    fn a_policy_that_does_not_finish_cannot_win() {
        let found = compare(&[&[1.0, f64::NAN], &[5.0, 6.0]]).unwrap();
        assert_eq!((found.best.as_str(), found.clear_winner), ("b", true));
        assert_eq!(compare(&[&[f64::NAN], &[f64::NAN]]), None);
        assert_eq!(compare(&[&[1.0, 2.0]]), None);
    }

    #[test]
    fn unequal_numbers_of_runs_are_not_paired() {
        // The half-widths are 12.706 and 2.484.
        let found = compare(&[&[1.0, 3.0], &[4.0, 5.0, 6.0]]).unwrap();
        assert_eq!(found.differences[1].estimate.to_string(), "3.000 ± 12.947");
    }
}
