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
