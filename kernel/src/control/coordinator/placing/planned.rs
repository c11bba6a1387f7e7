//! The strategies that plan ahead: when to plan, and which planned task starts next.
//!
//! New tasks, and hosts that come or retire, call for a new plan. Planning visits every task, so it
//! is amortised over the changes and the finished tasks. Until the next plan, a ready task that is
//! unplanned goes to whichever idle worker would end it first.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use super::Step;
use super::adapt::Adaptation;
use super::credit::Credit;
use super::plan::{Plan, VISITS_AT_START, VISITS_PER_FINISHED_TASK};
use crate::control::coordinator::context::Context;
use crate::control::coordinator::state::State;
use crate::control::coordinator::{Reason, Remedy, TaskState};
use crate::control::{Method, Planner};
use crate::dag::{Edge, Placement, Scope};
use crate::error::Error;

/// A growing workflow is planned again after this many changes and finished tasks for each task in
/// its last plan. So all its plans together cost less than twice the last one.
const EVENTS_PER_PLANNED_TASK: usize = 4;
/// The initial credit. Up to about 100 tasks, it allows a new plan after every change.
const EVENTS_AT_START: u64 = 20_000;

/// Rebuilding this many cells of the table of routes costs about as much as a visit to a task.
const ROUTES_PER_VISIT: usize = 16;

#[derive(Debug, Clone)]
pub(crate) struct Planned {
    method: Method,
    plan: Plan,
    has_begun: bool,
    /// The makespan of the first plan, if it held every task.
    makespan_s: Option<f64>,
    adaptation: Option<Adaptation>,
    /// Whether the driver has taken all actions since adaptation was last considered.
    may_adapt: bool,
    growth: Changes,
    host_changes: Changes,
    /// The cost of the last plan for new tasks, which must be earned back before the next.
    growth_debt: usize,
    /// Under `max_jobs`, workers whose next task could start, by the bits of its planned start.
    capped: BTreeSet<(u64, u32)>,
    /// Workers whose next task waits for another job of its user to end.
    held_back: BTreeSet<u32>,
    /// An unplanned task that found no idle worker. Cleared when any worker changes.
    unplaced: Option<u32>,
}

/// Whether one kind of change has outdated the plan, and the credit for replanning after that kind.
#[derive(Debug, Clone)]
struct Changes {
    is_due: bool,
    credit: Credit,
}

impl Planned {
    pub(super) fn new(cx: &Context, planner: &Planner, method: &Method) -> Self {
        Self {
            method: method.clone(),
            plan: Plan::new(planner.clone(), cx.model.size(), &cx.settings.recovery),
            has_begun: false,
            makespan_s: None,
            adaptation: Adaptation::new(method.heuristic(), planner.problem().graph()),
            may_adapt: true,
            growth: Changes { is_due: false, credit: Credit::new(EVENTS_AT_START) },
            host_changes: Changes { is_due: false, credit: Credit::new(VISITS_AT_START) },
            growth_debt: 0,
            capped: BTreeSet::new(),
            held_back: BTreeSet::new(),
            unplaced: None,
        }
    }

    pub(super) fn makespan_s(&self) -> Option<f64> {
        self.makespan_s
    }

    pub(super) fn add_task(&mut self, cx: &Context, task: u32) {
        self.plan.add_task(cx, task);
        self.growth.is_due = true;
        self.growth.credit.earn(1);
    }

    pub(super) fn add_edge(&mut self, cx: &Context, state: &mut State, edge: Edge) {
        let affected = match state.catalog.state(edge.to) {
            TaskState::Error => cx.graph.children(edge.to).collect(),
            _ => vec![edge.to],
        };
        self.plan.take_out(cx, state, affected);
        self.growth.is_due = true;
    }

    /// Notes a host that is new, or back up.
    pub(super) fn note_host(&mut self, cx: &Context, state: &mut State, host: u32, is_new: bool) {
        let mut is_unused = false;
        for worker in cx.workers.on_host(host).filter(|&it| state.is_usable(cx, it)) {
            is_unused |= self.plan.welcome(worker) || is_new;
        }
        self.host_changes.is_due |= is_unused;
        if is_unused && !self.host_changes.credit.covers(self.cost_of_pass(cx)) {
            self.plan.dissolve(cx, state);
        }
    }

