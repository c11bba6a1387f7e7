//! A scenario's text while files are named in it, each in place of what it replaces.

use std::cell::Cell;
use std::io;

use serde_json::json;

use super::edit;
use super::paths::Attached;
use super::role::{Role, read_log};
use crate::base::document::Document;
use crate::base::formats::log::Format;
use crate::base::formats::workflow::costs::CostTable;
use crate::{Diagnostic, Files, NoFiles, Scenario, Source, Workflow, presets};

/// For each key of a file, the keys that may refer to the hosts, tasks or columns of what it
/// replaces. Those that do not fit the new file are removed.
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
    /// What was changed beside the keys of the files.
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

    /// Names `file` where the scenario's kind has a place for it, or else turns to a kind that has.
    pub(super) fn add(&mut self, file: &Source, role: Role) -> Result<(), Diagnostic> {
        let (kind, is_own) = (kind_of(&self.text), !is_preset(&self.text));
        self.place(file, role, &kind)?;
        if is_own && kind != kind_of(&self.text) {
            let name = file.name();
            self.notes
                .push(format!("Your scenario has no place for {name}, so an example is used."));
        }
        Ok(())
    }

    fn place(&mut self, file: &Source, role: Role, kind: &str) -> Result<(), Diagnostic> {
        let text = without_summary(&self.text).to_owned();
        match (role, kind) {
            (Role::Workflow | Role::Log(Format::WfCommons), _) => self.add_workflow(file, kind),
            (Role::Platform, "load-sharing" | "workflow" | "replication" | "deadline") => {
                self.name(&text, "platform.file", file)
            }
            (Role::Platform, _) => self.name(&self.starter("load-sharing")?, "platform.file", file),
            (Role::Profile, _) => {
                let message = format!("{} is a profile, and no platform names it", file.name());
                Err(Diagnostic::new(message).help("open it with its platform, or after that"))
            }
            (Role::Plan, "workflow") => {
                let given = format!("{{ name = \"given\", file = {} }}", json!(file.name()));
                let has = |at: &usize| has_key(&text, &format!("policies.{at}"));
                let position = (0..).take_while(has).count();
                self.accept(edit(&text, &[format!("policies.{position}={given}")])?, file)
            }
            (Role::Plan, _) => Err(Diagnostic::new(format!("{} is a plan", file.name()))
                .help("open it with its workflow, or after that")),
            (Role::Jobs | Role::Log(_), "deadline") => self.name(&text, "jobs.file", file),
            (Role::Jobs, _) => self.name(&self.starter("deadline")?, "jobs.file", file),
            (_, "workflow") => match self.add_costs(&text, file) {
                Err(fault) if role != Role::Table && !self.has_new_workflow => {
                    self.name(&self.starter("load-sharing")?, "workload.file", file)?;
                    let (name, why) = (file.name(), fault.message);
                    self.notes.push(format!("{name} is taken as independent tasks, since {why}."));
                    Ok(())
                }
                outcome => outcome,
            },
            (Role::Table, _) if !self.is_forced => read_log(file).map(drop),
            (_, "load-sharing" | "replication") => self.name(&text, "workload.file", file),
            _ => self.name(&self.starter("load-sharing")?, "workload.file", file),
        }
    }

    /// A preset's policies and forced faults were chosen for its own tasks. A user's stay.
    fn add_workflow(&mut self, file: &Source, kind: &str) -> Result<(), Diagnostic> {
        self.has_new_workflow = true;
        let workflow = Workflow::read(file)?;
        // Tasks that have no size count as 1.
        let is_sized = workflow.work.iter().any(|&work| work != 1.0);
        if workflow.is_in_flops && is_sized && !has_key(&self.text, "platform.file") {
            self.notes.push("Its sizes are operations, so speeds are operations a second.".into());
        }
        let for_any_tasks = |text: &str| {
            let text = without(text, &["faults.forced"])?;
            edit(&text, &[WORKFLOW_POLICIES.to_owned()])
        };
        if kind == "workflow" {
            let policies = written(&self.text, "policies");
            let is_stock = presets().any(|preset| written(preset.text, "policies") == policies);
            let text = without_summary(&self.text);
            let text = if is_stock { for_any_tasks(text)? } else { text.to_owned() };
            if !is_preset(&self.text) || self.load(&set_file(&text, "workflow.file", file)?).is_ok()
            {
                return self.name(&text, "workflow.file", file);
            }
        }
        let mut text =
            without(&for_any_tasks(&self.starter("workflow")?)?, &["monitor", "recovery"])?;
        let cores = workflow.needs.iter().map(|needs| needs.cores).max();
        if let Some(cores @ 2..) = cores.filter(|_| !has_key(&text, "platform.file")) {
            text = edit(&text, &[format!("platform.clusters.0.cores={cores}")])?;
        }
        self.name(&text, "workflow.file", file)
    }

    /// A table with a column for each processor brings its processors, if the platform has others.
    fn add_costs(&mut self, text: &str, file: &Source) -> Result<(), Diagnostic> {
        if !has_key(text, "workflow.file") && !has_key(text, "workflow.tasks") {
            return Err(Diagnostic::new("a generated workflow takes no table of costs"));
        }
        let Err(fault) = self.name(text, "workflow.costs", file) else { return Ok(()) };
        let path = read(text, |document| document.get::<String>("workflow.file").ok()?);
        let workflow = path.and_then(|path| Bound::new(self.files, text).read(&path).ok());
        let Some(workflow) = workflow.filter(|_| !has_key(text, "platform.file")) else {
            return Err(fault);
        };
        let nodes = CostTable::read(file, &mut Workflow::read(&workflow)?)?.processors;
        let clusters = format!("platform.clusters=[{{ name = \"node\", nodes = {nodes} }}]");
        self.name(&edit(text, &[clusters])?, "workflow.costs", file)?;
        self.notes
            .push(format!("The platform is now {nodes} nodes, one for each column of times."));
        Ok(())
    }

    /// The preset `name`, on the user's platform if that is a file.
    fn starter(&self, name: &str) -> Result<String, Diagnostic> {
        let preset = presets().find(|preset| preset.name == name).expect("each kind has a preset");
        let platform = written(&self.text, "platform.file").map(|it| format!("platform.file={it}"));
        let text = without_summary(preset.text);
        platform
            .map_or(Ok(text.to_owned()), |platform| edit(&without(text, &["grid"])?, &[platform]))
    }

    fn name(&mut self, text: &str, key: &str, file: &Source) -> Result<(), Diagnostic> {
        let text = set_file(text, key, file)?;
        let dependents = DEPENDENTS.iter().filter(|(of, _)| *of == key).flat_map(|(_, keys)| *keys);
        let mut unfit: Vec<_> = dependents.copied().filter(|key| has_key(&text, key)).collect();
        for key in unfit.clone() {
            let others: Vec<_> = unfit.iter().copied().filter(|other| *other != key).collect();
            if self.load(&without(&text, &others)?).is_ok() {
                unfit = others;
            }
        }
        self.accept(without(&text, &unfit)?, file)?;
        let note =
            |key| format!("`{key}` is left out, as it was for what {} replaces.", file.name());
        self.notes.extend(unfit.iter().map(note));
        Ok(())
    }

    /// Takes `text` unless `file` is at fault. Any other fault is left to the editor.
    fn accept(&mut self, text: String, file: &Source) -> Result<(), Diagnostic> {
        match self.load(&text) {
            Err(Some(fault))
                if !self.is_forced
                    && fault.place.as_ref().is_some_and(|it| it.file == file.name()) =>
            {
                Err(fault)
            }
            _ => {
                self.text = text;
                Ok(())
            }
        }
    }

    /// There is no fault to give if the scenario only waits for a file.
    fn load(&self, text: &str) -> Result<(), Option<Diagnostic>> {
        let files = Bound::new(self.files, text);
        let loaded = Scenario::load(&Source::new("", text), &[], &files);
        loaded.map(drop).map_err(|fault| (!files.lacks_one.get()).then_some(fault))
    }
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

