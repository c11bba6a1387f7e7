//! The plan, and the passes over the whole graph that make it and mend it.
//!
//! All queues follow one order that puts parents first, and a worker starts only the first task of
//! its queue. So no cycle of waiting can form, and no task is overtaken.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use super::adapt::differs;
use super::credit::Credit;
use super::forecast::{Forecast, project};
use super::unplanned::Unplanned;
use crate::control::coordinator::context::Context;
use crate::control::coordinator::model::Size;
use crate::control::coordinator::state::{Hold, Position, State};
use crate::control::coordinator::{Reason, Recovery, Remedy, TaskState};
use crate::control::{Method, Planner};
use crate::dag::{Graph, Heuristic, Placement, Progress, Scope, Status};
use crate::error::Error;

/// Enough for 200 passes over 1,000 tasks.
pub(super) const VISITS_AT_START: u64 = 200_000;
/// Any workflow can afford this many more passes, spread over its run.
pub(super) const VISITS_PER_FINISHED_TASK: u64 = 20;

#[derive(Debug, Clone)]
pub(super) struct Plan {
    /// Its problem is the model as of `size`, with the estimates of any stand-ins.
    planner: Planner,
    size: Size,
    /// By task: its start in the last plan that held it.
    starts: Vec<f64>,
    /// The tasks as they were last queued, in an order that all queues follow, parents first.
    sequence: Vec<u32>,
    unplanned: Unplanned,
    /// Whether some tasks are in no queue because an ancestor was in error.
    has_blocked_tasks: bool,
    /// The workers that could not be used when tasks were placed.
    absentees: BTreeSet<u32>,
    /// The number of errors and the cost of a pass both grow with the workflow, so passes are
    /// rationed. Without credit, only the failed task moves.
    credit: Credit,
}

impl Plan {
    pub(super) fn new(planner: Planner, size: Size, recovery: &Recovery) -> Self {
        // Retries make no plan, so a limit costs them nothing.
        let is_limited = recovery.limits_replanning || recovery.remedy == Remedy::Retry;
        Self {
            starts: vec![0.0; planner.problem().tasks()],
            planner,
            size,
            sequence: Vec::new(),
            unplanned: Unplanned::default(),
            has_blocked_tasks: false,
            absentees: BTreeSet::new(),
            credit: if is_limited { Credit::new(VISITS_AT_START) } else { Credit::UNLIMITED },
        }
    }

