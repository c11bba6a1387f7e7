//! The dependencies of a Nextflow trace, from what had ended when each task was submitted.
//!
//! 1. A process follows another sample by sample, if for every tag that they share the other's tasks
//!    had ended. `S1_chr2` is a part of the sample `S1`. `(1)`, `(2)` and so on only count a
//!    process's tasks, and are no tags.
//! 2. It follows the whole of any other process that had ended before its first task.
//! 3. Failing a tag, it follows the process with as many tasks one for one.
//! 4. A task whose wait is still unexplained follows the task that had just ended.
//!
//! A task that was only submitted once there was room for it may have waited for nothing but that
//! room, so its links are less sure.

use std::collections::{HashMap, HashSet};

use super::capacity::{Capacity, slack_s};
use super::links::{Certainty, Links};
use super::peak::sure_end_s;
use super::{Fate, Job, MOST_LATENCY_S, Run};
use crate::base::formats::log::Format;

pub(super) fn add(run: &Run, capacity: &Capacity, links: &mut Links) {
    Inference::new(run, capacity).add_to(links);
}

/// The jobs of one type, or those of them that have one tag.
#[derive(Default)]
struct Group {
    kind: usize,
    /// In the order of their starts.
    jobs: Vec<u32>,
    /// The time by which the first of them was ready.
    ready_s: f64,
    end_s: f64,
    node: Option<u32>,
    /// Whether its jobs are parts of the sample: their tags begin with the sample's tag, and are
    /// longer.
    is_of_parts: bool,
}

impl Group {
    fn push(&mut self, number: u32, job: &Job, ready_s: f64) {
        self.ready_s = if self.jobs.is_empty() { ready_s } else { self.ready_s.min(ready_s) };
        (self.kind, self.end_s) = (job.kind as usize, self.end_s.max(sure_end_s(job)));
        self.jobs.push(number);
    }

    /// Parts of a sample are paired with each other by their own tags.
    fn may_pair_with(&self, other: &Self) -> bool {
        !(self.is_of_parts && other.is_of_parts)
    }

    fn node(&mut self, run: &Run, links: &mut Links) -> u32 {
        *self.node.get_or_insert_with(|| links.join(run, &self.jobs))
    }
}

struct Inference<'r> {
    run: &'r Run,
    room_s: &'r [f64],
    types: Vec<Group>,
    /// For each tag, its groups.
    samples: Vec<Vec<Group>>,
    /// Whether the second type follows the first sample by sample, at `first * kinds + second`.
    follows: Vec<bool>,
    /// By job: whether it is a retry, which depends only on the attempt before it.
    is_retry: Vec<bool>,
    /// By job: the latest end of the parents that it has been given.
    parents_end_s: Vec<Option<f64>>,
}

fn tag(name: &str) -> Option<&str> {
    name.strip_suffix(')')?.split_once(" (").map(|(_, tag)| tag)
}

impl<'r> Inference<'r> {
    fn new(run: &'r Run, capacity: &'r Capacity) -> Self {
        let kinds = run.kinds();
        let mut found = Self {
            run,
            room_s: &capacity.room_s,
            types: Vec::from_iter((0..kinds).map(|_| Group::default())),
            samples: Vec::new(),
            follows: Vec::new(),
            is_retry: vec![false; run.jobs.len()],
            parents_end_s: vec![None; run.jobs.len()],
        };
        let tags: Vec<_> = run.log.entries.iter().map(|entry| tag(&entry.task)).collect();
        for (number, job) in (0..).zip(&run.jobs) {
            let ready_s = found.ready_s(number);
            found.types[job.kind as usize].push(number, job, ready_s);
            if let Fate::Repeated(next) = run.fates[number as usize] {
                found.is_retry[next as usize] = true;
            }
        }
        // Any numbers are counters rather than tags, even with gaps, since a resumed run skips
        // some.
        let is_counted = |group: &Group| {
            group
                .jobs
                .iter()
                .all(|&it| tags[it as usize].is_none_or(|tag| tag.parse::<u32>().is_ok()))
        };
        let are_counted: Vec<_> = found.types.iter().map(is_counted).collect();
        let tagged =
            (0..).zip(&run.jobs).zip(tags).filter(|((_, job), _)| !are_counted[job.kind as usize]);
        found.group_by_sample(&Vec::from_iter(
            tagged.filter_map(|((number, _), tag)| Some((number, tag?))),
        ));
        let mut votes = vec![None; kinds * kinds];
        for groups in &found.samples {
            let pairs = groups.iter().flat_map(|a| groups.iter().map(move |b| (a, b)));
            for (a, b) in pairs.filter(|(a, b)| a.may_pair_with(b)) {
                let vote = &mut votes[a.kind * kinds + b.kind];
                *vote = Some(vote.unwrap_or(true) && found.precedes(a, b));
            }
        }
        found.follows = votes.into_iter().map(|vote| vote == Some(true)).collect();
        found
    }

