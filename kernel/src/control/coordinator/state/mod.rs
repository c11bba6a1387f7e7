//! The state of one execution. Its parts are independent, and the methods here keep them
//! consistent. Nothing here decides where a task goes, or what is done about an error.

mod attempts;
mod catalog;
mod deliveries;
mod monitor;
mod queues;
mod resources;

use alloc::vec::Vec;

use self::attempts::Attempts;
pub(super) use self::attempts::LiveAttempt;
use self::catalog::Catalog;
pub use self::catalog::TaskState;
pub(super) use self::deliveries::Output;
use self::deliveries::{Deliveries, Supply};
pub(super) use self::monitor::Hold;
use self::monitor::Monitor;
pub(super) use self::queues::Position;
use self::queues::Queues;
use self::resources::Resources;
pub(super) use self::resources::capped_user;
use super::context::Context;
use super::model::Workers;
use super::{Action, Attempt, ErrorClass, Reason, Record};
use crate::dag::{Edge, Placement};

#[derive(Debug, Clone, Default)]
pub(super) struct State {
    pub(super) catalog: Catalog,
    pub(super) attempts: Attempts,
    pub(super) queues: Queues,
    pub(super) resources: Resources,
    pub(super) deliveries: Deliveries,
    pub(super) monitor: Monitor,
    /// By task: actual times where they are known, else expected ones.
    pub(super) schedule: Vec<Placement>,
}

impl State {
    pub(super) fn add_task(&mut self) {
        self.catalog.add_task();
        self.attempts.add_task();
        self.queues.add_task();
        self.deliveries.add_task();
        self.schedule.push(Placement::default());
    }

    pub(super) fn add_edge(&mut self, edge: Edge) {
        self.catalog.add_edge(edge);
        self.deliveries.add_edge();
    }

    pub(super) fn add_host(&mut self, cx: &Context, host: u32, is_mine: impl Fn(u32) -> bool) {
        self.deliveries.add_host();
        for worker in cx.workers.on_host(host) {
            self.queues.add_worker();
            self.resources.add_worker(cx, is_mine(worker));
        }
    }

    /// The workers were the processors of `old`, and are now hosts. No task may be queued.
    pub(super) fn regroup(&mut self, cx: &Context, old: &Workers) {
        let new_number = |worker| cx.workers.of_processor(old.processor(worker));
        let before = core::mem::take(&mut self.resources);
        cx.workers.all().for_each(|_| self.resources.add_worker(cx, true));
        for worker in old.all() {
            let until = self.resources.suspended_until(new_number(worker));
            self.resources.suspend(new_number(worker), until.max(before.suspended_until(worker)));
        }
        self.attempts.renumber(new_number, |task, worker, claim| {
            self.resources.occupy(cx, task, worker, claim.end);
        });
        self.monitor.renumber(new_number);
        self.queues.reset(cx.workers.all().len());
    }

    pub(super) fn estimate_s(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        let (processor, substitute) =
            (cx.workers.processor(worker) as usize, self.catalog.substitute(task));
        match cx.tasks.work(task) {
            Some(work) => substitute.unwrap_or(work) / cx.hosts.speeds()[processor],
            None => substitute.unwrap_or(cx.tasks.row(task)[processor]),
        }
    }

    /// The estimated seconds that `task` has left after its checkpoint.
    pub(super) fn remaining_s(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        self.estimate_s(cx, task, worker) * (1.0 - self.catalog.saved(task))
    }

    /// How long the slowest input of `task` would take to reach `worker`.
    pub(super) fn fetch_s(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        let source = |task: u32| self.schedule[task as usize].processor;
        let to = cx.workers.processor(worker);
        let times = cx.graph.inputs(task).map(|it| cx.transfer_s(it.bytes, source(it.from), to));
        times.fold(0.0, f64::max)
    }

    /// The worker that `task` is planned on, or last ran on.
    pub(super) fn home(&self, cx: &Context, task: u32) -> u32 {
        cx.workers.of_processor(self.schedule[task as usize].processor)
    }

    pub(super) fn is_usable(&self, cx: &Context, worker: u32) -> bool {
        let host = cx.workers.host(worker);
        self.resources.is_mine(worker) && cx.hosts.is_up(host) && !cx.hosts.is_retired(host)
    }

    /// Whether `worker` could take `task` if it were up and idle, ignoring bars from earlier
    /// failures.
    pub(super) fn could_take(&self, cx: &Context, task: u32, worker: u32) -> bool {
        self.resources.is_mine(worker)
            && !cx.hosts.is_retired(cx.workers.host(worker))
            && self.resources.pool(worker).is_large_enough(cx.demands().of(task))
    }

