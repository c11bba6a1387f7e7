//! One run.
//!
//! ```text
//! Arrived -> (place) -> [Copied] -> Read -> Computed -> [Exported] -> Written
//! ```

use std::collections::BTreeMap;

use gridsched_kernel::datagrid::registry::Policy;
use gridsched_kernel::datagrid::{self, Placement, Site, replication_route};

use super::catalogue::Catalogue;
use super::grid::{Grid, disks, nodes, uplink};
use super::results::{ARRIVALS, drawing, drop_unused_sites};
use super::workload::Workload;
use super::{Contender, OwnPlacer};
use crate::base::memory::Room;
use crate::base::random::{Random, Streams};
use crate::base::trace::Trace;
use crate::model::Outcome;
use crate::model::stream::Slab;
use crate::world::{self, Simulation, World};

#[derive(Debug, Clone, Copy)]
pub(super) enum Event {
    Arrived {
        class: u32,
    },
    Copied {
        transfer: u32,
    },
    Read {
        job: u32,
    },
    Computed {
        job: u32,
    },
    Exported {
        job: u32,
    },
    Written {
        job: u32,
    },
    /// A file that no job wrote is added to a dataset.
    Recorded {
        dataset: u32,
    },
    /// The replica manager looks at the sites.
    Checked,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    pub(super) number: u64,
    pub(super) class: usize,
    pub(super) work: f64,
    pub(super) file: u32,
    pub(super) placement: Placement,
    /// The jobs that ran at its site when it was placed.
    pub(super) load_seen: u32,
    pub(super) arrived_s: f64,
    /// When its present stage began.
    pub(super) since_s: f64,
}

/// A copy of a file on its way.
#[derive(Debug)]
pub(super) struct Transfer {
    pub(super) file: u32,
    pub(super) source: u32,
    pub(super) destination: u32,
    pub(super) is_background: bool,
    pub(super) since_s: f64,
}

pub(super) struct Run<'g> {
    pub(super) grid: &'g Grid,
    pub(super) workload: &'g Workload,
    pub(super) policy: Policy,
    own: Option<OwnPlacer>,
    /// The estimated speed below which a site is overloaded.
    bound: f64,
    pub(super) world: World<'g, Event>,
    pub(super) catalogue: Catalogue,
    pub(super) views: Vec<Site>,
    /// In a traced run, each file's dataset and its position there.
    pub(super) origins: Vec<(usize, usize)>,
    /// When the last job ended, or arrivals did.
    pub(super) end_s: f64,
    /// Why the run cannot go on.
    pub(super) trouble: Option<String>,
    /// For each dataset that is read, its files, oldest first.
    files: Vec<Vec<u32>>,
    /// One for each class.
    randoms: Vec<Random>,
    jobs: Slab<Job>,
    room: Room,
    transfers: Slab<Transfer>,
    /// The jobs that wait for a file at a site.
    waiting: BTreeMap<[u32; 2], Vec<u32>>,
    is_check_due: bool,
}

pub(super) fn run(
    grid: &Grid,
    workload: &Workload,
    &Contender { policy, ref own, .. }: &Contender,
    streams: Streams,
    trace: Option<&mut Trace>,
) -> Outcome {
    let classes = 0..workload.classes.len() as u64;
    let mut run = Run {
        grid,
        workload,
        policy,
        bound: policy.bound * grid.fastest_speed(),
        own: own.as_ref().map(|make| make(&())),
        world: World::new(&grid.platform, streams, trace, || drawing(grid)),
        catalogue: Catalogue::new(grid),
        views: grid.idle_views(),
        origins: Vec::new(),
        end_s: workload.duration_s,
        trouble: None,
        files: vec![Vec::new(); workload.datasets.len()],
        randoms: classes.map(|class| streams.stream("jobs", class)).collect(),
        jobs: Slab::default(),
        room: Room::new(0, "jobs", 500),
        transfers: Slab::default(),
        waiting: BTreeMap::new(),
        is_check_due: false,
    };
    for (spec, dataset) in workload.datasets.iter().zip(0..) {
        (0..spec.first_files).for_each(|_| run.record_file(dataset));
        run.await_file(dataset);
    }
    (0..workload.classes.len() as u32).for_each(|class| run.await_job(class));
    // It ends when nothing is left to happen; the outcome tells of any job that is left.
    _ = world::run(&mut run);
    run.finish_charts();
    run.world.close().map(drop_unused_sites);
    run.outcome()
}

