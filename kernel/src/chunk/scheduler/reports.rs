//! Reports on leases, whole or in part.

use core::ops::Range;

use super::{LeaseSlot, Scheduler, WorkerSlot};
use crate::chunk::{Lease, LeaseId, Outcome, Policy, Progress};
use crate::error::{Error, non_negative, require};

impl<P, W, L> Scheduler<P, W, L>
where
    P: Policy,
    W: AsRef<[WorkerSlot<P::Memory>]> + AsMut<[WorkerSlot<P::Memory>]>,
    L: AsRef<[LeaseSlot]> + AsMut<[LeaseSlot]>,
{
    /// Counts a lease's tasks as done, ends any copies of it, and returns it.
    ///
    /// The worker is timed from the grant or from its previous report, whichever is later. A chunk
    /// that took no time on this clock leaves its rate as it was.
    ///
    /// # Errors
    /// `StaleLease` if the report is late or repeated: its result must not be counted.
    #[inline]
    pub fn complete(&mut self, now: f64, id: LeaseId) -> Result<Lease, Error> {
        self.finish(now, self.ledger.running(id)?, None)
    }

    /// Like [`complete`](Self::complete), with the seconds that the worker says it computed for.
    /// AWF, AWF-B, AWF-C and AF measure by these, and finish-time sizing learns from the difference
    /// what a request costs.
    ///
    /// # Errors
    /// Also `OutOfRange` if `busy_s` is negative or not finite.
    #[inline]
    pub fn complete_timed(&mut self, now: f64, id: LeaseId, busy_s: f64) -> Result<Lease, Error> {
        let busy_s = non_negative("busy_s", busy_s)?;
        self.finish(now, self.ledger.running(id)?, Some(busy_s))
    }

    /// Takes in a report that may cover only the first tasks of a lease, and returns the tasks that
    /// now count as done. Tasks that the worker does not keep are requeued.
    ///
    /// Copies of the lease end, unless the report changes nothing or gives everything back.
    ///
    /// # Errors
    /// `StaleLease`; `OutOfRange` for more tasks done than are kept or held, or a time that is
    /// negative or not finite; `TooFewSlots` if the lease goes on and no slot can take the rest.
    #[cfg_attr(feature = "alloc", inline(always))]
    #[cfg_attr(not(feature = "alloc"), inline)]
    pub fn report(
        &mut self,
        now: f64,
        id: LeaseId,
        progress: Progress,
    ) -> Result<Range<u64>, Error> {
        let lease = self.ledger.running(id)?;
        let counted = self.ledger.slot(id).counted;
        let held = counted + lease.size;
        require(progress.done <= progress.keep.min(held), "done", progress.done as f64)?;
        progress.check_times()?;
        let done = progress.done.saturating_sub(counted);
        let keep = progress.keep.clamp(counted, held) - counted;
        if done == lease.size {
            self.finish(now, lease, progress.busy_s)?;
        } else if progress.done < counted {
            // A later report has overtaken this one.
            self.advance(now)?;
        } else {
            self.shorten(now, lease, done, keep, progress.busy_s)?;
        }
        Ok(lease.first..lease.first + done)
    }

    #[cfg_attr(feature = "alloc", inline(always))]
    #[cfg_attr(not(feature = "alloc"), inline)]
    fn finish(&mut self, now: f64, lease: Lease, busy_s: Option<f64>) -> Result<Lease, Error> {
        let id = lease.id;
        self.advance(now)?;
        self.cancel_copies(id);
        self.close(&lease, false);
        let busy_s = busy_s.map(|total_s| (total_s - self.ledger.slot(id).counted_s).max(0.0));
        let is_first = self.ledger.slot(id).counted == 0;
        self.count(&lease, busy_s, [is_first, true]);
        Ok(lease)
    }

    /// Counts the first `done` tasks of `lease`, and takes back those after the first `keep`.
    fn shorten(
        &mut self,
        now: f64,
        lease: Lease,
        done: u64,
        keep: u64,
        busy_s: Option<f64>,
    ) -> Result<(), Error> {
        let (id, is_over) = (lease.id, done == keep);
        if !is_over && keep < lease.size {
            self.ledger.spare_slot()?;
        }
        self.advance(now)?;
        if keep == 0 && self.ledger.next_copy(id).is_some() {
            self.withdraw(&lease, Outcome::Cancelled);
            return Ok(());
        }
        if keep - done < lease.size {
            self.cancel_copies(id);
        }
        let slot = self.ledger.slot(id);
        let busy_s = busy_s.map(|total_s| (total_s - slot.counted_s).max(0.0)).filter(|_| done > 0);
        (slot.lease.first, slot.lease.size) = (lease.first + done, keep - done);
        let is_first = slot.counted == 0;
        slot.counted += done;
        slot.counted_s += busy_s.unwrap_or(0.0);
        if is_over {
            self.close(&lease, false);
        }
        if done > 0 {
            self.count(&Lease { size: done, ..lease }, busy_s, [is_first, is_over]);
        }
        if keep < lease.size {
            let rest = Lease { first: lease.first + keep, size: lease.size - keep, ..lease };
            self.ledger.give_back(rest.tasks());
            self.job.remaining += rest.size;
            self.tell_ended(&rest, Outcome::Cancelled);
        }
        Ok(())
    }

    #[inline]
    fn cancel_copies(&mut self, id: LeaseId) {
        while let Some(copy) = self.ledger.next_copy(id) {
            self.withdraw(&copy, Outcome::Cancelled);
        }
    }

    /// Counts the tasks of `part` as done. Unless `is_last`, the worker has since started another
    /// task, so only `busy_s` tells when these ended.
    #[cfg_attr(feature = "alloc", inline(always))]
    #[cfg_attr(not(feature = "alloc"), inline)]
    fn count(&mut self, part: &Lease, busy_s: Option<f64>, [is_first, is_last]: [bool; 2]) {
        self.job.unfinished -= part.size;
        let slot = &mut self.workers.as_mut()[part.worker.0 as usize];
        let since = part.granted_at.max(slot.last_report_at);
        slot.last_report_at = match busy_s {
            Some(busy_s) if !is_last => self.job.now.min(since + busy_s),
            _ => self.job.now,
        };
        let interval_s = slot.last_report_at - since;
        let old_rate = slot.worker.rate.average();
        if slot.worker.rate.record(part.size, interval_s).is_ok() {
            self.job.replace_rate(old_rate, slot.worker.rate.average());
            if !core::mem::replace(&mut self.has_timed_a_chunk, true) {
                self.ledger.review_untimed(self.job.now);
            }
        }
        let busy_s = busy_s.unwrap_or(interval_s);
        self.tell_ended(part, Outcome::Completed { interval_s, busy_s, is_first, is_last });
    }
}
