//! Snakemake's benchmark files, and the log of a run that it keeps in `.snakemake/log`.

use std::collections::HashMap;
use std::fmt::Write;

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::{Details, Format, MIB, Paste, Tool, count_of};
use crate::base::formats::log::cells::{self, SECONDS, Unit};
use crate::base::formats::log::columns::{Columns, Headings};
use crate::base::formats::log::rows::{self, Rows};
use crate::base::formats::log::{Change, Entry, Lever, Log, Mark, Outcome, ReadOptions, daylight};
use crate::base::formats::table::Table;
use crate::{Diagnostic, Source};

const NEW_RUN: &str = "Building DAG of jobs";

pub(super) struct Snakemake {
    pub(super) is_run_log: bool,
}

impl Tool for Snakemake {
    fn title(&self) -> &'static str {
        if self.is_run_log { "a Snakemake log" } else { "Snakemake benchmarks" }
    }

    fn fuller_log(&self) -> &'static str {
        "a `benchmark:` in each rule, and give both that folder and the run's file in `.snakemake/log`"
    }

    fn writes(&self, headings: &[&str]) -> bool {
        count_of(headings, &["s", "h:m:s"]) == 2
    }

    fn unit(&self) -> Option<Unit> {
        Some(SECONDS)
    }

    fn choose_columns(&self, table: &Table, _: &Headings, columns: &mut Columns) {
        (columns.time, columns.task) = (table.find("s"), table.find("wildcards"));
    }

    fn complete(&self, rows: &Rows, log: &mut Log) {
        let find = |heading| rows.table.find(heading);
        let (cpu_time, load, resources) = (find("cpu_time"), find("mean_load"), find("resources"));
        for (&row, entry) in rows.kept.iter().zip(&mut log.entries) {
            let number = |column| {
                rows.cell(row, column).parse::<f64>().ok().filter(|it| (0.0..1e15).contains(it))
            };
            let by_time =
                number(cpu_time).filter(|_| entry.seconds > 0.0).map(|it| it / entry.seconds);
            entry.used_cores = by_time.or(number(load).map(|percent| percent / 100.0));
            entry.used_bytes = entry.used_bytes.map(|mebibytes| mebibytes * MIB);
            entry.memory_bytes = memory_in(rows.cell(row, resources));
        }
    }

    fn levers(&self, _: &Log) -> &'static [Lever] {
        &[Lever::Requests, Lever::CriticalPath]
    }

    fn kilo(&self) -> f64 {
        1000.0
    }

    fn cap_words(&self, _: &Log, _: u32) -> String {
        "a cap, such as `--jobs` or a resource in `--resources`".to_owned()
    }

    fn order_words(&self) -> &'static str {
        "It would start sooner with `--prioritize` on its output, or a `priority` on its rule."
    }

    fn paste(&self, _: &Log, change: &Change) -> Result<Paste, String> {
        // JSON's strings are YAML's too.
        let key = |rule: &str| match rule.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        {
            true => rule.to_owned(),
            false => serde_json::Value::from(rule).to_string(),
        };
        let (mut threads, mut resources) = (String::new(), String::new());
        for request in &change.requests {
            let rule = key(&request.kind);
            threads.extend(request.cores.map(|cores| format!("  {rule}: {cores}\n")));
            resources.extend(request.memory_bytes.map(|bytes| {
                format!("  {rule}:\n    mem_mb: attempt * {}\n", (bytes / 1e6).ceil())
            }));
        }
        let mut text = String::new();
        for (setting, rules) in [("set-threads", threads), ("set-resources", resources)] {
            if !rules.is_empty() {
                _ = write!(text, "{setting}:\n{rules}");
            }
        }
        text += if change.follows_critical_path { "scheduler: gridsched\n" } else { "" };
        Ok(Paste {
            place: "Save this as `faster/config.yaml`, and run with `--profile faster`:",
            text,
        })
    }
}

/// The bytes of `mem_mb` in a list of resources, however Snakemake prints that.
fn memory_in(resources: &str) -> Option<f64> {
    let (_, rest) = resources.rsplit_once("mem_mb")?;
    let rest = rest.trim_start_matches(['\'', '"', '=', ':', ',', ' ']);
    let megabytes: u32 = rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
    Some(f64::from(megabytes) * 1e6).filter(|&bytes| bytes > 0.0)
}

pub(crate) fn is_benchmark(text: &str) -> bool {
    text.lines().take(20).any(|line| line.contains("h:m:s"))
}

