//! The simulator, against the laws, the paper's figures and runs small enough to work out.

use std::collections::BTreeMap;

use gridsched::trace::Activity;
use gridsched::{Report, Scenario, Source, presets};
use gridsched_tests::{assert_close, gridsched};

fn load(text: &str, overrides: &[&str]) -> Result<Scenario, String> {
    let overrides: Vec<_> = overrides.iter().map(|text| text.to_string()).collect();
    let files = [
        ("runs.csv", "seconds,finished\n1,yes\n2,no\n3,yes\n3,yes\n9,yes\n"),
        ("open.csv", "seconds,finished\n1,yes\n2,no\n"),
    ];
    let files = BTreeMap::from(files.map(|(name, text)| (name.to_owned(), text.to_owned())));
    Scenario::load(&Source::new("s.toml", text), &overrides, &files)
        .map_err(|fault| fault.to_string())
}

fn run(text: &str, overrides: &[&str]) -> Report {
    load(text, overrides).unwrap().run(&|_, _| {})
}

fn preset(name: &str, overrides: &[&str]) -> Report {
    run(presets().find(|preset| preset.name == name).unwrap().text, overrides)
}

fn means(report: &Report, metric: &str) -> Vec<f64> {
    report.results.iter().map(|result| result.mean(metric).unwrap()).collect()
}

/// Within two 95% half-widths, which is four standard errors.
#[track_caller]
fn assert_mean(report: &Report, policy: usize, metric: &str, want: f64) {
    let estimate = report.results[policy].metric(metric).unwrap();
    assert!(
        (estimate.mean.unwrap() - want).abs() <= 2.0 * estimate.ci95.unwrap(),
        "{estimate}, want {want}"
    );
}

/// By the Dvoretzky-Kiefer-Wolfowitz inequality, the curve of `n` runs strays further than
/// `sqrt(ln(2 / a) / 2n)` from the true one, anywhere, with chance at most `a`; here 1e-4.
fn band(runs: usize) -> f64 {
    (libm::log(2.0 / 1e-4) / (2.0 * runs as f64)).sqrt()
}

#[track_caller]
fn assert_predicted(report: &Report, policies: usize) {
    let series = &report.charts[0].series;
    for (policy, result) in report.results.iter().enumerate().take(policies) {
        let [simulated, predicted] = ["simulated", "predicted"].map(|kind| {
            let name = format!("{}, {kind}", result.label);
            &series.iter().find(|series| series.name == name).expect(&name).y
        });
        let gap = simulated.iter().zip(predicted).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(
            gap < band(result.runs) && simulated.last() > Some(&0.98),
            "{}: {gap}",
            result.label
        );
        assert_mean(report, policy, "completion_s", result.mean("predicted_completion_s").unwrap());
    }
}

#[test]
fn the_exact_law_fits_and_the_simple_one_does_not() {
    let report = preset("flaky-nodes", &["runs=40000"]);
    assert_predicted(&report, 2);
    assert_close(means(&report, "predicted_on_time")[0], 0.363_200_759, 1e-8);
    assert!(means(&report, "on_time")[0] - 0.329_679_954 > 2.0 * band(40_000));
}

#[test]
fn figure_3_four_copies_help_much_and_twenty_little_more() {
    let report = preset("replication", &[]);
    assert_predicted(&report, 3);
    let ninety = |at: usize| {
        let curve = &report.charts[0].series[2 * at];
        curve.x[curve.y.partition_point(|&done| done < 0.9)]
    };
    assert_close(ninety(0), 600.0, 0.08);
    assert!(ninety(1) < 200.0 && ninety(1) - ninety(2) < (ninety(0) - ninety(1)) / 3.0);
}

#[test]
fn figure_4_rescheduling_wins_on_like_nodes_that_fail_often() {
    let often = preset("reschedule-lab", &[]);
    assert_predicted(&often, 2);
    // A run takes 100 ln(1.1 / 0.9) / 0.2 s on one node, and each failure adds the penalty.
    assert_close(means(&often, "completion_s")[2], 100.3 * (1.0 + 2.0 / 50.0), 0.01);
    let [single, copies, moved, both] = means(&often, "completion_s")[..] else { panic!() };
    assert!(both < moved && moved < 0.9 * copies && copies < single);

    let seldom =
        means(&preset("reschedule-lab", &["platform.failures.0.mtbf=1000"]), "completion_s");
    assert_close(seldom[2], seldom[1], 0.1);
}

