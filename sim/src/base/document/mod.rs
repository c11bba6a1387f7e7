//! A scenario's TOML with its overrides applied, which can say where any value came from.

pub(crate) mod edit;
mod overrides;
mod shape;

use std::fmt;
use std::ops::Range;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeValue, ValueDeserializer};

use self::overrides::Override;
use crate::base::diagnostic::suggest;
use crate::base::numbers::concise;
use crate::{Diagnostic, Files, Source};

pub(crate) type Node<'a> = Spanned<DeValue<'a>>;

/// The keys that every kind has, which its own spec does not see.
const COMMON_KEYS: [&str; 5] = ["version", "kind", "seed", "runs", "policies"];

/// Paths are dotted, with list positions from 0: `platform.clusters.0.nodes`.
pub(crate) struct Document<'a> {
    source: &'a Source,
    /// A value from override `n` has the span `source length + 1 + n`, so errors can quote it.
    overrides: &'a [String],
    root: Node<'a>,
    files: &'a dyn Files,
}

impl<'a> Document<'a> {
    pub(crate) fn new(
        source: &'a Source,
        overrides: &'a [String],
        files: &'a dyn Files,
    ) -> Result<Self, Diagnostic> {
        let table = toml::de::DeTable::parse(source.text()).map_err(|error| {
            let help =
                "this is not valid TOML: text needs \"quotes\", and each key a line of its own";
            source.error(error.span().unwrap_or(0..0), error.message()).help(help)
        })?;
        let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        let mut document = Self { source, overrides, root, files };
        for (number, text) in overrides.iter().enumerate() {
            let mark = source.text().len() + 1 + number;
            Override::parse(text, mark)
                .and_then(|change| change.apply(&mut document.root))
                .map_err(|message| document.error_at(mark..mark, message).split_help())?;
        }
        Ok(document)
    }

    /// Reports a misspelt common key, which would otherwise be reported as missing.
    pub(crate) fn check_common_keys(&self) -> Result<(), Diagnostic> {
        let keys = self.root.get_ref().as_table().into_iter().flat_map(|table| table.keys());
        for (key, common) in keys.flat_map(|key| COMMON_KEYS.map(|common| (key, common))) {
            let name = key.get_ref();
            if !self.has(common) && strsim::osa_distance(&name.to_lowercase(), common) <= 1 {
                let fault = self.error_at(key.span(), format!("unknown key `{name}`"));
                return Err(fault.help(suggest(name, [common])));
            }
        }
        Ok(())
    }

