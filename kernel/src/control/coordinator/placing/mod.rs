//! Which task goes to which worker, and when: by a plan, or as tasks become ready.

mod adapt;
mod credit;
mod forecast;
mod plan;
mod planned;
mod priorities;
mod ready;
mod unplanned;

use alloc::boxed::Box;
use alloc::vec::Vec;

use self::planned::Planned;
use self::ready::ReadyTasks;
use super::context::Context;
use super::failure::Cause;
use super::state::State;
use super::{Failure, Remedy, Strategy, TaskState};
use crate::control::Planner;
use crate::dag::{Edge, Placement};
use crate::error::Error;

#[derive(Debug, Clone)]
pub(super) enum Placer {
    Planned(Box<Planned>),
    Ready(Box<ReadyTasks>),
}

/// One step towards starting tasks.
pub(super) enum Step {
    /// The task has its inputs and its resources there.
    Start {
        task: u32,
        worker: u32,
    },
    /// Something was done, and there may be more to do.
    Progress,
    Rest,
}

fn no_plan(error: Error) -> Failure {
    Failure::new(0, Cause::NoPlan(error))
}

impl Placer {
    pub(super) fn new(cx: &Context, planner: &Planner) -> Self {
        match &cx.settings.strategy {
            Strategy::Plan(method) => Self::Planned(Box::new(Planned::new(cx, planner, method))),
            strategy => Self::Ready(Box::new(ReadyTasks::new(planner, strategy))),
        }
    }

    /// The makespan of the first plan, if there was one and it held every task.
    pub(super) fn planned_makespan(&self) -> Option<f64> {
        if let Self::Planned(it) = self { it.makespan_s() } else { None }
    }

    pub(super) fn add_task(&mut self, cx: &Context, task: u32) {
        match self {
            Self::Planned(it) => it.add_task(cx, task),
            Self::Ready(it) => it.add_task(cx, task),
        }
    }

    pub(super) fn add_edge(&mut self, cx: &Context, state: &mut State, edge: Edge) {
        match self {
            Self::Planned(it) => it.add_edge(cx, state, edge),
            Self::Ready(it) => it.add_edge(cx, state, edge),
        }
    }

    /// Notes a host that is new, or back up.
    pub(super) fn note_host(&mut self, cx: &Context, state: &mut State, host: u32, is_new: bool) {
        cx.workers.on_host(host).for_each(|worker| state.resources.note_change(worker));
        if let Self::Planned(it) = self {
            it.note_host(cx, state, host, is_new);
        }
    }

    /// Places `tasks` again, whose only copies were queued on a host that retires.
    pub(super) fn take_back(&mut self, cx: &Context, state: &mut State, tasks: Vec<u32>) {
        match self {
            Self::Planned(it) => it.take_back(cx, state, tasks),
            Self::Ready(it) => tasks.into_iter().for_each(|task| it.take_back(cx, state, task)),
        }
    }

    /// Called before the workers are renumbered.
    pub(super) fn vacate_queues(&mut self, cx: &Context, state: &mut State) {
        if let Self::Planned(it) = self {
            it.vacate_queues(cx, state);
        }
    }

    /// Called after the workers are renumbered.
    pub(super) fn note_regrouping(&mut self, cx: &Context, state: &State) {
        if let Self::Planned(it) = self {
            it.note_regrouping(cx, state);
        }
    }

    /// `task` may have become ready: it is new or released, or a parent has finished.
    pub(super) fn note_ready(&mut self, cx: &Context, state: &mut State, task: u32) {
        match self {
            Self::Planned(it) => it.note_ready(cx, state, task),
            Self::Ready(it) => it.enlist(cx, state, task),
        }
    }

    /// Whether a further copy of `task` waits for a worker.
    pub(super) fn has_copy(&self, task: u32) -> bool {
        matches!(self, Self::Ready(it) if it.contains(task))
    }

    /// Whether `task` is ready, and waits to be chosen by the caller's policy.
    pub(super) fn is_left_to_own_policy(&self, task: u32) -> bool {
        matches!(self, Self::Ready(it) if it.is_own() && it.contains(task))
    }

    /// Whether no ready task waits for a worker.
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Planned(it) => it.is_empty(),
            Self::Ready(it) => it.is_empty(),
        }
    }

    /// Takes back every copy of `task` that has not been told to start.
    pub(super) fn withdraw(&mut self, cx: &Context, state: &mut State, task: u32) {
        state.dequeue_all(cx, task);
        match self {
            Self::Planned(it) => it.remove(task),
            Self::Ready(it) => it.remove(cx, task),
        }
    }

    /// Until when an attempt that starts at `since` is expected to hold its resources.
    pub(super) fn expected_end(&self, since: f64, remaining_s: f64) -> f64 {
        match self {
            Self::Planned(_) => since + remaining_s,
            Self::Ready(it) => it.expected_end(since, remaining_s),
        }
    }

    pub(super) fn note_start(&mut self, state: &mut State, task: u32, expected: Placement) {
        let planned = core::mem::replace(&mut state.schedule[task as usize], expected);
        if let Self::Planned(it) = self {
            it.note_start(task, planned, expected);
        }
    }

    pub(super) fn note_end(&mut self, state: &mut State, task: u32, actual: Placement) {
        let planned = core::mem::replace(&mut state.schedule[task as usize], actual);
        match self {
            Self::Planned(it) => it.note_end(task, planned, actual),
            Self::Ready(it) => it.note_finish(),
        }
    }

    /// A host has gone down with data. Without a plan, the tasks that need the data are not queued
    /// yet, so the monitor must be woken here.
    pub(super) fn note_lost_data(&mut self, cx: &mut Context, state: &mut State) {
        if let Self::Ready(_) = self {
            state.monitor.request_poll(cx);
        }
    }

    /// `task` must run again. Its children must not hold resources while they wait for that.
    pub(super) fn note_rewinding(&mut self, cx: &mut Context, state: &mut State, task: u32) {
        let Self::Ready(it) = self else { return };
        for child in cx.graph.children(task) {
            it.take_back(cx, state, child);
            if state.catalog.state(child) == TaskState::Running {
                state.displace(cx, child);
            }
        }
    }

    /// Places `tasks`, which have just been resubmitted with this remedy.
    pub(super) fn place_again(
        &mut self,
        cx: &mut Context,
        state: &mut State,
        tasks: &[u32],
        remedy: Remedy,
    ) -> Result<(), Failure> {
        match self {
            Self::Planned(it) => it.place_again(cx, state, tasks, remedy).map_err(no_plan),
            Self::Ready(it) => {
                tasks.iter().for_each(|&task| it.enlist_again(cx, state, task, remedy));
                Ok(())
            }
        }
    }

    /// A poll has left all tasks in error where they were.
    pub(super) fn note_fruitless_poll(
        &mut self,
        cx: &mut Context,
        state: &mut State,
    ) -> Result<(), Failure> {
        match self {
            Self::Planned(it) => it.update_blocked_tasks(cx, state).map_err(no_plan),
            Self::Ready(_) => Ok(()),
        }
    }

    pub(super) fn step(&mut self, cx: &mut Context, state: &mut State) -> Result<Step, Failure> {
        match self {
            Self::Planned(it) => it.step(cx, state).map_err(no_plan),
            Self::Ready(it) => it.step(cx, state),
        }
    }

    /// The driver has taken all actions.
    pub(super) fn note_rest(&mut self) {
        if let Self::Planned(it) = self {
            it.note_rest();
        }
    }
}
