//! Plans a workflow, and explains the plan.

mod explain;
mod limits;
mod output;
mod slack;

use gridsched_kernel::Error;
use gridsched_kernel::control::{Method, Plan, Planner, ProblemData};
use gridsched_kernel::dag::{Heuristic, Route};

pub(crate) use self::explain::Explanation;
pub(crate) use self::output::figure;
use crate::base::document::Document;
use crate::base::formats::workflow::costs::CostTable;
use crate::base::formats::workflow::{given, needs};
use crate::model::workflow::gaps;
use crate::model::workflow::testbed::{Detail, Testbed};
use crate::platform::{HostId, Platform};
use crate::{Diagnostic, Source, Workflow};

/// Contention alone is simulated for workflows of up to this many edges, since it can take far
/// longer than planning does.
const MAX_SIMULATED_EDGES: usize = 20_000;

/// Contention that adds more than this share of the makespan gets a warning.
const NOTABLE_CONTENTION: f64 = 0.2;

/// What to plan on.
pub(crate) enum Target<'a> {
    /// Processors that each run one task at a time. With no speeds, the table of times has a column
    /// for each.
    Speeds { speeds: Vec<f64>, route: Route },
    /// Hosts. A scenario may add an engine and a storage.
    Platform {
        platform: &'a Platform,
        reference_speed: Option<f64>,
        scenario: Option<&'a Document<'a>>,
    },
}

/// How to plan.
pub(crate) enum Choice {
    Heuristic(Heuristic),
    /// Follow the plan in a CSV file.
    Given(Source),
}

/// A plan, with all that it was made from.
pub(crate) struct Planned {
    pub(crate) workflow: Workflow,
    /// The cluster and the name of each processor.
    pub(crate) lanes: Vec<(String, String)>,
    pub(crate) heuristic: Heuristic,
    pub(crate) plan: Plan,
    /// Its makespan with all that the planner leaves out, if it was simulated.
    pub(crate) simulated_s: Option<f64>,
    pub(crate) warnings: Vec<String>,
    planner: Planner,
    /// The name of each kind of resource.
    kinds: Vec<String>,
    testbed: Option<Testbed>,
}

/// Plans `workflow`, with the run times of the table `costs` if there is one.
pub(crate) fn plan(
    mut workflow: Workflow,
    costs: Option<&Source>,
    target: Target,
    choice: &Choice,
) -> Result<Planned, Diagnostic> {
    let table =
        costs.map(|source| read_costs(source, &mut workflow, &target)).transpose()?.flatten();
    let mut warnings: Vec<_> = workflow.warnings().map(str::to_owned).collect();
    let mut data = ProblemData::from_speeds(workflow.edges.clone(), workflow.work.clone(), vec![]);
    data.releases = workflow.release_s.clone();
    let (lanes, kinds, testbed): (Vec<_>, _, _) = match target {
        Target::Speeds { speeds, route } => {
            data.speeds = table.as_ref().map_or(speeds, |table| vec![1.0; table.processors]);
            data.route = route;
            warnings.extend(unused_needs(&workflow));
            let lanes = (0..data.speeds.len()).map(|p| (String::new(), format!("p{p}")));
            (lanes.collect(), Vec::new(), None)
        }
        Target::Platform { platform, reference_speed, scenario } => {
            let testbed = Testbed::new(platform, scenario)?;
            let reference =
                reference_speed.unwrap_or(workflow.reference_speed(platform.reference_speed()));
            data.speeds = testbed.machines.per_processor(|it| platform.host(it).speed / reference);
            testbed.machines.connect(&mut data);
            let kinds = needs::fill(&mut data, &workflow.ids, &workflow.needs, &platform.limits())?;
            warnings.extend(platform.warnings.iter().cloned());
            if scenario.is_some_and(|scenario| scenario.has("workflow.needs")) {
                warnings.push("the scenario's `workflow.needs` apply only when it is run".into());
            }
            let names = testbed.machines.names(platform);
            let lanes = names.map(|(cluster, name)| (cluster.to_owned(), name)).collect();
            (lanes, kinds, Some(testbed))
        }
    };
    data.table = table.map_or_else(Vec::new, |table| table.seconds);
    let method = match choice {
        Choice::Heuristic(heuristic) => Method::from(*heuristic),
        Choice::Given(source) => Method::given(&given::read(source, &workflow.ids, lanes.len())?),
    };
    let heuristic = method.heuristic();
    let refusal = |error| refusal(error, heuristic, workflow.ids.len(), lanes.len());
    let mut planner = Planner::new(data).map_err(refusal)?;

    let simulator = testbed.as_ref().filter(|it| {
        let is_small = (1..=MAX_SIMULATED_EDGES).contains(&workflow.edges.len());
        it.has(Detail::Storage)
            || it.has(Detail::Engine)
            || (it.has(Detail::Contention) && is_small)
    });
    let finalists = match (heuristic, simulator) {
        (Heuristic::Best(search), Some(it)) if it.has(Detail::Contention) => {
            planner.finalists(search)
        }
        _ => planner.plan(&method).map(|plan| vec![plan]),
    };
    let mut finalists = finalists.map_err(refusal)?;
    if let Some(testbed) = &testbed {
        warnings.extend(avoid_gaps(testbed, &mut planner, heuristic, &mut finalists)?);
    }
    let timed = finalists.into_iter().map(|plan| {
        (simulator.map(|it| it.makespan(&workflow, &planner, &plan, Detail::Engine)), plan)
    });
    let first_to_end = timed.reduce(|best, next| if next.0 < best.0 { next } else { best });
    let (simulated_s, plan) = first_to_end.expect("there is always a plan");
    let simulated_s = simulated_s.filter(|seconds| seconds.is_finite());

    let mut planned = Planned {
        workflow,
        lanes,
        heuristic,
        plan,
        simulated_s,
        warnings,
        planner,
        kinds,
        testbed,
    };
    planned.warnings.extend(planned.contention_warning());
    Ok(planned)
}

