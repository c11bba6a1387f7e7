//! One run of a workflow: the kernel's coordinator decides, and this carries its actions out.
//!
//! ```text
//! world --ends of work, data and timers--> Run --events--> Coordinator
//!   ^                                      | ^                  |
//!   `-------work, data and timers----------' `-----actions------'
//! ```

mod attempts;
mod journal;
mod waits;

use std::collections::BTreeSet;
use std::ops::Range;

use gridsched_kernel::control::coordinator::{
    Action, Attempt, Event, Settings, Strategy, TaskState, Transfer,
};
use gridsched_kernel::control::{Coordinator, Planner};
use rustc_hash::FxHashMap;

use self::attempts::{Job, TaskWork};
use self::journal::Journal;
use self::waits::Waits;
pub(crate) use self::waits::bounded_slowdown;
use super::faults::Faults;
use super::overheads::{Files, Overheads};
use super::spec::{Checkpoint, Class};
use crate::base::random::Streams;
use crate::base::trace::{Activity, Fact, Trace};
use crate::engine::Ticket;
use crate::platform::{Bill, Gap, HostId, LinkId, Path, Platform};
use crate::world::{self, Drawing, Lanes, Measure, Record, Simulation, Span, World};
use crate::{Chart, Style};

const SUBMISSIONS: Measure = Measure(0);
const ERRORS: Measure = Measure(1);
/// Seconds that cores were held by attempts that had started.
const BUSY: Measure = Measure(2);
/// All work done, whether or not it was used.
const WORK: Measure = Measure(3);

const CHARTED: [TaskState; 4] =
    [TaskState::Submitted, TaskState::Running, TaskState::Finished, TaskState::Error];

/// The true conditions of a run, which the coordinator may know only in part.
#[derive(Clone, Copy)]
pub(super) struct Conditions<'a> {
    pub(super) platform: &'a Platform,
    pub(super) streams: Streams,
    /// The graph, and the run times before noise.
    pub(super) problem: &'a Planner,
    /// By task. They are read only for a trace or a failure.
    pub(super) ids: &'a [String],
    /// By task; empty without a storage.
    pub(super) files: &'a [Files],
    pub(super) overheads: &'a Overheads,
    pub(super) noise: f64,
    pub(super) faults: Option<&'a Faults>,
    pub(super) checkpoint: Option<Checkpoint>,
    /// By host, whether the policy may use it; none means all. The coordinator is told that the
    /// others are down.
    pub(super) group: Option<&'a [bool]>,
}

/// What came of a run.
#[derive(Debug)]
pub(super) struct Summary {
    pub(super) makespan_s: f64,
    pub(super) planned_s: Option<f64>,
    pub(super) utilization: f64,
    pub(super) wasted_work: f64,
    pub(super) submissions: u64,
    pub(super) errors: u64,
    pub(super) tasks_done: u32,
    pub(super) tainted: usize,
    pub(super) waits: Waits,
    pub(super) cost: f64,
    /// Why the workflow did not finish.
    pub(super) failure: Option<String>,
}

#[derive(Debug, Clone, Copy)]
enum Happening {
    Wake,
    PhaseEnded(Attempt),
    Arrived(Transfer),
    /// A physical fault is over.
    Repaired(HostId),
    /// All that was due at this instant has happened.
    Settled,
}

/// The simulator's own state for one redundant execution, which the coordinator does not see.
#[derive(Default)]
struct Execution {
    tasks: Vec<TaskWork>,
    /// In a trace, by task: the ids of the periods of computing whose work was used.
    used_stretches: FxHashMap<u32, Vec<u64>>,
    /// Pairs of a task and a processor that it always fails on.
    incompatible: BTreeSet<(u32, u32)>,
    /// How many of its attempts are heading for an error.
    failing: u32,
    /// Each period in which a processor's service was expired.
    suspensions: Vec<(u32, Range<f64>)>,
    /// Kept only for a trace.
    journal: Option<Journal>,
}

