//! One job under one strategy. The kernel's `Race` says what to start and which results count.
//!
//! ```text
//!            a free node is up            its result is kept
//! Waiting ----------------------> Placed --------------------> Won
//!    ^                              | its node fails, under rescheduling
//!    +-------- the penalty ---- Moving
//! ```
//!
//! Without rescheduling a copy stays placed, and stalls while its node is down; with restarts, it
//! then begins again. In any state, it is aborted when its subtask or the job is done.

use std::collections::VecDeque;

use gridsched_kernel::replica::{Outcome, Race, Start, Strategy, SubtaskSlot};

use super::nodes::Nodes;
use super::workload::Workload;
use crate::base::random::Streams;
use crate::base::trace::{Activity, Trace};
use crate::engine::{Engine, Influences, Ticket};
use crate::platform::{HostId, Platform};
use crate::world::{self, Drawing, Lanes, Measure, Record, Simulation, Span, Stall, World};

const STARTS: Measure = Measure(0);
const MOVES: Measure = Measure(1);

#[derive(Debug, Clone, Copy)]
enum Event {
    Finished(u32),
    Moved(u32),
    LateCopiesDue,
    GaveUp,
}

#[derive(Debug, Clone, Copy)]
enum State {
    Waiting,
    /// It has been computing since that time, or its node is down.
    Placed {
        host: HostId,
        ticket: Ticket,
        since: Option<f64>,
    },
    Moving,
    Won,
    Aborted,
}

struct Replica {
    start: Start,
    state: State,
    work: f64,
    /// The work left when it was last placed, or saved.
    left: f64,
    /// When it left its last node.
    moved_at: Option<f64>,
}

/// How a job ended.
pub(super) struct Ending {
    /// None if it never finished.
    pub(super) completion_s: Option<f64>,
    /// Why not, unless the scenario itself gave up.
    pub(super) trouble: Option<&'static str>,
    pub(super) wasted_work: f64,
    pub(super) copies: u64,
    pub(super) moves: u64,
    /// The positions of the subtasks whose results were kept.
    pub(super) winners: Vec<u32>,
}

struct Run<'a> {
    world: World<'a, Event>,
    race: Race<'a>,
    strategy: Strategy,
    workload: &'a Workload,
    streams: Streams,
    nodes: Nodes<'a>,
    copies: Vec<Replica>,
    copies_of: Vec<Vec<u32>>,
    waiting: VecDeque<u32>,
    is_done: bool,
    is_abandoned: bool,
}

/// With `influences`, hosts join the run when they are first drawn, and there is no trace. The
/// numbers are the same.
pub(super) fn simulate(
    platform: &Platform,
    influences: Option<&Influences>,
    workload: &Workload,
    strategy: Strategy,
    streams: Streams,
    trace: Option<&mut Trace>,
) -> Ending {
    let subtasks = strategy.subtasks_for(workload.needed).expect("checked on loading") as usize;
    let mut slots = vec![SubtaskSlot::default(); subtasks];
    let mut run = Run {
        world: match influences {
            Some(_) => World::untraced(Engine::without_hosts(platform)),
            None => World::new(platform, streams, trace, || drawing(platform)),
        },
        race: Race::new(strategy, workload.needed, 0.0, &mut slots).expect("each has a slot"),
        strategy,
        workload,
        streams,
        nodes: Nodes::new(platform, influences, streams),
        copies: Vec::new(),
        copies_of: vec![Vec::new(); subtasks],
        waiting: VecDeque::new(),
        is_done: false,
        is_abandoned: false,
    };
    if let Some(time) = workload.give_up_s {
        run.world.engine.at(time, Event::GaveUp);
    }
    if let Some(time) = run.race.wake_at() {
        run.world.engine.at(time, Event::LateCopiesDue);
    }
    let trouble = world::run(&mut run).err().map(why_it_never_ends);
    (0..run.copies.len() as u32).for_each(|id| run.abort(id));
    run.world.close();
    let totals = run.world.totals();
    Ending {
        completion_s: run.is_done.then_some(run.world.now()),
        trouble,
        wasted_work: totals.wasted_work / workload.reference_speed,
        copies: totals.of(STARTS).count,
        moves: totals.of(MOVES).count,
        winners: run.race.winners().collect(),
    }
}

