//! Max-min fair sharing of resources among activities: links among flows, or cores among tasks.
//!
//! A resource gives each activity at most `each`, and all together `width` times that. A shared
//! link has width 1, a host as many as it has cores, and a fat pipe no bound.
//!
//! Cost follows events. A resource with one user is only a cap on that user, and an activity with
//! nothing but caps runs *alone*, with no solving. The rest fall into *classes* with the same
//! contended resources and the same cap. Members of a class move at one rate, so the class keeps a
//! virtual clock and a change of rate touches none of them.
//!
//! ```text
//! start -> Waiting (latency) -> Alone <-> Member of a class -> finished
//! ```

mod bottlenecks;
mod classes;
mod clock;
#[cfg(test)]
mod tests;

use classes::{Classes, Membership};

use super::queue::{Handle, Queue};
use super::{SHORT_ROUTE, earlier};

const NONE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
struct Resource {
    each: f64,
    width: f32,
    users: u32,
    /// The exclusive or of its users' numbers, which is the user when there is one.
    user: u32,
    /// Its place among the contended resources, from its second user until it is idle.
    contended: u32,
}

/// Names an activity until it finishes or is cancelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ActivityId {
    number: u32,
    generation: u32,
}

#[derive(Debug, Clone)]
struct Activity<E, R> {
    event: E,
    generation: u32,
    resources: R,
    state: State,
}

#[derive(Debug, Clone, Copy)]
enum State {
    Vacant,
    Waiting { amount: f64, due: Handle },
    Alone { amount: f64, since: f64, rate: f64, due: Option<Handle> },
    Member(Membership),
}

#[derive(Debug, Clone, Copy)]
enum Due {
    /// An activity has waited out its delay.
    Start(u32),
    /// One that runs alone is done.
    End(u32),
    Class(u32),
    Bottleneck(u32),
}

/// Activities, each on a list `R` of resources. Call [`settle`](Self::settle) before moving the time on.
#[derive(Debug, Clone)]
pub(crate) struct Sharing<E, R> {
    resources: Vec<Resource>,
    activities: Vec<Activity<E, R>>,
    vacant: Vec<u32>,
    classes: Classes,
    due: Queue<Due>,
    stopped_resources: u32,
}

impl<E: Copy, R: AsRef<[u32]> + Default> Sharing<E, R> {
    /// Takes `each` and `width` for every resource.
    pub(crate) fn new(resources: impl Iterator<Item = (f64, f32)>) -> Self {
        let idle = |(each, width)| Resource { each, width, users: 0, user: 0, contended: NONE };
        let resources: Vec<_> = resources.map(idle).collect();
        Self {
            stopped_resources: resources.iter().filter(|r| r.each == 0.0).count() as u32,
            resources,
            activities: vec![],
            vacant: vec![],
            classes: Classes::default(),
            due: Queue::default(),
        }
    }

    /// Adds a resource, with the next number.
    pub(crate) fn add(&mut self, each: f64, width: f32) {
        self.stopped_resources += u32::from(each == 0.0);
        self.resources.push(Resource { each, width, users: 0, user: 0, contended: NONE });
    }

    pub(crate) fn each(&self, resource: u32) -> f64 {
        self.resources[resource as usize].each
    }

    /// After `delay`, works off `amount` on all the resources, at least one, that `fill` lists. It is
    /// given an old list to overwrite, which spares a copy and an allocation.
    #[inline(always)]
    pub(crate) fn start(
        &mut self,
        now: f64,
        delay: f64,
        fill: impl FnOnce(&mut R),
        amount: f64,
        event: E,
    ) -> ActivityId {
        let number = self.vacant.pop().unwrap_or_else(|| self.add_activity(event));
        let activity = &mut self.activities[number as usize];
        activity.event = event;
        fill(&mut activity.resources);
        let id = ActivityId { number, generation: activity.generation };
        if delay > 0.0 {
            let due = self.due.push(now + delay, Due::Start(number));
            activity.state = State::Waiting { amount, due };
        } else {
            self.begin(now, number, amount);
        }
        id
    }

    #[cold]
    fn add_activity(&mut self, event: E) -> u32 {
        let (resources, state) = (R::default(), State::Vacant);
        self.activities.push(Activity { event, generation: 0, resources, state });
        self.activities.len() as u32 - 1
    }

