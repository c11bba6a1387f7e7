//! The monitor: it polls the catalog, and decides what happens to each task in error.
//!
//! It asks to be woken only for polls that will find something.

use alloc::vec;
use alloc::vec::Vec;

use super::data::Output;
use super::execution::Execution;
use super::failure::Cause;
use super::{Context, ErrorClass, Remedy, TaskState, Timer};
use crate::dag::Placement;

/// An execution is given up when one task has lost its place in a queue this often.
const MAX_DISPLACEMENTS: u32 = 1000;

/// What a task in error waits for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Hold {
    /// The next poll. It has `failed` itself, or else only its host has.
    Poll { failed: bool },
    /// The end of the delay before a retry.
    Delay,
    /// The end of all else that can run.
    Rescue,
    /// A host to come back, and then this remedy.
    Host(Remedy),
}

impl Execution {
    /// An attempt at `task` on `worker` has failed.
    pub(super) fn note_error(
        &mut self,
        cx: &mut Context,
        task: u32,
        worker: u32,
        class: ErrorClass,
    ) {
        let remedy = cx.settings.recovery.remedy_for(task, class);
        let state = &mut self.tasks[task as usize];
        state.last_error = Some(class);
        if remedy == Remedy::Alternate
            || (class == ErrorClass::Interaction && remedy != Remedy::Retry)
        {
            state.barred.push(worker);
        }
        self.check_copies(cx, task);
    }

    /// Puts `task` in error if no copy of it is left.
    pub(super) fn check_copies(&mut self, cx: &mut Context, task: u32) {
        if self.has_no_copy(task) {
            self.hold(cx, task, Hold::Poll { failed: true });
        }
    }

    /// A copy of `task` has lost its place in a queue, by no fault of its own.
    pub(super) fn displace(&mut self, cx: &mut Context, task: u32) {
        if self.has_no_copy(task) {
            self.tasks[task as usize].last_error = Some(ErrorClass::Physical);
            self.hold(cx, task, Hold::Poll { failed: false });
        }
    }

    pub(super) fn has_no_copy(&self, task: u32) -> bool {
        let state = &self.tasks[task as usize];
        state.queued.is_empty()
            && state.attempts.is_empty()
            && !self.ready.as_ref().is_some_and(|ready| ready.queue.contains(task))
    }

    pub(super) fn hold(&mut self, cx: &mut Context, task: u32, hold: Hold) {
        self.catalog.set(task, TaskState::Error);
        self.tasks[task as usize].hold = Some(hold);
        self.in_error.insert(cx.places[task as usize]);
        if matches!(hold, Hold::Poll { .. }) {
            self.request_poll(cx);
        }
    }

    fn lift_hold(&mut self, cx: &Context, task: u32) {
        self.tasks[task as usize].hold = None;
        self.in_error.remove(&cx.places[task as usize]);
    }

    /// The tasks in error, parents first.
    pub(super) fn holds(&self, cx: &Context) -> impl Iterator<Item = (u32, Hold)> {
        let tasks = self.in_error.iter().map(|&place| cx.graph.order()[place as usize]);
        tasks.filter_map(|task| Some((task, self.tasks[task as usize].hold?)))
    }

    pub(super) fn request_poll(&mut self, cx: &mut Context) {
        if !core::mem::replace(&mut self.is_poll_due, true) {
            let period_s = cx.settings.poll_period_s;
            let due = libm::ceil(cx.now / period_s * (1.0 - 1e-12)) * period_s;
            cx.set_timer(if due.is_finite() { due } else { cx.now }, self.number, Timer::Poll);
        }
    }

    pub(super) fn poll_if_held_for_host(&mut self, cx: &mut Context) {
        if self.holds(cx).any(|(_, hold)| matches!(hold, Hold::Host(_))) {
            self.request_poll(cx);
        }
    }

    pub(super) fn poll_if_rescue_is_due(&mut self, cx: &mut Context) {
        if self.is_idle() && self.holds(cx).any(|(_, hold)| hold == Hold::Rescue) {
            self.request_poll(cx);
        }
    }

    fn is_idle(&self) -> bool {
        self.queued == 0
            && self.jobs == 0
            && self.catalog.count(TaskState::Running) == 0
            && self.ready.as_ref().is_none_or(|ready| ready.queue.is_empty())
    }

    pub(super) fn poll(&mut self, cx: &mut Context) {
        self.is_poll_due = false;
        let (is_idle, mut due) = (self.is_idle(), Vec::new());
        for (task, hold) in self.holds(cx).collect::<Vec<_>>() {
            let remedy = match hold {
                Hold::Poll { failed } => self.decide(cx, task, failed, is_idle),
                Hold::Rescue if is_idle => Some(Remedy::Rescue),
                Hold::Host(remedy) => Some(remedy),
                Hold::Rescue | Hold::Delay => None,
            };
            if self.has_ended {
                return;
            }
            due.extend(remedy.map(|remedy| (task, remedy)));
        }
        self.rewind(cx, &mut due);
        if !self.has_ended {
            self.resubmit(cx, due);
        }
    }

