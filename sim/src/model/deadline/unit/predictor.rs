//! The part that turns measurements into forecasts.

use gridsched_kernel::forecast::Forecaster;

use super::{Database, Gauge};

/// Forecasts gauges from their history.
pub trait Predictor {
    /// The next value of `gauge`; asked whenever the monitor has measured it. `None` or NaN leaves
    /// the forecast as it was, and a value that the gauge cannot take counts as the nearest it can.
    fn predict(&mut self, gauge: Gauge, database: &dyn Database) -> Option<f64>;

    /// Whether more samples equal to the latest would leave the forecast as it is.
    fn is_steady(&self, _gauge: Gauge) -> bool {
        false
    }
}

/// Forecasts the latest sample.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LastValue;

impl Predictor for LastValue {
    fn predict(&mut self, gauge: Gauge, database: &dyn Database) -> Option<f64> {
        Some(database.get(gauge, 0)?.value)
    }

    fn is_steady(&self, _: Gauge) -> bool {
        true
    }
}

/// Gives each gauge its own copy of one of the kernel's forecasters.
#[derive(Debug, Clone)]
pub(crate) struct PerGauge<F> {
    fresh: F,
    gauges: Vec<Option<Box<Tracked<F>>>>,
}

#[derive(Debug, Clone)]
struct Tracked<F> {
    forecaster: F,
    next_sample: u64,
    first_value: Option<f64>,
    has_varied: bool,
}

impl<F> PerGauge<F> {
    /// Copies `forecaster`, which must forecast a constant series as that constant.
    pub(crate) fn new(forecaster: F) -> Self {
        Self { fresh: forecaster, gauges: Vec::new() }
    }
}

impl<F: Forecaster + Clone> Predictor for PerGauge<F> {
    fn predict(&mut self, gauge: Gauge, database: &dyn Database) -> Option<f64> {
        if self.gauges.len() <= gauge.index() {
            self.gauges.resize_with(gauge.index() + 1, || None);
        }
        let tracked = self.gauges[gauge.index()].get_or_insert_with(|| {
            let forecaster = self.fresh.clone();
            Box::new(Tracked { forecaster, next_sample: 0, first_value: None, has_varied: false })
        });
        let runs = (0..).map_while(|age| database.get(gauge, age));
        let unread = runs.take_while(|run| run.end() > tracked.next_sample).count();
        for run in (0..unread).rev().filter_map(|age| database.get(gauge, age)) {
            let count = run.end().saturating_sub(run.first.max(tracked.next_sample));
            // A monitor's NaN is a failed measurement: it is passed over.
            if tracked.forecaster.observe_run(run.value, count).is_ok() {
                tracked.has_varied |= *tracked.first_value.get_or_insert(run.value) != run.value;
            }
            tracked.next_sample = run.end();
        }
        tracked.forecaster.forecast()
    }

    fn is_steady(&self, gauge: Gauge) -> bool {
        matches!(self.gauges.get(gauge.index()), Some(Some(tracked)) if !tracked.has_varied)
    }
}
