//! The `workflow` kind: the kernel's coordinator runs a task graph, which meets noise, contention
//! and faults.

mod contention;
mod faults;
pub(crate) mod gaps;
mod generate;
pub(crate) mod machines;
mod overheads;
mod policy;
mod recovery;
mod run;
mod sources;
mod spec;
mod tasks;
#[cfg(feature = "cli")]
pub(crate) mod testbed;

use gridsched_kernel::control::coordinator::{Settings, Strategy};
use gridsched_kernel::control::{Planner, ProblemData};
use gridsched_kernel::{Error, dag};

use self::faults::Faults;
use self::machines::Machines;
use self::overheads::{Files, Overheads, Storage};
use self::recovery::Recovery;
use self::run::Conditions;
pub(crate) use self::run::bounded_slowdown;
use self::spec::{Checkpoint, Spec};
use self::tasks::{Ids, Tasks};
use super::{Kind, Model, Outcome, Runs, floor};
use crate::base::document::Document;
use crate::base::memory::Footprint;
use crate::base::random::Streams;
use crate::base::text;
use crate::base::trace::Trace;
use crate::model::choice::PolicyChoice;
use crate::model::preset::preset_list;
use crate::model::registry::Maker;
use crate::platform::{Aspect, HostId, Platform};
use crate::{Diagnostic, Estimate, Registry};

pub(crate) const KIND: Kind = Kind {
    name: "workflow",
    headline: "makespan_s",
    load,
    schema: || schemars::schema_for!(Spec),
    policies: policy::all,
    presets: preset_list![
        "Where should each task of a workflow run?" => [
            "workflow", "workflow-heuristics", "workflow-classic",
        ],
        "How should a workflow recover from faults?" => [
            "workflow-recovery", "workflow-host-loss", "workflow-large",
        ],
    ],
};

/// The headline metric for a trace of jobs, whose makespan mostly reflects when the last job
/// arrived.
pub(crate) const WAIT_HEADLINE: &str = "mean_wait_s";

struct WorkflowModel {
    platform: Platform,
    machines: Machines,
    tasks: Tasks,
    overheads: Overheads,
    faults: Faults,
    policies: Vec<Policy>,
    warnings: Vec<String>,
}

struct Policy {
    settings: Settings,
    /// Makes the strategy anew for each run, if it is the caller's and may keep state.
    fresh: Option<Maker<Strategy>>,
    checkpoint: Option<Checkpoint>,
    has_faults: bool,
    /// By host, whether the policy may use it. None means all hosts.
    group: Option<Vec<bool>>,
    planner_bytes: u64,
}

/// The workflow of one run.
struct Instance {
    /// With the tasks' own run times.
    problem: Planner,
    /// With the times that were requested, and what the engine and the storage add to them.
    estimates: Planner,
    files: Vec<Files>,
}

