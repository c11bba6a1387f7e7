//! What is kept of a policy's runs: 8 bytes for each metric of each run.

use std::borrow::Cow;

use serde_json::Value;

use super::Outcome;
use crate::Estimate;

/// The runs of one policy, in order.
#[derive(Default)]
pub(crate) struct Runs {
    pub(crate) count: usize,
    pub(crate) columns: Vec<Column>,
    pub(crate) details: Vec<Value>,
    /// By run.
    pub(crate) for_charts: Vec<Vec<Option<f64>>>,
    /// The number and the warnings of the first run that has any.
    pub(crate) first_warned: Option<(usize, Vec<String>)>,
    /// How many runs have a warning.
    pub(crate) warned: usize,
    /// The sum of each unlisted number.
    unlisted: Vec<(&'static str, f64)>,
}

/// One metric over the runs.
pub(crate) struct Column {
    pub(crate) name: Cow<'static, str>,
    pub(crate) title: Cow<'static, str>,
    /// NaN where a run has no value.
    values: Vec<f64>,
    /// Whether a run that should have had a value has none, which leaves no mean.
    is_incomplete: bool,
}

impl Runs {
    pub(crate) fn add(&mut self, outcome: Outcome) {
        let Outcome { metrics, warnings, details, for_charts, unlisted } = outcome;
        for (position, metric) in metrics.into_iter().enumerate() {
            if self.count == 0 {
                let (name, title) = (metric.name, metric.title);
                self.columns.push(Column { name, title, values: Vec::new(), is_incomplete: false });
            }
            let column = &mut self.columns[position];
            column.values.push(metric.value.unwrap_or(f64::NAN));
            column.is_incomplete |= metric.value.is_none() && !metric.is_lacking;
        }
        if self.count == 0 {
            self.unlisted = unlisted;
        } else {
            self.unlisted.iter_mut().zip(unlisted).for_each(|(sum, more)| sum.1 += more.1);
        }
        self.details.extend(details);
        self.for_charts.extend((!for_charts.is_empty()).then_some(for_charts));
        if !warnings.is_empty() {
            self.first_warned.get_or_insert((self.count, warnings));
            self.warned += 1;
        }
        self.count += 1;
    }

    /// The mean of a metric or of an unlisted number.
    pub(crate) fn mean(&self, name: &str) -> Option<f64> {
        match self.unlisted.iter().find(|it| it.0 == name) {
            Some((_, sum)) => Some(sum / self.count as f64).filter(|mean| mean.is_finite()),
            None => self.columns.iter().find(|column| column.name == name)?.estimate().mean,
        }
    }

    /// Each run's value of the metric called `name`.
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = Option<f64>> {
        let column = self.columns.iter().find(|column| column.name == name);
        column.into_iter().flat_map(Column::values)
    }
}

impl Column {
    pub(crate) fn values(&self) -> impl Iterator<Item = Option<f64>> {
        self.values.iter().map(|&value| value.is_finite().then_some(value))
    }

    pub(crate) fn estimate(&self) -> Estimate {
        if self.is_incomplete {
            return Estimate::default();
        }
        Estimate::new(&self.values().flatten().collect::<Vec<_>>())
    }
}
