//! Opens files that come without a scenario: logs are replayed, and other files are named in the
//! current scenario.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::keys::Keys;
use super::logs::{self, WORKFLOW_RUN};
use super::paths::{Attached, base_name};
use super::role::{Role, recognise};
use super::{Opened, Project, Use, entry, stem};
use crate::base::formats::log::Format;
use crate::{Diagnostic, Source};

pub(super) fn open(files: Vec<Source>, present: &Project, wanted: Option<Use>) -> Opened {
    let earlier = present.sources();
    let files = renamed_to_namesakes(files, &Attached(&earlier).names_in_use(&present.text));
    let new_names: BTreeSet<_> = files.iter().map(Source::name).collect();
    let is_kept = |old: &Source| !new_names.contains(old.name());
    let mut all: Vec<_> =
        earlier.iter().filter(|old| is_kept(old)).chain(&files).cloned().collect();
    let asked_for = match wanted {
        Some(Use::Replay) => BTreeSet::new(),
        _ => Attached(&all).names_in_use(&present.text),
    };
    let is_asked_for = |file: &Source| asked_for.contains(file.name());

    let (mut known, mut unknown) = (Vec::new(), Vec::new());
    for file in files.iter().filter(|file| !is_asked_for(file)) {
        match recognise(file) {
            Ok(Role::Times) if wanted == Some(Use::Replay) => {
                known.push((file.clone(), Role::Log(Format::Table)));
            }
            Ok(role) => known.push((file.clone(), role)),
            Err(fault) => unknown.push((file, fault)),
        }
    }
    let known = logs::join_parts(known);
    let mut opened = Opened::default();
    let has_logs = known.iter().any(|(_, role)| matches!(role, Role::Log(_)));
    let replays = || !files.iter().any(is_asked_for) && suggests_replay(&known, present);
    let replayed = match &known[..] {
        _ if has_logs && wanted.map_or_else(replays, |it| it == Use::Replay) => {
            Some(logs::replay(&known))
        }
        [(dag, Role::Workflow)] if wanted.is_none() => logs::with_dag(present, dag).map(Ok),
        _ => None,
    };
    if let Some(project) = replayed {
        opened.add_replay(project, &known);
        unknown.into_iter().for_each(|(file, fault)| opened.leave_out(file, fault));
        return opened;
    }

    for (folder, _) in known.iter().filter(|(joined, _)| is_kept(joined)) {
        all.retain(|old| old.name() != folder.name());
        all.push(folder.clone());
    }
    let attached = Attached(&all);
    let mut draft = Draft::new(&present.text, &attached, wanted == Some(Use::Input));
    let first_added = opened.add_inputs(&mut draft, &known, &attached);
    let (in_use, paths) = (attached.names_in_use(&draft.text), attached.paths_in(&draft.text));
    for (file, fault) in unknown.into_iter().filter(|(file, _)| !in_use.contains(file.name())) {
        opened.leave_out(file, ambiguity(file, &paths).unwrap_or(fault));
    }
    let candidates = files.iter().chain(known.iter().map(|(file, _)| file)).map(Source::name);
    let used: BTreeSet<_> = candidates.filter(|name| in_use.contains(*name)).collect();
    opened.used = used.into_iter().map(str::to_owned).collect();
    if opened.used.is_empty() {
        opened.other_use = matches!(known[..], [(_, Role::Table)]).then_some(Use::Input);
        return opened;
    }
    let can_replay = has_logs || matches!(known[..], [(_, Role::Times)]);
    opened.other_use = can_replay.then_some(Use::Replay);
    opened.completes = first_added.is_none() && earlier.iter().all(is_kept);
    opened.notes = draft.notes;
    let project = match first_added {
        Some(name) => opened.keep_in_use(stem(name), draft.text, &all),
        None => {
            opened.note_stand_ins(&attached.in_use(&present.text));
            let kept = all.iter().filter(|file| is_kept(file) || in_use.contains(file.name()));
            Project { files: kept.map(entry).collect(), ..present.clone() }
        }
    };
    opened.projects.push(project);
    opened
}

