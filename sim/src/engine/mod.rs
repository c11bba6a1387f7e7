//! The event engine that every scenario kind runs on.
//!
//! A model sets timers, computes on hosts and sends over links, each time with an event of its own
//! type, and gets the events back in order of time along with the failures and repairs of the
//! platform. At one instant, what finishes comes before timers, and those before failures.

mod environment;
mod joining;
mod queue;
mod sharing;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use environment::{Change, Environment};
pub(crate) use joining::Influences;
pub(crate) use queue::{Handle, Queue};
use sharing::{ActivityId, Sharing};
use smallvec::SmallVec;

use crate::base::random::Streams;
use crate::platform::{HostId, Link, LinkId, Path, Platform, Resource};

/// A route of up to this many links, as within a cluster, needs no allocation.
const SHORT_ROUTE: usize = 4;
type LinkList = SmallVec<[u32; SHORT_ROUTE]>;

/// What the engine tells a model.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Step<E> {
    /// A timer, computation or transfer has ended.
    Event(E),
    /// What runs there stalls until it is up again, or until the model cancels it.
    Down(Resource),
    Up(Resource),
}

/// Names a timer, computation or transfer. It is harmless to use one after its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ticket {
    Timer(Handle),
    Computation(ActivityId),
    Transfer(ActivityId),
}

/// A host's or link's capacity while it is up, and its reasons to be down.
#[derive(Debug, Clone, Copy)]
struct Condition {
    capacity: f64,
    faults: u32,
}

pub(crate) struct Engine<'p, E> {
    now: f64,
    timers: Queue<E>,
    cores: Sharing<E, [u32; 1]>,
    network: Sharing<E, LinkList>,
    nominal_speeds: Vec<f64>,
    latencies: Vec<f64>,
    hosts: Vec<Condition>,
    /// Empty on a platform that never changes.
    links: Vec<Condition>,
    environment: Environment<'p>,
    changes: VecDeque<(Resource, Change)>,
    /// How often the platform may still change before [`next`](Self::next) gives nothing.
    pub(crate) changes_left: u64,
    announces_capacities: bool,
}

impl<'p, E: Copy> Engine<'p, E> {
    /// An engine at time 0. What is down from the start gives no step: ask [`is_up`](Self::is_up).
    pub(crate) fn new(platform: &'p Platform, streams: Streams) -> Self {
        let environment = Environment::new(platform, streams);
        Self::start(platform.draw_speeds(streams), &platform.links, environment)
    }

    /// An engine with no links, and only the hosts that [`join`](Self::join) it.
    pub(crate) fn without_hosts(platform: &'p Platform) -> Self {
        Self::start(Vec::new(), &[], Environment::without_hosts(platform))
    }

    fn start(nominal_speeds: Vec<f64>, links: &[Link], environment: Environment<'p>) -> Self {
        let platform = environment.platform;
        let working = |capacity| Condition { capacity, faults: 0 };
        let cores = platform.hosts.iter().map(|host| host.cores as f32);
        let width = |is_shared| if is_shared && platform.contention { 1.0 } else { f32::INFINITY };
        let links = links.iter();
        let varying_links = if environment.sources() > 0 { links.len() } else { 0 };
        let mut engine = Self {
            now: 0.0,
            timers: Queue::default(),
            cores: Sharing::new(nominal_speeds.iter().copied().zip(cores)),
            network: Sharing::new(
                links.clone().map(|link| (link.bandwidth, width(link.is_shared))),
            ),
            latencies: links.clone().map(|link| link.latency_s).collect(),
            hosts: nominal_speeds.iter().copied().map(working).collect(),
            links: links.take(varying_links).map(|link| working(link.bandwidth)).collect(),
            nominal_speeds,
            environment,
            changes: VecDeque::new(),
            changes_left: u64::MAX,
            announces_capacities: false,
        };
        while engine.environment.next_time() == 0.0 {
            engine.environment.step(&mut engine.changes);
        }
        while let Some((resource, change)) = engine.changes.pop_front() {
            engine.apply(resource, change);
        }
        engine
    }

    /// From now on, a new capacity of a resource that is up gives another [`Step::Up`].
    pub(crate) fn announce_capacities(&mut self) {
        self.announces_capacities = true;
    }

    pub(crate) fn now(&self) -> f64 {
        self.now
    }

    /// The speed of each core of a host in this run, before profiles and failures.
    pub(crate) fn nominal_speed(&self, host: HostId) -> f64 {
        self.nominal_speeds[host.index()]
    }

    /// A core's speed or a link's bandwidth at present; 0 while it is down.
    pub(crate) fn capacity(&self, resource: Resource) -> f64 {
        match resource {
            Resource::Host(host) => self.cores.each(host.0),
            Resource::Link(link) => self.network.each(link.0),
        }
    }

    pub(crate) fn is_up(&self, host: HostId) -> bool {
        self.hosts[host.index()].faults == 0
    }