struct Run<'a> {
    conditions: Conditions<'a>,
    world: World<'a, Happening>,
    coordinator: Coordinator,
    /// Whether copies vote.
    votes: bool,
    executions: Vec<Execution>,
    jobs: FxHashMap<Attempt, Box<Job>>,
    /// The attempts that made a wrong result, or read one.
    tainted: BTreeSet<Attempt>,
    /// Each with the time at which it began.
    transfers: FxHashMap<Transfer, (Ticket, f64)>,
    /// The timer for the coordinator, and its time.
    alarm: Option<(f64, Ticket)>,
    /// Whether the coordinator gets all events of an instant before it decides, as in a batch
    /// system. The next field says whether the timer for the end of this instant is set.
    settles: bool,
    is_settling: bool,
    bill: Bill,
    /// When the engine will have submitted every job so far.
    submitted_by: f64,
    /// By processor, in a trace: whether an attempt is drawn there now.
    is_lane_taken: Vec<bool>,
    busy_cores: u32,
    /// How many stretches of computing have been numbered.
    stretches: u64,
    route: Vec<LinkId>,
    /// A transfer that had no route, which ends the run.
    gap: Option<Gap>,
}

/// `planner` holds the estimates that the coordinator goes by.
pub(super) fn run<'a>(
    conditions: Conditions<'a>,
    planner: Planner,
    mut settings: Settings,
    trace: Option<&'a mut Trace>,
) -> Summary {
    let Conditions { platform, streams, problem, ids, .. } = conditions;
    let (tasks, processors) = (problem.problem().tasks(), problem.problem().processors());
    settings.records = trace.is_some();
    let journal = settings.records.then(|| Journal::new(&planner.problem(), ids));
    let execution = |_| Execution {
        tasks: vec![TaskWork::default(); tasks],
        journal: journal.clone(),
        ..Execution::default()
    };
    let mut run = Run {
        conditions,
        world: World::new(platform, streams, trace, || drawing(conditions)),
        settles: matches!(settings.strategy, Strategy::Easy)
            || problem.data().releases.iter().any(|&time| time > 0.0),
        is_settling: false,
        bill: Bill::new(platform),
        votes: settings.recovery.quorum > 1,
        executions: (0..settings.recovery.redundancy).map(execution).collect(),
        coordinator: Coordinator::new(planner, settings).expect("the settings were checked"),
        jobs: FxHashMap::default(),
        tainted: BTreeSet::new(),
        transfers: FxHashMap::default(),
        alarm: None,
        submitted_by: 0.0,
        is_lane_taken: vec![false; if journal.is_some() { processors } else { 0 }],
        busy_cores: 0,
        stretches: 0,
        route: Vec::new(),
        gap: None,
    };
    for host in platform.host_ids() {
        if !run.world.is_up(host) {
            run.bill.note_down(host, 0.0);
        }
        if !run.world.is_up(host) || !conditions.uses(host) {
            run.tell(Event::HostDown(host.0));
        }
    }
    // The coordinator can tell better than the world what an unfinished run waits for.
    _ = world::run(&mut run);
    run.finish()
}

impl Conditions<'_> {
    fn uses(&self, host: HostId) -> bool {
        self.group.is_none_or(|group| group[host.index()])
    }

    fn host(&self, processor: u32) -> HostId {
        HostId(self.problem.data().host_of[processor as usize])
    }

    fn processors_of(&self, host: HostId) -> Range<u32> {
        let host_of = &self.problem.data().host_of;
        let first = |host: u32| host_of.partition_point(|&other| other < host) as u32;
        first(host.0)..first(host.0 + 1)
    }
}

/// A lane for each core.
fn drawing(conditions: Conditions) -> Drawing {
    let name = move |processor| {
        let (platform, host) = (conditions.platform, conditions.host(processor));
        let core = processor - conditions.processors_of(host).start;
        (platform.cluster_of(host).name.clone(), platform.core_name(host, core))
    };
    let states = CHARTED.map(TaskState::name);
    Drawing {
        rows: conditions.problem.data().host_of.len() as u32,
        name: Box::new(name),
        lanes: Lanes::OneEach,
        rows_of: Box::new(move |host| conditions.processors_of(host)),
        outage_label: "",
        charts: vec![
            Chart::new("Tasks by state", ["time (s)", "tasks"], Style::Steps, states),
            Chart::new("Processor use", ["time (s)", "processors"], Style::Steps, ["busy"]),
        ],
    }
}

