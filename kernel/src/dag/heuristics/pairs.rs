//! Heuristics that take the best pair of a ready task and a processor at each step.
//!
//! A pair scores `max(inputs ready, processor free) + offset`, and the least wins. Each processor
//! keeps two heaps, so that no step looks at every pair: tasks whose inputs come after it is free,
//! by their whole score, and the others, by their offset alone. A task only ever moves from the
//! first heap to the second, so a plan takes O(tasks x processors x log tasks).

use super::list::static_levels;
use crate::dag::board::{Board, Slot};
use crate::dag::heap::Heap;
use crate::dag::rank::{add_longest_tail, clearly_below, rounded};
use crate::dag::{Costs, Scratch};
use crate::error::Error;

pub(super) fn etf(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let levels = static_levels(board, &mut scratch)?;
    levels.iter_mut().for_each(|level| *level = rounded(*level));
    schedule(board, scratch, &Etf { levels })
}

pub(super) fn dls(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let problem = &{ board.problem };
    let credits = scratch.reals(problem.tasks())?;
    {
        let mut scratch = scratch.rest();
        let medians = scratch.reals(problem.tasks())?;
        for (task, median) in medians.iter_mut().enumerate() {
            *median = median_time(board, task);
        }
        credits.copy_from_slice(medians);
        add_longest_tail(&problem.graph, credits, |_| 0.0);
        credits.iter_mut().zip(medians).for_each(|(credit, median)| *credit += *median);
    }
    schedule(board, scratch, &Finish { credits })
}

pub(super) fn min_min(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let credits = scratch.reals(board.problem.tasks())?;
    credits.fill(0.0);
    schedule(board, scratch, &Finish { credits })
}

/// Over the live processors. It sorts in [`Board::ready`], which it overwrites.
fn median_time(board: &mut Board, task: usize) -> f64 {
    let mut count = 0;
    for processor in 0..board.ready.len() {
        if board.is_alive(processor) {
            board.ready[count] = board.problem.costs.time(task, processor);
            count += 1;
        }
    }
    let times = &mut board.ready[..count];
    times.sort_unstable_by(f64::total_cmp);
    times.get(count / 2).map_or(0.0, |upper| (times[(count - 1) / 2] + upper) / 2.0)
}

trait Rule {
    /// What is added to the pair's start to give its score.
    fn offset(&self, costs: &Costs, task: usize, processor: usize) -> f64;

    /// Of two tasks with equal scores, the more urgent wins.
    fn urgency(&self, _task: usize) -> f64 {
        0.0
    }

    /// Of two processors with equal scores for a task, the one with less of this wins.
    fn length(&self, _costs: &Costs, _task: usize, _processor: usize) -> f64 {
        0.0
    }
}

/// The least start, then the highest static level, then the least run time.
struct Etf<'s> {
    levels: &'s [f64],
}

impl Rule for Etf<'_> {
    fn offset(&self, _: &Costs, _: usize, _: usize) -> f64 {
        0.0
    }

    fn urgency(&self, task: usize) -> f64 {
        self.levels[task]
    }

    fn length(&self, costs: &Costs, task: usize, processor: usize) -> f64 {
        costs.time(task, processor)
    }
}

/// The least end, less a credit for the task.
struct Finish<'s> {
    credits: &'s [f64],
}

impl Rule for Finish<'_> {
    fn offset(&self, costs: &Costs, task: usize, processor: usize) -> f64 {
        costs.time(task, processor) - self.credits[task]
    }
}

#[derive(Clone, Copy)]
struct Pair {
    task: u32,
    processor: usize,
    score: f64,
}

/// One processor's two heaps.
struct Queue<'s, R> {
    rule: &'s R,
    processor: usize,
    /// By task: its key in the heap that holds it.
    keys: &'s mut [f64],
    awaiting_data: Heap<'s>,
    awaiting_processor: Heap<'s>,
}

fn order<'k>(rule: &'k impl Rule, keys: &'k [f64]) -> impl Fn(u32, u32) -> bool + Copy + 'k {
    move |a, b| {
        let (first, second) = (rounded(keys[a as usize]), rounded(keys[b as usize]));
        let tie = || (rule.urgency(a as usize), b) > (rule.urgency(b as usize), a);
        first < second || (first == second && tie())
    }
}

