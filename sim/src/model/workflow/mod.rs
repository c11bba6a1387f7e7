//! The `workflow` kind: a heuristic plans a task graph, and the plan meets noise, contention and
//! faults.

mod faults;
mod generate;
pub(crate) mod machines;
pub(crate) mod planner;
mod recovery;
mod run;
mod spec;
mod tasks;

use gridsched_kernel::dag::{Heuristic, registry};
use serde::Deserialize;

use self::faults::Faults;
use self::machines::Machines;
use self::planner::Planner;
use self::recovery::Recovery;
use self::spec::{Monitor, RecoverySpec, Spec};
use self::tasks::{Ids, Tasks};
use super::{Kind, Model, Outcome};
use crate::base::document::Document;
use crate::base::random::Streams;
use crate::base::trace::Trace;
use crate::model::choice::{PolicyChoice, describe};
use crate::model::preset::preset_list;
use crate::platform::Platform;
use crate::{Diagnostic, PolicyInfo};

pub(crate) const KIND: Kind = Kind {
    name: "workflow",
    headline: "makespan_s",
    load,
    schema: || schemars::schema_for!(Spec),
    policies,
    presets: preset_list![
        "Where should each task of a workflow run?" => [
            "workflow", "workflow-heuristics", "workflow-classic",
        ],
        "How should a workflow recover from faults?" => [
            "workflow-recovery", "workflow-host-loss", "workflow-large",
        ],
    ],
};

struct WorkflowModel {
    platform: Platform,
    machines: Machines,
    tasks: Tasks,
    faults: Faults,
    monitor: Monitor,
    policies: Vec<Policy>,
}

struct Policy {
    heuristic: Heuristic,
    has_faults: bool,
    recovery: Recovery,
}

/// What a policy's entry may hold beside the heuristic's parameters.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    faults: Option<bool>,
    #[serde(default)]
    recovery: RecoverySpec,
}

fn policies() -> Vec<PolicyInfo> {
    describe(registry::ENTRIES)
}

fn load(
    document: &Document,
    choices: &[PolicyChoice],
    _own: &crate::Registry,
) -> Result<Box<dyn Model>, Diagnostic> {
    let spec: Spec = document.spec()?;
    let platform = spec.platform.build(document)?;
    let machines = Machines::new(&platform).map_err(|fault| document.locate("platform", fault))?;
    let processors = machines.processors();
    let tasks = Tasks::new(document, &spec.workflow, &platform)?;
    let ids = Ids::new(&tasks.ids);
    let faults = Faults::new(document, spec.faults, &ids)?;
    document.within("monitor.timeout_factor", spec.monitor.timeout_factor, 1.0..=1e6)?;
    let recovery =
        Recovery::default().with(document, "recovery", &spec.recovery, &ids, processors)?;

    let (instance, mut index) = (tasks.instance(Streams { seed: 0, run: 0 }), Vec::new());
    let speeds = machines.per_processor(|host| platform.host(host).speed / tasks.reference_speed);
    let graph = planner::graph(tasks.ids.len(), &instance.edges, &mut index);
    let problem = planner::problem(
        graph,
        &instance.work,
        tasks.table.as_deref(),
        &speeds,
        machines.network(),
    )
    .map_err(|error| document.error("workflow", error).help("use smaller units of work"))?;
    let policy = |choice: &PolicyChoice| {
        let entry =
            registry::find(&choice.name).ok_or_else(|| choice.unknown(document, &policies()))?;
        let (heuristic, options): (_, Options) =
            choice.build(document, entry.params, |params| entry.build(params))?;
        Planner::check(&problem, heuristic)
            .map_err(|fault| document.locate(&choice.path, fault))?;
        let path = format!("{}.recovery", choice.path);
        let recovery = recovery.with(document, &path, &options.recovery, &ids, processors)?;
        Ok(Policy { heuristic, has_faults: options.faults.unwrap_or(true), recovery })
    };
    let policies = choices.iter().map(policy).collect::<Result<_, Diagnostic>>()?;
    Ok(Box::new(WorkflowModel {
        platform,
        machines,
        tasks,
        faults,
        monitor: spec.monitor,
        policies,
    }))
}

impl Model for WorkflowModel {
    fn run(&self, policy: usize, streams: Streams, trace: Option<&mut Trace>) -> Outcome {
        let run = run::run(self, &self.policies[policy], streams, trace);
        let makespan_s = run.failure.is_none().then_some(run.makespan_s);
        let ratio =
            |makespan_s: f64| if makespan_s == 0.0 { 1.0 } else { makespan_s / run.lower_bound_s };
        Outcome { warnings: run.failure.into_iter().collect(), ..Outcome::default() }
            .with("makespan_s", "makespan (s)", makespan_s)
            .with("planned_s", "planned (s)", run.planned_s)
            .with("ratio", "over bound", makespan_s.map(ratio))
            .with("submissions", "submissions", run.submissions as f64)
            .with("errors", "errors", run.errors as f64)
            .with("utilization", "utilization", run.utilization)
            .with("wasted_work", "wasted work", run.wasted_work)
            .with("tasks_done", "tasks done", run.tasks_done as f64)
            .with("tainted", "tainted", run.tainted as f64)
    }

    fn warnings(&self) -> Vec<String> {
        [&self.platform.warnings[..], &self.tasks.warnings].concat()
    }
}
