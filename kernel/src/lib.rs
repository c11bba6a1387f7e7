//! Scheduling decisions for unequal, unreliable machines.
//!
//! The kernel has no clock, does no I/O and allocates nothing: the caller passes the time and
//! lends the memory. No input makes it panic, and a call that returns an [`Error`] has changed
//! nothing. The `gridsched` simulator runs this same code through this same interface.
//!
//! Start at [`chunk`], which decides how many tasks to hand to a worker that asks.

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
