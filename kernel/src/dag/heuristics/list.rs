//! Heuristics that rank the tasks once, then place the ready task of highest rank.

use core::cmp::Ordering;

use crate::dag::board::{Board, Slot};
use crate::dag::heap::{Heap, by_rank};
use crate::dag::rank::{
    add_longest_tail, fill_optimistic_costs, least, replace_by_longest_head, rounded,
};
use crate::dag::{Placement, Scratch, critical_path};
use crate::error::Error;

/// Places every task where `choose` says, which sees the board with that task surveyed.
pub(in crate::dag) fn schedule(
    board: &mut Board,
    ranks: &mut [f64],
    slot: Slot,
    mut scratch: Scratch,
    mut choose: impl FnMut(&Board, u32, Slot) -> Placement,
) -> Result<(), Error> {
    let mut ready = ReadyList::new(board, ranks, &mut scratch)?;
    while let Some(task) = ready.next(board) {
        ready.place(board, task, choose(board, task, slot), slot);
    }
    Ok(())
}

/// The tasks whose parents have all been placed, by rank.
pub(super) struct ReadyList<'r, 's> {
    ranks: &'r [f64],
    heap: Heap<'s>,
}

impl<'r, 's> ReadyList<'r, 's> {
    /// Resets the board.
    pub(super) fn new(
        board: &mut Board,
        ranks: &'r mut [f64],
        scratch: &mut Scratch<'s>,
    ) -> Result<Self, Error> {
        ranks.iter_mut().for_each(|rank| *rank = rounded(*rank));
        let mut heap = Heap::new(scratch.ints(ranks.len() + 1)?);
        board.reset(|task| heap.push(task, by_rank(ranks)));
        Ok(Self { ranks, heap })
    }

    /// Takes the task of highest rank, and surveys it.
    #[inline]
    pub(super) fn next(&mut self, board: &mut Board) -> Option<u32> {
        let task = self.heap.pop(by_rank(self.ranks))?;
        board.survey(task);
        Some(task)
    }

    #[inline]
    pub(super) fn place(&mut self, board: &mut Board, task: u32, at: Placement, slot: Slot) {
        board.place(task, at, slot);
        board.release(task, |child| self.heap.push(child, by_rank(self.ranks)));
    }
}

#[inline]
pub(in crate::dag) fn earliest_finish(board: &Board, task: u32, slot: Slot) -> Placement {
    board.earliest_finish(task, slot, |_| 0.0)
}

/// On `processor` if the task may run there, else where it ends first.
pub(super) fn preferring(board: &Board, task: u32, processor: usize, slot: Slot) -> Placement {
    let offer = board.offer(task, processor, slot);
    if offer.end.is_finite() { offer } else { earliest_finish(board, task, slot) }
}

pub(super) fn bottom_levels<'s>(
    board: &Board,
    scratch: &mut Scratch<'s>,
) -> Result<&'s mut [f64], Error> {
    let levels = board.mean_times(scratch)?;
    add_longest_tail(&board.problem.graph, levels, |edge| board.problem.mean_transfer(edge));
    Ok(levels)
}

pub(super) fn static_levels<'s>(
    board: &Board,
    scratch: &mut Scratch<'s>,
) -> Result<&'s mut [f64], Error> {
    let levels = board.mean_times(scratch)?;
    add_longest_tail(&board.problem.graph, levels, |_| 0.0);
    Ok(levels)
}

/// Turns bottom levels into the length of the longest path through each task.
pub(super) fn add_top_levels(
    board: &Board,
    levels: &mut [f64],
    mut scratch: Scratch,
) -> Result<(), Error> {
    let tops = board.mean_times(&mut scratch)?;
    replace_by_longest_head(&board.problem, tops);
    levels.iter_mut().zip(tops).for_each(|(level, top)| *level += *top);
    Ok(())
}

pub(super) fn heft(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let ranks = bottom_levels(board, &mut scratch)?;
    schedule(board, ranks, Slot::Insert, scratch, earliest_finish)
}

pub(super) fn hlfet(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let ranks = static_levels(board, &mut scratch)?;
    schedule(board, ranks, Slot::Append, scratch, |board, t, slot| board.earliest_start(t, slot))
}

