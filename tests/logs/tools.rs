//! The logs of particular tools.

use std::io::Write;
use std::process::{Command, Stdio};

use gridsched_tests::{assert_close, gridsched, load, mean};

use crate::{REPLAY, assert_reads, path, read, text};

#[test]
fn one_task_at_a_time_takes_as_long_as_worked_out_by_hand() {
    for (name, workers, tasks, makespan_s) in [
        ("nextflow-trace.txt", 2, 6.0, 3723.0),
        ("snakemake-benchmark.tsv", 2, 4.0, 61.25),
        ("parallel.joblog", 3, 6.0, 7.018),
    ] {
        let (nodes, log) =
            (format!("platform.clusters.0.nodes={workers}"), text(&format!("cases/{name}")));
        let report = load(REPLAY, &[&nodes], &[("log", &log)]).unwrap().run(&|_, _| {});
        assert_eq!(mean(&report, "tasks_done"), tasks);
        assert_close(mean(&report, "makespan_s"), makespan_s, 1e-12);
    }
}

#[test]
fn gnu_parallel_gives_its_jobs_in_the_order_of_the_input() {
    // One job exits with 3 and one is killed. Commands hold quotes, a tab and every separator.
    let notes = ["GNU parallel", "`JobRuntime`", "2 that did not succeed"];
    assert_reads(&text("recorded/parallel.joblog"), &[0.611, 0.21, 0.312, 0.418], &notes);
}

#[test]
fn a_raw_nextflow_trace_is_in_milliseconds_and_its_time_is_a_request() {
    let raw = "task_id,hash,name,status,exit,time,submit,duration,realtime\n\
        2,aa/01,sum,COMPLETED,0,3600000,1740819600100,9000,2500\n\
        1,aa/02,A (x),COMPLETED,0,3600000,1740819600100,9000,4000\n\
        3,aa/03,sum,FAILED,137,3600000,1740819600100,900,20\n";
    assert_reads(raw, &[4.0, 2.5], &["Nextflow", "`realtime`, in milliseconds"]);
    assert_reads("hash\tnative_id\tduration\naa/01\t7\t1m\n", &[60.0], &["wait in the queue"]);
}

#[test]
fn sacct_counts_no_step_twice_in_any_layout() {
    let times = [3000.0, 7830.0, 90_000.0, 1200.0];
    assert_reads(&text("cases/sacct.txt"), &times, &["10 for steps", "1 that did not succeed"]);
    assert_reads(&text("cases/sacct.txt").replace('\n', "|\n"), &times, &[]);
    assert_reads(&text("cases/sacct.txt").replace("Job", "Job "), &times, &[]);
    let columns = "       JobID    JobName  Partition    Elapsed      State ExitCode \n\
------------ ---------- ---------- ---------- ---------- -------- \n\
12345678_10      my job      short   00:10:00  COMPLETED      0:0 \n\
12345678_10+      batch              00:10:00  COMPLETED      0:0 \n\
12345678_10+     python              00:09:00  COMPLETED      0:0 \n\
12345678_11      émigré      short 1-00:00:01  COMPLETED      0:0 \n\
12345678_12         fit      short   00:00:05 OUT_OF_ME+    0:125 \n\
12345678_13         fit      short   00:00:05 CANCELLED+      0:0 \n\
12345678_[1+        fit      short   00:00:00    PENDING      0:0 \n";
    let notes = ["2 for steps", "1 for jobs that never started", "2 that did not succeed"];
    assert_reads(columns, &[600.0, 86_401.0], &notes);
    let fault = read("JobID|JobName|State\n1|a|COMPLETED\n", &[]).unwrap_err();
    assert!(fault.contains("--format=JobID"), "{fault}");

    // Three jobs of five end within 3 h, and 0.4^6 is the first power below 1%.
    let log = path("cases/sacct.txt");
    let answer = gridsched!("solve", "replicas", "--samples", log, "--deadline", "3h", "--json");
    assert_eq!(answer.json()["replicas"], 6);
}

