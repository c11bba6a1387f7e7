//! The columns that say how each run ended.

use super::cells::is_missing;
use super::columns::Heading;
use super::{Log, Mark, Outcome};
use crate::base::formats::table::Table;

/// What a column's cells mean.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// True means success, and false means this outcome.
    Success(Outcome),
    /// True means this outcome, and false means success.
    Trouble(Outcome),
    /// Empty, or what went wrong.
    ErrorText,
    ExitCode,
    HttpCode,
    /// Words such as `COMPLETED`.
    Words,
}

/// The meaning of a column, and whether it surely is about outcomes: a `result` may be anything.
fn meaning(table: &Table, column: usize, heading: &str) -> Option<(Meaning, bool)> {
    let name = Heading::new(heading).name;
    let name = name.strip_prefix("is").or(name.strip_prefix("has")).unwrap_or(&name);
    let codes = || table.cells(column).filter_map(|cell| cell.parse::<i32>().ok());
    let status = || match codes().next() {
        Some(_) if codes().any(|code| (200..=208).contains(&code)) => Meaning::HttpCode,
        // With only 0 and 1, either might be success.
        Some(_)
            if codes().any(|code| code == 0) && codes().any(|code| !(0..=1).contains(&code)) =>
        {
            Meaning::ExitCode
        }
        Some(_) if codes().all(|code| (300..600).contains(&code)) => Meaning::HttpCode,
        _ => Meaning::Words,
    };
    Some(match name {
        "finished" | "completed" | "complete" | "done" => {
            (Meaning::Success(Outcome::Stopped), true)
        }
        "success" | "succeeded" | "successful" | "ok" | "passed" => {
            (Meaning::Success(Outcome::Failed), true)
        }
        "timeout" | "timedout" | "unfinished" | "censored" | "cancelled" | "canceled"
        | "killed" | "aborted" => (Meaning::Trouble(Outcome::Stopped), true),
        "failed" | "fail" | "failure" | "crashed" | "errored" | "oom" => {
            (Meaning::Trouble(Outcome::Failed), true)
        }
        "preempted" | "evicted" | "lost" => (Meaning::Trouble(Outcome::Lost), true),
        "error" | "errors" | "err" | "exception" | "errormessage" | "failures" => {
            (Meaning::ErrorText, false)
        }
        "exit" | "exitcode" | "exitval" | "exitstatus" | "returncode" | "retcode" | "rc"
        | "signal" => (Meaning::ExitCode, false),
        "status" | "state" | "outcome" => (status(), true),
        "result" | "conclusion" | "verdict" => (Meaning::Words, false),
        "code" | "responsecode" if status() == Meaning::HttpCode => (Meaning::HttpCode, false),
        _ if ["status", "state", "statuscode", "httpcode"].iter().any(|it| name.ends_with(it)) => {
            (status(), false)
        }
        _ => return None,
    })
}

fn word(cell: &str) -> Option<Outcome> {
    ending(cell).map(|(outcome, _)| outcome)
}

/// What a word in lower case says of an attempt.
fn ending(cell: &str) -> Option<(Outcome, Option<Mark>)> {
    // Slurm writes `CANCELLED by 1001`, and cuts a long state short with a plus.
    let cell = cell.split(" by ").next().unwrap_or(cell);
    let letters: String = cell.chars().filter(|c| c.is_alphabetic()).collect();
    Some(match letters.as_str() {
        "finished" | "completed" | "complete" | "done" | "ok" | "success" | "succeeded"
        | "successful" | "passed" | "pass" | "cd" => (Outcome::Succeeded, None),
        "cached" => (Outcome::Succeeded, Some(Mark::Cached)),
        "failed" | "fail" | "failure" | "error" | "errored" | "erred" | "crashed" => {
            (Outcome::Failed, None)
        }
        "oom" | "outofmemory" | "outofme" | "oomkilled" => {
            (Outcome::Failed, Some(Mark::OutOfMemory))
        }
        "timeout" | "timedout" => (Outcome::Stopped, Some(Mark::TimedOut)),
        "skipped" => (Outcome::Stopped, Some(Mark::Skipped)),
        "unfinished" | "censored" | "running" | "pending" | "suspended" | "submitted" | "new"
        | "queued" | "completing" | "resizing" => (Outcome::Stopped, Some(Mark::Unfinished)),
        "cancelled" | "canceled" | "killed" | "aborted" | "deadline" | "revoked" => {
            (Outcome::Stopped, None)
        }
        "lost" | "nodefail" | "bootfail" | "preempted" | "requeued" | "evicted" => {
            (Outcome::Lost, None)
        }
        _ => return None,
    })
}

