//! Logs that are tables: GNU parallel's, Nextflow's, Slurm's, Snakemake's, and anyone's own.

use super::cells::{self, SECONDS, Unit, is_missing};
use super::columns::{Columns, Heading, format_of};
use super::{Entry, Format, Log, ReadOptions, layout, outcome};
use crate::base::formats::table::{Table, same_heading};
use crate::base::formats::units::time_unit;
use crate::{Diagnostic, Source};

const MILLISECONDS: Unit = (1.0, 1e3);
const UNITS: [(&str, Unit); 7] = [
    ("seconds", SECONDS),
    ("milliseconds", MILLISECONDS),
    ("microseconds", (1.0, 1e6)),
    ("nanoseconds", (1.0, 1e9)),
    ("minutes", (60.0, 1.0)),
    ("hours", (3600.0, 1.0)),
    ("days", (86_400.0, 1.0)),
];
/// Labels of the rows that spreadsheets have below their data.
const SUMMARIES: [&str; 16] = [
    "total",
    "totals",
    "sum",
    "subtotal",
    "grand total",
    "average",
    "avg",
    "mean",
    "median",
    "min",
    "max",
    "minimum",
    "maximum",
    "count",
    "stdev",
    "std",
];

const ASSUMED: &str = "taken as seconds (if not, give --unit or `workload.unit`)";

type Instants = Vec<Option<f64>>;

pub(super) fn read(
    source: &Source,
    options: &ReadOptions,
    log: &mut Log,
) -> Result<(), Diagnostic> {
    let table = layout::table(source, options)?;
    if table.headings().next().is_none() {
        return Ok(());
    }
    log.format = format_of(table.headings());
    let columns = Columns::find(&table, log.format, options)?;
    let stated_unit = stated_unit(&table, &columns, log.format, options)?;
    let mut instants = |column: Option<usize>, is_needed: bool| {
        let Some(column) = column else { return Ok(Instants::new()) };
        let unit = Heading::new(&table.title(column)).unit.or(stated_unit);
        cells::instants(&table, column, unit.unwrap_or(SECONDS)).or_else(|fault| {
            if is_needed {
                return Err(fault);
            }
            log.remark(format!("{}, so that column is not used", fault.message));
            Ok(Instants::new())
        })
    };
    let starts = instants(columns.start, columns.time.is_none())?;
    let ends = instants(columns.end, columns.time.is_none())?;
    let submits = instants(columns.submit, false)?;
    let at = |instants: &Instants, row: usize| instants.get(row).copied().flatten();
    let span = |row| Some(cells::between(at(&starts, row)?, at(&ends, row)?));

    let mut rows = task_rows(&table, &columns, log);
    let all = rows.len();
    let times: Vec<f64> = match columns.time {
        Some(column) => {
            rows.retain(|&row| !is_missing(table.cell(row, column)));
            let unit = stated_unit.or_else(|| unit_from_spans(&table, column, &rows, span));
            describe(&table, column, unit, &rows, log);
            let cell = table.with_points(column);
            let time = |&row: &usize| {
                // Python writes `1 day, 2:03:04`.
                let raw = table.cell(row, column);
                let cell = if raw.contains(", ") { raw.into() } else { cell(row)? };
                cells::duration(&cell, unit.unwrap_or(SECONDS)).map_err(|cause| {
                    table.error(row, format!("`{}`: {cause}", table.title(column))).split_help()
                })
            };
            rows.iter().map(time).collect::<Result<_, _>>()?
        }
        None => {
            rows.retain(|&row| span(row).is_some());
            let [start, end] = [columns.start, columns.end].map(|it| table.title(it.unwrap_or(0)));
            let is_bare =
                |cell: &str| cell.parse().is_ok_and(|it: f64| it < cells::LEAST_UNIX_TIME);
            let is_unstated = stated_unit.or(Heading::new(&start).unit).is_none();
            let is_assumed = is_unstated && table.cells(columns.start.unwrap_or(0)).any(is_bare);
            let unit = if is_assumed { format!(", {ASSUMED}") } else { String::new() };
            log.remark(format!("run times are from `{start}` to `{end}`{unit}"));
            let time = |&row: &usize| {
                span(row).filter(|&seconds| seconds >= 0.0).ok_or_else(|| {
                    let help = "give full dates, with their offset from UTC if the clocks changed";
                    table.error(row, format!("`{end}` is before `{start}`")).help(help)
                })
            };
            rows.iter().map(time).collect::<Result<_, _>>()?
        }
    };
    log.leave_out(all - rows.len(), "with no run time");

    let taken: Vec<_> = [columns.time, columns.end].into_iter().flatten().collect();
    let outcomes = outcome::read(&table, &rows, &taken, log);
    let nextflow = |heading| table.find(heading).filter(|_| log.format == Format::Nextflow);
    let (since_submit, status) = (nextflow("duration"), nextflow("status"));
    let bare_bytes = if log.format == Format::Snakemake { 1_048_576.0 } else { 1.0 };
    let wildcards = table.find("wildcards").filter(|_| log.format == Format::Snakemake);
    log.entries.reserve(rows.len());
    for ((row, seconds), outcome) in rows.into_iter().zip(times).zip(outcomes) {
        let cell = |column: Option<usize>| column.map_or("", |column| table.cell(row, column));
        let end_s = at(&ends, row).or_else(|| {
            Some(at(&submits, row)? + cells::duration(cell(since_submit), MILLISECONDS).ok()?)
        });
        // A cached task keeps the dates of the earlier run that computed it.
        let is_dated = !cell(status).eq_ignore_ascii_case("cached");
        let task = cell(columns.task.or(wildcards));
        let kind = match (columns.kind, log.format) {
            (None, Format::Nextflow) => task.split(" (").next().unwrap_or(task),
            _ => cell(columns.kind),
        };
        let cores = cell(columns.cores).parse().ok().filter(|&cores| cores > 0);
        log.entries.push(Entry {
            task: task.to_owned(),
            kind: log.types.number(kind),
            worker: log.workers.number(cell(columns.worker)),
            sequence: cell(columns.sequence).parse().ok(),
            submit_s: at(&submits, row).filter(|_| is_dated),
            start_s: at(&starts, row).or(end_s.map(|end| end - seconds)).filter(|_| is_dated),
            seconds,
            cores,
            memory_bytes: cells::memory(cell(columns.memory), bare_bytes, cores.unwrap_or(1)),
            outcome,
        });
    }
    Ok(())
}

