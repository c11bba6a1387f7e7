//! Running the same tasks on several workers, where the first result wins.

use super::{LeaseSlot, Scheduler, WorkerSlot};
use crate::Error;
use crate::chunk::{Ability, Lease, LeaseId, Policy, WorkerId};

/// How many leases one search looks at. The next search resumes where it stopped.
const SEARCH_WIDTH: usize = 16;
/// A search makes no copy of tasks that already have this many leases.
const MOST_HOLDERS: usize = 3;

impl<P, W, L> Scheduler<P, W, L>
where
    P: Policy,
    W: AsRef<[WorkerSlot<P::Memory>]> + AsMut<[WorkerSlot<P::Memory>]>,
    L: AsRef<[LeaseSlot]> + AsMut<[LeaseSlot]>,
{
    /// For a worker that was told to wait: grants a copy of a running lease, if the policy expects
    /// the copy to finish first. Under [`at_most_once`](super::Options::at_most_once) there is
    /// none.
    ///
    /// One call looks at 16 leases, and successive calls go round all of them.
    ///
    /// # Errors
    /// `UnknownWorker`.
    pub fn request_copy(&mut self, now: f64, worker: WorkerId) -> Result<Option<Lease>, Error> {
        self.request_copy_among(now, worker, |_| true)
    }

    /// Like `request_copy`, for the leases that `is_eligible` picks.
    #[inline]
    pub(crate) fn request_copy_among(
        &mut self,
        now: f64,
        worker: WorkerId,
        is_eligible: impl Fn(&Lease) -> bool,
    ) -> Result<Option<Lease>, Error> {
        self.present(worker)?;
        self.advance(now)?;
        if self.options.at_most_once || self.ledger.spare_slot().is_err() {
            return Ok(None);
        }
        let (count, mut best) = (self.ledger.timed_count(), (0.0, None));
        for _ in 0..count.min(SEARCH_WIDTH) {
            self.copy_cursor = if self.copy_cursor + 1 < count { self.copy_cursor + 1 } else { 0 };
            let Some(slot) = self.ledger.timed(self.copy_cursor) else { break };
            let gain = self.copy_gain(worker, slot.lease);
            if gain > best.0 && is_eligible(&slot.lease) {
                best = (gain, Some(slot.lease.id));
            }
        }
        best.1.map(|id| self.duplicate(now, id, worker)).transpose()
    }

    /// Gives `worker` a lease on the same tasks as the lease `id`. The first to complete ends both.
    ///
    /// # Errors
    /// `StaleLease`, `UnknownWorker` or `TooFewSlots`.
    pub fn duplicate(&mut self, now: f64, id: LeaseId, worker: WorkerId) -> Result<Lease, Error> {
        let original = self.ledger.running(id)?;
        self.present(worker)?;
        let lease_slot = self.ledger.spare_slot()?;
        self.advance(now)?;
        self.ledger.take_copy(lease_slot, id);
        let has_clock = self.workers.as_ref()[worker.0 as usize].worker.ability >= Ability::Clock;
        let budget_s = if has_clock { original.budget_s } else { f64::INFINITY };
        Ok(self.open(lease_slot, worker, original.tasks(), original.stage, budget_s))
    }

    /// The other leases on the same tasks as `id`. Ask before completing it, to know whom to stop.
    pub fn copies(&self, id: LeaseId) -> impl Iterator<Item = Lease> {
        let next = |lease: &Lease| self.ledger.next_copy(lease.id);
        core::iter::successors(self.ledger.running(id).ok(), next)
            .skip(1)
            .take_while(move |copy| copy.id != id)
    }

    /// The gain from a copy on `idle`, over the best current holder of the tasks of `lease`.
    fn copy_gain(&self, idle: WorkerId, lease: Lease) -> f64 {
        let view = |id: WorkerId| {
            let slot = &self.workers.as_ref()[id.0 as usize];
            (&slot.worker, &slot.memory)
        };
        let mut least = f64::INFINITY;
        for (holders, held) in (1..).zip(core::iter::once(lease).chain(self.copies(lease.id))) {
            let gain = self.policy.copy_gain(&self.job, view(idle), view(held.worker), &held);
            if gain.is_nan() || gain <= 0.0 || held.worker == idle || holders == MOST_HOLDERS {
                return 0.0;
            }
            least = least.min(gain);
        }
        least
    }
}
