//! What finish-time sizing achieves in the simulator.

use gridsched_tests::chunk_cases::{Case, SMOOTH, Score, UNEQUAL, worst};
use gridsched_tests::data;

const POLICY: &str = "'finish-time'";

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
        assert_within(Case::measured(&UNEQUAL, times).score(POLICY), 1.05, 250.0);
    }
}

#[test]
fn any_worker_slows_tenfold_or_dies_halfway() {
    for speeds in [&UNEQUAL[..], &[1.0; 2], &[1.0; 4], &[1.0, 8.0, 1.0, 1.0, 1.0]] {
        for (node, left) in (0..speeds.len()).flat_map(|node| [(node, 0.1), (node, 0.0)]) {
            let score = Case::setback(speeds, 4000, node, 0.5, left).score(POLICY);
            assert_within(score, 1.10, 400.0);
        }
    }
}

#[test]
fn cheap_tasks_and_then_dear_ones() {
    let capped = Case::cliff().score("{ name = 'finish-time', max_chunk = 4 }");
    assert_within(capped, (25.0 + 4.0) / 25.0, 3000.0);
    assert_within(Case::cliff().score(POLICY), 1.25, 300.0);
}
