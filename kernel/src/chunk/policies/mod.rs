//! The built-in policies. Naming one here links only that one; to choose at run time, use the
//! [`registry`](super::registry).
//!
//! `U` is the number of tasks in the job, `R` the number not yet handed out, `N` the number of
//! workers and `k` the number of chunks granted so far.
//!
//! Except under stage warping, each worker counts stages for itself and a stage's size depends on
//! `U` alone. Stages are not pools: a late worker gets its full share while tasks remain.
//! Batches differ: each `N` requests are one batch `b`, whoever makes them.
//!
//! To add a policy, write its module here and its row in the registry.

mod adaptive;
mod adaptive_factoring;
mod batched;
mod bold;
mod crss;
mod factoring;
mod finish_time;
mod fixed;
mod guided;
mod hetero;
mod linear;
mod params;
mod probe;
mod random;
mod rounds;
mod statistical;
mod warping;

pub use adaptive::*;
pub use adaptive_factoring::*;
pub use batched::*;
pub use bold::*;
pub use crss::*;
pub use factoring::*;
pub use finish_time::*;
pub use fixed::*;
pub use guided::*;
pub use hetero::*;
pub use linear::*;
pub use probe::*;
pub use random::*;
pub use rounds::*;
pub use statistical::*;
pub use warping::*;
