//! Replication: how many copies of a task, or how many spare subtasks, meet a deadline.
//!
//! A [`Law`] gives the [`Chance`] that one copy is done by a time: from a model of a [`Node`], a
//! [`Pool`] of them, or [`Measured`] run times. [`least_replicas`] and [`least_m`] turn that chance
//! into a count. [`NOutOfM`], [`Unequal`] and [`Hedged`] are laws of whole jobs, and so tell by when
//! a given count is done. [`best_hedge`] picks the delay for backup copies, a [`Hedger`] keeps
//! picking it while requests flow, and a [`Race`] tells a scheduler which copies of a
//! [`Strategy`] to start and abort.
//!
//! ```
//! use gridsched_kernel::replica::{Law, NOutOfM, Node, least_m};
//!
//! // 100 s of work on average, on nodes that fail every 200 s and return after 50 s.
//! let node = Node::memoryless(0.01)?.with_outages(0.005, 0.02)?;
//! let m = least_m(10, node.done_by(100.0).hit, 0.99)?;
//! assert_eq!(m, 28);
//! assert!(NOutOfM::new(node, 10, m)?.time_for(0.99)? <= 100.0);
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```
//!
//! Section numbers are those of Li and Mascagni, "Improving Performance via Computational
//! Replication on a Large-Scale Computational Grid". Copies are independent throughout.

mod binomial;
mod chance;
mod hedge;
mod hedger;
mod job;
mod law;
mod least;
mod mass;
mod measured;
mod node;
mod race;
pub mod registry;
mod restart;
mod strategy;
mod unequal;

pub use binomial::{any_of, at_least, exactly, poisson_approximation};
pub use chance::Chance;
pub use hedge::{Hedge, MAX_LATE_COPIES, best_hedge, best_hedge_within, evaluate_hedge};
pub use hedger::Hedger;
pub use job::{Hedged, NOutOfM};
pub use law::Law;
pub use least::{least_m, least_replicas};
pub use measured::{Measured, Sample};
pub use node::{Node, Pool, UniformRates};
pub use race::{Outcome, Race, Start, SubtaskSlot};
pub use strategy::{Rescheduling, Strategy};
pub use unequal::{Unequal, at_least_unequal, least_m_unequal};

/// The most copies or subtasks: every count up to this is exact as an `f64`.
pub const MAX_COPIES: u64 = 1 << 53;
