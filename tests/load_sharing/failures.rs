//! Hosts and links that go down.

use gridsched::trace::Activity;
use gridsched_tests::assert_close;
use proptest::prelude::*;

use crate::{every_policy, load, mean, means, run};

const FIVES: &str = r#"policies=[{name="css", chunk=5}]"#;
const TWO_NODES: &str = "platform.clusters.0.nodes=2";

#[test]
fn a_chunk_lost_with_its_host_is_redone_and_counted_once() {
    let scenario = load(&[FIVES, TWO_NODES, r#"platform.outages=[{hosts=["a-1"], from=2.5}]"#]);
    let report = scenario.run(&|_, _| {});
    let metrics = ["makespan_s", "tasks_done", "wasted_work", "assignments", "utilization"];
    assert_eq!(metrics.map(|name| mean(&report, name)), [10.0, 10.0, 2.5, 3.0, 0.625]);
    let trace = scenario.trace(0).unwrap();
    let lane: Vec<_> =
        trace.spans().filter(|s| s.lane == 1).map(|s| (s.activity, s.end_s)).collect();
    assert_eq!(lane, [(Activity::Lost, 2.5), (Activity::Down, 10.0)]);
}

#[test]
fn a_death_is_acted_on_when_it_is_known_or_the_worker_is_back() {
    let makespan =
        |outage| mean(&run(&[FIVES, TWO_NODES, outage, "dispatch.detect_after=20s"]), "makespan_s");
    assert_eq!(makespan(r#"platform.outages=[{hosts=["a-1"], from=2}]"#), 27.0);
    assert_eq!(makespan(r#"platform.outages=[{hosts=["a-1"], from=2, until=7}]"#), 12.0);
}

#[test]
fn four_cores_take_four_lanes_before_a_failure_and_after() {
    let overrides = [
        "platform.clusters.0.cores=4",
        "workload={tasks=8, mean_work=10}",
        "platform.outages=[{from=15, until=20}]",
    ];
    let trace = load(&overrides).trace(0).unwrap();
    assert_eq!(trace.lanes.len(), 4);
    for lane in 0..4 {
        let done =
            trace.spans().filter(|span| span.lane == lane && span.activity == Activity::Compute);
        assert_eq!(
            done.map(|s| (s.start_s, s.end_s)).collect::<Vec<_>>(),
            [(0.0, 10.0), (20.0, 30.0)]
        );
    }
}

#[test]
fn with_every_host_down_for_good_the_run_ends_and_says_so() {
    let report = run(&[TWO_NODES, "platform.outages=[{from=2.5}]", r#"policies=["ss", "lm"]"#]);
    for (result, warning) in report.results.iter().zip(&report.warnings) {
        assert_eq!((result.mean("makespan_s"), result.mean("tasks_unfinished")), (None, Some(6.0)));
        assert!(warning.ends_with(
            "6 of 10 tasks are unfinished at 2.500 s: every host is down and stays down"
        ));
    }
    assert_eq!(report.warnings.len(), 2);
}

#[test]
fn hosts_that_never_stay_up_long_enough_end_the_run_too() {
    let report = run(&["workload={tasks=1, mean_work=30}", "platform.failures=[{mtbf=1, mttr=1}]"]);
    assert!(report.warnings[0].contains("given up"), "{:?}", report.warnings);
}

#[test]
fn a_chunk_waits_for_a_dead_link() {
    let remote = [TWO_NODES, "dispatch.coordinator_computes=false"];
    let outage = |until| format!(r#"platform.outages=[{{links=["a-1"], from=2.5{until}}}]"#);
    assert_eq!(mean(&run(&[remote[0], remote[1], &outage(", until=20")]), "makespan_s"), 27.0);
    assert!(
        run(&[remote[0], remote[1], &outage("")]).warnings[0].contains("a link that stays down")
    );
}

#[test]
fn a_cluster_that_dies_gives_its_chunk_back() {
    let report = run(&[
        r#"platform.clusters=[{name="a", nodes=1}, {name="b", nodes=1}]"#,
        r#"platform.outages=[{hosts=["b"], from=2.5}]"#,
        "dispatch.local_policy=ss",
        FIVES,
    ]);
    assert_eq!(
        ["makespan_s", "tasks_done", "wasted_work"].map(|m| mean(&report, m)),
        [10.0, 10.0, 2.5]
    );
}

#[test]
fn speed_follows_a_looping_profile() {
    // Each round of 4 s does 2 + 1 tasks.
    let profile = "platform.profiles=[{speed=[[0, 1], [2, 0.5]], period=4}]";
    assert_close(mean(&run(&[profile]), "makespan_s"), 13.0, 1e-12);
}

#[test]
fn policies_meet_the_same_failures() {
    let failures = "platform.failures=[{mtbf=20, mttr=2}]";
    let scenario = load(&[failures, TWO_NODES, "workload.tasks=400", r#"policies=["ss", "gss"]"#]);
    let [first, second] = [0, 1].map(|policy| {
        let trace = scenario.trace(policy).unwrap();
        let outages =
            trace.spans().filter(|span| span.activity == Activity::Down && span.end_s < 150.0);
        outages.map(|span| (span.lane, span.start_s)).collect::<Vec<_>>()
    });
    assert!(first.len() > 5 && first == second);
}

#[test]
fn a_task_that_always_fails_is_isolated_and_given_up() {
    // The chunk fails twice at its third task. Each task then runs alone, and the bad one three times.
    let failing = ["workload={tasks=5, failing=[2], bytes_per_task=0}", "dispatch.max_attempts=3"];
    let report = run(&[FIVES, failing[0], failing[1]]);
    let metrics = ["makespan_s", "tasks_done", "tasks_unfinished", "wasted_work"];
    assert_eq!(metrics.map(|name| mean(&report, name)), [13.0, 4.0, 1.0, 9.0]);
    assert!(report.warnings[0].ends_with("1 of 5 tasks kept failing, and were given up"));
}

#[test]
fn every_policy_does_all_good_tasks_at_every_level() {
    let policies = every_policy().replace(r#", "lm""#, "");
    for (order, mode) in [("shuffle=true", "central"), ("estimate_error=1", "hierarchical")] {
        let report = run(&[
            &policies,
            r#"platform.clusters=[{name="a", nodes=3}, {name="b", nodes=2}]"#,
            &format!("workload={{tasks=200, failing=[0, 70, 71, 199], {order}}}"),
            &format!("dispatch={{mode='{mode}', max_attempts=2}}"),
        ]);
        assert!(means(&report, "tasks_done").iter().all(|&done| done == 196.0), "{mode}");
        assert!(means(&report, "makespan_s").iter().all(|&s| s < 1000.0), "{mode}");
    }
}

#[test]
fn failing_tasks_must_exist_and_have_a_limit() {
    let error =
        |overrides: &[&str]| crate::load_text(crate::BASE, overrides).err().unwrap().to_string();
    assert!(error(&["workload.failing=[1]"]).contains("dispatch.max_attempts"));
    assert!(error(&["workload.failing=[10]", "dispatch.max_attempts=1"]).contains("no task 10"));
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(24))]

    #[test]
    fn under_random_failures_all_work_is_done_once_or_counted_as_wasted(
        seed in 0..1000u32,
        mode in prop::sample::select(vec!["central", "hierarchical"]),
        groups in prop::sample::select(vec!["[]", "[2]", "[2, 1]"]),
        prefetch: bool,
        detect_after in prop::sample::select(vec![0, 1, 20]),
    ) {
        let scenario = load(&[
            &every_policy(),
            &format!("seed={seed}"),
            r#"platform.clusters=[{name="a", nodes=3}, {name="b", nodes=1, cores=2}, {name="c", nodes=2, parent="b"}]"#,
            r#"platform.wan={latency="0.3s", bandwidth="1kB/s"}"#,
            r#"platform.failures=[{mtbf=25, mttr=8}, {links=["*"], mtbf=90, mttr=2}]"#,
            r#"workload={tasks=120, pattern="random"}"#,
            &format!("dispatch={{mode='{mode}', groups={groups}, prefetch={prefetch}, detect_after={detect_after}}}"),
        ]);
        let report = scenario.run(&|_, _| {});
        prop_assert!(report.warnings.iter().all(|it| it.contains("one task at a time")), "{:?}", report.warnings);
        for (policy, wasted) in means(&report, "wasted_work").into_iter().enumerate() {
            let trace = scenario.trace(policy).unwrap();
            let time = |wanted: &[Activity]| -> f64 {
                trace.spans().filter(|s| wanted.contains(&s.activity)).map(|s| s.end_s - s.start_s).sum()
            };
            let busy = time(&[Activity::Compute, Activity::Lost, Activity::Cancelled]);
            prop_assert!((busy - 120.0 - wasted).abs() < 1e-6, "{}: {} {}", trace.label, busy, wasted);
        }
    }
}
