//! Remedies: their text, their gain, and that they do the same work.

use std::collections::BTreeSet;

use gridsched_tests::{Output, assert_close};
use serde_json::{Value, json};

use crate::{advice_on, advice_on_text, assert_says, in_cases, number, text};

#[test]
fn new_requests_gain_what_is_worked_out_by_hand() {
    for (log, after_s, paste) in [
        (
            "nf-over-request.txt",
            610.0,
            "process {\n    withName: 'CALL' {\n        cpus = 1\n        memory = { 3.GB * task.attempt }\n    }\n}\n",
        ),
        (
            "nf-oom-retry.txt",
            1010.0,
            "process {\n    withName: 'SORT' {\n        memory = { 8.GB * task.attempt }\n    }\n}\n",
        ),
        ("sacct-over-request.txt", 3600.0, "#SBATCH --cpus-per-task=1\n#SBATCH --mem=3G\n"),
    ] {
        let advice = advice_on(log);
        let (best, gain) = (&advice["best"], 1.0 - after_s / number(&advice["wall_s"]));
        assert_eq!((&best["mean"], &best["paste"]), (&json!(after_s), &json!(paste)));
        assert_close(number(&best["gain"]), gain, 1e-9);
        assert!(
            number(&best["gain_range"][0]) < gain && gain <= number(&best["gain_range"][1]) + 1e-9
        );
        assert_eq!(in_cases(&format!("$GRIDSCHED advise {log} --paste")).stdout, paste);
    }
    // 8 jobs of an hour each give up 15 cores.
    assert_eq!(advice_on("sacct-over-request.txt")["best"]["core_hours_saved"], 120.0);
}

#[test]
fn the_range_covers_a_tool_that_is_slower_on_fewer_cores() {
    // It uses 2 of 8 cores. If that is 8 for a seventh of the time, it takes 10/7 as long on 2. Eight
    // at once then take two rounds, for the eight that there were.
    let advice = advice_on_text(
        &text("cases/advice/nf-over-request.txt").replace("100.0%\t2 GB", "200.0%\t2 GB"),
    );
    assert_eq!(
        (&advice["best"]["requests"][0]["cores"], &advice["best"]["mean"]),
        (&json!(2), &json!(1210.0))
    );
    assert!(
        number(&advice["best"]["gain_range"][0]) <= 1.0 - (10.0 + 1200.0 * 10.0 / 7.0) / 4810.0
    );
}

#[test]
fn the_range_covers_memory_above_the_peak_seen() {
    // Each host was seen with 3 GB in use. If that is all it has, fewer cores gain nothing.
    let advice = advice_on_text(&text("cases/advice/sacct-over-request.txt").replace("64G", "3G"));
    assert_eq!(advice["best"]["gain"], 0.0);
    assert_close(number(&advice["best"]["gain_range"][1]), 0.75, 1e-9);
    assert_says(&advice, &["the log cannot tell how much"]);
}

#[test]
fn under_a_cap_smaller_requests_save_core_hours_and_no_time() {
    let log = text("cases/advice/sacct-wandering.txt")
        .replace("AllocCPUS\n", "AllocCPUS|TotalCPU\n")
        .replace("|1\n", "|4|00:08:00\n");
    let advice = advice_on_text(&log);
    assert_eq!(
        (&advice["best"]["gain"], &advice["best"]["paste"]),
        (&json!(0.0), &json!("#SBATCH --cpus-per-task=1\n"))
    );
    assert!(number(&advice["best"]["core_hours_saved"]) > 45.0);
    assert_says(&advice, &["save no wall time", "core-hours"]);
}

#[test]
fn jobs_that_lose_cores_keep_their_memory_and_those_on_two_nodes_are_left_alone() {
    let log = |nodes: u32| {
        text("cases/advice/sacct-wandering.txt")
            .replace("AllocCPUS\n", "AllocCPUS|TotalCPU|ReqMem|NNodes\n")
            .replace("|1\n", &format!("|4|00:08:00|2Gc|{nodes}\n"))
    };
    let paste = |nodes| advice_on_text(&log(nodes))["best"]["paste"].to_string();
    assert!(paste(1).contains("--cpus-per-task=1\\n#SBATCH --mem=8G"), "{}", paste(1));
    assert!(!paste(2).contains("--cpus-per-task"), "{}", paste(2));
}

#[test]
fn limits_are_raised_with_no_promise() {
    for (log, line) in [
        ("sacct-timeout.txt", "#SBATCH --time=04:00:00\n"),
        ("sacct-throttle.txt", "#SBATCH --array=0-99%4\n"),
        ("../../recorded/slurm/throttled.sacct", "#SBATCH --array=0-11%4\n"),
    ] {
        let best = advice_on(log)["best"].take();
        assert!(
            best["paste"].as_str().unwrap().starts_with(line) && best["gain"].is_null(),
            "{best}"
        );
    }
}

#[test]
fn a_name_stays_text_in_a_config() {
    let advice =
        advice_on_text(&text("cases/advice/nf-over-request.txt").replace("CALL", "A.*'\\"));
    assert!(
        advice["best"]["paste"]
            .as_str()
            .unwrap()
            .contains(r"withName: 'A\\x{2e}\\x{2a}\\x{27}\\x{5c}' {")
    );
}

fn in_folder(folder: &tempfile::TempDir, script: &str) -> Output {
    Output::of_script(env!("CARGO_BIN_EXE_gridsched-under-test"), folder.path(), script)
}

