//! The account as sentences.

use super::needs::{lacked_memory, success};
use super::{Account, Part, TaskType};
use crate::base::formats::log::{Entry, Mark};
use crate::study::run::reading::Record;
use crate::study::run::{Fate, MOST_LATENCY_S, Run, Style};
use crate::study::statistics::{count, listed, mean, median, memory, most, percent, quoted, time};

/// A part below this share of the time is not mentioned.
const SMALL: f64 = 0.02;
/// A type with this share of the time is named.
const LARGE: f64 = 0.1;
/// An overhead per task below this is not mentioned.
const LEAST_OVERHEAD_S: f64 = 0.1;

impl Account {
    pub(crate) fn sentences(&self, record: &Record) -> Vec<String> {
        let run = &record.run;
        if run.jobs.is_empty() {
            return vec![format!(
                "All {} are cached, so this run did no work.",
                count(run.cached, "task")
            )];
        }
        let mut sentences = vec![opening(record)];
        if let Some(failures) = failures(run) {
            sentences.insert(usize::from(!matches!(self.lead, Part::Failures(_))), failures);
        }
        sentences.extend(gaps(record));
        sentences.extend(self.split(run));
        let details = self.parts.iter().map(|part| part.0).filter(|&part| {
            !matches!(part, Part::Work(_))
                && (part == self.lead || self.is_notable(|other| other == part))
        });
        sentences.extend(details.filter_map(|part| self.detail(record, part)));
        sentences.extend(self.heaviest(run));
        sentences.extend(usage(run));
        sentences.extend(overhead(run));
        sentences
    }

