//! Ready jobs in order of priority, and the choice of which starts next and where.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::pool::Demands;
use super::site::{Choice, Reservation, Room, Site, first_to_open, try_start};

/// How many jobs behind the first are tried for backfilling. It bounds the cost of an event.
const DEPTH: usize = 500;

/// Sorts by falling priority, then by arrival.
type Key = (u64, u64);

#[derive(Debug, Clone)]
struct Waiting {
    job: u32,
    /// The length of `changed` when the job last fitted nowhere.
    tried_at: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PriorityQueue {
    waiting: BTreeMap<Key, Waiting>,
    /// By job.
    keys: Vec<Option<Key>>,
    arrivals: u64,
    /// A log of the pools that have gained room. A job is tried again only in those.
    changed: Vec<u32>,
    /// The first job, and the pool that is reserved for it.
    reserved: Option<(u32, u32)>,
    /// Whether nothing has happened since `next` last found nothing.
    is_settled: bool,
    room: Room,
}

impl PriorityQueue {
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(crate) fn contains(&self, job: u32) -> bool {
        self.keys.get(job as usize).is_some_and(Option::is_some)
    }

    pub(crate) fn jobs(&self) -> impl Iterator<Item = u32> {
        self.waiting.values().map(|waiting| waiting.job)
    }

    /// Adds a job behind those of equal or higher `priority`, which must not be negative.
    pub(crate) fn push(&mut self, job: u32, priority: f64) {
        self.keys.resize(self.keys.len().max(job as usize + 1), None);
        self.arrivals += 1;
        self.insert(job, priority, self.arrivals);
    }

    /// Does nothing for a job that is not in the queue.
    pub(crate) fn set_priority(&mut self, job: u32, priority: f64) {
        if let Some(&Some((_, arrival))) = self.keys.get(job as usize) {
            self.insert(job, priority, arrival);
        }
    }

    fn insert(&mut self, job: u32, priority: f64, arrival: u64) {
        self.remove(job);
        let key = (!(priority + 0.0).to_bits(), arrival);
        self.waiting.insert(key, Waiting { job, tried_at: None });
        (self.keys[job as usize], self.is_settled) = (Some(key), false);
    }

    pub(crate) fn remove(&mut self, job: u32) {
        if let Some(key) = self.keys.get_mut(job as usize).and_then(Option::take) {
            self.waiting.remove(&key);
            self.is_settled = false;
        }
    }

    /// Must be called when a pool gains room, or becomes usable or unusable.
    pub(crate) fn note_change(&mut self, pool: u32) {
        self.changed.push(pool);
        self.room.note_change();
        self.is_settled = false;
    }

    /// Whether something has changed since the last call, so that a job might start.
    pub(crate) fn settle(&mut self, demands: &Demands, site: &impl Site) -> bool {
        let was_settled = core::mem::replace(&mut self.is_settled, true);
        !was_settled && !self.is_empty() && self.room.exists(demands, site)
    }

    /// The next job to start or to fail, if any. It stays in the queue until the caller removes it.
    pub(crate) fn next(&mut self, now: f64, demands: &Demands, site: &impl Site) -> Option<Choice> {
        let choice = self.settle(demands, site).then(|| self.choose(now, demands, site))?;
        self.is_settled = choice.is_none();
        choice
    }

    fn choose(&mut self, now: f64, demands: &Demands, site: &impl Site) -> Option<Choice> {
        let eligible = self.waiting.values_mut().filter(|it| !site.is_held_back(it.job));
        let mut eligible = eligible.take(1 + DEPTH).peekable();
        let first = eligible.peek()?.job;
        let is_outdated =
            |&mut (job, pool): &mut _| job != first || site.offer(job, pool).is_none();
        self.changed.extend(self.reserved.take_if(is_outdated).map(|(_, pool)| pool));

        let (mut kept, pools) = (None, site.pools().len());
        for waiting in eligible {
            let job = (waiting.job, demands.of(waiting.job));
            let since = waiting.tried_at.map(|tried_at| &self.changed[tried_at..]);
            let start = match since.filter(|changed| changed.len() < pools) {
                Some(changed) => try_start(now, job, changed.iter().copied(), kept.as_ref(), site),
                None => try_start(now, job, 0..pools as u32, kept.as_ref(), site),
            };
            waiting.tried_at = start.is_none().then_some(self.changed.len());
            if start.is_some() {
                return start;
            }
            if waiting.job == first {
                let pool = self.reserved.map(|(_, pool)| pool);
                let Some(pool) = pool.or_else(|| first_to_open(first, demands, site)) else {
                    return Some(Choice::Stranded { job: first });
                };
                self.reserved = Some((first, pool));
                kept = Some(Reservation::new(first, pool, demands, site));
            }
        }
        None
    }
}
