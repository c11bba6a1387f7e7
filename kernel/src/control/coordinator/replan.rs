//! Making a plan, and mending it after errors.

use alloc::vec;
use alloc::vec::Vec;

use super::adapt::differs;
use super::execution::Execution;
use super::failure::Cause;
use super::monitor::Hold;
use super::{Action, Context, Reason, Record, Recovery, Remedy, TaskState};
use crate::control::Method;
use crate::dag::{Heuristic, Placement, Progress, Scope, Status};
use crate::error::Error;

/// Keeps the cost of recovery linear in the size of the workflow. Errors grow with that size, and
/// so does a pass over all tasks. While no pass can be afforded, a failed task is moved alone.
#[derive(Debug, Clone)]
pub(super) struct Budget {
    /// How many visits to tasks are left.
    visits: u64,
    tasks: u64,
}

impl Budget {
    /// Enough for 200 errors in a workflow of 1,000 tasks.
    const AT_START: u64 = 200_000;
    /// Any workflow can afford this many more passes, spread over its run.
    const PER_FINISHED_TASK: u64 = 20;

    /// Retries make no plan, so a limit costs them nothing.
    pub(super) fn new(tasks: usize, recovery: &Recovery) -> Self {
        let is_limited = recovery.limits_replanning || recovery.remedy == Remedy::Retry;
        Self { visits: if is_limited { Self::AT_START } else { u64::MAX / 2 }, tasks: tasks as u64 }
    }

    pub(super) fn earn(&mut self) {
        self.visits += Self::PER_FINISHED_TASK;
    }

    pub(super) fn spend(&mut self) {
        self.visits = self.visits.saturating_sub(self.tasks);
    }

    fn allows_a_pass(&self) -> bool {
        self.visits >= self.tasks
    }
}

impl Execution {
    pub(super) fn make_first_plan(&mut self, cx: &mut Context) {
        let (Some(method), all) = (cx.settings.method(), 0..self.tasks.len() as u32) else {
            return;
        };
        let given = cx.settings.first_plan.as_deref().map(Method::given);
        let method = given.as_ref().unwrap_or(method);
        let usable = cx.workers.all().filter(|&worker| self.is_usable(cx, worker)).count();
        if usable == 0 {
            return all.for_each(|task| self.hold(cx, task, Hold::Host(Remedy::Reschedule)));
        }
        if usable < self.workers.len() {
            self.replan(cx, &all.collect::<Vec<_>>(), Reason::Plan, method, Scope::Unfinished);
        } else {
            match self.planner.plan(method) {
                Ok(plan) => self.schedule = plan.schedule,
                Err(error) => return self.fail(cx, 0, Cause::NoPlan(error)),
            }
            self.adopt_plan(cx, Reason::Plan, &vec![Status::Failed; all.len()], &[]);
        }
        // A task that fits on no usable host is left out of the plan.
        let ends = self.schedule.iter().map(|placement| placement.end);
        self.planned_s = self.in_error.is_empty().then(|| ends.fold(0.0, f64::max));
    }

    /// Queues `tasks`, which have just been resubmitted with this remedy.
    pub(super) fn place_again(&mut self, cx: &mut Context, tasks: &[u32], remedy: Remedy) {
        let Some(method) = cx.settings.method() else { return };
        let reason = remedy.reason();
        let is_finished = |task| self.catalog.state(task) == TaskState::Finished;
        let is_ready = |&task: &u32| cx.graph.inputs(task).all(|edge| is_finished(edge.from));
        let is_local =
            !self.has_blocked_tasks && tasks.iter().all(is_ready) && self.blocks_little(cx);
        if is_local && (remedy == Remedy::Retry || !self.budget.allows_a_pass()) {
            tasks.iter().rev().for_each(|&task| self.put_first(cx, task, reason));
        } else if remedy == Remedy::Retry {
            self.restore_queues(cx);
            tasks.iter().for_each(|&task| self.record_placement(cx, task, reason, false));
        } else {
            let (method, scope) = match remedy {
                Remedy::Alternate => (&Heuristic::Heft.into(), Scope::Task),
                Remedy::Rescue => (method, Scope::Unfinished),
                _ => (method, cx.settings.recovery.scope),
            };
            self.replan(cx, tasks, reason, method, scope);
        }
    }

    /// Whether the tasks in error will be back without waiting for a host or for other tasks, so
    /// that their descendants may stay in the queues.
    fn blocks_little(&self, cx: &Context) -> bool {
        self.holds(cx).all(|(_, hold)| matches!(hold, Hold::Poll { .. } | Hold::Delay))
    }

    /// Takes the descendants of tasks in error out of the queues, so that others can pass them, and
    /// puts back those that are no longer blocked.
    pub(super) fn update_blocked_tasks(&mut self, cx: &mut Context) {
        if !self.budget.allows_a_pass() && !self.has_blocked_tasks && self.blocks_little(cx) {
            return;
        }
        let is_retry = |(_, hold)| matches!(hold, Hold::Delay | Hold::Host(Remedy::Retry));
        if cx.settings.recovery.remedy == Remedy::Retry || self.holds(cx).any(is_retry) {
            self.restore_queues(cx);
        } else {
            self.replan(cx, &[], Reason::Alternate, &Heuristic::Heft.into(), Scope::Task);
        }
    }