fn load(
    document: &Document,
    choices: &[PolicyChoice],
    own: &Registry,
) -> Result<Box<dyn Model>, Diagnostic> {
    let spec: Spec = document.spec()?;
    let name = spec.workflow.file.as_deref();
    let file = name.map(|name| sources::read(document, "workflow.file", name)).transpose()?;
    let mut platform = spec.platform.build_beside(document, name.zip(file.as_ref()))?;
    let mut machines =
        Machines::new(&platform).map_err(|fault| document.locate("platform", fault))?;
    let overheads = Overheads::new(document, spec.engine, spec.storage, &mut platform)?;
    let has_shared_storage = overheads.storage.is_some_and(Storage::holds_all_files);
    if has_shared_storage {
        machines.make_transfers_free();
    }
    let file = file.or(sources::join(document, &spec.workflow, platform.reference_speed())?);
    let tasks = Tasks::new(document, &spec.workflow, file, &platform, &machines)?;
    tasks.footprint(&platform, 1).check(document)?;
    let faults = Faults::new(document, spec.faults, &Ids::new(&tasks.ids))?;
    document.within("monitor.timeout_factor", spec.monitor.timeout_factor, 1.0..=1e6)?;
    let mut warnings = [&platform.warnings[..], &tasks.warnings].concat();
    if overheads.storage.is_none() && tasks.outside_bytes() > 0.0 {
        let megabytes = Estimate::new(&[tasks.outside_bytes() / 1e6]);
        warnings.push(format!(
            "{megabytes} MB of outside inputs and final outputs take no time without a [storage]"
        ));
    }
    if spec.engine.max_jobs_per_user.is_some() && !tasks.has_users() {
        warnings.push("no task has a user, so `engine.max_jobs_per_user` has no effect".into());
    }
    let mut model =
        WorkflowModel { platform, machines, tasks, overheads, faults, policies: vec![], warnings };

    let (ids, processors) = (Ids::new(&model.tasks.ids), model.machines.processors());
    let mut settings = Settings::new(Strategy::FirstComeFirstServed);
    (settings.poll_period_s, settings.timeout_factor) =
        (spec.monitor.period.0, spec.monitor.timeout_factor);
    (settings.max_jobs, settings.max_jobs_per_user) =
        (spec.engine.max_jobs, spec.engine.max_jobs_per_user);
    settings.has_shared_storage = has_shared_storage;
    let common = Recovery { settings, checkpoint: None }.with(
        document,
        "recovery",
        &spec.recovery,
        &ids,
        processors,
    )?;
    let instance = model.instance(Streams { seed: 0, run: 0 }).map_err(|error| {
        let help = "use smaller units of work; with needs, give all cores of a host the same times";
        document.error("workflow", error).help(help)
    })?;
    let inputs = policy::Inputs { document, ids: &model.tasks.ids, planner: &instance.estimates };
    for choice in choices {
        let policy::Chosen { strategy, fresh, options } = policy::choose(&inputs, choice, own)?;
        let path = format!("{}.recovery", choice.path);
        let recovery = common.with(document, &path, &options.recovery, &ids, processors)?;
        let mut settings = recovery.settings;
        settings.strategy = strategy;
        let warnings = check_hosts(&settings, &instance.problem)
            .map_err(|fault| document.locate(&path, fault))?;
        model.warnings.extend(warnings.map(|warning| format!("{}: {warning}", choice.label)));
        let (checkpoint, has_faults) = (recovery.checkpoint, options.faults.unwrap_or(true));
        if checkpoint.is_some_and(|checkpoint| checkpoint.bytes.0 > 0.0) {
            overheads::require_routes(&model.platform, |host| [HostId(0), host])?;
        }
        let planner_bytes = match &settings.strategy {
            Strategy::Plan(method) => instance.estimates.scratch_bytes(method),
            _ => 0,
        };
        let mut policy =
            Policy { settings, fresh, checkpoint, has_faults, group: None, planner_bytes };
        let warning = model.avoid_gaps(&mut policy, instance.problem.data());
        model.warnings.extend(warning.map(|warning| format!("{}: {warning}", choice.label)));
        model.policies.push(policy);
    }
    Ok(Box::new(model))
}

/// Returns an error or a warning if the policy cannot work on these hosts. The caller adds the
/// error's location.
fn check_hosts(settings: &Settings, planner: &Planner) -> Result<Option<&'static str>, Diagnostic> {
    let (recovery, problem, data) = (&settings.recovery, planner.problem(), planner.data());
    let (all, hosts) = (recovery.copies * recovery.redundancy, problem.hosts());
    if matches!(settings.strategy, Strategy::Plan(_)) && problem.needs().is_none() {
        let warning = "there are fewer hosts than copies, so some copies of a task share a host";
        return Ok((recovery.copies as usize > hosts).then_some(warning));
    }
    if matches!(settings.strategy, Strategy::Own(_)) && recovery.copies > 1 {
        let message = "a policy of your own runs one copy of each task";
        return Err(Diagnostic::new(message).help("set `copies = 1` for it"));
    }
    if all as usize > hosts {
        let message = format!("{all} copies need as many hosts, and there are {hosts}");
        return Err(Diagnostic::new(message).help("lower `copies` or `redundancy`"));
    }
    let cores_differ = data.table.chunks(problem.processors()).any(|row| {
        data.host_of.windows(2).zip(row.windows(2)).any(|(at, it)| at[0] == at[1] && it[0] != it[1])
    });
    Ok(cores_differ
        .then_some("it chooses hosts, not cores, so only each host's first run time is used"))
}

