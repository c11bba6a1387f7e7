//! The `[workflow]` table, checked: tasks from a file, a generator or a list.

use std::cell::OnceCell;

use gridsched_kernel::control::ProblemData;
use rustc_hash::FxHashMap;

use super::generate::{self, MONTAGE_LEAST};
use super::machines::Machines;
use super::overheads::{Files, Storage};
use super::spec::{Generator, NeedsSpec, Shape, TaskSpec, WorkflowSpec};
use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::formats::units::Bytes;
use crate::base::formats::workflow::costs::CostTable;
use crate::base::formats::workflow::needs::{self, TaskNeeds};
use crate::base::formats::workflow::{Builder, Workflow};
use crate::base::memory::Footprint;
use crate::base::random::Streams;
use crate::platform::{Platform, Resources};
use crate::{Diagnostic, Source};

const MAX_GENERATED: u32 = 1_000_000;
const MAX_PARENTS: u32 = 20;

#[derive(Default)]
pub(super) struct Tasks {
    pub(super) ids: Vec<String>,
    /// The problem without its speeds. With a generator, its work and edges are missing too.
    data: ProblemData,
    generator: Option<Generator>,
    /// By task, unless there is a generator: its outside inputs and final outputs.
    outside: Vec<Files>,
    /// By task: all its files, each counted once, if the workflow lists them.
    listed: Vec<Files>,
    /// Empty, or by task the work that policies are told to expect.
    requested: Vec<f64>,
    /// Whether they are the jobs of a batch system's trace.
    pub(super) is_trace: bool,
    pub(super) recorded_s: Option<f64>,
    pub(super) reference_speed: f64,
    pub(super) noise: f64,
    pub(super) warnings: Vec<String>,
}

impl Tasks {
    /// `file` is what `spec.file` or `spec.files` holds.
    pub(super) fn new(
        document: &Document,
        spec: &WorkflowSpec,
        file: Option<Workflow>,
        platform: &Platform,
        machines: &Machines,
    ) -> Result<Self, Diagnostic> {
        let mut tasks = Self { noise: spec.noise.0, ..Self::default() };
        let (cores, mut speed) = (machines.processors(), platform.reference_speed());
        let workflow = match (file, &spec.tasks, spec.generate) {
            (Some(workflow), None, None) if spec.file.is_none() || spec.files.is_none() => {
                Some(workflow)
            }
            (None, Some(listed), None) => {
                let (workflow, table) = read_listed(document, listed, cores)?;
                tasks.data.table = table.unwrap_or_default();
                Some(workflow)
            }
            (None, None, Some(generator)) => {
                check_generator(document, &generator)?;
                tasks.ids = (0..generator.tasks).map(|task| format!("t{task}")).collect();
                tasks.generator = Some(generator);
                None
            }
            _ => {
                let message =
                    "the workflow needs exactly one of `file`, `files`, `generate` and `tasks`";
                let help = "keep one; `--set workflow.tasks=` removes a key";
                return Err(document.error("workflow", message).help(help));
            }
        };
        let (mut needs, mut types) = (Vec::new(), Vec::new());
        if let Some(mut workflow) = workflow {
            if let Some(name) = &spec.costs {
                let source = document.file("workflow.costs", name)?;
                let costs = CostTable::join(&source, &mut workflow, cores)
                    .map_err(|fault| document.locate("workflow.costs", fault))?;
                tasks.data.table = costs.map_or_else(Vec::new, |costs| costs.seconds);
            }
            let pair = |(&read, &written)| Files { read, written };
            if !workflow.is_trace || spec.files.is_some() {
                tasks.outside =
                    workflow.input_bytes.iter().zip(&workflow.output_bytes).map(pair).collect();
                tasks.listed =
                    workflow.read_bytes.iter().zip(&workflow.written_bytes).map(pair).collect();
            }
            if workflow.requested.iter().any(Option::is_some) {
                if !tasks.data.table.is_empty() {
                    let message = "requested times cannot go with a time for each core";
                    return Err(document.error("workflow", message).help("give `work` instead"));
                }
                let told = workflow.requested.iter().zip(&workflow.work);
                tasks.requested =
                    told.map(|(requested, &work)| requested.unwrap_or(work)).collect();
            }
            if workflow.users.iter().any(Option::is_some) {
                tasks.data.users = std::mem::take(&mut workflow.users);
            }
            tasks.is_trace = workflow.is_trace;
            tasks.recorded_s = workflow.recorded.as_ref().and_then(|recorded| recorded.makespan_s);
            tasks.warnings = workflow.warnings().map(str::to_owned).collect();
            speed = workflow.reference_speed(speed);
            (tasks.ids, tasks.data.work, tasks.data.edges) =
                (workflow.ids, workflow.work, workflow.edges);
            tasks.data.releases = workflow.release_s;
            (needs, types) = (workflow.needs, workflow.types);
        }
        tasks.reference_speed = spec.reference_speed.map_or(speed, |speed| speed.0);
        for (place, entry) in spec.needs.iter().enumerate() {
            needs.resize(tasks.ids.len(), TaskNeeds::default());
            let path = format!("workflow.needs.{place}");
            for task in select(document, &path, entry, &tasks.ids, &types)? {
                change_needs(
                    document,
                    &path,
                    &mut needs[task],
                    entry.cores,
                    entry.memory,
                    &entry.resources,
                )?;
            }
        }
        machines.connect(&mut tasks.data);
        needs::fill(&mut tasks.data, &tasks.ids, &needs, &platform.limits()).map_err(|fault| {
            let fault = match tasks.is_trace {
                true => fault.help(
                    "a job runs on one host: give the cluster as one node with all its cores",
                ),
                false => fault,
            };
            document.locate(if spec.file.is_some() { "workflow.file" } else { "workflow" }, fault)
        })?;
        Ok(tasks)
    }