/// A file that comes without a folder takes the place of the one file in use that has its name.
fn renamed_to_namesakes(files: Vec<Source>, in_use: &BTreeSet<String>) -> Vec<Source> {
    let names: BTreeSet<_> = files.iter().map(|file| file.name().to_owned()).collect();
    let rename = |file: Source| {
        let namesakes: Vec<_> = in_use.iter().filter(|old| base_name(old) == file.name()).collect();
        match namesakes[..] {
            [old] if !names.contains(old) => Source::new(old, file.text()),
            _ => file,
        }
    };
    files.into_iter().map(rename).collect()
}

/// Why `file` is not used, if the scenario names several files like it.
fn ambiguity(file: &Source, paths: &BTreeSet<String>) -> Option<Diagnostic> {
    let mut paths: Vec<_> = paths.iter().map(String::as_str).collect();
    paths.retain(|path| base_name(path) == file.name());
    let message = format!("{} could be {}", file.name(), paths.join(" or "));
    (paths.len() > 1).then(|| Diagnostic::new(message).help("open the folder, or a ZIP file of it"))
}

/// Whether to replay the logs, which is so unless a platform comes with them. A WfFormat run is
/// opened as a workflow instead if a table comes with it, or the current scenario is a workflow.
fn suggests_replay(files: &[(Source, Role)], present: &Project) -> bool {
    let count = |wanted: &[Role]| files.iter().filter(|(_, role)| wanted.contains(role)).count();
    let wants_workflow = count(&[Role::Times, Role::Table, Role::Plan]) > 0
        || present.logs.is_empty() && Keys::of(&present.text).kind() == "workflow";
    count(&[Role::Platform]) == 0 && !(wants_workflow && count(&[WORKFLOW_RUN]) == 1)
}

/// The order in which files are added. Files of equal rank compete for one key. A workflow may
/// change the kind, and a platform may name other files, so those come first.
fn turn(role: Role) -> u8 {
    match role {
        Role::Workflow | WORKFLOW_RUN => 0,
        Role::Platform => 1,
        Role::Profile => 2,
        Role::Log(_) | Role::Times | Role::Jobs | Role::Table => 3,
        Role::Plan => 4,
    }
}

impl Opened {
    fn add_replay(&mut self, project: Result<Project, Diagnostic>, files: &[(Source, Role)]) {
        self.other_use = Some(Use::Input);
        let project = match project {
            Ok(project) => project,
            Err(fault) => {
                let first = files.iter().find(|(_, role)| matches!(role, Role::Log(_)));
                return first.into_iter().for_each(|(log, _)| self.leave_out(log, &fault));
            }
        };
        for (file, _) in files {
            let name = file.name();
            match project.files.iter().any(|(other, _)| other == name) {
                true => self.used.push(name.to_owned()),
                false => self.leave_out(file, format!("{name} is no log like {}", project.logs[0])),
            }
        }
        self.projects.push(project);
    }

    /// Names in `draft` each of `files` that it does not use yet, and returns the name of the first.
    fn add_inputs<'f>(
        &mut self,
        draft: &mut Draft,
        files: &'f [(Source, Role)],
        attached: &Attached,
    ) -> Option<&'f str> {
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|(_, role)| turn(*role));
        let mut added: Vec<(&str, u8)> = Vec::new();
        let look = |text: &str| (attached.names_in_use(text), attached.paths_in(text));
        let (mut in_use, mut paths) = look(&draft.text);
        for (file, role) in files {
            if in_use.contains(file.name()) {
                continue;
            }
            if let Some(fault) = ambiguity(file, &paths) {
                self.leave_out(file, fault);
            } else if let Some((rival, _)) = added.iter().find(|(_, at)| *at == turn(*role)) {
                self.leave_out(file, format!("{rival} has the place of {}", file.name()));
            } else if let Err(fault) = draft.add(file, *role) {
                self.leave_out(file, fault);
            } else {
                added.push((file.name(), turn(*role)));
                (in_use, paths) = look(&draft.text);
            }
        }
        added.first().map(|(name, _)| *name)
    }
}
