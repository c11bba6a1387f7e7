//! From the files that a user drops on the page to a project: what each one is, and what it
//! replaces. It serves the page, and is no stable interface.

mod data;
mod draft;
mod keys;
mod logs;
mod paths;
mod project;
mod role;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::paths::files_in_use;
use self::paths::{Attached, base_name, contradict, relative, within};
use self::project::Manifest;
pub use self::project::{Goal, Project, Reading};
use self::role::as_edited;
use crate::base::document;
use crate::scenario::is_scenario;
use crate::{Diagnostic, Source};

/// The editor is slow beyond this.
const MAX_SCENARIO_BYTES: usize = 1_000_000;
const MAX_SCENARIOS: usize = 50;

/// What to do with files that can be used in two ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Use {
    /// Fit a scenario to the logs.
    Replay,
    /// Name the files in the present scenario, even if they are at fault.
    Input,
}

/// What became of the files.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Opened {
    /// One project for each scenario among the files, or one in all if there is no scenario. Empty
    /// if no file could be used.
    pub projects: Vec<Project>,
    /// Whether the files only supply what the current project lacked, so that no new project is
    /// needed.
    pub completes: bool,
    /// The names of the files that are used.
    pub used: Vec<String>,
    /// The name of each unused file, and a sentence that says why.
    pub unused: Vec<(String, String)>,
    /// Sentences on what else was changed or assumed.
    pub notes: Vec<String>,
    /// The other way to use the files, if there is one.
    pub other_use: Option<Use>,
}

/// Opens `files`, each a name with any folders and a text, while `present` is on show.
///
/// # Errors
/// Two files of one name, or a scenario that is too long. A file that cannot be used is no error.
pub fn open(
    files: Vec<(String, String)>,
    present: &Project,
    wanted: Option<Use>,
) -> Result<Opened, Diagnostic> {
    let mut names = BTreeSet::new();
    if let Some((name, _)) = files.iter().find(|(name, _)| !names.insert(name)) {
        return Err(Diagnostic::new(format!("two files are called {name}"))
            .help("drop the folder that holds them, or a ZIP file of it"));
    }
    let sources = files.into_iter().map(|(name, text)| Source::new(name, text));
    let (scenarios, others): (Vec<_>, Vec<_>) = sources.partition(is_scenario);
    if scenarios.is_empty() {
        Ok(data::open(others, present, wanted))
    } else {
        open_scenarios(&scenarios, &others, present)
    }
}

/// A file that a scenario names and that did not come with it is taken from the present project.
fn open_scenarios(
    scenarios: &[Source],
    others: &[Source],
    present: &Project,
) -> Result<Opened, Diagnostic> {
    if scenarios.len() > MAX_SCENARIOS {
        return Err(Diagnostic::new(format!("at most {MAX_SCENARIOS} scenarios open at once")));
    }
    let new_names: BTreeSet<_> = others.iter().map(|file| base_name(file.name())).collect();
    let mut earlier = present.sources();
    earlier.retain(|file| !new_names.contains(base_name(file.name())));
    let (mut opened, mut is_used) = (Opened::default(), vec![false; others.len()]);
    for scenario in scenarios {
        if scenario.text().len() > MAX_SCENARIO_BYTES {
            return Err(Diagnostic::new(format!("{} is over 1 MB long", scenario.name()))
                .help("keep long lists in the files that it names"));
        }
        let text = as_edited(scenario.text());
        let beside =
            |file: &Source| Source::new(relative(scenario.name(), file.name()), file.text());
        let mut all: Vec<_> = others.iter().map(beside).collect();
        let paths = Attached(&all).paths_in(&text);
        let folders: Vec<_> =
            paths.iter().filter_map(|path| logs::join_folder(path, &all)).collect();
        all.extend(folders.iter().chain(&earlier).cloned());
        let mut project = opened.keep_in_use(stem(scenario.name()), text, &all);
        if scenarios.len() == 1 {
            logs::adopt(&mut project, &all[..others.len()])?;
        }
        let kept: BTreeSet<_> = project.files.iter().map(|(name, _)| name.as_str()).collect();
        for (is_used, file) in is_used.iter_mut().zip(&all) {
            let is_joined = folders.iter().any(|it| within(it.name(), file.name()).is_some());
            *is_used |= is_joined || kept.contains(file.name());
            *is_used |= file.name() == Manifest::FILE && !project.logs.is_empty();
        }
        let borrowed = earlier.iter().filter(|file| kept.contains(file.name()));
        opened.notes.extend(borrowed.map(|it| format!("{} is from {}.", it.name(), present.name)));
        opened.used.push(scenario.name().to_owned());
        opened.projects.push(project);
    }
    for (file, is_used) in others.iter().zip(is_used) {
        match is_used {
            true => opened.used.push(file.name().to_owned()),
            false => opened.leave_out(file, format!("no scenario names {}", file.name())),
        }
    }
    Ok(opened)
}

impl Opened {
    /// The project of `text` and those of `files` that it uses.
    fn keep_in_use(&mut self, name: String, text: String, files: &[Source]) -> Project {
        let in_use = Attached(files).in_use(&text);
        self.note_stand_ins(&in_use);
        let names: BTreeSet<_> = in_use.iter().map(|(_, name)| name.as_str()).collect();
        let files = files.iter().filter(|file| names.contains(file.name())).map(entry).collect();
        Project { name, text, files, ..Project::default() }
    }

    fn note_stand_ins(&mut self, in_use: &[(String, String)]) {
        let doubtful = in_use.iter().filter(|(path, name)| contradict(path, name));
        self.notes.extend(doubtful.map(|(path, name)| format!("{name} is taken for {path}.")));
    }

    fn leave_out(&mut self, file: &Source, why: impl std::fmt::Display) {
        self.unused.push((file.name().to_owned(), format!("{why}.")));
    }
}

/// Applies `changes`. With none, returns the text unparsed, so it may be faulty.
fn edit(text: &str, changes: &[String]) -> Result<String, Diagnostic> {
    match changes {
        [] => Ok(text.to_owned()),
        _ => document::edit::edit(&Source::new("scenario.toml", text), changes),
    }
}

fn entry(file: &Source) -> (String, String) {
    (file.name().to_owned(), file.text().to_owned())
}

/// A file's name without its folders and its extension.
fn stem(path: &str) -> String {
    let name = base_name(path).trim_end_matches(".gz");
    name.rsplit_once('.').map(|it| it.0).filter(|it| !it.is_empty()).unwrap_or(name).to_owned()
}
