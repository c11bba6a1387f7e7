//! `finish-time` on its defaults, and what a scenario can say of its workers and tasks.

use gridsched::Report;
use gridsched_tests::assert_close;

use crate::{load, mean, means, run};

const FINISH_TIME: &str = r#"policies=["finish-time"]"#;
const ONLY_COORDINATES: &str = "dispatch.coordinator_computes=false";

fn case(name: &str, overrides: &[&str]) -> Report {
    let path =
        |extension| format!("{}/load_sharing/cases/{name}.{extension}", env!("CARGO_MANIFEST_DIR"));
    let [text, times] =
        ["toml", "csv"].map(|it| std::fs::read_to_string(path(it)).unwrap_or_default());
    let overrides = [&[FINISH_TIME], overrides].concat();
    gridsched_tests::load(&text, &overrides, &[(&format!("{name}.csv"), &times)])
        .unwrap()
        .run(&|_, _| {})
}

/// Runs tasks of the given times on two workers.
fn timed(times: &str, overrides: &[&str], estimates: &str) -> Report {
    let overrides =
        [&["platform.clusters.0.nodes=2", "workload={file='t', bytes_per_task=0}"], overrides]
            .concat();
    let [times, estimates] =
        [times, estimates].map(|list| format!("seconds\n{}\n", list.replace(' ', "\n")));
    gridsched_tests::load(crate::BASE, &overrides, &[("t", &times), ("e", &estimates)])
        .unwrap()
        .run(&|_, _| {})
}

#[test]
fn ordinary_work_ends_within_its_limit() {
    for (name, limit_s) in [
        ("slow-tests-together", 600.0),
        ("one-long-task", 1170.0),
        ("heavy-tail", 12.7),
        ("batch-queue", 380.0),
        ("tiny-tasks", 0.018),
        ("few-tasks", 4.2),
        ("frequent-failures", 14_500.0),
        ("copy-relay", 770.0),
        ("small-first-cluster", 105.0),
        ("many-clusters", 36.0),
        ("short-tasks-in-clusters", 25.0),
        ("hour-long-stall", 4.0 * 3600.0),
    ] {
        let makespan_s = mean(&case(name, &[]), "makespan_s");
        assert!(makespan_s <= limit_s, "{name}: {makespan_s}");
    }
}

#[test]
fn workers_that_cannot_take_messages_learn_what_a_request_costs() {
    for workers in ["dispatch.workers=clock", "dispatch.workers=finish"] {
        // Chunks that shrank to single tasks took 1,250 s.
        let makespan_s = mean(&case("batch-queue", &[workers]), "makespan_s");
        assert!(makespan_s <= 1250.0 / 2.0, "{workers}: {makespan_s}");
    }
}

#[test]
fn a_budget_keeps_slow_tests_from_piling_up_and_a_long_task_from_starting_again() {
    assert!(mean(&case("one-long-task", &["dispatch.workers=clock"]), "makespan_s") <= 1170.0);
    let makespan_s = mean(&case("slow-tests-together", &["dispatch.workers=clock"]), "makespan_s");
    assert!(makespan_s <= 700.0, "{makespan_s}");
}

#[test]
fn no_task_starts_that_its_worker_has_no_time_for() {
    assert_eq!(mean(&case("worker-lifetimes", &["dispatch.lifetime=4h"]), "wasted_work"), 0.0);
    assert!(mean(&case("worker-lifetimes", &[]), "wasted_work") > 3600.0);
}