/// Keeps only the `plans` that send no data between hosts without a route. Returns a warning if the
/// platform has such a pair.
fn avoid_gaps(
    Testbed { platform, machines, .. }: &Testbed,
    planner: &mut Planner,
    heuristic: Heuristic,
    plans: &mut Vec<Plan>,
) -> Result<Option<String>, Diagnostic> {
    let Some(gap) = machines.gap.filter(|_| gaps::sends_data(planner.data())) else {
        return Ok(None);
    };
    let crossing = gaps::crossing(planner.data(), &plans[0]);
    let is_given = heuristic == Heuristic::Custom;
    if !is_given {
        *plans = gaps::keep_to_routes(planner, heuristic, std::mem::take(plans));
    }
    if let Some([from, to]) = crossing.filter(|_| is_given || plans.is_empty()) {
        platform.require_route(from, to, &mut Vec::new())?;
    }
    let mut warning =
        format!("{}, so the plan sends no data between such hosts", platform.describe(gap));
    if crossing.is_some() && !matches!(heuristic, Heuristic::Best(_)) {
        warning += &format!(
            "; `{}` ran into a dead end, so this is HEFT on hosts that lead on",
            heuristic.name()
        );
    }
    Ok(Some(warning))
}

/// Reads a table of run times. A single column becomes the work of `workflow`, and gives `None`.
fn read_costs(
    source: &Source,
    workflow: &mut Workflow,
    target: &Target,
) -> Result<Option<CostTable>, Diagnostic> {
    match target {
        Target::Platform { platform, .. } => {
            CostTable::join(source, workflow, platform.cores() as usize)
        }
        Target::Speeds { speeds, .. } => {
            let table = CostTable::read(source, workflow)?;
            match (speeds.len(), table.processors) {
                (0, _) => return Ok(Some(table)),
                (_, 1) => table.into_work(workflow),
                (_, columns) => {
                    let message =
                        format!("with speeds, the table needs one column of times, not {columns}");
                    let help = "head that column `seconds`, or leave out the speeds";
                    return Err(source.error(0..0, message).help(help));
                }
            }
            Ok(None)
        }
    }
}

fn unused_needs(workflow: &Workflow) -> Option<String> {
    let task = workflow.needs.iter().position(|it| it.cores > 1 || !it.resources.is_empty())?;
    Some(format!(
        "`{}` needs several cores or a named resource, which only a platform states; here each processor counts as a whole machine that can run any one task",
        workflow.name(task)
    ))
}

fn refusal(error: Error, heuristic: Heuristic, tasks: usize, processors: usize) -> Diagnostic {
    let name = heuristic.name();
    match error {
        Error::TooMuchMemory { bytes } => {
            let (need, limit) = (bytes as f64 / 1e9, Planner::MAX_SCRATCH_BYTES as f64 / 1e9);
            let message = format!(
                "`{name}` needs {need:.1} GB for {tasks} tasks on {processors} processors, and the limit is {limit} GB"
            );
            Diagnostic::new(message).help("use `heft`, which keeps no table of tasks by processors")
        }
        Error::NeedsUnsupported => {
            let message =
                format!("`{name}` cannot honour needs for cores, memory or other resources");
            Diagnostic::new(message).help("use `best` or `heft`")
        }
        other => Diagnostic::new(other),
    }
}

impl Planned {
    /// The simulated makespan with no more than `detail`, if the plan was simulated.
    fn simulated_with(&self, detail: Detail) -> Option<f64> {
        let (testbed, whole) = self.testbed.as_ref().zip(self.simulated_s)?;
        let leaves_out = [Detail::Storage, Detail::Engine].map(|it| it > detail && testbed.has(it));
        let again = || testbed.makespan(&self.workflow, &self.planner, &self.plan, detail);
        Some(if leaves_out.contains(&true) { again() } else { whole })
    }

    fn contention_warning(&self) -> Option<String> {
        let testbed = self.testbed.as_ref().filter(|testbed| testbed.has(Detail::Contention))?;
        let (contended_s, about) = match self.simulated_with(Detail::Contention) {
            Some(seconds) => (seconds, "about"),
            None => (self.busiest_link_s(&testbed.platform), "at least"),
        };
        let planned_s = self.plan.outcome.makespan;
        (contended_s > planned_s * (1.0 + NOTABLE_CONTENTION)).then(|| {
            format!(
                "contention for the network would make this plan take {about} {} s, not {} s",
                figure(contended_s),
                figure(planned_s)
            )
        })
    }

    /// The time that the busiest shared link needs for all of the plan's data.
    fn busiest_link_s(&self, platform: &Platform) -> f64 {
        let problem = self.planner.problem();
        let host = |task: u32| HostId(problem.host_of(self.plan.schedule[task as usize].processor));
        let (mut busy_s, mut route) = (vec![0.0; platform.links.len()], Vec::new());
        for edge in self.workflow.edges.iter().filter(|edge| host(edge.from) != host(edge.to)) {
            route.clear();
            // An edge without data may have no route.
            _ = platform.route(host(edge.from), host(edge.to), &mut route);
            for link in route.iter().map(|link| link.index()) {
                if platform.links[link].is_shared {
                    busy_s[link] += edge.bytes / platform.links[link].bandwidth;
                }
            }
        }
        busy_s.into_iter().fold(0.0, f64::max)
    }
}
