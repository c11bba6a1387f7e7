//! The command keeps the flags, JSON fields and CSV columns that a release's manual showed, and
//! reads what a release wrote.

use std::collections::BTreeSet;

use gridsched::{Report, Source};
use gridsched_tests::{Output, assert_close};
use serde_json::Value;

/// What release 0.2.0 accepted and printed, as far as its manual or that of 0.1.0 showed it.
fn released(part: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("0.2.0/commands.json")).unwrap()[part].take()
}

/// A temporary folder with the files that the commands name.
fn inputs() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/released");
    let copied = shell(&folder, &format!("cp -r '{released}'/*/{{inputs,fitted}}/* ."));
    assert_eq!(copied.code, Some(0), "{}", copied.stderr);
    folder
}

fn shell(folder: &tempfile::TempDir, script: &str) -> Output {
    Output::of_script(env!("CARGO_BIN_EXE_gridsched-under-test"), folder.path(), script)
}

fn run(folder: &tempfile::TempDir, command: &str) -> Output {
    shell(folder, &format!("$GRIDSCHED {command}"))
}

/// The path of each value, as in `.results[].runs`.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    let mut paths: BTreeSet<_> = match value {
        Value::Object(keys) => {
            keys.iter().flat_map(|(key, it)| fields(it, &format!("{path}.{key}"))).collect()
        }
        Value::Array(items) => {
            items.iter().flat_map(|it| fields(it, &format!("{path}[]"))).collect()
        }
        _ => BTreeSet::new(),
    };
    paths.insert(path.to_owned());
    paths
}

#[track_caller]
fn assert_none_is_lost(list: &Value, separator: &str, is_kept: impl Fn(&str) -> bool, from: &str) {
    let lost: Vec<_> = list.as_str().unwrap().split(separator).filter(|it| !is_kept(it)).collect();
    assert!(lost.is_empty(), "`{from}` has lost {lost:?}");
}

#[test]
fn flags() {
    let folder = inputs();
    for (command, flags) in released("flags").as_object().unwrap() {
        let help = run(&folder, &format!("{command} -h")).stdout;
        let rows = help.lines().map(|line| line.trim_start().trim_start_matches("-h, "));
        let listed: BTreeSet<_> = rows.filter_map(|row| row.split(' ').next()).collect();
        assert_none_is_lost(flags, " ", |flag| listed.contains(flag), command);
    }
}

#[test]
fn json_fields_and_csv_columns() {
    let folder = inputs();
    for case in released("json").as_array().unwrap() {
        let command = case["command"].as_str().unwrap();
        let now = fields(&run(&folder, command).json(), "");
        assert_none_is_lost(&case["fields"], " ", |field| now.contains(field), command);
    }
    for case in released("csv").as_array().unwrap() {
        let command = case["command"].as_str().unwrap();
        let table = run(&folder, command).stdout;
        let header: Vec<_> = table.lines().next().unwrap().split(',').collect();
        assert_none_is_lost(&case["columns"], ",", |column| header.contains(&column), command);
    }
}

#[test]
fn scenario_keys_and_names() {
    let folder = inputs();
    for (kind, names) in released("schema").as_object().unwrap() {
        let schema = run(&folder, &format!("schema {kind}")).stdout;
        assert_none_is_lost(names, " ", |name| schema.contains(&format!("\"{name}\"")), kind);
    }
}

#[test]
fn a_stored_report_reads_back_whole() {
    let stored = include_str!("0.1.0/report.json");
    let report = Report::from_json(&Source::new("report.json", stored)).unwrap();
    let mut again: Value = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!(again.as_object_mut().unwrap().remove("comparison"), Some(Value::Null));
    assert_eq!(again, serde_json::from_str::<Value>(stored).unwrap());
}

/// The makespans are those of the logs in `inputs`, from first start to last end.
#[test]
fn scenarios_that_fit_wrote_still_replay_their_runs() {
    let folder = inputs();
    for (scenario, kind, recorded_s) in [
        ("job.toml", "load-sharing", 14.8),
        ("cores.toml", "workflow", 112.0),
        ("diamond.toml", "workflow", 70.0),
    ] {
        let report = run(&folder, &format!("run {scenario} --json")).json();
        assert_eq!(report["kind"], kind);
        let makespan_s = report["results"][0]["metrics"]["makespan_s"]["mean"].as_f64().unwrap();
        assert_close(makespan_s, recorded_s, 0.1);
    }
    let trace = run(&folder, "run rules.toml --trace t.csv >&2 && cat t.csv").stdout;
    assert_eq!(trace.matches(",compute,").count(), 9, "one span for each job:\n{trace}");
}
