//! Routing through the nested zones of a SimGrid file, by SimGrid's rules.

mod shortest;

use std::collections::BTreeMap;

pub(super) use shortest::{Graph, TieRule};

use super::topology::Fabric;
use super::{HostId, LinkId};
use crate::{Diagnostic, Source};

/// The most parts that one route is put together from.
const MAX_LEGS: u32 = 1_000_000;
/// How deep those parts may nest. Only bypass routes that lead in a circle reach this.
const MAX_DEPTH: u32 = 200;

/// A host, a router or a zone. They are numbered in the order of the file.
pub(super) type NodeId = u32;

#[derive(Debug)]
pub(super) struct Node {
    pub(super) name: Box<str>,
    /// The zone that holds it; the root, node 0, holds itself.
    pub(super) zone: NodeId,
    pub(super) depth: u32,
    pub(super) port: Option<Port>,
}

/// A host's links to and from the centre of a star.
#[derive(Debug, Clone, Copy)]
pub(super) struct Port {
    pub(super) up: LinkId,
    pub(super) down: LinkId,
    /// What the two directions share.
    pub(super) limiter: Option<LinkId>,
}

#[derive(Debug)]
pub(super) enum Routing {
    /// Only the routes that are listed.
    Full,
    /// The chain of listed routes with the fewest links.
    Shortest(Graph),
    /// Through the members' ports and an optional backbone.
    Star(Option<LinkId>),
    /// Through the members' ports, with a latency that their coordinates give.
    Vivaldi,
    /// A torus, a fat tree or a dragonfly.
    Fabric(Fabric),
}

#[derive(Debug)]
pub(super) struct Zone {
    pub(super) routing: Routing,
    /// The byte at which the file declares it.
    pub(super) position: usize,
    pub(super) bypasses: BTreeMap<[NodeId; 2], Hop>,
}

/// A listed route between two nodes.
#[derive(Debug)]
pub(super) struct Hop {
    /// The host or router where it leaves the first, and where it enters the second.
    pub(super) gateways: [NodeId; 2],
    pub(super) links: Vec<LinkId>,
}

/// Where a member of a Vivaldi zone is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Location {
    /// The member itself, or its gateway if it is a zone.
    pub(super) node: NodeId,
    /// Two coordinates in a plane and a height above it, in milliseconds.
    pub(super) coordinates: [f64; 3],
}

#[derive(Debug)]
pub(super) struct Zones {
    pub(super) source: Source,
    pub(super) nodes: Vec<Node>,
    pub(super) zones: BTreeMap<NodeId, Zone>,
    /// Between two members of one zone.
    pub(super) hops: BTreeMap<[NodeId; 2], Hop>,
    pub(super) locations: BTreeMap<NodeId, Location>,
    pub(super) host_nodes: Vec<NodeId>,
}

/// Two members of a zone with no way from the first to the second.
pub(super) type Gap = [NodeId; 2];

/// A route under construction.
struct Walk<'a> {
    zones: &'a Zones,
    links: &'a mut Vec<LinkId>,
    delay_s: f64,
    legs_left: u32,
}

impl Zones {
    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub(super) fn is_zone(&self, id: NodeId) -> bool {
        self.zones.contains_key(&id)
    }

    /// Whether `inner` is `outer` or lies within it.
    pub(super) fn contains(&self, outer: NodeId, mut inner: NodeId) -> bool {
        while self.node(inner).depth > self.node(outer).depth {
            inner = self.node(inner).zone;
        }
        inner == outer
    }

    /// Appends the links of a route, and returns its latency beyond theirs.
    pub(super) fn route(&self, ends: [HostId; 2], links: &mut Vec<LinkId>) -> Result<f64, Gap> {
        let mut walk = Walk { zones: self, links, delay_s: 0.0, legs_left: MAX_LEGS };
        walk.follow(ends.map(|host| self.host_nodes[host.index()]), 0).map(|()| walk.delay_s)
    }

