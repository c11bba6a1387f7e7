//! SimGrid platform files. What would change a result and is not supported is an error; what has no
//! bearing on one, or none in SimGrid, is named in a warning.

mod cluster;
mod element;
mod hosts;
mod links;
#[cfg(test)]
mod oracle_tests;
mod profile;
mod routes;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use element::Element;

use crate::base::diagnostic::suggest;
use crate::base::formats::xml;
use crate::platform::topology::Size;
use crate::platform::zones::{Graph, Node, NodeId, Routing, TieRule, Zone, Zones};
use crate::platform::{Aspect, LinkId, Platform, Resource};
use crate::{Diagnostic, Files, Source};

const ROOT: NodeId = 0;
const SUPPORTED: &str = "zone cluster cabinet host peer router link backbone host_link route \
                         zoneRoute bypassRoute bypassZoneRoute trace trace_connect";
const WITHOUT_EFFECT: &str = "prop config disk storage storage_type mount actor process random";
/// The settings in a `<config>` that change SimGrid's models begin with these.
const MODEL_SETTINGS: [&str; 4] = ["network/", "cpu/", "host/", "smpi/"];

/// Reads the platform in `source`, which `files` has at `path`. Profiles are looked for beside it.
pub(crate) fn read(source: Source, path: &str, files: &dyn Files) -> Result<Platform, Diagnostic> {
    let document = xml::parse(&source)?;
    let root = Element { source: &source, node: document.root_element() };
    if root.tag() != "platform" {
        let message = format!("a SimGrid platform begins with <platform>, not <{}>", root.tag());
        return Err(root.error(message).help("check that this is the right file"));
    }
    let mut reader = Reader::new(root, files, Path::new(path).parent().unwrap_or(Path::new("")));
    reader.read_members(root, ROOT)?;
    reader.read_references()?;
    let free_leg = reader.free_leg_warning();
    let Reader { mut platform, zones, ignored, .. } = reader;
    if platform.hosts.is_empty() {
        return Err(root.error("the platform has no hosts").help("add a <host> or a <cluster>"));
    }
    platform.zones = Some(Arc::new(zones));
    let warnings = ignored.into_iter().map(|what| format!("gridsched makes no use of {what}"));
    platform.warnings =
        warnings.chain(free_leg).map(|it| format!("{}: {it}", source.name())).collect();
    Ok(platform)
}

/// Whether a text is meant as a platform, however faulty.
pub(crate) fn is_platform(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim_start().starts_with('<') && text.contains("<platform")
}

/// The paths of the profiles that the platform at `path` names, as [`read`] asks for them.
pub(crate) fn profile_paths(source: &Source, path: &str) -> Vec<String> {
    let Ok(document) = xml::parse(source) else { return Vec::new() };
    let folder = Path::new(path).parent().unwrap_or(Path::new(""));
    let attributes = document.descendants().flat_map(|node| node.attributes());
    let profiles = attributes.filter(|attribute| attribute.name().ends_with("_file"));
    profiles.map(|name| folder.join(name.value()).to_string_lossy().into_owned()).collect()
}

struct Reader<'x> {
    files: &'x dyn Files,
    folder: &'x Path,
    platform: Platform,
    zones: Zones,
    /// Hosts and routers.
    point_names: BTreeMap<String, NodeId>,
    zone_names: BTreeMap<String, NodeId>,
    /// The cluster of each zone that has hosts.
    clusters: BTreeMap<NodeId, u32>,
    /// The link up and the link down, which are the same unless it is split.
    links: BTreeMap<&'x str, [LinkId; 2]>,
    traces: BTreeMap<&'x str, Element<'x>>,
    /// The tags that name other things, each with its zone. They are read last.
    references: Vec<(Element<'x>, NodeId)>,
    /// Each trace that is in use, with the kind of that use.
    connected: BTreeSet<(&'x str, &'static str)>,
    varied: BTreeSet<(Resource, Aspect)>,
    /// The total size of the clusters so far, by topology.
    topologies: BTreeMap<&'static str, Size>,
    ignored: BTreeSet<String>,
    cores: u64,
}

impl<'x> Reader<'x> {
    fn new(root: Element, files: &'x dyn Files, folder: &'x Path) -> Self {
        let zone =
            Zone { routing: Routing::Full, position: root.position(), bypasses: BTreeMap::new() };
        let zones = Zones {
            source: root.source.clone(),
            nodes: vec![Node { name: "platform".into(), zone: ROOT, depth: 0, port: None }],
            zones: BTreeMap::from([(ROOT, zone)]),
            hops: BTreeMap::new(),
            locations: BTreeMap::new(),
            host_nodes: Vec::new(),
        };
        Self {
            files,
            folder,
            platform: Platform::default(),
            zones,
            point_names: BTreeMap::new(),
            zone_names: BTreeMap::new(),
            clusters: BTreeMap::new(),
            links: BTreeMap::new(),
            traces: BTreeMap::new(),
            references: Vec::new(),
            connected: BTreeSet::new(),
            varied: BTreeSet::new(),
            topologies: BTreeMap::new(),
            ignored: BTreeSet::new(),
            cores: 0,
        }
    }

