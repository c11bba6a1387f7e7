//! What Slurm's `sacct` prints.

use std::collections::HashMap;
use std::fmt::Write;

use super::{Details, MIB, Paste, Tool, binary_size, count_of};
use crate::base::formats::log::cells::{self, SECONDS, Unit};
use crate::base::formats::log::columns::{Columns, Headings};
use crate::base::formats::log::rows::Rows;
use crate::base::formats::log::{Change, Entry, Lever, Log, Request};
use crate::base::formats::table::Table;
use crate::base::text::printable;
use crate::{Diagnostic, Source};

pub(super) struct Slurm;

/// The job array that all of a log's jobs belong to, with every index from `first` to `last`.
#[derive(Debug, Clone, Copy)]
pub(in crate::base::formats::log) struct Array {
    id: u64,
    first: u64,
    last: u64,
}

impl Tool for Slurm {
    fn title(&self) -> &'static str {
        "sacct output"
    }

    fn fuller_log(&self) -> &'static str {
        "`sacct -P --format=JobID,JobName,User,Submit,Eligible,Start,End,Elapsed,State,NodeList,\
         AllocCPUS,NTasks,TotalCPU,ReqMem,MaxRSS,Timelimit`"
    }

    /// Any table could have `job_id` and `elapsed`, so require Slurm's exact spelling, or most of
    /// its usual columns.
    fn writes(&self, headings: &[&str]) -> bool {
        let own = ["JobID", "JobIDRaw", "JobName", "ElapsedRaw", "AllocCPUS", "NCPUS", "NodeList"];
        let is_own = |heading: &&str| own.iter().any(|name| heading.eq_ignore_ascii_case(name));
        headings.iter().any(is_own) && count_of(headings, &["Elapsed", "ElapsedRaw", "State"]) > 0
            || count_of(headings, &["JobID", "JobName", "Elapsed", "State", "ExitCode"]) >= 4
    }

    fn unquoted(&self) -> Option<(char, &'static [&'static str])> {
        Some(('|', &["SubmitLine", "Constraints", "Comment", "JobName"]))
    }

    fn unit(&self) -> Option<Unit> {
        Some(SECONDS)
    }

    fn choose_columns(&self, _: &Table, headings: &Headings, columns: &mut Columns) {
        columns.task = headings.named(&["jobid", "jobidraw"]);
        columns.time = headings.named(&["elapsedraw", "elapsed"]);
    }

    fn drop_rows(&self, rows: &mut Rows, log: &mut Log) {
        let Rows { table, columns, .. } = *rows;
        let cell = |row, column: Option<usize>| column.map_or("", |it| table.cell(row, it));
        let steps = steps(table, columns);
        rows.drop_if(log, "for steps within a job", |row| steps[row]);
        let (state, mut pending) = (table.find("State"), 0);
        let ids = rows.kept.iter().map(|&row| cell(row, columns.task));
        log.details = whole_array(ids).map_or(Details::None, Details::Slurm);
        log.is_capped = is_throttled(rows);
        rows.drop_if(log, "for jobs that never started", |row| {
            let is_pending = cell(row, state) == "PENDING";
            if is_pending {
                let ranges = indices(cell(row, columns.task)).map(|(_, ranges)| ranges);
                pending +=
                    ranges.map_or(1, |it| it.iter().map(|(first, last)| last - first + 1).sum());
            }
            is_pending
                || ["None", "Unknown"].contains(&cell(row, columns.start))
                || cell(row, columns.worker).starts_with("None assigned")
        });
        log.pending = pending;
    }

    fn complete(&self, rows: &Rows, log: &mut Log) {
        let find = |heading| rows.table.find(heading);
        let (cpu_time, limit, ranks) = (find("TotalCPU"), find("Timelimit"), find("NTasks"));
        let nodes = find("NNodes").or(find("AllocNodes"));
        let steps = steps(rows.table, rows.columns);
        for (&row, entry) in rows.kept.iter().zip(&mut log.entries) {
            let time_s = |column| cells::duration(rows.cell(row, column), SECONDS).ok();
            entry.limit_s = time_s(limit).map(|limit_s| limit_s as f32);
            let asked = rows.cell(row, rows.columns.memory);
            entry.memory_bytes =
                cells::memory(asked, MIB, entry.cores.unwrap_or(1)).filter(|&it| it > 0.0);
            let own_steps = || (row + 1..steps.len()).take_while(|&step| steps[step]);
            // `MaxRSS` is that of one process, and `--cpus-per-task` is for one too.
            let is_several = |row, column| cells::count(rows.cell(row, column)) > Some(1);
            let is_parallel = rows.cell(row, rows.columns.worker).contains(['[', ','])
                || is_several(row, nodes)
                || own_steps().any(|step| is_several(step, ranks));
            if is_parallel {
                entry.used_bytes = None;
                continue;
            }
            // Slurm gives 0 when it gathers no usage.
            let cpu_s = time_s(cpu_time).filter(|&cpu_s| cpu_s > 0.0 && entry.seconds > 0.0);
            entry.used_cores = cpu_s.map(|cpu_s| cpu_s / entry.seconds);
            add_peak_of_steps(
                entry,
                own_steps().map(|step| rows.cell(step, rows.columns.used_memory)),
            );
        }
    }

    fn levers(&self, _: &Log) -> &'static [Lever] {
        &[Lever::Requests, Lever::TimeLimit, Lever::Batches]
    }

    fn cap_words(&self, log: &Log, cap: u32) -> String {
        match log.is_capped {
            true => format!("the array's `%{cap}`"),
            false => format!("a cap, such as `%{cap}` on `--array`, or a limit on the account"),
        }
    }

    fn order_words(&self) -> &'static str {
        "It would start sooner if it were submitted first, or had the lowest index of its array."
    }

    fn paste(&self, log: &Log, change: &Change) -> Result<Paste, String> {
        let mut text = String::new();
        for request in &change.requests {
            if log.types.list.len() > 1 {
                _ = writeln!(text, "# For the jobs called {}", printable(&request.kind));
            }
            text += &directives(request, memory_to_keep(log, request));
        }
        let size = change.chunk.filter(|&size| size > 1);
        if size.is_some() || change.cap.is_some() {
            let Details::Slurm(Array { id, first, last }) = log.details else {
                return Err("the jobs are not one array of consecutive indices".to_owned());
            };
            let step = size.map(|size| format!(":{size}")).unwrap_or_default();
            let cap = change.cap.map(|cap| format!("%{cap}")).unwrap_or_default();
            _ = writeln!(text, "#SBATCH --array={first}-{last}{step}{cap}");
            if let Some(cap) = change.cap.filter(|_| log.pending > 0) {
                _ = writeln!(
                    text,
                    "# For the jobs that wait now: scontrol update JobId={id} ArrayTaskThrottle={cap}"
                );
            }
            text.extend(size.map(|size| packing(size, last)));
        }
        let place = if change
            .requests
            .iter()
            .any(|it| it.cores.is_some() || it.memory_bytes.is_some())
        {
            "Put this in the job script, below its own #SBATCH lines, and remove any --ntasks and \
             --mem-per-cpu:"
        } else {
            "Put this in the job script, below its own #SBATCH lines:"
        };
        Ok(Paste { place, text })
    }
}