    pub(super) fn explain(&self, gap: Gap, message: String) -> Diagnostic {
        let zone = self.node(gap[0]).zone;
        let Zone { routing, position, .. } = &self.zones[&zone];
        let [from, to, name] = [gap[0], gap[1], zone].map(|node| &self.node(node).name);
        let has_zones = gap.iter().any(|&node| self.is_zone(node));
        let help = match routing {
            Routing::Vivaldi if has_zones => {
                format!("give each zone in `{name}` a router `router_ZONE` with `coordinates`")
            }
            Routing::Vivaldi => format!("give both `{from}` and `{to}` their `coordinates`"),
            Routing::Star(_) if has_zones => format!(r#"give the zone `{name}` routing="Full""#),
            Routing::Star(_) => format!("add a <host_link> for `{from}` and for `{to}`"),
            _ => {
                let tag = if has_zones { "zoneRoute" } else { "route" };
                format!(r#"add <{tag} src="{from}" dst="{to}"> to the zone `{name}`"#)
            }
        };
        self.source.error(*position..position + 1, message).help(help)
    }

    /// The two members of the innermost zone that holds both nodes.
    pub(super) fn members_of_common_zone(&self, mut pair: [NodeId; 2]) -> [NodeId; 2] {
        while self.node(pair[0]).zone != self.node(pair[1]).zone {
            let deeper = usize::from(self.node(pair[1]).depth > self.node(pair[0]).depth);
            pair[deeper] = self.node(pair[deeper]).zone;
        }
        pair
    }

    /// Of the zone's bypasses between what holds the two ends, the one that is closest to them.
    fn bypass<'z>(&self, zone: &'z Zone, ends: [NodeId; 2], members: Gap) -> Option<&'z Hop> {
        if zone.bypasses.is_empty() {
            return None;
        }
        let outwards = |side: usize| {
            let member = members[side];
            let first = if ends[side] == member { member } else { self.node(ends[side]).zone };
            let outer = move |&node: &NodeId| (node != member).then(|| self.node(node).zone);
            std::iter::successors(Some(first), outer).enumerate()
        };
        let pairs = outwards(0).flat_map(|from| outwards(1).map(move |to| (from, to)));
        let found = pairs.filter_map(|((up, from), (down, to))| {
            Some(((up.max(down), up.min(down), up), zone.bypasses.get(&[from, to])?))
        });
        found.min_by_key(|&(distance, _)| distance).map(|(_, hop)| hop)
    }
}

impl<'a> Walk<'a> {
    /// Goes from one host or router to another. At a `depth` above 0 that is a leg to or from a
    /// gateway, which SimGrid takes to be free if a Full or Cluster zone has no links for it.
    fn follow(&mut self, ends: [NodeId; 2], depth: u32) -> Result<(), Gap> {
        if ends[0] == ends[1] {
            return Ok(());
        }
        let zones = self.zones;
        let members = zones.members_of_common_zone(ends);
        self.legs_left =
            self.legs_left.checked_sub(1).filter(|_| depth < MAX_DEPTH).ok_or(members)?;
        let zone = &zones.zones[&zones.node(members[0]).zone];
        if let Some(bypass) = zones.bypass(zone, ends, members) {
            return self.chain(ends, [bypass], depth);
        }
        let may_be_free = depth > 0 && members == ends;
        match &zone.routing {
            Routing::Full => match zones.hops.get(&members) {
                Some(hop) => self.chain(ends, [hop], depth),
                None => may_be_free.then_some(()).ok_or(members),
            },
            Routing::Shortest(graph) => {
                let path = graph.path(members).ok_or(members)?;
                self.chain(ends, path.windows(2).map(|it| &zones.hops[&[it[0], it[1]]]), depth)
            }
            Routing::Star(backbone) => {
                let is_linked = members == ends && self.cross_star(ends, *backbone);
                (is_linked || may_be_free).then_some(()).ok_or(members)
            }
            Routing::Vivaldi => {
                let [from, to] = members.map(|member| zones.locations.get(&member));
                let (from, to) = from.zip(to).ok_or(members)?;
                let ([x, y, height], [other_x, other_y, other_height]) =
                    (from.coordinates, to.coordinates);
                let distance = libm::hypot(x - other_x, y - other_y);
                self.delay_s += (distance + height.abs() + other_height.abs()) / 1e3;
                self.follow([ends[0], from.node], depth + 1)?;
                self.cross_star(members, None);
                self.follow([to.node, ends[1]], depth + 1)
            }
            Routing::Fabric(fabric) => {
                fabric.route(ends, self.links);
                Ok(())
            }
        }
    }

    /// Takes the hops in turn, with the legs to, between and from their gateways.
    fn chain(
        &mut self,
        [mut at, to]: [NodeId; 2],
        hops: impl IntoIterator<Item = &'a Hop>,
        depth: u32,
    ) -> Result<(), Gap> {
        for hop in hops {
            self.follow([at, hop.gateways[0]], depth + 1)?;
            self.links.extend(&hop.links);
            at = hop.gateways[1];
        }
        self.follow([at, to], depth + 1)
    }

    /// Takes each link once. Returns false if neither end has a port.
    fn cross_star(&mut self, ends: [NodeId; 2], backbone: Option<LinkId>) -> bool {
        let ([from, to], start) = (ends.map(|node| self.zones.node(node).port), self.links.len());
        let up = from.map(|port| [port.limiter, Some(port.up), backbone]);
        let down = to.map(|port| [backbone, Some(port.down), port.limiter]);
        for link in [up, down].into_iter().flatten().flatten().flatten() {
            if !self.links[start..].contains(&link) {
                self.links.push(link);
            }
        }
        self.links.len() > start
    }
}
