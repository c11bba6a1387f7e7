//! Runs a workflow: starts its tasks, moves their data, and recovers from errors.
//!
//! ```text
//!            plan              start              output
//! monitor ---------> queues ---------> attempts ---------> data
//!    ^                  ^                 |                  |
//!    |                  +-----------------|---- inputs ------+
//!    +---------- catalog <--- errors -----+
//! ```
//!
//! The catalog, the monitor and the classes of error follow "Re-scheduling and error recovering
//! algorithm for distributed environments". [`Recovery`] offers retrying, alternate processors,
//! checkpoints, duplication, rescue, exception rules, redundancy and rewinding.
//!
//! A driver takes actions until there are none, waits for an [`Event`] or for
//! [`wake_at`](Coordinator::wake_at), reports it, and repeats. Time is in seconds from the start.
//!
//! ```
//! use gridsched_kernel::control::coordinator::{Action, ErrorClass, Event, Settings, Strategy};
//! use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
//! use gridsched_kernel::dag::{Edge, Heuristic};
//!
//! // Task 1 follows task 0, on one processor.
//! let edges = vec![Edge { from: 0, to: 1, bytes: 0.0 }];
//! let planner = Planner::new(ProblemData::from_speeds(edges, vec![2.0, 3.0], vec![1.0]))?;
//! let settings = Settings::new(Strategy::Plan(Heuristic::Heft.into()));
//! let mut coordinator = Coordinator::new(planner, settings)?;
//!
//! let mut now = 0.0;
//! while !coordinator.is_over() {
//!     let event = match coordinator.next_action() {
//!         // Each task takes as long as estimated, and crashes the first time.
//!         Some(Action::Start { attempt, estimate_s, .. }) => {
//!             coordinator.handle(now, Event::Started(attempt))?;
//!             now += estimate_s;
//!             match attempt.number {
//!                 0 => Event::Failed { attempt, class: ErrorClass::Crash },
//!                 _ => Event::Finished { attempt, digest: 0 },
//!             }
//!         }
//!         Some(_) => continue,
//!         None => {
//!             now = coordinator.wake_at().expect("nothing runs, so the monitor is due");
//!             Event::Wake
//!         }
//!     };
//!     coordinator.handle(now, event)?;
//! }
//! assert_eq!((now, coordinator.failure()), (10.0, None));
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```
//!
//! # A workflow that changes
//!
//! Between any two calls the driver may [add a task](Coordinator::add_task),
//! [an edge](Coordinator::add_edge) or [a host](Coordinator::add_host), and
//! [retire a host](Coordinator::retire_host). After a restart it [restores](Coordinator::restore)
//! what its journal says of each task.
//!
//! A change has an amortised cost in proportion to its size. Replanning and updating path lengths
//! take a pass over the graph. That is done at once while the graph is small, and otherwise after
//! enough changes and finished tasks to amortise it. Until then, an unplanned task goes to the idle
//! worker where it ends first.
//!
//! ```
//! use gridsched_kernel::control::coordinator::{Action, History, NewHost, NewTask, Settings, Standing, Strategy};
//! use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
//!
//! let no_tasks = Planner::new(ProblemData::from_speeds(vec![], vec![], vec![1.0]))?;
//! let mut coordinator = Coordinator::new(no_tasks, Settings::new(Strategy::CriticalPath))?;
//! let fetch = coordinator.add_task(&NewTask::new(5.0))?;
//! coordinator.restore(0.0, fetch, History::new(Standing::Finished { host: None }, 1))?;
//! let build = coordinator.add_task(&NewTask::new(60.0).after([fetch]))?;
//! let fast = coordinator.add_host(&NewHost::new(4, 2.0))?;
//!
//! let Some(Action::Start { attempt, host, .. }) = coordinator.next_action() else { panic!() };
//! assert_eq!((attempt.task, host), (build, fast));
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```

mod changes;
mod context;
mod execution;
mod failure;
mod messages;
mod model;
mod names;
mod placing;
mod policy;
mod settings;
mod state;

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

pub use self::changes::{History, NewHost, NewTask, Standing};
use self::context::{Context, Outbox};
use self::execution::Execution;
pub use self::failure::Failure;
pub use self::messages::{Action, Attempt, ErrorClass, Event, Reason, Record, Transfer};
use self::model::Model;
pub use self::policy::{Assignment, OwnPolicy, ReadyPolicy, View};
pub use self::settings::{Recovery, Remedy, Rule, Settings, Strategy};
pub use self::state::TaskState;
use super::{Method, Planner};
use crate::error::{Error, non_negative, require};

/// Runs one workflow once. See the [module](self) for how to drive it.
#[derive(Debug, Clone)]
pub struct Coordinator {
    now: f64,
    model: Model,
    settings: Settings,
    outbox: Outbox,
    /// The tasks that are not released yet, each keyed by the bits of its release time.
    unreleased: BinaryHeap<Reverse<(u64, u32)>>,
    executions: Vec<Execution>,
    /// The executions before this one have nothing to start.
    cursor: usize,
}

/// What a driver may want to know about one task.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct TaskInfo {
    /// Where it stands.
    pub state: TaskState,
    /// How many attempts at it have been made.
    pub attempts: u32,
    /// How many failures count towards `max_attempts`.
    pub failures: u32,
    /// The fraction that its checkpoint holds.
    pub saved: f64,
    /// Whether a stand-in has taken its place.
    pub is_substitute: bool,
}

fn below(name: &'static str, number: u32, count: usize) -> Result<(), Error> {
    require((number as usize) < count, name, number.into()).map(drop)
}

impl Coordinator {
    /// A coordinator at time 0, with every host up. It plans at the first call of
    /// [`next_action`](Self::next_action), so hosts that are down can be reported before that.
    ///
    /// # Errors
    /// As [`Planner::check`]; `OutOfRange` for a setting, such as more copies than processors.
    pub fn new(mut planner: Planner, settings: Settings) -> Result<Self, Error> {
        let model = Model::new(&planner, settings.method().is_some());
        settings.check(model.graph.tasks(), model.workers.all().len())?;
        if let Some(method) = settings.method() {
            planner.check(method)?;
        }
        if let Some(schedule) = &settings.first_plan {
            planner.plan(&Method::given(schedule))?;
        }
        let (count, mut outbox) = (settings.recovery.redundancy, Outbox::default());
        let split = model.workers.split(model.hosts.speeds(), count);
        let execution = |number| {
            let cx = Context::new(0.0, number, &model, &settings, &mut outbox);
            Execution::new(&cx, &planner, &split)
        };
        let executions = (0..count).map(execution).collect();
        let releases = (0..model.graph.tasks() as u32).map(|it| (model.tasks.release_s(it), it));
        let later = releases.filter(|it| it.0 > 0.0);
        let unreleased = later.map(|(time, task)| Reverse((time.to_bits(), task))).collect();
        Ok(Self { now: 0.0, model, settings, outbox, unreleased, executions, cursor: 0 })
    }

    fn with_execution<T>(
        &mut self,
        number: u32,
        call: impl FnOnce(&mut Execution, &mut Context) -> T,
    ) -> T {
        let cx = &mut Context::new(self.now, number, &self.model, &self.settings, &mut self.outbox);
        let execution = &mut self.executions[number as usize];
        let result = call(execution, cx);
        execution.record_states(cx);
        result
    }

    fn each_execution(&mut self, mut call: impl FnMut(&mut Execution, &mut Context)) {
        self.cursor = 0;
        (0..self.executions.len() as u32).for_each(|number| self.with_execution(number, &mut call));
    }

    /// Moves the clock on, and releases the tasks that are due.
    fn advance(&mut self, now: f64) {
        (self.now, self.cursor) = (self.now.max(now), 0);
        while self.next_release().is_some_and(|time| time <= self.now)
            && let Some(Reverse((_, task))) = self.unreleased.pop()
        {
            self.each_execution(|execution, cx| execution.release(cx, task));
        }
    }

    fn next_release(&self) -> Option<f64> {
        self.unreleased.peek().map(|&Reverse((bits, _))| f64::from_bits(bits))
    }

    /// Takes in an event. A time earlier than one seen before counts as that one.
    ///
    /// # Errors
    /// `UnknownAttempt`; `UnknownTransfer`; `OutOfRange` for a time that is negative or not finite,
    /// a fraction outside 0 to 1, or an execution, task, edge, processor or host that does not exist.
    pub fn handle(&mut self, now: f64, event: Event) -> Result<(), Error> {
        non_negative("now", now)?;
        self.check(event)?;
        self.advance(now);
        let handle = |execution: &mut Execution, cx: &mut Context| execution.handle(cx, event);
        match (event, event.execution()) {
            (Event::Wake, _) => {
                if let Some((number, timer)) = self.outbox.take_due_timer(self.now) {
                    self.with_execution(number, |execution, cx| execution.fire(cx, timer));
                }
            }
            (Event::HostDown(host) | Event::HostUp(host), _) => {
                if self.model.hosts.set_up(host, matches!(event, Event::HostUp(_))) {
                    self.each_execution(handle);
                }
            }
            (_, Some(number)) => self.with_execution(number, handle),
            (_, None) => self.each_execution(handle),
        }
        Ok(())
    }

    fn check_task(&self, task: u32) -> Result<(), Error> {
        below("task", task, self.model.graph.tasks())
    }

    fn check_host(&self, host: u32) -> Result<(), Error> {
        below("host", host, self.model.hosts.len())
    }

    fn check(&self, event: Event) -> Result<(), Error> {
        let execution = event.execution().unwrap_or(0);
        below("execution", execution, self.executions.len())?;
        let state = self.executions[execution as usize].state();
        if let Some(Attempt { task, number, .. }) = event.attempt() {
            self.check_task(task)?;
            if number >= state.attempts.made(task) {
                return Err(Error::UnknownAttempt { task, number });
            }
        }
        match event {
            Event::Saved { fraction, .. } => {
                require((0.0..=1.0).contains(&fraction), "fraction", fraction).map(drop)
            }
            Event::Arrived(transfer) | Event::Damaged(transfer) => {
                let Transfer { edge, to, .. } = transfer;
                below("edge", edge, self.model.graph.edges().len())?;
                self.check_host(to)?;
                let is_known = state.deliveries.is_known(transfer);
                if is_known { Ok(()) } else { Err(Error::UnknownTransfer { edge, to }) }
            }
            Event::Suspended { processor, until } => {
                non_negative("until", until)?;
                below("processor", processor, self.model.hosts.speeds().len())
            }
            Event::HostDown(host) | Event::HostUp(host) => self.check_host(host),
            _ => Ok(()),
        }
    }

    /// The next thing to do, as of the last event. Call it until it gives nothing; events may be
    /// reported in between.
    pub fn next_action(&mut self) -> Option<Action> {
        loop {
            if let Some(action) = self.outbox.next_action() {
                return Some(action);
            }
            if self.cursor == self.executions.len() {
                self.executions.iter_mut().for_each(Execution::note_rest);
                self.cursor = 0;
                return None;
            }
            let has_more = self.with_execution(self.cursor as u32, Execution::step);
            self.cursor += usize::from(!has_more);
        }
    }

    /// When to report [`Event::Wake`], if nothing else happens first. Each `Wake` fires one timer,
    /// so this may still be due right after one.
    pub fn wake_at(&self) -> Option<f64> {
        let release =
            self.next_release().filter(|_| !self.executions.iter().all(Execution::has_ended));
        self.outbox.wake_at().into_iter().chain(release).reduce(f64::min)
    }

    /// Whether one execution is complete, or each has ended or has nothing left that it can run.
    pub fn is_over(&self) -> bool {
        let mut executions = self.executions.iter();
        executions.clone().any(|it| it.state().catalog.is_complete())
            || executions.all(|it| it.has_ended() || it.state().catalog.is_settled())
    }

    /// Ends every execution. The actions that follow cancel whatever is still under way, such as the
    /// executions that lost the race.
    pub fn stop(&mut self) {
        self.each_execution(Execution::stop);
    }

    /// The execution that has finished the most tasks.
    pub fn leader(&self) -> u32 {
        let numbers = (0..self.executions.len() as u32).rev();
        numbers.max_by_key(|&number| self.count(number, TaskState::Finished)).unwrap_or(0)
    }

    /// Why the [`leader`](Self::leader) is not complete, supposing that no more events come.
    pub fn failure(&self) -> Option<Failure> {
        let graph = &self.model.graph;
        self.executions[self.leader() as usize].explain(graph.tasks(), |task| graph.place(task))
    }

    /// The shortest makespan among the executions' first plans that cover every task.
    pub fn planned_makespan(&self) -> Option<f64> {
        self.executions.iter().filter_map(Execution::planned_makespan).reduce(f64::min)
    }

    /// How many tasks of an execution are in `state`.
    pub fn count(&self, execution: u32, state: TaskState) -> u32 {
        self.executions.get(execution as usize).map_or(0, |it| it.state().catalog.count(state))
    }

    /// Where a task of an execution stands, if both exist.
    pub fn task(&self, execution: u32, task: u32) -> Option<TaskInfo> {
        let state = self.executions.get(execution as usize)?.state();
        self.check_task(task).ok().map(|()| TaskInfo {
            state: state.catalog.state(task),
            attempts: state.attempts.made(task),
            failures: state.monitor.failures(task),
            saved: state.catalog.saved(task),
            is_substitute: state.catalog.substitute(task).is_some(),
        })
    }

    /// The attempts whose results a newly started `attempt` should read: one for each edge into its
    /// task, unless the parent was skipped.
    pub fn sources(&self, attempt: Attempt) -> Vec<Attempt> {
        let Model { graph, workers, .. } = &self.model;
        let known = self.executions.get(attempt.execution as usize).map(Execution::state);
        let known = known.filter(|_| self.check_task(attempt.task).is_ok());
        let Some((state, live)) = known.and_then(|it| Some((it, it.attempts.get(attempt)?))) else {
            return Vec::new();
        };
        let source = |&edge: &u32| {
            let number = state.deliveries.maker(edge, workers.host(live.worker))?;
            Some(Attempt { task: graph.edge(edge).from, number, ..attempt })
        };
        graph.edges_into(attempt.task).iter().filter_map(source).collect()
    }

    /// The processor on which a task waits for this transfer, if one still does.
    pub fn recipient(&self, transfer: Transfer) -> Option<u32> {
        let Model { graph, workers, .. } = &self.model;
        let task = graph.edges().get(transfer.edge as usize)?.to;
        let state = self.executions.get(transfer.execution as usize)?.state();
        state.queued_at(workers, task, transfer.to).map(|worker| workers.processor(worker))
    }
}
