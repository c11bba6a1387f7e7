//! Max-min shares that are repaired after each change, at a cost that follows what really changes.
//!
//! Shares are max-min fair if no resource is overloaded, and each class is held back either by its
//! own limit or by a *bottleneck*: a full resource on which nothing is faster (Bertsekas and
//! Gallager, *Data Networks*, section 6.5.2). All the classes of one bottleneck move at its *level*,
//! so their clocks run on its clock, and a new level touches none of them.
//!
//! The classes of one bottleneck that pass through another resource form a *crossing*, and book a
//! rate there. A resource with room to spare books more than they use, so that it need not hear of
//! a new level until that exceeds the booking. A bottleneck keeps its bookings exact.
//!
//! A disturbed resource divides what is not booked among its own classes, and takes over every
//! crossing that is faster than that. Its new level may disturb others. This ends: the resource
//! whose fair level is lowest reaches it and keeps it, then the next lowest, and so on.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::classes::{Class, Key};
use super::clock::Clock;
use super::{Due, allocate};
use crate::engine::queue::{Handle, Queue};

/// Rounding must not pass classes back and forth between resources that tie. So a booking may be
/// off by this fraction, and a resource overloaded by the next.
const BOOKING_TOLERANCE: f64 = 1e-14;
const LOAD_TOLERANCE: f64 = 1e-12;

/// What sets the rate of a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Bottleneck(u32),
    /// The bits of its own limit.
    Limit(u64),
}

#[derive(Debug, Clone, Default)]
struct Resource {
    each: f64,
    total: f64,
    /// The rate of its own classes, or `total` if it has none.
    level: f64,
    clock: Clock,
    /// How many activities are in its own classes, and in those that cross it.
    own: u32,
    crossing: u32,
    booked: Sum,
    /// The crossings through it: those with a margin, and then from the fastest down.
    inward: Queue<u32>,
    /// The crossings of its own classes elsewhere, by the level above which they must book again.
    outward: Queue<u32>,
    /// Its own classes by their limits.
    limits: Queue<u32>,
    is_disturbed: bool,
    is_clock_stale: bool,
}

#[derive(Debug, Clone, Default)]
struct Crossing {
    /// Each class, with the position of this crossing among that class's.
    classes: Vec<(u32, u32)>,
    activities: u32,
    booking: Option<Booking>,
}

#[derive(Debug, Clone, Copy)]
struct Booking {
    holder: Holder,
    place: u32,
    rate: f64,
    has_margin: bool,
    inward: Handle,
    outward: Option<Handle>,
}

/// How a class is counted. It has no holder from a change of its members until the next settling.
#[derive(Debug, Clone, Default)]
struct Placement {
    holder: Option<Holder>,
    activities: u32,
    limit: Option<Handle>,
    /// Each crossing, with the position of the class in it.
    crossings: SmallVec<[(u32, u32); 4]>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Bottlenecks {
    /// Finds a class without a search through all that use one resource.
    pub(super) index: FxHashMap<Key, u32>,
    /// By place among the contended resources.
    resources: Vec<Resource>,
    /// By class.
    placements: Vec<Placement>,
    unplaced: Vec<u32>,
    crossings: Vec<Crossing>,
    vacant_crossings: Vec<u32>,
    crossing_index: FxHashMap<(Holder, u32), u32>,
    /// The lowest level first, since changes spread upwards.
    disturbed: Queue<u32>,
    stale_clocks: Vec<u32>,
}

/// What a change of placement touches beside the bottlenecks.
pub(super) struct Context<'a> {
    pub(super) now: f64,
    pub(super) classes: &'a mut [Class],
    pub(super) due: &'a mut Queue<Due>,
}

