//! The hosts and the cap that a run's tasks waited for, as far as its log shows them.
//!
//! A log shows no more than what was in use at once. That peak is a host's capacity only if tasks
//! waited for it: the hosts were full together, or starts follow closely on ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::peak::peak;
use super::{Job, MOST_LATENCY_S, Run, Style};
use crate::base::formats::log::Format;

/// Hosts were full together if the whole run's peak is this share of the sum of theirs.
const TOGETHER: f64 = 0.75;
/// A start follows an end closely if the gap is at most this share of the job's time.
const PROMPT: f64 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Host {
    /// Infinite where there is no limit, like `memory_bytes`.
    pub(crate) cores: f64,
    pub(crate) memory_bytes: f64,
    /// When it ran its first task, if tasks were already waiting then: it joined late.
    pub(crate) from_s: f64,
}

impl Host {
    const UNLIMITED: Self = Self { cores: f64::INFINITY, memory_bytes: f64::INFINITY, from_s: 0.0 };
}

/// What kept more tasks from running at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bound {
    /// The hosts' cores or memory.
    Hosts,
    /// A cap of [`Capacity::peak`] tasks, on whichever hosts.
    Cap,
    /// Nothing within the run: an outside queue decided when tasks started.
    Outside,
}

#[derive(Debug)]
pub(crate) struct Capacity {
    /// By [`Job::host`]. If the hosts were never full together, a single host stands for all.
    pub(crate) hosts: Vec<Host>,
    pub(crate) bound: Bound,
    /// The most tasks at once.
    pub(crate) peak: u32,
    /// Whether the tool or the user states the cores, so that the hosts cannot have been larger.
    pub(crate) is_stated: bool,
    /// By job: since when there had been room for it.
    pub(crate) room_s: Vec<f64>,
}

impl Capacity {
    /// `cores` is the number of cores that the user states.
    pub(crate) fn of(run: &Run, cores: Option<u32>) -> Self {
        let order = by_start(run);
        let jobs =
            |members: &[u32]| Vec::from_iter(members.iter().map(|&it| &run.jobs[it as usize]));
        let count = peak(run.jobs.iter(), run.rounding_s, |_| 1).max(1);
        let whole = host_of(run, &jobs(&order), Some(count));
        let cores = cores.filter(|_| run.style != Style::Pool).or(run.log.cores);
        let finish = |hosts, bound, room_s| Self {
            hosts,
            bound,
            peak: count as u32,
            is_stated: cores.is_some(),
            room_s,
        };
        let mut room_s = vec![0.0; run.jobs.len()];
        if let Some(cores) = cores {
            // On one machine, Snakemake limits memory only if it is given a limit.
            let unstated = if run.log.format == Format::SnakemakeLog {
                f64::INFINITY
            } else {
                whole.memory_bytes
            };
            let memory_bytes =
                run.log.memory_bytes.map_or(unstated, |it| it.max(whole.memory_bytes));
            let host = Host { cores: whole.cores.max(cores.into()), memory_bytes, ..whole };
            find_room(run, &order, host, needs, &mut room_s);
            return finish(vec![host], Bound::Hosts, room_s);
        }

        let mut members = vec![Vec::new(); run.log.workers.list.len() + 1];
        order.iter().for_each(|&job| members[run.jobs[job as usize].host as usize].push(job));
        let is_one = members.iter().filter(|it| !it.is_empty()).count() == 1;
        let own = |it: &Vec<u32>| {
            if is_one && !it.is_empty() { whole } else { host_of(run, &jobs(it), None) }
        };
        let hosts: Vec<_> = members.iter().map(own).collect();
        let fill = |amount: fn(&Host) -> f64| {
            let sum: f64 = hosts.iter().filter(|it| it.cores > 0.0).map(amount).sum();
            if sum.is_finite() { amount(&whole) / sum } else { 0.0 }
        };
        let are_together = fill(|it| it.cores).max(fill(|it| it.memory_bytes)) >= TOGETHER;
        if run.log.is_capped || !are_together {
            find_room(
                run,
                &order,
                Host { cores: count as f64, ..Host::UNLIMITED },
                one_slot,
                &mut room_s,
            );
            if run.log.is_capped || is_prompt(run, &order, &room_s) {
                return finish(
                    vec![Host { from_s: whole.from_s, ..Host::UNLIMITED }],
                    Bound::Cap,
                    room_s,
                );
            }
        }
        if run.style == Style::Pool || are_together && !run.log.workers.list.is_empty() {
            members
                .iter()
                .zip(&hosts)
                .for_each(|(it, &host)| find_room(run, it, host, needs, &mut room_s));
            return finish(hosts, Bound::Hosts, room_s);
        }
        find_room(run, &order, whole, needs, &mut room_s);
        let bound = if is_prompt(run, &order, &room_s) { Bound::Hosts } else { Bound::Outside };
        finish(vec![whole], bound, room_s)
    }

