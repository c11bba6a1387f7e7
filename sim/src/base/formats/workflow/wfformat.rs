//! WfFormat, the JSON of the WfCommons project. Versions are told apart by their shape: 1.5 split
//! a workflow into its specification and its execution, and 1.6 added only summary metrics.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::builder::stem;
use super::recording::{RecordedMachine, RecordedTask, Recording};
use super::{Builder, Workflow};
use crate::base::formats::json;
use crate::{Diagnostic, Source};

const VERSIONS: &str = "WfFormat 1.0 to 1.6";

/// Before 1.4, memory is in kilobytes.
const KILOBYTE: f64 = 1000.0;

/// Borrowed from the file wherever it has no escapes, which keeps large workflows small.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'s>(#[serde(borrow)] Cow<'s, str>);

/// A value that only describes the run. One of another shape does not make the file unreadable.
#[derive(Deserialize)]
#[serde(untagged)]
enum Lenient<T> {
    Known(T),
    Other(IgnoredAny),
}

fn known<T>(value: &Option<Lenient<T>>) -> Option<&T> {
    match value {
        Some(Lenient::Known(value)) => Some(value),
        _ => None,
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a WfFormat document", rename_all = "camelCase")]
struct Document<'s> {
    #[serde(borrow)]
    workflow: Body<'s>,
    runtime_system: Option<Lenient<Engine>>,
    /// Up to 1.4.
    wms: Option<Lenient<Engine>>,
}

#[derive(Deserialize)]
struct Engine {
    name: String,
}

#[derive(Deserialize)]
#[serde(expecting = "a workflow", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct Body<'s> {
    specification: Option<Specification<'s>>,
    execution: Option<Execution<'s>>,
    /// This and the rest, up to 1.4.
    #[serde(alias = "jobs")]
    tasks: Option<Vec<Task<'s>>>,
    machines: Option<Vec<Lenient<Machine>>>,
    makespan_in_seconds: Option<Lenient<f64>>,
    makespan: Option<Lenient<f64>>,
}

