//! The sentences that open a report. Their numbers are worked out by hand.

use gridsched_tests::{preset, simulate};

use crate::{PLAIN, succeeds, with_plain};

#[track_caller]
fn assert_says(text: &str, set: &[&str], phrase: &str) {
    let summary = simulate(text, set).summary.join(" ");
    assert!(summary.contains(phrase), "no {phrase:?} in: {summary}");
}

#[test]
fn the_command_opens_with_the_winner_its_margin_and_its_limit() {
    // Chunks of 8 take two rounds, or 16 s, and one chunk takes 40 s.
    let policies = r#"policies=[{name="css", chunk=40}, "ss", {name="css", chunk=8}]"#;
    let script = format!("$GRIDSCHED run s.toml --set runs=2 --set '{policies}'");
    let printed = succeeds(with_plain(), &script);
    assert_eq!(
        printed.lines().take(2).collect::<Vec<_>>(),
        [
            "`ss` has the lowest makespan, 10 s (38% below `css chunk=8`, 75% below `css chunk=40`), \
             and beats every other with 95% confidence.",
            "It is limited by the total work on these workers, which alone takes 10 s."
        ]
    );
}

#[test]
fn load_sharing_names_the_highest_floor() {
    let halves = r#"policies=[{name="css", chunk=20}]"#;
    for (set, phrase) in [
        ("workload.tasks=2", "limited by the longest task, which alone takes 1 s."),
        ("dispatch.service_time=2", "the 80 s that handing out its chunks alone takes"),
        ("workload.arrivals={tasks=4, every=100}", "the tasks, which alone takes 900 s."),
        (halves, "has a makespan of 20 s. That is 2 times the 10 s that the total work"),
        (halves, "workers compute for 50% of the time."),
    ] {
        assert_says(PLAIN, &[r#"policies=["ss"]"#, set], phrase);
    }
}

#[test]
fn a_workflow_is_limited_by_its_path_or_by_its_hosts() {
    let text = r#"version = 1
        kind = "workflow"
        policies = ["heft"]
        platform.clusters = [{ nodes = 2 }]
        workflow.tasks = [{ id = "a", work = 6 }, { id = "b", work = 4 }]"#;
    assert_says(text, &[], "limited by the critical path, which alone takes 6 s.");
    let one_host = ["platform.clusters.0.nodes=1"];
    assert_says(text, &one_host, "the total work on these hosts, which alone takes 10 s.");
}

#[test]
fn replication_says_what_its_copies_cost() {
    let text = r#"version = 1
        kind = "replication"
        policies = [{ name = "replicas", copies = 2 }]
        platform.clusters = [{ speed = [1, 2] }]
        workload = { mean_work = 10, pattern = "fixed", deadline = 6 }"#;
    assert_says(text, &[], "the work on the fastest node, which alone takes 5 s.");
    assert_says(text, &[], "2 copies, with 5 s of wasted work, and is on time in 100% of runs.");
    assert_says(text, &["workload.give_up_after=1"], "No policy has a mean completion time");
}

#[test]
fn streams_of_jobs_name_their_winner_and_their_limit() {
    for (name, limit) in [("deadline", "of the servers' free speed"), ("datagrid", "fastest site")]
    {
        let report = simulate(preset(name), &["runs=1"]);
        let best = format!("`{}` has the lowest", report.comparison.unwrap().best);
        let summary = report.summary;
        assert!(summary[0].contains(&best) && summary[1].contains(limit), "{summary:?}");
    }
}
