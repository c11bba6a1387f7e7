//! A scenario with its files, and what of it goes into a link or a ZIP file.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::edit;
use super::paths::{Attached, named_in, parts};
use crate::{Diagnostic, Source};

/// A scenario with its files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Project {
    /// What the list of projects calls it.
    pub name: String,
    /// The scenario, as TOML.
    pub text: String,
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// The names of the files that are logs. The scenario replays the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<String>,
    /// Options for reading the logs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    /// The deadline that the user has asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<Goal>,
}

/// The options of `gridsched advise` for a deadline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Goal {
    deadline: String,
    confidence: String,
    vary: String,
}

/// What an exported project asks about its logs, which its scenario has no place for.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) version: u32,
    pub(super) logs: Vec<String>,
    pub(super) reading: Option<Reading>,
    pub(super) goal: Option<Goal>,
}

impl Manifest {
    pub(super) const FILE: &str = "gridsched-advice.json";
    pub(super) const VERSION: u32 = 1;
}

/// The options of `gridsched fit` for reading a log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Reading {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) dag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) workers: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) column: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) unit: Option<String>,
}

impl Project {
    pub(super) fn sources(&self) -> Vec<Source> {
        self.files.iter().map(|(name, text)| Source::new(name, text)).collect()
    }

    /// The names of the files that its scenario, its platform or its replay reads.
    pub fn names_in_use(&self) -> BTreeSet<String> {
        let mut names = Attached(&self.sources()).names_in_use(&self.text);
        names.extend(self.of_logs());
        names
    }

    pub(super) fn of_logs(&self) -> impl Iterator<Item = String> {
        let dag = self.reading.iter().filter_map(|reading| reading.dag.clone());
        self.logs.iter().cloned().chain(dag)
    }

    /// The project with each file at the path that the scenario gives for it, and every path inside
    /// the scenario's folder, so that the command can run it from there.
    ///
    /// # Errors
    /// A path has to be changed and the text is not TOML, or two files would get one path.
    pub fn portable(self) -> Result<Self, Diagnostic> {
        let sources = self.sources();
        let mut in_use = Attached(&sources).in_use(&self.text);
        let ups = |path: &str| parts(path).iter().take_while(|part| **part == "..").count();
        // Prefix all paths alike, since a platform names its profiles relative to itself.
        let folder = "files/".repeat(in_use.iter().map(|(path, _)| ups(path)).max().unwrap_or(0));
        let moved = |path: &str| parts(&format!("{folder}{path}").replace(':', "")).join("/");
        let changes = named_in(&self.text).into_iter().filter_map(|(key, path)| {
            let is_attached = in_use.iter().any(|(other, _)| *other == path);
            (is_attached && moved(&path) != path).then(|| format!("{key}={}", json!(moved(&path))))
        });
        let text = edit(&self.text, &changes.collect::<Vec<_>>())?;
        in_use.iter_mut().for_each(|(path, _)| *path = moved(path));
        let inside = |name: &str| parts(name)[ups(name)..].join("/");
        in_use.extend(self.of_logs().map(|name| (inside(&name), name)));

        let mut files = BTreeMap::new();
        for (path, name) in in_use {
            let Some(file) = sources.iter().find(|file| file.name() == name) else { continue };
            if files
                .insert(path.clone(), file.text().to_owned())
                .is_some_and(|it| it != file.text())
            {
                return Err(Diagnostic::new(format!("two files would be saved as {path}"))
                    .help("give one of them another name"));
            }
        }
        if !self.logs.is_empty() {
            let logs = self.logs.iter().map(|name| inside(name)).collect();
            let reading =
                self.reading.map(|it| Reading { dag: it.dag.as_deref().map(inside), ..it });
            let manifest = Manifest { version: Manifest::VERSION, logs, reading, goal: self.goal };
            files.insert(Manifest::FILE.to_owned(), format!("{:#}\n", json!(manifest)));
        }
        Ok(Self { name: self.name, text, files: files.into_iter().collect(), ..Self::default() })
    }
}
