//! A run's jobs on the lanes of a Gantt chart, as recorded or as replayed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::peak::peak;
use super::{Job, Run};
use crate::base::formats::log::Outcome;
use crate::base::trace::{Activity, Trace};

/// Waits are drawn before their jobs only if the chart then needs at most this many lanes.
const MOST_LANES_WITH_WAITS: u32 = 200;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Place {
    /// Numbered over all hosts.
    pub(crate) slot: u32,
    /// The job that had the slot before.
    pub(crate) after: Option<u32>,
}

/// The jobs of each host, by start time. If `hosts` is 1, that host gets all jobs.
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

/// Puts each job in the slot of its host that has been free longest.
pub(crate) fn lay_out(jobs: &[Job], slots: &[u32]) -> Vec<Place> {
    let (mut places, mut first) = (vec![Place::default(); jobs.len()], 0);
    for (members, &count) in by_host(jobs, slots.len()).into_iter().zip(slots) {
        let count = count.min(members.len() as u32);
        // Times are not negative, so their bit patterns sort in numeric order.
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
    pub(crate) fn trace(&self, kinds: &[u32]) -> Option<Trace> {
        let mut trace = self.is_dated.then(|| self.draw("recorded", &self.jobs, true, kinds))?;
        trace.charts = self.charts();
        Some(trace)
    }

    /// Draws `jobs`, the run's jobs at their recorded or replayed times. Hosts get the log's names
    /// if `are_named`. The types in `kinds` get the colours, in that order.
    pub(crate) fn draw(&self, label: &str, jobs: &[Job], are_named: bool, kinds: &[u32]) -> Trace {
        let mut trace = Trace::default();
        label.clone_into(&mut trace.label);
        trace.types =
            kinds.iter().map(|&kind| self.log.type_name(kind as usize).to_owned()).collect();
        let mut colours = vec![kinds.len(); self.kinds()];
        kinds.iter().enumerate().for_each(|(colour, &kind)| colours[kind as usize] = colour);

        let names = if are_named { &self.log.workers.list[..] } else { &[] };
        let stays = self.with_waits(jobs, names.len() + 1);
        let slots = self.slots(stays.as_deref().unwrap_or(jobs), names.len() + 1);
        for (host, &slots) in slots.iter().enumerate() {
            let name = names.get(host).map_or("", String::as_str);
            for slot in 0..slots {
                let lane = match name {
                    "" => format!("slot {}", slot + 1),
                    _ if slots == 1 => name.to_owned(),
                    _ => format!("{name}/{slot}"),
                };
                trace.add_lane(name, lane);
            }
        }
        let places = lay_out(stays.as_deref().unwrap_or(jobs), &slots);
        for ((job, own), place) in jobs.iter().zip(&self.jobs).zip(places) {
            if stays.is_some() && job.begin_s() < job.start_s {
                let (wait, name) = (job.begin_s()..job.start_s, self.task_name(job.first()));
                let facts = [("entry", job.first() as f64)];
                trace.add_span(place.slot, wait, Activity::Waiting, name, &facts);
            }
            self.draw_job(&mut trace, place.slot, [job, own], colours[job.kind as usize]);
        }
        trace
    }

    /// The lanes that each of `hosts` needs.
    fn slots(&self, jobs: &[Job], hosts: usize) -> Vec<u32> {
        let count = |members: Vec<u32>| {
            peak(members.iter().map(|&it| &jobs[it as usize]), self.rounding_s, |_| 1) as u32
        };
        by_host(jobs, hosts).into_iter().map(count).collect()
    }

    /// `jobs` extended back to their submissions, if the waits are long enough to see and few
    /// enough to draw.
    fn with_waits(&self, jobs: &[Job], hosts: usize) -> Option<Vec<Job>> {
        let visible_s = self.wall_s? / 200.0;
        jobs.iter().find(|job| job.start_s - job.begin_s() > visible_s)?;
        let stays: Vec<_> =
            jobs.iter().map(|it| Job { start_s: it.begin_s(), ..it.clone() }).collect();
        (self.slots(&stays, hosts).iter().sum::<u32>() <= MOST_LANES_WITH_WAITS).then_some(stays)
    }

    /// Draws the attempts of `job`. `own` is the same job at its recorded times.
    fn draw_job(&self, trace: &mut Trace, lane: u32, [job, own]: [&Job; 2], colour: usize) {
        // A chunk's tasks keep their relative positions within it.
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
            let facts = [
                ("entry", Some(number as f64)),
                ("type", Some(colour as f64)),
                ("waited_s", own.submit_s.map(|submit_s| own.start_s - submit_s)),
                ("cores_asked", entry.cores.map(f64::from)),
                ("cores_used", entry.used_cores),
            ];
            let facts: Vec<_> = facts.iter().filter_map(|&(name, it)| Some((name, it?))).collect();
            let span = start_s..start_s + entry.hold_s() * scale;
            trace.add_span(lane, span, activity, self.task_name(number), &facts);
            offset_s += entry.hold_s();
        }
    }
}
