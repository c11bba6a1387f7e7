//! Neighbour diffusion. Tasks start evenly spread over the workers, which form a ring. Each runs its
//! queue a task at a time, reports to the coordinator, and pulls from its fullest neighbour.
//!
//! ```text
//!  worker -- PullAsked --> neighbour        worker ------ Reported --> coordinator
//!  worker <-- Delivered -- neighbour        next alive <-- Delivered -- coordinator, after a death
//! ```
//!
//! Looking at the neighbours' queue lengths is free and instant; moving tasks is not.

mod backlog;

use backlog::Backlog;
use gridsched_kernel::chunk::Diffusion;

use super::Setting;
use super::record::{Grant, Record, Recorder};
use super::workload::Tasks;
use crate::Diagnostic;
use crate::base::random::Streams;
use crate::engine::{Engine, Step, Ticket};
use crate::model::Outcome;
use crate::platform::{HostId, LinkId, Resource, Route, Routes};

pub(super) struct Ring {
    rule: Diffusion,
    hosts: Vec<HostId>,
    /// For each worker, the routes to and from the coordinator, and then each neighbour.
    ways: Vec<[Route; 2]>,
    routes: Routes,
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
    serial: u64,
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
    tasks: &'a Tasks<'a>,
    engine: Engine<'a, Event>,
    recorder: Recorder<'a>,
    workers: Vec<WorkerState>,
    /// Tasks on the move, and the places that are free among them.
    parcels: Vec<Backlog>,
    vacant_parcels: Vec<u32>,
    /// Tasks that wait at the coordinator for any worker to come back.
    stranded: Backlog,
}

impl Ring {
    pub(super) fn new(setting: &Setting, rule: Diffusion) -> Result<Self, Diagnostic> {
        let Setting { platform, workers, .. } = setting;
        let (hosts, mut ways, mut routes): (Vec<_>, _, _) =
            (workers.hosts().collect(), vec![], Routes::default());
        for (&host, worker) in hosts.iter().zip(0..) {
            let neighbours =
                rule.neighbours(worker, workers.count()).map(|other| hosts[other as usize]);
            for other in [workers.coordinator].into_iter().chain(neighbours) {
                ways.push([routes.add(platform, host, other)?, routes.add(platform, other, host)?]);
            }
        }
        Ok(Self { rule, hosts, ways, routes })
    }

