//! The portfolio, then local search: first over HEFT's priorities, then over the plan itself, by
//! annealing or, with needs, by forward-backward improvement.

use core::ops::RangeInclusive;

use super::list::{bottom_levels, earliest_finish, schedule};
use super::random::Random;
use super::{Heuristic, anneal, justify};
use crate::dag::board::{Board, Draft, Slot};
use crate::dag::rank::{add_longest_tail, clearly_below};
use crate::dag::registry::ENTRIES;
use crate::dag::{Problem, Scratch};
use crate::error::Error;

/// The budget of [`Heuristic::Best`]. The same budget and seed give the same plan everywhere.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Search {
    /// How many moves to try; each costs about one pass over the graph. With `None` the count
    /// falls as the graph grows, so that the search takes about the same time on any large graph.
    pub iterations: Option<u32>,
    /// Seeds the moves.
    pub seed: u64,
}

/// Tasks and edges that the default budget visits.
const DEFAULT_VISITS: usize = 25_000_000;

/// Small graphs have few plans to try.
const DEFAULT_ITERATIONS_PER_TASK: usize = 2_000;

/// Between these numbers of tasks, annealing still gains from four times the default budget: a
/// smaller graph is solved by then, and on a larger one single moves change little.
const LONGER_ANNEALING: RangeInclusive<usize> = 60..=500;

/// Steps of a profile that can be read in the time that annealing visits a task or an edge.
const STEPS_PER_VISIT: u64 = 3;

/// With needs and more pairs of a task and a host than this, heuristics that search every host for
/// every task, or keep a table of the pairs, take too long.
const MANY_PAIRS: u128 = 1_000_000;

pub(super) fn portfolio(has_needs: bool, pairs: u128) -> impl Iterator<Item = Heuristic> {
    let all = ENTRIES.iter().flat_map(|entry| entry.build(&[]));
    all.filter(move |one| match one {
        Heuristic::Best(_) => false,
        Heuristic::Heft | Heuristic::Clustering | Heuristic::FewerHosts => true,
        _ => !has_needs || (one.honours_needs() && pairs <= MANY_PAIRS),
    })
}

/// The shortest plan so far.
pub(super) struct Record<'s> {
    pub(super) draft: Draft<'s>,
    pub(super) makespan: f64,
    lower_bound: f64,
}

impl Record<'_> {
    /// Keeps `draft` if it is shorter, and says whether it was.
    #[inline]
    pub(super) fn submit(&mut self, draft: &Draft, makespan: f64) -> bool {
        let is_shorter = clearly_below(makespan, self.makespan);
        if is_shorter {
            self.draft.copy_from(draft);
            self.makespan = makespan;
        }
        is_shorter
    }

    pub(super) fn is_optimal(&self) -> bool {
        !clearly_below(self.lower_bound, self.makespan)
    }
}

pub(super) fn run(
    board: &mut Board,
    search: Search,
    lower_bound: f64,
    mut scratch: Scratch,
) -> Result<(Heuristic, f64), Error> {
    let problem = &{ board.problem };
    let draft = Draft::new(problem.tasks(), &mut scratch)?;
    let mut record = Record { draft, makespan: f64::INFINITY, lower_bound };
    let mut winner = (Heuristic::Heft, f64::INFINITY);
    let (has_needs, hosts) = (board.packing.is_some(), problem.processors());
    let pairs = problem.tasks() as u128 * hosts as u128;
    let in_transit = longest_transfers(problem, scratch.rest().reals(problem.tasks())?);
    for heuristic in portfolio(has_needs, pairs) {
        // These make a dozen plans each, which on a large problem must stand a chance of paying.
        let saves_transfers = matches!(heuristic, Heuristic::Clustering | Heuristic::FewerHosts);
        let may_pay = in_transit >= 0.05 * record.makespan && record.makespan > 1.2 * lower_bound;
        if saves_transfers && pairs > MANY_PAIRS && !may_pay {
            continue;
        }
        let result = heuristic.run(board, lower_bound, scratch.rest())?;
        if record.submit(&board.draft, result.1) {
            winner = result;
        }
        if record.is_optimal() {
            break;
        }
    }

    let size = problem.tasks() + problem.graph.edges().len();
    let most = problem.tasks().saturating_mul(DEFAULT_ITERATIONS_PER_TASK);
    let default = (DEFAULT_VISITS / size.max(1)).min(most);
    let iterations = search.iterations.map_or(default, |count| count as usize);
    let random = &mut Random(search.seed);
    let effort = (iterations as u64).saturating_mul(size as u64 * STEPS_PER_VISIT);
    if problem.tasks() > 0 && (hosts > 1 || has_needs) {
        // A whole list schedule costs about this many moves.
        let cost = if has_needs { 8 + 8 * hosts } else { 8 + hosts };
        vary_priorities(board, iterations / 8 / cost, random, &mut record, scratch.rest())?;
        // The other searches know nothing of kept tasks.
        match (board.past, has_needs) {
            (Some(_), _) => {}
            (None, true) => justify::improve(board, effort, random, &mut record, scratch)?,
            // Annealing keeps its own timing, which starts every task as early as its inputs allow.
            (None, false) if !problem.releases.is_empty() => {}
            (None, false) => {
                let pays =
                    search.iterations.is_none() && LONGER_ANNEALING.contains(&problem.tasks());
                let moves = if pays { 4 * iterations } else { iterations - iterations / 8 };
                anneal::improve(board, moves, random, &mut record, scratch)?;
            }
        }
    }
    board.draft.copy_from(&record.draft);
    Ok(winner)
}

/// The most time that the transfers along any one path could take.
fn longest_transfers(problem: &Problem, times: &mut [f64]) -> f64 {
    times.fill(0.0);
    add_longest_tail(&problem.graph, times, |edge| problem.network.worst.seconds(edge.bytes));
    times.iter().copied().fold(0.0, f64::max)
}

/// Climbs from HEFT's ranks: changes some of them at random, and keeps the change unless the plan grows.
fn vary_priorities(
    board: &mut Board,
    rounds: usize,
    random: &mut Random,
    record: &mut Record,
    mut scratch: Scratch,
) -> Result<(), Error> {
    let mut ranks = bottom_levels(board, &mut scratch)?;
    let mut trial = scratch.reals(ranks.len())?;
    let (tasks, mut current) = (ranks.len(), f64::INFINITY);
    for round in 0..rounds {
        if record.is_optimal() {
            break;
        }
        trial.copy_from_slice(ranks);
        let changes = if round == 0 { 0 } else { 1 + random.below(4) };
        for _ in 0..changes {
            let (task, other) = (random.below(tasks), random.below(tasks));
            match random.below(2) {
                0 => trial[task] = ranks[other] * (0.99 + 0.02 * random.unit()),
                _ => trial[task] *= 0.7 + 0.6 * random.unit(),
            }
        }
        schedule(board, trial, Slot::Insert, scratch.rest(), earliest_finish)?;
        let makespan = board.draft.makespan();
        record.submit(&board.draft, makespan);
        if makespan <= current {
            current = makespan;
            core::mem::swap(&mut ranks, &mut trial);
        }
    }
    Ok(())
}
