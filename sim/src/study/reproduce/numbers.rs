//! Comparing and printing the values of curves.

/// How much lower a value must be to count as lower, so that a near tie proves nothing.
const MARGIN: f64 = 0.01;

/// NaN if any value is, so that an unfinished run fails a check.
pub(super) fn least(values: &[f64]) -> f64 {
    values
        .iter()
        .fold(f64::INFINITY, |least, &it| if it < least || it.is_nan() { it } else { least })
}

/// NaN if any value is.
pub(super) fn greatest(values: &[f64]) -> f64 {
    -least(&scaled(values, -1.0))
}

pub(super) fn is_below(low: f64, high: f64) -> bool {
    low < (1.0 - MARGIN) * high
}

/// Whether `value` is within the fraction `tolerance` of `reference`.
pub(super) fn near(value: f64, reference: f64, tolerance: f64) -> bool {
    (value - reference).abs() <= tolerance * reference.abs()
}

/// For each position that both have, whether `low` [is below](is_below) `high`.
pub(super) fn below(low: &[f64], high: &[f64]) -> Vec<bool> {
    low.iter().zip(high).map(|(&low, &high)| is_below(low, high)).collect()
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
