//! The calls that make and mend plans.

use super::board::{Board, Draft};
use super::custom::{self, ListHeuristic};
use super::hosts::{CLASSES, assign_cores};
use super::profile::spare_steps;
use super::progress::role;
use super::{Heuristic, NONE, Placement, Problem, Progress, Scratch, ScratchSize, lower_bound};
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
    let (tasks, edges) = (problem.tasks(), problem.graph.edges().len());
    match problem.needs() {
        None => ScratchSize::of(heuristic, tasks, edges, problem.processors()),
        Some(needs) => {
            let (processors, hosts) = (problem.processors(), problem.hosts());
            ScratchSize::with_needs(heuristic, tasks, edges, processors, hosts, needs.kinds)
        }
    }
}

impl ScratchSize {
    /// [`scratch_size`] from the counts alone, for setting memory aside before there is a problem.
    pub fn of(heuristic: Heuristic, tasks: usize, edges: usize, processors: usize) -> Self {
        let [tasks, processors] = [tasks, processors].map(capped);
        let (reals, ints) = heuristic.scratch(tasks, edges as u128, processors, false);
        Self::counting(reals + 5 * tasks + 2 * processors, ints + 5 * tasks + processors)
    }

    /// [`ScratchSize::of`] for a problem that has [`Problem::needs`].
    pub(crate) fn with_needs(
        heuristic: Heuristic,
        tasks: usize,
        edges: usize,
        processors: usize,
        hosts: usize,
        kinds: usize,
    ) -> Self {
        let [tasks, processors, hosts, kinds] = [tasks, processors, hosts, kinds].map(capped);
        let (reals, ints) = heuristic.scratch(tasks, edges as u128, hosts, true);
        let steps = 2 * processors + hosts * spare_steps(tasks, hosts);
        let profiles = (tasks + hosts) * (kinds + 1) + steps * (kinds + 2);
        let by_host = (5 + CLASSES as u128) * hosts;
        Self::counting(reals + 5 * tasks + profiles + by_host, ints + 5 * tasks + 5 * hosts + 1)
    }

    fn counting(reals: u128, ints: u128) -> Self {
        let [reals, ints] = [reals, ints].map(|count| usize::try_from(count).unwrap_or(usize::MAX));
        Self { reals, ints }
    }
}

/// No problem has more of anything, and below this the products cannot overflow.
fn capped(count: usize) -> u128 {
    (count as u128).min(1 << 32)
}

/// Plans every task from time 0, and writes task `t` to `schedule[t]`.
///
/// # Errors
/// `TooFewSlots` if `scratch` is below [`scratch_size`]; `OutOfRange` unless `schedule` has one
/// item for each task; `NeedsUnsupported`.
pub fn plan(
    problem: &Problem,
    heuristic: Heuristic,
    scratch: &mut Scratch,
    schedule: &mut [Placement],
) -> Result<Outcome, Error> {
    solve(problem, Recipe::BuiltIn(heuristic), None, scratch, schedule)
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
    solve(problem, Recipe::BuiltIn(heuristic), Some(progress), scratch, schedule)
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
    solve(problem, Recipe::Custom(heuristic), progress, scratch, schedule)
}

/// What fills the board.
#[derive(Clone, Copy)]
pub(crate) enum Recipe<'h> {
    BuiltIn(Heuristic),
    Custom(&'h dyn ListHeuristic),
    /// One of the plans among which its heuristic would choose.
    #[cfg(feature = "alloc")]
    Variant(super::heuristics::Variant),
}

impl Recipe<'_> {
    pub(crate) fn heuristic(self) -> Heuristic {
        match self {
            Self::BuiltIn(heuristic) => heuristic,
            Self::Custom(_) => Heuristic::Custom,
            #[cfg(feature = "alloc")]
            Self::Variant(variant) => variant.heuristic(),
        }
    }
}

pub(crate) fn solve(
    problem: &Problem,
    recipe: Recipe,
    progress: Option<&Progress>,
    scratch: &mut Scratch,
    schedule: &mut [Placement],
) -> Result<Outcome, Error> {
    let (tasks, heuristic) = (problem.tasks(), recipe.heuristic());
    progress.map_or(Ok(()), |progress| progress.check(problem, schedule))?;
    problem.per_task("the schedule's length", schedule.len())?;
    heuristic.check(problem)?;
    let mut scratch = scratch.limited(scratch_size(problem, heuristic))?;
    let lower_bound = lower_bound(problem, scratch.rest().reals(tasks)?)?;
    let winner = {
        let mut scratch = scratch.rest();
        let mending = progress.map(|progress| (progress, &*schedule));
        let board = &mut Board::new(problem, mending, &mut scratch)?;
        match recipe {
            Recipe::BuiltIn(heuristic) => Some(heuristic.run(board, lower_bound, scratch)?),
            Recipe::Custom(own) => custom::run(own, board, scratch).map(|()| None)?,
            #[cfg(feature = "alloc")]
            Recipe::Variant(variant) => variant.run(board, scratch).map(|()| None)?,
        }
    };
    // The board no longer borrows `schedule`. Its draft and roles are at the front of the scratch.
    let (draft, roles) = (Draft::new(tasks, &mut scratch)?, scratch.ints(tasks)?);
    for task in (0..tasks).filter(|&task| roles[task] > role::KEPT) {
        let mut placement = draft.get(task);
        if problem.needs().is_some() {
            let before = progress.map(|progress| (progress, schedule[task].processor));
            placement.processor = core_on(problem, placement.processor, before);
        }
        schedule[task] = placement;
    }
    if problem.needs().is_some() && progress.is_none() {
        let firsts = &mut *draft.processor;
        firsts.fill(NONE);
        assign_cores(problem, schedule, &mut scratch, |task, core| {
            firsts[task as usize] = firsts[task as usize].min(core);
        })?;
        let assigned = schedule.iter_mut().zip(firsts).filter(|(_, first)| **first != NONE);
        assigned.for_each(|(placement, first)| placement.processor = *first);
    }
    let makespan = draft.makespan();
    let (winner, winner_makespan) = winner.unwrap_or((heuristic, makespan));
    Ok(Outcome { makespan, lower_bound, winner, winner_makespan })
}

/// A live processor of `host`: the one that the task had `before`, if that is one.
fn core_on(problem: &Problem, host: u32, before: Option<(&Progress, u32)>) -> u32 {
    let cores = problem.processors_of(host);
    let live = before.and_then(|(progress, had)| {
        let stays = Some(had).filter(|had| cores.contains(had));
        stays.into_iter().chain(cores.clone()).find(|&core| progress.is_live(core))
    });
    live.unwrap_or(cores.start)
}
