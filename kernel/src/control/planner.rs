//! A planner that owns its problem and its working memory.

use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{fmt, vec};

use crate::dag::{
    self, Costs, Edge, Graph, Heuristic, ListHeuristic, Needs, Network, Offers, Outcome, Placement,
    Problem, Progress, Recipe, Route, Scratch, ScratchSize, Summary,
};
use crate::error::{Error, non_negative, require};

/// A [`Problem`] as plain vectors. Tasks, processors and hosts are numbered from 0.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ProblemData {
    /// The dependencies.
    pub edges: Vec<Edge>,
    /// By task: its seconds at speed 1. It is not read if there is a `table`.
    pub work: Vec<f64>,
    /// By processor. If there is a `table`, only the length is read.
    pub speeds: Vec<f64>,
    /// Empty, or the seconds of each task on each processor, a row for each task.
    pub table: Vec<f64>,
    /// The route between any two processors, if `host_of` is empty. By default it costs nothing.
    pub route: Route,
    /// Empty, or the host of each processor, as for [`Network::between_hosts`].
    pub host_of: Vec<u32>,
    /// With `host_of`, the route between each pair of hosts. Planners may share it.
    pub routes: Arc<[Route]>,
    /// Empty, or the cores that each task needs. This and the rest are as for [`Needs::new`].
    pub cores: Vec<u32>,
    /// How many kinds of resource there are, beside cores.
    pub kinds: usize,
    /// What each task needs of each kind.
    pub amounts: Vec<f64>,
    /// What each host has of each kind.
    pub capacities: Vec<f64>,
    /// Empty, or the earliest time at which each task may start.
    pub releases: Vec<f64>,
    /// Empty, or the user of each task. Only a coordinator reads it, for its cap on each user's
    /// jobs.
    pub users: Vec<Option<u32>>,
}

impl Default for ProblemData {
    fn default() -> Self {
        Self::from_speeds(Vec::new(), Vec::new(), Vec::new())
    }
}

impl ProblemData {
    /// Task `t` takes `work[t] / speeds[p]` seconds on processor `p`, and transfers are free.
    pub fn from_speeds(edges: Vec<Edge>, work: Vec<f64>, speeds: Vec<f64>) -> Self {
        Self {
            edges,
            work,
            speeds,
            table: Vec::new(),
            route: Route { latency: 0.0, bandwidth: f64::INFINITY },
            host_of: Vec::new(),
            routes: Arc::new([]),
            cores: Vec::new(),
            kinds: 0,
            amounts: Vec::new(),
            capacities: Vec::new(),
            releases: Vec::new(),
            users: Vec::new(),
        }
    }

    /// Task `t` takes `table[t * processors + p]` seconds on processor `p`, and transfers are free.
    pub fn from_table(edges: Vec<Edge>, table: Vec<f64>, processors: usize) -> Self {
        Self { table, ..Self::from_speeds(edges, Vec::new(), vec![1.0; processors]) }
    }
}

/// How a [`Planner`] plans.
#[derive(Clone)]
#[non_exhaustive]
pub enum Method {
    /// One of the kernel's heuristics.
    BuiltIn(Heuristic),
    /// The caller's own.
    Custom(Arc<dyn ListHeuristic + Send + Sync>),
}

impl Method {
    /// Follows a plan that was made elsewhere: each task keeps its processor and its place in the
    /// order there, and starts as early as those allow. A task whose processor is dead or barred
    /// goes where it ends first.
    pub fn given(schedule: &[Placement]) -> Self {
        Self::Custom(Arc::new(Given(schedule.to_vec())))
    }

    /// The built-in heuristic, or [`Heuristic::Custom`].
    pub fn heuristic(&self) -> Heuristic {
        self.recipe().heuristic()
    }

    fn recipe(&self) -> Recipe<'_> {
        match self {
            Self::BuiltIn(heuristic) => Recipe::BuiltIn(*heuristic),
            Self::Custom(own) => Recipe::Custom(&**own),
        }
    }
}

impl From<Heuristic> for Method {
    fn from(heuristic: Heuristic) -> Self {
        Self::BuiltIn(heuristic)
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.heuristic().fmt(f)
    }
}

struct Given(Vec<Placement>);