impl<'a> Simulation<'a> for Run<'a> {
    type Event = Happening;

    fn world(&mut self) -> &mut World<'a, Happening> {
        &mut self.world
    }

    fn is_over(&self) -> bool {
        self.coordinator.is_over() || self.gap.is_some()
    }

    fn handle(&mut self, happening: Happening) {
        match happening {
            Happening::Wake => {
                self.alarm = None;
                self.tell(Event::Wake);
            }
            Happening::PhaseEnded(attempt) => self.end_phase(attempt),
            Happening::Arrived(transfer) => self.receive(transfer),
            Happening::Repaired(host) => self.world.repair(host),
            Happening::Settled => self.is_settling = false,
        }
    }

    fn host_down(&mut self, host: HostId) {
        self.bill.note_down(host, self.world.now());
        if self.conditions.uses(host) {
            self.tell(Event::HostDown(host.0));
        }
    }

    fn host_up(&mut self, host: HostId) {
        self.bill.note_up(host, self.world.now());
        if self.conditions.uses(host) {
            self.tell(Event::HostUp(host.0));
        }
    }

    fn dispatch(&mut self) {
        if self.settles && self.world.engine.has_more_now() {
            if !std::mem::replace(&mut self.is_settling, true) {
                self.world.engine.after(0.0, Happening::Settled);
            }
            return;
        }
        // Some steps give the coordinator no event, but it must still be told the time.
        if self.coordinator.wake_at().is_none_or(|time| time > self.world.now()) {
            self.tell(Event::Wake);
        }
        self.take_actions();
        let wake_at = self.coordinator.wake_at();
        if wake_at != self.alarm.map(|alarm| alarm.0) {
            self.alarm.and_then(|alarm| self.world.engine.cancel(alarm.1));
            self.alarm = wake_at.map(|time| (time, self.world.engine.at(time, Happening::Wake)));
        }
        if self.world.trace().is_some() {
            for (series, state) in CHARTED.into_iter().enumerate() {
                let executions = 0..self.executions.len() as u32;
                let count: u32 = executions.map(|it| self.coordinator.count(it, state)).sum();
                self.world.record(Record::Level { chart: 0, series, value: count.into() });
            }
            self.world.record(Record::Level { chart: 1, series: 0, value: self.busy_cores.into() });
        }
    }
}

