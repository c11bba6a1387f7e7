//! Durations, dates and sizes as logs write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::Diagnostic;
use crate::base::formats::table::Table;
use crate::base::formats::units::{Seconds, clock};

/// The seconds in a unit, as a fraction.
pub(super) type Unit = (f64, f64);
pub(super) const SECONDS: Unit = (1.0, 1.0);
pub(super) const MILLISECONDS: Unit = (1.0, 1e3);

/// A number this large is a Unix time, not a time since the start of the run.
pub(super) const LEAST_UNIX_TIME: f64 = 5e8;

pub(super) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 13] =
        ["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"];
    MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Reads `12.5` in `unit`, `350ms`, `1h 2m 3s`, `02:03.5`, `1-02:03:04` or `1 day, 2:03:04`.
/// An error reads "cause; remedy".
pub(super) fn duration(cell: &str, (times, over): Unit) -> Result<f64, String> {
    let seconds = match cell.parse::<f64>() {
        Ok(number) => Some(number * times / over),
        Err(_) if cell.contains(':') => clock(cell),
        Err(_) => None,
    };
    seconds.map_or_else(|| cell.parse(), Seconds::try_from).map(|Seconds(seconds)| seconds)
}

/// The time from one instant to another, rounded to microseconds for Unix times, which hold no
/// finer digits.
pub(super) fn between(from_s: f64, to_s: f64) -> f64 {
    if from_s < LEAST_UNIX_TIME { to_s - from_s } else { ((to_s - from_s) * 1e6).round() / 1e6 }
}

/// The date formats that are tried besides ISO 8601.
const DATE_LAYOUTS: [&str; 10] = [
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%d %B %Y",
    "%B %d, %Y",
];

/// A date as a Unix time. One without an offset counts as UTC.
pub(super) fn date(cell: &str, layout: Option<&str>) -> Option<f64> {
    let civil = match layout {
        None if cell.ends_with('Z') || cell.get(11..)?.contains(['+', '-']) => {
            return Some(cell.parse::<Timestamp>().ok()?.as_duration().as_secs_f64());
        }
        None => cell.trim_end_matches(" UTC").parse::<DateTime>().ok()?,
        Some(layout) => ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"]
            .iter()
            .find_map(|time| DateTime::strptime(format!("{layout} {time}"), cell).ok())
            .filter(|date| date.year() >= 1900)?,
    };
    Some(Offset::UTC.to_timestamp(civil).ok()?.as_duration().as_secs_f64())
}

pub(super) fn is_date(cell: &str) -> bool {
    date(cell, None).is_some() || DATE_LAYOUTS.iter().any(|it| date(cell, Some(it)).is_some())
}

/// A spreadsheet's date, in days since 1900, as a Unix time. It must come to a whole second, which
/// tells it from an ordinary number of that size.
fn serial_date(cell: &str) -> Option<f64> {
    const UNIX_EPOCH_DAYS: f64 = 25_569.0;
    let days = cell.parse::<f64>().ok().filter(|days| (36_526.0..73_051.0).contains(days))?;
    let seconds = (days - UNIX_EPOCH_DAYS) * 86_400.0;
    ((seconds - seconds.round()).abs() < 0.01).then(|| seconds.round())
}

/// Whether a log's date columns hold spreadsheet dates. They are judged together, since one column
/// may have too few decimals to tell: 09:00 is .375.
pub(super) fn are_serial_dates(table: &Table, columns: &[usize]) -> bool {
    let is_serial = |&column: &usize| {
        let (cell, title) = (table.with_points(column), table.title(column));
        table.cells(column).enumerate().all(|(row, raw)| {
            is_missing(raw) || raw == title || cell(row).is_ok_and(|it| serial_date(&it).is_some())
        })
    };
    let has_digits = |&column: &usize| table.cells(column).any(|it| it.len() > "45000.0000".len());
    columns.iter().filter(|column| is_serial(column)).any(has_digits)
}

/// Parses a count. A data frame with missing values writes one as `16.0`.
pub(super) fn count(cell: &str) -> Option<u32> {
    let number: f64 = cell.parse().ok()?;
    (f64::from(number as u32) == number).then_some(number as u32)
}

