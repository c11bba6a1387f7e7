//! Comparing and printing the values of curves.

pub(super) fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

pub(super) fn greatest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// Whether `value` is within the fraction `tolerance` of `reference`.
pub(super) fn near(value: f64, reference: f64, tolerance: f64) -> bool {
    (value - reference).abs() <= tolerance * reference.abs()
}

/// For each position that both have, whether `low` is below `high`.
pub(super) fn below(low: &[f64], high: &[f64]) -> Vec<bool> {
    low.iter().zip(high).map(|(low, high)| low < high).collect()
}

pub(super) fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}

pub(super) fn list(values: &[f64], decimals: usize) -> String {
    values.iter().map(|value| format!("{value:.decimals$}")).collect::<Vec<_>>().join(", ")
}

/// From the least to the greatest.
pub(super) fn span(values: &[f64], decimals: usize) -> String {
    let [low, high] = [least(values), greatest(values)].map(|end| format!("{end:.decimals$}"));
    if low == high { low } else { format!("{low} to {high}") }
}
