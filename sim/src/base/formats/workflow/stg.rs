//! The Standard Task Graph format: a count, then a row for each task with its id, its time, its
//! number of parents, and the parents. In a variant each parent has a line, with a transfer cost.

use super::{Builder, Workflow};
use crate::{Diagnostic, Source};

const ROW: &str = "a row holds an id, a time, the number of parents, and the parents";

pub(super) fn read<'s>(source: &'s Source, text: &'s str) -> Result<Workflow, Diagnostic> {
    let lines = text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or(line).trim());
    let mut lines = lines.filter(|line| !line.is_empty());
    let count = |text: &str| {
        let fault = || source.error_in(text, format!("`{text:.40}` is not a count"));
        text.parse::<usize>()
            .map_err(|_| fault().help(format!("STG starts with the number of tasks, and {ROW}")))
    };
    let first = lines.next().unwrap_or(text);
    let declared = count(first)?;

    let mut builder = Builder::new(source);
    let (mut rows, mut links) = (0, Vec::new());
    while let Some(line) = lines.next() {
        let cells: Vec<_> = line.split_whitespace().collect();
        let [id, time, expected, parents @ ..] = &cells[..] else {
            return Err(source.error_in(line, "this row is too short").help(ROW));
        };
        let task = builder.add_task(*id)?;
        builder.set_work(task, id, builder.number(time)?)?;
        let (expected, before) = (count(expected)?, links.len());
        links.extend(parents.iter().map(|&parent| (parent, task, "0")));
        if parents.is_empty() {
            let pair = |line: &'s str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [parent, cost] => Some((parent, task, cost)),
                _ => None,
            };
            links.extend(lines.by_ref().take(expected).map_while(pair));
        }
        if links.len() - before != expected {
            let message =
                format!("task `{id}` has {expected} parents but lists {}", links.len() - before);
            return Err(source.error_in(line, message).help(ROW));
        }
        rows += 1;
    }
    // Some copies count the two dummy tasks, and some do not.
    if rows != declared && rows != declared.saturating_add(2) {
        let message = format!("the file declares {declared} tasks but has {rows} rows");
        return Err(source
            .error_in(first, message)
            .help("correct the count, or add the missing rows"));
    }
    for (parent, task, cost) in links {
        let bytes = builder.checked_size(cost, builder.number(cost)?)?;
        builder.add_edge(builder.known(parent, "parent")?, task, bytes)?;
    }
    builder.finish()
}
