//! Absurd sizes are refused before they cost anything. The caps make a lapse fail, not hang.

use gridsched_tests::Output;

use crate::{bash, with_plain};

fn capped(prepare: &str, arguments: &str) -> Output {
    let caps = "ulimit -v 1048576 -t 20";
    bash(with_plain(), &format!("{prepare}\n{caps}; $GRIDSCHED --threads 2 {arguments}"))
}

#[test]
fn counts_and_periods_have_limits() {
    for (preset, change) in [
        ("load-sharing", "platform.clusters.0.nodes=4000000000"),
        ("load-sharing", "platform.clusters.0.cores=4000000000"),
        ("load-sharing", "workload.tasks=4000000000000"),
        ("load-sharing", "runs=4000000000"),
        ("random-work", "workload.tasks=900000000"),
        ("failing-hosts", "platform.failures.0.mtbf=1ns"),
        ("workflow-large", "workflow.generate.tasks=4000000000"),
        ("replication", "workload.subtasks=4000000000"),
        ("replication", "policies.1.copies=4000000000"),
        ("deadline", "grid.domains=4000000000"),
        ("deadline", "grid.nodes=4000000000"),
        ("deadline", "jobs.count=4000000000"),
        ("deadline", "monitoring.period=1ns"),
        ("datagrid", "grid.sites.1.count=4000000000"),
        ("datagrid", "grid.sites.1.nodes=4000000000"),
        ("datagrid", "jobs.classes.0.mean_gap=1ms"),
        ("datagrid", "policies.4.period=0.001"),
    ] {
        let output = capped("", &format!("run {preset} --set {change}"));
        output.assert_refused(&["help"]);
        assert!(!output.stderr.contains("unknown"), "{}", output.stderr);
    }
}

#[test]
fn what_cannot_fit_in_memory_is_refused_with_an_estimate() {
    let levels = format!("dispatch.groups=[{}]", ["1"; 32].join(","));
    // These take over 1 GB, but would fit under a policy that does not supervise.
    let supervised =
        ["platform.clusters.0.cores=60000", "workload.tasks=12000000", "policies=finish-time"];
    for (preset, changes, things) in [
        ("s.toml", &["platform.clusters.0.nodes=200000", &levels][..], "6400002 front-ends"),
        ("s.toml", &["platform.clusters.0.cores=900000"], "3600000 workers"),
        ("s.toml", &supervised, "240000 workers"),
        ("s.toml", &["workload.tasks=50000000", "workload.estimate_error=1"], "50000000 tasks"),
        ("deadline", &["jobs.count=1", "jobs.tasks=10000000"], "10000000 tasks at once"),
        ("replication", &["workload.subtasks=200000"], "4000000 copies"),
        ("workflow-large", &["workflow.generate.tasks=1000000"], "1000000 tasks"),
    ] {
        let changes: String = changes.iter().map(|change| format!(" --set '{change}'")).collect();
        capped("", &format!("run {preset}{changes}")).assert_refused(&["GB of memory", things]);
    }
}

#[test]
fn jobs_that_pile_up_end_a_run_before_its_memory_does() {
    let jobs = "--set jobs.count=10000 --set jobs.tasks=1000 --set jobs.mean_gap=1ms";
    let run = format!("run deadline --set runs=1 --set policies=loth --set grid.domains=1 {jobs}");
    let output = bash(".", &format!("ulimit -v 400000 -t 60; $GRIDSCHED --threads 1 {run}"));
    assert!(output.code == Some(0) && output.stderr.contains("have piled up"), "{output:?}");
}

#[test]
fn a_long_name_is_not_repeated_for_millions_of_nodes() {
    let name = "--set platform.clusters.0.name=$(printf 'n%.0s' {1..9000})";
    capped("", &format!("run s.toml --set platform.clusters.0.nodes=3000000 {name}"))
        .assert_refused(&["name"]);
    let xml = "printf '<platform version=\"4.1\"><cluster id=\"c\" prefix=\"%9000s\" suffix=\"\" \
               radical=\"0-3000000\" speed=\"1f\" bw=\"1Bps\" lat=\"1s\"/></platform>' x > p.xml";
    capped(xml, "platform p.xml").assert_refused(&["name"]);
}

#[test]
fn files_have_limits_on_size_and_nesting() {
    let deep = |open: &str| format!("printf '{open}%.0s' {{1..100000}}");
    for (prepare, arguments, cause) in [
        ("truncate -s 2G big.toml".into(), "run big.toml", "at most 1 GiB"),
        ("head -c 20M /dev/zero | tr '\\0' '#' >> s.toml".into(), "run s.toml", "16 MiB"),
        (format!("(printf 'a = '; {}) >> s.toml", deep("[")), "run s.toml", "s.toml:6"),
        (format!("{} > p.xml", deep("<zone>")), "platform p.xml", "64"),
        (format!("(printf 'digraph'; {}) > w.dot", deep("{")), "plan w.dot --speeds 1", "w.dot:1"),
        (format!("{} > w.json", deep("{\"a\":")), "plan w.json --speeds 1", "w.json:1"),
    ] {
        capped(&prepare, arguments).assert_refused(&[cause]);
    }
}
