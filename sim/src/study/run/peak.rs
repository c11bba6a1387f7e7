//! How much was in use at once, in a log whose times are rounded.

use std::collections::BTreeMap;

use super::{Job, start_s};
use crate::base::formats::log::Entry;

/// Logs round their times, so tasks that follow each other can seem to overlap by this much.
const ROUNDING_S: f64 = 0.002;

/// The coarsest decimal step, up to a second, that the starts or the run times are rounded to; or 0.
pub(super) fn rounding_s(entries: &[Entry]) -> f64 {
    // A Unix time in an `f64` is only this exact.
    const EXACT_S: f64 = 5e-7;
    let is_rounded = |step_s: f64, time: fn(&Entry) -> f64| {
        let off_step = |time_s: f64| (time_s - (time_s / step_s).round() * step_s).abs();
        entries.iter().all(|entry| off_step(time(entry)) < EXACT_S)
    };
    let mut steps = [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5].into_iter();
    steps.find(|&it| is_rounded(it, start_s) || is_rounded(it, |it| it.seconds)).unwrap_or(0.0)
}

/// The end of a job, less what rounding may have added.
pub(crate) fn sure_end_s(job: &Job) -> f64 {
    job.end_s - ROUNDING_S.min(job.seconds() / 10.0)
}

/// The greatest sum of `weight` over jobs that ran at once, and at least the weight of any one job.
///
/// The top level is ignored as an effect of rounding if it lasts less in all than the level below,
/// and at most `rounding_s` for each start that reaches it.
pub(crate) fn peak<'j>(
    jobs: impl Iterator<Item = &'j Job>,
    rounding_s: f64,
    weight: impl Fn(&Job) -> i64,
) -> i64 {
    let (mut changes, mut heaviest) = (Vec::new(), 0);
    for job in jobs {
        let weight = weight(job);
        heaviest = heaviest.max(weight);
        // Times are not negative, so their bit patterns sort in numeric order.
        changes.extend([(job.start_s.to_bits(), weight), (sure_end_s(job).to_bits(), -weight)]);
    }
    changes.sort_unstable();

    let (mut level, mut held) = (0_i64, BTreeMap::<i64, (f64, f64)>::new());
    for (&(time, change), next) in changes.iter().zip(changes.iter().skip(1)) {
        level = level.wrapping_add(change);
        let (held_s, starts) = held.entry(level).or_default();
        *held_s += f64::from_bits(next.0) - f64::from_bits(time);
        *starts += f64::from(change > 0);
    }

    let (mut above_s, mut starts_above) = (0.0, 0.0);
    while let Some((level, (held_s, starts))) = held.pop_last() {
        (above_s, starts_above) = (above_s + held_s, starts_above + starts);
        let below = held.last_key_value().filter(|(level, _)| **level > 0);
        let is_rare = below.is_some_and(|(_, &(below_s, _))| above_s < below_s);
        if !(is_rare && above_s <= rounding_s * starts_above) {
            return level.max(heaviest);
        }
    }
    heaviest
}
