//! The presets beside the dissertation's predictors and an independent prototype's ratios.

use gridsched::Report;
use gridsched_kernel::chunk::predict;
use gridsched_tests::assert_close;

use crate::{load_text, mean, means};

fn preset(name: &str, overrides: &[&str]) -> Report {
    let text = gridsched::presets().find(|preset| preset.name == name).unwrap().text;
    load_text(text, &[&["runs=1"], overrides].concat()).unwrap().run(&|_, _| {})
}

#[test]
fn figure_2_7_wfss_runs_as_predicted() {
    for gap in [0.0, 0.3, 0.4, 1.0, 1.1] {
        let report = preset("overrated-node", &[r#"policies=["wfss"]"#, &format!("gaps.x={gap}")]);
        // The predictor knows no rounding, which costs a task in each of some ten stages.
        assert_close(
            mean(&report, "makespan_s"),
            predict::wfss(16384, 32.0, 1.0, gap).unwrap().total_s(),
            0.01,
        );
    }
}

#[test]
fn figures_5_2_and_5_5_crss_ignores_the_gap() {
    let makespan =
        |gap| mean(&preset("overrated-node", &[r#"policies=["crss"]"#, gap]), "makespan_s");
    assert_eq!(makespan("gaps.x=0"), makespan("gaps.x=2"));
    assert_close(
        makespan("gaps.x=0"),
        predict::crss(16384, 32.0, 1.0, 32, 6, 0.001).unwrap().total_s(),
        0.014,
    );
}

#[test]
fn figure_3_1_a_chunk_takes_whole_rounds() {
    // 3840 tasks in chunks of 32, 64, 96 and 128 take 1, 1, 2 and 2 rounds each.
    let report = preset("consuming-rate", &[]);
    for (got, rounds) in means(&report, "makespan_s").into_iter().zip([120.0, 60.0, 80.0, 60.0]) {
        assert_close(got, rounds, 0.01);
    }
}

#[test]
fn ratios_are_near_those_of_an_independent_prototype() {
    // Where the prototype gives only the ends of a range, those are the bounds.
    let near = |ratio: f64| ratio * 0.97..=ratio * 1.03;
    for (name, want) in [
        ("load-sharing", [near(1.17), near(1.07), 1.08..=1.25]),
        ("overrated-cluster", [near(1.71), near(1.07), 1.08..=1.25]),
        ("equal-clusters", [1.18, 1.09, 1.084].map(near)),
        ("tiny-cluster", [1.26, 1.75, 1.25].map(near)),
        ("dominant-node", [1.003, 1.003, 1.05].map(near)),
    ] {
        let got: [f64; 3] = means(&preset(name, &[]), "ratio").try_into().unwrap();
        assert!(want.iter().zip(got).all(|(want, got)| want.contains(&got)), "{name}: {got:?}");
    }
}

/// The chunks of CRSS on four clusters: for each cluster, its series of times and stages.
fn crss_stages(name: &str, overrides: &[&str]) -> Vec<gridsched::Series> {
    let text = gridsched::presets().find(|preset| preset.name == name).unwrap().text;
    let scenario = load_text(text, &[&["policies=crss"], overrides].concat()).unwrap();
    scenario.trace(0).unwrap().charts.swap_remove(1).series
}

#[test]
fn figure_6_6_a_very_slow_cluster_falls_far_behind_under_crss() {
    // Its 16 nodes take 64 s for a task. At 1/256 of all speed, no increasing stage (at most 2731
    // tasks) gives it more than 16, so each takes it 64 s.
    let clusters = crss_stages("tiny-cluster", &[]);
    for stage in 1..=5 {
        assert_eq!(clusters[3].y[stage], stage as f64 + 1.0);
        assert_close(clusters[3].x[stage], 64.0 * stage as f64, 0.01);
    }
    // The others need 8196 / 63.75 = 129 s for the increasing stages, and 64, 32, 16 and 8 s for the
    // next four. With a fifth more for transfers and idle nodes they are in stage 11 by 300 s, while
    // the slow cluster enters stage 6 at 320 s.
    for other in &clusters[..3] {
        let reached = other.x.iter().zip(&other.y).take_while(|(time, _)| **time <= 320.0).last();
        assert!(*reached.unwrap().1 >= 11.0, "{reached:?}");
    }
}

#[test]
fn figure_6_5_a_small_cluster_is_overrated_by_its_first_chunk() {
    // One task runs on one node, so every cluster first shows a rate near 1, whatever its size. The
    // cluster of one node thus gets a quarter of stage 2, 547 / 4 = 137 tasks, which take it 137 s.
    // The latency in its rate, and the others' next reports, move that by a few percent.
    let sizes = [21, 21, 21, 1].into_iter().enumerate();
    let sizes: Vec<_> = sizes.map(|(at, n)| format!("platform.clusters.{at}.nodes={n}")).collect();
    let clusters =
        crss_stages("small-cluster", &sizes.iter().map(String::as_str).collect::<Vec<_>>());
    assert_close(clusters[3].x[2] - clusters[3].x[1], 137.0, 0.05);
    assert!(*clusters[3].y.last().unwrap() <= 6.0, "it ends in the increasing phase");
}

#[test]
fn figure_6_13_crss_sw_ignores_the_gap() {
    let [slight, great] =
        ["load-sharing", "overrated-cluster"].map(|name| means(&preset(name, &[]), "ratio"));
    assert!(slight[0] < great[0] && slight[2] == great[2], "{slight:?} {great:?}");
}

#[test]
fn every_preset_finishes_without_a_warning() {
    for found in gridsched::presets().filter(|preset| preset.text.contains(r#""load-sharing""#)) {
        let report = preset(found.name, &[]);
        assert_eq!(report.warnings, [""; 0], "{}", found.name);
        assert!(means(&report, "ratio").iter().all(|&ratio| ratio >= 1.0), "{}", found.name);
    }
}
