//! A platform as the planner sees it: a processor for each core, and a table of routes between hosts.

use std::sync::Arc;

use gridsched_kernel::control::ProblemData;
use gridsched_kernel::dag::Route;

use crate::Diagnostic;
use crate::platform::{Gap, HostId, Path, Platform};

/// The table of routes grows with the square of this.
const MAX_HOSTS: usize = 4096;

#[derive(Debug, Clone)]
pub(crate) struct Machines {
    /// By processor, in rising order.
    host_of: Vec<u32>,
    routes: Arc<[Route]>,
    /// The first pair of hosts with no route.
    pub(crate) gap: Option<Gap>,
}

impl Machines {
    /// The caller adds the location to any error.
    pub(crate) fn new(platform: &Platform) -> Result<Self, Diagnostic> {
        let hosts = platform.hosts.len();
        if hosts > MAX_HOSTS {
            let message = format!("a workflow can be planned on {MAX_HOSTS} hosts, not {hosts}");
            return Err(Diagnostic::new(message).help("use fewer hosts, with more cores each"));
        }
        let (mut routes, mut links) = (Vec::with_capacity(hosts * hosts), Vec::new());
        let mut gap = None;
        for from in platform.host_ids() {
            for to in platform.host_ids() {
                links.clear();
                let route = platform.route(from, to, &mut links).map(|delay_s| {
                    let (latency, bandwidth) = platform.measure(Path { links: &links, delay_s });
                    Route { latency, bandwidth }
                });
                routes.push(route.unwrap_or(Route::NONE));
                gap = gap.or(route.err());
            }
        }
        let cores = |host: HostId| std::iter::repeat_n(host.0, platform.host(host).cores as usize);
        Ok(Self {
            host_of: platform.host_ids().flat_map(cores).collect(),
            routes: routes.into(),
            gap,
        })
    }

    pub(crate) fn processors(&self) -> usize {
        self.host_of.len()
    }

    /// For when no data goes from host to host.
    pub(super) fn make_transfers_free(&mut self) {
        self.routes =
            vec![Route { latency: 0.0, bandwidth: f64::INFINITY }; self.routes.len()].into();
        self.gap = None;
    }

    /// Sets the hosts and routes of `data`.
    pub(crate) fn connect(&self, data: &mut ProblemData) {
        (data.host_of, data.routes) = (self.host_of.clone(), Arc::clone(&self.routes));
    }

    /// The value of its host, for each processor.
    pub(crate) fn per_processor(&self, value: impl Fn(HostId) -> f64) -> Vec<f64> {
        self.host_of.iter().map(|&host| value(HostId(host))).collect()
    }

    /// The cluster and the name of each processor.
    #[cfg(feature = "cli")]
    pub(crate) fn names<'a>(
        &'a self,
        platform: &'a Platform,
    ) -> impl Iterator<Item = (&'a str, String)> {
        platform.host_ids().flat_map(move |host| {
            let name =
                move |core| (&*platform.cluster_of(host).name, platform.core_name(host, core));
            (0..platform.host(host).cores).map(name)
        })
    }
}
