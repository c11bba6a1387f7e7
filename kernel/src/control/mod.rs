//! The controllers: whole schedulers, behind the feature `alloc`. A [`Dispatcher`] runs independent
//! tasks, and a [`Coordinator`] runs a workflow.
//!
//! A controller takes events and the time, returns actions, and says when to wake it. It has no
//! clock and does no I/O, so the simulator and a real program drive the very same code.

pub mod backfill;
pub mod coordinator;
mod dispatcher;
mod finalists;
mod free_nodes;
mod planner;

pub use coordinator::Coordinator;
pub use dispatcher::{Backlog, Dispatch, Dispatcher, LeaseReport, Recall, Summary};
pub use free_nodes::FreeNodes;
pub use planner::{Method, Plan, Planner, ProblemData};
