//! Finds the rows and cells of a log: separated, in aligned columns, as JSON records, or a bare list.

use csv::StringRecord;
use serde_json::{Map, Value};

use super::cells::{is_date, is_missing};
use super::columns::{Heading, is_duration};
use super::tools::{format_of, slurm};
use super::{Format, ReadOptions};
use crate::base::formats::json;
use crate::base::formats::table::{HEADER_ROWS, Table, same_heading};
use crate::{Diagnostic, Source};

pub(super) fn table<'s>(
    source: &'s Source,
    options: &ReadOptions,
) -> Result<Table<'s>, Diagnostic> {
    let text = source.text().trim_start_matches('\u{feff}').trim();
    let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let list = list.filter(|list| list.trim_start().starts_with('{'));
    if let Some(records) = list.or(is_json_lines(text).then_some(text)) {
        return json_records(source, records);
    }
    if let Some(table) = ruled(source, text).or_else(|| one_line(source, text)) {
        return Ok(table);
    }
    if let Some(table) = unquoted(source) {
        return table.check_shape().map(|()| table);
    }
    slurm::require_header(source, text)?;
    let wanted = options.column.as_deref().unwrap_or("seconds");
    let is_value = |cell: &str| is_duration(cell) || is_date(cell);
    let is_named = |row: &StringRecord, _: Option<&StringRecord>| {
        row.iter().any(|cell| same_heading(cell, wanted) && !is_duration(cell))
            || format_of(row.iter()) != Format::Table
    };
    // A title row may mention time too, but only a header has times below it.
    let heads_times = |row: &StringRecord, next: Option<&StringRecord>| {
        !row.iter().any(is_value)
            && row.iter().zip(next.into_iter().flatten()).any(|(heading, cell)| {
                let heading = Heading::new(heading);
                (heading.rank() > 0 || heading.is_instant()) && (is_value(cell) || is_missing(cell))
            })
    };
    let top = text.split(['\n', '\r']).next().unwrap_or_default();
    let starts_with_values = top.split([',', ';', '\t', '|']).any(|cell| is_duration(cell.trim()));
    let heads_values = |row: &StringRecord, next: Option<&StringRecord>| {
        !starts_with_values
            && !row.iter().any(is_value)
            && !row.iter().all(is_missing)
            && next.is_some_and(|next| next.iter().any(is_value))
    };
    let found = Table::unchecked(source, is_named)
        .or_else(|| Table::unchecked(source, heads_times))
        .or_else(|| Table::unchecked(source, heads_values))
        .or_else(|| spaced(source, text));
    match found {
        Some(table) => table.check_shape().map(|()| table),
        None => Table::read_bare(source),
    }
}

fn byte_of(source: &Source, part: &str) -> usize {
    part.as_ptr().addr() - source.text().as_ptr().addr()
}

/// Reads a tool's log that has no quoting. An extra separator, or a line break within a row,
/// belongs to a column of free text.
fn unquoted(source: &Source) -> Option<Table<'_>> {
    let text = source.text().trim_start_matches('\u{feff}');
    let mut lines = text.lines();
    let (header, separator, free_text) = lines.by_ref().take(HEADER_ROWS).find_map(|line| {
        ['\t', '|'].into_iter().find_map(|separator| {
            let (own, free_text) = format_of(line.split(separator)).tool().unquoted()?;
            (own == separator && !line.contains('\r')).then_some((line, separator, free_text))
        })
    })?;
    let mut table = Table::new(source, byte_of(source, header), header.split(separator));
    let width = table.headings().count();
    let free = free_text.iter().find_map(|heading| table.find(heading));
    let is_multiline = free.is_some_and(|free| ["script", "env"].contains(&&*table.title(free)));
    let mut cells = Vec::new();
    while let Some(line) = lines.next() {
        cells.clear();
        cells.extend(line.split(separator));
        if is_multiline && cells.len() <= free? {
            continue;
        }
        while let Some(more) = (is_multiline && cells.len() < width).then(|| lines.next()).flatten()
        {
            cells.extend(more.split(separator).skip(1));
        }
        if let Some(free) = free.filter(|_| cells.len() > width) {
            let last = free + cells.len() - width;
            if !is_multiline {
                let end = byte_of(source, cells[last]) + cells[last].len();
                cells[free] = &source.text()[byte_of(source, cells[free])..end];
            }
            cells.drain(free + 1..=last);
        }
        table.push(byte_of(source, line), cells.iter().copied());
    }
    Some(table)
}

