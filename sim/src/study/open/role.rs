//! What a file is. Its content decides; its name settles what the content leaves open.

use super::paths::base_name;
use crate::base::formats::log::{Format, Log, ReadOptions, is_junit};
use crate::base::formats::table::Table;
use crate::platform::simgrid::is_platform;
use crate::{Diagnostic, Source, Workflow};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Workflow,
    Platform,
    /// A SimGrid profile, which only a platform can name.
    Profile,
    /// The record of a run: a tool's log, or a table with start times.
    Log(Format),
    /// Run times and no more.
    Times,
    /// Jobs with their work and times of submission.
    Jobs,
    /// What `gridsched plan --csv` writes.
    Plan,
    /// A table with no one column of run times, such as costs by processor.
    Table,
}

/// A scenario's text as the editor keeps it.
pub(super) fn as_edited(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// In lower case, and before any `.gz`.
fn extension(name: &str) -> String {
    let name = name.to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, end)| end).to_owned()
}

/// The role of a file that is no scenario.
pub(super) fn recognise(source: &Source) -> Result<Role, Diagnostic> {
    let (name, text) = (source.name(), source.text());
    if text.contains('\0') {
        return Err(Diagnostic::new(format!("{name} is not text")));
    }
    if text.trim().is_empty() {
        return Err(Diagnostic::new(format!("{name} is empty")));
    }
    if is_platform(text) && !is_junit(text) {
        return Ok(Role::Platform);
    }
    if is_prose(name) {
        return Err(Diagnostic::new(format!("{name} is for people to read")));
    }
    if extension(name) == "toml" {
        return Err(Diagnostic::new(format!("{name} is not a scenario"))
            .help("one begins with `version = 1` and its `kind`"));
    }
    let no_workflow = match Workflow::read(source) {
        Ok(_) if is_junit(text) => return Ok(Role::Log(Format::Junit)),
        Ok(Workflow { recorded: Some(run), .. }) if run.makespan_s.is_some() => {
            return Ok(Role::Log(Format::WfCommons));
        }
        Ok(_) => return Ok(Role::Workflow),
        Err(fault) => fault,
    };
    let has =
        |[one, other]: [&str; 2]| Table::read(source, one).is_ok_and(|it| it.find(other).is_some());
    if has(["processor", "start_s"]) {
        return Ok(Role::Plan);
    }
    if has(["work", "submit"]) {
        return Ok(Role::Jobs);
    }
    let is_tabbed = text.lines().next().is_some_and(|line| line.contains('\t'));
    match (read_log(source), extension(name).as_str()) {
        (Ok(log), _) if log.format != Format::Table || !log.has_no_dates() => {
            Ok(Role::Log(log.format))
        }
        (_, "profile" | "trace") => Ok(Role::Profile),
        (_, "stg") => Err(no_workflow),
        (Ok(_), _) => Ok(Role::Times),
        (_, "csv" | "tsv") => Ok(Role::Table),
        (_, "txt") if is_tabbed => Ok(Role::Table),
        (Err(fault), _) if is_junit(text) => Err(fault),
        (_, "json" | "xml" | "dax" | "dot" | "gv" | "yml" | "yaml" | "cwl" | "nf" | "smk") => {
            Err(no_workflow)
        }
        (Err(fault), "txt" | "log" | "joblog" | "jsonl" | "swf") => Err(fault),
        _ => Err(Diagnostic::new(format!("{name} is not a file that gridsched reads")).help(
            "give a log, a scenario, a workflow, a SimGrid platform or a table of run times",
        )),
    }
}

/// Whether the file is documentation, whose tables are examples rather than input.
fn is_prose(name: &str) -> bool {
    matches!(&*extension(name), "md" | "rst")
        || base_name(name).to_lowercase().starts_with("readme")
}

pub(super) fn read_log(source: &Source) -> Result<Log, Diagnostic> {
    let log = Log::read(source, &ReadOptions::default())?;
    log.require_entries().map(|()| log)
}
