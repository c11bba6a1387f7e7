//! One copy of the whole workflow, on its own set of workers.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec;
use alloc::vec::Vec;

use super::adapt::Adaptation;
use super::attempts::LiveAttempt;
use super::catalog::Catalog;
use super::data::{Delivery, Output};
use super::failure::Cause;
use super::monitor::Hold;
use super::queues::Queued;
use super::ready::ReadyTasks;
use super::replan::Budget;
use super::{
    Action, Attempt, Context, ErrorClass, Event, Failure, Record, Remedy, Settings, TaskState,
    Timer, Workers,
};
use crate::control::Planner;
use crate::control::backfill::Pool;
use crate::dag::{Graph, Placement};

#[derive(Debug, Clone, Default)]
pub(super) struct Task {
    /// Its copies that wait in the queues of workers.
    pub(super) queued: Vec<Queued>,
    /// Its attempts whose outcome is not known yet.
    pub(super) attempts: Vec<LiveAttempt>,
    pub(super) attempts_made: u32,
    /// How often it has failed, and how often it was queued on a host that went down.
    pub(super) failures: u32,
    pub(super) displacements: u32,
    /// Under a vote, the digests of its results so far.
    pub(super) votes: Vec<u64>,
    /// What it waits for, while it is in error.
    pub(super) hold: Option<Hold>,
    pub(super) last_error: Option<ErrorClass>,
    /// The workers that it is kept from, and how many of them date from before its last success.
    pub(super) barred: Vec<u32>,
    pub(super) old_bars: usize,
    pub(super) is_substitute: bool,
    /// The fraction that its checkpoint holds.
    pub(super) saved: f64,
    pub(super) output: Output,
    /// The number of the attempt that made its output.
    pub(super) result: Option<u32>,
}

