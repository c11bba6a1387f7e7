//! Attempts at tasks, from the order to start one to its outcome.

use alloc::vec::Vec;

use super::data::Output;
use super::execution::Execution;
use super::{Action, Attempt, Context, ErrorClass, TaskState, Timer, TimerKey};
use crate::dag::Placement;

#[derive(Debug, Clone, Copy)]
pub(super) struct LiveAttempt {
    number: u32,
    pub(super) worker: u32,
    /// When it began to run, or else when it was told to.
    since: f64,
    has_started: bool,
    /// Whether it has freed its resources.
    has_exited: bool,
    timeout: Option<TimerKey>,
}

impl Execution {
    fn name(&self, task: u32, live: &LiveAttempt) -> Attempt {
        Attempt { execution: self.number, task, number: live.number }
    }

    fn find(&mut self, attempt: Attempt) -> Option<&mut LiveAttempt> {
        self.tasks[attempt.task as usize].attempts.iter_mut().find(|it| it.number == attempt.number)
    }

    pub(super) fn worker_of(&self, attempt: Attempt) -> Option<u32> {
        let attempts = &self.tasks.get(attempt.task as usize)?.attempts;
        attempts.iter().find(|it| it.number == attempt.number).map(|it| it.worker)
    }

    /// The attempts that hold resources of `worker`.
    pub(super) fn attempts_on(&self, worker: u32) -> Vec<Attempt> {
        let jobs = self.pools[worker as usize].jobs().iter();
        jobs.flat_map(|&(task, _)| self.attempts_at(task, |other| other == worker)).collect()
    }

