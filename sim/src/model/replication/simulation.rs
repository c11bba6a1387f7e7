//! One job under one strategy. The kernel's `Race` says what to start and which results count.
//!
//! ```text
//!            a free node is up            its result is kept
//! Waiting ----------------------> Placed --------------------> Won
//!    ^                              | its node fails, under rescheduling
//!    +-------- the penalty ---- Moving
//! ```
//!
//! Without rescheduling a copy stays placed, and stalls while its node is down. In any state, it
//! is aborted when its subtask or the job is done.

use std::collections::VecDeque;

use gridsched_kernel::replica::{Outcome, Race, Start, Strategy, SubtaskSlot};

use super::nodes::FreeNodes;
use super::recorder::Recorder;
use super::workload::Workload;
use crate::base::random::Streams;
use crate::base::trace::{Activity, Trace};
use crate::engine::{Engine, Step, Ticket};
use crate::platform::{HostId, Platform, Resource};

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

struct Simulation<'a> {
    engine: Engine<'a, Event>,
    race: Race<'a>,
    strategy: Strategy,
    workload: &'a Workload,
    streams: Streams,
    free: FreeNodes,
    copies: Vec<Replica>,
    copies_of: Vec<Vec<u32>>,
    tenants: Vec<Option<u32>>,
    waiting: VecDeque<u32>,
    wasted_work: f64,
    started: u64,
    moves: u64,
    recorder: Option<Recorder<'a>>,
}

pub(super) fn simulate(
    platform: &Platform,
    workload: &Workload,
    strategy: Strategy,
    streams: Streams,
    trace: Option<&mut Trace>,
) -> Ending {
    let subtasks = strategy.subtasks_for(workload.needed).expect("checked on loading") as usize;
    let mut slots = vec![SubtaskSlot::default(); subtasks];
    let engine = Engine::new(platform, streams);
    let simulation = Simulation {
        recorder: trace.map(|trace| Recorder::new(trace, platform, |host| engine.is_up(host))),
        engine,
        race: Race::new(strategy, workload.needed, 0.0, &mut slots).expect("each has a slot"),
        strategy,
        workload,
        streams,
        free: FreeNodes::new(platform, streams.stream("placement", 0)),
        copies: Vec::new(),
        copies_of: vec![Vec::new(); subtasks],
        tenants: vec![None; platform.hosts.len()],
        waiting: VecDeque::new(),
        wasted_work: 0.0,
        started: 0,
        moves: 0,
    };
    simulation.run()
}

