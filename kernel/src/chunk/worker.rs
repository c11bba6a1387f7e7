//! What the scheduler knows about one worker.

use super::ConsumingRate;

/// A worker's position in the worker slots. The caller chooses it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(clippy::exhaustive_structs, reason = "an index and nothing else")]
pub struct WorkerId(pub u32);

/// What a worker can do while it holds a chunk. Each ability includes those before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Ability {
    /// Only run the chunk to its end.
    #[default]
    Finish,
    /// Watch the clock between tasks, and stop when the lease's budget is spent.
    Clock,
    /// Exchange messages while it computes, as with a second thread. It queues the leases that it
    /// is sent, and gives up tasks that it has not started.
    Messages,
    /// Stop in the middle of a task.
    Interrupt,
}

/// A worker: what it declared when it joined, and what has been seen of it since.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Worker {
    /// Its id.
    pub id: WorkerId,
    /// How many tasks it runs at once: 1 for a core, more for the front-end of a cluster.
    pub slots: u32,
    /// Whether it asks again as soon as it has started every task that it holds.
    pub asks_early: bool,
    /// Its believed speed `q` over all slots, in tasks per second. WFSS, AWFSS and WF2 read it.
    pub believed_speed: f64,
    /// Chunks granted to it in this job.
    pub chunks: u32,
    /// The size of the last of them, or 0.
    pub last_chunk: u64,
    /// Its measured speed, over all jobs.
    pub rate: ConsumingRate,
    /// What it can do while it holds a chunk.
    pub ability: Ability,
    /// When it is due to leave; infinite if that is not known.
    pub leaves_at: f64,
    /// Whether a dispatcher sends it chunks ahead of time, and takes back tasks that it has not
    /// started. See [`Needs::supervision`](super::Needs::supervision).
    pub is_supervised: bool,
    /// If it is supervised, the estimated round trip to it, in seconds.
    pub round_trip_s: f64,
}

impl Worker {
    /// A worker with one slot and a believed speed of 1.
    pub const fn new(id: WorkerId) -> Self {
        let rate = ConsumingRate::UNMEASURED;
        Self {
            id,
            slots: 1,
            asks_early: false,
            believed_speed: 1.0,
            chunks: 0,
            last_chunk: 0,
            rate,
            ability: Ability::Finish,
            leaves_at: f64::INFINITY,
            is_supervised: false,
            round_trip_s: 0.0,
        }
    }

    /// Declares how many tasks it runs at once.
    #[must_use]
    pub const fn with_slots(self, slots: u32) -> Self {
        Self { slots, ..self }
    }

    /// Declares that it asks again as soon as it has started every task that it holds, which keeps
    /// its slots busy between chunks. Its requests then show its speed before its reports do.
    #[must_use]
    pub const fn asking_early(self) -> Self {
        Self { asks_early: true, ..self }
    }

    /// Declares its speed, in tasks per second.
    #[must_use]
    pub const fn with_believed_speed(self, believed_speed: f64) -> Self {
        Self { believed_speed, ..self }
    }

    /// Declares what it can do while it holds a chunk.
    #[must_use]
    pub const fn with_ability(self, ability: Ability) -> Self {
        Self { ability, ..self }
    }

    /// Declares when it will be stopped, as at the end of a batch job's allocation.
    #[must_use]
    pub const fn leaving_at(self, leaves_at: f64) -> Self {
        Self { leaves_at, ..self }
    }

    /// Whether it runs a chunk's tasks in parallel or hands them on, so that none waits behind a
    /// long one.
    #[inline]
    pub(crate) fn is_pooled(&self) -> bool {
        self.slots > 1 || self.asks_early
    }

    /// The stage of its next chunk, where each worker counts stages for itself from 1.
    #[inline]
    pub(super) fn next_stage(&self) -> u32 {
        self.chunks.saturating_add(1)
    }
}
