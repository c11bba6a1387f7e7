//! The kernel's error type, and the range checks that produce it.

use core::fmt;

use crate::chunk::{LeaseId, WorkerId};

/// Why a call was refused. The state is as it was before the call.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A number is outside the range that the function documents.
    OutOfRange {
        /// The argument's name.
        name: &'static str,
        /// Its value.
        got: f64,
    },
    /// No count or time reaches the goal that was set.
    Unreachable,
    /// The storage that the caller lent is too small.
    TooFewSlots {
        /// How many slots this call needs.
        need: u32,
        /// How many there are.
        have: u32,
    },
    /// The lease has ended, or never began: the report is late or repeated. Drop its result.
    StaleLease(LeaseId),
    /// The worker has not joined, or has left.
    UnknownWorker(WorkerId),
    /// The worker has joined already.
    AlreadyJoined(WorkerId),
    /// The task graph has a cycle.
    Cycle {
        /// A task on the cycle.
        task: u32,
    },
    /// Every processor is dead, or barred for the task.
    NoProcessor {
        /// The task.
        task: u32,
    },
    /// The policy has no parameter of a name that was given.
    UnknownParam {
        /// Where that name stands in the list that was passed.
        position: usize,
    },
    /// No host has all that the task needs.
    FitsNowhere {
        /// The task.
        task: u32,
    },
    /// The heuristic is defined only for tasks that need one core and nothing else.
    NeedsUnsupported,
    /// The heuristic would need more working memory than a planner gives it.
    TooMuchMemory {
        /// How much it would need.
        bytes: u64,
    },
    /// The coordinator has never asked for this attempt.
    UnknownAttempt {
        /// The task.
        task: u32,
        /// The attempt's number.
        number: u32,
    },
    /// The coordinator has never asked for this transfer.
    UnknownTransfer {
        /// The edge.
        edge: u32,
        /// The host that it would go to.
        to: u32,
    },
    /// The change comes too late, as the task runs, or is over.
    AlreadyStarted {
        /// The task.
        task: u32,
    },
    /// The task cannot be running on the host, which is down or full.
    NoRoom {
        /// The task.
        task: u32,
        /// The host.
        host: u32,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfRange { name, got } => write!(f, "{name} is out of range: {got}"),
            Self::Unreachable => write!(f, "the goal cannot be reached"),
            Self::TooFewSlots { need, have } => write!(f, "need {need} slots, have {have}"),
            Self::StaleLease(id) => write!(f, "lease {} is not running", id.to_bits()),
            Self::UnknownWorker(id) => write!(f, "worker {} has not joined", id.0),
            Self::AlreadyJoined(id) => write!(f, "worker {} has joined already", id.0),
            Self::Cycle { task } => write!(f, "task {task} depends on itself"),
            Self::NoProcessor { task } => write!(f, "no processor can run task {task}"),
            Self::UnknownParam { position } => write!(f, "parameter {position} is unknown"),
            Self::FitsNowhere { task } => write!(f, "no host has all that task {task} needs"),
            Self::NeedsUnsupported => {
                write!(f, "the heuristic cannot honour needs for cores, memory or other resources")
            }
            Self::UnknownAttempt { task, number } => {
                write!(f, "attempt {number} at task {task} was never started")
            }
            Self::UnknownTransfer { edge, to } => {
                write!(f, "the data of edge {edge} was never sent to host {to}")
            }
            Self::AlreadyStarted { task } => write!(f, "task {task} has started or ended already"),
            Self::NoRoom { task, host } => write!(f, "host {host} has no room for task {task}"),
            Self::TooMuchMemory { bytes } => {
                write!(f, "the heuristic needs {:.1} GB of memory", *bytes as f64 / 1e9)
            }
        }
    }
}

impl core::error::Error for Error {}

#[inline]
pub(crate) fn require(holds: bool, name: &'static str, got: f64) -> Result<f64, Error> {
    if holds { Ok(got) } else { Err(Error::OutOfRange { name, got }) }
}

#[inline]
pub(crate) fn finite(name: &'static str, got: f64) -> Result<f64, Error> {
    require(got.abs() <= f64::MAX, name, got)
}

#[inline]
pub(crate) fn positive(name: &'static str, got: f64) -> Result<f64, Error> {
    require(got.is_finite() && got > 0.0, name, got)
}

#[inline]
pub(crate) fn non_negative(name: &'static str, got: f64) -> Result<f64, Error> {
    require((0.0..=f64::MAX).contains(&got), name, got)
}
