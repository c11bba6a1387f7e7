//! The keys of a load-sharing scenario, and their checks.

use std::collections::BTreeMap;
use std::sync::Arc;

use gridsched_kernel::chunk::registry;
use gridsched_kernel::chunk::{Ability, BoxedPolicy, Diffusion, Options};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tree::{Layout, Level, Recipe, Tree};
use super::workload::WorkloadSpec;
use super::{DIFFUSION, Dispatch, LoadSharing, Ring, Setting, Workers, policies};
use crate::base::document::Document;
use crate::base::formats::units::Seconds;
use crate::model::choice::{NoOptions, PolicyChoice};
use crate::platform::{HostId, MAX_CORES, Platform, PlatformSpec};
use crate::{Diagnostic, Registry};

const MAX_GROUP_LEVELS: usize = 32;
const MAX_ATTEMPTS: u64 = 100;

/// Independent tasks, handed out in chunks to workers that ask.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Spec {
    platform: PlatformSpec,
    workload: WorkloadSpec,
    #[serde(default)]
    dispatch: DispatchSpec,
    /// How far the speed of a host or cluster is misjudged: at 0.3 it is believed to be 30% faster than it is.
    #[serde(default)]
    gaps: BTreeMap<String, f64>,
}

/// How tasks reach the workers.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DispatchSpec {
    /// By default hierarchical with several clusters or with `groups`, else central.
    mode: Option<Mode>,
    /// The host that hands out the tasks. By default the first.
    coordinator: Option<String>,
    /// Whether the master's host runs tasks too. By default it does.
    coordinator_computes: Option<bool>,
    /// The policy at front-ends, or a list with one for each level. By default the policy under test.
    #[schemars(with = "Option<String>")]
    local_policy: Option<serde_json::Value>,
    /// Splits each cluster into groups of this many nodes; each further number splits the groups.
    #[serde(default)]
    groups: Vec<u64>,
    /// Whether front-ends, and workers under `finish-time`, get their next chunk while still busy. By default as the policy needs: `finish-time`, `umr` and `rumr` do.
    prefetch: Option<bool>,
    /// How long a master or front-end takes over each request.
    #[serde(default)]
    service_time: Seconds,
    /// How long until a worker's death is known.
    #[serde(default)]
    detect_after: Seconds,
    /// The time that a worker loses on each chunk before it starts, as in a batch queue. Workers pay it in parallel.
    #[serde(default)]
    cost: Seconds,
    /// Like `cost`, but inside the time that the worker reports for the chunk, as when a process starts for each.
    #[serde(default)]
    startup: Seconds,
    /// What workers can do while they hold a chunk.
    #[serde(default)]
    workers: WorkerAbility,
    /// How long a worker is told that it has, each time that its host comes up. It stops nothing.
    lifetime: Option<Seconds>,
    /// Whether tasks have side effects, so that none starts twice unless its worker is known to be dead.
    #[serde(default)]
    at_most_once: bool,
    /// Whether the policy is told that all cores are equally fast.
    #[serde(default)]
    equal_workers: bool,
    /// How often a task may fail in a chunk of its own before it is given up.
    max_attempts: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum WorkerAbility {
    /// Only run a chunk to its end.
    Finish,
    /// Also watch the clock between tasks.
    Clock,
    /// Also exchange messages while computing.
    #[default]
    Messages,
    /// Also stop in the middle of a task.
    Interrupt,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("enum" = ["central", "hierarchical", "neighbours", "neighbors"]))]
enum Mode {
    Central,
    Hierarchical,
    #[serde(alias = "neighbors")]
    Neighbours,
}

/// The keys that an entry of `policies` may have besides the policy's own parameters.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct PolicyOptions {
    mode: Option<Mode>,
    min_chunk: Option<u64>,
    max_chunk: Option<u64>,
}