    /// Whether `task` could run on `worker`, were it up and idle.
    pub(super) fn suits(&self, cx: &Context, task: u32, worker: u32) -> bool {
        self.could_take(cx, task, worker) && !self.monitor.bars(task).contains(&worker)
    }

    pub(super) fn may_use(&self, cx: &Context, task: u32, worker: u32) -> bool {
        cx.hosts.is_up(cx.workers.host(worker)) && self.suits(cx, task, worker)
    }

    pub(super) fn has_room(&self, cx: &Context, task: u32, worker: u32) -> bool {
        self.resources.pool(worker).has_room(cx.demands().of(task))
    }

    /// Whether an attempt at `task` has been started, or told to start.
    pub(super) fn is_under_way(&self, task: u32) -> bool {
        self.catalog.state(task) == TaskState::Running || !self.attempts.at(task).is_empty()
    }

    /// Whether `task` is yet to be told to start, and is not in error.
    pub(super) fn is_waiting(&self, task: u32) -> bool {
        self.catalog.state(task) == TaskState::Submitted && self.attempts.at(task).is_empty()
    }

    /// Whether a copy of `task` has a worker.
    pub(super) fn has_copy(&self, task: u32) -> bool {
        self.queues.contains(task) || !self.attempts.at(task).is_empty()
    }

    /// Whether `task` waits only for a worker.
    pub(super) fn is_ready(&self, cx: &Context, task: u32) -> bool {
        self.catalog.are_parents_finished(task)
            && self.is_waiting(task)
            && !self.queues.contains(task)
            && cx.is_released(task)
    }

    /// The first worker of `host` in whose queue `task` waits.
    pub(super) fn queued_at(&self, workers: &Workers, task: u32, host: u32) -> Option<u32> {
        self.queues.workers_of(task).find(|&worker| workers.host(worker) == host)
    }

    /// Puts `task` in the queues of `workers`, and sends for its inputs.
    pub(super) fn enqueue(&mut self, cx: &mut Context, task: u32, workers: &[u32], at: Position) {
        for &worker in workers {
            self.queues.push(task, worker, at);
            self.deliveries.note_use(cx.workers.host(worker));
        }
        self.stop_needless_transfers(cx, task);
        cx.graph.edges_into(task).iter().for_each(|&edge| self.fetch(cx, edge));
    }

    /// Takes `task` out of the queue of `worker`, and says whether it was there.
    pub(super) fn dequeue(&mut self, cx: &Context, task: u32, worker: u32) -> bool {
        let removed = self.queues.remove(task, worker);
        if let Some(Some(claim)) = removed {
            self.resources.vacate(cx, task, worker, claim);
        }
        removed.is_some()
    }

    pub(super) fn dequeue_all(&mut self, cx: &Context, task: u32) {
        while let Some(worker) = self.queues.workers_of(task).last() {
            self.dequeue(cx, task, worker);
        }
    }

    pub(super) fn has_inputs(&mut self, cx: &Context, task: u32, worker: u32) -> bool {
        let is_there = |edge| self.deliveries.is_at(edge, cx.workers.host(worker));
        self.queues.has_inputs((task, worker), cx.graph.edges_into(task), is_there)
    }

    /// Makes an attempt that holds its resources from `since`, and is expected to until `end`.
    pub(super) fn begin_attempt(
        &mut self,
        cx: &Context,
        (task, worker): (u32, u32),
        since: f64,
        end: f64,
    ) -> Attempt {
        self.dequeue(cx, task, worker);
        self.deliveries.note_use(cx.workers.host(worker));
        let claim = self.resources.occupy(cx, task, worker, end);
        cx.attempt(task, self.attempts.begin(task, worker, claim, since))
    }

    /// Frees what an attempt holds.
    pub(super) fn exit(&mut self, cx: &Context, attempt: Attempt) {
        if let Some((worker, claim)) = self.attempts.exit(attempt) {
            self.resources.vacate(cx, attempt.task, worker, claim);
            self.queues.mark(worker);
        }
    }

    /// Forgets an attempt and frees what it holds, unless it is over already.
    pub(super) fn end_attempt(
        &mut self,
        cx: &mut Context,
        attempt: Attempt,
    ) -> Option<LiveAttempt> {
        let (live, claim) = self.attempts.remove(attempt)?;
        if let Some(claim) = claim {
            self.resources.vacate(cx, attempt.task, live.worker, claim);
            self.queues.mark(live.worker);
        }
        live.timeout.into_iter().for_each(|timer| cx.cancel_timer(timer));
        Some(live)
    }

    /// The attempts that hold resources of `worker`.
    pub(super) fn attempts_on(&self, cx: &Context, worker: u32) -> Vec<Attempt> {
        let at = |task| {
            let here = self.attempts.at(task).iter().filter(move |live| live.worker == worker);
            here.map(move |live| cx.attempt(task, live.number))
        };
        self.resources.pool(worker).jobs().flat_map(|(task, _)| at(task)).collect()
    }

