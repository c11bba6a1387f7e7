//! One copy of the whole workflow, on the processors dealt to it.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use gridsched_kernel::dag::Placement;

use super::attempts::{Attempt, Silence};
use super::catalog::{Catalog, State};
use super::data::{Delivery, Output};
use super::journal::Journal;
use super::monitor::Hold;
use super::replan::Adaptation;
use super::{Event, Happening, World};
use crate::base::trace::Activity;
use crate::engine::Ticket;
use crate::model::workflow::spec::Class;
use crate::platform::HostId;

#[derive(Debug, Default)]
pub(super) struct Task {
    /// The processors whose queues hold it.
    pub(super) queued_on: Vec<u32>,
    /// The processors that run it.
    pub(super) running_on: Vec<u32>,
    /// Its attempts that have ended without a word so far.
    pub(super) silences: Vec<Silence>,
    /// How many attempts have begun.
    pub(super) attempts: u32,
    /// How often it has failed, and how often it was queued on a host that went down.
    pub(super) failures: u32,
    pub(super) displacements: u32,
    /// Good results so far, under a vote.
    pub(super) votes: u32,
    /// Why it waits, while it is in error.
    pub(super) hold: Option<Hold>,
    pub(super) last_error: Option<Class>,
    /// The processors that it always fails on, and those that the monitor keeps it from.
    pub(super) mismatched: Vec<u32>,
    pub(super) barred: Vec<u32>,
    pub(super) is_substitute: bool,
    /// The fraction that a checkpoint holds.
    pub(super) saved: f64,
    /// The work behind its checkpoint or its result, and the spans of that work.
    pub(super) used_work: f64,
    pub(super) used_spans: Vec<usize>,
    pub(super) output: Output,
    pub(super) is_tainted: bool,
}

impl Task {
    /// A task that is in error with no fault of its own lacks a host.
    pub(super) fn error_class(&self) -> Class {
        self.last_error.unwrap_or(Class::Physical)
    }
}

#[derive(Debug, Default)]
pub(super) struct Processor {
    pub(super) is_mine: bool,
    /// Tasks in the planned order. One that no longer names this processor is passed over.
    pub(super) queue: VecDeque<u32>,
    pub(super) attempt: Option<Attempt>,
    /// When its expired service is back.
    pub(super) renewed_at: f64,
    /// How many inputs of the first task in the queue are known to be here.
    pub(super) inputs_seen: usize,
}

pub(super) struct Execution<'a> {
    pub(super) number: u32,
    pub(super) catalog: Catalog,
    pub(super) tasks: Vec<Task>,
    pub(super) processors: Vec<Processor>,
    /// By edge.
    pub(super) deliveries: Vec<Vec<Delivery>>,
    /// By host: whether a task has been queued there since it last went down.
    pub(super) holds_data: Vec<bool>,
    /// The estimates, which a substitute changes.
    pub(super) work: Cow<'a, [f64]>,
    pub(super) table: Option<Cow<'a, [f64]>>,
    /// Actual times where they are known, else expected ones.
    pub(super) schedule: Vec<Placement>,
    /// The tasks in the queues, in an order that all queues follow and that puts parents first.
    pub(super) sequence: Vec<u32>,
    /// How many tasks are in a queue.
    pub(super) queued: usize,
    /// Processors that may be able to start something.
    pub(super) stirred: Vec<u32>,
    /// The tasks in error, and how many attempts are heading for one.
    pub(super) in_error: Vec<u32>,
    pub(super) doomed: u32,
    /// When the service of which processor was expired.
    pub(super) lapses: Vec<(u32, Range<f64>)>,
    pub(super) poll: Option<Ticket>,
    pub(super) adaptation: Adaptation,
    /// Kept only for a trace.
    pub(super) journal: Option<Journal>,
    /// Why it was given up.
    pub(super) failure: Option<String>,
}

impl<'a> Execution<'a> {
    pub(super) fn new(
        world: &World<'a, '_>,
        number: u32,
        mine: Vec<bool>,
        work: &'a [f64],
        journal: Option<Journal>,
    ) -> Self {
        let tasks = work.len();
        Self {
            number,
            catalog: Catalog::new(tasks),
            tasks: std::iter::repeat_with(Task::default).take(tasks).collect(),
            processors: mine
                .into_iter()
                .map(|is_mine| Processor { is_mine, ..Default::default() })
                .collect(),
            deliveries: vec![vec![]; world.graph.edges().len()],
            holds_data: vec![false; world.outages.len()],
            work: work.into(),
            table: world.model.tasks.table.as_deref().map(Cow::from),
            schedule: vec![Placement::default(); tasks],
            sequence: vec![],
            queued: 0,
            stirred: vec![],
            in_error: vec![],
            doomed: 0,
            lapses: vec![],
            poll: None,
            adaptation: Adaptation::new(world),
            journal,
            failure: None,
        }
    }

    pub(super) fn event(&self, happening: Happening) -> Event {
        Event::In(self.number, happening)
    }

