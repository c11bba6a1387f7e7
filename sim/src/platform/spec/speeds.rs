//! The forms that a cluster's `speed` can take.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::base::formats::units::Speed;

#[derive(Debug, JsonSchema)]
#[serde(untagged)]
pub(super) enum Speeds {
    Same(Speed),
    Listed(Vec<Speed>),
    Repeated { repeat: Vec<Speed> },
    Drawn { min: Speed, max: Speed },
}

impl Default for Speeds {
    fn default() -> Self {
        Self::Same(Speed(1.0))
    }
}

impl Speeds {
    pub(super) fn of_node(&self, node: usize) -> f64 {
        match self {
            Self::Same(speed) => speed.0,
            Self::Listed(list) | Self::Repeated { repeat: list } => list[node % list.len()].0,
            Self::Drawn { min, max } => min.0.midpoint(max.0),
        }
    }

    /// How many nodes it speaks of, if that is fixed.
    pub(super) fn nodes(&self) -> Option<u64> {
        if let Self::Listed(list) = self { Some(list.len() as u64) } else { None }
    }

    pub(super) fn range(&self) -> Option<(f64, f64)> {
        if let Self::Drawn { min, max } = self { Some((min.0, max.0)) } else { None }
    }
}

/// Written out, because a derived one would lose the place and cause of a fault within a form.
impl<'de> Deserialize<'de> for Speeds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Forms)
    }
}

struct Forms;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    min: Option<Speed>,
    max: Option<Speed>,
    repeat: Option<Vec<Speed>>,
}

impl<'de> Visitor<'de> for Forms {
    type Value = Speeds;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a speed, a list of them, { min = 0.5, max = 1.5 } or { repeat = [1, 2] }")
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Speeds, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Speeds, E> {
        value.try_into().map(Speeds::Same).map_err(E::custom)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Speeds, E> {
        text.parse().map(Speeds::Same).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Speeds, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Speeds::Listed)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Speeds, A::Error> {
        match Table::deserialize(MapAccessDeserializer::new(table))? {
            Table { min: Some(min), max: Some(max), repeat: None } if min <= max => {
                Ok(Speeds::Drawn { min, max })
            }
            Table { min: None, max: None, repeat: Some(repeat) } if !repeat.is_empty() => {
                Ok(Speeds::Repeated { repeat })
            }
            _ => Err(A::Error::custom(
                "these keys give no speed; give `min` and a `max` no smaller, or a `repeat` list",
            )),
        }
    }
}
