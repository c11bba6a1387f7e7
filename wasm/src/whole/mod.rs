//! What the page's first result can do without.

mod catalogue;
mod coordinator;
mod dispatcher;
mod scheduler;
mod solve;
mod study;

pub use catalogue::{kinds, presets};
pub use coordinator::Coordinator;
pub use dispatcher::Dispatcher;
pub use scheduler::ChunkScheduler;
pub use solve::{solve_hedge, solve_m, solve_replicas};
pub use study::{papers, sweep_numbers, sweep_values};
