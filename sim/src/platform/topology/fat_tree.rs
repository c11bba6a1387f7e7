//! A generalised fat tree with destination-mod-k routing, from "D-Mod-K routing providing
//! non-blocking traffic for shift permutations on real life fat trees" (Zahavi, 2010).
//!
//! The hosts are level 0. A vertex is known by the subtree that it tops, and by its rank among the
//! vertices that top the same one.

use std::fmt;

use super::{Size, Topology, Trail, parse_lists, product, sum, switch_id};

#[derive(Debug)]
pub(in crate::platform) struct FatTree {
    stages: Vec<Stage>,
    size: Size,
    /// SimGrid goes on counting hosts and cables from one fat tree of a file to the next.
    earlier: Size,
}

/// The cables from one level up to the next.
#[derive(Debug, Clone, Copy)]
struct Stage {
    /// Of each vertex above.
    children: u64,
    /// Of each vertex below.
    parents: u64,
    /// The cables between a child and its parent.
    parallel: u64,
    /// How many vertices top each subtree below, and how many hosts are in it.
    ranks: u64,
    span: u64,
    /// The number of the first switch above.
    first_switch: u64,
    first_cable: u64,
}

impl Stage {
    fn cable(&self, subtree: u64, rank: u64, parent: u64, which: u64) -> u64 {
        let child = subtree * self.ranks + rank;
        self.first_cable + (child * self.parents + parent) * self.parallel + which
    }

    /// The number of a parent of the vertex below.
    fn switch(&self, subtree: u64, rank: u64, parent: u64) -> u64 {
        self.first_switch + (subtree / self.children * self.parents + parent) * self.ranks + rank
    }
}

impl FatTree {
    /// `earlier` is the size of all fat trees before it. The error reads "cause; remedy".
    pub(in crate::platform) fn new(parameters: &str, earlier: Size) -> Result<Self, String> {
        let lists = parse_lists(parameters).and_then(|lists| <[_; 4]>::try_from(lists).ok());
        let has_levels =
            |lists: &[Vec<u64>; 4]| lists[1..].iter().all(|list| lists[0] == [list.len() as u64]);
        let Some([_, children, parents, parallel]) = lists.filter(has_levels) else {
            return Err("a fat tree needs its number of levels, and for each level the children, \
                        parents and parallel cables; try \"2;4,4;1,2;1,2\""
                .into());
        };
        let mut size = Size { hosts: product(children.iter().copied()), ..Size::default() };
        let (mut stages, mut ranks, mut span) = (Vec::new(), 1, 1);
        for ((children, parents), parallel) in children.into_iter().zip(parents).zip(parallel) {
            let Size { hosts, switches: first_switch, cables: first_cable } = size;
            stages.push(Stage {
                children,
                parents,
                parallel,
                ranks,
                span,
                first_switch,
                first_cable,
            });
            size.cables = sum([first_cable, product([hosts / span, ranks, parents, parallel])]);
            (ranks, span) = (product([ranks, parents]), product([span, children]));
            size.switches = sum([first_switch, product([hosts / span, ranks])]);
        }
        Ok(Self { stages, size, earlier })
    }
}

impl Topology for FatTree {
    fn size(&self) -> Size {
        self.size
    }

    fn cables(&self, add: &mut dyn FnMut(fmt::Arguments, u64)) {
        let (hosts, mut number, mut first_child) = (self.size.hosts, self.earlier.cables, None);
        for stage in &self.stages {
            for place in 0..hosts / stage.span * stage.ranks {
                let child =
                    first_child.map_or(place as i64, |first| switch_id(hosts, first + place));
                for port in 0..stage.parents * stage.parallel {
                    let (subtree, rank) = (place / stage.ranks, place % stage.ranks);
                    let parent =
                        switch_id(hosts, stage.switch(subtree, rank, port / stage.parallel));
                    add(format_args!("link_from_{child}_{parent}_{number}"), 1);
                    number += 1;
                }
            }
            first_child = Some(stage.first_switch);
        }
    }

    fn route(&self, from: u64, to: u64, trail: &mut Trail) {
        let height = self.stages.partition_point(|stage| from / stage.span != to / stage.span);
        let (mut rank, mut digits) = (0, to + self.earlier.hosts);
        trail.host(from);
        for stage in &self.stages[..height] {
            let (subtree, ports) = (from / stage.span, stage.parents * stage.parallel);
            let (parent, which) = (digits % stage.parents, digits % ports / stage.parents);
            trail.cable(stage.cable(subtree, rank, parent, which), true);
            trail.switch(stage.switch(subtree, rank, parent));
            (rank, digits) = (parent * stage.ranks + rank, digits / stage.parents);
        }
        let mut last_port: Option<u64> = None;
        for stage in self.stages[..height].iter().rev() {
            let (subtree, parent) = (to / stage.span, rank / stage.ranks);
            let child = subtree % stage.children;
            rank %= stage.ranks;
            if last_port.is_some() {
                trail.switch(stage.switch(subtree, rank, parent));
            }
            // Of parallel cables, SimGrid takes the first whose port number is above that of the
            // port by which it left the switch before. If there is none, the source decides.
            let later =
                last_port.map(|port| (port + 1).saturating_sub(child).div_ceil(stage.children));
            let by_source = (from + self.earlier.hosts) % stage.parallel;
            let which = later.filter(|&which| which < stage.parallel).unwrap_or(by_source);
            trail.cable(stage.cable(subtree, rank, parent, which), false);
            last_port = Some(which * stage.children + child);
        }
        trail.host(to);
    }
}
