//! Which column of a table holds what.

use super::cells::{self, LEAST_UNIX_TIME, Unit, is_date, is_missing};
use super::tools::Tool;
use super::{ReadOptions, WHAT_IS_READ};
use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::base::formats::table::Table;
use crate::base::formats::units::time_unit;

/// Headings of run times, as [`Heading::name`] spells them.
const RUN_TIMES: &[&str] = &[
    "duration",
    "runtime",
    "runningtime",
    "elapsed",
    "elapsedtime",
    "timeelapsed",
    "wall",
    "walltime",
    "wallclock",
    "wallclocktime",
    "real",
    "realtime",
    "latency",
    "responsetime",
    "requesttime",
    "servicetime",
    "executiontime",
    "exectime",
    "processingtime",
    "tasktime",
    "taskduration",
    "jobruntime",
    "timetaken",
    "took",
    "rtt",
];
const STARTS: &[&str] =
    &["start", "starttime", "started", "startedat", "startdate", "begin", "begintime", "began"];
const ENDS: &[&str] = &[
    "end",
    "endtime",
    "ended",
    "endedat",
    "enddate",
    "finish",
    "finishtime",
    "finishedat",
    "finished",
    "stop",
    "stoptime",
    "complete",
    "completedat",
    "completed",
    "completiontime",
];
const SUBMITS: &[&str] = &[
    "submit",
    "submittime",
    "submitted",
    "submittedat",
    "queuedat",
    "queueddttm",
    "arrival",
    "arrivaltime",
];
const TASKS: &[&str] = &["task", "taskid", "jobid", "job", "name", "test", "id", "item", "command"];
const TYPES: &[&str] = &["type", "tasktype", "process", "rule", "rulename", "jobname", "category"];
const WORKERS: &[&str] =
    &["worker", "workerid", "host", "hostname", "node", "nodelist", "machine", "thread", "pid"];
const CORES: &[&str] = &["cores", "cpus", "alloccpus", "ncpus", "reqcpus", "threads"];
const MEMORY: &[&str] = &["memory", "reqmem", "mem"];
const USED_MEMORY: &[&str] = &["peakrss", "maxrss"];

/// A heading, split from the unit of time that ends it: `Time (s)`, `latency_ms`, `elapsedMs`.
pub(super) struct Heading {
    /// Its letters and digits, in lower case.
    pub(super) name: String,
    pub(super) unit: Option<Unit>,
}

impl Heading {
    pub(super) fn new(heading: &str) -> Self {
        let (mut spaced, mut after_lower) = (String::new(), false);
        for letter in heading.chars() {
            if !letter.is_alphanumeric() || (after_lower && letter.is_uppercase()) {
                spaced.push(' ');
            }
            spaced.extend(letter.to_lowercase().filter(|letter| letter.is_alphanumeric()));
            after_lower = letter.is_lowercase();
        }
        let mut words: Vec<_> = spaced.split_whitespace().collect();
        // `latency_min` may be a minimum, but `y`, `day` and `week` are hardly ever units.
        let unit = words.last().and_then(|word| time_unit(word));
        let unit = unit.filter(|unit| unit.0 <= 3600.0 || words.last() == Some(&"days"));
        if unit.is_some() {
            words.pop();
            words.pop_if(|word| *word == "in");
        }
        Self { name: words.concat(), unit }
    }

    /// How likely this is to be the heading of run times; 0 if it cannot be.
    pub(super) fn rank(&self) -> u8 {
        let name = self.name.as_str();
        let is_timed =
            ["time", "duration", "latency", "elapsed"].iter().any(|it| name.contains(it));
        match name {
            _ if self.is_instant() || name.contains("stamp") || name.contains("timeout") => 0,
            _ if RUN_TIMES.contains(&name) => 2,
            "time" | "times" => 2,
            "" if self.unit.is_some() => 2,
            _ => u8::from(is_timed || self.unit.is_some()),
        }
    }

    pub(super) fn is_instant(&self) -> bool {
        [STARTS, ENDS, SUBMITS].iter().any(|names| names.contains(&self.name.as_str()))
    }
}

/// A table's headings, for finding a column by any of its names.
pub(super) struct Headings(Vec<Heading>);

impl Headings {
    /// The column of the first of `names` that is a heading. Names are spelt as in
    /// [`Heading::name`].
    pub(super) fn named(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.0.iter().position(|it| it.name == *name))
    }
}

/// The position of each column that the table has.
pub(super) struct Columns {
    /// Without it, a run time is from `start` to `end`.
    pub(super) time: Option<usize>,
    pub(super) submit: Option<usize>,
    pub(super) start: Option<usize>,
    pub(super) end: Option<usize>,
    pub(super) task: Option<usize>,
    pub(super) kind: Option<usize>,
    pub(super) worker: Option<usize>,
    pub(super) user: Option<usize>,
    pub(super) run: Option<usize>,
    pub(super) sequence: Option<usize>,
    pub(super) cores: Option<usize>,
    pub(super) memory: Option<usize>,
    pub(super) used_memory: Option<usize>,
}

