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

mod adapt;
mod attempts;
mod catalog;
mod data;
mod execution;
mod failure;
mod messages;
mod monitor;
mod names;
mod queues;
mod ready;
mod replan;
mod settings;
mod workers;

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec;
use alloc::vec::Vec;

pub use self::catalog::TaskState;
use self::execution::Execution;
pub use self::failure::Failure;
pub use self::messages::{Action, Attempt, ErrorClass, Event, Reason, Record, Transfer};
pub use self::settings::{Recovery, Remedy, Rule, Settings, Strategy};
use self::workers::Workers;
use super::{Method, Planner};
use crate::dag::{Graph, Network};
use crate::error::{Error, non_negative, require};

/// Runs one workflow once. See the [module](self) for how to drive it.
#[derive(Debug, Clone)]
pub struct Coordinator {
    shared: Shared,
    executions: Vec<Execution>,
    /// The executions before this one have nothing to start.
    cursor: usize,
}

/// What all executions have in common.
#[derive(Debug, Clone)]
struct Shared {
    now: f64,
    /// It never plans: each execution has its own.
    planner: Planner,
    settings: Settings,
    workers: Workers,
    /// By task: its place in the graph's order, which puts parents first.
    places: Vec<u32>,
    /// By host.
    is_up: Vec<bool>,
    outbox: Outbox,
}

/// [`Shared`] as an execution sees it during one call.
struct Context<'a> {
    now: f64,
    graph: Graph<'a>,
    network: Network<'a>,
    settings: &'a Settings,
    workers: &'a Workers,
    places: &'a [u32],
    is_up: &'a [bool],
    outbox: &'a mut Outbox,
}

#[derive(Debug, Clone, Default)]
struct Outbox {
    actions: VecDeque<Action>,
    /// Each with its execution.
    timers: BTreeMap<TimerKey, (u32, Timer)>,
    timers_set: u64,
}

/// The bits of the time, which sort as the times do, and a serial number.
type TimerKey = (u64, u64);

#[derive(Debug, Clone, Copy)]
enum Timer {
    Poll,
    Retry { task: u32 },
    Timeout(Attempt, ErrorClass),
    Resume { worker: u32 },
    Release,
}

impl Shared {
    fn context(&mut self) -> Context<'_> {
        let problem = self.planner.problem();
        Context {
            now: self.now,
            graph: *problem.graph(),
            network: *problem.network(),
            settings: &self.settings,
            workers: &self.workers,
            places: &self.places,
            is_up: &self.is_up,
            outbox: &mut self.outbox,
        }
    }
}

impl Context<'_> {
    fn act(&mut self, action: Action) {
        self.outbox.actions.push_back(action);
    }

    /// A time in the past counts as now.
    fn set_timer(&mut self, time: f64, execution: u32, timer: Timer) -> TimerKey {
        self.outbox.timers_set += 1;
        let key = ((time.max(self.now) + 0.0).to_bits(), self.outbox.timers_set);
        self.outbox.timers.insert(key, (execution, timer));
        key
    }

    fn transfer_s(&self, bytes: f64, from_processor: u32, to_processor: u32) -> f64 {
        let seconds = self.network.seconds(bytes, from_processor, to_processor);
        seconds.filter(|_| !self.settings.has_shared_storage).unwrap_or(0.0)
    }
}

/// What a driver may want to know about one task.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct TaskInfo {
    /// Where it stands.
    pub state: TaskState,
    /// How many attempts at it have been made.
    pub attempts: u32,
    /// The fraction that its checkpoint holds.
    pub saved: f64,
    /// Whether a stand-in has taken its place.
    pub is_substitute: bool,
}

impl Coordinator {
    /// A coordinator at time 0, with every host up. It plans at the first call of
    /// [`next_action`](Self::next_action), so hosts that are down can be reported before that.
    ///
    /// # Errors
    /// As [`Planner::check`]; `OutOfRange` for a setting, such as more copies than processors.
    pub fn new(mut planner: Planner, settings: Settings) -> Result<Self, Error> {
        let workers = Workers::new(&planner.problem(), settings.method().is_some());
        let tasks = planner.problem().tasks();
        settings.check(tasks, workers.all().len())?;
        if let Some(method) = settings.method() {
            planner.check(method)?;
        }
        if let Some(schedule) = &settings.first_plan {
            planner.plan(&Method::given(schedule))?;
        }
        let mut places = vec![0; tasks];
        for (place, &task) in (0..).zip(planner.problem().graph().order()) {
            places[task as usize] = place;
        }
        let count = settings.recovery.redundancy;
        let split = workers.split(&planner.data().speeds, count);
        let executions = (0..count)
            .map(|number| Execution::new(number, &planner, &settings, &workers, &split))
            .collect();
        let (is_up, outbox) = (vec![true; workers.host_count()], Outbox::default());
        let shared = Shared { now: 0.0, planner, settings, workers, places, is_up, outbox };
        Ok(Self { shared, executions, cursor: 0 })
    }

    /// Takes in an event. A time earlier than one seen before counts as that one.
    ///
    /// # Errors
    /// `OutOfRange` for a time that is negative or not finite, a fraction outside 0 to 1, or an
    /// execution, task, edge, processor or host that does not exist.
    pub fn handle(&mut self, now: f64, event: Event) -> Result<(), Error> {
        non_negative("now", now)?;
        if !matches!(event, Event::Wake) {
            self.check(event)?;
        }
        (self.shared.now, self.cursor) = (self.shared.now.max(now), 0);
        let concerned = match event {
            Event::Wake => {
                self.fire_timer();
                return Ok(());
            }
            Event::HostDown(host) | Event::HostUp(host) => {
                let is_up = matches!(event, Event::HostUp(_));
                if core::mem::replace(&mut self.shared.is_up[host as usize], is_up) == is_up {
                    return Ok(());
                }
                &mut self.executions[..]
            }
            _ => match event.execution() {
                Some(number) => &mut self.executions[number as usize..][..1],
                None => &mut self.executions[..],
            },
        };
        let cx = &mut self.shared.context();
        for execution in concerned.iter_mut().filter(|execution| !execution.has_ended) {
            execution.handle(cx, event);
            execution.record_states(cx);
        }
        Ok(())
    }

