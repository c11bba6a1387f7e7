//! The runs of a log as samples of one task's run time.

use gridsched_kernel::replica::Sample;

use super::log::{Entry, Log, Outcome, ReadOptions};
use crate::{Diagnostic, Source};

/// The samples, and notes on how they were read.
///
/// A run that was stopped is censored at its time. One that failed would never have finished, so
/// it is censored only at the longest time of all: its share never passes to the runs that succeed.
pub(crate) fn read_with(
    source: &Source,
    options: &ReadOptions,
) -> Result<(Vec<Sample>, Vec<String>), Diagnostic> {
    let mut log = Log::read(source, options)?;
    if let Some(fault) = log.unclear_outcome.take() {
        return Err(fault);
    }
    let longest_s = log.entries.iter().map(|entry| entry.seconds).fold(0.0, f64::max);
    let sample = |entry: &Entry| match entry.outcome {
        Outcome::Succeeded => Sample::finished(entry.seconds),
        Outcome::Stopped => Sample::unfinished(entry.seconds),
        Outcome::Failed | Outcome::Lost => Sample::unfinished(longest_s),
    };
    let samples: Vec<_> = log.entries.iter().map(sample).collect();
    if !samples.iter().any(Sample::is_finished) {
        let message = format!("{} has no run that finished", source.name());
        return Err(Diagnostic::new(message).help("add a row for each measured run"));
    }
    let has_failed = |entry: &&Entry| matches!(entry.outcome, Outcome::Failed | Outcome::Lost);
    let mut notes = log.notes();
    if let failed @ 1.. = log.entries.iter().filter(has_failed).count() {
        let (name, all) = (source.name(), samples.len());
        notes.push(format!("{name}: {failed} of {all} runs failed, and count as never finishing"));
    }
    Ok((samples, notes))
}