    /// The attempts at `task` on the workers that `is_chosen` picks.
    pub(super) fn attempts_at(
        &self,
        task: u32,
        is_chosen: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = Attempt> {
        let attempts = self.tasks[task as usize].attempts.iter();
        attempts.filter(move |live| is_chosen(live.worker)).map(move |live| self.name(task, live))
    }

    /// The estimated seconds that `task` has left after its checkpoint.
    pub(super) fn remaining_s(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        self.estimate_s(cx, task, worker) * (1.0 - self.tasks[task as usize].saved)
    }

    pub(super) fn start(&mut self, cx: &mut Context, task: u32, worker: u32) {
        self.dequeue(cx, task, worker);
        let seconds = self.trusted_s(self.remaining_s(cx, task, worker));
        self.occupy(cx, task, worker, cx.now + seconds);
        let estimate_s = self.estimate_s(cx, task, worker);
        let state = &mut self.tasks[task as usize];
        let number = state.attempts_made;
        state.attempts_made += 1;
        state.attempts.push(LiveAttempt {
            number,
            worker,
            since: cx.now,
            has_started: false,
            has_exited: false,
            timeout: None,
        });
        cx.act(Action::Start {
            attempt: Attempt { execution: self.number, task, number },
            host: cx.workers.host(worker),
            processor: cx.workers.processor(worker),
            estimate_s,
            resume_from: state.saved,
            is_substitute: state.is_substitute,
        });
    }

    pub(super) fn note_started(&mut self, cx: &Context, attempt: Attempt) {
        let Some(live) = self.find(attempt).filter(|live| !live.has_started) else { return };
        (live.has_started, live.since) = (true, cx.now);
        let (task, worker) = (attempt.task, live.worker);
        if self.catalog.state(task) == TaskState::Submitted {
            self.catalog.set(task, TaskState::Running);
            let (processor, end) =
                (cx.workers.processor(worker), cx.now + self.remaining_s(cx, task, worker));
            self.note_start(task, Placement { processor, start: cx.now, end });
        }
    }

    pub(super) fn note_saved(&mut self, attempt: Attempt, fraction: f64) {
        if self.find(attempt).is_some() {
            let saved = &mut self.tasks[attempt.task as usize].saved;
            *saved = saved.max(fraction);
        }
    }

    pub(super) fn note_exited(&mut self, cx: &Context, attempt: Attempt) {
        if let Some(live) = self.find(attempt).filter(|live| !live.has_exited) {
            live.has_exited = true;
            let worker = live.worker;
            self.vacate(cx, attempt.task, worker);
        }
    }

    pub(super) fn set_timeout(&mut self, cx: &mut Context, attempt: Attempt, class: ErrorClass) {
        let Some(&mut LiveAttempt { worker, since, timeout: None, .. }) = self.find(attempt) else {
            return;
        };
        let due = since + cx.settings.timeout_factor * self.estimate_s(cx, attempt.task, worker);
        let key = cx.set_timer(due, self.number, Timer::Timeout(attempt, class));
        if let Some(live) = self.find(attempt) {
            live.timeout = Some(key);
        }
    }

    /// Forgets an attempt and frees what it holds, unless it is over already.
    fn remove(&mut self, cx: &mut Context, attempt: Attempt) -> Option<LiveAttempt> {
        self.note_exited(cx, attempt);
        let attempts = &mut self.tasks[attempt.task as usize].attempts;
        let live = attempts.remove(attempts.iter().position(|it| it.number == attempt.number)?);
        live.timeout.and_then(|key| cx.outbox.timers.remove(&key));
        Some(live)
    }

    pub(super) fn note_failure(&mut self, cx: &mut Context, attempt: Attempt, class: ErrorClass) {
        if let Some(live) = self.remove(cx, attempt) {
            self.note_error(cx, attempt.task, live.worker, class);
        }
    }

    pub(super) fn note_result(&mut self, cx: &mut Context, attempt: Attempt, digest: u64) {
        let Some(live) = self.remove(cx, attempt) else { return };
        let (task, quorum) = (attempt.task, cx.settings.recovery.quorum as usize);
        // The driver need not have reported the start.
        self.catalog.set(task, TaskState::Running);
        let state = &mut self.tasks[task as usize];
        if quorum > 1 {
            state.votes.push(digest);
            if state.votes.iter().filter(|&&vote| vote == digest).count() < quorum {
                if state.votes.iter().any(|&vote| vote != digest) {
                    state.last_error = Some(ErrorClass::Byzantine);
                }
                cx.act(Action::Cancel { attempt, error: None });
                return self.check_copies(cx, task);
            }
        }
        (state.result, state.old_bars) = (Some(attempt.number), state.barred.len());
        cx.act(Action::Accept(attempt));
        let processor = cx.workers.processor(live.worker);
        let placement = Placement { processor, start: live.since, end: cx.now };
        self.finish(cx, task, placement, Output::At(cx.workers.host(live.worker)));
    }

    pub(super) fn finish(&mut self, cx: &mut Context, task: u32, ran: Placement, output: Output) {
        self.note_end(task, ran);
        self.budget.earn();
        self.cancel_copies(cx, task);
        self.stop_needless_transfers(cx, task);
        self.catalog.set(task, TaskState::Finished);
        self.tasks[task as usize].output = output;
        cx.graph.edges_out_of(task).iter().for_each(|&edge| self.fetch(cx, edge));
        self.release_children(cx, task);
    }

    pub(super) fn cancel(&mut self, cx: &mut Context, attempt: Attempt, error: Option<ErrorClass>) {
        let Some(live) = self.remove(cx, attempt) else { return };
        cx.act(Action::Cancel { attempt, error });
        if let Some(class) = error {
            self.note_error(cx, attempt.task, live.worker, class);
        }
    }

    /// Ends every copy of `task`, whether it waits or runs.
    pub(super) fn cancel_copies(&mut self, cx: &mut Context, task: u32) {
        self.dequeue_all(cx, task);
        while let Some(live) = self.tasks[task as usize].attempts.last() {
            self.cancel(cx, self.name(task, live), None);
        }
    }

    /// Drops the checkpoint, the votes and the result of `task`.
    pub(super) fn discard(&mut self, cx: &mut Context, task: u32) {
        let state = &mut self.tasks[task as usize];
        (state.saved, state.votes, state.result) = (0.0, Vec::new(), None);
        cx.act(Action::Discard { execution: self.number, task });
    }
}
