//! The `<cluster>` tag: equal hosts, each with a port, around a router and perhaps a backbone.

use std::ops::RangeInclusive;

use super::{Element, Reader, host_speed, link};
use crate::Diagnostic;
use crate::platform::zones::{NodeId, Routing};

const ATTRIBUTES: &str = "id prefix suffix radical speed core bw lat sharing_policy topology \
                          bb_bw bb_lat bb_sharing_policy router_id loopback_bw loopback_lat";

impl Reader<'_> {
    pub(super) fn read_cluster(
        &mut self,
        element: Element,
        parent: NodeId,
    ) -> Result<(), Diagnostic> {
        element.allow(ATTRIBUTES)?;
        element.choice("topology", &["FLAT"])?;
        let (id, numbers) = (element.text("id")?, radical(element)?);
        let [prefix, suffix] =
            ["prefix", "suffix"].map(|part| element.get(part).unwrap_or_default());
        let (speed, cores) = (host_speed(element)?, element.count("core", 1)?);
        let hosts: u64 =
            numbers.iter().map(|range| u64::from(range.end() - range.start()) + 1).sum();
        self.count_cores(element, hosts.saturating_mul(cores.into()))?;

        let mut backbone = None;
        if element.get("bb_bw").or(element.get("bb_lat")).is_some() {
            let sharing = element.choice("bb_sharing_policy", &["SHARED", "FATPIPE"])?;
            let link = link(element, "bb_bw", "bb_lat", sharing)?;
            backbone = Some(self.platform.add_link(format_args!("{id}_backbone"), link));
        }
        let zone = self.add_zone(element, parent, Routing::Star(backbone))?;
        let router = format!("{prefix}{id}_router{suffix}");
        self.add_node(element, element.get("router_id").unwrap_or(&router), zone)?;

        let sharing = element
            .choice("sharing_policy", &["SPLITDUPLEX", "FULLDUPLEX", "SHARED", "FATPIPE"])?;
        let (port, cluster) = (link(element, "bw", "lat", sharing)?, self.platform.add_cluster(id));
        for number in numbers.into_iter().flatten() {
            let node = self.add_node(element, &format!("{prefix}{number}{suffix}"), zone)?;
            self.add_host(node, cluster, speed, cores);
            let links = self.add_links(&format!("{id}_link_{number}"), port, sharing);
            self.zones.nodes[node as usize].port = Some(links);
        }
        if element.get("loopback_bw").or(element.get("loopback_lat")).is_some() {
            self.ignored.insert("loopback links: messages within a host are free".into());
        }
        self.skip_children(element)
    }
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
