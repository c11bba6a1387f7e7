//! Neighbour diffusion. Tasks start evenly spread over the workers, which form a ring. Each runs its
//! queue a task at a time, reports to the master, and pulls from its fullest neighbour.
//!
//! ```text
//!  worker -- PullAsked --> neighbour        worker ------ Reported --> master
//!  worker <-- Delivered -- neighbour        next alive <-- Delivered -- master, after a death
//! ```
//!
//! Looking at the neighbours' queue lengths is free and instant; moving tasks is not.

mod backlog;

use backlog::Backlog;
use gridsched_kernel::chunk::Diffusion;

use super::Setting;
use super::record::{self, Assignments, Sizing};
use super::tasks::Tasks;
use crate::Diagnostic;
use crate::base::random::Streams;
use crate::base::trace::Trace;
use crate::engine::Ticket;
use crate::model::Outcome;
use crate::model::stream::Slab;
use crate::platform::{HostId, Path, Route, Routes};
use crate::world::{self, Record, Simulation, World};

pub(super) struct Ring {
    rule: Diffusion,
    hosts: Vec<HostId>,
    /// For each worker, the routes to and from the master, and then each neighbour.
    ways: Vec<[Route; 2]>,
    pub(super) routes: Routes,
}

#[derive(Debug, Clone, Copy)]
enum Event {
    Computed {
        worker: u32,
    },
    Reported,
    /// An idle worker looks at its neighbours.
    Polled {
        worker: u32,
    },
    PullAsked {
        worker: u32,
        neighbour: u32,
        way: u32,
        own: u64,
    },
    Delivered {
        worker: u32,
        parcel: u32,
        is_pulled: bool,
    },
    DeathKnown {
        parcel: u32,
        worker: u32,
    },
}

#[derive(Debug, Clone, Copy)]
struct Computation {
    task: u64,
    attempt: u64,
    /// The length of the queue that it was taken from.
    queued: u64,
    since: f64,
    ticket: Ticket,
}

#[derive(Debug, Clone, Default)]
struct WorkerState {
    backlog: Backlog,
    computation: Option<Computation>,
    done: u64,
    idle_since: f64,
    is_pulling: bool,
    will_poll: bool,
}

struct Run<'a> {
    ring: &'a Ring,
    setting: &'a Setting,
    tasks: Tasks<'a>,
    world: World<'a, Event>,
    assignments: Assignments,
    attempts: u64,
    workers: Vec<WorkerState>,
    /// Tasks on the move.
    parcels: Slab<Backlog>,
    /// Tasks that wait at the master for any worker to come back.
    stranded: Backlog,
}

impl Ring {
    pub(super) fn new(setting: &Setting, rule: Diffusion) -> Result<Self, Diagnostic> {
        let workers = &setting.workers;
        let (hosts, mut ways, mut routes): (Vec<_>, _, _) =
            (workers.hosts().collect(), vec![], Routes::default());
        for (&host, worker) in hosts.iter().zip(0..) {
            let neighbours =
                rule.neighbours(worker, workers.count()).map(|other| hosts[other as usize]);
            for other in [workers.coordinator].into_iter().chain(neighbours) {
                ways.push(setting.connect(&mut routes, host, other)?);
            }
        }
        Ok(Self { rule, hosts, ways, routes })
    }

    pub(super) fn run<'a>(
        &'a self,
        setting: &'a Setting,
        streams: Streams,
        trace: Option<&'a mut Trace>,
    ) -> Outcome {
        let mut run = Run {
            ring: self,
            setting,
            tasks: setting.workload.draw(streams),
            world: setting.world(streams, trace),
            assignments: Assignments::default(),
            attempts: 0,
            workers: vec![WorkerState::default(); self.hosts.len()],
            parcels: Slab::default(),
            stranded: Backlog::default(),
        };
        run.start();
        let ending = world::run(&mut run);
        setting.outcome(&mut run.world, ending)
    }

    fn neighbours(&self, worker: u32) -> impl Iterator<Item = u32> + use<> {
        self.rule.neighbours(worker, self.hosts.len() as u32)
    }

    /// The routes out and back; way 0 leads to the master.
    fn way(&self, worker: u32, way: u32) -> [Path<'_>; 2] {
        let first = worker as usize * (self.ways.len() / self.hosts.len());
        self.ways[first + way as usize].map(|route| self.routes.path(route))
    }
}

