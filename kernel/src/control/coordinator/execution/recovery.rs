//! What happens to a task in error.

use alloc::vec;
use alloc::vec::Vec;

use super::Execution;
use crate::control::coordinator::context::{Context, Timer};
use crate::control::coordinator::failure::Cause;
use crate::control::coordinator::state::{Hold, Output};
use crate::control::coordinator::{Action, ErrorClass, Failure, Remedy, TaskState};
use crate::dag::Placement;

/// A task is given up when it has lost its place in a queue this often.
const MAX_DISPLACEMENTS: u32 = 1000;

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
        self.state.monitor.note_error(task, class);
        if remedy == Remedy::Alternate
            || (class == ErrorClass::Interaction && remedy != Remedy::Retry)
        {
            self.state.monitor.bar(task, worker);
        }
        self.check_copies(cx, task);
    }

    /// Puts `task` in error if no copy of it is left.
    pub(super) fn check_copies(&mut self, cx: &mut Context, task: u32) {
        if !self.state.has_copy(task) && !self.placer.has_copy(task) {
            self.state.hold(cx, task, Hold::Poll { failed: true });
        }
    }

    pub(super) fn poll(&mut self, cx: &mut Context) {
        let (is_idle, mut due) = (self.is_idle(), Vec::new());
        for (task, hold) in self.state.monitor.poll(cx) {
            let remedy = match hold {
                _ if self.is_given_up(task) => None,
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
        let (recovery, monitor) = (&cx.settings.recovery, &mut self.state.monitor);
        let class = monitor.error_class(task);
        let remedy = match recovery.remedy_for(task, class) {
            // It has not run, so there is nothing to replace or to give up.
            Remedy::Substitute(_) | Remedy::Skip | Remedy::GiveUp if !failed => Remedy::Reschedule,
            remedy => remedy,
        };
        if failed {
            monitor.count_failures(task, 1)
        } else {
            monitor.count_displacement(task)
        }
        match remedy {
            Remedy::Abort => self.fail(cx, Failure::new(task, Cause::Aborted(class))),
            Remedy::GiveUp => self.give_up(cx, task, Failure::new(task, Cause::GivenUp(class))),
            Remedy::Skip => {
                monitor.lift_hold(task);
                self.state.discard(cx, task);
                let planned = self.state.schedule[task as usize];
                let ran = Placement { start: cx.now, end: cx.now, ..planned };
                self.finish(cx, task, ran, Output::Unneeded);
            }
            _ if monitor.failures(task) >= recovery.max_attempts => {
                self.fail_task(cx, task, Cause::OutOfAttempts(recovery.max_attempts, class));
            }
            _ if monitor.displacements(task) > MAX_DISPLACEMENTS => {
                self.fail_task(cx, task, Cause::HostsKeepFailing);
            }
            Remedy::Retry if failed && recovery.retry_delay_s > 0.0 => {
                monitor.hold(cx, task, Hold::Delay);
                cx.set_timer(cx.now + recovery.retry_delay_s, Timer::Retry { task });
            }
            Remedy::Rescue if !is_idle => monitor.hold(cx, task, Hold::Rescue),
            Remedy::Substitute(work) => {
                monitor.lift_all_bars(task);
                self.state.discard(cx, task);
                self.state.catalog.set_substitute(task, work);
                return Some(Remedy::Reschedule);
            }
            _ => return Some(remedy),
        }
        None
    }

    pub(super) fn is_given_up(&self, task: u32) -> bool {
        self.state.catalog.state(task) == TaskState::GivenUp
    }

    /// `task` can never finish.
    pub(super) fn fail_task(&mut self, cx: &mut Context, task: u32, cause: Cause) {
        match cx.settings.recovery.keeps_going {
            true => self.give_up(cx, task, Failure::new(task, cause)),
            false => self.fail(cx, Failure::new(task, cause)),
        }
    }

    /// Gives up on `task` and its descendants, because of `failure`. All else goes on.
    pub(super) fn give_up(&mut self, cx: &mut Context, task: u32, failure: Failure) {
        self.failure.get_or_insert(failure);
        let mut tasks = vec![task];
        while let Some(task) = tasks.pop() {
            if self.is_given_up(task) || self.state.catalog.is_finished(task) {
                continue;
            }
            self.cancel_copies(cx, task);
            self.state.stop_needless_transfers(cx, task);
            self.state.monitor.lift_hold(task);
            self.state.catalog.set(cx.graph, task, TaskState::GivenUp);
            cx.act(Action::GaveUp { execution: cx.execution, task, cause: failure.task() });
            tasks.extend(cx.graph.children(task));
        }
    }

    /// Resubmits each finished task whose lost output is still needed, children first.
    fn rewind(&mut self, cx: &mut Context, due: &mut Vec<(u32, Remedy)>) {
        let recovery = &cx.settings.recovery;
        for task in self.state.deliveries.lost(cx) {
            let starved: Vec<_> = self.state.starved_children(cx, task).collect();
            if starved.is_empty() {
                continue;
            }
            self.state.monitor.count_failures(task, 1);
            if !recovery.rewinds
                || self.state.monitor.failures(task) >= recovery.max_attempts
                || cx.graph.parents(task).any(|parent| self.is_given_up(parent))
            {
                let failure = Failure::new(task, Cause::OutputLost { rewinds: recovery.rewinds });
                if !recovery.keeps_going {
                    return self.fail(cx, failure);
                }
                starved.into_iter().for_each(|child| self.give_up(cx, child, failure));
                continue;
            }
            self.state.deliveries.set_output(cx, task, Output::Unmade);
            self.state.discard(cx, task);
            self.state.catalog.set(cx.graph, task, TaskState::Submitted);
            self.placer.note_rewinding(cx, &mut self.state, task);
            match recovery.remedy {
                Remedy::Rescue if !self.is_idle() => self.state.hold(cx, task, Hold::Rescue),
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
            if !self.is_given_up(task) {
                // Until its turn comes, it counts as held.
                self.state.hold(cx, task, Hold::Host(remedy));
                able.extend(self.feasible_remedy(cx, task, remedy).map(|remedy| (task, remedy)));
            }
            if self.has_ended {
                return;
            }
        }
        able.retain(|&(task, _)| !self.is_given_up(task));
        let mut outcome = Ok(());
        if able.is_empty() {
            outcome = self.placer.note_fruitless_poll(cx, &mut self.state);
        }
        for remedy in [Remedy::Retry, Remedy::Alternate, Remedy::Reschedule, Remedy::Rescue] {
            let tasks: Vec<_> = able.iter().filter(|it| it.1 == remedy).map(|it| it.0).collect();
            for &task in &tasks {
                self.state.monitor.lift_hold(task);
                self.state.catalog.set(cx.graph, task, TaskState::Submitted);
            }
            if !tasks.is_empty() && outcome.is_ok() {
                outcome = self.placer.place_again(cx, &mut self.state, &tasks, remedy);
            }
        }
        outcome.unwrap_or_else(|failure| self.fail(cx, failure));
    }

    /// The remedy by which `task` can be placed now, if there is one.
    fn feasible_remedy(&mut self, cx: &mut Context, task: u32, remedy: Remedy) -> Option<Remedy> {
        let (state, mut workers) = (&mut self.state, cx.workers.all());
        if !workers.clone().any(|worker| state.may_use(cx, task, worker)) {
            state.monitor.lift_old_bars(task);
        }
        // If the hosts that fit the task have merely retired, a new one may yet be added.
        let is_hopeless =
            !state.monitor.bars(task).is_empty() || cx.settings.recovery.redundancy > 1;
        if is_hopeless && !workers.clone().any(|worker| state.suits(cx, task, worker)) {
            self.fail_task(cx, task, Cause::FailedEverywhere);
            return None;
        }
        let home = state.home(cx, task);
        if remedy == Remedy::Retry && state.suits(cx, task, home) {
            return state.is_usable(cx, home).then_some(remedy);
        }
        let remedy = if remedy == Remedy::Retry { Remedy::Alternate } else { remedy };
        workers.any(|worker| state.may_use(cx, task, worker)).then_some(remedy)
    }
}
