//! Leases that run too long: the caller's deadlines and the policy's reviews.

use super::{LeaseSlot, Scheduler, WorkerSlot};
use crate::chunk::{Lease, LeaseId, Outcome, Policy, Verdict};
use crate::error::{Error, finite};

impl<P, W, L> Scheduler<P, W, L>
where
    P: Policy,
    W: AsRef<[WorkerSlot<P::Memory>]> + AsMut<[WorkerSlot<P::Memory>]>,
    L: AsRef<[LeaseSlot]> + AsMut<[LeaseSlot]>,
{
    /// Makes a lease expire at `expires_at`, in place of the timeout or an earlier renewal. The
    /// policy may still expire it sooner.
    ///
    /// # Errors
    /// `StaleLease`.
    pub fn renew(&mut self, id: LeaseId, expires_at: f64) -> Result<(), Error> {
        self.ledger.running(id)?;
        self.ledger.set_expiry(id, finite("expires_at", expires_at)?);
        Ok(())
    }

    /// When a lease may next expire, which is when to call [`expire`](Self::expire).
    pub fn wake_at(&self) -> Option<f64> {
        self.ledger.timed(0).map(LeaseSlot::due_at).filter(|&at| at < f64::MAX)
    }

    /// Fails one lease whose time is up or that the policy gives up on, and returns it. Call until
    /// there is none. No lease expires in any other call.
    ///
    /// **Tasks can run twice after this.** The worker may only be slow, and go on with the tasks
    /// while they go out again. Its report is then refused, so each task still counts once. If a
    /// task has side effects, see [`Options::at_most_once`](super::Options::at_most_once).
    ///
    /// # Errors
    /// `OutOfRange` if the time is not finite.
    pub fn expire(&mut self, now: f64) -> Result<Option<Lease>, Error> {
        self.advance(now)?;
        while let Some(expired) = self.review_next() {
            if expired.is_some() {
                return Ok(expired);
            }
        }
        Ok(None)
    }

    /// Looks at the lease that is due first, if any is due. Returns that lease if it has expired.
    #[inline]
    pub(crate) fn review_next(&mut self) -> Option<Option<Lease>> {
        let due = self.ledger.timed(0).filter(|slot| slot.due_at() <= self.job.now)?;
        let lease = due.lease;
        let verdict = if due.expires_at <= self.job.now {
            Verdict::Expire
        } else if self.options.at_most_once {
            Verdict::ReviewAt(f64::INFINITY)
        } else {
            let slot = &mut self.workers.as_mut()[lease.worker.0 as usize];
            slot.enter_job(self.job_number);
            self.policy.review(&self.job, &slot.worker, &mut slot.memory, &lease)
        };
        match verdict {
            Verdict::ReviewAt(at) => self.schedule_review(lease.id, at),
            Verdict::Expire => self.withdraw(&lease, Outcome::Failed),
        }
        Some((verdict == Verdict::Expire).then_some(lease))
    }

    /// A time that is not in the future cancels the review, or `expire` would loop for ever.
    pub(super) fn schedule_review(&mut self, id: LeaseId, at: f64) {
        self.ledger.set_review(id, if at > self.job.now { at } else { f64::INFINITY });
    }
}