    fn read_members(&mut self, parent: Element<'x>, zone: NodeId) -> Result<(), Diagnostic> {
        let routing = &self.zone(zone).routing;
        let (is_star, is_vivaldi) =
            (matches!(routing, Routing::Star(_)), matches!(routing, Routing::Vivaldi));
        for element in parent.children() {
            let misplaced = |routing| {
                let help = format!(r#"put it in a zone with routing="{routing}""#);
                Err(element.error(format!("<{}> does not belong here", element.tag())).help(help))
            };
            match element.tag() {
                "peer" if !is_vivaldi => return misplaced("Vivaldi"),
                "cabinet" | "backbone" | "host_link" if !is_star => return misplaced("Cluster"),
                "zone" | "AS" => self.read_zone(element, zone)?,
                "cluster" => self.read_cluster(element, zone)?,
                "cabinet" => self.read_cabinet(element, zone)?,
                "host" => self.read_host(element, zone)?,
                "peer" => self.read_peer(element, zone)?,
                "router" => self.read_router(element, zone)?,
                "link" => self.read_link(element)?,
                "backbone" => self.read_backbone(element, zone)?,
                "trace" => self.read_trace(element)?,
                "route" | "zoneRoute" | "ASroute" | "bypassRoute" | "bypassZoneRoute"
                | "bypassASroute" | "host_link" | "trace_connect" => {
                    self.references.push((element, zone))
                }
                _ => self.skip(element)?,
            }
        }
        Ok(())
    }

    fn read_references(&mut self) -> Result<(), Diagnostic> {
        self.index_implied_links();
        for (element, zone) in std::mem::take(&mut self.references) {
            match element.tag() {
                "host_link" => self.read_host_link(element, zone),
                "trace_connect" => self.read_trace_connect(element),
                tag if tag.starts_with("bypass") => self.read_bypass(element, zone),
                _ => self.read_route(element, zone),
            }?;
        }
        let is_connected =
            |name| self.connected.range((name, "")..).next().is_some_and(|it| it.0 == name);
        if !self.traces.keys().copied().all(is_connected) {
            self.ignore("a <trace> without a <trace_connect>");
        }
        Ok(())
    }

    fn read_zone(&mut self, element: Element<'x>, parent: NodeId) -> Result<(), Diagnostic> {
        element.allow("id routing")?;
        let kinds = ["Full", "None", "Floyd", "Dijkstra", "DijkstraCache", "Cluster", "Vivaldi"];
        let routing = match element.choice("routing", &kinds)? {
            "Full" | "None" => Routing::Full,
            "Floyd" => Routing::Shortest(Graph::new(TieRule::Floyd)),
            "Cluster" => Routing::Star(None),
            "Vivaldi" => Routing::Vivaldi,
            _ => Routing::Shortest(Graph::new(TieRule::Dijkstra)),
        };
        let zone = self.add_zone(element, parent, routing)?;
        self.read_members(element, zone)
    }

    fn ignore(&mut self, what: impl Into<String>) {
        self.ignored.insert(what.into());
    }

    fn skip(&mut self, element: Element) -> Result<(), Diagnostic> {
        let tag = element.tag();
        if WITHOUT_EFFECT.split(' ').all(|other| other != tag) {
            let help = suggest(tag, SUPPORTED.split(' ').filter(|&other| other != tag));
            return Err(element.error(format!("the tag <{tag}> is not supported here")).help(help));
        }
        self.ignore(format!("<{tag}>"));
        for setting in element.children().filter(|_| tag == "config").filter_map(|it| it.get("id"))
        {
            if MODEL_SETTINGS.iter().any(|start| setting.starts_with(start)) {
                self.ignore(format!("the setting `{setting}`"));
            }
        }
        Ok(())
    }

    fn skip_children(&mut self, element: Element) -> Result<(), Diagnostic> {
        element.children().try_for_each(|child| self.skip(child))
    }

    fn zone(&mut self, id: NodeId) -> &mut Zone {
        self.zones.zones.get_mut(&id).expect("the node is a zone")
    }

    /// Adds a host or a router.
    fn add_point(
        &mut self,
        element: Element,
        name: &str,
        zone: NodeId,
    ) -> Result<NodeId, Diagnostic> {
        add_node(&mut self.zones, &mut self.point_names, element, name, zone)
    }

    fn add_zone(
        &mut self,
        element: Element,
        parent: NodeId,
        routing: Routing,
    ) -> Result<NodeId, Diagnostic> {
        let id =
            add_node(&mut self.zones, &mut self.zone_names, element, element.text("id")?, parent)?;
        let zone = Zone { routing, position: element.position(), bypasses: BTreeMap::new() };
        self.zones.zones.insert(id, zone);
        Ok(id)
    }
}

fn add_node(
    zones: &mut Zones,
    names: &mut BTreeMap<String, NodeId>,
    element: Element,
    name: &str,
    zone: NodeId,
) -> Result<NodeId, Diagnostic> {
    let (id, depth) = (zones.nodes.len() as NodeId, zones.node(zone).depth + 1);
    if name.len() > 200 || name.contains(char::is_control) {
        let help = "use up to 200 bytes of printable text";
        return Err(element.error_at("id", "this cannot be used as a name").help(help));
    }
    if names.insert(name.to_owned(), id).is_some() {
        let message = format!("the name `{name}` is used twice");
        return Err(element.error_at("id", message).help("change one"));
    }
    zones.nodes.push(Node { name: name.into(), zone, depth, port: None });
    Ok(id)
}
