//! Edits a scenario so that it uses the files that were opened.

use std::cell::Cell;
use std::io;

use serde_json::json;

use super::keys::Keys;
use super::paths::Attached;
use super::role::{Role, read_log};
use crate::base::formats::log::Format;
use crate::base::formats::workflow::costs::CostTable;
use crate::{Diagnostic, Files, Scenario, Source, Workflow, presets};

/// For each key that names a file, the keys that may refer to the old file's hosts, tasks or columns.
/// They are removed if they do not fit the new file.
const DEPENDENTS: [(&str, &[&str]); 3] = [
    ("workflow.file", &["faults.forced", "recovery.rules", "workflow.needs", "workflow.costs"]),
    ("workload.file", &["workload.column", "workload.unit", "workload.estimates"]),
    (
        "platform.file",
        &[
            "grid",
            "gaps",
            "dispatch.coordinator",
            "dispatch.groups",
            "platform.failures",
            "platform.outages",
            "platform.profiles",
            "clients",
            "servers.hosts",
            "servers.groups",
            "network.groups",
        ],
    ),
];

const WORKFLOW_POLICIES: &str = r#"policies=["best", "heft", "fcfs"]"#;

pub(super) struct Draft<'a> {
    pub(super) text: String,
    /// Sentences on any other changes than the names of files.
    pub(super) notes: Vec<String>,
    files: &'a Attached<'a>,
    /// Whether a file is named even if it is at fault, for the user to mend the scenario.
    is_forced: bool,
    has_new_workflow: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn new(text: &str, files: &'a Attached<'a>, is_forced: bool) -> Self {
        Self { text: text.to_owned(), notes: Vec::new(), files, is_forced, has_new_workflow: false }
    }

    /// Names `file` in the scenario, or in a preset of another kind if this kind has no key for it.
    pub(super) fn add(&mut self, file: &Source, role: Role) -> Result<(), Diagnostic> {
        let (text, is_own) = (without_summary(&self.text).to_owned(), !is_preset(&self.text));
        let present = Keys::of(&text);
        self.place(&present, file, role)?;
        if is_own && present.kind() != Keys::of(&self.text).kind() {
            let name = file.name();
            self.notes
                .push(format!("Your scenario has no place for {name}, so an example is used."));
        }
        Ok(())
    }

    fn place(&mut self, present: &Keys, file: &Source, role: Role) -> Result<(), Diagnostic> {
        match (role, present.kind().as_str()) {
            (Role::Workflow | Role::Log(Format::WfCommons), _) => self.add_workflow(present, file),
            (Role::Platform, "load-sharing" | "workflow" | "replication" | "deadline") => {
                self.name(present, "platform.file", file)
            }
            (Role::Platform, _) => self.start_over(present, "load-sharing", "platform.file", file),
            (Role::Profile, _) => {
                let message = format!("{} is a profile, and no platform names it", file.name());
                Err(Diagnostic::new(message).help("open it with its platform, or after that"))
            }
            (Role::Plan, "workflow") => {
                let given = format!("{{ name = \"given\", file = {} }}", json!(file.name()));
                let end = (0..).take_while(|at| present.has(&format!("policies.{at}"))).count();
                let text = present.edited(&[], &[format!("policies.{end}={given}")])?;
                self.accept(self.load(text), file)
            }
            (Role::Plan, _) => Err(Diagnostic::new(format!("{} is a plan", file.name()))
                .help("open it with its workflow, or after that")),
            (Role::Jobs | Role::Log(_), "deadline") => self.name(present, "jobs.file", file),
            (Role::Jobs, _) => self.start_over(present, "deadline", "jobs.file", file),
            (_, "workflow") => match self.add_costs(present, file) {
                Err(fault) if role != Role::Table && !self.has_new_workflow => {
                    self.start_over(present, "load-sharing", "workload.file", file)?;
                    let (name, why) = (file.name(), fault.message);
                    self.notes.push(format!("{name} is taken as independent tasks, since {why}."));
                    Ok(())
                }
                outcome => outcome,
            },
            (Role::Table, _) if !self.is_forced => read_log(file).map(drop),
            (_, "load-sharing" | "replication") => self.name(present, "workload.file", file),
            _ => self.start_over(present, "load-sharing", "workload.file", file),
        }
    }

    /// Replaces a preset's policies and forced faults, which were chosen for its own tasks. Those
    /// that the user wrote stay.
    fn add_workflow(&mut self, present: &Keys, file: &Source) -> Result<(), Diagnostic> {
        self.has_new_workflow = true;
        let workflow = Workflow::read(file)?;
        // Tasks that have no size count as 1.
        let is_sized = workflow.work.iter().any(|&work| work != 1.0);
        let has_platform_file = present.has("platform.file");
        if workflow.is_in_flops && is_sized && !has_platform_file {
            self.notes.push("Its sizes are operations, so speeds are operations a second.".into());
        }
        let mut changes = vec![WORKFLOW_POLICIES.to_owned(), naming("workflow.file", file)];
        if present.kind() == "workflow" {
            let line = present.written("policies").map(|it| format!("\npolicies = {it}"));
            let is_stock = line.is_some_and(|line| presets().any(|it| it.text.contains(&line)));
            let loaded = self.load(match is_stock {
                true => present.edited(&["faults.forced"], &changes)?,
                false => present.edited(&[], &changes[1..])?,
            });
            if loaded.is_valid || !is_preset(&self.text) {
                return self.accept_without_unfit(loaded, "workflow.file", file);
            }
        }
        let cores = workflow.needs.iter().map(|needs| needs.cores).max();
        let cores = cores.filter(|&cores| cores > 1 && !has_platform_file);
        changes.extend(cores.map(|cores| format!("platform.clusters.0.cores={cores}")));
        let text = Keys::of(&starter(present, "workflow")?)
            .edited(&["faults.forced", "monitor", "recovery"], &changes)?;
        self.accept_without_unfit(self.load(text), "workflow.file", file)
    }

    /// If the table's columns do not match the platform, the platform gets one node for each column.
    fn add_costs(&mut self, present: &Keys, file: &Source) -> Result<(), Diagnostic> {
        if !present.has("workflow.file") && !present.has("workflow.tasks") {
            return Err(Diagnostic::new("a generated workflow takes no table of costs"));
        }
        let Err(fault) = self.name(present, "workflow.costs", file) else { return Ok(()) };
        let path = present.string("workflow.file");
        let workflow = path.and_then(|path| Bound::new(self.files, present.text).read(path).ok());
        let Some(workflow) = workflow.filter(|_| !present.has("platform.file")) else {
            return Err(fault);
        };
        let nodes = CostTable::read(file, &mut Workflow::read(&workflow)?)?.processors;
        let clusters = format!("platform.clusters=[{{ name = \"node\", nodes = {nodes} }}]");
        let text = present.edited(&[], &[clusters, naming("workflow.costs", file)])?;
        self.accept(self.load(text), file)?;
        self.notes
            .push(format!("The platform is now {nodes} nodes, one for each column of times."));
        Ok(())
    }

    /// Replaces the scenario by a preset, and sets `key` to `file` in that.
    fn start_over(
        &mut self,
        present: &Keys,
        preset: &str,
        key: &str,
        file: &Source,
    ) -> Result<(), Diagnostic> {
        self.name(&Keys::of(&starter(present, preset)?), key, file)
    }

    /// Sets `key` to `file`.
    fn name(&mut self, scenario: &Keys, key: &str, file: &Source) -> Result<(), Diagnostic> {
        let text = scenario.edited(&[], &[naming(key, file)])?;
        self.accept_without_unfit(self.load(text), key, file)
    }

    /// Accepts a text in which `key` now names `file`, less the keys that only fit the old file.
    fn accept_without_unfit(
        &mut self,
        loaded: Loaded,
        key: &str,
        file: &Source,
    ) -> Result<(), Diagnostic> {
        if loaded.is_valid {
            return self.accept(loaded, file);
        }
        let scenario = Keys::of(&loaded.text);
        let dependents = DEPENDENTS.iter().filter(|(of, _)| *of == key).flat_map(|(_, keys)| *keys);
        let mut unfit: Vec<_> = dependents.copied().filter(|key| scenario.has(key)).collect();
        if unfit.is_empty() {
            drop(scenario);
            return self.accept(loaded, file);
        }
        // Remove them all, and then put back each one with which the scenario still loads.
        let mut best = self.load(scenario.edited(&unfit, &[])?);
        for key in unfit.clone() {
            let others: Vec<_> = unfit.iter().copied().filter(|other| *other != key).collect();
            let restored = self.load(scenario.edited(&others, &[])?);
            if restored.is_valid {
                (unfit, best) = (others, restored);
            }
        }
        self.accept(best, file)?;
        let note =
            |key| format!("`{key}` is left out, as it was for what {} replaces.", file.name());
        self.notes.extend(unfit.iter().map(note));
        Ok(())
    }

    /// Keeps the text unless `file` is at fault. The editor shows any other fault.
    fn accept(&mut self, loaded: Loaded, file: &Source) -> Result<(), Diagnostic> {
        let is_in_file =
            |it: &Diagnostic| it.place.as_ref().is_some_and(|it| it.file == file.name());
        if let Some(fault) = loaded.fault.filter(|it| !self.is_forced && is_in_file(it)) {
            return Err(fault);
        }
        self.text = loaded.text;
        Ok(())
    }

    fn load(&self, text: String) -> Loaded {
        let files = Bound::new(self.files, &text);
        let fault = Scenario::load(&Source::new("", &text), &[], &files).err();
        Loaded { text, is_valid: fault.is_none(), fault: fault.filter(|_| !files.lacks_one.get()) }
    }
}

