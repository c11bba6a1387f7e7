//! Running sums over the measured workers, which avoid a scan for each decision.

use super::Estimate;
use crate::sum::RunningSum;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Pool {
    members: u32,
    /// `Σ v`.
    rate: RunningSum,
    /// `Σ v f`, where `f` is when the worker will be free.
    booked: RunningSum,
    /// `Σ v²/n`.
    slot_rate: RunningSum,
}

impl Pool {
    /// Adds a worker at `rate` tasks a second. It must not be in the pool, and its `estimate` must
    /// not change until it is taken out.
    pub(super) fn put(&mut self, estimate: &mut Estimate, rate: f64) {
        if rate > 0.0 {
            estimate.counted_rate = rate;
            self.members += 1;
            self.add(estimate, 1.0);
        }
    }

    /// Removes a worker, and returns whether it was in the pool.
    pub(super) fn take(&mut self, estimate: &mut Estimate) -> bool {
        if estimate.counted_rate > 0.0 {
            self.members = self.members.saturating_sub(1);
            self.add(estimate, -1.0);
            if self.members == 0 {
                *self = Self::default();
            }
        }
        core::mem::take(&mut estimate.counted_rate) > 0.0
    }

    fn add(&mut self, estimate: &Estimate, sign: f64) {
        let Estimate { counted_rate: rate, since, pending, slots, .. } = *estimate;
        self.rate.add(sign * rate);
        // Clamped, so that no clock can put an infinity into the sum.
        self.booked.add(sign * (rate * since + pending).clamp(-1e200, 1e200));
        self.slot_rate.add(sign * rate * rate / slots);
    }

    /// Solves `Σ v (H - f) = R` for `H - now`.
    pub(super) fn horizon_s(&self, now: f64, tasks: f64, further_rate: f64) -> f64 {
        let backlog = (self.booked.value() - self.rate.value() * now).max(0.0);
        (tasks + backlog) / (self.rate.value().max(0.0) + further_rate)
    }

    /// The time of one task on the slots that do most of the work, if any worker is counted.
    pub(super) fn task_s(&self) -> Option<f64> {
        let (rate, slot_rate) = (self.rate.value(), self.slot_rate.value());
        (rate > 0.0 && slot_rate > 0.0).then(|| rate / slot_rate)
    }
}
