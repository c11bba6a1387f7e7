//! Compares the time of a copy of a running chunk with the time that its holder still needs.

use super::{FinishTime, Pace};
use crate::chunk::{Job, Lease, Worker};

/// An idle worker's copy against the holder's lease. Times are in seconds.
pub(super) struct Race {
    /// Until the copy starts, and from then until it ends.
    pub(super) delay_s: f64,
    pub(super) copy_s: f64,
    /// Until the holder is done.
    pub(super) left_s: f64,
    /// How many times as fast a slot of the idle worker is.
    #[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "for supervised workers"))]
    pub(super) speedup: f64,
}

impl FinishTime {
    /// `None` before anything is measured, or if the idle worker would leave before the copy ends.
    pub(super) fn race(
        &self,
        job: &Job,
        (idle, Pace { estimate: own, .. }): (&Worker, &Pace),
        (holder, Pace { estimate: held, .. }): (&Worker, &Pace),
        lease: &Lease,
    ) -> Option<Race> {
        let (estimator, size) = (&self.estimator, lease.size as f64);
        let (own_slots, slots) = (f64::from(idle.slots), f64::from(holder.slots));
        let (own_task_s, rate) = (own_slots / estimator.rate(own)?, estimator.rate(held)?);
        let copy_s =
            own_task_s * ((size / own_slots).max(1.0) + estimator.straggle(idle, size) / 2.0);
        let delay_s = idle.round_trip_s + estimator.overhead_s(own);
        if job.now + delay_s + copy_s > idle.leaves_at && idle.leaves_at > job.now {
            return None;
        }
        let due_in_s = estimator.done_at(held, held.pending().max(slots), rate) - job.now;
        // The later a chunk is, the longer it is likely to go on.
        let left_s = if held.is_measured() {
            due_in_s.abs() + estimator.straggle(holder, size) * slots / rate / 2.0
        } else {
            due_in_s.max(held.elapsed_s(job.now))
        };
        Some(Race { delay_s, copy_s, left_s, speedup: slots / rate / own_task_s })
    }
}
