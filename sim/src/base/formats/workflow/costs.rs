//! A CSV table of run times: a row for each task and a column for each processor.
//!
//! The header may be left out. So may the first column, of task ids; then the rows follow the
//! order of the workflow.

use std::collections::HashMap;

use csv::StringRecord;

use super::Workflow;
use crate::base::diagnostic::suggest;
use crate::base::formats::table::Table;
use crate::base::formats::units::Seconds;
use crate::{Diagnostic, Source};

const ID_HEADINGS: [&str; 3] = ["task", "id", "name"];

/// Run times that take the place of work and speeds.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CostTable {
    pub(crate) processors: usize,
    /// By task, then by processor.
    pub(crate) seconds: Vec<f64>,
}

impl CostTable {
    /// Refuses a table that does not fit a platform. The error has no place.
    pub(crate) fn check_width(&self, cores: usize) -> Result<(), Diagnostic> {
        if self.processors == cores {
            return Ok(());
        }
        let message = format!(
            "the table has run times for {} processors, and the platform has {cores} cores",
            self.processors
        );
        Err(Diagnostic::new(message).help("give a column for each core"))
    }

    /// Reads the table for `workflow`, whose own run times then no longer matter.
    pub(crate) fn read(source: &Source, workflow: &mut Workflow) -> Result<Self, Diagnostic> {
        let numbers: HashMap<&str, usize> =
            workflow.ids.iter().map(String::as_str).zip(0..).collect();
        let is_number =
            |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c));
        let names_ids = |cell: &str| {
            cell.is_empty() || ID_HEADINGS.iter().any(|s| cell.eq_ignore_ascii_case(s))
        };
        let is_header = |row: &StringRecord| {
            let is_data = numbers.contains_key(&row[0]) || is_number(&row[0]);
            let mut rest = row.iter().skip(1).filter(|cell| !cell.is_empty()).peekable();
            !is_data && rest.peek().is_some() && (names_ids(&row[0]) || !rest.any(is_number))
        };
        let table =
            Table::read_with(source, is_header).unwrap_or_else(|| Table::read_bare(source))?;
        let has_header = table.headings().any(|heading| !heading.is_empty());

        let named = ID_HEADINGS.into_iter().find_map(|heading| table.find(heading));
        let id_column = named.unwrap_or(0);
        let id_cells = || (0..table.len()).map(|row| table.cell(row, id_column));
        let mut listed: Vec<_> = id_cells().map(|cell| numbers.get(cell)).collect();
        listed.sort_unstable();
        listed.dedup();
        let has_ids = named.is_some()
            || (has_header && table.headings().next() == Some(""))
            || !id_cells().all(is_number)
            || (listed.len() == numbers.len() && !listed.contains(&None));
        let is_used =
            |&column: &usize| (0..table.len()).any(|row| !table.cell(row, column).is_empty());
        let columns = (0..table.headings().count())
            .filter(|&column| !has_ids || column != id_column)
            .filter(is_used);
        let columns: Vec<Vec<Seconds>> =
            columns.map(|column| table.parse(column)).collect::<Result<_, _>>()?;
        if columns.is_empty() {
            let help = "write a header such as `task,p0,p1`, then a row for each task";
            return Err(source.error(0..0, "the table has no run times").help(help));
        }

        let mut row_of = vec![None; numbers.len()];
        for (row, id) in id_cells().enumerate() {
            let task = if has_ids {
                *numbers.get(id).ok_or_else(|| {
                    let ids = workflow.ids.iter().map(String::as_str);
                    table
                        .error(row, format!("the workflow has no task `{id}`"))
                        .help(suggest(id, ids))
                })?
            } else {
                row
            };
            if row_of.get_mut(task).is_none_or(|slot| slot.replace(row).is_some()) {
                let message = if has_ids {
                    format!("task `{id}` has two rows")
                } else {
                    "there are more rows than tasks".to_owned()
                };
                return Err(table.error(row, message).help("keep one row for each task"));
            }
        }
        let mut seconds = Vec::with_capacity(row_of.len() * columns.len());
        for (id, row) in workflow.ids.iter().zip(row_of) {
            let missing =
                || source.error(0..0, format!("there is no row for task `{id}`")).help("add one");
            let row = row.ok_or_else(missing)?;
            seconds.extend(columns.iter().map(|column| column[row].0));
        }
        workflow.unmeasured = None;
        Ok(Self { processors: columns.len(), seconds })
    }
}
