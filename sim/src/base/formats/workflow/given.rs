//! A plan in the CSV that `gridsched plan --csv` writes.
//!
//! `id`, `processor` and `start_s` are needed. The times give only the order, in which `end_s`
//! breaks ties; `processor_name` is for people.

use std::collections::HashMap;

use gridsched_kernel::dag::Placement;

use crate::base::diagnostic::suggest;
use crate::base::formats::table::Table;
use crate::base::formats::units::Seconds;
use crate::base::trace::inert;
use crate::{Diagnostic, Source};

/// The version of a plan's CSV and JSON.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// Reads a placement for each of the tasks called `ids`.
pub(crate) fn read(
    source: &Source,
    ids: &[String],
    processors: usize,
) -> Result<Vec<Placement>, Diagnostic> {
    let table = Table::read(source, "processor")?;
    let (id_column, processor_column) = (table.column("id")?, table.column("processor")?);
    let starts: Vec<Seconds> = table.parse(table.column("start_s")?)?;
    let ends = table.find("end_s").map_or_else(|| Ok(starts.clone()), |end| table.parse(end))?;
    let version_column = table.find("version");

    // An id may have been escaped against spreadsheets, and cells are read without outer spaces.
    let escaped: Vec<_> = ids.iter().map(|id| inert(id)).collect();
    let as_written = escaped.iter().map(|id| id.trim()).zip(0..);
    let numbers: HashMap<&str, usize> =
        ids.iter().map(String::as_str).zip(0..).chain(as_written).collect();

    let mut schedule = vec![None; ids.len()];
    for row in 0..table.len() {
        let version = version_column.map_or("", |column| table.cell(row, column));
        if !version.is_empty() && version.parse() != Ok(f64::from(FORMAT_VERSION)) {
            let message = format!("this plan has version `{version}`, not {FORMAT_VERSION}");
            return Err(table.error(row, message).help("write it again with `plan --csv`"));
        }
        let (id, processor) = (table.cell(row, id_column), table.cell(row, processor_column));
        let task = *numbers.get(id).ok_or_else(|| {
            let help = suggest(id, ids.iter().map(String::as_str));
            table.error(row, format!("the workflow has no task `{id}`")).help(help)
        })?;
        // A spreadsheet may have saved 2 as 2.0.
        let is_known = |n: &f64| n.fract() == 0.0 && (0.0..processors as f64).contains(n);
        let number = processor.parse().ok().filter(is_known).map(|number| number as u32);
        let processor = number.ok_or_else(|| {
            let help = format!("give a number from 0 to {}", processors.saturating_sub(1));
            table.error(row, format!("there is no processor `{processor}`")).help(help)
        })?;
        let placement = Placement { processor, start: starts[row].0, end: ends[row].0 };
        if schedule[task].replace(placement).is_some() {
            let message = format!("task `{id}` has two rows");
            return Err(table.error(row, message).help("keep one row for each task"));
        }
    }
    let missing = |id| source.error(0..0, format!("there is no row for task `{id}`"));
    let placements = schedule.into_iter().zip(ids);
    placements.map(|(placement, id)| placement.ok_or_else(|| missing(id).help("add one"))).collect()
}
