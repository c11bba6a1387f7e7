//! What the test suites have in common.

pub mod chunk_cases;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use gridsched::{Diagnostic, Report, Scenario, Source};
use proptest::test_runner::{Config, RngSeed};

/// A file of third-party data. Mark a test that calls this with
/// `#[ignore = "needs GRIDSCHED_DATA"]`; `make test-data` runs those.
pub fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("GRIDSCHED_DATA").expect("GRIDSCHED_DATA is set")).join(path)
}

/// Settings for a property test that tries the same `cases` every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The text of a built-in scenario.
pub fn preset(name: &str) -> &'static str {
    gridsched::presets().find(|preset| preset.name == name).expect("the preset exists").text
}

/// Checks a scenario, given overrides and the names and texts of the files beside it.
pub fn load(text: &str, set: &[&str], files: &[(&str, &str)]) -> Result<Scenario, Diagnostic> {
    let set: Vec<_> = set.iter().map(|change| change.to_string()).collect();
    let files = files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned()));
    Scenario::load(&Source::new("s.toml", text), &set, &files.collect::<BTreeMap<_, _>>())
}

/// Runs a sound scenario that names no file.
#[track_caller]
pub fn simulate(text: &str, set: &[&str]) -> Report {
    load(text, set, &[]).unwrap().run(&|_, _| {})
}

/// Each policy's mean of a metric.
#[track_caller]
pub fn means(report: &Report, metric: &str) -> Vec<f64> {
    let means: Option<_> = report.results.iter().map(|result| result.mean(metric)).collect();
    means.unwrap_or_else(|| panic!("no mean of {metric}: {:?}", report.warnings))
}

/// The first policy's mean of a metric.
#[track_caller]
pub fn mean(report: &Report, metric: &str) -> f64 {
    means(report, metric)[0]
}

/// Asserts that `got` is within the fraction `tolerance` of `want`.
#[track_caller]
pub fn assert_close(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance * want.abs(), "got {got}, want {want}");
}

/// Runs the `gridsched` command with the given arguments, and gives its [`Output`].
#[macro_export]
macro_rules! gridsched {
    ($($argument:expr),* $(,)?) => {
        $crate::Output::of(env!("CARGO_BIN_EXE_gridsched-under-test"), &[$($argument.as_ref()),*])
    };
}

/// What a command printed, and how it ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// The exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Output {
    /// Runs `program` to its end.
    pub fn of(program: &str, arguments: &[&OsStr]) -> Self {
        let output = Command::new(program).args(arguments).output().expect("the program starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs a Bash script in `folder`, where `$GRIDSCHED` is `program`.
    pub fn of_script(program: &str, folder: &Path, script: &str) -> Self {
        let script = format!("set -o pipefail; export GRIDSCHED=$0; cd \"$1\" || exit; {script}");
        Self::of("bash", &["-c".as_ref(), script.as_ref(), program.as_ref(), folder.as_ref()])
    }

    /// Asserts success, and parses standard output.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        serde_json::from_str(&self.stdout).expect("the output is one JSON document")
    }

    /// Asserts that the input was refused with a message that holds all of `phrases`.
    #[track_caller]
    pub fn assert_refused(&self, phrases: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(2), ""), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
    }
}
