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
