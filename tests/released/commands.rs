//! The command keeps the release's flags, JSON fields, CSV columns and scenario keys.

use std::collections::BTreeSet;

use gridsched::{Report, Source};
use gridsched_tests::Output;
use serde_json::Value;

/// What the released program accepted and printed.
fn released(part: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("0.1.0/commands.json")).unwrap()[part].take()
}

/// A temporary folder with the files that the commands name.
fn inputs() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let originals = concat!(env!("CARGO_MANIFEST_DIR"), "/released/0.1.0/inputs");
    for file in std::fs::read_dir(originals).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

fn run(folder: &tempfile::TempDir, command: &str) -> Output {
    let program = env!("CARGO_BIN_EXE_gridsched-under-test");
    Output::of_script(program, folder.path(), &format!("$GRIDSCHED {command}"))
}

/// The path and type of each value, as in `.results[].runs: number`.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    let leaf = |kind| BTreeSet::from([format!("{path}: {kind}")]);
    match value {
        Value::Object(keys) => {
            keys.iter().flat_map(|(key, it)| fields(it, &format!("{path}.{key}"))).collect()
        }
        Value::Array(items) => {
            items.iter().flat_map(|it| fields(it, &format!("{path}[]"))).collect()
        }
        Value::String(_) => leaf("string"),
        Value::Number(_) => leaf("number"),
        Value::Bool(_) => leaf("boolean"),
        Value::Null => leaf("null"),
    }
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
        assert_none_is_lost(&case["fields"], ", ", |field| now.contains(field), command);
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
