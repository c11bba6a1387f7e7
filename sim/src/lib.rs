//! Simulates scheduling decisions on unequal, unreliable machines.

mod base;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod engine;
mod model;
mod platform;
mod scenario;
mod study;
#[allow(dead_code, reason = "load sharing and workflows are still to move onto it")]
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
pub use scenario::{
    Comparison, Difference, OwnPolicies, PolicyResult, Report, Scenario, kinds, presets,
};
pub use study::solve;
#[doc(hidden)]
pub use study::{reproduce, sweep};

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
