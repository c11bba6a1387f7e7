//! The `<host>`, `<peer>` and `<router>` tags.

use super::element::is_zero;
use super::{Element, Reader};
use crate::Diagnostic;
use crate::base::formats::units::{Bandwidth, Speed};
use crate::platform::zones::{Location, NodeId, Port, Routing};
use crate::platform::{Aspect, Link, MAX_CORES, Resource};

impl<'x> Reader<'x> {
    pub(super) fn read_host(&mut self, element: Element, zone: NodeId) -> Result<(), Diagnostic> {
        element
            .allow("id speed core pstate speed_file availability_file state_file coordinates")?;
        self.read_machine(element, zone).map(drop)
    }

    /// A host of a Vivaldi zone, with a link for each direction.
    pub(super) fn read_peer(&mut self, element: Element, zone: NodeId) -> Result<(), Diagnostic> {
        element.allow(
            "id speed bw_in bw_out lat speed_file availability_file state_file coordinates",
        )?;
        if element.is_set("lat") {
            self.ignore("`lat` in a <peer>: as in SimGrid, its coordinates give the latency");
        }
        let (node, name) = (self.read_machine(element, zone)?, element.text("id")?);
        let mut add = |attribute, direction| {
            let Bandwidth(bandwidth) = element.parse(attribute)?;
            let link = Link { bandwidth, latency_s: 0.0, is_shared: true };
            Ok::<_, Diagnostic>(
                self.platform.add_link(format_args!("link_{name}_{direction}"), link),
            )
        };
        let port = Port { up: add("bw_out", "UP")?, down: add("bw_in", "DOWN")?, limiter: None };
        self.zones.nodes[node as usize].port = Some(port);
        Ok(())
    }

    pub(super) fn read_router(&mut self, element: Element, zone: NodeId) -> Result<(), Diagnostic> {
        element.allow("id coordinates")?;
        self.read_point(element, zone).map(drop)
    }

    fn read_machine(&mut self, element: Element, zone: NodeId) -> Result<NodeId, Diagnostic> {
        let (speed, cores) = (host_speed(element)?, element.count("core", 1)?);
        self.count_cores(element, cores.into())?;
        let node = self.read_point(element, zone)?;
        let host = Vec::from_iter(self.add_host(node, speed, cores));
        self.read_profile(element, "speed_file", Aspect::Capacity, &host)?;
        self.read_profile(element, "availability_file", Aspect::Capacity, &host)?;
        self.read_profile(element, "state_file", Aspect::State, &host)?;
        Ok(node)
    }

    /// What hosts and routers have in common.
    fn read_point(&mut self, element: Element, zone: NodeId) -> Result<NodeId, Diagnostic> {
        let name = element.text("id")?;
        let node = self.add_point(element, name, zone)?;
        self.skip_children(element)?;
        let Some(text) = element.get("coordinates") else { return Ok(node) };
        // A zone within a Vivaldi zone is where its router `router_ZONE` is.
        let led = name.strip_prefix("router_").and_then(|name| self.zone_names.get(name).copied());
        for member in led.filter(|&zone| self.zones.contains(zone, node)).into_iter().chain([node])
        {
            if matches!(self.zone(self.zones.node(member).zone).routing, Routing::Vivaldi) {
                let coordinates = coordinates(text).ok_or_else(|| {
                    let message = "these are not three coordinates in milliseconds";
                    element.error_at("coordinates", message).help(r#"try "25.5 9.4 1.4""#)
                })?;
                self.zones.locations.insert(member, Location { node, coordinates });
            }
        }
        Ok(node)
    }

    /// Makes a host of `node`, unless it cannot compute. The hosts of a zone are a cluster.
    pub(super) fn add_host(&mut self, node: NodeId, speed: f64, cores: u32) -> Option<Resource> {
        if speed == 0.0 {
            self.ignore("hosts of speed 0, other than as routers");
            return None;
        }
        let (zone, platform) = (self.zones.node(node).zone, &mut self.platform);
        let add_cluster = || platform.add_cluster(&*self.zones.node(zone).name);
        let cluster = *self.clusters.entry(zone).or_insert_with(add_cluster);
        self.zones.host_nodes.push(node);
        Some(Resource::Host(platform.add_host(cluster, &self.zones.node(node).name, speed, cores)))
    }

    pub(super) fn count_cores(&mut self, element: Element, cores: u64) -> Result<(), Diagnostic> {
        self.cores = self.cores.saturating_add(cores);
        if self.cores > MAX_CORES {
            let message = format!("a platform can have at most {MAX_CORES} cores");
            return Err(element.error(message).help("use fewer hosts or cores"));
        }
        Ok(())
    }
}

fn coordinates(text: &str) -> Option<[f64; 3]> {
    let number = |text: &str| text.parse().ok().filter(|number: &f64| number.abs() <= 1e15);
    text.split_whitespace().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// A host may list a speed for each power state, and says which it starts in.
pub(super) fn host_speed(element: Element) -> Result<f64, Diagnostic> {
    let mut speeds = element.text("speed")?.split(',');
    let has_unit = |text: &str| text.trim_end().ends_with(char::is_alphabetic);
    let any_has_unit = speeds.clone().any(has_unit);
    let text = speeds.nth(element.count("pstate", 0)? as usize).ok_or_else(|| {
        element.error_at("pstate", "`speed` lists no such power state").help("they count from 0")
    })?;
    if any_has_unit && text.trim().bytes().all(|byte| byte.is_ascii_digit()) {
        let message = "the comma may mark decimals or separate power states";
        return Err(element
            .error_at("speed", message)
            .help("use a point, or give each speed a unit"));
    }
    if is_zero(text) {
        return Ok(0.0);
    }
    text.parse()
        .map(|Speed(speed)| speed)
        .map_err(|cause| element.error_at("speed", cause).split_help())
}