    /// The tasks of one run, on processors of these speeds.
    pub(super) fn problem(&self, streams: Streams, speeds: Vec<f64>) -> ProblemData {
        let mut data = self.data.clone();
        if let Some(generator) = &self.generator {
            (data.work, data.edges) = generate::draw(generator, streams);
        }
        data.speeds = speeds;
        data
    }

    /// `data` with the requested run times, which policies see, if those differ from the real ones.
    pub(super) fn as_requested(&self, data: &ProblemData) -> Option<ProblemData> {
        let mut data = (!self.requested.is_empty()).then(|| data.clone())?;
        data.work.clone_from(&self.requested);
        Some(data)
    }

    pub(super) fn has_releases(&self) -> bool {
        self.data.releases.iter().any(|&time| time > 0.0)
    }

    pub(super) fn has_users(&self) -> bool {
        !self.data.users.is_empty()
    }

    /// What a run holds when each task has this many `copies`.
    pub(super) fn footprint(&self, platform: &Platform, copies: u32) -> Footprint {
        let tasks = self.ids.len() as u64;
        let edges = self.generator.map_or(self.data.edges.len() as u64, |generator| {
            let is_layered = generator.shape == Shape::Layered;
            tasks * if is_layered { u64::from(generator.max_parents + 2) / 2 } else { 3 }
        });
        (platform.footprint())
            .with("platform", platform.cores(), "cores", 400)
            .with(
                "workflow",
                tasks,
                "tasks",
                if self.is_trace { 300 } else { 600 } + 500 * u64::from(copies),
            )
            .with("workflow", edges, "edges", 100 + 100 * u64::from(copies))
            .with("workflow", self.data.table.len() as u64, "run times", 32)
    }

    /// The size of all outside inputs and final outputs.
    pub(super) fn outside_bytes(&self) -> f64 {
        self.outside.iter().map(|files| files.read + files.written).sum()
    }

    /// What each task of `data` reads from the storage and writes to it.
    pub(super) fn files(&self, data: &ProblemData, storage: Storage) -> Vec<Files> {
        if storage.holds_all_files() && self.listed.iter().any(|it| it.read + it.written > 0.0) {
            return self.listed.clone();
        }
        let mut files = self.outside.clone();
        files.resize(self.ids.len(), Files::default());
        for edge in data.edges.iter().filter(|_| storage.holds_all_files()) {
            files[edge.from as usize].written += edge.bytes;
            files[edge.to as usize].read += edge.bytes;
        }
        files
    }
}

