//! The law of measured run times, some of which never finished.

use super::chance::Chance;
use super::law::Law;
use crate::error::{Error, require};

/// One observed run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    seconds: f64,
    finished: bool,
    /// The estimated chance of outlasting this run, once [`Measured::new`] has seen it.
    survival: f64,
}

impl Sample {
    /// A run that finished after `seconds`.
    pub const fn finished(seconds: f64) -> Self {
        Self { seconds, finished: true, survival: 1.0 }
    }

    /// A run that had not finished when it was stopped or last seen, after `seconds`.
    pub const fn unfinished(seconds: f64) -> Self {
        Self { seconds, finished: false, survival: 1.0 }
    }

    /// How long it ran.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// Whether it finished.
    pub fn is_finished(&self) -> bool {
        self.finished
    }
}

/// The Kaplan-Meier estimate from measured runs. An unfinished run is censored: it says only that
/// the run time is longer. With none, the chance by `t` is the share of runs that took at most `t`.
///
/// ```
/// use gridsched_kernel::replica::{Law, Measured, Sample};
///
/// let mut runs = [Sample::finished(3.0), Sample::unfinished(2.0), Sample::finished(1.0),
///                 Sample::finished(4.0)];
/// assert_eq!(Measured::new(&mut runs)?.done_by(3.0).hit, 0.625);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Measured<'a>(&'a [Sample]);

/// Times in rising order, each with the chance of outlasting it.
pub(super) trait Steps: Iterator<Item = (f64, f64)> + Clone {}

impl<I: Iterator<Item = (f64, f64)> + Clone> Steps for I {}

impl<'a> Measured<'a> {
    /// Sorts `samples` by time and estimates the law in place.
    ///
    /// # Errors
    /// `OutOfRange` if there are none, or a time is not from 0 to 1e100.
    pub fn new(samples: &'a mut [Sample]) -> Result<Self, Error> {
        require(!samples.is_empty(), "samples", 0.0)?;
        for sample in &*samples {
            require((0.0..=1e100).contains(&sample.seconds), "seconds", sample.seconds)?;
        }
        // A run stopped at the moment another finished was still at risk then.
        samples.sort_unstable_by_key(|sample| (sample.seconds.abs().to_bits(), !sample.finished));
        // Between censored runs the product telescopes, so rounding does not pile up.
        let mut left = samples.len() as f64;
        let (mut survival, mut base, mut at_risk) = (1.0, 1.0, left);
        for sample in &mut *samples {
            left -= 1.0;
            if sample.finished {
                survival = base * left / at_risk;
            } else {
                (base, at_risk) = (survival, left);
            }
            sample.survival = survival;
        }
        Ok(Self(samples))
    }

    /// The runs, shortest first.
    pub fn samples(&self) -> &'a [Sample] {
        self.0
    }

    pub(super) fn longest_s(&self) -> f64 {
        self.0.last().map_or(0.0, Sample::seconds)
    }

    /// Each run's time, with the chance of outlasting it.
    pub(super) fn steps(&self) -> impl Steps + 'a {
        self.0.iter().map(|sample| (sample.seconds, sample.survival))
    }

    /// A few thousand steps that stand for all. Each merges 1/512 of the runs that are left, at
    /// their median time, so the tail keeps every run.
    pub(super) fn coarse_steps(&self) -> impl Steps + 'a {
        let mut left = self.0;
        core::iter::from_fn(move || {
            let merged;
            (merged, left) = left.split_at_checked((left.len() / 512).max(1))?;
            Some((merged[merged.len() / 2].seconds, merged.last()?.survival))
        })
    }
}

impl Law for Measured<'_> {
    fn done_by(&self, time_s: f64) -> Chance {
        let past = &self.0[..self.0.partition_point(|sample| sample.seconds <= time_s)];
        past.last().map_or(Chance::NEVER, |sample| Chance::of_miss(sample.survival))
    }

    fn horizon_s(&self) -> f64 {
        self.0.last().filter(|last| !last.finished).map_or(f64::INFINITY, Sample::seconds)
    }

    fn integral(&self, until_s: f64, weight: &dyn Fn(Chance) -> f64) -> f64 {
        let (mut from, mut survival, mut sum) = (0.0, 1.0, 0.0);
        for (time, after) in self.steps().chain([(f64::MAX, 0.0)]) {
            let to = time.min(until_s);
            if to > from {
                sum += (to - from) * weight(Chance::of_miss(survival));
            }
            (from, survival) = (to, after);
        }
        sum
    }
}
