//! What is wrong with an input, where, and what to do about it.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

use crate::Source;

/// How much of a long line is kept on either side of a fault, in bytes.
const EXCERPT_REACH: usize = 200;

/// A fault in a scenario or in a file that it names.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Diagnostic {
    /// The cause.
    pub message: String,
    /// The remedy.
    pub help: Option<String>,
    /// Where it is.
    pub place: Option<Box<Place>>,
}

/// A stretch of a text file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Place {
    /// The name of the file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// The bytes of the file's text, as UTF-8.
    pub span: Range<usize>,
    #[serde(skip)]
    excerpt: String,
    #[serde(skip)]
    excerpt_span: Range<usize>,
}

impl Place {
    pub(crate) fn new(source: &Source, span: Range<usize>) -> Self {
        let text = source.text();
        let start = text.floor_char_boundary(span.start);
        let end = text.ceil_char_boundary(span.end.max(start));
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |rest| start + rest);
        let from = text.ceil_char_boundary(line_start.max(start.saturating_sub(EXCERPT_REACH)));
        let to = text.floor_char_boundary(line_end.min(start + EXCERPT_REACH));
        Self {
            file: source.name().to_owned(),
            line: text[..start].matches('\n').count() + 1,
            column: text[line_start..start].chars().count() + 1,
            span: start..end,
            excerpt: text[from..to].to_owned(),
            excerpt_span: start - from..end.min(to) - from,
        }
    }

    /// Whether this is the override `text`.
    #[cfg(feature = "cli")]
    pub(crate) fn is_override(&self, text: &str) -> bool {
        self.file == "--set" && self.excerpt == text
    }
}

impl Diagnostic {
    /// A fault with no place; [`Source::error`] makes one that has.
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), help: None, place: None }
    }

    pub(crate) fn help(self, help: impl fmt::Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Moves what follows the first `; ` of the message to the help. Parsers that can only return
    /// a string, as under serde, write "cause; remedy".
    pub(crate) fn split_help(self) -> Self {
        match self.message.split_once("; ") {
            Some((cause, remedy)) => {
                Self { message: cause.to_owned(), help: Some(remedy.to_owned()), ..self }
            }
            None => self,
        }
    }

    /// The message with the line at fault underlined, for a terminal.
    pub fn render(&self, colour: bool) -> String {
        let snippet = self.place.iter().map(|place| {
            Snippet::source(&place.excerpt)
                .line_start(place.line)
                .path(&place.file)
                .annotation(AnnotationKind::Primary.span(place.excerpt_span.clone()))
        });
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let report = Level::ERROR.primary_title(&self.message).elements(snippet).elements(help);
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{}:{}:{}: ", place.file, place.line, place.column)?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Diagnostic {}

/// The remedy for a name that is not among `known`: the nearest, or else a short list.
pub(crate) fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 16;
    let known: Vec<_> = known.into_iter().collect();
    let name: String = name.to_lowercase().chars().take(100).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&name, &other.to_lowercase());
    let nearest = known.iter().rev().map(|other| (likeness(other), other));
    match nearest.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, nearest)) if likeness > 0.8 => format!("did you mean `{nearest}`?"),
        Some(_) => {
            let more = if known.len() > LISTED { ", …" } else { "" };
            format!("use one of `{}`{more}", known[..known.len().min(LISTED)].join("`, `"))
        }
        None => "remove it: there is none to choose from here".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_columns_count_characters_from_one() {
        let error = Source::new("a.toml", "x = 1\r\né = -2\r\n").error(12..14, "bad").help("fix");
        assert_eq!(error.to_string(), "a.toml:2:5: bad; fix");
        assert!(error.render(false).contains("2 | é = -2\n  |     ^^"), "{}", error.render(false));
    }

    #[test]
    fn any_span_renders() {
        let source = Source::new("a", format!("é\n\n{}", "é".repeat(500)));
        for span in [0..0, 1..1, 2..3, 3..3, 601..9000, 9000..9001] {
            assert!(source.error(span, "bad").render(false).contains("bad"));
        }
    }

    #[test]
    fn the_nearest_name_is_suggested() {
        assert_eq!(suggest("bandwith", ["latency", "bandwidth"]), "did you mean `bandwidth`?");
        assert_eq!(suggest("zzz", ["a", "b"]), "use one of `a`, `b`");
    }
}
