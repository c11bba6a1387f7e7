//! One run.
//!
//! ```text
//! Submitted -> (place) -> Delivered -> (queue) -> Served -> Returned
//!                 ^------ rejected
//! ```

use gridsched_kernel::deadline::{Fallback, expected_return_s};

use super::Contender;
use super::grid::{Grid, Outsider, Target};
use super::jobs::{Job, Jobs, Workload};
use super::results::{Attempt, drawing};
use super::server::{Station, Visit};
use super::unit::{Gauge, Offer, Request, Scheduler, Watch};
use crate::base::memory::Room;
use crate::base::random::{Random, Streams};
use crate::base::trace::Trace;
use crate::model::Outcome;
use crate::model::stream::Slab;
use crate::platform::{LinkId, Path, Resource};
use crate::world::{self, Simulation, Stall, World};

/// The most jobs and transfers of other users in a run, and the most under way at once.
const MAX_OUTSIDE_ARRIVALS: u64 = 50_000_000;
const MAX_OUTSIDE_BACKLOG: u64 = 1_000_000;
/// The memory of a task under way, here and in the engine.
pub(super) const TASK_BYTES: u64 = 700;

#[derive(Debug, Clone, Copy)]
pub(super) enum Event {
    Submitted,
    Delivered { task: u32 },
    Served { server: u32, place: u32 },
    Returned { task: u32 },
    OutsiderCame { outsider: u32 },
    OutsiderLeft { link: LinkId },
}

struct OpenJob {
    job: Job,
    number: u32,
    tasks_left: u32,
    cost: f64,
}

struct Task {
    job: u32,
    attempt: Attempt,
    /// The forecast time for the output to get back.
    return_s: f64,
    refused_by: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct LinkState {
    capacity: f64,
    transfers: u32,
    is_contended: bool,
}

impl LinkState {
    fn throughput(&self) -> f64 {
        self.capacity / if self.is_contended { f64::from(self.transfers) + 1.0 } else { 1.0 }
    }
}

pub(super) struct Run<'g> {
    pub(super) grid: &'g Grid,
    pub(super) workload: &'g Workload,
    pub(super) world: World<'g, Event>,
    scheduler: Box<dyn Scheduler>,
    fallback: Fallback,
    pub(super) watch: Watch,
    stations: Vec<Station>,
    /// For each host.
    server_numbers: Vec<Option<u32>>,
    links: Vec<LinkState>,
    /// For each server, as of the latest placement.
    offers: Vec<Offer>,
    /// For each column, the rates there and back and the round trip.
    paths: Vec<[f64; 3]>,
    coming: Jobs<'g>,
    next_job: Option<Job>,
    submitted: u32,
    jobs: Slab<OpenJob>,
    tasks: Slab<Task>,
    room: Room,
    /// For each outsider, its stream and its mean gap.
    outsiders: Vec<(Random, f64)>,
    outside_arrivals: u64,
    outside_backlog: u64,
    /// Why the run cannot go on.
    trouble: Option<String>,
}

pub(super) fn run(
    grid: &Grid,
    workload: &Workload,
    contender: &Contender,
    streams: Streams,
    trace: Option<&mut Trace>,
) -> Outcome {
    let mut run = Run::new(grid, workload, contender, streams, trace);
    let result = run.simulate(workload.horizon_s());
    let capacity = |(offer, server): (&Offer, &super::grid::Server)| {
        offer.speed * f64::from(offer.cores) * server.usable * (1.0 - server.extraneous)
    };
    let capacity = run.offers.iter().zip(&grid.servers).map(capacity).sum();
    run.world.close().map(super::results::name_full_charts);
    run.outcome(capacity, result.err())
}

impl<'g> Simulation<'g> for Run<'g> {
    type Event = Event;

    fn world(&mut self) -> &mut World<'g, Event> {
        &mut self.world
    }

    fn is_over(&self) -> bool {
        self.trouble.is_some() || self.next_job.is_none() && self.jobs.len() == 0
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Submitted => self.trouble = self.on_submitted().err(),
            Event::Delivered { task } => self.trouble = self.on_delivered(task).err(),
            Event::Served { server, place } => self.on_served(server, place),
            Event::Returned { task } => self.on_returned(task),
            Event::OutsiderCame { outsider } => self.trouble = self.on_outsider(outsider).err(),
            Event::OutsiderLeft { link } => {
                self.outside_backlog -= 1;
                self.count_transfer(Path::from(&[link]), -1);
            }
        }
    }

    fn capacity_changed(&mut self, resource: Resource) {
        let (now_s, capacity) = (self.world.now(), self.world.engine.capacity(resource));
        match resource {
            Resource::Host(host) => {
                let Some(server) = self.server_numbers[host.index()] else { return };
                let usable = self.grid.servers[server as usize].usable;
                let load = 1.0 - usable * capacity / self.world.engine.nominal_speed(host);
                self.watch.set(now_s, Gauge::OutsideLoad(server), load);
            }
            Resource::Link(link) => {
                let state = &mut self.links[link.index()];
                state.capacity = capacity;
                self.watch.set(now_s, Gauge::Throughput(link.0), state.throughput());
            }
        }
    }
}

