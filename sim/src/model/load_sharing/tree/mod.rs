//! Central and hierarchical dispatch. Each hub runs the kernel's dispatcher over its members, which
//! are cores or further hubs, and this module carries their messages.
//!
//! ```text
//!  member                                  hub
//!    |-- Sent: reports, a request ---------->|  waits its turn, then Served
//!    |<-- Delivered: run, cancel or recall --|  in the order of sending
//!    x-- Gone ------------------------------>|  the member's tasks go out again
//! ```
//!
//! A core dies with its host, and a hub resigns when it has no members left. Either comes back as a
//! new incarnation, and messages to and from the old one are dropped, as on a closed connection.

mod hub;
mod layout;
mod level;
mod messages;
mod worker;

use std::sync::Arc;

use gridsched_kernel::chunk::Options;
use hub::HubState;
pub(super) use layout::Layout;
use layout::{ROOT, Role};
pub(super) use level::{Level, Recipe};
use messages::{Bundle, Content, Downward, Order, Upward};
use rustc_hash::FxHashMap;
use worker::Core;

use super::Setting;
use super::record::{self, Assignments, Label, Sizing};
use super::tasks::Tasks;
use crate::base::random::Streams;
use crate::base::trace::Trace;
use crate::model::Outcome;
use crate::model::stream::Slab;
use crate::platform::HostId;
use crate::world::{self, Simulation, World};

pub(super) struct Tree {
    pub(super) layout: Arc<Layout>,
    /// The policy at each level from the root down; the last serves for all below.
    pub(super) levels: Vec<Level>,
    /// The options that all levels share. Each level has its own limits on chunks.
    pub(super) options: Options,
}

/// Each variant holds the number of a message, a member or a hub.
#[derive(Debug, Clone, Copy)]
enum Event {
    Sent(u32),
    Served(u32),
    Delivered(u32),
    /// A core has paid what a chunk costs before it starts.
    Prepared(u32),
    /// It has paid the start-up cost too.
    StartedUp(u32),
    Computed(u32),
    BudgetSpent(u32),
    /// A hub's dispatcher wants to be polled.
    Due(u32),
    TasksArrive,
}

#[derive(Default)]
struct MemberState {
    incarnation: u32,
    /// When the incarnation began.
    since: f64,
    /// The latest incarnation that its hub knows of, and whether that has joined the dispatcher.
    known_incarnation: u32,
    has_joined: bool,
    /// 1 for a core; for a hub, the number of cores below it.
    slots: u32,
    believed_speed: f64,
    /// The first and the last message that it has yet to read.
    inbox: Option<(u32, u32)>,
    /// Whether it asks for each chunk as it starts the one before.
    is_pipelined: bool,
    core: Core,
}

struct Run<'a> {
    setting: &'a Setting,
    layout: &'a Layout,
    tasks: Tasks<'a>,
    world: World<'a, Event>,
    hubs: Vec<HubState>,
    members: Vec<MemberState>,
    upward: Slab<Upward>,
    bundles: Slab<Bundle>,
    downward: Slab<Downward>,
    /// In a trace, how the chunk in each downward message was sized.
    sizings: FxHashMap<u32, Sizing>,
    assignments: Assignments,
    attempts: u64,
    arrived_tasks: u64,
    largest_assignment: u64,
}

impl Tree {
    pub(super) fn run<'a>(
        &'a self,
        setting: &'a Setting,
        streams: Streams,
        trace: Option<&'a mut Trace>,
    ) -> Outcome {
        let world = setting.world(streams, trace);
        let mut run = Run {
            setting,
            layout: &self.layout,
            tasks: setting.workload.draw(streams),
            hubs: HubState::all(self, setting, &world.engine),
            world,
            members: self.layout.members.iter().map(|_| MemberState::default()).collect(),
            upward: Slab::default(),
            bundles: Slab::default(),
            downward: Slab::default(),
            sizings: FxHashMap::default(),
            assignments: Assignments::default(),
            attempts: 0,
            arrived_tasks: 0,
            largest_assignment: 0,
        };
        run.start();
        let ending = world::run(&mut run);
        if ending.is_ok() {
            run.write_off_losers();
        }
        let mut outcome = setting.outcome(&mut run.world, ending);
        outcome.warnings.extend(run.idle_clusters().map(String::from));
        outcome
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

    #[inline(always)]
    fn handle(&mut self, event: Event) {
        match event {
            Event::Sent(message) if self.setting.service_time_s > 0.0 => self.queue(message),
            Event::Sent(message) | Event::Served(message) => self.serve(message),
            Event::Delivered(message) => self.on_delivered(message),
            Event::Prepared(member) => self.start_up(member),
            Event::StartedUp(member) => self.compute(member),
            Event::Computed(member) => self.on_computed(member),
            Event::BudgetSpent(member) => self.on_budget_spent(member),
            Event::Due(hub) => self.on_due(hub),
            Event::TasksArrive => {
                self.add_tasks();
                self.poll(ROOT);
            }
        }
    }

    fn host_down(&mut self, host: HostId) {
        for worker in self.setting.workers.of(host) {
            let member = self.layout.member_of_worker[worker as usize];
            self.abort(member);
            let incarnation = self.end_incarnation(member);
            let gone = Upward { member, incarnation, asks: false, content: Content::Gone };
            let noticed = Event::Served(self.upward.insert(gone));
            self.world.engine.after(self.setting.detect_after_s, noticed);
        }
    }

    fn host_up(&mut self, host: HostId) {
        for worker in self.setting.workers.of(host) {
            let member = self.layout.member_of_worker[worker as usize];
            self.members[member as usize].since = self.world.now();
            self.ask(member);
        }
    }
}