/// The unit that the user, the heading or the tool gives to bare numbers.
fn stated_unit(
    table: &Table,
    columns: &Columns,
    format: Format,
    options: &ReadOptions,
) -> Result<Option<Unit>, Diagnostic> {
    if let Some(name) = &options.unit {
        return time_unit(name.trim()).map(Some).ok_or_else(|| {
            Diagnostic::new(format!("`{name}` is not a unit for a time"))
                .help("use one of `ns`, `us`, `ms`, `s`, `min`, `h`, `d`")
        });
    }
    let heading = columns.time.and_then(|column| Heading::new(&table.title(column)).unit);
    // JMeter's results have `timeStamp` and `elapsed`, both in milliseconds.
    let is_jmeter =
        ["timeStamp", "elapsed", "responseCode"].iter().all(|it| table.find(it).is_some());
    Ok(heading.or(match format {
        Format::Nextflow => Some(MILLISECONDS),
        Format::Table => is_jmeter.then_some(MILLISECONDS),
        _ => Some(SECONDS),
    }))
}

/// The unit in which a column's numbers add up to the times from start to end.
fn unit_from_spans(
    table: &Table,
    column: usize,
    rows: &[usize],
    span: impl Fn(usize) -> Option<f64>,
) -> Option<Unit> {
    let pair = |&row: &usize| Some((span(row)?, table.cell(row, column).parse::<f64>().ok()?));
    let (seconds, numbers) =
        rows.iter().filter_map(pair).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
    let fits = |&(times, over): &Unit| (0.5..2.0).contains(&(numbers * times / over / seconds));
    UNITS.into_iter().map(|(_, unit)| unit).find(fits)
}