#[test]
fn figure_5_replication_wins_on_unlike_nodes() {
    for mtbf in ["platform.failures.0.mtbf=50", "platform.failures.0.mtbf=1000"] {
        let report = preset("reschedule-wide", &[mtbf]);
        assert_predicted(&report, 2);
        let completion = means(&report, "completion_s");
        assert!(2.5 * completion[1] < completion[2], "{completion:?}");
    }
}

#[test]
fn figure_6_n_out_of_m() {
    let report = preset("n-out-of-m", &[]);
    assert_predicted(&report, 5);
    for (policy, m) in [10, 15, 20, 30, 50].into_iter().enumerate() {
        let mean: f64 = (m - 9..=m).map(|i| 1.0 / f64::from(i)).sum();
        assert_mean(&report, policy, "completion_s", mean);
        assert_mean(&report, policy, "wasted_work", f64::from(m - 10) * mean);
        assert_mean(&report, policy, "estimate", 1.0);
    }
}

#[test]
fn the_first_results_are_biased_if_work_follows_the_sample() {
    let report = preset("first-results-bias", &[]);
    assert_mean(&report, 0, "estimate", 1.0);
    // The mean of the 10 least of 20 exponentials.
    assert_mean(&report, 1, "estimate", 1.0 - (11..=20).map(|i| 1.0 / f64::from(i)).sum::<f64>());
}

#[test]
fn delayed_and_measured_copies_follow_their_laws() {
    let report = preset("delayed-replicas", &[]);
    assert_predicted(&report, 4);
    let (on_time, wasted) = (means(&report, "on_time"), means(&report, "wasted_work"));
    assert!(on_time[0] < 0.92 && on_time[2] > 0.98 && wasted[2] < wasted[1] / 10.0);

    let policies = r#"policies=["single", {name="delayed", delay=0.75}]"#;
    let measured = run(
        TWO_NODES,
        &["workload={file='runs.csv'}", "platform.clusters.0.speed=2", policies, "runs=4000"],
    );
    assert_predicted(&measured, 2);
    // Kaplan-Meier gives 1 s a fifth, 3 s eight fifteenths and 9 s four fifteenths.
    assert_mean(&measured, 0, "completion_s", 4.2 / 2.0);
}

#[test]
fn the_winners_rerun_as_n_out_of_n_to_the_same_estimate() {
    let first = gridsched!("run", "n-out-of-m", "--set", "runs=3", "--json").json();
    let record = &first["results"][2]["details"][2];
    assert!(
        record["subtasks"].as_array().unwrap().iter().any(|subtask| subtask.as_u64() >= Some(10))
    );
    let rerun =
        format!("workload.rerun={{run={}, subtasks={}}}", record["run"], record["subtasks"]);
    let again = gridsched!("run", "n-out-of-m", "--set", "runs=1", "--set", rerun, "--json").json();
    for result in again["results"].as_array().unwrap() {
        assert_eq!(
            (&result["details"][0], result["metrics"]["copies"]["mean"].as_f64()),
            (record, Some(10.0))
        );
    }
}

const TWO_NODES: &str = r#"
    version = 1
    kind = "replication"
    policies = ["single"]
    platform.clusters = [{ name = "a", nodes = 2 }]
    workload = { mean_work = 10, pattern = "fixed" }
"#;

/// Node 0 is the only one up at the start, and is down from 7 s to 20 s. Node 1 is up from 1 s.
const OUTAGES: &str =
    r#"platform.outages=[{hosts=["a-0"], from=7, until=20}, {hosts=["a-1"], from=0, until=1}]"#;