    /// Reads all but the common keys into a kind's spec, which should deny unknown fields.
    pub(crate) fn spec<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        self.read_except("", &COMMON_KEYS)
    }

    /// Reads the value at `path`, if there is one.
    pub(crate) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Diagnostic> {
        self.node(path).map(|_| self.read_except(path, &[])).transpose()
    }

    /// Reads the table at `path` without the keys `others`. Anything else reads as an empty table.
    pub(crate) fn read_except<T: DeserializeOwned>(
        &self,
        path: &str,
        others: &[&str],
    ) -> Result<T, Diagnostic> {
        T::deserialize(ValueDeserializer::from(self.without(path, others)))
            .map_err(|error| self.explain(&error, path, others))
    }

    fn without(&self, path: &str, keys: &[&str]) -> Node<'a> {
        let mut node = self.nearest(path).clone();
        match node.get_mut() {
            DeValue::Table(table) => keys.iter().for_each(|&key| _ = table.remove(key)),
            other if !keys.is_empty() => *other = DeValue::Table(Default::default()),
            _ => {}
        }
        node
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.node(path).is_some()
    }

    /// A fault in the value at `path`, or in the nearest table above it that is written out.
    pub(crate) fn error(&self, path: &str, message: impl fmt::Display) -> Diagnostic {
        self.error_at(self.nearest(path).span(), message)
    }

    /// Locates `fault` at the value at `path`, unless it has a location already.
    pub(crate) fn locate(&self, path: &str, fault: Diagnostic) -> Diagnostic {
        Diagnostic { place: fault.place.or_else(|| self.error(path, "").place), ..fault }
    }

    /// Refuses the value at `path` unless it is within `range`.
    pub(crate) fn within<T: PartialOrd + fmt::Display>(
        &self,
        path: &str,
        value: T,
        range: std::ops::RangeInclusive<T>,
    ) -> Result<T, Diagnostic> {
        if range.contains(&value) {
            return Ok(value);
        }
        let help = format!("give a value from {} to {}", range.start(), range.end());
        Err(self.error(path, format!("`{path}` cannot be {value}")).help(help))
    }

    /// Refuses a name that could not be shown in a table or a chart.
    pub(crate) fn check_name(&self, path: &str, name: &str) -> Result<(), Diagnostic> {
        if name.trim().is_empty() || name.len() > 200 || name.contains(char::is_control) {
            let help = "use 1 to 200 bytes of printable text";
            return Err(self.error(path, "this cannot be used as a name").help(help));
        }
        Ok(())
    }

    /// The file `name`, which the scenario gives at `path`.
    pub(crate) fn file(&self, path: &str, name: &str) -> Result<Source, Diagnostic> {
        self.files.read(name).map_err(|cause| {
            let help = "paths are relative to the scenario file";
            self.error(path, format!("cannot read `{name}`: {cause}")).help(help)
        })
    }

    pub(crate) fn files(&self) -> &dyn Files {
        self.files
    }

    pub(crate) fn node(&self, path: &str) -> Option<&Node<'a>> {
        descend(&self.root, path)
    }

    fn nearest(&self, path: &str) -> &Node<'a> {
        let deeper = |node, key| child(node, key).ok_or(node);
        path.split_terminator('.').try_fold(&self.root, deeper).unwrap_or_else(|nearest| nearest)
    }

    fn error_at(&self, span: Range<usize>, message: impl fmt::Display) -> Diagnostic {
        match span.start.checked_sub(self.source.text().len() + 1) {
            Some(number) => {
                let text = &self.overrides[number];
                Source::new("--set", text).error(0..text.len(), message)
            }
            None => self.source.error(span, message),
        }
    }

    /// Rewrites the deserializer's message as a cause and a remedy.
    fn explain(&self, error: &toml::de::Error, path: &str, others: &[&str]) -> Diagnostic {
        if let Some((span, found, help)) = never_valid(&self.without(path, others)) {
            return self.error_at(span, format!("{found} does not fit here")).help(help);
        }
        let message = error.message();
        let span = error.span().unwrap_or_else(|| self.nearest(path).span());
        let mut quoted = message.split('`').skip(1).step_by(2);
        let first = quoted.next().unwrap_or_default();
        let (cause, help) = if message.starts_with("unknown field") {
            let table = self.nearest(path).get_ref().as_table();
            let others =
                table.filter(|table| table.contains_key(first)).map_or(&[][..], |_| others);
            (format!("unknown key `{first}`"), suggest(first, quoted.chain(others.iter().copied())))
        } else if message.starts_with("unknown variant") {
            (format!("unknown value `{first}`"), suggest(first, quoted))
        } else if message.starts_with("missing field") {
            (format!("the key `{first}` is missing"), "add it".to_owned())
        } else if let Some((found, wanted)) = message.split_once(", expected ") {
            let found = found.split_once(": ").map_or(found, |(_, found)| found);
            let found = match first.parse() {
                Ok(number) if found.starts_with("floating") => format!("`{}`", concise(number)),
                _ if found.starts_with("invalid length") => "a list".to_owned(),
                _ => found.replace("sequence", "a list").replace("map", "a table"),
            };
            let wanted = match wanted {
                "u32" => "a whole number from 0 to 4294967295",
                "u64" | "usize" => "a whole number that is not negative",
                "f64" => "a number",
                "a sequence" => "a list in [square brackets]",
                _ if wanted.starts_with("struct ") => "a table of keys and values",
                _ => wanted,
            };
            (format!("{found} does not fit here"), format!("give {}", wanted.replace(';', ":")))
        } else {
            return self.error_at(span, message).split_help();
        };
        self.error_at(span, cause).help(help)
    }
}

/// The first date or oversized number within `node`, with its span and a remedy. No key takes
/// either, and the deserializer's messages about them speak of its internals.
fn never_valid(node: &Node) -> Option<(Range<usize>, String, &'static str)> {
    let too_large = |number: &dyn fmt::Display| (format!("`{number}`"), "give a smaller number");
    let (found, help) = match node.get_ref() {
        DeValue::Array(list) => return list.iter().find_map(never_valid),
        DeValue::Table(table) => return table.values().find_map(never_valid),
        DeValue::Datetime(_) => ("a date or a time of day".to_owned(), "put it in \"quotes\""),
        DeValue::Integer(it) if !fits::<i64>(node) && !fits::<u64>(node) => too_large(it),
        DeValue::Float(it) if !fits::<f64>(node) => too_large(it),
        _ => return None,
    };
    Some((node.span(), found, help))
}

fn fits<T: DeserializeOwned>(node: &Node) -> bool {
    T::deserialize(ValueDeserializer::from(node.clone())).is_ok()
}

/// The value at a dotted `path` below `root`.
pub(crate) fn descend<'n, 'a>(root: &'n Node<'a>, path: &str) -> Option<&'n Node<'a>> {
    path.split_terminator('.').try_fold(root, child)
}

fn child<'n, 'a>(node: &'n Node<'a>, key: &str) -> Option<&'n Node<'a>> {
    match node.get_ref() {
        DeValue::Array(list) => list.get(key.parse::<usize>().ok()?),
        other => other.as_table()?.get(key),
    }
}
