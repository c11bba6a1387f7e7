//! The state of one supervised worker, and when to recall its tasks next.
//!
//! ```text
//! Idle --a lease--> Running --a recall--> Recalled --its answer--> Answered
//!                      ^                     ^                        |
//!                      |                     +------- a recall -------+
//!                      +------------------------ a lease -------------+
//! ```
//!
//! A worker whose last lease ends is `Idle` again, from any state.

use super::trips::Trip;
use crate::chunk::{Job, Lease, LeaseId, Outlook, Progress, Worker};

/// A worker is asked for a progress report once its death would lose this fraction of the job.
const AT_RISK: f64 = 0.01;
/// Progress reports are at least this many round trips apart, or they would cost more than they
/// save.
const SAVE_TRIPS: f64 = 20.0;
/// After an answer, a worker is not recalled for this fraction of the time since the last chunk. So
/// the number of recalls during a long task grows only with the logarithm of its length.
const BACKOFF: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Idle,
    Running,
    Recalled,
    /// The earliest times of the next recall: on behalf of idle workers, and as a routine check.
    Answered {
        for_idle_at: f64,
        for_check_at: f64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Asks only when it has run out, so its next chunk must be sent unasked.
    Core,
    AsksEarly,
    FrontEnd,
}

#[derive(Debug)]
pub(super) struct Watch {
    state: State,
    kind: Kind,
    slots: u32,
    pub(super) trip: Trip,
    /// How many tasks the worker holds. Counting stops once that exceeds its slots.
    held: u64,
    has_done_a_task: bool,
    granted_at: f64,
    heard_at: f64,
    recalled_at: Option<f64>,
    /// The last lease that it got while idle, which therefore did not queue.
    unqueued: Option<LeaseId>,
}

impl Watch {
    pub(super) fn new(worker: &Worker) -> Self {
        Self {
            state: State::Idle,
            kind: if worker.asks_early { Kind::AsksEarly } else { Kind::Core },
            slots: worker.slots,
            trip: Trip::Guessed(0.0),
            held: 0,
            has_done_a_task: false,
            granted_at: 0.0,
            heard_at: 0.0,
            recalled_at: None,
            unqueued: None,
        }
    }

    pub(super) fn mark_front_end(&mut self) {
        self.kind = Kind::FrontEnd;
    }

    pub(super) fn granted(&mut self, lease: &Lease) {
        self.granted_at = lease.granted_at;
        if self.state == State::Idle {
            (self.unqueued, self.heard_at) = (Some(lease.id), lease.granted_at);
        }
        if self.state != State::Recalled {
            self.state = State::Running;
        }
    }

    /// Notes the leases that it holds now.
    pub(super) fn holds(&mut self, leases: impl Iterator<Item = Lease>) {
        self.held = leases.take((self.slots as usize).saturating_add(1)).map(|it| it.size).sum();
        if self.held == 0 {
            self.state = State::Idle;
        }
    }

    /// Notes a report, which may answer a recall. `quiet_s` is the time since any worker last got a
    /// chunk.
    pub(super) fn heard(&mut self, now: f64, has_done_a_task: bool, answers: bool, quiet_s: f64) {
        self.has_done_a_task |= has_done_a_task;
        self.heard_at = now;
        if answers && self.is_recalled() {
            let [for_idle_at, for_check_at] = [quiet_s, now - self.granted_at]
                .map(|age_s| now + self.trip.seconds().max(BACKOFF * age_s));
            self.state = State::Answered { for_idle_at, for_check_at };
        }
    }

    /// Marks the worker as recalled, and returns when the timeout starts: the older its chunk, the
    /// later, since more work would be lost. Returns `None` if it was already recalled at this
    /// instant, which with zero latency would otherwise loop for ever.
    pub(super) fn recall(&mut self, now: f64) -> Option<f64> {
        (self.recalled_at.replace(now) != Some(now)).then(|| {
            self.state = State::Recalled;
            now + (now - self.granted_at) / 2.0
        })
    }

    /// The round trip that a report shows, if any.
    pub(super) fn trip_in(&self, now: f64, lease: &Lease, progress: Progress) -> Option<f64> {
        let is_over = progress.done == progress.keep;
        let unqueued_s = progress.busy_s.filter(|_| is_over && self.unqueued == Some(lease.id));
        match progress.held_s.or(unqueued_s) {
            Some(held_s) => Some(now - lease.granted_at - held_s),
            None => self.recalled_at.filter(|_| self.is_recalled() && !is_over).map(|at| now - at),
        }
    }

    /// When the next routine check is due, and when to recall on behalf of idle workers. `None` if
    /// the worker has nothing to give back, or a recall is pending. Before its first result, a
    /// check is due `first_check_s` after the grant.
    pub(super) fn due_times(
        &self,
        job: &Job,
        outlook: impl FnOnce() -> Option<Outlook>,
        first_check_s: f64,
    ) -> Option<[f64; 2]> {
        // Only a front-end can hold a single task without running it.
        let (trip_s, is_front_end) = (self.trip.seconds(), self.is_front_end());
        if matches!(self.state, State::Idle | State::Recalled) || self.held == 1 && !is_front_end {
            return None;
        }
        let outlook = outlook();
        let check_at = match outlook.filter(|_| self.has_done_a_task) {
            Some(outlook) => {
                let at_risk_s = (AT_RISK * job.tasks as f64).max(1.0) / outlook.rate;
                let save_at =
                    self.heard_at + at_risk_s.max(SAVE_TRIPS * (trip_s + outlook.overhead_s));
                let is_worth_saving = !is_front_end && save_at < outlook.free_at;
                if is_worth_saving { save_at } else { outlook.late_at + trip_s }
            }
            None => self.granted_at + first_check_s,
        };
        let finish_at = outlook.map_or(check_at, |outlook| outlook.free_at + trip_s);
        Some(match self.state {
            // A front-end that has been late once may hold far more than its share.
            State::Answered { for_idle_at, for_check_at } if is_front_end => {
                [for_check_at, outlook.map_or(for_idle_at, |_| finish_at.max(for_idle_at))]
            }
            State::Answered { for_idle_at, for_check_at } => {
                [check_at.max(for_check_at), finish_at.max(for_idle_at)]
            }
            _ => [check_at, finish_at],
        })
    }

    pub(super) fn is_front_end(&self) -> bool {
        self.kind == Kind::FrontEnd
    }

    pub(super) fn has_many_slots(&self) -> bool {
        self.slots > 1
    }

    pub(super) fn is_recalled(&self) -> bool {
        self.state == State::Recalled
    }

    pub(super) fn is_left_alone(&self, now: f64) -> bool {
        matches!(self.state, State::Answered { for_idle_at, .. } if now <= for_idle_at)
    }

    pub(super) fn has_done_a_task(&self) -> bool {
        self.has_done_a_task
    }

    pub(super) fn has_unstarted(&self) -> bool {
        self.held > self.slots.into()
    }

    /// Whether it has work, and will not ask for more before that is done.
    pub(super) fn is_busy_core(&self) -> bool {
        self.kind == Kind::Core && self.state != State::Idle
    }

    /// Whether it holds only its first task, and has never been recalled.
    pub(super) fn is_on_first_task(&self) -> bool {
        self.held == 1 && !self.has_done_a_task && self.recalled_at.is_none()
    }

    pub(super) fn task_s(&self, outlook: Outlook) -> f64 {
        f64::from(self.slots) / outlook.rate
    }
}
