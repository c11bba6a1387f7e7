//! Simulates scheduling decisions on unequal, unreliable machines: how big a chunk to hand out,
//! where a workflow's tasks run, how many replicas to start, which server meets a deadline, and
//! where data should live.
//!
//! The decisions are made by [`kernel`], which a real scheduler can embed, so the code that you
//! simulate is the code that you ship. This crate adds the machines, the network and the failures.
//!
//! # Example
//!
//! One of two workers is three times as fast. Equal shares leave it idle; one task at a time does not.
//!
//! ```
//! use gridsched::{NoFiles, Scenario, Source};
//!
//! let text = r#"
//!     version = 1
//!     kind = "load-sharing"
//!     policies = ["static", "ss"]
//!     platform.clusters = [{ name = "lab", speed = [1, 3] }]
//!     workload.tasks = 120
//! "#;
//! let scenario = Scenario::load(&Source::new("lab.toml", text), &[], &NoFiles)?;
//! let report = scenario.run(&|_done, _total| {});
//! let makespans = report.results.iter().map(|it| it.mean("makespan_s").map(f64::round));
//! assert_eq!(makespans.collect::<Vec<_>>(), [Some(60.0), Some(30.0)]);
//!
//! let mut gantt = Vec::new();
//! gridsched::trace::write_svg(&[scenario.trace(1).expect("there are two")], &mut gantt)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | Check and run a scenario | [`Scenario`]; [`presets`] are the built-in ones, and [`kinds`] has their keys |
//! | Read the results | [`Report`], with an [`Estimate`] for each metric, and [`Chart`]s |
//! | See what ran where and when | [`trace`] |
//! | Compare a policy of your own | [`Registry`] |
//! | Fit a scenario to the log of a real run, and ask what to change | [`fit`], [`advise`] |
//! | Count replicas, without a simulation | [`solve`] |
//! | Read a workflow file | [`Workflow`] |
//! | Schedule real work | [`kernel`] |
//!
//! The library opens no file: you supply texts through [`Source`] and [`Files`]. Bad input gives a
//! [`Diagnostic`] with a place and a remedy, never a panic. The same scenario and seed give the same
//! bytes on any number of threads, natively and in a browser.
//!
//! # Features
//!
//! `parallel` spreads runs over all cores. `cli`, the default, adds that and the command `gridsched`.

mod base;
#[doc(hidden)]
pub mod bindings;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod engine;
mod model;
mod platform;
mod scenario;
mod study;
mod world;

pub use base::chart::{Chart, Series, Style};
pub use base::diagnostic::{Diagnostic, Place};
pub use base::estimate::Estimate;
pub use base::formats::workflow::Workflow;
pub use base::source::{Files, NoFiles, Source};
pub use base::trace;
pub use gridsched_kernel as kernel;
pub use model::Kind;
pub use model::choice::PolicyInfo;
pub use model::preset::Preset;
pub use model::registry::Registry;
pub use model::unit as deadline;
pub use scenario::{Comparison, Difference, PolicyResult, Report, Scenario, kinds, presets};
pub use study::{advise, fit, solve};
#[doc(hidden)]
pub use study::{open, reproduce, sweep};

/// Settings for a property test that tries the same `cases` every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
