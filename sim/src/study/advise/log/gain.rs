//! What a remedy gains in the replay, and a range that covers what the log cannot show.

use std::sync::Arc;

use super::Comparison;
use crate::study::account::Account;
use crate::study::advise::trial::noisy;
use crate::study::advise::{Alternative, WORTHWHILE};
use crate::study::progress::Progress;
use crate::study::replay::{Model, Replay};
use crate::study::run::reading::Record;
use crate::{Diagnostic, Estimate};

/// A remedy is tried on up to this many other "days": runs with noise on each task's time.
const MOST_DAYS: usize = 12;
/// The most tasks over all days. A large run needs few days, since its noise averages out.
const MOST_TASKS: usize = 400_000;

/// A run that remedies are tried on.
pub(super) struct Case<'c> {
    pub(super) record: &'c Record,
    /// The other runs in the logs.
    pub(super) others: &'c [Arc<Record>],
    pub(super) account: &'c Account,
    pub(super) replay: &'c Replay,
    pub(super) comparison: &'c Comparison,
    pub(super) progress: &'c Progress<'c>,
}

/// Makespans: first with the recorded times, and then on the other days.
pub(super) struct Days(pub(super) Vec<f64>);

impl Days {
    pub(super) fn recorded_s(&self) -> f64 {
        self.0[0]
    }
}

/// The makespans that a gain is measured against.
pub(super) enum Baseline<'d> {
    /// From the replay, whose error widens the range of the gain.
    Replayed(&'d Days),
    /// From the run's own wall time.
    Recorded(&'d Days),
}

/// The share of `before_s` that is saved.
pub(super) fn gain(before_s: f64, after_s: f64) -> f64 {
    if before_s > 0.0 { 1.0 - after_s / before_s } else { 0.0 }
}

impl Case<'_> {
    /// The makespan that `run` gives for the tasks' times on each day.
    pub(super) fn days(
        &self,
        times_s: &[f64],
        run: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Result<Days, Diagnostic> {
        self.try_days(times_s, |times_s| Ok(run(times_s)))
    }

    pub(super) fn try_days(
        &self,
        times_s: &[f64],
        run: impl Fn(&[f64]) -> Result<f64, Diagnostic> + Sync,
    ) -> Result<Days, Diagnostic> {
        let days = Vec::from_iter(0..=(MOST_TASKS / times_s.len().max(1)).clamp(1, MOST_DAYS));
        self.progress
            .each(&days, |&day| if day == 0 { run(times_s) } else { run(&noisy(times_s, day)) })
            .map(Days)
    }

    /// The recorded run, as the alternative that the others are compared with.
    pub(super) fn recorded(&self, policy: &str, setting: &str, makespan_s: f64) -> Alternative {
        Alternative {
            gain: self.replay.trusted.then_some(0.0),
            ..unpromised(policy, setting, makespan_s)
        }
    }

    /// An alternative that takes `after` where the run takes `before`, with its gain if the replay
    /// is trusted. `doubts` are its gains under other readings of the log.
    pub(super) fn promised(
        &self,
        policy: &str,
        setting: &str,
        before: Baseline,
        after: &Days,
        doubts: &[f64],
    ) -> Alternative {
        let (before, error) = match before {
            Baseline::Replayed(days) => (days, self.replay.error.unwrap_or(0.0)),
            Baseline::Recorded(days) => (days, 0.0),
        };
        let mut alternative = unpromised(policy, setting, after.recorded_s());
        let gains =
            || before.0.iter().zip(&after.0).map(|(&before_s, &after_s)| gain(before_s, after_s));
        if !self.replay.trusted || !gains().all(f64::is_finite) {
            return alternative;
        }
        let expected = gain(before.recorded_s(), after.recorded_s());
        let [least, most] = span(gains());
        let [low, high] =
            span(doubts.iter().copied().filter(|it| it.is_finite()).chain([expected]));
        // The low end compounds the worst noise with the worst reading of the log.
        let range =
            [1.0 - (1.0 - low) * (1.0 - least) / (1.0 - expected).max(1e-9), high.max(most)];
        // Time that the replay does not explain may shrink with the rest, stay as it is, or go away.
        let ratio = 1.0 / (1.0 + error);
        let readings =
            range.into_iter().flat_map(|gain| [gain, gain / ratio, 1.0 - (1.0 - gain) / ratio]);
        let ([low, high], spread) = (span(readings), self.comparison.spread);
        alternative.gain = Some(expected);
        alternative.gain_range = Some([
            1.0 - (1.0 - low) * (1.0 + spread),
            (1.0 - (1.0 - high) / (1.0 + spread)).min(1.0),
        ]);
        alternative
    }

    /// An upper bound on the gain from twice the capacity, unless that gain is negligible.
    pub(super) fn doubled(
        &self,
        room: &str,
        model: &Model,
        times_s: &[f64],
        before_s: f64,
    ) -> Option<Alternative> {
        let twice = 2.0 * self.record.peak().unwrap_or(1) as f64;
        let factor = self.comparison.slowdown.map_or(1.0, |slowdown| slowdown.factor(twice));
        let times_s: Vec<_> = times_s.iter().map(|time_s| factor * time_s).collect();
        let after_s = model.doubled().schedule(&times_s).makespan_s;
        let most = gain(before_s, after_s);
        (self.replay.trusted && most > WORTHWHILE).then(|| Alternative {
            gain: Some(most),
            gain_range: Some([0.0, most]),
            ..unpromised("", &format!("{room}, as an upper bound"), after_s)
        })
    }
}

pub(super) fn unpromised(policy: &str, setting: &str, makespan_s: f64) -> Alternative {
    let estimate = Estimate { mean: Some(makespan_s).filter(|it| it.is_finite()), ci95: None };
    Alternative {
        policy: policy.to_owned(),
        setting: setting.to_owned(),
        estimate,
        ..Alternative::default()
    }
}

fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], it| [low.min(it), high.max(it)])
}