fn read_cell(cell: &str, meaning: Meaning) -> Option<Outcome> {
    let cell = cell.to_lowercase();
    let flag = match cell.as_str() {
        "yes" | "y" | "true" | "t" | "1" | "1.0" | "x" => Some(true),
        "no" | "n" | "false" | "f" | "0" | "0.0" => Some(false),
        _ => None,
    };
    let success_if = |is_success, other| Some(if is_success { Outcome::Succeeded } else { other });
    match (meaning, flag) {
        (Meaning::Success(other), Some(yes)) => success_if(yes, other),
        (Meaning::Trouble(other), Some(yes)) => success_if(!yes, other),
        (Meaning::Trouble(_) | Meaning::ErrorText | Meaning::ExitCode, _) if is_missing(&cell) => {
            Some(Outcome::Succeeded)
        }
        (Meaning::ErrorText, _) => success_if(flag == Some(false), Outcome::Failed),
        // Slurm adds the signal, as in `0:9`.
        (Meaning::ExitCode, _) => {
            let codes: Option<Vec<f64>> = cell.split(':').map(|code| code.parse().ok()).collect();
            success_if(codes?.iter().all(|&code| code == 0.0), Outcome::Failed)
        }
        (Meaning::HttpCode, _) => match cell.split(' ').next()?.parse::<i32>() {
            Ok(code) => success_if((100..400).contains(&code), Outcome::Failed),
            Err(_) => word(&cell).or(Some(Outcome::Failed)),
        },
        _ => word(&cell),
    }
}

/// The outcome of each of `rows`: the worst that any column gives. `taken` columns hold other things.
pub(super) fn read(
    table: &Table,
    rows: &[usize],
    taken: &[usize],
    log: &mut Log,
) -> Vec<(Outcome, Option<Mark>)> {
    let mut outcomes = vec![(Outcome::Succeeded, None); rows.len()];
    for (column, heading) in table.headings().enumerate().filter(|it| !taken.contains(&it.0)) {
        let Some((meaning, is_sure)) = meaning(table, column, heading) else { continue };
        let is_measure = |cell: &str| cell.parse().is_ok_and(|number: f64| number.fract() != 0.0);
        if !is_sure && table.cells(column).any(is_measure) {
            continue;
        }
        // Most cells repeat the one above.
        let mut last = ("", read_cell("", meaning), None);
        let read = |(&row, (_, mark)): (&usize, &mut (_, Option<Mark>))| {
            let cell = table.cell(row, column);
            if cell != last.0 {
                let mark = ending(&cell.to_lowercase()).and_then(|(_, mark)| mark);
                last = (cell, read_cell(cell, meaning), mark);
            }
            *mark = last.2.max(*mark);
            last.1
        };
        let read: Vec<_> = rows.iter().zip(&mut outcomes).map(read).collect();
        if let Some(unclear) = read.iter().position(Option::is_none) {
            let (row, cell) = (rows[unclear], table.cell(rows[unclear], column));
            let message = format!("`{cell}` under `{heading}` does not say if the run finished");
            let is_used = read.contains(&Some(Outcome::Succeeded));
            let is_partly_clear = read.iter().any(Option::is_some);
            log.remark(match (is_used, is_partly_clear) {
                (true, _) => format!("{message}, so such runs count as unfinished"),
                (_, true) => format!("{message}, so such runs count as finished"),
                _ => format!("{message}, so that column is not used"),
            });
            if is_sure && log.unclear_outcome.is_none() {
                let help = match meaning {
                    Meaning::Words => "write `finished` or `unfinished`",
                    _ => "write `yes` or `no`",
                };
                log.unclear_outcome = Some(table.error(row, message).help(help));
            }
        }
        if meaning == Meaning::HttpCode {
            log.remark(format!("`{heading}` is read as HTTP codes: from 400 up, a request failed"));
        }
        // An unknown word counts as unsuccessful if the column also has a word for success, such as
        // `done`. Otherwise it counts as a success.
        let names_success = read.contains(&Some(Outcome::Succeeded));
        let unclear = if names_success { Outcome::Stopped } else { Outcome::Succeeded };
        for ((outcome, _), read) in outcomes.iter_mut().zip(read) {
            *outcome = read.unwrap_or(unclear).max(*outcome);
        }
    }
    outcomes
}
