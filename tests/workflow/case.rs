//! A planning problem that owns its memory, and the worked examples of the literature.

use gridsched_kernel::Error;
use gridsched_kernel::control::{Planner, ProblemData};
use gridsched_kernel::dag::{
    self, Costs, Edge, Graph, Heuristic, Network, Outcome, Placement, Problem, Progress, Route,
    Scratch, registry,
};

use crate::validate::violation;

#[derive(Debug, Clone)]
pub(crate) struct Case {
    /// Run times by task and processor.
    pub(crate) table: Vec<Vec<f64>>,
    pub(crate) edges: Vec<Edge>,
    /// The host of each processor, and the routes; without them a byte takes a second.
    pub(crate) hosts: Option<(Vec<u32>, Vec<Route>)>,
}

impl Case {
    /// Reads rows such as `14,16,9` and edges such as `1>2:18`, where tasks count from 1.
    pub(crate) fn parse(rows: &str, edges: &str) -> Self {
        let numbers = |text: &str| -> Vec<f64> {
            text.split([',', '>', ':']).map(|number| number.parse().unwrap()).collect()
        };
        let edge = |n: Vec<f64>| Edge { from: n[0] as u32 - 1, to: n[1] as u32 - 1, bytes: n[2] };
        Self {
            table: rows.split_whitespace().map(numbers).collect(),
            edges: edges.split_whitespace().map(numbers).map(edge).collect(),
            hosts: None,
        }
    }

    pub(crate) fn with_problem<T>(&self, then: impl FnOnce(&Problem) -> T) -> T {
        let mut index = vec![7; Graph::index_len(self.table.len(), self.edges.len())];
        let graph = Graph::new(self.table.len(), &self.edges, &mut index).unwrap();
        let cells = self.table.concat();
        let costs = Costs::from_table(&cells, self.table[0].len()).unwrap();
        let network = match &self.hosts {
            Some((host_of, routes)) => Network::between_hosts(host_of, routes),
            None => Network::uniform(0.0, 1.0),
        };
        then(&Problem::new(graph, costs, network.unwrap()).unwrap())
    }

    pub(crate) fn planner(&self) -> Planner {
        let mut data =
            ProblemData::from_table(self.edges.clone(), self.table.concat(), self.table[0].len());
        data.route.bandwidth = 1.0;
        if let Some((host_of, routes)) = self.hosts.clone() {
            (data.host_of, data.routes) = (host_of, routes.into());
        }
        Planner::new(data).unwrap()
    }

    /// Plans, and checks the plan with the validator.
    pub(crate) fn plan(&self, heuristic: Heuristic) -> (Outcome, Vec<Placement>) {
        self.with_problem(|problem| {
            let mut schedule = vec![Placement::default(); self.table.len()];
            let outcome = with_scratch(problem, heuristic, |scratch| {
                dag::plan(problem, heuristic, scratch, &mut schedule).unwrap()
            });
            assert_eq!(violation(&self.planner(), &schedule), None, "{heuristic:?}: {schedule:?}");
            (outcome, schedule)
        })
    }

    pub(crate) fn replan(
        &self,
        heuristic: Heuristic,
        progress: &Progress,
        schedule: &mut [Placement],
    ) -> Result<Outcome, Error> {
        self.with_problem(|problem| {
            with_scratch(problem, heuristic, |scratch| {
                dag::replan(problem, heuristic, progress, scratch, schedule)
            })
        })
    }
}

/// Lends exactly as much as is asked for, full of rubbish.
fn with_scratch<T>(
    problem: &Problem,
    heuristic: Heuristic,
    then: impl FnOnce(&mut Scratch) -> T,
) -> T {
    let size = dag::scratch_size(problem, heuristic);
    then(&mut Scratch::new(&mut vec![f64::NAN; size.reals], &mut vec![0xdead_beef; size.ints]))
}

/// A heuristic by name; `best` gets a short search.
pub(crate) fn named(name: &str) -> Heuristic {
    let params: &[_] = if name == "best" { &[("iterations", 600.0)] } else { &[] };
    registry::find(name).unwrap().build(params).unwrap()
}

pub(crate) fn all_heuristics() -> impl Iterator<Item = Heuristic> {
    registry::ENTRIES.iter().map(|entry| named(entry.name))
}

/// The example of "Performance-effective and low-complexity task scheduling for heterogeneous
/// computing" (Topcuoglu, Hariri and Wu, 2002).
pub(crate) fn topcuoglu() -> Case {
    Case::parse(
        "14,16,9 13,19,18 11,13,19 13,8,17 12,13,10 13,16,9 7,15,11 5,11,14 18,12,20 21,7,16",
        "1>2:18 1>3:12 1>4:9 1>5:11 1>6:14 2>8:19 2>9:16 3>7:23 4>8:27 4>9:23 5>9:13
         6>8:15 7>10:17 8>10:11 9>10:13",
    )
}

/// The example of "List scheduling algorithm for heterogeneous systems by an optimistic cost
/// table" (Arabnejad and Barbosa, 2014).
pub(crate) fn arabnejad() -> Case {
    Case::parse(
        "22,21,36 22,18,18 32,27,43 7,10,4 29,27,35 26,17,24 14,25,30 29,23,36 15,21,8 13,16,33",
        "1>2:17 1>3:31 1>4:29 1>5:13 1>6:7 2>8:3 2>9:30 3>7:16 4>8:11 4>9:7 5>9:57
         6>8:5 7>10:9 8>10:42 9>10:7",
    )
}

/// The example of "Static scheduling algorithms for allocating directed task graphs to
/// multiprocessors" (Kwok and Ahmad, 1999), on four equal processors.
pub(crate) fn kwok() -> Case {
    Case::parse(
        &[2, 3, 3, 4, 5, 4, 4, 4, 1].map(|w| format!("{w},{w},{w},{w}")).join(" "),
        "1>2:4 1>3:1 1>4:1 1>5:1 1>7:10 2>6:1 2>7:1 3>8:1 4>8:1 6>9:5 7>9:6 8>9:5",
    )
}
