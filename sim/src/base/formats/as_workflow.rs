//! Reads a workflow from a workflow file or from a log. The tests of a JUnit report and the jobs of
//! a batch system's trace become independent tasks.

use rustc_hash::FxHashMap;

use super::log::{Entry, Log, Outcome, ReadOptions, is_junit, is_swf, read_tests};
use super::workflow::needs::TaskNeeds;
use super::workflow::{Builder, Workflow};
use crate::{Diagnostic, Source};

/// How many lines may stand above the header of sacct's output.
const PREAMBLE_LINES: usize = 5;

impl Workflow {
    /// Reads WfFormat 1.0 to 1.6, Pegasus DAX, DOT, STG or a JUnit report, whichever the text starts
    /// like.
    ///
    /// # Errors
    /// Bad syntax, a cycle, an unknown parent, a repeated id, or a value out of range.
    pub fn read(source: &Source) -> Result<Self, Diagnostic> {
        let is_xml = source.text().trim_start_matches('\u{feff}').trim_start().starts_with('<');
        if is_xml && is_junit(source.text()) {
            read_report(source)
        } else {
            Self::read_graph(source)
        }
    }
}

/// Tests that failed or were skipped are tasks too, since each needs a shard.
fn read_report(source: &Source) -> Result<Workflow, Diagnostic> {
    let log = read_tests(source)?;
    let mut ids: Vec<_> = log.entries.iter().map(|entry| entry.task.clone()).collect();
    number_repeats(&mut ids);
    let mut builder = Builder::new(source);
    for (id, entry) in ids.iter().zip(&log.entries) {
        let task = builder.add_task(id)?;
        builder.set_work(task, id, entry.seconds)?;
        if entry.outcome == Outcome::Failed {
            builder.warn("tests that failed may take longer when they pass", id);
        }
    }
    builder.finish()
}

/// Whether the text is SWF or comes from sacct.
pub(crate) fn is_trace(text: &str) -> bool {
    let is_header = |line: &str| {
        let mut cells = line.split(|c: char| c.is_whitespace() || "|,;\"\u{feff}".contains(c));
        let is_id = |cell: &str| ["jobid", "jobidraw"].contains(&&*cell.to_lowercase());
        !line.contains(['{', '<', '[']) && cells.any(is_id)
    };
    is_swf(text) || text.lines().take(PREAMBLE_LINES).any(is_header)
}

/// Every job that ran, however it ended, is released when it was submitted and holds its cores for
/// as long as it did.
pub(crate) fn read_trace(source: &Source) -> Result<Workflow, Diagnostic> {
    let mut log = Log::read(source, &ReadOptions::default())?;
    log.require_entries()?;
    let mut warnings = log.notes();
    if log.entries.iter().all(|entry| entry.submit_s.is_none()) {
        warnings.push(format!(
            "{}: it has no times of submission, so jobs arrive when they started; give sacct `Submit`",
            log.name
        ));
    }
    let entries = std::mem::take(&mut log.entries);
    let each = |value: fn(&Entry) -> f64| entries.iter().map(value).collect::<Vec<_>>();
    let needs = |entry: &Entry| TaskNeeds {
        cores: entry.cores.unwrap_or(1).max(1),
        memory: entry.memory_bytes.unwrap_or(0.0),
        resources: Vec::new(),
    };
    let kind = |entry: &Entry| entry.kind.map(|kind| log.types.list[kind as usize].clone());
    let mut workflow = Workflow {
        work: each(|entry| entry.seconds),
        release_s: each(|entry| entry.submit_s.or(entry.start_s).unwrap_or(0.0)),
        requested: entries
            .iter()
            .map(|it| it.limit_s.filter(|&it| it > 0.0 && it.is_finite()).map(f64::from))
            .collect(),
        users: entries.iter().map(|entry| entry.user).collect(),
        user_names: std::mem::take(&mut log.users.list),
        needs: entries.iter().map(needs).collect(),
        types: entries.iter().map(|entry| kind(entry).unwrap_or_default()).collect(),
        is_trace: true,
        warnings,
        ..Workflow::default()
    };
    workflow.ids = entries.into_iter().map(|entry| entry.task).collect();
    number_repeats(&mut workflow.ids);
    workflow.fill_in();
    Ok(workflow)
}

/// Makes ids unique with ` #2`, ` #3` and so on. A requeued job or a rerun test has several rows.
fn number_repeats(ids: &mut [String]) {
    let mut counts = FxHashMap::<&str, u32>::default();
    let count = |(place, id)| {
        let count = counts.entry(id).and_modify(|count| *count += 1).or_insert(1);
        (*count > 1).then_some((place, *count))
    };
    let repeats: Vec<(usize, u32)> =
        ids.iter().map(String::as_str).enumerate().filter_map(count).collect();
    repeats.into_iter().for_each(|(place, count)| ids[place] += &format!(" #{count}"));
}