    pub(super) fn run<'a>(
        &'a self,
        setting: &'a Setting,
        tasks: &'a Tasks,
        streams: Streams,
        recorder: Recorder<'a>,
    ) -> Outcome {
        let mut run = Run {
            ring: self,
            setting,
            tasks,
            engine: Engine::new(&setting.platform, streams),
            recorder,
            workers: vec![WorkerState::default(); self.hosts.len()],
            parcels: Vec::new(),
            vacant_parcels: Vec::new(),
            stranded: Backlog::default(),
        };
        run.start();
        while !run.recorder.is_over() {
            match run.engine.next() {
                Some(Step::Event(event)) => run.handle(event),
                Some(Step::Down(Resource::Host(host))) => run.on_host_down(host),
                Some(Step::Up(Resource::Host(host))) => run.on_host_up(host),
                Some(Step::Down(Resource::Link(_)) | Step::Up(Resource::Link(_))) => {}
                None => break,
            }
        }
        run.recorder.finish(&run.engine)
    }

    fn neighbours(&self, worker: u32) -> impl Iterator<Item = u32> + use<> {
        self.rule.neighbours(worker, self.hosts.len() as u32)
    }

    /// The routes out and back; way 0 leads to the coordinator.
    fn way(&self, worker: u32, way: u32) -> [&[LinkId]; 2] {
        let first = worker as usize * (self.ways.len() / self.hosts.len());
        self.ways[first + way as usize].map(|route| self.routes.links(route))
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
                self.grant(worker, true, piece.start, piece.end - piece.start);
            }
            self.workers[worker as usize].backlog.extend(Some(piece));
        }
        alive.into_iter().for_each(|worker| self.run_next(worker));
        for host in self.setting.platform.host_ids().filter(|&host| !self.engine.is_up(host)) {
            self.recorder.record(0.0, Record::Down(host));
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Computed { worker } => self.on_computed(worker),
            Event::Reported => {
                self.record(Record::Done { tasks: 1 });
                self.engine.note_progress();
            }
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
                let orphans = self.unpack(parcel);
                self.reassign(worker, orphans);
            }
        }
    }

    fn is_up(&self, worker: u32) -> bool {
        self.engine.is_up(self.ring.hosts[worker as usize])
    }

    fn record(&mut self, record: Record) {
        self.recorder.record(self.engine.now(), record);
    }

    fn grant(&mut self, worker: u32, by_coordinator: bool, first_task: u64, size: u64) -> u64 {
        let (host, remaining) =
            (self.ring.hosts[worker as usize], self.workers[worker as usize].backlog.len + size);
        let grant = || Grant {
            host,
            first_task,
            size,
            remaining,
            stage: None,
            rate: None,
            believed_speed: None,
            within: None,
        };
        self.recorder.grant(self.engine.now(), by_coordinator, grant)
    }

    fn run_next(&mut self, worker: u32) {
        let (state, since) = (&mut self.workers[worker as usize], self.engine.now());
        let Some(task) = state.backlog.pop_first() else {
            state.idle_since = since;
            return self.compare(worker);
        };
        let (host, work) = (self.ring.hosts[worker as usize], self.tasks.work(task..task + 1));
        let ticket = self.engine.compute(host, work, Event::Computed { worker });
        let serial = self.grant(worker, false, task, 1);
        self.workers[worker as usize].computation =
            Some(Computation { task, serial, since, ticket });
    }

    fn stop(&mut self, worker: u32) -> Option<Computation> {
        let stopped = self.workers[worker as usize].computation.take()?;
        self.record(Record::Computed { worker, serial: stopped.serial, since: stopped.since });
        Some(stopped)
    }

    fn on_computed(&mut self, worker: u32) {
        self.stop(worker);
        self.engine.send(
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
            self.engine.send(
                self.ring.way(worker, way)[0],
                self.setting.workload.request_bytes,
                event,
            );
        }
    }

    fn pack(&mut self, tasks: Backlog) -> u32 {
        let parcel = self.vacant_parcels.pop().unwrap_or(self.parcels.len() as u32);
        self.parcels.resize_with(self.parcels.len().max(parcel as usize + 1), Backlog::default);
        self.parcels[parcel as usize] = tasks;
        parcel
    }

    fn unpack(&mut self, parcel: u32) -> Backlog {
        self.vacant_parcels.push(parcel);
        std::mem::take(&mut self.parcels[parcel as usize])
    }

    fn deliver(&mut self, worker: u32, way: u32, tasks: Backlog) {
        let bytes = tasks.len as f64 * self.setting.workload.bytes_per_task;
        let event = Event::Delivered { worker, parcel: self.pack(tasks), is_pulled: way > 0 };
        self.engine.send(self.ring.way(worker, way)[1], bytes, event);
    }

    fn on_delivered(&mut self, worker: u32, parcel: u32, is_pulled: bool) {
        self.workers[worker as usize].is_pulling &= !is_pulled;
        if !self.is_up(worker) {
            self.engine.after(self.setting.detect_after_s, Event::DeathKnown { parcel, worker });
            return;
        }
        let tasks = self.unpack(parcel);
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
            let speed = self.engine.nominal_speed(self.ring.hosts[worker as usize]);
            let period_s = (self.setting.workload.mean_work / speed).max(f64::MIN_POSITIVE);
            let wait_s = period_s - libm::fmod(self.engine.now() - state.idle_since, period_s);
            self.engine.after(wait_s, Event::Polled { worker });
        }
    }

    fn on_host_down(&mut self, host: HostId) {
        self.record(Record::Down(host));
        for worker in self.setting.workers.of(host) {
            let mut orphans = std::mem::take(&mut self.workers[worker as usize].backlog);
            if let Some(Computation { task, serial, ticket, .. }) = self.stop(worker) {
                let work =
                    self.tasks.work(task..task + 1) - self.engine.cancel(ticket).unwrap_or(0.0);
                self.record(Record::Wasted { serial, work });
                orphans.extend(Some(task..task + 1));
            }
            let parcel = self.pack(orphans);
            self.engine.after(self.setting.detect_after_s, Event::DeathKnown { parcel, worker });
        }
    }

    fn on_host_up(&mut self, host: HostId) {
        self.record(Record::Up(host));
        for worker in self.setting.workers.of(host) {
            let stranded = std::mem::take(&mut self.stranded);
            self.reassign(worker, stranded);
            self.run_next(worker);
        }
    }

    /// The coordinator sends tasks to the first worker from `start` on that is alive.
    fn reassign(&mut self, start: u32, tasks: Backlog) {
        let Some(first_task) = tasks.pieces.front().map(|piece| piece.start) else { return };
        match (start..self.workers.len() as u32).chain(0..start).find(|&worker| self.is_up(worker))
        {
            Some(worker) => {
                self.grant(worker, true, first_task, tasks.len);
                self.deliver(worker, 0, tasks);
            }
            None => self.stranded.extend(tasks.pieces),
        }
    }
}