/// A task's latest start is a constant less its bottom level, so levels stand in for it.
pub(super) fn mcp(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let graph = board.problem.graph;
    let ranks = bottom_levels(board, &mut scratch)?;
    let sorted = scratch.ints(ranks.len())?;
    {
        let mut scratch = scratch.rest();
        let (lists, starts) = (scratch.reals(graph.edges().len())?, scratch.ints(ranks.len() + 1)?);
        starts[0] = 0;
        for task in 0..ranks.len() {
            sorted[task] = task as u32;
            starts[task + 1] = starts[task] + graph.outputs(task as u32).len() as u32;
            let list = &mut lists[starts[task] as usize..starts[task + 1] as usize];
            for (key, edge) in list.iter_mut().zip(graph.outputs(task as u32)) {
                *key = -rounded(ranks[edge.to as usize]);
            }
            list.sort_unstable_by(f64::total_cmp);
        }
        let key = |task: usize| {
            (-rounded(ranks[task]), &lists[starts[task] as usize..starts[task + 1] as usize], task)
        };
        sorted.sort_unstable_by(|&a, &b| {
            key(a as usize).partial_cmp(&key(b as usize)).unwrap_or(Ordering::Equal)
        });
    }
    sorted.iter().enumerate().for_each(|(place, &task)| ranks[task as usize] = -(place as f64));
    schedule(board, ranks, Slot::Insert, scratch, |board, t, slot| board.earliest_start(t, slot))
}

pub(super) fn cpop(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let problem = &{ board.problem };
    let ranks = bottom_levels(board, &mut scratch)?;
    let on_path = scratch.ints(ranks.len())?;
    on_path.fill(0);
    critical_path(problem, ranks)?.for_each(|task| on_path[task as usize] = 1);
    let path = || (0..on_path.len()).filter(|&t| on_path[t] == 1 && board.is_open(t as u32));
    let alive = (0..problem.processors()).filter(|&processor| board.is_alive(processor));
    let totals = alive.map(|p| (p, path().map(|task| problem.costs.time(task, p)).sum()));
    let home = least(totals).map_or(0, |(processor, _)| processor);
    add_top_levels(board, ranks, scratch.rest())?;
    schedule(board, ranks, Slot::Insert, scratch, |board, task, slot| {
        match on_path[task as usize] {
            0 => earliest_finish(board, task, slot),
            _ => preferring(board, task, home, slot),
        }
    })
}

pub(super) fn peft(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let (tasks, width) = (board.problem.tasks(), board.problem.processors());
    let (ranks, table) = (scratch.reals(tasks)?, scratch.reals(tasks * width)?);
    fill_optimistic_costs(&board.problem, |processor| board.is_alive(processor), table);
    ranks.iter_mut().zip(table.chunks(width)).for_each(|(rank, row)| *rank = row.iter().sum());
    schedule(board, ranks, Slot::Insert, scratch, |board, task, slot| {
        board.earliest_finish(task, slot, |processor| table[task as usize * width + processor])
    })
}

pub(super) fn mct(board: &mut Board, scratch: Scratch) -> Result<(), Error> {
    as_listed(board, scratch, earliest_finish)
}

pub(super) fn olb(board: &mut Board, scratch: Scratch) -> Result<(), Error> {
    as_listed(board, scratch, |board, task, slot| {
        let allowed = (0..board.ready.len()).filter(|&p| board.ready[p].is_finite());
        let free_from = |p| board.past.map_or(0.0, |past| past.progress.free_from(p));
        let first_free = least(allowed.map(|p| (p, board.timeline.tail(p).max(free_from(p)))));
        board.offer(task, first_free.map_or(0, |(processor, _)| processor), slot)
    })
}

fn as_listed(
    board: &mut Board,
    mut scratch: Scratch,
    choose: impl Fn(&Board, u32, Slot) -> Placement,
) -> Result<(), Error> {
    let ranks = scratch.reals(board.problem.tasks())?;
    ranks.fill(0.0);
    schedule(board, ranks, Slot::Append, scratch, choose)
}
