//! A run's jobs on the lanes of a Gantt chart, as recorded or as replayed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::peak::peak;
use super::{Job, Run};
use crate::base::formats::log::Outcome;
use crate::base::trace::{Activity, Trace};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Place {
    /// Numbered over all hosts.
    pub(crate) slot: u32,
    /// The job that had the slot before.
    pub(crate) after: Option<u32>,
}

/// The jobs of each of `hosts`, in the order of their starts. One host stands for all.
fn by_host(jobs: &[Job], hosts: usize) -> Vec<Vec<u32>> {
    let mut order: Vec<_> =
        jobs.iter().map(|it| (it.start_s.to_bits(), it.end_s.to_bits())).zip(0..).collect();
    order.sort_unstable();
    let mut members = vec![Vec::new(); hosts];
    for (_, job) in order {
        members[(jobs[job as usize].host as usize).min(hosts - 1)].push(job);
    }
    members
}

/// Gives each job the one of its host's `slots` that has been free longest.
pub(crate) fn lay_out(jobs: &[Job], slots: &[u32]) -> Vec<Place> {
    let (mut places, mut first) = (vec![Place::default(); jobs.len()], 0);
    for (members, &count) in by_host(jobs, slots.len()).into_iter().zip(slots) {
        let count = count.min(members.len() as u32);
        // The bits of times sort as they do.
        let mut free: BinaryHeap<_> =
            (first..first + count).map(|slot| Reverse((None, slot, None))).collect();
        for job in members {
            let Some(Reverse((_, slot, after))) = free.pop() else { break };
            places[job as usize] = Place { slot, after };
            free.push(Reverse((Some(jobs[job as usize].end_s.to_bits()), slot, Some(job))));
        }
        first += count;
    }
    places
}

impl Run {
    /// What the log records. There is none if it has no start times.
    pub(crate) fn trace(&self) -> Option<Trace> {
        self.is_dated.then(|| self.draw("recorded", &self.jobs, true))
    }

    /// Draws `jobs`, which are the run's own at any times. Their hosts are the log's if `are_named`.
    pub(crate) fn draw(&self, label: &str, jobs: &[Job], are_named: bool) -> Trace {
        let mut trace = Trace::default();
        label.clone_into(&mut trace.label);
        let names = if are_named { &self.log.workers.list[..] } else { &[] };
        let count = |members: Vec<u32>| {
            peak(members.iter().map(|&it| &jobs[it as usize]), self.rounding_s, |_| 1) as u32
        };
        let slots: Vec<_> = by_host(jobs, names.len() + 1).into_iter().map(count).collect();
        for (host, &slots) in slots.iter().enumerate() {
            let name = names.get(host).map_or("worker", String::as_str);
            for slot in 0..slots {
                trace.add_lane(
                    "",
                    if slots == 1 { name.to_owned() } else { format!("{name}/{slot}") },
                );
            }
        }
        for ((job, own), place) in jobs.iter().zip(&self.jobs).zip(lay_out(jobs, &slots)) {
            // A chunk's tasks keep their places within it.
            let scale = if own.seconds() > 0.0 { job.seconds() / own.seconds() } else { 1.0 };
            let mut offset_s = 0.0;
            for number in job.entries.clone().map(|entry| entry as usize) {
                let entry = &self.log.entries[number];
                offset_s =
                    entry.start_s.filter(|_| self.is_dated).map_or(offset_s, |it| it - own.start_s);
                let start_s = job.start_s + offset_s * scale;
                let activity = match entry.outcome {
                    _ if !entry.has_failed() => Activity::Compute,
                    Outcome::Stopped => Activity::Cancelled,
                    _ => Activity::Lost,
                };
                let span = start_s..start_s + entry.hold_s() * scale;
                trace.add_span(place.slot, span, activity, self.task_name(number), &[]);
                offset_s += entry.hold_s();
            }
        }
        trace
    }
}
