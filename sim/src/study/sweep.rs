//! A key and the values that a sweep gives it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use crate::base::numbers::numbers;
use crate::base::numbers::{number_and_unit, rounded};
use crate::{Diagnostic, Source};

/// The most points in a sweep, and so the most values of one key.
pub(crate) const MAX_POINTS: usize = 1_000_000;

/// What `dotted.key=a,b,c` says. Any of the values can be a range: `1..8`, `0..1:0.25`, `1..64:x2`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Axis {
    /// The dotted key.
    pub key: String,
    /// Each value, as it would follow `key=` in an override.
    pub values: Vec<String>,
}

impl FromStr for Axis {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let source = Source::new("--vary", text);
        let fault = |part: &str, message: &str| source.error_in(part, message).split_help();
        let Some((key, list)) = source.text().split_once('=') else {
            let message = "this is not of the form key=values; try `workload.tasks=100,200,400`";
            return Err(fault(source.text(), message));
        };
        let mut values = Vec::new();
        for item in items(list).map(str::trim) {
            match Range::parse(item) {
                _ if item.is_empty() => return Err(fault(item, "a value is missing; give one")),
                Some(range) => values.extend(range.map_err(|why| fault(item, why))?.values()),
                None => values.push(item.to_owned()),
            }
            if values.len() > MAX_POINTS {
                let message = format!("a sweep has at most {MAX_POINTS} points; take longer steps");
                return Err(fault(item, &message));
            }
        }
        // Ranges that meet, as in `1..4,4..64:x2`, share a value.
        let mut seen = std::collections::BTreeSet::new();
        values.retain(|value| seen.insert(value.clone()));
        Ok(Self { key: key.trim().to_owned(), values })
    }
}

/// Splits at the commas that are not within a TOML list, table or string.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quoted) = (0_i64, false);
    list.split(move |character| {
        match character {
            '"' => quoted = !quoted,
            '[' | '{' if !quoted => depth += 1,
            ']' | '}' if !quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth <= 0 && !quoted
    })
}

struct Range<'t> {
    first: f64,
    last: f64,
    step: Step,
    unit: &'t str,
}

enum Step {
    Add(f64),
    Multiply(f64),
}

impl<'t> Range<'t> {
    /// None unless `text` begins with a number and `..`, which tells a range from a file's name.
    fn parse(text: &'t str) -> Option<Result<Self, &'static str>> {
        let (first, rest) = text.split_once("..")?;
        let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
        Some(Self::new(number_and_unit(first)?, last, step.trim()))
    }

    fn new((first, unit): (f64, &'t str), last: &str, step: &str) -> Result<Self, &'static str> {
        const MALFORMED: &str = "this is not a range; try `1..8`, `0..1:0.25` or `1..64:x2`";
        let (last, last_unit) = number_and_unit(last.trim_start_matches('=')).ok_or(MALFORMED)?;
        let factor = step.strip_prefix(['x', '*']);
        let (size, step_unit) = number_and_unit(factor.unwrap_or(step)).ok_or(MALFORMED)?;
        if last_unit != unit || ![unit, ""].contains(&step_unit) {
            return Err("a range has one unit; try `10ms..50ms:10ms`");
        }
        let step = match factor {
            _ if last < first => return Err("this range is empty; put its lower end first"),
            Some(_) if size > 1.0 && first > 0.0 => Step::Multiply(size),
            Some(_) => return Err("this range never grows; start above 0, with a factor above 1"),
            None if size <= 0.0 => return Err("this range never grows; give a step above 0"),
            None if last > first && last - first < size * (1.0 - 1e-9) => {
                return Err("the step is longer than the range; give one, as in `0.1..0.5:0.1`");
            }
            None => Step::Add(size),
        };
        Ok(Self { first, last, step, unit })
    }

    /// The values, including both ends. Stops one past a sweep's limit, so that the caller can
    /// refuse the range.
    fn values(self) -> impl Iterator<Item = String> {
        let Self { first, last, step, unit } = self;
        let value = move |steps: usize| match step {
            Step::Add(size) if (first + size * steps as f64).abs() < 1e-9 * size => 0.0,
            Step::Add(size) => first + size * steps as f64,
            Step::Multiply(factor) => first * libm::pow(factor, steps as f64),
        };
        let values = (0..=MAX_POINTS).map(value).map(rounded).take_while(move |&at| at <= last);
        // TOML has no integers beyond 2^63.
        values
            .map(move |at| if at < 1e18 { format!("{at}{unit}") } else { format!("{at:e}{unit}") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(list: &str) -> Vec<String> {
        format!("key={list}").parse::<Axis>().unwrap().values
    }

    #[test]
    fn lists_split_outside_brackets_and_quotes() {
        assert_eq!(values("a, b,../c.csv"), ["a", "b", "../c.csv"]);
        assert_eq!(values(r#"[1,2],{a=1,b=2},"x,y""#), ["[1,2]", "{a=1,b=2}", r#""x,y""#]);
    }

    #[test]
    fn ranges_hold_both_ends() {
        assert_eq!(values("1..3,3..24:x2"), ["1", "2", "3", "6", "12", "24"]);
        assert_eq!(values("0..0.3:0.1"), ["0", "0.1", "0.2", "0.3"]);
        assert_eq!(values("-0.3..0:0.1"), ["-0.3", "-0.2", "-0.1", "0"]);
        assert_eq!(values("10ms..35ms:10ms"), ["10ms", "20ms", "30ms"]);
        assert_eq!(values("1e3..1e5:x10"), ["1000", "10000", "100000"]);
    }

    #[test]
    fn bad_ranges_are_named() {
        for (list, cause) in [
            ("1,,2", "1:7: a value is missing"),
            ("5..1", "empty"),
            ("1..5:0", "never grows"),
            ("0..8:x2", "never grows"),
            ("0.1..0.5", "longer than the range"),
            ("1s..2h", "one unit"),
            ("1..", "not a range"),
            ("1..4000000000", "at most 1000000 points"),
        ] {
            let fault = format!("key={list}").parse::<Axis>().unwrap_err().to_string();
            assert!(fault.contains(cause), "{fault}");
        }
    }
}
