//! The queues of the workers, and the resources that tasks hold there.
//!
//! Under a plan, all queues follow one order that puts parents first, and a worker starts only the
//! first task of its queue. So no cycle of waiting can form, and no task is overtaken.

use alloc::vec;
use alloc::vec::Vec;

use super::execution::Execution;
use super::{Context, TaskState, Workers};
use crate::control::backfill::Pool;
use crate::dag::Placement;

/// A copy of a task in a worker's queue.
#[derive(Debug, Clone, Copy)]
pub(super) struct Queued {
    pub(super) worker: u32,
    /// How many of its inputs are known to be on the host.
    inputs_seen: u32,
}

/// When each worker is expected to have room, as tasks are booked on it in order.
pub(super) struct Forecast {
    /// By worker: no further task starts before this.
    earliest: Vec<f64>,
    /// By worker, if they are hosts.
    pools: Vec<Pool>,
}

impl Forecast {
    fn new(cx: &Context, pools: &[Pool]) -> Self {
        let shared = pools.iter().filter(|_| cx.workers.are_hosts);
        Self { earliest: vec![cx.now; pools.len()], pools: shared.map(Pool::emptied).collect() }
    }

    fn room_at(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        let (demands, earliest) = (&cx.workers.demands, self.earliest[worker as usize]);
        let opening =
            self.pools.get(worker as usize).map(|it| it.opening(demands.of(task), demands));
        opening.map_or(earliest, |opening| opening.time.max(earliest))
    }

    pub(super) fn book(&mut self, cx: &Context, task: u32, placement: Placement) {
        let worker = cx.workers.of_processor(placement.processor) as usize;
        let earliest = &mut self.earliest[worker];
        match self.pools.get_mut(worker) {
            Some(pool) => {
                *earliest = earliest.max(placement.start);
                pool.remove(|_, end| end <= *earliest, &cx.workers.demands);
                pool.add(task, placement.end, &cx.workers.demands);
            }
            None => *earliest = earliest.max(placement.end),
        }
    }
}

impl Execution {
    pub(super) fn occupy(&mut self, cx: &Context, task: u32, worker: u32, end: f64) {
        self.pools[worker as usize].add(task, end, &cx.workers.demands);
        self.jobs += 1;
    }

    pub(super) fn vacate(&mut self, cx: &Context, task: u32, worker: u32) {
        self.pools[worker as usize].remove(|job, _| job == task, &cx.workers.demands);
        self.jobs -= 1;
        self.dirty.push(worker);
        self.note_change(worker);
    }

    pub(super) fn is_at_job_limit(&self, cx: &Context) -> bool {
        cx.settings.max_jobs.is_some_and(|most| self.jobs >= most)
    }

    /// The first worker of `host` in whose queue `task` waits.
    pub(super) fn queued_at(&self, workers: &Workers, task: u32, host: u32) -> Option<u32> {
        let mut queued_on = self.tasks[task as usize].queued.iter().map(|copy| copy.worker);
        queued_on.find(|&worker| workers.host(worker) == host)
    }

    /// Notes that `task` has been put in the queues of `workers`, and sends for its inputs.
    pub(super) fn note_queued(&mut self, cx: &mut Context, task: u32, workers: &[u32]) {
        let queued = &mut self.tasks[task as usize].queued;
        self.queued += usize::from(queued.is_empty());
        for &worker in workers {
            queued.push(Queued { worker, inputs_seen: 0 });
            self.holds_data[cx.workers.host(worker) as usize] = true;
            self.dirty.push(worker);
        }
        self.stop_needless_transfers(cx, task);
        cx.graph.edges_into(task).iter().for_each(|&edge| self.fetch(cx, edge));
    }

    /// Takes `task` out of the queue of `worker`, and says whether it was there.
    pub(super) fn dequeue(&mut self, cx: &Context, task: u32, worker: u32) -> bool {
        let queued = &mut self.tasks[task as usize].queued;
        let Some(place) = queued.iter().position(|copy| copy.worker == worker) else {
            return false;
        };
        queued.remove(place);
        self.queued -= usize::from(queued.is_empty());
        self.dirty.push(worker);
        // Without a plan, a task holds its resources while its inputs are fetched.
        if self.ready.is_some() {
            self.workers[worker as usize].queue.retain(|&other| other != task);
            self.vacate(cx, task, worker);
        }
        true
    }

    /// Takes back every copy of `task` that has not been told to start.
    pub(super) fn dequeue_all(&mut self, cx: &Context, task: u32) {
        while let Some(copy) = self.tasks[task as usize].queued.last() {
            self.dequeue(cx, task, copy.worker);
        }
        if let Some(ready) = &mut self.ready {
            ready.queue.remove(task);
        }
    }

    /// A task that can start now, and its worker.
    pub(super) fn next_start(&mut self, cx: &Context) -> Option<(u32, u32)> {
        while let Some(worker) = self.dirty.pop() {
            let Some(task) = self.next_task(cx, worker) else { continue };
            if cx.settings.max_jobs.is_none() || self.ready.is_some() {
                return Some((task, worker));
            }
            self.capped.insert((self.planned_starts[task as usize].to_bits(), worker));
        }
        while !self.is_at_job_limit(cx) {
            let (_, worker) = self.capped.pop_first()?;
            if let Some(task) = self.next_task(cx, worker) {
                return Some((task, worker));
            }
        }
        None
    }

