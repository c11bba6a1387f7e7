//! The execution section of a WfFormat file.

use super::{Entry, Format, Log};
use crate::{Diagnostic, Source, Workflow};

pub(super) fn read(source: &Source, log: &mut Log) -> Result<(), Diagnostic> {
    let workflow = Workflow::read(source)?;
    log.format = Format::WfCommons;
    log.remark("read as a WfFormat run; run times are from `runtimeInSeconds`");
    let prefix = format!("{}: ", source.name());
    workflow.warnings().for_each(|it| log.remark(it.strip_prefix(&prefix).unwrap_or(it)));
    let tasks = workflow.ids().iter().zip(workflow.work());
    let entry =
        |(id, &seconds): (&String, _)| Entry { task: id.clone(), seconds, ..Entry::default() };
    log.entries = tasks.map(entry).collect();
    Ok(())
}
