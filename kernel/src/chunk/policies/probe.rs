//! Probing, which opens Hetero-CRSS and CRSS-SW: each worker's chunk doubles from 1 until its
//! consuming rate is stable, and then repeats.

use crate::chunk::{Decision, Job, Worker};
use crate::{Error, Param};

const DEFAULT_TOLERANCE: f64 = 0.25;

pub(crate) const TOLERANCE: Param = Param {
    name: "tolerance",
    summary: "the change between two rates, as a fraction, that still counts as stable",
    default: Some(DEFAULT_TOLERANCE),
    min: 0.0,
    max: 10.0,
    whole: false,
};

/// What a probing policy remembers about a worker during one job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ProbeMemory {
    stable: bool,
    /// The stage of its last chunk after probing.
    pub(super) stage: Option<i32>,
}

impl ProbeMemory {
    /// Resets the memory lazily in a new job, which avoids a pass over all workers.
    #[inline]
    pub(super) fn refresh(&mut self, worker: &Worker) {
        if worker.chunks == 0 {
            *self = Self::default();
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Probe {
    tolerance: f64,
    stable_workers: u32,
}

impl Probe {
    pub(super) const DEFAULT: Self = Self { tolerance: DEFAULT_TOLERANCE, stable_workers: 0 };

    pub(super) fn new(tolerance: f64) -> Result<Self, Error> {
        Ok(Self { tolerance: TOLERANCE.check(tolerance)?, ..Self::DEFAULT })
    }

    pub(super) fn restart(&mut self) {
        self.stable_workers = 0;
    }

    /// The worker's next probe, or `None` once every rate is stable or half the tasks are out.
    /// `distance` turns the relative change of a rate into what the tolerance bounds.
    #[inline]
    pub(super) fn next(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut ProbeMemory,
        distance: impl Fn(f64) -> f64,
    ) -> Option<Decision> {
        if let (false, 2.., Some(latest), Some(previous)) =
            (memory.stable, worker.chunks, worker.rate.latest(), worker.rate.previous())
            && distance(latest / previous - 1.0) <= self.tolerance
        {
            memory.stable = true;
            self.stable_workers += 1;
        }
        if self.stable_workers >= job.workers || job.remaining.saturating_mul(2) < job.tasks {
            return None;
        }
        let growth = if memory.stable { 1 } else { 2 };
        Some(Decision::new(worker.last_chunk.saturating_mul(growth).max(1)))
    }

    /// A worker that has left must not count towards "all stable".
    pub(super) fn forget(&mut self, worker: &Worker, memory: &mut ProbeMemory) {
        memory.refresh(worker);
        if core::mem::take(&mut memory.stable) {
            self.stable_workers = self.stable_workers.saturating_sub(1);
        }
    }
}
