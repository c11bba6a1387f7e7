//! Logs of real runs, from any tool or table, as one kind of record. The content tells the format.

mod cells;
mod columns;
mod folder;
mod junit;
mod layout;
mod outcome;
mod rows;
mod swf;
mod wfformat;

use std::collections::HashMap;

pub(crate) use self::folder::{is_benchmark, join};
pub(crate) use self::junit::{is_junit, read_as_workflow};
pub(crate) use self::swf::is_swf;
use crate::base::document::Document;
use crate::base::sort::SharedSort;
use crate::{Diagnostic, Source, Workflow};

/// Settles what a table's headings do not.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct ReadOptions {
    /// The heading of the run times, or their column's number from 1.
    pub(crate) column: Option<String>,
    /// The unit of run times that are bare numbers.
    pub(crate) unit: Option<String>,
}

impl ReadOptions {
    /// The keys `column` and `unit` of a scenario's `[workload]`, which need its `file`.
    pub(crate) fn of_workload(
        document: &Document,
        column: &Option<String>,
        unit: &Option<String>,
    ) -> Result<Self, Diagnostic> {
        match ["workload.column", "workload.unit"].into_iter().find(|path| document.has(path)) {
            Some(path) if !document.has("workload.file") => Err(document
                .error(path, format!("`{path}` has no effect without `workload.file`"))
                .help("remove it, or name a file")),
            _ => Ok(Self { column: column.clone(), unit: unit.clone() }),
        }
    }
}

/// What wrote a log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Table,
    Parallel,
    Nextflow,
    Sacct,
    Snakemake,
    Junit,
    Swf,
    WfCommons,
}

impl Format {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Table => "a table",
            Self::Parallel => "a GNU parallel job log",
            Self::Nextflow => "a Nextflow trace",
            Self::Sacct => "sacct output",
            Self::Snakemake => "Snakemake benchmarks",
            Self::Junit => "a JUnit report",
            Self::Swf => "an SWF workload",
            Self::WfCommons => "a WfFormat run",
        }
    }
}

/// How an attempt ended, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    #[default]
    Succeeded,
    /// It ended without a result, and more time would not have helped.
    Failed,
    /// It was cancelled, timed out or is still running, so it needs longer than it got.
    Stopped,
    /// Its machine failed or was taken away.
    Lost,
}

/// One attempt at a task.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Entry {
    /// Empty if the log names no tasks.
    pub(crate) task: String,
    /// The task's type, among [`Log::types`].
    pub(crate) kind: Option<u32>,
    /// Its place among [`Log::workers`].
    pub(crate) worker: Option<u32>,
    /// Its place in the order of the input, if the log numbers tasks or the chunks that hold them.
    pub(crate) sequence: Option<u64>,
    pub(crate) submit_s: Option<f64>,
    pub(crate) start_s: Option<f64>,
    pub(crate) seconds: f64,
    pub(crate) cores: Option<u32>,
    pub(crate) memory_bytes: Option<f64>,
    pub(crate) outcome: Outcome,
}

/// Names, numbered in the order of their first use.
#[derive(Debug, Clone, Default)]
pub(crate) struct Names {
    pub(crate) list: Vec<String>,
    numbers: HashMap<String, u32>,
}

impl Names {
    /// The number of `name`, unless it is blank.
    pub(crate) fn number(&mut self, name: &str) -> Option<u32> {
        if cells::is_missing(name) {
            return None;
        }
        self.numbers.get(name).copied().or_else(|| {
            self.numbers.insert(name.to_owned(), self.list.len() as u32);
            self.list.push(name.to_owned());
            Some(self.list.len() as u32 - 1)
        })
    }
}

/// The record of one run.
#[derive(Debug, Clone, Default)]
pub(crate) struct Log {
    pub(crate) name: String,
    pub(crate) format: Format,
    /// In the order of the file. Times count from the first submission or start.
    pub(crate) entries: Vec<Entry>,
    pub(crate) types: Names,
    pub(crate) workers: Names,
    /// How long the whole run took, if the log says so itself.
    pub(crate) makespan_s: Option<f64>,
    /// The dependencies and files, if the log states them.
    pub(crate) workflow: Option<Workflow>,
    /// What was taken and assumed, without the log's name.
    remarks: Vec<String>,
    /// Each reason for leaving rows out, and how many it applied to.
    left_out: Vec<(String, usize)>,
    /// A cell that should say how its run ended, and does not.
    pub(crate) unclear_outcome: Option<Diagnostic>,
}