    /// Unplans `tasks`, which were queued on a host that retires.
    pub(super) fn take_back(&mut self, cx: &Context, state: &mut State, tasks: Vec<u32>) {
        self.host_changes.is_due |= !tasks.is_empty();
        self.plan.take_out(cx, state, tasks);
    }

    /// Empties every queue, because the workers are about to be numbered anew.
    pub(super) fn vacate_queues(&mut self, cx: &Context, state: &mut State) {
        self.plan.take_out(cx, state, (0..cx.graph.tasks() as u32).collect());
        self.unplaced = None;
        self.capped.clear();
        self.held_back.clear();
        self.growth.is_due = true;
    }

    pub(super) fn note_regrouping(&mut self, cx: &Context, state: &State) {
        self.plan.note_absentees(cx, state);
    }

    pub(super) fn note_ready(&mut self, cx: &Context, state: &mut State, task: u32) {
        if state.is_ready(cx, task) {
            self.plan.unplanned().note_ready(task);
        }
    }

    pub(super) fn remove(&mut self, task: u32) {
        self.plan.unplanned().remove(task);
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.plan.has_ready_unplanned_tasks()
    }

    pub(super) fn note_start(&mut self, task: u32, planned: Placement, actual: Placement) {
        self.adaptation.iter_mut().for_each(|it| it.note_start(task, planned, actual));
    }

    pub(super) fn note_end(&mut self, task: u32, planned: Placement, actual: Placement) {
        self.adaptation.iter_mut().for_each(|it| it.note_end(task, planned, actual));
        self.plan.note_finish();
        self.growth.credit.earn(1);
        self.host_changes.credit.earn(VISITS_PER_FINISHED_TASK);
    }

    pub(super) fn note_rest(&mut self) {
        self.may_adapt = true;
    }

    pub(super) fn place_again(
        &mut self,
        cx: &mut Context,
        state: &mut State,
        tasks: &[u32],
        remedy: Remedy,
    ) -> Result<(), Error> {
        // The first plan will hold them.
        if !self.has_begun {
            return Ok(());
        }
        self.plan.place_again(cx, state, &self.method, (tasks, remedy))
    }

    pub(super) fn update_blocked_tasks(
        &mut self,
        cx: &mut Context,
        state: &mut State,
    ) -> Result<(), Error> {
        if self.has_begun { self.plan.update_blocked_tasks(cx, state) } else { Ok(()) }
    }

    pub(super) fn step(&mut self, cx: &mut Context, state: &mut State) -> Result<Step, Error> {
        if !core::mem::replace(&mut self.has_begun, true) {
            (self.growth.is_due, self.host_changes.is_due) = (false, false);
            return self.make_first_plan(cx, state).map(|()| Step::Progress);
        }
        self.follow_changes(cx, state);
        if core::mem::take(&mut self.may_adapt) {
            self.adapt(cx, state)?;
        }
        if let Some((task, worker)) = self.next_start(cx, state) {
            return Ok(Step::Start { task, worker });
        }
        Ok(self.place_unplanned_task(cx, state))
    }

    fn make_first_plan(&mut self, cx: &mut Context, state: &mut State) -> Result<(), Error> {
        let given = cx.settings.first_plan.as_deref().filter(|_| self.plan.is_current(cx));
        let given = given.map(Method::given);
        let method = given.as_ref().unwrap_or(&self.method);
        let all = 0..cx.graph.tasks() as u32;
        let waiting: Vec<_> = all.filter(|&task| state.is_waiting(task)).collect();
        let usable = cx.workers.all().filter(|&worker| state.is_usable(cx, worker)).count();
        if usable == 0 {
            self.plan.note_absentees(cx, state);
            waiting.into_iter().for_each(|task| self.plan.hold_for_host(cx, state, task));
            return Ok(());
        }
        if usable == cx.workers.all().len() && waiting.len() == cx.graph.tasks() {
            self.plan.make(cx, state, method)?;
        } else {
            self.plan.replan(cx, state, &waiting, Reason::Plan, (method, Scope::Unfinished))?;
        }
        // A task that fits on no usable host is left out of the plan.
        let ends = state.schedule.iter().map(|placement| placement.end);
        let is_whole = state.catalog.count(TaskState::Error) == 0;
        self.makespan_s = is_whole.then(|| ends.fold(0.0, f64::max));
        Ok(())
    }

