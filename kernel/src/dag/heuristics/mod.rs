//! The heuristics. Each combines a priority, a choice of processor and a kind of slot.

mod anneal;
mod batch;
mod best;
mod dynamic;
mod justify;
pub(super) mod list;
mod locality;
mod pairs;
mod random;

use core::mem::discriminant;

pub use best::Search;
#[cfg(feature = "alloc")]
pub(crate) use locality::Variant;

use super::Problem;
use super::board::Board;
use super::registry::ENTRIES;
use super::scratch::Scratch;
use crate::error::Error;

/// A way to plan. The [`registry`](super::registry) has them by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Heuristic {
    /// Highest level first with estimated times, from "A comparison of list schedules for parallel
    /// processing systems" (Adam, Chandy and Dickson, 1974).
    Hlfet,
    /// Modified critical path, from "Hypertool: a programming aid for message-passing systems" (Wu
    /// and Gajski, 1990).
    Mcp,
    /// Earliest task first, from "Scheduling precedence graphs in systems with interprocessor
    /// communication times" (Hwang, Chow, Anger and Lee, 1989).
    Etf,
    /// Cluster ready children first, from "DAG scheduling for grid computing systems" (Forti, 2006).
    Ccf,
    /// Hybrid remapper with static priorities, from "A dynamic matching and scheduling algorithm
    /// for heterogeneous computing systems" (Maheswaran and Siegel, 1998).
    HybridRemapper,
    /// Heterogeneous earliest finish time, from "Performance-effective and low-complexity task
    /// scheduling for heterogeneous computing" (Topcuoglu, Hariri and Wu, 2002).
    Heft,
    /// Critical path on a processor, from the same paper as [`Heuristic::Heft`].
    Cpop,
    /// Predict earliest finish time, from "List scheduling algorithm for heterogeneous systems by
    /// an optimistic cost table" (Arabnejad and Barbosa, 2014).
    Peft,
    /// Dynamic level scheduling, from "A compile-time scheduling heuristic for
    /// interconnection-constrained heterogeneous processor architectures" (Sih and Lee, 1993).
    Dls,
    /// The ready task that can end first.
    MinMin,
    /// The ready task whose earliest end is latest, among at most 256 at a time.
    MaxMin,
    /// The ready task that would lose most on its second choice, among at most 256 at a time.
    Sufferage,
    /// Minimum completion time: tasks as listed, each where it ends first.
    Mct,
    /// Opportunistic load balancing: tasks as listed, each on the processor that is free first.
    Olb,
    /// The shortest plan of all the others, improved by local search.
    Best(Search),
    /// Stands for a caller's [`ListHeuristic`](super::ListHeuristic), in an outcome and when
    /// sizing scratch memory. It cannot plan by itself.
    Custom,
    /// HEFT with the tasks that heavy edges join kept on one host; the best of several sizes of
    /// cluster.
    Clustering,
    /// HEFT on the 1, 2, 4, ... most powerful hosts; the best of these.
    FewerHosts,
    /// HEFT in a model where a host sends one transfer at a time, and receives one. Its plan allows
    /// for the waits that contention would cause.
    OnePort,
}

impl Heuristic {
    /// Its name in the registry, or `custom`.
    pub fn name(&self) -> &'static str {
        let is_same = |other: Self| discriminant(&other) == discriminant(self);
        ENTRIES
            .iter()
            .find(|entry| entry.build(&[]).is_ok_and(is_same))
            .map_or("custom", |entry| entry.name)
    }

    /// Whether it can plan tasks that have [`Needs`](super::Needs). Those that cannot compare
    /// processors by the one time at which each becomes free.
    pub fn honours_needs(&self) -> bool {
        use Heuristic::{Dls, Etf, MaxMin, MinMin, Olb, Sufferage};
        !matches!(self, Etf | Dls | MinMin | MaxMin | Sufferage | Olb)
    }

    pub(crate) fn check(self, problem: &Problem) -> Result<(), Error> {
        let is_able = problem.needs().is_none() || self.honours_needs();
        if is_able { Ok(()) } else { Err(Error::NeedsUnsupported) }
    }

    /// The reals and ints that it needs beside the board.
    pub(super) fn scratch(
        self,
        tasks: u128,
        edges: u128,
        processors: u128,
        has_needs: bool,
    ) -> (u128, u128) {
        let (heap, pairs) = (tasks + 1, tasks * processors);
        match self {
            _ if has_needs && !self.honours_needs() => (0, 0),
            Self::Hlfet | Self::Heft | Self::Mct | Self::Olb | Self::Custom => (tasks, heap),
            Self::Mcp => (tasks + edges, 2 * heap),
            Self::Cpop | Self::Ccf | Self::HybridRemapper => (2 * tasks, 3 * heap),
            Self::Peft => (tasks + pairs, heap),
            Self::Etf | Self::Dls | Self::MinMin => (tasks + pairs, (2 * processors + 1) * heap),
            Self::MaxMin | Self::Sufferage => {
                let window = tasks.min(batch::WINDOW as u128);
                (tasks + 2 * window * processors, heap + window)
            }
            Self::Clustering | Self::FewerHosts | Self::OnePort => {
                (3 * tasks + 4 * processors, 3 * heap + edges + processors)
            }
            Self::Best(_) => {
                let search = (5 * tasks + processors, 6 * heap);
                let sizes = best::portfolio(has_needs, pairs)
                    .map(|one| one.scratch(tasks, edges, processors, has_needs));
                let (reals, ints) = sizes.fold(search, |a, b| (a.0.max(b.0), a.1.max(b.1)));
                (reals + 2 * tasks, ints + tasks)
            }
        }
    }

    /// Fills the board. Returns the heuristic that the plan came from, and its makespan.
    pub(super) fn run(
        self,
        board: &mut Board,
        lower_bound: f64,
        scratch: Scratch,
    ) -> Result<(Self, f64), Error> {
        match self {
            Self::Hlfet => list::hlfet(board, scratch),
            Self::Mcp => list::mcp(board, scratch),
            Self::Heft => list::heft(board, scratch),
            Self::Cpop => list::cpop(board, scratch),
            Self::Peft => list::peft(board, scratch),
            Self::Mct => list::mct(board, scratch),
            Self::Olb => list::olb(board, scratch),
            Self::Etf => pairs::etf(board, scratch),
            Self::Dls => pairs::dls(board, scratch),
            Self::MinMin => pairs::min_min(board, scratch),
            Self::MaxMin => batch::max_min(board, scratch),
            Self::Sufferage => batch::sufferage(board, scratch),
            Self::Ccf => dynamic::ccf(board, scratch),
            Self::HybridRemapper => dynamic::hybrid_remapper(board, scratch),
            Self::Clustering | Self::FewerHosts | Self::OnePort => {
                locality::run(self, board, scratch)
            }
            Self::Best(search) => return best::run(board, search, lower_bound, scratch),
            Self::Custom => Err(Error::OutOfRange { name: "the heuristic", got: f64::NAN }),
        }?;
        Ok((self, board.draft.makespan()))
    }
}
