//! Values that only questions use. As with other quantities, errors read "cause; remedy".

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::base::formats::units::{Fraction, Seconds};

// A number in base units, or a string with a unit, such as "30ms" or "99%".
#[derive(Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "Quantity"))]
#[serde(untagged, expecting = "expected a number, or a string with a unit")]
enum Written {
    Number(f64),
    Text(String),
}

impl Written {
    fn parse<T: FromStr<Err = String>>(self) -> Result<T, String> {
        match self {
            Self::Number(number) => number.to_string().parse(),
            Self::Text(text) => text.parse(),
        }
    }
}

macro_rules! written {
    ($($name:ident),*) => {$(
        impl TryFrom<Written> for $name {
            type Error = String;

            fn try_from(written: Written) -> Result<Self, String> {
                written.parse()
            }
        }
    )*};
}

written!(Rate, Portion, Count, Quantile, Delay);

/// Events per second, or per another unit as in "2/h".
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "Quantity"))]
#[serde(try_from = "Written")]
pub(super) struct Rate(pub(super) f64);

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (events, per) = text.split_once('/').unwrap_or((text, "s"));
        let per = per.parse().or_else(|_| format!("1{per}").parse());
        match (events.trim().parse::<f64>(), per) {
            (Ok(events), Ok(Seconds(per))) if (0.0..=1e15).contains(&(events / per)) => {
                Ok(Self(events / per))
            }
            _ => Err(format!("`{text}` is not a rate; try 0.01 (per second) or \"2/h\"")),
        }
    }
}

/// A share that may be above 100%, if written with the sign.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "Quantity"))]
#[serde(try_from = "Written")]
pub(super) struct Portion(pub(super) f64);

impl FromStr for Portion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let percent = text.trim().strip_suffix('%');
        match percent.unwrap_or(text).trim().parse::<f64>() {
            Ok(number @ 0.0..=1e9) if percent.is_some() => Ok(Self(number / 100.0)),
            Ok(number @ 0.0..=1.0) => Ok(Self(number)),
            Ok(number @ 1.0..=1e7) => Err(format!(
                "a bare {number} is ambiguous; write \"{number}%\" or \"{}%\"",
                100.0 * number
            )),
            _ => Err(format!("`{text}` is not a share; try 0.1 or \"10%\"")),
        }
    }
}

/// A chance, also as a percentile: "p99", "p99.9", or "p999" for the same.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "Quantity"))]
#[serde(try_from = "Written")]
pub(super) struct Quantile(pub(super) f64);

impl FromStr for Quantile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fraction = match text.trim().strip_prefix(['p', 'P']) {
            Some(digits) if digits.starts_with("99") && !digits.contains('.') => {
                format!("0.{digits}")
            }
            Some(percent) => format!("{percent}%"),
            None => return text.parse().map(|Fraction(chance)| Self(chance)),
        };
        let refusal = |_| format!("`{text}` is not a percentile; try p99 or p99.9");
        fraction.parse().map(|Fraction(chance)| Self(chance)).map_err(refusal)
    }
}

/// A time, or a percentile of the run times such as "p95".
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "Quantity"))]
#[serde(try_from = "Written")]
pub(super) enum Delay {
    Time(Seconds),
    Percentile(Quantile),
}

impl FromStr for Delay {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().starts_with(['p', 'P']) {
            text.parse().map(Self::Percentile)
        } else {
            text.parse().map(Self::Time)
        }
    }
}

/// A whole number from 0 to 2^53, also as in "1e9".
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "Quantity"))]
#[serde(try_from = "Written")]
pub(super) struct Count(pub(super) u64);

impl FromStr for Count {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().replace('_', "");
        let scientific = digits.parse::<f64>().ok().filter(|n| *n >= 0.0 && n.fract() == 0.0);
        match digits.parse().ok().or(scientific.map(|n| n as u64)) {
            Some(count @ ..=gridsched_kernel::replica::MAX_COPIES) => Ok(Self(count)),
            _ => Err(format!("`{text}` is not a count; try a whole number up to 2^53")),
        }
    }
}

/// Reads a list, a lone value, or values with commas between them.
pub(super) fn list<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a number, a string or a list of them")]
    enum Values {
        One(Written),
        Many(Vec<Written>),
    }
    let values: Result<_, String> = match Values::deserialize(deserializer)? {
        Values::One(Written::Text(text)) => text.split(',').map(str::parse).collect(),
        Values::One(number) => number.parse().map(|value| vec![value]),
        Values::Many(values) => values.into_iter().map(Written::parse).collect(),
    };
    values.map_err(de::Error::custom)
}
