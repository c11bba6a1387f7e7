//! From values to positions along an axis, and the marks on it.

use crate::base::drawing::round_step;

/// A named place on an axis.
pub(super) type Tick = (f64, String);

pub(super) struct Scale {
    low: f64,
    high: f64,
    logarithmic: bool,
    pub(super) ticks: Vec<Tick>,
}

impl Scale {
    /// Room for the names, at 0, 1, 2 and so on.
    pub(super) fn categories(names: &[String]) -> Self {
        let ticks = names.iter().enumerate().map(|(at, name)| (at as f64, name.clone())).collect();
        Self { low: -0.5, high: names.len() as f64 - 0.5, logarithmic: false, ticks }
    }

    /// Room for `values`. It is logarithmic if most would otherwise crowd at its low end, or if
    /// they grow by a constant factor.
    pub(super) fn numbers(mut values: Vec<f64>) -> Self {
        values.retain(|value| value.is_finite());
        values.sort_by(f64::total_cmp);
        values.dedup();
        let (least, most) = (*values.first().unwrap_or(&0.0), *values.last().unwrap_or(&1.0));
        let crowds = || most >= 16.0 * least && values[(values.len() - 1) / 2] <= most / 4.0;
        let is_mean = |it: &[f64]| (it[0] / it[1] * it[2] / it[1] - 1.0).abs() < 0.01;
        let is_geometric =
            values.len() > 2 && most >= 4.0 * least && values.windows(3).all(is_mean);
        if least > 0.0 && (crowds() || is_geometric) {
            return Self::logarithmic(least, most);
        }
        let is_flat = most - least <= 1e-9 * most.abs();
        let margin = if is_flat { 0.05 * most.abs() } else { 0.04 * (most - least) };
        let margin = if margin > 1e-300 { margin } else { 1.0 };
        let (low, high) = (least - margin, most + margin);
        let (step, decimals) = round_step(high - low, 7.0);
        let ticks = (0..=7).map(|tick| ((low / step).ceil() + f64::from(tick)) * step);
        let name = |at: f64| match step {
            1e-4..1e5 => format!("{at:.decimals$}"),
            _ => short(at),
        };
        let ticks = ticks.take_while(|&at| at <= high).map(|at| (at, name(at + 0.0)));
        Self { low, high, logarithmic: false, ticks: ticks.collect() }
    }

    fn logarithmic(least: f64, most: f64) -> Self {
        let (from, to) = (libm::log10(least), libm::log10(most));
        let (low, high) = (from - 0.04 * (to - from), to + 0.04 * (to - from));
        let multiples: &[f64] = if to - from > 3.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let powers = (low.floor() as i32..=high as i32).step_by((to - from) as usize / 8 + 1);
        let ticks = powers
            .flat_map(|power| multiples.iter().map(move |m| m * libm::pow(10.0, power.into())))
            .filter(|&at| (low..=high).contains(&libm::log10(at)))
            .map(|at| (at, short(at)));
        Self { low, high, logarithmic: true, ticks: ticks.collect() }
    }

    /// How far along the axis `value` is, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let value = if self.logarithmic { libm::log10(value.max(0.0)) } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

/// A round number without the noise in its last digits.
fn short(value: f64) -> String {
    let value = crate::base::numbers::rounded(value);
    if value == 0.0 || (1e-3..1e5).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(values: &[f64]) -> Vec<String> {
        Scale::numbers(values.to_vec()).ticks.into_iter().map(|(_, name)| name).collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(names(&[0.0, 0.3, 1.0]), ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
        assert_eq!(names(&[1.0, 2.0, 4.0, 8.0, 16.0, 32.0]), ["1", "2", "5", "10", "20"]);
        assert_eq!(names(&[0.0, 3e12]), ["0", "5e11", "1e12", "1.5e12", "2e12", "2.5e12", "3e12"]);
    }

    #[test]
    fn values_that_double_are_evenly_spaced() {
        let scale = Scale::numbers(vec![1.0, 2.0, 4.0, 8.0]);
        let gap = |from, to| scale.share(to) - scale.share(from);
        assert!((gap(1.0, 2.0) - gap(4.0, 8.0)).abs() < 1e-12);
    }

    #[test]
    fn any_values_get_a_place() {
        for values in [&[][..], &[0.0], &[5.0, 5.0], &[f64::NAN], &[1e-300, 1e300], &[-2.0]] {
            let scale = Scale::numbers(values.to_vec());
            assert!(scale.share(1.0).is_finite() && !scale.ticks.is_empty(), "{values:?}");
        }
    }
}