    /// The attempts on `host` that have exited, and whose results have not been reported.
    pub(super) fn unreported_on(&self, cx: &Context, host: u32) -> Vec<Attempt> {
        let here = self.attempts.exited().filter(|(_, live)| cx.workers.host(live.worker) == host);
        here.map(|(task, live)| cx.attempt(task, live.number)).collect()
    }

    /// Puts `task` in error.
    pub(super) fn hold(&mut self, cx: &mut Context, task: u32, hold: Hold) {
        self.catalog.set(cx.graph, task, TaskState::Error);
        self.monitor.hold(cx, task, hold);
    }

    /// Handles a copy of `task` that has lost its place in a queue without failing.
    pub(super) fn displace(&mut self, cx: &mut Context, task: u32) {
        if !self.has_copy(task) {
            self.monitor.note_error(task, ErrorClass::Physical);
            self.hold(cx, task, Hold::Poll { failed: false });
        }
    }

    /// Drops the checkpoint, the votes and the result of `task`.
    pub(super) fn discard(&mut self, cx: &mut Context, task: u32) {
        self.catalog.discard(task);
        cx.act(Action::Discard { execution: cx.execution, task });
    }

    /// Brings the data of `edge`, if it exists, to every host where its consumer is queued.
    pub(super) fn fetch(&mut self, cx: &mut Context, edge: u32) {
        let Edge { from, to, .. } = cx.graph.edge(edge);
        for copy in 0.. {
            let Some(worker) = self.queues.workers_of(to).nth(copy) else { return };
            let (host, result) = (cx.workers.host(worker), self.catalog.result(from));
            match self.deliveries.supply(cx, edge, host, result) {
                Supply::Arranged => {}
                Supply::Arrived => self.queues.mark_workers_of(to),
                Supply::Unmade => return,
                Supply::Lost => return self.monitor.request_poll(cx),
            }
        }
    }

    /// Stops sending inputs to hosts where `task` is no longer queued.
    pub(super) fn stop_needless_transfers(&mut self, cx: &mut Context, task: u32) {
        let workers = cx.workers;
        let is_needless = |host| self.queues.workers_of(task).all(|it| workers.host(it) != host);
        for &edge in cx.graph.edges_into(task) {
            self.deliveries.cancel(cx, edge, is_needless);
        }
    }

    /// Drops all data that was at `host`, or going to or from it, and looks for other sources.
    /// Returns whether there may have been any.
    pub(super) fn lose_data(&mut self, cx: &mut Context, host: u32) -> bool {
        let Some(edges) = self.deliveries.lose(cx, host) else { return false };
        for edge in edges {
            self.deliveries.cut_off(cx, edge, host);
            self.fetch(cx, edge);
        }
        !cx.settings.has_shared_storage
    }

    /// Whether a copy of `task` has yet to start.
    fn may_need_inputs(&self, task: u32) -> bool {
        matches!(self.catalog.state(task), TaskState::Error | TaskState::Submitted)
            || self.queues.contains(task)
    }

    /// The children of `task` that have yet to start, and can no longer get its lost output.
    pub(super) fn starved_children(&self, cx: &Context, task: u32) -> impl Iterator<Item = u32> {
        let edges = cx.graph.edges_out_of(task).iter();
        let gone =
            edges.filter(|&&it| !self.deliveries.has_replica(it)).map(|&it| cx.graph.edge(it));
        gone.filter(|edge| edge.bytes > 0.0 && self.may_need_inputs(edge.to)).map(|edge| edge.to)
    }

    /// Whether anything would be lost if `host` went down.
    pub(super) fn relies_on(&self, cx: &Context, host: u32) -> bool {
        cx.workers.on_host(host).any(|worker| self.resources.pool(worker).jobs().next().is_some())
            || !self.unreported_on(cx, host).is_empty()
            || self.deliveries.is_source(cx, host, |task| self.may_need_inputs(task))
    }

    /// Logs where the tasks that have changed state stand now.
    pub(super) fn record_states(&mut self, cx: &mut Context) {
        while let Some(task) = self.catalog.take_changed() {
            if cx.settings.records {
                let (execution, state) = (cx.execution, self.catalog.state(task));
                let error = (state == TaskState::Error).then(|| self.monitor.error_class(task));
                let result = self.catalog.result(task).map(|number| cx.attempt(task, number));
                cx.act(Action::Log(Record::State { execution, task, state, error, result }));
            }
        }
    }

    /// Logs the placement of `task` in the schedule. If it `has_moved`, its inputs have not been
    /// sent yet.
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
            execution: cx.execution,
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
