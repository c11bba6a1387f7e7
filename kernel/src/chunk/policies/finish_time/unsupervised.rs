//! The strategy for workers that cannot be reached while they hold a chunk. Only a chunk's size and
//! budget limit the harm that it can do. Once it is out, it can only be expired whole.

use super::estimator::{Estimate, Estimator, Report};
use super::sizing::{PART, Request};
use super::{FinishTime, Pace, SLOWER, Strategy, UNTIMED};
use crate::chunk::{Decision, Job, Lease, Verdict, Worker};

pub(super) struct Unsupervised;

impl Strategy for Unsupervised {
    fn decide(
        &self,
        policy: &mut FinishTime,
        job: &Job,
        worker: &Worker,
        pace: &mut Pace,
    ) -> Decision {
        let (slots, own) = (f64::from(worker.slots), &mut pace.estimate);
        if worker.asks_early && own.pending() > slots {
            policy.estimator.infer(job, own, slots);
        }
        if worker.asks_early && own.held() == 0 {
            // With one task per slot it would ask again at once, which would reveal nothing of its
            // speed.
            pace.last_chunk = pace.last_chunk.max(slots);
        }
        let Some(rate) = policy.estimator.rate(own).filter(|_| own.is_measured()) else {
            let share = job.remaining as f64 / f64::from(job.workers);
            return Decision::new(whole_waves(
                worker,
                (share * PART).min(policy.most(job, worker, pace)),
            ));
        };
        let request = Request::new(&policy.estimator, job, own, rate);
        let (capacity, unmeasured) =
            (request.capacity(&policy.estimator, job), policy.estimator.unmeasured_part(own));
        // The pool leaves out workers that are not measured yet. Each will want as much as this one.
        let share = capacity - request.backlog;
        let size = policy.size(job, worker, pace, &request, [share, share - capacity * unmeasured]);
        let size = size.filter(|_| !policy.is_too_slow(job, pace, share / slots));
        let Some(tasks) = size.map(|size| whole_waves(worker, size)) else {
            return Decision::REFUSE;
        };
        // A chunk is cut short once its worker proves clearly slower than it was.
        let budget_s = request.cost_s + SLOWER * tasks as f64 / rate;
        Decision::new(tasks).with_budget(budget_s.max(request.least_s))
    }

    fn completed(
        &self,
        estimator: &mut Estimator,
        job: &Job,
        worker: &Worker,
        own: &mut Estimate,
        report: Report,
    ) {
        let (slots, held) = (f64::from(worker.slots), own.held() as f64);
        if !worker.asks_early {
            // Idle slots must not make the worker look slow.
            return estimator.completed(
                job,
                worker,
                own,
                Report { tasks: report.tasks.max(slots), ..report },
            );
        }
        // Its requests have shown most of these tasks to be done already.
        let news = own.pending() - held;
        if news > slots || news > 0.0 && !own.is_measured() {
            estimator.infer(job, own, held);
        } else if news > 0.0 {
            own.catch_up(job.now, held);
        }
    }

    /// Before anything is measured no time counts as late, so the review waits for a measurement.
    fn first_review(
        &self,
        policy: &FinishTime,
        job: &Job,
        worker: &Worker,
        own: &Estimate,
        lease: &Lease,
    ) -> f64 {
        let typical = || Some(job.now + policy.estimator.task_s()?);
        let at = late_at(policy, worker, own, lease).or_else(typical);
        at.unwrap_or(UNTIMED).max(job.now.next_up())
    }

    fn review(
        &self,
        policy: &mut FinishTime,
        job: &Job,
        worker: &Worker,
        own: &mut Estimate,
        lease: &Lease,
    ) -> Verdict {
        let elapsed_s = job.now - lease.granted_at;
        let mut wait_s = elapsed_s.max(policy.estimator.task_s().unwrap_or(0.0)) / 2.0;
        if let Some(late_at) = late_at(policy, worker, own, lease) {
            if job.now < late_at {
                return Verdict::ReviewAt(late_at);
            }
            policy.estimator.note_late(job.now, own);
            // Expiring a chunk that cannot be split would only restart a long task. A chunk with a
            // budget is also late by just one task. Both are left to a copy.
            let can_split = lease.size > job.min_chunk.max(worker.slots.into());
            if can_split && lease.budget_s == f64::INFINITY && job.workers > 1 {
                // While the others have work, waiting is free and may save what has been done.
                let spare_s = policy.estimator.horizon_s(job.now, job.remaining as f64, 0.0);
                if job.remaining == 0 || spare_s < elapsed_s / 2.0 {
                    return Verdict::Expire;
                }
                wait_s = wait_s.min(spare_s / 2.0);
            }
        }
        Verdict::ReviewAt((job.now + wait_s).max(job.now.next_up()))
    }

    fn copy_gain(
        &self,
        policy: &FinishTime,
        job: &Job,
        idle: (&Worker, &Pace),
        holder: (&Worker, &Pace),
        lease: &Lease,
    ) -> Option<f64> {
        let race = policy.race(job, idle, holder, lease).filter(|_| idle.1.estimate.held() == 0)?;
        Some(race.left_s - SLOWER * race.copy_s - race.delay_s)
    }
}

fn late_at(policy: &FinishTime, worker: &Worker, own: &Estimate, lease: &Lease) -> Option<f64> {
    let rate = policy.estimator.rate(own).filter(|_| own.is_measured())?;
    // Expiring a chunk is costly, so allow for the largest possible start-up.
    Some(policy.late_at(worker, own, lease.size as f64, rate) + policy.estimator.startup_doubt_s())
}

/// `size` rounded down to a multiple of the worker's slots, and at least one task per slot.
fn whole_waves(worker: &Worker, size: f64) -> u64 {
    let slots = f64::from(worker.slots);
    let waves = if size < 1.5 * slots { 1 } else { (size * (1.0 + 1e-9) / slots) as u64 };
    waves.saturating_mul(worker.slots.into())
}
