//! The command inside another program, which is how Python gets the command's very numbers.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::{CommandLine, Failure, dispatch, io};
use crate::{Diagnostic, Registry, Scenario, Source};

/// What a command would have printed.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Printed {
    /// Standard output.
    pub output: String,
    /// Each warning and note.
    pub notes: Vec<String>,
}

thread_local!(static PRINTED: RefCell<Option<Printed>> = const { RefCell::new(None) });

/// Hands over what this thread's command has printed, if it runs within [`call`].
pub(super) fn capture(add: impl FnOnce(&mut Printed)) -> bool {
    PRINTED.with_borrow_mut(|printed| printed.as_mut().map(add).is_some())
}

/// Runs a command in the present thread pool. The first argument is the program's name.
pub fn call(arguments: &[String]) -> Result<Printed, Diagnostic> {
    let line = CommandLine::try_parse_from(arguments).map_err(|error| {
        let text = error.to_string();
        let mut parts = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
        let fault = Diagnostic::new(parts.next().unwrap_or_default());
        let tip = parts.find_map(|part| part.strip_prefix("tip: a similar"));
        let usual = format!(
            "the options are those of `gridsched {} --help`",
            arguments.get(1).map_or("", |it| it)
        );
        fault.help(tip.map_or(usual, |tip| format!("a similar{tip}")))
    })?;
    PRINTED.set(Some(Printed::default()));
    let outcome = dispatch(line.command);
    let printed = PRINTED.take().unwrap_or_default();
    outcome.map(|()| printed).map_err(|(Failure::Input(fault) | Failure::Other(fault))| fault)
}

/// Loads the file or preset called `name` or, given a `text`, that with the files in this folder.
pub fn load(
    name: &Path,
    text: Option<&str>,
    overrides: &[String],
    own: &Registry,
) -> Result<Scenario, Diagnostic> {
    let (source, folder) = match text {
        Some(text) => (Source::new(name.display().to_string(), text), io::Folder(PathBuf::new())),
        None => io::read_scenario(name)?,
    };
    own.load(&source, overrides, &folder)
}
