//! Central and hierarchical dispatch. Each hub runs the kernel's scheduler over its members.
//!
//! ```text
//!  member                                hub
//!    |-- Asked, with its last report ---->|  waits its turn, then Served
//!    |<------------- Delivered, a chunk --|  or keeps the member waiting
//!    |   a core: Computed                 |
//!    |   a hub: shares it out as a job    |
//!    |-- Reported, if it asked already -->|
//!    |<------------------------ Recalled --|  a lease has expired, or a copy has won
//!    x-- Gone --------------------------->|  fails the member's leases
//! ```
//!
//! A core dies with its host, and a hub gives up its chunks when it has no members left. Either then
//! begins a new *life*, by which messages to and from the old one are recognised.

mod chunks;
mod hub;
mod layout;
mod level;
mod recall;

use std::sync::Arc;

use chunks::{Chunk, ChunkId, Chunks};
use gridsched_kernel::chunk::LeaseId;
use hub::HubState;
pub(super) use layout::Layout;
use layout::{ROOT, Role};
pub(super) use level::{Level, Recipe};

use super::Setting;
use super::record::{Record, Recorder};
use super::workload::Tasks;
use crate::base::random::Streams;
use crate::engine::{Engine, Step, Ticket};
use crate::model::Outcome;
use crate::platform::{HostId, Resource};

pub(super) struct Tree {
    pub(super) layout: Arc<Layout>,
    /// The policy at each level from the root down; the last serves for all below.
    pub(super) levels: Vec<Level>,
    pub(super) prefetch: bool,
}

#[derive(Debug, Clone, Copy)]
struct Request {
    member: u32,
    life: u32,
    report: Option<ChunkId>,
}

#[derive(Debug, Clone, Copy)]
enum Event {
    Asked(Request),
    Served(Request),
    Delivered(ChunkId),
    Computed(ChunkId),
    Reported(ChunkId),
    Gone {
        member: u32,
        life: u32,
    },
    Recalled {
        member: u32,
        lease: LeaseId,
    },
    /// A hub's scheduler wants to look at a lease.
    Due {
        hub: u32,
    },
}

#[derive(Debug, Clone, Default)]
struct MemberState {
    life: u32,
    /// The latest life that its hub knows of, and whether that has joined the scheduler.
    known_life: u32,
    joined: bool,
    /// The cores that it is, or has below it.
    slots: u32,
    believed_speed: f64,
    computing: Option<(ChunkId, Ticket)>,
    /// The chunk that is on its way to it, or has arrived and waits for the one before.
    next: Option<ChunkId>,
    has_next_arrived: bool,
}

struct Run<'a> {
    setting: &'a Setting,
    tree: &'a Tree,
    layout: &'a Layout,
    tasks: &'a Tasks<'a>,
    engine: Engine<'a, Event>,
    recorder: Recorder<'a>,
    hubs: Vec<HubState>,
    members: Vec<MemberState>,
    chunks: Chunks,
}

impl Tree {
    pub(super) fn run<'a>(
        &'a self,
        setting: &'a Setting,
        tasks: &'a Tasks,
        streams: Streams,
        recorder: Recorder<'a>,
    ) -> Outcome {
        let layout = &*self.layout;
        let engine = Engine::new(&setting.platform, streams);
        let hubs =
            layout.hubs.iter().map(|hub| HubState::new(self, hub, setting, &engine)).collect();
        let mut run = Run {
            setting,
            tree: self,
            layout,
            tasks,
            engine,
            recorder,
            hubs,
            members: vec![MemberState::default(); layout.members.len()],
            chunks: Chunks::default(),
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
        run.write_off_losers();
        run.recorder.finish(&run.engine)
    }
}