impl WorkflowModel {
    /// Whether tasks queue as jobs do, so that their waits are of interest.
    fn has_arrivals(&self) -> bool {
        let is_easy = |policy: &Policy| matches!(policy.settings.strategy, Strategy::Easy);
        self.tasks.is_trace || self.tasks.has_releases() || self.policies.iter().any(is_easy)
    }

    /// A fixed plan can avoid missing routes. A policy that places or moves tasks during the run
    /// could strand their data, so it is confined to a fully connected group of hosts. Returns a
    /// warning that says so.
    fn avoid_gaps(&self, policy: &mut Policy, data: &ProblemData) -> Option<String> {
        let (platform, recovery) = (&self.platform, &policy.settings.recovery);
        let gap = platform.describe(self.machines.gap.filter(|_| gaps::sends_data(data))?);
        let may_fail = (policy.has_faults && !self.faults.is_empty())
            || !platform.failures.is_empty()
            || platform.variations.iter().any(|variation| variation.aspect == Aspect::State);
        let is_planned = matches!(policy.settings.strategy, Strategy::Plan(_));
        if is_planned && !may_fail && recovery.copies * recovery.redundancy == 1 {
            return Some(format!("{gap}, so the plan sends no data between such hosts"));
        }
        let group = policy.group.insert(gaps::connected_group(data));
        let hosts: Vec<_> = platform.host_ids().filter(|host| group[host.index()]).collect();
        Some(format!(
            "{gap}, and tasks may be placed during the run, so it uses only hosts that all reach each other: {}",
            platform.list(&hosts)
        ))
    }

    fn instance(&self, streams: Streams) -> Result<Instance, Error> {
        let speeds = self.platform.draw_speeds(streams);
        let speed = |host: HostId| speeds[host.index()] / self.tasks.reference_speed;
        let data = self.tasks.problem(streams, self.machines.per_processor(speed));
        let files = self.overheads.storage.map_or(vec![], |it| self.tasks.files(&data, it));
        let requested = self.tasks.as_requested(&data);
        let told = self.overheads.add_to(requested.as_ref().unwrap_or(&data), &files).or(requested);
        let problem = Planner::new(data)?;
        let estimates = told.map_or_else(|| Ok(problem.clone()), Planner::new)?;
        Ok(Instance { problem, estimates, files })
    }
}