fn replay(file: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridsched-under-test"));
    command.args(["run", "classic-chunks", "--json"]);
    for set in [
        "policies=['ss']",
        "platform={clusters=[{nodes=1}]}",
        &format!("workload={{file={file:?}}}"),
    ] {
        command.args(["--set", set]);
    }
    command
}

fn makespan(stdout: &[u8]) -> f64 {
    let report: serde_json::Value = serde_json::from_slice(stdout).unwrap();
    report["results"][0]["metrics"]["makespan_s"]["mean"].as_f64().unwrap()
}

#[test]
fn a_folder_of_snakemake_benchmarks_has_a_task_for_each_file() {
    // The jobs sleep 1 + (1 + 3 + 2) + 3 * 0.5 + 1 seconds. Each `sort` was measured twice.
    for folder in ["benchmarks", "extended"] {
        let output = replay(&path(&format!("recorded/snakemake/{folder}"))).output().unwrap();
        assert_close(makespan(&output.stdout), 9.5, 0.02);
    }
}

#[test]
fn a_log_may_be_gzipped_and_come_from_standard_input() {
    // What `printf '3\n4\n' | gzip -n` writes.
    let gzipped = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x33\xe6\x32\xe1\x02\0\x6c\x17\xb2\x95\x04\0\0\0";
    let mut child = replay("-").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(gzipped).unwrap();
    assert_eq!(makespan(&child.wait_with_output().unwrap().stdout), 7.0);
}

#[test]
fn junit_tests_are_tasks_and_can_be_planned_into_shards() {
    assert_reads(&text("recorded/pytest.xml"), &[0.308, 0.205, 0.105], &["2 that did not succeed"]);
    let plan = |name| gridsched!("plan", path(name), "--speeds", "1,1", "--json").json();
    assert_eq!(plan("cases/junit.xml")["makespan_s"], 60.0);
    // The failed and the skipped test need a shard too.
    assert_eq!(plan("recorded/pytest.xml")["tasks"].as_array().unwrap().len(), 5);
}

#[test]
fn swf_jobs_queue_at_a_server() {
    let scenario = r#"
        version = 1
        kind = "deadline"
        policies = ["loth"]
        platform = { lan = { latency = 0, bandwidth = 1 }, clusters = [{ nodes = 2 }] }
        jobs.file = "jobs.swf"
    "#;
    let run = |log: &str| load(scenario, &[], &[("jobs.swf", log)]).map(|it| it.run(&|_, _| {}));
    // The responses take 100, 90 + 50 and 30 s.
    let jobs = text("cases/jobs.swf");
    assert_eq!(mean(&run(&jobs).unwrap(), "response_s"), 90.0);
    let fault = run(&format!("{jobs}4 300 0\n")).unwrap_err().to_string();
    assert!(fault.starts_with("jobs.swf:6:1: a job in SWF is 18 numbers"), "{fault}");

    let job = |time, status| format!("4 300 0 {time} 1 -1 -1 1 60 -1 {status} 2 1 1 1 1 -1 -1\n");
    let more = [jobs, job(7, 0), job(-1, 5), job(8, 2)].concat();
    assert_reads(
        &more,
        &[100.0, 50.0, 30.0],
        &["1 with no run time", "1 for parts", "1 that did not"],
    );
}

#[test]
fn wfformat_gives_the_times_of_its_execution() {
    let run = r#"{"workflow": {"specification": {"tasks": [{"id": "a"}, {"id": "b"}]},
        "execution": {"tasks": [{"id": "b", "runtimeInSeconds": 2}, {"id": "a", "runtimeInSeconds": 5}]}}}"#;
    assert_reads(run, &[5.0, 2.0], &[]);
    assert_reads(&run.replace('\n', ""), &[5.0, 2.0], &[]);
}