#[test]
fn af_counts_the_slots_of_clusters_that_it_has_not_measured() {
    // A lone node that took 3,908 tasks for its fair 256 made this 14.9.
    let ratio = mean(&case("af-lone-node", &[r#"policies=["af"]"#]), "ratio");
    assert!(ratio < 3.0, "{ratio}");
}

#[test]
fn the_unit_of_time_does_not_matter() {
    for workers in ["finish", "clock", "messages", "interrupt"] {
        // Powers of two scale every time exactly.
        let [short, long] = [1.0 / 1024.0, 4096.0].map(|unit: f64| {
            let report = run(&[
                FINISH_TIME,
                "platform.clusters=[{name='a', speed=[1, 2, 0.5]}, {name='b', speed=[1, 1]}]",
                &format!("platform.lan.latency={}", unit / 8.0),
                &format!("platform.wan={{latency={unit}, bandwidth=1}}"),
                &format!("platform.profiles=[{{hosts=['a-1'], speed=[[{}, 0]]}}]", unit * 16.0),
                &format!(
                    "workload={{tasks=500, pattern='random', mean_work={unit}, bytes_per_task=0}}"
                ),
                &format!("dispatch.workers={workers}"),
            ]);
            [mean(&report, "makespan_s") / unit, mean(&report, "assignments")]
        });
        assert_close(short[0], long[0], 1e-9);
        assert_eq!(short[1], long[1], "{workers}");
    }
}

#[test]
fn at_most_once_waits_for_a_slow_worker_and_redoes_only_a_dead_ones_task() {
    let outcome = |trouble, once| {
        let report = timed("1 1", &[FINISH_TIME, trouble, once], "");
        [mean(&report, "makespan_s"), mean(&report, "assignments")]
    };
    let slow = "platform.profiles=[{hosts=['a-1'], speed=[[0, 0.01]]}]";
    assert_eq!(outcome(slow, "dispatch.at_most_once=true"), [100.0, 2.0]);
    assert!(outcome(slow, "dispatch.at_most_once=false")[0] < 5.0);
    assert_eq!(
        outcome("platform.outages=[{hosts=['a-1'], from=0.5}]", "dispatch.at_most_once=true"),
        [2.0, 3.0]
    );
}

#[test]
fn only_a_worker_that_can_be_interrupted_drops_a_task_that_a_copy_has_won() {
    // The slow worker needs 100 s for its first task. Two more tasks arrive at 50 s.
    let wasted = |workers| {
        let slow = "platform.profiles=[{hosts=['a-1'], speed=[[0, 0.01]]}]";
        let arrivals = "workload.arrivals={tasks=2, every=50}";
        mean(&timed("1 1 1", &[FINISH_TIME, slow, arrivals, workers], ""), "wasted_work")
    };
    assert_close(wasted("dispatch.workers=messages"), 0.51, 1e-9);
    assert!(wasted("dispatch.workers=interrupt") < 0.1);
}

#[test]
fn workers_pay_a_chunks_cost_in_parallel() {
    for cost in ["dispatch.cost=2s", "dispatch.startup=2s"] {
        let overrides = ["platform.clusters.0.nodes=3", ONLY_COORDINATES, cost];
        assert_eq!(mean(&run(&overrides), "makespan_s"), 5.0 * 3.0);
    }
}

#[test]
fn the_longest_tasks_go_first_if_there_are_estimates() {
    for (estimates, want) in
        [("seed=1", 6.0), ("workload.estimate_error=0", 4.0), ("workload.estimates=e", 4.0)]
    {
        let report = timed("1 1 1 1 4", &[r#"policies=["ss"]"#, estimates], "2 2 2 2 3");
        assert_eq!(mean(&report, "makespan_s"), want, "{estimates}");
    }
    let report = timed("1 1 1 1 4", &[FINISH_TIME, "workload.estimate_error=0"], "");
    assert_eq!(mean(&report, "makespan_s"), 4.0);
}

#[test]
fn each_run_shuffles_the_tasks_afresh() {
    // The long task is in each place equally often, which gives 4, 4, 5, 5 and 6 s.
    let report = timed("1 1 1 1 4", &["workload.shuffle=true", "runs=400"], "");
    assert_close(mean(&report, "makespan_s"), 4.8, 0.03);
}

#[test]
fn tasks_wait_for_their_arrival() {
    let report =
        run(&[r#"policies=["ss", "gss", "finish-time"]"#, "workload.arrivals={tasks=4, every=10}"]);
    assert_eq!(means(&report, "makespan_s"), [22.0; 3]);
}

#[test]
fn what_a_policy_is_told_shows_in_its_params() {
    let policies = r#"policies=[{name="bold", deviation=3}, "finish-time"]"#;
    let report = run(&[policies, "workload.mean_work=2", "dispatch.service_time=0.5"]);
    let params = serde_json::json!([report.results[0].params, report.results[1].params]);
    assert_eq!(params, serde_json::json!([{"deviation": 3, "mean": 2.0, "overhead": 0.5}, {}]));
}

#[test]
fn ss_across_clusters_is_warned_of() {
    let clusters = "platform.clusters=[{name='a', nodes=4}, {name='b', nodes=4}]";
    assert!(run(&[clusters]).warnings[0].contains("only one of its cores"));
    assert_eq!(load(&[clusters, "dispatch.mode=central"]).run(&|_, _| {}).warnings, [""; 0]);
}