fn stem(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// Adds the job of one file in a folder of benchmarks.
pub(in crate::base::formats::log) fn add_benchmark(
    path: &str,
    file: &Source,
    options: &ReadOptions,
    log: &mut Log,
) -> Result<(), Diagnostic> {
    log.format = Format::Snakemake;
    let mut job = Log::default();
    rows::read(file, options, &mut job)?;
    job.remarks.into_iter().for_each(|remark| log.remark(remark));
    job.left_out.iter().for_each(|(reason, rows)| log.leave_out(*rows, reason));
    let Some(first) = job.entries.first() else { return Ok(()) };
    if job.entries.len() > 1 {
        log.remark("a job that was repeated counts once, with its mean time");
    }
    let seconds = job.entries.iter().map(|entry| entry.seconds).sum::<f64>();
    log.entries.push(Entry {
        task: stem(path).to_owned(),
        kind: job.types.list.first().and_then(|rule| log.types.number(rule)),
        seconds: seconds / job.entries.len() as f64,
        used_bytes: job.entries.iter().filter_map(|entry| entry.used_bytes).reduce(f64::max),
        ..first.clone()
    });
    Ok(())
}

/// Adds the usage measured in `benchmarks` to the jobs of a run's log.
pub(crate) fn add_usage(log: &mut Log, benchmarks: &Log) {
    let Details::Snakemake(paths) = &log.details else { return };
    let by_path: HashMap<_, _> = benchmarks.entries.iter().map(|it| (&*it.task, it)).collect();
    // The folder's own name is not part of the paths within it.
    let find = |path: &str| {
        let tails = std::iter::successors(Some(stem(path)), |path| Some(path.split_once('/')?.1));
        tails.filter_map(|tail| by_path.get(tail)).next().copied()
    };
    let by_job: HashMap<_, _> =
        paths.iter().filter_map(|(job, path)| Some((*job, find(path)?))).collect();
    for entry in log.entries.iter_mut().filter(|entry| !entry.has_failed()) {
        if let Some(measured) = entry.sequence.and_then(|job| by_job.get(&job)) {
            (entry.used_cores, entry.used_bytes) = (measured.used_cores, measured.used_bytes);
        }
    }
    if by_job.is_empty() {
        log.remark(format!("none of its jobs has a benchmark in {}", benchmarks.name));
    }
}

pub(in crate::base::formats::log) fn is_run_log(text: &str) -> bool {
    let is_own =
        |line: &str| line.starts_with(NEW_RUN) || line.trim_end() == "Select jobs to execute...";
    text.lines().take(200).any(is_own)
}

/// The time of a line such as `[Mon Mar  3 09:00:00 2025]`.
fn stamp_s(line: &str) -> Option<f64> {
    let (stamp, _) = line.strip_prefix('[')?.split_once(']')?;
    let stamp = Vec::from_iter(stamp.split_whitespace().skip(1)).join(" ");
    let date = DateTime::strptime("%b %d %H:%M:%S %Y", stamp).ok()?;
    Some(Offset::UTC.to_timestamp(date).ok()?.as_second() as f64)
}

/// The lines of the log about one attempt, parsed.
#[derive(Default)]
struct Block<'t> {
    rule: &'t str,
    id: Option<u64>,
    wildcards: &'t str,
    threads: Option<u32>,
    memory_bytes: Option<f64>,
    benchmark: Option<&'t str>,
    inputs: Vec<&'t str>,
    outputs: Vec<&'t str>,
    restarts: u32,
    /// Indices into the log's list of timestamps.
    start: usize,
    end: Option<(usize, Outcome)>,
}

