//! The tools whose logs are read, a file each: its columns, its quirks, the settings that it has,
//! and how to write them.

pub(super) mod junit;
mod nextflow;
mod parallel;
pub(super) mod slurm;
pub(super) mod snakemake;
pub(super) mod swf;
mod table;
pub(super) mod wfformat;

use std::borrow::Cow;

use super::cells::Unit;
use super::columns::{Columns, Headings};
use super::rows::Rows;
use super::{Change, Lever, Log};
use crate::base::formats::table::{Table, same_heading};

pub(crate) const WHAT_IS_READ: &str = "give a GNU parallel job log, a Nextflow trace, sacct output, \
    Snakemake's log or benchmarks, JUnit XML, `.test_durations`, SWF, WfFormat, or a table of run times";

/// What wrote a log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Table,
    Parallel,
    Nextflow,
    Sacct,
    /// Its benchmark files.
    Snakemake,
    SnakemakeLog,
    /// Any report on tests.
    Junit,
    Swf,
    WfCommons,
}

impl Format {
    pub(super) fn tool(self) -> &'static dyn Tool {
        match self {
            Self::Table => &table::OwnTable,
            Self::Parallel => &parallel::Parallel,
            Self::Nextflow => &nextflow::Nextflow,
            Self::Sacct => &slurm::Slurm,
            Self::Snakemake => &snakemake::Snakemake { is_run_log: false },
            Self::SnakemakeLog => &snakemake::Snakemake { is_run_log: true },
            Self::Junit => &junit::Tests,
            Self::Swf => &swf::Swf,
            Self::WfCommons => &wfformat::WfFormat,
        }
    }

    pub(crate) fn title(self) -> &'static str {
        self.tool().title()
    }

    /// How to make the tool log all that a replay needs, as words to follow "log it with".
    pub(crate) fn fuller_log(self) -> &'static str {
        self.tool().fuller_log()
    }
}

/// The tool whose log has these headings.
pub(super) fn format_of<'h>(headings: impl Iterator<Item = &'h str>) -> Format {
    use Format::{Nextflow, Parallel, Sacct, Snakemake, Table};
    let headings: Vec<_> = headings.collect();
    let mut formats = [Parallel, Snakemake, Table, Nextflow, Sacct].into_iter();
    formats.find(|format| format.tool().writes(&headings)).unwrap_or(Table)
}

/// How many of `names` are among `headings`.
fn count_of(headings: &[&str], names: &[&str]) -> usize {
    names.iter().filter(|name| headings.iter().any(|heading| same_heading(heading, name))).count()
}

pub(super) trait Tool {
    /// What messages call its log.
    fn title(&self) -> &'static str;

    fn fuller_log(&self) -> &'static str;

    /// Whether a table with these headings is its log.
    fn writes(&self, _headings: &[&str]) -> bool {
        false
    }

    /// Its separator and its columns of free text, if it writes cells with no quoting.
    fn unquoted(&self) -> Option<(char, &'static [&'static str])> {
        None
    }

    /// The unit of its bare numbers. A tool that has one also fixes the column of run times.
    fn unit(&self) -> Option<Unit> {
        None
    }

    /// Overrides the columns that were guessed from the headings.
    fn choose_columns(&self, _table: &Table, _headings: &Headings, _columns: &mut Columns) {}

    /// Leaves out the rows that stand for no task.
    fn drop_rows(&self, _rows: &mut Rows, _log: &mut Log) {}

    /// Adds what only this tool logs. The log has an entry for each row that was kept.
    fn complete(&self, _rows: &Rows, _log: &mut Log) {}

    fn levers(&self, _log: &Log) -> &'static [Lever] {
        &[]
    }

    /// How many bytes it means by a kilobyte.
    fn kilo(&self) -> f64 {
        1024.0
    }

    /// What the tool's users call a chunk of `size`.
    fn chunk_words(&self, size: usize) -> String {
        format!("{size} tasks in each job")
    }

    /// The tool's settings that could cause a cap of `cap` tasks at once, as words to follow "that
    /// is".
    fn cap_words(&self, _log: &Log, _cap: u32) -> String {
        "a cap that the scheduler sets".to_owned()
    }

    /// How to spend less on starting tasks, as a sentence.
    fn dispatch_words(&self, _log: &Log) -> &'static str {
        "Tasks would have to be fewer and larger, or quicker to start."
    }

    /// How to have a task start sooner, as a sentence.
    fn order_words(&self) -> &'static str {
        "It would have to start before the shorter ones."
    }

    /// The text that makes `change`, or why there can be none.
    fn paste(&self, _log: &Log, _change: &Change) -> Result<Paste, String> {
        Err("gridsched knows no setting of the tool that wrote this log".to_owned())
    }
}

/// A remedy as text.
#[derive(Debug, Clone)]
pub(crate) struct Paste {
    /// Where the text goes, as a sentence that ends in a colon.
    pub(crate) place: &'static str,
    pub(crate) text: String,
}

impl Log {
    /// The text that makes `change`, or why there can be none.
    pub(crate) fn paste(&self, change: &Change) -> Result<Paste, String> {
        self.format.tool().paste(self, change)
    }

    pub(crate) fn has(&self, lever: Lever) -> bool {
        self.format.tool().levers(self).contains(&lever)
    }

    pub(crate) fn dispatch_words(&self) -> &'static str {
        self.format.tool().dispatch_words(self)
    }

    pub(crate) fn chunk_words(&self, size: usize) -> String {
        self.format.tool().chunk_words(size)
    }

    pub(crate) fn kilo(&self) -> f64 {
        self.format.tool().kilo()
    }

    pub(crate) fn order_words(&self) -> &'static str {
        self.format.tool().order_words()
    }

    pub(crate) fn cap_words(&self, cap: u32) -> String {
        self.format.tool().cap_words(self, cap)
    }
}

/// What a tool keeps from reading a log, to write its remedies.
#[derive(Debug, Clone, Default)]
pub(super) enum Details {
    #[default]
    None,
    Parallel(parallel::Commands),
    Slurm(slurm::Array),
    /// The path of the benchmark of each job, by its id.
    Snakemake(Vec<(u64, String)>),
    Tests(junit::Runner),
    Durations,
}

/// A word for a POSIX shell.
fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or(Cow::Borrowed("''"))
}

const MIB: f64 = 1_048_576.0;

/// Memory in whole mebibytes, or gibibytes if it is whole in those, with the first letter of the unit.
fn binary_size(bytes: f64) -> (u64, char) {
    match (bytes / MIB).ceil() as u64 {
        mebibytes if mebibytes % 1024 == 0 => (mebibytes / 1024, 'G'),
        mebibytes => (mebibytes, 'M'),
    }
}
