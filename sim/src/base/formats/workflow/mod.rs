//! Workflow files: WfFormat, Pegasus DAX, DOT and STG.

mod builder;
pub(crate) mod costs;
mod dax;
mod dot;
mod dot_attributes;
mod dot_tokens;
mod files;
pub(crate) mod given;
pub(crate) mod needs;
pub(crate) mod recording;
mod stg;
mod users;
mod wfformat;

use gridsched_kernel::dag::Edge;

pub(crate) use self::builder::Builder;
use self::needs::TaskNeeds;
use self::recording::Recording;
pub(crate) use self::users::Users;
use crate::{Diagnostic, Source};

/// The most edges that a workflow may have.
pub(crate) const MAX_EDGES: usize = 20_000_000;

/// Tasks and the data between them. It has no cycle, and at most one edge joins two tasks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Workflow {
    pub(crate) ids: Vec<String>,
    /// By task, like the fields below: its label, if that differs from its id.
    pub(super) names: Vec<Option<String>>,
    /// Its rule, process or program; or else its id without the number at the end.
    pub(crate) types: Vec<String>,
    pub(crate) work: Vec<f64>,
    pub(crate) needs: Vec<TaskNeeds>,
    /// The earliest time at which it may start.
    pub(crate) release_s: Vec<f64>,
    /// The work that a scheduler is told to expect, if that is not `work`.
    pub(crate) requested: Vec<Option<f64>>,
    /// Its index in `user_names`.
    pub(crate) users: Vec<Option<u32>>,
    pub(crate) user_names: Vec<String>,
    /// Its outside inputs: the files that it reads and no other task writes.
    pub(crate) input_bytes: Vec<f64>,
    /// Its final outputs: the files that it writes and no other task reads.
    pub(crate) output_bytes: Vec<f64>,
    /// All the files that it reads.
    pub(crate) read_bytes: Vec<f64>,
    /// All the files that it writes.
    pub(crate) written_bytes: Vec<f64>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) recorded: Option<Recording>,
    /// Whether work is in operations, where most formats give seconds.
    pub(crate) is_in_flops: bool,
    /// Whether it is a batch system's trace, whose jobs matter one by one.
    pub(crate) is_trace: bool,
    /// The warning about tasks for which the file gives no work.
    pub(super) unmeasured: Option<String>,
    pub(super) warnings: Vec<String>,
}

impl Workflow {
    /// Reads WfFormat, DAX, DOT or STG, whichever the text starts like.
    pub(super) fn read_graph(source: &Source) -> Result<Self, Diagnostic> {
        let text = source.text().trim_start_matches('\u{feff}');
        let mut lines = text.split(['\n', '\r']).map(str::trim);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or(text);
        let word = first.split(|c: char| !c.is_alphabetic()).next().unwrap_or("").to_lowercase();
        match (first.chars().next(), word.as_str()) {
            (Some('{'), _) => wfformat::read(source, text),
            (Some('<'), _) => dax::read(source),
            (Some('0'..='9'), _) => stg::read(source, text),
            (Some('/'), _) | (_, "digraph" | "strict" | "graph") => dot::read(source, text),
            _ => Err(unknown_format(source, first)),
        }
    }

    /// Pads the labels and file sizes to one entry for each task.
    pub(super) fn fill_in(&mut self) {
        let tasks = self.ids.len();
        self.names.resize(tasks, None);
        let Self { input_bytes, output_bytes, read_bytes, written_bytes, .. } = self;
        for bytes in [input_bytes, output_bytes, read_bytes, written_bytes] {
            bytes.resize(tasks, 0.0);
        }
    }

    /// Turns seconds into operations at this `speed`.
    pub(crate) fn count_in_flops(&mut self, speed: f64) {
        if !std::mem::replace(&mut self.is_in_flops, true) {
            let requested = self.requested.iter_mut().flatten();
            self.work.iter_mut().chain(requested).for_each(|work| *work *= speed);
        }
    }

    /// The tasks of both, with no edge between the two. Users are merged by name.
    pub(crate) fn followed_by(mut self, other: Self) -> Self {
        let first = self.ids.len() as u32;
        let shift = |edge: &Edge| Edge { from: first + edge.from, to: first + edge.to, ..*edge };
        self.edges.extend(other.edges.iter().map(shift));
        self.warnings.extend(other.warnings().map(str::to_owned));
        let mut users = Users::new(std::mem::take(&mut self.user_names));
        let numbers: Vec<_> = other.user_names.iter().map(|name| users.number(name)).collect();
        self.users.extend(other.users.iter().map(|user| user.map(|it| numbers[it as usize])));
        self.user_names = users.into_names();
        self.ids.extend(other.ids);
        self.names.extend(other.names);
        self.types.extend(other.types);
        self.work.extend(other.work);
        self.needs.extend(other.needs);
        self.release_s.extend(other.release_s);
        self.requested.extend(other.requested);
        self.input_bytes.extend(other.input_bytes);
        self.output_bytes.extend(other.output_bytes);
        self.read_bytes.extend(other.read_bytes);
        self.written_bytes.extend(other.written_bytes);
        Self { recorded: None, is_trace: self.is_trace || other.is_trace, ..self }
    }

    /// What to call `task` in print: its label, or else its id.
    pub(crate) fn name(&self, task: usize) -> &str {
        self.names[task].as_ref().unwrap_or(&self.ids[task])
    }

    /// The id of each task, in the order of the file.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// The work of each task, in the file's own unit.
    pub fn work(&self) -> &[f64] {
        &self.work
    }

    /// The dependencies.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The speed at which a unit of its work takes a second, unless the user says otherwise,
    /// given the platform's reference speed.
    pub(crate) fn reference_speed(&self, platform_speed: f64) -> f64 {
        if self.is_in_flops { 1.0 } else { platform_speed }
    }

    /// What the file left out or got wrong, and what was assumed in its place.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.unmeasured.iter().chain(&self.warnings).map(String::as_str)
    }
}

/// Workflow languages that are not read: how one of their lines starts, their name, and how to get
/// a file that is.
const OTHER_FORMATS: [(&str, &str, &str); 5] = [
    ("pegasus:", "Pegasus 5 YAML", "the DOT that `pegasus-graphviz` makes of it"),
    ("cwlVersion:", "CWL", "the DOT that `cwltool --print-dot` prints"),
    ("rule ", "a Snakefile", "the DOT that `snakemake --dag` prints"),
    ("process ", "a Nextflow script", "the DOT that `nextflow run -with-dag dag.dot` writes"),
    ("JOB ", "a DAGMan file", "the DOT that its `DOT` command writes"),
];

fn unknown_format(source: &Source, first_line: &str) -> Diagnostic {
    let mut lines = source.text().trim_start_matches('\u{feff}').lines();
    let other = lines.find_map(|line| {
        OTHER_FORMATS.iter().find(|format| line.starts_with(format.0)).map(|format| (line, format))
    });
    match other {
        Some((line, (_, name, remedy))) => source
            .error_in(line, format!("this is {name}, which cannot be read"))
            .help(format!("give {remedy}, with a table of run times; or WfFormat JSON, or a DAX")),
        None => source
            .error_in(first_line, "this is not a workflow file")
            .help("give WfFormat JSON, Pegasus DAX, a DOT `digraph` or an STG file"),
    }
}
