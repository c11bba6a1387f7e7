//! Comparing and printing the values of curves.

/// How much lower a value must be to count as lower, so that a near tie proves nothing.
const TIE: f64 = 0.01;

/// The minimum. It is NaN if any value is, so that an unfinished run fails a check.
pub(super) fn least(values: &[f64]) -> f64 {
    values
        .iter()
        .fold(f64::INFINITY, |least, &it| if it < least || it.is_nan() { it } else { least })
}

/// The maximum, or NaN if any value is NaN.
pub(super) fn greatest(values: &[f64]) -> f64 {
    -least(&values.iter().map(|value| -value).collect::<Vec<_>>())
}

pub(super) fn is_below(low: f64, high: f64) -> bool {
    low < (1.0 - TIE) * high
}

/// Whether `value` is within the fraction `tolerance` of `reference`.
pub(super) fn near(value: f64, reference: f64, tolerance: f64) -> bool {
    (value - reference).abs() <= tolerance * reference.abs()
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(super) fn list(values: &[f64], decimals: usize) -> String {
    values.iter().map(|value| format!("{value:.decimals$}")).collect::<Vec<_>>().join(", ")
}

/// The range of the values, such as "1.07 to 1.25".
pub(super) fn span(values: &[f64], decimals: usize) -> String {
    let [low, high] = [least(values), greatest(values)].map(|end| format!("{end:.decimals$}"));
    if low == high { low } else { format!("{low} to {high}") }
}