impl<'a> Run<'a> {
    /// Admits all members that are up at time 0, cores first, before any of them requests work.
    fn start(&mut self) {
        let Setting { workload, beliefs, platform, .. } = self.setting;
        let task_work = if workload.mean_work > 0.0 { workload.mean_work } else { 1.0 };
        for number in self.layout.hubs.iter().rev().flat_map(|hub| hub.members.clone()) {
            let member = self.layout.members[number as usize];
            let (slots, believed_speed, is_there) = match member.role {
                Role::Worker(_) => {
                    let believed =
                        self.world.engine.nominal_speed(member.host) * beliefs[member.host.index()];
                    (1, believed / task_work, self.world.is_up(member.host))
                }
                Role::Hub(hub) => {
                    let below = self.layout.hubs[hub as usize].members.clone();
                    let below = below.map(|member| &self.members[member as usize]);
                    let speed = below.clone().map(|member| member.believed_speed).sum();
                    let has_members = self.hubs[hub as usize].dispatcher.job().workers > 0;
                    (below.map(|member| member.slots).sum(), speed, has_members)
                }
            };
            let state = &mut self.members[number as usize];
            (state.slots, state.believed_speed) = (slots, believed_speed);
            state.is_pipelined = self.hubs[member.hub as usize].needs.pipeline;
            if is_there {
                self.admit(number);
            }
        }
        self.add_tasks();
        for host in platform.host_ids() {
            if self.world.is_up(host) {
                self.host_up(host);
            }
        }
        (ROOT + 1..self.hubs.len() as u32).for_each(|hub| self.poll(hub));
    }

    /// Gives the master the next tasks to arrive, which are all of them by default.
    fn add_tasks(&mut self) {
        let (workload, first) = (&self.setting.workload, self.arrived_tasks);
        let left = workload.tasks - first;
        let count = workload.arrivals.map_or(left, |arrivals| arrivals.tasks.min(left));
        self.arrived_tasks += count;
        let dispatcher = &mut self.hubs[ROOT as usize].dispatcher;
        let estimates = self.tasks.estimates(first..first + count);
        let has_estimates = estimates.is_some();
        let added = match estimates {
            Some(costs) => dispatcher.add_estimated(costs),
            None => dispatcher.add_tasks(count),
        };
        let added = added.expect("the workload has been checked");
        if has_estimates {
            self.tasks.reorder(added, |position| dispatcher.task(position));
        }
        if let Some(arrivals) = workload.arrivals.filter(|_| count < left) {
            let batches = (self.arrived_tasks / arrivals.tasks) as f64;
            self.world.engine.at(batches * arrivals.every.0, Event::TasksArrive);
            self.world.note_progress();
        }
    }

