//! The state of one replicated job while it runs.

use super::strategy::Strategy;
use crate::error::{Error, finite, require};

/// Storage for one subtask of a [`Race`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SubtaskSlot {
    is_kept: bool,
}

/// An order to start a copy, on a node that runs no other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Start {
    /// Of which subtask, counted from 0. Copies of a subtask use the same random stream.
    pub subtask: u32,
    /// Which copy of it, counted from 0.
    pub copy: u64,
}

/// What to do with a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Keep it, and abort the other copies of its subtask.
    Kept,
    /// Keep it, and abort everything: the job is done.
    Done,
    /// Drop it: another copy won, or the job was done already.
    Late,
}

/// Tells its caller which copies to start and when, and which results count.
///
/// ```
/// use gridsched_kernel::replica::{Outcome, Race, Strategy, SubtaskSlot};
///
/// let mut slots = [SubtaskSlot::default(); 3];
/// let mut race = Race::new(Strategy::default().with_subtasks(3), 2, 0.0, &mut slots)?;
/// assert_eq!(core::iter::from_fn(|| race.next_start(0.0)).count(), 3);
/// assert_eq!(race.complete(2)?, Outcome::Kept);
/// assert_eq!(race.complete(0)?, Outcome::Done);
/// assert_eq!(race.complete(1)?, Outcome::Late);
/// assert!(race.winners().eq([0, 2]));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug)]
pub struct Race<'s> {
    strategy: Strategy,
    slots: &'s mut [SubtaskSlot],
    missing: u32,
    late_at: f64,
    /// Copies start round by round, so that scarce nodes go to first copies first.
    next: Start,
}

impl<'s> Race<'s> {
    /// A job that begins at `now` and needs `needed` results, with a slot for each subtask started.
    ///
    /// # Errors
    /// `OutOfRange` as for [`Strategy::subtasks_for`], or if `now` is not finite; `TooFewSlots`.
    pub fn new(
        strategy: Strategy,
        needed: u32,
        now: f64,
        slots: &'s mut [SubtaskSlot],
    ) -> Result<Self, Error> {
        let late_at = finite("now", now)? + strategy.delay_s;
        let (need, have) = (strategy.subtasks_for(needed)?, slots.len() as u32);
        let slots = slots.get_mut(..need as usize).ok_or(Error::TooFewSlots { need, have })?;
        slots.fill(SubtaskSlot::default());
        Ok(Self { strategy, slots, missing: needed, late_at, next: Start { subtask: 0, copy: 0 } })
    }

    /// The next copy that is due at `now`. Ask whenever a node is free, and at [`wake_at`](Self::wake_at).
    pub fn next_start(&mut self, now: f64) -> Option<Start> {
        while self.has_more() && (!self.next_is_late() || now >= self.late_at) {
            let start = self.next;
            self.next.subtask += 1;
            if self.next.subtask as usize == self.slots.len() {
                self.next = Start { subtask: 0, copy: start.copy + 1 };
            }
            if !self.slots[start.subtask as usize].is_kept {
                return Some(start);
            }
        }
        None
    }

    /// When the late copies fall due, if any may still start.
    pub fn wake_at(&self) -> Option<f64> {
        (self.has_more() && self.strategy.late_copies > 0).then_some(self.late_at)
    }

    /// Reports a result of `subtask`.
    ///
    /// # Errors
    /// `OutOfRange` if the job has no such subtask.
    pub fn complete(&mut self, subtask: u32) -> Result<Outcome, Error> {
        require((subtask as usize) < self.slots.len(), "subtask", subtask.into())?;
        let slot = &mut self.slots[subtask as usize];
        if slot.is_kept || self.missing == 0 {
            return Ok(Outcome::Late);
        }
        slot.is_kept = true;
        self.missing -= 1;
        Ok(if self.missing == 0 { Outcome::Done } else { Outcome::Kept })
    }

    /// The subtasks whose results were kept, in rising order. Running just these again repeats
    /// the job's result (section 5.1).
    pub fn winners(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&*self.slots).filter(|(_, slot)| slot.is_kept).map(|(subtask, _)| subtask)
    }

    fn has_more(&self) -> bool {
        let rounds = u64::from(self.strategy.copies) + u64::from(self.strategy.late_copies);
        self.missing > 0 && self.next.copy < rounds
    }

    fn next_is_late(&self) -> bool {
        self.next.copy >= self.strategy.copies.into()
    }
}