    /// Puts a task whose parents have finished at the front of a queue: for a retry its own, else
    /// the one where it ends first.
    fn put_first(&mut self, cx: &mut Context, task: u32, reason: Reason) {
        let (mut forecast, home) = (self.forecast(cx), self.home(cx, task));
        let candidates = if reason == Reason::Retry { home..home + 1 } else { cx.workers.all() };
        for worker in candidates.clone() {
            let processor = cx.workers.processor(worker);
            for &(job, end) in self.pools[worker as usize].jobs() {
                forecast.book(cx, job, Placement { processor, start: cx.now, end });
            }
        }
        let offers = candidates.filter(|&worker| self.may_use(cx, task, worker));
        let offers = offers.map(|worker| self.expect(cx, task, worker, &forecast));
        let Some(best) = offers.min_by(|a, b| a.end.total_cmp(&b.end)) else { return };
        self.schedule[task as usize] = best;
        self.record_placement(cx, task, reason, self.home(cx, task) != home);
        let workers = self.choose_copies(cx, task, &mut forecast);
        workers.iter().for_each(|&worker| self.workers[worker as usize].queue.push_front(task));
        self.note_queued(cx, task, &workers);
    }

    /// Fills the queues anew from the last plan, without the planner.
    fn restore_queues(&mut self, cx: &mut Context) {
        // Tasks that keep their places need no further pass to get them back.
        let keeps_places = !self.budget.allows_a_pass() && self.blocks_little(cx);
        let mut status = self.statuses(cx, &[], !keeps_places);
        let mut starts = self.planned_starts.clone();
        for &task in cx.graph.order() {
            let place = task as usize;
            let parents = cx.graph.inputs(task).map(|edge| edge.from as usize);
            let unfinished = parents.filter(|&parent| status[parent] != Status::Finished);
            starts[place] = unfinished.map(|parent| starts[parent]).fold(starts[place], f64::max);
            if status[place] == Status::Waiting && !self.may_use(cx, task, self.home(cx, task)) {
                // Its host went down while the task was in no queue. The next poll sees to it.
                self.dequeue_all(cx, task);
                self.displace(cx, task);
                status[place] = Status::Blocked;
            }
        }
        let is_waiting = |&task: &u32| status[task as usize] == Status::Waiting;
        let mut sequence: Vec<_> = cx.graph.order().iter().copied().filter(is_waiting).collect();
        sequence.sort_by(|&a, &b| starts[a as usize].total_cmp(&starts[b as usize]));
        self.fill_queues(cx, sequence);
    }

    /// Plans `tasks` anew, and what the `scope` adds.
    pub(super) fn replan(
        &mut self,
        cx: &mut Context,
        tasks: &[u32],
        reason: Reason,
        method: &Method,
        scope: Scope,
    ) {
        let available_at = |worker: u32| match self.is_usable(cx, worker) {
            // With nothing to place, queued tasks wait for a suspended worker and do not move.
            true if tasks.is_empty() => cx.now,
            true => self.workers[worker as usize].suspended_until,
            false => f64::INFINITY,
        };
        let of_worker = |worker| cx.workers.processors(worker).map(move |_| worker);
        let available_at: Vec<_> = cx.workers.all().flat_map(of_worker).map(available_at).collect();
        let mut barred = Vec::new();
        for (task, state) in (0..).zip(&self.tasks) {
            let processors = state.barred.iter().flat_map(|&it| cx.workers.processors(it));
            barred.extend(processors.map(|processor| (task, processor)));
        }
        barred.sort_unstable();
        loop {
            let status = self.statuses(cx, tasks, true);
            self.project(cx, &status);
            let mut progress = Progress::new(cx.now, &status);
            (progress.scope, progress.available_at, progress.barred) =
                (scope, &available_at, &barred);
            let before = if cx.settings.records { self.schedule.clone() } else { Vec::new() };
            match self.planner.replan(method, &progress, &mut self.schedule) {
                Ok(_) => return self.adopt_plan(cx, reason, &status, &before),
                Err(Error::NoProcessor { task }) => {
                    self.dequeue_all(cx, task);
                    self.hold(cx, task, Hold::Host(Remedy::Reschedule));
                }
                Err(error) => return self.fail(cx, 0, Cause::NoPlan(error)),
            }
        }
    }

    /// What the planner is told of each task. The `replanned` ones count as failed. A task in
    /// error is blocked, and so are its descendants if that `spreads`.
    fn statuses(&mut self, cx: &Context, replanned: &[u32], spreads: bool) -> Vec<Status> {
        let mut status = vec![Status::Waiting; self.tasks.len()];
        replanned.iter().for_each(|&task| status[task as usize] = Status::Failed);
        self.has_blocked_tasks = false;
        for &task in cx.graph.order() {
            let blocks = |parent: u32| status[parent as usize] == Status::Blocked;
            status[task as usize] = match self.catalog.state(task) {
                TaskState::Finished => Status::Finished,
                TaskState::Error => Status::Blocked,
                _ if self.is_under_way(task) => Status::Running,
                _ if spreads && cx.graph.inputs(task).any(|edge| blocks(edge.from)) => {
                    self.has_blocked_tasks = true;
                    Status::Blocked
                }
                _ => status[task as usize],
            };
        }
        status
    }

