//! Quantities that are fixed, or drawn anew each time.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::base::formats::units::{Bandwidth, Bytes, Seconds, Speed, Work};
use crate::base::random::Random;

/// A single value, or a table.
#[derive(Debug, Clone, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(crate) enum ValueOr<V, T> {
    Value(V),
    Table(T),
}

/// Written out, because a derived one would lose the place and cause of a fault within a form.
impl<'de, V: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for ValueOr<V, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Forms(PhantomData))
    }
}

struct Forms<V, T>(PhantomData<(V, T)>);

impl<'de, V: Deserialize<'de>, T: Deserialize<'de>> Visitor<'de> for Forms<V, T> {
    type Value = ValueOr<V, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one value, or a table in { braces }")
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        V::deserialize(value.into_deserializer()).map(ValueOr::Value)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self::Value, E> {
        V::deserialize(value.into_deserializer()).map(ValueOr::Value)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        V::deserialize(text.into_deserializer()).map(ValueOr::Value)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(ValueOr::Table)
    }
}

/// A whole number.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub(crate) struct Count(u32);

/// A number without a unit, not negative.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline)]
pub(crate) struct Factor(pub(crate) f64);

impl TryFrom<f64> for Factor {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let fits = (0.0..=1e24).contains(&value);
        fits.then_some(Self(value)).ok_or("this is out of range; give a number from 0 to 1e24")
    }
}

pub(crate) trait Quantity: Copy {
    const IS_WHOLE: bool = false;

    fn value(self) -> f64;
}

macro_rules! continuous {
    ($($name:ident)*) => {$(
        impl Quantity for $name {
            fn value(self) -> f64 {
                self.0
            }
        }
    )*};
}
continuous!(Bandwidth Bytes Factor Seconds Speed Work);

impl Quantity for Count {
    const IS_WHOLE: bool = true;

    fn value(self) -> f64 {
        self.0.into()
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Bounds<T> {
    /// The least value of a uniform draw.
    min: Option<T>,
    /// The greatest value of a uniform draw.
    max: Option<T>,
    /// The mean of an exponential draw, in place of `min` and `max`.
    mean: Option<T>,
}

/// One value, `{ min, max }` or `{ mean }`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "ValueOr<T, Bounds<T>>", bound = "T: Deserialize<'de>")]
pub(crate) struct Spread<T: Quantity>(pub(crate) Law, PhantomData<T>);

impl<T: Quantity + JsonSchema> JsonSchema for Spread<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Spread".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        ValueOr::<T, Bounds<T>>::json_schema(generator)
    }
}

impl<T: Quantity> TryFrom<ValueOr<T, Bounds<T>>> for Spread<T> {
    type Error = &'static str;

    fn try_from(written: ValueOr<T, Bounds<T>>) -> Result<Self, Self::Error> {
        let law = match written {
            ValueOr::Value(value) => Law::Fixed(value.value()),
            ValueOr::Table(Bounds { min, max, mean }) => {
                Law::new([min, max, mean].map(|bound| bound.map(T::value)), T::IS_WHOLE)?
            }
        };
        Ok(Self(law, PhantomData))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Law {
    Fixed(f64),
    Uniform { min: f64, max: f64 },
    Whole { min: f64, max: f64 },
    Exponential { mean: f64 },
}

impl Law {
    fn new(min_max_mean: [Option<f64>; 3], is_whole: bool) -> Result<Self, &'static str> {
        match min_max_mean {
            [Some(min), Some(max), None] if min > max => Err("`min` is above `max`; swap them"),
            [Some(min), Some(max), None] if is_whole => Ok(Self::Whole { min, max }),
            [Some(min), Some(max), None] => Ok(Self::Uniform { min, max }),
            _ if is_whole => Err("these keys give no count; give `min` and `max`"),
            [None, None, Some(mean)] => Ok(Self::Exponential { mean }),
            _ => Err("these keys give no value; give `min` and `max`, or `mean` alone"),
        }
    }

    /// Always takes one number from the stream, so that changing one law leaves the others' draws.
    pub(crate) fn draw(self, random: &mut Random) -> f64 {
        match self {
            Self::Fixed(value) => random.uniform(value, value),
            Self::Uniform { min, max } => random.uniform(min, max),
            Self::Whole { min, max } => random.uniform(min, max + 1.0).floor().min(max),
            Self::Exponential { mean } => random.exponential(mean),
        }
    }

    pub(crate) fn mean(self) -> f64 {
        match self {
            Self::Fixed(mean) | Self::Exponential { mean } => mean,
            Self::Uniform { min, max } | Self::Whole { min, max } => min.midpoint(max),
        }
    }

    pub(crate) fn bounds(self) -> [f64; 2] {
        match self {
            Self::Fixed(value) => [value; 2],
            Self::Uniform { min, max } | Self::Whole { min, max } => [min, max],
            Self::Exponential { .. } => [0.0, f64::INFINITY],
        }
    }
}