/// The memory to request explicitly when cores are cut, since Slurm may have allocated it per core.
fn memory_to_keep(log: &Log, request: &Request) -> Option<f64> {
    request.cores?;
    let name = |entry: &Entry| log.type_name(entry.kind.map_or(usize::MAX, |kind| kind as usize));
    let own = log.entries.iter().filter(|entry| name(entry) == request.kind);
    own.filter_map(|entry| entry.memory_bytes).reduce(f64::max)
}

fn directives(request: &Request, kept_bytes: Option<f64>) -> String {
    let cores = request.cores.map(|cores| format!("--cpus-per-task={cores}"));
    let memory = request
        .memory_bytes
        .or(kept_bytes)
        .map(binary_size)
        .map(|(size, unit)| format!("--mem={size}{unit}"));
    let time = request.time_s.map(|time_s| {
        let minutes = (time_s / 60.0).ceil() as u64;
        format!("--time={:02}:{:02}:00", minutes / 60, minutes % 60)
    });
    [cores, memory, time].into_iter().flatten().map(|flag| format!("#SBATCH {flag}\n")).collect()
}

/// Makes a job script run itself for `size` indices in turn.
fn packing(size: usize, last: u64) -> String {
    format!(
        r#"if [ -z "${{PACKED:-}}" ]; then # Each job does {size} indices in turn.
    failed=0
    for index in $(seq "$SLURM_ARRAY_TASK_ID" $((SLURM_ARRAY_TASK_ID + {more}))); do
        [ "$index" -gt {last} ] || PACKED=1 SLURM_ARRAY_TASK_ID=$index "$0" "$@" || failed=1
    done
    exit $failed
fi
"#,
        more = size - 1
    )
}

