//! What an execution does when tasks, edges and hosts come or go.

use alloc::vec::Vec;

use super::Execution;
use crate::control::coordinator::context::Context;
use crate::control::coordinator::failure::Cause;
use crate::control::coordinator::model::Workers;
use crate::control::coordinator::state::{Hold, Output};
use crate::control::coordinator::{Attempt, ErrorClass, Failure, History, Standing, TaskState};
use crate::dag::Placement;

impl Execution {
    /// The task waits until [`release`](Self::release) is called, once it has its edges.
    pub(crate) fn add_task(&mut self, cx: &Context, task: u32) {
        self.state.add_task();
        self.placer.add_task(cx, task);
    }

    pub(crate) fn add_edge(&mut self, cx: &mut Context, edge: u32) {
        let ends = cx.graph.edge(edge);
        let was_queued = self.state.queues.contains(ends.to);
        self.state.add_edge(ends);
        self.placer.add_edge(cx, &mut self.state, ends);
        if was_queued {
            self.state.stop_needless_transfers(cx, ends.to);
        }
        if self.is_given_up(ends.from) {
            let cause = Cause::GivenUp(self.state.monitor.error_class(ends.from));
            self.give_up(cx, ends.to, Failure::new(ends.from, cause));
        }
    }

    pub(crate) fn add_host(&mut self, cx: &mut Context, host: u32) {
        let (number, executions) = (cx.execution, cx.settings.recovery.redundancy);
        self.state.add_host(cx, host, |worker| worker % executions == number);
        if !self.has_ended {
            self.gain_host(cx, host, true);
        }
    }

    /// Makes room for new kinds of resource.
    pub(crate) fn widen(&mut self, cx: &Context) {
        self.state.resources.widen(cx);
    }

    /// Called before the workers turn from processors into hosts.
    pub(crate) fn vacate_queues(&mut self, cx: &Context) {
        self.placer.vacate_queues(cx, &mut self.state);
    }

    pub(crate) fn regroup(&mut self, cx: &Context, old: &Workers) {
        self.state.regroup(cx, old);
        self.placer.note_regrouping(cx, &self.state);
    }

    pub(super) fn gain_host(&mut self, cx: &mut Context, host: u32, is_new: bool) {
        self.placer.note_host(cx, &mut self.state, host, is_new);
        self.poll_if_held_for_host(cx);
    }

    fn poll_if_held_for_host(&mut self, cx: &mut Context) {
        if self.state.monitor.has_hold(|hold| matches!(hold, Hold::Host(_))) {
            self.state.monitor.request_poll(cx);
        }
    }

    /// Empties the queue of `worker`. Returns the tasks that have no copy left.
    fn evict(&mut self, cx: &Context, worker: u32) -> Vec<u32> {
        let mut tasks: Vec<_> = self.state.queues.of(worker).collect();
        tasks.retain(|&task| self.state.dequeue(cx, task, worker) && !self.state.has_copy(task));
        self.state.resources.note_change(worker);
        tasks
    }

    pub(super) fn lose_host(&mut self, cx: &mut Context, host: u32) {
        for worker in cx.workers.on_host(host) {
            for attempt in self.state.attempts_on(cx, worker) {
                self.cancel(cx, attempt, Some(ErrorClass::Physical));
            }
            for task in self.evict(cx, worker) {
                if !self.placer.has_copy(task) {
                    self.state.displace(cx, task);
                }
            }
        }
        for attempt in self.state.unreported_on(cx, host) {
            self.cancel(cx, attempt, Some(ErrorClass::Physical));
        }
        if self.state.lose_data(cx, host) {
            self.placer.note_lost_data(cx, &mut self.state);
        }
    }

    pub(crate) fn retire_host(&mut self, cx: &mut Context, host: u32) {
        if self.has_ended {
            return;
        }
        for worker in cx.workers.on_host(host) {
            let mut tasks = self.evict(cx, worker);
            tasks.iter().for_each(|&task| self.state.stop_needless_transfers(cx, task));
            // If the task's other copies have already failed, losing the last one puts it in error.
            for task in
                tasks.extract_if(.., |&mut it| !self.state.is_waiting(it)).collect::<Vec<_>>()
            {
                self.check_copies(cx, task);
            }
            self.placer.take_back(cx, &mut self.state, tasks);
        }
        // A retry need no longer wait for that host.
        self.poll_if_held_for_host(cx);
    }

    /// The worker of `host` on which `task` could be running.
    pub(crate) fn worker_with_room(&self, cx: &Context, task: u32, host: u32) -> Option<u32> {
        let is_fit =
            |&it: &u32| self.state.resources.is_mine(it) && self.state.has_room(cx, task, it);
        cx.workers.on_host(host).find(is_fit).filter(|_| cx.hosts.is_up(host) && !self.has_ended)
    }

    /// Restores `task` from its history. `worker` is where it is running, if it is.
    pub(crate) fn restore(
        &mut self,
        cx: &mut Context,
        task: u32,
        history: History,
        worker: Option<u32>,
    ) -> Option<Attempt> {
        let History { standing, attempts, failures, saved } = history;
        self.state.attempts.count(task, attempts - u32::from(worker.is_some()));
        self.state.catalog.save(task, saved);
        if failures > 0 {
            self.state.monitor.count_failures(task, failures);
            self.state.monitor.note_error(task, ErrorClass::Crash);
        }
        let most = cx.settings.recovery.max_attempts;
        match (standing, worker) {
            _ if self.has_ended => {}
            (Standing::Running { since, .. }, Some(worker)) => {
                self.take_from_placer(cx, task);
                let attempt = self.begin_attempt(cx, task, worker, since);
                self.note_started(cx, attempt, since);
                return Some(attempt);
            }
            (Standing::Finished { host }, _) => {
                self.take_from_placer(cx, task);
                self.state.catalog.set(cx.graph, task, TaskState::Running);
                attempts
                    .checked_sub(1)
                    .into_iter()
                    .for_each(|it| self.state.catalog.accept(task, it));
                let output = match host.filter(|_| !cx.settings.has_shared_storage) {
                    Some(host) if cx.hosts.is_up(host) => Output::At(host),
                    Some(_) => Output::Lost,
                    None => Output::Unneeded,
                };
                let processor = host.and_then(|it| cx.hosts.processors(it).next()).unwrap_or(0);
                self.finish(cx, task, Placement { processor, start: cx.now, end: cx.now }, output);
            }
            (Standing::GivenUp, _) => {
                self.give_up(cx, task, Failure::new(task, Cause::GivenUp(ErrorClass::Crash)));
            }
            _ if failures >= most => {
                self.fail_task(cx, task, Cause::OutOfAttempts(most, ErrorClass::Crash));
            }
            _ => {}
        }
        None
    }

    fn take_from_placer(&mut self, cx: &mut Context, task: u32) {
        self.placer.withdraw(cx, &mut self.state, task);
        self.state.stop_needless_transfers(cx, task);
        if self.state.monitor.hold_of(task).is_some() {
            self.state.monitor.lift_hold(task);
            self.state.catalog.set(cx.graph, task, TaskState::Submitted);
            // The poll requeues the tasks that this one had blocked.
            self.state.monitor.request_poll(cx);
        }
    }
}
