//! An XML element whose attributes are read with faults that point at them.

use std::fmt;
use std::str::FromStr;

use roxmltree::Node;

use crate::base::diagnostic::suggest;
use crate::base::formats::units::{Bandwidth, Seconds};
use crate::base::formats::xml;
use crate::platform::Link;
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
        match self.excerpt(attribute) {
            "" => self.error(message),
            excerpt => self.source.error_in(excerpt, message),
        }
    }

    /// The part of the source that sets an attribute; empty if none does.
    pub(super) fn excerpt(self, attribute: &str) -> &'x str {
        let range = self.node.attribute_node(attribute).map(|attribute| attribute.range());
        &self.node.document().input_text()[range.unwrap_or_default()]
    }

    /// The byte of the source at which it begins.
    pub(super) fn position(self) -> usize {
        self.source.text().len() - self.node.document().input_text().len() + self.node.range().start
    }

    /// The text within it, as parts of the source unless it had to be unescaped.
    pub(super) fn texts(self) -> impl Iterator<Item = &'x str> {
        self.node.children().filter(Node::is_text).filter_map(|node| {
            let written = &node.document().input_text()[node.range()];
            if written.contains(['&', '<']) { node.text() } else { Some(written) }
        })
    }

    /// Refuses any attribute but those in `known`, which spaces separate.
    pub(super) fn allow(self, known: &str) -> Result<(), Diagnostic> {
        let mut names = self.node.attributes().map(|attribute| attribute.name());
        names.find(|name| known.split(' ').all(|other| other != *name)).map_or(Ok(()), |name| {
            let message = format!("the attribute `{name}` of <{}> is not supported", self.tag());
            let help = match name {
                "power" => {
                    "it is from before version 4; run `simgrid_update_xml` on the file".into()
                }
                _ => suggest(name, known.split(' ')),
            };
            Err(self.error_at(name, message).help(help))
        })
    }

    pub(super) fn get(self, attribute: &str) -> Option<&'x str> {
        self.node.attribute(attribute).filter(|value| !value.is_empty())
    }

    /// Whether an optional quantity is given. SimGrid takes 0 to mean that it is not.
    pub(super) fn is_set(self, attribute: &str) -> bool {
        self.get(attribute).is_some_and(|text| !is_zero(text))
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

    /// The shared link that two attributes describe.
    pub(super) fn link(self, bandwidth: &str, latency: &str) -> Result<Link, Diagnostic> {
        let Bandwidth(bandwidth) = self.parse(bandwidth)?;
        let Seconds(latency_s) =
            self.get(latency).map_or(Ok(Seconds(0.0)), |_| self.parse(latency))?;
        Ok(Link { bandwidth, latency_s, is_shared: true })
    }

    /// A whole number, which the DTD itself may write as `0.0`. By default it is the `least`.
    pub(super) fn count(self, attribute: &str, least: u32) -> Result<u32, Diagnostic> {
        let Some(text) = self.get(attribute) else { return Ok(least) };
        let whole =
            text.trim().split_once('.').filter(|(_, rest)| rest.bytes().all(|it| it == b'0'));
        let count = whole.map_or(text.trim(), |(whole, _)| whole).parse().ok();
        count.filter(|&count| count >= least).ok_or_else(|| {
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
        if value.eq_ignore_ascii_case("wifi") {
            let help = "describe the cell as one shared link";
            return Err(self.error_at(attribute, "Wi-Fi is not supported").help(help));
        }
        choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(value)).ok_or_else(|| {
            self.error_at(attribute, format!(r#"{attribute}="{value}" is not supported"#))
                .help(suggest(value, choices.iter().copied()))
        })
    }
}

/// Whether a quantity is 0, in whatever unit.
pub(super) fn is_zero(text: &str) -> bool {
    text.trim().trim_end_matches(char::is_alphabetic).parse() == Ok(0.0)
}
