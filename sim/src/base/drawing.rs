//! What all SVG pictures have in common.

use std::io;

use svg::Document;
use svg::node::element::{Group, Rectangle, Text};

/// Writes `content` on a white sheet of the given width and height.
pub(crate) fn write(
    content: Group,
    [width, height]: [f64; 2],
    mut out: impl io::Write,
) -> io::Result<()> {
    let document = Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("height", height)
        .set("font-family", "sans-serif")
        .set("font-size", 10)
        .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"))
        .add(content);
    svg::write(&mut out, &document)?;
    out.flush()
}

pub(crate) fn text(content: &str, x: f64, y: f64) -> Text {
    Text::new(printable(content)).set("x", x).set("y", y)
}

/// XML cannot hold control characters, escaped or not.
pub(crate) fn printable(content: &str) -> String {
    content.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

/// The first `characters` of a name, with an ellipsis if there are more.
pub(crate) fn clipped(name: &str, characters: usize) -> String {
    let mut short: String = name.chars().take(characters).collect();
    short.extend((short.len() < name.len()).then_some('…'));
    short
}

/// The least round number that cuts `length` into at most `parts`, and the decimals it needs.
pub(crate) fn round_step(length: f64, parts: f64) -> (f64, usize) {
    let power = libm::floor(libm::log10(length / parts));
    let steps = [1.0, 2.0, 5.0].map(|multiple| multiple * libm::pow(10.0, power));
    match steps.into_iter().find(|step| length / step <= parts) {
        Some(step) => (step, -power as usize),
        None => (libm::pow(10.0, power + 1.0), (-power - 1.0) as usize),
    }
}
