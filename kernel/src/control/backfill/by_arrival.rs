//! Ready jobs in order of arrival, and the choice of which starts next and where.
//!
//! Every job is a candidate for backfilling, however long the queue. Jobs with the same needs and
//! user share a lane, so a choice costs one search per lane instead of one check per job.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::lane::Lane;
use super::pool::{Demands, covers};
use super::site::{Choice, Reservation, Room, Site, first_to_open, try_start};

/// When a job may start before an earlier one that does not fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Passing {
    Never,
    /// Unless it delays the first job.
    UnlessItDelays,
    Always,
}

#[derive(Debug, Clone)]
pub(crate) struct ArrivalQueue {
    passing: Passing,
    lanes: Vec<Lane>,
    /// Each lane's number, by its user and the bits of its needs.
    numbers: BTreeMap<Vec<u64>, u32>,
    /// Kept between calls, to spare an allocation.
    key: Vec<u64>,
    /// The first job of each lane that has any, by its number of arrival.
    heads: BTreeMap<u64, u32>,
    /// The non-empty lanes, by their first need (as bits) and their number. The value is any job
    /// that has been in the lane, for looking up its needs.
    by_size: BTreeMap<(u64, u32), u32>,
    /// By job: its number of arrival and its lane.
    places: Vec<Option<(u64, u32)>>,
    arrivals: u64,
    /// The first job, and the pool that is reserved for it.
    reserved: Option<(u32, u32)>,
    /// Whether nothing has happened since `next` last found nothing.
    is_settled: bool,
    room: Room,
}

impl ArrivalQueue {
    pub(crate) fn new(passing: Passing) -> Self {
        let (lanes, numbers, key, heads, places, arrivals, reserved) = Default::default();
        let (by_size, is_settled, room) = Default::default();
        Self {
            passing,
            lanes,
            numbers,
            key,
            heads,
            by_size,
            places,
            arrivals,
            reserved,
            is_settled,
            room,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    pub(crate) fn contains(&self, job: u32) -> bool {
        self.places.get(job as usize).is_some_and(Option::is_some)
    }

    /// Adds a job that is not in the queue. Jobs with the same `user` must be capped together. In
    /// any pool, the job must take at least its `work` over the pool's speed.
    pub(crate) fn push(&mut self, job: u32, user: Option<u32>, work: f64, demands: &Demands) {
        self.key.clear();
        self.key.push(user.map_or(u64::MAX, u64::from));
        self.key.extend(demands.of(job).iter().map(|need| need.to_bits()));
        let number = self.numbers.get(&self.key).copied().unwrap_or_else(|| {
            self.numbers.insert(self.key.clone(), self.lanes.len() as u32);
            self.lanes.push(Lane::default());
            self.lanes.len() as u32 - 1
        });
        self.arrivals += 1;
        let lane = &mut self.lanes[number as usize];
        if lane.first().is_none() {
            self.heads.insert(self.arrivals, job);
            self.by_size.insert((self.key[1], number), job);
        }
        lane.push(self.arrivals, job, work);
        self.places.resize(self.places.len().max(job as usize + 1), None);
        (self.places[job as usize], self.is_settled) = (Some((self.arrivals, number)), false);
    }

    pub(crate) fn remove(&mut self, job: u32, demands: &Demands) {
        let place = self.places.get_mut(job as usize).and_then(Option::take);
        let Some((arrival, number)) = place else { return };
        let lane = &mut self.lanes[number as usize];
        lane.remove(arrival);
        if self.heads.remove(&arrival).is_some() {
            match lane.first() {
                Some((arrival, job)) => self.heads.insert(arrival, job),
                None => self.by_size.remove(&(demands.of(job)[0].to_bits(), number)),
            };
        }
        self.is_settled = false;
    }

    /// Must be called when a pool gains room, or becomes usable or unusable.
    pub(crate) fn note_change(&mut self) {
        self.room.note_change();
        self.is_settled = false;
    }

    /// The next job to start or to fail, if any. It stays in the queue until the caller removes it.
    pub(crate) fn next(&mut self, now: f64, demands: &Demands, site: &impl Site) -> Option<Choice> {
        let may_start = !self.is_settled && !self.is_empty() && self.room.exists(demands, site);
        let choice = may_start.then(|| self.choose(now, demands, site)).flatten();
        self.is_settled = choice.is_none();
        choice
    }

    fn choose(&mut self, now: f64, demands: &Demands, site: &impl Site) -> Option<Choice> {
        let first = self.heads.values().copied().find(|&job| !site.is_held_back(job))?;
        let pools = 0..site.pools().len() as u32;
        if let Some(start) = try_start(now, (first, demands.of(first)), pools, None, site) {
            return Some(start);
        }
        let kept = self.reserved.filter(|&(job, it)| job == first && site.offer(job, it).is_some());
        let Some(pool) = kept.map(|it| it.1).or_else(|| first_to_open(first, demands, site)) else {
            return Some(Choice::Stranded { job: first });
        };
        self.reserved = Some((first, pool));
        match self.passing {
            Passing::Never => None,
            Passing::UnlessItDelays => self.first_to_fit(now, Some((first, pool)), demands, site),
            Passing::Always => self.first_to_fit(now, None, demands, site),
        }
    }

    /// Starts the earliest job that can, given the first job and the pool that is `reserved` for it.
    fn first_to_fit(
        &self,
        now: f64,
        reserved: Option<(u32, u32)>,
        demands: &Demands,
        site: &impl Site,
    ) -> Option<Choice> {
        let has_room = |pool: u32, needs| site.pools()[pool as usize].has_room(needs);
        let pools = (0..site.pools().len() as u32).filter(|&it| has_room(it, demands.least()));
        let open: Vec<_> = pools.filter_map(|pool| Some((pool, site.speed(pool)?))).collect();
        let (mut best, mut kept) = (None::<(u64, Choice)>, None);
        for (&(_, lane), &head) in &self.by_size {
            let needs = demands.of(head);
            if !open.iter().any(|open| has_room(open.0, &needs[..1])) {
                break;
            }
            let roomy = || open.iter().filter(|open| has_room(open.0, needs));
            if roomy().next().is_none() || site.is_held_back(head) {
                continue;
            }
            let kept = reserved.map(|(first, pool)| {
                &*kept.get_or_insert_with(|| Reservation::new(first, pool, demands, site))
            });
            let most_work = roomy().map(|&(pool, speed)| match kept {
                // An upper bound on the work that fits; `try_start` makes the exact check.
                Some(kept) if kept.pool == pool && !covers(&kept.opening.spare, needs) => {
                    (kept.opening.time * (1.0 + 1e-12) - now) * speed
                }
                _ => f64::INFINITY,
            });
            let (most_work, mut after) = (most_work.fold(-1.0, f64::max), None);
            while let Some((arrival, job)) =
                self.lanes[lane as usize].first_within(most_work, after)
                && best.is_none_or(|best| arrival < best.0)
            {
                let start = try_start(now, (job, needs), roomy().map(|it| it.0), kept, site);
                (best, after) = (start.map(|start| (arrival, start)).or(best), Some(arrival));
            }
        }
        best.map(|best| best.1)
    }
}
