//! Quantities, as a bare number or as a string with a unit. Errors read "cause; remedy".

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer};

use crate::base::numbers::concise;

/// What a quantity measures. The bounds keep every quotient and sum of quantities finite.
struct Dimension {
    noun: &'static str,
    base_unit: &'static str,
    example: &'static str,
    least: f64,
    most: f64,
    /// The size of a unit, as a fraction: dividing by 1000 is exact where 0.001 is not.
    unit: fn(&str) -> Option<(f64, f64)>,
}

impl Dimension {
    fn check(&self, value: f64) -> Result<f64, String> {
        let Self { noun, example, least, most, .. } = *self;
        let cause = if value.is_nan() {
            "must be a number, not NaN".to_owned()
        } else if value < 0.0 {
            "cannot be negative".to_owned()
        } else if value < least {
            format!("must be positive, at least {}", concise(least))
        } else if value > most {
            format!("can be at most {}", concise(most))
        } else {
            return Ok(value.abs());
        };
        Err(format!("{noun} {cause}; try {example}"))
    }

    fn parse(&self, text: &str) -> Result<f64, String> {
        let Self { noun, example, .. } = *self;
        let text = text.trim();
        if let Some(seconds) = compound_time(text).filter(|_| self.base_unit == "s") {
            return self.check(seconds);
        }
        let number = text.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.');
        let unit = text[number.len()..].trim_start();
        let Ok(number) = number.parse::<f64>() else {
            return Err(format!("`{text}` is not {noun}; try {example}"));
        };
        match if unit.is_empty() { Some((1.0, 1.0)) } else { (self.unit)(unit) } {
            // Dividing would round twice, and near 100% the last bit matters.
            Some(_) if unit == "%" => self.check(format!("{number}e-2").parse().unwrap_or(number)),
            Some((times, over)) => self.check(number * times / over),
            None => Err(format!("`{unit}` is not a unit for {noun}; try {example}")),
        }
    }
}

impl de::Visitor<'_> for &Dimension {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; try {}", self.noun, self.example)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<f64, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<f64, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<f64, E> {
        self.check(value).map_err(E::custom)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        self.parse(text).map_err(E::custom)
    }
}

macro_rules! quantities {
    ($($(#[$doc:meta])* $name:ident = $dimension:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, serde::Serialize)]
        #[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "Quantity"))]
        pub(crate) struct $name(pub(crate) f64);

        impl $name {
            const DIMENSION: Dimension = $dimension;
        }

        impl TryFrom<f64> for $name {
            type Error = String;

            fn try_from(value: f64) -> Result<Self, String> {
                Self::DIMENSION.check(value).map(Self)
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                Self::DIMENSION.parse(text).map(Self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(&Self::DIMENSION).map(Self)
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let Dimension { base_unit, least, most, .. } = Self::DIMENSION;
                json_schema!({
                    "type": ["number", "string"], "minimum": least, "maximum": most,
                    "x-unit": base_unit,
                })
            }
        }
    )*};
}

quantities! {
    /// A time or a duration.
    Seconds = Dimension {
        noun: "a time", base_unit: "s", example: r#""30ms", "1.5s" or "6h""#,
        least: 0.0, most: 1e15, unit: time_unit,
    };
    /// An amount of data.
    Bytes = Dimension {
        noun: "a size", base_unit: "B", example: r#""100B", "5MB" or "2GiB""#,
        least: 0.0, most: 1e24, unit: size_unit,
    };
    /// Bytes per second; positive.
    Bandwidth = Dimension {
        noun: "a bandwidth", base_unit: "B/s",
        example: r#""100Mb/s" (bits) or "12.5MB/s" (bytes)"#,
        least: 1e-9, most: 1e24,
        unit: |unit| size_unit(unit.strip_suffix("/s").or(unit.strip_suffix("ps"))?),
    };
    /// Work per second; positive.
    Speed = Dimension {
        noun: "a speed", base_unit: "work/s", example: r#"1.0, or "2.5Gf" for flops"#,
        least: 1e-12, most: 1e24, unit: flops_unit,
    };
    /// An amount of computing.
    Work = Dimension {
        noun: "an amount of work", base_unit: "work", example: "1.0",
        least: 0.0, most: 1e30, unit: flops_unit,
    };
    /// A probability or a share, from 0 to 1.
    Fraction = Dimension {
        noun: "a fraction", base_unit: "", example: r#"0.99 or "99%""#,
        least: 0.0, most: 1.0, unit: |unit| (unit == "%").then_some((1.0, 100.0)),
    };
}

/// Reads a time of several parts, as in `1h30m` or `01:30:00`. `1:30` is not read, since tools
/// disagree on whether that is hours or minutes.
fn compound_time(text: &str) -> Option<f64> {
    if text.matches(':').count() == 2 { clock(text) } else { sum_of_units(text) }
}

/// The seconds in `02:03.5`, `02:03:04`, `1-02:03:04` or `1 day, 2:03:04`.
pub(crate) fn clock(text: &str) -> Option<f64> {
    let (days_s, rest) = match (text.split_once('-'), text.rsplit_once(' ')) {
        (Some((days, rest)), _) => (days.parse::<f64>().ok()? * 86_400.0, rest),
        (_, Some((days, rest))) => (sum_of_units(days.trim_end_matches([',', '.']))?, rest),
        _ => (0.0, text),
    };
    let mut seconds = 0.0;
    for (place, part) in rest.split(':').enumerate() {
        // A tool that rounds 59.999 writes 60.
        let limit = if place == 0 { f64::INFINITY } else { 60.0 };
        let part = part.parse().ok().filter(|part| place < 3 && (0.0..=limit).contains(part))?;
        seconds = seconds * 60.0 + part;
    }
    // After days, Slurm's `1-02:03` is hours and minutes.
    let lacks_seconds = rest.len() < text.len() && rest.matches(':').count() == 1;
    Some(days_s + if lacks_seconds { seconds * 60.0 } else { seconds })
}

/// The seconds in `1h30m` or `1min 2.5s`.
fn sum_of_units(mut rest: &str) -> Option<f64> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut sum = None;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let (times, over) = time_unit(unit.trim())?;
        sum = Some(sum.unwrap_or(0.0) + number.parse::<f64>().ok()? * times / over);
        rest = tail;
    }
    sum
}