impl Bottlenecks {
    pub(super) fn resize(&mut self, place: u32, each: f64, total: f64, context: &mut Context) {
        let resource = grown(&mut self.resources, place);
        (resource.each, resource.total) = (each, total);
        if resource.own == 0 {
            resource.level = total;
        }
        self.disturb(place);
        // On a wide resource, `each` is part of every user's limit.
        if total != each {
            while let Some(class) = self.any_class_on(place) {
                self.unplace(class, context);
            }
        }
    }

    /// The time that a class's clock runs on.
    pub(super) fn time_of(&self, class: u32, now: f64) -> f64 {
        match self.placements[class as usize].holder {
            Some(Holder::Bottleneck(place)) => self.resources[place as usize].clock.served_by(now),
            _ => now,
        }
    }

    /// Returns the class that a bottleneck came due for.
    pub(super) fn finish_first(&mut self, place: u32, context: &mut Context) -> u32 {
        let clock = &mut self.resources[place as usize].clock;
        clock.finish_first(context.now, Due::Bottleneck(place), context.due)
    }

    /// Stops a class's clock, so that its members may change. Settling starts it again.
    pub(super) fn unplace(&mut self, class: u32, context: &mut Context) {
        self.withdraw(class, context);
        self.unplaced.push(class);
    }

    pub(super) fn settle(&mut self, context: &mut Context) {
        while let Some(number) = self.unplaced.pop() {
            let class = &mut context.classes[number as usize];
            if class.clock.members.len() > 0 && self.placements[number as usize].holder.is_none() {
                class.clock.disarm(context.due);
                // A guess, which balancing corrects.
                let level = |place: u32| self.resources[place as usize].level;
                let places = class.key.contended.iter().copied();
                let lowest = places.min_by(|&a, &b| level(a).total_cmp(&level(b)));
                let bottleneck = lowest.filter(|&place| level(place) <= self.limit(class));
                self.place(number, bottleneck, context);
            }
        }
        while let Some((_, place)) = self.disturbed.pop() {
            self.balance(place, context);
        }
        for place in self.stale_clocks.drain(..) {
            let Resource { clock, level, own, is_clock_stale, .. } =
                &mut self.resources[place as usize];
            *is_clock_stale = false;
            if *own == 0 {
                clock.reset();
            } else {
                clock.run(context.now, *level, Due::Bottleneck(place), context.due);
            }
        }
    }

    /// Finds a resource's level, given the rates of what crosses it.
    fn balance(&mut self, place: u32, context: &mut Context) {
        loop {
            let resource = &self.resources[place as usize];
            let (own, spare) = (f64::from(resource.own), resource.spare());
            let tolerated = spare + LOAD_TOLERANCE * resource.total;
            let level = if resource.own == 0 { resource.total } else { (spare / own).max(0.0) };
            let first = resource.inward.first().filter(|_| resource.own > 0 || tolerated < 0.0);
            let first = first.map(|crossing| (crossing, self.booking(crossing)));
            if let Some((crossing, Booking { has_margin: true, holder, .. })) = first {
                self.book(crossing, holder, place, false);
            } else if resource.limits.next_time() < level {
                let class = resource.limits.first().expect("it has a time");
                self.withdraw(class, context);
                self.place(class, None, context);
            } else if let Some((crossing, Booking { rate, .. })) = first
                && own * rate > tolerated
                && rate > 0.0
            {
                self.take_over(crossing, place, context);
            } else {
                return self.set_level(place, level);
            }
        }
    }

    fn take_over(&mut self, crossing: u32, place: u32, context: &mut Context) {
        // The classes keep their rate until the level is known, which disturbs no one else.
        self.resources[place as usize].level = self.booking(crossing).rate;
        for (class, _) in self.crossings[crossing as usize].classes.clone() {
            self.withdraw(class, context);
            self.place(class, Some(place), context);
        }
    }

