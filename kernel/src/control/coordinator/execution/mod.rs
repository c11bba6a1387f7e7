//! One copy of the whole workflow, on its own set of workers. It routes each event to the state
//! and the placer.

mod changes;
mod recovery;

use alloc::vec;

use super::context::{Context, Timer};
use super::failure::Cause;
use super::placing::{Placer, Step};
use super::state::{Hold, Output, State};
use super::{Action, Attempt, ErrorClass, Event, Failure, Remedy, TaskState, Transfer};
use crate::control::Planner;
use crate::dag::Placement;

#[derive(Debug, Clone)]
pub(super) struct Execution {
    state: State,
    placer: Placer,
    has_ended: bool,
    /// Why the execution was given up, or else why the first task was.
    failure: Option<Failure>,
}

impl Execution {
    /// `split` has the execution of each worker.
    pub(super) fn new(cx: &Context, planner: &Planner, split: &[u32]) -> Self {
        let (mut state, mut placer) = (State::default(), Placer::new(cx, planner));
        let tasks = 0..cx.graph.tasks() as u32;
        tasks.clone().for_each(|_| state.add_task());
        cx.graph.edges().iter().for_each(|&edge| state.add_edge(edge));
        for host in 0..cx.hosts.len() as u32 {
            state.add_host(cx, host, |worker| split[worker as usize] == cx.execution);
        }
        tasks.for_each(|task| placer.note_ready(cx, &mut state, task));
        Self { state, placer, has_ended: false, failure: None }
    }