/// A scenario's text, and whether it loads.
struct Loaded {
    text: String,
    is_valid: bool,
    /// Why it is not valid, unless it only lacks a file that the user has yet to open.
    fault: Option<Diagnostic>,
}

/// The attached files, by the paths that one scenario has for them.
struct Bound<'a> {
    files: &'a Attached<'a>,
    in_use: Vec<(String, String)>,
    lacks_one: Cell<bool>,
}

impl<'a> Bound<'a> {
    fn new(files: &'a Attached<'a>, text: &str) -> Self {
        Self { files, in_use: files.in_use(text), lacks_one: Cell::new(false) }
    }
}

impl Files for Bound<'_> {
    fn read(&self, path: &str) -> io::Result<Source> {
        let name = self.in_use.iter().find(|(other, _)| other == path).map_or(path, |it| &it.1);
        self.files.read(name).inspect_err(|_| self.lacks_one.set(true))
    }
}

fn is_preset(text: &str) -> bool {
    presets().any(|preset| preset.text == text)
}

/// The preset `name`, on the present platform if that is a file.
fn starter(present: &Keys, name: &str) -> Result<String, Diagnostic> {
    let preset = presets().find(|preset| preset.name == name).expect("each kind has a preset");
    let text = without_summary(preset.text);
    match present.written("platform.file") {
        Some(path) => Keys::of(text).edited(&["grid"], &[format!("platform.file={path}")]),
        None => Ok(text.to_owned()),
    }
}

/// The override that sets `key` to the name of `file`.
fn naming(key: &str, file: &Source) -> String {
    format!("{key}={}", json!(file.name()))
}

/// Drops a preset's opening comment, whose results do not hold with other files.
fn without_summary(text: &str) -> &str {
    if !presets().any(|preset| preset.text.lines().next() == text.lines().next()) {
        return text;
    }
    let is_comment = |line: &&str| line.starts_with('#') || line.trim().is_empty();
    &text[text.split_inclusive('\n').take_while(is_comment).map(str::len).sum()..]
}
