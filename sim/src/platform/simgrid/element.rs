//! An XML element whose attributes are read with faults that point at them.

use std::fmt;
use std::str::FromStr;

use roxmltree::Node;

use crate::base::diagnostic::suggest;
use crate::base::formats::xml;
use crate::{Diagnostic, Source};

#[derive(Clone, Copy)]
pub(super) struct Element<'x> {
    pub(super) source: &'x Source,
    pub(super) node: Node<'x, 'x>,
}

impl<'x> Element<'x> {
    pub(super) fn tag(self) -> &'x str {
        self.node.tag_name().name()
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub(super) fn error(self, message: impl fmt::Display) -> Diagnostic {
        xml::error(self.source, self.node, message)
    }

    pub(super) fn error_at(self, attribute: &str, message: impl fmt::Display) -> Diagnostic {
        match self.node.attribute_node(attribute) {
            Some(attribute) => self.source.error(attribute.range(), message),
            None => self.error(message),
        }
    }

    /// Refuses any attribute but those in `known`, which spaces separate.
    pub(super) fn allow(self, known: &str) -> Result<(), Diagnostic> {
        let mut names = self.node.attributes().map(|attribute| attribute.name());
        names.find(|name| known.split(' ').all(|other| other != *name)).map_or(Ok(()), |name| {
            let message = format!("the attribute `{name}` of <{}> is not supported", self.tag());
            Err(self.error_at(name, message).help(suggest(name, known.split(' '))))
        })
    }

    pub(super) fn get(self, attribute: &str) -> Option<&'x str> {
        self.node.attribute(attribute).filter(|value| !value.is_empty())
    }

    pub(super) fn text(self, attribute: &str) -> Result<&'x str, Diagnostic> {
        self.get(attribute).ok_or_else(|| {
            self.error(format!("<{}> lacks `{attribute}`", self.tag())).help("add that attribute")
        })
    }

    /// Reads a quantity, whose errors are of the form "cause; remedy".
    pub(super) fn parse<T: FromStr<Err = String>>(self, attribute: &str) -> Result<T, Diagnostic> {
        self.text(attribute)?.parse().map_err(|cause| self.error_at(attribute, cause).split_help())
    }

    pub(super) fn count(self, attribute: &str, least: u32) -> Result<u32, Diagnostic> {
        let Some(text) = self.get(attribute) else { return Ok(least) };
        text.trim().parse().ok().filter(|&count| count >= least).ok_or_else(|| {
            self.error_at(attribute, format!("`{attribute}` cannot be `{text}`"))
                .help(format!("give a whole number, {least} or more"))
        })
    }

    /// Which of `choices` the attribute is, in any case. The first is the default.
    pub(super) fn choice(
        self,
        attribute: &str,
        choices: &[&'static str],
    ) -> Result<&'static str, Diagnostic> {
        let value = self.get(attribute).unwrap_or(choices[0]);
        choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(value)).ok_or_else(|| {
            self.error_at(attribute, format!(r#"{attribute}="{value}" is not supported"#))
                .help(suggest(value, choices.iter().copied()))
        })
    }
}
