//! The example that runs a graph of real processes.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

fn example(folder: &Path, tasks: &str) -> Command {
    std::fs::write(folder.join("tasks.txt"), tasks).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_workflow-under-test"));
    command.args(["tasks.txt", "2"]).current_dir(folder);
    command
}

#[test]
fn the_result_survives_a_killed_process() {
    let folder = tempfile::tempdir().unwrap();
    let tasks = "a 1 : echo 6 > a
        b 1 a : [ $ATTEMPT = 0 ] && exec sleep 100; expr $(cat a) + 1 > b
        c 1 a : expr $(cat a) - 1 > c
        d 1 b c : expr $(cat b) '*' $(cat c) > d";
    let mut runner = example(folder.path(), tasks).stdout(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(runner.stdout.take().unwrap()).lines().map(Result::unwrap);
    let id = log.find_map(|line| Some(line.strip_prefix("started b as process ")?.to_owned()));
    let script = format!("kill -KILL {}", id.unwrap());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());

    let failures: Vec<_> = log.filter(|line| line.starts_with("failed")).collect();
    assert!(runner.wait().unwrap().success());
    assert_eq!(failures, ["failed b"]);
    assert_eq!(std::fs::read_to_string(folder.path().join("d")).unwrap(), "35\n");
}

#[test]
fn a_task_that_always_fails_ends_the_run_and_its_other_processes() {
    let folder = tempfile::tempdir().unwrap();
    let tasks = "slow 100 : exec sleep 100\nbad 1 : false\nafter 1 bad : touch after";
    let output = example(folder.path(), tasks).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && error.contains("`bad` used up its 10 attempts"), "{error}");
    assert!(!folder.path().join("after").exists());
}

#[test]
fn with_k_all_else_finishes() {
    let folder = tempfile::tempdir().unwrap();
    let tasks = "bad 9 : false\nafter 1 bad : touch after\na 1 : sleep 0.2\nb 1 a : touch b";
    std::fs::write(folder.path().join("tasks.txt"), tasks).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_workflow-under-test"));
    let output = command.args(["-k", "tasks.txt", "2"]).current_dir(&folder).output().unwrap();
    let log = String::from_utf8(output.stdout).unwrap();
    assert!(!output.status.success() && log.contains("gave up bad\ngave up after\n"), "{log}");
    assert!(folder.path().join("b").exists() && !folder.path().join("after").exists());
}

#[test]
fn a_run_that_finds_tasks_and_is_killed_goes_on_from_its_journal() {
    let folder = tempfile::tempdir().unwrap();
    // `split` finds four parts in a row, and has `sum` wait for the last. The third kills the
    // engine on its first attempt, and works on for a while.
    let script = r#"
        echo 'p1 1 : echo p1 >> ran'
        echo 'p2 1 p1 : echo p2 >> ran'
        echo 'p3 1 p2 : [ $ATTEMPT = 0 ] && kill -KILL $PPID && sleep 0.3; echo p3-$ATTEMPT >> ran'
        echo 'p4 1 p3 : echo p4 >> ran'
        echo 'sum < p4'"#;
    std::fs::write(folder.path().join("split.sh"), script).unwrap();
    let tasks = "split 1 : sh split.sh > $MORE; echo split >> ran\nsum 1 split : echo sum >> ran";
    let run = || example(folder.path(), tasks).arg("journal").stdout(Stdio::null()).status();
    assert_eq!(run().unwrap().code(), None);
    // As if the kill had come in the middle of a record.
    let journal = folder.path().join("journal");
    let text = std::fs::read_to_string(&journal).unwrap();
    std::fs::write(&journal, text + "+half 1 : false\nfinis").unwrap();

    assert!(run().unwrap().success() && run().unwrap().success());
    let ran = std::fs::read_to_string(folder.path().join("ran")).unwrap();
    assert_eq!(ran, "split\np1\np2\np3-0\np3-1\np4\nsum\n");
}
