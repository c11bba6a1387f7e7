//! The workers of a run of independent tasks: how many, how fast, and what a dispatch cost.

use super::capacity::{Bound, Capacity};
pub(crate) use super::dispatch::Overhead;
use super::dispatch::{self, Dispatch};
use super::drawing::{Place, lay_out};
use super::speeds::{self, Observation};
use super::{Job, Run, start_s};
use crate::base::formats::log::{Format, Outcome};
use crate::study::statistics::{mean, quantile, short};

/// GNU parallel starts a local job well within this long, even on a busy machine.
const MOST_START_S: f64 = 0.08;
/// A gap below this share of a job's time changes no advice, whatever it went to.
const LEAST_GAP: f64 = 0.02;

#[derive(Debug)]
pub(crate) struct Workers {
    /// By [`Job::host`]: how many tasks ran there at once. Under a cap, one entry covers all hosts.
    pub(crate) slots: Vec<u32>,
    /// By host, if there are several and the log can tell.
    pub(crate) speeds: Option<Vec<f64>>,
    /// Whether the log or the user says how many there were.
    pub(crate) are_known: bool,
    pub(crate) overhead: Overhead,
    /// The mean gap between the tasks within a chunk.
    pub(crate) within_chunk_s: f64,
    /// For each attempt lost to a machine failure, how long the machine stayed down.
    pub(crate) outages_s: Vec<Option<f64>>,
    /// GNU parallel's `--delay`, if its starts show one.
    pub(crate) delay_s: Option<f64>,
    /// Whether slots stood empty for longer than starting a job explains.
    pub(crate) has_unlogged_time: bool,
}