impl<'g> Run<'g> {
    fn new(
        grid: &'g Grid,
        workload: &'g Workload,
        contender: &Contender,
        streams: Streams,
        trace: Option<&'g mut Trace>,
    ) -> Self {
        let mut world = World::new(&grid.platform, streams, trace, || drawing(grid));
        world.engine.announce_capacities();
        let engine = &world.engine;
        let mut server_numbers = vec![None; grid.platform.hosts.len()];
        let (mut stations, mut offers, mut gauges) = (Vec::new(), Vec::new(), Vec::new());
        for (server, number) in grid.servers.iter().zip(0..) {
            let (host, usable) = (server.host, server.usable);
            let (speed, cores) = (engine.nominal_speed(host), grid.platform.host(host).cores);
            let sharing = contender.sharing.unwrap_or(server.sharing);
            server_numbers[host.index()] = Some(number);
            stations.push(Station::new(number, host, cores, usable, sharing));
            offers.push(Offer::new(number, speed, cores, server.price.unwrap_or(speed)));
            let load = 1.0 - usable * engine.capacity(Resource::Host(host)) / speed;
            gauges.extend([(Gauge::Jobs(number), 0.0), (Gauge::OutsideLoad(number), load)]);
        }
        let link_state = |(link, number): (&crate::platform::Link, u32)| LinkState {
            capacity: engine.capacity(Resource::Link(LinkId(number))),
            transfers: 0,
            is_contended: link.is_shared && grid.platform.contention,
        };
        let links: Vec<_> = grid.platform.links.iter().zip(0..).map(link_state).collect();
        let link_gauge = |link: LinkId| (Gauge::Throughput(link.0), links[link.index()].capacity);
        gauges.extend(grid.used_links().into_iter().map(link_gauge));

        let outsider = |&Outsider { target, utilization, mean_size }| {
            let (random, capacity) = match target {
                Target::Server(server) => {
                    let Offer { speed, cores, .. } = offers[server as usize];
                    (streams.stream("outside jobs", server.into()), speed * f64::from(cores))
                }
                Target::Link(link) => {
                    let bandwidth = grid.platform.links[link.index()].bandwidth;
                    (streams.stream("outside data", link.0.into()), bandwidth)
                }
            };
            (random, mean_size / (utilization * capacity))
        };
        let outsiders = grid.outsiders.iter().map(outsider).collect();
        let mean_speed = offers.iter().map(|offer| offer.speed).sum::<f64>() / offers.len() as f64;
        let (scheduler, watch) = contender.parts.start(streams, offers.len(), &gauges);
        Self {
            grid,
            workload,
            world,
            fallback: scheduler.fallback(),
            scheduler,
            watch,
            stations,
            server_numbers,
            links,
            offers,
            paths: Vec::new(),
            coming: workload.draw(streams, grid.clients.len(), mean_speed),
            next_job: None,
            submitted: 0,
            jobs: Slab::default(),
            tasks: Slab::default(),
            room: Room::new(workload.tasks_at_once(), "tasks", TASK_BYTES),
            outsiders,
            outside_arrivals: 0,
            outside_backlog: 0,
            trouble: None,
        }
    }

    /// Runs until the last job is back, or says why it could not.
    fn simulate(&mut self, horizon_s: f64) -> Result<(), String> {
        let outside_rate: f64 = self.outsiders.iter().map(|(_, gap_s)| 1.0 / gap_s).sum();
        if outside_rate * horizon_s > MAX_OUTSIDE_ARRIVALS as f64 {
            return Err(too_many_outsiders());
        }
        self.await_job();
        (0..self.outsiders.len() as u32).for_each(|outsider| self.await_outsider(outsider));
        world::run(self).map_err(|stall| match stall {
            Stall::NothingPending => "a server or link that they need stays down or fully loaded",
            _ => "the platform changed millions of times while no job advanced",
        })?;
        self.trouble.take().map_or(Ok(()), Err)
    }

