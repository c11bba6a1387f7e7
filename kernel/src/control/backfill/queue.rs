//! Ready jobs in order of priority, and the choice of which starts next and where.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::pool::{Demands, Opening, Pool, covers};

/// How many jobs behind the first are tried for backfilling. It bounds the cost of an event.
const DEPTH: usize = 500;

/// What a job would meet in a pool that it is allowed to use.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Offer {
    /// How long it would hold its resources; infinite if that is not known.
    pub(crate) seconds: f64,
    /// It starts in the pool of least cost, and among equals in the first.
    pub(crate) cost: f64,
}

/// A job leaves the queue.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Choice {
    Start {
        job: u32,
        pool: u32,
        end: f64,
    },
    /// No pool that it may use is large enough.
    Stranded {
        job: u32,
    },
}

/// Falls as priority rises, then rises with the order of arrival.
type Key = (u64, u64);

#[derive(Debug, Clone)]
struct Waiting {
    job: u32,
    /// The length of `changed` when the job last fitted nowhere.
    tried_at: Option<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct JobQueue {
    backfills: bool,
    waiting: BTreeMap<Key, Waiting>,
    /// By job.
    keys: Vec<Option<Key>>,
    arrivals: u64,
    /// A log of the pools that have gained room. A job is tried again only in those.
    changed: Vec<u32>,
    /// The first job, and the pool that is kept for it.
    reserved: Option<(u32, u32)>,
    /// The least that any job needs of each kind, once that has been worked out.
    least_needs: Option<Vec<f64>>,
    /// Whether nothing has happened since `next` last found nothing.
    is_settled: bool,
}

impl JobQueue {
    pub(crate) fn new(jobs: usize, backfills: bool) -> Self {
        Self {
            backfills,
            waiting: BTreeMap::new(),
            keys: vec![None; jobs],
            arrivals: 0,
            changed: Vec::new(),
            reserved: None,
            least_needs: None,
            is_settled: true,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(crate) fn contains(&self, job: u32) -> bool {
        self.keys[job as usize].is_some()
    }

    /// Adds a job behind those of equal or higher `priority`, which must not be negative.
    pub(crate) fn push(&mut self, job: u32, priority: f64) {
        self.remove(job);
        self.arrivals += 1;
        let key = (!(priority + 0.0).to_bits(), self.arrivals);
        self.waiting.insert(key, Waiting { job, tried_at: None });
        (self.keys[job as usize], self.is_settled) = (Some(key), false);
    }

    pub(crate) fn remove(&mut self, job: u32) {
        if let Some(key) = self.keys[job as usize].take() {
            self.waiting.remove(&key);
            self.is_settled = false;
        }
    }

    /// Must be called when a pool gains room, or when jobs may or may no longer use it.
    pub(crate) fn note_change(&mut self, pool: u32) {
        self.changed.push(pool);
        self.is_settled = false;
    }

    /// What to do about one job. It stays in the queue until the caller removes it. `offer` takes a
    /// job and a pool, and gives nothing if the job may not run there.
    pub(crate) fn next(
        &mut self,
        now: f64,
        pools: &[Pool],
        demands: &Demands,
        offer: impl Fn(u32, u32) -> Option<Offer>,
    ) -> Option<Choice> {
        let least_needs = self.least_needs.get_or_insert_with(|| demands.least());
        self.is_settled = self.is_settled || !pools.iter().any(|pool| pool.has_room(least_needs));
        if self.is_settled {
            return None;
        }
        let first = self.waiting.first_key_value()?.1.job;
        let is_outdated = |&mut (job, pool): &mut _| job != first || offer(job, pool).is_none();
        self.changed.extend(self.reserved.take_if(is_outdated).map(|(_, pool)| pool));

        let mut kept: Option<(u32, Opening)> = None;
        for waiting in self.waiting.values_mut().take(if self.backfills { 1 + DEPTH } else { 1 }) {
            let (job, needs) = (waiting.job, demands.of(waiting.job));
            let try_pool = |pool: u32| {
                let offer = pools[pool as usize].has_room(needs).then(|| offer(job, pool))??;
                let delays_first = kept.as_ref().is_some_and(|(kept, opening)| {
                    let is_in_time =
                        opening.time.is_finite() && now + offer.seconds <= opening.time;
                    *kept == pool && !is_in_time && !covers(&opening.spare, needs)
                });
                (!delays_first).then_some((offer, pool))
            };
            let order = |a: &(Offer, u32), b: &(Offer, u32)| {
                a.0.cost.total_cmp(&b.0.cost).then(a.1.cmp(&b.1))
            };
            let since = waiting.tried_at.map(|tried_at| &self.changed[tried_at..]);
            let best = match since.filter(|changed| changed.len() < pools.len()) {
                Some(changed) => changed.iter().copied().filter_map(try_pool).min_by(order),
                None => (0..pools.len() as u32).filter_map(try_pool).min_by(order),
            };
            if let Some((offer, pool)) = best {
                waiting.tried_at = None;
                return Some(Choice::Start { job, pool, end: now + offer.seconds });
            }
            waiting.tried_at = Some(self.changed.len());
            if job == first {
                let is_allowed = |pool| offer(job, pool).is_some();
                let pool = self.reserved.map(|(_, pool)| pool);
                let Some(pool) = pool.or_else(|| first_to_open(needs, pools, demands, is_allowed))
                else {
                    return Some(Choice::Stranded { job });
                };
                self.reserved = Some((job, pool));
                kept = Some((pool, pools[pool as usize].opening(needs, demands)));
            }
        }
        self.is_settled = true;
        None
    }
}

/// The pool where `needs` are expected to fit first, or else after the fewest jobs have ended.
fn first_to_open(
    needs: &[f64],
    pools: &[Pool],
    demands: &Demands,
    is_allowed: impl Fn(u32) -> bool,
) -> Option<u32> {
    let mut best: Option<(f64, usize, u32)> = None;
    for (number, pool) in (0..).zip(pools) {
        let first_end = pool.jobs().first().map_or(0.0, |job| job.1);
        if best.is_some_and(|best| first_end > best.0) || !pool.is_large_enough(needs) {
            continue;
        }
        let Opening { time, awaited, .. } = pool.opening(needs, demands);
        if best.is_none_or(|best| (time, awaited, number) < best) && is_allowed(number) {
            best = Some((time, awaited, number));
        }
    }
    best.map(|best| best.2)
}
