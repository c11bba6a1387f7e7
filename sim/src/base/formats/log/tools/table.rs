//! Anyone's own table. Its remedies are those of a pool in Python.

use super::{Paste, Tool, count_of};
use crate::base::formats::log::columns::{Columns, Headings};
use crate::base::formats::log::rows::Rows;
use crate::base::formats::log::{Change, Lever, Log};
use crate::base::formats::table::Table;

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

pub(super) struct OwnTable;

impl Tool for OwnTable {
    fn title(&self) -> &'static str {
        "a table"
    }

    fn fuller_log(&self) -> &'static str {
        "the columns `task,start,seconds,worker`, as `gridsched.map(..., log=FILE)` does"
    }

    fn writes(&self, headings: &[&str]) -> bool {
        count_of(headings, &["seconds"]) == 1
    }

    fn choose_columns(&self, table: &Table, _: &Headings, columns: &mut Columns) {
        columns.time = table.find("seconds");
    }

    fn drop_rows(&self, rows: &mut Rows, log: &mut Log) {
        let table = rows.table;
        let summary = |&row: &usize| {
            let label = table.row(row).find(|cell| !cell.is_empty())?;
            let is_label = |it: &&str| label.trim_end_matches(':').eq_ignore_ascii_case(it);
            SUMMARIES.iter().any(is_label).then_some(label)
        };
        while let Some(label) = rows.kept.last().and_then(summary).filter(|_| rows.kept.len() > 1) {
            log.leave_out(1, &format!("at the end that looks like a summary (`{label}`)"));
            rows.kept.pop();
        }
    }

    fn complete(&self, rows: &Rows, log: &mut Log) {
        let scheduler = rows.kept.first().map(|&row| rows.cell(row, rows.table.find("scheduler")));
        log.is_adaptive = scheduler == Some("gridsched.map");
    }

    fn levers(&self, _: &Log) -> &'static [Lever] {
        &[Lever::Chunks, Lever::Order, Lever::AdaptiveMap]
    }

    fn chunk_words(&self, size: usize) -> String {
        format!("chunksize={size}")
    }

    fn paste(&self, _: &Log, change: &Change) -> Result<Paste, String> {
        let size = change.chunk.unwrap_or(1);
        Ok(match change {
            Change { is_adaptive: true, .. } => Paste {
                place: "In Python:",
                text: "results = gridsched.map(function, items)\n".to_owned(),
            },
            Change { is_longest_first: true, .. } => Paste {
                place: "In Python, with `seconds[i]` for the logged time of `items[i]`:",
                text: format!(
                    "order = sorted(range(len(items)), key=lambda i: -seconds[i])\n\
                     done = dict(zip(order, pool.map(function, [items[i] for i in order], chunksize={size})))\n\
                     results = [done[i] for i in range(len(items))]\n"
                ),
            },
            _ => Paste {
                place: "In Python:",
                text: format!("results = pool.map(function, items, chunksize={size})\n"),
            },
        })
    }
}