    fn await_job(&mut self) {
        self.next_job = self.coming.next();
        if let Some(job) = &self.next_job {
            self.world.engine.at(job.submit_s, Event::Submitted);
        }
    }

    fn await_outsider(&mut self, outsider: u32) {
        let (random, mean_gap_s) = &mut self.outsiders[outsider as usize];
        self.world.engine.after(random.exponential(*mean_gap_s), Event::OutsiderCame { outsider });
    }

    fn on_submitted(&mut self) -> Result<(), String> {
        let job = self.next_job.expect("its timer is set");
        self.room.make(self.tasks.len() as u64 + u64::from(job.tasks))?;
        let open = OpenJob { job, number: self.submitted, tasks_left: job.tasks, cost: 0.0 };
        let open = self.jobs.insert(open);
        self.submitted += 1;
        self.gather_offers(job.client);
        for task in 0..job.tasks {
            self.place(open, task, Vec::new())?;
        }
        self.world.note_progress();
        self.await_job();
        Ok(())
    }

    fn gather_offers(&mut self, client: u32) {
        let (watch, grid) = (&mut self.watch, self.grid);
        watch.refresh(self.world.now());
        let rate = |path: Path| {
            let rates = path.links.iter().map(|link| watch.forecast(Gauge::Throughput(link.0)));
            rates.fold(f64::INFINITY, f64::min)
        };
        self.paths.clear();
        self.paths.extend((0..grid.columns).map(|column| {
            let [there, back] = grid.paths(grid.clients[client as usize].row, column);
            [
                rate(there),
                rate(back),
                self.world.engine.latency_s(there) + self.world.engine.latency_s(back),
            ]
        }));
        for (offer, server) in self.offers.iter_mut().zip(&grid.servers) {
            [offer.send_rate, offer.receive_rate, offer.round_trip_s] =
                self.paths[server.column as usize];
            offer.jobs = watch.forecast(Gauge::Jobs(offer.server));
            offer.outside_load = watch.forecast(Gauge::OutsideLoad(offer.server));
            (offer.unseen, offer.siblings) = (watch.unseen[offer.server as usize].count(), 0);
        }
    }

    /// Sends the task numbered `task` of the open job at `open` to a server.
    fn place(&mut self, open: u32, task: u32, refused_by: Vec<u32>) -> Result<(), String> {
        let OpenJob { job, number, .. } = self.jobs[open];
        let Job { deadline_s, demand, tasks, .. } = job;
        let (now_s, rejections) = (self.world.now(), refused_by.len() as u32);
        let mut request = Request::new(now_s, deadline_s, demand);
        (request.job, request.task, request.tasks, request.rejections) =
            (number, task, tasks, rejections);
        let server = if refused_by.is_empty() {
            self.scheduler.select(&request, &self.offers)
        } else {
            let mut offers = self.offers.clone();
            offers.retain(|offer| !refused_by.contains(&offer.server));
            self.scheduler.select(&request, &offers)
        };
        let offer = self.offers.get_mut(server as usize).filter(|_| !refused_by.contains(&server));
        let offer =
            offer.ok_or_else(|| format!("the scheduler chose {server}, which made no offer"))?;

        let estimate_s = offer.estimate_s(&demand, offer.siblings);
        let attempt = Attempt { request, server, estimate_s, sent_s: now_s };
        let [there, back] = paths(self.grid, &job, server);
        let output_s =
            if demand.output() > 0.0 { demand.output() / offer.receive_rate } else { 0.0 };
        let return_s = self.world.engine.latency_s(back) + output_s;
        (offer.unseen, offer.siblings) = (offer.unseen + 1, offer.siblings + 1);
        self.record_placing(self.offers[server as usize], there.links);
        self.watch.unseen[server as usize].sent();

        let task = self.tasks.insert(Task { job: open, attempt, return_s, refused_by });
        self.send(there, demand.input(), Event::Delivered { task });
        Ok(())
    }

