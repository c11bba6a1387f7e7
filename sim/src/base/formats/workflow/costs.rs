//! A CSV table of run times: a row for each task or type of task, and a column for each processor,
//! or one column of times at speed 1.
//!
//! The header may be left out. So may the first column, which names the tasks; then the rows
//! follow the order of the workflow.

use std::collections::{BTreeSet, HashMap, HashSet};

use csv::StringRecord;

use super::Workflow;
use crate::base::diagnostic::suggest;
use crate::base::formats::table::{Table, same_heading};
use crate::base::formats::units::{Bytes, Seconds, Work};
use crate::{Diagnostic, Source};

const ID_HEADINGS: [&str; 7] = ["task", "id", "name", "rule", "type", "process", "label"];
const TIME_HEADINGS: [&str; 5] = ["seconds", "time", "runtime", "duration", "work"];
const CORE_HEADINGS: [&str; 3] = ["cores", "threads", "cpus"];
const SUMMARY_HEADINGS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "mean", "average", "avg", "min", "max"];

/// Run times that take the place of work and speeds.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CostTable {
    pub(crate) processors: usize,
    /// By task, then by processor.
    pub(crate) seconds: Vec<f64>,
}

impl CostTable {
    /// Reads the table for a platform with so many `cores`. If there are several and the table has
    /// one column of times, those become the workflow's work, and no table is left.
    pub(crate) fn join(
        source: &Source,
        workflow: &mut Workflow,
        cores: usize,
    ) -> Result<Option<Self>, Diagnostic> {
        let costs = Self::read(source, workflow)?;
        match costs.processors {
            columns if columns == cores => return Ok(Some(costs)),
            1 => costs.into_work(workflow),
            columns => {
                let message = format!(
                    "the table has run times for {columns} processors, and the platform has {cores} cores"
                );
                let help = "give a column for each core, or one of times at speed 1";
                return Err(source.error(0..0, message).help(help));
            }
        }
        Ok(None)
    }

    /// Makes a table of one column the work of `workflow`, in seconds at speed 1.
    pub(crate) fn into_work(self, workflow: &mut Workflow) {
        (workflow.work, workflow.is_in_flops) = (self.seconds, false);
    }

    /// Reads the table for `workflow`, whose own run times then no longer matter. Columns `cores`
    /// and `memory` set the tasks' needs.
    pub(crate) fn read(source: &Source, workflow: &mut Workflow) -> Result<Self, Diagnostic> {
        let (table, key_column) = read_table(source, workflow)?;
        let mut notes = Vec::new();
        let row_of = match key_column {
            Some(column) => rows_by_key(source, &table, column, workflow, &mut notes)?,
            None => rows_in_order(source, &table, workflow)?,
        };
        let find = |names: &[&str]| names.iter().find_map(|name| table.find(name));
        let (cores, memory) = (find(&CORE_HEADINGS), table.find("memory"));
        let headings: Vec<_> = table.headings().collect();
        let is_any = |column: usize, names: &[&str]| {
            names.iter().any(|name| same_heading(name, headings[column]))
        };
        let filled: Vec<_> = (0..headings.len())
            .filter(|&column| ![key_column, cores, memory].contains(&Some(column)))
            .filter(|&column| (0..table.len()).any(|row| !table.cell(row, column).is_empty()))
            .collect();
        let time = filled.iter().copied().find(|&column| is_any(column, &TIME_HEADINGS));
        let only_summaries = filled.iter().all(|&column| is_any(column, &SUMMARY_HEADINGS));
        let (used, unused): (Vec<_>, Vec<_>) = filled.iter().partition(|&&column| match time {
            Some(time) => column == time,
            None if only_summaries => {
                Some(column) == find(&["mean", "average"]).or(Some(filled[0]))
            }
            None => !is_any(column, &SUMMARY_HEADINGS),
        });
        notes.extend(unused.iter().map(|&column: &usize| {
            format!("the column `{}` is not taken for a processor", headings[column])
        }));
        let columns: Vec<Vec<Seconds>> =
            used.iter().map(|&column| table.parse(column)).collect::<Result<_, _>>()?;
        if columns.is_empty() {
            return Err(no_times(source));
        }

        if let Some(column) = cores {
            let counts: Vec<Work> = table.parse(column)?;
            for (needs, &row) in workflow.needs.iter_mut().zip(&row_of) {
                needs.cores = (counts[row].0.ceil() as u32).max(1);
            }
        }
        if let Some(column) = memory {
            let sizes: Vec<Bytes> = table.parse(column)?;
            workflow.needs.iter_mut().zip(&row_of).for_each(|(it, &row)| it.memory = sizes[row].0);
        }
        let seconds = row_of.iter().flat_map(|&row| columns.iter().map(move |it| it[row].0));
        workflow.unmeasured = None;
        workflow.warnings.extend(notes.iter().map(|note| format!("{}: {note}", source.name())));
        Ok(Self { processors: columns.len(), seconds: seconds.collect() })
    }
}

