//! The account of a log: its wall time, the cause of that, and what is not a cause.

use gridsched_tests::{assert_close, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{advice_on, advice_on_text, assert_says, number};

#[test]
fn the_wall_time_and_its_cause_are_those_worked_out_by_hand() {
    for (log, wall_s, kind, subject) in [
        ("nf-over-request.txt", 4810.0, "requests", json!("CALL")),
        ("sacct-over-request.txt", 14_400.0, "requests", json!("sim")),
        ("nf-oom-retry.txt", 1910.0, "retries", json!("SORT")),
        ("nf-straggler.txt", 7230.0, "straggler", json!("FETCH (s5)")),
        ("nf-queue-wait.txt", 7320.0, "queue", Value::Null),
        ("sacct-queue-wait.txt", 14_707.0, "queue", Value::Null),
        ("sacct-busy-cluster.txt", 7120.0, "queue", Value::Null),
        ("sacct-timeout.txt", 7200.0, "failures", json!("sim")),
        ("sacct-throttle.txt", 3004.0, "limit", Value::Null),
        ("parallel-all-failed.joblog", 6.02, "failures", Value::Null),
        ("parallel-delay.joblog", 20.3, "dispatch", Value::Null),
        ("junit-loadscope.xml", 180.0, "straggler", json!("t/test_big.py")),
        ("nf-order.txt", 910.0, "order", json!("LONG (x)")),
        ("nf-default-columns.txt", 4100.0, "work", json!("ALIGN")),
        ("nf-untagged.txt", 600.0, "work", json!("assemble")),
        ("sacct-three-days.txt", 180_000.0, "queue", Value::Null),
        ("parallel-resumed.joblog", 240.0, "work", Value::Null),
        ("parallel-killed.joblog", 600.0, "work", Value::Null),
        ("airflow-three-runs.csv", 1000.0, "work", Value::Null),
        ("snakemake.log", 300.0, "work", json!("a")),
    ] {
        let advice = advice_on(log);
        assert_close(number(&advice["wall_s"]), wall_s, 1e-3);
        assert_eq!(
            (&advice["causes"][0]["kind"], &advice["causes"][0]["subject"]),
            (&json!(kind), &subject),
            "{log}"
        );
    }
}

#[test]
fn the_answer_names_what_the_log_shows() {
    for (log, phrases) in [
        ("nf-over-request.txt", &["held 8 cores and used 1.0", "32 GB and used at most 2 GB"][..]),
        ("sacct-over-request.txt", &["6% of the cores"]),
        ("nf-oom-retry.txt", &["killed at 4 GB and passed at 8 GB"]),
        ("nf-queue-wait.txt", &["98% went to waiting in the queue"]),
        ("sacct-queue-wait.txt", &["98% went to waiting in the queue"]),
        ("sacct-timeout.txt", &["5 of 8 tasks hit the time limit", "10 h of the 15 h"]),
        ("sacct-throttle.txt", &["`%2`", "90 had not started"]),
        ("parallel-delay.joblog", &["`--delay 0.2`"]),
        (
            "nf-default-columns.txt",
            &["one at a time, using 7.9 cores", "1 s outside", "trace.fields"],
        ),
        ("nf-untagged.txt", &["more cores would gain nothing"]),
        ("nf-order.txt", &["no priorities", "`LONG (x)`", "maxForks"]),
        ("sacct-wandering.txt", &["No more than 4 ran at once"]),
        ("sacct-three-days.txt", &["last job was submitted 48.08 h"]),
        ("parallel-resumed.joblog", &["2 sittings"]),
        ("parallel-killed.joblog", &["3 jobs with no row"]),
        ("parallel-retries.joblog", &["attempts that have no row"]),
        ("airflow-three-runs.csv", &["The 3 runs"]),
        ("nf-all-cached.txt", &["All 7 tasks are cached"]),
    ] {
        assert_says(&advice_on(log), phrases);
    }
    assert_eq!(advice_on("parallel-all-failed.joblog")["sentences"][0], "All 12 tasks failed.");
}

#[test]
fn no_gain_is_invented() {
    for log in [
        "nf-default-columns.txt",
        "nf-untagged.txt",
        "nf-order.txt",
        "nf-straggler.txt",
        "nf-queue-wait.txt",
        "sacct-wandering.txt",
        "sacct-three-days.txt",
        "sacct-clock-change.txt",
        "sacct-queue-wait.txt",
        "parallel-resumed.joblog",
        "parallel-killed.joblog",
        "parallel-retries.joblog",
        "parallel-delay.joblog",
        "parallel-pipe.joblog",
        "parallel-all-failed.joblog",
        "airflow-three-runs.csv",
        "big-results.csv",
    ] {
        let advice = advice_on(log);
        assert_eq!(advice["best"], advice["alternatives"][0], "{log}");
        assert_eq!(
            (&advice["best"]["paste"], &advice["order"]),
            (&Value::Null, &json!([])),
            "{log}"
        );
    }
    assert_eq!(advice_on("nf-untagged.txt")["what_if"], json!([]));
}

#[test]
fn a_replay_that_lacks_something_is_not_trusted_even_if_its_total_matches() {
    for log in [
        "nf-default-columns.txt",
        "sacct-busy-cluster.txt",
        "parallel-killed.joblog",
        "parallel-retries.joblog",
    ] {
        let advice = advice_on(log);
        assert_eq!(
            (&advice["replay"]["trusted"], &advice["best"]["gain"]),
            (&json!(false), &Value::Null),
            "{log}"
        );
    }
    // `b` and `c` wait for `a`, which a table cannot say. They start too soon, and the end is the same.
    let advice = advice_on_text(
        "task,start,seconds\nlong,0,100\na,0,40\nb,40,1\nc,40,30\nd,40,30\ne,40,30\n",
    );
    assert!(number(&advice["replay"]["start_error"]) > 0.05, "{}", advice["replay"]);
    assert_eq!(advice["replay"]["trusted"], false);
}

#[test]
fn each_type_has_what_it_asked_for_beside_what_it_used() {
    let gib = 1024.0 * 1024.0 * 1024.0;
    let mut call = advice_on("nf-over-request.txt")["types"][0].take();
    assert_close(number(&call["share"].take()), 4800.0 / 4810.0, 1e-9);
    let expected = json!({
        "type": "CALL", "tasks": 16, "failed": 0, "share": null, "peak": 2, "median_s": 600.0, "longest_s": 600.0,
        "cores": 8.0, "used_cores": 1.0, "memory_bytes": 32.0 * gib, "used_memory_bytes": 2.0 * gib, "time_limit_s": null,
    });
    assert_eq!(call, expected);
    // A job's peak of memory is on the rows of its steps.
    let job = advice_on("../../recorded/slurm/over-request.sacct")["types"][0].take();
    assert_eq!((&job["cores"], &job["time_limit_s"]), (&json!(4.0), &json!(3600.0)));
    assert_close(number(&job["used_memory_bytes"]), 117_400.0 * 1024.0, 0.01);
}

#[test]
fn a_cap_on_one_process_is_found_beside_the_hosts() {
    // Six `QC` show that the host has room. `PULL` still runs two at a time.
    let row = |name: &str, start: u32| {
        format!("{name}\t{start}000\t{start}000\t{}000\t200000\t1\t1\n", start + 200)
    };
    let first = 1_700_000_000;
    let rows = (0..6)
        .map(|it| row(&format!("QC (q{it})"), first))
        .chain((0..8).map(|it| row(&format!("PULL (p{it})"), first + 200 * (it / 2))));
    let advice = advice_on_text(&format!(
        "name\tsubmit\tstart\tcomplete\trealtime\tcpus\thash\n{}",
        String::from_iter(rows)
    ));
    assert_eq!(
        (&advice["causes"][0]["kind"], &advice["replay"]["error"]),
        (&json!("limit"), &json!(0.0))
    );
    assert_says(&advice, &["No more than 2 of `PULL`", "maxForks"]);
}

/// The trace of a local run, in which a task is submitted when it starts. Times are in seconds.
fn trace(rows: &[(&str, u64, u64, u32, u32)]) -> String {
    let row = |&(name, start_s, seconds, attempt, exit): &(&str, u64, u64, u32, u32)| {
        format!(
            "{name}\t{0}000\t{0}000\t{seconds}000\t1\t{attempt}\t{exit}\t0\n",
            1_700_000_000 + start_s
        )
    };
    format!(
        "name\tsubmit\tstart\trealtime\tcpus\tattempt\texit\thash\trchar\n{}",
        String::from_iter(rows.iter().map(row))
    )
}

#[test]
fn the_parts_of_a_sample_lead_to_its_straggler() {
    let advice = advice_on_text(&trace(&[
        ("SPLIT (a)", 0, 100, 1, 0),
        ("SPLIT (b)", 0, 120, 1, 0),
        ("CALL (a_1)", 100, 100, 1, 0),
        ("CALL (a_2)", 100, 900, 1, 0),
        ("CALL (b_1)", 120, 100, 1, 0),
        ("CALL (b_2)", 120, 100, 1, 0),
        ("MERGE (b)", 220, 10, 1, 0),
        ("MERGE (a)", 1000, 10, 1, 0),
    ]));
    assert_eq!(
        (&advice["causes"][0]["subject"], &advice["replay"]["start_error"]),
        (&json!("CALL (a_2)"), &json!(0.0))
    );
}

#[test]
fn tasks_that_share_a_name_are_retried_one_each() {
    let rows = [
        ("A (s)", 0, 50, 1, 1),
        ("A (s)", 0, 50, 1, 1),
        ("A (s)", 50, 90, 1, 0),
        ("A (s)", 50, 90, 2, 0),
        ("A (s)", 50, 90, 2, 0),
    ];
    let advice = advice_on_text(&trace(&rows));
    assert_eq!(advice["types"][0]["tasks"], 3);
    assert_eq!(advice["sentences"][1], "2 attempts had to be repeated.");
}

proptest! {
    #![proptest_config(seeded(150))]

    /// Dates are in seconds from an origin, so that tasks often tie, overlap or take no time.
    #[test]
    fn the_parts_of_any_run_are_within_its_wall_time(
        rows in prop::collection::vec((0..3_u8, 0..3_u8, 0..400_u64, 0..100_u64, 0..200_u64, 1..4_u8, 0..2_u8, 0..6_u8), 1..14),
        is_nextflow: bool,
    ) {
        let mut log = match is_nextflow {
            true => "name\tsubmit\tstart\trealtime\tcpus\thostname\tstatus\t%cpu\n",
            false => "JobID|Submit|Start|Elapsed|AllocCPUS|NodeList|State|JobName\n",
        }.to_owned();
        for (id, &(kind, tag, submit_s, wait_s, seconds, cores, host, luck)) in rows.iter().enumerate() {
            let (submit_s, state) = (1_700_000_000 + submit_s, if luck == 0 { "FAILED" } else { "COMPLETED" });
            let start_s = submit_s + wait_s;
            log += &match is_nextflow {
                true => format!("P{kind} (s{tag})\t{submit_s}000\t{start_s}000\t{seconds}000\t{cores}\th{host}\t{state}\t90\n"),
                false => format!("7_{id}|{submit_s}|{start_s}|{seconds}|{cores}|h{host}|{state}|j{kind}\n"),
            };
        }
        let advice = advice_on_text(&log);
        let first_s = rows.iter().map(|row| row.2).min().unwrap();
        let wall_s = (rows.iter().map(|row| row.2 + row.3 + row.4).max().unwrap() - first_s) as f64;
        prop_assert_eq!(number(&advice["wall_s"]), wall_s);
        let causes = advice["causes"].as_array().unwrap();
        prop_assert!(!causes.is_empty() && causes.iter().map(|it| number(&it["seconds"])).sum::<f64>() <= wall_s + 1e-6, "{:?}", causes);
        prop_assert!(advice["replay"]["makespan_s"].is_number() && advice["fit"].is_object(), "{}", advice);
    }
}