/// By row, whether it is a step within the job above it. Where a long id is cut short before its
/// dot, a step still shows by its name, by having no partition, or by repeating its job's id.
fn steps(table: &Table, columns: &Columns) -> Vec<bool> {
    let cell = |row, column: Option<usize>| column.map_or("", |it| table.cell(row, it));
    let (partition, mut job) = (table.find("Partition"), "");
    let is_step = |row| {
        let id = cell(row, columns.task);
        let is_step = match id.strip_suffix('+') {
            _ if id.contains('.') => true,
            None if !id.is_empty() => false,
            kept => {
                kept == Some(job)
                    || ["batch", "extern"].contains(&cell(row, columns.kind))
                    || partition.is_some() && cell(row, partition).is_empty()
            }
        };
        job = if is_step { job } else { id };
        is_step
    };
    (0..table.len()).map(is_step).collect()
}

/// Takes a job's memory peak as the sum of its two largest steps, since the batch script runs
/// alongside the others.
fn add_peak_of_steps<'c>(entry: &mut Entry, peaks: impl Iterator<Item = &'c str>) {
    let peaks = peaks.filter_map(|cell| cells::memory(cell, 1.0, 1));
    let (largest, next) =
        peaks.fold((0.0_f64, 0.0_f64), |(a, b), it| (a.max(it), b.max(a.min(it))));
    entry.used_bytes = entry.used_bytes.or(Some(largest + next)).filter(|&bytes| bytes > 0.0);
}

/// The array of an id such as `701_3` or `701_[10-99%2]`, and its first and last indices.
fn indices(id: &str) -> Option<(&str, Vec<(u64, u64)>)> {
    let (array, list) = id.split_once('_')?;
    let list = list.strip_prefix('[').map_or(Some(list), |list| list.strip_suffix(']'))?;
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        (first <= last).then_some((first.into(), last.into()))
    };
    Some((array, list.split('%').next()?.split(',').map(range).collect::<Option<_>>()?))
}

fn whole_array<'i>(ids: impl Iterator<Item = &'i str>) -> Option<Array> {
    let (mut only, mut ranges) = (None, Vec::new());
    for id in ids {
        let (array, more) = indices(id)?;
        (*only.get_or_insert(array) == array).then(|| ranges.extend(more))?;
    }
    ranges.sort_unstable();
    let whole = Array { id: only?.parse().ok()?, first: ranges.first()?.0, last: ranges.last()?.1 };
    ranges.windows(2).all(|pair| pair[1].0 <= pair[0].1 + 1).then_some(whole)
}

/// Whether an array has a `%N`. Its pending jobs show that, and so does `Eligible`: the jobs that
/// it holds back become eligible one by one, and the others all at once.
fn is_throttled(rows: &Rows) -> bool {
    let id = |row| rows.cell(row, rows.columns.task);
    let (eligible, mut firsts) = (rows.table.find("Eligible"), HashMap::new());
    let mut is_held_back = |row| {
        let (array, _) = id(row).split_once('_')?;
        let eligible_s = cells::date(rows.cell(row, eligible), None)?;
        Some(eligible_s > *firsts.entry(array).or_insert(eligible_s) + 1.0)
    };
    let held_back = rows.kept.iter().filter(|&&row| is_held_back(row) == Some(true)).count();
    rows.kept.iter().any(|&row| id(row).contains('%')) || 2 * held_back >= rows.kept.len().max(4)
}

/// Refuses the output of `sacct --noheader`, whose columns could be any.
pub(in crate::base::formats::log) fn require_header(
    source: &Source,
    text: &str,
) -> Result<(), Diagnostic> {
    const STATES: [&str; 6] = ["COMPLETED", "FAILED", "TIMEOUT", "CANCELLED", "RUNNING", "PENDING"];
    let line = text.lines().next().unwrap_or_default();
    let mut cells = line.split(['|', ' ']);
    let is_id = |cell: &str| cell.split('_').all(|part| part.parse::<u64>().is_ok());
    if cells.next().is_some_and(is_id) && cells.any(|cell| STATES.contains(&cell)) {
        let help = "run sacct again without `-n` or `--noheader`";
        return Err(source
            .error_in(line, "this looks like sacct output with no header")
            .help(help));
    }
    Ok(())
}
