//! Summaries of numbers, and how they are written.

use crate::base::text;

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The value that the share `part` of `values` is below, by linear interpolation.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, part: f64) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    let place = values.len().checked_sub(1)? as f64 * part;
    let (_, &mut below, higher) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let above =
        higher.iter().copied().reduce(f64::min).filter(|_| place.fract() > 0.0).unwrap_or(below);
    Some(if below == above { below } else { below + (above - below) * place.fract() })
}

/// Rounds to three significant digits.
pub(crate) fn short(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// A time for people, which a scenario can read too.
pub(crate) fn time(seconds: f64) -> String {
    text::time(if seconds < 1000.0 { short(seconds) } else { seconds })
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

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// The greatest of values that are not negative, or 0.
pub(crate) fn most(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

/// Memory for people. Snakemake counts in powers of 1000, and Slurm and Nextflow in those of 1024.
pub(crate) fn memory(bytes: f64, kilo: f64) -> String {
    match bytes / (kilo * kilo) {
        megabytes if megabytes < 1000.0 => format!("{} MB", short(megabytes)),
        megabytes => format!("{} GB", short(megabytes / kilo)),
    }
}

/// A name from the user's files, cut short if it is long, and safe for a terminal.
pub(crate) fn quoted(name: &str) -> String {
    const MOST_LETTERS: usize = 120;
    match name.char_indices().nth(MOST_LETTERS) {
        Some((cut, _)) => format!("`{}…`", text::printable(&name[..cut])),
        None => format!("`{}`", text::printable(name)),
    }
}

/// "a, b and c".
pub(crate) fn listed(parts: &[String]) -> String {
    match parts {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}