#[test]
fn every_policy_on_a_set_outage() {
    for (policy, completion, wasted) in [
        (r#""single""#, 23.0, 0.0),
        (r#""replicas""#, 11.0, 7.0),
        (r#"{name="delayed", delay="4s"}"#, 14.0, 7.0),
        (r#"{name="delayed", delay="1min"}"#, 23.0, 0.0),
        (r#"{name="n-out-of-m", m=3}"#, 11.0, 7.0),
        (r#"{name="reschedule", penalty=2}"#, 12.0, 0.0),
        (r#"{name="reschedule", penalty=2, checkpoint=3}"#, 13.0, 1.0),
        (r#"{name="replicas-reschedule", penalty=2, checkpoint=3}"#, 11.0, 7.0),
    ] {
        let scenario = load(TWO_NODES, &[OUTAGES, &format!("policies=[{policy}]")]).unwrap();
        let report = scenario.run(&|_, _| {});
        assert_close(means(&report, "completion_s")[0], completion, 1e-12);
        assert_close(means(&report, "wasted_work")[0], wasted, 1e-12);

        let trace = scenario.trace(0).unwrap();
        let total = |kinds: &[Activity]| -> f64 {
            trace
                .spans()
                .filter(|span| kinds.contains(&span.activity))
                .map(|span| span.end_s - span.start_s)
                .sum()
        };
        assert_close(total(&[Activity::Compute]), 10.0, 1e-12);
        assert_close(total(&[Activity::Cancelled, Activity::Lost]), wasted, 1e-12);
    }
}

#[test]
fn subtasks_queue_when_nodes_are_scarce() {
    let report = run(TWO_NODES, &["workload.subtasks=5", r#"policies=["single", "replicas"]"#]);
    assert_eq!(means(&report, "completion_s"), [30.0, 30.0]);
    assert_eq!(means(&report, "copies"), [5.0, 6.0]);
    assert!(report.warnings[0].contains("too few nodes"));
}

#[test]
fn a_job_that_cannot_finish_is_late_and_has_no_completion_time() {
    let stuck = run(TWO_NODES, &["platform.outages=[{from=4}]"]);
    assert!(stuck.warnings.iter().any(|warning| warning.contains("never finishes")));
    for report in [stuck, run(TWO_NODES, &["workload.give_up_after=4"])] {
        assert_eq!(report.results[0].mean("completion_s"), None);
        assert_eq!([means(&report, "on_time"), means(&report, "wasted_work")], [[0.0], [4.0]]);
    }
}

#[test]
fn a_copy_that_outlasts_an_unfinished_longest_run_never_finishes() {
    let workload = "workload={file='open.csv', give_up_after=5}";
    let report = run(TWO_NODES, &[workload, r#"policies=["single", "replicas"]"#, "runs=1000"]);
    // Half of all copies take 1 s, and the others run until they are aborted.
    assert_eq!(means(&report, "predicted_on_time"), [0.5, 0.75]);
    assert_eq!(report.results[0].mean("predicted_completion_s"), None);
    assert_mean(&report, 1, "on_time", 0.75);
    assert_mean(&report, 0, "wasted_work", 2.5);
}

#[test]
fn the_terminal_shows_both_curves() {
    let output = gridsched!("run", "flaky-nodes", "--set", "runs=2000").stdout;
    assert!(output.contains("a  1 copy, simulated") && output.contains(".  predicted"), "{output}");
    // Where half are done, four copies are to the left of one, and each lies on its prediction.
    let rows: Vec<_> = output.lines().filter_map(|line| line.split_once('|')).collect();
    let (tick, _) = rows[10];
    let mean_column = |letter| {
        let columns = rows[5..16].iter().filter_map(|(_, row)| row.find(letter));
        columns.clone().sum::<usize>() / columns.count()
    };
    assert!(tick.trim() == "0.5" && 2 * mean_column('b') < mean_column('a'), "{output}");
    assert!(rows.iter().any(|(_, row)| row.contains(".a.")), "{output}");
}

#[test]
fn faults_are_named() {
    for (overrides, phrase) in [
        (
            &["workload.subtasks=4", r#"policies=[{name="n-out-of-m", m=3}]"#][..],
            "below the 4 results",
        ),
        (&[r#"policies=["replica"]"#], "did you mean `replicas`"),
        (&[r#"policies=[{name="replicas", copies=0}]"#], "`copies` cannot be 0"),
        (&[r#"policies=[{name="delayed", delay="3MB"}]"#], "not a unit for a time"),
        (
            &["workload.subtasks=1000000", r#"policies=[{name="replicas", copies=9}]"#],
            "the limit is",
        ),
        (&["workload.mean_work=0"], "must be positive"),
        (&["workload={file='runs.csv', mean_work=2}"], "takes the place of"),
        (&["workload={file='open.csv'}"], "longest run is unfinished"),
        (&["workload.rerun={subtasks=[1, 1]}"], "listed twice"),
    ] {
        let message = load(TWO_NODES, overrides).expect_err(phrase);
        assert!(message.contains(phrase), "{message}");
    }
}

#[test]
fn wasted_work_is_in_the_unit_of_the_workload() {
    let text = r#"version = 1
kind = "replication"
policies = ["replicas"]
platform.clusters = [{ name = "a", speed = [2e9, 1e9] }]
workload = { mean_work = 60, pattern = "fixed", reference_speed = 1e9 }
"#;
    // The fast copy wins at 30 s, when the other has done 30 of the 60.
    assert_eq!(means(&run(text, &[]), "wasted_work"), [30.0]);
}
