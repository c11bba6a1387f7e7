//! The `<route>` and `<zoneRoute>` tags.

use super::{Element, Reader};
use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::platform::LinkId;
use crate::platform::zones::{Hop, NodeId};

impl Reader<'_> {
    pub(super) fn read_route(&mut self, element: Element, zone: NodeId) -> Result<(), Diagnostic> {
        element.allow("src dst gw_src gw_dst symmetrical")?;
        let (from, exit) = self.end(element, zone, "src", "gw_src")?;
        let (to, entry) = self.end(element, zone, "dst", "gw_dst")?;
        let is_symmetrical = element.choice("symmetrical", &["YES", "NO"])? == "YES";
        let pairs: Vec<_> =
            element.children().map(|step| self.step(step)).collect::<Result<_, _>>()?;
        if from == to {
            self.ignored.insert("loopback routes: messages within a host are free".into());
            return Ok(());
        }
        let there =
            Hop { gateways: [exit, entry], links: pairs.iter().map(|pair| pair[0]).collect() };
        let back = Hop {
            gateways: [entry, exit],
            links: pairs.iter().rev().map(|pair| pair[1]).collect(),
        };
        for (ends, hop) in
            [([from, to], there)].into_iter().chain(is_symmetrical.then_some(([to, from], back)))
        {
            if self.zones.hops.insert(ends, hop).is_some() {
                let [from, to] = ends.map(|node| &self.zones.node(node).name);
                let help = r#"remove one, or mark both symmetrical="NO""#;
                return Err(element
                    .error(format!("there is a route from `{from}` to `{to}` already"))
                    .help(help));
            }
        }
        Ok(())
    }

    /// One end of a route: a member of the zone, and the host or router at which the route meets it.
    fn end(
        &self,
        element: Element,
        zone: NodeId,
        side: &str,
        gateway: &str,
    ) -> Result<(NodeId, NodeId), Diagnostic> {
        let member = self.node(element, side, |node| self.zones.node(node).zone == zone, zone)?;
        if !self.zones.zones.contains_key(&member) {
            return Ok((member, member));
        }
        let fits =
            |node| self.zones.contains(member, node) && !self.zones.zones.contains_key(&node);
        Ok((member, self.node(element, gateway, fits, member)?))
    }

    fn node(
        &self,
        element: Element,
        attribute: &str,
        fits: impl Fn(NodeId) -> bool,
        zone: NodeId,
    ) -> Result<NodeId, Diagnostic> {
        let name = element.text(attribute)?;
        self.nodes.get(name).copied().filter(|&node| fits(node)).ok_or_else(|| {
            let fitting = self.nodes.iter().filter(|&(_, &node)| fits(node)).take(10_000);
            let message = format!("the zone `{}` has no `{name}`", self.zones.node(zone).name);
            element
                .error_at(attribute, message)
                .help(suggest(name, fitting.map(|(name, _)| name.as_str())))
        })
    }

    /// A `<link_ctn>`: the link to take on the way there, and on the way back.
    fn step(&self, element: Element) -> Result<[LinkId; 2], Diagnostic> {
        if element.tag() != "link_ctn" {
            let message = format!("the tag <{}> is not supported in a route", element.tag());
            return Err(element.error(message).help("use <link_ctn>"));
        }
        element.allow("id direction")?;
        let name = element.text("id")?;
        let &[up, down] = self.links.get(name).ok_or_else(|| {
            let help = suggest(name, self.links.keys().copied().take(10_000));
            element.error_at("id", format!("there is no link called `{name}`")).help(help)
        })?;
        match element.choice("direction", &["NONE", "UP", "DOWN"])? {
            "NONE" if up != down => Err(element
                .error(format!("the link `{name}` has two directions"))
                .help(r#"add direction="UP" or direction="DOWN""#)),
            "DOWN" => Ok([down, up]),
            _ => Ok([up, down]),
        }
    }
}