    fn set_level(&mut self, place: u32, level: f64) {
        let resource = &mut self.resources[place as usize];
        (resource.level, resource.is_disturbed) = (level, false);
        if !std::mem::replace(&mut resource.is_clock_stale, true) {
            self.stale_clocks.push(place);
        }
        let mut outdated = SmallVec::<[u32; 16]>::new();
        while resource.outward.next_time() <= level {
            outdated.extend(resource.outward.pop().map(|(_, crossing)| crossing));
        }
        for crossing in outdated {
            let booking = self.crossings[crossing as usize].booking.as_mut().expect("it is in use");
            if booking.has_margin || (booking.rate - level).abs() > BOOKING_TOLERANCE * level {
                let Booking { holder, place, .. } = *booking;
                self.book(crossing, holder, place, true);
            } else {
                booking.outward = Some(self.resources[place as usize].outward.push(0.0, crossing));
            }
        }
    }

    /// Puts a class under a bottleneck, or else under its own limit.
    fn place(&mut self, number: u32, bottleneck: Option<u32>, context: &mut Context) {
        let class = &mut context.classes[number as usize];
        let (limit, activities) = (self.limit(class), class.clock.members.len() as u32);
        let holder = bottleneck.map_or(Holder::Limit(limit.to_bits()), Holder::Bottleneck);
        let mut placement = Placement { holder: Some(holder), activities, ..Placement::default() };
        if let Some(place) = bottleneck {
            let Resource { clock, limits, .. } = &mut self.resources[place as usize];
            class.clock.run(clock.served_by(context.now), 1.0, number, &mut clock.members);
            placement.limit = Some(limits.push(limit, number));
            self.disturb(place);
        } else {
            class.clock.run(context.now, limit, Due::Class(number), context.due);
        }
        for &place in &class.key.contended {
            if bottleneck == Some(place) {
                self.resources[place as usize].own += activities;
                continue;
            }
            let new = || allocate(&mut self.crossings, &mut self.vacant_crossings);
            let crossing = *self.crossing_index.entry((holder, place)).or_insert_with(new);
            self.unbook(crossing);
            let entry = &mut self.crossings[crossing as usize];
            entry.classes.push((number, placement.crossings.len() as u32));
            entry.activities += activities;
            placement.crossings.push((crossing, entry.classes.len() as u32 - 1));
            self.book(crossing, holder, place, true);
        }
        self.placements[number as usize] = placement;
    }

    /// Undoes [`place`](Self::place).
    fn withdraw(&mut self, number: u32, context: &mut Context) {
        let class = &mut context.classes[number as usize];
        let placement = grown(&mut self.placements, number);
        let (holder, activities) = (placement.holder.take(), placement.activities);
        if let Some(Holder::Bottleneck(place)) = holder {
            let Resource { clock, limits, own, .. } = &mut self.resources[place as usize];
            let members = clock.members.len();
            class.clock.stop(clock.served_by(context.now), &mut clock.members);
            if clock.members.len() < members {
                clock.disarm(context.due);
            }
            placement.limit.map(|entry| limits.cancel(entry));
            *own -= activities * (class.key.contended.len() - placement.crossings.len()) as u32;
            self.disturb(place);
        } else {
            class.clock.stop(context.now, context.due);
        }
        while let Some((crossing, position)) = self.placements[number as usize].crossings.pop() {
            let Booking { holder, place, .. } = self.unbook(crossing).expect("it is in use");
            let entry = &mut self.crossings[crossing as usize];
            entry.activities -= activities;
            entry.classes.swap_remove(position as usize);
            if let Some(&(moved, index)) = entry.classes.get(position as usize) {
                self.placements[moved as usize].crossings[index as usize].1 = position;
            }
            if entry.classes.is_empty() {
                self.crossing_index.remove(&(holder, place));
                self.vacant_crossings.push(crossing);
                self.check(place);
            } else {
                self.book(crossing, holder, place, true);
            }
        }
    }