    /// What the time is spent on, and the share of each, largest first.
    pub(crate) fn shares(&self) -> Vec<(&'static str, f64)> {
        let mut shares: Vec<(&str, f64)> = Vec::new();
        for (part, _) in &self.parts {
            if shares.iter().all(|share| share.0 != part.words()) {
                shares.push((part.words(), self.share(|other| other.words() == part.words())));
            }
        }
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    fn split(&self, run: &Run) -> Option<String> {
        let shares = self.shares().into_iter().filter(|share| share.1 >= SMALL).enumerate();
        let parts = shares.map(|(place, (on, share))| {
            format!("{}{} to {on}", percent(share), if place == 0 { " went" } else { "" })
        });
        let is_shown = run.is_dated || run.style == Style::Suite;
        Some(listed(&Vec::from_iter(parts)))
            .filter(|it| is_shown && !it.is_empty())
            .map(|it| format!("Of the wall time, {it}."))
    }

    fn of_type(&self, kind: u32) -> Option<&TaskType> {
        self.types.iter().find(|it| it.kind == kind)
    }

    fn detail(&self, record: &Record, part: Part) -> Option<String> {
        let run = &record.run;
        let name = |job: u32| {
            let is_chunk = run.jobs[job as usize].entries.len() > 1;
            format!(
                "{}{}",
                if is_chunk { "The chunk " } else { "" },
                quoted(&run.job_name(job as usize))
            )
        };
        Some(match part {
            Part::Requests(kind) => {
                let (own, need) = (self.of_type(kind)?, &self.needs[kind as usize]);
                let bytes = |bytes| memory(bytes, run.log.kilo());
                let cores = need.cores.and(own.cores.zip(own.used_cores));
                let size = need.memory_bytes.and(own.memory_bytes.zip(own.used_memory_bytes));
                let cores = cores.map(|(asked, used)| format!("{asked} cores and used {}", tenths(used)));
                let size = size.map(|(asked, used)| format!("{} and used at most {}", bytes(asked), bytes(used)));
                let held = Vec::from_iter(cores.into_iter().chain(size)).join(", and ");
                format!("Tasks waited while each {} held {held}.", subject(run, own))
            }
            Part::Retries(kind) => retries(run, self.of_type(kind)?),
            // The sentence on this task's late start already gives its run time.
            Part::Straggler(job) if self.lead == Part::Order(job) || self.is_notable(|it| it == Part::Order(job)) => return None,
            Part::Straggler(job) => {
                format!("{} alone took {}.", name(job), time(run.jobs[job as usize].seconds()))
            }
            Part::Group(kind) => {
                let held_s = run.jobs.iter().filter(|it| it.kind == kind).map(|it| it.seconds()).sum();
                let name = quoted(&self.of_type(kind)?.name);
                format!("The tests of {name} take {} in turn, as long as the run: they seem to have shared one worker.", time(held_s))
            }
            Part::Order(job) => {
                let (wait, seconds) = (record.waits.as_ref()?.jobs[job as usize], run.jobs[job as usize].seconds());
                let waited = time(wait.room_s - wait.ready_s);
                format!("{} took {}, and waited {waited} behind shorter ones.", name(job), time(seconds))
            }
            Part::Limit => {
                let waits = record.waits.as_ref()?;
                let capped = self.types.iter().find_map(|it| Some((it, waits.type_caps[it.kind as usize]?)));
                let (cap, of) = match (waits.capacity.cap(), capped) {
                    (Some(cap), _) => (cap, String::new()),
                    (None, Some((own, cap))) => (cap, format!(" of {}", quoted(&own.name))),
                    (None, None) => return None,
                };
                format!("No more than {cap}{of} ran at once, on whichever hosts: that is {}.", run.log.cap_words(cap))
            }
            Part::Queue => {
                let waits_s = || run.jobs.iter().map(|job| job.start_s - job.begin_s());
                let (usual, longest) = (time(median(waits_s())?), time(most(waits_s())));
                format!("A task waited {usual} in the queue in the median, and at most {longest}.")
            }
            Part::Idle if run.has_arrivals() => {
                format!("The last job was submitted {} into the run.", time(most(run.jobs.iter().map(|it| it.begin_s()))))
            }
            Part::Dispatch if run.style == Style::Suite => {
                "That is the time outside the tests, in which the runner and each suite set up.".to_owned()
            }
            Part::Dispatch => {
                let workers = record.workers.as_ref().filter(|_| run.style == Style::Pool)?;
                match workers.delay_s {
                    Some(delay_s) => format!("Jobs started {} apart, as under `--delay {delay_s}`.", time(delay_s)),
                    None => {
                        let cost_s = workers.overhead.serial_s + workers.overhead.parallel_s;
                        let usual = time(median(run.jobs.iter().map(|it| it.seconds()))?);
                        format!("A dispatch took {}, beside {usual} of work in the median.", time(cost_s))
                    }
                }
            }
            Part::Unlogged if run.style == Style::Pool && run.log.missing == 0 => {
                "The gaps between tasks are too long for a dispatch. They may be attempts that have no row.".to_owned()
            }
            _ => return None,
        })
    }

    /// The type with most of the time.
    fn heaviest(&self, run: &Run) -> Option<String> {
        let own = self.types.first().filter(|it| self.types.len() > 1 && it.share >= LARGE)?;
        let mut text = format!(
            "{} has the largest share, {}: {}",
            quoted(&own.name),
            percent(own.share),
            count(own.tasks, noun(run))
        );
        text += &match own.peak.filter(|_| own.tasks > 1) {
            Some(1) => ", one at a time".to_owned(),
            Some(peak) => format!(", up to {peak} at once"),
            None => String::new(),
        };
        text.extend(own.used_cores.map(|cores| {
            format!(", using {} cores{}", tenths(cores), if own.tasks > 1 { " each" } else { "" })
        }));
        Some(text + ".")
    }
}

fn tenths(value: f64) -> String {
    format!("{value:.1}")
}

fn noun(run: &Run) -> &'static str {
    if run.style == Style::Suite { "test" } else { "task" }
}

fn subject(run: &Run, own: &TaskType) -> String {
    if run.log.types.list.get(own.kind as usize).is_some() {
        quoted(&own.name)
    } else {
        "task".to_owned()
    }
}

