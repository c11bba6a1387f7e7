//! One run of a workflow under one policy.
//!
//! ```text
//!            plan              start              output
//! monitor ---------> queues ---------> attempts ---------> data
//!    ^                  ^                 |                  |
//!    |                  +-----------------|---- inputs ------+
//!    +---------- catalog <--- errors -----+
//! ```
//!
//! Each processor works through its queue in the planned order, and starts a task as soon as its
//! inputs are on the host. Under redundancy several executions share the engine and nothing else.

mod attempts;
mod catalog;
mod data;
mod execution;
mod journal;
mod ledger;
mod monitor;
mod replan;

use gridsched_kernel::dag::{self, Graph, Network};

use self::catalog::State;
use self::execution::Execution;
use self::journal::Journal;
use self::ledger::Ledger;
use super::planner::{self, Planner};
use super::tasks::Instance;
use super::{Policy, WorkflowModel};
use crate::base::random::Streams;
use crate::base::trace::{Activity, Trace};
use crate::engine::{Engine, Step, Ticket};
use crate::platform::{HostId, LinkId, Resource};

#[derive(Debug, Clone, Copy)]
enum Event {
    /// Something has happened to the execution with this number.
    In(u32, Happening),
    /// A physical fault is over.
    Repaired(HostId),
}

#[derive(Debug, Clone, Copy)]
enum Happening {
    /// The attempt on this processor has ended a phase.
    Phase(u32),
    Arrived {
        edge: u32,
        host: HostId,
    },
    /// The late notice of an attempt has come, or the wait for it has timed out.
    Notice {
        task: u32,
        processor: u32,
    },
    Renewed(u32),
    RetryDue(u32),
    Poll,
}

/// What all executions share.
struct World<'a, 't> {
    model: &'a WorkflowModel,
    policy: &'a Policy,
    streams: Streams,
    graph: Graph<'a>,
    network: Network<'a>,
    /// By processor, in the workflow's work per second.
    speeds: Vec<f64>,
    engine: Engine<'a, Event>,
    planner: Planner,
    ledger: Ledger<'t>,
    /// By host: since when it is down, and how many reasons it has to be.
    outages: Vec<(f64, u32)>,
    /// Hosts that a task's fault has just brought down.
    struck: Vec<HostId>,
    route: Vec<LinkId>,
}

/// What came of a run.
#[derive(Debug)]
pub(super) struct Summary {
    pub(super) makespan_s: f64,
    pub(super) planned_s: f64,
    pub(super) lower_bound_s: f64,
    pub(super) utilization: f64,
    pub(super) wasted_work: f64,
    pub(super) submissions: u64,
    pub(super) errors: u64,
    pub(super) tasks_done: usize,
    pub(super) tainted: usize,
    /// Why the workflow did not finish.
    pub(super) failure: Option<String>,
}

impl World<'_, '_> {
    fn now(&self) -> f64 {
        self.engine.now()
    }

    fn host(&self, processor: u32) -> HostId {
        self.model.machines.host(processor)
    }

    fn is_up(&self, host: HostId) -> bool {
        self.outages[host.index()].1 == 0
    }

    fn id(&self, task: u32) -> &str {
        &self.model.tasks.ids[task as usize]
    }

    fn send(&mut self, from: HostId, to: HostId, bytes: f64, event: Event) -> Ticket {
        self.route.clear();
        if from != to {
            self.model.platform.route(from, to, &mut self.route).expect("all routes were checked");
        }
        self.engine.send(&self.route, bytes, event)
    }

    fn record_outage(&mut self, host: HostId) {
        let time = self.outages[host.index()].0..self.now();
        for processor in self.model.machines.processors_of(host) {
            self.ledger.span(processor, time.clone(), Activity::Down, "", &[]);
        }
    }
}

