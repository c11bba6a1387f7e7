//! Means with Student-t confidence intervals.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};
use std::fmt;

use serde::{Deserialize, Serialize};

/// A metric over all runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Estimate {
    /// The mean. There is none if any run lacks the metric, as an unfinished run lacks a makespan.
    pub mean: Option<f64>,
    /// The half-width of the 95% confidence interval of the mean. There is none for one run.
    pub ci95: Option<f64>,
}

impl Estimate {
    pub(crate) fn new(values: &[f64]) -> Self {
        let Some(&first) = values.first() else { return Self::default() };
        // Summing differences from the first keeps the mean of equal values exact.
        let count = values.len() as f64;
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let ci95 = (values.len() > 1)
            .then(|| student_975(values.len() - 1) * (squares / (count - 1.0) / count).sqrt());
        Self { mean: Some(mean), ci95 }
    }
}

/// Four significant digits of the mean, or all of its whole part, and the interval if that shows.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(mean) = self.mean else { return f.write_str("-") };
        let ci95 = self.ci95.unwrap_or(0.0);
        let magnitude = if mean == 0.0 { 0 } else { libm::log10(mean.abs()).floor() as i32 };
        if !(-4..10).contains(&magnitude) {
            write!(f, "{mean:.3e}")?;
            return if ci95 > 0.0 { write!(f, " ± {ci95:.1e}") } else { Ok(()) };
        }
        let is_exact = mean.fract() == 0.0 && ci95 == 0.0;
        let decimals = if is_exact { 0 } else { (3 - magnitude).max(0) as usize };
        write!(f, "{mean:.decimals$}")?;
        let interval = format!("{ci95:.decimals$}");
        if interval.contains(|c| c > '0') { write!(f, " ± {interval}") } else { Ok(()) }
    }
}

/// The 97.5% quantile of Student's t distribution.
fn student_975(degrees: usize) -> f64 {
    let nu = degrees as f64;
    if degrees > 200 {
        // Abramowitz and Stegun, 26.7.5, about the normal quantile.
        let z = 1.959_963_984_540_054;
        let square = z * z;
        let first = (square + 1.0) / 4.0;
        let second = ((5.0 * square + 16.0) * square + 3.0) / 96.0;
        let third = (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0;
        return z * (1.0 + (first + (second + third / nu) / nu) / nu);
    }
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..52 {
        let angle = f64::midpoint(low, high);
        *(if central_mass(angle, degrees) < 0.95 { &mut low } else { &mut high }) = angle;
    }
    nu.sqrt() * libm::tan(low)
}

/// The probability that `|t| < sqrt(degrees) tan(angle)`: Abramowitz and Stegun, 26.7.3 and 26.7.4.
fn central_mass(angle: f64, degrees: usize) -> f64 {
    let ((sin, cos), is_odd) = (libm::sincos(angle), degrees % 2 == 1);
    let (mut term, mut sum) = (if is_odd { cos } else { 1.0 }, 0.0);
    for power in (degrees % 2..degrees).step_by(2) {
        sum += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd { FRAC_2_PI * (angle + sin * sum) } else { sin * sum }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_those_of_the_printed_tables() {
        for (degrees, printed) in
            [(1, 12.7062), (2, 4.3027), (5, 2.5706), (19, 2.0930), (200, 1.9719), (1000, 1.9623)]
        {
            assert!((student_975(degrees) - printed).abs() < 5e-5, "{degrees}");
        }
    }

    #[test]
    fn the_interval_is_t_times_the_standard_error() {
        // The deviation is 2, so the half-width is 4.3027 * 2 / sqrt(3).
        assert_eq!(Estimate::new(&[1.0, 3.0, 5.0]).to_string(), "3.000 ± 4.968");
        assert_eq!(Estimate::new(&[0.1; 3]), Estimate { mean: Some(0.1), ci95: Some(0.0) });
        assert_eq!(Estimate::new(&[7.0]), Estimate { mean: Some(7.0), ci95: None });
        assert_eq!(Estimate::new(&[]).to_string(), "-");
    }
}
