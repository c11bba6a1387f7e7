//! Advice on the trace of a batch system. Its jobs have no common end, so it is about their waits.

use std::collections::BTreeMap;

use super::trial::Subject;
use super::{Question, Study, scenario};
use crate::base::formats::log::{Format, Log};
use crate::model::workflow::bounded_slowdown;
use crate::study::progress::Progress;
use crate::study::statistics::{mean, short, time};
use crate::{Diagnostic, Scenario, Source};

const FILE: &str = "jobs";

/// Whether the log is of a whole queue, and not of one user's run.
pub(super) fn is_queue(log: &Log) -> bool {
    let has_arrivals = log.entries.iter().all(|entry| entry.submit_s.is_some());
    let is_shared = log.format == Format::Sacct && log.users.list.len() > 1;
    has_arrivals && !log.entries.is_empty() && (log.format == Format::Swf || is_shared)
}

/// The cores that an SWF header states.
fn stated_cores(text: &str) -> Option<u32> {
    let header = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    let mut comments = header.take_while(|line| line.is_empty() || line.starts_with(';'));
    let value = comments.find_map(|line| line.split_once("MaxProcs:"))?.1;
    value.split_whitespace().next()?.parse().ok().filter(|&cores| cores > 0)
}

/// The most cores that were held at once, and at least those of the widest job.
fn peak_cores(log: &Log) -> u32 {
    let (mut changes, mut peak) = (Vec::new(), 1);
    for entry in &log.entries {
        let cores = i64::from(entry.cores.unwrap_or(1));
        peak = peak.max(cores);
        changes.extend(
            entry.start_s.iter().flat_map(|&at| [(at, cores), (at + entry.seconds, -cores)]),
        );
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let held = changes.iter().scan(0, |held, change| {
        *held += change.1;
        Some(*held)
    });
    held.fold(peak, i64::max).try_into().unwrap_or(u32::MAX)
}

/// The log's own mean wait and bounded slowdown.
fn recorded(log: &Log) -> Option<String> {
    let waits = log.entries.iter().filter_map(|it| Some((it.start_s? - it.submit_s?, it.seconds)));
    Some(format!(
        "In the log, the mean wait is {} and the mean bounded slowdown is {}.",
        time(mean(waits.clone().map(|it| it.0))?),
        short(mean(waits.map(|(wait_s, run_s)| bounded_slowdown(wait_s, run_s)))?)
    ))
}

/// Compares queueing policies on the jobs of `log`, whose text is `trace`.
pub(super) fn study(
    question: &Question,
    log: &Log,
    trace: &Source,
    progress: &Progress,
) -> Result<Study, Diagnostic> {
    let (cores, origin) = match (question.workers, stated_cores(trace.text())) {
        (Some(cores), _) => (cores, "that you gave"),
        (None, Some(cores)) => (cores, "of its header"),
        (None, None) => (peak_cores(log), "that it held at most"),
    };
    let text = format!(
        "version = 1\nkind = \"workflow\"\npolicies = [\"fcfs\", \"easy\"]\n\
         platform.clusters = [{{ nodes = 1, cores = {cores} }}]\nworkflow.file = \"{FILE}\"\n"
    );
    let source = Source::new(format!("the queue of {}", log.name), text);
    let files = BTreeMap::from([(FILE.to_owned(), trace.text().to_owned())]);
    let loaded = Scenario::load(&source, &question.set, &files)?;
    let mut study =
        scenario::compare(question, &loaded, Subject::Scenario { source, files }, progress)?;
    // The reader's notes are given once, under the log's own name.
    study.advice.warnings.retain(|warning| !warning.starts_with(&format!("{FILE}: ")));
    let setting = format!(
        "What follows simulates its jobs on one pool of the {cores} cores {origin}{}, with none of \
         the site's own priorities, partitions or outages.",
        if question.set.is_empty() { "" } else { ", and your changes" }
    );
    study.advice.sentences.splice(0..0, recorded(log).into_iter().chain([setting]));
    Ok(study)
}
