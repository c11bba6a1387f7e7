//! A server's queue and cores.

use std::collections::BTreeMap;

use gridsched_kernel::deadline::{Discipline, Rank};
use schemars::JsonSchema;
use serde::Deserialize;

use super::run::Event;
use crate::engine::{Engine, Ticket};
use crate::model::stream::Slab;
use crate::platform::{HostId, Resource};

/// How a server divides its cores among its jobs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Sharing {
    /// One job a core, in order of arrival.
    #[default]
    Fcfs,
    /// All jobs at once, equally.
    Shared,
    /// Earliest deadline first, with preemption.
    Edf,
    /// Earliest deadline first, but jobs that can no longer be on time go last.
    TimelyFirst,
}

impl Sharing {
    fn discipline(self) -> Option<Discipline> {
        match self {
            Self::Fcfs => Some(Discipline::Fcfs),
            Self::Shared => None,
            Self::Edf => Some(Discipline::Edf),
            Self::TimelyFirst => Some(Discipline::TimelyFirst),
        }
    }
}

/// A job's stay at a server.
#[derive(Debug, Clone, Copy)]
pub(super) struct Visit {
    /// None for another user's job.
    pub(super) task: Option<u32>,
    /// When it last got a core.
    pub(super) started_s: f64,
    arrival: u64,
    due_s: f64,
    /// Stretched by fluid load, which the engine does not know of.
    work_left: f64,
}

pub(super) struct Station {
    number: u32,
    host: HostId,
    cores: usize,
    usable: f64,
    discipline: Option<Discipline>,
    arrivals: u64,
    running: Slab<(Visit, Ticket)>,
    waiting: BTreeMap<Rank, Visit>,
}

impl Station {
    pub(super) fn new(number: u32, host: HostId, cores: u32, usable: f64, how: Sharing) -> Self {
        let (running, waiting) = Default::default();
        let (cores, discipline) = (cores as usize, how.discipline());
        Self { number, host, cores, usable, discipline, arrivals: 0, running, waiting }
    }

    pub(super) fn jobs(&self) -> usize {
        self.running.len() + self.waiting.len()
    }

    /// The visit of a job that arrives now, and must leave by `due_s`.
    pub(super) fn visit(&mut self, task: Option<u32>, work: f64, due_s: f64) -> Visit {
        self.arrivals += 1;
        Visit { task, started_s: 0.0, arrival: self.arrivals, due_s, work_left: work / self.usable }
    }

    /// The seconds that `visit` would wait and run, if nothing else came. The count of the wait
    /// stops once the visit would be late.
    pub(super) fn outlook_s(&self, engine: &Engine<Event>, visit: &Visit) -> [f64; 2] {
        let speed = engine.capacity(Resource::Host(self.host));
        if speed == 0.0 {
            return [f64::INFINITY; 2];
        }
        let (run_s, pace) = (visit.work_left / speed, speed * self.cores as f64);
        let Some(discipline) = self.discipline else {
            return [0.0, run_s * ((self.jobs() + 1) as f64 / self.cores as f64).max(1.0)];
        };
        let rank = self.rank(engine, discipline, visit);
        let running = self.running.iter().map(|(place, _)| self.progress(engine, place));
        let present = running.chain(self.waiting.range(..rank).map(|(_, other)| *other));
        let (mut ahead, mut wait_s) = (0, 0.0);
        for other in present.filter(|other| self.rank(engine, discipline, other) < rank) {
            ahead += 1;
            wait_s += other.work_left / pace;
            if ahead >= self.cores && engine.now() + wait_s + run_s > visit.due_s {
                break;
            }
        }
        [if ahead < self.cores { 0.0 } else { wait_s }, run_s]
    }

    /// Admits a job. Returns the visit that it preempted, if any.
    pub(super) fn admit(&mut self, engine: &mut Engine<Event>, visit: Visit) -> Option<Visit> {
        let Some(discipline) = self.discipline.filter(|_| self.running.len() == self.cores) else {
            self.start(engine, visit);
            return None;
        };
        self.waiting.insert(self.rank(engine, discipline, &visit), visit);
        if discipline == Discipline::Fcfs {
            return None;
        }
        let ranked =
            |(place, _)| (self.rank(engine, discipline, &self.progress(engine, place)), place);
        let (weakest, place) = self.running.iter().map(ranked).max()?;
        if weakest < self.first_rank(engine, discipline)? {
            return None;
        }
        let stopped = self.progress(engine, place);
        engine.cancel(self.running[place].1);
        self.waiting.insert(weakest, stopped);
        self.release(engine, place);
        Some(stopped)
    }

    /// Ends the visit at `place`, and gives its core to the next.
    pub(super) fn release(&mut self, engine: &mut Engine<Event>, place: u32) -> Visit {
        let (visit, _) = self.running.remove(place);
        let first = self.discipline.and_then(|discipline| self.first_rank(engine, discipline));
        if let Some(next) = first.and_then(|rank| self.waiting.remove(&rank)) {
            self.start(engine, next);
        }
        visit
    }

    fn start(&mut self, engine: &mut Engine<Event>, visit: Visit) {
        let served = Event::Served { server: self.number, place: self.running.vacant_key() };
        let ticket = engine.compute(self.host, visit.work_left, served);
        self.running.insert((Visit { started_s: engine.now(), ..visit }, ticket));
    }

    /// The least rank in the queue, after demoting the jobs that can no longer be on time.
    fn first_rank(&mut self, engine: &Engine<Event>, discipline: Discipline) -> Option<Rank> {
        loop {
            let (&stored, &visit) = self.waiting.first_key_value()?;
            let fresh = self.rank(engine, discipline, &visit);
            if fresh == stored {
                return Some(stored);
            }
            self.waiting.remove(&stored);
            self.waiting.insert(fresh, visit);
        }
    }

    fn progress(&self, engine: &Engine<Event>, place: u32) -> Visit {
        let (visit, ticket) = self.running[place];
        Visit { work_left: engine.remaining(ticket).unwrap_or(0.0), ..visit }
    }

    fn rank(&self, engine: &Engine<Event>, discipline: Discipline, visit: &Visit) -> Rank {
        let speed = engine.capacity(Resource::Host(self.host));
        let speed = if speed > 0.0 { speed } else { engine.nominal_speed(self.host) };
        discipline.rank(engine.now(), visit.arrival, visit.due_s, visit.work_left / speed)
    }
}
