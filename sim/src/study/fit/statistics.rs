//! Summaries of numbers, and how they are written.

use crate::base::text;

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The value that the share `part` of `values` is below, by linear interpolation.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, part: f64) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    let place = values.len().checked_sub(1)? as f64 * part;
    let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
    Some(if below == above { below } else { below + (above - below) * place.fract() })
}

/// Rounds to three significant digits.
pub(crate) fn short(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// A time for people, which a scenario can read too.
pub(crate) fn time(seconds: f64) -> String {
    text::time(short(seconds))
}

pub(crate) fn percent(fraction: f64) -> String {
    format!("{}%", (fraction * 100.0).round() + 0.0)
}

/// A count and its noun, such as "1 task" or "8 workers".
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}