impl Run<'_> {
    /// Everyone who is there at time 0 has joined before the first request, from the cores up.
    fn start(&mut self) {
        let Setting { workload, beliefs, platform, .. } = self.setting;
        let task_work = if workload.mean_work > 0.0 { workload.mean_work } else { 1.0 };
        for number in self.layout.hubs.iter().rev().flat_map(|hub| hub.members.clone()) {
            let member = self.layout.members[number as usize];
            let (slots, believed_speed, is_there) = match member.role {
                Role::Worker(_) => {
                    let believed =
                        self.engine.nominal_speed(member.host) * beliefs[member.host.index()];
                    (1, believed / task_work, self.engine.is_up(member.host))
                }
                Role::Hub(hub) => {
                    let below = self.layout.hubs[hub as usize]
                        .members
                        .clone()
                        .map(|m| &self.members[m as usize]);
                    let speed = below.clone().map(|member| member.believed_speed).sum();
                    (
                        below.map(|member| member.slots).sum(),
                        speed,
                        self.hubs[hub as usize].has_members(),
                    )
                }
            };
            self.members[number as usize] =
                MemberState { slots, believed_speed, ..MemberState::default() };
            if is_there {
                self.admit(number);
            }
        }
        self.begin_root_job();
        for host in platform.host_ids() {
            if self.engine.is_up(host) {
                self.on_host_up(host)
            } else {
                self.record(Record::Down(host))
            }
        }
        (ROOT + 1..self.hubs.len() as u32).for_each(|hub| self.speak_upwards(hub));
    }

    #[inline]
    fn handle(&mut self, event: Event) {
        match event {
            Event::Asked(request) if self.setting.service_time_s > 0.0 => self.queue(request),
            Event::Asked(request) | Event::Served(request) => self.on_request(request),
            Event::Delivered(chunk) => self.on_delivered(chunk),
            Event::Computed(chunk) => self.on_computed(chunk),
            Event::Reported(chunk) => self.on_reported(chunk),
            Event::Gone { member, life } => self.on_gone(member, life),
            Event::Recalled { member, lease } => self.on_recalled(member, lease),
            Event::Due { hub } => self.on_due(hub),
        }
    }

    #[inline]
    fn record(&mut self, record: Record) {
        self.recorder.record(self.engine.now(), record);
    }

    #[inline]
    fn send_up(&mut self, member: u32, event: Event) {
        let route = self.layout.routes.links(self.layout.members[member as usize].up);
        self.engine.send(route, self.setting.workload.request_bytes, event);
    }

    #[inline]
    fn ask(&mut self, member: u32, report: Option<ChunkId>) {
        let life = self.members[member as usize].life;
        self.send_up(member, Event::Asked(Request { member, life, report }));
    }

    #[inline]
    fn on_delivered(&mut self, id: ChunkId) {
        let Chunk { member: number, life, serial, since, .. } = self.chunks[id];
        let member = &self.layout.members[number as usize];
        self.send_next(member.hub);
        if life != self.members[number as usize].life {
            self.chunks.remove(id);
            return;
        }
        self.members[number as usize].has_next_arrived = true;
        self.start_next(number);
        let worker = match member.role {
            Role::Worker(worker) => Some(worker),
            Role::Hub(_) => self.setting.workers.of(member.host).next(),
        };
        worker
            .into_iter()
            .for_each(|worker| self.record(Record::Received { worker, serial, since }));
    }

    /// Starts on the chunk that has arrived, if there is one and the member is free.
    #[inline]
    fn start_next(&mut self, number: u32) {
        let (member, state) =
            (&self.layout.members[number as usize], &mut self.members[number as usize]);
        let Some(id) = state.next.take_if(|_| state.has_next_arrived && state.computing.is_none())
        else {
            return;
        };
        state.has_next_arrived = false;
        let chunk = &mut self.chunks[id];
        chunk.since = self.engine.now();
        if chunk.is_recalled {
            self.chunks.remove(id);
            return self.ask(number, None);
        }
        match member.role {
            Role::Worker(_) => {
                state.computing =
                    Some((id, self.engine.compute(member.host, chunk.work, Event::Computed(id))));
                if self.hubs[member.hub as usize].is_pipelined {
                    self.ask(number, None);
                }
            }
            Role::Hub(hub) => self.share_out(hub, id),
        }
    }

    #[inline]
    fn on_computed(&mut self, id: ChunkId) {
        let member = self.stop_computing(id);
        self.move_on(member, Some(id));
    }

    /// A core that has stopped asks for more, unless it did so when it started.
    #[inline]
    fn move_on(&mut self, member: u32, report: Option<ChunkId>) {
        if self.hubs[self.layout.members[member as usize].hub as usize].is_pipelined {
            report.into_iter().for_each(|id| self.send_up(member, Event::Reported(id)));
            self.start_next(member);
        } else {
            self.ask(member, report);
        }
    }

    /// Throws away what a core is computing.
    fn abort(&mut self, member: u32) {
        if let Some((id, ticket)) = self.members[member as usize].computing {
            let left = self.engine.cancel(ticket).unwrap_or(0.0);
            self.stop_computing(id);
            let chunk = self.chunks.remove(id);
            self.record(Record::Wasted { serial: chunk.serial, work: chunk.work - left });
        }
    }

    /// Returns the member that was computing.
    #[inline]
    fn stop_computing(&mut self, id: ChunkId) -> u32 {
        let chunk = &mut self.chunks[id];
        chunk.busy_s = self.engine.now() - chunk.since;
        let (member, serial, since) = (chunk.member, chunk.serial, chunk.since);
        self.members[member as usize].computing = None;
        if let Role::Worker(worker) = self.layout.members[member as usize].role {
            self.record(Record::Computed { worker, serial, since });
        }
        member
    }

    fn on_host_down(&mut self, host: HostId) {
        self.record(Record::Down(host));
        for worker in self.setting.workers.of(host) {
            let member = self.layout.member_of_worker[worker as usize];
            self.abort(member);
            let life = self.end_life(member);
            self.engine.after(self.setting.detect_after_s, Event::Gone { member, life });
        }
    }

    fn on_host_up(&mut self, host: HostId) {
        self.record(Record::Up(host));
        for worker in self.setting.workers.of(host) {
            self.ask(self.layout.member_of_worker[worker as usize], None);
        }
    }

    /// Returns the life that has ended.
    fn end_life(&mut self, member: u32) -> u32 {
        let state = &mut self.members[member as usize];
        if let (Some(id), true) = (state.next.take(), std::mem::take(&mut state.has_next_arrived)) {
            self.chunks.remove(id);
        }
        state.life += 1;
        state.life - 1
    }
}
