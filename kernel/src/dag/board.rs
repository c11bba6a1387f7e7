//! A schedule under construction, which every heuristic works on.
//!
//! The board hides whether the plan is new or being mended: kept tasks are already on it, and a
//! processor that a task may not use gets its inputs at infinity. It also hides needs: then its
//! "processors" are whole hosts, whose room it tracks in profiles.

use super::hosts::{Shortlist, TRIED_IN_FULL};
use super::profile::Profiles;
use super::progress::{Past, role};
use super::rank::clearly_below;
use super::scratch::Scratch;
use super::timeline::Timeline;
use super::{Edge, NONE, Placement, Problem, Progress, Status};
use crate::error::Error;

/// Where on a processor a task may go.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Slot {
    /// After its last task; on a host with several cores, no earlier than its last task starts.
    Append,
    /// Into the first gap that fits.
    Insert,
}

/// Placements, by task, in scratch memory.
pub(super) struct Draft<'s> {
    pub(super) processor: &'s mut [u32],
    pub(super) start: &'s mut [f64],
    pub(super) end: &'s mut [f64],
}

impl<'s> Draft<'s> {
    pub(super) fn new(tasks: usize, scratch: &mut Scratch<'s>) -> Result<Self, Error> {
        let processor = scratch.ints(tasks)?;
        Ok(Self { processor, start: scratch.reals(tasks)?, end: scratch.reals(tasks)? })
    }

    #[inline]
    pub(super) fn get(&self, task: usize) -> Placement {
        Placement { processor: self.processor[task], start: self.start[task], end: self.end[task] }
    }

    #[inline]
    pub(super) fn set(&mut self, task: usize, Placement { processor, start, end }: Placement) {
        (self.processor[task], self.start[task], self.end[task]) = (processor, start, end);
    }

    pub(super) fn copy_from(&mut self, other: &Draft) {
        self.processor.copy_from_slice(other.processor);
        self.start.copy_from_slice(other.start);
        self.end.copy_from_slice(other.end);
    }

    pub(super) fn makespan(&self) -> f64 {
        self.end.iter().copied().fold(0.0, f64::max)
    }
}

/// What a board has only if there are needs.
pub(super) struct Packing<'s> {
    pub(super) profiles: Profiles<'s>,
    shortlist: Shortlist<'s>,
}

pub(super) struct Board<'s> {
    /// With needs, it has one processor for each host.
    pub(super) problem: Problem<'s>,
    /// The problem as the caller gave it.
    pub(super) original: &'s Problem<'s>,
    pub(super) past: Option<Past<'s>>,
    pub(super) draft: Draft<'s>,
    /// It is not used if there is `packing`.
    pub(super) timeline: Timeline<'s>,
    pub(super) packing: Option<Packing<'s>>,
    /// By processor: when the task last surveyed could start there, were the processor idle.
    pub(super) ready: &'s mut [f64],
    roles: &'s [u32],
    /// By task: how many of its inputs come from tasks that have not been released.
    waiting: &'s mut [u32],
}