pub(super) fn check(
    document: &Document,
    choices: &[PolicyChoice],
    own: &Registry,
) -> Result<LoadSharing, Diagnostic> {
    let spec: Spec = document.spec()?;
    let platform = spec.platform.build(document)?;
    let mut warnings = platform.warnings.clone();
    let mut setting = Setting {
        workers: spec.dispatch.workers(document, &platform)?,
        workload: spec.workload.check(document, &platform, &mut warnings)?,
        beliefs: beliefs(document, &spec.gaps, &platform)?,
        service_time_s: spec.dispatch.service_time.0,
        detect_after_s: spec.dispatch.detect_after.0,
        chunk_cost_s: spec.dispatch.cost.0,
        startup_s: spec.dispatch.startup.0,
        ability: match spec.dispatch.workers {
            WorkerAbility::Finish => Ability::Finish,
            WorkerAbility::Clock => Ability::Clock,
            WorkerAbility::Messages => Ability::Messages,
            WorkerAbility::Interrupt => Ability::Interrupt,
        },
        lifetime_s: spec.dispatch.lifetime.map_or(f64::INFINITY, |seconds| seconds.0),
        platform,
    };
    if !setting.workload.failing.is_empty() && spec.dispatch.max_attempts.is_none() {
        let fault = document.error("workload.failing", "these tasks would be tried for ever");
        return Err(fault.help("add `dispatch.max_attempts = 3`"));
    }
    let plan = |setting: &Setting| {
        let mut planner = Planner {
            document,
            spec: &spec.dispatch,
            setting,
            groups: spec.dispatch.groups(document)?,
            options: spec.dispatch.options(document)?,
            local_policies: spec.dispatch.local_policies(document, own)?,
            own,
            layouts: [None, None],
            warnings: Vec::new(),
        };
        let dispatches: Result<_, _> = choices.iter().map(|it| planner.dispatch(it)).collect();
        dispatches.map(|dispatches| (dispatches, planner.warnings))
    };
    // A host needs no route to the master as long as it has one to those that it asks.
    let (dispatches, of_policies): (Vec<_>, _) = plan(&setting).or_else(|fault| {
        warnings.push(setting.leave_out_unreachable().ok_or(fault)?);
        plan(&setting)
    })?;
    warnings.extend(of_policies);
    warnings.extend(dispatches.iter().find_map(|dispatch| match dispatch {
        Dispatch::Tree(tree) => tree.layout.routes.warning(&setting.platform),
        Dispatch::Ring(ring) => ring.routes.warning(&setting.platform),
    }));
    Ok(LoadSharing { setting, dispatches, warnings })
}

fn beliefs(
    document: &Document,
    gaps: &BTreeMap<String, f64>,
    platform: &Platform,
) -> Result<Vec<f64>, Diagnostic> {
    let mut beliefs = vec![1.0; platform.hosts.len()];
    for (name, &gap) in gaps {
        let path = format!("gaps.{name}");
        let belief = 1.0 + document.within(&path, gap, -0.999_999..=1e6)?;
        for host in platform.select_hosts(name).map_err(|fault| document.locate(&path, fault))? {
            beliefs[host.index()] *= belief;
        }
    }
    Ok(beliefs)
}

impl DispatchSpec {
    /// The options of every dispatcher in the tree.
    fn options(&self, document: &Document) -> Result<Options, Diagnostic> {
        let mut options = Options::default();
        if let Some(attempts) = self.max_attempts {
            let attempts = document.within("dispatch.max_attempts", attempts, 1..=MAX_ATTEMPTS)?;
            options = options.max_attempts(attempts as u32);
        }
        let options = if self.at_most_once { options.at_most_once() } else { options };
        let options = if self.equal_workers { options.equal_workers() } else { options };
        Ok(self.prefetch.map_or(options, |prefetch| options.prefetch(prefetch)))
    }

    fn workers(&self, document: &Document, platform: &Platform) -> Result<Workers, Diagnostic> {
        let named = self.coordinator.as_ref().map(|name| platform.find_host(name)).transpose();
        let coordinator = named.map_err(|fault| document.locate("dispatch.coordinator", fault))?;
        let computes = self.coordinator_computes.unwrap_or(true);
        let workers = Workers::new(platform, coordinator.unwrap_or(HostId(0)), computes);
        if workers.count() == 0 {
            let help = "add a node, or let the master compute";
            return Err(document
                .error("dispatch.coordinator_computes", "no node is left to compute")
                .help(help));
        }
        Ok(workers)
    }

    fn groups(&self, document: &Document) -> Result<Vec<usize>, Diagnostic> {
        if self.groups.len() > MAX_GROUP_LEVELS {
            let message = format!("groups can nest at most {MAX_GROUP_LEVELS} deep");
            return Err(document.error("dispatch.groups", message).help("shorten the list"));
        }
        let mut most = MAX_CORES;
        let size = |(level, &size)| {
            most = document.within(&format!("dispatch.groups.{level}"), size, 1..=most)?;
            Ok(size as usize)
        };
        self.groups.iter().enumerate().map(size).collect()
    }

    fn local_policies(
        &self,
        document: &Document,
        own: &Registry,
    ) -> Result<Vec<Level>, Diagnostic> {
        const PATH: &str = "dispatch.local_policy";
        let paths = match &self.local_policy {
            None => vec![],
            Some(serde_json::Value::Array(list)) => {
                (0..list.len()).map(|i| format!("{PATH}.{i}")).collect()
            }
            Some(_) => vec![PATH.to_owned()],
        };
        let build = |path| {
            let choice = PolicyChoice::read(document, path)?;
            let (level, mode) = chunk_policy(document, &choice, own)?;
            if mode.is_some() {
                let message = "a local policy has no `mode`";
                return Err(document
                    .error(&format!("{}.mode", choice.path), message)
                    .help("remove it"));
            }
            Ok(level)
        };
        paths.into_iter().map(build).collect()
    }
}

