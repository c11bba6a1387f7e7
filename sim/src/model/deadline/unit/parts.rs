//! Registers the parts of the scheduling unit by name, and makes them for each run.

use gridsched_kernel::{Args, Param};

use super::{Database, Gauge, Monitor, Predictor, Scheduler, Watch};
use crate::Registry;
use crate::base::random::Streams;
use crate::model::registry::Maker;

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

pub(crate) type Factory<T> = Maker<Box<T>, Setup>;

/// Gives [`Registry`] a method for each part.
macro_rules! register {
    ($($(#[$doc:meta])* $method:ident: $part:ident;)*) => {$(
        impl Registry {
            $(#[$doc])*
            #[must_use]
            pub fn $method<T: $part + 'static>(
                self,
                name: &str,
                params: &[Param],
                make: impl Fn(&Args, &Setup) -> T + Send + Sync + 'static,
            ) -> Self {
                self.add_with(name, params, move |args, setup| Box::new(make(args, setup)) as Box<dyn $part>)
            }
        }
    )*};
}

register! {
    /// Adds a scheduler, to be listed in the `policies` of `kind = "deadline"`.
    scheduler: Scheduler;
    /// Adds a predictor, for the key `predictor` of `[monitoring]` or of a policy.
    predictor: Predictor;
    /// Adds a monitor, for the key `monitor` of `[monitoring]` or of a policy.
    monitor: Monitor;
    /// Adds a database, for the key `database` of `[monitoring]` or of a policy.
    database: Database;
}

/// Factories for the four parts that one policy uses.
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
