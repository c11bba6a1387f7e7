//! The scheduling unit of `kind = "deadline"`, whose four parts you can replace.
//!
//! A [`Monitor`] measures servers and links, a [`Database`] stores the measurements, a
//! [`Predictor`] turns them into forecasts, and a [`Scheduler`] places tasks by those. Register
//! your own by name in a [`Registry`](crate::Registry) or in [`Plugins`], and a scenario can name them beside the built-in ones.
//!
//! ```
//! use gridsched::deadline::{Offer, Plugins, Request, Scheduler};
//! use gridsched::{NoFiles, Source};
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
//! let plugins = Plugins::default().scheduler("slowest", |_| Slowest);
//! let report = plugins.load(&Source::new("one.toml", text), &[], &NoFiles)?.run(&|_, _| {});
//! assert_eq!(report.results[0].mean("response_s"), Some(4.0));
//! assert_eq!(report.results[1].mean("response_s"), Some(2.0));
//! # Ok::<(), gridsched::Diagnostic>(())
//! ```

mod database;
mod monitor;
mod plugins;
mod predictor;
mod watch;

pub use database::{Database, RingDatabase};
pub use gridsched_kernel::deadline::{Offer, Request, Scheduler};
pub use monitor::{ExactMonitor, Gauge, Monitor, Samples};
pub(super) use plugins::{Factory, Parts};
pub use plugins::{Plugins, Setup};
pub use predictor::{LastValue, PerGauge, Predictor};
pub(super) use watch::Watch;
