//! How each heuristic's time grows with the graph, without needs and with them. With `--file PATH` it prints instead that
//! workflow and HEFT's time on it as JSON, which `plan_speed.py` and `plan_quality.py` read.

use std::fmt::Write;
use std::hint::black_box;
use std::time::Instant;

use gridsched::{Source, Workflow};
use gridsched_kernel::control::{Planner, ProblemData};
use gridsched_kernel::dag::{
    self, Costs, Graph, Heuristic, Network, Placement, Problem, Scratch, registry,
};
use serde_json::json;

/// Platform B of the reference vectors.
const SPEEDS: [f64; 16] = [1., 1., 1., 1., 1., 1., 1., 1., 2., 2., 2., 2., 3., 3., 4., 4.];
const BANDWIDTH: f64 = 12.5e6;

/// From bare edges to a plan, with indexing and allocation. Returns the makespan.
fn plan(workflow: &Workflow, heuristic: Heuristic) -> f64 {
    let (work, edges) = (workflow.work(), workflow.edges());
    let mut index = vec![0; Graph::index_len(work.len(), edges.len())];
    let graph = Graph::new(work.len(), edges, &mut index).unwrap();
    let (costs, network) = (Costs::from_speeds(work, &SPEEDS), Network::uniform(0.0, BANDWIDTH));
    let problem = Problem::new(graph, costs.unwrap(), network.unwrap()).unwrap();
    let size = dag::scratch_size(&problem, heuristic);
    let (mut reals, mut ints) = (vec![0.0; size.reals], vec![0; size.ints]);
    let mut schedule = vec![Placement::default(); work.len()];
    let mut scratch = Scratch::new(&mut reals, &mut ints);
    dag::plan(&problem, heuristic, &mut scratch, &mut schedule).unwrap().makespan
}

/// The quickest of several runs, which other load on the machine disturbs least.
fn seconds(workflow: &Workflow, heuristic: Heuristic, runs: usize) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(plan(black_box(workflow), heuristic));
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(once).fold(f64::INFINITY, f64::min)
}

/// Ten layers, so that a tenth of all tasks is ready at once: the worst for a scan of all pairs.
fn wide_layers(tasks: usize) -> Workflow {
    let (width, mut text) = (tasks / 10, "digraph {\n".to_owned());
    for task in 0..tasks {
        writeln!(text, "{task} [size={}]", 1 + task * 7919 % 97).unwrap();
        for step in [1, 31].into_iter().filter(|_| task >= width) {
            let parent = (task / width - 1) * width + task * step % width;
            writeln!(text, "{parent} -> {task} [size={}e6]", task * 104_729 % 53).unwrap();
        }
    }
    Workflow::read(&Source::new("layers", text + "}")).unwrap()
}

/// The tasks of `workflow` with mixed needs, on 1,000 hosts of 16 cores and 64 GB. Every fourth has
/// two GPUs, and every third is twice as fast.
fn with_needs(workflow: &Workflow) -> ProblemData {
    const HOSTS: usize = 1000;
    let host_of: Vec<u32> = (0..16 * HOSTS as u32).map(|core| core / 16).collect();
    let speeds = host_of.iter().map(|host| if host % 3 == 0 { 2.0 } else { 1.0 }).collect();
    let mut data =
        ProblemData::from_speeds(workflow.edges().into(), workflow.work().into(), speeds);
    data.route.bandwidth = BANDWIDTH;
    (data.host_of, data.routes) = (host_of, vec![data.route; HOSTS * HOSTS].into());
    let tasks = || 0..workflow.work().len() as u32;
    data.cores = tasks().map(|task| [1, 1, 2, 4, 8][task as usize * 31 % 53 % 5]).collect();
    data.kinds = 2;
    data.amounts = tasks()
        .flat_map(|task| [1 + task * 17 % 23, (task % 19 == 0).into()])
        .map(f64::from)
        .collect();
    data.capacities =
        (0..HOSTS).flat_map(|host| [64.0, if host % 4 == 0 { 2.0 } else { 0.0 }]).collect();
    data
}

fn print_times_with_needs(workflows: &[Workflow]) {
    println!(
        "\n{:16}{:>10}{:>10}{:>10}{:>14}",
        "needs, ms", "10,000", "100,000", "ratio", "over bound"
    );
    for (heuristic, runs) in [(Heuristic::Heft, 3), (Heuristic::Best(Default::default()), 1)] {
        let once = |workflow| {
            let (data, start) = (with_needs(workflow), Instant::now());
            let plan = Planner::new(data).unwrap().plan(&heuristic.into()).unwrap();
            (1e3 * start.elapsed().as_secs_f64(), plan.outcome.gap())
        };
        let quickest =
            |workflow| (0..runs).map(|_| once(workflow)).min_by(|a, b| a.0.total_cmp(&b.0));
        let ((small, _), (large, gap)) =
            quickest(&workflows[0]).zip(quickest(&workflows[1])).unwrap();
        let (name, ratio) = (heuristic.name(), large / small);
        println!("{name:16}{small:10.0}{large:10.0}{ratio:10.1}{:13.1}%", 100.0 * gap);
    }
}

fn main() {
    if let Some(path) = std::env::args().skip_while(|argument| argument != "--file").nth(1) {
        let source = Source::new(&path, std::fs::read_to_string(&path).unwrap());
        let workflow = Workflow::read(&source).unwrap();
        let edges: Vec<_> = workflow.edges().iter().map(|e| (e.from, e.to, e.bytes)).collect();
        let (heft_s, makespan) =
            (seconds(&workflow, Heuristic::Heft, 20), plan(&workflow, Heuristic::Heft));
        let work = workflow.work();
        println!("{}", json!({"work": work, "edges": edges, "heft_s": heft_s, "heft": makespan}));
        return;
    }
    let workflows = [1_000, 10_000, 100_000].map(wide_layers);
    println!("{:16}{:>10}{:>10}{:>10}", "plan, ms", "1,000", "10,000", "100,000");
    for entry in registry::ENTRIES {
        let heuristic = entry.build(&[]).unwrap();
        let runs = if entry.name == "best" { 1 } else { 3 };
        let times = workflows.each_ref().map(|one| 1e3 * seconds(one, heuristic, runs));
        println!("{:16}{:10.2}{:10.1}{:10.0}", entry.name, times[0], times[1], times[2]);
    }
    print_times_with_needs(&workflows[1..]);
}