impl Workers {
    /// There is a `capacity` if the run has start times. `stated` is the user's number of workers.
    pub(crate) fn of(run: &Run, capacity: Option<&Capacity>, stated: Option<u32>) -> Self {
        let (log, named) = (&run.log, run.log.workers.list.len());
        let stated = stated.or_else(|| {
            let busy_s =
                run.jobs.iter().map(Job::seconds).sum::<f64>() + log.setup_s.iter().sum::<f64>();
            let needed = busy_s / log.makespan_s.filter(|&it| it > 0.0)?;
            Some((needed * 0.99).ceil().clamp(1.0, log.entries.len() as f64) as u32)
        });
        let cores = f64::from(run.jobs.first().map_or(1, |job| job.cores));
        let slots: Vec<u32> = match capacity {
            Some(capacity) if capacity.bound != Bound::Hosts => vec![capacity.peak],
            Some(capacity) => {
                capacity.hosts.iter().map(|host| (host.cores / cores) as u32).collect()
            }
            None if named > 0 => {
                let each = stated.map_or(1, |all| all.div_ceil(named as u32));
                (0..=named).map(|host| if host < named { each } else { 0 }).collect()
            }
            None => vec![stated.unwrap_or(1)],
        };
        let places = capacity.map(|_| lay_out(&run.jobs, &slots)).unwrap_or_default();
        let has_hosts = slots.iter().filter(|&&slots| slots > 0).count() > 1;
        let mut overhead = overhead(run, &places);
        let delay_s = delay_s(run, &overhead);
        let is_local = log.format == Format::Parallel && log.workers.list == ["local"];
        let gap_s = overhead.serial_s + overhead.parallel_s;
        let job_s = mean(run.jobs.iter().map(Job::seconds)).unwrap_or(0.0);
        let has_unlogged_time = log.missing > 0
            || is_local && delay_s.is_none() && gap_s > MOST_START_S.max(LEAST_GAP * job_s)
            || overhead.pauses > 0;
        if log.format == Format::Parallel && !overhead.is_split {
            // A single process starts all jobs, so the cost is serial.
            overhead = Overhead {
                serial_s: overhead.parallel_s,
                parallel_s: 0.0,
                is_split: true,
                ..overhead
            };
        }
        if let Some(delay_s) = delay_s.filter(|&delay_s| delay_s > overhead.serial_s) {
            overhead = Overhead { serial_s: delay_s, parallel_s: 0.0, ..overhead };
        }
        let idle_s = |job: &Job| job.seconds() - entries_s(run, job);
        let later_tasks = (log.entries.len() - run.jobs.len()).max(1) as f64;
        Self {
            speeds: has_hosts.then(|| host_speeds(run)).flatten(),
            slots,
            are_known: capacity.is_some() || stated.is_some() || named > 0,
            overhead,
            within_chunk_s: (run.jobs.iter().map(idle_s).sum::<f64>() / later_tasks).max(0.0),
            outages_s: outages_s(run, &places),
            delay_s,
            has_unlogged_time,
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.slots.iter().map(|&slots| u64::from(slots)).sum()
    }

    pub(crate) fn speed(&self, host: usize) -> f64 {
        self.speeds.as_ref().map_or(1.0, |speeds| speeds[host])
    }
}

fn entries_s(run: &Run, job: &Job) -> f64 {
    job.entries.clone().map(|entry| run.log.entries[entry as usize].hold_s()).sum()
}

fn is_lost(run: &Run, job: &Job) -> bool {
    run.log.entries[job.entries.end as usize - 1].outcome == Outcome::Lost
}

fn host_speeds(run: &Run) -> Option<Vec<f64>> {
    let observe = |job: &Job| {
        let entries = job.entries.clone().map(|entry| &run.log.entries[entry as usize]);
        let times = entries.filter(|it| it.outcome == Outcome::Succeeded).map(|it| it.seconds);
        Some(Observation {
            kind: job.kind as usize,
            host: job.host as usize,
            seconds: mean(times)?,
        })
    };
    let observations: Vec<_> = run.jobs.iter().filter_map(observe).collect();
    speeds::speeds(&observations, run.kinds(), run.log.workers.list.len() + 1)
}

fn overhead(run: &Run, places: &[Place]) -> Overhead {
    let first_start_s = run.jobs.iter().map(|job| job.start_s).fold(f64::INFINITY, f64::min);
    let dispatch = |(job, place): (&Job, &Place)| {
        let before = place.after.map(|number| &run.jobs[number as usize]);
        // Nextflow submits a task only when it has room for it.
        let submit_s = job.submit_s.filter(|_| run.log.format != Format::Nextflow).unwrap_or(0.0);
        let resumed_s = run.sittings.start_before_s(job.start_s);
        let free_s = before.map(|before| before.end_s.max(submit_s));
        // A gap that includes a repair, a pause or a wait for a submission is not a cost of
        // dispatch.
        let follows_on = |before: &Job| !is_lost(run, before) && before.start_s >= resumed_s;
        let is_plain = before.map_or(submit_s <= first_start_s, follows_on);
        is_plain.then_some(Dispatch { free_s, start_s: job.start_s, seconds: job.seconds() })
    };
    let dispatches = run.jobs.iter().zip(places).filter_map(dispatch).collect();
    dispatch::overhead(dispatches, run.wall_s.unwrap_or(0.0) - first_start_s)
}

/// Under `--delay`, no two starts are closer than the delay, and many are just that far apart.
fn delay_s(run: &Run, overhead: &Overhead) -> Option<f64> {
    if run.log.format != Format::Parallel || overhead.serial_s < MOST_START_S {
        return None;
    }
    let mut starts_s: Vec<_> = run.log.entries.iter().map(start_s).collect();
    starts_s.sort_unstable_by(f64::total_cmp);
    let least_s = quantile(starts_s.windows(2).map(|pair| pair[1] - pair[0]), 0.05)?;
    // The spacing is the delay plus the time to start a job, and people choose round delays.
    let round_s =
        format!("{least_s:.0e}").parse().ok().filter(|it: &f64| (least_s - it).abs() < 0.03);
    (least_s > 0.8 * overhead.serial_s).then(|| round_s.unwrap_or(short(least_s)))
}

fn outages_s(run: &Run, places: &[Place]) -> Vec<Option<f64>> {
    let mut next_start_s = vec![None; run.jobs.len()];
    for (job, place) in run.jobs.iter().zip(places) {
        place
            .after
            .into_iter()
            .for_each(|before| next_start_s[before as usize] = Some(job.start_s));
    }
    let lost = run.jobs.iter().zip(next_start_s).filter(|(job, _)| is_lost(run, job));
    lost.map(|(job, next_s)| Some((next_s? - job.end_s).max(0.0))).collect()
}