impl<'t> Block<'t> {
    fn set(&mut self, key: &str, value: &'t str) {
        match key {
            "jobid" => self.id = value.parse().ok(),
            "wildcards" => self.wildcards = value,
            "threads" => self.threads = value.parse().ok().filter(|&threads| threads > 0),
            "resources" => self.memory_bytes = memory_in(value),
            "benchmark" => self.benchmark = Some(value),
            "input" | "Input files updated by another job" => self.inputs.extend(value.split(", ")),
            "output" | "Missing output files" => self.outputs.extend(value.split(", ")),
            // A rule with a `message` shows its files only here.
            "Reason" => value
                .split("; ")
                .filter_map(|it| it.split_once(": "))
                .filter(|it| it.0 != "Reason")
                .for_each(|it| self.set(it.0, it.1)),
            _ => {}
        }
    }
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// The attempts in a log, and its times in order.
fn blocks<'t>(text: &'t str, log: &mut Log) -> (Vec<Block<'t>>, Vec<Option<f64>>) {
    /// What the indented lines belong to.
    #[derive(PartialEq)]
    enum Within {
        Job,
        Error,
        Nothing,
    }
    let (mut blocks, mut times) = (Vec::<Block>::new(), Vec::new());
    let (mut running, mut within, mut runs) = (HashMap::new(), Within::Nothing, 0_u32);
    for line in text.lines().map(str::trim) {
        if let Some(time_s) = stamp_s(line) {
            times.push(Some(time_s));
            within = Within::Nothing;
            continue;
        }
        let (key, value) = line.split_once(": ").unwrap_or((line, ""));
        let heading = line.strip_suffix(':').and_then(|it| it.split_once(' '));
        let now = times.len().checked_sub(1);
        let begin = |rule| Block {
            rule,
            start: now.unwrap_or(0),
            restarts: runs.saturating_sub(1),
            ..Block::default()
        };
        let finished =
            ["Finished jobid: ", "Finished job "].iter().find_map(|it| line.strip_prefix(it));
        let mut end = |id: &str, outcome| {
            let place: usize = running.remove(&leading_number(id)?)?;
            blocks[place].end = Some((now?, outcome));
            Some(place)
        };
        match (heading, key) {
            _ if line.starts_with(NEW_RUN) => {
                runs += 1;
                running.clear();
            }
            (Some(("Error", _)), _) => within = Within::Error,
            (_, "jobid") if within == Within::Error => _ = end(value, Outcome::Failed),
            _ if finished.is_some() => {
                let place = end(finished.unwrap_or_default(), Outcome::Succeeded);
                if let Some((place, (_, rule))) = place.zip(line.split_once("(Rule: ")) {
                    blocks[place].rule = rule.trim_end_matches(')');
                }
            }
            (_, "Provided cores") => {
                log.cores = leading_number(value).and_then(|it| it.try_into().ok())
            }
            (_, "Provided resources") => log.memory_bytes = memory_in(value),
            (_, "Provided remote nodes" | "Provided cluster nodes") => {
                log.remark(
                    "its jobs ran on a cluster, so their times include the wait in its queue",
                );
            }
            _ if now.is_none() => {}
            (Some(("rule" | "localrule" | "checkpoint" | "localcheckpoint", rule)), _) => {
                // Snakemake omits `threads` when it is 1.
                blocks.push(Block { threads: Some(1), ..begin(rule) });
                within = Within::Job;
            }
            _ if within == Within::Nothing && key.starts_with("Job ") => {
                if let Some(id) = leading_number(&key["Job ".len()..]) {
                    log.remark("a rule with a `message` does not log its threads, so its jobs count as one core");
                    running.insert(id, blocks.len());
                    blocks.push(Block { id: Some(id), ..begin("") });
                    within = Within::Job;
                }
            }
            _ if within == Within::Job => {
                let place = blocks.len() - 1;
                blocks[place].set(key, value);
                running.extend(blocks[place].id.map(|id| (id, place)));
            }
            _ => {}
        }
    }
    (blocks, times)
}

pub(in crate::base::formats::log) fn read_run_log(text: &str, log: &mut Log) {
    log.format = Format::SnakemakeLog;
    log.remark("read as a Snakemake log, whose times are in whole seconds");
    let (blocks, mut times) = blocks(text, log);
    let rows = Vec::from_iter(0..times.len());
    daylight::undo_changes([&mut Vec::new(), &mut times, &mut Vec::new()], &rows, None, log);
    let time_s = |place: usize| times[place].unwrap_or(0.0);
    // Job ids restart with each run, and a retry keeps its job's id.
    let job = |block: &Block| u64::from(block.restarts) << 32 | block.id.unwrap_or(0) & 0xffff_ffff;
    let last_times: HashMap<_, _> =
        blocks.iter().map(|it| (it.restarts, it.end.map_or(it.start, |end| end.0))).collect();
    let (mut makers, mut dependencies, mut benchmarks) = (HashMap::new(), Vec::new(), Vec::new());
    for block in &blocks {
        let parents = block.inputs.iter().filter_map(|file| makers.get(file).copied());
        dependencies.extend(parents.filter(|&it| it != job(block)).map(|it| (it, job(block))));
        makers.extend(block.outputs.iter().map(|&file| (file, job(block))));
        benchmarks.extend(block.benchmark.map(|path| (job(block), path.to_owned())));
        let (end, outcome) = block.end.unwrap_or((last_times[&block.restarts], Outcome::Stopped));
        log.entries.push(Entry {
            task: match (block.rule, block.wildcards) {
                ("", _) => format!("job {}", block.id.unwrap_or(0)),
                (rule, "") => rule.to_owned(),
                (rule, wildcards) => format!("{rule} ({wildcards})"),
            },
            kind: log.types.number(block.rule),
            restarts: block.restarts,
            sequence: Some(job(block)),
            start_s: Some(time_s(block.start)),
            seconds: cells::between(time_s(block.start), time_s(end)).max(0.0),
            cores: block.threads,
            memory_bytes: block.memory_bytes,
            outcome,
            mark: block.end.is_none().then_some(Mark::Unfinished),
            ..Entry::default()
        });
    }
    (log.dependencies, log.details) = (Some(dependencies), Details::Snakemake(benchmarks));
}
