//! Nextflow's trace file.

use std::fmt::Write;

use super::{Paste, Tool, binary_size, count_of};
use crate::base::formats::log::cells::{self, MILLISECONDS, Unit};
use crate::base::formats::log::columns::{Columns, Headings};
use crate::base::formats::log::rows::Rows;
use crate::base::formats::log::{Change, Entry, Lever, Log, Mark};
use crate::base::formats::table::Table;

/// Its dates and its readable times can each be rounded to a second.
const ROUNDING_S: f64 = 1.5;

pub(super) struct Nextflow;

impl Tool for Nextflow {
    fn title(&self) -> &'static str {
        "a Nextflow trace"
    }

    fn fuller_log(&self) -> &'static str {
        "`trace.fields = 'task_id,hash,name,status,exit,attempt,hostname,cpus,memory,time,submit,\
         start,complete,duration,realtime,%cpu,peak_rss'`"
    }

    fn writes(&self, headings: &[&str]) -> bool {
        let count = |names: &[&str]| count_of(headings, names);
        count(&["native_id", "%cpu", "peak_rss", "rchar", "hash", "realtime"]) >= 2
            || count(&["task_id", "realtime"]) == 2
            || count(&["process", "realtime"]) == 2
    }

    fn unquoted(&self) -> Option<(char, &'static [&'static str])> {
        Some(('\t', &["script", "env"]))
    }

    fn unit(&self) -> Option<Unit> {
        Some(MILLISECONDS)
    }

    fn choose_columns(&self, _: &Table, headings: &Headings, columns: &mut Columns) {
        columns.task = headings.named(&["name", "tag", "taskid"]);
        columns.sequence = headings.named(&["taskid"]);
        let with_queue = headings.named(&["duration"]).filter(|_| !columns.has_span());
        columns.time = headings.named(&["realtime"]).or(with_queue);
    }

    fn complete(&self, rows: &Rows, log: &mut Log) {
        let find = |heading| rows.table.find(heading);
        let (duration, limit, load) = (find("duration"), find("time"), find("%cpu"));
        let attempt = find("attempt");
        let (exit, tag) = (find("exit"), find("tag").filter(|_| find("name").is_none()));
        if duration.is_some() && rows.columns.time == duration {
            log.remark("its run times include the wait in the queue");
        }
        let mut has_two_clocks = false;
        for (&row, entry) in rows.kept.iter().zip(&mut log.entries) {
            let cell = |column| rows.cell(row, column);
            let time_s = |column| cells::duration(cell(column), MILLISECONDS).ok();
            if rows.columns.kind.is_none() {
                entry.kind = log.types.number(entry.task.split(" (").next().unwrap_or_default());
            } else if tag.is_some() {
                entry.task = format!("{} ({})", cell(rows.columns.kind), cell(tag));
            }
            entry.attempt = cell(attempt).parse().ok();
            entry.limit_s = time_s(limit).map(|limit_s| limit_s as f32);
            let percent = cell(load).trim_end_matches('%').replace(',', ".").parse::<f64>().ok();
            entry.used_cores = percent.filter(|it| (0.0..1e9).contains(it)).map(|it| it / 100.0);
            if entry.mark == Some(Mark::Cached) {
                continue;
            }
            has_two_clocks |= settle_dates(entry, rows.end_s(row), time_s(duration));
            if entry.has_failed() && entry.mark.is_none() {
                entry.mark = cause_of_failure(entry, cell(exit));
            }
        }
        if has_two_clocks {
            log.remark(
                "`submit` is on another clock than `complete`, so `duration` gives the wait",
            );
        }
    }

    fn levers(&self, _: &Log) -> &'static [Lever] {
        &[Lever::Requests]
    }

    fn cap_words(&self, _: &Log, _: u32) -> String {
        "a cap, such as `maxForks` or `executor.queueSize`".to_owned()
    }

    fn order_words(&self) -> &'static str {
        "Nextflow has no priorities, but it would start sooner if a lower `maxForks` on the \
         processes ahead of it left it room, or if its input came first in the channel."
    }

    fn paste(&self, _: &Log, change: &Change) -> Result<Paste, String> {
        let mut text = "process {\n".to_owned();
        for request in &change.requests {
            _ = writeln!(text, "    withName: '{}' {{", selector(&request.kind));
            text.extend(request.cores.map(|cores| format!("        cpus = {cores}\n")));
            // A task that is killed for its memory gets more on each retry.
            text.extend(request.memory_bytes.map(binary_size).map(|(size, unit)| {
                format!("        memory = {{ {size}.{unit}B * task.attempt }}\n")
            }));
            text.extend(request.time_s.map(|time_s| {
                format!("        time = {{ {}.m * task.attempt }}\n", (time_s / 60.0).ceil())
            }));
            text += "    }\n";
        }
        Ok(Paste {
            place: "Save this, and give it to `nextflow run` with `-c`:",
            text: text + "}\n",
        })
    }
}

/// Fills in the start time and `held_s` from whichever dates the trace has. Returns whether the
/// submission time is from a different clock: the engine records that one, and a cluster may record
/// the rest.
fn settle_dates(entry: &mut Entry, end_s: Option<f64>, since_submit_s: Option<f64>) -> bool {
    let due_s = entry.submit_s.zip(since_submit_s).map(|(submit_s, since_s)| submit_s + since_s);
    let has_two_clocks =
        due_s.zip(end_s).is_some_and(|(due_s, end_s)| (due_s - end_s).abs() > 60.0);
    if has_two_clocks {
        entry.submit_s = end_s.zip(since_submit_s).map(|(end_s, since_s)| end_s - since_s);
    }
    let Some(end_s) = end_s.or(due_s) else { return false };
    // `start` is when the engine saw the task running, which can be late.
    match entry.start_s.map(|start_s| cells::between(start_s, end_s)) {
        Some(held_s) if held_s >= (entry.seconds - ROUNDING_S).max(0.0) => {
            entry.held_s = Some(held_s)
        }
        _ => entry.start_s = Some(end_s - entry.seconds),
    }
    has_two_clocks
}

fn cause_of_failure(entry: &Entry, exit: &str) -> Option<Mark> {
    // Slurm signals a task shortly before its limit.
    if entry.limit_s.is_some_and(|limit_s| entry.hold_s() >= 0.9 * f64::from(limit_s)) {
        return Some(Mark::TimedOut);
    }
    // 128 + SIGKILL, which the kernel sends to a task that is over its memory.
    (exit == "137").then_some(Mark::OutOfMemory)
}

/// A process's name as `withName` takes it: a regular expression, in a Groovy string.
fn selector(name: &str) -> String {
    let letter = |letter: char| match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | ':' => letter.to_string(),
        _ => format!("\\\\x{{{:x}}}", u32::from(letter)),
    };
    name.chars().map(letter).collect()
}