impl ListHeuristic for Given {
    fn rank(&self, problem: &Problem, ranks: &mut [f64]) -> Result<(), Error> {
        let schedule = &self.0;
        require(schedule.len() == ranks.len(), "the given plan's length", schedule.len() as f64)?;
        for &Placement { processor, start, end } in schedule {
            require((processor as usize) < problem.processors(), "processor", processor.into())?;
            non_negative("start", start)?;
            non_negative("end", end)?;
        }
        let mut order: Vec<_> = (0..schedule.len()).collect();
        order.sort_by(|&a, &b| {
            let (a, b) = (schedule[a], schedule[b]);
            a.start.total_cmp(&b.start).then(a.end.total_cmp(&b.end))
        });
        order.into_iter().enumerate().for_each(|(place, task)| ranks[task] = -(place as f64));
        Ok(())
    }

    fn choose(&self, offers: &Offers) -> Option<u32> {
        Some(self.0[offers.task() as usize].processor)
    }

    fn fills_gaps(&self) -> bool {
        false
    }
}

/// A schedule, and how good it is.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// Its makespan, the lower bound, and the heuristic that made it.
    pub outcome: Outcome,
    /// By task.
    pub schedule: Vec<Placement>,
}

/// Makes and mends plans for one problem. It has no lifetime, so a binding can keep it behind a
/// handle.
///
/// ```
/// use gridsched_kernel::control::{Method, Planner, ProblemData};
/// use gridsched_kernel::dag::{Edge, Heuristic};
///
/// // Task 0 sends 100 bytes to each of tasks 1 and 2.
/// let edges = vec![Edge { from: 0, to: 1, bytes: 100.0 }, Edge { from: 0, to: 2, bytes: 100.0 }];
/// let mut data = ProblemData::from_speeds(edges, vec![2.0, 8.0, 3.0], vec![1.0, 2.0]);
/// data.route.bandwidth = 100.0;
/// let mut planner = Planner::new(data)?;
/// let plan = planner.plan(&Heuristic::Heft.into())?;
/// assert_eq!(plan.outcome.makespan, 5.0);
///
/// // The same plan, if task 2 turns out to be twice as long.
/// planner.set_work(2, 6.0)?;
/// assert_eq!(planner.plan(&Method::given(&plan.schedule))?.outcome.makespan, 8.0);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Planner {
    owned: OwnedProblem,
    reals: Vec<f64>,
    ints: Vec<u32>,
}

/// Validated data, with the graph's index and other derived values.
#[derive(Debug, Clone)]
struct OwnedProblem {
    data: ProblemData,
    index: Vec<u32>,
    summary: Summary,
}

impl OwnedProblem {
    fn new(data: ProblemData) -> Result<Self, Error> {
        let (costs, tasks) = if data.table.is_empty() {
            (Costs::from_speeds(&data.work, &data.speeds)?, data.work.len())
        } else {
            (
                Costs::from_table(&data.table, data.speeds.len())?,
                data.table.len() / data.speeds.len(),
            )
        };
        require([0, tasks].contains(&data.users.len()), "users", data.users.len() as f64)?;
        let network = match data.host_of[..] {
            [] => Network::uniform(data.route.latency, data.route.bandwidth),
            _ => Network::between_hosts(&data.host_of, &data.routes),
        }?;
        let mut index = vec![0; Graph::index_len(tasks, data.edges.len())];
        let graph = Graph::new(tasks, &data.edges, &mut index)?;
        let needs = Needs::new(&data.cores, data.kinds, &data.amounts, &data.capacities)?;
        let problem = Problem::new(graph, costs, network)?.with_needs(needs)?;
        let summary = problem.with_releases(&data.releases)?.summary();
        Ok(Self { data, index, summary })
    }

    #[inline]
    fn borrow(&self) -> Problem<'_> {
        self.summary.restore(&self.data, &self.index)
    }
}

fn bytes_of(size: ScratchSize) -> u64 {
    let [reals, ints] = [size.reals, size.ints].map(|count| count as u64);
    reals.saturating_mul(8).saturating_add(ints.saturating_mul(4))
}

impl Planner {
    /// The most working memory that a heuristic gets.
    pub const MAX_SCRATCH_BYTES: u64 = 2_000_000_000;

    /// Checks the data, and indexes the graph.
    ///
    /// # Errors
    /// Those of [`Graph::new`], [`Costs`], [`Network`], [`Problem::new`] and
    /// [`Problem::with_needs`].
    pub fn new(data: ProblemData) -> Result<Self, Error> {
        Ok(Self { owned: OwnedProblem::new(data)?, reals: Vec::new(), ints: Vec::new() })
    }

    /// The data, with any changes made since.
    pub fn data(&self) -> &ProblemData {
        &self.owned.data
    }

