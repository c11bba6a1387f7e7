//! Logs of real runs, from any tool or table, as one kind of record. The content tells the format.

mod cells;
mod change;
mod columns;
mod daylight;
mod folder;
mod layout;
mod outcome;
mod rows;
mod tools;

use std::collections::HashMap;

pub use self::change::Request;
pub(crate) use self::change::{Change, Lever};
pub(crate) use self::folder::{belongs_to_folder, join};
pub(crate) use self::tools::junit::{Runner, is_junit, read_tests};
pub(crate) use self::tools::snakemake::{add_usage, is_benchmark};
pub(crate) use self::tools::swf::is_swf;
use self::tools::{Details, junit, snakemake, swf, wfformat};
pub(crate) use self::tools::{Format, WHAT_IS_READ};
use crate::base::document::Document;
use crate::base::{memory, text};
use crate::{Diagnostic, Source, Workflow};

/// The memory that reading takes for each line, beside its cells.
const LINE_BYTES: usize = 340;

/// The user's choices of column and unit, for a table whose headings leave them open.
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

/// Further detail on how an attempt ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    /// An earlier run computed its result.
    Cached,
    Skipped,
    /// It was still running when the log was taken.
    Unfinished,
    TimedOut,
    OutOfMemory,
}

/// One attempt at a task.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Entry {
    /// Empty if the log names no tasks.
    pub(crate) task: String,
    /// The task's type, among [`Log::types`].
    pub(crate) kind: Option<u32>,
    /// Its index in [`Log::workers`].
    pub(crate) worker: Option<u32>,
    /// Its index in [`Log::users`].
    pub(crate) user: Option<u32>,
    /// Its index in [`Log::runs`].
    pub(crate) run: Option<u32>,
    /// How often the tool was restarted before this attempt, counted by repeated headers.
    pub(crate) restarts: u32,
    /// Its place in the order of the input, if the log numbers tasks or the chunks that hold them.
    pub(crate) sequence: Option<u64>,
    /// Which attempt at its task it is, if the log counts them.
    pub(crate) attempt: Option<u16>,
    pub(crate) submit_s: Option<f64>,
    pub(crate) start_s: Option<f64>,
    pub(crate) seconds: f64,
    /// How long it held its cores, if the log gives that apart from `seconds`.
    pub(crate) held_s: Option<f64>,
    /// The cores that it requested. `memory_bytes` and `limit_s` are requests too.
    pub(crate) cores: Option<u32>,
    pub(crate) memory_bytes: Option<f64>,
    pub(crate) limit_s: Option<f32>,
    /// Its CPU time over its run time.
    pub(crate) used_cores: Option<f64>,
    /// Its peak of memory.
    pub(crate) used_bytes: Option<f64>,
    pub(crate) outcome: Outcome,
    pub(crate) mark: Option<Mark>,
}

impl Entry {
    /// From its start until it gave up its cores.
    pub(crate) fn hold_s(&self) -> f64 {
        self.held_s.unwrap_or(self.seconds)
    }

