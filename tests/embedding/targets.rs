//! What finish-time sizing achieves in the simulator.

use gridsched_tests::chunk_cases::{Case, SMOOTH, Score, UNEQUAL, worst};
use gridsched_tests::data;

const POLICY: &str = "'finish-time'";

/// Where a request costs a hundredth of a task or less, tasks go out singly. This makes it matter.
const DEAR: &str = "dispatch.cost = 0.1";

#[track_caller]
fn assert_within(score: Score, ratio: f64, assignments: f64) {
    assert!(score.ratio <= ratio && score.assignments <= assignments, "{score:?}");
}

#[test]
fn four_clusters_with_uniform_work_and_ramps() {
    assert_within(worst(SMOOTH.into_iter().flat_map(Case::all_four_clusters), POLICY), 1.02, 100.0);
}

#[test]
fn four_clusters_with_random_work() {
    assert_within(worst(Case::all_four_clusters(("random", 0.5)), POLICY), 1.05, 100.0);
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn measured_task_times() {
    for file in ["tasks/bwa.csv", "tasks/seismology.csv"] {
        let times = std::fs::read_to_string(data(file)).unwrap();
        assert!(Case::measured(&UNEQUAL, times).score(POLICY).ratio <= 1.05, "{file}");
    }
}

#[test]
fn any_worker_slows_tenfold_or_dies_halfway() {
    for speeds in [&UNEQUAL[..], &[1.0; 2], &[1.0; 4], &[1.0, 8.0, 1.0, 1.0, 1.0]] {
        for (node, left) in (0..speeds.len()).flat_map(|node| [(node, 0.1), (node, 0.0)]) {
            let case = Case::setback(speeds, 4000, node, 0.5, left);
            assert!(case.score(POLICY).ratio <= 1.02, "{speeds:?} {node} {left}");
            assert_within(case.with(DEAR).score(POLICY), 1.10, 400.0);
        }
    }
}

#[test]
fn cheap_tasks_and_then_dear_ones() {
    let capped = Case::cliff().score("{ name = 'finish-time', max_chunk = 4 }");
    assert!(capped.ratio <= (25.0 + 4.0) / 25.0);
    assert!(Case::cliff().score(POLICY).ratio <= 1.01);
    assert_within(Case::cliff().with(DEAR).score(POLICY), 1.25, 500.0);
}
