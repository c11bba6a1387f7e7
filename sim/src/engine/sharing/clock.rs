//! A virtual clock for members that are all served at one rate.

use crate::engine::queue::{Handle, Queue};

/// A change of rate touches none of the members. The clock has one entry in an outer queue, for the
/// member that finishes first. Times are those of that queue, which may be another clock's.
#[derive(Debug, Clone, Default)]
pub(super) struct Clock {
    /// By the reading at which they finish.
    pub(super) members: Queue<u32>,
    /// The reading: what a member that was always there has been served by `since`.
    served: f64,
    since: f64,
    rate: f64,
    due: Option<Handle>,
    /// The member's finish that `due` was worked out for.
    due_for: f64,
}

impl Clock {
    pub(super) fn served_by(&self, now: f64) -> f64 {
        self.served + (now - self.since) * self.rate
    }

    /// Sets an idle clock back to 0, where readings are most precise.
    pub(super) fn reset(&mut self) {
        (self.served, self.rate) = (0.0, 0.0);
    }

    /// Sets the rate from `now` on, and has `item` come due when the first member finishes.
    pub(super) fn run<T: Copy>(&mut self, now: f64, rate: f64, item: T, outer: &mut Queue<T>) {
        let first_finish = self.members.next_time();
        if self.due.is_some() && rate == self.rate && first_finish == self.due_for {
            return;
        }
        (self.served, self.since, self.rate) = (self.served_by(now), now, rate);
        self.disarm(outer);
        let wait = (first_finish - self.served).max(0.0) / rate;
        self.due = (rate > 0.0).then(|| outer.push(now + wait, item));
        self.due_for = first_finish;
    }

    /// Keeps the present reading until the next [`run`](Self::run), whatever queue that is in.
    pub(super) fn stop<T: Copy>(&mut self, now: f64, outer: &mut Queue<T>) {
        (self.served, self.rate) = (self.served_by(now), 0.0);
        self.disarm(outer);
    }

    /// Withdraws the entry in the outer queue.
    pub(super) fn disarm<T: Copy>(&mut self, outer: &mut Queue<T>) {
        self.due.take().and_then(|due| outer.cancel(due));
    }

    /// Takes out the member that the clock came due for, and returns it.
    pub(super) fn finish_first<T: Copy>(&mut self, now: f64, item: T, outer: &mut Queue<T>) -> u32 {
        let (finish, member) = self.members.pop().expect("a clock that is due has a member");
        (self.served, self.since) = (self.served_by(now).max(finish), now);
        // Members that finish together need no solving in between.
        self.due_for = self.members.next_time();
        self.due = (self.due_for <= self.served).then(|| outer.push(now, item));
        member
    }
}
