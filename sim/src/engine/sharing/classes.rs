//! Classes of activities that move at one rate, and the progressive filling that sets the rates.
//!
//! Filling starts afresh on all that a change can reach, which is quickest while that is little.
//! When it grows costly, [`Bottlenecks`] takes over until no class is left.

use smallvec::SmallVec;

use super::bottlenecks::{Bottlenecks, Context};
use super::clock::Clock;
use super::{Due, allocate};
use crate::engine::queue::{Handle, Queue};

/// About what [`Bottlenecks`] costs for one change, in visits to a class.
const VISITS_PER_CHANGE: usize = 48;
/// How far filling may run over that in all, so that a short burst brings no change of method.
pub(super) const MOST_EXCESS_VISITS: usize = 20_000;

/// A resource with several users.
#[derive(Debug, Clone, Default)]
struct Contended {
    each: f64,
    total: f64,
    /// Empty under [`Bottlenecks`].
    classes: Vec<u32>,
    /// Whether it is among the resources to solve.
    changed: bool,
    // While solving: what is left to give, and to how many activities.
    spare: f64,
    claims: f64,
}

/// What the members of a class have in common.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// The bits of the least that any of their other resources gives.
    cap: u64,
    pub(super) contended: SmallVec<[u32; 4]>,
}

impl Key {
    pub(super) fn cap(&self) -> f64 {
        f64::from_bits(self.cap)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Class {
    pub(super) key: Key,
    pub(super) clock: Clock,
    // While solving: whether it still lacks a rate, and the most that it can get.
    open: bool,
    limit: f64,
}

/// An activity's place in its class.
#[derive(Debug, Clone, Copy)]
pub(super) struct Membership {
    class: u32,
    entry: Handle,
    finish: f64,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Classes {
    contended: Vec<Contended>,
    vacant_contended: Vec<u32>,
    classes: Vec<Class>,
    vacant_classes: Vec<u32>,
    changed: Vec<u32>,
    open: Vec<u32>,
    pub(super) excess_visits: usize,
    bottlenecks: Option<Box<Bottlenecks>>,
}

impl Classes {
    /// Makes a place for a resource, to [`resize`](Self::resize).
    pub(super) fn contend(&mut self) -> u32 {
        allocate(&mut self.contended, &mut self.vacant_contended)
    }

    pub(super) fn resize(
        &mut self,
        now: f64,
        place: u32,
        (each, width): (f64, f32),
        due: &mut Queue<Due>,
    ) {
        let (resource, total) = (&mut self.contended[place as usize], each * f64::from(width));
        (resource.each, resource.total) = (each, total);
        mark(&mut self.contended, &mut self.changed, &[place]);
        if let Some(bottlenecks) = &mut self.bottlenecks {
            let context = &mut Context { now, classes: &mut self.classes, due };
            bottlenecks.resize(place, each, total, context);
        }
    }

    pub(super) fn forget(&mut self, place: u32) {
        self.vacant_contended.push(place);
    }

    /// The class for these resources and this cap. It must be [joined](Self::join) next.
    pub(super) fn find(&mut self, contended: impl Iterator<Item = u32>, cap: f64) -> u32 {
        let key = Key { cap: cap.to_bits(), contended: contended.collect() };
        let existing = if let Some(bottlenecks) = &self.bottlenecks {
            bottlenecks.index.get(&key)
        } else {
            let lists = key.contended.iter().map(|&place| &self.contended[place as usize].classes);
            let shortest = lists.min_by_key(|list| list.len()).expect("a resource is contended");
            self.excess_visits += shortest.len().saturating_sub(VISITS_PER_CHANGE);
            shortest.iter().find(|&&number| self.classes[number as usize].key == key)
        };
        existing.copied().unwrap_or_else(|| self.create(key))
    }

    pub(super) fn join(
        &mut self,
        now: f64,
        number: u32,
        (activity, amount): (u32, f64),
        due: &mut Queue<Due>,
    ) -> Membership {
        self.prepare_change(now, number, due);
        let clock = &mut self.classes[number as usize].clock;
        let finish = clock.served_by(now) + amount;
        let entry = clock.members.push(finish, activity);
        self.change_method_if_costly(now, due);
        Membership { class: number, entry, finish }
    }

    pub(super) fn leave(&mut self, now: f64, membership: Membership, due: &mut Queue<Due>) {
        self.prepare_change(now, membership.class, due);
        let clock = &mut self.classes[membership.class as usize].clock;
        clock.members.cancel(membership.entry);
        clock.disarm(due);
        self.drop_if_empty(membership.class);
    }

    /// Takes out the member that the class was due for, and returns it.
    pub(super) fn finish_first(&mut self, now: f64, number: u32, due: &mut Queue<Due>) -> u32 {
        self.prepare_change(now, number, due);
        let clock = &mut self.classes[number as usize].clock;
        let activity = clock.finish_first(now, Due::Class(number), due);
        self.drop_if_empty(number);
        activity
    }

    /// Takes out the member that the bottleneck was due for, and returns it.
    pub(super) fn finish_first_at(&mut self, now: f64, place: u32, due: &mut Queue<Due>) -> u32 {
        let bottlenecks = self.bottlenecks.as_mut().expect("one of them was due");
        let context = &mut Context { now, classes: &mut self.classes, due };
        let number = bottlenecks.finish_first(place, context);
        self.finish_first(now, number, due)
    }

    pub(super) fn amount_left(
        &self,
        now: f64,
        Membership { class, finish, .. }: Membership,
    ) -> f64 {
        let time = self.bottlenecks.as_ref().map_or(now, |it| it.time_of(class, now));
        (finish - self.classes[class as usize].clock.served_by(time)).max(0.0)
    }

    pub(super) fn is_unsettled(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Gives new rates to every class that a change can reach.
    pub(super) fn settle(&mut self, now: f64, due: &mut Queue<Due>) {
        if self.bottlenecks.is_none() {
            self.open_reachable();
            self.fill(now, due);
            self.change_method_if_costly(now, due);
        }
        if let Some(bottlenecks) = &mut self.bottlenecks {
            bottlenecks.settle(&mut Context { now, classes: &mut self.classes, due });
            self.changed.drain(..).for_each(|place| self.contended[place as usize].changed = false);
            if bottlenecks.index.is_empty() {
                (self.bottlenecks, self.excess_visits) = (None, 0);
            }
        }
    }

    /// Raises the rates of the open classes together, and fixes each when it can rise no further.
    /// It stops short once it has grown too costly.
    fn fill(&mut self, now: f64, due: &mut Queue<Due>) {
        let Self { contended, classes, changed, open, excess_visits, .. } = self;
        *excess_visits = excess_visits.saturating_sub(VISITS_PER_CHANGE);
        while !open.is_empty() && *excess_visits <= MOST_EXCESS_VISITS {
            *excess_visits += open.len();
            let mut level = f64::INFINITY;
            changed.retain(|&place| {
                let resource = &contended[place as usize];
                if resource.claims > 0.0 {
                    level = level.min(resource.spare / resource.claims);
                }
                resource.claims > 0.0
            });
            // Classes held below the level leave more for the rest, so they are fixed first.
            if !open.iter().any(|&number| classes[number as usize].limit < level) {
                for resource in changed.iter().map(|&place| &contended[place as usize]) {
                    if resource.spare / resource.claims <= level {
                        for &number in &resource.classes {
                            classes[number as usize].limit = level;
                        }
                    }
                }
            }
            open.retain(|&number| {
                let class = &mut classes[number as usize];
                class.open = class.limit > level;
                if !class.open {
                    let members = class.clock.members.len() as f64;
                    for &place in &class.key.contended {
                        let resource = &mut contended[place as usize];
                        resource.spare = (resource.spare - members * class.limit).max(0.0);
                        resource.claims -= members;
                    }
                    class.clock.run(now, class.limit, Due::Class(number), due);
                }
                class.open
            });
        }
        changed.clear();
    }

    /// Spreads from the changed resources over all that share a class with them.
    fn open_reachable(&mut self) {
        let Self { contended, classes, changed, open, .. } = self;
        let mut visited = 0;
        while let Some(&place) = changed.get(visited) {
            visited += 1;
            let mut claims = 0;
            for position in 0..contended[place as usize].classes.len() {
                let number = contended[place as usize].classes[position];
                let class = &mut classes[number as usize];
                claims += class.clock.members.len();
                if !std::mem::replace(&mut class.open, true) {
                    let places = &class.key.contended;
                    let gives = places.iter().map(|&other| contended[other as usize].each);
                    class.limit = gives.fold(class.key.cap(), f64::min);
                    mark(contended, changed, places);
                    open.push(number);
                }
            }
            let resource = &mut contended[place as usize];
            (resource.spare, resource.claims) = (resource.total, claims as f64);
        }
        for &place in changed.iter() {
            contended[place as usize].changed = false;
        }
    }

    fn change_method_if_costly(&mut self, now: f64, due: &mut Queue<Due>) {
        if self.excess_visits > MOST_EXCESS_VISITS && self.bottlenecks.is_none() {
            self.hand_over(now, due);
        }
    }

    #[cold]
    fn hand_over(&mut self, now: f64, due: &mut Queue<Due>) {
        let bottlenecks = self.bottlenecks.insert(Box::default());
        let context = &mut Context { now, classes: &mut self.classes, due };
        for (resource, place) in self.contended.iter_mut().zip(0..) {
            resource.classes.clear();
            bottlenecks.resize(place, resource.each, resource.total, context);
        }
        for number in 0..context.classes.len() as u32 {
            let class = &mut context.classes[number as usize];
            class.open = false;
            if class.clock.members.len() > 0 {
                bottlenecks.index.insert(class.key.clone(), number);
                bottlenecks.unplace(number, context);
            }
        }
        self.open.clear();
    }

    /// Comes before each change to the members of a class.
    fn prepare_change(&mut self, now: f64, number: u32, due: &mut Queue<Due>) {
        mark(&mut self.contended, &mut self.changed, &self.classes[number as usize].key.contended);
        if let Some(bottlenecks) = &mut self.bottlenecks {
            bottlenecks.unplace(number, &mut Context { now, classes: &mut self.classes, due });
        }
    }

    fn create(&mut self, key: Key) -> u32 {
        let number = allocate(&mut self.classes, &mut self.vacant_classes);
        if let Some(bottlenecks) = &mut self.bottlenecks {
            bottlenecks.index.insert(key.clone(), number);
        } else {
            key.contended.iter().for_each(|&it| self.contended[it as usize].classes.push(number));
        }
        let class = &mut self.classes[number as usize];
        class.key = key;
        class.clock.reset();
        number
    }

    fn drop_if_empty(&mut self, number: u32) {
        let class = &self.classes[number as usize];
        if class.clock.members.len() > 0 {
            return;
        }
        if let Some(bottlenecks) = &mut self.bottlenecks {
            bottlenecks.index.remove(&class.key);
        }
        for &place in &class.key.contended {
            self.contended[place as usize].classes.retain(|&other| other != number);
        }
        self.vacant_classes.push(number);
    }
}

fn mark(contended: &mut [Contended], changed: &mut Vec<u32>, places: &[u32]) {
    for &place in places {
        if !std::mem::replace(&mut contended[place as usize].changed, true) {
            changed.push(place);
        }
    }
}