fn no_times(source: &Source) -> Diagnostic {
    let help = "write a header such as `task,seconds` or `task,p0,p1`, then a row for each task";
    source.error(0..0, "the table has no run times").help(help)
}

/// What a row may call `task`, the most specific first.
fn keys(workflow: &Workflow, task: usize) -> [&str; 3] {
    [&workflow.ids[task], workflow.name(task), &workflow.types[task]].map(str::trim)
}

/// The table, and the column that names the tasks, if there is one.
fn read_table<'s>(
    source: &'s Source,
    workflow: &Workflow,
) -> Result<(Table<'s>, Option<usize>), Diagnostic> {
    let ids: HashSet<&str> = workflow.ids.iter().map(String::as_str).collect();
    let is_number = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c));
    let names_tasks =
        |cell: &str| cell.is_empty() || ID_HEADINGS.iter().any(|s| cell.eq_ignore_ascii_case(s));
    let is_header = |row: &StringRecord| {
        let mut rest = row.iter().skip(1).filter(|cell| !cell.is_empty()).peekable();
        let is_data = ids.contains(&row[0]) || is_number(&row[0]);
        !is_data && rest.peek().is_some() && (names_tasks(&row[0]) || !rest.any(is_number))
    };
    let table = Table::read_with(source, is_header).unwrap_or_else(|| Table::read_bare(source))?;
    if table.len() == 0 && !ids.is_empty() {
        return Err(no_times(source));
    }
    let has_header = table.headings().any(|heading| !heading.is_empty());
    let named = ID_HEADINGS.into_iter().find_map(|heading| table.find(heading));
    let first: HashSet<&str> = (0..table.len()).map(|row| table.cell(row, 0)).collect();
    let is_first = (has_header && table.headings().next() == Some(""))
        || !first.iter().all(|cell| is_number(cell))
        || first == ids;
    Ok((table, named.or(is_first.then_some(0))))
}

fn missing_row(source: &Source, workflow: &Workflow, task: usize) -> Diagnostic {
    let help = format!("add one for it, or for its type `{}`", workflow.types[task]);
    source.error(0..0, format!("there is no row for task `{}`", workflow.name(task))).help(help)
}

fn rows_in_order(
    source: &Source,
    table: &Table,
    workflow: &Workflow,
) -> Result<Vec<usize>, Diagnostic> {
    let tasks = workflow.ids.len();
    if table.len() > tasks {
        let fault = table.error(tasks, "there are more rows than tasks");
        return Err(fault.help("keep one row for each task"));
    }
    if table.len() < tasks {
        return Err(missing_row(source, workflow, table.len()));
    }
    Ok((0..tasks).collect())
}

/// The row of each task: that of its id, or else of its name, or else of its type.
fn rows_by_key(
    source: &Source,
    table: &Table,
    column: usize,
    workflow: &Workflow,
    notes: &mut Vec<String>,
) -> Result<Vec<usize>, Diagnostic> {
    let tasks = 0..workflow.ids.len();
    let mut rows = HashMap::new();
    for row in 0..table.len() {
        if rows.insert(table.cell(row, column), row).is_some() {
            let message = format!("task `{}` has two rows", table.cell(row, column));
            return Err(table.error(row, message).help("keep one row for each task or type"));
        }
    }
    let found = |task| keys(workflow, task).into_iter().find_map(|key| rows.get(key).copied());
    let known: HashSet<&str> = tasks.clone().flat_map(|task| keys(workflow, task)).collect();
    if let Some(row) = (0..table.len()).find(|&row| !known.contains(table.cell(row, column))) {
        let key = table.cell(row, column);
        // A table by type may serve many workflows, but a stray row among ids is a mistake.
        let is_by_id = workflow.ids.iter().all(|id| rows.contains_key(id.as_str()));
        if is_by_id || tasks.clone().any(|task| found(task).is_none()) {
            let message = format!("the workflow has no task `{key}`");
            let sorted: BTreeSet<_> = known.into_iter().collect();
            return Err(table.error(row, message).help(suggest(key, sorted)));
        }
        notes.push(format!("rows that match no task are ignored, such as `{key}`"));
    }
    tasks.map(|task| found(task).ok_or_else(|| missing_row(source, workflow, task))).collect()
}