fn chunk_policy(
    document: &Document,
    choice: &PolicyChoice,
    own: &Registry,
) -> Result<(Level, Option<Mode>), Diagnostic> {
    let (recipe, PolicyOptions { mode, min_chunk, max_chunk }) =
        match (own.choose(document, choice)?, registry::find(&choice.name)) {
            (Some((maker, options)), _) => (Recipe::Own(maker), options),
            (None, Some(entry)) => {
                choice.build(document, entry.params, |params| Recipe::built_in(entry, params))?
            }
            (None, None) => {
                let known =
                    policies().into_iter().map(|it| it.name).chain(own.names::<BoxedPolicy>());
                return Err(choice.unknown_among(document, "policy", known));
            }
        };
    let path = |key| format!("{}.{key}", choice.path);
    let min_chunk = document.within(&path("min_chunk"), min_chunk.unwrap_or(1), 1..=u64::MAX)?;
    let max_chunk =
        document.within(&path("max_chunk"), max_chunk.unwrap_or(u64::MAX), min_chunk..=u64::MAX)?;
    Ok((Level::new(recipe, min_chunk..=max_chunk), mode))
}

/// Turns entries of `policies` into dispatches, which share their layouts.
struct Planner<'a> {
    document: &'a Document<'a>,
    spec: &'a DispatchSpec,
    setting: &'a Setting,
    groups: Vec<usize>,
    options: Options,
    local_policies: Vec<Level>,
    own: &'a Registry,
    /// The central one and the hierarchical one.
    layouts: [Option<Arc<Layout>>; 2],
    warnings: Vec<String>,
}

impl Planner<'_> {
    fn dispatch(&mut self, choice: &PolicyChoice) -> Result<Dispatch, Diagnostic> {
        if choice.name == DIFFUSION.name
            && self.own.names::<BoxedPolicy>().all(|name| name != choice.name)
        {
            let (rule, NoOptions {}) =
                choice.build(self.document, Diffusion::PARAMS, Diffusion::new)?;
            return self.ring(choice, rule);
        }
        let (level, mode) = chunk_policy(self.document, choice, self.own)?;
        let is_hierarchical = match mode.or(self.spec.mode) {
            None => self.setting.platform.clusters.len() > 1 || !self.groups.is_empty(),
            Some(Mode::Central) => false,
            Some(Mode::Hierarchical) => true,
            Some(Mode::Neighbours) => {
                let label = &choice.label;
                self.warnings.push(format!(
                    "{label}: no chunks are sized among neighbours, so this runs as `lm`"
                ));
                let rule = Diffusion::new(&[]).expect("the defaults are valid");
                return self.ring(choice, rule);
            }
        };
        // A layout alone could outgrow the memory, so each is checked before it is built.
        let layout = match &mut self.layouts[usize::from(is_hierarchical)] {
            Some(layout) => layout,
            none if is_hierarchical => {
                let hubs = Layout::count_hubs(self.setting, &self.groups);
                self.setting.footprint(hubs).check(self.document)?;
                none.insert(Arc::new(Layout::hierarchical(self.setting, &self.groups)?))
            }
            none => {
                self.setting.footprint(0).check(self.document)?;
                none.insert(Arc::new(Layout::central(self.setting)?))
            }
        };
        let levels = [&[level], &self.local_policies[..]].concat();
        Ok(Dispatch::Tree(Tree { layout: Arc::clone(layout), levels, options: self.options }))
    }

    fn ring(&mut self, choice: &PolicyChoice, rule: Diffusion) -> Result<Dispatch, Diagnostic> {
        let label = &choice.label;
        if self.setting.workload.arrivals.is_some() {
            let message =
                format!("{label} spreads all tasks at the start, so none can arrive later");
            return Err(self
                .document
                .error("workload.arrivals", message)
                .help("remove one of the two"));
        }
        if !self.setting.workload.failing.is_empty() {
            let message = format!("{label} has no dispatcher to give up a task that fails");
            let fault = self.document.error("workload.failing", message);
            return Err(fault.help("remove one of the two"));
        }
        let unused = [
            "dispatch.cost",
            "dispatch.startup",
            "dispatch.lifetime",
            "workload.estimates",
            "workload.estimate_error",
        ];
        for key in unused.into_iter().filter(|key| self.document.has(key)) {
            self.warnings
                .push(format!("{label}: neighbours hand out no chunks, so `{key}` plays no part"));
        }
        self.setting.footprint(0).check(self.document)?;
        Ring::new(self.setting, rule).map(Dispatch::Ring)
    }
}