fn opening(record: &Record) -> String {
    let run = &record.run;
    let mut tasks = count(run.tasks(), noun(run));
    let skipped = run.log.entries.iter().filter(|it| it.mark == Some(Mark::Skipped)).count();
    tasks.extend((skipped > 0).then(|| format!(", {skipped} of them skipped")));
    let Some(wall) = run.wall_s.map(time) else {
        let all = time(run.jobs.iter().map(|job| job.seconds()).sum());
        return format!(
            "The log does not say how long the run took. It has {tasks}, which take {all} in all."
        );
    };
    let at_once = match (record.peak(), run.style) {
        (Some(1), Style::Suite) => ", on one worker".to_owned(),
        (Some(peak), Style::Suite) => {
            let all_s = run.jobs.iter().map(|job| job.seconds()).sum::<f64>()
                + run.log.setup_s.iter().sum::<f64>();
            format!(", which take {} in all, so on at least {peak} workers", time(all_s))
        }
        (Some(peak), Style::Pool) => format!(" on {}", count(peak, "worker")),
        (Some(peak), _) if run.tasks() > 1 => format!(", at most {peak} at once"),
        _ => String::new(),
    };
    let hosts = run.log.workers.list.len();
    let hosts = if hosts > 1 && run.style == Style::Scheduled {
        format!(", on {hosts} hosts")
    } else {
        String::new()
    };
    format!("The run took {wall}: {tasks}{at_once}{hosts}.")
}

/// Sentences on what the log holds or lacks that the wall time does not count.
fn gaps(record: &Record) -> Vec<String> {
    let run = &record.run;
    let (sittings, log) = (run.sittings.resumed_s.len() + 1, &run.log);
    let running = log.entries.iter().filter(|it| it.mark == Some(Mark::Unfinished)).count();
    let sentences = [
        (sittings > 1).then(|| {
            format!(
                "It had {sittings} sittings; the {} between them are not counted.",
                time(run.sittings.paused_s)
            )
        }),
        (run.cached > 0).then(|| {
            format!("It leaves out {} that came from the cache.", count(run.cached, "task"))
        }),
        (log.pending > 0 || running > 0).then(|| {
            format!(
                "It was not over: {running} had not ended, and {} had not started.",
                log.pending
            )
        }),
        (log.missing > 0).then(|| {
            format!(
                "The numbering shows {} with no row, which may have run in the gaps.",
                count(log.missing, "job")
            )
        }),
    ];
    sentences.into_iter().flatten().collect()
}

fn failures(run: &Run) -> Option<String> {
    let entries = || run.log.entries.iter().zip(&run.fates);
    let failed: Vec<&Entry> =
        entries().filter(|(_, fate)| **fate == Fate::Failed).map(|(entry, _)| entry).collect();
    let repeated = run.fates.len() - run.tasks();
    let repeats =
        (repeated > 0).then(|| format!("{} had to be repeated", count(repeated, "attempt")));
    if failed.is_empty() {
        return repeats.map(|repeats| repeats + ".");
    }
    let are_all = |mark| failed.iter().all(|it| it.mark == Some(mark));
    let how = match failed.iter().all(|it| it.outcome == crate::base::formats::log::Outcome::Failed)
    {
        _ if are_all(Mark::TimedOut) => "hit the time limit",
        _ if are_all(Mark::OutOfMemory) => "ran out of memory or were killed",
        true => "failed",
        false => "failed or were stopped",
    };
    let all = count(run.tasks(), noun(run));
    let mut text = match failed.len() {
        length if length == run.tasks() && length > 1 => format!("All {all} {how}"),
        length => {
            let lost = time(failed.iter().map(|it| it.hold_s()).sum());
            format!(
                "{length} of {all} {how}, with {lost} of the {} that all ran",
                time(run.log.entries.iter().map(Entry::hold_s).sum())
            )
        }
    };
    text.extend(repeats.map(|repeats| format!(", and {repeats}")));
    Some(text + ".")
}