/// Whether a column holds dates with no offset from UTC.
pub(super) fn is_local_time(table: &Table, column: usize) -> bool {
    let has_offset = |cell: &str| {
        cell.ends_with(['Z', 'C']) || cell.get(12..).is_some_and(|time| time.contains(['+', '-']))
    };
    table
        .cells(column)
        .find(|cell| !is_missing(cell))
        .is_some_and(|it| is_date(it) && !has_offset(it))
}

/// Clears the times near 1970 in a column of later dates, and returns how many. They come from a
/// clock that was never set.
pub(super) fn forget_unset(times: &mut [Option<f64>]) -> usize {
    if !times.iter().flatten().any(|&time| time >= LEAST_UNIX_TIME) {
        return 0;
    }
    times.iter_mut().filter_map(|time| time.take_if(|time| time.abs() <= 86_400.0)).count()
}

/// A column of instants, in seconds: dates, Unix times in any unit, or times from some origin in
/// `unit`.
pub(super) fn instants(
    table: &Table,
    column: usize,
    unit: Unit,
    has_serial_dates: bool,
) -> Result<Vec<Option<f64>>, Diagnostic> {
    let title = table.title(column);
    // Logs that were joined repeat their header.
    let is_blank = |cell: &str| is_missing(cell) || cell == title;
    let read = |parse: &dyn Fn(usize, &str) -> Option<f64>| {
        let cells = table.cells(column).enumerate();
        let times = cells.map(|(row, cell)| match is_blank(cell) {
            true => Ok(None),
            false => parse(row, cell).map(Some).ok_or(row),
        });
        times.collect::<Result<Vec<_>, usize>>()
    };
    let unreadable = |row| {
        let message = format!("`{}` under `{title}` is no date or time", table.cell(row, column));
        table.error(row, message).help("write it like 2025-03-01 09:00:00, or as seconds")
    };
    let first = table.cells(column).find(|cell| !is_blank(cell)).unwrap_or_default();
    if !is_date(first) {
        let cell = table.with_points(column);
        if has_serial_dates && let Ok(times) = read(&|row, _| serial_date(&cell(row).ok()?)) {
            return Ok(times);
        }
        let number = |row, _: &str| {
            let cell = cell(row).ok()?;
            match cell.parse::<f64>() {
                Ok(unix) if unix >= LEAST_UNIX_TIME && (unit == SECONDS || unix >= 1e12) => {
                    let scales = [1.0, 1e3, 1e6, 1e9].into_iter();
                    scales.map(|scale| unix / scale).find(|&seconds| seconds < 1e11)
                }
                _ => duration(&cell, unit).ok(),
            }
        };
        return read(&number).map_err(unreadable);
    }
    if date(first, None).is_some() {
        return read(&|_, cell| date(cell, None)).map_err(unreadable);
    }
    let readings = DATE_LAYOUTS.map(|layout| read(&|_, cell| date(cell, Some(layout))));
    let furthest = readings.iter().filter_map(|reading| reading.as_ref().err()).max().copied();
    let mut readings = readings.into_iter().flatten();
    match (readings.next(), readings.next()) {
        (None, _) => Err(unreadable(furthest.unwrap_or(0))),
        (Some(one), Some(other)) if one != other => {
            let message = format!("the date `{first}` may have the day or the month first");
            Err(table.error(0, message).help("write dates like 2025-03-01 09:00:00"))
        }
        (Some(times), _) => Ok(times),
    }
}

/// Bytes from `4000M`, `4Gn` or `1.2 GB`, in the powers of 1024 that Slurm and Nextflow mean. A
/// bare number is in `bare_bytes`; Slurm's suffix `c` is for each of `cores`.
pub(super) fn memory(cell: &str, bare_bytes: f64, cores: u32) -> Option<f64> {
    let (number, unit) = cell.split_at(cell.find(char::is_alphabetic).unwrap_or(cell.len()));
    let number = number.trim().parse::<f64>().ok().filter(|number| (0.0..1e18).contains(number))?;
    let size = match unit.chars().next() {
        Some(prefix) => (1u64 << (10 * "BKMGTP".find(prefix.to_ascii_uppercase())?)) as f64,
        None => bare_bytes,
    };
    Some(number * size * if unit.ends_with('c') { f64::from(cores) } else { 1.0 })
}
