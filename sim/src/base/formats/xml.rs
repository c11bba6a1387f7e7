//! Parsing XML with a limit on nesting, and faults that point into it.

use std::fmt;

use roxmltree::{Document, Node, ParsingOptions};

use crate::{Diagnostic, Source};

/// The deepest that elements may nest. The parser recurses, so this is checked first.
const MAX_DEPTH: usize = 64;

/// Parses a document. A `DOCTYPE` is allowed, and nothing that it names is fetched. Blank lines may
/// precede the declaration, so the document's positions count from after them.
pub(crate) fn parse(source: &Source) -> Result<Document<'_>, Diagnostic> {
    check_depth(source)?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let text = source.text().trim_start_matches('\u{feff}').trim_start();
    Document::parse_with_options(text, options).map_err(|error| {
        let position = error.pos();
        let line = text.lines().nth(position.row as usize - 1).unwrap_or(&text[text.len()..]);
        let column = line.char_indices().nth(position.col as usize - 1);
        let rest = &line[column.map_or(line.len(), |(byte, _)| byte)..];
        source.error_in(rest, format!("this is not valid XML: {error}")).help("mend it here")
    })
}

/// A fault at an element's name.
pub(crate) fn error(source: &Source, element: Node, message: impl fmt::Display) -> Diagnostic {
    let text = &element.document().input_text()[element.range()];
    let end = text.find(|it: char| it.is_whitespace() || it == '/' || it == '>');
    source.error_in(&text[..end.unwrap_or(text.len())], message)
}

fn check_depth(source: &Source) -> Result<(), Diagnostic> {
    let (mut rest, mut depth) = (source.text(), 0usize);
    while let Some((_, tag)) = rest.split_once('<') {
        let end = if tag.starts_with("!--") { "-->" } else { ">" };
        let Some((inside, after)) = tag.split_once(end) else { break };
        if inside.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !inside.starts_with(['!', '?']) && !inside.ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            let message = format!("elements can nest at most {MAX_DEPTH} deep");
            return Err(source.error_in(inside, message).help("look for tags that are left open"));
        }
        rest = after;
    }
    Ok(())
}
