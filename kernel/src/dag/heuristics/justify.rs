//! Local search by forward-backward improvement, as in "Justification and RCPSP: a technique that
//! pays" (Valls, Ballestín and Quintanilla, 2005).
//!
//! A plan is a list of all tasks, parents first; each in turn takes the first gap that fits.
//! Planning again from the end of time backwards, last task first, closes gaps that the first pass
//! left, and planning forwards from that closes more. A move shifts a few tasks in the list before
//! these passes.

use core::cmp::Ordering;

use super::best::Record;
use super::random::Random;
use crate::dag::Scratch;
use crate::dag::board::{Board, Slot};
use crate::dag::rank::clearly_below;
use crate::error::Error;

/// Moves without a gain, for each task, after which the search starts again from a new list.
const PATIENCE_PER_TASK: usize = 4;

/// How a pass chooses a task's processor.
#[derive(Clone, Copy, PartialEq)]
enum Mapping {
    /// It stays, so no pass makes the plan longer.
    Kept,
    /// Where it ends first; of equals, the one that it has.
    Earliest,
}

struct Search<'b, 's, 't> {
    board: &'b mut Board<'s>,
    list: &'t mut [u32],
    /// By task: where it stands in the list.
    place: &'t mut [u32],
    /// Processors looked at so far.
    looks: u64,
}

/// Searches from the record's plan until about `effort` steps and processors have been looked at.
pub(super) fn improve(
    board: &mut Board,
    effort: u64,
    random: &mut Random,
    record: &mut Record,
    mut scratch: Scratch,
) -> Result<(), Error> {
    let tasks = board.problem.tasks();
    board.draft.copy_from(&record.draft);
    let limit = effort.saturating_add(board.steps_read());
    let (list, place) = (scratch.ints(tasks)?, scratch.ints(tasks)?);
    list.copy_from_slice(board.problem.graph.order());
    let mut search = Search { board, list, place, looks: 0 };
    search.sort_by_start();
    let (kept_list, kept_mapping) = (scratch.ints(tasks)?, scratch.ints(tasks)?);
    let (mut current, mut idle_moves) = (f64::INFINITY, 0);

    // On a large platform, three passes over all processors would overrun the whole budget.
    let problem = search.board.problem;
    let size = (tasks + problem.graph.edges().len()) as u64;
    let can_remap = size.saturating_mul(3 * problem.processors() as u64) <= effort;

    for round in 0.. {
        if search.looks + search.board.steps_read() >= limit || record.is_optimal() {
            break;
        }
        let mapping =
            if random.below(2) == 0 || !can_remap { Mapping::Kept } else { Mapping::Earliest };
        let mut makespan = record.makespan;
        if round > 0 {
            search.list.copy_from_slice(kept_list);
            search.board.draft.processor.copy_from_slice(kept_mapping);
            search.renumber(0, tasks - 1);
            let starts_again = idle_moves > PATIENCE_PER_TASK * tasks;
            if starts_again {
                (current, idle_moves) = (f64::INFINITY, 0);
            }
            let shifts = if starts_again { 2 * tasks } else { 1 + random.below(4) };
            (0..shifts).for_each(|_| search.shift(random));
            makespan = search.pass::<false>(mapping);
            record.submit(&search.board.draft, makespan);
        }
        let mut mapping = if round == 0 { Mapping::Kept } else { mapping };
        loop {
            search.reverse();
            search.pass::<true>(mapping);
            search.reverse();
            let shorter = search.pass::<false>(mapping);
            record.submit(&search.board.draft, shorter);
            let gains = clearly_below(shorter, makespan.min(current));
            (makespan, mapping) = (shorter, Mapping::Kept);
            if !gains || search.looks + search.board.steps_read() >= limit {
                break;
            }
        }
        idle_moves = if clearly_below(makespan, current) { 0 } else { idle_moves + 1 };
        if !clearly_below(current, makespan) {
            current = makespan;
            search.sort_by_start();
            kept_list.copy_from_slice(search.list);
            kept_mapping.copy_from_slice(search.board.draft.processor);
        }
    }
    Ok(())
}

impl Search<'_, '_, '_> {
    /// Plans the list, and gives the makespan.
    fn pass<const BACKWARD: bool>(&mut self, mapping: Mapping) -> f64 {
        let board = &mut *self.board;
        let (problem, mut makespan) = (board.problem, 0.0_f64);
        let mapping = if problem.processors() == 1 { Mapping::Kept } else { mapping };
        board.clear();
        for &task in &*self.list {
            let home = board.draft.processor[task as usize] as usize;
            let placement = if mapping == Mapping::Kept {
                let arrivals = board.awaited::<BACKWARD>(task).map(|(other, bytes)| {
                    let there = board.draft.processor[other] as usize;
                    let (from, to) = if BACKWARD { (home, there) } else { (there, home) };
                    board.draft.end[other] + problem.network.time(bytes, from, to)
                });
                let release = if BACKWARD { 0.0 } else { problem.release(task) };
                board.ready[home] = arrivals.fold(release, f64::max);
                board.offer(task, home, Slot::Insert)
            } else {
                board.survey_along::<BACKWARD>(task);
                let stays = board.offer(task, home, Slot::Insert);
                let moves = board.earliest_finish(task, Slot::Insert, |_| 0.0);
                if clearly_below(moves.end, stays.end) { moves } else { stays }
            };
            board.place(task, placement, Slot::Insert);
            makespan = makespan.max(placement.end);
        }
        let width = if mapping == Mapping::Kept { 1 } else { problem.processors() };
        self.looks += ((problem.tasks() + problem.graph.edges().len()) * width) as u64;
        self.looks += 16 * problem.tasks() as u64;
        makespan
    }

    /// Orders the list for a pass in the other direction: the task that ended last goes first.
    fn reverse(&mut self) {
        self.list.reverse();
        self.sort(|board, task| -board.draft.end[task]);
    }

    fn sort_by_start(&mut self) {
        self.sort(|board, task| board.draft.start[task]);
    }

    /// Ties keep their order, so that parents stay first.
    fn sort(&mut self, key: impl Fn(&Board, usize) -> f64) {
        self.renumber(0, self.list.len() - 1);
        let key = |&task: &u32| (key(self.board, task as usize), self.place[task as usize]);
        self.list.sort_unstable_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal));
    }

    fn renumber(&mut self, first: usize, last: usize) {
        for (place, &task) in (first as u32..).zip(&self.list[first..=last]) {
            self.place[task as usize] = place;
        }
    }

    /// Moves a task to anywhere between its parents and its children.
    fn shift(&mut self, random: &mut Random) {
        let (graph, from) = (&self.board.problem.graph, random.below(self.list.len()));
        let (task, place) = (self.list[from], |task: u32| self.place[task as usize] as usize);
        let earliest = graph.inputs(task).map(|edge| place(edge.from) + 1).max().unwrap_or(0);
        let latest =
            graph.outputs(task).map(|edge| place(edge.to)).min().unwrap_or(self.list.len());
        let to = earliest + random.below(latest - earliest);
        if from < to {
            self.list[from..=to].rotate_left(1);
        } else {
            self.list[to..=from].rotate_right(1);
        }
        self.renumber(from.min(to), from.max(to));
        self.looks += from.abs_diff(to) as u64 / 4;
    }
}