    /// The problem, for the functions of [`dag`]. This takes constant time.
    #[inline]
    pub fn problem(&self) -> Problem<'_> {
        self.owned.borrow()
    }

    /// Changes the work of `task`, such as when a checkpoint has saved a part of it.
    ///
    /// # Errors
    /// `OutOfRange` for an unknown task, for a time that is negative or above 1e140 seconds, or if
    /// the problem has a table.
    pub fn set_work(&mut self, task: u32, work: f64) -> Result<(), Error> {
        let data = &mut self.owned.data;
        let is_known = data.table.is_empty() && (task as usize) < data.work.len();
        require(is_known, "a task with work", task.into())?;
        non_negative("work", work)?;
        check_time(work / self.owned.summary.least_speed)?;
        data.work[task as usize] = work;
        Ok(())
    }

    /// Changes the table's row for `task`.
    ///
    /// # Errors
    /// `OutOfRange` for a task that has no row, or unless `seconds` has a time from 0 to 1e140 for
    /// each processor; with needs, the same for all cores of a host.
    pub fn set_times(&mut self, task: u32, seconds: &[f64]) -> Result<(), Error> {
        self.problem().check_cores_alike(seconds)?;
        let data = &mut self.owned.data;
        require(seconds.len() == data.speeds.len(), "the row's length", seconds.len() as f64)?;
        seconds.iter().try_for_each(|&time| check_time(time))?;
        let row = data.table.chunks_exact_mut(seconds.len()).nth(task as usize);
        let unknown = Error::OutOfRange { name: "a task with a row", got: task.into() };
        row.ok_or(unknown)?.copy_from_slice(seconds);
        Ok(())
    }

    /// Whether `method` can plan this problem, without planning it.
    ///
    /// # Errors
    /// `TooMuchMemory` above [`Planner::MAX_SCRATCH_BYTES`]; `NeedsUnsupported`.
    pub fn check(&self, method: &Method) -> Result<(), Error> {
        method.heuristic().check(&self.problem())?;
        self.scratch_size(method.heuristic()).map(drop)
    }

    /// The memory that planning with `method` takes, beside the problem's own.
    pub fn scratch_bytes(&self, method: &Method) -> u64 {
        bytes_of(dag::scratch_size(&self.problem(), method.heuristic()))
    }

    fn scratch_size(&self, heuristic: Heuristic) -> Result<ScratchSize, Error> {
        let size = dag::scratch_size(&self.problem(), heuristic);
        let bytes = bytes_of(size);
        if bytes > Self::MAX_SCRATCH_BYTES { Err(Error::TooMuchMemory { bytes }) } else { Ok(size) }
    }

    /// Plans every task from time 0.
    ///
    /// # Errors
    /// As [`Planner::check`], or whatever a custom heuristic returns.
    pub fn plan(&mut self, method: &Method) -> Result<Plan, Error> {
        self.plan_by(method.recipe())
    }

    pub(super) fn plan_by(&mut self, recipe: Recipe) -> Result<Plan, Error> {
        let mut schedule = vec![Placement::default(); self.problem().tasks()];
        Ok(Plan { outcome: self.solve(recipe, None, &mut schedule)?, schedule })
    }

    /// Mends a `schedule` that has partly run, as [`dag::replan`] does.
    ///
    /// # Errors
    /// As [`Planner::plan`] and [`dag::replan`].
    pub fn replan(
        &mut self,
        method: &Method,
        progress: &Progress,
        schedule: &mut [Placement],
    ) -> Result<Outcome, Error> {
        self.solve(method.recipe(), Some(progress), schedule)
    }

    fn solve(
        &mut self,
        recipe: Recipe,
        progress: Option<&Progress>,
        schedule: &mut [Placement],
    ) -> Result<Outcome, Error> {
        let size = self.scratch_size(recipe.heuristic())?;
        // Fresh zeroed memory costs nothing until it is touched, unlike a resize.
        if self.reals.len() < size.reals {
            self.reals = vec![0.0; size.reals];
        }
        if self.ints.len() < size.ints {
            self.ints = vec![0; size.ints];
        }
        let scratch = &mut Scratch::new(&mut self.reals, &mut self.ints);
        dag::solve(&self.owned.borrow(), recipe, progress, scratch, schedule)
    }
}

/// With fewer than 2^32 tasks, the sum of such times stays far from overflow.
fn check_time(seconds: f64) -> Result<(), Error> {
    require((0.0..=1e140).contains(&seconds), "run time", seconds).map(drop)
}
