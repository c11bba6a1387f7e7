//! What both queues share: the choice of a pool, and the reservation for the first job.

use alloc::vec::Vec;

use super::pool::{Demands, Opening, Pool, covers};

/// The pools, as a queue sees them.
pub(crate) trait Site {
    fn pools(&self) -> &[Pool];

    /// The job's time and cost in a pool, or `None` if it may not run there.
    fn offer(&self, job: u32, pool: u32) -> Option<Offer>;

    /// Whether a cap keeps the job from starting. It is then passed over, and gets no reservation.
    fn is_held_back(&self, job: u32) -> bool;

    /// An upper bound on the pool's work per second, or `None` if the pool is unusable.
    fn speed(&self, pool: u32) -> Option<f64>;
}

/// A job's time and cost in a pool that it may use.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Offer {
    /// How long it would hold its resources; infinite if that is not known.
    pub(crate) seconds: f64,
    /// It starts in the pool of least cost, and among equals in the first.
    pub(crate) cost: f64,
}

/// Why a job leaves the queue.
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

/// The pool that is reserved for the first job, and when that job is expected to fit there.
#[derive(Debug)]
pub(super) struct Reservation {
    pub(super) pool: u32,
    pub(super) opening: Opening,
}

/// Caches the fact that all pools are full, so that new arrivals need not scan them.
#[derive(Debug, Clone, Default)]
pub(super) struct Room {
    /// The smallest needs of any job, as of when no pool had room for them. Cleared when a pool
    /// changes.
    lacking: Vec<f64>,
}

impl Room {
    pub(super) fn note_change(&mut self) {
        self.lacking.clear();
    }

    /// Whether any job at all could fit anywhere.
    pub(super) fn exists(&mut self, demands: &Demands, site: &impl Site) -> bool {
        let least = demands.least();
        if self.lacking != least && !site.pools().iter().any(|pool| pool.has_room(least)) {
            self.lacking.clear();
            self.lacking.extend(least);
        }
        self.lacking != least
    }
}

/// Starts `job` in the best of `pools` where it fits now and does not delay the first job.
pub(super) fn try_start(
    now: f64,
    (job, needs): (u32, &[f64]),
    pools: impl Iterator<Item = u32>,
    kept: Option<&Reservation>,
    site: &impl Site,
) -> Option<Choice> {
    let try_pool = |pool: u32| {
        let offer =
            site.pools()[pool as usize].has_room(needs).then(|| site.offer(job, pool))??;
        let delays_first = kept.is_some_and(|Reservation { pool: kept, opening }| {
            let is_in_time = opening.time.is_finite() && now + offer.seconds <= opening.time;
            *kept == pool && !is_in_time && !covers(&opening.spare, needs)
        });
        (!delays_first).then_some((offer, pool))
    };
    let best =
        pools.filter_map(try_pool).min_by(|a, b| a.0.cost.total_cmp(&b.0.cost).then(a.1.cmp(&b.1)));
    best.map(|(offer, pool)| Choice::Start { job, pool, end: now + offer.seconds })
}

/// The pool where `job` is expected to fit first, or else after the fewest jobs have ended.
pub(super) fn first_to_open(job: u32, demands: &Demands, site: &impl Site) -> Option<u32> {
    let (needs, mut best) = (demands.of(job), None::<(f64, usize, u32)>);
    for (number, pool) in (0..).zip(site.pools()) {
        let first_end = pool.jobs().next().map_or(0.0, |job| job.1);
        if best.is_some_and(|best| first_end > best.0) || !pool.is_large_enough(needs) {
            continue;
        }
        let Opening { time, awaited, .. } = pool.opening(needs, demands);
        let is_sooner = best.is_none_or(|best| (time, awaited, number) < best);
        if is_sooner && site.offer(job, number).is_some() {
            best = Some((time, awaited, number));
        }
    }
    best.map(|best| best.2)
}

impl Reservation {
    pub(super) fn new(job: u32, pool: u32, demands: &Demands, site: &impl Site) -> Self {
        Self { pool, opening: site.pools()[pool as usize].opening(demands.of(job), demands) }
    }
}