    /// Books a crossing's present rate, with its share of the room to spare if it `may_add_margin`.
    fn book(&mut self, crossing: u32, holder: Holder, place: u32, may_add_margin: bool) {
        self.unbook(crossing);
        let (rate, bottleneck) = match holder {
            Holder::Bottleneck(from) => (self.resources[from as usize].level, Some(from)),
            Holder::Limit(bits) => (f64::from_bits(bits), None),
        };
        let activities = self.crossings[crossing as usize].activities;
        let resource = &mut self.resources[place as usize];
        resource.crossing += activities;
        let room = resource.spare() - f64::from(activities) * rate;
        let has_margin = may_add_margin && bottleneck.is_some() && resource.own == 0 && room > 0.0;
        let rate = if has_margin { rate + room / f64::from(resource.crossing) } else { rate };
        resource.booked.add(f64::from(activities) * rate);
        let inward = resource.inward.push(if has_margin { 0.0 } else { 1.0 / rate }, crossing);
        let outward = bottleneck.map(|from| {
            let valid_to = if has_margin { rate } else { 0.0 };
            self.resources[from as usize].outward.push(valid_to, crossing)
        });
        self.crossings[crossing as usize].booking =
            Some(Booking { holder, place, rate, has_margin, inward, outward });
        self.check(place);
    }

    fn unbook(&mut self, crossing: u32) -> Option<Booking> {
        let Crossing { booking, activities, .. } = &mut self.crossings[crossing as usize];
        let booking = booking.take()?;
        let resource = &mut self.resources[booking.place as usize];
        resource.inward.cancel(booking.inward);
        resource.crossing -= *activities;
        resource.booked.add(-f64::from(*activities) * booking.rate);
        if resource.crossing == 0 {
            resource.booked = Sum::default();
        }
        if let (Holder::Bottleneck(from), Some(entry)) = (booking.holder, booking.outward) {
            self.resources[from as usize].outward.cancel(entry);
        }
        Some(booking)
    }

    /// Disturbs a resource whose bookings have changed, unless they cannot matter to it.
    fn check(&mut self, place: u32) {
        let resource = &self.resources[place as usize];
        if resource.own > 0 || resource.spare() < -LOAD_TOLERANCE * resource.total {
            self.disturb(place);
        }
    }

    fn disturb(&mut self, place: u32) {
        let resource = &mut self.resources[place as usize];
        if !std::mem::replace(&mut resource.is_disturbed, true) {
            self.disturbed.push(resource.level, place);
        }
    }

    fn booking(&self, crossing: u32) -> Booking {
        self.crossings[crossing as usize].booking.expect("it is in use")
    }

    /// The most that a member of a class can get, even with no other user.
    fn limit(&self, class: &Class) -> f64 {
        let resources = class.key.contended.iter().map(|&place| &self.resources[place as usize]);
        resources.filter(|it| it.each < it.total).map(|it| it.each).fold(class.key.cap(), f64::min)
    }

    fn any_class_on(&self, place: u32) -> Option<u32> {
        let Resource { limits, inward, .. } = &self.resources[place as usize];
        limits.first().or_else(|| Some(self.crossings[inward.first()? as usize].classes[0].0))
    }
}

impl Resource {
    fn spare(&self) -> f64 {
        self.total - self.booked.high - self.booked.low
    }
}

/// A sum that does not drift as terms come and go: `low` keeps what `high` loses (Knuth's TwoSum).
#[derive(Debug, Clone, Copy, Default)]
struct Sum {
    high: f64,
    low: f64,
}

impl Sum {
    fn add(&mut self, term: f64) {
        let high = self.high + term;
        let taken = high - self.high;
        self.low += (self.high - (high - taken)) + (term - taken);
        self.high = high;
    }
}

/// The entry at `index`, for which the table grows if need be.
fn grown<T: Default>(table: &mut Vec<T>, index: u32) -> &mut T {
    table.resize_with(table.len().max(index as usize + 1), T::default);
    &mut table[index as usize]
}