/// Only hosts that ran a copy get a lane.
fn drawing(platform: &Platform) -> Drawing<'_> {
    let name = |host| (platform.cluster_of(host).name.clone(), platform.host_name(host).to_owned());
    Drawing {
        rows: platform.hosts.len() as u32,
        name: Box::new(move |row| name(HostId(row))),
        lanes: Lanes::WhenUsed,
        rows_of: Box::new(|host| host.0..host.0 + 1),
        outage_label: "",
        charts: Vec::new(),
    }
}

fn why_it_never_ends(stall: Stall) -> &'static str {
    if stall == Stall::NothingPending {
        "the job never finishes, as its nodes have stopped for good; give the failures an `mttr`, \
         or set `workload.give_up_after`"
    } else {
        "stopped after millions of failures and changes without a result; use fewer nodes or rarer \
         failures, or set `workload.give_up_after`"
    }
}

impl<'a> Simulation<'a> for Run<'a> {
    type Event = Event;

    fn world(&mut self) -> &mut World<'a, Event> {
        &mut self.world
    }

    fn is_over(&self) -> bool {
        self.is_done || self.is_abandoned
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Finished(copy) => self.is_done = self.on_finished(copy) == Outcome::Done,
            Event::Moved(copy) => self.on_moved(copy),
            Event::GaveUp => self.is_abandoned = true,
            Event::LateCopiesDue => {}
        }
    }

    fn host_down(&mut self, host: HostId) {
        let now = self.world.now();
        let Some(id) = self.nodes.copy_on(host) else { return };
        let State::Placed { since, .. } = &mut self.copies[id as usize].state else { return };
        let Some(since) = since.take() else { return };
        let Some(rescheduling) = self.strategy.rescheduling else {
            if self.workload.restarts {
                self.restart(id, host);
                return self.record(id, host, since, now, Activity::Lost);
            }
            return self.record(id, host, since, now, Activity::Compute);
        };
        let (ran_s, left) = (now - since, self.stop(id, State::Moving));
        let loses_all = self.workload.restarts && rescheduling.checkpoint_s == 0.0;
        let saved_s = if loses_all { 0.0 } else { rescheduling.saved_s(ran_s) };
        let copy = &mut self.copies[id as usize];
        let lost = if saved_s < ran_s { (copy.left - left) * (1.0 - saved_s / ran_s) } else { 0.0 };
        (copy.left, copy.moved_at) = (left + lost, Some(now));
        self.world.record(Record::Wasted { attempt: None, work: lost });
        self.world.measure(MOVES, 1.0);
        self.world.engine.after(rescheduling.penalty_s, Event::Moved(id));
        let saved_at = if lost > 0.0 { since + saved_s } else { now };
        self.record(id, host, since, saved_at, Activity::Compute);
        self.record(id, host, saved_at, now, Activity::Lost);
    }

    fn host_up(&mut self, host: HostId) {
        let now = self.world.now();
        self.nodes.repaired(host);
        if let Some(id) = self.nodes.copy_on(host)
            && let State::Placed { since, .. } = &mut self.copies[id as usize].state
        {
            *since = Some(now);
        }
    }

    /// Fills free nodes, with copies that are under way before new ones.
    fn dispatch(&mut self) {
        while !self.is_over() {
            let is_aborted =
                |&copy: &u32| matches!(self.copies[copy as usize].state, State::Aborted);
            while self.waiting.front().is_some_and(is_aborted) {
                self.waiting.pop_front();
            }
            if self.waiting.is_empty() {
                let Some(start) = self.race.next_start(self.world.now()) else { return };
                let work = self.workload.work(self.streams, start.subtask, start.copy);
                let copy = self.copies.len() as u32;
                self.copies.push(Replica {
                    start,
                    state: State::Waiting,
                    work,
                    left: work,
                    moved_at: None,
                });
                self.copies_of[start.subtask as usize].push(copy);
                self.waiting.push_back(copy);
            }
            let copy = self.waiting[0];
            let Some(host) = self.nodes.take_for(copy, &mut self.world.engine) else { return };
            self.waiting.pop_front();
            self.place(copy, host);
        }
    }
}