/// Columns that a line of dashes marks out below their headings, as `sacct` prints them.
fn ruled<'s>(source: &'s Source, text: &str) -> Option<Table<'s>> {
    let is_rule = |line: &str| line.contains("-- -") && line.chars().all(|c| "- ".contains(c));
    // Headings are aligned to the right, so the first line keeps its spaces.
    let untrimmed =
        source.text()[..byte_of(source, text) + text.len()].trim_start_matches('\u{feff}');
    let lines = || untrimmed.lines().filter(|line| !line.trim().is_empty());
    let above = lines().skip(1).take(20).position(is_rule)?;
    let mut lines = lines().skip(above);
    let (header, rule) = (lines.next()?, lines.next()?);
    let starts: Vec<_> = rule.match_indices(" -").map(|(space, _)| space + 1).collect();
    fn split<'l>(mut line: &'l str, starts: &[usize]) -> Vec<&'l str> {
        let (mut cells, mut from) = (Vec::with_capacity(starts.len() + 1), 0);
        for &start in starts {
            let byte = line.char_indices().nth(start - from).map_or(line.len(), |(byte, _)| byte);
            let (cell, rest) = line.split_at(byte);
            cells.push(cell);
            (line, from) = (rest, start);
        }
        cells.push(line);
        cells
    }
    let mut table = Table::new(source, byte_of(source, header), split(header, &starts));
    for line in lines.filter(|line| !is_rule(line)) {
        table.push(byte_of(source, line), split(line, &starts));
    }
    Some(table)
}

/// Three or more numbers on one line, with or without brackets, or any number in brackets.
fn one_line<'s>(source: &'s Source, text: &str) -> Option<Table<'s>> {
    let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let list = inside.or((!text.contains(['\n', '\r'])).then_some(text))?;
    let separators: &[char] =
        if list.contains(';') { &[';'] } else { &[',', ' ', '\t', '\n', '\r'] };
    let cells: Vec<_> = list.split(separators).map(str::trim).filter(|it| !it.is_empty()).collect();
    let is_number = |cell: &&str| cell.replace(',', ".").parse::<f64>().is_ok() || is_missing(cell);
    ((inside.is_some() || cells.len() > 2) && cells.iter().all(is_number)).then(|| {
        let mut table = Table::new(source, 0, [""]);
        cells.into_iter().for_each(|cell| table.push(byte_of(source, cell), [cell]));
        table
    })
}

/// Cells between runs of spaces, if every line has as many.
fn spaced<'s>(source: &'s Source, text: &str) -> Option<Table<'s>> {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
    let first = *lines.peek()?;
    let width = first.split_whitespace().count();
    let fits = |line: &str| {
        line.split_whitespace().count() == width && !line.contains([',', ';', '\t', '|', '\r'])
    };
    if width < 2 || is_duration(first) || !lines.clone().all(fits) {
        return None;
    }
    let mut table = match lines.next_if(|line| !line.split_whitespace().any(is_duration)) {
        Some(header) => Table::new(source, byte_of(source, header), header.split_whitespace()),
        None => Table::new(source, 0, vec![""; width]),
    };
    lines.for_each(|line| table.push(byte_of(source, line), line.split_whitespace()));
    Some(table)
}

/// Whether the first line is a whole object, and no WfFormat document.
pub(super) fn is_json_lines(text: &str) -> bool {
    let first = text.split(['\n', '\r']).next().unwrap_or_default().trim_end();
    first.starts_with('{') && first.ends_with('}') && !first.contains("\"workflow\"")
}

/// Objects, on lines of their own or from a list. The keys of all of them are the headings.
fn json_records<'s>(source: &'s Source, text: &str) -> Result<Table<'s>, Diagnostic> {
    let mut keys = std::collections::BTreeSet::new();
    for record in objects(source, text) {
        let (record, object) = record?;
        keys.extend(object.into_iter().map(|(key, _)| key));
        if keys.len() > MAX_KEYS {
            let message = format!("the records can have at most {MAX_KEYS} keys in all");
            return Err(source.error_in(record, message).help("keep those about the tasks"));
        }
    }
    let mut table = Table::new(source, 0, keys.iter().map(String::as_str));
    for record in objects(source, text) {
        let (record, mut object) = record?;
        let cell = |key| match object.remove(key) {
            Some(Value::String(text)) => text,
            other => other.map(|value| value.to_string()).unwrap_or_default(),
        };
        let cells: Vec<_> = keys.iter().map(cell).collect();
        table.push(byte_of(source, record), cells.iter().map(String::as_str));
    }
    Ok(table)
}

/// Each object with its text, up to the first fault.
fn objects<'t>(
    source: &Source,
    mut rest: &'t str,
) -> impl Iterator<Item = Result<(&'t str, Map<String, Value>), Diagnostic>> {
    std::iter::from_fn(move || {
        let text = std::mem::take(&mut rest);
        let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let mut stream = serde_json::Deserializer::from_str(text).into_iter();
        Some(match stream.next()? {
            Ok(object) => {
                rest = &text[stream.byte_offset()..];
                Ok((&text[..stream.byte_offset()], object))
            }
            Err(error) => {
                let line = text.split(['\n', '\r']).next().unwrap_or(text);
                let message = format!("this record is no JSON object: {}", json::cause(&error));
                Err(source.error_in(line, message).help("mend it; a missing value is `null`"))
            }
        })
    })
}

const MAX_KEYS: usize = 200;
