//! Logs that are tables, whichever tool wrote them.

use super::cells::{self, MILLISECONDS, SECONDS, Unit, is_missing};
use super::columns::{Columns, Heading};
use super::tools::{Tool, format_of};
use super::{Entry, Log, Mark, ReadOptions, daylight, layout, outcome};
use crate::base::formats::table::{Table, same_heading};
use crate::base::formats::units::time_unit;
use crate::{Diagnostic, Source};

const UNITS: [(&str, Unit); 7] = [
    ("seconds", SECONDS),
    ("milliseconds", MILLISECONDS),
    ("microseconds", (1.0, 1e6)),
    ("nanoseconds", (1.0, 1e9)),
    ("minutes", (60.0, 1.0)),
    ("hours", (3600.0, 1.0)),
    ("days", (86_400.0, 1.0)),
];

const ASSUMED: &str = "taken as seconds (if not, give --unit or `workload.unit`)";

type Instants = Vec<Option<f64>>;

/// The rows of a table that stand for tasks, in the order of the file.
pub(super) struct Rows<'t> {
    pub(super) table: &'t Table<'t>,
    pub(super) columns: &'t Columns,
    pub(super) kept: Vec<usize>,
    /// By row of the table.
    ends: Instants,
}

impl<'t> Rows<'t> {
    /// A cell, which is empty in a column that the table lacks.
    pub(super) fn cell(&self, row: usize, column: Option<usize>) -> &'t str {
        column.map_or("", |column| self.table.cell(row, column))
    }

    pub(super) fn end_s(&self, row: usize) -> Option<f64> {
        at(&self.ends, row)
    }

    /// Leaves rows out, in order. The reason follows their number, as in "3 with no run time".
    pub(super) fn drop_if(
        &mut self,
        log: &mut Log,
        reason: &str,
        mut is_unwanted: impl FnMut(usize) -> bool,
    ) {
        let before = self.kept.len();
        self.kept.retain(|&row| !is_unwanted(row));
        log.leave_out(before - self.kept.len(), reason);
    }
}

fn at(instants: &Instants, row: usize) -> Option<f64> {
    instants.get(row).copied().flatten()
}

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
    let tool = log.format.tool();
    let columns = Columns::find(&table, tool, options)?;
    let stated_unit = stated_unit(&table, &columns, tool, options)?;
    let dated = Vec::from_iter([columns.start, columns.end, columns.submit].into_iter().flatten());
    let has_serial_dates = cells::are_serial_dates(&table, &dated);
    let mut instants = |column: Option<usize>, is_needed: bool| {
        let Some(column) = column else { return Ok(Instants::new()) };
        let title = table.title(column);
        let unit = Heading::new(&title).unit.or(stated_unit);
        let mut times = cells::instants(&table, column, unit.unwrap_or(SECONDS), has_serial_dates)
            .or_else(|fault| {
                if is_needed {
                    return Err(fault);
                }
                log.remark(format!("{}, so that column is not used", fault.message));
                Ok(Instants::new())
            })?;
        if let unset @ 1.. = cells::forget_unset(&mut times) {
            log.remark(format!(
                "`{title}` is in 1970 in {unset} of the rows, and is not used there"
            ));
        }
        Ok::<_, Diagnostic>(times)
    };
    let mut starts = instants(columns.start, columns.time.is_none())?;
    let mut ends = instants(columns.end, columns.time.is_none())?;
    let mut submits = instants(columns.submit, false)?;

    let mut rows =
        Rows { table: &table, columns: &columns, kept: (0..table.len()).collect(), ends: vec![] };
    let mut headers = Vec::new();
    rows.drop_if(log, "repeating the header", |row| {
        let is_header = table.row(row).zip(table.headings()).all(|(cell, heading)| cell == heading);
        headers.extend(is_header.then_some(row));
        is_header
    });
    rows.drop_if(log, "with a comment", |row| {
        ["#", "```"].iter().any(|mark| table.cell(row, 0).starts_with(mark))
            && table.row(row).skip(1).all(str::is_empty)
    });
    tool.drop_rows(&mut rows, log);
    let span = |row| Some(cells::between(at(&starts, row)?, at(&ends, row)?));
    rows.drop_if(log, "with no run time", |row| match columns.time {
        // An attempt that was killed may have its dates and no time of its own.
        Some(column) => {
            is_missing(table.cell(row, column)) && span(row).is_none_or(|seconds| seconds < 0.0)
        }
        None => span(row).is_none(),
    });
    let logged = columns.time.map(|column| {
        let unit = stated_unit.or_else(|| unit_from_spans(&table, column, &rows.kept, span));
        if options.column.is_none() && options.unit.is_none() {
            log.doubt = doubt(&rows, column);
        }
        describe(&table, column, unit, &rows.kept, log);
        logged_times(&rows, column, unit.unwrap_or(SECONDS), span)
    });
    let logged = logged.transpose()?;
    if columns.start.or(columns.submit).is_some_and(|it| cells::is_local_time(&table, it)) {
        let times = [&mut submits, &mut starts, &mut ends];
        daylight::undo_changes(times, &rows.kept, logged.as_deref(), log);
    }
    rows.ends = ends;
    let times = logged.map_or_else(|| spans(&rows, &starts, stated_unit, log), Ok)?;

    let taken: Vec<_> = [columns.time, columns.end].into_iter().flatten().collect();
    let outcomes = outcome::read(&table, &rows.kept, &taken, log);
    log.entries.reserve(times.len());
    for ((&row, seconds), (outcome, mark)) in rows.kept.iter().zip(times).zip(outcomes) {
        let cell = |column| rows.cell(row, column);
        // A cached task keeps the dates of the earlier run that computed it.
        let dated = |time: Option<f64>| time.filter(|_| mark != Some(Mark::Cached));
        let cores = cells::count(cell(columns.cores)).filter(|&cores| cores > 0);
        let memory =
            |column| cells::memory(cell(column), 1.0, cores.unwrap_or(1)).filter(|&it| it > 0.0);
        log.entries.push(Entry {
            task: cell(columns.task).to_owned(),
            kind: log.types.number(cell(columns.kind)),
            worker: log.workers.number(cell(columns.worker)),
            user: log.users.number(cell(columns.user)),
            run: log.runs.number(cell(columns.run)),
            restarts: headers.partition_point(|&header| header < row) as u32,
            sequence: cell(columns.sequence).parse().ok(),
            submit_s: dated(at(&submits, row)),
            start_s: dated(at(&starts, row).or(rows.end_s(row).map(|end| end - seconds))),
            seconds,
            cores,
            memory_bytes: memory(columns.memory),
            used_bytes: memory(columns.used_memory),
            outcome,
            mark,
            ..Entry::default()
        });
    }
    tool.complete(&rows, log);
    Ok(())
}

