//! `gridsched presets`.

use serde_json::json;

use super::{Failure, io};
use crate::base::diagnostic::suggest;
use crate::{Diagnostic, Preset, presets};

/// List the built-in scenarios, or print one to start from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gridsched presets load-sharing > mine.toml")]
pub(super) struct Arguments {
    /// The preset to print as TOML
    name: Option<String>,
    /// Print one JSON document instead
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let describe = |preset: &Preset| {
        let Preset { name, question, text } = preset;
        json!({"name": name, "question": question, "summary": preset.summary(), "text": text})
    };
    let Some(name) = &arguments.name else {
        if arguments.json {
            return io::print_json(
                &json!({"presets": presets().map(describe).collect::<Vec<_>>()}),
            );
        }
        return io::print(list());
    };
    let preset = presets().find(|preset| preset.name == name).ok_or_else(|| {
        let help = suggest(name, presets().map(|preset| preset.name));
        Diagnostic::new(format!("there is no preset called `{name}`")).help(help)
    })?;
    if arguments.json { io::print_json(&describe(preset)) } else { io::print(preset.text) }
}

fn list() -> String {
    let width = presets().map(|preset| preset.name.len()).max().unwrap_or(0);
    let line = |preset: &&Preset| {
        let summary = preset.summary();
        format!(
            "  {:width$}  {}\n",
            preset.name,
            summary.split_inclusive(". ").next().unwrap_or("").trim()
        )
    };
    let all: Vec<_> = presets().collect();
    let groups = all.chunk_by(|a, b| a.question == b.question);
    let groups = groups.map(|group| {
        format!("{}\n{}", group[0].question, group.iter().map(line).collect::<String>())
    });
    groups.collect::<Vec<_>>().join("\n")
}
