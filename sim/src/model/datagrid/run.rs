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
use super::record::Recorder;
use super::workload::Workload;
use crate::base::random::{Random, Streams};
use crate::base::trace::Trace;
use crate::engine::{Engine, Step};
use crate::model::Outcome;
use crate::model::stream::Slab;

#[derive(Debug, Clone, Copy)]
enum Event {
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

struct Run<'g> {
    grid: &'g Grid,
    workload: &'g Workload,
    policy: Policy,
    /// The estimated speed below which a site is overloaded.
    bound: f64,
    engine: Engine<'g, Event>,
    catalogue: Catalogue,
    views: Vec<Site>,
    recorder: Recorder<'g>,
    /// For each dataset that is read, its files, oldest first.
    files: Vec<Vec<u32>>,
    /// One for each class.
    randoms: Vec<Random>,
    jobs: Slab<Job>,
    transfers: Slab<Transfer>,
    /// The jobs that wait for a file at a site.
    waiting: BTreeMap<[u32; 2], Vec<u32>>,
    is_check_due: bool,
}

pub(super) fn run(
    grid: &Grid,
    workload: &Workload,
    policy: Policy,
    streams: Streams,
    trace: Option<&mut Trace>,
) -> Outcome {
    let classes = 0..workload.classes.len() as u64;
    let mut run = Run {
        grid,
        workload,
        policy,
        bound: policy.bound * grid.fastest_speed(),
        engine: Engine::new(&grid.platform, streams),
        catalogue: Catalogue::new(grid),
        views: grid.idle_views(),
        recorder: Recorder::new(grid, workload, trace.is_some()),
        files: vec![Vec::new(); workload.datasets.len()],
        randoms: classes.map(|class| streams.stream("jobs", class)).collect(),
        jobs: Slab::default(),
        transfers: Slab::default(),
        waiting: BTreeMap::new(),
        is_check_due: false,
    };
    run.simulate();
    run.recorder.finish(policy, &run.catalogue, &run.views, trace)
}

