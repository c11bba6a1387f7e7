//! Measured run times: a column `seconds`, and one that tells which runs finished if some did not.

use gridsched_kernel::replica::Sample;

use super::table::Table;
use super::units::Seconds;
use crate::{Diagnostic, Source};

/// Headings of the second column, each with what a yes in it says of finishing, if that is clear.
const MARKS: [(&str, Option<bool>); 11] = [
    ("finished", Some(true)),
    ("completed", Some(true)),
    ("done", Some(true)),
    ("success", Some(true)),
    ("succeeded", Some(true)),
    ("timeout", Some(false)),
    ("timedout", Some(false)),
    ("unfinished", Some(false)),
    ("censored", Some(false)),
    ("status", None),
    ("state", None),
];

pub(crate) fn read(source: &Source) -> Result<Vec<Sample>, Diagnostic> {
    let table = Table::read(source, "seconds")?;
    let times: Vec<Seconds> = table.parse(table.column("seconds")?)?;
    // Overlooking this column would count every run as finished, so `Is finished?` is found too.
    let is_spelled = |heading: &str, mark: &str| {
        let letters = heading.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        letters.strip_prefix("is").unwrap_or(&letters) == mark
    };
    let mark = MARKS.iter().find_map(|&(mark, yes)| {
        let (column, heading) = table.headings().enumerate().find(|h| is_spelled(h.1, mark))?;
        Some((column, heading, yes))
    });
    let sample = |(row, Seconds(time))| {
        let Some((column, heading, yes)) = mark else { return Ok(Sample::finished(time)) };
        let cell = table.cell(row, column);
        match is_finished(cell, yes) {
            Some(true) => Ok(Sample::finished(time)),
            Some(false) => Ok(Sample::unfinished(time)),
            None => Err(table
                .error(row, format!("`{cell}` under `{heading}` does not say if the run finished"))
                .help(yes.map_or("write `finished` or `unfinished`", |_| "write `yes` or `no`"))),
        }
    };
    let samples = times.into_iter().enumerate().map(sample).collect::<Result<Vec<_>, _>>()?;
    if !samples.iter().any(Sample::is_finished) {
        let message = format!("{} has no run that finished", source.name());
        return Err(Diagnostic::new(message).help("add a row for each measured run"));
    }
    Ok(samples)
}

fn is_finished(cell: &str, yes: Option<bool>) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "yes" | "y" | "true" | "t" | "1" | "1.0" => yes,
        "no" | "n" | "false" | "f" | "0" | "0.0" => yes.map(|yes| !yes),
        "finished" | "completed" | "done" | "ok" | "success" => Some(true),
        "unfinished" | "censored" | "running" | "timeout" | "cancelled" | "killed" => Some(false),
        _ => None,
    }
}
