//! Files of each format version, as users have them. They are never edited or written anew.

use std::path::Path;

use gridsched_tests::{assert_close, gridsched};

use crate::{ROOT, succeeds};

#[test]
fn scenarios_of_version_1_give_the_values_in_their_comments() {
    for (kind, metric, want) in [
        ("load-sharing", "makespan_s", 15.0),
        ("workflow", "makespan_s", 6.5),
        ("replication", "completion_s", 25.0),
        ("deadline", "response_s", 7.5),
        ("datagrid", "response_s", 6.0),
    ] {
        let file = Path::new(ROOT).join(format!("tests/command/stored/v1/{kind}.toml"));
        let report = gridsched!("run", file, "--json").json();
        assert_close(report["results"][0]["metrics"][metric]["mean"].as_f64().unwrap(), want, 1e-9);
    }
}

#[test]
fn a_half_done_sweep_of_version_1_resumes() {
    let script = format!(
        "cp -r '{ROOT}'/tests/command/stored/v1/* . &&
         $GRIDSCHED sweep load-sharing.toml --vary workload.tasks=40,80 --out sweep 2>&1 &&
         grep makespan sweep/results.csv"
    );
    let printed = succeeds(tempfile::tempdir().unwrap(), &script);
    assert!(printed.starts_with("1 of 2 points were done before"), "{printed}");
    assert!(printed.contains(",makespan_s,15.0,") && printed.contains(",makespan_s,30.0,"));
}

#[test]
fn a_choice_may_be_written_as_a_table_as_in_version_1() {
    let run = |pattern: &str| {
        let set = format!("workload.pattern={pattern}");
        gridsched!("run", "classic-chunks", "--set", set, "--json").json()
    };
    assert_eq!(run("{ random = {} }"), run("random"));
    assert_eq!(run("{ increasing = [] }"), run("increasing"));
}
