//! Routes worked out once, when a scenario is checked, and used by all of its runs.

use super::{Gap, HostId, LinkId, Platform};
use crate::Diagnostic;

/// The most links in all routes together. Only a long torus comes near it.
const MAX_LINKS: usize = 100_000_000;

/// What a transfer crosses.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Path<'a> {
    pub(crate) links: &'a [LinkId],
    /// The latency beyond that of the links, which the coordinates of a Vivaldi zone give.
    pub(crate) delay_s: f64,
}

impl<'a, Links: AsRef<[LinkId]> + ?Sized> From<&'a Links> for Path<'a> {
    fn from(links: &'a Links) -> Self {
        Self { links: links.as_ref(), delay_s: 0.0 }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Route {
    start: u32,
    end: u32,
    delay_s: f64,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Routes {
    links: Vec<LinkId>,
    /// The first pair that has no route, and needs none.
    gap: Option<Gap>,
}

impl Routes {
    /// A route that is missing is an error if it `carries_bytes`, and is free otherwise.
    pub(crate) fn add(
        &mut self,
        platform: &Platform,
        [from, to]: [HostId; 2],
        carries_bytes: bool,
    ) -> Result<Route, Diagnostic> {
        let start = self.links.len() as u32;
        let delay_s = match platform.route(from, to, &mut self.links) {
            Ok(delay_s) => delay_s,
            Err(gap) if carries_bytes => return Err(platform.explain(gap)),
            Err(gap) => {
                self.gap.get_or_insert(gap);
                0.0
            }
        };
        if self.links.len() > MAX_LINKS {
            let message = format!("the routes would have more than {MAX_LINKS} links in all");
            return Err(Diagnostic::new(message).help("use fewer hosts, or shorter routes"));
        }
        Ok(Route { start, end: self.links.len() as u32, delay_s })
    }

    /// Adds a route that is already known.
    pub(crate) fn add_links(&mut self, links: &[LinkId]) -> Route {
        let start = self.links.len() as u32;
        self.links.extend(links);
        Route { start, end: self.links.len() as u32, delay_s: 0.0 }
    }

    pub(crate) fn path(&self, route: Route) -> Path<'_> {
        Path {
            links: &self.links[route.start as usize..route.end as usize],
            delay_s: route.delay_s,
        }
    }

    /// The links of all routes, end to end.
    pub(crate) fn links(&self) -> &[LinkId] {
        &self.links
    }

    pub(crate) fn warning(&self, platform: &Platform) -> Option<String> {
        let gap = platform.describe(self.gap?);
        Some(format!("{gap}; messages without data take no time where there is none"))
    }
}
