//! The calls that make and mend plans.

use super::board::{Board, Draft, Past};
use super::custom::{self, ListHeuristic};
use super::progress::role;
use super::{Heuristic, Placement, Problem, Progress, Scratch, ScratchSize, lower_bound};
use crate::error::Error;

/// How good a plan is, and where it came from.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// When the last task ends, in seconds.
    pub makespan: f64,
    /// The problem's [`lower_bound`].
    pub lower_bound: f64,
    /// The heuristic that was asked for; under [`Heuristic::Best`], the one that won.
    pub winner: Heuristic,
    /// That heuristic's makespan, before any local search.
    pub winner_makespan: f64,
}

impl Outcome {
    /// By what fraction the makespan passes the lower bound, and so at most the optimum. It is
    /// infinite if only the bound is 0.
    pub fn gap(&self) -> f64 {
        if self.makespan > self.lower_bound { self.makespan / self.lower_bound - 1.0 } else { 0.0 }
    }
}

/// How much [`Scratch`] memory [`plan`] and [`replan`] need.
///
/// It is linear in tasks, edges and processors, except that `etf`, `dls`, `min-min`, `peft` and
/// `best` need up to 16 bytes for each pair of a task and a processor.
pub fn scratch_size(problem: &Problem, heuristic: Heuristic) -> ScratchSize {
    ScratchSize::of(heuristic, problem.tasks(), problem.graph.edges().len(), problem.processors())
}

impl ScratchSize {
    /// [`scratch_size`] from the counts alone, for setting memory aside before there is a problem.
    pub fn of(heuristic: Heuristic, tasks: usize, edges: usize, processors: usize) -> Self {
        // No problem has more, and below this the products cannot overflow.
        let [tasks, processors] = [tasks, processors].map(|n| (n as u128).min(1 << 32));
        let (reals, ints) = heuristic.scratch(tasks, edges as u128, processors);
        let with_board =
            |own: u128, board: u128| usize::try_from(own + board).unwrap_or(usize::MAX);
        Self {
            reals: with_board(reals, 5 * tasks + 2 * processors),
            ints: with_board(ints, 5 * tasks + processors),
        }
    }
}

/// Plans every task from time 0, and writes task `t` to `schedule[t]`.
///
/// # Errors
/// `TooFewSlots` if `scratch` is below [`scratch_size`]; `OutOfRange` unless `schedule` has one
/// item for each task.
pub fn plan(
    problem: &Problem,
    heuristic: Heuristic,
    scratch: &mut Scratch,
    schedule: &mut [Placement],
) -> Result<Outcome, Error> {
    solve(problem, heuristic, None, None, scratch, schedule)
}

/// Mends a `schedule` that has partly run, with any heuristic.
///
/// On entry `schedule` holds the actual times of finished tasks and the expected times of the
/// others. Tasks out of scope keep their placements. Data that was sent to a task's processor
/// stays usable there; data for another processor leaves no earlier than `progress.now`.
///
/// # Errors
/// As [`plan`]; `NoProcessor` if a task to plan can run nowhere; `OutOfRange` if `progress` or
/// `schedule` does not fit the problem, or holds a time that is negative or not a number.
pub fn replan(
    problem: &Problem,
    heuristic: Heuristic,
    progress: &Progress,
    scratch: &mut Scratch,
    schedule: &mut [Placement],
) -> Result<Outcome, Error> {
    solve(problem, heuristic, None, Some(progress), scratch, schedule)
}

/// [`plan`] with the caller's own heuristic, or [`replan`] if there is `progress`. It needs the
/// scratch memory of [`Heuristic::Custom`].
///
/// # Errors
/// As those two; `OutOfRange` if a rank is not finite; whatever the heuristic returns.
pub fn plan_with(
    problem: &Problem,
    heuristic: &dyn ListHeuristic,
    progress: Option<&Progress>,
    scratch: &mut Scratch,
    schedule: &mut [Placement],
) -> Result<Outcome, Error> {
    solve(problem, Heuristic::Custom, Some(heuristic), progress, scratch, schedule)
}

fn solve(
    problem: &Problem,
    heuristic: Heuristic,
    own: Option<&dyn ListHeuristic>,
    progress: Option<&Progress>,
    scratch: &mut Scratch,
    schedule: &mut [Placement],
) -> Result<Outcome, Error> {
    let tasks = problem.tasks();
    progress.map_or(Ok(()), |progress| progress.check(problem, schedule))?;
    problem.per_task("the schedule's length", schedule.len())?;
    let mut scratch = scratch.limited(scratch_size(problem, heuristic))?;
    let lower_bound = lower_bound(problem, scratch.rest().reals(tasks)?)?;
    let (winner, winner_makespan) = {
        let mut scratch = scratch.rest();
        let past = progress.map(|progress| Past { progress, schedule });
        let mut board = Board::new(problem, past, &mut scratch)?;
        match own {
            Some(own) => {
                custom::run(own, &mut board, scratch)?;
                (heuristic, board.draft.makespan())
            }
            None => heuristic.run(&mut board, lower_bound, scratch)?,
        }
    };
    // The board no longer borrows `schedule`. Its draft and roles are at the front of the scratch.
    let (draft, roles) = (Draft::new(tasks, &mut scratch)?, scratch.ints(tasks)?);
    for task in (0..tasks).filter(|&task| roles[task] != role::BLOCKED) {
        schedule[task] = draft.get(task);
    }
    Ok(Outcome { makespan: draft.makespan(), lower_bound, winner, winner_makespan })
}