    pub(super) fn state(&self) -> &State {
        &self.state
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub(super) fn planned_makespan(&self) -> Option<f64> {
        self.placer.planned_makespan()
    }

    pub(super) fn record_states(&mut self, cx: &mut Context) {
        self.state.record_states(cx);
    }

    pub(super) fn handle(&mut self, cx: &mut Context, event: Event) {
        if self.has_ended {
            return;
        }
        match event {
            Event::Started(attempt) => self.note_started(cx, attempt, cx.now),
            Event::Saved { attempt, fraction } => {
                if self.state.attempts.get(attempt).is_some() {
                    self.state.catalog.save(attempt.task, fraction);
                }
            }
            Event::Exited(attempt) => self.state.exit(cx, attempt),
            Event::Unresponsive { attempt, class } => self.set_timeout(cx, attempt, class),
            Event::Finished { attempt, digest } => self.note_result(cx, attempt, digest),
            Event::Failed { attempt, class } => {
                if let Some(live) = self.state.end_attempt(cx, attempt) {
                    self.note_error(cx, attempt.task, live.worker, class);
                }
            }
            Event::Arrived(transfer) => self.receive(cx, transfer, true),
            Event::Damaged(transfer) => self.receive(cx, transfer, false),
            Event::Suspended { processor, until } => {
                self.state.resources.suspend(cx.workers.of_processor(processor), until);
                cx.set_timer(until, Timer::Resume { processor });
            }
            Event::HostDown(host) => self.lose_host(cx, host),
            Event::HostUp(host) => self.gain_host(cx, host, false),
            Event::Wake => {}
        }
    }

    pub(super) fn fire(&mut self, cx: &mut Context, timer: Timer) {
        match timer {
            Timer::Poll => self.poll(cx),
            Timer::Retry { task } => self.resubmit(cx, vec![(task, Remedy::Retry)]),
            Timer::Timeout(attempt, class) => self.cancel(cx, attempt, Some(class)),
            Timer::Resume { processor } => {
                self.state.queues.mark(cx.workers.of_processor(processor))
            }
        }
    }

    pub(super) fn release(&mut self, cx: &Context, task: u32) {
        self.state.queues.mark_workers_of(task);
        self.placer.note_ready(cx, &mut self.state, task);
    }

    /// Takes one step towards starting tasks. Returns false once there is none to take.
    pub(super) fn step(&mut self, cx: &mut Context) -> bool {
        if self.has_ended {
            return false;
        }
        match self.placer.step(cx, &mut self.state) {
            Ok(Step::Start { task, worker }) => self.start(cx, task, worker),
            Ok(Step::Progress) => {}
            Ok(Step::Rest) => {
                if self.is_idle() && self.state.monitor.has_hold(|hold| hold == Hold::Rescue) {
                    self.state.monitor.request_poll(cx);
                }
                return false;
            }
            Err(failure) => self.fail(cx, failure),
        }
        true
    }

    /// The driver has taken all actions.
    pub(super) fn note_rest(&mut self) {
        self.placer.note_rest();
    }

    fn is_idle(&self) -> bool {
        self.state.queues.is_empty()
            && self.state.resources.is_empty()
            && self.state.catalog.count(TaskState::Running) == 0
            && self.placer.is_empty()
    }

    fn begin_attempt(&mut self, cx: &Context, task: u32, worker: u32, since: f64) -> Attempt {
        let end = self.placer.expected_end(since, self.state.remaining_s(cx, task, worker));
        self.state.begin_attempt(cx, (task, worker), since, end)
    }

    fn start(&mut self, cx: &mut Context, task: u32, worker: u32) {
        let attempt = self.begin_attempt(cx, task, worker, cx.now);
        cx.act(Action::Start {
            attempt,
            host: cx.workers.host(worker),
            processor: cx.workers.processor(worker),
            estimate_s: self.state.estimate_s(cx, task, worker),
            resume_from: self.state.catalog.saved(task),
            is_substitute: self.state.catalog.substitute(task).is_some(),
        });
    }

    fn note_started(&mut self, cx: &Context, attempt: Attempt, start: f64) {
        let Some(worker) = self.state.attempts.note_started(attempt, start) else { return };
        let task = attempt.task;
        if self.state.catalog.state(task) == TaskState::Submitted {
            self.state.catalog.set(cx.graph, task, TaskState::Running);
            let (processor, end) =
                (cx.workers.processor(worker), start + self.state.remaining_s(cx, task, worker));
            self.placer.note_start(&mut self.state, task, Placement { processor, start, end });
        }
    }

    fn set_timeout(&mut self, cx: &mut Context, attempt: Attempt, class: ErrorClass) {
        if let Some(live) = self.state.attempts.get(attempt).filter(|it| it.timeout.is_none()) {
            let estimate_s = self.state.estimate_s(cx, attempt.task, live.worker);
            let due = live.since + cx.settings.timeout_factor * estimate_s;
            let timer = cx.set_timer(due, Timer::Timeout(attempt, class));
            self.state.attempts.set_timeout(attempt, timer);
        }
    }

    fn note_result(&mut self, cx: &mut Context, attempt: Attempt, digest: u64) {
        let Some(live) = self.state.end_attempt(cx, attempt) else { return };
        let (task, quorum) = (attempt.task, cx.settings.recovery.quorum as usize);
        // The driver need not have reported the start.
        self.state.catalog.set(cx.graph, task, TaskState::Running);
        if quorum > 1 {
            let (agreeing, others) = self.state.catalog.vote(task, digest);
            if agreeing < quorum {
                if others > 0 {
                    self.state.monitor.note_error(task, ErrorClass::Byzantine);
                }
                cx.act(Action::Cancel { attempt, error: None });
                return self.check_copies(cx, task);
            }
        }
        self.state.catalog.accept(task, attempt.number);
        self.state.monitor.note_success(task);
        cx.act(Action::Accept(attempt));
        let processor = cx.workers.processor(live.worker);
        let placement = Placement { processor, start: live.since, end: cx.now };
        self.finish(cx, task, placement, Output::At(cx.workers.host(live.worker)));
    }

    fn finish(&mut self, cx: &mut Context, task: u32, ran: Placement, output: Output) {
        self.placer.note_end(&mut self.state, task, ran);
        self.cancel_copies(cx, task);
        self.state.stop_needless_transfers(cx, task);
        self.state.catalog.set(cx.graph, task, TaskState::Finished);
        self.state.deliveries.set_output(cx, task, output);
        cx.graph.edges_out_of(task).iter().for_each(|&edge| self.state.fetch(cx, edge));
        cx.graph.children(task).for_each(|it| self.placer.note_ready(cx, &mut self.state, it));
    }

    fn cancel(&mut self, cx: &mut Context, attempt: Attempt, error: Option<ErrorClass>) {
        let Some(live) = self.state.end_attempt(cx, attempt) else { return };
        cx.act(Action::Cancel { attempt, error });
        if let Some(class) = error {
            self.note_error(cx, attempt.task, live.worker, class);
        }
    }

    /// Ends every copy of `task`, whether it waits or runs.
    fn cancel_copies(&mut self, cx: &mut Context, task: u32) {
        self.placer.withdraw(cx, &mut self.state, task);
        while let Some(live) = self.state.attempts.at(task).last() {
            self.cancel(cx, cx.attempt(task, live.number), None);
        }
    }

    fn receive(&mut self, cx: &mut Context, transfer: Transfer, is_intact: bool) {
        if !self.state.deliveries.receive(transfer, is_intact) {
            return;
        }
        let task = cx.graph.edge(transfer.edge).to;
        let Some(worker) = self.state.queued_at(cx.workers, task, transfer.to) else { return };
        if !is_intact {
            self.state.dequeue(cx, task, worker);
            self.state.attempts.count(task, 1);
            self.note_error(cx, task, worker, ErrorClass::Network);
            // Another copy on this host may still need the data.
            self.state.fetch(cx, transfer.edge);
        }
        self.state.queues.mark_workers_of(task);
    }

    /// Gives the execution up.
    fn fail(&mut self, cx: &mut Context, failure: Failure) {
        if !self.has_ended {
            self.failure = Some(failure);
            self.end(cx);
        }
    }

    /// Cancels every attempt and timer.
    fn end(&mut self, cx: &mut Context) {
        if core::mem::replace(&mut self.has_ended, true) {
            return;
        }
        for worker in cx.workers.all() {
            let attempts = self.state.attempts_on(cx, worker);
            attempts.into_iter().for_each(|attempt| self.cancel(cx, attempt, None));
        }
        (0..cx.graph.tasks() as u32).for_each(|task| self.cancel_copies(cx, task));
        cx.cancel_all_timers();
        cx.act(Action::Ended(cx.execution));
    }

    /// Ends the execution, and cancels its transfers too.
    pub(super) fn stop(&mut self, cx: &mut Context) {
        self.end(cx);
        (0..cx.graph.tasks() as u32).for_each(|task| self.state.stop_needless_transfers(cx, task));
    }

    /// Why it is not complete. `place` orders the tasks, parents first.
    pub(super) fn explain(&self, tasks: usize, place: impl Fn(u32) -> i64) -> Option<Failure> {
        let unfinished = (0..tasks as u32).filter(|&task| !self.state.catalog.is_finished(task));
        let first = unfinished.min_by_key(|&task| place(task))?;
        let mut holds = self.state.monitor.holds();
        self.failure.or(Some(match holds.find(|(_, hold)| matches!(hold, Hold::Host(_))) {
            Some((task, _)) => Failure::new(task, Cause::WaitsForHost),
            None if self.placer.is_left_to_own_policy(first) => {
                Failure::new(first, Cause::NotChosen)
            }
            None => Failure::new(first, Cause::Stalled),
        }))
    }
}
