//! When tasks are expected to run, if the queues are worked through as they stand.

use alloc::vec;
use alloc::vec::Vec;

use crate::control::backfill::Pool;
use crate::control::coordinator::TaskState;
use crate::control::coordinator::context::Context;
use crate::control::coordinator::state::State;
use crate::dag::{Placement, Status};

/// When each worker is expected to have room, as tasks are booked on it in order.
pub(super) struct Forecast {
    /// By worker: no further task starts before this.
    earliest: Vec<f64>,
    /// By worker, if they are hosts.
    pools: Vec<Pool>,
}

impl Forecast {
    /// With every worker free now.
    pub(super) fn new(cx: &Context, state: &State) -> Self {
        let pools = state.resources.pools();
        let shared = pools.iter().filter(|_| cx.workers.are_hosts());
        Self { earliest: vec![cx.now; pools.len()], pools: shared.map(Pool::emptied).collect() }
    }

    fn room_at(&self, cx: &Context, task: u32, worker: u32) -> f64 {
        let (demands, earliest) = (cx.demands(), self.earliest[worker as usize]);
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
                pool.remove_until(*earliest, cx.demands());
                pool.add(task, placement.end, cx.demands());
            }
            None => *earliest = earliest.max(placement.end),
        }
    }

    /// When `task` would run on `worker`, after what has been booked.
    pub(super) fn expect(&self, cx: &Context, state: &State, task: u32, worker: u32) -> Placement {
        let processor = cx.workers.processor(worker);
        let arrivals = cx.graph.inputs(task).map(|edge| {
            let parent = state.schedule[edge.from as usize];
            parent.end + cx.transfer_s(edge.bytes, parent.processor, processor)
        });
        let earliest = self.room_at(cx, task, worker).max(cx.tasks.release_s(task));
        let start = arrivals.fold(earliest, f64::max);
        Placement { processor, start, end: start + state.estimate_s(cx, task, worker) }
    }

    /// The planned worker, then for each further copy the one where it would end first. Two copies
    /// share a host only if no other host is left.
    pub(super) fn choose_copies(&mut self, cx: &Context, state: &State, task: u32) -> Vec<u32> {
        let (home, copies) = (state.home(cx, task), cx.settings.recovery.copies as usize);
        let mut chosen = vec![home];
        if copies == 1 {
            return chosen;
        }
        let others = cx.workers.all().filter(|&it| it != home && state.may_use(cx, task, it));
        let mut offers: Vec<_> = others.map(|it| (it, self.expect(cx, state, task, it))).collect();
        offers.sort_by(|a, b| a.1.end.total_cmp(&b.1.end));
        self.book(cx, task, self.expect(cx, state, task, home));
        while chosen.len() < copies && !offers.is_empty() {
            let is_apart = |offer: &(u32, Placement)| {
                chosen.iter().all(|&other| cx.workers.host(other) != cx.workers.host(offer.0))
            };
            let (worker, placement) = offers.remove(offers.iter().position(is_apart).unwrap_or(0));
            self.book(cx, task, placement);
            chosen.push(worker);
        }
        chosen
    }
}

/// Brings the schedule's expected times up to date. `order` has all tasks, parents first, and
/// `sequence` those that were last queued, in the order of the queues.
pub(super) fn project(
    cx: &Context,
    state: &mut State,
    status: &[Status],
    order: &[u32],
    sequence: &[u32],
) {
    let mut forecast = Forecast::new(cx, state);
    // The planner gives new times to failed tasks and their descendants.
    let mut is_open: Vec<_> = status.iter().map(|&status| status == Status::Failed).collect();
    for &task in order {
        let place = task as usize;
        if status[place] == Status::Running {
            let has_started = state.catalog.state(task) == TaskState::Running;
            if let Some(first) = state.attempts.at(task).first().filter(|_| !has_started) {
                let processor = cx.workers.processor(first.worker);
                let end = cx.now + state.remaining_s(cx, task, first.worker);
                state.schedule[place] = Placement { processor, start: cx.now, end };
            }
            // One that is overdue is expected to overrun by as much again.
            let placement = &mut state.schedule[place];
            placement.end = placement.end.max(2.0 * cx.now - placement.end);
            forecast.book(cx, task, *placement);
        } else if status[place] == Status::Waiting {
            is_open[place] = cx.graph.parents(task).any(|parent| is_open[parent as usize]);
        }
    }
    // Tasks that were put first go first. Those that were blocked are in no queue, and go last.
    let is_queued = |task: u32| state.queues.contains(task);
    let mut is_listed = vec![false; status.len()];
    sequence.iter().for_each(|&task| is_listed[task as usize] = true);
    let all = || order.iter().copied();
    let turns: Vec<_> = all()
        .filter(|&task| is_queued(task) && !is_listed[task as usize])
        .chain(sequence.iter().copied().filter(|&task| is_queued(task)))
        .chain(all().filter(|&task| !is_queued(task)))
        .filter(|&task| status[task as usize] == Status::Waiting && !is_open[task as usize])
        .collect();
    for task in turns {
        state.schedule[task as usize] = forecast.expect(cx, state, task, state.home(cx, task));
        forecast.book(cx, task, state.schedule[task as usize]);
    }
}
