//! Paired differences, every run's values, and the best point of a sweep.

use gridsched::{Report, Source};
use gridsched_tests::{assert_close, load, preset};
use serde_json::{Value, json};

use crate::{bash, succeeds, with_plain};

const RANDOM: &str = "$GRIDSCHED run s.toml --set workload.pattern=random --set runs=6";

#[test]
fn the_differences_follow_from_the_values_in_both_files() {
    let folder = with_plain();
    let csv = succeeds(&folder, &format!("{RANDOM} --values v.csv >&2 && cat v.csv"));
    let rows: Vec<Vec<_>> = csv.lines().map(|row| row.split(',').collect()).collect();
    assert_eq!(rows[0][..6], ["version", "policy", "label", "run", "makespan_s", "ratio"]);
    assert_eq!(rows[12][..4], ["1", "css", "css chunk=8", "5"]);
    let ratios: Vec<f64> = rows[1..].iter().map(|row| row[5].parse().unwrap()).collect();

    let report = succeeds(&folder, &format!("{RANDOM} --values v.json >&2 && cat v.json"));
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["results"][1]["values"]["ratio"], json!(ratios[6..]));

    let differences: Vec<_> = (0..6).map(|run| ratios[6 + run] - ratios[run]).collect();
    let mean = differences.iter().sum::<f64>() / 6.0;
    let variance = differences.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>() / 5.0;
    let (comparison, student) = (&report["comparison"], 2.5706);
    assert_eq!((&comparison["best"], &comparison["clear_winner"]), (&json!("ss"), &json!(true)));
    let [got_mean, got_ci95] = ["mean", "ci95"].map(|key| &comparison["differences"][1][key]);
    assert_close(got_mean.as_f64().unwrap(), mean, 1e-12);
    assert_close(got_ci95.as_f64().unwrap(), student * (variance / 6.0).sqrt(), 1e-4);
}

#[test]
fn the_table_says_whether_there_is_a_clear_winner() {
    let folder = with_plain();
    let twins = "--set 'policies=[\"ss\", {name=\"css\", chunk=1}]'";
    for (script, words) in [
        (RANDOM.to_owned(), "`css chunk=8`), and beats every other"),
        (format!("{RANDOM} {twins}"), "s, but ties with `css chunk=1`."),
        (format!("{RANDOM} --set runs=1"), "in this one run"),
    ] {
        let printed = succeeds(&folder, &script);
        assert!(printed.contains(words), "{printed}");
    }
    bash(&folder, &format!("{RANDOM} --values v.txt")).assert_refused(&[".csv or .json"]);
}

#[test]
fn a_sweep_names_its_best_point() {
    // On four cores, 40 tasks in chunks of 7, 5 and 3 take 14, 10 and 12 s, in 6, 8 and 14 chunks.
    let folder = with_plain();
    let sweep = "$GRIDSCHED sweep s.toml --set policies=[{name=\\\"css\\\"}] --set runs=2 \
                 --vary policies.0.chunk=7,5,3 --out o";
    let printed = succeeds(&folder, sweep);
    assert!(printed.contains("with policies.0.chunk=5` has the lowest ratio"), "{printed}");
    let best = &bash(&folder, "$GRIDSCHED merge o --minimize assignments --json").json()["best"];
    assert_eq!((&best["set"], &best["mean"]), (&json!(["policies.0.chunk=7"]), &json!(6.0)));
    bash(&folder, "$GRIDSCHED merge o --minimize makespan").assert_refused(&["`makespan_s`"]);
}

#[test]
fn a_report_of_each_kind_reads_back_whole() {
    for name in ["failing-hosts", "workflow", "n-out-of-m", "deadline", "datagrid"] {
        let report = load(preset(name), &["runs=2"], &[]).unwrap().run_with_values(&|_, _| {});
        assert!(
            Report::from_json(&Source::new("r.json", report.to_json())) == Ok(report),
            "{name}"
        );
    }
    let later = Report::from_json(&Source::new("r.json", r#"{"version": 2}"#)).unwrap_err();
    assert!(later.message.contains("version 2 needs a newer gridsched"), "{later}");
}