impl<'a> Simulation<'a> for Run<'a> {
    type Event = Event;

    fn world(&mut self) -> &mut World<'a, Event> {
        &mut self.world
    }

    fn is_over(&self) -> bool {
        self.setting.is_done(&self.world)
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Computed { worker } => self.on_computed(worker),
            Event::Reported => record::count_done(&mut self.world, 1),
            Event::Polled { worker } => {
                self.workers[worker as usize].will_poll = false;
                self.compare(worker);
            }
            Event::PullAsked { worker, neighbour, way, own } => {
                let backlog = &mut self.workers[neighbour as usize].backlog;
                let taken = backlog.split_off_last(self.ring.rule.pull(own, backlog.len));
                self.deliver(worker, way, taken);
            }
            Event::Delivered { worker, parcel, is_pulled } => {
                self.on_delivered(worker, parcel, is_pulled)
            }
            Event::DeathKnown { parcel, worker } => {
                let lost = self.parcels.remove(parcel);
                self.reassign(worker, lost);
            }
        }
    }

    fn host_down(&mut self, host: HostId) {
        for worker in self.setting.workers.of(host) {
            let mut lost = std::mem::take(&mut self.workers[worker as usize].backlog);
            if let Some(Computation { task, attempt, ticket, .. }) = self.stop(worker) {
                let work = self.tasks.work(task..task + 1)
                    - self.world.engine.cancel(ticket).unwrap_or(0.0);
                self.world.record(Record::Wasted { attempt: Some(attempt), work });
                lost.extend(Some(task..task + 1));
            }
            let parcel = self.parcels.insert(lost);
            self.world
                .engine
                .after(self.setting.detect_after_s, Event::DeathKnown { parcel, worker });
        }
    }

    fn host_up(&mut self, host: HostId) {
        for worker in self.setting.workers.of(host) {
            let stranded = std::mem::take(&mut self.stranded);
            self.reassign(worker, stranded);
            self.run_next(worker);
        }
    }
}

