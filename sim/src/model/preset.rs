//! The scenarios that are built in.

/// A built-in scenario.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preset {
    /// The name to run it by.
    pub name: &'static str,
    /// The question that it and others answer, to group them by.
    pub question: &'static str,
    /// The scenario, as TOML.
    pub text: &'static str,
}

impl Preset {
    /// What it shows and what to look for: the comment that its text begins with.
    pub fn summary(&self) -> String {
        let lines = self.text.lines().map_while(|line| line.strip_prefix("# "));
        lines.collect::<Vec<_>>().join(" ")
    }
}

/// Lists the files `presets/NAME.toml` under their questions: `"Why?" => ["a", "b"], ...`.
macro_rules! preset_list {
    ($($question:literal => [$($name:literal),* $(,)?]),* $(,)?) => {
        &[$($($crate::Preset {
            name: $name,
            question: $question,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/presets/", $name, ".toml")),
        }),*),*]
    };
}
pub(crate) use preset_list;
