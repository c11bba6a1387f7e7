//! GNU parallel's job log.
//!
//! A remedy runs the logged commands themselves. `-N` on the user's own command would change what
//! `{1}` and `{2}` mean, and lose jobs.

use super::{Details, Paste, Tool, count_of, shell_word};
use crate::base::formats::log::cells::{SECONDS, Unit};
use crate::base::formats::log::columns::{Columns, Headings};
use crate::base::formats::log::rows::Rows;
use crate::base::formats::log::{Change, Lever, Log};
use crate::base::formats::table::Table;

const HEADER: &str = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand";
/// Its name for the machine that it runs on.
const LOCAL: &str = ":";
/// Runs each command of a batch in a subshell, and fails if any of them does.
const BATCH: &str =
    r#"'_failed=0; for _job in {} ; do (eval "$_job") || _failed=1; done; exit $_failed'"#;

pub(super) struct Parallel;

/// Whether and how the logged commands can be run again.
#[derive(Debug, Clone)]
pub(in crate::base::formats::log) struct Commands {
    /// Under `--pipe`, each command read a block of standard input, which the log does not hold.
    are_piped: bool,
    /// Whether the log has every job of one run.
    are_all: bool,
    /// Why no shell command can take them from the file.
    obstacle: Option<&'static str>,
    /// Whether a command has a newline, which GNU parallel logs as a NUL byte.
    has_newlines: bool,
}

impl Tool for Parallel {
    fn title(&self) -> &'static str {
        "a GNU parallel job log"
    }

    fn fuller_log(&self) -> &'static str {
        "`--joblog FILE`, and without `--retries`, which logs only a job's last attempt"
    }

    fn writes(&self, headings: &[&str]) -> bool {
        count_of(headings, &["Seq", "JobRuntime"]) == 2
    }

    fn unquoted(&self) -> Option<(char, &'static [&'static str])> {
        Some(('\t', &["Command"]))
    }

    fn unit(&self) -> Option<Unit> {
        Some(SECONDS)
    }

    fn choose_columns(&self, table: &Table, headings: &Headings, columns: &mut Columns) {
        (columns.time, columns.sequence) = (table.find("JobRuntime"), headings.named(&["seq"]));
    }

    fn complete(&self, rows: &Rows, log: &mut Log) {
        let is_untouched =
            rows.table.source().text().strip_prefix(HEADER).is_some_and(|it| it.starts_with('\n'));
        if is_untouched {
            // A cell is trimmed, and a command may end in a quoted space.
            for (&row, entry) in rows.kept.iter().zip(&mut log.entries) {
                let command = rows.table.line(row).splitn(9, '\t').nth(8).unwrap_or_default();
                command.clone_into(&mut entry.task);
            }
        }
        let mut jobs: Vec<_> = log.entries.iter().map(|it| (it.sequence, &*it.task)).collect();
        jobs.sort_unstable();
        jobs.dedup();
        let is_mixed = jobs.windows(2).any(|pair| pair[0].0 == pair[1].0);
        log.missing =
            jobs.last().and_then(|job| job.0).unwrap_or(0).saturating_sub(jobs.len() as u64);
        let send = rows.table.find("Send");
        let is_remote = log.workers.list.iter().any(|host| host != LOCAL);
        let are_piped =
            !is_remote && rows.kept.iter().any(|&row| !["", "0"].contains(&rows.cell(row, send)));
        let obstacle = if is_remote {
            Some("the jobs ran on other hosts, and the log lacks the options for that")
        } else {
            (!is_untouched || log.name == "standard input")
                .then_some("that takes the job log as a file, just as GNU parallel wrote it")
        };
        let are_all = log.missing == 0 && !is_mixed;
        let has_newlines = log.entries.iter().any(|entry| entry.task.contains('\0'));
        for entry in log.entries.iter_mut().filter(|_| has_newlines) {
            entry.task = entry.task.replace('\0', "\n");
        }
        log.details = Details::Parallel(Commands { are_piped, are_all, obstacle, has_newlines });
        log.workers
            .list
            .iter_mut()
            .filter(|host| *host == LOCAL)
            .for_each(|it| "local".clone_into(it));
    }

    fn levers(&self, log: &Log) -> &'static [Lever] {
        match log.details {
            Details::Parallel(Commands { are_piped: false, are_all: true, .. }) => {
                &[Lever::Batches, Lever::Order]
            }
            _ => &[],
        }
    }

    fn dispatch_words(&self, log: &Log) -> &'static str {
        match log.details {
            Details::Parallel(Commands { are_piped: true, .. }) => {
                "Under `--pipe` the logged commands cannot be run again, but a larger `--block` would make fewer jobs."
            }
            _ => "Jobs would have to be fewer and larger.",
        }
    }

    fn chunk_words(&self, size: usize) -> String {
        match size {
            1 => "one command in each job".to_owned(),
            _ => format!("{size} commands in each job"),
        }
    }

    fn cap_words(&self, _: &Log, cap: u32) -> String {
        format!("`-j{cap}`")
    }

    fn paste(&self, log: &Log, change: &Change) -> Result<Paste, String> {
        let Details::Parallel(commands) = &log.details else { return Err(String::new()) };
        if let Some(obstacle) = commands.obstacle {
            return Err(obstacle.to_owned());
        }
        // A job that was run again has several rows, and a header counts as job 0.
        let (name, sort) = (shell_word(&log.name), "LC_ALL=C sort -u -k1,1n");
        let read = if log.name.ends_with(".gz") {
            format!("gzip -cd < {name} | {sort}")
        } else {
            format!("{sort} < {name}")
        };
        let mut steps = vec![read, "tail -n +2".to_owned()];
        steps.extend(change.is_longest_first.then(|| "LC_ALL=C sort -s -k4,4nr".to_owned()));
        steps.push("cut -f9-".to_owned());
        let mut run = format!("parallel -j{}", change.cap.unwrap_or(1));
        if commands.has_newlines {
            steps.push(r"tr '\n\0' '\0\n'".to_owned());
            run += " -0";
        }
        run.extend(change.delay_s.map(|delay_s| format!(" --delay {delay_s}")));
        run.extend(change.chunk.filter(|&it| it > 1).map(|size| format!(" -k -N{size} {BATCH}")));
        Ok(Paste {
            place: "In the folder of the run, this runs the logged commands again:",
            text: format!("{} |\n    {run}\n", steps.join(" | ")),
        })
    }
}