    /// The graph as of the last pass.
    pub(super) fn graph(&self) -> Graph<'_> {
        *self.planner.problem().graph()
    }

    pub(super) fn is_current(&self, cx: &Context) -> bool {
        self.size == cx.model.size()
    }

    pub(super) fn start_of(&self, task: u32) -> f64 {
        self.starts[task as usize]
    }

    pub(super) fn sequence(&self) -> &[u32] {
        &self.sequence
    }

    pub(super) fn unplanned(&mut self) -> &mut Unplanned {
        &mut self.unplanned
    }

    pub(super) fn has_ready_unplanned_tasks(&self) -> bool {
        self.unplanned.has_ready()
    }

    pub(super) fn note_finish(&mut self) {
        self.credit.earn(VISITS_PER_FINISHED_TASK);
    }

    /// Notes that `worker` is usable again. Returns whether tasks were placed while it was not.
    pub(super) fn welcome(&mut self, worker: u32) -> bool {
        self.absentees.remove(&worker)
    }

    pub(super) fn note_absentees(&mut self, cx: &Context, state: &State) {
        let absent = |&it: &u32| state.resources.is_mine(it) && !state.is_usable(cx, it);
        self.absentees.extend(cx.workers.all().filter(absent));
    }

    pub(super) fn add_task(&mut self, cx: &Context, task: u32) {
        self.starts.push(cx.now);
        self.unplanned.insert(task, cx.now);
    }

    /// Takes `tasks` and their descendants out of the plan, except those that have started.
    pub(super) fn take_out(&mut self, cx: &Context, state: &mut State, mut tasks: Vec<u32>) {
        while let Some(task) = tasks.pop() {
            if state.is_waiting(task) && !self.unplanned.contains(task) {
                state.dequeue_all(cx, task);
                self.unplanned.insert(task, self.start_of(task));
                if state.is_ready(cx, task) {
                    self.unplanned.note_ready(task);
                }
                tasks.extend(cx.graph.children(task));
            }
        }
    }

    /// Unqueues all tasks that the last pass queued.
    pub(super) fn dissolve(&mut self, cx: &Context, state: &mut State) {
        let sequence = core::mem::take(&mut self.sequence);
        self.take_out(cx, state, sequence);
    }

    /// Gives the planner what has been added to the model.
    fn refresh(&mut self, cx: &Context, state: &State) -> Result<(), Error> {
        if !self.is_current(cx) {
            (self.planner, self.size) = (Planner::new(cx.model.problem_data())?, cx.model.size());
        }
        for (task, work) in state.catalog.substitutes() {
            match cx.tasks.has_table() {
                false => self.planner.set_work(task, work),
                true => self.planner.set_times(task, &vec![work; cx.hosts.speeds().len()]),
            }?;
        }
        Ok(())
    }

    /// Plans every task from time 0. None may have run, and every worker must be usable.
    pub(super) fn make(
        &mut self,
        cx: &mut Context,
        state: &mut State,
        method: &Method,
    ) -> Result<(), Error> {
        self.refresh(cx, state)?;
        state.schedule = self.planner.plan(method)?.schedule;
        self.adopt(cx, state, Reason::Plan, &vec![Status::Failed; cx.graph.tasks()], &[]);
        Ok(())
    }

    /// Queues `tasks`, which have just been resubmitted with this remedy.
    pub(super) fn place_again(
        &mut self,
        cx: &mut Context,
        state: &mut State,
        method: &Method,
        (tasks, remedy): (&[u32], Remedy),
    ) -> Result<(), Error> {
        let reason = remedy.reason();
        let is_local = !self.has_blocked_tasks
            && tasks.iter().all(|&task| state.catalog.are_parents_finished(task))
            && blocks_little(state);
        if is_local && (remedy == Remedy::Retry || !self.allows_a_pass(cx)) {
            for &task in tasks.iter().rev() {
                let home = state.home(cx, task);
                let workers =
                    if remedy == Remedy::Retry { home..home + 1 } else { cx.workers.all() };
                let workers: Vec<_> = workers.filter(|&it| state.may_use(cx, task, it)).collect();
                self.put_first(cx, state, task, &workers, reason);
            }
            if remedy != Remedy::Retry {
                self.note_absentees(cx, state);
            }
            Ok(())
        } else if remedy == Remedy::Retry {
            self.restore_queues(cx, state)?;
            tasks.iter().for_each(|&task| state.record_placement(cx, task, reason, false));
            Ok(())
        } else {
            let (method, scope) = match remedy {
                Remedy::Alternate => (&Heuristic::Heft.into(), Scope::Task),
                Remedy::Rescue => (method, Scope::Unfinished),
                _ => (method, cx.settings.recovery.scope),
            };
            self.replan(cx, state, tasks, reason, (method, scope))
        }
    }

    fn allows_a_pass(&self, cx: &Context) -> bool {
        self.credit.covers(cx.graph.tasks())
    }

    /// Takes the descendants of tasks in error out of the queues, so that others can pass them, and
    /// puts back those that are no longer blocked.
    pub(super) fn update_blocked_tasks(
        &mut self,
        cx: &mut Context,
        state: &mut State,
    ) -> Result<(), Error> {
        if !self.allows_a_pass(cx) && !self.has_blocked_tasks && blocks_little(state) {
            return Ok(());
        }
        let is_retry = |hold| matches!(hold, Hold::Delay | Hold::Host(Remedy::Retry));
        if cx.settings.recovery.remedy == Remedy::Retry || state.monitor.has_hold(is_retry) {
            self.restore_queues(cx, state)
        } else {
            self.replan(cx, state, &[], Reason::Alternate, (&Heuristic::Heft.into(), Scope::Task))
        }
    }

    /// Puts a task whose parents have finished at the front of the queue of whichever of `workers`
    /// ends it first.
    pub(super) fn put_first(
        &mut self,
        cx: &mut Context,
        state: &mut State,
        task: u32,
        workers: &[u32],
        reason: Reason,
    ) {
        let (mut forecast, home) = (Forecast::new(cx, state), state.home(cx, task));
        for &worker in workers {
            let processor = cx.workers.processor(worker);
            for (job, end) in state.resources.pool(worker).jobs() {
                forecast.book(cx, job, Placement { processor, start: cx.now, end });
            }
        }
        let offers = workers.iter().map(|&worker| forecast.expect(cx, state, task, worker));
        let Some(best) = offers.min_by(|a, b| a.end.total_cmp(&b.end)) else { return };
        state.schedule[task as usize] = best;
        state.record_placement(cx, task, reason, state.home(cx, task) != home);
        let workers = forecast.choose_copies(cx, state, task);
        self.unplanned.remove(task);
        state.enqueue(cx, task, &workers, Position::Front);
    }

    /// Fills the queues anew from the last plan, without running a heuristic.
    fn restore_queues(&mut self, cx: &mut Context, state: &mut State) -> Result<(), Error> {
        self.refresh(cx, state)?;
        // Tasks that keep their places need no further pass to get them back.
        let keeps_places = !self.allows_a_pass(cx) && blocks_little(state);
        let mut status = self.statuses(cx, state, &[], !keeps_places);
        let (order, mut starts) = (self.graph().order().to_vec(), self.starts.clone());
        for &task in &order {
            let place = task as usize;
            let parents = cx.graph.parents(task).map(|parent| parent as usize);
            let unfinished = parents.filter(|&parent| status[parent] != Status::Finished);
            starts[place] = unfinished.map(|parent| starts[parent]).fold(starts[place], f64::max);
            if cx.graph.parents(task).any(|parent| self.unplanned.contains(parent)) {
                self.take_out(cx, state, vec![task]);
            }
            if self.unplanned.contains(task) {
                status[place] = Status::Blocked;
            } else if status[place] == Status::Waiting
                && !state.may_use(cx, task, state.home(cx, task))
            {
                // Its host went down while the task was in no queue. The next poll places it.
                state.dequeue_all(cx, task);
                state.displace(cx, task);
                status[place] = Status::Blocked;
            }
        }
        let mut sequence = order;
        sequence.retain(|&task| status[task as usize] == Status::Waiting);
        sequence.sort_by(|&a, &b| starts[a as usize].total_cmp(&starts[b as usize]));
        self.fill_queues(cx, state, sequence);
        Ok(())
    }

    /// Plans `tasks` anew, with all that is unplanned and what the scope adds.
    pub(super) fn replan(
        &mut self,
        cx: &mut Context,
        state: &mut State,
        tasks: &[u32],
        reason: Reason,
        (method, scope): (&Method, Scope),
    ) -> Result<(), Error> {
        self.refresh(cx, state)?;
        self.note_absentees(cx, state);
        let available_at = |worker: u32| match state.is_usable(cx, worker) {
            // With nothing to place, queued tasks wait for a suspended worker and do not move.
            true if tasks.is_empty() && scope == Scope::Task => cx.now,
            true => state.resources.suspended_until(worker),
            false => f64::INFINITY,
        };
        let of_worker = |worker| cx.workers.processors(worker).map(move |_| worker);
        let available_at: Vec<_> = cx.workers.all().flat_map(of_worker).map(available_at).collect();
        let pairs = |(task, worker)| cx.workers.processors(worker).map(move |it| (task, it));
        let mut barred: Vec<_> = state.monitor.all_bars().flat_map(pairs).collect();
        barred.sort_unstable();
        loop {
            let status = self.statuses(cx, state, tasks, true);
            project(cx, state, &status, self.graph().order(), &self.sequence);
            let mut progress = Progress::new(cx.now, &status);
            (progress.scope, progress.available_at, progress.barred) =
                (scope, &available_at, &barred);
            let before = if cx.settings.records { state.schedule.clone() } else { Vec::new() };
            match self.planner.replan(method, &progress, &mut state.schedule) {
                Ok(_) => {
                    self.adopt(cx, state, reason, &status, &before);
                    return Ok(());
                }
                Err(Error::NoProcessor { task }) => {
                    // Handle all such tasks now, or a workflow that has lost its hosts would take a
                    // pass for each.
                    let is_open =
                        |it: u32| matches!(status[it as usize], Status::Waiting | Status::Failed);
                    let others = (0..cx.graph.tasks() as u32).filter(|&it| {
                        it != task
                            && is_open(it)
                            && state.catalog.are_parents_finished(it)
                            && !cx.workers.all().any(|worker| state.may_use(cx, it, worker))
                    });
                    for task in others.chain([task]).collect::<Vec<_>>() {
                        self.hold_for_host(cx, state, task);
                    }
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub(super) fn hold_for_host(&mut self, cx: &mut Context, state: &mut State, task: u32) {
        self.unplanned.remove(task);
        state.dequeue_all(cx, task);
        state.hold(cx, task, Hold::Host(Remedy::Reschedule));
    }

    /// The status of each task, for the planner. The `replanned` and the unplanned tasks count as
    /// failed. A task in error is blocked, and so are its descendants if `spreads` is set.
    fn statuses(
        &mut self,
        cx: &Context,
        state: &State,
        replanned: &[u32],
        spreads: bool,
    ) -> Vec<Status> {
        let mut status = vec![Status::Waiting; cx.graph.tasks()];
        replanned.iter().for_each(|&task| status[task as usize] = Status::Failed);
        self.has_blocked_tasks = false;
        for &task in self.planner.problem().graph().order() {
            let blocks = |parent: u32| status[parent as usize] == Status::Blocked;
            status[task as usize] = match state.catalog.state(task) {
                TaskState::Finished => Status::Finished,
                TaskState::Error | TaskState::GivenUp => Status::Blocked,
                _ if state.is_under_way(task) => Status::Running,
                _ if spreads && cx.graph.parents(task).any(blocks) => {
                    self.has_blocked_tasks = true;
                    Status::Blocked
                }
                _ if self.unplanned.contains(task) => Status::Failed,
                _ => status[task as usize],
            };
        }
        status
    }

    /// Queues every task that the planner saw as still to run, by planned time, parents first.
    /// `before` is the old schedule, if there was one and records are kept.
    fn adopt(
        &mut self,
        cx: &mut Context,
        state: &mut State,
        reason: Reason,
        status: &[Status],
        before: &[Placement],
    ) {
        for task in (0..status.len()).filter(|_| cx.settings.records) {
            let new = state.schedule[task];
            let old = before.get(task).unwrap_or(&new);
            let has_moved = state.home(cx, task as u32) != cx.workers.of_processor(old.processor);
            if status[task] == Status::Failed || has_moved || differs(old.start, new.start) {
                state.record_placement(cx, task as u32, reason, has_moved);
            }
        }
        let mut sequence = self.graph().order().to_vec();
        sequence.retain(|&task| matches!(status[task as usize], Status::Waiting | Status::Failed));
        sequence.sort_by(|&a, &b| {
            let (a, b) = (state.schedule[a as usize], state.schedule[b as usize]);
            a.start.total_cmp(&b.start).then(a.end.total_cmp(&b.end))
        });
        for &task in &sequence {
            self.starts[task as usize] = state.schedule[task as usize].start;
            self.unplanned.remove(task);
        }
        self.fill_queues(cx, state, sequence);
    }

    /// Empties the queues, and fills them with the tasks of `sequence`, each on its planned worker.
    fn fill_queues(&mut self, cx: &mut Context, state: &mut State, sequence: Vec<u32>) {
        self.credit.spend(cx.graph.tasks());
        for task in 0..cx.graph.tasks() as u32 {
            // The copies of a running task that have yet to start keep their places at the front,
            // unless they would wait there for a parent that runs again.
            if !state.is_under_way(task) {
                state.dequeue_all(cx, task);
            } else if !state.catalog.are_parents_finished(task) {
                state.dequeue_all(cx, task);
                state.displace(cx, task);
            }
        }
        state.queues.compact();
        let mut forecast = Forecast::new(cx, state);
        for &task in &sequence {
            let workers = forecast.choose_copies(cx, state, task);
            state.enqueue(cx, task, &workers, Position::Back);
        }
        self.sequence = sequence;
        state.queues.mark_all();
    }
}

/// Whether the tasks in error will be back without waiting for a host or for other tasks, so that
/// their descendants may stay in the queues.
fn blocks_little(state: &State) -> bool {
    !state.monitor.has_hold(|hold| !matches!(hold, Hold::Poll { .. } | Hold::Delay))
}