#[test]
fn a_packed_array_does_each_index_once() {
    assert_says(&advice_on("sacct-busy-cluster.txt"), &["1 job of up to 960 s"]);
    for (log, last) in [("sacct-busy-cluster.txt", 7), ("../../recorded/slurm/short.sacct", 95)] {
        let (best, folder) = (advice_on(log)["best"].take(), tempfile::tempdir().unwrap());
        let (paste, size) = (best["paste"].as_str().unwrap(), &best["params"]["chunk"]);
        assert!(paste.contains(&format!("#SBATCH --array=0-{last}:{size}\n")), "{paste}");
        let script = format!(
            "#!/bin/bash\n{paste}echo $SLURM_ARRAY_TASK_ID\n[ $SLURM_ARRAY_TASK_ID != 1 ]\n"
        );
        std::fs::write(folder.path().join("job"), script).unwrap();
        let array = format!(
            "chmod +x job; for i in $(seq 0 {size} {last}); do SLURM_ARRAY_TASK_ID=$i ./job || echo failed $i >&2; done"
        );
        let output = in_folder(&folder, &array);
        assert_eq!(output.stdout, String::from_iter((0..=last).map(|index| format!("{index}\n"))));
        assert_eq!(output.stderr, "failed 0\n");
    }
}

/// Commands that a careless batch or order would break. The last is long.
const AWKWARD: &str = r#"parallel -0 -j2 --joblog 'a log' 'cd out; printf "%s|" {1} {2} > {#} # done' \
    ::: 'a b' "it's" '$HOME' '{}' $'tab\there' $'two\nlines' '"' '\' ::: 1 2 3 4 5 6"#;

#[test]
fn the_command_for_a_job_log_runs_every_job_again_with_the_same_output() {
    let folder = tempfile::tempdir().unwrap();
    let first = in_folder(&folder, &format!("mkdir out; {AWKWARD}; mv out first"));
    assert_eq!(first.code, Some(0), "{}", first.stderr);
    // The times are replaced, so that the advice does not depend on how busy this machine is.
    for (start, seconds, remedy) in
        [("0.02 * $1", "0.001", "-N"), ("int(($1 - 1) / 2)", "($1 == 48 ? 20 : 1)", "-k4,4nr")]
    {
        let script = format!(
            r#"perl -F'\t' -lane 'BEGIN {{ $, = "\t" }} @F[2, 3] = (1.7e9 + {}, {}) if $. > 1; print @F' 'a log' > 'the log' &&
            $GRIDSCHED advise 'the log' --paste > again.sh && cat again.sh &&
            mkdir out && sh again.sh && diff -r first out && rm -r out"#,
            start.replace("$1", "$F[0]"),
            seconds.replace("$1", "$F[0]")
        );
        let output = in_folder(&folder, &script);
        assert!(output.code == Some(0) && output.stdout.contains(remedy), "{output:?}");
    }
    assert_eq!(std::fs::read_dir(folder.path().join("first")).unwrap().count(), 48);
}

#[test]
fn a_batch_keeps_both_arguments_of_every_job() {
    let output = in_cases("$GRIDSCHED advise parallel-two-arguments.joblog --paste | sh");
    let log = text("cases/advice/parallel-two-arguments.joblog");
    let expected: BTreeSet<_> =
        log.lines().skip(1).map(|row| row.rsplit_once("echo ").unwrap().1).collect();
    assert_eq!((output.stdout.lines().count(), output.stdout.lines().collect()), (200, expected));
    assert_says(&advice_on("parallel-pipe.joblog"), &["--block"]);
}

fn shards(advice: &Value) -> Vec<Vec<String>> {
    serde_json::from_value(advice["order"].clone()).unwrap()
}

#[test]
fn shards_keep_a_costly_fixture_together_and_spread_what_has_none() {
    let classes = advice_on("junit-class-fixture.xml --workers 4");
    assert_eq!(classes["best"]["mean"], 60.0);
    assert_eq!(
        BTreeSet::from_iter(shards(&classes)),
        (0..4).map(|it| vec![format!("t/test_m{it}.py")]).collect()
    );
    assert_eq!(advice_on("junit-loadscope.xml")["best"]["mean"], 110.0);
    assert!(
        advice_on("surefire")["best"]["paste"]
            .as_str()
            .unwrap()
            .contains("mvn test -Dtest=x.ATest\n")
    );
}

#[test]
fn shards_name_each_test_once_as_pytest_does() {
    // What `pytest --collect-only -q` printed.
    let ids = text("recorded/pytest-fixtures.ids");
    for workers in [2, 3, 8] {
        let names =
            shards(&advice_on(&format!("../../recorded/pytest-fixtures.xml --workers {workers}")))
                .concat();
        let selects = |name: &str, id: &str| id == name || id.starts_with(&format!("{name}::"));
        let ids = || ids.lines().filter(|line| line.contains("::"));
        assert!(
            ids().all(|id| names.iter().filter(|name| selects(name, id)).count() == 1),
            "{names:?}"
        );
        assert!(names.iter().all(|name| ids().any(|id| selects(name, id))), "{names:?}");
    }
}

#[test]
fn a_snakemake_log_and_its_benchmarks_give_a_profile() {
    let run = "../../recorded/snakemake-run";
    let advice = advice_on(&format!("{run}/run.log {run}/benchmarks"));
    assert_eq!((&advice["wall_s"], &advice["replay"]["trusted"]), (&json!(21.0), &json!(true)));
    assert_says(&advice, &["21 tasks", "1 attempt had to be repeated"]);
    let paste = advice["best"]["paste"].as_str().unwrap();
    assert!(
        paste.starts_with(
            "set-threads:\n  align: 1\nset-resources:\n  align:\n    mem_mb: attempt * 500\n"
        ),
        "{paste}"
    );
    // The index, one round of `align` in place of three, two of `call`, and the merge: 2 + 4 + 4 + 1 s.
    assert_eq!(advice["best"]["mean"], 11.0);
}
