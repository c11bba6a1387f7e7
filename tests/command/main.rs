//! What concerns all kinds of scenario: sweeps, reproduction, limits, stored files and the manual.

mod comparison;
mod floors;
mod fuzz;
mod limits;
mod manual;
mod outputs;
mod reproduce;
mod routes;
mod shell;
mod simgrid;
mod stored;
mod summary;
mod sweep;
#[cfg(unix)]
mod transcripts;

use std::path::Path;

use gridsched_tests::Output;

const PROGRAM: &str = env!("CARGO_BIN_EXE_gridsched-under-test");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Equal tasks on four cores and a free network: under `ss`, n tasks take ⌈n/4⌉ seconds.
const PLAIN: &str = r#"version = 1
kind = "load-sharing"
policies = ["ss", { name = "css", chunk = 8 }]
platform = { lan = { latency = 0, bandwidth = "1Gb/s" }, clusters = [{ name = "a", nodes = 4 }] }
workload = { tasks = 40, bytes_per_task = 0 }
"#;

/// Runs a Bash script in `folder`, where `$GRIDSCHED` is the program.
fn bash(folder: impl AsRef<Path>, script: &str) -> Output {
    Output::of_script(PROGRAM, folder.as_ref(), script)
}

/// A temporary folder that holds [`PLAIN`] as `s.toml`.
fn with_plain() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.toml"), PLAIN).unwrap();
    folder
}

#[track_caller]
fn succeeds(folder: impl AsRef<Path>, script: &str) -> String {
    let output = bash(folder, script);
    assert_eq!(output.code, Some(0), "{script}\n{}{}", output.stdout, output.stderr);
    output.stdout
}