fn logged_times(
    rows: &Rows,
    column: usize,
    unit: Unit,
    span: impl Fn(usize) -> Option<f64>,
) -> Result<Vec<f64>, Diagnostic> {
    let (table, cell) = (rows.table, rows.table.with_points(column));
    let time = |&row: &usize| {
        let raw = table.cell(row, column);
        if is_missing(raw)
            && let Some(seconds) = span(row)
        {
            return Ok(seconds);
        }
        // Python writes `1 day, 2:03:04`.
        let cell = if raw.contains(", ") { raw.into() } else { cell(row)? };
        cells::duration(&cell, unit).map_err(|cause| {
            table.error(row, format!("`{}`: {cause}", table.title(column))).split_help()
        })
    };
    rows.kept.iter().map(time).collect()
}

/// The run times from each start to its end.
fn spans(
    rows: &Rows,
    starts: &Instants,
    stated_unit: Option<Unit>,
    log: &mut Log,
) -> Result<Vec<f64>, Diagnostic> {
    let Rows { table, columns, .. } = rows;
    let [start, end] = [columns.start, columns.end].map(|it| table.title(it.unwrap_or(0)));
    let is_bare = |cell: &str| cell.parse().is_ok_and(|it: f64| it < cells::LEAST_UNIX_TIME);
    let is_unstated = stated_unit.or(Heading::new(&start).unit).is_none();
    let is_assumed = is_unstated && table.cells(columns.start.unwrap_or(0)).any(is_bare);
    let unit = if is_assumed { format!(", {ASSUMED}") } else { String::new() };
    log.remark(format!("run times are from `{start}` to `{end}`{unit}"));
    let time = |&row: &usize| {
        let span = at(starts, row).zip(rows.end_s(row)).map(|it| cells::between(it.0, it.1));
        span.filter(|&seconds| seconds >= 0.0).ok_or_else(|| {
            let help = "give full dates, with their offset from UTC if the clocks changed";
            table.error(row, format!("`{end}` is before `{start}`")).help(help)
        })
    };
    rows.kept.iter().map(time).collect()
}

/// A warning if the column, which was only a fallback, may not hold run times.
fn doubt(rows: &Rows, column: usize) -> Option<Diagnostic> {
    let heading = rows.table.headings().nth(column)?;
    let cells = || rows.kept.iter().map(|&row| rows.table.cell(row, column));
    if Heading::new(heading).rank() > 0 || cells().any(|it| it.contains(char::is_alphabetic)) {
        return None;
    }
    let ids: Vec<u64> = cells().map_while(|cell| cell.parse().ok()).collect();
    let (least, most) = (ids.iter().min().unwrap_or(&0), ids.iter().max().unwrap_or(&0));
    // Ids count up in steps of one, or are large and close together.
    let are_ids = ids.len() == rows.kept.len()
        && ids.windows(2).all(|pair| pair[0] != pair[1])
        && (ids.len() > 3 && ids.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == 1)
            || ids.len() > 1 && *least >= 10_000 && most - least < least / 10);
    let is_note = rows.table.headings().count() > 1 && rows.kept.len() < 3;
    let why = match heading {
        _ if are_ids => "these numbers look like ids, and not like run times".to_owned(),
        "" if is_note => "nothing says that these numbers are run times".to_owned(),
        "" => return None,
        _ => format!("nothing says that the numbers under `{heading}` are run times"),
    };
    let help =
        format!("if they are, head them `seconds` or give --unit. Else {}", super::WHAT_IS_READ);
    Some(rows.table.error(*rows.kept.first()?, why).help(help))
}

/// The unit that the user, the heading or the tool gives to bare numbers.
fn stated_unit(
    table: &Table,
    columns: &Columns,
    tool: &dyn Tool,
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
    Ok(heading.or(tool.unit()).or(is_jmeter.then_some(MILLISECONDS)))
}

/// The unit in which a column's numbers match the differences of the start and end times.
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
    let cells = || rows.iter().map(|&row| table.cell(row, column)).filter(|it| !is_missing(it));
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
    log.remark(format!("read as {}; run times are from `{title}`, {unit}", log.format.title()));
}