    fn label(&self, first: u64, size: u64) -> Label<'a> {
        self.setting.label(self.hubs[ROOT as usize].dispatcher.task(first), size)
    }

    #[inline(always)]
    fn send_up(&mut self, message: Upward) {
        let route = self.layout.routes.path(self.layout.members[message.member as usize].up);
        let event = Event::Sent(self.upward.insert(message));
        self.world.engine.send(route, self.setting.workload.request_bytes, event);
    }

    /// Puts a message in line for a member, and returns its number. A pipelined hub sends its chunks
    /// one at a time.
    #[inline(always)]
    fn post(&mut self, member: u32, order: Order) -> u32 {
        let (state, sent_at) = (&mut self.members[member as usize], self.world.now());
        let incarnation = state.known_incarnation;
        let message =
            Downward { member, incarnation, order, sent_at, has_arrived: false, next: None };
        let number = self.downward.insert(message);
        if incarnation == state.incarnation {
            let first = state.inbox.map_or(number, |(first, last)| {
                self.downward[last].next = Some(number);
                first
            });
            state.inbox = Some((first, number));
        }
        if state.is_pipelined && matches!(order, Order::Run(_)) {
            let outbox = &mut self.hubs[self.layout.members[member as usize].hub as usize].outbox;
            outbox.push_back(number);
            if outbox.len() > 1 {
                return number;
            }
        }
        self.send_down(number, member, &order);
        number
    }

    #[inline(always)]
    fn send_down(&mut self, number: u32, member: u32, order: &Order) {
        let route = self.layout.routes.path(self.layout.members[member as usize].down);
        let bytes = match order {
            Order::Run(lease) => {
                lease.size.cast_signed() as f64 * self.setting.workload.bytes_per_task
            }
            _ => self.setting.workload.request_bytes,
        };
        self.world.engine.send(route, bytes, Event::Delivered(number));
    }

    /// Has a pipelined hub send its next chunk, if the message that has `arrived` was the one before.
    #[cold]
    fn send_next(&mut self, member: u32, arrived: u32) {
        let outbox = &mut self.hubs[self.layout.members[member as usize].hub as usize].outbox;
        if outbox.pop_front_if(|sent| *sent == arrived).is_some()
            && let Some(&next) = outbox.front()
        {
            self.downward[next].sent_at = self.world.now();
            let Downward { member, order, .. } = self.downward[next];
            self.send_down(next, member, &order);
        }
    }

    fn on_delivered(&mut self, mut number: u32) {
        let Downward { member, incarnation, .. } = self.downward[number];
        if self.members[member as usize].is_pipelined {
            self.send_next(member, number);
        }
        let state = &self.members[member as usize];
        if incarnation != state.incarnation {
            self.downward.remove(number);
        } else if state.inbox.is_some_and(|(first, _)| first != number) {
            self.downward[number].has_arrived = true;
        } else {
            loop {
                self.read(member, number);
                match self.members[member as usize].inbox {
                    Some((first, _)) if self.downward[first].has_arrived => number = first,
                    _ => break,
                }
            }
        }
    }

    /// Takes the first message out of a member's inbox, and acts on it.
    fn read(&mut self, member: u32, number: u32) {
        let (message, state) = (&self.downward[number], &mut self.members[member as usize]);
        state.inbox = message.next.zip(state.inbox.map(|(_, last)| last));
        match (&message.order, self.layout.members[member as usize].role) {
            (Order::Run(lease), Role::Worker(_)) if self.world.trace().is_none() => {
                state.core.push(self.world.now(), lease);
                self.downward.remove(number);
                self.prepare(member);
            }
            _ => self.read_any(number),
        }
    }

    #[inline(never)]
    fn read_any(&mut self, number: u32) {
        let Downward { member, order, sent_at, .. } = self.downward.remove(number);
        let layout::Member { role, host, .. } = self.layout.members[member as usize];
        let row = match role {
            Role::Worker(worker) => {
                let sizing = self.sizings.remove(&number);
                self.tell_core(member, &order, sizing);
                Some(worker)
            }
            Role::Hub(hub) => {
                let received =
                    self.hubs[hub as usize].dispatcher.receive(self.world.now(), &order.into());
                received.expect("the lease is a dispatcher's");
                self.poll(hub);
                self.setting.workers.of(host).next()
            }
        };
        if let (Some(_), Some(row), Order::Run(lease)) = (self.world.trace(), row, order) {
            let label = self.label(lease.first, lease.size);
            record::received(&mut self.world, row, sent_at, label);
        }
    }

    /// Returns the incarnation that has ended.
    fn end_incarnation(&mut self, member: u32) -> u32 {
        let state = &mut self.members[member as usize];
        let mut unread = state.inbox.take().map(|(first, _)| first);
        while let Some(number) = unread {
            unread = self.downward[number].next;
            if self.downward[number].has_arrived {
                self.downward.remove(number);
            }
        }
        state.core = Core::default();
        state.incarnation += 1;
        state.incarnation - 1
    }

    /// A warning if front-ends were fed one task at a time, as under `ss`.
    fn idle_clusters(&self) -> Option<&'static str> {
        let members = self.layout.hubs[ROOT as usize].members.clone();
        let has_cluster = members.clone().any(|member| self.members[member as usize].slots > 1);
        let is_starved = self.largest_assignment == 1 && !self.hubs[ROOT as usize].needs.prefetch;
        (has_cluster && is_starved && self.setting.workload.tasks > members.len() as u64).then_some(
            "each cluster got one task at a time, which keeps only one of its cores busy; \
             set `dispatch.mode = \"central\"`, or use `css` with `chunk = 1`",
        )
    }
}
