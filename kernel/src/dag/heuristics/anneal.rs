//! Simulated annealing over a plan's processors and order.
//!
//! A plan is a list of all tasks, parents first, and a processor for each; every task starts as
//! early as the list allows. A move sends a task to another processor or place in the list, swaps
//! two tasks, or swaps two processors' tasks over a stretch of the list. The last carries whole
//! pipelines across, which single moves could do only through much longer plans. Only the list
//! from the first change on is timed again.

use core::cmp::Ordering;

use super::best::Record;
use super::random::Random;
use crate::dag::board::{Board, Draft};
use crate::dag::rank::add_longest_tail;
use crate::dag::{Edge, Problem, Scratch};
use crate::error::Error;

/// The first and last temperature of a cycle, as fractions of the makespan.
const HOT: f64 = 3e-3;
const COLD: f64 = 1e-4;

/// How often the search is heated again.
const CYCLES: usize = 2;

/// The share of moves that swap two processors' tasks.
const EXCHANGES: f64 = 0.3;

/// Moves between sortings of the list by start time, which keep neighbours in time close in it.
const SORT_EVERY: usize = 256;

struct Plan<'s, 'd> {
    problem: &'s Problem<'s>,
    draft: &'s mut Draft<'d>,
    list: &'s mut [u32],
    /// By task: where it stands in the list.
    place: &'s mut [u32],
    /// By processor: when its last task ends.
    free: &'s mut [f64],
    /// By place in the list: the start and end that the last timing replaced.
    replaced: &'s mut [[f64; 2]],
    /// The tasks that decide the makespan.
    chain: &'s mut [u32],
    chain_len: usize,
    /// By task: the least time from its end to the end of any plan.
    tails: &'s [f64],
}

/// A change that can be taken back.
#[derive(Clone, Copy)]
struct Move {
    task: usize,
    processor: u32,
    place: usize,
}

/// Swaps the tasks of two processors between two places in the list. It is its own inverse.
#[derive(Clone, Copy)]
struct Exchange {
    processors: [u32; 2],
    first: usize,
    last: usize,
}

pub(super) fn improve(
    board: &mut Board,
    iterations: usize,
    random: &mut Random,
    record: &mut Record,
    mut scratch: Scratch,
) -> Result<(), Error> {
    let (problem, tasks) = (&{ board.problem }, board.problem.tasks());
    board.draft.copy_from(&record.draft);
    let (tails, fastest) = (scratch.reals(tasks)?, problem.costs.extreme(f64::min));
    tails.iter_mut().enumerate().for_each(|(task, tail)| *tail = fastest(task));
    add_longest_tail(&problem.graph, tails, |_| 0.0);
    tails.iter_mut().enumerate().for_each(|(task, tail)| *tail -= fastest(task));
    let mut plan = Plan {
        tails,
        problem,
        draft: &mut board.draft,
        list: scratch.ints(tasks)?,
        place: scratch.ints(tasks)?,
        free: scratch.reals(problem.processors())?,
        replaced: scratch.reals(2 * tasks)?.as_chunks_mut().0,
        chain: scratch.ints(tasks)?,
        chain_len: 0,
    };
    plan.list.copy_from_slice(problem.graph.order());
    plan.renumber(0, tasks - 1);
    let cycle = iterations.div_ceil(CYCLES).max(1);
    let cooling = libm::pow(COLD / HOT, 1.0 / cycle as f64);
    let (mut temperature, mut makespan) = (0.0, record.makespan);

    for iteration in 0..iterations {
        if iteration % SORT_EVERY == 0 {
            if record.is_optimal() {
                break;
            }
            plan.sort();
            plan.time(0, f64::INFINITY);
            makespan = plan.makespan();
            plan.find_chain();
        }
        temperature = if iteration % cycle == 0 { HOT * makespan } else { temperature * cooling };
        let limit = makespan - temperature * libm::log(1.0 - random.unit());
        let exchange = (random.unit() < EXCHANGES).then(|| plan.random_exchange(random));
        let (undo, first) = match exchange {
            Some(exchange) => ([None; 2], plan.exchange(exchange)),
            None => plan.random_move(random),
        };
        let reached = plan.time(first, limit);
        if reached == tasks {
            makespan = plan.makespan();
            record.submit(plan.draft, makespan);
        } else {
            plan.restore_times(first, reached);
            exchange.into_iter().for_each(|exchange| _ = plan.exchange(exchange));
            undo.into_iter().rev().flatten().for_each(|change| _ = plan.apply(change));
        }
    }
    Ok(())
}

