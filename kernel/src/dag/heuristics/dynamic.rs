//! Heuristics that were made to decide while the workflow runs. Here they play the run through on
//! the estimates; [`replan`](crate::dag::replan) lets them go on from actual times.

use super::list::{add_top_levels, bottom_levels, earliest_finish, heft, preferring};
use crate::dag::Scratch;
use crate::dag::board::{Board, Slot};
use crate::dag::heap::{Heap, by_rank};
use crate::dag::rank::{add_longest_tail, clearly_below, rounded};
use crate::error::Error;

/// A task is placed when its last parent leaves the running queue, longest path first.
pub(super) fn ccf(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let graph = board.problem.graph;
    let ranks = bottom_levels(board, &mut scratch)?;
    add_top_levels(board, ranks, scratch.rest())?;
    ranks.iter_mut().for_each(|rank| *rank = rounded(*rank));
    let before = by_rank(ranks);
    let earliness = scratch.reals(ranks.len())?;
    let mut children = Heap::new(scratch.ints(ranks.len() + 1)?);
    let mut running = Heap::new(scratch.ints(ranks.len() + 1)?);

    board.reset(|task| children.push(task, before));
    let mut clock = board.past.map_or(0.0, |past| rounded(past.progress.now));
    loop {
        while let Some(task) = children.pop(before) {
            // Kept parents are in no queue, so the task itself waits there for the last of them.
            let kept = graph.inputs(task).filter(|edge| !board.is_open(edge.from));
            let due =
                rounded(kept.map(|edge| board.draft.end[edge.from as usize]).fold(0.0, f64::max));
            if due > clock {
                earliness[task as usize] = -due;
                running.push(task, by_rank(earliness));
                continue;
            }
            board.survey(task);
            let best = earliest_finish(board, task, Slot::Append);
            let homes = graph.inputs(task).map(|edge| board.draft.processor[edge.from as usize]);
            let offers = homes.map(|home| board.offer(task, home as usize, Slot::Append));
            let as_good = offers.filter(|offer| !clearly_below(best.end, offer.end));
            let placement = as_good.min_by_key(|offer| offer.processor).unwrap_or(best);
            board.place(task, placement, Slot::Append);
            earliness[task as usize] = -rounded(placement.end);
            running.push(task, by_rank(earliness));
        }
        let Some(task) = running.pop(by_rank(earliness)) else { return Ok(()) };
        clock = clock.max(-earliness[task as usize]);
        if board.is_placed(task) {
            board.release(task, |child| children.push(child, before));
            continue;
        }
        children.push(task, before);
        let is_due = |&other: &u32| !board.is_placed(other) && -earliness[other as usize] <= clock;
        while let Some(sibling) = running.peek().filter(is_due) {
            running.pop(by_rank(earliness));
            children.push(sibling, before);
        }
    }
}

/// Starts from HEFT's mapping, which gives the ranks and the processors of the first block. A
/// task's block is the number of edges on the longest path to it.
pub(super) fn hybrid_remapper(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let problem = &{ board.problem };
    let tasks = problem.tasks();
    heft(board, scratch.rest())?;
    let mapping = scratch.ints(tasks)?;
    mapping.copy_from_slice(board.draft.processor);
    let home = |task: u32| mapping[task as usize] as usize;

    let ranks = scratch.reals(tasks)?;
    for (task, rank) in ranks.iter_mut().enumerate() {
        *rank = problem.costs.time(task, home(task as u32));
    }
    add_longest_tail(&problem.graph, ranks, |e| {
        problem.network.time(e.bytes, home(e.from), home(e.to))
    });
    let blocks = scratch.ints(tasks)?;
    for &task in problem.graph.order() {
        let depths = problem.graph.inputs(task).map(|edge| blocks[edge.from as usize] + 1);
        blocks[task as usize] = depths.max().unwrap_or(0);
    }
    let key = |task: u32| (blocks[task as usize], -rounded(ranks[task as usize]), task);
    let before = |a, b| key(a) < key(b);

    let mut ready = Heap::new(scratch.ints(tasks + 1)?);
    board.reset(|task| ready.push(task, before));
    while let Some(task) = ready.pop(before) {
        board.survey(task);
        let placement = match blocks[task as usize] {
            0 => preferring(board, task, home(task), Slot::Append),
            _ => earliest_finish(board, task, Slot::Append),
        };
        board.place(task, placement, Slot::Append);
        board.release(task, |child| ready.push(child, before));
    }
    Ok(())
}
