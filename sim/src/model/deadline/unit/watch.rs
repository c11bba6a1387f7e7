//! Runs a monitor, a database and a predictor, at a cost that follows changes and not time.

use gridsched_kernel::deadline::Unseen;

use super::{Database, Gauge, Monitor, Predictor, Samples};
use crate::platform::SHORTEST_PERIOD_S;

#[derive(Debug, Clone, Copy)]
struct Watched {
    gauge: Gauge,
    period_s: f64,
    truth: f64,
    forecast: f64,
    next_sample: u64,
    /// Whether the truth has changed since the latest sample.
    is_stale: bool,
    is_listed: bool,
}

pub(crate) struct Watch {
    monitor: Box<dyn Monitor>,
    database: Box<dyn Database>,
    predictor: Box<dyn Predictor>,
    /// By the gauges' indices.
    gauges: Vec<Watched>,
    /// The gauges whose forecast more samples could change.
    unsettled: Vec<Gauge>,
    /// For each server.
    pub(crate) unseen: Vec<Unseen>,
}

impl Watch {
    /// Takes the first sample of each gauge, given with its value at time 0.
    pub(super) fn new(
        monitor: Box<dyn Monitor>,
        database: Box<dyn Database>,
        predictor: Box<dyn Predictor>,
        servers: usize,
        initial: &[(Gauge, f64)],
    ) -> Self {
        let (gauges, unseen) = (Vec::new(), vec![Unseen::default(); servers]);
        let unsettled = initial.iter().map(|&(gauge, _)| gauge).collect();
        let mut watch = Self { monitor, database, predictor, gauges, unsettled, unseen };
        for &(gauge, truth) in initial {
            let watched = Watched {
                gauge,
                // Unlike `clamp`, `max` leaves no NaN.
                period_s: f64::min(watch.monitor.period_s(gauge).max(SHORTEST_PERIOD_S), f64::MAX),
                truth,
                forecast: truth,
                next_sample: 0,
                is_stale: true,
                is_listed: true,
            };
            watch.gauges.resize(watch.gauges.len().max(gauge.index() + 1), watched);
            watch.gauges[gauge.index()] = watched;
        }
        watch.refresh(0.0);
        watch
    }

    /// Samples that are due at `now_s` still see the old value.
    pub(crate) fn set(&mut self, now_s: f64, gauge: Gauge, truth: f64) {
        let watched = self.gauges.get(gauge.index());
        if watched.is_none_or(|watched| watched.gauge != gauge || watched.truth == truth) {
            return;
        }
        self.catch_up(now_s, gauge);
        let watched = &mut self.gauges[gauge.index()];
        (watched.truth, watched.is_stale) = (truth, true);
        if !std::mem::replace(&mut watched.is_listed, true) {
            self.unsettled.push(gauge);
        }
    }

    /// Brings all forecasts up to date.
    pub(crate) fn refresh(&mut self, now_s: f64) {
        let (mut unsettled, is_exact) =
            (std::mem::take(&mut self.unsettled), self.monitor.is_exact());
        unsettled.retain(|&gauge| {
            self.catch_up(now_s, gauge);
            let watched = &mut self.gauges[gauge.index()];
            watched.is_listed = watched.is_stale || !is_exact || !self.predictor.is_steady(gauge);
            watched.is_listed
        });
        self.unsettled = unsettled;
    }

    pub(crate) fn forecast(&self, gauge: Gauge) -> f64 {
        self.gauges[gauge.index()].forecast
    }

    pub(crate) fn truth(&self, gauge: Gauge) -> f64 {
        self.gauges[gauge.index()].truth
    }

    fn catch_up(&mut self, now_s: f64, gauge: Gauge) {
        let watched = &mut self.gauges[gauge.index()];
        let end = ((now_s / watched.period_s) as u64).saturating_add(1);
        if end <= watched.next_sample {
            return;
        }
        let first = std::mem::replace(&mut watched.next_sample, end);
        let due = Samples::new(first, end - first, watched.period_s, watched.truth);
        watched.is_stale = false;
        self.monitor.measure(gauge, due, &mut *self.database);
        if let Some(value) = self.predictor.predict(gauge, &*self.database).filter(|v| !v.is_nan())
        {
            let most = if matches!(gauge, Gauge::OutsideLoad(_)) { 1.0 } else { f64::MAX };
            watched.forecast = value.clamp(0.0, most);
        }
        if let Gauge::Jobs(server) = gauge {
            self.unseen[server as usize].sampled();
        }
    }
}
