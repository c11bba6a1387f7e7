//! Attempts at tasks, from the order to start one to its outcome.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::resources::Claim;
use crate::control::coordinator::Attempt;
use crate::control::coordinator::context::TimerKey;

/// An attempt whose outcome is not known yet.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LiveAttempt {
    pub(crate) number: u32,
    pub(crate) worker: u32,
    /// When it began to run or, until that is reported, when it was told to start.
    pub(crate) since: f64,
    pub(crate) timeout: Option<TimerKey>,
    has_started: bool,
    /// Its resources, until it exits.
    claim: Option<Claim>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Attempts {
    /// By task.
    live: Vec<Vec<LiveAttempt>>,
    made: Vec<u32>,
    /// The task and the number of each live attempt that has exited.
    exited: BTreeSet<(u32, u32)>,
}

impl Attempts {
    pub(super) fn add_task(&mut self) {
        self.live.push(Vec::new());
        self.made.push(0);
    }

    /// How many attempts at `task` have been made.
    pub(crate) fn made(&self, task: u32) -> u32 {
        self.made[task as usize]
    }

    /// Counts attempts that were made before a restart.
    pub(crate) fn count(&mut self, task: u32, attempts: u32) {
        self.made[task as usize] = self.made(task).saturating_add(attempts);
    }

    /// The live attempts at `task`, oldest first.
    pub(crate) fn at(&self, task: u32) -> &[LiveAttempt] {
        &self.live[task as usize]
    }

    pub(crate) fn get(&self, attempt: Attempt) -> Option<LiveAttempt> {
        self.at(attempt.task).iter().find(|it| it.number == attempt.number).copied()
    }

    fn get_mut(&mut self, attempt: Attempt) -> Option<&mut LiveAttempt> {
        self.live[attempt.task as usize].iter_mut().find(|it| it.number == attempt.number)
    }

    /// Returns the new attempt's number.
    pub(super) fn begin(&mut self, task: u32, worker: u32, claim: Claim, since: f64) -> u32 {
        let (number, claim) = (self.made(task), Some(claim));
        self.count(task, 1);
        let live = LiveAttempt { number, worker, since, timeout: None, has_started: false, claim };
        self.live[task as usize].push(live);
        number
    }

    /// Marks an attempt as started, and returns its worker. `None` if it had started or is over.
    pub(crate) fn note_started(&mut self, attempt: Attempt, now: f64) -> Option<u32> {
        let live = self.get_mut(attempt).filter(|live| !live.has_started)?;
        (live.has_started, live.since) = (true, now);
        Some(live.worker)
    }

    pub(crate) fn set_timeout(&mut self, attempt: Attempt, timer: TimerKey) {
        self.get_mut(attempt).into_iter().for_each(|live| live.timeout = Some(timer));
    }

    /// Marks an attempt as exited, and returns its worker and the resources to free. `None` if it
    /// had exited or is over.
    pub(super) fn exit(&mut self, attempt: Attempt) -> Option<(u32, Claim)> {
        let live = self.get_mut(attempt)?;
        let held = (live.worker, live.claim.take()?);
        self.exited.insert((attempt.task, attempt.number));
        Some(held)
    }

    /// Forgets an attempt. Also returns the resources to free, if it still held them.
    pub(super) fn remove(&mut self, attempt: Attempt) -> Option<(LiveAttempt, Option<Claim>)> {
        let all = &mut self.live[attempt.task as usize];
        let live = all.remove(all.iter().position(|it| it.number == attempt.number)?);
        if all.is_empty() {
            *all = Vec::new();
        }
        self.exited.remove(&(attempt.task, attempt.number));
        Some((live, live.claim))
    }

    /// The attempts that have exited and not been reported on, each with its task.
    pub(crate) fn exited(&self) -> impl Iterator<Item = (u32, LiveAttempt)> {
        self.exited.iter().flat_map(|&(task, number)| {
            self.at(task).iter().filter(move |it| it.number == number).map(move |&it| (task, it))
        })
    }

    /// Gives each attempt its worker's new number, and calls `on_claim` with the task, that worker
    /// and what it holds there.
    pub(super) fn renumber(
        &mut self,
        new_number: impl Fn(u32) -> u32,
        mut on_claim: impl FnMut(u32, u32, Claim),
    ) {
        for (task, attempts) in (0..).zip(&mut self.live) {
            for live in attempts {
                live.worker = new_number(live.worker);
                live.claim.into_iter().for_each(|claim| on_claim(task, live.worker, claim));
            }
        }
    }
}