impl Task {
    /// A task that is in error with no fault of its own lacks a host.
    pub(super) fn error_class(&self) -> ErrorClass {
        self.last_error.unwrap_or(ErrorClass::Physical)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Worker {
    pub(super) is_mine: bool,
    /// Tasks in order. One that no longer names this worker is passed over.
    pub(super) queue: VecDeque<u32>,
    pub(super) suspended_until: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Execution {
    pub(super) number: u32,
    /// It holds the estimates, which a substitute changes.
    pub(super) planner: Planner,
    pub(super) catalog: Catalog,
    pub(super) tasks: Vec<Task>,
    pub(super) workers: Vec<Worker>,
    /// By worker: its resources, and the tasks that hold them.
    pub(super) pools: Vec<Pool>,
    /// How many copies of tasks hold resources.
    pub(super) jobs: u32,
    /// How many tasks are in a worker's queue.
    pub(super) queued: usize,
    /// Workers that may be able to start something.
    pub(super) dirty: Vec<u32>,
    /// Under `max_jobs`, workers whose next task could start, by the bits of its planned start.
    pub(super) capped: BTreeSet<(u64, u32)>,

    /// By edge.
    pub(super) deliveries: Vec<Vec<Delivery>>,
    /// By host: whether a task has been queued there since it last went down.
    pub(super) holds_data: Vec<bool>,
    /// The tasks whose output is lost, and the tasks in error, as places in the graph's order.
    pub(super) lost: BTreeSet<u32>,
    pub(super) in_error: BTreeSet<u32>,
    pub(super) is_poll_due: bool,

    /// Actual times where they are known, else expected ones.
    pub(super) schedule: Vec<Placement>,
    /// By task: its start in the last plan that held it.
    pub(super) planned_starts: Vec<f64>,
    /// The tasks as they were last queued, in an order that all queues follow, parents first.
    pub(super) sequence: Vec<u32>,
    /// Whether some tasks are in no queue because an ancestor was in error.
    pub(super) has_blocked_tasks: bool,
    pub(super) budget: Budget,
    pub(super) adaptation: Adaptation,
    /// Whether the driver has taken all actions since adaptation was last considered.
    pub(super) may_adapt: bool,
    /// Under a strategy that makes no plan.
    pub(super) ready: Option<ReadyTasks>,

    /// The tasks that have yet to be released, last first, and the time of the timer for the next.
    unreleased: Vec<u32>,
    release_timer: f64,
    pub(super) released_until: f64,

    pub(super) planned_s: Option<f64>,
    has_begun: bool,
    pub(super) has_ended: bool,
    /// Why it was given up.
    failure: Option<Failure>,
}

impl Execution {
    /// `split` has the execution of each worker.
    pub(super) fn new(
        number: u32,
        planner: &Planner,
        settings: &Settings,
        workers: &Workers,
        split: &[u32],
    ) -> Self {
        let (problem, tasks) = (planner.problem(), planner.problem().tasks());
        let worker =
            |&execution: &u32| Worker { is_mine: execution == number, ..Worker::default() };
        let mut unreleased: Vec<_> =
            (0..tasks as u32).filter(|&it| problem.release(it) > 0.0).collect();
        unreleased.sort_by(|&a, &b| problem.release(a).total_cmp(&problem.release(b)));
        unreleased.reverse();
        Self {
            unreleased,
            release_timer: 0.0,
            released_until: 0.0,
            number,
            planner: planner.clone(),
            catalog: Catalog::new(tasks),
            tasks: vec![Task::default(); tasks],
            workers: split.iter().map(worker).collect(),
            pools: workers.pools(&problem),
            jobs: 0,
            queued: 0,
            dirty: Vec::new(),
            capped: BTreeSet::new(),
            deliveries: vec![Vec::new(); problem.graph().edges().len()],
            holds_data: vec![false; workers.host_count()],
            lost: BTreeSet::new(),
            in_error: BTreeSet::new(),
            is_poll_due: false,
            schedule: vec![Placement::default(); tasks],
            planned_starts: vec![0.0; tasks],
            sequence: Vec::new(),
            has_blocked_tasks: false,
            budget: Budget::new(tasks, &settings.recovery),
            adaptation: Adaptation::new(problem.graph(), settings),
            may_adapt: true,
            ready: ReadyTasks::new(&problem, &settings.strategy),
            planned_s: None,
            has_begun: false,
            has_ended: false,
            failure: None,
        }
    }

    pub(super) fn estimate_s(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        let (data, processor) = (self.planner.data(), cx.workers.processor(worker) as usize);
        match data.table[..] {
            [] => data.work[task as usize] / data.speeds[processor],
            _ => data.table[task as usize * data.speeds.len() + processor],
        }
    }

    /// The worker that `task` is planned on, or last ran on.
    pub(super) fn home(&self, cx: &Context, task: u32) -> u32 {
        cx.workers.of_processor(self.schedule[task as usize].processor)
    }

    pub(super) fn is_usable(&self, cx: &Context, worker: u32) -> bool {
        self.workers[worker as usize].is_mine && cx.is_up[cx.workers.host(worker) as usize]
    }

    /// Whether `task` could run on `worker`, were it up and idle.
    pub(super) fn suits(&self, cx: &Context, task: u32, worker: u32) -> bool {
        self.workers[worker as usize].is_mine
            && !self.tasks[task as usize].barred.contains(&worker)
            && self.pools[worker as usize].is_large_enough(cx.workers.demands.of(task))
    }

    pub(super) fn may_use(&self, cx: &Context, task: u32, worker: u32) -> bool {
        self.is_usable(cx, worker) && self.suits(cx, task, worker)
    }

    pub(super) fn handle(&mut self, cx: &mut Context, event: Event) {
        match event {
            Event::Started(attempt) => self.note_started(cx, attempt),
            Event::Saved { attempt, fraction } => self.note_saved(attempt, fraction),
            Event::Exited(attempt) => self.note_exited(cx, attempt),
            Event::Unresponsive { attempt, class } => self.set_timeout(cx, attempt, class),
            Event::Finished { attempt, digest } => self.note_result(cx, attempt, digest),
            Event::Failed { attempt, class } => self.note_failure(cx, attempt, class),
            Event::Arrived(transfer) => self.receive(cx, transfer, true),
            Event::Damaged(transfer) => self.receive(cx, transfer, false),
            Event::Suspended { processor, until } => {
                let worker = cx.workers.of_processor(processor);
                self.workers[worker as usize].suspended_until = until;
                cx.set_timer(until, self.number, Timer::Resume { worker });
            }
            Event::HostDown(host) => self.host_down(cx, host),
            Event::HostUp(host) => {
                cx.workers.on_host(host).for_each(|worker| self.note_change(worker));
                self.poll_if_held_for_host(cx);
            }
            Event::Wake => {}
        }
    }

    pub(super) fn fire(&mut self, cx: &mut Context, timer: Timer) {
        match timer {
            Timer::Poll => self.poll(cx),
            Timer::Retry { task } => self.resubmit(cx, vec![(task, Remedy::Retry)]),
            Timer::Timeout(attempt, class) => self.cancel(cx, attempt, Some(class)),
            Timer::Resume { worker } => self.dirty.push(worker),
            Timer::Release => {}
        }
    }

    /// Takes one step towards starting tasks. Returns false once there is none to take.
    pub(super) fn step(&mut self, cx: &mut Context) -> bool {
        if self.has_ended {
            return false;
        }
        self.release_due_tasks(cx);
        if !core::mem::replace(&mut self.has_begun, true) {
            match self.ready {
                Some(_) => (0..self.tasks.len() as u32).for_each(|task| self.enlist(task)),
                None => self.make_first_plan(cx),
            }
            return true;
        }
        if core::mem::take(&mut self.may_adapt) {
            self.adapt(cx);
        }
        if let Some((task, worker)) = self.next_start(cx) {
            self.start(cx, task, worker);
            return true;
        }
        if self.assign_ready_task(cx) {
            return true;
        }
        self.poll_if_rescue_is_due(cx);
        false
    }

    fn release_due_tasks(&mut self, cx: &mut Context) {
        self.released_until = cx.now;
        while let Some(&task) = self.unreleased.last() {
            let time = self.planner.problem().release(task);
            if time > cx.now {
                if core::mem::replace(&mut self.release_timer, time) != time {
                    cx.set_timer(time, self.number, Timer::Release);
                }
                return;
            }
            self.unreleased.pop();
            self.enlist(task);
            self.dirty.extend(self.tasks[task as usize].queued.iter().map(|copy| copy.worker));
        }
    }

    fn host_down(&mut self, cx: &mut Context, host: u32) {
        for worker in cx.workers.on_host(host) {
            for attempt in self.attempts_on(worker) {
                self.cancel(cx, attempt, Some(ErrorClass::Physical));
            }
            for task in core::mem::take(&mut self.workers[worker as usize].queue) {
                if self.dequeue(cx, task, worker) {
                    self.displace(cx, task);
                }
            }
            self.note_change(worker);
        }
        self.lose_data(cx, host);
    }

    /// Gives the execution up. The first reason stands.
    pub(super) fn fail(&mut self, cx: &mut Context, task: u32, cause: Cause) {
        self.failure.get_or_insert(Failure { task, cause });
        self.end(cx);
    }

    /// Cancels every attempt and timer.
    pub(super) fn end(&mut self, cx: &mut Context) {
        if core::mem::replace(&mut self.has_ended, true) {
            return;
        }
        for worker in cx.workers.all() {
            self.attempts_on(worker).into_iter().for_each(|attempt| self.cancel(cx, attempt, None));
        }
        (0..self.tasks.len() as u32).for_each(|task| self.cancel_copies(cx, task));
        cx.outbox.timers.retain(|_, timer| timer.0 != self.number);
        cx.act(Action::Ended(self.number));
    }

    pub(super) fn explain(&self, graph: &Graph) -> Option<Failure> {
        let mut order = graph.order().iter().copied();
        let first = order.find(|&task| self.catalog.state(task) != TaskState::Finished)?;
        let waits_for_host =
            |&task: &u32| matches!(self.tasks[task as usize].hold, Some(Hold::Host(_)));
        self.failure.or(Some(match (0..self.tasks.len() as u32).find(waits_for_host) {
            Some(task) => Failure { task, cause: Cause::WaitsForHost },
            None => Failure { task: first, cause: Cause::Stalled },
        }))
    }

    /// Logs where the tasks that have changed state stand now.
    #[inline]
    pub(super) fn record_states(&mut self, cx: &mut Context) {
        if cx.settings.records { self.log_states(cx) } else { self.catalog.changed.clear() }
    }

    fn log_states(&mut self, cx: &mut Context) {
        while let Some(task) = self.catalog.changed.pop() {
            let (execution, state) = (self.number, self.catalog.state(task));
            let known = &self.tasks[task as usize];
            let error = (state == TaskState::Error).then(|| known.error_class());
            let result = known.result.map(|number| Attempt { execution, task, number });
            cx.act(Action::Log(Record::State { execution, task, state, error, result }));
        }
    }
}