impl Plan<'_, '_> {
    /// Makes a random change. Returns the moves that undo it, and the first place that it affects.
    fn random_move(&mut self, random: &mut Random) -> ([Option<Move>; 2], usize) {
        let tasks = self.list.len();
        let task = self.random_task(random);
        let (here, home) = (self.place[task] as usize, self.draft.processor[task]);
        let (earliest, latest) = self.freedom(task);
        let anywhere = earliest + random.below(latest - earliest + 1);
        let kind = random.below(8);
        if kind < 4 {
            let place = if kind < 2 { anywhere } else { here.saturating_sub(8) + random.below(17) };
            let other = self.list[place.min(tasks - 1)] as usize;
            let (there, away) = (self.place[other] as usize, self.draft.processor[other]);
            let first =
                self.apply(Move { task, processor: away, place: there.clamp(earliest, latest) });
            let (earliest, latest) = self.freedom(other);
            let second = self.apply(Move {
                task: other,
                processor: home,
                place: here.clamp(earliest, latest),
            });
            let changed = here.min(there).min(self.place[task].min(self.place[other]) as usize);
            return ([Some(first), Some(second)], changed);
        }
        let processor = match kind {
            4 => home,
            5 => self.neighbours_processor(task as u32, random).unwrap_or(home),
            _ => random.below(self.free.len()) as u32,
        };
        let place = if kind == 4 || random.below(2) == 0 { anywhere } else { here };
        ([Some(self.apply(Move { task, processor, place })), None], here.min(place))
    }

    /// One time in three, it is one of those that decide the makespan.
    fn random_task(&self, random: &mut Random) -> usize {
        match random.below(3) {
            0 => self.chain[random.below(self.chain_len)] as usize,
            _ => random.below(self.list.len()),
        }
    }

    /// Around a task, between its processor and that of a neighbour or any other. Short stretches
    /// are the likelier.
    fn random_exchange(&self, random: &mut Random) -> Exchange {
        let (tasks, task) = (self.list.len(), self.random_task(random));
        let [before, after] =
            [random.unit(), random.unit()].map(|x| (x * x * tasks as f64) as usize);
        let (here, home) = (self.place[task] as usize, self.draft.processor[task]);
        let near = self.neighbours_processor(task as u32, random);
        let near = near.filter(|&other| other != home && random.below(2) == 0);
        let other = near.unwrap_or_else(|| random.below(self.free.len()) as u32);
        let (first, last) = (here.saturating_sub(before), (here + after).min(tasks - 1));
        Exchange { processors: [home, other], first, last }
    }

    /// Returns the first place that it affects.
    fn exchange(&mut self, Exchange { processors: [a, b], first, last }: Exchange) -> usize {
        for &task in &self.list[first..=last] {
            let processor = &mut self.draft.processor[task as usize];
            if *processor == a || *processor == b {
                *processor ^= a ^ b;
            }
        }
        first
    }

    fn neighbours_processor(&self, task: u32, random: &mut Random) -> Option<u32> {
        let graph = &self.problem.graph;
        let count = graph.inputs(task).len() + graph.outputs(task).len();
        let mut all = graph.inputs(task).map(|e| e.from).chain(graph.outputs(task).map(|e| e.to));
        all.nth(random.below(count)).map(|other| self.draft.processor[other as usize])
    }

    /// The first and last place at which `task` stays after its parents and before its children.
    fn freedom(&self, task: usize) -> (usize, usize) {
        let (graph, place) = (&self.problem.graph, |task: u32| self.place[task as usize] as usize);
        let earliest = graph.inputs(task as u32).map(|edge| place(edge.from) + 1).max();
        let latest = graph.outputs(task as u32).map(|edge| place(edge.to) - 1).min();
        (earliest.unwrap_or(0), latest.unwrap_or(self.list.len() - 1))
    }

