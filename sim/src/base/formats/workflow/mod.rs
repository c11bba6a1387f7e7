//! Workflow files: WfFormat, Pegasus DAX, DOT and STG.

mod builder;
pub(crate) mod costs;
mod dax;
mod dot;
mod dot_tokens;
pub(crate) mod given;
mod stg;
mod wfformat;

use gridsched_kernel::dag::Edge;

pub(crate) use self::builder::Builder;
use super::log;
use crate::{Diagnostic, Source};

/// The most edges that a workflow may have.
pub(crate) const MAX_EDGES: usize = 20_000_000;

/// Tasks and the data between them. It has no cycle, and at most one edge joins two tasks.
#[derive(Debug, Clone, PartialEq)]
pub struct Workflow {
    pub(crate) ids: Vec<String>,
    pub(crate) work: Vec<f64>,
    pub(crate) edges: Vec<Edge>,
    /// Whether work is in operations, where most formats give seconds.
    is_in_flops: bool,
    /// The warning about tasks for which the file gives no work.
    unmeasured: Option<String>,
    warnings: Vec<String>,
}

impl Workflow {
    /// Reads WfFormat 1.0 to 1.5, Pegasus DAX, DOT or STG, whichever the text starts like.
    ///
    /// # Errors
    /// Bad syntax, a cycle, an unknown parent, a repeated id, or a value out of range.
    pub fn read(source: &Source) -> Result<Self, Diagnostic> {
        let text = source.text().trim_start_matches('\u{feff}');
        let mut lines = text.split(['\n', '\r']).map(str::trim);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or(text);
        let word = first.split(|c: char| !c.is_alphabetic()).next().unwrap_or("").to_lowercase();
        match (first.chars().next(), word.as_str()) {
            (Some('{'), _) => wfformat::read(source, text),
            (Some('<'), _) if log::is_junit(text) => log::read_as_workflow(source),
            (Some('<'), _) => dax::read(source),
            (Some('0'..='9'), _) => stg::read(source, text),
            (Some('/'), _) | (_, "digraph" | "strict" | "graph") => dot::read(source, text),
            _ => Err(source
                .error_in(first, "this is not a workflow file")
                .help("give WfFormat JSON, Pegasus DAX, a DOT `digraph` or an STG file")),
        }
    }

    /// The name of each task, in the order of the file.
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
