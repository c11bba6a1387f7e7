//! How far a plan has run, and which of its tasks may move.

use super::problem::MAX_SECONDS;
use super::{Placement, Problem, Scratch};
use crate::error::{Error, require};

/// Where a task stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not started.
    #[default]
    Waiting,
    /// It runs, and is never moved. Its placement ends when it is expected to.
    Running,
    /// It has ended, and its output is on the processor of its placement.
    Finished,
    /// It must run again: it failed, or its output was lost and is still needed.
    Failed,
    /// It cannot run for now. It keeps its placement, but no time is set aside for it, nor for
    /// the waiting and failed tasks that depend on it.
    Blocked,
}

/// Which tasks may change processor. Failed tasks always may, and so may tasks that wait for a
/// processor that they can no longer use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Only those. Their descendants get new times on the processors that they have.
    Task,
    /// Those and their descendants.
    #[default]
    Descendants,
    /// Every task that has not started.
    Unfinished,
}

/// The state from which [`replan`](super::replan) starts.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The time. No task that is planned anew starts earlier.
    pub now: f64,
    /// Where each task stands.
    pub status: &'a [Status],
    /// Which tasks may move.
    pub scope: Scope,
    /// When each processor can start a task: infinity if it is dead. Empty means all of them now.
    /// With [`Needs`](super::Needs), a host is available once all its live processors are.
    pub available_at: &'a [f64],
    /// Pairs of a task and a processor that it must not run on, sorted. With needs, a pair bars
    /// the whole host.
    pub barred: &'a [(u32, u32)],
}

/// What planning may do with a task. These are kept in scratch memory.
pub(super) mod role {
    /// Left out of the plan.
    pub(in super::super) const BLOCKED: u32 = 0;
    /// Keeps its processor and its times.
    pub(in super::super) const KEPT: u32 = 1;
    /// Keeps its processor, and gets new times.
    pub(in super::super) const PINNED: u32 = 2;
    /// May go anywhere.
    pub(in super::super) const FREE: u32 = 3;
}

impl<'a> Progress<'a> {
    /// The state at `now`, with the default scope, all processors available and nothing barred.
    pub fn new(now: f64, status: &'a [Status]) -> Self {
        Self { now, status, scope: Scope::default(), available_at: &[], barred: &[] }
    }

    #[inline]
    pub(super) fn free_from(&self, processor: usize) -> f64 {
        self.available_at.get(processor).map_or(self.now, |time| time.max(self.now))
    }

    pub(super) fn is_live(&self, processor: u32) -> bool {
        self.free_from(processor as usize).is_finite()
    }

    pub(super) fn check(&self, problem: &Problem, schedule: &[Placement]) -> Result<(), Error> {
        let time = |name, time| require((0.0..MAX_SECONDS).contains(&time), name, time);
        let known = |p: u32| require((p as usize) < problem.processors(), "processor", p.into());
        time("now", self.now)?;
        problem.per_task("statuses", self.status.len())?;
        let listed = self.available_at.len();
        require(listed == 0 || listed == problem.processors(), "availabilities", listed as f64)?;
        for &available_at in self.available_at.iter().filter(|&&at| at != f64::INFINITY) {
            time("available_at", available_at)?;
        }
        require(self.barred.is_sorted(), "the order of barred pairs", self.barred.len() as f64)?;
        self.barred.iter().try_for_each(|pair| known(pair.1).map(drop))?;
        for placement in schedule {
            known(placement.processor)?;
            time("start", placement.start)?;
            time("end", placement.end)?;
            require(placement.start <= placement.end, "end", placement.end)?;
        }
        Ok(())
    }
}

/// The plan that is being mended, in the board's terms: with needs, by host.
#[derive(Clone, Copy)]
pub(super) struct Past<'s> {
    /// With needs, `available_at` is by host, and `barred` still by processor.
    pub(super) progress: Progress<'s>,
    schedule: &'s [Placement],
    /// Empty, unless processors must be turned into hosts.
    host_of: &'s [u32],
}

impl<'s> Past<'s> {
    pub(super) fn new(
        problem: &Problem<'s>,
        progress: &Progress<'s>,
        schedule: &'s [Placement],
        scratch: &mut Scratch<'s>,
    ) -> Result<Self, Error> {
        let Some(hosts) = problem.network.hosts.filter(|_| problem.needs.is_some()) else {
            return Ok(Self { progress: *progress, schedule, host_of: &[] });
        };
        let available_at = scratch.reals(hosts.count)?;
        for (host, time) in (0..).zip(available_at.iter_mut()) {
            let live = problem.processors_of(host).filter(|&processor| progress.is_live(processor));
            let times = live.map(|processor| progress.free_from(processor as usize));
            *time = times.reduce(f64::max).unwrap_or(f64::INFINITY);
        }
        Ok(Self {
            progress: Progress { available_at, ..*progress },
            schedule,
            host_of: hosts.host_of,
        })
    }

    #[inline]
    fn on_board(&self, processor: u32) -> u32 {
        self.host_of.get(processor as usize).copied().unwrap_or(processor)
    }

    #[inline]
    pub(super) fn placement(&self, task: u32) -> Placement {
        let placement = self.schedule[task as usize];
        Placement { processor: self.on_board(placement.processor), ..placement }
    }

    fn barred_pairs(&self, task: u32) -> &'s [(u32, u32)] {
        let barred = self.progress.barred;
        let from = &barred[barred.partition_point(|pair| pair.0 < task)..];
        &from[..from.partition_point(|pair| pair.0 == task)]
    }

    pub(super) fn barred_for(&self, task: u32) -> impl Iterator<Item = usize> {
        self.barred_pairs(task).iter().map(|pair| self.on_board(pair.1) as usize)
    }

    fn allows(&self, task: u32, processor: usize) -> bool {
        let place = |pair: &(u32, u32)| self.on_board(pair.1) as usize;
        self.progress.free_from(processor).is_finite()
            && self.barred_pairs(task).binary_search_by_key(&processor, place).is_err()
    }

    /// Gives each task its [`role`]. `fits` says whether a processor has room for a task at all.
    pub(super) fn assign_roles(
        &self,
        problem: &Problem,
        fits: impl Fn(u32, usize) -> bool,
        roles: &mut [u32],
    ) -> Result<(), Error> {
        let Progress { now, status, scope, .. } = self.progress;
        for &task in problem.graph.order() {
            let can_use = |processor| self.allows(task, processor) && fits(task, processor);
            let placement = self.placement(task);
            let free_from = self.progress.free_from(placement.processor as usize);
            let must_move = !can_use(placement.processor as usize)
                || (free_from > now && placement.start < free_from);
            let (mut follows, mut is_blocked) = (false, false);
            for edge in problem.graph.inputs(task) {
                follows |= roles[edge.from as usize] > role::KEPT;
                is_blocked |= roles[edge.from as usize] == role::BLOCKED;
            }
            let role = match (status[task as usize], scope) {
                (Status::Running | Status::Finished, _) => role::KEPT,
                (Status::Blocked, _) => role::BLOCKED,
                _ if is_blocked => role::BLOCKED,
                (Status::Failed, _) | (Status::Waiting, Scope::Unfinished) => role::FREE,
                (Status::Waiting, _) if must_move => role::FREE,
                (Status::Waiting, _) if !follows => role::KEPT,
                (Status::Waiting, Scope::Task) => role::PINNED,
                (Status::Waiting, Scope::Descendants) => role::FREE,
            };
            if role == role::FREE && !(0..problem.processors()).any(can_use) {
                return Err(Error::NoProcessor { task });
            }
            roles[task as usize] = role;
        }
        Ok(())
    }
}
