//! Settings that hold for every policy.

use crate::Param;
use crate::error::{Error, positive, require};

/// Limits on chunks, and how long a lease lasts. By default chunks have no limits, and leases never
/// expire.
///
/// ```
/// let options = gridsched_kernel::chunk::Options::default().min_chunk(4).max_chunk(64);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    pub(crate) min_chunk: u64,
    pub(crate) max_chunk: u64,
    pub(super) lease_timeout_s: Option<f64>,
    pub(super) at_most_once: bool,
    pub(super) epoch: u32,
    pub(crate) prefetch: Option<bool>,
    pub(super) equal_workers: bool,
    pub(crate) max_attempts: Option<u32>,
}

/// An option by name, and how a number sets it.
type Named = (Param, fn(Options, f64) -> Options);

const fn count(name: &'static str, summary: &'static str, min: u64, max: u64) -> Param {
    Param { name, summary, default: None, min: min as f64, max: max as f64, whole: true }
}

const fn switch(name: &'static str, summary: &'static str) -> Param {
    count(name, summary, 0, 1)
}

const fn seconds(name: &'static str, summary: &'static str) -> Param {
    Param { max: f64::MAX, whole: false, ..switch(name, summary) }
}

const NAMED: &[Named] = &[
    (count("min_chunk", "the least chunk", 1, u64::MAX), |it, n| it.min_chunk(n as u64)),
    (count("max_chunk", "the greatest chunk", 1, u64::MAX), |it, n| it.max_chunk(n as u64)),
    (seconds("lease_timeout", "the time until a lease expires"), Options::lease_timeout),
    (count("epoch", "the number of restarts", 0, u32::MAX as u64), |it, n| it.epoch(n as u32)),
    (switch("prefetch", "whether chunks are sent ahead"), |it, n| it.prefetch(n == 1.0)),
    (switch("at_most_once", "whether tasks have side effects"), |it, n| Options {
        at_most_once: n == 1.0,
        ..it
    }),
    (switch("equal_workers", "whether all slots are equally fast"), |it, n| Options {
        equal_workers: n == 1.0,
        ..it
    }),
    (count("max_attempts", "how often a task may fail", 1, u32::MAX as u64), |it, n| {
        it.max_attempts(n as u32)
    }),
];

impl Default for Options {
    fn default() -> Self {
        Self {
            min_chunk: 1,
            max_chunk: u64::MAX,
            lease_timeout_s: None,
            at_most_once: false,
            epoch: 0,
            prefetch: None,
            equal_workers: false,
            max_attempts: None,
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

    /// Whether a dispatcher sends workers and front-ends their next chunk before they run out. It
    /// overrides what the policy [needs](crate::chunk::Needs::prefetch).
    #[must_use]
    pub fn prefetch(self, prefetch: bool) -> Self {
        Self { prefetch: Some(prefetch), ..self }
    }

    /// Declares that all slots are equally fast, as the cores of one machine are. A slow chunk is
    /// then blamed on its tasks, and never on its worker.
    #[must_use]
    pub fn equal_workers(self) -> Self {
        Self { equal_workers: true, ..self }
    }

    /// A dispatcher gives up a task that has failed `attempts` times in a chunk of its own, and says
    /// so. By default it goes on trying, whenever no other task is waiting.
    #[must_use]
    pub fn max_attempts(self, attempts: u32) -> Self {
        Self { max_attempts: Some(attempts), ..self }
    }

    /// The options that [`set`](Self::set) knows, which is all of them.
    pub fn params() -> impl Iterator<Item = &'static Param> {
        NAMED.iter().map(|(param, _)| param)
    }

    /// Sets the option that has the name of one of these methods. A switch is 0 or 1. The interfaces
    /// to other languages pass their options on through this.
    ///
    /// # Errors
    /// `UnknownParam` or `OutOfRange`.
    pub fn set(self, name: &str, value: f64) -> Result<Self, Error> {
        let named = NAMED.iter().find(|(param, _)| param.name == name);
        let (param, set) = named.ok_or(Error::UnknownParam { position: 0 })?;
        Ok(set(self, param.check(value)?))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        require(self.min_chunk >= 1, "min_chunk", self.min_chunk as f64)?;
        require(self.max_chunk >= self.min_chunk, "max_chunk", self.max_chunk as f64)?;
        require(self.max_attempts != Some(0), "max_attempts", 0.0)?;
        self.lease_timeout_s.map(|seconds| positive("lease_timeout", seconds)).transpose()?;
        Ok(())
    }
}
