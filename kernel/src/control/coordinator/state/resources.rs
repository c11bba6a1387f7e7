//! The workers of one execution, the resources that tasks hold there, and the caps on jobs.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::control::backfill::Pool;
use crate::control::coordinator::context::Context;

/// The resources that one copy of a task holds, until it is expected to `end`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) end: f64,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Resources {
    /// By worker.
    pools: Vec<Pool>,
    is_mine: Vec<bool>,
    suspended_until: Vec<f64>,
    /// How many claims there are in all, and for each user while there is a cap on that.
    jobs: u32,
    jobs_by_user: BTreeMap<u32, u32>,
    /// The workers that have gained room, come or gone, since these were last taken.
    changed: Vec<u32>,
}

impl Resources {
    pub(super) fn add_worker(&mut self, cx: &Context, is_mine: bool) {
        let worker = self.pools.len() as u32;
        let cores = cx.workers.processors(worker).len() as f64;
        let others = cx.hosts.capacities(cx.workers.host(worker)).iter().copied();
        self.pools.push(Pool::new([cores].into_iter().chain(others)));
        self.is_mine.push(is_mine);
        self.suspended_until.push(0.0);
    }

    /// Makes room for new kinds of resource.
    pub(crate) fn widen(&mut self, cx: &Context) {
        self.pools.iter_mut().for_each(|pool| pool.widen(cx.demands().kinds()));
    }

    pub(crate) fn pools(&self) -> &[Pool] {
        &self.pools
    }

    pub(crate) fn pool(&self, worker: u32) -> &Pool {
        &self.pools[worker as usize]
    }

    /// Whether `worker` belongs to this execution.
    pub(crate) fn is_mine(&self, worker: u32) -> bool {
        self.is_mine[worker as usize]
    }

    pub(crate) fn suspended_until(&self, worker: u32) -> f64 {
        self.suspended_until[worker as usize]
    }

    pub(crate) fn suspend(&mut self, worker: u32, until: f64) {
        self.suspended_until[worker as usize] = until;
    }

    pub(crate) fn occupy(&mut self, cx: &Context, task: u32, worker: u32, end: f64) -> Claim {
        self.pools[worker as usize].add(task, end, cx.demands());
        self.jobs += 1;
        if let Some(user) = capped_user(cx, task) {
            *self.jobs_by_user.entry(user).or_default() += 1;
        }
        Claim { end }
    }

    pub(super) fn vacate(&mut self, cx: &Context, task: u32, worker: u32, claim: Claim) {
        self.pools[worker as usize].remove(task, claim.end, cx.demands());
        self.jobs -= 1;
        if let Some(jobs) = capped_user(cx, task).and_then(|it| self.jobs_by_user.get_mut(&it)) {
            *jobs -= 1;
        }
        self.note_change(worker);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.jobs == 0
    }

    pub(crate) fn is_at_job_limit(&self, cx: &Context) -> bool {
        cx.settings.max_jobs.is_some_and(|most| self.jobs >= most)
    }

    /// Whether the user of `task` may start no more jobs.
    pub(crate) fn is_user_at_limit(&self, cx: &Context, task: u32) -> bool {
        let jobs = capped_user(cx, task).and_then(|user| self.jobs_by_user.get(&user));
        jobs.zip(cx.settings.max_jobs_per_user).is_some_and(|(&jobs, most)| jobs >= most)
    }

    pub(crate) fn note_change(&mut self, worker: u32) {
        self.changed.push(worker);
    }

    pub(crate) fn take_changes(&mut self) -> impl Iterator<Item = u32> {
        self.changed.drain(..)
    }
}

/// The user of `task`, if users have a cap.
pub(crate) fn capped_user(cx: &Context, task: u32) -> Option<u32> {
    cx.settings.max_jobs_per_user.and_then(|_| cx.tasks.user(task))
}
