//! The table `[jobs]`, and the file that it may name.

use std::collections::BTreeMap;
use std::str::FromStr;

use gridsched_kernel::deadline::Demand;
use schemars::JsonSchema;
use serde::Deserialize;

use super::refuse_with;
use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::formats::log::{Format, Log, Outcome, ReadOptions, is_swf};
use crate::base::formats::table::{Table, same_heading};
use crate::base::formats::units::{Bytes, Seconds, Speed, Work};
use crate::model::deadline::grid::Layout;
use crate::model::deadline::jobs::{Allowance, Listed, Source, Workload};
use crate::model::stream::{Arrivals, Count, Factor, Law, Spread};

/// The most tasks of all jobs together.
const MAX_TASKS: u32 = 10_000_000;
const COLUMNS: [&str; 9] =
    ["name", "submit", "work", "input", "output", "deadline", "due_in", "tasks", "client"];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JobsSpec {
    /// A CSV file of jobs, or a log such as SWF, in place of generated ones.
    file: Option<String>,
    /// How many jobs to generate.
    #[schemars(range(max = MAX_TASKS))]
    count: Option<u32>,
    /// The mean time between jobs, over all clients. Without it, all come at time 0.
    mean_gap: Option<Seconds>,
    /// How the gaps vary.
    #[serde(default)]
    arrivals: Arrivals,
    /// The work of a task: one value, { min, max } or { mean }.
    work: Option<Spread<Work>>,
    /// What a task sends to its server.
    input: Option<Spread<Bytes>>,
    /// What a task gets back.
    output: Option<Spread<Bytes>>,
    /// The equal tasks of each job; more than one make a parameter sweep.
    tasks: Option<Spread<Count>>,
    /// The time from submission to the deadline, in place of `deadline_factor`.
    due_in: Option<Spread<Seconds>>,
    /// That time as a multiple of a task's run time at the reference speed. By default 1 to 3.
    deadline_factor: Option<Spread<Factor>>,
    /// The speed that `deadline_factor` refers to. By default, the mean of the servers'.
    reference_speed: Option<Speed>,
}

impl JobsSpec {
    pub(super) fn check(
        &self,
        document: &Document,
        layout: &Layout,
        warnings: &mut Vec<String>,
    ) -> Result<Workload, Diagnostic> {
        let allowance = match self.due_in {
            Some(due_in) => {
                let relative = ["jobs.deadline_factor", "jobs.reference_speed"];
                refuse_with(document, &relative, "`jobs.due_in`")?;
                Allowance::Seconds(due_in.0)
            }
            None => Allowance::Factor(
                self.deadline_factor.map_or(Law::Uniform { min: 1.0, max: 3.0 }, |factor| factor.0),
                self.reference_speed.map(|speed| speed.0),
            ),
        };
        let source = match &self.file {
            Some(name) => {
                let generated = [
                    "jobs.count",
                    "jobs.mean_gap",
                    "jobs.arrivals",
                    "jobs.work",
                    "jobs.input",
                    "jobs.output",
                    "jobs.tasks",
                ];
                refuse_with(document, &generated, "`jobs.file`")?;
                Source::Listed(read(&document.file("jobs.file", name)?, layout, warnings)?)
            }
            None => self.generated(document)?,
        };
        Ok(Workload { source, allowance })
    }

    fn generated(&self, document: &Document) -> Result<Source, Diagnostic> {
        let (Some(count), Some(work)) = (self.count, self.work) else {
            let key = if self.count.is_none() { "count" } else { "work" };
            let help = "give `count` and `work`, or name a CSV `file`";
            return Err(document.error("jobs", format!("the key `{key}` is missing")).help(help));
        };
        document.within("jobs.count", count, 0..=MAX_TASKS)?;
        let tasks = self.tasks.map_or(Law::Fixed(1.0), |tasks| tasks.0);
        for bound in tasks.bounds() {
            document.within("jobs.tasks", bound, 1.0..=f64::from(MAX_TASKS / count.max(1)))?;
        }
        let [input, output] =
            [self.input, self.output].map(|it| it.map_or(Law::Fixed(0.0), |it| it.0));
        let gap = self.arrivals.gaps(self.mean_gap.unwrap_or_default().0);
        Ok(Source::Generated { count, gap, input, work: work.0, output, tasks })
    }
}

fn optional<T: FromStr<Err = String>>(table: &Table, heading: &str) -> Result<Vec<T>, Diagnostic> {
    table.find(heading).map_or(Ok(Vec::new()), |column| table.parse(column))
}