impl<'g> Simulation<'g> for Run<'g> {
    type Event = Event;

    fn world(&mut self) -> &mut World<'g, Event> {
        &mut self.world
    }

    fn is_over(&self) -> bool {
        self.trouble.is_some()
    }

    fn handle(&mut self, event: Event) {
        self.sample(self.world.now());
        match event {
            Event::Arrived { class } => self.on_arrived(class),
            Event::Copied { transfer } => self.on_copied(transfer),
            Event::Read { job } => self.on_read(job),
            Event::Computed { job } => self.on_computed(job),
            Event::Exported { job } => self.on_exported(job),
            Event::Written { job } => self.on_written(job),
            Event::Recorded { dataset } => {
                self.record_file(dataset);
                self.await_file(dataset);
            }
            Event::Checked => {
                self.is_check_due = false;
                // Until something changes, every later check would find nothing either.
                if !self.replicate() {
                    return;
                }
            }
        }
        self.await_check();
    }
}

impl Run<'_> {
    /// Sets a timer, unless it would be after the last arrival. Returns whether it did.
    fn plan(&mut self, time_s: f64, event: Event) -> bool {
        (time_s <= self.workload.duration_s).then(|| self.world.engine.at(time_s, event)).is_some()
    }

    fn await_job(&mut self, class: u32) {
        let random = &mut self.randoms[class as usize];
        let gap_s = self.workload.classes[class as usize].gap.draw(random);
        self.plan(self.world.now() + gap_s, Event::Arrived { class });
    }

    fn await_file(&mut self, dataset: u32) {
        if let Some(every_s) = self.workload.datasets[dataset as usize].every_s {
            self.plan(self.world.now() + every_s, Event::Recorded { dataset });
        }
    }

    fn await_check(&mut self) {
        if let Some(period_s) = self.policy.replication_period_s.filter(|_| !self.is_check_due) {
            let periods = (self.world.now() / period_s * (1.0 + 1e-12)).floor() + 1.0;
            self.is_check_due = self.plan(periods * period_s, Event::Checked);
        }
    }

    fn record_file(&mut self, dataset: u32) {
        let (dataset, home) = (dataset as usize, self.grid.homes[dataset as usize]);
        self.catalogue.reserve(home, self.workload.datasets[dataset].bytes, self.world.now());
        self.store(dataset, home);
    }

    fn store(&mut self, dataset: usize, site: u32) {
        let spec = &self.workload.datasets[dataset];
        if spec.is_read {
            let file = self.catalogue.create(site, spec.bytes, self.world.now());
            if self.world.trace().is_some() {
                self.origins.push((dataset, self.files[dataset].len()));
            }
            self.files[dataset].push(file);
        }
    }

    fn on_arrived(&mut self, class: u32) {
        let (spec, now_s) = (&self.workload.classes[class as usize], self.world.now());
        let random = &mut self.randoms[class as usize];
        let work = spec.work.draw(random);
        let file = self.workload.access.choose(&self.files[spec.input], random);
        let (input, output) = (self.catalogue.bytes(file), self.workload.output_bytes(spec));

        self.catalogue.describe(file, &mut self.views);
        let demand = datagrid::Job::new(work, input as f64, output as f64).expect("all are finite");
        let number = self.world.totals().of(ARRIVALS).count;
        self.world.measure(ARRIVALS, 1.0);
        if let Err(why) = self.room.make(self.jobs.len() as u64 + 1) {
            return self.trouble = Some(why);
        }
        let Some(placement) = self.place(&demand) else {
            let why = "the policy gave no sites of this grid, or a source that lacks the input";
            return self.trouble = Some(format!("for job {number}, {why}"));
        };
        let Site { holds_input, awaits_input, load, .. } = self.views[placement.compute as usize];

        let job = self.jobs.insert(Job {
            number,
            class: class as usize,
            work,
            file,
            placement,
            load_seen: load,
            arrived_s: now_s,
            since_s: now_s,
        });
        if !holds_input && !awaits_input {
            self.copy(file, placement.source, placement.compute, false);
        }
        self.catalogue.hold(file, placement.compute);
        self.catalogue.reserve(placement.destination, output, now_s);
        if holds_input {
            self.start(job);
        } else {
            self.waiting.entry([file, placement.compute]).or_default().push(job);
        }
        self.await_job(class);
    }

    fn place(&mut self, job: &datagrid::Job) -> Option<Placement> {
        let Some(own) = &mut self.own else {
            return self.policy.placer.place(job, &self.views, self.bound);
        };
        own(job, &self.views).filter(|it| {
            let is_site = |site| (site as usize) < self.views.len();
            [it.source, it.compute, it.destination].into_iter().all(is_site)
                && self.views[it.source as usize].holds_input
        })
    }

    /// Starts a background copy if one is called for, and returns whether it did.
    fn replicate(&mut self) -> bool {
        let Some((source, destination)) = replication_route(&self.views, self.bound) else {
            return false;
        };
        let file = self.catalogue.hottest(source, destination, self.world.now());
        file.map(|file| self.copy(file, source, destination, true)).is_some()
    }

    fn copy(&mut self, file: u32, source: u32, destination: u32, is_background: bool) {
        let (bytes, since_s) = (self.catalogue.bytes(file), self.world.now());
        self.catalogue.hold(file, source);
        self.catalogue.expect(file, destination);
        self.catalogue.reserve(destination, bytes, since_s);
        self.views[source as usize].replicating |= is_background;
        let transfer = Transfer { file, source, destination, is_background, since_s };
        let transfer = self.transfers.insert(transfer);
        self.send(source, bytes, Event::Copied { transfer });
    }

    fn send(&mut self, source: u32, bytes: i128, event: Event) {
        self.views[source as usize].transfers += 1;
        self.world.engine.send(&uplink(source), bytes as f64, event);
    }

    fn on_copied(&mut self, transfer: u32) {
        let (transfer, now_s) = (self.transfers.remove(transfer), self.world.now());
        let Transfer { file, source, destination, is_background, .. } = transfer;
        let view = &mut self.views[source as usize];
        view.transfers -= 1;
        view.replicating &= !is_background;
        self.catalogue.arrive(file, destination, now_s);
        self.catalogue.release(file, source);
        self.record_copy(&transfer);
        for job in self.waiting.remove(&[file, destination]).unwrap_or_default() {
            self.start(job);
        }
    }

    fn start(&mut self, job: u32) {
        let Job { file, placement: Placement { compute, .. }, .. } = self.jobs[job];
        self.jobs[job].since_s = self.world.now();
        self.views[compute as usize].load += 1;
        self.record_load(compute);
        self.catalogue.access(file, compute, self.world.now());
        self.world.engine.send(
            &disks(compute),
            self.catalogue.bytes(file) as f64,
            Event::Read { job },
        );
    }

    fn on_read(&mut self, job: u32) {
        let Job { work, placement, .. } = self.jobs[job];
        self.world.engine.compute(nodes(placement.compute), work, Event::Computed { job });
    }

    fn on_computed(&mut self, job: u32) {
        let Job { file, placement: Placement { compute, destination, .. }, .. } = self.jobs[job];
        self.views[compute as usize].load -= 1;
        self.catalogue.release(file, compute);
        self.record_computing(self.jobs[job]);
        self.jobs[job].since_s = self.world.now();
        if destination == compute {
            self.write(job);
        } else {
            self.send(compute, self.output_bytes(job), Event::Exported { job });
        }
    }

    fn on_exported(&mut self, job: u32) {
        self.views[self.jobs[job].placement.compute as usize].transfers -= 1;
        self.record_export(self.jobs[job], self.output_bytes(job) as f64);
        self.write(job);
    }

    fn write(&mut self, job: u32) {
        let route = disks(self.jobs[job].placement.destination);
        self.world.engine.send(&route, self.output_bytes(job) as f64, Event::Written { job });
    }

    fn on_written(&mut self, job: u32) {
        let job = self.jobs.remove(job);
        if let Some(dataset) = self.workload.classes[job.class].output {
            self.store(dataset, job.placement.destination);
        }
        self.world.note_progress();
        self.record_job(&job);
    }

    fn output_bytes(&self, job: u32) -> i128 {
        self.workload.output_bytes(&self.workload.classes[self.jobs[job].class])
    }
}