impl Run<'_> {
    fn tell(&mut self, event: Event) {
        self.coordinator.handle(self.world.now(), event).expect("events name what exists");
    }

    fn take_actions(&mut self) {
        while let Some(action) = self.coordinator.next_action() {
            match action {
                Action::Start { attempt, processor, estimate_s, .. } => {
                    self.submit(attempt, processor, estimate_s);
                }
                Action::Accept(attempt) => self.accept(attempt),
                Action::Cancel { attempt, error, .. } => self.cancel(attempt, error.is_some()),
                Action::Discard { execution, task, .. } => self.discard(execution, task, true),
                Action::Send { transfer, from, .. } => {
                    let bytes = self.conditions.problem.data().edges[transfer.edge as usize].bytes;
                    let (ends, arrival) = ([from, transfer.to], Happening::Arrived(transfer));
                    let ticket = self.send(ends.map(HostId), None, bytes, arrival);
                    self.transfers.insert(transfer, (ticket, self.world.now()));
                }
                Action::CancelTransfer(transfer) => {
                    self.transfers.remove(&transfer).and_then(|it| self.world.engine.cancel(it.0));
                }
                Action::Ended(execution) => self.draw_suspensions(execution),
                Action::GaveUp { .. } => {}
                Action::Log(record) => self.log(record),
                _ => unreachable!("the kernel has an action that the simulator lacks"),
            }
        }
    }

    /// Sends from one host to another, and through the extra link `more` if there is one.
    fn send(
        &mut self,
        [from, to]: [HostId; 2],
        more: Option<LinkId>,
        bytes: f64,
        arrival: Happening,
    ) -> Ticket {
        self.route.clear();
        let found = self.conditions.platform.route(from, to, &mut self.route);
        self.gap = self.gap.or(found.err().filter(|_| bytes > 0.0));
        self.route.extend(more);
        let path = Path { links: &self.route, delay_s: found.unwrap_or_default() };
        self.world.engine.send(path, bytes, arrival)
    }

    fn receive(&mut self, transfer: Transfer) {
        let (Conditions { problem, ids, .. }, execution) = (self.conditions, transfer.execution);
        let since = self.transfers.remove(&transfer).map_or(0.0, |transfer| transfer.1);
        let Some(processor) = self.coordinator.recipient(transfer) else {
            return self.tell(Event::Arrived(transfer));
        };
        let (edge, now) = (problem.data().edges[transfer.edge as usize], self.world.now());
        if self.world.trace().is_some() && since < now {
            let label = format!("{} → {}", ids[edge.from as usize], ids[edge.to as usize]);
            self.draw(processor, since..now, Activity::Transfer, &label, &[("bytes", edge.bytes)]);
        }
        let number = self.task(execution, edge.to).attempts;
        let attempt = Attempt { execution, task: edge.to, number };
        if self.fault_of(attempt).is_some_and(|fault| fault.class == Class::Network) {
            self.record_refusal(attempt, processor);
            self.tell(Event::Damaged(transfer));
        } else {
            self.tell(Event::Arrived(transfer));
        }
    }

    /// Adds a span that is not computing.
    fn draw(
        &mut self,
        row: u32,
        time_s: Range<f64>,
        activity: Activity,
        label: &str,
        facts: &[Fact],
    ) {
        let span = Span { row, time_s, activity, attempt: None, label: &label, facts };
        self.world.record(Record::Span(span));
    }

    fn draw_suspensions(&mut self, execution: u32) {
        for (row, time) in std::mem::take(&mut self.executions[execution as usize].suspensions) {
            self.draw(row, time.start..time.end.min(self.world.now()), Activity::Down, "", &[]);
        }
    }

    fn finish(mut self) -> Summary {
        let (leader, failure) = (self.coordinator.leader(), self.coordinator.failure());
        let problem = self.conditions.problem.problem();
        let (tasks, makespan_s) = (problem.tasks() as u32, self.world.now());
        self.coordinator.stop();
        self.take_actions();
        for loser in (0..self.executions.len() as u32).filter(|&it| it != leader) {
            (0..tasks).for_each(|task| self.discard(loser, task, false));
        }
        let mut winner = self.executions.swap_remove(leader as usize);
        if let Some(trace) = self.world.close() {
            trace.graph = winner.journal.take().map(Journal::close);
        }

        let total = |measure| self.world.totals().of(measure);
        let (busy_s, work) = (total(BUSY).sum, total(WORK).sum);
        let wasted_work = work - winner.tasks.iter().map(|task| task.used_work).sum::<f64>();
        let tasks_done = self.coordinator.count(leader, TaskState::Finished);
        let failure = failure.map(|failure| {
            let id = self.conditions.ids.get(failure.task() as usize).map_or("", String::as_str);
            failure.describe(id).to_string()
        });
        let failure = self.gap.map(|gap| self.conditions.platform.describe(gap)).or(failure);
        let failure = failure
            .map(|why| format!("{} of {tasks} tasks are unfinished: {why}", tasks - tasks_done));
        let cores = problem.processors() as f64;
        Summary {
            makespan_s,
            planned_s: self.coordinator.planned_makespan().filter(|_| self.gap.is_none()),
            utilization: if busy_s > 0.0 { busy_s / makespan_s / cores } else { 0.0 },
            // The two sums round differently.
            wasted_work: if wasted_work > 1e-9 * work { wasted_work } else { 0.0 },
            submissions: total(SUBMISSIONS).count,
            errors: total(ERRORS).count,
            tasks_done,
            tainted: winner.tasks.iter().filter(|task| task.is_tainted).count(),
            waits: Waits::of(&winner.tasks),
            cost: self.bill.total(self.conditions.platform, makespan_s),
            failure,
        }
    }
}
