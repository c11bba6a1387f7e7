//! What happens to the platform of its own accord: profiles, outages and random failures.

use super::queue::Queue;
use crate::base::random::{SmallRandom, Streams};
use crate::platform::{Aspect, Platform, Resource};

#[derive(Debug, Clone, Copy)]
enum Cause {
    /// A point of a variation's profile, in the given round of its loop.
    Point { variation: u32, point: u32, round: u64, was_off: bool },
    /// One of the unreliable resources fails, or is repaired.
    Chance { unreliable: u32, fails: bool },
}

/// A resource under one failure rule.
struct Unreliable {
    rule: u32,
    resource: Resource,
    random: SmallRandom,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Change {
    /// A new fraction of a host's speed, or a link's new bandwidth.
    Capacity(f64),
    Latency(f64),
    /// One more reason for the resource to be down.
    Fail,
    /// One reason fewer.
    Repair,
}

pub(super) struct Environment<'p> {
    platform: &'p Platform,
    unreliable: Vec<Unreliable>,
    queue: Queue<Cause>,
}

impl<'p> Environment<'p> {
    pub(super) fn new(platform: &'p Platform, streams: Streams) -> Self {
        let mut environment = Self { platform, unreliable: vec![], queue: Queue::default() };
        for variation in 0..platform.variations.len() as u32 {
            environment.plan_point(variation, 0, 0, false);
        }
        for (failures, rule) in platform.failures.iter().zip(0..) {
            let mut seeds = streams.stream("failures", u64::from(rule));
            environment.unreliable.reserve(failures.resources.len());
            for &resource in &failures.resources {
                let unreliable = environment.unreliable.len() as u32;
                environment.unreliable.push(Unreliable { rule, resource, random: seeds.split() });
                environment.plan_chance(0.0, unreliable, true);
            }
        }
        environment
    }

    /// How many things change independently of each other.
    pub(super) fn sources(&self) -> usize {
        self.queue.len()
    }

    #[inline]
    pub(super) fn next_time(&self) -> f64 {
        self.queue.next_time()
    }

    /// Adds the changes of the next cause to `changes`.
    pub(super) fn step(&mut self, changes: &mut impl Extend<(Resource, Change)>) {
        match self.queue.pop() {
            Some((_, Cause::Point { variation: number, point, round, was_off })) => {
                let variation = &self.platform.variations[number as usize];
                let value = variation.profile.points[point as usize].1;
                let is_off = value == 0.0;
                let change = match variation.aspect {
                    Aspect::Capacity => Some(Change::Capacity(value)),
                    Aspect::Latency => Some(Change::Latency(value)),
                    Aspect::State if is_off == was_off => None,
                    Aspect::State => Some(if is_off { Change::Fail } else { Change::Repair }),
                };
                changes.extend(variation.resources.iter().filter_map(|&r| Some((r, change?))));
                self.plan_point(number, point + 1, round, is_off);
            }
            Some((now, Cause::Chance { unreliable, fails })) => {
                let change = if fails { Change::Fail } else { Change::Repair };
                changes.extend([(self.unreliable[unreliable as usize].resource, change)]);
                self.plan_chance(now, unreliable, !fails);
            }
            None => {}
        }
    }

    fn plan_point(&mut self, variation: u32, point: u32, round: u64, was_off: bool) {
        let profile = &self.platform.variations[variation as usize].profile;
        let wraps = point as usize == profile.points.len() && profile.period_s.is_some();
        let (point, round) = if wraps { (0, round + 1) } else { (point, round) };
        if let Some(&(offset_s, _)) = profile.points.get(point as usize) {
            let time = round as f64 * profile.period_s.unwrap_or(0.0) + offset_s;
            self.queue.push(time, Cause::Point { variation, point, round, was_off });
        }
    }

    fn plan_chance(&mut self, now: f64, unreliable: u32, fails: bool) {
        let Unreliable { rule, random, .. } = &mut self.unreliable[unreliable as usize];
        let failures = &self.platform.failures[*rule as usize];
        if let Some(mean_s) = if fails { Some(failures.mtbf_s) } else { failures.mttr_s } {
            self.queue.push(now + random.exponential(mean_s), Cause::Chance { unreliable, fails });
        }
    }
}
