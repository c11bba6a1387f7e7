//! Heuristics that are written outside this crate.

use super::board::{Board, Slot};
use super::heuristics::list;
use super::{Placement, Problem, Scratch, bottom_levels};
use crate::error::{Error, require};

/// A list heuristic: it ranks the tasks once, and then chooses a processor for each.
///
/// The planner takes the ready task of highest rank, works out when it could run on each
/// processor, and books the one chosen. So the plan is always valid and honours needs, and the
/// heuristic can also mend a plan that has partly run. The defaults are HEFT's.
///
/// ```
/// use gridsched_kernel::dag::{self, Costs, Graph, Heuristic, ListHeuristic, Network, Offers};
/// use gridsched_kernel::dag::{Placement, Problem, Scratch};
///
/// /// Each task on the processor where it takes least time, however long it must wait.
/// struct Fastest;
///
/// impl ListHeuristic for Fastest {
///     fn choose(&self, offers: &Offers) -> Option<u32> {
///         let length = |offer: &Placement| offer.end - offer.start;
///         offers.all().min_by(|a, b| length(a).total_cmp(&length(b))).map(|offer| offer.processor)
///     }
/// }
///
/// let mut index = [0; Graph::index_len(3, 0)];
/// let costs = Costs::from_speeds(&[2.0, 2.0, 2.0], &[1.0, 2.0])?;
/// let problem = Problem::new(Graph::new(3, &[], &mut index)?, costs, Network::uniform(0.0, 1.0)?)?;
/// let size = dag::scratch_size(&problem, Heuristic::Custom);
/// let (mut reals, mut ints) = (vec![0.0; size.reals], vec![0; size.ints]);
/// let mut scratch = Scratch::new(&mut reals, &mut ints);
/// let mut schedule = [Placement::default(); 3];
///
/// let outcome = dag::plan_with(&problem, &Fastest, None, &mut scratch, &mut schedule)?;
/// assert_eq!(outcome.makespan, 3.0);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
pub trait ListHeuristic {
    /// Writes a finite rank for each task. Of equal ranks, the lowest task goes first.
    ///
    /// # Errors
    /// Any error ends the planning, and is passed on.
    fn rank(&self, problem: &Problem, ranks: &mut [f64]) -> Result<(), Error> {
        bottom_levels(problem, ranks)
    }

    /// The processor for [`Offers::task`]. With `None`, or a processor that has no offer, the task
    /// goes where it ends first.
    fn choose(&self, _offers: &Offers) -> Option<u32> {
        None
    }

    /// Whether a task may fill an idle gap before tasks that were placed earlier.
    fn fills_gaps(&self) -> bool {
        true
    }
}

/// Where and when one task could run, given the tasks that have been placed.
pub struct Offers<'b, 's> {
    board: &'b Board<'s>,
    task: u32,
    slot: Slot,
}

impl Offers<'_, '_> {
    /// The task to place. All its parents have been placed.
    pub fn task(&self) -> u32 {
        self.task
    }

    /// Its earliest placement on `processor`, if it may run there.
    pub fn on(&self, processor: u32) -> Option<Placement> {
        self.on_board(processor).map(|offer| Placement { processor, ..offer })
    }

    /// Its earliest placement on each processor where it may run; with needs, on the first
    /// processor of each such host.
    pub fn all(&self) -> impl Iterator<Item = Placement> {
        let offers = (0..self.board.ready.len()).map(|p| self.board.offer(self.task, p, self.slot));
        offers.filter(|offer| offer.end.is_finite()).map(|offer| self.for_caller(offer))
    }

    /// Where another task has been placed, if it has.
    pub fn placed(&self, task: u32) -> Option<Placement> {
        let is_placed = (task as usize) < self.board.problem.tasks() && self.board.is_placed(task);
        is_placed.then(|| self.for_caller(self.board.draft.get(task as usize)))
    }

    fn on_board(&self, processor: u32) -> Option<Placement> {
        let Board { original, packing, ready, .. } = self.board;
        let place =
            if packing.is_some() { original.host_of(processor) } else { processor } as usize;
        let offer = (place < ready.len()).then(|| self.board.offer(self.task, place, self.slot));
        offer.filter(|offer| offer.end.is_finite())
    }

    fn for_caller(&self, mut placement: Placement) -> Placement {
        if self.board.packing.is_some() {
            placement.processor = self.board.original.processors_of(placement.processor).start;
        }
        placement
    }
}

pub(super) fn run(
    heuristic: &dyn ListHeuristic,
    board: &mut Board,
    mut scratch: Scratch,
) -> Result<(), Error> {
    let ranks = scratch.reals(board.problem.tasks())?;
    ranks.fill(0.0);
    heuristic.rank(board.original, ranks)?;
    ranks.iter().try_for_each(|&rank| require(rank.is_finite(), "a rank", rank).map(drop))?;
    let slot = if heuristic.fills_gaps() { Slot::Insert } else { Slot::Append };
    list::schedule(board, ranks, slot, scratch, |board, task, slot| {
        let offers = Offers { board, task, slot };
        let chosen = heuristic.choose(&offers).and_then(|processor| offers.on_board(processor));
        chosen.unwrap_or_else(|| list::earliest_finish(board, task, slot))
    })
}