    /// How much of an activity is left, unless it has ended.
    pub(crate) fn remaining(&self, now: f64, id: ActivityId) -> Option<f64> {
        let activity = &self.activities[id.number as usize];
        (activity.generation == id.generation).then(|| self.amount_left(now, activity.state))
    }

    /// Stops an activity, and returns how much was left, unless it has ended.
    pub(crate) fn cancel(&mut self, now: f64, id: ActivityId) -> Option<f64> {
        let left = self.remaining(now, id)?;
        let waiting = matches!(self.activities[id.number as usize].state, State::Waiting { .. });
        self.detach(now, id.number);
        if !waiting {
            self.release(id.number);
        }
        self.vacate(id.number);
        Some(left)
    }

    /// Changes what a resource gives; at 0 its users stall.
    pub(crate) fn set_each(&mut self, now: f64, resource: u32, each: f64) {
        let changed = &mut self.resources[resource as usize];
        self.stopped_resources += u32::from(each == 0.0);
        self.stopped_resources -= u32::from(changed.each == 0.0);
        changed.each = each;
        match *changed {
            Resource { users: 0, .. } => {}
            Resource { contended: NONE, users: 1, user, .. } => self.reattach(now, user),
            Resource { contended: NONE, .. } => {
                for number in 0..self.activities.len() {
                    let Activity { resources, state, .. } = &self.activities[number];
                    let running = matches!(state, State::Alone { .. } | State::Member(_));
                    if running && resources.as_ref().contains(&resource) {
                        self.reattach(now, number as u32);
                    }
                }
            }
            Resource { contended, width, .. } => {
                self.classes.resize(now, contended, (each, width), &mut self.due);
            }
        }
    }

    /// Whether rates are out of date, which makes any time after the present unreliable.
    pub(crate) fn is_unsettled(&self) -> bool {
        self.classes.is_unsettled()
    }

    pub(crate) fn settle(&mut self, now: f64) {
        if self.is_unsettled() {
            self.classes.settle(now, &mut self.due);
        }
    }

    pub(crate) fn next_time(&self) -> f64 {
        self.due.next_time()
    }

    /// Takes the step that is due at [`next_time`](Self::next_time). It may finish an activity, and
    /// then gives its event and the time. That is later than the step if the activity can run alone
    /// to its end before the `horizon`, until which the caller will have nothing to do.
    #[inline(always)]
    pub(crate) fn step(&mut self, horizon: f64) -> Option<(f64, E)> {
        let (now, due) = self.due.pop()?;
        let number = match due {
            Due::Start(number) => return self.end_wait(now, number, horizon),
            Due::End(number) => number,
            Due::Class(class) => self.classes.finish_first(now, class, &mut self.due),
            Due::Bottleneck(place) => self.classes.finish_first_at(now, place, &mut self.due),
        };
        self.release(number);
        Some((now, self.vacate(number)))
    }

    /// Sets an activity going. If it would be alone and end before anything else happens, it takes no
    /// resource and ends at once.
    #[inline(always)]
    fn end_wait(&mut self, now: f64, number: u32, horizon: f64) -> Option<(f64, E)> {
        let Activity { resources, state, .. } = &self.activities[number as usize];
        let State::Waiting { amount, .. } = *state else { unreachable!("it was due to start") };
        if amount == 0.0 && self.stopped_resources == 0 {
            return Some((now, self.vacate(number)));
        }
        let end = now + amount / self.rate_if_alone(resources.as_ref());
        if end < earlier(horizon, self.next_time()) && !self.is_unsettled() {
            return Some((end, self.vacate(number)));
        }
        self.begin(now, number, amount);
        None
    }

    /// The rate on resources that are all idle, and else 0. A route that crosses a link twice competes
    /// with itself; on a long one that takes too long to rule out.
    #[inline(always)]
    fn rate_if_alone(&self, list: &[u32]) -> f64 {
        let mut rate = f64::INFINITY;
        for (at, &index) in list.iter().enumerate() {
            let Resource { each, users, .. } = self.resources[index as usize];
            if users > 0 || at == SHORT_ROUTE || list[..at].contains(&index) {
                return 0.0;
            }
            rate = earlier(rate, each);
        }
        rate
    }