    /// Whether it ended badly. A skip is no failure, and nor is a task that is still running.
    pub(crate) fn has_failed(&self) -> bool {
        self.outcome != Outcome::Succeeded
            && !matches!(self.mark, Some(Mark::Skipped | Mark::Unfinished))
    }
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
    pub(crate) users: Names,
    /// The ids of the runs, if the file holds several.
    pub(crate) runs: Names,
    /// How long the whole run took, if the log says so itself.
    pub(crate) makespan_s: Option<f64>,
    /// The dependencies and files of a WfFormat run.
    pub(crate) workflow: Option<Workflow>,
    /// Pairs of a parent and its child, by their `sequence`, if the log states them.
    pub(crate) dependencies: Option<Vec<(u64, u64)>>,
    /// By type: the time of a test suite that lies outside its tests.
    pub(crate) setup_s: Vec<f64>,
    /// The cores that the tool says were available. `memory_bytes` is the same for memory.
    pub(crate) cores: Option<u32>,
    pub(crate) memory_bytes: Option<f64>,
    /// Whether the log itself shows a cap on how many tasks run at once.
    pub(crate) is_capped: bool,
    /// How many tasks had not started when the log was taken.
    pub(crate) pending: u64,
    /// How many task numbers have no row.
    pub(crate) missing: u64,
    /// Whether `gridsched.map` wrote it.
    pub(crate) is_adaptive: bool,
    /// Data that only the module of this log's tool uses.
    details: Details,
    /// Notes on how the log was read and what was assumed, without the log's name.
    remarks: Vec<String>,
    /// Each reason for leaving rows out, and how many it applied to.
    left_out: Vec<(String, usize)>,
    /// The error for a cell in a column of outcomes that could not be understood.
    pub(crate) unclear_outcome: Option<Diagnostic>,
    /// Why its numbers may be no run times at all.
    pub(crate) doubt: Option<Diagnostic>,
}

/// Refuses at once a file whose lines would not fit in memory at `line_bytes` each.
pub(crate) fn check_room(source: &Source, line_bytes: usize) -> Result<(), Diagnostic> {
    let text = source.text().as_bytes();
    let lines = text.iter().filter(|&&byte| byte == b'\n').count();
    // The table copies each cell and stores its position, in buffers that grow by doubling.
    let bytes = lines as f64 * line_bytes as f64 + 4.0 * text.len() as f64;
    if memory::fits(bytes) {
        return Ok(());
    }
    let message = format!(
        "the {lines} lines of {} need about {:.1} GB of memory, which is more than gridsched may \
         take here",
        source.name(),
        bytes / 1e9
    );
    Err(Diagnostic::new(message).help("give a part of the file, or run it with more memory"))
}

impl Log {
    pub(crate) fn read(source: &Source, options: &ReadOptions) -> Result<Self, Diagnostic> {
        let text = source.text().trim_start_matches('\u{feff}').trim_start();
        let mut log = Self { name: source.name().to_owned(), ..Self::default() };
        if folder::is_folder(text) {
            folder::read(source, options, &mut log)?;
        } else if text.starts_with('<') {
            junit::read(source, &mut log)?;
        } else if junit::is_durations(text) {
            junit::read_durations(source, text, &mut log)?;
        } else if text.starts_with('{') && !layout::is_json_lines(text) {
            wfformat::read(source, &mut log)?;
        } else if snakemake::is_run_log(text) {
            snakemake::read_run_log(text, &mut log);
        } else if is_swf(text) {
            check_room(source, LINE_BYTES)?;
            swf::read(source, &mut log)?;
        } else {
            check_room(source, LINE_BYTES)?;
            rows::read(source, options, &mut log)?;
        }
        let has_no_columns = matches!(
            log.format,
            Format::Junit | Format::SnakemakeLog | Format::Swf | Format::WfCommons
        );
        if has_no_columns && *options != ReadOptions::default() {
            log.remark("its format fixes the column and the unit, so those given are not used");
        }
        log.start_at_zero();
        Ok(log)
    }

    /// The name of a type. Untyped tasks are called "tasks".
    pub(crate) fn type_name(&self, kind: usize) -> &str {
        self.types.list.get(kind).map_or("tasks", String::as_str)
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
        notes.map(|note| text::printable(&format!("{}: {note}", self.name))).collect()
    }

    /// The run times of the tasks that succeeded, in the order of the input. The others' times
    /// say little about their work, so they are left out.
    pub(crate) fn successful_times(&mut self) -> Result<Vec<f64>, Diagnostic> {
        let all = self.entries.len();
        self.entries.retain(|entry| entry.outcome == Outcome::Succeeded);
        self.leave_out(all - self.entries.len(), "that did not succeed");
        self.require_entries()?;
        self.entries.sort_by_key(|entry| entry.sequence);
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