    fn next_task(&mut self, cx: &Context, worker: u32) -> Option<u32> {
        let state = &mut self.workers[worker as usize];
        if state.suspended_until > cx.now {
            return None;
        }
        if self.ready.is_some() {
            return (0..state.queue.len()).find_map(|place| {
                let task = self.workers[worker as usize].queue[place];
                self.has_inputs(cx, task, worker).then_some(task)
            });
        }
        let is_here =
            |task: u32| self.tasks[task as usize].queued.iter().any(|it| it.worker == worker);
        while !is_here(*state.queue.front()?) {
            state.queue.pop_front();
        }
        let task = *state.queue.front()?;
        let has_room = self.pools[worker as usize].has_room(cx.workers.demands.of(task));
        let is_released = self.planner.problem().release(task) <= cx.now;
        (has_room && is_released && self.has_inputs(cx, task, worker)).then_some(task)
    }

    fn has_inputs(&mut self, cx: &Context, task: u32, worker: u32) -> bool {
        let (inputs, host) = (cx.graph.edges_into(task), cx.workers.host(worker));
        let is_here =
            |&&edge: &&u32| self.deliveries[edge as usize].iter().any(|it| it.is_at(host));
        let mut copies = self.tasks[task as usize].queued.iter_mut();
        copies.find(|copy| copy.worker == worker).is_some_and(|copy| {
            let unseen = &inputs[copy.inputs_seen as usize..];
            copy.inputs_seen += unseen.iter().take_while(is_here).count() as u32;
            copy.inputs_seen as usize == inputs.len()
        })
    }

    /// Whether an attempt at `task` has been started, or told to start.
    pub(super) fn is_under_way(&self, task: u32) -> bool {
        self.catalog.state(task) == TaskState::Running
            || !self.tasks[task as usize].attempts.is_empty()
    }

    /// Empties the queues, and fills them with the tasks of `sequence`, each on its planned worker.
    pub(super) fn fill_queues(&mut self, cx: &mut Context, sequence: Vec<u32>) {
        self.budget.spend();
        for task in 0..self.tasks.len() as u32 {
            // The copies of a running task that have yet to start keep their places at the front,
            // unless they would wait there for a parent that runs again.
            let is_finished = |parent| self.catalog.state(parent) == TaskState::Finished;
            if !self.is_under_way(task) {
                self.dequeue_all(cx, task);
            } else if !cx.graph.inputs(task).all(|edge| is_finished(edge.from)) {
                self.dequeue_all(cx, task);
                self.displace(cx, task);
            }
        }
        for (number, worker) in (0..).zip(&mut self.workers) {
            let copies = |task: u32| self.tasks[task as usize].queued.iter();
            worker.queue.retain(|&task| copies(task).any(|copy| copy.worker == number));
        }
        let mut forecast = self.forecast(cx);
        for &task in &sequence {
            let workers = self.choose_copies(cx, task, &mut forecast);
            workers.iter().for_each(|&worker| self.workers[worker as usize].queue.push_back(task));
            self.note_queued(cx, task, &workers);
        }
        self.sequence = sequence;
        self.dirty.clear();
        self.dirty.extend(cx.workers.all().rev());
    }

    pub(super) fn forecast(&self, cx: &Context) -> Forecast {
        Forecast::new(cx, &self.pools)
    }

    /// When `task` would run on `worker`, after what the `forecast` holds.
    pub(super) fn expect(
        &self,
        cx: &Context,
        task: u32,
        worker: u32,
        forecast: &Forecast,
    ) -> Placement {
        let processor = cx.workers.processor(worker);
        let arrivals = cx.graph.inputs(task).map(|edge| {
            let parent = self.schedule[edge.from as usize];
            parent.end + cx.transfer_s(edge.bytes, parent.processor, processor)
        });
        let earliest = forecast.room_at(cx, task, worker).max(self.planner.problem().release(task));
        let start = arrivals.fold(earliest, f64::max);
        Placement { processor, start, end: start + self.estimate_s(cx, task, worker) }
    }

    /// The planned worker, then for each further copy the one where it would end first. Two copies
    /// share a host only if no other host is left.
    pub(super) fn choose_copies(
        &self,
        cx: &Context,
        task: u32,
        forecast: &mut Forecast,
    ) -> Vec<u32> {
        let (home, copies) = (self.home(cx, task), cx.settings.recovery.copies as usize);
        let mut chosen = vec![home];
        if copies == 1 {
            return chosen;
        }
        let others = cx.workers.all().filter(|&it| it != home && self.may_use(cx, task, it));
        let mut offers: Vec<_> =
            others.map(|it| (it, self.expect(cx, task, it, forecast))).collect();
        offers.sort_by(|a, b| a.1.end.total_cmp(&b.1.end));
        forecast.book(cx, task, self.expect(cx, task, home, forecast));
        while chosen.len() < copies && !offers.is_empty() {
            let is_apart = |offer: &(u32, Placement)| {
                chosen.iter().all(|&other| cx.workers.host(other) != cx.workers.host(offer.0))
            };
            let (worker, placement) = offers.remove(offers.iter().position(is_apart).unwrap_or(0));
            forecast.book(cx, task, placement);
            chosen.push(worker);
        }
        chosen
    }
}