    /// Takes an activity's resources, and sets it going.
    #[inline(always)]
    fn begin(&mut self, now: f64, number: u32, amount: f64) {
        let (activity, mut rate) = (&mut self.activities[number as usize], f64::INFINITY);
        for (claimed, &index) in activity.resources.as_ref().iter().enumerate() {
            let resource = &mut self.resources[index as usize];
            if resource.users > 0 {
                return self.contend(now, number, amount, claimed);
            }
            (resource.user, resource.users) = (number, 1);
            rate = earlier(rate, resource.each);
        }
        activity.state = run_alone(now, number, amount, rate, &mut self.due);
    }

    /// Takes the resources after the `claimed` ones, and sets the activity going.
    fn contend(&mut self, now: f64, number: u32, amount: f64, claimed: usize) {
        for place in claimed..self.activities[number as usize].resources.as_ref().len() {
            let index = self.activities[number as usize].resources.as_ref()[place];
            let resource = &mut self.resources[index as usize];
            let (first_user, users) = (resource.user, resource.users + 1);
            (resource.user, resource.users) = (first_user ^ number, users);
            if users == 2 && resource.contended == NONE && resource.width.is_finite() {
                resource.contended = self.classes.contend();
                let size = (resource.each, resource.width);
                self.classes.resize(now, resource.contended, size, &mut self.due);
                if first_user != number {
                    self.reattach(now, first_user);
                }
            }
        }
        self.attach(now, number, amount);
    }

    fn release(&mut self, number: u32) {
        for &index in self.activities[number as usize].resources.as_ref() {
            let resource = &mut self.resources[index as usize];
            (resource.user, resource.users) = (resource.user ^ number, resource.users - 1);
            if resource.users == 0 && resource.contended != NONE {
                self.classes.forget(std::mem::replace(&mut resource.contended, NONE));
            }
        }
    }

    fn vacate(&mut self, number: u32) -> E {
        let activity = &mut self.activities[number as usize];
        (activity.state, activity.generation) =
            (State::Vacant, activity.generation.wrapping_add(1));
        self.vacant.push(number);
        activity.event
    }

    /// Sets an activity going, alone or in the class that its resources call for.
    fn attach(&mut self, now: f64, number: u32, amount: f64) {
        let activity = &mut self.activities[number as usize];
        let resources =
            activity.resources.as_ref().iter().map(|&index| &self.resources[index as usize]);
        let (mut cap, mut is_alone) = (f64::INFINITY, true);
        for resource in resources.clone() {
            if resource.contended != NONE {
                is_alone = false;
            } else if resource.each < cap {
                cap = resource.each;
            }
        }
        if is_alone {
            activity.state = run_alone(now, number, amount, cap, &mut self.due);
            return;
        }
        let contended = resources.map(|r| r.contended).filter(|&place| place != NONE);
        let class = self.classes.find(contended, cap);
        activity.state =
            State::Member(self.classes.join(now, class, (number, amount), &mut self.due));
    }

    fn detach(&mut self, now: f64, number: u32) -> f64 {
        let state = self.activities[number as usize].state;
        let left = self.amount_left(now, state);
        match state {
            State::Waiting { due, .. } | State::Alone { due: Some(due), .. } => {
                self.due.cancel(due);
            }
            State::Member(membership) => self.classes.leave(now, membership, &mut self.due),
            State::Alone { due: None, .. } | State::Vacant => {}
        }
        left
    }

    fn reattach(&mut self, now: f64, number: u32) {
        let left = self.detach(now, number);
        self.attach(now, number, left);
    }

    fn amount_left(&self, now: f64, state: State) -> f64 {
        match state {
            State::Vacant => 0.0,
            State::Waiting { amount, .. } => amount,
            State::Alone { amount, since, rate, .. } => (amount - (now - since) * rate).max(0.0),
            State::Member(membership) => self.classes.amount_left(now, membership),
        }
    }
}

#[inline(always)]
fn run_alone(now: f64, number: u32, amount: f64, rate: f64, queue: &mut Queue<Due>) -> State {
    let due =
        if rate > 0.0 { Some(queue.push(now + amount / rate, Due::End(number))) } else { None };
    State::Alone { amount, since: now, rate, due }
}

/// Reuses an entry, with the memory that it holds, or else adds one.
fn allocate<T: Default>(entries: &mut Vec<T>, vacant: &mut Vec<u32>) -> u32 {
    vacant.pop().unwrap_or_else(|| {
        entries.push(T::default());
        entries.len() as u32 - 1
    })
}