/// Says which column and unit were taken.
fn describe(table: &Table, column: usize, unit: Option<Unit>, rows: &[usize], log: &mut Log) {
    let title = table.title(column);
    if let Some(cell) = table.doubtful_point(column) {
        log.remark(format!("the point in `{cell}` is taken to mark decimals, not thousands"));
    }
    if same_heading(&title, "seconds") && unit == Some(SECONDS) {
        return;
    }
    let cells = || rows.iter().map(|&row| table.cell(row, column));
    let name = UNITS.iter().find(|(_, other)| Some(*other) == unit).map(|(name, _)| name);
    let unit = if cells().any(|cell| !cell.contains(|c: char| c.is_alphabetic() || c == ':')) {
        match (name, unit) {
            (Some(name), _) => format!("in {name}"),
            (None, Some(_)) => "in the unit given".to_owned(),
            (None, None) => ASSUMED.to_owned(),
        }
    } else if cells().any(|cell| cell.matches(':').count() == 1) {
        "with 12:30 taken as minutes and seconds".to_owned()
    } else {
        "in the units written there".to_owned()
    };
    let is_queued = log.format == Format::Nextflow && same_heading(&title, "duration");
    let caveat = if is_queued { "; they include the wait in the queue" } else { "" };
    log.remark(format!(
        "read as {}; run times are from `{title}`, {unit}{caveat}",
        log.format.title()
    ));
}

/// The rows that stand for tasks.
fn task_rows(table: &Table, columns: &Columns, log: &mut Log) -> Vec<usize> {
    let mut rows: Vec<_> = (0..table.len()).collect();
    let mut drop_if = |log: &mut Log, reason, is_unwanted: &dyn Fn(usize) -> bool| {
        let before = rows.len();
        rows.retain(|&row| !is_unwanted(row));
        log.leave_out(before - rows.len(), reason);
    };
    let is_header =
        |row| table.row(row).zip(table.headings()).all(|(cell, heading)| cell == heading);
    drop_if(log, "repeating the header", &is_header);
    let is_comment = |row| {
        ["#", "```"].iter().any(|mark| table.cell(row, 0).starts_with(mark))
            && table.row(row).skip(1).all(str::is_empty)
    };
    drop_if(log, "with a comment", &is_comment);
    if log.format == Format::Sacct {
        let cell = |row, column: Option<usize>| column.map_or("", |it| table.cell(row, it));
        // Where a long id is cut short before its dot, a step still shows by its name or by
        // having no partition.
        let partition = table.find("Partition");
        let is_step = |row| match cell(row, columns.task) {
            id if id.is_empty() || id.ends_with('+') && !id.contains('.') => {
                ["batch", "extern"].contains(&cell(row, columns.kind))
                    || partition.is_some() && cell(row, partition).is_empty()
            }
            id => id.contains('.'),
        };
        drop_if(log, "for steps within a job", &is_step);
        let is_waiting = |row| {
            cell(row, table.find("State")) == "PENDING"
                || ["None", "Unknown"].contains(&cell(row, columns.start))
                || cell(row, columns.worker).starts_with("None assigned")
        };
        drop_if(log, "for jobs that never started", &is_waiting);
    }
    if log.format == Format::Table {
        let summary = |row: usize| {
            let label = table.row(row).find(|cell| !cell.is_empty())?;
            let is_label = |it: &&str| label.trim_end_matches(':').eq_ignore_ascii_case(it);
            SUMMARIES.iter().any(is_label).then_some(label)
        };
        while let Some(label) = rows.last().and_then(|&row| summary(row)).filter(|_| rows.len() > 1)
        {
            log.leave_out(1, &format!("at the end that looks like a summary (`{label}`)"));
            rows.pop();
        }
    }
    rows
}