    fn check(&self, event: Event) -> Result<(), Error> {
        let below = |name, number: u32, count: usize| {
            require((number as usize) < count, name, number.into()).map(drop)
        };
        let (data, hosts) = (self.shared.planner.data(), self.shared.is_up.len());
        below("execution", event.execution().unwrap_or(0), self.executions.len())?;
        if let Some(attempt) = event.attempt() {
            below("task", attempt.task, self.shared.places.len())?;
        }
        match event {
            Event::Saved { fraction, .. } => {
                require((0.0..=1.0).contains(&fraction), "fraction", fraction).map(drop)
            }
            Event::Arrived(transfer) | Event::Damaged(transfer) => {
                below("edge", transfer.edge, data.edges.len())?;
                below("host", transfer.to, hosts)
            }
            Event::Suspended { processor, until } => {
                non_negative("until", until)?;
                below("processor", processor, data.speeds.len())
            }
            Event::HostDown(host) | Event::HostUp(host) => below("host", host, hosts),
            _ => Ok(()),
        }
    }

    fn fire_timer(&mut self) {
        let first = self.shared.outbox.timers.first_entry();
        if let Some(entry) = first.filter(|it| f64::from_bits(it.key().0) <= self.shared.now) {
            let (number, timer) = entry.remove();
            let cx = &mut self.shared.context();
            self.executions[number as usize].fire(cx, timer);
            self.executions[number as usize].record_states(cx);
        }
    }

    /// The next thing to do, as of the last event. Call it until it gives nothing; events may be
    /// reported in between.
    pub fn next_action(&mut self) -> Option<Action> {
        if let Some(action) = self.shared.outbox.actions.pop_front() {
            return Some(action);
        }
        let cx = &mut self.shared.context();
        while let Some(execution) = self.executions.get_mut(self.cursor) {
            self.cursor += usize::from(!execution.step(cx));
            execution.record_states(cx);
            if let Some(action) = cx.outbox.actions.pop_front() {
                return Some(action);
            }
        }
        self.executions.iter_mut().for_each(|execution| execution.may_adapt = true);
        self.cursor = 0;
        None
    }

    /// When to report [`Event::Wake`], if nothing else happens first. Each such event does one
    /// thing that is due, so this may be now or earlier, even just after one.
    pub fn wake_at(&self) -> Option<f64> {
        self.shared.outbox.timers.first_key_value().map(|(key, _)| f64::from_bits(key.0))
    }

    /// Whether one execution is complete, or all have ended.
    pub fn is_over(&self) -> bool {
        self.executions.iter().any(|execution| execution.catalog.is_complete())
            || self.executions.iter().all(|execution| execution.has_ended)
    }

    /// Ends every execution. The actions that follow cancel whatever is still under way, such as the
    /// executions that lost the race.
    pub fn stop(&mut self) {
        let cx = &mut self.shared.context();
        for execution in &mut self.executions {
            execution.end(cx);
            execution.cancel_transfers(cx);
        }
    }

    /// The execution that has finished the most tasks.
    pub fn leader(&self) -> u32 {
        let done = |execution: &&Execution| execution.catalog.count(TaskState::Finished);
        self.executions.iter().rev().max_by_key(done).map_or(0, |execution| execution.number)
    }

    /// Why the [`leader`](Self::leader) is not complete, supposing that no more events come.
    pub fn failure(&self) -> Option<Failure> {
        self.executions[self.leader() as usize].explain(self.shared.planner.problem().graph())
    }

    /// The least makespan of the executions' first plans, of those that held every task.
    pub fn planned_makespan(&self) -> Option<f64> {
        self.executions.iter().filter_map(|execution| execution.planned_s).reduce(f64::min)
    }

    /// How many tasks of an execution are in `state`.
    pub fn count(&self, execution: u32, state: TaskState) -> u32 {
        self.executions.get(execution as usize).map_or(0, |it| it.catalog.count(state))
    }

    /// Where a task of an execution stands, if both exist.
    pub fn task(&self, execution: u32, task: u32) -> Option<TaskInfo> {
        let execution = self.executions.get(execution as usize)?;
        let &execution::Task { attempts_made: attempts, saved, is_substitute, .. } =
            execution.tasks.get(task as usize)?;
        Some(TaskInfo { state: execution.catalog.state(task), attempts, saved, is_substitute })
    }

    /// The attempts whose results an attempt that has just been given to start should read: one
    /// for each edge into its task, unless the parent was skipped.
    pub fn sources(&self, attempt: Attempt) -> Vec<Attempt> {
        let execution = self.executions.get(attempt.execution as usize);
        execution.and_then(|it| it.sources(&self.shared, attempt)).unwrap_or_default()
    }

    /// The processor on which a task waits for this transfer, if one still does.
    pub fn recipient(&self, transfer: Transfer) -> Option<u32> {
        let task = self.shared.planner.data().edges.get(transfer.edge as usize)?.to;
        let (execution, workers) =
            (self.executions.get(transfer.execution as usize)?, &self.shared.workers);
        execution.queued_at(workers, task, transfer.to).map(|worker| workers.processor(worker))
    }
}