    /// The estimated seconds of `task` on `processor`.
    pub(super) fn estimate_s(&self, world: &World, task: u32, processor: u32) -> f64 {
        match &self.table {
            Some(table) => table[task as usize * self.processors.len() + processor as usize],
            None => self.work[task as usize] / world.speeds[processor as usize],
        }
    }

    /// Whether the planner may use `processor`.
    pub(super) fn is_usable(&self, world: &World, processor: u32) -> bool {
        self.processors[processor as usize].is_mine && world.is_up(world.host(processor))
    }

    pub(super) fn handle(&mut self, world: &mut World, happening: Happening) {
        if self.failure.is_some() {
            return;
        }
        match happening {
            Happening::Phase(processor) => self.end_phase(world, processor),
            Happening::Arrived { edge, host } => self.receive(world, edge, host),
            Happening::Notice { task, processor } => self.end_silence(world, task, processor),
            Happening::Renewed(processor) => self.stirred.push(processor),
            Happening::RetryDue(task) => self.retry_due(world, task),
            Happening::Poll => self.poll(world),
        }
    }

    /// Starts whatever can start.
    pub(super) fn dispatch(&mut self, world: &mut World) {
        if self.failure.is_some() {
            return;
        }
        self.adapt(world);
        while let Some(processor) = self.stirred.pop() {
            if let Some(task) = self.next_task(world, processor) {
                self.start(world, task, processor);
            }
        }
        self.watch_for_rescue(world);
    }

    /// The first task in the queue of `processor`, if it can start now.
    fn next_task(&mut self, world: &World, number: u32) -> Option<u32> {
        let processor = &mut self.processors[number as usize];
        if processor.attempt.is_some() || processor.renewed_at > world.now() {
            return None;
        }
        while !self.tasks[*processor.queue.front()? as usize].queued_on.contains(&number) {
            processor.queue.pop_front();
            processor.inputs_seen = 0;
        }
        let (task, host) = (*processor.queue.front()?, world.host(number));
        let inputs = world.graph.edges_into(task);
        let is_here = |&&edge: &&u32| self.deliveries[edge as usize].iter().any(|d| d.is_at(host));
        processor.inputs_seen += inputs[processor.inputs_seen..].iter().take_while(is_here).count();
        (processor.inputs_seen == inputs.len()).then_some(task)
    }

    /// Takes `task` out of the queue of `processor`.
    pub(super) fn dequeue(&mut self, task: u32, processor: u32) {
        let queued_on = &mut self.tasks[task as usize].queued_on;
        if let Some(place) = queued_on.iter().position(|&other| other == processor) {
            queued_on.remove(place);
            self.queued -= usize::from(queued_on.is_empty());
            self.stirred.push(processor);
        }
    }

    pub(super) fn dequeue_all(&mut self, task: u32) {
        while let Some(&processor) = self.tasks[task as usize].queued_on.last() {
            self.dequeue(task, processor);
        }
    }

    pub(super) fn host_down(&mut self, world: &mut World, host: HostId) {
        if self.failure.is_some() {
            return;
        }
        for processor in world.model.machines.processors_of(host) {
            if let Some(task) = self.interrupt(world, processor, Activity::Lost) {
                self.note_error(world, task, processor, Class::Physical);
            }
            for task in std::mem::take(&mut self.processors[processor as usize].queue) {
                if self.tasks[task as usize].queued_on.contains(&processor) {
                    self.dequeue(task, processor);
                    self.displace(world, task);
                }
            }
        }
        self.lose_data(world, host);
    }

    /// Ends what still runs. Unless this execution counts, none of its work was used.
    pub(super) fn stop(&mut self, world: &mut World, counts: bool) {
        for processor in 0..self.processors.len() as u32 {
            self.interrupt(world, processor, Activity::Cancelled);
        }
        for (processor, time) in self.lapses.drain(..) {
            world.ledger.span(
                processor,
                time.start..time.end.min(world.now()),
                Activity::Down,
                "",
                &[],
            );
        }
        for task in 0..self.tasks.len() as u32 {
            self.cancel_copies(world, task);
            if !counts {
                self.discard_work(world, task, Activity::Cancelled);
            }
        }
    }

    /// Gives the execution up. The first reason stands.
    pub(super) fn fail(&mut self, world: &mut World, reason: String) {
        self.failure.get_or_insert(reason);
        self.stop(world, true);
    }

    /// Why it is not complete, if it is not.
    pub(super) fn explain(&self, world: &World) -> Option<String> {
        let is_left = |&&task: &&u32| self.catalog.state(task) != State::Finished;
        let mut left = world.graph.order().iter().filter(is_left);
        let (&first, count) = (left.next()?, left.count() + 1);
        let held = self
            .in_error
            .iter()
            .find(|&&task| matches!(self.tasks[task as usize].hold, Some(Hold::Processor(_))));
        let cause = match (&self.failure, held) {
            (Some(reason), _) => reason.clone(),
            (None, Some(&task)) => {
                format!("task `{}` waits for a host that does not come back", world.id(task))
            }
            (None, None) => format!(
                "task `{}` is held up by a link or host that makes no progress",
                world.id(first)
            ),
        };
        Some(format!("{count} of {} tasks are unfinished: {cause}", self.tasks.len()))
    }
}