fn read(
    source: &crate::Source,
    layout: &Layout,
    warnings: &mut Vec<String>,
) -> Result<Vec<Listed>, Diagnostic> {
    let table = match Table::read(source, "work") {
        Ok(table) => table,
        Err(fault) => match Log::read(source, &ReadOptions::default()) {
            Ok(log) if log.format != Format::Table || !log.has_no_dates() => {
                return from_log(log, warnings);
            }
            Err(other) if is_swf(source.text()) => return Err(other),
            _ => return Err(fault),
        },
    };
    if table.len() == 0 {
        return Err(source.error(0..0, "the file has no jobs").help("add a row for each job"));
    }
    let is_known = |heading: &str| COLUMNS.iter().any(|known| same_heading(known, heading));
    for heading in table.headings().filter(|heading| !heading.is_empty() && !is_known(heading)) {
        let (file, help) = (source.name(), suggest(heading, COLUMNS));
        warnings
            .push(format!("{file}: the column `{}` is not used; {help}", heading.escape_debug()));
    }
    let submits: Vec<Seconds> = table.parse(table.column("submit")?)?;
    let works: Vec<Work> = table.parse(table.column("work")?)?;
    let inputs: Vec<Bytes> = optional(&table, "input")?;
    let outputs: Vec<Bytes> = optional(&table, "output")?;
    let deadlines: Vec<Seconds> = optional(&table, "deadline")?;
    let allowances: Vec<Seconds> = optional(&table, "due_in")?;
    let task_counts: Vec<Tasks> = optional(&table, "tasks")?;
    if !deadlines.is_empty() && !allowances.is_empty() {
        let message = "this job has both a `deadline` and a `due_in`";
        return Err(table.error(0, message).help("remove one of the two columns"));
    }
    let clients = read_clients(&table, layout)?;

    let (mut jobs, mut all_tasks, names) = (Vec::new(), 0, table.find("name"));
    for (row, (Seconds(submit_s), Work(work))) in submits.into_iter().zip(works).enumerate() {
        let tasks = task_counts.get(row).map_or(1, |tasks| tasks.0);
        all_tasks += tasks;
        if all_tasks > MAX_TASKS {
            let message = format!("the jobs can have at most {MAX_TASKS} tasks in all");
            return Err(table.error(row, message).help("split the file"));
        }
        let [input, output] =
            [&inputs, &outputs].map(|sizes| sizes.get(row).map_or(0.0, |it| it.0));
        let due_in = allowances.get(row).map(|allowance| submit_s + allowance.0);
        jobs.push(Listed {
            name: names.map_or("", |column| table.cell(row, column)).to_owned(),
            submit_s,
            deadline_s: deadlines.get(row).map(|deadline| deadline.0).or(due_in),
            demand: Demand::new(input, work, output).map_err(|cause| table.error(row, cause))?,
            tasks,
            client: clients.get(row).copied(),
        });
    }
    jobs.sort_by(|a, b| a.submit_s.total_cmp(&b.submit_s));
    Ok(jobs)
}

/// Every job that ran, whatever its outcome, since each kept a server busy.
fn from_log(mut log: Log, warnings: &mut Vec<String>) -> Result<Vec<Listed>, Diagnostic> {
    if log.has_no_dates() {
        log.remark("it has no dates, so all jobs come at time 0");
    } else {
        let all = log.entries.len();
        log.entries.retain(|entry| entry.submit_s.or(entry.start_s).is_some());
        log.leave_out(all - log.entries.len(), "with no time of submission");
        if log.entries.iter().any(|entry| entry.submit_s.is_none()) {
            log.remark("a job with no time of submission comes when it started");
        }
    }
    log.require_entries()?;
    if log.entries.iter().any(|entry| entry.outcome != Outcome::Succeeded) {
        log.remark("jobs that did not succeed count with the time that they ran");
    }
    if log.entries.iter().any(|entry| entry.cores > Some(1)) {
        log.remark("a job on several processors is that many tasks, which need not run together");
    }
    let all_tasks: u64 = log.entries.iter().map(|entry| u64::from(entry.cores.unwrap_or(1))).sum();
    if all_tasks > MAX_TASKS.into() {
        let message = format!("{}: the jobs can have at most {MAX_TASKS} tasks in all", log.name);
        return Err(Diagnostic::new(message).help("split the file"));
    }
    warnings.extend(log.notes());
    let mut jobs = Vec::with_capacity(log.entries.len());
    for entry in log.entries {
        jobs.push(Listed {
            name: entry.task,
            submit_s: entry.submit_s.or(entry.start_s).unwrap_or(0.0),
            deadline_s: None,
            demand: Demand::new(0.0, entry.seconds, 0.0).map_err(Diagnostic::new)?,
            tasks: entry.cores.unwrap_or(1),
            client: None,
        });
    }
    jobs.sort_by(|a, b| a.submit_s.total_cmp(&b.submit_s));
    Ok(jobs)
}

fn read_clients(table: &Table, layout: &Layout) -> Result<Vec<u32>, Diagnostic> {
    let Some(column) = table.find("client") else { return Ok(vec![]) };
    let Layout::Fixed(grid) = layout else {
        let message = "the clients of a random `grid` have no fixed names";
        return Err(table
            .error(0, message)
            .help("remove the column `client`, or use a `platform`"));
    };
    let names = grid.clients.iter().map(|client| grid.platform.host_name(client.host));
    let numbers: BTreeMap<_, _> = names.clone().zip(0..).collect();
    let number = |row| {
        let name = table.cell(row, column);
        numbers.get(name).copied().ok_or_else(|| {
            table
                .error(row, format!("`{name}` is not among the `clients`"))
                .help(suggest(name, names.clone()))
        })
    };
    (0..table.len()).map(number).collect()
}

struct Tasks(u32);

impl FromStr for Tasks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fits = |count: &f64| count.fract() == 0.0 && (1.0..=MAX_TASKS.into()).contains(count);
        let count = text.parse().ok().filter(fits).map(|count| Self(count as u32));
        count.ok_or_else(|| {
            format!("`{text}` is no count; give a whole number from 1 to {MAX_TASKS}")
        })
    }
}
