//! Tells a scenario from a log, another program's TOML, or a README that quotes a scenario.

use super::KINDS;
use crate::Source;

/// Whether `file` is meant as a scenario. It goes by lines, so that invalid TOML is recognised too.
pub(crate) fn is_scenario(file: &Source) -> bool {
    let lines = file.text().trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let top_level = lines.take_while(|line| !line.starts_with('[')).map(key_and_word);
    // A file with another extension must at least begin with a key.
    let is_toml = file.name().to_lowercase().trim_end_matches(".gz").ends_with(".toml");
    if !is_toml && top_level.clone().next().flatten().is_none() {
        return false;
    }
    let value = |wanted| top_level.clone().flatten().find(|it| it.0 == wanted).map(|it| it.1);
    let kind = value("kind");
    kind.is_some_and(|kind| KINDS.iter().any(|known| known.name.eq_ignore_ascii_case(kind)))
        || value("version").is_some() && kind.or(value("policies")).is_some()
}

/// The key of a line `key = value`, and the first word of its value, both without quotes.
fn key_and_word(line: &str) -> Option<(&str, &str)> {
    let is_padding = |c: char| c.is_whitespace() || c == '"' || c == '\'';
    let is_in_word = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let (key, value) = line.split_once('=')?;
    let key = key.trim_matches(is_padding);
    let word = value.trim_start_matches(is_padding).split(|c| !is_in_word(c)).next()?;
    key.chars().all(is_in_word).then_some((key, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_faulty_scenario_is_one_and_a_quoted_one_is_not() {
        for (name, text, expected) in [
            ("a.toml", "oops\nkind = 'workflow'", true),
            ("a.TOML.gz", "version = 1\npolicies = []", true),
            ("-", "\u{feff}version = 1\r\nkind = 'worklow'\r\noops", true),
            ("a.txt", "# Mine\rkind = 'Workflow'", true),
            ("README.md", "# Mine\n```toml\nversion = 1\nkind = 'workflow'\n```", false),
            ("a.dot", "digraph {\nkind = \"workflow\"\n}", false),
            ("Cargo.lock", "version = 4\n[[package]]\nkind = 'workflow'", false),
            ("ruff.toml", "kind = 'strict'", false),
            ("a.csv", "kind,seconds\nworkflow,1", false),
        ] {
            assert_eq!(is_scenario(&Source::new(name, text)), expected, "{name}");
        }
    }
}
