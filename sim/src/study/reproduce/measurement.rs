//! One metric of one policy over its runs, and when one such measurement beats another.

use super::numbers::is_below;
use crate::scenario::Candidate;
use crate::{Estimate, PolicyResult};

#[derive(Clone)]
pub(super) struct Measurement {
    estimate: Estimate,
    values: Vec<Option<f64>>,
}

impl Measurement {
    pub(super) fn new(result: &PolicyResult, metric: &str) -> Self {
        let estimate = result.metric(metric).expect("the metric exists");
        Self { estimate, values: result.values_of(metric).to_vec() }
    }

    /// The value of each run, or NaN if it did not finish.
    pub(super) fn runs(&self) -> Vec<f64> {
        self.values.iter().map(|value| value.unwrap_or(f64::NAN)).collect()
    }

    /// The mean over the runs. It is NaN, which fails every comparison, if one did not finish.
    pub(super) fn mean(&self) -> f64 {
        self.estimate.mean.unwrap_or(f64::NAN)
    }

    /// Whether it [is below](is_below) `other`. With several runs, the 95% interval of the paired
    /// difference must also exclude 0.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let is_clear = || other.candidate().difference_from(&self.candidate()).clearly_worse;
        is_below(self.mean(), other.mean()) && (self.values.len() == 1 || is_clear())
    }

    /// Whether it is higher than `other` by more than the fraction `margin`, and beyond the noise.
    pub(super) fn exceeds(&self, other: &Self, margin: f64) -> bool {
        self.mean() > (1.0 + margin) * other.mean() && other.beats(self)
    }

    /// Whether it is lower than `other`, or higher by at most the fraction `tolerance`.
    pub(super) fn matches(&self, other: &Self, tolerance: f64) -> bool {
        self.mean() <= (1.0 + tolerance) * other.mean()
    }

    fn candidate(&self) -> Candidate<'_> {
        Candidate { label: String::new(), estimate: self.estimate, values: &self.values }
    }
}

/// Whether `low` beats `high`, pair by pair.
pub(super) fn beats(low: &[Measurement], high: &[Measurement]) -> Vec<bool> {
    low.iter().zip(high).map(|(low, high)| low.beats(high)).collect()
}

/// Each mean, times `factor`.
pub(super) fn means(measurements: &[Measurement], factor: f64) -> Vec<f64> {
    measurements.iter().map(|it| it.mean() * factor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_near_tie_nor_noise_is_a_win() {
        let of = |values: &[f64]| Measurement {
            estimate: Estimate::new(values),
            values: values.iter().copied().map(Some).collect(),
        };
        assert!(of(&[98.0]).beats(&of(&[100.0])));
        assert!(!of(&[99.5]).beats(&of(&[100.0])));
        assert!(of(&[10.0, 20.0, 30.0]).beats(&of(&[14.0, 25.0, 36.0])));
        assert!(!of(&[10.0, 20.0, 30.0]).beats(&of(&[9.0, 25.0, 41.0])));
    }
}
