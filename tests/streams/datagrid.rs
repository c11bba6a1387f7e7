//! Data grid scenarios, against the slides' queueing figures and hand calculations.

use gridsched::Report;
use gridsched_tests::{assert_close, load, mean, means, preset, simulate};

const HOUR: f64 = 3600.0;

/// A slow site with the only file, and a fast one that the file takes 10 s to reach. Disks take
/// 1 s to read it. Jobs come at 1,000 s and at 2,000 s.
pub(crate) const TWO_SITES: &str = r#"version = 1
kind = "datagrid"
policies = ["owner-computes", "greedy"]
grid.wan = "10MB/s"
grid.sites = [{ name = "slow", speed = 1 }, { name = "fast", speed = 4 }]
data = [{ name = "in", size = "100MB", files = 1 }, { name = "out", size = "200MB" }]
jobs.duration = 2500
jobs.classes = [{ name = "a", work = 100, mean_gap = 1000, arrivals = "regular", input = "in" }]
"#;

fn warns(report: &Report, phrase: &str) -> bool {
    report.warnings.iter().any(|warning| warning.contains(phrase))
}

#[test]
fn a_copy_is_made_once_and_kept() {
    let report = simulate(TWO_SITES, &[]);
    assert_eq!(means(&report, "response_s"), [101.0, (36.0 + 26.0) / 2.0]);
    assert_eq!(means(&report, "wan_bytes"), [0.0, 1e8]);
    assert_eq!(means(&report, "replicas"), [0.0, 1.0]);
}

#[test]
fn a_site_too_small_for_input_and_output_gets_no_copy() {
    let report = simulate(TWO_SITES, &["grid.sites.1.disk=250MB", "jobs.classes.0.output=out"]);
    assert_eq!(means(&report, "response_s"), [103.0, 103.0]);
}

#[test]
fn sole_copies_are_kept_and_the_overflow_is_reported() {
    let set = ["policies=owner-computes", "grid.sites.0.disk=400MB", "jobs.classes.0.output=out"];
    let report = simulate(TWO_SITES, &set);
    let found = ["disk_bytes", "overflow_bytes", "deletions"].map(|it| mean(&report, it));
    assert_eq!(found, [5e8, 1e8, 0.0]);
    assert!(warns(&report, "`slow` overflowed by 25.0%"), "{:?}", report.warnings);
}

#[test]
fn the_centre_meets_the_formula() {
    for (speed, hours) in [(1.8, 1.3372), (1.0, 3.2940)] {
        let report =
            simulate(preset("datagrid-central"), &[&format!("grid.sites.0.speed={speed}")]);
        assert_close(mean(&report, "formula_s"), hours * HOUR, 1e-4);
        assert_close(mean(&report, "response_s"), hours * HOUR, 0.03);
    }
}

#[test]
fn a_saturated_centre_has_no_mean() {
    let set = ["grid.sites.0.speed=0.45", "jobs.duration=1y", "runs=2"];
    let report = simulate(preset("datagrid-central"), &set);
    assert_eq!(report.results[0].mean("response_s"), None);
    assert!(warns(&report, "saturated") && warns(&report, "0.453318"), "{:?}", report.warnings);
}

#[test]
fn background_copies_beat_computing_at_the_owner() {
    let report = simulate(preset("datagrid"), &[]);
    let [_, owner, _, write, background] = means(&report, "response_s")[..] else { panic!() };
    assert!(owner >= 2.5 * background && owner > write, "{owner} {write} {background}");
    let [greedy, owner, read, write, background] = means(&report, "wan_bytes")[..] else {
        panic!()
    };
    assert!(owner == 0.0 && [write, greedy, read, background].is_sorted());
}

#[test]
fn small_disks_delete_spare_copies_instead_of_overflowing() {
    let report = simulate(preset("datagrid-small-disks"), &["runs=3"]);
    assert!(means(&report, "deletions").iter().all(|&count| count > 10.0));
    assert_eq!(means(&report, "overflow_bytes"), [0.0; 3]);
}

#[test]
fn faults_name_their_cause() {
    for (change, phrase) in [
        ("jobs.classes.0.input=inn", "`in`"),
        ("jobs.classes.0.input=out", "out"),
        ("jobs.classes.0.mean_gap=1us", "jobs"),
        ("grid.sites.1.name=slow", "slow"),
        ("data.0.site=nowhere", "nowhere"),
    ] {
        let fault = load(TWO_SITES, &[change], &[]).unwrap_err().to_string();
        assert!(fault.contains(phrase), "{fault}");
    }
}

/// Three jobs of about 4 s come together every 1,001 s, and the charts take a sample every 200 s.
#[test]
fn the_chart_of_load_keeps_peaks_that_fall_between_samples() {
    let class =
        |name| format!("{{name='{name}', work=1, mean_gap=1001, arrivals='regular', input='in'}}");
    let classes = format!("jobs.classes=[{}]", ["a", "b", "c"].map(class).join(","));
    let scenario = load(TWO_SITES, &[&classes, "jobs.duration=100000"], &[]).unwrap();
    let trace = scenario.trace(0).unwrap();
    let load = &trace.charts.iter().find(|chart| chart.title == "Load").unwrap().series[0];
    assert_eq!(load.y[4..7], [0.0, 3.0, 0.0]);
}

#[test]
fn no_response_is_below_the_least_run_time() {
    // Each job's 100 units take 25 s at the fast site.
    let slowdowns = |report: Report| -> Vec<f64> {
        report.charts[0].series.iter().flat_map(|series| series.y.clone()).collect()
    };
    assert_eq!(slowdowns(simulate(TWO_SITES, &[])), [101.0 / 25.0, 31.0 / 25.0]);
    for name in ["datagrid", "datagrid-central-vs-tiered"] {
        let slowdowns = slowdowns(simulate(preset(name), &["runs=2"]));
        assert!(!slowdowns.is_empty() && slowdowns.iter().all(|&it| it >= 1.0), "{slowdowns:?}");
    }
}
