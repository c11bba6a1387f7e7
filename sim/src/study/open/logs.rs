//! The logs among opened files, as a project that replays the first.

use std::collections::BTreeMap;

use super::paths::{Attached, within};
use super::role::{Role, recognise};
use super::{Project, Reading, edit, stem};
use crate::base::formats::log::{self, Format, is_benchmark};
use crate::base::sort::SharedSort;
use crate::fit::{Question, fit};
use crate::{Diagnostic, Files, Source};

/// Each try is a whole fit.
const MOST_TRIED: usize = 5;
const BENCHMARKS: Role = Role::Log(Format::Snakemake);
pub(super) const WORKFLOW_RUN: Role = Role::Log(Format::WfCommons);

/// Makes one log of the Snakemake benchmarks in each folder, and of those that are in none.
pub(super) fn join_benchmarks(files: Vec<(Source, Role)>) -> Vec<(Source, Role)> {
    let (benchmarks, mut others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(_, role)| *role == BENCHMARKS);
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, _) in &benchmarks {
        let (folder, path) = file.name().split_once('/').unwrap_or(("", file.name()));
        folders.entry(folder).or_default().push(Source::new(path, file.text()));
    }
    for (folder, jobs) in folders {
        let run = match (folder, &jobs[..]) {
            ("", [only]) => only.clone(),
            ("", _) => join("benchmarks", jobs),
            _ => join(folder, jobs),
        };
        others.push((run, BENCHMARKS));
    }
    others
}

/// The benchmarks in the folder `path`, as the one log that a scenario means by it.
pub(super) fn join_folder(path: &str, files: &[Source]) -> Option<Source> {
    let job = |file: &Source| Some(Source::new(within(path, file.name())?, file.text()));
    let jobs: Vec<_> = files.iter().filter(|it| is_benchmark(it.text())).filter_map(job).collect();
    (!jobs.is_empty()).then(|| join(path, jobs))
}

/// In the order in which the command walks a folder.
fn join(name: &str, mut jobs: Vec<Source>) -> Source {
    jobs.order_by(|a, b| a.name().split('/').cmp(b.name().split('/')));
    log::join(name, &jobs)
}

/// The project of the logs in `files` that are of one kind with the first.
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
    })
}

/// Gives `project` those of `files` that its scenario was fitted to, as an exported replay has them.
pub(super) fn adopt(project: &mut Project, files: &[Source]) {
    let known = files.iter().filter_map(|file| Some((file.clone(), recognise(file).ok()?)));
    let mut known: Vec<_> = known.collect();
    // Any of them may be the one that was fitted, and the rest were predicted.
    for _ in 0..known.len().min(MOST_TRIED) {
        if let Ok(Project { files, logs, reading, .. }) = replay(&known) {
            let (given, made): (Vec<_>, Vec<_>) =
                files.into_iter().partition(|it| known.iter().any(|(file, _)| file.name() == it.0));
            if !made.is_empty() && made.iter().all(|file| project.files.contains(file)) {
                project.files.extend(given);
                (project.logs, project.reading) = (logs, reading);
                return;
            }
        }
        known.rotate_left(1);
    }
}

/// The replay of the benchmarks on show with `dag`, if they have none and it fits them.
pub(super) fn with_dag(present: &Project, dag: &Source) -> Option<Project> {
    let log = Attached(&present.sources()).read(present.logs.first()?).ok()?;
    let lacks_one = present.reading.as_ref().is_none_or(|reading| reading.dag.is_none());
    (lacks_one && recognise(&log) == Ok(BENCHMARKS))
        .then(|| replay(&[(log, BENCHMARKS), (dag.clone(), Role::Workflow)]).ok())?
}
