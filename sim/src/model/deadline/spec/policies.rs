//! The entries of `policies`, and the table `[monitoring]` that they start from.

use std::sync::Arc;

use gridsched_kernel::deadline::registry;
use gridsched_kernel::forecast;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::formats::units::Seconds;
use crate::model::choice::{NoOptions, PolicyChoice};
use crate::model::deadline::Contender;
use crate::model::deadline::server::Sharing;
use crate::model::deadline::unit::{
    Factory, LastValue, Parts, PerGauge, Plugins, Predictor, Scheduler,
};
use crate::platform::SHORTEST_PERIOD_S;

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
    monitor: String,
    /// The resource database; a program can add its own to "ring".
    database: String,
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
    predictor: Option<Value>,
    monitor: Option<String>,
    database: Option<String>,
}

impl MonitoringSpec {
    pub(super) fn check(
        &self,
        document: &Document,
        choice: &PolicyChoice,
        plugins: &Plugins,
    ) -> Result<Contender, Diagnostic> {
        let (scheduler, options) = scheduler(document, choice, plugins)?;
        let path = |key: &str| match choice.params.contains_key(key) {
            true => format!("{}.{key}", choice.path),
            false => format!("monitoring.{key}"),
        };
        let period_s = options.period.unwrap_or(self.period).0;
        let is_named = options.predictor.is_some() || document.has("monitoring.predictor");
        let monitor = options.monitor.as_ref().unwrap_or(&self.monitor);
        let database = options.database.as_ref().unwrap_or(&self.database);
        let parts = Parts {
            scheduler,
            predictor: match is_named {
                true => predictor(document, path("predictor"), plugins)?,
                false => last_value(),
            },
            monitor: named(document, &path("monitor"), "monitor", monitor, &plugins.monitors)?,
            database: named(document, &path("database"), "database", database, &plugins.databases)?,
            period_s: document.within(&path("period"), period_s, SHORTEST_PERIOD_S..=1e15)?,
            history: document.within("monitoring.history", self.history, 1..=1_000_000)? as usize,
        };
        Ok(Contender { parts, sharing: options.discipline })
    }
}

fn find<T: ?Sized>(parts: &[(String, Factory<T>)], name: &str) -> Option<Factory<T>> {
    parts.iter().rfind(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, make)| make.clone())
}

fn names<T: ?Sized>(parts: &[(String, Factory<T>)]) -> impl Iterator<Item = &str> {
    parts.iter().map(|(name, _)| name.as_str())
}

fn unknown<'a>(
    document: &Document,
    path: &str,
    noun: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    document.error(path, format!("unknown {noun} `{name}`")).help(suggest(name, known))
}

fn named<T: ?Sized>(
    document: &Document,
    path: &str,
    noun: &str,
    name: &str,
    parts: &[(String, Factory<T>)],
) -> Result<Factory<T>, Diagnostic> {
    find(parts, name).ok_or_else(|| unknown(document, path, noun, name, names(parts)))
}

fn scheduler(
    document: &Document,
    choice: &PolicyChoice,
    plugins: &Plugins,
) -> Result<(Factory<dyn Scheduler>, Options), Diagnostic> {
    let correction_path = format!("{}.{CORRECTION}", choice.path);
    if let Some(make) = find(&plugins.schedulers, &choice.name) {
        let ((), options): (_, Options) = choice.build(document, &[], |_| Ok(()))?;
        if options.load_correction.is_some() {
            let message = format!("`{CORRECTION}` is for the built-in policies");
            return Err(document
                .error(&correction_path, message)
                .help("read `Offer::unseen` instead"));
        }
        return Ok((make, options));
    }
    let entry = registry::find(&choice.name).ok_or_else(|| {
        let known =
            registry::ENTRIES.iter().map(|entry| entry.name).chain(names(&plugins.schedulers));
        unknown(document, &format!("{}.name", choice.path), "policy", &choice.name, known)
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

fn last_value() -> Factory<dyn Predictor> {
    Arc::new(|_| Box::new(LastValue))
}

fn predictor(
    document: &Document,
    path: String,
    plugins: &Plugins,
) -> Result<Factory<dyn Predictor>, Diagnostic> {
    let choice = PolicyChoice::read(document, path)?;
    let simple = find(&plugins.predictors, &choice.name);
    if let Some(make) = simple.or_else(|| (choice.name == "last").then(last_value)) {
        return choice.build(document, &[], |_| Ok(make)).map(|(make, NoOptions {})| make);
    }
    let entry = forecast::registry::find(&choice.name).ok_or_else(|| {
        let known = forecast::registry::ENTRIES.iter().map(|entry| entry.name);
        let path = format!("{}.name", choice.path);
        unknown(document, &path, "predictor", &choice.name, known.chain(names(&plugins.predictors)))
    })?;
    let (forecaster, NoOptions {}) = choice.build(document, entry.params, |it| entry.build(it))?;
    Ok(Arc::new(move |_| Box::new(PerGauge::new(forecaster.clone()))))
}
