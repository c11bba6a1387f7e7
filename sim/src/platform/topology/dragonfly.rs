//! A dragonfly as SimGrid wires it, after the Cray XC: groups of chassis of routers.
//!
//! Green cables join all routers of a chassis. Black ones join the routers of a group that have the
//! same place in their chassis. A blue one leads from router `n` of each group to group `n`.

use std::fmt;

use super::{Size, Topology, Trail, parse_lists, product, sum};

#[derive(Debug)]
pub(in crate::platform) struct Dragonfly {
    groups: Level,
    chassis: Level,
    routers: Level,
    hosts_per_router: u64,
    /// SimGrid goes on counting cables from one dragonfly of a file to the next.
    earlier_cables: u64,
}

/// Parts that are all joined to each other.
#[derive(Debug, Clone, Copy)]
struct Level {
    count: u64,
    /// How many times the cluster's bandwidth each of its cables has.
    width: u64,
}

impl Level {
    fn pair_count(self) -> u64 {
        product([self.count, self.count - 1]) / 2
    }

    fn pairs(self) -> impl Iterator<Item = (u64, u64)> {
        (0..self.count).flat_map(move |low| (low + 1..self.count).map(move |high| (low, high)))
    }

    /// The place of two parts among [`Level::pairs`].
    fn pair(self, one: u64, other: u64) -> u64 {
        let (low, high) = (one.min(other), one.max(other));
        low * (2 * self.count - low - 1) / 2 + high - low - 1
    }
}

#[derive(Clone, Copy)]
struct Router {
    group: u64,
    chassis: u64,
    place: u64,
}

impl Dragonfly {
    /// `earlier` is the size of all dragonflies before it. The error reads "cause; remedy".
    pub(in crate::platform) fn new(parameters: &str, earlier: Size) -> Result<Self, String> {
        let lists = parse_lists(parameters).unwrap_or_default();
        let lists: Vec<_> = lists.iter().map(Vec::as_slice).collect();
        let [&[groups, blue], &[chassis, black], &[routers, green], &[hosts_per_router]] =
            lists[..]
        else {
            return Err(
                "a dragonfly needs its groups, chassis and routers, each with the width of \
                        the cables between them, and the hosts of a router; try \"3,4;4,3;5,1;2\""
                    .into(),
            );
        };
        if groups > product([chassis, routers]) {
            return Err(
                "a group needs a router for each group; use fewer groups, or more routers".into()
            );
        }
        let [groups, chassis, routers] = [(groups, blue), (chassis, black), (routers, green)]
            .map(|(count, width)| Level { count, width });
        Ok(Self { groups, chassis, routers, hosts_per_router, earlier_cables: earlier.cables })
    }

    /// How many cables there are to hosts, and how many green, black and blue ones.
    fn cable_counts(&self) -> [u64; 4] {
        let Self { groups, chassis, routers, hosts_per_router, .. } = *self;
        [
            product([groups.count, chassis.count, routers.count, hosts_per_router]),
            product([groups.count, chassis.count, routers.pair_count()]),
            product([groups.count, chassis.pair_count(), routers.count]),
            groups.pair_count(),
        ]
    }

    fn router(&self, number: u64) -> Router {
        let (chassis, place) = (number / self.routers.count, number % self.routers.count);
        Router { group: chassis / self.chassis.count, chassis: chassis % self.chassis.count, place }
    }

    fn number(&self, Router { group, chassis, place }: Router) -> u64 {
        (group * self.chassis.count + chassis) * self.routers.count + place
    }

    /// The router of `group` that has the blue cable to `other`.
    fn gateway(&self, group: u64, other: u64) -> Router {
        Router { group, ..self.router(other) }
    }

    fn take_green(&self, at: Router, place: u64, trail: &mut Trail) {
        if at.place != place {
            let before = (at.group * self.chassis.count + at.chassis) * self.routers.pair_count();
            trail.switch(self.number(at));
            let cable = self.cable_counts()[0] + before + self.routers.pair(at.place, place);
            trail.cable(cable, at.place < place);
        }
    }

    fn take_black(&self, at: Router, chassis: u64, trail: &mut Trail) {
        if at.chassis != chassis {
            let [local, green, ..] = self.cable_counts();
            let pair =
                at.group * self.chassis.pair_count() + self.chassis.pair(at.chassis, chassis);
            trail.switch(self.number(at));
            trail.cable(local + green + pair * self.routers.count + at.place, at.chassis < chassis);
        }
    }
}

impl Topology for Dragonfly {
    fn size(&self) -> Size {
        let (counts, levels) = (self.cable_counts(), [self.groups, self.chassis, self.routers]);
        Size { hosts: counts[0], switches: product(levels.map(|it| it.count)), cables: sum(counts) }
    }

    fn cables(&self, add: &mut dyn FnMut(fmt::Arguments, u64)) {
        let Self { groups, chassis, routers, hosts_per_router, .. } = *self;
        let mut number = self.earlier_cables;
        let mut add = |name: fmt::Arguments, width| {
            add(format_args!("{name}_{number}"), width);
            number += 1;
        };
        for host in 0..self.size().hosts {
            let (router, place) = (host / hosts_per_router, host % hosts_per_router);
            add(format_args!("local_link_from_router_{router}_to_node_{place}"), 1);
        }
        for within in (0..groups.count).flat_map(|_| 0..chassis.count) {
            for (a, b) in routers.pairs() {
                let name =
                    format_args!("green_link_in_chassis_{within}_between_routers_{a}_and_{b}");
                add(name, routers.width);
            }
        }
        for group in 0..groups.count {
            for (a, b) in chassis.pairs() {
                let name = format!("black_link_in_group_{group}_between_chassis_{a}_and_{b}");
                (0..routers.count)
                    .for_each(|place| add(format_args!("{name}_blade_{place}"), chassis.width));
            }
        }
        for (a, b) in groups.pairs() {
            let [from, to] = [self.gateway(a, b), self.gateway(b, a)].map(|it| self.number(it));
            let name = format_args!("blue_link_between_group_{a}_and_{b}_routers_{from}_and_{to}");
            add(name, groups.width);
        }
    }

    fn route(&self, from: u64, to: u64, trail: &mut Trail) {
        let [mut at, goal] = [from, to].map(|host| self.router(host / self.hosts_per_router));
        trail.host(from);
        trail.cable(from, true);
        if at.group != goal.group {
            let exit = self.gateway(at.group, goal.group);
            self.take_green(at, exit.place, trail);
            self.take_black(Router { place: exit.place, ..at }, exit.chassis, trail);
            let first_blue = sum(self.cable_counts()) - self.groups.pair_count();
            trail.switch(self.number(exit));
            trail.cable(first_blue + self.groups.pair(at.group, goal.group), at.group < goal.group);
            at = self.gateway(goal.group, at.group);
        }
        if at.place != goal.place {
            self.take_green(at, goal.place, trail);
            // SimGrid goes on from the group's first chassis, whichever the green cable was in.
            at = Router { chassis: 0, ..goal };
        }
        self.take_black(at, goal.chassis, trail);
        trail.switch(self.number(goal));
        trail.cable(to, false);
        trail.host(to);
    }
}
