//! The `<cluster>` and `<cabinet>` tags: many equal hosts, and the links between them.

use std::ops::RangeInclusive;

use super::hosts::host_speed;
use super::{Element, Reader};
use crate::Diagnostic;
use crate::base::formats::units::Bandwidth;
use crate::platform::topology::{Dragonfly, Fabric, FatTree, Size, Topology, Torus, switch_id};
use crate::platform::zones::{NodeId, Port, Routing};
use crate::platform::{Link, LinkId};

const ATTRIBUTES: &str = "id prefix suffix radical speed core bw lat sharing_policy topology \
                          topo_parameters bb_bw bb_lat bb_sharing_policy router_id limiter_link \
                          loopback_bw loopback_lat";

/// The most links that a torus, a fat tree or a dragonfly may bring a platform to.
const MAX_LINKS: u64 = 8_000_000;

/// The links of a `<cluster>`.
struct Wiring {
    link: Link,
    is_duplex: bool,
    limiter: Option<Link>,
}

impl<'x> Reader<'x> {
    pub(super) fn read_cluster(
        &mut self,
        element: Element<'x>,
        parent: NodeId,
    ) -> Result<(), Diagnostic> {
        element.allow(ATTRIBUTES)?;
        let sharing = element
            .choice("sharing_policy", &["SPLITDUPLEX", "FULLDUPLEX", "SHARED", "FATPIPE"])?;
        if sharing == "FATPIPE" {
            self.ignore(r#"sharing_policy="FATPIPE" in a <cluster>: as in SimGrid, it is SHARED"#);
        }
        if element.is_set("loopback_bw") || element.is_set("loopback_lat") {
            self.ignore("loopback links: messages within a host are free");
        }
        let limit = element.is_set("limiter_link").then(|| element.parse("limiter_link"));
        let limiter = |Bandwidth(bandwidth)| Link { bandwidth, latency_s: 0.0, is_shared: true };
        let wiring = Wiring {
            link: element.link("bw", "lat")?,
            is_duplex: sharing.ends_with("DUPLEX"),
            limiter: limit.transpose()?.map(limiter),
        };
        match element.choice("topology", &["FLAT", "TORUS", "FAT_TREE", "DRAGONFLY"])? {
            "FLAT" => self.add_star(element, parent, &wiring)?,
            kind => self.add_fabric(element, parent, &wiring, kind)?,
        }
        self.skip_children(element)
    }

    /// Hosts with a port each, around a router and perhaps a backbone.
    fn add_star(
        &mut self,
        element: Element,
        parent: NodeId,
        wiring: &Wiring,
    ) -> Result<(), Diagnostic> {
        let (id, mut backbone) = (element.text("id")?, None);
        if element.get("topo_parameters").is_some() {
            self.ignore("`topo_parameters` in a <cluster> without a `topology`");
        }
        if element.is_set("bb_bw") || element.is_set("bb_lat") {
            let is_shared =
                element.choice("bb_sharing_policy", &["SHARED", "FATPIPE"])? == "SHARED";
            let link = Link { is_shared, ..element.link("bb_bw", "bb_lat")? };
            backbone = Some(self.platform.add_link(format_args!("{id}_backbone"), link));
        }
        let zone = self.add_zone(element, parent, Routing::Star(backbone))?;
        let router = host_name(element, format_args!("{id}_router"));
        self.add_point(element, element.get("router_id").unwrap_or(&router), zone)?;
        for (number, node) in self.add_hosts(element, zone, None)? {
            let name = format!("{id}_link_{number}");
            let [up, down] = self.add_links(&name, wiring.link, wiring.is_duplex);
            let add = |link| self.platform.add_link(format_args!("{name}_limiter"), link);
            self.zones.nodes[node as usize].port =
                Some(Port { up, down, limiter: wiring.limiter.map(add) });
        }
        Ok(())
    }

    fn add_fabric(
        &mut self,
        element: Element,
        parent: NodeId,
        &Wiring { link, is_duplex, limiter }: &Wiring,
        kind: &'static str,
    ) -> Result<(), Diagnostic> {
        let id = element.text("id")?;
        let topology = self.read_topology(element, kind)?;
        let Size { hosts, switches, cables } = topology.size();
        let limiters = limiter.map_or(0, |_| hosts.saturating_add(switches));
        let links = cables.saturating_mul(1 + u64::from(is_duplex)).saturating_add(limiters);
        if links.saturating_add(self.platform.links.len() as u64) > MAX_LINKS {
            let message = format!("the platform would have more than {MAX_LINKS} links");
            return Err(element
                .error_at("topo_parameters", message)
                .help("use a smaller topology"));
        }
        if element.is_set("bb_bw") || element.is_set("bb_lat") || element.get("router_id").is_some()
        {
            self.ignore(format!("the backbone and router of a {kind}: as in SimGrid, it has none"));
        }
        let earlier = self.topologies.entry(kind).or_default();
        (earlier.hosts, earlier.cables) = (earlier.hosts + hosts, earlier.cables + cables);

        let zone = self.add_zone(element, parent, Routing::Full)?;
        let first_host = self.add_hosts(element, zone, Some(hosts))?[0].1;
        let first_cable = LinkId(self.platform.links.len() as u32);
        topology.cables(&mut |name, width| {
            self.add_links(
                name,
                Link { bandwidth: link.bandwidth * width as f64, ..link },
                is_duplex,
            );
        });
        let first_limiters = limiter.map(|limiter| {
            let first = self.platform.links.len() as u32;
            for number in (0..hosts as i64).chain((0..switches).map(|it| switch_id(hosts, it))) {
                self.platform.add_link(format_args!("{id}_link_{number}_limiter"), limiter);
            }
            [first, first + hosts as u32].map(LinkId)
        });
        let fabric = Fabric { topology, first_host, first_cable, is_duplex, first_limiters };
        self.zone(zone).routing = Routing::Fabric(fabric);
        Ok(())
    }

    fn read_topology(&self, element: Element, kind: &str) -> Result<Box<dyn Topology>, Diagnostic> {
        let parameters = element.text("topo_parameters")?;
        let earlier = self.topologies.get(kind).copied().unwrap_or_default();
        let fault = |message| element.error_at("topo_parameters", message).split_help();
        Ok(match kind {
            "TORUS" => Box::new(Torus::new(parameters, element.text("id")?).map_err(fault)?),
            "FAT_TREE" => Box::new(FatTree::new(parameters, earlier).map_err(fault)?),
            _ => Box::new(Dragonfly::new(parameters, earlier).map_err(fault)?),
        })
    }

    /// Hosts with a port each, in a zone with routing="Cluster".
    pub(super) fn read_cabinet(
        &mut self,
        element: Element,
        zone: NodeId,
    ) -> Result<(), Diagnostic> {
        element.allow("id prefix suffix radical speed bw lat")?;
        let link = element.link("bw", "lat")?;
        for (_, node) in self.add_hosts(element, zone, None)? {
            let node = &mut self.zones.nodes[node as usize];
            let [up, down] = self.platform.add_duplex(format_args!("link_{}", node.name), link);
            node.port = Some(Port { up, down, limiter: None });
        }
        self.skip_children(element)
    }

    /// Adds the hosts that `radical` numbers, or the `wanted` first ones, and gives their numbers.
    fn add_hosts(
        &mut self,
        element: Element,
        zone: NodeId,
        wanted: Option<u64>,
    ) -> Result<Vec<(u32, NodeId)>, Diagnostic> {
        let (ranges, speed, cores) =
            (radical(element)?, host_speed(element)?, element.count("core", 1)?);
        let listed = ranges.iter().map(|range| u64::from(range.end() - range.start()) + 1).sum();
        let hosts = wanted.unwrap_or(listed);
        if hosts > listed {
            let message = format!("the topology has {hosts} hosts, and `radical` only {listed}");
            return Err(element
                .error_at("radical", message)
                .help(format!(r#"try "0-{}""#, hosts - 1)));
        }
        if hosts < listed {
            let id = element.text("id")?;
            self.ignore(format!(
                "the `radical` of `{id}` beyond the {hosts} hosts of its topology"
            ));
        }
        self.count_cores(element, hosts.saturating_mul(cores.into()))?;
        let add = |number| {
            let node = self.add_point(element, &host_name(element, number), zone)?;
            self.add_host(node, speed, cores);
            Ok((number, node))
        };
        ranges.into_iter().flatten().take(hosts as usize).map(add).collect()
    }
}

fn host_name(element: Element, middle: impl std::fmt::Display) -> String {
    let [prefix, suffix] = ["prefix", "suffix"].map(|part| element.get(part).unwrap_or_default());
    format!("{prefix}{middle}{suffix}")
}

fn radical(element: Element) -> Result<Vec<RangeInclusive<u32>>, Diagnostic> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
            .filter(|range| !range.is_empty())
    };
    element.text("radical")?.split(',').map(range).collect::<Option<_>>().ok_or_else(|| {
        element.error_at("radical", "this is not a list of host numbers").help(r#"try "0-7,12""#)
    })
}
