//! Deadline scheduling: which server gets a job that is due at a given time.
//!
//! The method is that of the slides *Bricks: A Performance Evaluation System for Scheduling
//! Algorithms on the Grids*. Estimate the job's time on each server with [`server_speed`] and
//! [`Demand::estimate_s`], and let a [`Selection`] choose. [`Unseen`] corrects a stale load,
//! [`Fallback`] lets a server turn a job away, and a [`Discipline`] orders a server's queue. A
//! [`Scheduler`] does the estimating and choosing in one call.
//!
//! ```
//! use gridsched_kernel::deadline::{Candidate, Demand, Selection};
//!
//! let job = Demand::new(1000.0, 360_000.0, 500.0)?;
//! let offer = |server, speed| Candidate::new(server, job.estimate_s(50.0, speed, 50.0)?, speed);
//! let servers = [offer(0, 100.0)?, offer(1, 200.0)?, offer(2, 400.0)?];
//!
//! // The slowest server that is done within the hour, and within half of it.
//! assert_eq!(Selection::deadline(1.0)?.choose(3600.0, servers), Some(1));
//! assert_eq!(Selection::deadline(0.5)?.choose(3600.0, servers), Some(2));
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```

mod correction;
mod discipline;
mod estimate;
mod fallback;
pub mod registry;
mod scheduler;
mod selection;

pub use correction::Unseen;
pub use discipline::{Discipline, Rank};
pub use estimate::{Demand, server_speed};
pub use fallback::{Fallback, expected_return_s};
pub use scheduler::{Offer, Request, Scheduler};
pub use selection::{Candidate, Selection};
