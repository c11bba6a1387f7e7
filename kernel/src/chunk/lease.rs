//! A chunk of tasks that a worker holds, and its reports on it.

use core::ops::Range;

use super::WorkerId;
use crate::error::{Error, non_negative};

/// Names one lease. The id stops being valid when the lease ends, which is how a late or repeated
/// report is recognised. Ids repeat only after one slot has held 2^32 leases, or in another
/// scheduler with the same [`epoch`](super::Options::epoch).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LeaseId {
    pub(super) slot: u32,
    pub(super) generation: u32,
}

impl LeaseId {
    /// The id as one number, to send to a worker.
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.slot as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any number is safe to pass.
    pub const fn from_bits(bits: u64) -> Self {
        Self { slot: bits as u32, generation: (bits >> 32) as u32 }
    }
}

/// Consecutive tasks that one worker has been asked to run.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Lease {
    /// What to quote in the report.
    pub id: LeaseId,
    /// Who holds it.
    pub worker: WorkerId,
    /// The first task; tasks count from 0.
    pub first: u64,
    /// How many tasks; at least 1.
    pub size: u64,
    /// The stage that the policy was in, if it has stages.
    pub stage: Option<i32>,
    /// When it was granted, in seconds.
    pub granted_at: f64,
    /// The seconds after which the worker should start no further task, and report what it has
    /// done. The first task always runs. Infinite unless the worker can watch the
    /// [clock](super::Ability).
    pub budget_s: f64,
}

impl Lease {
    /// The tasks to run.
    pub fn tasks(&self) -> Range<u64> {
        self.first..self.first.saturating_add(self.size)
    }
}

/// How far a worker has got with a lease. Counts and times are from the lease's beginning, so a
/// repeated report does no harm.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// How many tasks are done, from the front of the lease.
    pub done: u64,
    /// How many tasks the worker keeps, from the front and including those that are done.
    pub keep: u64,
    /// See [`busy`](Self::busy).
    pub busy_s: Option<f64>,
    /// See [`held`](Self::held).
    pub held_s: Option<f64>,
}

impl Progress {
    /// The lease is over, with its first `done` tasks done. The worker has not started the rest.
    pub const fn ended(done: u64) -> Self {
        Self::continuing(done, done)
    }

    /// The first `done` tasks are done, and the worker goes on until the first `keep` are. It will
    /// never start the rest.
    pub const fn continuing(done: u64, keep: u64) -> Self {
        Self { done, keep, busy_s: None, held_s: None }
    }

    /// Adds the seconds spent computing the tasks that are done. Without them, a slow network
    /// cannot be told from a slow worker.
    #[must_use]
    pub const fn busy(self, seconds: f64) -> Self {
        Self { busy_s: Some(seconds), ..self }
    }

    /// Adds the seconds from the lease's arrival to this report. With them, the round trip can be
    /// measured even for a lease that was queued behind another.
    #[must_use]
    pub const fn held(self, seconds: f64) -> Self {
        Self { held_s: Some(seconds), ..self }
    }

    #[inline]
    pub(crate) fn check_times(&self) -> Result<(), Error> {
        non_negative("busy_s", self.busy_s.unwrap_or(0.0))?;
        non_negative("held_s", self.held_s.unwrap_or(0.0)).map(drop)
    }
}
