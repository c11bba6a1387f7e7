//! Load sharing: how many independent tasks to hand to a worker that asks for work.
//!
//! A [`Policy`] sizes chunks, and the [`Scheduler`] does the bookkeeping for all policies: which
//! worker holds which tasks, and how fast each worker has been. With an allocator, start at
//! `control::Dispatcher`, which also runs the loop around the scheduler.
//!
//! ```
//! use gridsched_kernel::chunk::policies::FinishTime;
//! use gridsched_kernel::chunk::{LeaseSlot, Reply, Scheduler, Worker, WorkerId, WorkerSlot};
//!
//! let (mut workers, mut leases) = ([WorkerSlot::default(); 8], [LeaseSlot::default(); 16]);
//! let mut scheduler = Scheduler::new(FinishTime::default(), 1000, &mut workers, &mut leases)?;
//! scheduler.join(Worker::new(WorkerId(0)))?;
//!
//! let (mut now, mut sum) = (0.0, 0);
//! while let Reply::Run(lease) = scheduler.request(now, WorkerId(0))? {
//!     sum += lease.tasks().sum::<u64>();
//!     now += 0.5;
//!     scheduler.complete(now, lease.id)?;
//! }
//! assert_eq!(sum, 499_500);
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```
//!
//! Equation numbers in this module are those of Sanguandikul, "Implicit load sharing strategy for
//! grid computing system" (Chulalongkorn University, 2009).

#[cfg(feature = "alloc")]
mod boxed;
mod diffusion;
pub mod formula;
mod forward;
mod lease;
mod multi_round;
pub mod policies;
mod policy;
pub mod predict;
mod rate;
pub mod registry;
mod scheduler;
mod worker;

#[cfg(feature = "alloc")]
pub use boxed::BoxedPolicy;
pub use diffusion::Diffusion;
pub use lease::{Lease, LeaseId, Progress};
pub use multi_round::{RoundPlan, Star};
pub use policy::{Decision, Job, Needs, Outcome, Outlook, Policy, Verdict};
pub use rate::{ConsumingRate, WeightedPerformance};
pub use scheduler::{LeaseSlot, Options, Reply, Scheduler, WorkerSlot};
pub use worker::{Ability, Worker, WorkerId};

/// The most tasks that one scheduler takes: every count up to this is exact as an `f64`.
pub const MAX_TASKS: u64 = 1 << 53;
