//! What the readers of JSON share.

/// A parser's message without its position, and without the names of Rust's types.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    match cause.rsplit_once(", expected ") {
        Some((found, "f64")) => format!("{found}, expected a number"),
        Some((found, "u32" | "u64")) => format!("{found}, expected a whole number"),
        _ => cause.to_owned(),
    }
}