pub(super) fn run(
    model: &WorkflowModel,
    policy: &Policy,
    streams: Streams,
    mut trace: Option<&mut Trace>,
) -> Summary {
    let Instance { work, edges } = model.tasks.instance(streams);
    let mut index = Vec::new();
    let graph = planner::graph(work.len(), &edges, &mut index);
    let engine = Engine::new(&model.platform, streams);
    let speeds = model
        .machines
        .per_processor(|host| engine.nominal_speed(host) / model.tasks.reference_speed);
    let network = model.machines.network();
    let table = model.tasks.table.as_deref();
    let problem =
        planner::problem(graph, &work, table, &speeds, network).expect("the costs were checked");
    let lower_bound_s =
        dag::lower_bound(&problem, &mut vec![0.0; work.len()]).expect("it has room");
    if let Some(trace) = &mut trace {
        model
            .machines
            .names(&model.platform)
            .for_each(|(group, name)| _ = trace.add_lane(group, name));
    }
    let journal = trace.is_some().then(|| Journal::new(&problem, &model.tasks.ids));

    let outages =
        model.platform.host_ids().map(|host| (0.0, u32::from(!engine.is_up(host)))).collect();
    let (planner, ledger, struck, route) = (Planner::default(), Ledger::new(trace), vec![], vec![]);
    let mut world = World {
        model,
        policy,
        streams,
        graph,
        network,
        speeds,
        engine,
        planner,
        ledger,
        outages,
        struck,
        route,
    };
    let mut executions: Vec<_> = deal(&world.speeds, policy.recovery.redundancy)
        .zip(0..)
        .map(|(processors, number)| {
            Execution::new(&world, number, processors, &work, journal.clone())
        })
        .collect();
    let plans = executions.iter_mut().filter_map(|execution| execution.begin(&mut world));
    let planned_s = plans.reduce(f64::min).unwrap_or(0.0);
    play(&mut world, &mut executions);

    // The one that finished, or else came nearest.
    let done = |number: &usize| executions[*number].catalog.count(State::Finished);
    let winner = (0..executions.len()).rev().max_by_key(done).unwrap_or(0);
    let failure = executions[winner].explain(&world);
    for (number, execution) in executions.iter_mut().enumerate() {
        execution.stop(&mut world, number == winner);
    }
    for host in model.platform.host_ids() {
        if !world.is_up(host) {
            world.record_outage(host);
        }
    }
    if let Some(trace) = &mut world.ledger.trace {
        trace.graph = executions[winner].journal.take().map(Journal::close);
    }
    let (makespan_s, winner) = (world.now(), &executions[winner]);
    world.ledger.close(makespan_s);
    let Ledger { busy_s, work, submissions, errors, .. } = world.ledger;
    let wasted_work = work - winner.tasks.iter().map(|task| task.used_work).sum::<f64>();
    Summary {
        makespan_s,
        planned_s,
        lower_bound_s,
        utilization: if busy_s > 0.0 {
            busy_s / makespan_s / world.speeds.len() as f64
        } else {
            0.0
        },
        // The two sums round differently.
        wasted_work: if wasted_work > 1e-9 * work { wasted_work } else { 0.0 },
        submissions,
        errors,
        tasks_done: winner.catalog.count(State::Finished) as usize,
        tainted: winner.tasks.iter().filter(|task| task.is_tainted).count(),
        failure,
    }
}

/// Deals the processors out, fastest first, and says of each hand which ones it holds.
fn deal(speeds: &[f64], hands: u32) -> impl Iterator<Item = Vec<bool>> {
    let mut sorted: Vec<_> = (0..speeds.len()).collect();
    sorted.sort_by(|&a, &b| speeds[b].total_cmp(&speeds[a]));
    (0..hands as usize).map(move |hand| {
        let mut holds = vec![false; sorted.len()];
        sorted
            .iter()
            .skip(hand)
            .step_by(hands as usize)
            .for_each(|&processor| holds[processor] = true);
        holds
    })
}

/// Goes on until one execution is complete, all have failed, or nothing more can happen.
fn play(world: &mut World, executions: &mut [Execution]) {
    loop {
        while let Some(host) = world.struck.pop() {
            host_down(world, executions, host);
        }
        for execution in &mut *executions {
            execution.record_changes(world.now());
            execution.dispatch(world);
            execution.record_changes(world.now());
        }

        let count = |state| executions.iter().map(|execution| execution.catalog.count(state)).sum();
        world.ledger.sample(world.now(), count);
        let is_over = executions.iter().any(|execution| execution.catalog.is_complete())
            || executions.iter().all(|execution| execution.failure.is_some());
        match if is_over { None } else { world.engine.next() } {
            Some(Step::Event(Event::In(number, happening))) => {
                executions[number as usize].handle(world, happening)
            }
            Some(Step::Down(Resource::Host(host))) => host_down(world, executions, host),
            Some(Step::Event(Event::Repaired(host)) | Step::Up(Resource::Host(host))) => {
                host_up(world, executions, host)
            }
            // Transfers stall and go on by themselves.
            Some(Step::Down(Resource::Link(_)) | Step::Up(Resource::Link(_))) => {}
            None => return,
        }
    }
}

fn host_down(world: &mut World, executions: &mut [Execution], host: HostId) {
    let (now, (since, reasons)) = (world.now(), &mut world.outages[host.index()]);
    *reasons += 1;
    if *reasons == 1 {
        *since = now;
        executions.iter_mut().for_each(|execution| execution.host_down(world, host));
    }
}

fn host_up(world: &mut World, executions: &mut [Execution], host: HostId) {
    world.outages[host.index()].1 -= 1;
    if world.is_up(host) {
        world.record_outage(host);
        executions.iter_mut().for_each(|execution| execution.host_up(world));
    }
}