    /// Brings expected times up to date, as if the queues were worked through from now on.
    fn project(&mut self, cx: &Context, status: &[Status]) {
        let mut forecast = self.forecast(cx);
        // The planner gives new times to failed tasks and their descendants.
        let mut is_open: Vec<_> = status.iter().map(|&status| status == Status::Failed).collect();
        for &task in cx.graph.order() {
            let place = task as usize;
            if status[place] == Status::Running {
                let attempts = &self.tasks[place].attempts;
                if let Some(first) = attempts.first().filter(|_| !self.has_started(task)) {
                    let processor = cx.workers.processor(first.worker);
                    let end = cx.now + self.remaining_s(cx, task, first.worker);
                    self.schedule[place] = Placement { processor, start: cx.now, end };
                }
                // One that is overdue is expected to overrun by as much again.
                let placement = &mut self.schedule[place];
                placement.end = placement.end.max(2.0 * cx.now - placement.end);
                forecast.book(cx, task, *placement);
            } else if status[place] == Status::Waiting {
                is_open[place] = cx.graph.inputs(task).any(|edge| is_open[edge.from as usize]);
            }
        }
        // Tasks that were put first go first. Those that were blocked are in no queue, and go last.
        let is_queued = |task: u32| !self.tasks[task as usize].queued.is_empty();
        let mut is_listed = vec![false; status.len()];
        self.sequence.iter().for_each(|&task| is_listed[task as usize] = true);
        let all = || cx.graph.order().iter().copied();
        let order: Vec<_> = all()
            .filter(|&task| is_queued(task) && !is_listed[task as usize])
            .chain(self.sequence.iter().copied().filter(|&task| is_queued(task)))
            .chain(all().filter(|&task| !is_queued(task)))
            .filter(|&task| status[task as usize] == Status::Waiting && !is_open[task as usize])
            .collect();
        for task in order {
            self.schedule[task as usize] = self.expect(cx, task, self.home(cx, task), &forecast);
            forecast.book(cx, task, self.schedule[task as usize]);
        }
    }

    fn has_started(&self, task: u32) -> bool {
        self.catalog.state(task) == TaskState::Running
    }

    /// Queues every task that the planner saw as still to run, by planned time, parents first.
    /// `before` is the old schedule, if there was one and records are kept.
    fn adopt_plan(
        &mut self,
        cx: &mut Context,
        reason: Reason,
        status: &[Status],
        before: &[Placement],
    ) {
        for task in (0..self.tasks.len()).filter(|_| cx.settings.records) {
            let new = self.schedule[task];
            let old = before.get(task).unwrap_or(&new);
            let has_moved = self.home(cx, task as u32) != cx.workers.of_processor(old.processor);
            if status[task] == Status::Failed || has_moved || differs(old.start, new.start) {
                self.record_placement(cx, task as u32, reason, has_moved);
            }
        }
        let is_left =
            |&task: &u32| matches!(status[task as usize], Status::Waiting | Status::Failed);
        let mut sequence: Vec<_> = cx.graph.order().iter().copied().filter(is_left).collect();
        sequence.sort_by(|&a, &b| {
            let (a, b) = (self.schedule[a as usize], self.schedule[b as usize]);
            a.start.total_cmp(&b.start).then(a.end.total_cmp(&b.end))
        });
        for &task in &sequence {
            self.planned_starts[task as usize] = self.schedule[task as usize].start;
        }
        self.fill_queues(cx, sequence);
    }

    /// Logs the placement that the schedule has for `task`. If it `has_moved`, its inputs have yet
    /// to leave.
    pub(super) fn record_placement(
        &self,
        cx: &mut Context,
        task: u32,
        reason: Reason,
        has_moved: bool,
    ) {
        if !cx.settings.records {
            return;
        }
        let (placement, leave_at) =
            (self.schedule[task as usize], if has_moved { cx.now } else { 0.0 });
        let arrivals = cx.graph.inputs(task).map(|edge| {
            let parent = self.schedule[edge.from as usize];
            parent.end.max(leave_at)
                + cx.transfer_s(edge.bytes, parent.processor, placement.processor)
        });
        let usable = || cx.workers.all().filter(|&worker| self.is_usable(cx, worker));
        let estimates = usable().map(|worker| self.estimate_s(cx, task, worker));
        let record = Record::Placed {
            execution: self.number,
            task,
            reason,
            placement,
            inputs_expected_s: arrivals.fold(0.0, f64::max),
            estimate_s: self.estimate_s(cx, task, self.home(cx, task)),
            fastest_estimate_s: estimates.fold(f64::INFINITY, f64::min),
            usable_processors: usable().map(|it| cx.workers.processors(it).len() as u32).sum(),
        };
        cx.act(Action::Log(record));
    }
}
