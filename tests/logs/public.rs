//! Public logs of real runs. The facts come from a separate reading of their columns.

use gridsched_tests::{assert_close, data, gridsched};
use serde_json::Value;

use crate::{assert_says, number};

fn advice(log: &str) -> Value {
    gridsched!("advise", data("logs").join(log), "--json").json()
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn the_account_agrees_with_the_facts() {
    for (log, wall_s, phrases) in [
        (
            "nanoseq.csv",
            19_737.0,
            &[
                "92 tasks",
                "MINIMAP2_ALIGN` has the largest share, 63%",
                "one at a time, using 5.9 cores",
                "1.83 s outside",
                "For 1648 s, nothing ran",
            ][..],
        ),
        (
            "rangeland.csv.gz",
            24_817.0,
            &[
                "4420 tasks",
                "8 hosts",
                "6 cores and used 1.8",
                "36 GB",
                "up to 16 at once",
                "31% of the cores and 11% of the memory",
            ],
        ),
        ("rnaseq-1.csv.gz", 10_701.0, &["1269 tasks", "49% of the cores and 78% of the memory"]),
        ("rnaseq-2.csv.gz", 11_473.0, &["1269 tasks"]),
        (
            "montage.csv.gz",
            2004.0,
            &["198 tasks", "7% of the cores and 2% of the memory", "60.6 s outside"],
        ),
        (
            "chipseq-local.txt",
            2374.0,
            &[
                "17 of 275",
                "at most 2 at once",
                "COMPUTEMATRIX` has the largest share, 35%",
                "700 ms in the median",
            ],
        ),
        ("pytest-horovod.xml", 205.1, &["97 tests, 17 of them skipped"]),
        ("jest.xml.gz", 165.9, &["4239 tests", "655 s in all"]),
        ("surefire-reports", 78.2, &["40 tests", "86% went to starting"]),
        ("hypha.test_durations.gz", 706.6, &["1774 tests"]),
    ] {
        let advice = advice(log);
        assert_close(number(&advice["wall_s"]), wall_s, 1e-3);
        assert_says(&advice, phrases);
    }
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn a_trace_with_requests_is_replayed_and_one_without_is_not_trusted() {
    for (log, is_trusted) in [
        ("rangeland.csv.gz", true),
        ("rnaseq-1.csv.gz", true),
        ("rnaseq-2.csv.gz", true),
        ("nanoseq.csv", false),
    ] {
        assert_eq!(advice(log)["replay"]["trusted"], is_trusted, "{log}");
    }
    let [first, second] = ["rnaseq-1.csv.gz", "rnaseq-2.csv.gz"].map(|log| data("logs").join(log));
    assert_says(&gridsched!("advise", first, second, "--json").json(), &["spread of 7%"]);
}

#[test]
#[ignore = "needs GRIDSCHED_DATA"]
fn tasks_that_explain_little_of_a_run_are_not_blamed_for_it() {
    // Its tasks take 65 minutes in all, on 96 cores, and the run took 91 minutes.
    let run = data("runs").join("bwa/bwa-chameleon-medium-003.json");
    let advice = gridsched!("advise", run, "--json").json();
    assert_says(&advice, &["cannot tell where the rest went"]);
}