impl<R: Rule> Queue<'_, R> {
    fn offset(&self, board: &Board, task: u32) -> f64 {
        self.rule.offset(&board.problem.costs, task as usize, self.processor)
    }

    /// Adds the surveyed `task`, if it may run here.
    fn add(&mut self, board: &Board, task: u32) {
        let (ready, offset) = (board.ready[self.processor], self.offset(board, task));
        if ready <= board.timeline.tail(self.processor) {
            self.keys[task as usize] = offset;
            self.awaiting_processor.push(task, order(self.rule, self.keys));
        } else if ready.is_finite() {
            self.keys[task as usize] = ready + offset;
            self.awaiting_data.push(task, order(self.rule, self.keys));
        }
    }

    /// The best pair of each heap.
    fn leaders(&mut self, board: &Board) -> [Option<Pair>; 2] {
        let free = board.timeline.tail(self.processor);
        while let Some(task) = self.awaiting_data.peek() {
            let (offset, is_placed) = (self.offset(board, task), board.is_placed(task));
            if !is_placed && self.keys[task as usize] > free + offset {
                break;
            }
            self.awaiting_data.pop(order(self.rule, self.keys));
            if !is_placed {
                self.keys[task as usize] = offset;
                self.awaiting_processor.push(task, order(self.rule, self.keys));
            }
        }
        while self.awaiting_processor.peek().is_some_and(|task| board.is_placed(task)) {
            self.awaiting_processor.pop(order(self.rule, self.keys));
        }
        let processor = self.processor;
        let pair =
            |task: u32, base| Pair { task, processor, score: base + self.keys[task as usize] };
        [
            self.awaiting_data.peek().map(|task| pair(task, 0.0)),
            self.awaiting_processor.peek().map(|task| pair(task, free)),
        ]
    }
}

fn queues<'s, R>(
    rule: &'s R,
    tasks: usize,
    keys: &'s mut [f64],
    heaps: &'s mut [u32],
) -> impl Iterator<Item = Queue<'s, R>> {
    let memory = keys.chunks_exact_mut(tasks.max(1)).zip(heaps.chunks_exact_mut(2 * (tasks + 1)));
    memory.enumerate().map(move |(processor, (keys, heaps))| {
        let (first, second) = heaps.split_at_mut(tasks + 1);
        let (awaiting_data, awaiting_processor) = (Heap::resume(first), Heap::resume(second));
        Queue { rule, processor, keys, awaiting_data, awaiting_processor }
    })
}

fn schedule(board: &mut Board, mut scratch: Scratch, rule: &impl Rule) -> Result<(), Error> {
    let (tasks, processors) = (board.problem.tasks(), board.problem.processors());
    let costs = &{ board.problem.costs };
    let keys = scratch.reals(tasks * processors)?;
    let heaps = scratch.ints(2 * processors * (tasks + 1))?;
    heaps.chunks_exact_mut(tasks + 1).for_each(|cells| _ = Heap::new(cells));
    let mut fresh = Heap::new(scratch.ints(tasks + 1)?);
    let any_order = |_, _| false;
    let better = |best: Pair, next: Pair| {
        let tie = |Pair { task, processor, .. }| {
            (-rule.urgency(task as usize), task, rule.length(costs, task as usize, processor))
        };
        let wins = clearly_below(next.score, best.score)
            || (!clearly_below(best.score, next.score) && tie(next) < tie(best));
        if wins { next } else { best }
    };

    board.reset(|task| fresh.push(task, any_order));
    loop {
        while let Some(task) = fresh.pop(any_order) {
            board.survey(task);
            queues(rule, tasks, keys, heaps).for_each(|mut queue| queue.add(board, task));
        }
        let leaders = queues(rule, tasks, keys, heaps).flat_map(|mut queue| queue.leaders(board));
        let Some(Pair { task, processor, .. }) = leaders.flatten().reduce(better) else {
            return Ok(());
        };
        board.survey(task);
        board.place(task, board.offer(task, processor, Slot::Append), Slot::Append);
        board.release(task, |child| fresh.push(child, any_order));
    }
}
