//! Workers that a dispatcher can ask for their unstarted tasks at any time. A chunk that turns out too
//! large costs only a round trip, and lateness is the dispatcher's business.

use super::sizing::Request;
use super::{FinishTime, Pace, SLOWER, Strategy};
use crate::chunk::formula::round_up;
use crate::chunk::{Decision, Job, Lease, Worker};

/// In place of [`PART`](super::sizing::PART) for a front-end, where no task is stuck behind another.
const FRONT_END_PART: f64 = 0.5;
/// The most tasks a slot in an opening chunk. More would seldom save a round trip, and their data
/// would be sent twice if they were taken back.
const LARGEST_OPENING: f64 = 32.0;
/// A second copy goes to a worker that is no faster only once the first has run this many times too
/// long, and may have stalled as well. By then it adds little to the waste.
const STALLED: f64 = 16.0;

pub(super) struct Supervised;

impl Strategy for Supervised {
    fn decide(
        &self,
        policy: &mut FinishTime,
        job: &Job,
        worker: &Worker,
        pace: &mut Pace,
    ) -> Decision {
        let (slots, own) = (f64::from(worker.slots), &pace.estimate);
        let Some(rate) = policy.estimator.rate(own) else {
            return opening(policy, job, worker, pace);
        };
        let (request, trip_s) =
            (Request::new(&policy.estimator, job, own, rate), worker.round_trip_s);
        let request = Request {
            // Waiting for this chunk counts as a backlog too.
            backlog: request.backlog.max(rate * trip_s),
            cost_s: request.cost_s + trip_s,
            // In two round trips the next chunk can arrive, even if this one turns out short.
            least_s: request.least_s.max(2.0 * trip_s),
            part: if worker.slots > 1 { FRONT_END_PART } else { request.part },
            rate,
        };
        let (capacity, unmeasured) =
            (request.capacity(&policy.estimator, job), policy.estimator.unmeasured_part(own));
        // Each worker that is not measured yet will want as much, and may be a round trip from needing it.
        let share = capacity - request.backlog;
        let fair_share = share - (capacity - rate * trip_s) * unmeasured;
        if own.held() >= worker.slots.into() && fair_share < slots / 2.0 {
            return Decision::REFUSE;
        }
        // A copy makes up for a slow worker as soon as a faster one is free, and rests on no guess.
        let is_insured = policy.copies && job.may_copy;
        let size = policy.size(job, worker, pace, &request, [share, fair_share]);
        let size = size.filter(|_| is_insured || !policy.is_too_slow(job, pace, share / slots));
        size.map_or(Decision::REFUSE, |size| Decision::new(size.max(slots) as u64))
    }

    fn copy_gain(
        &self,
        policy: &FinishTime,
        job: &Job,
        idle: (&Worker, &Pace),
        holder: (&Worker, &Pace),
        lease: &Lease,
    ) -> Option<f64> {
        // Several tasks are recalled instead: a copy would cancel those that are done and not reported.
        if lease.size > 1 || idle.1.estimate.held() >= idle.0.slots.into() {
            return None;
        }
        let race = policy.race(job, idle, holder, lease)?;
        // A worker that copies is lost to tasks that have not started, unless it is done before the
        // holder could even answer.
        let has_better_use = job.remaining + job.expected > 0;
        if has_better_use && race.delay_s + race.copy_s > holder.0.round_trip_s {
            return None;
        }
        // One copy insures against a stall. That it runs long too says that the task is long, and
        // then only a faster worker can gain.
        let is_long = holder.1.is_copying && race.speedup < SLOWER;
        Some(race.left_s - race.copy_s * if is_long { STALLED } else { SLOWER } - race.delay_s)
    }
}

/// A chunk before anything is measured. A core starts on one task, so that tasks start in their order.
/// Its even share follows as a second chunk, which is taken back if that task outlasts a request.
fn opening(policy: &FinishTime, job: &Job, worker: &Worker, pace: &Pace) -> Decision {
    let held = pace.estimate.held();
    if held == 0 && !worker.is_pooled() {
        return Decision::new(1);
    }
    let each = (job.tasks as f64 / policy.estimator.slots()).min(LARGEST_OPENING);
    let share = round_up(each * f64::from(worker.slots));
    Decision::new(if worker.is_pooled() { share } else { share.saturating_sub(held) })
}