    /// The latency of a route at present.
    pub(crate) fn latency_s<'r>(&self, route: impl Into<Path<'r>>) -> f64 {
        let Path { links, delay_s } = route.into();
        links.iter().fold(delay_s, |sum, link| sum + self.latencies[link.index()])
    }

    pub(crate) fn after(&mut self, delay_s: f64, event: E) -> Ticket {
        self.at(self.now + delay_s, event)
    }

    /// A time in the past counts as now.
    pub(crate) fn at(&mut self, time: f64, event: E) -> Ticket {
        Ticket::Timer(self.timers.push(time.max(self.now), event))
    }

    /// Runs `work` on one core. With more computations than cores, all share the host equally.
    pub(crate) fn compute(&mut self, host: HostId, work: f64, event: E) -> Ticket {
        Ticket::Computation(self.cores.start(self.now, 0.0, |it| *it = [host.0], work, event))
    }

    /// Pays the route's latency once, then shares its links. A route without links takes only that.
    #[inline(always)]
    pub(crate) fn send<'r>(&mut self, route: impl Into<Path<'r>>, bytes: f64, event: E) -> Ticket {
        let route = route.into();
        if route.links.is_empty() {
            return self.after(route.delay_s, event);
        }
        let latency_s = self.latency_s(route);
        let links = |list: &mut _| list_links(route.links, list);
        Ticket::Transfer(self.network.start(self.now, latency_s, links, bytes, event))
    }

    /// The work or bytes still to go, unless it has ended or is a timer.
    pub(crate) fn remaining(&self, ticket: Ticket) -> Option<f64> {
        match ticket {
            Ticket::Timer(_) => None,
            Ticket::Computation(id) => self.cores.remaining(self.now, id),
            Ticket::Transfer(id) => self.network.remaining(self.now, id),
        }
    }

    /// Drops the event. Returns the work or bytes that were left, 0 for a timer, unless it has ended.
    pub(crate) fn cancel(&mut self, ticket: Ticket) -> Option<f64> {
        match ticket {
            Ticket::Timer(handle) => self.timers.cancel(handle).map(|_| 0.0),
            Ticket::Computation(id) => self.cores.cancel(self.now, id),
            Ticket::Transfer(id) => self.network.cancel(self.now, id),
        }
    }

    /// How many things on the platform change independently of each other.
    pub(crate) fn sources_of_change(&self) -> usize {
        self.environment.sources()
    }

    /// Whether another timer, computation or transfer is due at this very instant.
    pub(crate) fn has_more_now(&self) -> bool {
        let own = earlier(self.cores.next_time(), self.timers.next_time());
        earlier(own, self.network.next_time()) <= self.now
    }

    /// Moves to the next step. There is none if nothing can happen any more, or no change is left.
    pub(crate) fn next(&mut self) -> Option<Step<E>> {
        loop {
            if !self.changes.is_empty()
                && let Some((resource, is_up)) = self.next_change()
            {
                return Some(if is_up { Step::Up(resource) } else { Step::Down(resource) });
            }
            if self.network.is_unsettled() || self.cores.is_unsettled() {
                self.settle();
            }
            let (cores_at, timer_at) = (self.cores.next_time(), self.timers.next_time());
            let other_at = earlier(earlier(cores_at, timer_at), self.environment.next_time());
            let time = earlier(self.network.next_time(), other_at);
            if time == f64::INFINITY {
                return None;
            }
            self.now = later(time, self.now);
            let ended = if self.network.next_time() == time {
                self.network.step(if self.cores.is_unsettled() { time } else { other_at })
            } else if cores_at == time {
                self.cores.step(time)
            } else if timer_at == time {
                self.timers.pop()
            } else {
                self.changes_left = self.changes_left.checked_sub(1)?;
                self.environment.step(&mut self.changes);
                None
            };
            if let Some((end, event)) = ended {
                self.now = later(end, self.now);
                return Some(Step::Event(event));
            }
        }
    }

    /// Applies pending changes of the platform, up to the first that the model must hear of.
    #[cold]
    fn next_change(&mut self) -> Option<(Resource, bool)> {
        loop {
            let (resource, change) = self.changes.pop_front()?;
            if let Some(is_up) = self.apply(resource, change) {
                return Some((resource, is_up));
            }
        }
    }

    /// Brings rates up to date, once all that is due at this instant has happened.
    fn settle(&mut self) {
        if !self.has_more_now() && self.environment.next_time() > self.now {
            self.network.settle(self.now);
            self.cores.settle(self.now);
        }
    }

    /// Adds or removes a reason for the host to be down, and says whether that changes its state.
    pub(crate) fn set_fault(&mut self, host: HostId, fails: bool) -> bool {
        self.apply(Resource::Host(host), if fails { Change::Fail } else { Change::Repair })
            .is_some()
    }

    /// Returns whether the resource is up, if the model must hear of the change.
    fn apply(&mut self, resource: Resource, change: Change) -> Option<bool> {
        let (number, condition, scale) = match resource {
            Resource::Host(host) => {
                (host.0, &mut self.hosts[host.index()], self.nominal_speeds[host.index()])
            }
            Resource::Link(link) => (link.0, &mut self.links[link.index()], 1.0),
        };
        let was_up = condition.faults == 0;
        match change {
            Change::Capacity(value) => condition.capacity = value * scale,
            Change::Latency(seconds) => self.latencies[number as usize] = seconds,
            Change::Fail => condition.faults += 1,
            Change::Repair => condition.faults -= 1,
        }
        let is_up = condition.faults == 0;
        let each = if is_up { condition.capacity } else { 0.0 };
        match resource {
            Resource::Host(_) => self.cores.set_each(self.now, number, each),
            Resource::Link(_) => self.network.set_each(self.now, number, each),
        }
        let is_news = is_up && self.announces_capacities && matches!(change, Change::Capacity(_));
        (is_up != was_up || is_news).then_some(is_up)
    }
}

#[inline(always)]
fn list_links(links: &[LinkId], list: &mut LinkList) {
    if links.len() <= SHORT_ROUTE {
        let numbers = std::array::from_fn(|at| links.get(at).map_or(0, |link| link.0));
        *list = SmallVec::from_buf_and_len(numbers, links.len());
    } else {
        list_many_links(links, list);
    }
}

#[cold]
fn list_many_links(links: &[LinkId], list: &mut LinkList) {
    list.clear();
    list.extend(links.iter().map(|link| link.0));
}

/// No time is NaN, so this can be a single instruction where `f64::min` is several.
fn earlier(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn later(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
