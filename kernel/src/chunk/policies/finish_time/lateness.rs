//! When a chunk is late, and whether to take it back or copy it.

use libm::sqrt;

use super::{DEVIATIONS, FinishTime, Pace, SLOWER};
use crate::chunk::{Job, Lease, Verdict, Worker};

/// A second copy goes only to a worker this many times as fast as the one with the first,
const FASTER: f64 = 1.2;
/// unless that copy has run this many times too long, and may have stalled as well.
const STALLED: f64 = 16.0;
/// A review with no timer.
const UNTIMED: f64 = f64::MAX;

impl FinishTime {
    /// How many task times after the mean the last of `tasks` on `worker` ends, typically.
    fn straggle(&self, worker: &Worker, tasks: f64) -> f64 {
        let ln_slots = f64::from(worker.slots.ilog2()) * core::f64::consts::LN_2;
        sqrt(self.noise) * (sqrt((tasks / f64::from(worker.slots)).max(1.0)) + ln_slots)
    }

    /// By how many tasks' time a chunk of `size` may overrun, for patience and noise.
    pub(super) fn grace(&self, worker: &Worker, size: f64) -> f64 {
        let slots = f64::from(worker.slots);
        (self.patience - 1.0) * size.max(slots) + DEVIATIONS * self.straggle(worker, size) * slots
    }

    fn late_at(&self, worker: &Worker, pace: &Pace, lease: &Lease) -> f64 {
        pace.since
            + pace.overhead_s
            + (pace.pending + self.grace(worker, lease.size as f64)) / pace.rate
    }

    /// Before anything is measured there is no telling what a long time is.
    #[inline]
    pub(super) fn first_review(
        &self,
        job: &Job,
        worker: &Worker,
        pace: &Pace,
        lease: &Lease,
    ) -> f64 {
        let at = if worker.is_supervised {
            UNTIMED
        } else if pace.is_measured() {
            self.late_at(worker, pace, lease)
        } else {
            self.task_s().map_or(UNTIMED, |task_s| job.now + task_s)
        };
        at.max(job.now.next_up())
    }

    pub(super) fn judge(
        &mut self,
        job: &Job,
        worker: &Worker,
        pace: &mut Pace,
        lease: &Lease,
    ) -> Verdict {
        if worker.is_supervised {
            return Verdict::ReviewAt(UNTIMED);
        }
        let (slots, elapsed_s) = (f64::from(worker.slots), job.now - lease.granted_at);
        let mut wait_s = elapsed_s.max(self.last_task_s) / 2.0;
        if pace.is_measured() {
            let late_at = self.late_at(worker, pace, lease);
            if job.now < late_at {
                return Verdict::ReviewAt(late_at);
            }
            if self.pool.take(pace, slots) > 0.0 {
                self.pool.put(pace, slots, pace.rate_bound(job.now, slots));
            }
            // Taking back a chunk that cannot be split would only start a long task again. One
            // with a budget is late by a single task too, and is left to a copy.
            let can_split = lease.size > job.min_chunk.max(worker.slots.into());
            if can_split && lease.budget_s == f64::INFINITY && job.workers > 1 {
                // While the others have work, waiting is free and may save what has been done.
                let spare_s = self.pool.horizon_s(job.now, job.remaining as f64, 0.0);
                if job.remaining == 0 || spare_s < elapsed_s / 2.0 {
                    return Verdict::Expire;
                }
                wait_s = wait_s.min(spare_s / 2.0);
            }
        }
        Verdict::ReviewAt((job.now + wait_s).max(job.now.next_up()))
    }

    /// The seconds saved if `idle` runs a copy, or none if it should not.
    pub(super) fn gain(
        &self,
        job: &Job,
        (idle, own): (&Worker, &Pace),
        (holder, pace): (&Worker, &Pace),
        lease: &Lease,
    ) -> Option<f64> {
        let is_busy = own.held >= if idle.is_supervised { idle.slots.into() } else { 1 };
        if !self.copies || is_busy {
            return None;
        }
        let (size, own_slots) = (lease.size as f64, f64::from(idle.slots));
        let own_task_s = own_slots / self.rate(idle, own)?;
        let own_s = own_task_s * ((size / own_slots).max(1.0) + self.straggle(idle, size) / 2.0);
        let delay_s = idle.round_trip_s + own.overhead_s;
        if job.now + delay_s + own_s > idle.leaves_at && idle.leaves_at > job.now {
            return None;
        }
        // A worker that copies is lost to tasks that have not started, unless it is done before the
        // holder could even answer.
        let has_better_use = lease.size > 1 || job.remaining + job.expected > 0;
        if holder.is_supervised && has_better_use && delay_s + own_s > holder.round_trip_s {
            return None;
        }
        let (slots, rate) = (f64::from(holder.slots), self.rate(holder, pace)?);
        let free_at = pace.since + pace.overhead_s + pace.pending.max(slots) / rate;
        // The later a chunk is, the longer it is likely to go on.
        let left_s = if pace.is_measured() {
            (free_at - job.now).abs() + self.straggle(holder, size) * slots / rate / 2.0
        } else {
            (free_at - job.now).max(job.now - pace.since)
        };
        if !holder.is_supervised {
            return Some(left_s - SLOWER * own_s - delay_s);
        }
        // One copy insures against a stall. That it runs long too says that the task is long, and
        // then only a faster worker can gain.
        let is_long = pace.is_copying && own_task_s * FASTER > slots / rate;
        Some(left_s - own_s * if is_long { STALLED } else { SLOWER } - delay_s)
    }
}
