//! The tags that declare routes: `<route>`, `<zoneRoute>` and their bypasses.

use std::collections::{BTreeMap, BTreeSet};

use super::{Element, Reader};
use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::platform::LinkId;
use crate::platform::zones::{Hop, NodeId, Routing};

impl Reader<'_> {
    pub(super) fn read_route(&mut self, element: Element, zone: NodeId) -> Result<(), Diagnostic> {
        element.allow("src dst gw_src gw_dst symmetrical")?;
        let is_member = |node| self.zones.node(node).zone == zone && node != zone;
        let ([from, to], there, back) = self.read_hops(element, zone, is_member)?;
        let is_symmetrical = element.choice("symmetrical", &["YES", "NO"])? == "YES";
        let back = (is_symmetrical && from != to).then_some(([to, from], back));
        for (ends, hop) in [([from, to], there)].into_iter().chain(back) {
            match &mut self.zone(zone).routing {
                Routing::Shortest(graph) => graph.add(ends, hop.links.len()),
                Routing::Full => {}
                _ if from == to => {}
                _ => {
                    let message = "a zone with Cluster or Vivaldi routing takes no routes";
                    return Err(element.error(message).help(r#"give it routing="Full""#));
                }
            }
            if from == to {
                self.ignore("loopback routes: messages within a host are free");
            } else if self.zones.hops.insert(ends, hop).is_some() {
                let [from, to] = ends.map(|node| &self.zones.node(node).name);
                let message = format!("there is a route from `{from}` to `{to}` already");
                return Err(element
                    .error(message)
                    .help(r#"remove one, or mark both symmetrical="NO""#));
            }
        }
        Ok(())
    }

    /// A bypass holds one way only, and takes the place of the zone's routing.
    pub(super) fn read_bypass(&mut self, element: Element, zone: NodeId) -> Result<(), Diagnostic> {
        element.allow("src dst gw_src gw_dst")?;
        let (ends, hop, _) = self.read_hops(element, zone, |_| true)?;
        let members = self.zones.members_of_common_zone(ends);
        let is_looked_for =
            |side: usize| self.zones.is_zone(ends[side]) || ends[side] == members[side];
        let is_in_place = members[0] != members[1] && self.zones.node(members[0]).zone == zone;
        let [from, to] = ends.map(|node| &self.zones.node(node).name);
        let what = format!("bypass from `{from}` to `{to}`");
        if !(is_in_place && is_looked_for(0) && is_looked_for(1)) {
            self.ignore(format!(
                "the {what}: as in SimGrid, a bypass joins two hosts of its zone, or zones within two of its members"
            ));
        } else if self.zone(zone).bypasses.insert(ends, hop).is_some() {
            return Err(element.error(format!("there is a {what} already")).help("remove one"));
        }
        Ok(())
    }

    /// The ends of a route, the way there, and the way back.
    fn read_hops(
        &self,
        element: Element,
        zone: NodeId,
        may_be_end: impl Fn(NodeId) -> bool,
    ) -> Result<([NodeId; 2], Hop, Hop), Diagnostic> {
        let end = |side, gateway| {
            let end = self.find_node(element, side, &may_be_end, zone)?;
            if !self.zones.is_zone(end) {
                return Ok::<_, Diagnostic>((end, end));
            }
            let may_be_outside = element.tag().starts_with("bypass");
            let fits =
                |it| !self.zones.is_zone(it) && (may_be_outside || self.zones.contains(end, it));
            Ok((end, self.find_node(element, gateway, fits, end)?))
        };
        let ((from, exit), (to, entry)) = (end("src", "gw_src")?, end("dst", "gw_dst")?);
        let pairs: Vec<_> =
            element.children().map(|step| self.step(step)).collect::<Result<_, _>>()?;
        let there = Hop { gateways: [exit, entry], links: pairs.iter().map(|it| it[0]).collect() };
        let back =
            Hop { gateways: [entry, exit], links: pairs.iter().rev().map(|it| it[1]).collect() };
        Ok(([from, to], there, back))
    }

    /// The node of `zone` that an attribute names. Where a zone and a host share the name, a tag
    /// with gateways means the zone.
    pub(super) fn find_node(
        &self,
        element: Element,
        attribute: &str,
        fits: impl Fn(NodeId) -> bool,
        zone: NodeId,
    ) -> Result<NodeId, Diagnostic> {
        let (name, mut tables) = (element.text(attribute)?, [&self.point_names, &self.zone_names]);
        if element.get("gw_src").is_some() {
            tables.reverse();
        }
        tables.iter().filter_map(|it| it.get(name).copied()).find(|&node| fits(node)).ok_or_else(
            || {
                let fitting =
                    tables.into_iter().flatten().filter(|&(_, &node)| fits(node)).take(10_000);
                let message = format!("the zone `{}` has no `{name}`", self.zones.node(zone).name);
                element
                    .error_at(attribute, message)
                    .help(suggest(name, fitting.map(|it| it.0.as_str())))
            },
        )
    }

    /// A `<link_ctn>`: the link to take on the way there, and on the way back.
    fn step(&self, element: Element) -> Result<[LinkId; 2], Diagnostic> {
        if element.tag() != "link_ctn" {
            let message = format!("the tag <{}> is not supported in a route", element.tag());
            return Err(element.error(message).help("use <link_ctn>"));
        }
        element.allow("id direction")?;
        let [up, down] = self.find_link(element, "id")?;
        match element.choice("direction", &["NONE", "UP", "DOWN"])? {
            "NONE" if up != down => Err(element
                .error(format!("the link `{}` has two directions", element.text("id")?))
                .help(r#"add direction="UP" or direction="DOWN""#)),
            "DOWN" => Ok([down, up]),
            _ => Ok([up, down]),
        }
    }

    /// Names a host or gateway that has no links to a gateway of its zone, if there is one.
    pub(super) fn free_leg_warning(&self) -> Option<String> {
        let zones = &self.zones;
        let bypasses = zones.zones.values().flat_map(|zone| &zone.bypasses);
        let mut gateways = BTreeMap::<_, BTreeSet<_>>::new();
        for (ends, hop) in zones.hops.iter().chain(bypasses) {
            for &gateway in hop.gateways.iter().filter(|gateway| !ends.contains(gateway)) {
                gateways.entry(zones.node(gateway).zone).or_default().insert(gateway);
            }
        }
        let is_free = |&ends: &[NodeId; 2]| match zones.zones[&zones.node(ends[0]).zone].routing {
            Routing::Full => !zones.hops.contains_key(&ends),
            // A cluster's routers are at its centre.
            Routing::Star(_) => {
                ends.iter().any(|it| zones.host_nodes.binary_search(it).is_ok())
                    && ends.iter().all(|&it| zones.node(it).port.is_none())
            }
            _ => false,
        };
        let mut legs =
            zones.host_nodes.iter().chain(gateways.values().flatten()).flat_map(|&node| {
                let own = gateways.get(&zones.node(node).zone).into_iter().flatten();
                own.filter(move |&&it| it != node).flat_map(move |&it| [[node, it], [it, node]])
            });
        let [from, to] = legs.find(is_free)?.map(|node| &zones.node(node).name);
        Some(format!(
            "there is no route from `{from}` to `{to}`; as in SimGrid, such a leg of a route between zones is free"
        ))
    }
}
