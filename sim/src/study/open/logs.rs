//! The logs among opened files, as a project that replays the first.

use std::collections::{BTreeMap, BTreeSet};

use super::paths::{Attached, within};
use super::project::Manifest;
use super::role::{Role, read_log, recognise};
use super::{Project, Reading, edit, stem};
use crate::base::formats::log::{self, Format, belongs_to_folder};
use crate::fit::{Question, fit};
use crate::{Diagnostic, Files, Source};

const BENCHMARKS: Role = Role::Log(Format::Snakemake);
const REPORTS: Role = Role::Log(Format::Junit);
pub(super) const WORKFLOW_RUN: Role = Role::Log(Format::WfCommons);

/// Joins the files that a tool wrote for one run into one log: Snakemake's benchmarks, or test
/// reports. Each folder gives one log, and so do the files in no folder.
pub(super) fn join_parts(files: Vec<(Source, Role)>) -> Vec<(Source, Role)> {
    join_all(join_all(files, REPORTS, "reports"), BENCHMARKS, "benchmarks")
}

fn join_all(files: Vec<(Source, Role)>, role: Role, unnamed: &str) -> Vec<(Source, Role)> {
    let (parts, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| it.1 == role);
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, _) in &parts {
        let (folder, path) = file.name().split_once('/').unwrap_or(("", file.name()));
        folders.entry(folder).or_default().push(Source::new(path, file.text()));
    }
    for (folder, parts) in folders {
        let runs = match folder {
            "" if parts.len() == 1 || role == REPORTS && share_a_test(&parts) => parts,
            "" => vec![join(unnamed, parts)],
            _ => vec![join(folder, parts)],
        };
        others.extend(runs.into_iter().map(|run| (run, role)));
    }
    others
}

/// Whether two reports have a test in common, which shows that they are from different runs.
fn share_a_test(reports: &[Source]) -> bool {
    let mut seen = BTreeSet::new();
    reports.iter().filter_map(|report| read_log(report).ok()).any(|log| {
        let tests: BTreeSet<_> = log.entries.into_iter().map(|entry| entry.task).collect();
        tests.into_iter().any(|test| !seen.insert(test))
    })
}

/// The benchmarks or reports in the folder `path`, as the one log that a scenario means by it.
pub(super) fn join_folder(path: &str, files: &[Source]) -> Option<Source> {
    let job = |file: &Source| Some(Source::new(within(path, file.name())?, file.text()));
    let jobs: Vec<_> =
        files.iter().filter(|it| belongs_to_folder(it.text())).filter_map(job).collect();
    (!jobs.is_empty()).then(|| join(path, jobs))
}

/// Joins the files in the order in which the command walks a folder.
fn join(name: &str, mut jobs: Vec<Source>) -> Source {
    jobs.sort_by(|a, b| a.name().split('/').cmp(b.name().split('/')));
    log::join(name, &jobs)
}

/// A project that replays the first log in `files`, with the other logs of the same kind.
pub(super) fn replay(files: &[(Source, Role)]) -> Result<Project, Diagnostic> {
    let mut logs: Vec<_> = files.iter().filter(|(_, role)| matches!(role, Role::Log(_))).collect();
    let Some(&(first, role)) = logs.first() else {
        return Err(Diagnostic::new("there is no log to replay"));
    };
    logs.retain(|(_, other)| (*other == WORKFLOW_RUN) == (*role == WORKFLOW_RUN));
    let dag = files.iter().find(|(_, other)| (*role, *other) == (BENCHMARKS, Role::Workflow));
    let used: Vec<_> = logs.iter().copied().chain(dag).map(|(file, _)| file.clone()).collect();
    let dag = dag.map(|(file, _)| file.name().to_owned());
    let name = stem(first.name());
    let question = Question {
        logs: vec![first.name().to_owned()],
        dag: dag.clone(),
        name: Some(name.clone()),
        ..Question::default()
    };
    let fitted = fit(&question, &Attached(&used), &|_, _| {})?;
    // The policy of the recorded run stays first.
    let planners =
        (*role == WORKFLOW_RUN).then(|| r#"policies=["fcfs", "best", "heft"]"#.to_owned());
    let others = used.iter().filter(|file| !fitted.files.contains_key(file.name()));
    let others: Vec<_> = others.map(super::entry).collect();
    Ok(Project {
        name,
        text: edit(&fitted.scenario, planners.as_slice())?,
        files: others.into_iter().chain(fitted.files).collect(),
        logs: logs.iter().map(|(file, _)| file.name().to_owned()).collect(),
        reading: dag.map(|dag| Reading { dag: Some(dag), ..Reading::default() }),
        goal: None,
    })
}

/// Gives `project` the logs among `files` that it was exported or fitted with, and the questions
/// about them. It gets none if any is missing.
///
/// # Errors
/// A manifest that is damaged, or of a later version.
pub(super) fn adopt(project: &mut Project, files: &[Source]) -> Result<(), Diagnostic> {
    let manifest = match files.iter().find(|file| file.name() == Manifest::FILE) {
        Some(file) => Some(read_manifest(file)?),
        None => fitted_to(project, files),
    };
    let Some(Manifest { logs, reading, goal, .. }) = manifest else { return Ok(()) };
    let mut adopting = Project { logs, reading, goal, ..project.clone() };
    for name in adopting.of_logs().collect::<Vec<_>>() {
        let Some(file) = files.iter().find(|file| file.name() == name) else { return Ok(()) };
        if adopting.files.iter().all(|(other, _)| *other != name) {
            adopting.files.push(super::entry(file));
        }
    }
    *project = adopting;
    Ok(())
}

fn read_manifest(file: &Source) -> Result<Manifest, Diagnostic> {
    match serde_json::from_str::<Manifest>(file.text()) {
        Ok(manifest) if manifest.version <= Manifest::VERSION => Ok(manifest),
        _ => {
            Err(Diagnostic::new(format!("{} is damaged, or needs a newer gridsched", file.name()))
                .help("leave it out to open the rest"))
        }
    }
}

/// `fit` names its log in the scenario's first line. The other logs among `files` go with that one.
fn fitted_to(project: &Project, files: &[Source]) -> Option<Manifest> {
    let quoted = project.text.lines().next()?.strip_prefix("# Fitted to ")?.strip_suffix('.')?;
    let first = serde_json::from_str::<String>(quoted).ok()?;
    let is_spare = |file: &&Source| project.files.iter().all(|(name, _)| name != file.name());
    let spare = files.iter().filter(is_spare).filter(|file| file.name() != first);
    let known: Vec<_> = spare.filter_map(|it| Some((it.name(), recognise(it).ok()?))).collect();
    let others = known.iter().filter(|(_, role)| matches!(role, Role::Log(_)));
    let dag = known.iter().find(|(_, role)| *role == Role::Workflow);
    Some(Manifest {
        version: Manifest::VERSION,
        logs: [first].into_iter().chain(others.map(|&(name, _)| name.to_owned())).collect(),
        reading: dag.map(|&(name, _)| Reading { dag: Some(name.to_owned()), ..Reading::default() }),
        goal: None,
    })
}

/// Replays the current project's benchmarks with `dag`, if they have no graph yet and this one
/// fits.
pub(super) fn with_dag(present: &Project, dag: &Source) -> Option<Project> {
    let log = Attached(&present.sources()).read(present.logs.first()?).ok()?;
    let lacks_one = present.reading.as_ref().is_none_or(|reading| reading.dag.is_none());
    (lacks_one && recognise(&log) == Ok(BENCHMARKS))
        .then(|| replay(&[(log, BENCHMARKS), (dag.clone(), Role::Workflow)]).ok())?
}
