//! The kernel against worked examples.

use gridsched_kernel::Error;
use gridsched_kernel::dag::{
    self, Costs, Edge, Graph, Heuristic, Network, Placement, Problem, Progress, Route, Scope,
    Scratch, Status, registry,
};
use gridsched_tests::assert_close;

use crate::case::{Case, arabnejad, kwok, named, topcuoglu};
use crate::validate::{Violation, violation};

#[test]
fn the_three_classic_graphs_give_their_makespans() {
    let names = ["hlfet", "mcp", "etf", "dls", "heft", "cpop", "peft", "ccf", "hybrid-remapper"];
    let makespans = |case: Case| names.map(|name| case.plan(named(name)).0.makespan);
    assert_eq!(makespans(topcuoglu()), [79, 86, 99, 91, 80, 86, 85, 80, 81].map(f64::from));
    assert_eq!(
        makespans(arabnejad()),
        [151, 161, 134, 134, 133, 167, 122, 151, 146].map(f64::from)
    );
    assert_eq!(makespans(kwok()), [19, 16, 19, 19, 16, 17, 17, 16, 16].map(f64::from));
}

#[test]
fn ranks_match_the_papers() {
    topcuoglu().with_problem(|problem| {
        let mut levels = [0.0; 10];
        dag::bottom_levels(problem, &mut levels).unwrap();
        for (task, want) in [(0, 108.0), (1, 77.0), (2, 80.0), (3, 80.0), (4, 69.0)] {
            assert_close(levels[task], want, 1e-12);
        }
        assert_eq!(dag::critical_path(problem, &levels).unwrap().collect::<Vec<_>>(), [0, 1, 8, 9]);
        assert_eq!(dag::lower_bound(problem, &mut levels), Ok(9.0 + 13.0 + 12.0 + 7.0));
    });
}

#[test]
fn best_names_its_winner_and_finds_the_known_optimum() {
    let (outcome, _) = topcuoglu().plan(registry::find("best").unwrap().build(&[]).unwrap());
    assert_eq!(outcome.makespan, 73.0);
    assert_eq!(outcome.gap(), 73.0 / 41.0 - 1.0);
    assert_eq!(topcuoglu().plan(outcome.winner).0.makespan, outcome.winner_makespan);
    assert!(outcome.winner_makespan <= 79.0);
}

/// HEFT's plan of the first example at time 32, after task 6 erred at 30.
fn after_the_fault() -> (Vec<Placement>, Vec<Status>) {
    let (_, schedule) = topcuoglu().plan(Heuristic::Heft);
    let status = |(task, placement): (usize, &Placement)| match task {
        5 => Status::Failed,
        _ if placement.end <= 32.0 => Status::Finished,
        _ if placement.start <= 32.0 => Status::Running,
        _ => Status::Waiting,
    };
    let status = schedule.iter().enumerate().map(status).collect();
    (schedule, status)
}

#[test]
fn a_failed_task_is_replanned_with_its_descendants() {
    let (before, status) = after_the_fault();
    let mut after = before.clone();
    let outcome = topcuoglu().replan(Heuristic::Heft, &Progress::new(32.0, &status), &mut after);
    assert_eq!(outcome.unwrap().makespan, 86.0);
    let changed = (0..10).filter(|&task| after[task] != before[task]);
    let changed: Vec<_> =
        changed.map(|t| (t + 1, after[t].processor + 1, after[t].start)).collect();
    assert_eq!(changed, [(6, 2, 32.0), (8, 1, 63.0), (10, 2, 79.0)]);
}

#[test]
fn with_no_processor_left_the_plan_is_untouched() {
    let (before, status) = after_the_fault();
    let mut progress = Progress::new(32.0, &status);
    progress.scope = Scope::Task;
    progress.barred = &[(5, 0), (5, 1), (5, 2)];
    let mut after = before.clone();
    let refusal = topcuoglu().replan(Heuristic::Heft, &progress, &mut after);
    assert_eq!((refusal, after), (Err(Error::NoProcessor { task: 5 }), before));
}

