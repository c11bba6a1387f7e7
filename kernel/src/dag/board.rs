//! A schedule under construction, which every heuristic works on.
//!
//! The board hides whether the plan is new or being mended: kept tasks are already on it, and a
//! processor that a task may not use gets its inputs at infinity.

use super::progress::role;
use super::rank::clearly_below;
use super::scratch::Scratch;
use super::timeline::Timeline;
use super::{NONE, Placement, Problem, Progress, Status};
use crate::error::Error;

/// Where on a processor a task may go.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Slot {
    /// After its last task.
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

/// The plan that is being mended.
#[derive(Clone, Copy)]
pub(super) struct Past<'s> {
    pub(super) progress: &'s Progress<'s>,
    pub(super) schedule: &'s [Placement],
}

pub(super) struct Board<'s> {
    pub(super) problem: &'s Problem<'s>,
    pub(super) past: Option<Past<'s>>,
    pub(super) draft: Draft<'s>,
    pub(super) timeline: Timeline<'s>,
    /// By processor: when the task last surveyed could start there, were the processor idle.
    pub(super) ready: &'s mut [f64],
    roles: &'s [u32],
    /// By task: how many of its inputs come from tasks that have not been released.
    waiting: &'s mut [u32],
}

impl<'s> Board<'s> {
    /// Takes its memory from `scratch`, the draft first.
    pub(super) fn new(
        problem: &'s Problem<'s>,
        past: Option<Past<'s>>,
        scratch: &mut Scratch<'s>,
    ) -> Result<Self, Error> {
        let (tasks, processors) = (problem.tasks(), problem.processors());
        let draft = Draft::new(tasks, scratch)?;
        let roles = scratch.ints(tasks)?;
        match past {
            Some(past) => past.progress.assign_roles(problem, past.schedule, roles)?,
            None => roles.fill(role::FREE),
        }
        Ok(Self {
            problem,
            past,
            draft,
            timeline: Timeline::new(tasks, processors, scratch)?,
            ready: scratch.reals(processors)?,
            roles,
            waiting: scratch.ints(tasks)?,
        })
    }

    /// Takes off all tasks but the kept ones, and names those that can be placed first.
    pub(super) fn reset(&mut self, mut on_ready: impl FnMut(u32)) {
        (0..self.ready.len()).for_each(|processor| self.timeline.clear(processor, 0.0));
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

    fn restore(&mut self, Past { progress, schedule }: Past) {
        let mut busy = 0;
        for (task, &placement) in schedule.iter().enumerate() {
            if self.roles[task] == role::KEPT {
                self.draft.set(task, placement);
                if progress.status[task] != Status::Finished {
                    self.waiting[busy] = task as u32;
                    busy += 1;
                }
            } else if self.roles[task] == role::BLOCKED {
                self.draft.set(task, Placement { start: 0.0, end: 0.0, ..placement });
            }
        }
        let span = |task: u32| (schedule[task as usize].start, schedule[task as usize].end, task);
        self.waiting[..busy].sort_unstable_by(|&a, &b| {
            span(a).partial_cmp(&span(b)).unwrap_or(core::cmp::Ordering::Equal)
        });
        for &task in &self.waiting[..busy] {
            let Placement { processor, start, end } = schedule[task as usize];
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
        match (self.past, self.problem.network.hosts) {
            (None, None) => self.survey_uniform(task),
            _ => self.survey_each(task),
        }
    }

    /// Where all routes are alike, the input that arrives last decides for every processor but
    /// the one that it comes from.
    fn survey_uniform(&mut self, task: u32) {
        let (mut last, mut source, mut at_source) = (0.0, NONE, 0.0_f64);
        for edge in self.problem.graph.inputs(task) {
            let parent = self.draft.get(edge.from as usize);
            let arrival = parent.end + self.problem.network.mean.seconds(edge.bytes);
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

    fn survey_each(&mut self, task: u32) {
        let (now, before) = self.past.map_or((0.0, NONE), |past| {
            (past.progress.now, past.schedule[task as usize].processor)
        });
        let is_pinned = self.roles[task as usize] == role::PINNED;
        for (processor, ready) in self.ready.iter_mut().enumerate() {
            *ready = match self.past {
                None => 0.0,
                Some(_) if is_pinned && processor != before as usize => f64::INFINITY,
                Some(past) => past.progress.free_from(processor),
            };
        }
        for edge in self.problem.graph.inputs(task) {
            let parent = self.draft.get(edge.from as usize);
            for (to, ready) in self.ready.iter_mut().enumerate() {
                // Data is already on its way to the processor that the task had.
                let leaves = if to == before as usize { parent.end } else { parent.end.max(now) };
                let takes = self.problem.network.time(edge.bytes, parent.processor as usize, to);
                *ready = ready.max(leaves + takes);
            }
        }
        if let Some(past) = self.past {
            past.progress.barred_for(task).for_each(|p| self.ready[p] = f64::INFINITY);
        }
    }

    /// The earliest placement of the surveyed `task` on `processor`; at infinity if there is none.
    #[inline]
    pub(super) fn offer(&self, task: u32, processor: usize, slot: Slot) -> Placement {
        let length = self.problem.costs.time(task as usize, processor);
        let start = match slot {
            Slot::Append => self.ready[processor].max(self.timeline.tail(processor)),
            Slot::Insert => self.timeline.first_fit(processor, self.ready[processor], length),
        };
        Placement { processor: processor as u32, start, end: start + length }
    }

    /// The placement of the surveyed `task` with the least end plus `penalty`.
    #[inline]
    pub(super) fn earliest_finish(
        &self,
        task: u32,
        slot: Slot,
        penalty: impl Fn(usize) -> f64,
    ) -> Placement {
        let (mut best, mut least) = (Placement::default(), f64::INFINITY);
        for (processor, ready) in self.ready.iter().enumerate() {
            let penalty = penalty(processor);
            if ready + self.problem.costs.time(task as usize, processor) + penalty < least {
                let offer = self.offer(task, processor, slot);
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
        match slot {
            Slot::Append => self.timeline.extend(processor as usize, end),
            Slot::Insert => self.timeline.book(processor as usize, task, start, end),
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
}