    /// Counts a new error and applies the rules to it. Returns how to resubmit the task now, if so.
    fn decide(
        &mut self,
        cx: &mut Context,
        task: u32,
        failed: bool,
        is_idle: bool,
    ) -> Option<Remedy> {
        let (recovery, state) = (&cx.settings.recovery, &mut self.tasks[task as usize]);
        let class = state.error_class();
        let remedy = match recovery.remedy_for(task, class) {
            // It has not run, so there is nothing to replace or to give up.
            Remedy::Substitute(_) | Remedy::Skip if !failed => Remedy::Reschedule,
            remedy => remedy,
        };
        *(if failed { &mut state.failures } else { &mut state.displacements }) += 1;
        match remedy {
            Remedy::Abort => self.fail(cx, task, Cause::Aborted(class)),
            Remedy::Skip => {
                self.lift_hold(cx, task);
                self.discard(cx, task);
                let ran = Placement { start: cx.now, end: cx.now, ..self.schedule[task as usize] };
                self.finish(cx, task, ran, Output::Skipped);
            }
            _ if state.failures >= recovery.max_attempts => {
                self.fail(cx, task, Cause::OutOfAttempts(recovery.max_attempts, class));
            }
            _ if state.displacements > MAX_DISPLACEMENTS => {
                self.fail(cx, task, Cause::HostsKeepFailing);
            }
            Remedy::Retry if failed && recovery.retry_delay_s > 0.0 => {
                state.hold = Some(Hold::Delay);
                cx.set_timer(cx.now + recovery.retry_delay_s, self.number, Timer::Retry { task });
            }
            Remedy::Rescue if !is_idle => state.hold = Some(Hold::Rescue),
            Remedy::Substitute(work) => {
                self.substitute(cx, task, work);
                return Some(Remedy::Reschedule);
            }
            _ => return Some(remedy),
        }
        None
    }

    fn substitute(&mut self, cx: &mut Context, task: u32, work: f64) {
        self.discard(cx, task);
        let state = &mut self.tasks[task as usize];
        (state.is_substitute, state.barred, state.old_bars) = (true, Vec::new(), 0);
        let data = self.planner.data();
        let changed = match data.table[..] {
            [] => self.planner.set_work(task, work),
            _ => self.planner.set_times(task, &vec![work; data.speeds.len()]),
        };
        if let Err(error) = changed {
            self.fail(cx, task, Cause::NoPlan(error));
        }
    }

    /// Takes back each finished task whose lost output is still needed, children first.
    fn rewind(&mut self, cx: &mut Context, due: &mut Vec<(u32, Remedy)>) {
        let recovery = &cx.settings.recovery;
        for place in self.lost.iter().rev().copied().collect::<Vec<_>>() {
            let task = cx.graph.order()[place as usize];
            if !self.is_output_needed(cx, task) {
                continue;
            }
            let state = &mut self.tasks[task as usize];
            state.failures += 1;
            if !recovery.rewinds || state.failures >= recovery.max_attempts {
                return self.fail(cx, task, Cause::OutputLost { rewinds: recovery.rewinds });
            }
            state.output = Output::Unmade;
            self.lost.remove(&place);
            self.discard(cx, task);
            self.catalog.set(task, TaskState::Submitted);
            self.recall_children(cx, task);
            match recovery.remedy {
                Remedy::Rescue if !self.is_idle() => self.hold(cx, task, Hold::Rescue),
                remedy @ (Remedy::Retry | Remedy::Alternate | Remedy::Rescue) => {
                    due.push((task, remedy));
                }
                _ => due.push((task, Remedy::Reschedule)),
            }
        }
    }

    /// Submits the `due` tasks again, each as its remedy says. One that has no usable worker waits
    /// for a host.
    pub(super) fn resubmit(&mut self, cx: &mut Context, due: Vec<(u32, Remedy)>) {
        let mut able = Vec::new();
        for (task, remedy) in due {
            // Until its turn comes, it counts as held.
            self.hold(cx, task, Hold::Host(remedy));
            let mut workers = cx.workers.all();
            if !workers.clone().any(|worker| self.may_use(cx, task, worker)) {
                // It has succeeded since those failures, so they may have been chance.
                let state = &mut self.tasks[task as usize];
                state.barred.drain(..core::mem::take(&mut state.old_bars));
            }
            if !workers.clone().any(|worker| self.suits(cx, task, worker)) {
                return self.fail(cx, task, Cause::FailedEverywhere);
            }
            let home = self.home(cx, task);
            if remedy == Remedy::Retry && self.suits(cx, task, home) {
                able.extend(self.is_usable(cx, home).then_some((task, remedy)));
            } else if workers.any(|worker| self.may_use(cx, task, worker)) {
                able.push((task, if remedy == Remedy::Retry { Remedy::Alternate } else { remedy }));
            }
        }
        if able.is_empty() && self.ready.is_none() {
            return self.update_blocked_tasks(cx);
        }
        for remedy in [Remedy::Retry, Remedy::Alternate, Remedy::Reschedule, Remedy::Rescue] {
            let tasks: Vec<_> = able.iter().filter(|it| it.1 == remedy).map(|it| it.0).collect();
            for &task in &tasks {
                self.lift_hold(cx, task);
                self.catalog.set(task, TaskState::Submitted);
            }
            if self.ready.is_some() {
                tasks.iter().for_each(|&task| self.enlist_again(task, remedy));
            } else if !tasks.is_empty() && !self.has_ended {
                self.place_again(cx, &tasks, remedy);
            }
        }
    }
}
