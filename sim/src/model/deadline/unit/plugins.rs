//! Parts by name.

use std::fmt;
use std::sync::Arc;

use super::{Database, ExactMonitor, Gauge, Monitor, Predictor, RingDatabase, Scheduler, Watch};
use crate::base::random::Streams;
use crate::model::deadline::{KIND, spec};
use crate::{Diagnostic, Files, Scenario, Source};

/// What a part is told when it is made, which is once for each run.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Setup {
    /// A seed for the part's own random numbers. It is the same for all policies in a run.
    pub seed: u64,
    /// How many servers there are.
    pub servers: u32,
    /// The seconds between samples that the scenario asks for.
    pub period_s: f64,
    /// How many runs of samples the scenario asks to keep for each gauge.
    pub history: usize,
}

pub(crate) type Factory<T> = Arc<dyn Fn(&Setup) -> Box<T> + Send + Sync>;

/// Your own parts, by the names that scenarios call them. A name in lower case with hyphens works
/// best; letter case is ignored, and a later part hides an earlier or built-in one of its name.
pub struct Plugins {
    pub(crate) schedulers: Vec<(String, Factory<dyn Scheduler>)>,
    pub(crate) predictors: Vec<(String, Factory<dyn Predictor>)>,
    pub(crate) monitors: Vec<(String, Factory<dyn Monitor>)>,
    pub(crate) databases: Vec<(String, Factory<dyn Database>)>,
}

impl Default for Plugins {
    fn default() -> Self {
        Self { schedulers: vec![], predictors: vec![], monitors: vec![], databases: vec![] }
            .monitor("exact", |setup| ExactMonitor::new(setup.period_s))
            .database("ring", |setup| RingDatabase::new(setup.history))
    }
}

macro_rules! register {
    ($($(#[$doc:meta])* $method:ident: $part:ident in $list:ident;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method<T: $part + 'static>(
            mut self,
            name: &str,
            make: impl Fn(&Setup) -> T + Send + Sync + 'static,
        ) -> Self {
            self.$list.push((name.to_lowercase(), Arc::new(move |setup| Box::new(make(setup)))));
            self
        }
    )*};
}

impl Plugins {
    register! {
        /// Adds a scheduler, to be listed in `policies`.
        scheduler: Scheduler in schedulers;
        /// Adds a predictor, for the key `predictor` of `[monitoring]` or of a policy.
        predictor: Predictor in predictors;
        /// Adds a monitor, for the key `monitor` of `[monitoring]` or of a policy.
        monitor: Monitor in monitors;
        /// Adds a database, for the key `database` of `[monitoring]` or of a policy.
        database: Database in databases;
    }

    /// Like [`Scenario::load`], with these parts on offer to a scenario of kind `deadline`.
    ///
    /// # Errors
    /// The first fault in the scenario, or in a file that it names.
    pub fn load(
        &self,
        source: &Source,
        overrides: &[String],
        files: &dyn Files,
    ) -> Result<Scenario, Diagnostic> {
        Scenario::load_own(&KIND, source, overrides, files, |document, policies| {
            spec::check(document, policies, self)
        })
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugins").finish_non_exhaustive()
    }
}

/// The unit of one policy.
pub(crate) struct Parts {
    pub(crate) scheduler: Factory<dyn Scheduler>,
    pub(crate) predictor: Factory<dyn Predictor>,
    pub(crate) monitor: Factory<dyn Monitor>,
    pub(crate) database: Factory<dyn Database>,
    pub(crate) period_s: f64,
    pub(crate) history: usize,
}

impl Parts {
    /// Makes the parts for a run, given each gauge with its value at time 0.
    pub(crate) fn start(
        &self,
        streams: Streams,
        servers: usize,
        initial: &[(Gauge, f64)],
    ) -> (Box<dyn Scheduler>, Watch) {
        let mut seeds = streams.stream("scheduling unit", 0);
        let Self { period_s, history, .. } = *self;
        let mut setup =
            || Setup { seed: seeds.below(u64::MAX), servers: servers as u32, period_s, history };
        let (monitor, database) = ((self.monitor)(&setup()), (self.database)(&setup()));
        let watch = Watch::new(monitor, database, (self.predictor)(&setup()), servers, initial);
        ((self.scheduler)(&setup()), watch)
    }
}