impl Run<'_> {
    fn simulate(&mut self) {
        for (spec, dataset) in self.workload.datasets.iter().zip(0..) {
            (0..spec.first_files).for_each(|_| self.record_file(dataset));
            self.await_file(dataset);
        }
        (0..self.workload.classes.len() as u32).for_each(|class| self.await_job(class));
        while let Some(Step::Event(event)) = self.engine.next() {
            self.recorder.sample(self.engine.now(), &self.catalogue, &self.views);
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
                        continue;
                    }
                }
            }
            self.await_check();
        }
    }

    /// Sets a timer, unless it would be after the last arrival. Returns whether it did.
    fn plan(&mut self, time_s: f64, event: Event) -> bool {
        (time_s <= self.workload.duration_s).then(|| self.engine.at(time_s, event)).is_some()
    }

    fn await_job(&mut self, class: u32) {
        let random = &mut self.randoms[class as usize];
        let gap_s = self.workload.classes[class as usize].gap.draw(random);
        self.plan(self.engine.now() + gap_s, Event::Arrived { class });
    }

    fn await_file(&mut self, dataset: u32) {
        if let Some(every_s) = self.workload.datasets[dataset as usize].every_s {
            self.plan(self.engine.now() + every_s, Event::Recorded { dataset });
        }
    }

    fn await_check(&mut self) {
        if let Some(period_s) = self.policy.replication_period_s.filter(|_| !self.is_check_due) {
            let periods = (self.engine.now() / period_s * (1.0 + 1e-12)).floor() + 1.0;
            self.is_check_due = self.plan(periods * period_s, Event::Checked);
        }
    }

    fn record_file(&mut self, dataset: u32) {
        let (dataset, home) = (dataset as usize, self.grid.homes[dataset as usize]);
        self.catalogue.reserve(home, self.workload.datasets[dataset].bytes, self.engine.now());
        self.store(dataset, home);
    }

    fn store(&mut self, dataset: usize, site: u32) {
        let spec = &self.workload.datasets[dataset];
        if spec.is_read {
            let file = self.catalogue.create(site, spec.bytes, self.engine.now());
            self.recorder.name_file(dataset, self.files[dataset].len());
            self.files[dataset].push(file);
        }
    }

    fn on_arrived(&mut self, class: u32) {
        let (spec, now_s) = (&self.workload.classes[class as usize], self.engine.now());
        let random = &mut self.randoms[class as usize];
        let work = spec.work.draw(random);
        let file = self.workload.access.choose(&self.files[spec.input], random);
        let (input, output) = (self.catalogue.bytes(file), self.workload.output_bytes(spec));

        self.catalogue.describe(file, &mut self.views);
        let demand = datagrid::Job::new(work, input as f64, output as f64).expect("all are finite");
        let placement = self.policy.placer.place(&demand, &self.views, self.bound);
        let placement = placement.expect("a sole copy is never deleted");
        let Site { holds_input, awaits_input, load, .. } = self.views[placement.compute as usize];

        let job = self.jobs.insert(Job {
            number: self.recorder.arrived(),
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

    /// Starts a background copy if one is called for, and returns whether it did.
    fn replicate(&mut self) -> bool {
        let Some((source, destination)) = replication_route(&self.views, self.bound) else {
            return false;
        };
        let file = self.catalogue.hottest(source, destination, self.engine.now());
        file.map(|file| self.copy(file, source, destination, true)).is_some()
    }

    fn copy(&mut self, file: u32, source: u32, destination: u32, is_background: bool) {
        let (bytes, since_s) = (self.catalogue.bytes(file), self.engine.now());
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
        self.engine.send(&uplink(source), bytes as f64, event);
    }

    fn on_copied(&mut self, transfer: u32) {
        let (transfer, now_s) = (self.transfers.remove(transfer), self.engine.now());
        let Transfer { file, source, destination, is_background, .. } = transfer;
        let view = &mut self.views[source as usize];
        view.transfers -= 1;
        view.replicating &= !is_background;
        self.catalogue.arrive(file, destination, now_s);
        self.catalogue.release(file, source);
        self.recorder.copied(&transfer, self.catalogue.bytes(file), now_s);
        for job in self.waiting.remove(&[file, destination]).unwrap_or_default() {
            self.start(job);
        }
    }

    fn start(&mut self, job: u32) {
        let Job { file, placement: Placement { compute, .. }, .. } = self.jobs[job];
        self.jobs[job].since_s = self.engine.now();
        self.views[compute as usize].load += 1;
        self.catalogue.access(file, compute, self.engine.now());
        self.engine.send(&disks(compute), self.catalogue.bytes(file) as f64, Event::Read { job });
    }

    fn on_read(&mut self, job: u32) {
        let Job { work, placement, .. } = self.jobs[job];
        self.engine.compute(nodes(placement.compute), work, Event::Computed { job });
    }

    fn on_computed(&mut self, job: u32) {
        let Job { file, placement: Placement { compute, destination, .. }, .. } = self.jobs[job];
        self.views[compute as usize].load -= 1;
        self.catalogue.release(file, compute);
        self.recorder.computed(&self.jobs[job], self.engine.now());
        self.jobs[job].since_s = self.engine.now();
        if destination == compute {
            self.write(job);
        } else {
            self.send(compute, self.output_bytes(job), Event::Exported { job });
        }
    }

    fn on_exported(&mut self, job: u32) {
        self.views[self.jobs[job].placement.compute as usize].transfers -= 1;
        self.recorder.exported(&self.jobs[job], self.output_bytes(job), self.engine.now());
        self.write(job);
    }

    fn write(&mut self, job: u32) {
        let route = disks(self.jobs[job].placement.destination);
        self.engine.send(&route, self.output_bytes(job) as f64, Event::Written { job });
    }

    fn on_written(&mut self, job: u32) {
        let job = self.jobs.remove(job);
        if let Some(dataset) = self.workload.classes[job.class].output {
            self.store(dataset, job.placement.destination);
        }
        self.recorder.done(&job, self.engine.now());
    }

    fn output_bytes(&self, job: u32) -> i128 {
        self.workload.output_bytes(&self.workload.classes[self.jobs[job].class])
    }
}
