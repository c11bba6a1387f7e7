//! The law of a completion time, and what follows from it: quantiles and means.

use super::chance::{Chance, Goal};
use crate::error::{Error, require};

/// The distribution of the time at which a copy, or a whole job, is done.
pub trait Law {
    /// The chance of being done within `time_s` seconds. It never falls as time grows, and is 0
    /// for a negative time or NaN.
    fn done_by(&self, time_s: f64) -> Chance;

    /// The time after which nothing is known: the longest of measured runs, if it had not finished.
    fn horizon_s(&self) -> f64 {
        f64::INFINITY
    }

    /// The least time at which [`done_by`](Self::done_by) reaches `confidence`.
    ///
    /// # Errors
    /// `OutOfRange` unless `confidence` is from 0 to 1. `Unreachable` if it is 1, or is not reached
    /// within the [horizon](Self::horizon_s).
    fn time_for(&self, confidence: f64) -> Result<f64, Error> {
        let goal = Goal::new(confidence)?;
        let last = self.horizon_s().min(f64::MAX);
        if goal.is_certainty() || !goal.is_met(self.done_by(last)) {
            return Err(Error::Unreachable);
        }
        Ok(first_time(last, |time| goal.is_met(self.done_by(time))))
    }

    /// The mean completion time, if what is not done at `until_s` or at the
    /// [horizon](Self::horizon_s) stops there. `until_s` may be infinite.
    ///
    /// # Errors
    /// `OutOfRange` if `until_s` is negative or NaN.
    fn mean_s(&self, until_s: f64) -> Result<f64, Error> {
        let until_s = require(until_s >= 0.0, "until_s", until_s)?;
        Ok(self.integral(until_s.min(self.horizon_s()), &|chance| chance.miss))
    }

    /// The integral of `weight(done_by(t))` from 0 to `until_s`, for a weight that falls from 1 to
    /// 0 as the chance grows. By default this is adaptive quadrature, good to about 1e-7.
    fn integral(&self, until_s: f64, weight: &dyn Fn(Chance) -> f64) -> f64 {
        integrate_falling(until_s.min(f64::MAX), &|time| weight(self.done_by(time)))
    }
}

impl<L: Law + ?Sized> Law for &L {
    fn done_by(&self, time_s: f64) -> Chance {
        (**self).done_by(time_s)
    }

    fn horizon_s(&self) -> f64 {
        (**self).horizon_s()
    }

    fn integral(&self, until_s: f64, weight: &dyn Fn(Chance) -> f64) -> f64 {
        (**self).integral(until_s, weight)
    }
}

/// The least time up to `last` at which `holds` does, or else `last`. Bisecting the bit patterns
/// finds it exactly in 63 steps, whatever the scale.
pub(super) fn first_time(last: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (0, last.abs().to_bits());
    while low < high {
        let middle = low.midpoint(high);
        if holds(f64::from_bits(middle)) { high = middle } else { low = middle + 1 }
    }
    f64::from_bits(high)
}

/// Integrates over panels that double in length from the median on, so that no scale is missed.
fn integrate_falling(until: f64, f: &dyn Fn(f64) -> f64) -> f64 {
    const TOLERANCE: f64 = 1e-10;
    let median = first_time(until, |time| f(time) <= 0.5).max(f64::MIN_POSITIVE);
    let (mut start, mut end, mut sum) = ((0.0, f(0.0)), median.min(until), 0.0);
    while start.0 < until && start.1 > 0.0 {
        let (middle, stop) = (start.0.midpoint(end), (end, f(end)));
        let allowed = TOLERANCE * median.max(sum);
        sum += simpson(f, [start, (middle, f(middle)), stop], allowed, 40);
        (start, end) = (stop, (2.0 * end).min(until));
    }
    sum
}

/// Adaptive Simpson's rule over three equally spaced points `(t, f(t))`.
fn simpson(f: &dyn Fn(f64) -> f64, points: [(f64, f64); 3], allowed: f64, depth: u32) -> f64 {
    let rule = |[a, b, c]: [(f64, f64); 3]| (a.1 + 4.0 * b.1 + c.1) / 6.0 * (c.0 - a.0);
    let halve = |a: (f64, f64), b: (f64, f64)| [a, (a.0.midpoint(b.0), f(a.0.midpoint(b.0))), b];
    let halves = [halve(points[0], points[1]), halve(points[1], points[2])];
    let fine = rule(halves[0]) + rule(halves[1]);
    if depth > 0 && (fine - rule(points)).abs() > allowed {
        halves.iter().map(|&half| simpson(f, half, allowed, depth - 1)).sum()
    } else {
        fine
    }
}