    pub(crate) fn cap(&self) -> Option<u32> {
        (self.bound == Bound::Cap).then_some(self.peak)
    }
}

/// The jobs in the order of their starts.
pub(crate) fn by_start(run: &Run) -> Vec<u32> {
    let mut order: Vec<_> = run.jobs.iter().map(|job| job.start_s.to_bits()).zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, job)| job).collect()
}

fn needs(job: &Job) -> [f64; 2] {
    [job.cores.into(), job.memory_bytes]
}

pub(super) fn one_slot(_: &Job) -> [f64; 2] {
    [1.0, 0.0]
}

/// A host as large as the peaks of `jobs`, which are in the order of their starts. `count` is their
/// peak, if that is known.
fn host_of(run: &Run, jobs: &[&Job], count: Option<i64>) -> Host {
    let Some(first) = jobs.first() else { return Host { cores: 0.0, ..Host::UNLIMITED } };
    let most = |weight: &dyn Fn(&Job) -> i64| peak(jobs.iter().copied(), run.rounding_s, weight);
    let count = count.unwrap_or_else(|| most(&|_| 1));
    let most =
        |weight: &dyn Fn(&Job) -> i64| match jobs.iter().all(|job| weight(job) == weight(first)) {
            true => count as f64 * weight(first) as f64,
            false => most(weight) as f64,
        };
    let memory_bytes = 1024.0 * most(&|job| (job.memory_bytes / 1024.0).ceil().min(1e12) as i64);
    Host {
        cores: most(&|job| job.cores.into()),
        memory_bytes: if memory_bytes > 0.0 { memory_bytes } else { f64::INFINITY },
        from_s: if first.start_s - first.begin_s() > MOST_LATENCY_S { first.start_s } else { 0.0 },
    }
}

/// Records when resources became free for each of `jobs`, which share `host` and are sorted by
/// start time. This is Lindley's recursion, with the recorded ends.
pub(super) fn find_room(
    run: &Run,
    jobs: &[u32],
    host: Host,
    needs: fn(&Job) -> [f64; 2],
    room_s: &mut [f64],
) {
    let (mut free, mut holding, mut since_s) =
        ([host.cores, host.memory_bytes], BinaryHeap::new(), 0.0_f64);
    for &number in jobs {
        let job = &run.jobs[number as usize];
        free = [0, 1].map(|it| free[it] - needs(job)[it]);
        // Sums of memory may be off by a fraction of a byte.
        while free.iter().any(|&amount| amount < -0.5) {
            let Some(Reverse((_, ended))) = holding.pop() else { break };
            let ended: &Job = &run.jobs[ended as usize];
            free = [0, 1].map(|it| free[it] + needs(ended)[it]);
            since_s = since_s.max(ended.end_s.min(job.start_s));
        }
        holding.push(Reverse((job.end_s.to_bits(), number)));
        room_s[number as usize] = since_s;
    }
}

/// The longest gap before a job's start that still counts as following closely.
pub(crate) fn slack_s(run: &Run, job: &Job) -> f64 {
    PROMPT * job.seconds() + 2.0 * run.rounding_s
}

/// Whether most of the `jobs` that waited for resources started promptly once those were free.
pub(super) fn is_prompt(run: &Run, jobs: &[u32], room_s: &[f64]) -> bool {
    let (mut waiting, mut prompt) = (0, 0);
    for (job, room_s) in jobs.iter().map(|&it| (&run.jobs[it as usize], room_s[it as usize])) {
        let by_s = room_s + slack_s(run, job);
        if room_s > 0.0 && job.submit_s.is_none_or(|submit_s| submit_s <= by_s) {
            waiting += 1;
            prompt += usize::from(job.start_s <= by_s);
        }
    }
    waiting > 0 && 2 * prompt >= waiting
}