/// The seconds in a unit of time, as a fraction.
pub(crate) fn time_unit(unit: &str) -> Option<(f64, f64)> {
    Some(match unit.to_lowercase().as_str() {
        "ps" => (1.0, 1e12),
        "ns" | "nsec" | "nanos" | "nanoseconds" => (1.0, 1e9),
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => (1.0, 1e6),
        "ms" | "msec" | "msecs" | "millis" | "milliseconds" => (1.0, 1e3),
        "s" | "sec" | "secs" | "second" | "seconds" => (1.0, 1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => (60.0, 1.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => (3600.0, 1.0),
        "d" | "day" | "days" => (86_400.0, 1.0),
        "w" | "week" | "weeks" => (604_800.0, 1.0),
        "y" | "year" | "years" => (365.0 * 86_400.0, 1.0),
        _ => return None,
    })
}

/// Case matters here, since it tells bits from bytes.
fn size_unit(unit: &str) -> Option<(f64, f64)> {
    match unit.strip_suffix('B') {
        Some(prefix) => Some((multiple(prefix)?, 1.0)),
        None => Some((multiple(unit.strip_suffix('b').or(unit.strip_suffix("bit"))?)?, 8.0)),
    }
}

fn flops_unit(unit: &str) -> Option<(f64, f64)> {
    Some((multiple(unit.strip_suffix('f').or(unit.strip_suffix("flops"))?)?, 1.0))
}

fn multiple(prefix: &str) -> Option<f64> {
    let (letter, base) = prefix.strip_suffix('i').map_or((prefix, 1e3), |letter| (letter, 1024.0));
    let power = match letter {
        "" if prefix.is_empty() => 0,
        "k" | "K" | "kilo" => 1,
        "M" | "mega" => 2,
        "G" | "giga" => 3,
        "T" | "tera" => 4,
        "P" | "peta" => 5,
        "E" | "exa" => 6,
        _ => return None,
    };
    Some(std::iter::repeat_n(base, power).product())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_scale() {
        assert_eq!("30ms".parse(), Ok(Seconds(0.03)));
        assert_eq!(" 1.5 h ".parse(), Ok(Seconds(5400.0)));
        assert_eq!("1.0E-4s".parse(), Ok(Seconds(1e-4)));
        assert_eq!("100Mb/s".parse(), Ok(Bandwidth(12.5e6)));
        assert_eq!("125MBps".parse(), Ok(Bandwidth(125e6)));
        assert_eq!("1.25E9Bps".parse(), Ok(Bandwidth(1.25e9)));
        assert_eq!("2KiB".parse(), Ok(Bytes(2048.0)));
        assert_eq!("1EB".parse(), Ok(Bytes(1e18)));
        assert_eq!("25Mf".parse(), Ok(Speed(25e6)));
        assert_eq!("99%".parse(), Ok(Fraction(0.99)));
        assert_eq!("99.9%".parse(), Ok(Fraction(0.999)));
    }

    #[test]
    fn a_time_may_have_several_parts() {
        for (text, seconds) in
            [("1h30m", 5400.0), ("1min 2.5s", 62.5), ("00:05:00", 300.0), ("1-02:00:01", 93_601.0)]
        {
            assert_eq!(text.parse(), Ok(Seconds(seconds)));
        }
        for text in ["1:30", "1h30", "0:61:00", "-1:00:00", "1h-5m"] {
            assert!(text.parse::<Seconds>().is_err(), "{text}");
        }
    }

    #[test]
    fn faults_are_named() {
        let cause = |text: &str| text.parse::<Bandwidth>().unwrap_err();
        assert!(cause("100MB").starts_with("`MB` is not a unit for a bandwidth; try"));
        assert!(cause("100mb/s").starts_with("`mb/s` is not a unit"));
        assert!(cause("-1MB/s").contains("cannot be negative"));
        assert!(cause("0").contains("must be positive"));
        assert!(cause("1e999").contains("at most"));
        assert!(cause("NaN").contains("is not a bandwidth"));
        assert!(cause("1,5MB/s").contains("is not a bandwidth"));
    }
}