    /// Makes a move, and returns its inverse.
    fn apply(&mut self, Move { task, processor, place }: Move) -> Move {
        let from = self.place[task] as usize;
        if from < place {
            self.list.copy_within(from + 1..=place, from);
        } else {
            self.list.copy_within(place..from, place + 1);
        }
        self.list[place] = task as u32;
        self.renumber(from.min(place), from.max(place));
        let processor = core::mem::replace(&mut self.draft.processor[task], processor);
        Move { task, processor, place: from }
    }

    fn renumber(&mut self, first: usize, last: usize) {
        for (place, &task) in (first as u32..).zip(&self.list[first..=last]) {
            self.place[task as usize] = place;
        }
    }

    /// Sorts the list by time. Tasks of no length keep their order, so parents stay first.
    fn sort(&mut self) {
        let (draft, place) = (&self.draft, &self.place);
        let key = |&t: &u32| (draft.start[t as usize], draft.end[t as usize], place[t as usize]);
        self.list.sort_unstable_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal));
        self.renumber(0, self.list.len() - 1);
    }

    #[inline]
    fn arrival(&self, edge: &Edge, processor: usize) -> f64 {
        let from = self.draft.processor[edge.from as usize] as usize;
        self.draft.end[edge.from as usize] + self.problem.network.time(edge.bytes, from, processor)
    }

    /// Times the list from `first` on. Returns where it stopped: early, if it must pass `limit`.
    fn time(&mut self, first: usize, limit: f64) -> usize {
        self.rewind(first);
        let network = &self.problem.network;
        match network.hosts {
            None => self.time_with(first, limit, |bytes, from, to| {
                // Whether two tasks share a processor is random, so this must not be a branch.
                let seconds = network.mean.seconds(bytes);
                core::hint::select_unpredictable(from == to, 0.0, seconds)
            }),
            Some(_) => {
                self.time_with(first, limit, |bytes, from, to| network.time(bytes, from, to))
            }
        }
    }

    /// Sets each processor's free time to the end of its last task before the place `first`.
    fn rewind(&mut self, first: usize) {
        self.free.fill(0.0);
        for &task in &self.list[..first] {
            self.free[self.draft.processor[task as usize] as usize] = self.draft.end[task as usize];
        }
    }

    fn time_with(
        &mut self,
        first: usize,
        limit: f64,
        transfer_s: impl Fn(f64, usize, usize) -> f64,
    ) -> usize {
        for place in first..self.list.len() {
            let task = self.list[place] as usize;
            let processor = self.draft.processor[task] as usize;
            let mut start = self.free[processor];
            for &Edge { from, bytes, .. } in self.problem.graph.inputs(task as u32) {
                let source = self.draft.processor[from as usize] as usize;
                let arrival = self.draft.end[from as usize] + transfer_s(bytes, source, processor);
                start = if start > arrival { start } else { arrival };
            }
            let end = start + self.problem.costs.time(task, processor);
            if end + self.tails[task] > limit {
                return place;
            }
            self.replaced[place] = [self.draft.start[task], self.draft.end[task]];
            (self.draft.start[task], self.draft.end[task], self.free[processor]) =
                (start, end, end);
        }
        self.list.len()
    }

    fn restore_times(&mut self, first: usize, reached: usize) {
        for (&task, &[start, end]) in self.list[first..reached].iter().zip(&self.replaced[first..])
        {
            (self.draft.start[task as usize], self.draft.end[task as usize]) = (start, end);
        }
    }

    /// Of the last timing.
    fn makespan(&self) -> f64 {
        self.free.iter().copied().fold(0.0, f64::max)
    }

    /// Walks back from the task that ends last, always to what it waited for.
    fn find_chain(&mut self) {
        let (mut due, mut processor, mut parent) = (self.makespan(), None, None);
        self.chain_len = 0;
        for place in (0..self.list.len()).rev() {
            let task = self.list[place];
            let at = self.draft.get(task as usize);
            let holds_up = at.end == due && processor.is_none_or(|p| p == at.processor);
            if parent.map_or(holds_up, |parent| parent == task) {
                self.chain[self.chain_len] = task;
                self.chain_len += 1;
                let mut inputs = self.problem.graph.inputs(task);
                let last =
                    inputs.find(|edge| self.arrival(edge, at.processor as usize) == at.start);
                (due, processor, parent) = (at.start, Some(at.processor), last.map(|e| e.from));
            }
        }
    }
}