impl Columns {
    pub(super) fn find(
        table: &Table,
        tool: &dyn Tool,
        options: &ReadOptions,
    ) -> Result<Self, Diagnostic> {
        let headings = Headings(table.headings().map(Heading::new).collect());
        // `finished` may head dates, or yes and no.
        let instant = |names: &[&str]| {
            let mut found = names.iter().filter_map(|name| Some((name, headings.named(&[name])?)));
            let holds_instants = |&(name, column): &(&&str, usize)| {
                !["finished", "completed", "complete"].contains(name)
                    || first_cell(table, column).is_some_and(is_instant)
            };
            found.find(holds_instants).map(|(_, column)| column)
        };
        let mut columns = Self {
            time: None,
            submit: instant(SUBMITS),
            start: instant(STARTS),
            end: instant(ENDS),
            task: headings.named(TASKS),
            kind: headings.named(TYPES),
            worker: headings.named(WORKERS),
            user: headings.named(&["user", "username", "uid"]),
            run: headings.named(&["runid"]),
            sequence: headings.named(&["chunk"]),
            cores: headings.named(CORES),
            memory: headings.named(MEMORY),
            used_memory: headings.named(USED_MEMORY),
        };
        tool.choose_columns(table, &headings, &mut columns);
        if let Some(name) = &options.column {
            columns.time = Some(chosen(table, name)?);
        } else if columns.time.is_none() && tool.unit().is_none() {
            columns.time = guess(table, &headings.0, columns.has_span())?;
        }
        if columns.time.is_none() && !columns.has_span() {
            let help = match tool.unit() {
                Some(_) => format!("log it with {}", tool.fuller_log()),
                None => format!("call one `seconds`, or {CHOOSE}. Else {WHAT_IS_READ}"),
            };
            return Err(table.header_error("no column is known to hold run times").help(help));
        }
        Ok(columns)
    }

    pub(super) fn has_span(&self) -> bool {
        self.start.is_some() && self.end.is_some()
    }
}

const CHOOSE: &str = "choose one with --column or `workload.column`";

fn chosen(table: &Table, name: &str) -> Result<usize, Diagnostic> {
    let numbered = name.parse().ok().filter(|n| (1..=table.headings().count()).contains(n));
    table.find(name).or(numbered.map(|number| number - 1)).ok_or_else(|| {
        let headings = table.headings().filter(|heading| !heading.is_empty());
        table
            .header_error(format!("there is no column called `{name}`"))
            .help(suggest(name, headings))
    })
}

fn first_cell<'t>(table: &'t Table, column: usize) -> Option<&'t str> {
    table.cells(column).find(|cell| !is_missing(cell))
}

fn is_instant(cell: &str) -> bool {
    is_date(cell) || cell.parse().is_ok_and(|number: f64| (LEAST_UNIX_TIME..1e20).contains(&number))
}

pub(super) fn is_duration(cell: &str) -> bool {
    cells::duration(&cell.trim_start_matches('-').replace(',', "."), (1.0, 1e9)).is_ok()
}

/// The one column that most surely holds run times.
fn guess(table: &Table, headings: &[Heading], has_span: bool) -> Result<Option<usize>, Diagnostic> {
    let rank = |column: usize| {
        let (heading, cell) = (&headings[column], first_cell(table, column));
        let is_bare = headings.len() == 1 || table.headings().all(str::is_empty);
        match cell {
            None => heading.rank().min(1),
            Some(cell) if is_date(cell) || heading.is_instant() => 0,
            Some(cell) if heading.name == "time" && heading.unit.is_none() && is_instant(cell) => 0,
            // Next to a `duration` column, a bare `time` is a timestamp.
            Some(_) if heading.name == "time" && heading.unit.is_none() => 2,
            Some(_) if heading.rank() == 2 => 3,
            Some(cell) if heading.unit.is_none() && is_instant(cell) => 0,
            Some(cell) if is_duration(cell) => {
                u8::from(heading.rank() == 1 || is_bare || cell.ends_with(char::is_alphabetic))
            }
            Some(_) => 0,
        }
    };
    let ranks: Vec<_> = (0..headings.len()).map(rank).collect();
    let best = ranks.iter().copied().max().unwrap_or(0).max(if has_span { 2 } else { 1 });
    match (0..ranks.len()).filter(|&column| ranks[column] == best).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [column] => Ok(Some(column)),
        ref several => {
            let titles: Vec<_> = several.iter().map(|&column| table.title(column)).collect();
            let message = format!("the run times may be in `{}`", titles.join("` or `"));
            Err(table.header_error(message).help(CHOOSE))
        }
    }
}
