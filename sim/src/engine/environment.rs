//! What happens to the platform of its own accord: profiles, outages and random failures.

use super::joining::Followers;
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
    pub(super) platform: &'p Platform,
    unreliable: Vec<Unreliable>,
    queue: Queue<Cause>,
    /// One for each variation, or none if all hosts and links are there from the start.
    followers: Vec<Followers>,
    points_passed: u64,
}

impl<'p> Environment<'p> {
    pub(super) fn new(platform: &'p Platform, streams: Streams) -> Self {
        let mut environment = Self::with_variations(platform, Vec::new());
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

    pub(super) fn without_hosts(platform: &'p Platform) -> Self {
        Self::with_variations(platform, vec![Followers::default(); platform.variations.len()])
    }

    fn with_variations(platform: &'p Platform, followers: Vec<Followers>) -> Self {
        let (unreliable, queue, points_passed) = Default::default();
        let mut environment = Self { platform, unreliable, queue, followers, points_passed };
        for variation in 0..platform.variations.len() as u32 {
            environment.plan_point(variation, 0, 0, false);
        }
        environment
    }

    pub(super) fn followers(&mut self, variation: u32) -> &mut Followers {
        &mut self.followers[variation as usize]
    }

    /// Puts a resource under a failure rule as from time 0, and says whether it is down `now`.
    pub(super) fn catch_up(
        &mut self,
        rule: u32,
        resource: Resource,
        random: SmallRandom,
        now: f64,
    ) -> bool {
        let (unreliable, mut time, mut fails) = (self.unreliable.len() as u32, 0.0, true);
        self.unreliable.push(Unreliable { rule, resource, random });
        while let Some(next) = self.draw_chance(time, unreliable, fails) {
            if next >= now {
                self.queue.push(next, Cause::Chance { unreliable, fails });
                break;
            }
            (time, fails) = (next, !fails);
        }
        !fails
    }

    /// How many things change independently of each other.
    pub(super) fn sources(&self) -> usize {
        self.queue.len()
    }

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
                self.points_passed += 1;
                match (change, self.followers.get_mut(number as usize)) {
                    (None, _) => {}
                    (Some(change), None) => {
                        changes.extend(variation.resources.iter().map(|&it| (it, change)));
                    }
                    (Some(change), Some(followers)) => {
                        followers.latest = Some((self.points_passed, change));
                        changes.extend(followers.resources.values().map(|&it| (it, change)));
                    }
                }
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
        if let Some(time) = self.draw_chance(now, unreliable, fails) {
            self.queue.push(time, Cause::Chance { unreliable, fails });
        }
    }

    /// The time of the next failure or repair, if there will be one.
    fn draw_chance(&mut self, now: f64, unreliable: u32, fails: bool) -> Option<f64> {
        let Unreliable { rule, random, .. } = &mut self.unreliable[unreliable as usize];
        let failures = &self.platform.failures[*rule as usize];
        let mean_s = if fails { failures.mtbf_s } else { failures.mttr_s? };
        Some(now + random.exponential(mean_s))
    }
}
