//! The entries of `policies`, and the table `[monitoring]` that they start from.

use std::sync::Arc;

use gridsched_kernel::deadline::registry;
use gridsched_kernel::forecast;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::base::document::Document;
use crate::base::formats::units::Seconds;
use crate::model::choice::{NoOptions, PolicyChoice};
use crate::model::deadline::Contender;
use crate::model::deadline::server::Sharing;
use crate::model::deadline::unit::{
    Database, ExactMonitor, Factory, LastValue, Monitor, Parts, PerGauge, Predictor, RingDatabase,
    Scheduler,
};
use crate::platform::SHORTEST_PERIOD_S;
use crate::{Diagnostic, Registry};

const CORRECTION: &str = "load_correction";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(super) struct MonitoringSpec {
    /// The time between samples of each server and link.
    period: Seconds,
    /// How many runs of equal samples the database keeps for each gauge.
    history: u32,
    /// "last", "mean", "window-mean", "median", "smoothing" or "adaptive"; or a table such as { name = "median", window = 21 }.
    predictor: Value,
    /// The monitor; a program can add its own to "exact".
    #[schemars(with = "String")]
    monitor: Value,
    /// The resource database; a program can add its own to "ring".
    #[schemars(with = "String")]
    database: Value,
}

impl Default for MonitoringSpec {
    fn default() -> Self {
        let (predictor, monitor, database) = ("last".into(), "exact".into(), "ring".into());
        Self { period: Seconds(10.0), history: 256, predictor, monitor, database }
    }
}

/// What a policy may say besides the kernel's parameters.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    load_correction: Option<Value>,
    discipline: Option<Sharing>,
    period: Option<Seconds>,
    #[serde(rename = "predictor")]
    _predictor: Option<Value>,
    #[serde(rename = "monitor")]
    _monitor: Option<Value>,
    #[serde(rename = "database")]
    _database: Option<Value>,
}

impl MonitoringSpec {
    pub(super) fn check(
        &self,
        document: &Document,
        choice: &PolicyChoice,
        own: &Registry,
    ) -> Result<Contender, Diagnostic> {
        let (scheduler, options) = scheduler(document, choice, own)?;
        let path = |key: &str| match choice.params.contains_key(key) {
            true => format!("{}.{key}", choice.path),
            false => format!("monitoring.{key}"),
        };
        let period_s = options.period.unwrap_or(self.period).0;
        let part = |key| Some(path(key)).filter(|path| document.has(path));
        let exact: Factory<dyn Monitor> = Arc::new(|it| Box::new(ExactMonitor::new(it.period_s)));
        let ring: Factory<dyn Database> = Arc::new(|it| Box::new(RingDatabase::new(it.history)));
        let parts = Parts {
            scheduler,
            predictor: predictor(document, part("predictor"), own)?,
            monitor: own_or(document, part("monitor"), own, ["monitor", "exact"], exact)?,
            database: own_or(document, part("database"), own, ["database", "ring"], ring)?,
            period_s: document.within(&path("period"), period_s, SHORTEST_PERIOD_S..=1e15)?,
            history: document.within("monitoring.history", self.history, 1..=1_000_000)? as usize,
        };
        Ok(Contender { parts, sharing: options.discipline })
    }
}

/// The caller's own part that is named at `path`, or the only built-in one.
fn own_or<T: ?Sized + 'static>(
    document: &Document,
    path: Option<String>,
    own: &Registry,
    [noun, name]: [&str; 2],
    built_in: Factory<T>,
) -> Result<Factory<T>, Diagnostic> {
    // A part of the caller's own hides the default too.
    let Some(path) = path else { return Ok(own.with_defaults(name).unwrap_or(built_in)) };
    let choice = PolicyChoice::read(document, path)?;
    let (make, NoOptions {}) = match own.choose(document, &choice)? {
        Some(chosen) => chosen,
        None if choice.name == name => choice.build(document, &[], |_| Ok(built_in))?,
        None => {
            return Err(choice.unknown_among(document, noun, own.names::<Box<T>>().chain([name])));
        }
    };
    Ok(make)
}

fn scheduler(
    document: &Document,
    choice: &PolicyChoice,
    own: &Registry,
) -> Result<(Factory<dyn Scheduler>, Options), Diagnostic> {
    let correction_path = format!("{}.{CORRECTION}", choice.path);
    if let Some((make, options)) = own.choose::<_, _, Options>(document, choice)? {
        if options.load_correction.is_some() {
            let message = format!("`{CORRECTION}` is for the built-in policies");
            return Err(document
                .error(&correction_path, message)
                .help("read `Offer::unseen` instead"));
        }
        return Ok((make, options));
    }
    let entry = registry::find(&choice.name).ok_or_else(|| {
        let known = registry::ENTRIES.iter().map(|entry| entry.name);
        choice.unknown_among(document, "policy", known.chain(own.names::<Box<dyn Scheduler>>()))
    })?;
    // The kernel takes the switch as a number, and a scenario may write it as `true` too.
    let numbers: Vec<_> = entry.params.iter().copied().filter(|it| it.name != CORRECTION).collect();
    let (mut policy, options): (_, Options) =
        choice.build(document, &numbers, |it| entry.build(it))?;
    policy.load_correction =
        match options.load_correction.as_ref().map(|it| (it.as_bool(), it.as_f64())) {
            None | Some((Some(false), _) | (_, Some(0.0))) => false,
            Some((Some(true), _) | (_, Some(1.0))) => true,
            Some(_) => {
                let message = format!("`{CORRECTION}` is a switch");
                return Err(document.error(&correction_path, message).help("write true or false"));
            }
        };
    Ok((Arc::new(move |_| Box::new(policy)), options))
}

fn predictor(
    document: &Document,
    path: Option<String>,
    own: &Registry,
) -> Result<Factory<dyn Predictor>, Diagnostic> {
    let Some(path) = path else { return Ok(Arc::new(|_| Box::new(LastValue))) };
    let choice = PolicyChoice::read(document, path)?;
    if let Some((make, NoOptions {})) = own.choose(document, &choice)? {
        return Ok(make);
    } else if choice.name == "last" {
        let ((), NoOptions {}) = choice.build(document, &[], |_| Ok(()))?;
        return predictor(document, None, own);
    }
    let entry = forecast::registry::find(&choice.name).ok_or_else(|| {
        let known = forecast::registry::ENTRIES.iter().map(|entry| entry.name);
        choice.unknown_among(document, "predictor", known.chain(own.names::<Box<dyn Predictor>>()))
    })?;
    let (forecaster, NoOptions {}) = choice.build(document, entry.params, |it| entry.build(it))?;
    Ok(Arc::new(move |_| Box::new(PerGauge::new(forecaster.clone()))))
}
