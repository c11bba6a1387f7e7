//! `kind = "load-sharing"`: independent tasks, handed out in chunks to workers that ask.

mod limit;
mod own;
mod record;
mod ring;
mod spec;
mod tasks;
mod tree;
mod utilization;
mod workers;
mod workload;

use gridsched_kernel::chunk::{Ability, Diffusion, registry};
use ring::Ring;
use tree::Tree;
use workers::Workers;
use workload::Workload;

use super::choice::describe;
use super::{Kind, Model, Outcome, Runs};
use crate::base::memory::Footprint;
use crate::base::random::Streams;
use crate::base::trace::Trace;
use crate::model::preset::preset_list;
use crate::platform::{HostId, Platform, Route, Routes};
use crate::{Diagnostic, PolicyInfo};

pub(crate) const KIND: Kind = Kind {
    name: "load-sharing",
    headline: "ratio",
    load: |document, policies, own| Ok(Box::new(spec::check(document, policies, own)?)),
    schema: || schemars::schema_for!(spec::Spec),
    policies,
    presets: preset_list! {
        "How big a chunk should I hand out?" => [
            "load-sharing", "unequal-clusters", "classic-chunks", "chunk-sizes", "few-tasks",
            "rising-work", "falling-work", "random-work", "failing-hosts",
        ],
        "What if I misjudge a machine's speed?" => [
            "overrated-node", "dominant-node", "overrated-cluster", "equal-clusters",
        ],
        "How do clusters change the answer?" => [
            "dispatch-structures", "consuming-rate", "tiny-cluster", "lagging-stages",
            "small-cluster",
        ],
    },
};

const DIFFUSION: PolicyInfo = PolicyInfo {
    name: "lm",
    aliases: &[],
    summary: "Neighbour diffusion: tasks start evenly spread, and neighbours even out their queues",
    params: Diffusion::PARAMS,
};

fn policies() -> Vec<PolicyInfo> {
    let mut policies = describe(registry::ENTRIES);
    policies.push(DIFFUSION);
    policies
}

/// What all policies of a scenario are run in.
struct Setting {
    platform: Platform,
    workers: Workers,
    workload: Workload,
    /// For each host, its believed speed over its true speed.
    beliefs: Vec<f64>,
    service_time_s: f64,
    /// What a worker loses on each chunk before it starts.
    chunk_cost_s: f64,
    /// What it loses after that, and reports as part of the chunk's time.
    startup_s: f64,
    detect_after_s: f64,
    ability: Ability,
    /// How long a worker is told that it has; infinite if it is not told.
    lifetime_s: f64,
}

impl Setting {
    /// Adds the routes from a host to the one that it asks for tasks, and back.
    fn connect(
        &self,
        routes: &mut Routes,
        asker: HostId,
        giver: HostId,
    ) -> Result<[Route; 2], Diagnostic> {
        let Workload { request_bytes, bytes_per_task, .. } = self.workload;
        let up = routes.add(&self.platform, [asker, giver], request_bytes > 0.0)?;
        Ok([up, routes.add(&self.platform, [giver, asker], request_bytes + bytes_per_task > 0.0)?])
    }

    /// Drops the hosts that have no routes to and from the master, and returns a warning. If no host
    /// has such routes, all are kept.
    fn leave_out_unreachable(&mut self) -> Option<String> {
        let (platform, coordinator) = (&self.platform, self.workers.coordinator);
        let cut_off: Vec<_> =
            platform.host_ids().filter(|&host| !platform.connects(coordinator, host)).collect();
        (1..platform.hosts.len() - 1).contains(&cut_off.len()).then(|| {
            self.workers.retain(|host| cut_off.binary_search(&host).is_err());
            let (hosts, coordinator) = (platform.list(&cut_off), platform.host_name(coordinator));
            format!(
                "hosts without a route to and from the master `{coordinator}` get no work: {hosts}"
            )
        })
    }

    fn footprint(&self, hubs: u64) -> Footprint {
        let workers = u64::from(self.workers.count());
        (self.platform.footprint())
            .with("platform", workers, "workers", 1600)
            .with("platform", workers.min(self.workload.tasks), "busy workers", 1400)
            .with("dispatch", hubs, "front-ends", 6500)
            .with("workload", self.workload.tasks, "tasks", self.workload.memory_per_task())
    }
}

/// How one policy gets tasks to workers.
enum Dispatch {
    Tree(Tree),
    Ring(Ring),
}

struct LoadSharing {
    setting: Setting,
    dispatches: Vec<Dispatch>,
    warnings: Vec<String>,
}

impl Model for LoadSharing {
    fn run(&self, policy: usize, streams: Streams, trace: Option<&mut Trace>) -> Outcome {
        match &self.dispatches[policy] {
            Dispatch::Tree(tree) => tree.run(&self.setting, streams, trace),
            Dispatch::Ring(ring) => ring.run(&self.setting, streams, trace),
        }
    }

    fn footprint(&self) -> Footprint {
        let hubs = self.dispatches.iter().map(|dispatch| match dispatch {
            Dispatch::Tree(tree) => tree.layout.hub_count(),
            Dispatch::Ring(_) => 0,
        });
        let supervises = |it: &Dispatch| matches!(it, Dispatch::Tree(tree) if tree.supervises());
        let Setting { workers, workload, .. } = &self.setting;
        let busy = u64::from(workers.count()).min(workload.tasks);
        let supervised = if self.dispatches.iter().any(supervises) { busy } else { 0 };
        // Such a worker has timers, and chunks that were sent ahead.
        self.setting
            .footprint(hubs.max().unwrap_or(0))
            .with("platform", supervised, "workers", 2400)
    }

    fn told(&self, policy: usize, streams: Streams) -> Vec<(&'static str, f64)> {
        match &self.dispatches[policy] {
            Dispatch::Tree(tree) => tree.told(&self.setting, streams),
            Dispatch::Ring(_) => Vec::new(),
        }
    }

    fn limit(&self, runs: &Runs) -> Option<String> {
        self.setting.limit(runs)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}