impl Simulation<'_> {
    fn run(mut self) -> Ending {
        if let Some(time) = self.workload.give_up_s {
            self.engine.at(time, Event::GaveUp);
        }
        if let Some(time) = self.race.wake_at() {
            self.engine.at(time, Event::LateCopiesDue);
        }
        loop {
            self.dispatch();
            let Some(step) = self.engine.next() else {
                let trouble = Some(self.why_it_never_ends());
                return Ending { trouble, ..self.end(false) };
            };
            match step {
                Step::Event(Event::Finished(copy)) => {
                    if self.on_finished(copy) == Outcome::Done {
                        return self.end(true);
                    }
                }
                Step::Event(Event::Moved(copy)) => self.on_moved(copy),
                Step::Event(Event::GaveUp) => return self.end(false),
                Step::Down(Resource::Host(host)) => self.on_down(host),
                Step::Up(Resource::Host(host)) => self.on_up(host),
                Step::Event(Event::LateCopiesDue)
                | Step::Down(Resource::Link(_))
                | Step::Up(Resource::Link(_)) => {}
            }
        }
    }

    fn why_it_never_ends(&self) -> &'static str {
        if self.engine.gave_up() {
            "stopped after millions of failures and changes without a result; use fewer nodes or \
             rarer failures, or set `workload.give_up_after`"
        } else {
            "the job never finishes, as its nodes have stopped for good; give the failures an \
             `mttr`, or set `workload.give_up_after`"
        }
    }

    /// Fills free nodes, with copies that are under way before new ones.
    fn dispatch(&mut self) {
        loop {
            let is_aborted =
                |&copy: &u32| matches!(self.copies[copy as usize].state, State::Aborted);
            while self.waiting.front().is_some_and(is_aborted) {
                self.waiting.pop_front();
            }
            if self.waiting.is_empty() {
                let Some(start) = self.race.next_start(self.engine.now()) else { return };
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
            let Some(host) = self.free.take(|host| self.engine.is_up(host)) else { return };
            let copy = self.waiting.pop_front().expect("a copy is waiting");
            self.place(copy, host);
        }
    }

    fn place(&mut self, id: u32, host: HostId) {
        let (now, copy) = (self.engine.now(), &mut self.copies[id as usize]);
        let ticket = self.engine.compute(host, copy.left, Event::Finished(id));
        copy.state = State::Placed { host, ticket, since: Some(now) };
        self.tenants[host.index()] = Some(id);
        match copy.moved_at {
            Some(moved_at) => self.record(id, host, moved_at, now, Activity::Transfer),
            None => self.started += 1,
        }
    }

    fn on_finished(&mut self, id: u32) -> Outcome {
        let subtask = self.copies[id as usize].start.subtask;
        self.engine.note_progress();
        self.stop(id, State::Won);
        for other in std::mem::take(&mut self.copies_of[subtask as usize]) {
            self.abort(other);
        }
        self.race.complete(subtask).expect("the race started it")
    }

    fn abort(&mut self, id: u32) {
        if !matches!(self.copies[id as usize].state, State::Won | State::Aborted) {
            let left = self.stop(id, State::Aborted);
            self.wasted_work += self.copies[id as usize].work - left;
        }
    }

    /// Takes a copy off its node, if it has one, and returns the work that it had left.
    fn stop(&mut self, id: u32, next: State) -> f64 {
        let copy = &mut self.copies[id as usize];
        let State::Placed { host, ticket, since } = std::mem::replace(&mut copy.state, next) else {
            return copy.left;
        };
        let left = self.engine.cancel(ticket).unwrap_or(0.0).min(copy.left);
        self.tenants[host.index()] = None;
        self.free.release(host);
        if let Some(since) = since {
            self.record(id, host, since, self.engine.now(), Activity::Compute);
        }
        left
    }

    fn on_down(&mut self, host: HostId) {
        let now = self.engine.now();
        if let Some(recorder) = &mut self.recorder {
            recorder.down(now, host);
        }
        let Some(id) = self.tenants[host.index()] else { return };
        let State::Placed { since, .. } = &mut self.copies[id as usize].state else { return };
        let Some(since) = since.take() else { return };
        let Some(rescheduling) = self.strategy.rescheduling else {
            return self.record(id, host, since, now, Activity::Compute);
        };
        let (ran_s, left) = (now - since, self.stop(id, State::Moving));
        let saved_s = rescheduling.saved_s(ran_s);
        let copy = &mut self.copies[id as usize];
        let lost = if saved_s < ran_s { (copy.left - left) * (1.0 - saved_s / ran_s) } else { 0.0 };
        (copy.left, copy.moved_at) = (left + lost, Some(now));
        self.wasted_work += lost;
        self.moves += 1;
        self.engine.after(rescheduling.penalty_s, Event::Moved(id));
        let saved_at = if lost > 0.0 { since + saved_s } else { now };
        self.record(id, host, since, saved_at, Activity::Compute);
        self.record(id, host, saved_at, now, Activity::Lost);
    }

    fn on_up(&mut self, host: HostId) {
        let now = self.engine.now();
        if let Some(recorder) = &mut self.recorder {
            recorder.up(now, host);
        }
        self.free.note_repair(host);
        if let Some(id) = self.tenants[host.index()]
            && let State::Placed { since, .. } = &mut self.copies[id as usize].state
        {
            *since = Some(now);
        }
    }

    fn on_moved(&mut self, id: u32) {
        if let state @ State::Moving = &mut self.copies[id as usize].state {
            *state = State::Waiting;
            self.waiting.push_back(id);
        }
    }

    fn record(&mut self, id: u32, host: HostId, from: f64, to: f64, activity: Activity) {
        let Some(recorder) = &mut self.recorder else { return };
        let Replica { start, work, .. } = self.copies[id as usize];
        let speed = self.engine.nominal_speed(host);
        let facts = [("copy", start.copy as f64), ("work", work), ("speed", speed)];
        recorder.span(id, host, from..to, activity, self.workload.number(start.subtask), &facts);
    }

    fn end(mut self, is_done: bool) -> Ending {
        (0..self.copies.len() as u32).for_each(|id| self.abort(id));
        let time_s = self.engine.now();
        if let Some(recorder) = self.recorder {
            recorder.finish(time_s, |id| matches!(self.copies[id as usize].state, State::Won));
        }
        let (wasted_work, copies, moves) = (self.wasted_work, self.started, self.moves);
        let (completion_s, winners) = (is_done.then_some(time_s), self.race.winners().collect());
        Ending { completion_s, trouble: None, wasted_work, copies, moves, winners }
    }
}