    fn cost_of_pass(&self, cx: &Context) -> usize {
        let routes = if self.plan.is_current(cx) { 0 } else { cx.hosts.len().pow(2) };
        cx.graph.tasks() + routes / ROUTES_PER_VISIT
    }

    /// Plans all that has yet to start, if a change calls for it and that can be afforded.
    fn follow_changes(&mut self, cx: &mut Context, state: &mut State) {
        if !self.host_changes.is_due && !self.growth.is_due {
            return;
        }
        let cost = self.cost_of_pass(cx);
        if self.host_changes.is_due && self.host_changes.credit.covers(cost) {
            self.host_changes.credit.spend(cost);
        } else if self.growth.is_due && self.growth.credit.covers(self.growth_debt) {
            self.growth.credit.spend(self.growth_debt);
            self.growth_debt = EVENTS_PER_PLANNED_TASK * cost;
        } else {
            return;
        }
        (self.growth.is_due, self.host_changes.is_due) = (false, false);
        let how = (&self.method, Scope::Unfinished);
        // Some methods cannot plan added tasks, such as one that follows a given plan.
        if self.plan.replan(cx, state, &[], Reason::Adapt, how).is_err() {
            self.plan.dissolve(cx, state);
        }
    }

    /// Lets the heuristic decide what it has not decided yet, if the run has left its plan.
    fn adapt(&mut self, cx: &mut Context, state: &mut State) -> Result<(), Error> {
        let Some(adaptation) = &mut self.adaptation else { return Ok(()) };
        adaptation.follow(&self.plan.graph());
        match adaptation.undecided(cx, state, self.plan.sequence()) {
            Some(tasks) => {
                self.plan.replan(cx, state, &tasks, Reason::Adapt, (&self.method, Scope::Task))
            }
            None => Ok(()),
        }
    }

    /// A task that can start now, and its worker.
    fn next_start(&mut self, cx: &Context, state: &mut State) -> Option<(u32, u32)> {
        if state.resources.take_changes().count() > 0 {
            self.unplaced = None;
            core::mem::take(&mut self.held_back).into_iter().for_each(|it| state.queues.mark(it));
        }
        while let Some(worker) = state.queues.take_marked() {
            self.unplaced = None;
            let Some(task) = self.next_task(cx, state, worker) else { continue };
            if cx.settings.max_jobs.is_none() {
                return Some((task, worker));
            }
            self.capped.insert((self.plan.start_of(task).to_bits(), worker));
        }
        while !state.resources.is_at_job_limit(cx) {
            let (_, worker) = self.capped.pop_first()?;
            if let Some(task) = self.next_task(cx, state, worker) {
                return Some((task, worker));
            }
        }
        None
    }

    fn next_task(&mut self, cx: &Context, state: &mut State, worker: u32) -> Option<u32> {
        if state.resources.suspended_until(worker) > cx.now {
            return None;
        }
        let task = state.queues.front(worker)?;
        if state.resources.is_user_at_limit(cx, task) {
            self.held_back.insert(worker);
            return None;
        }
        let may_start = state.has_room(cx, task, worker) && cx.is_released(task);
        (may_start && state.has_inputs(cx, task, worker)).then_some(task)
    }

    fn place_unplanned_task(&mut self, cx: &mut Context, state: &mut State) -> Step {
        let first = self.plan.unplanned().first_ready(|task| state.is_ready(cx, task));
        let may_fit = first != self.unplaced && !state.resources.is_at_job_limit(cx);
        let Some(task) = first.filter(|_| may_fit) else { return Step::Rest };
        let mut is_idle = |&worker: &u32| {
            let has_room = state.has_room(cx, task, worker) && state.may_use(cx, task, worker);
            let next = has_room.then(|| state.queues.front(worker)).flatten();
            let is_due = |next| state.catalog.are_parents_finished(next) && cx.is_released(next);
            has_room
                && state.resources.suspended_until(worker) <= cx.now
                && !next.is_some_and(is_due)
        };
        let idle: Vec<_> = cx.workers.all().filter(&mut is_idle).collect();
        if !idle.is_empty() {
            self.plan.put_first(cx, state, task, &idle, Reason::Dispatch);
        } else if cx.workers.all().any(|worker| state.may_use(cx, task, worker)) {
            self.unplaced = first;
            return Step::Rest;
        } else {
            self.plan.hold_for_host(cx, state, task);
        }
        Step::Progress
    }
}
