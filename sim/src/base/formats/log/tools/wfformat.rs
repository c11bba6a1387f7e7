//! The execution section of a WfFormat file.

use super::{Format, Tool};
use crate::base::formats::log::{Entry, Log, WHAT_IS_READ, cells};
use crate::{Diagnostic, Source, Workflow};

pub(super) struct WfFormat;

impl Tool for WfFormat {
    fn title(&self) -> &'static str {
        "a WfFormat run"
    }

    fn fuller_log(&self) -> &'static str {
        "`executedAt` for each task"
    }
}

pub(crate) fn read(source: &Source, log: &mut Log) -> Result<(), Diagnostic> {
    if !source.text().contains("\"workflow\"") {
        return Err(source
            .error(0..0, "this JSON is no log that gridsched reads")
            .help(WHAT_IS_READ));
    }
    let workflow = Workflow::read_graph(source)?;
    log.format = Format::WfCommons;
    let prefix = format!("{}: ", source.name());
    workflow.warnings().for_each(|it| log.remark(it.strip_prefix(&prefix).unwrap_or(it)));
    let recorded = workflow.recorded.as_ref();
    log.makespan_s = recorded.and_then(|it| it.makespan_s);
    for (task, (id, needs)) in workflow.ids.iter().zip(&workflow.needs).enumerate() {
        let run = recorded.and_then(|it| it.tasks.get(task));
        let machine = run.and_then(|run| recorded?.machines.get(run.machine? as usize));
        log.entries.push(Entry {
            task: id.clone(),
            kind: log.types.number(&workflow.types[task]),
            worker: machine.and_then(|machine| log.workers.number(&machine.name)),
            start_s: run.and_then(|run| cells::date(run.started.as_ref()?, None)),
            sequence: Some(task as u64),
            seconds: workflow.work[task],
            cores: Some(needs.cores),
            memory_bytes: Some(needs.memory).filter(|&bytes| bytes > 0.0),
            ..Entry::default()
        });
    }
    let edges = workflow.edges.iter().map(|edge| (edge.from.into(), edge.to.into()));
    log.dependencies = Some(edges.collect());
    log.workflow = Some(workflow);
    Ok(())
}
