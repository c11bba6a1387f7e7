//! Hands a TOML value to serde.
//!
//! The `toml` crate's own deserializer compiles each spec once for every shape that a value could
//! have, which weighs heavily on the page. This one has a single shape for tables.

use std::fmt;
use std::ops::Range;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Error as _, Unexpected, Visitor};
use toml::de::DeValue;

use super::Node;

/// Serde's message, and the span of the innermost key or value that it is about.
#[derive(Debug)]
pub(super) struct Misfit(pub(super) Box<(String, Option<Range<usize>>)>);

impl Misfit {
    fn at(mut self, span: Range<usize>) -> Self {
        self.0.1.get_or_insert(span);
        self
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

impl std::error::Error for Misfit {}

impl de::Error for Misfit {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Box::new((message.to_string(), None)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'n>(pub(super) &'n Node<'n>);

enum Number {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl<'n> Reader<'n> {
    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Misfit> {
        seed.deserialize(self).map_err(|misfit| misfit.at(self.0.span()))
    }

    /// Nothing unless it is one, and fits in 64 bits.
    fn number(self) -> Option<Number> {
        match self.0.get_ref() {
            DeValue::Integer(it) => {
                let signed = i64::from_str_radix(it.as_str(), it.radix()).map(Number::Signed);
                signed.or(u64::from_str_radix(it.as_str(), it.radix()).map(Number::Unsigned)).ok()
            }
            DeValue::Float(it) => {
                let is_meant = |value: &f64| !value.is_infinite() || it.as_str().contains("inf");
                it.as_str().parse().ok().filter(is_meant).map(Number::Float)
            }
            _ => None,
        }
    }

    /// A choice is its name, or a table of that name alone, as in `{ random = {} }`.
    fn variant(self) -> Option<&'n str> {
        let is_empty = |value: &DeValue| match value {
            DeValue::Table(table) => table.is_empty(),
            DeValue::Array(list) => list.is_empty(),
            _ => false,
        };
        match self.0.get_ref() {
            DeValue::String(name) => Some(name),
            DeValue::Table(table) if table.len() == 1 => {
                let (name, value) = table.iter().next()?;
                is_empty(value.get_ref()).then_some(&**name.get_ref())
            }
            _ => None,
        }
    }

    /// A struct may also be written as the list of all its `fields`.
    fn entries(self, fields: &'n [&str], wanted: &dyn de::Expected) -> Result<Entries<'n>, Misfit> {
        let all: Vec<_> = match self.0.get_ref() {
            DeValue::Table(table) => {
                table.iter().map(|(key, value)| (&**key.get_ref(), key.span(), value)).collect()
            }
            DeValue::Array(list) if !list.is_empty() && list.len() == fields.len() => {
                fields.iter().zip(list.iter()).map(|(key, it)| (*key, it.span(), it)).collect()
            }
            _ => return Err(self.unwanted(wanted)),
        };
        Ok(Entries { rest: all.into_iter(), value: self })
    }

    fn unwanted(self, wanted: &dyn de::Expected) -> Misfit {
        let found = match self.0.get_ref() {
            DeValue::String(text) => return Misfit::invalid_type(Unexpected::Str(text), wanted),
            DeValue::Integer(it) if self.number().is_none() => format!("`{it}`"),
            DeValue::Integer(it) => format!("integer `{it}`"),
            DeValue::Float(it) if self.number().is_none() => format!("`{it}`"),
            DeValue::Float(it) => format!("floating point `{it}`"),
            DeValue::Boolean(it) => format!("boolean `{it}`"),
            DeValue::Datetime(_) => "a date or a time of day".to_owned(),
            DeValue::Array(_) => "sequence".to_owned(),
            DeValue::Table(_) => "map".to_owned(),
        };
        Misfit::invalid_type(Unexpected::Other(&found), wanted)
    }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            self.deserialize_f64(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0.get_ref() {
            DeValue::String(text) => visitor.visit_str(text),
            DeValue::Boolean(value) => visitor.visit_bool(*value),
            DeValue::Array(_) => self.deserialize_seq(visitor),
            DeValue::Table(_) => self.deserialize_map(visitor),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.number() {
            Some(Number::Signed(value)) => visitor.visit_i64(value),
            Some(Number::Unsigned(value)) => visitor.visit_u64(value),
            Some(Number::Float(value)) => visitor.visit_f64(value),
            None => Err(self.unwanted(&visitor)),
        }
    }

    numbers!(deserialize_u32 deserialize_u64 deserialize_i64);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0.get_ref() {
            DeValue::Array(list) => visitor.visit_seq(Items(list.iter())),
            _ => Err(self.unwanted(&visitor)),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let entries = self.entries(fields, &visitor)?;
        visitor.visit_map(entries)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match self.variant() {
            Some(name) => visitor.visit_enum(StrDeserializer::new(name)),
            None => Err(self.unwanted(&&*format!("one of `{}`", variants.join("`, `")))),
        }
    }

    serde::forward_to_deserialize_any! {
        bool u8 u16 i8 i16 i32 f32 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct identifier ignored_any
    }
}

struct Items<'n>(std::slice::Iter<'n, Node<'n>>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        self.0.next().map(|item| Reader(item).read(seed)).transpose()
    }
}

struct Entries<'n> {
    rest: std::vec::IntoIter<(&'n str, Range<usize>, &'n Node<'n>)>,
    /// That of the last key.
    value: Reader<'n>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        let Some((key, span, value)) = self.rest.next() else { return Ok(None) };
        self.value = Reader(value);
        seed.deserialize(StrDeserializer::<Misfit>::new(key)).map(Some).map_err(|it| it.at(span))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        self.value.read(seed)
    }
}