fn read<T>(text: &str, look: impl FnOnce(&Document) -> Option<T>) -> Option<T> {
    look(&Document::new(&Source::new("", text), &[], &NoFiles).ok()?)
}

/// Empty if the text is not TOML.
pub(super) fn kind_of(text: &str) -> String {
    read(text, |document| document.get::<String>("kind").ok()?).unwrap_or_default().to_lowercase()
}

/// The value of `key`, as the text has it.
fn written<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    text.get(read(text, |document| Some(document.node(key)?.span()))?)
}

fn has_key(text: &str, key: &str) -> bool {
    read(text, |document| Some(document.has(key))).unwrap_or(false)
}

fn set_file(text: &str, key: &str, file: &Source) -> Result<String, Diagnostic> {
    edit(text, &[format!("{key}={}", json!(file.name()))])
}

fn without(text: &str, keys: &[&str]) -> Result<String, Diagnostic> {
    let present = keys.iter().filter(|key| has_key(text, key));
    edit(text, &present.map(|key| format!("{key}=")).collect::<Vec<_>>())
}

/// A preset's opening comment tells its results, which other files make untrue.
fn without_summary(text: &str) -> &str {
    if !presets().any(|preset| preset.text.lines().next() == text.lines().next()) {
        return text;
    }
    let is_comment = |line: &&str| line.starts_with('#') || line.trim().is_empty();
    &text[text.split_inclusive('\n').take_while(is_comment).map(str::len).sum()..]
}
