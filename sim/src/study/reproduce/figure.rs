//! A figure, as the runs that it takes and what to plot of them.

use std::fmt::Display;

use serde::Serialize;

use super::Lab;
use crate::base::chart::{self, Cell};
use crate::{Chart, Report};

/// How to draw one of a paper's figures from a preset.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Figure {
    /// A name for its file, which no other figure of the paper has.
    pub name: String,
    /// What it shows.
    pub title: String,
    /// The preset that it runs.
    pub preset: &'static str,
    /// What changes from point to point.
    pub x_label: &'static str,
    /// The metric to plot, a curve for each policy. With none, the figure is the first chart in
    /// the report of its only point.
    pub metric: Option<&'static str>,
    /// A scenario for each place on the horizontal axis.
    pub points: Vec<Point>,
}

/// One scenario of a figure.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Point {
    /// Its place: a number, with or without a unit, or the name of a category.
    pub x: String,
    /// The overrides that make it from the preset.
    pub set: Vec<String>,
}

impl Figure {
    /// The first chart in the report of `preset`, until [`plot`](Self::plot) says otherwise.
    pub(super) fn new(name: impl Display, title: impl Display, preset: &'static str) -> Self {
        let points = vec![Point { x: preset.to_owned(), set: vec![] }];
        let (name, title) = (name.to_string(), title.to_string());
        Self { name, title, preset, x_label: "", metric: None, points }
    }

    /// Plots `metric` for each policy.
    pub(super) fn plot(self, metric: &'static str) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// Makes a point of each of `xs`, with the overrides that `set` gives for it.
    pub(super) fn against<X: Display>(
        self,
        x_label: &'static str,
        xs: impl IntoIterator<Item = X>,
        set: impl Fn(&X) -> Vec<String>,
    ) -> Self {
        let shared = &self.points[0].set;
        let point = |x: X| Point { x: x.to_string(), set: [shared.clone(), set(&x)].concat() };
        let points = xs.into_iter().map(point).collect();
        Self { x_label, points, ..self }
    }

    /// Adds an override to every point.
    pub(super) fn set(mut self, change: impl Display) -> Self {
        self.points.iter_mut().for_each(|point| point.set.push(change.to_string()));
        self
    }

    /// Runs its scenarios and plots them.
    pub fn chart(&self, lab: &Lab) -> Chart {
        let reports = lab.points(self);
        let Some(metric) = self.metric else {
            return Chart { title: self.title.clone(), ..reports[0].charts[0].clone() };
        };
        let labels = [self.x_label, reports[0].title(metric)];
        let columns = self.points.iter().zip(&reports);
        let columns = columns.map(|(point, report)| (point.x.as_str(), cells(report, metric)));
        chart::compare(&self.title, labels, &columns.collect::<Vec<_>>())
    }
}

fn cells<'r>(report: &'r Report, metric: &str) -> Vec<Cell<'r>> {
    let cell = |result: &'r crate::PolicyResult| Cell {
        policy: &result.policy,
        label: &result.label,
        estimate: result.metric(metric).unwrap_or_default(),
    };
    report.results.iter().map(cell).collect()
}