    /// Puts each job in the sample of its tag, and in any whose tag its own begins with.
    fn group_by_sample(&mut self, tagged: &[(u32, &str)]) {
        let mut numbers = HashMap::new();
        for &(_, tag) in tagged {
            let count = numbers.len();
            numbers.entry(tag).or_insert(count);
        }
        let kind = |job: u32| self.run.jobs[job as usize].kind;
        let own: HashSet<_> = tagged.iter().map(|&(job, tag)| (kind(job), numbers[tag])).collect();
        let mut samples = Vec::from_iter((0..numbers.len()).map(|_| Vec::<Group>::new()));
        for &(job, tag) in tagged {
            let beginnings =
                tag.match_indices(['_', '.', '-', ':', ' ']).map(|(end, _)| &tag[..end]);
            // If a type has tasks tagged both `S1` and `S1_b`, those are separate samples for that
            // type.
            let wholes = beginnings
                .filter_map(|it| numbers.get(it))
                .filter(|&&it| !own.contains(&(kind(job), it)));
            for (&sample, is_of_parts) in
                wholes.map(|it| (it, true)).chain([(&numbers[tag], false)])
            {
                let groups = &mut samples[sample];
                let place = groups
                    .iter()
                    .position(|it| it.kind == kind(job) as usize)
                    .unwrap_or(groups.len());
                groups.resize_with(groups.len().max(place + 1), || Group {
                    is_of_parts,
                    ..Group::default()
                });
                groups[place].push(job, &self.run.jobs[job as usize], self.ready_s(job));
            }
        }
        self.samples = samples;
    }

    /// The time by which a job was surely ready.
    fn ready_s(&self, job: u32) -> f64 {
        let job = &self.run.jobs[job as usize];
        if self.run.log.format == Format::Nextflow { job.begin_s() } else { job.start_s }
    }

    /// Whether `end_s` is by `ready_s`. Nextflow's readable traces round durations to a second, so
    /// an end derived from one may be half a second late.
    fn has_ended(&self, end_s: f64, ready_s: f64) -> bool {
        let is_derived =
            self.run.log.entries[0].held_s.is_none() && self.run.log.format == Format::Nextflow;
        end_s <= ready_s + if is_derived { 0.5 } else { 0.0 }
    }

    /// Every link runs forward in the order of the starts, so that there is no cycle.
    fn precedes(&self, a: &Group, b: &Group) -> bool {
        self.has_ended(a.end_s, b.ready_s)
            && a.jobs.last().zip(b.jobs.first()).is_some_and(|(a, b)| a < b)
    }

    fn follows(&self, first: usize, second: usize) -> bool {
        self.follows[first * self.types.len() + second]
    }

    /// Whether `job` was submitted only once there was room for it.
    fn waited_for_room(&self, job: u32) -> bool {
        let (ready_s, room_s) = (self.ready_s(job), self.room_s[job as usize]);
        let slack_s = slack_s(self.run, &self.run.jobs[job as usize]).min(MOST_LATENCY_S);
        room_s > 0.0 && room_s <= ready_s + 0.5 && ready_s <= room_s + slack_s
    }

    fn link(&mut self, links: &mut Links, (node, end_s): (u32, f64), job: u32, least: Certainty) {
        if self.is_retry[job as usize] {
            return;
        }
        let certainty = match least {
            Certainty::Likely if !self.waited_for_room(job) => Certainty::Sure,
            _ => least,
        };
        links.add(node, job, certainty);
        if certainty > Certainty::Possible {
            let latest_s = &mut self.parents_end_s[job as usize];
            *latest_s = Some(latest_s.map_or(end_s, |it| it.max(end_s)));
        }
    }

    /// Whether an end at `end_s` explains `job`'s wait, which a lack of resources and its known
    /// parents do not.
    fn explains(&self, end_s: f64, job: u32) -> bool {
        let ready_s = self.ready_s(job);
        let unexplained_s = ready_s - self.parents_end_s[job as usize].unwrap_or(0.0);
        ready_s - end_s < MOST_LATENCY_S.min(unexplained_s / 2.0) && !self.waited_for_room(job)
    }

    fn add_to(mut self, links: &mut Links) {
        let mut samples = std::mem::take(&mut self.samples);
        samples.iter_mut().for_each(|groups| self.add_sample(groups, links));
        let has_tagged_parent: Vec<_> = self.parents_end_s.iter().map(Option::is_some).collect();
        let mut order =
            Vec::from_iter((0..self.types.len()).filter(|&it| !self.types[it].jobs.is_empty()));
        order.sort_by(|&a, &b| self.types[a].ready_s.total_cmp(&self.types[b].ready_s));
        let by_end: Vec<_> = self.types.iter().map(|group| self.by_end(&group.jobs)).collect();
        for (place, &kind) in order.iter().enumerate() {
            self.add_whole_types(&order[..place], kind, links);
            if self.run.log.format != Format::Nextflow {
                continue;
            }
            // A type of which no task had ended before this one's first is no parent of it.
            let own = &self.types[kind];
            let is_overlapping = |&&other: &&usize| {
                !self.precedes(&self.types[other], own)
                    && by_end[other]
                        .first()
                        .is_some_and(|&it| self.has_ended(self.end_s(it), own.ready_s))
            };
            let earlier: Vec<_> = order[..place]
                .iter()
                .rev()
                .filter(is_overlapping)
                .map(|&it| &by_end[it][..])
                .collect();
            let mut firsts: Vec<_> =
                own.jobs.iter().copied().filter(|&it| !self.is_retry[it as usize]).collect();
            firsts.sort_by(|&a, &b| self.ready_s(a).total_cmp(&self.ready_s(b)));
            let (tagged, untagged): (Vec<_>, Vec<_>) =
                firsts.into_iter().partition(|&it| has_tagged_parent[it as usize]);
            earlier.iter().for_each(|parents| self.add_untagged(parents, &untagged, links));
            for job in tagged {
                let latest = earlier.iter().filter_map(|parents| self.last_before(parents, job));
                let latest = latest.max_by(|&a, &b| self.end_s(a).total_cmp(&self.end_s(b)));
                if let Some(parent) = latest.filter(|&it| self.explains(self.end_s(it), job)) {
                    self.link(links, (parent, self.end_s(parent)), job, Certainty::Likely);
                }
            }
        }
    }

