//! Scheduling decisions for unequal, unreliable machines, for you to embed in your own scheduler.
//!
//! The kernel has no clock and does no I/O: you pass it events and the time, in seconds on any
//! clock, and carry out what it decides. No input makes it panic, and a call that returns an
//! [`Error`] has changed nothing. The `gridsched` simulator runs this same code through this same
//! interface, so you can try a decision there first.
//!
//! # Where to start
//!
//! With the feature `alloc`, start at the controllers in `control`: a `Dispatcher` runs independent
//! tasks, and a `Coordinator` runs a workflow. Each has an example.
//!
//! The other modules work in memory that you lend them, and fit a microcontroller. Here a worker
//! takes chunks that shrink as the work runs out, and the scheduler allocates nothing.
//!
//! ```
//! use gridsched_kernel::chunk::{LeaseSlot, Reply, Scheduler, Worker, WorkerId, WorkerSlot, registry};
//!
//! let guided = registry::find("gss").expect("built in").build(&[])?;
//! let (workers, leases) = ([WorkerSlot::default(); 2], [LeaseSlot::default(); 4]);
//! let mut scheduler = Scheduler::new(guided, 16, workers, leases)?;
//! scheduler.join(Worker::new(WorkerId(0)))?;
//! scheduler.join(Worker::new(WorkerId(1)))?;
//!
//! let (mut now, mut sizes) = (0.0, Vec::new());
//! while let Reply::Run(lease) = scheduler.request(now, WorkerId(0))? {
//!     now += lease.size as f64; // Run `lease.tasks()` here.
//!     scheduler.complete(now, lease.id)?;
//!     sizes.push(lease.size);
//! }
//! assert_eq!(sizes, [8, 4, 2, 1, 1]);
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```
//!
//! # Modules
//!
//! | Module | Decides |
//! |---|---|
//! | `control` | A whole job or workflow, with timers, copies and recovery |
//! | [`chunk`] | How many tasks to hand to a worker that asks |
//! | [`dag`] | Where and when each task of a workflow runs |
//! | [`replica`] | How many copies to start, and when |
//! | [`deadline`], [`forecast`] | Which server gets a job that is due |
//! | [`datagrid`] | Where a job on a large file runs, and where copies of files live |
//!
//! Each module but `control` names the paper that it implements, and has a `registry` of its
//! policies by name.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod chunk;
#[cfg(feature = "alloc")]
pub mod control;
pub mod dag;
pub mod datagrid;
pub mod deadline;
mod error;
pub mod forecast;
mod named;
mod param;
pub mod replica;
mod sum;

pub use error::Error;
pub use named::Entry;
pub use param::{Args, Param};