impl Run<'_> {
    fn start(&mut self) {
        let alive: Vec<_> =
            (0..self.workers.len() as u32).filter(|&worker| self.is_up(worker)).collect();
        let (tasks, shares) = (self.setting.workload.tasks, alive.len() as u64);
        self.stranded.extend(alive.is_empty().then_some(0..tasks));
        for (&worker, share) in alive.iter().zip(0..) {
            let piece = (tasks * share).div_ceil(shares)..(tasks * (share + 1)).div_ceil(shares);
            if !piece.is_empty() {
                self.assign(worker, piece.end - piece.start);
            }
            self.workers[worker as usize].backlog.extend(Some(piece));
        }
        alive.into_iter().for_each(|worker| self.run_next(worker));
    }

    fn is_up(&self, worker: u32) -> bool {
        self.world.is_up(self.ring.hosts[worker as usize])
    }

    fn assign(&mut self, worker: u32, size: u64) {
        let host = self.ring.hosts[worker as usize];
        record::count_assignment(&mut self.world);
        self.assignments.draw(&mut self.world, self.setting, host, size, Sizing::default());
    }

    fn run_next(&mut self, worker: u32) {
        let (state, since) = (&mut self.workers[worker as usize], self.world.now());
        let Some(task) = state.backlog.pop_first() else {
            state.idle_since = since;
            return self.compare(worker);
        };
        let (host, work) = (self.ring.hosts[worker as usize], self.tasks.work(task..task + 1));
        let ticket = self.world.engine.compute(host, work, Event::Computed { worker });
        let (attempt, queued) = (self.attempts, self.workers[worker as usize].backlog.len + 1);
        self.attempts += 1;
        self.workers[worker as usize].computation =
            Some(Computation { task, attempt, queued, since, ticket });
    }

    fn stop(&mut self, worker: u32) -> Option<Computation> {
        let stopped = self.workers[worker as usize].computation.take()?;
        let (time_s, label) =
            (stopped.since..self.world.now(), self.setting.label(stopped.task, 1));
        let sizing =
            self.world.trace().map(|_| Sizing { remaining: stopped.queued, ..Sizing::default() });
        record::computed(&mut self.world, worker, time_s, stopped.attempt, label, sizing.as_ref());
        Some(stopped)
    }

    fn on_computed(&mut self, worker: u32) {
        self.stop(worker);
        self.world.engine.send(
            self.ring.way(worker, 0)[0],
            self.setting.workload.request_bytes,
            Event::Reported,
        );
        self.workers[worker as usize].done += 1;
        if self.ring.rule.is_due(self.workers[worker as usize].done) {
            self.compare(worker);
        }
        self.run_next(worker);
    }

    fn compare(&mut self, worker: u32) {
        let length = |worker: u32| self.workers[worker as usize].backlog.len;
        let ways = self.ring.neighbours(worker).zip(1..);
        let fullest = ways.min_by_key(|&(neighbour, _)| std::cmp::Reverse(length(neighbour)));
        let Some((neighbour, way)) = fullest else { return };
        let own = length(worker);
        if self.ring.rule.pull(own, length(neighbour)) > 0
            && self.is_up(worker)
            && !std::mem::replace(&mut self.workers[worker as usize].is_pulling, true)
        {
            let event = Event::PullAsked { worker, neighbour, way, own };
            self.world.engine.send(
                self.ring.way(worker, way)[0],
                self.setting.workload.request_bytes,
                event,
            );
        }
    }

    fn deliver(&mut self, worker: u32, way: u32, tasks: Backlog) {
        let bytes = tasks.len as f64 * self.setting.workload.bytes_per_task;
        let event =
            Event::Delivered { worker, parcel: self.parcels.insert(tasks), is_pulled: way > 0 };
        self.world.engine.send(self.ring.way(worker, way)[1], bytes, event);
    }

    fn on_delivered(&mut self, worker: u32, parcel: u32, is_pulled: bool) {
        self.workers[worker as usize].is_pulling &= !is_pulled;
        if !self.is_up(worker) {
            self.world
                .engine
                .after(self.setting.detect_after_s, Event::DeathKnown { parcel, worker });
            return;
        }
        let tasks = self.parcels.remove(parcel);
        self.workers[worker as usize].backlog.extend(tasks.pieces);
        if self.workers[worker as usize].computation.is_none() {
            self.run_next(worker);
        }
        self.ring.neighbours(worker).for_each(|neighbour| self.plan_poll(neighbour));
    }

    /// An idle worker polls once per task time. Only a delivery nearby can give it something to find,
    /// so only the first poll after one is simulated.
    fn plan_poll(&mut self, worker: u32) {
        let state = &mut self.workers[worker as usize];
        if state.computation.is_none() && !std::mem::replace(&mut state.will_poll, true) {
            let speed = self.world.engine.nominal_speed(self.ring.hosts[worker as usize]);
            let period_s = (self.setting.workload.mean_work / speed).max(f64::MIN_POSITIVE);
            let wait_s = period_s - libm::fmod(self.world.now() - state.idle_since, period_s);
            self.world.engine.after(wait_s, Event::Polled { worker });
        }
    }

    /// The master sends tasks to the first worker from `start` on that is alive.
    fn reassign(&mut self, start: u32, tasks: Backlog) {
        if tasks.len == 0 {
            return;
        }
        match (start..self.workers.len() as u32).chain(0..start).find(|&worker| self.is_up(worker))
        {
            Some(worker) => {
                self.assign(worker, tasks.len);
                self.deliver(worker, 0, tasks);
            }
            None => self.stranded.extend(tasks.pieces),
        }
    }
}
