//! The Standard Workload Format of the Parallel Workloads Archive, version 2.2: a job on each
//! line, as 18 numbers, with -1 for what is unknown.

use super::{Format, Tool};
use crate::base::formats::log::{Entry, Log, Outcome};
use crate::{Diagnostic, Source};

const FIELDS: usize = 18;

pub(super) struct Swf;

impl Tool for Swf {
    fn title(&self) -> &'static str {
        "an SWF workload"
    }

    fn fuller_log(&self) -> &'static str {
        "the fields for the time of submission, the wait and the processors"
    }
}

fn job_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with(';'))
}

fn fields(line: &str) -> Option<[f64; FIELDS]> {
    let mut words = line.split_whitespace();
    let mut fields = [0.0; FIELDS];
    for field in &mut fields {
        *field = words.next()?.parse().ok().filter(|number: &f64| number.abs() <= 1e15)?;
    }
    words.next().is_none().then_some(fields)
}

pub(crate) fn is_swf(text: &str) -> bool {
    let mut lines = job_lines(text);
    // One line of 18 times is a bare list.
    lines
        .next()
        .and_then(fields)
        .is_some_and(|first| first.contains(&-1.0) || lines.next().is_some() || text.contains(';'))
}

pub(crate) fn read(source: &Source, log: &mut Log) -> Result<(), Diagnostic> {
    log.format = Format::Swf;
    log.remark("read as an SWF workload; run times are from field 4, in seconds");
    for line in job_lines(source.text()) {
        let fields = fields(line).ok_or_else(|| {
            let help = "write -1 for what is unknown, and start a comment with `;`";
            source.error_in(line, format!("a job in SWF is {FIELDS} numbers")).help(help)
        })?;
        // The format numbers its fields from 1.
        let known = |field: usize| Some(fields[field - 1]).filter(|&value| value >= 0.0);
        let outcome = match known(11).map(|status| status as u32) {
            Some(0) => Outcome::Failed,
            Some(2..=4) => {
                log.leave_out(1, "for parts of a job that has a line of its own");
                continue;
            }
            Some(5) => Outcome::Stopped,
            _ => Outcome::Succeeded,
        };
        let Some(seconds) = known(4) else {
            log.leave_out(1, "with no run time");
            continue;
        };
        let cores = known(5).or(known(8)).filter(|&cores| cores >= 1.0);
        log.entries.push(Entry {
            task: fields[0].to_string(),
            kind: known(14).and_then(|program| log.types.number(&program.to_string())),
            submit_s: known(2),
            start_s: known(2).zip(known(3)).map(|(submit, wait)| submit + wait),
            seconds,
            cores: cores.map(|cores| cores as u32),
            // In kilobytes for each processor.
            memory_bytes: known(10).map(|it| it * 1024.0 * cores.unwrap_or(1.0)),
            used_bytes: known(7).map(|it| it * 1024.0 * cores.unwrap_or(1.0)),
            // Field 6 is the mean CPU time of a processor.
            used_cores: known(6)
                .zip(cores)
                .filter(|_| seconds > 0.0)
                .map(|it| it.0 * it.1 / seconds),
            limit_s: known(9).map(|it| it as f32),
            user: known(12).and_then(|user| log.users.number(&user.to_string())),
            outcome,
            ..Entry::default()
        });
    }
    Ok(())
}