impl Model for WorkflowModel {
    fn run(&self, policy: usize, streams: Streams, trace: Option<&mut Trace>) -> Outcome {
        let Policy { settings, fresh, checkpoint, has_faults, group, .. } = &self.policies[policy];
        let Instance { problem, mut estimates, files } =
            self.instance(streams).expect("the costs were checked");
        let conditions = Conditions {
            platform: &self.platform,
            streams,
            problem: &problem,
            ids: &self.tasks.ids,
            files: &files,
            overheads: &self.overheads,
            noise: self.tasks.noise,
            faults: has_faults.then_some(&self.faults),
            checkpoint: *checkpoint,
            group: group.as_deref(),
        };
        let mut settings = settings.clone();
        fresh.iter().for_each(|make| settings.strategy = make(&()));
        let is_planned = matches!(settings.strategy, Strategy::Plan(_));
        if self.machines.gap.is_none() || !gaps::sends_data(problem.data()) {
            contention::choose_best(conditions, &mut estimates, &mut settings);
        } else if group.is_none() {
            contention::choose_routed(conditions, &mut estimates, &mut settings);
        }
        let run = run::run(conditions, estimates, settings, trace);

        let mut paths_s = vec![0.0; self.tasks.ids.len()];
        let bound_s = dag::lower_bound(&problem.problem(), &mut paths_s);
        // A profile may make hosts faster than the bounds take them to be.
        let boost = self.platform.greatest_boost();
        let bound_s = bound_s.expect("there is room for each task") / boost;
        let path_ends_s =
            (0..).zip(paths_s).map(|(task, it)| problem.problem().release(task) + it / boost);
        let ratio = |makespan_s: f64| if makespan_s == 0.0 { 1.0 } else { makespan_s / bound_s };
        let makespan_s = run.failure.is_none().then_some(run.makespan_s);
        // Without needs, a plan is missing only if no host was up, and then it is empty.
        let empty_s = (is_planned && problem.problem().needs().is_none()).then_some(0.0);
        let planned_s = run.planned_s.or(empty_s);
        let mut outcome =
            Outcome { warnings: run.failure.into_iter().collect(), ..Outcome::default() }.with(
                "makespan_s",
                "makespan (s)",
                makespan_s,
            );
        if let Some(recorded_s) = self.tasks.recorded_s {
            outcome = outcome.with("recorded_s", "recorded (s)", recorded_s);
        }
        if self.has_arrivals() {
            let waits = makespan_s.map(|_| run.waits);
            outcome = outcome.with("mean_wait_s", "mean wait (s)", waits.map(|it| it.mean_s)).with(
                "bounded_slowdown",
                "slowdown",
                waits.map(|it| it.bounded_slowdown),
            );
        }
        if self.platform.has_prices() {
            outcome = outcome.with("cost", "cost", makespan_s.map(|_| run.cost));
        }
        outcome
            .with_unlisted("path_s", path_ends_s.fold(0.0, f64::max))
            .with_unlisted("bound_s", bound_s)
            .with("planned_s", "planned (s)", planned_s)
            .with("ratio", "over bound", makespan_s.map(ratio))
            .with("submissions", "submissions", run.submissions as f64)
            .with("errors", "errors", run.errors as f64)
            .with("utilization", "utilization", run.utilization)
            .with("wasted_work", "wasted work", run.wasted_work)
            .with("tasks_done", "tasks done", f64::from(run.tasks_done))
            .with("tainted", "tainted", run.tainted as f64)
    }

    fn headline(&self) -> Option<&'static str> {
        self.tasks.is_trace.then_some(WAIT_HEADLINE)
    }

    fn limit(&self, runs: &Runs) -> Option<String> {
        let busy = text::rough_percentage(runs.mean("utilization")?);
        if self.tasks.is_trace {
            let slowdown = text::figure(runs.mean("bounded_slowdown")?);
            return Some(format!(
                "Its mean bounded slowdown is {slowdown}, and jobs hold the cores for {busy} of the time."
            ));
        }
        let path = match self.tasks.has_releases() {
            true => "the critical path, counted from its release",
            false => "the critical path",
        };
        let floors = [
            (path, runs.mean("path_s")?),
            ("the total work on these hosts", runs.mean("bound_s")?),
        ];
        let mut rest = format!("tasks hold the cores for {busy} of the time");
        if let Some(errors) = runs.mean("errors").filter(|&errors| errors > 0.0) {
            rest += &format!(", and the failed attempts number {}", text::figure(errors));
        }
        floor::describe(runs.mean("makespan_s")?, &floors, &rest)
    }

    fn footprint(&self) -> Footprint {
        let recoveries = self.policies.iter().map(|policy| &policy.settings.recovery);
        let copies = recoveries.map(|it| it.copies * it.redundancy).max().unwrap_or(1);
        let planner = self.policies.iter().map(|policy| policy.planner_bytes).max().unwrap_or(0);
        let things = "numbers in the planner's tables";
        self.tasks.footprint(&self.platform, copies).with("policies", planner / 8, things, 8)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}
