//! The scheduling unit of `kind = "deadline"`, whose four parts you can replace.
//!
//! A [`Monitor`] measures servers and links, a [`Database`] stores the measurements, a
//! [`Predictor`] turns them into forecasts, and a [`Scheduler`] places tasks by those. Register
//! your own by name in a [`Registry`](crate::Registry), and a scenario can name them beside the
//! built-in ones.
//!
//! ```
//! use gridsched::deadline::{Offer, Request, Scheduler};
//! use gridsched::{NoFiles, Registry, Source};
//!
//! struct Slowest;
//!
//! impl Scheduler for Slowest {
//!     fn select(&mut self, _: &Request, offers: &[Offer]) -> u32 {
//!         offers.iter().min_by(|a, b| a.speed.total_cmp(&b.speed)).map_or(0, |it| it.server)
//!     }
//! }
//!
//! let text = r#"
//!     version = 1
//!     kind = "deadline"
//!     policies = ["slowest", "loth"]
//!     platform.clusters = [{ name = "a", speed = [1, 2, 4] }]
//!     platform.lan = { bandwidth = "1Gb/s" }
//!     jobs = { count = 1, work = 8 }
//! "#;
//! let registry = Registry::new().scheduler("slowest", &[], |_, _| Slowest);
//! let report = registry.load(&Source::new("one.toml", text), &[], &NoFiles)?.run(&|_, _| {});
//! assert_eq!(report.results[0].mean("response_s"), Some(4.0));
//! assert_eq!(report.results[1].mean("response_s"), Some(2.0));
//! # Ok::<(), gridsched::Diagnostic>(())
//! ```

mod database;
mod monitor;
mod parts;
mod predictor;
mod watch;

pub use database::Database;
pub(super) use database::RingDatabase;
pub use gridsched_kernel::deadline::{Offer, Request, Scheduler};
pub(super) use monitor::ExactMonitor;
pub use monitor::{Gauge, Monitor, Samples};
pub use parts::Setup;
pub(super) use parts::{Factory, Parts};
pub use predictor::Predictor;
pub(super) use predictor::{LastValue, PerGauge};
pub(super) use watch::Watch;