impl Run<'_> {
    fn place(&mut self, id: u32, host: HostId) {
        let (now, copy) = (self.world.now(), &mut self.copies[id as usize]);
        let ticket = self.world.engine.compute(host, copy.left, Event::Finished(id));
        copy.state = State::Placed { host, ticket, since: Some(now) };
        match copy.moved_at {
            Some(moved_at) => self.record(id, host, moved_at, now, Activity::Transfer),
            None => self.world.measure(STARTS, 1.0),
        }
    }

    /// Gives a copy all of its work again, on the same host.
    fn restart(&mut self, id: u32, host: HostId) {
        let Replica { state: State::Placed { ticket, .. }, work, .. } =
            &mut self.copies[id as usize]
        else {
            return;
        };
        let left = self.world.engine.cancel(*ticket).unwrap_or(0.0).min(*work);
        *ticket = self.world.engine.compute(host, *work, Event::Finished(id));
        self.world.record(Record::Wasted { attempt: None, work: *work - left });
    }

    fn on_finished(&mut self, id: u32) -> Outcome {
        let subtask = self.copies[id as usize].start.subtask;
        self.world.note_progress();
        self.stop(id, State::Won);
        for other in std::mem::take(&mut self.copies_of[subtask as usize]) {
            self.abort(other);
        }
        self.race.complete(subtask).expect("the race started it")
    }

    fn abort(&mut self, id: u32) {
        if !matches!(self.copies[id as usize].state, State::Won | State::Aborted) {
            let left = self.stop(id, State::Aborted);
            let work = self.copies[id as usize].work - left;
            self.world.record(Record::Cancelled(id.into()));
            self.world.record(Record::Wasted { attempt: Some(id.into()), work });
        }
    }

    /// Takes a copy off its node, if it has one, and returns the work that it had left.
    fn stop(&mut self, id: u32, next: State) -> f64 {
        let copy = &mut self.copies[id as usize];
        let State::Placed { host, ticket, since } = std::mem::replace(&mut copy.state, next) else {
            return copy.left;
        };
        let left = self.world.engine.cancel(ticket).unwrap_or(0.0).min(copy.left);
        self.nodes.release(host);
        if let Some(since) = since {
            self.record(id, host, since, self.world.now(), Activity::Compute);
        }
        left
    }

    fn on_moved(&mut self, id: u32) {
        if let state @ State::Moving = &mut self.copies[id as usize].state {
            *state = State::Waiting;
            self.waiting.push_back(id);
        }
    }

    fn record(&mut self, id: u32, host: HostId, from: f64, to: f64, activity: Activity) {
        if from >= to {
            return;
        }
        let Replica { start, work, .. } = self.copies[id as usize];
        let speed = self.world.engine.nominal_speed(host);
        self.world.record(Record::Span(Span {
            row: host.0,
            time_s: from..to,
            activity,
            attempt: Some(id.into()),
            label: &format_args!("subtask {}", self.workload.number(start.subtask)),
            facts: &[("copy", start.copy as f64), ("work", work), ("speed", speed)],
        }));
    }
}

#[cfg(test)]
mod tests {
    use crate::base::trace::Trace;
    use crate::{NoFiles, Scenario, Source};

    use super::*;

    /// A traced run has all hosts from the start.
    #[test]
    fn hosts_that_join_when_drawn_give_the_numbers_of_a_whole_platform() {
        let text = r#"
            version = 1
            kind = "replication"
            policies = [
                "single", { name = "replicas", copies = 70 }, { name = "delayed", delay = 30 },
                { name = "reschedule", penalty = 5, checkpoint = 10 },
            ]
            workload = { subtasks = 3, mean_work = 100, give_up_after = 5000 }
            [platform]
            clusters = [
                { name = "a", nodes = 40, speed = { min = 0.5, max = 2 } },
                { name = "b", nodes = 25, speed = { min = 1, max = 3 } },
            ]
            failures = [{ mtbf = 60, mttr = 20 }, { hosts = ["b"], mtbf = 900 }]
            outages = [{ hosts = ["a"], from = 40, until = 70 }, { hosts = ["b"], from = 0, until = 9 }]
            profiles = [
                { hosts = ["b"], speed = [[0, 0.5], [13, 1]], period = 31 },
                { speed = [[7, 0.2], [20, 0.9]], period = 47 },
            ]
        "#;
        let scenario = Scenario::load(&Source::new("a.toml", text), &[], &NoFiles).unwrap();
        for (policy, run) in (0..4).flat_map(|policy| (0..40).map(move |run| (policy, run))) {
            let values = |trace| {
                let outcome = scenario.model.run(policy, Streams { seed: 1, run }, trace);
                outcome.metrics.into_iter().map(|it| (it.name, it.value)).collect::<Vec<_>>()
            };
            let mut trace = Trace::default();
            assert_eq!(values(None), values(Some(&mut trace)), "policy {policy}, run {run}");
        }
    }
}
