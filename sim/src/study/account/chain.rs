//! The critical chain: the jobs and waits that decided the wall time, traced back from the last job
//! to end.
//!
//! Before each job on the chain ran, it waited for a parent, then for free resources, and then to
//! be started. That parent is the next job traced. Together these periods cover the wall time once.

use std::ops::Range;

use super::{Ledger, Part};
use crate::study::run::capacity::Bound;
use crate::study::run::peak::peak;
use crate::study::run::reading::Record;
use crate::study::run::waits::Waits;
use crate::study::run::{Fate, MOST_LATENCY_S, Run, Style};
use crate::study::statistics::median;

/// A task is an outlier if it takes this many times as long as is usual for its type.
const OUTLIER: f64 = 3.0;

/// Why a job on the chain did not start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    /// It did not fit on the hosts.
    Full {
        job: u32,
    },
    Cap,
    /// It had not been submitted, and the log does not say why.
    Unknown,
}

/// A period in which the chain waited. Its time is charged to the jobs that were running then.
#[derive(Debug, Clone)]
pub(super) struct Behind {
    pub(super) span_s: Range<f64>,
    pub(super) obstacle: Obstacle,
}

/// When a job was handed to its launcher, and the part of the wall time that the delay from then to
/// its start counts as.
pub(super) fn handover(record: &Record, waits: &Waits, number: usize) -> (f64, Part) {
    let (job, room_s) = (&record.run.jobs[number], waits.jobs[number].room_s);
    let is_queued = |since_s: f64| job.start_s - since_s > MOST_LATENCY_S;
    match &record.workers {
        Some(workers) if record.run.style == Style::Pool => match room_s {
            0.0 if job.submit_s.is_some_and(is_queued) => (room_s, Part::Queue),
            _ if workers.has_unlogged_time => (room_s, Part::Unlogged),
            _ => (room_s, Part::Dispatch),
        },
        _ => {
            let since_s = job.begin_s().max(room_s);
            let is_outside = waits.capacity.bound == Bound::Outside
                && job.start_s - since_s > job.seconds().max(MOST_LATENCY_S / 2.0);
            (since_s, if is_queued(since_s) || is_outside { Part::Queue } else { Part::Dispatch })
        }
    }
}

/// Returns the time that the chain's own jobs account for, and in order the periods in which it
/// waited behind other jobs.
pub(super) fn follow(record: &Record, waits: &Waits) -> (Ledger, Vec<Behind>) {
    let run = &record.run;
    let (mut ledger, mut behind) = (Ledger::default(), Vec::new());
    let mut by_end: Vec<_> =
        run.jobs.iter().map(|job| job.end_s.to_bits()).zip(0..run.jobs.len()).collect();
    by_end.sort_unstable();
    let peers = Peers::of(run, &by_end);
    let (mut next, mut until_s) = (by_end.last().map(|last| last.1), f64::INFINITY);
    let mut earlier = &by_end[..];
    while let Some(number) = next {
        let (job, wait) = (&run.jobs[number], waits.jobs[number]);
        let ran_s = job.end_s.min(until_s) - job.start_s;
        let tail_s = peers.tail_s(run, number).min(ran_s);
        let late_s = tail_s.min(wait.room_s - wait.ready_s);
        ledger.add(Part::Order(number as u32), late_s);
        ledger.add(Part::Straggler(number as u32), tail_s - late_s);
        ledger.add_run(run, number, ran_s - tail_s, Part::Work(job.kind));

        let (handed_s, part) = handover(record, waits, number);
        ledger.add(part, job.start_s - handed_s);
        let obstacle =
            if wait.is_capped { Obstacle::Cap } else { Obstacle::Full { job: number as u32 } };
        behind.push(Behind { span_s: wait.room_s..handed_s, obstacle: Obstacle::Unknown });
        behind.push(Behind { span_s: wait.ready_s..wait.room_s, obstacle });

        // With no parent, the chain goes on from whatever ended last before the job was released.
        next = wait.parent.map(|parent| parent as usize).or_else(|| {
            let ended = earlier.partition_point(|&(end, _)| f64::from_bits(end) <= wait.ready_s);
            let (last, before) = earlier[..ended].split_last().filter(|_| wait.ready_s > 0.0)?;
            earlier = before;
            Some(last.1)
        });
        until_s = next.map_or(0.0, |next| run.jobs[next].end_s.min(wait.ready_s));
        behind.push(Behind { span_s: until_s..wait.ready_s, obstacle: Obstacle::Unknown });
    }
    behind.retain(|it| it.span_s.end > it.span_s.start);
    behind.reverse();
    (ledger, behind)
}

/// The statistics by which a job is judged to be an outlier.
struct Peers<'r> {
    /// By type, for those with enough jobs to compare: the usual time, and when most had ended.
    types: Vec<Option<(f64, f64)>>,
    usual_s: f64,
    by_end: &'r [(u64, usize)],
}

impl<'r> Peers<'r> {
    fn of(run: &Run, by_end: &'r [(u64, usize)]) -> Self {
        let mut members = vec![Vec::new(); run.kinds()];
        let jobs = by_end.iter().map(|&(_, job)| &run.jobs[job]);
        jobs.filter(|job| run.fates[job.first()] == Fate::Done)
            .for_each(|job| members[job.kind as usize].push(job));
        let describe = |jobs: &Vec<&crate::study::run::Job>| {
            let usual_s =
                median(jobs.iter().map(|job| job.seconds())).filter(|_| jobs.len() >= 3)?;
            // Several long tasks may outlast the rest together.
            let few = (peak(jobs.iter().copied(), run.rounding_s, |_| 1) as usize / 4).max(1);
            Some((usual_s, jobs[jobs.len().checked_sub(few + 1)?].end_s))
        };
        let usual_s = median(run.jobs.iter().map(|job| job.seconds())).unwrap_or(0.0);
        Self { types: members.iter().map(describe).collect(), usual_s, by_end }
    }

    /// How long an outlier kept running after its peers had finished.
    fn tail_s(&self, run: &Run, number: usize) -> f64 {
        let job = &run.jobs[number];
        let (usual_s, calm_s) = match self.types[job.kind as usize] {
            Some(peers) => peers,
            // A job with no peers is an outlier only if it takes most of the run.
            None if 2.0 * job.seconds() >= run.wall_s.unwrap_or(0.0) => {
                let place =
                    self.by_end.partition_point(|&other| other < (job.end_s.to_bits(), number));
                (
                    self.usual_s,
                    place.checked_sub(1).map_or(0.0, |it| f64::from_bits(self.by_end[it].0)),
                )
            }
            None => return 0.0,
        };
        let stands_out = job.seconds() >= OUTLIER * usual_s.max(run.rounding_s)
            && run.fates[job.first()] == Fate::Done;
        if stands_out { (job.end_s - calm_s.max(job.start_s + usual_s)).max(0.0) } else { 0.0 }
    }
}
