//! Settings that hold for every policy.

use crate::error::{Error, positive, require};

/// Limits on chunks, and how long a lease lasts. By default there are none, and it lasts for ever.
///
/// ```
/// let options = gridsched_kernel::chunk::Options::default().min_chunk(4).max_chunk(64);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    pub(crate) min_chunk: u64,
    pub(crate) max_chunk: u64,
    pub(super) lease_timeout_s: Option<f64>,
    pub(crate) at_most_once: bool,
    pub(super) epoch: u32,
    pub(crate) prefetch: Option<bool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            min_chunk: 1,
            max_chunk: u64::MAX,
            lease_timeout_s: None,
            at_most_once: false,
            epoch: 0,
            prefetch: None,
        }
    }
}

impl Options {
    /// No chunk is smaller than `tasks`, except the one that holds a job's last task. Above 1,
    /// chunks stay whole: they get no budget, and a dispatcher recalls no part of one.
    #[must_use]
    pub fn min_chunk(self, tasks: u64) -> Self {
        Self { min_chunk: tasks, ..self }
    }

    /// No chunk is larger than `tasks`.
    #[must_use]
    pub fn max_chunk(self, tasks: u64) -> Self {
        Self { max_chunk: tasks, ..self }
    }

    /// Each lease expires `seconds` after it is granted, unless it is renewed.
    #[must_use]
    pub fn lease_timeout(self, seconds: f64) -> Self {
        Self { lease_timeout_s: Some(seconds), ..self }
    }

    /// For tasks with side effects: a policy may neither copy a lease nor expire it. A task then
    /// starts a second time only on the caller's word that the first is dead: `leave`, `fail`,
    /// `cancel`, `duplicate`, or an expiry that the caller has set.
    #[must_use]
    pub fn at_most_once(self) -> Self {
        Self { at_most_once: true, ..self }
    }

    /// Sets lease ids apart from those of earlier schedulers, so that a report from before a
    /// restart is stale. Count the restarts, or take the time of day in seconds.
    ///
    /// The ids of two epochs that differ by `k` stay apart for at least `2^30 / k` leases in each
    /// lease slot, if `k` is below 10,000. Beyond that, a clash is as rare as with random ids.
    #[must_use]
    pub fn epoch(self, epoch: u32) -> Self {
        Self { epoch, ..self }
    }

    /// Whether a dispatcher lets workers and front-ends have their next chunk before they run out,
    /// in place of what the policy [needs](crate::chunk::Needs::prefetch).
    #[must_use]
    pub fn prefetch(self, prefetch: bool) -> Self {
        Self { prefetch: Some(prefetch), ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        require(self.min_chunk >= 1, "min_chunk", self.min_chunk as f64)?;
        require(self.max_chunk >= self.min_chunk, "max_chunk", self.max_chunk as f64)?;
        self.lease_timeout_s.map(|seconds| positive("lease_timeout", seconds)).transpose()?;
        Ok(())
    }
}