fn retries(run: &Run, own: &TaskType) -> String {
    let is_own = |&it: &usize| run.log.entries[it].kind.is_none_or(|kind| kind == own.kind);
    let repeated = || {
        (0..run.fates.len()).filter(is_own).filter(|&it| matches!(run.fates[it], Fate::Repeated(_)))
    };
    let attempts = format!("{} of {}", count(repeated().count(), "attempt"), subject(run, own));
    let sizes = |it: usize| run.log.entries[it].memory_bytes.zip(success(run, it)?.memory_bytes);
    match repeated().filter(|&it| lacked_memory(run, it)).find_map(sizes) {
        Some((before, after)) => {
            let [before, after] = [before, after].map(|bytes| memory(bytes, run.log.kilo()));
            format!("{attempts} failed; tasks were killed at {before} and passed at {after}.")
        }
        None => format!("{attempts} failed and were repeated."),
    }
}

/// The share of all requested cores and memory that was used, over time.
fn usage(run: &Run) -> Option<String> {
    let share = |pair: fn(&Entry) -> Option<(f64, f64)>, what: &str| {
        let pairs =
            run.log.entries.iter().filter_map(|it| {
                pair(it).map(|(used, asked)| (used * it.seconds, asked * it.seconds))
            });
        let (used, asked) = pairs.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        (asked > 0.0).then(|| format!("{} of the {what}", percent(used / asked)))
    };
    let cores = share(|it| it.used_cores.zip(it.cores.map(f64::from)), "cores");
    let memory = share(|it| it.used_bytes.zip(it.memory_bytes), "memory");
    let parts = Vec::from_iter(cores.into_iter().chain(memory));
    (!parts.is_empty())
        .then(|| format!("Of all that tasks asked for, they used {}.", listed(&parts)))
}

/// Sentences on the overhead per task, if the engine logs both submission times and run times.
fn overhead(run: &Run) -> Vec<String> {
    let mut sentences = Vec::new();
    if run.style != Style::Scheduled || !run.is_dated {
        return sentences;
    }
    let (entries, wall_s) = (&run.log.entries, run.wall_s.unwrap_or(0.0));
    let around_s: Vec<_> = match entries.iter().any(|it| it.held_s.is_some()) {
        true => entries.iter().map(|it| (it.hold_s() - it.seconds).max(0.0)).collect(),
        false if run.log.format == crate::base::formats::log::Format::Nextflow => {
            run.jobs.iter().map(|job| job.start_s - job.begin_s()).collect()
        }
        false => Vec::new(),
    };
    let is_held = entries.iter().any(|it| it.held_s.is_some());
    if let Some((mean_s, usual_s)) =
        mean(around_s.iter().copied()).zip(median(around_s)).filter(|it| it.0 >= LEAST_OVERHEAD_S)
    {
        let usual = if (usual_s / mean_s - 1.0).abs() > 0.25 {
            format!(" in the mean, and {} in the median", time(usual_s))
        } else {
            String::new()
        };
        let lies = if is_held {
            "Between its start and its end"
        } else {
            "From its submission to its end"
        };
        sentences
            .push(format!("{lies}, a task spent {} outside its run time{usual}.", time(mean_s)));
    }
    let mut spans: Vec<_> = run.jobs.iter().map(|job| (job.begin_s(), job.end_s)).collect();
    spans.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (idle_s, _) = spans.iter().fold((0.0, 0.0_f64), |(idle_s, until_s), span| {
        (idle_s + (span.0 - until_s).max(0.0), until_s.max(span.1))
    });
    if idle_s > (SMALL * wall_s).max(MOST_LATENCY_S) {
        sentences.push(format!("For {}, nothing ran and nothing waited.", time(idle_s)));
    }
    sentences
}
