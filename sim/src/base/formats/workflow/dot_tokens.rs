//! Splits DOT into names and marks.

use std::borrow::Cow;

use crate::{Diagnostic, Source};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A bare name, number or keyword.
    Word,
    /// The inside of `"…"`.
    Quoted,
    /// The inside of `<…>`.
    Html,
    /// Punctuation, such as `->`.
    Mark,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'s> {
    pub(super) kind: Kind,
    pub(super) text: &'s str,
}

impl<'s> Token<'s> {
    /// Whether it is this mark or keyword.
    pub(super) fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Mark) && self.text.eq_ignore_ascii_case(text)
    }

    /// In quotes, `\"` is a quote, and a backslash at the end of a line joins it to the next.
    /// Other escapes are left for labels.
    pub(super) fn value(&self) -> Cow<'s, str> {
        if self.kind != Kind::Quoted || !self.text.contains('\\') {
            return self.text.into();
        }
        let unescape =
            |part: &str| part.replace("\\\r\n", "").replace("\\\n", "").replace("\\\"", "\"");
        self.text.split(r"\\").map(unescape).collect::<Vec<_>>().join(r"\\").into()
    }
}

/// Takes the next token off `rest`.
pub(super) fn next<'s>(source: &Source, rest: &mut &'s str) -> Result<Token<'s>, Diagnostic> {
    let unclosed =
        |at: &str, what| source.error_in(&at[..1], format!("{what} is left open")).help("close it");
    loop {
        *rest = rest.trim_start();
        if rest.starts_with("//") || rest.starts_with('#') {
            *rest = &rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..];
        } else if let Some(comment) = rest.strip_prefix("/*") {
            *rest = comment.split_once("*/").ok_or_else(|| unclosed(rest, "a comment"))?.1;
        } else {
            break;
        }
    }
    let text = *rest;
    let (kind, length) = match text.chars().next() {
        None => (Kind::End, 0),
        Some('"') => (Kind::Quoted, string_length(text).ok_or_else(|| unclosed(text, "a quote"))?),
        Some('<') => (Kind::Html, html_length(text).ok_or_else(|| unclosed(text, "a `<`"))?),
        Some(_) if text.starts_with("->") || text.starts_with("--") => (Kind::Mark, 2),
        Some(first) if is_in_word(first) || first == '-' => (Kind::Word, word_length(text)),
        Some(first) => (Kind::Mark, first.len_utf8()),
    };
    *rest = &text[length..];
    let is_enclosed = matches!(kind, Kind::Quoted | Kind::Html);
    Ok(Token { kind, text: if is_enclosed { &text[1..length - 1] } else { &text[..length] } })
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '.' || !(c.is_ascii() || c.is_whitespace())
}

/// DOT has no exponents, but files do: `5.8e+11` is one word.
fn word_length(text: &str) -> usize {
    let is_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '.');
    let is_exponent_sign = |at: usize, c| {
        matches!(c, '+' | '-')
            && is_number
            && text[..at].ends_with(['e', 'E'])
            && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let mut rest = text.char_indices().skip(1);
    rest.find(|&(at, c)| !is_in_word(c) && !is_exponent_sign(at, c)).map_or(text.len(), |end| end.0)
}

fn string_length(text: &str) -> Option<usize> {
    let mut is_escaped = true;
    let closing = text.bytes().position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    closing.map(|at| at + 1)
}

fn html_length(text: &str) -> Option<usize> {
    let mut depth = 0_isize;
    let closing = text.bytes().position(|byte| {
        depth += isize::from(byte == b'<') - isize::from(byte == b'>');
        depth == 0
    });
    closing.map(|at| at + 1)
}
