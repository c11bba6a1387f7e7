//! WfFormat, the JSON of the WfCommons project. Versions are told apart by their shape.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::{Builder, Workflow};
use crate::{Diagnostic, Source};

/// Borrowed from the file wherever it has no escapes, which keeps large workflows small.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'s>(#[serde(borrow)] Cow<'s, str>);

#[derive(Deserialize)]
#[serde(expecting = "a WfFormat document")]
struct Document<'s> {
    #[serde(borrow)]
    workflow: Body<'s>,
}

#[derive(Deserialize)]
#[serde(expecting = "a workflow", bound(deserialize = "'de: 's"))]
struct Body<'s> {
    /// Up to 1.4.
    #[serde(alias = "jobs")]
    tasks: Option<Vec<OldTask<'s>>>,
    specification: Option<Specification<'s>>,
    execution: Option<Execution<'s>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a task", bound(deserialize = "'de: 's"))]
struct OldTask<'s> {
    name: Text<'s>,
    id: Option<Text<'s>>,
    #[serde(alias = "runtimeInSeconds")]
    runtime: Option<f64>,
    #[serde(default)]
    parents: Box<[Text<'s>]>,
    #[serde(default)]
    children: Box<[Text<'s>]>,
    #[serde(default)]
    files: Box<[OldFile<'s>]>,
}

#[derive(Deserialize)]
#[serde(expecting = "a file", bound(deserialize = "'de: 's"))]
struct OldFile<'s> {
    name: Text<'s>,
    path: Option<Text<'s>>,
    #[serde(alias = "sizeInBytes")]
    size: Option<f64>,
    link: Link,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Link {
    #[serde(alias = "INPUT", alias = "Input")]
    Input,
    #[serde(alias = "OUTPUT", alias = "Output")]
    Output,
}

#[derive(Deserialize)]
#[serde(expecting = "a specification", bound(deserialize = "'de: 's"))]
struct Specification<'s> {
    tasks: Vec<Task<'s>>,
    #[serde(default)]
    files: Vec<File<'s>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a task", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct Task<'s> {
    id: Text<'s>,
    #[serde(default)]
    parents: Box<[Text<'s>]>,
    #[serde(default)]
    children: Box<[Text<'s>]>,
    #[serde(default)]
    input_files: Box<[Text<'s>]>,
    #[serde(default)]
    output_files: Box<[Text<'s>]>,
}

#[derive(Deserialize)]
#[serde(expecting = "a file", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct File<'s> {
    id: Text<'s>,
    size_in_bytes: Option<f64>,
}

#[derive(Deserialize)]
#[serde(expecting = "an execution", bound(deserialize = "'de: 's"))]
struct Execution<'s> {
    #[serde(default)]
    tasks: Vec<Run<'s>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a task", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct Run<'s> {
    id: Text<'s>,
    runtime_in_seconds: Option<f64>,
}

pub(super) fn read(source: &Source, text: &str) -> Result<Workflow, Diagnostic> {
    let Document { workflow } =
        serde_json::from_str(text).map_err(|e| syntax_error(source, text, &e))?;
    let mut builder = Builder::new(source);
    match (&workflow.specification, &workflow.tasks) {
        (Some(specification), _) => {
            let runs = workflow.execution.as_ref().map_or(&[][..], |execution| &execution.tasks);
            add_new(&mut builder, specification, runs)?;
        }
        (None, Some(tasks)) => add_old(&mut builder, tasks)?,
        (None, None) => {
            let message = "`workflow` has no `specification`, `tasks` or `jobs`";
            return Err(builder.error(text, message).help("give a file in WfFormat 1.0 to 1.5"));
        }
    }
    builder.finish()
}

fn syntax_error(source: &Source, text: &str, error: &serde_json::Error) -> Diagnostic {
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or(text);
    let at = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    source.error_in(&at[..0], cause).help("give valid JSON in WfFormat 1.0 to 1.5")
}

fn add_new<'s>(
    builder: &mut Builder<'s>,
    spec: &'s Specification,
    runs: &[Run],
) -> Result<(), Diagnostic> {
    let mut sizes = HashMap::with_capacity(spec.files.len());
    for File { id: Text(id), size_in_bytes } in &spec.files {
        let size = size_in_bytes.map(|size| builder.checked_size(id, size)).transpose()?;
        if sizes.insert(&**id, size).is_some_and(|other| other != size) {
            builder.warn("files listed with several sizes take the last", id);
        }
    }
    for task in &spec.tasks {
        let number = builder.add_task(&task.id.0)?;
        for Text(file) in &task.input_files {
            builder.add_read(number, Cow::Borrowed(file));
        }
        for Text(file) in &task.output_files {
            builder.add_write(number, Cow::Borrowed(file), sizes.get(&**file).copied().flatten());
        }
    }
    for Run { id: Text(id), runtime_in_seconds } in runs {
        match (builder.find(id), *runtime_in_seconds) {
            (Some(task), Some(seconds)) => builder.set_work(task, id, seconds)?,
            (Some(_), None) => {}
            (None, _) => builder.warn("run times of unknown tasks are ignored", id),
        }
    }
    (0..).zip(&spec.tasks).try_for_each(|(n, task)| link(builder, n, &task.parents, &task.children))
}

fn add_old<'s>(builder: &mut Builder<'s>, tasks: &'s [OldTask]) -> Result<(), Diagnostic> {
    // The schema refers to tasks by name, but some writers use ids.
    let names: HashSet<&str> = tasks.iter().map(|task| &*task.name.0).collect();
    let ids: HashSet<&str> = tasks.iter().flat_map(|task| &task.id).map(|id| &*id.0).collect();
    let mut parents = tasks.iter().flat_map(|task| &task.parents).map(|parent| &*parent.0);
    let by_id = ids.len() == tasks.len()
        && match parents.find(|parent| names.contains(parent) != ids.contains(parent)) {
            Some(parent) => ids.contains(parent),
            None => names.len() < tasks.len(),
        };
    for task in tasks {
        let Text(id) = task.id.as_ref().filter(|_| by_id).unwrap_or(&task.name);
        let number = builder.add_task(id)?;
        task.runtime.map(|seconds| builder.set_work(number, id, seconds)).transpose()?;
        for OldFile { name: Text(name), path, size, link } in &task.files {
            let size = size.map(|size| builder.checked_size(name, size)).transpose()?;
            let name = match path {
                Some(Text(path)) if !path.is_empty() => {
                    format!("{}/{name}", path.trim_end_matches('/')).into()
                }
                _ => Cow::Borrowed(&**name),
            };
            match link {
                Link::Input => builder.add_read(number, name),
                Link::Output => builder.add_write(number, name, size),
            }
        }
    }
    (0..).zip(tasks).try_for_each(|(n, task)| link(builder, n, &task.parents, &task.children))
}

fn link(
    builder: &mut Builder,
    task: u32,
    parents: &[Text],
    children: &[Text],
) -> Result<(), Diagnostic> {
    for Text(parent) in parents {
        builder.add_edge(builder.known(parent, "parent")?, task, 0.0)?;
    }
    for Text(child) in children {
        match builder.find(child) {
            Some(child) => builder.add_edge(task, child, 0.0)?,
            None => builder.warn("children that are not tasks are ignored", child),
        }
    }
    Ok(())
}
