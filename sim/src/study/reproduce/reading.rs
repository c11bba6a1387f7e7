//! One metric of one policy over its runs, and when one such reading beats another.

use super::numbers::is_below;
use crate::scenario::Candidate;
use crate::{Estimate, Report};

#[derive(Clone)]
pub(super) struct Reading {
    estimate: Estimate,
    values: Vec<Option<f64>>,
}

impl Reading {
    pub(super) fn new(report: &Report, label: &str, metric: &str) -> Self {
        let result = report.results.iter().find(|result| result.label == label);
        let result = result.expect("the label exists");
        let estimate = result.metric(metric).expect("the metric exists");
        Self { estimate, values: result.values_of(metric).to_vec() }
    }

    /// NaN, which passes no comparison, if a run did not finish.
    pub(super) fn mean(&self) -> f64 {
        self.estimate.mean.unwrap_or(f64::NAN)
    }

    /// Whether it [is below](is_below) `other`, and with several runs by more than their noise.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let is_clear = || other.candidate().difference_from(&self.candidate()).clearly_worse;
        is_below(self.mean(), other.mean()) && (self.values.len() == 1 || is_clear())
    }

    fn candidate(&self) -> Candidate<'_> {
        Candidate { label: String::new(), estimate: self.estimate, values: &self.values }
    }
}

/// For each position that both have, whether `low` beats `high`.
pub(super) fn beats(low: &[Reading], high: &[Reading]) -> Vec<bool> {
    low.iter().zip(high).map(|(low, high)| low.beats(high)).collect()
}

/// Each mean, times `factor`.
pub(super) fn means(readings: &[Reading], factor: f64) -> Vec<f64> {
    readings.iter().map(|reading| reading.mean() * factor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_near_tie_nor_noise_is_a_win() {
        let of = |values: &[f64]| Reading {
            estimate: Estimate::new(values),
            values: values.iter().copied().map(Some).collect(),
        };
        assert!(of(&[98.0]).beats(&of(&[100.0])));
        assert!(!of(&[99.5]).beats(&of(&[100.0])));
        assert!(of(&[10.0, 20.0, 30.0]).beats(&of(&[14.0, 25.0, 36.0])));
        assert!(!of(&[10.0, 20.0, 30.0]).beats(&of(&[9.0, 25.0, 41.0])));
    }
}