impl<'s> Board<'s> {
    /// Takes its memory from `scratch`: first the draft, then a role for each task.
    pub(super) fn new(
        original: &'s Problem<'s>,
        mending: Option<(&'s Progress<'s>, &'s [Placement])>,
        scratch: &mut Scratch<'s>,
    ) -> Result<Self, Error> {
        let tasks = original.tasks();
        let (draft, roles) = (Draft::new(tasks, scratch)?, scratch.ints(tasks)?);
        let past = mending.map(|(progress, plan)| Past::new(original, progress, plan, scratch));
        let past = past.transpose()?;
        let (problem, packing) = match original.needs() {
            None => (*original, None),
            Some(needs) => {
                let is_live = |&p: &u32| mending.is_none_or(|it| it.0.is_live(p));
                let live_cores = |host| original.processors_of(host).filter(is_live).count();
                let profiles = Profiles::new(original, needs, live_cores, scratch)?;
                let shortlist = Shortlist::new(original.hosts(), scratch)?;
                (original.by_host(scratch)?, Some(Packing { profiles, shortlist }))
            }
        };
        let fits = |task, p| packing.as_ref().is_none_or(|it| it.profiles.fits(task, p));
        match past {
            Some(past) => past.assign_roles(&problem, fits, roles)?,
            None => roles.fill(role::FREE),
        }
        Ok(Self {
            problem,
            original,
            past,
            draft,
            timeline: Timeline::new(tasks, problem.processors(), scratch)?,
            packing,
            ready: scratch.reals(problem.processors())?,
            roles,
            waiting: scratch.ints(tasks)?,
        })
    }

    /// Frees every processor. The draft stays as it is.
    pub(super) fn clear(&mut self) {
        (0..self.ready.len()).for_each(|processor| self.timeline.clear(processor, 0.0));
        if let Some(Packing { profiles, shortlist }) = &mut self.packing {
            profiles.clear();
            shortlist.clear();
        }
    }

    /// Takes off all tasks but the kept ones, and names those that can be placed first.
    pub(super) fn reset(&mut self, mut on_ready: impl FnMut(u32)) {
        self.clear();
        self.draft.processor.fill(NONE);
        if let Some(past) = self.past {
            self.restore(past);
        }
        for task in 0..self.roles.len() as u32 {
            let inputs = self.problem.graph.inputs(task);
            self.waiting[task as usize] = match self.past {
                None => inputs.len(),
                Some(_) => inputs.filter(|edge| self.is_open(edge.from)).count(),
            } as u32;
            if self.waiting[task as usize] == 0 && self.is_open(task) {
                on_ready(task);
            }
        }
    }

    fn restore(&mut self, past: Past) {
        let mut busy = 0;
        for task in 0..self.roles.len() {
            let placement = past.placement(task as u32);
            if self.roles[task] == role::KEPT {
                self.draft.set(task, placement);
                if past.progress.status[task] != Status::Finished {
                    self.waiting[busy] = task as u32;
                    busy += 1;
                }
            } else if self.roles[task] == role::BLOCKED {
                self.draft.set(task, Placement { start: 0.0, end: 0.0, ..placement });
            }
        }
        let draft = &self.draft;
        let span = |task: u32| (draft.start[task as usize], draft.end[task as usize], task);
        self.waiting[..busy].sort_unstable_by(|&a, &b| {
            span(a).partial_cmp(&span(b)).unwrap_or(core::cmp::Ordering::Equal)
        });
        for &task in &self.waiting[..busy] {
            let Placement { processor, start, end } = draft.get(task as usize);
            if let Some(packing) = &mut self.packing {
                packing.profiles.book(processor as usize, task, start, end, false);
                continue;
            }
            // The caller's estimates may overlap.
            let start = start.max(self.timeline.tail(processor as usize));
            self.timeline.book(processor as usize, task, start, end.max(start));
        }
    }

    /// Whether `task` is one of those to plan.
    #[inline]
    pub(super) fn is_open(&self, task: u32) -> bool {
        self.roles[task as usize] > role::KEPT
    }

    #[inline]
    pub(super) fn is_placed(&self, task: u32) -> bool {
        self.draft.processor[task as usize] != NONE
    }

    #[inline]
    pub(super) fn is_alive(&self, processor: usize) -> bool {
        self.past.is_none_or(|past| past.progress.free_from(processor).is_finite())
    }

    /// Takes scratch memory for each task's mean time over the live processors.
    pub(super) fn mean_times<'t>(&self, scratch: &mut Scratch<'t>) -> Result<&'t mut [f64], Error> {
        let times = scratch.reals(self.problem.tasks())?;
        self.problem.costs.means(|processor| self.is_alive(processor), times);
        Ok(times)
    }

    /// Fills [`Board::ready`] for a task whose parents have all been placed.
    #[inline]
    pub(super) fn survey(&mut self, task: u32) {
        self.survey_along::<false>(task);
    }

    /// As [`Board::survey`]. If `BACKWARD`, time runs from the end of a fresh plan to its start, so
    /// a task waits for its children.
    #[inline]
    pub(super) fn survey_along<const BACKWARD: bool>(&mut self, task: u32) {
        match (self.past, self.problem.network.hosts) {
            (None, None) => self.survey_uniform::<BACKWARD>(task),
            _ => self.survey_each::<BACKWARD>(task),
        }
        if let Some(&release) = self.problem.releases.get(task as usize).filter(|_| !BACKWARD) {
            self.ready.iter_mut().for_each(|ready| *ready = ready.max(release));
        }
        if let Some(packing) = &self.packing {
            packing.profiles.bar_misfits(task, self.ready);
        }
    }

    /// The tasks that `task` waits for, and the bytes between them and it.
    #[inline]
    pub(super) fn awaited<const BACKWARD: bool>(
        &self,
        task: u32,
    ) -> impl Iterator<Item = (usize, f64)> + use<'s, BACKWARD> {
        let graph = &self.problem.graph;
        let places = if BACKWARD { graph.edges_out_of(task) } else { graph.edges_into(task) };
        let edges = graph.edges();
        places.iter().map(move |&place| {
            let Edge { from, to, bytes } = edges[place as usize];
            (if BACKWARD { to } else { from } as usize, bytes)
        })
    }

    /// Where all routes are alike, the input that arrives last decides for every processor but
    /// the one that it comes from.
    fn survey_uniform<const BACKWARD: bool>(&mut self, task: u32) {
        let (mut last, mut source, mut at_source) = (0.0, NONE, 0.0_f64);
        for (parent, bytes) in self.awaited::<BACKWARD>(task) {
            let parent = self.draft.get(parent);
            let arrival = parent.end + self.problem.network.mean.seconds(bytes);
            if parent.processor == source {
                (last, at_source) = (arrival.max(last), at_source.max(parent.end));
            } else if arrival > last {
                (last, source, at_source) = (arrival, parent.processor, parent.end.max(last));
            } else {
                at_source = at_source.max(arrival);
            }
        }
        self.ready.fill(last);
        if source != NONE {
            self.ready[source as usize] = at_source;
        }
    }

    fn survey_each<const BACKWARD: bool>(&mut self, task: u32) {
        let (now, before) = self
            .past
            .map_or((0.0, NONE), |past| (past.progress.now, past.placement(task).processor));
        let is_pinned = self.roles[task as usize] == role::PINNED;
        for (processor, ready) in self.ready.iter_mut().enumerate() {
            *ready = match &self.past {
                None => 0.0,
                Some(_) if is_pinned && processor != before as usize => f64::INFINITY,
                Some(past) => past.progress.free_from(processor),
            };
        }
        let network = self.problem.network;
        for (parent, bytes) in self.awaited::<BACKWARD>(task) {
            let parent = self.draft.get(parent);
            if let (Some(hosts), None, false) = (&network.hosts, &self.past, BACKWARD) {
                hosts.delay_until_arrival(bytes, parent.processor as usize, parent.end, self.ready);
                continue;
            }
            for (here, ready) in self.ready.iter_mut().enumerate() {
                // Data is already on its way to the processor that the task had.
                let leaves = if here == before as usize { parent.end } else { parent.end.max(now) };
                let there = parent.processor as usize;
                let (from, to) = if BACKWARD { (here, there) } else { (there, here) };
                *ready = ready.max(leaves + network.time(bytes, from, to));
            }
        }
        if let Some(past) = self.past {
            past.barred_for(task).for_each(|p| self.ready[p] = f64::INFINITY);
        }
    }

    /// The earliest placement of the surveyed `task` on `processor`; at infinity if there is none.
    #[inline]
    pub(super) fn offer(&self, task: u32, processor: usize, slot: Slot) -> Placement {
        self.offer_before(task, processor, slot, f64::INFINITY)
    }

    /// As [`Board::offer`], but it may give infinity for a placement that ends after `limit`.
    #[inline]
    fn offer_before(&self, task: u32, processor: usize, slot: Slot, limit: f64) -> Placement {
        let length = self.problem.costs.time(task as usize, processor);
        let ready = self.ready[processor];
        let start = match (&self.packing, slot) {
            (None, Slot::Append) => ready.max(self.timeline.tail(processor)),
            (None, Slot::Insert) => self.timeline.first_fit(processor, ready, length),
            (Some(Packing { profiles, .. }), _) => {
                let floor =
                    if slot == Slot::Append { profiles.latest_start(processor) } else { 0.0 };
                profiles.first_fit(processor, task, ready.max(floor), length, limit - length)
            }
        };
        Placement { processor: processor as u32, start, end: start + length }
    }

    /// The placement of the surveyed `task` with the least end plus `penalty`, which is not
    /// negative. It is at infinity if no processor has a finite sum.
    #[inline]
    pub(super) fn earliest_finish(
        &self,
        task: u32,
        slot: Slot,
        penalty: impl Fn(usize) -> f64,
    ) -> Placement {
        let time = |processor| self.problem.costs.time(task as usize, processor);
        let mut best = Placement { processor: 0, start: f64::INFINITY, end: f64::INFINITY };
        if let Some(packing) = self.packing.as_ref().filter(|_| self.ready.len() > TRIED_IN_FULL) {
            let cores = packing.profiles.demand(task)[0];
            let first_fit = |host| self.offer(task, host, slot).start;
            let chosen =
                packing.shortlist.choose(cores, self.ready, |p| time(p) + penalty(p), first_fit);
            let placed =
                |(p, start)| Placement { processor: p as u32, start, end: start + time(p) };
            return chosen.map_or(best, placed);
        }
        let mut least = f64::INFINITY;
        for (processor, ready) in self.ready.iter().enumerate() {
            let penalty = penalty(processor);
            if ready + time(processor) + penalty < least {
                let offer = self.offer_before(task, processor, slot, least);
                if clearly_below(offer.end + penalty, least) {
                    (best, least) = (offer, offer.end + penalty);
                }
            }
        }
        best
    }

    /// The placement of the surveyed `task` with the least start, then the least end.
    pub(super) fn earliest_start(&self, task: u32, slot: Slot) -> Placement {
        let offers = (0..self.ready.len()).map(|processor| self.offer(task, processor, slot));
        let better = |best: Placement, next: Placement| {
            let wins = clearly_below(next.start, best.start)
                || (!clearly_below(best.start, next.start) && clearly_below(next.end, best.end));
            if wins { next } else { best }
        };
        offers.reduce(better).unwrap_or_default()
    }

    /// Puts `task` where it was offered. A heuristic keeps to one kind of `slot`.
    #[inline]
    pub(super) fn place(&mut self, task: u32, placement: Placement, slot: Slot) {
        let Placement { processor, start, end } = placement;
        self.draft.set(task as usize, placement);
        match (&mut self.packing, slot) {
            (None, Slot::Append) => self.timeline.extend(processor as usize, end),
            (None, Slot::Insert) => self.timeline.book(processor as usize, task, start, end),
            (Some(Packing { profiles, .. }), _) => {
                profiles.book(processor as usize, task, start, end, slot == Slot::Append);
            }
        }
    }

    /// Names the children for which `task` was the last parent to be released.
    #[inline]
    pub(super) fn release(&mut self, task: u32, mut on_ready: impl FnMut(u32)) {
        for edge in self.problem.graph.outputs(task) {
            self.waiting[edge.to as usize] -= 1;
            if self.waiting[edge.to as usize] == 0 && self.is_open(edge.to) {
                on_ready(edge.to);
            }
        }
    }

    /// Steps of profiles that have been read so far.
    pub(super) fn steps_read(&self) -> u64 {
        self.packing.as_ref().map_or(0, |packing| packing.profiles.steps_read.get())
    }
}
