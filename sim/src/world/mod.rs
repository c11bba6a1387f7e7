//! What every kind of scenario runs in: the one run loop, the state of the hosts, the rules for
//! giving up, and the one stream of records.
//!
//! ```text
//! engine --steps--> run --> Simulation --> a kernel controller
//!    ^                        |     `--records--> totals, and a trace if one is wanted
//!    `--timers, work, data----'
//! ```

mod record;
mod stacked;
#[cfg(test)]
mod tests;
mod tracer;

pub(crate) use record::{Measure, Record, Span, Totals};
use tracer::Tracer;
pub(crate) use tracer::{Drawing, Lanes};

use crate::base::random::Streams;
use crate::base::stop;
use crate::base::trace::Trace;
use crate::engine::{Engine, Step};
use crate::platform::{HostId, Platform, Resource};

/// A run is given up when the platform has changed this often, plus `PATIENCE_PER_SOURCE` times for
/// each thing that changes, without the model making progress.
const PATIENCE: u64 = 2_000_000;
const PATIENCE_PER_SOURCE: u64 = 200;
/// A run is given up once it has wasted this many times all of its work.
const MOST_WASTE: f64 = 1000.0;

/// A model's side of one run.
pub(crate) trait Simulation<'a> {
    /// What its timers, computations and transfers report when they end.
    type Event: Copy;

    fn world(&mut self) -> &mut World<'a, Self::Event>;

    /// Whether the work is done, or the model has abandoned it.
    fn is_over(&self) -> bool;

    fn handle(&mut self, event: Self::Event);

    /// What runs on the host stalls until it is up again, or until the model cancels it.
    fn host_down(&mut self, _host: HostId) {}

    fn host_up(&mut self, _host: HostId) {}

    /// A host or link went down or up or, if the engine was asked to announce it, changed speed.
    /// Transfers stall and resume by themselves.
    fn capacity_changed(&mut self, _resource: Resource) {}

    /// Called before the first step and after each, to start whatever can start.
    fn dispatch(&mut self) {}
}

/// Why a run ended before its model was over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stall {
    /// No timer is set, and all that is under way waits for something that stays down.
    NothingPending,
    /// The platform changed millions of times without [`World::note_progress`].
    NoProgress,
    /// See [`World::limit_waste`].
    TooMuchWaste,
}

/// Runs a simulation until it is over, or cannot go on.
pub(crate) fn run<'a>(simulation: &mut impl Simulation<'a>) -> Result<(), Stall> {
    loop {
        while let Some((host, fails)) = simulation.world().faults.pop() {
            if simulation.world().engine.set_fault(host, fails) {
                announce(simulation, Resource::Host(host), !fails);
            }
        }
        simulation.dispatch();
        if simulation.is_over() {
            return Ok(());
        }
        match simulation.world().next()? {
            Step::Event(event) => simulation.handle(event),
            Step::Down(resource) => announce(simulation, resource, false),
            Step::Up(resource) => announce(simulation, resource, true),
        }
    }
}

fn announce<'a>(simulation: &mut impl Simulation<'a>, resource: Resource, is_up: bool) {
    if let Resource::Host(host) = resource {
        simulation.world().record(if is_up { Record::Up(host) } else { Record::Down(host) });
        if is_up { simulation.host_up(host) } else { simulation.host_down(host) }
    }
    simulation.capacity_changed(resource);
}

/// The platform in motion, and what has been recorded of one run.
pub(crate) struct World<'a, E> {
    /// It also holds the one table of which hosts are up.
    pub(crate) engine: Engine<'a, E>,
    totals: Totals,
    tracer: Option<Box<Tracer<'a>>>,
    /// Failures (true) and repairs that the model has caused, and has yet to be told of.
    faults: Vec<(HostId, bool)>,
    patience: u64,
    most_waste: f64,
    /// Each time that this wraps, the run looks whether it has been stopped.
    steps: u16,
}

impl<'a, E: Copy> World<'a, E> {
    /// A world at time 0, which asks for the `drawing` only if there is a trace to fill. A host that
    /// is down from the start gives no [`Simulation::host_down`].
    pub(crate) fn new(
        platform: &'a Platform,
        streams: Streams,
        trace: Option<&'a mut Trace>,
        drawing: impl FnOnce() -> Drawing<'a>,
    ) -> Self {
        let mut world = Self::untraced(Engine::new(platform, streams));
        world.tracer = trace.map(|trace| Box::new(Tracer::new(trace, drawing())));
        if let Some(tracer) = &mut world.tracer {
            let down = platform.host_ids().filter(|&host| !world.engine.is_up(host));
            down.for_each(|host| tracer.record(0.0, Record::Down(host)));
        }
        world
    }

    pub(crate) fn untraced(mut engine: Engine<'a, E>) -> Self {
        stop::check();
        let patience = PATIENCE + PATIENCE_PER_SOURCE * engine.sources_of_change() as u64;
        engine.changes_left = patience;
        let (totals, tracer, faults) = Default::default();
        Self { engine, totals, tracer, faults, patience, most_waste: f64::INFINITY, steps: 0 }
    }

    pub(crate) fn now(&self) -> f64 {
        self.engine.now()
    }

    pub(crate) fn is_up(&self, host: HostId) -> bool {
        self.engine.is_up(host)
    }

    /// Takes a host down once the present handler returns, until a matching [`repair`](Self::repair).
    pub(crate) fn fail(&mut self, host: HostId) {
        self.faults.push((host, true));
    }

    /// Ends one [`fail`](Self::fail). The host stays down if it has another reason to be.
    pub(crate) fn repair(&mut self, host: HostId) {
        self.faults.push((host, false));
    }

    /// A model calls this whenever it gets nearer to its end, or the run is in time given up:
    /// failures and looping profiles never run out, whether or not the work can ever finish.
    pub(crate) fn note_progress(&mut self) {
        self.engine.changes_left = self.patience;
    }

    /// Gives the run up once [`MOST_WASTE`] times `total_work` is wasted.
    pub(crate) fn limit_waste(&mut self, total_work: f64) {
        self.most_waste = MOST_WASTE * total_work;
    }

    fn next(&mut self) -> Result<Step<E>, Stall> {
        if self.totals.wasted_work > self.most_waste {
            return Err(Stall::TooMuchWaste);
        }
        self.steps = self.steps.wrapping_add(1);
        if self.steps == 0 {
            stop::check();
        }
        let step = self.engine.next();
        step.ok_or(match self.engine.changes_left == 0 {
            true => Stall::NoProgress,
            false => Stall::NothingPending,
        })
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, record: Record) {
        self.totals.record(&record);
        if let Some(tracer) = &mut self.tracer {
            tracer.record(self.engine.now(), record);
        }
    }

    /// Short for recording [`Record::Measured`].
    #[inline(always)]
    pub(crate) fn measure(&mut self, measure: Measure, value: f64) {
        self.record(Record::Measured(measure, value));
    }

    pub(crate) fn totals(&self) -> &Totals {
        &self.totals
    }

    /// The trace so far. Without one, a model can skip what only a trace would show.
    pub(crate) fn trace(&self) -> Option<&Trace> {
        self.tracer.as_ref().map(|tracer| tracer.trace())
    }

    /// Completes the trace, and returns it for the model to add to.
    pub(crate) fn close(&mut self) -> Option<&'a mut Trace> {
        self.tracer.take().map(|tracer| tracer.close(self.engine.now()))
    }
}
