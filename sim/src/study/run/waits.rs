//! What each job of a run with start times waited for: its parents, then room, then its start.

use super::capacity::{Bound, Capacity, by_start, find_room, is_prompt, one_slot, slack_s};
use super::links::{Certainty, Links};
use super::peak::peak;
use super::{MOST_LATENCY_S, Run, Style, capacity};
use crate::base::formats::log::Format;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wait {
    /// The parent that ended last.
    pub(crate) parent: Option<u32>,
    /// It could not have started before this, whatever the other jobs did.
    pub(crate) release_s: f64,
    /// When it was released and its parents had ended.
    pub(crate) ready_s: f64,
    /// When it was ready and resources were free for it.
    pub(crate) room_s: f64,
    /// Whether it waited for a cap on running tasks, rather than for cores or memory.
    pub(crate) is_capped: bool,
}

#[derive(Debug)]
pub(crate) struct Waits {
    pub(crate) capacity: Capacity,
    pub(crate) links: Links,
    /// By job.
    pub(crate) jobs: Vec<Wait>,
    /// By type: the cap on its running tasks, if they waited for each other rather than for a host.
    pub(crate) type_caps: Vec<Option<u32>>,
}

impl Waits {
    /// `cores` is the number of cores that the user states.
    pub(crate) fn of(run: &Run, cores: Option<u32>) -> Self {
        let capacity = Capacity::of(run, cores);
        let links = Links::of(run, Some(&capacity));
        let released = |release_s| Wait { release_s, ready_s: release_s, ..Wait::default() };
        let mut jobs: Vec<_> = releases_s(run).into_iter().map(released).collect();
        for link in links.links.iter().filter(|link| link.certainty > Certainty::Possible) {
            let (Some(wait), parent) =
                (jobs.get_mut(link.to as usize), links.last_job(run, link.from))
            else {
                continue;
            };
            let end_s = run.jobs[parent as usize].end_s.min(run.jobs[link.to as usize].start_s);
            if end_s >= wait.ready_s {
                (wait.ready_s, wait.parent) = (end_s, Some(parent));
            }
        }
        for ((wait, job), &room_s) in jobs.iter_mut().zip(&run.jobs).zip(&capacity.room_s) {
            wait.ready_s = wait.ready_s.max(run.sittings.start_before_s(job.begin_s()));
            wait.room_s = if capacity.bound == Bound::Outside {
                wait.ready_s
            } else {
                room_s.max(wait.ready_s)
            };
            wait.is_capped = capacity.bound == Bound::Cap;
        }
        let mut waits = Self { capacity, links, jobs, type_caps: vec![None; run.kinds()] };
        // Without requests, a type that fills the host looks the same as one under a cap.
        if run.style == Style::Scheduled && run.has_requests() && run.log.types.list.len() > 1 {
            waits.find_type_caps(run);
        }
        waits
    }

    /// From when there was room for a job until it started.
    pub(crate) fn lag_s(&self, run: &Run, job: usize) -> f64 {
        run.jobs[job].start_s - self.jobs[job].room_s
    }

    /// A type has a cap if many of its tasks waited though there was room, and then started as
    /// soon as one of their own had ended.
    fn find_type_caps(&mut self, run: &Run) {
        let mut members = vec![Vec::new(); run.kinds()];
        by_start(run)
            .into_iter()
            .for_each(|job| members[run.jobs[job as usize].kind as usize].push(job));
        let mut room_s = vec![0.0; run.jobs.len()];
        for (kind, members) in members.iter().enumerate() {
            let is_late = |&job: &u32| {
                let job = job as usize;
                self.lag_s(run, job)
                    > slack_s(run, &run.jobs[job])
                        .max(MOST_LATENCY_S.min(run.jobs[job].seconds() / 2.0))
            };
            let late: Vec<_> = members.iter().copied().filter(is_late).collect();
            if late.len() < 2 {
                continue;
            }
            let count =
                peak(members.iter().map(|&it| &run.jobs[it as usize]), run.rounding_s, |_| 1);
            let slots =
                capacity::Host { cores: count as f64, memory_bytes: f64::INFINITY, from_s: 0.0 };
            find_room(run, members, slots, one_slot, &mut room_s);
            let is_explained = |&&job: &&u32| room_s[job as usize] > self.jobs[job as usize].room_s;
            let explained: Vec<_> = late.iter().filter(is_explained).copied().collect();
            if 2 * explained.len() > late.len() && is_prompt(run, &explained, &room_s) {
                self.type_caps[kind] = Some(count as u32);
                for job in explained {
                    (self.jobs[job as usize].room_s, self.jobs[job as usize].is_capped) =
                        (room_s[job as usize], true);
                }
            }
        }
    }
}

/// The release time of each job. An engine submits a task when it is ready, so in an engine's log
/// only a period with nothing running or queued shows a wait for something outside the run.
fn releases_s(run: &Run) -> Vec<f64> {
    if run.style == Style::Pool {
        return vec![0.0; run.jobs.len()];
    }
    let mut releases_s: Vec<_> = run.jobs.iter().map(|job| job.submit_s.unwrap_or(0.0)).collect();
    if matches!(run.log.format, Format::Nextflow | Format::SnakemakeLog) {
        let mut order = Vec::from_iter(0..run.jobs.len());
        order.sort_by(|&a, &b| run.jobs[a].begin_s().total_cmp(&run.jobs[b].begin_s()));
        let (mut release_s, mut busy_until_s) = (0.0, 0.0_f64);
        for number in order {
            let job = &run.jobs[number];
            if job.begin_s() > busy_until_s + MOST_LATENCY_S {
                release_s = job.begin_s();
            }
            (releases_s[number], busy_until_s) = (release_s, busy_until_s.max(job.end_s));
        }
    }
    releases_s
}