#[test]
fn the_validator_finds_each_kind_of_fault() {
    let case = Case::parse("2,2 3,3 0,0", "1>2:4");
    let verdict = |schedule: [(u32, f64, f64); 3]| {
        let schedule = schedule.map(|(processor, start, end)| Placement { processor, start, end });
        violation(&case.planner(), &schedule)
    };
    let (first, empty) = ((0, 0.0, 2.0), (0, 2.0, 2.0));
    assert_eq!(verdict([first, (0, 2.0, 5.0), empty]), None);
    assert_eq!(verdict([first, (1, 6.0, 9.0), empty]), None);
    assert_eq!(
        verdict([first, (1, 5.0, 8.0), empty]),
        Some(Violation::Early { task: 1, parent: 0 })
    );
    let inside = verdict([first, (0, 2.0, 5.0), (0, 1.5, 1.5)]);
    assert_eq!(inside, Some(Violation::Overlap { task: 2, running: 0 }));
    for wrong in [(0, 2.0, 4.0), (2, 6.0, 9.0), (0, f64::NAN, 5.0), (0, -3.0, 0.0)] {
        assert_eq!(verdict([first, wrong, empty]), Some(Violation::Misplaced { task: 1 }));
    }
}

#[test]
fn cores_of_one_host_share_data_at_once() {
    // Of the 6 ordered pairs of processors, 4 cross hosts and take 1 + 10 / 2 seconds.
    let mut case = Case::parse("1,1,1 5,5,5 5,5,5", "1>2:10 1>3:10");
    case.hosts = Some((vec![0, 0, 1], vec![Route { latency: 1.0, bandwidth: 2.0 }; 4]));
    assert_eq!(case.plan(Heuristic::Heft).0.makespan, 6.0);
    let mut levels = [0.0; 3];
    case.with_problem(|problem| dag::bottom_levels(problem, &mut levels)).unwrap();
    assert_close(levels[0], 1.0 + 4.0 + 5.0, 1e-12);
}

#[test]
fn bad_problems_are_refused() {
    let edge = |from, to| Edge { from, to, bytes: 0.0 };
    let graph = |edges: &[Edge]| Graph::new(4, edges, &mut [0; 64]).map(drop);
    assert!(matches!(
        graph(&[edge(2, 0), edge(2, 3), edge(3, 2)]),
        Err(Error::Cycle { task: 2 | 3 })
    ));
    assert_eq!(graph(&[edge(1, 1)]), Err(Error::Cycle { task: 1 }));
    assert!(graph(&[edge(0, 4)]).is_err());
    assert!(graph(&[Edge { from: 0, to: 1, bytes: f64::NAN }]).is_err());
    assert!(
        Costs::from_speeds(&[1.0], &[]).is_err() && Costs::from_speeds(&[1.0], &[0.0]).is_err()
    );
    assert!(Costs::from_table(&[1.0; 3], 2).is_err() && Network::uniform(0.0, f64::NAN).is_err());

    let mut index = [0; 6];
    let (graph, network) =
        (Graph::new(1, &[], &mut index).unwrap(), Network::uniform(0.0, 1.0).unwrap());
    assert!(
        Problem::new(graph, Costs::from_speeds(&[1e200], &[1e-200]).unwrap(), network).is_err()
    );
    let problem =
        Problem::new(graph, Costs::from_speeds(&[1.0], &[1.0]).unwrap(), network).unwrap();
    let mut scratch = Scratch::new(&mut [], &mut []);
    let refusal = dag::plan(&problem, Heuristic::Heft, &mut scratch, &mut [Placement::default()]);
    assert!(matches!(refusal, Err(Error::TooFewSlots { have: 0, .. })));
}

#[test]
fn an_empty_graph_takes_no_time() {
    let mut index = [0; 2];
    let (graph, costs) = (Graph::new(0, &[], &mut index), Costs::from_speeds(&[], &[1.0, 2.0]));
    let problem = Problem::new(graph.unwrap(), costs.unwrap(), Network::uniform(0.0, 1.0).unwrap());
    for heuristic in crate::case::all_heuristics() {
        let (mut reals, mut ints) = ([0.0; 16], [0; 16]);
        let mut scratch = Scratch::new(&mut reals, &mut ints);
        let outcome = dag::plan(&problem.unwrap(), heuristic, &mut scratch, &mut []).unwrap();
        assert_eq!((outcome.makespan, outcome.gap()), (0.0, 0.0));
    }
}
