//! Workflows: on which processor, and when, each task of a directed acyclic graph runs.
//!
//! A [`Problem`] is a [`Graph`], the [`Costs`] of its tasks and a [`Network`]. [`plan`] gives every
//! task a [`Placement`], and [`replan`] mends a plan that has partly run. A processor runs one task
//! at a time, to its end, and transfers do not slow each other down. With [`Needs`], a task holds
//! several cores, memory and other resources on one host.
//!
//! [`Heuristic`] lists the ways to plan, with their papers, and [`ListHeuristic`] lets you write
//! your own. Mending follows "Re-scheduling and error recovering algorithm for distributed
//! environments" (Olteanu, Pop, Dobre and Cristea). With the feature `alloc`, `control::Planner`
//! owns all the memory that is lent here.
//!
//! ```
//! use gridsched_kernel::dag::{self, Costs, Edge, Graph, Heuristic, Network, Placement, Problem};
//!
//! // Task 0 sends 100 bytes to each of tasks 1 and 2.
//! let edges = [Edge { from: 0, to: 1, bytes: 100.0 }, Edge { from: 0, to: 2, bytes: 100.0 }];
//! let mut index = [0; Graph::index_len(3, 2)];
//! let graph = Graph::new(3, &edges, &mut index)?;
//! let costs = Costs::from_speeds(&[2.0, 8.0, 3.0], &[1.0, 2.0])?;
//! let problem = Problem::new(graph, costs, Network::uniform(0.0, 100.0)?)?;
//!
//! let size = dag::scratch_size(&problem, Heuristic::Heft);
//! let (mut reals, mut ints) = (vec![0.0; size.reals], vec![0; size.ints]);
//! let mut scratch = dag::Scratch::new(&mut reals, &mut ints);
//! let mut schedule = [Placement::default(); 3];
//! let outcome = dag::plan(&problem, Heuristic::Heft, &mut scratch, &mut schedule)?;
//!
//! assert_eq!(outcome.makespan, 5.0);
//! assert_eq!(schedule[2], Placement { processor: 0, start: 2.0, end: 5.0 });
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```
//!
//! Tasks and processors are numbered from 0. A tie between tasks goes to the lowest. A tie
//! between processors goes to the earliest finish, then to the lowest. Values that differ only by
//! rounding count as tied.

mod board;
mod bound;
mod costs;
mod custom;
mod graph;
mod heap;
mod heuristics;
mod hosts;
mod needs;
mod network;
mod planner;
mod problem;
mod profile;
mod progress;
mod rank;
pub mod registry;
mod scratch;
#[cfg(feature = "alloc")]
mod summary;
mod timeline;

#[cfg(feature = "alloc")]
pub(crate) use self::{heuristics::Variant, planner::Recipe, planner::solve, summary::Summary};
pub use bound::{critical_path, lower_bound};
pub use costs::Costs;
pub use custom::{ListHeuristic, Offers};
pub use graph::{Edge, Graph};
pub use heuristics::{Heuristic, Search};
pub use hosts::assign_cores;
pub use needs::Needs;
pub use network::{Network, Route};
pub use planner::{Outcome, plan, plan_with, replan, scratch_size};
pub use problem::{Placement, Problem};
pub use progress::{Progress, Scope, Status};
pub use rank::bottom_levels;
pub use scratch::{Scratch, ScratchSize};

/// Stands for no task, or no processor.
const NONE: u32 = u32::MAX;