/// The tasks that the `entry` at `path` applies to.
fn select(
    document: &Document,
    path: &str,
    entry: &NeedsSpec,
    ids: &[String],
    types: &[String],
) -> Result<Vec<usize>, Diagnostic> {
    let mut chosen: Vec<_> = (0..ids.len()).collect();
    for (key, wanted, names) in [("task", &entry.task, ids), ("type", &entry.r#type, types)] {
        let Some(wanted) = wanted else { continue };
        chosen.retain(|&task| names.get(task) == Some(wanted));
        if chosen.is_empty() {
            let help = suggest(wanted, names.iter().map(String::as_str));
            let message = format!("the workflow has no {key} `{wanted}`");
            return Err(document.error(&format!("{path}.{key}"), message).help(help));
        }
    }
    Ok(chosen)
}

/// Applies the keys of the table at `path`.
fn change_needs(
    document: &Document,
    path: &str,
    needs: &mut TaskNeeds,
    cores: Option<u32>,
    memory: Option<Bytes>,
    resources: &Option<Resources>,
) -> Result<(), Diagnostic> {
    if let Some(cores) = cores {
        needs.cores = document.within(&format!("{path}.cores"), cores, 1..=u32::MAX)?;
    }
    needs.memory = memory.map_or(needs.memory, |memory| memory.0);
    if let Some(resources) = resources {
        needs.resources = resources.check(document, &format!("{path}.resources"))?;
    }
    Ok(())
}

fn check_generator(document: &Document, generator: &Generator) -> Result<(), Diagnostic> {
    if document.has("workflow.costs") {
        let message = "a generated workflow cannot have a table of costs";
        return Err(document.error("workflow.costs", message).help("remove it, or give a `file`"));
    }
    let least = if generator.shape == Shape::Montage { MONTAGE_LEAST } else { 0 };
    document.within("workflow.generate.tasks", generator.tasks, least..=MAX_GENERATED)?;
    document.within("workflow.generate.width", generator.width.unwrap_or(1), 1..=MAX_GENERATED)?;
    document
        .within("workflow.generate.max_parents", generator.max_parents, 1..=MAX_PARENTS)
        .map(drop)
}

/// The workflow, and its table if the tasks give their `seconds`.
fn read_listed(
    document: &Document,
    tasks: &[TaskSpec],
    cores: usize,
) -> Result<(Workflow, Option<Vec<f64>>), Diagnostic> {
    let source = Source::new("workflow.tasks", "");
    let mut builder = Builder::new(&source);
    let mut table = tasks.first().and_then(|task| task.seconds.as_ref()).map(|_| Vec::new());
    for (place, task) in tasks.iter().enumerate() {
        let path = format!("workflow.tasks.{place}");
        document.check_name(&format!("{path}.id"), &task.id)?;
        let work = match (task.work, &task.seconds, &mut table) {
            (Some(work), None, None) => work.0,
            (None, Some(seconds), Some(table)) if seconds.len() == cores => {
                table.extend(seconds.iter().map(|time| time.0));
                0.0
            }
            _ => {
                let help = format!(
                    "give every task `work`, or every task `seconds` for all {cores} cores"
                );
                return Err(document
                    .error(&path, format!("task `{}` has no usable run time", task.id))
                    .help(help));
            }
        };
        let added =
            builder.add_task(&task.id).and_then(|number| builder.set_work(number, &task.id, work));
        added.map_err(|fault| document.locate(&path, fault))?;
        builder.set_release(place as u32, task.release.0);
        task.requested.into_iter().for_each(|work| builder.set_requested(place as u32, work.0));
        task.user.iter().for_each(|user| builder.set_user(place as u32, user));
        let needs = builder.needs(place as u32);
        change_needs(document, &path, needs, task.cores, task.memory, &task.resources)?;
    }
    for (child, task) in (0..).zip(tasks) {
        for (parent, bytes) in &task.inputs {
            let added = builder
                .known(parent, "parent")
                .and_then(|from| builder.add_edge(from, child, bytes.0));
            added.map_err(|fault| {
                document.locate(&format!("workflow.tasks.{child}.inputs"), fault)
            })?;
        }
    }
    let mut workflow =
        builder.finish().map_err(|fault| document.locate("workflow.tasks", fault))?;
    workflow.input_bytes = tasks.iter().map(|task| task.outside_input.0).collect();
    workflow.output_bytes = tasks.iter().map(|task| task.final_output.0).collect();
    Ok((workflow, table))
}

/// Finds the tasks that a scenario names.
pub(super) struct Ids<'t> {
    listed: &'t [String],
    numbers: OnceCell<FxHashMap<&'t str, u32>>,
}

impl<'t> Ids<'t> {
    pub(super) fn new(listed: &'t [String]) -> Self {
        Self { listed, numbers: OnceCell::new() }
    }

    /// The task called `id`, which the scenario gives at `path`.
    pub(super) fn find(
        &self,
        document: &Document,
        path: &str,
        id: &str,
    ) -> Result<u32, Diagnostic> {
        let all = || self.listed.iter().map(String::as_str).zip(0..).collect();
        self.numbers.get_or_init(all).get(id).copied().ok_or_else(|| {
            let help = suggest(id, self.listed.iter().map(String::as_str));
            document.error(path, format!("the workflow has no task `{id}`")).help(help)
        })
    }
}
