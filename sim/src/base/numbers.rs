//! Numbers as people write them in lists of values.

/// The values as numbers, and their unit, if all are numbers in the same one.
pub fn numbers<'a>(values: &[&'a str]) -> Option<(Vec<f64>, &'a str)> {
    let split = values.iter().map(|value| number_and_unit(value));
    let split: Vec<_> = split.collect::<Option<_>>()?;
    let unit = split.first()?.1;
    let numbers = split.iter().map(|&(number, other)| (other == unit).then_some(number));
    Some((numbers.collect::<Option<_>>()?, unit))
}

/// Splits `30ms` into 30 and `ms`.
pub(crate) fn number_and_unit(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let value = number.parse().ok().filter(|value: &f64| value.is_finite())?;
    Some((value, text[number.len()..].trim_start()))
}

/// Drops the noise that makes three times 0.1 more than 0.3.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

/// All digits of `value`, with an exponent if that saves a long run of zeros.
pub(crate) fn concise(value: f64) -> String {
    let (plain, scientific) = (value.to_string(), format!("{value:e}"));
    if plain.len() > scientific.len() + 4 { scientific } else { plain }
}