impl Log {
    pub(crate) fn read(source: &Source, options: &ReadOptions) -> Result<Self, Diagnostic> {
        let text = source.text().trim_start_matches('\u{feff}').trim_start();
        let mut log = Self { name: source.name().to_owned(), ..Self::default() };
        if folder::is_folder(text) {
            folder::read(source, options, &mut log)?;
        } else if text.starts_with('<') {
            junit::read(source, &mut log)?;
        } else if text.starts_with('{') && !layout::is_json_lines(text) {
            wfformat::read(source, &mut log)?;
        } else if is_swf(text) {
            swf::read(source, &mut log)?;
        } else {
            rows::read(source, options, &mut log)?;
        }
        if matches!(log.format, Format::Junit | Format::Swf | Format::WfCommons)
            && *options != ReadOptions::default()
        {
            log.remark("its format fixes the column and the unit, so those given are not used");
        }
        log.start_at_zero();
        Ok(log)
    }

    fn start_at_zero(&mut self) {
        let times = self.entries.iter().flat_map(|entry| [entry.submit_s, entry.start_s]);
        let origin = times.flatten().fold(f64::INFINITY, f64::min);
        for entry in &mut self.entries {
            for time in [&mut entry.submit_s, &mut entry.start_s].into_iter().flatten() {
                *time = cells::between(origin, *time);
            }
        }
    }

    pub(crate) fn has_no_dates(&self) -> bool {
        self.entries.iter().all(|entry| entry.submit_s.or(entry.start_s).is_none())
    }

    pub(crate) fn remark(&mut self, remark: impl Into<String>) {
        let remark = remark.into();
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    /// Counts `rows` as left out. The reason follows their number, as in "3 with no run time".
    pub(crate) fn leave_out(&mut self, rows: usize, reason: &str) {
        match self.left_out.iter_mut().find(|(other, _)| other == reason) {
            Some((_, count)) => *count += rows,
            None if rows > 0 => self.left_out.push((reason.to_owned(), rows)),
            None => {}
        }
    }

    /// Which column and unit were taken, and how many rows were left out and why. A clean table
    /// with a column `seconds` needs no note.
    pub(crate) fn notes(&self) -> Vec<String> {
        let reasons = self.left_out.iter().map(|(reason, count)| format!("{count} {reason}"));
        let left_out = match self.left_out.iter().map(|(_, count)| count).sum::<usize>() {
            0 => None,
            1 => Some("1 row".to_owned()),
            rows => Some(format!("{rows} rows")),
        };
        let reasons = reasons.collect::<Vec<_>>().join(", ");
        let left_out = left_out.map(|rows| format!("left out {rows}: {reasons}"));
        let notes = self.remarks.iter().chain(&left_out);
        notes.map(|note| format!("{}: {note}", self.name)).collect()
    }

    /// The run times of the tasks that succeeded, in the order of the input. The others' times
    /// say little about their work, so they are left out.
    pub(crate) fn successful_times(&mut self) -> Result<Vec<f64>, Diagnostic> {
        let all = self.entries.len();
        self.entries.retain(|entry| entry.outcome == Outcome::Succeeded);
        self.leave_out(all - self.entries.len(), "that did not succeed");
        self.require_entries()?;
        self.entries.order_by_key(|entry| entry.sequence);
        Ok(self.entries.iter().map(|entry| entry.seconds).collect())
    }

    pub(crate) fn require_entries(&self) -> Result<(), Diagnostic> {
        if !self.entries.is_empty() {
            return Ok(());
        }
        let why = self.notes().pop().filter(|_| !self.left_out.is_empty());
        Err(Source::new(&self.name, "")
            .error(0..0, "the file has no run times")
            .help(why.unwrap_or("add a row for each task".to_owned())))
    }
}