    fn on_delivered(&mut self, task: u32) -> Result<(), String> {
        let Task { job: open, attempt, return_s, .. } = self.tasks[task];
        let (job, server, now_s) = (self.jobs[open].job, attempt.server, self.world.now());
        self.count_transfer(paths(self.grid, &job, server)[0], -1);
        self.world.note_progress();

        let (rejections, servers) = (attempt.request.rejections, self.stations.len() as u32);
        let station = &mut self.stations[server as usize];
        let visit = station.visit(Some(task), job.demand.work(), job.deadline_s - return_s);
        let is_rejected = self.fallback.may_reject(rejections, servers) && {
            let [backlog_s, run_s] = station.outlook_s(&self.world.engine, &visit);
            expected_return_s(now_s, backlog_s.max(0.0), run_s, return_s).is_ok_and(|back_s| {
                self.fallback.rejects(rejections, servers, back_s, job.deadline_s)
            })
        };
        self.record_delivery(&attempt, is_rejected);
        if is_rejected {
            self.watch.unseen[server as usize].rejected();
            let mut refused_by = self.tasks.remove(task).refused_by;
            refused_by.push(server);
            self.gather_offers(job.client);
            return self.place(open, attempt.request.task, refused_by);
        }
        self.jobs[open].cost += self.offers[server as usize].price;
        self.admit(server, visit);
        self.watch.unseen[server as usize].accepted();
        Ok(())
    }

    fn admit(&mut self, server: u32, visit: Visit) {
        if let Some(stopped) = self.stations[server as usize].admit(&mut self.world.engine, visit) {
            self.record_visit(server, &stopped);
        }
        self.count_jobs(server);
    }

    fn on_served(&mut self, server: u32, place: u32) {
        let visit = self.stations[server as usize].release(&mut self.world.engine, place);
        self.count_jobs(server);
        self.record_visit(server, &visit);
        let Some(task) = visit.task else { return self.outside_backlog -= 1 };
        let job = self.jobs[self.tasks[task].job].job;
        self.world.note_progress();
        self.tasks[task].attempt.sent_s = self.world.now();
        self.send(paths(self.grid, &job, server)[1], job.demand.output(), Event::Returned { task });
    }

    fn on_returned(&mut self, task: u32) {
        let (Task { job: open, attempt, .. }, now_s) = (self.tasks.remove(task), self.world.now());
        let job = self.jobs[open].job;
        self.count_transfer(paths(self.grid, &job, attempt.server)[1], -1);
        self.scheduler.completed(now_s, attempt.request.job, attempt.server);
        self.record_return(&attempt);
        self.jobs[open].tasks_left -= 1;
        if self.jobs[open].tasks_left == 0 {
            let cost = self.jobs.remove(open).cost;
            self.record_job(&job, cost);
        }
    }

    fn on_outsider(&mut self, outsider: u32) -> Result<(), String> {
        self.outside_arrivals += 1;
        self.outside_backlog += 1;
        if self.outside_backlog > MAX_OUTSIDE_BACKLOG {
            return Err("other users' jobs pile up at a server or link that does not move".into());
        } else if self.outside_arrivals > MAX_OUTSIDE_ARRIVALS {
            return Err(too_many_outsiders());
        }
        let Outsider { target, mean_size, .. } = self.grid.outsiders[outsider as usize];
        let size = self.outsiders[outsider as usize].0.exponential(mean_size);
        match target {
            Target::Server(server) => {
                let visit = self.stations[server as usize].visit(None, size, f64::INFINITY);
                self.admit(server, visit);
            }
            Target::Link(link) => {
                self.send(Path::from(&[link]), size, Event::OutsiderLeft { link })
            }
        }
        self.await_outsider(outsider);
        Ok(())
    }

    fn send(&mut self, path: Path, bytes: f64, event: Event) {
        self.count_transfer(path, 1);
        self.world.engine.send(path, bytes, event);
    }

    fn count_transfer(&mut self, path: Path, change: i32) {
        for link in path.links {
            let state = &mut self.links[link.index()];
            state.transfers = state.transfers.strict_add_signed(change);
            self.watch.set(self.world.now(), Gauge::Throughput(link.0), state.throughput());
        }
    }

    fn count_jobs(&mut self, server: u32) {
        let jobs = self.stations[server as usize].jobs() as f64;
        self.record_jobs(jobs - self.watch.truth(Gauge::Jobs(server)));
        self.watch.set(self.world.now(), Gauge::Jobs(server), jobs);
    }

    fn record_visit(&mut self, server: u32, visit: &Visit) {
        let attempt = visit.task.map(|task| self.tasks[task].attempt);
        self.record_service(server, attempt, visit.started_s);
    }
}

fn paths<'g>(grid: &'g Grid, job: &Job, server: u32) -> [Path<'g>; 2] {
    grid.paths(grid.clients[job.client as usize].row, grid.servers[server as usize].column)
}

fn too_many_outsiders() -> String {
    format!(
        "other users would send more than {MAX_OUTSIDE_ARRIVALS} jobs and transfers; raise the \
         load's `mean_size`, or remove it for a fluid load"
    )
}
