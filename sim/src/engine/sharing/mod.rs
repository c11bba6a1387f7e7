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
use smallvec::SmallVec;

use super::queue::{Handle, Queue};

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
struct Activity<E> {
    event: E,
    generation: u32,
    resources: SmallVec<[u32; 4]>,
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
    Activity(u32),
    Class(u32),
    Bottleneck(u32),
}

/// Activities on resources. Call [`settle`](Self::settle) before moving the time on.
#[derive(Debug, Clone)]
pub(crate) struct Sharing<E> {
    resources: Vec<Resource>,
    activities: Vec<Activity<E>>,
    vacant: Vec<u32>,
    classes: Classes,
    due: Queue<Due>,
    stopped_resources: u32,
}

impl<E: Copy> Sharing<E> {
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

    /// After `delay`, works off `amount` on all of `resources`, of which there is at least one.
    #[inline(always)]
    pub(crate) fn start(
        &mut self,
        now: f64,
        delay: f64,
        resources: impl Iterator<Item = u32>,
        amount: f64,
        event: E,
    ) -> ActivityId {
        let number = self.vacant.pop().unwrap_or_else(|| {
            let resources = SmallVec::new();
            self.activities.push(Activity {
                event,
                generation: 0,
                resources,
                state: State::Vacant,
            });
            self.activities.len() as u32 - 1
        });
        let activity = &mut self.activities[number as usize];
        activity.event = event;
        activity.resources.clear();
        resources.for_each(|resource| activity.resources.push(resource));
        let id = ActivityId { number, generation: activity.generation };
        if delay > 0.0 {
            let due = self.due.push(now + delay, Due::Activity(number));
            activity.state = State::Waiting { amount, due };
        } else {
            match self.claim(number) {
                Ok(rate) => self.run_alone(now, number, amount, rate),
                Err(claimed) => self.contend(now, number, amount, claimed),
            }
        }
        id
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
                    if running && resources.contains(&resource) {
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
    #[inline]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.classes.is_unsettled()
    }

    #[inline]
    pub(crate) fn settle(&mut self, now: f64) {
        if self.is_unsettled() {
            self.classes.settle(now, &mut self.due);
        }
    }

    #[inline]
    pub(crate) fn next_time(&self) -> f64 {
        self.due.next_time()
    }

    /// Takes the step that is due at [`next_time`](Self::next_time). It may finish an activity, and
    /// then gives its event and the time. That is later than the step if the activity can run alone
    /// to its end before the `horizon`, until which the caller will have nothing to do.
    #[inline(always)]
    pub(crate) fn step(&mut self, horizon: f64) -> Option<(f64, E)> {
        let (mut now, due) = self.due.pop()?;
        let number = match due {
            Due::Class(class) => self.classes.finish_first(now, class, &mut self.due),
            Due::Bottleneck(place) => self.classes.finish_first_at(now, place, &mut self.due),
            Due::Activity(number) => match self.activities[number as usize].state {
                State::Waiting { amount: 0.0, .. } if self.stopped_resources == 0 => {
                    return Some((now, self.vacate(number)));
                }
                State::Waiting { amount, .. } => {
                    now = self.end_wait(now, number, amount, horizon)?;
                    number
                }
                _ => number,
            },
        };
        self.release(number);
        Some((now, self.vacate(number)))
    }

    /// Sets an activity going, or else gives its end if nothing can happen before that.
    #[inline(always)]
    fn end_wait(&mut self, now: f64, number: u32, amount: f64, horizon: f64) -> Option<f64> {
        match self.claim(number) {
            Ok(rate) => {
                let end = now + amount / rate;
                if end < horizon && end < self.next_time() && !self.is_unsettled() {
                    return Some(end);
                }
                self.run_alone(now, number, amount, rate);
            }
            Err(claimed) => self.contend(now, number, amount, claimed),
        }
        None
    }

    /// Takes an activity's resources while they are idle. Gives its rate if all are, and else how
    /// many it took.
    #[inline(always)]
    fn claim(&mut self, number: u32) -> Result<f64, usize> {
        let mut rate = f64::INFINITY;
        for (claimed, &index) in self.activities[number as usize].resources.iter().enumerate() {
            let resource = &mut self.resources[index as usize];
            if resource.users > 0 {
                return Err(claimed);
            }
            (resource.user, resource.users) = (number, 1);
            if resource.each < rate {
                rate = resource.each;
            }
        }
        Ok(rate)
    }

    #[inline]
    fn run_alone(&mut self, now: f64, number: u32, amount: f64, rate: f64) {
        let due = (rate > 0.0).then(|| self.due.push(now + amount / rate, Due::Activity(number)));
        self.activities[number as usize].state = State::Alone { amount, since: now, rate, due };
    }

    /// Takes the resources after the `claimed` ones, and sets the activity going.
    #[inline(never)]
    fn contend(&mut self, now: f64, number: u32, amount: f64, claimed: usize) {
        for place in claimed..self.activities[number as usize].resources.len() {
            let index = self.activities[number as usize].resources[place];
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

    #[inline]
    fn release(&mut self, number: u32) {
        for &index in &self.activities[number as usize].resources {
            let resource = &mut self.resources[index as usize];
            (resource.user, resource.users) = (resource.user ^ number, resource.users - 1);
            if resource.users == 0 && resource.contended != NONE {
                self.classes.forget(std::mem::replace(&mut resource.contended, NONE));
            }
        }
    }

    #[inline]
    fn vacate(&mut self, number: u32) -> E {
        let activity = &mut self.activities[number as usize];
        (activity.state, activity.generation) =
            (State::Vacant, activity.generation.wrapping_add(1));
        self.vacant.push(number);
        activity.event
    }

    /// Sets an activity going, alone or in the class that its resources call for.
    #[inline]
    fn attach(&mut self, now: f64, number: u32, amount: f64) {
        let activity = &mut self.activities[number as usize];
        let resources = activity.resources.iter().map(|&index| &self.resources[index as usize]);
        let (mut cap, mut is_alone) = (f64::INFINITY, true);
        for resource in resources.clone() {
            if resource.contended != NONE {
                is_alone = false;
            } else if resource.each < cap {
                cap = resource.each;
            }
        }
        if is_alone {
            return self.run_alone(now, number, amount, cap);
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

/// Reuses an entry, with the memory that it holds, or else adds one.
fn allocate<T: Default>(entries: &mut Vec<T>, vacant: &mut Vec<u32>) -> u32 {
    vacant.pop().unwrap_or_else(|| {
        entries.push(T::default());
        entries.len() as u32 - 1
    })
}