    fn end_s(&self, job: u32) -> f64 {
        sure_end_s(&self.run.jobs[job as usize])
    }

    /// The last attempts among `jobs`, in the order of their ends.
    fn by_end(&self, jobs: &[u32]) -> Vec<u32> {
        let is_last = |job: &u32| !matches!(self.run.fates[*job as usize], Fate::Repeated(_));
        let mut jobs: Vec<_> = jobs.iter().copied().filter(is_last).collect();
        jobs.sort_by(|&a, &b| self.end_s(a).total_cmp(&self.end_s(b)));
        jobs
    }

    /// The last of `parents`, which are sorted by end time, to end before `job` was ready.
    fn last_before(&self, parents: &[u32], job: u32) -> Option<u32> {
        let ended =
            parents.partition_point(|&it| self.has_ended(self.end_s(it), self.ready_s(job)));
        parents[..ended].last().copied().filter(|&parent| parent < job)
    }

    fn add_sample(&mut self, groups: &mut [Group], links: &mut Links) {
        for child in 0..groups.len() {
            // Groups are in the order of their starts, so the latest parents come first.
            let mut parents: Vec<usize> = Vec::new();
            for parent in (0..child).rev() {
                let leads_to = |other: usize| {
                    groups[parent].may_pair_with(&groups[other])
                        && self.follows(groups[parent].kind, groups[other].kind)
                };
                if leads_to(child) && !parents.iter().any(|&other| leads_to(other)) {
                    parents.push(parent);
                }
            }
            for parent in parents {
                let parent = (groups[parent].node(self.run, links), groups[parent].end_s);
                groups[child]
                    .jobs
                    .iter()
                    .for_each(|&job| self.link(links, parent, job, Certainty::Likely));
            }
        }
    }

    /// Makes the jobs of `kind` depend on each of the `earlier` types whose jobs had all ended.
    fn add_whole_types(&mut self, earlier: &[usize], kind: usize, links: &mut Links) {
        let jobs = self.types[kind].jobs.clone();
        let mut waited_for: Vec<usize> = Vec::new();
        for &parent in earlier.iter().rev() {
            let (before, own) = (&self.types[parent], &self.types[kind]);
            let leads_to = |&other: &usize| {
                self.follows(parent, other) || self.precedes(before, &self.types[other])
            };
            if !self.precedes(before, own) || waited_for.iter().any(leads_to) {
                continue;
            }
            // An engine submits a task when it can, but a Slurm job is submitted beforehand.
            let needs_proof = self.follows(parent, kind) || self.run.log.format != Format::Nextflow;
            let is_likely = !needs_proof || self.explains(before.end_s, jobs[0]);
            waited_for.extend(is_likely.then_some(parent));
            let parent = (self.types[parent].node(self.run, links), self.types[parent].end_s);
            let certainty = if is_likely { Certainty::Likely } else { Certainty::Possible };
            jobs.iter().for_each(|&job| self.link(links, parent, job, certainty));
        }
    }

    /// Links `jobs`, sorted by ready time, to `parents` of an earlier type, sorted by end time.
    fn add_untagged(&mut self, parents: &[u32], jobs: &[u32], links: &mut Links) {
        let is_ready = |(&parent, &job): (&u32, &u32)| {
            parent < job && self.has_ended(self.end_s(parent), self.ready_s(job))
        };
        let is_paired = parents.len() == jobs.len() && parents.iter().zip(jobs).all(is_ready);
        for (place, &job) in jobs.iter().enumerate() {
            let partner = is_paired.then(|| parents[place]);
            if let Some(parent) = partner {
                self.link(links, (parent, self.end_s(parent)), job, Certainty::Likely);
            }
            if let Some(parent) = self.last_before(parents, job).filter(|&it| Some(it) != partner) {
                let is_likely = self.explains(self.end_s(parent), job);
                let certainty = if is_likely { Certainty::Likely } else { Certainty::Possible };
                self.link(links, (parent, self.end_s(parent)), job, certainty);
            }
        }
    }
}
