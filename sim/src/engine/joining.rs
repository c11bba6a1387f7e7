//! Hosts that join a run when they are first used, so that idle ones cost nothing.
//!
//! A host's speed and failures come from random numbers of its own. When it joins, its past is
//! replayed, and from then on it behaves exactly as if it had been there from the start.

use std::collections::BTreeMap;

use super::environment::Change;
use super::{Condition, Engine};
use crate::base::random::Streams;
use crate::platform::{Aspect, HostId, Platform, Resource};

/// A failure rule or a variation, and a host's position in its list of resources.
#[derive(Debug, Clone, Copy)]
enum Influence {
    Failures { rule: u32, position: u32 },
    Variation { number: u32, position: u32 },
}

/// What changes each host of a platform. It is made once, for all runs.
#[derive(Debug)]
pub(crate) struct Influences {
    /// Sorted by host.
    list: Vec<(HostId, Influence)>,
}

impl Influences {
    pub(crate) fn new(platform: &Platform) -> Self {
        let mut list = Vec::new();
        let mut add = |resources: &[Resource], at: &dyn Fn(u32) -> Influence| {
            for (resource, position) in resources.iter().zip(0..) {
                if let &Resource::Host(host) = resource {
                    list.push((host, at(position)));
                }
            }
        };
        for (failures, rule) in platform.failures.iter().zip(0..) {
            add(&failures.resources, &|position| Influence::Failures { rule, position });
        }
        for (variation, number) in platform.variations.iter().zip(0..) {
            add(&variation.resources, &|position| Influence::Variation { number, position });
        }
        list.sort_by_key(|&(host, _)| host);
        Self { list }
    }

    fn on(&self, host: HostId) -> impl Iterator<Item = Influence> {
        let first = self.list.partition_point(|&(other, _)| other < host);
        self.list[first..].iter().take_while(move |it| it.0 == host).map(|it| it.1)
    }
}

/// The hosts that have joined and that one variation changes.
#[derive(Debug, Clone, Default)]
pub(super) struct Followers {
    /// By position in the variation's list, so that they change in the order of that list.
    pub(super) resources: BTreeMap<u32, Resource>,
    /// Its latest change, and how many changes of all variations came before that.
    pub(super) latest: Option<(u64, Change)>,
}

impl<E: Copy> Engine<'_, E> {
    /// Adds a host to an engine made [`without_hosts`](Self::without_hosts), and returns the number
    /// by which the engine knows it. Those count up from 0.
    pub(crate) fn join(
        &mut self,
        host: HostId,
        influences: &Influences,
        streams: Streams,
    ) -> HostId {
        let (platform, joined) = (self.environment.platform, HostId(self.hosts.len() as u32));
        let (speed, resource) = (platform.draw_speed(host, streams), Resource::Host(joined));
        self.nominal_speeds.push(speed);
        self.hosts.push(Condition { capacity: speed, faults: 0 });
        self.cores.add(speed, platform.host(host).cores as f32);

        let mut past = Vec::new();
        for influence in influences.on(host) {
            match influence {
                Influence::Failures { rule, position } => {
                    let random = streams.stream("failures", rule.into()).nth_split(position);
                    if self.environment.catch_up(rule, resource, random, self.now) {
                        past.push((0, Change::Fail));
                    }
                }
                Influence::Variation { number, position } => {
                    let followers = self.environment.followers(number);
                    followers.resources.insert(position, resource);
                    let is_state = platform.variations[number as usize].aspect == Aspect::State;
                    let holds = |it: &(_, _)| !is_state || matches!(it.1, Change::Fail);
                    past.extend(followers.latest.filter(holds));
                }
            }
        }
        past.sort_by_key(|&(order, _)| order);
        for (_, change) in past {
            self.apply(resource, change);
        }
        joined
    }
}
