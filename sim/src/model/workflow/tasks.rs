//! The `[workflow]` table, checked: tasks from a file, a generator or a list.

use std::collections::HashMap;

use gridsched_kernel::control::ProblemData;
use gridsched_kernel::dag::Edge;

use super::generate::{self, MONTAGE_LEAST};
use super::overheads::{Files, Storage};
use super::spec::{Generator, Shape, TaskSpec, WorkflowSpec};
use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::formats::workflow::costs::CostTable;
use crate::base::formats::workflow::{Builder, Workflow};
use crate::base::random::Streams;
use crate::platform::Platform;
use crate::{Diagnostic, Source};

const MAX_GENERATED: u32 = 1_000_000;
const MAX_PARENTS: u32 = 20;

pub(super) struct Tasks {
    pub(super) ids: Vec<String>,
    origin: Origin,
    /// Seconds by task, then by processor, in place of work and speeds.
    table: Option<Vec<f64>>,
    pub(super) reference_speed: f64,
    pub(super) noise: f64,
    pub(super) warnings: Vec<String>,
}

enum Origin {
    Fixed { work: Vec<f64>, edges: Vec<Edge> },
    Drawn(Generator),
}

impl Tasks {
    pub(super) fn new(
        document: &Document,
        spec: &WorkflowSpec,
        platform: &Platform,
    ) -> Result<Self, Diagnostic> {
        let (cores, noise) = (platform.cores() as usize, spec.noise.0);
        let given_speed = spec.reference_speed.map(|speed| speed.0);
        let (mut workflow, mut table) = match (&spec.file, &spec.tasks, spec.generate) {
            (Some(name), None, None) => {
                (Workflow::read(&document.file("workflow.file", name)?)?, None)
            }
            (None, Some(tasks), None) => read_listed(document, tasks, cores)?,
            (None, None, Some(generator)) => {
                check_generator(document, &generator)?;
                let ids = (0..generator.tasks).map(|task| format!("t{task}")).collect();
                let reference_speed = given_speed.unwrap_or_else(|| platform.reference_speed());
                let origin = Origin::Drawn(generator);
                return Ok(Self {
                    ids,
                    origin,
                    table: None,
                    reference_speed,
                    noise,
                    warnings: vec![],
                });
            }
            _ => {
                let message = "the workflow needs exactly one of `file`, `generate` and `tasks`";
                let help = "keep one; `--set workflow.tasks=` removes a key";
                return Err(document.error("workflow", message).help(help));
            }
        };
        if let Some(name) = &spec.costs {
            let costs = CostTable::read(&document.file("workflow.costs", name)?, &mut workflow)?;
            costs.check_width(cores).map_err(|fault| document.locate("workflow.costs", fault))?;
            table = Some(costs.seconds);
        }
        let reference_speed =
            given_speed.unwrap_or_else(|| workflow.reference_speed(platform.reference_speed()));
        let warnings = workflow.warnings().map(str::to_owned).collect();
        let origin = Origin::Fixed { work: workflow.work, edges: workflow.edges };
        Ok(Self { ids: workflow.ids, origin, table, reference_speed, noise, warnings })
    }

    /// The tasks of one run, on processors of these speeds.
    pub(super) fn problem(&self, streams: Streams, speeds: Vec<f64>) -> ProblemData {
        let (work, edges) = match &self.origin {
            Origin::Fixed { work, edges } => (work.clone(), edges.clone()),
            Origin::Drawn(generator) => generate::draw(generator, streams),
        };
        let mut data = ProblemData::from_speeds(edges, work, speeds);
        data.table = self.table.clone().unwrap_or_default();
        data
    }

    /// What each task of `data` reads from the storage and writes to it.
    pub(super) fn files(&self, data: &ProblemData, storage: Storage) -> Vec<Files> {
        let mut files = vec![Files::default(); self.ids.len()];
        for edge in data.edges.iter().filter(|_| storage.holds_all_files()) {
            files[edge.from as usize].written += edge.bytes;
            files[edge.to as usize].read += edge.bytes;
        }
        files
    }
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
    Ok((builder.finish().map_err(|fault| document.locate("workflow.tasks", fault))?, table))
}

/// Finds the tasks that a scenario names.
pub(super) struct Ids<'t> {
    listed: &'t [String],
    numbers: HashMap<&'t str, u32>,
}

impl<'t> Ids<'t> {
    pub(super) fn new(listed: &'t [String]) -> Self {
        Self { listed, numbers: listed.iter().map(String::as_str).zip(0..).collect() }
    }

    /// The task called `id`, which the scenario gives at `path`.
    pub(super) fn find(
        &self,
        document: &Document,
        path: &str,
        id: &str,
    ) -> Result<u32, Diagnostic> {
        self.numbers.get(id).copied().ok_or_else(|| {
            let help = suggest(id, self.listed.iter().map(String::as_str));
            document.error(path, format!("the workflow has no task `{id}`")).help(help)
        })
    }
}