/// A task up to 1.4, or an execution record from 1.5 on.
#[derive(Deserialize)]
#[serde(expecting = "a task", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct Task<'s> {
    name: Option<Text<'s>>,
    id: Option<Text<'s>>,
    category: Option<Lenient<Text<'s>>>,
    command: Option<Lenient<Command<'s>>>,
    runtime_in_seconds: Option<f64>,
    runtime: Option<f64>,
    core_count: Option<f64>,
    cores: Option<f64>,
    memory_in_bytes: Option<f64>,
    memory: Option<f64>,
    #[serde(rename = "avgCPU")]
    avg_cpu: Option<Lenient<f64>>,
    executed_at: Option<Lenient<String>>,
    machines: Option<Lenient<Vec<Text<'s>>>>,
    machine: Option<Lenient<Text<'s>>>,
    #[serde(default)]
    parents: Box<[Text<'s>]>,
    #[serde(default)]
    children: Box<[Text<'s>]>,
    #[serde(default)]
    files: Box<[OldFile<'s>]>,
}

#[derive(Deserialize)]
struct Command<'s> {
    #[serde(borrow)]
    program: Text<'s>,
}

#[derive(Deserialize)]
#[serde(expecting = "a file", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct OldFile<'s> {
    name: Text<'s>,
    path: Option<Text<'s>>,
    size_in_bytes: Option<f64>,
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
    tasks: Vec<SpecifiedTask<'s>>,
    #[serde(default)]
    files: Vec<File<'s>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a task", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct SpecifiedTask<'s> {
    id: Text<'s>,
    name: Option<Lenient<Text<'s>>>,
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
#[serde(expecting = "an execution", rename_all = "camelCase", bound(deserialize = "'de: 's"))]
struct Execution<'s> {
    #[serde(default)]
    tasks: Vec<Task<'s>>,
    machines: Option<Vec<Lenient<Machine>>>,
    makespan_in_seconds: Option<Lenient<f64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Machine {
    node_name: String,
    #[serde(default)]
    cpu: Cpu,
    memory_in_bytes: Option<f64>,
    memory: Option<f64>,
}

#[derive(Default, Deserialize)]
struct Cpu {
    #[serde(alias = "coreCount")]
    count: Option<f64>,
    #[serde(alias = "speedInMHz")]
    speed: Option<f64>,
}

struct Reader<'s> {
    builder: Builder<'s>,
    recording: Recording,
    /// By name.
    machines: HashMap<String, u32>,
}

pub(super) fn read(source: &Source, text: &str) -> Result<Workflow, Diagnostic> {
    let Document { workflow, runtime_system, wms } =
        serde_json::from_str(text).map_err(|e| syntax_error(source, text, &e))?;
    let execution = workflow.execution.as_ref();
    let makespan_s = execution.and_then(|execution| known(&execution.makespan_in_seconds));
    let makespan_s = makespan_s.or(known(&workflow.makespan_in_seconds));
    let recording = Recording {
        makespan_s: makespan_s.or(known(&workflow.makespan)).copied().filter(|&time| time > 0.0),
        engine: known(&runtime_system).or(known(&wms)).map(|engine| engine.name.clone()),
        ..Recording::default()
    };
    let mut reader = Reader { builder: Builder::new(source), recording, machines: HashMap::new() };
    let machines = execution.map_or(&workflow.machines, |execution| &execution.machines);
    machines.iter().flatten().for_each(|machine| reader.add_machine(machine));
    match (&workflow.specification, &workflow.tasks) {
        (Some(specification), _) => {
            reader.add_new(specification, execution.map_or(&[], |execution| &execution.tasks))?;
        }
        (None, Some(tasks)) => reader.add_old(tasks)?,
        (None, None) => {
            let message = "`workflow` has no `specification`, `tasks` or `jobs`";
            return Err(reader.builder.error(text, message).help(format!("give {VERSIONS}")));
        }
    }
    let Reader { mut builder, recording, .. } = reader;
    builder.infers_edges = !builder.has_edges();
    let has_run = execution.is_some() || workflow.specification.is_none();
    Ok(Workflow { recorded: has_run.then_some(recording), ..builder.finish()? })
}

fn syntax_error(source: &Source, text: &str, error: &serde_json::Error) -> Diagnostic {
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or(text);
    let at = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    source.error_in(&at[..0], json::cause(error)).help(format!("give valid JSON in {VERSIONS}"))
}

impl<'s> Reader<'s> {
    fn add_machine(&mut self, machine: &Lenient<Machine>) {
        let Lenient::Known(Machine { node_name, cpu, memory_in_bytes, memory }) = machine else {
            return self
                .builder
                .warn("entries that do not follow the schema are ignored", "machines");
        };
        let number = self.recording.machines.len() as u32;
        if *self.machines.entry(node_name.clone()).or_insert(number) != number {
            return self.builder.warn("machines listed twice take the first entry", node_name);
        }
        let positive = |value: Option<f64>| value.filter(|&value| value > 0.0);
        self.recording.machines.push(RecordedMachine {
            name: node_name.clone(),
            cores: positive(cpu.count).map(|count| count.ceil() as u32),
            memory: positive(memory_in_bytes.or(memory.map(|memory| memory * KILOBYTE))),
            speed_mhz: positive(cpu.speed),
        });
    }

    fn add_new(&mut self, spec: &'s Specification, runs: &[Task]) -> Result<(), Diagnostic> {
        let mut sizes = HashMap::with_capacity(spec.files.len());
        for File { id: Text(id), size_in_bytes } in &spec.files {
            let size = size_in_bytes.map(|size| self.builder.checked_size(id, size)).transpose()?;
            if sizes.insert(&**id, size).is_some_and(|other| other != size) {
                self.builder.warn("files listed with several sizes take the last", id);
            }
        }
        let size = |file: &str| sizes.get(file).copied().flatten();
        for task in &spec.tasks {
            let number = self.builder.add_task(&*task.id.0)?;
            for Text(file) in &task.input_files {
                self.builder.files.add_read(number, Cow::Borrowed(file), size(file));
            }
            for Text(file) in &task.output_files {
                self.builder.files.add_write(number, Cow::Borrowed(file), size(file));
            }
            if let Some(Text(name)) = known(&task.name) {
                self.builder.set_type(number, type_of(name, &task.id.0, None));
            }
        }
        self.recording.tasks.resize(spec.tasks.len(), RecordedTask::default());
        for (n, run) in runs.iter().enumerate() {
            let Text(id) = run.id.as_ref().ok_or_else(|| self.unnamed("execution", n, "id"))?;
            match self.builder.find(id) {
                Some(task) => {
                    let name = known(&spec.tasks[task as usize].name);
                    self.add_run(task, id, name.map_or(id, |name| &name.0), run)?;
                }
                None => self.builder.warn("run times of unknown tasks are ignored", id),
            }
        }
        (0..).zip(&spec.tasks).try_for_each(|(n, task)| self.link(n, &task.parents, &task.children))
    }

    fn add_old(&mut self, tasks: &'s [Task]) -> Result<(), Diagnostic> {
        // The schema refers to tasks by name, but some writers use ids.
        let names: HashSet<&str> = tasks.iter().flat_map(|it| &it.name).map(|it| &*it.0).collect();
        let ids: HashSet<&str> = tasks.iter().flat_map(|task| &task.id).map(|id| &*id.0).collect();
        let mut parents = tasks.iter().flat_map(|task| &task.parents).map(|parent| &*parent.0);
        let by_id = ids.len() == tasks.len()
            && match parents.find(|parent| names.contains(parent) != ids.contains(parent)) {
                Some(parent) => ids.contains(parent),
                None => names.len() < tasks.len(),
            };
        self.recording.tasks.resize(tasks.len(), RecordedTask::default());
        for (n, task) in tasks.iter().enumerate() {
            let name = task.name.as_ref().ok_or_else(|| self.unnamed("task", n, "name"))?;
            let Text(id) = task.id.as_ref().filter(|_| by_id).unwrap_or(name);
            let number = self.builder.add_task(&**id)?;
            self.add_run(number, id, &name.0, task)?;
            for OldFile { name: Text(name), path, size_in_bytes, size, link } in &task.files {
                let size = size_in_bytes.or(*size);
                let size = size.map(|size| self.builder.checked_size(name, size)).transpose()?;
                let name = match path {
                    Some(Text(path)) if !path.is_empty() => {
                        format!("{}/{name}", path.trim_end_matches('/')).into()
                    }
                    _ => Cow::Borrowed(&**name),
                };
                match link {
                    Link::Input => self.builder.files.add_read(number, name, size),
                    Link::Output => self.builder.files.add_write(number, name, size),
                }
            }
        }
        (0..).zip(tasks).try_for_each(|(n, task)| self.link(n, &task.parents, &task.children))
    }

    fn unnamed(&self, what: &str, index: usize, key: &str) -> Diagnostic {
        self.builder
            .error("", format!("{what} record {} has no `{key}`", index + 1))
            .help("add one")
    }

    fn add_run(&mut self, task: u32, id: &str, name: &str, run: &Task) -> Result<(), Diagnostic> {
        let builder = &mut self.builder;
        if let Some(seconds) = run.runtime_in_seconds.or(run.runtime) {
            builder.set_work(task, id, seconds)?;
        }
        if let Some(cores) = run.core_count.or(run.cores) {
            builder.set_cores(task, id, cores)?;
        }
        if let Some(bytes) = run.memory_in_bytes.or(run.memory.map(|memory| memory * KILOBYTE)) {
            builder.needs(task).memory = builder.checked_size(id, bytes)?;
        }
        let program = known(&run.command).map(|command| &*command.program.0);
        let category = known(&run.category).map(|category| &*category.0);
        builder.set_type(task, category.unwrap_or_else(|| type_of(name, id, program)));
        let machine = known(&run.machines).and_then(|all| all.first()).or(known(&run.machine));
        self.recording.tasks[task as usize] = RecordedTask {
            machine: machine.and_then(|Text(name)| self.machines.get(&**name).copied()),
            started: known(&run.executed_at).cloned(),
            cpu_percent: known(&run.avg_cpu).copied(),
        };
        Ok(())
    }

    fn link(&mut self, task: u32, parents: &[Text], children: &[Text]) -> Result<(), Diagnostic> {
        let builder = &mut self.builder;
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
}

/// Nextflow names a task after its process, and numbers the id. Pegasus and Makeflow start the
/// name with the program.
fn type_of<'t>(name: &'t str, id: &str, program: Option<&'t str>) -> &'t str {
    if name != id && id.starts_with(name) {
        return name;
    }
    program.filter(|program| !program.is_empty() && name.starts_with(program)).unwrap_or(stem(name))
}
