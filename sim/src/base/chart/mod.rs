//! Curves that a run or a report carries, for any front end to draw.

mod compare;
mod scale;
mod svg;

pub(crate) use compare::{Cell, compare};
use serde::{Deserialize, Serialize};

pub(crate) use self::svg::write_svg;

/// Series that share two axes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Chart {
    /// What it shows.
    pub title: String,
    /// The horizontal axis, with its unit.
    pub x_label: String,
    /// The vertical axis, with its unit.
    pub y_label: String,
    /// How to join the points.
    pub style: Style,
    /// The curves.
    pub series: Vec<Series>,
    /// If there are any, `x` counts these names from 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<String>,
}

/// How the points of a series are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Style {
    /// Joined by straight lines.
    Lines,
    /// Each value holds until the next.
    Steps,
    /// Not joined.
    Points,
}

/// One curve, in order of `x`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// Horizontal values.
    pub x: Vec<f64>,
    /// Vertical values, one for each of `x`.
    pub y: Vec<f64>,
    /// If there are any, the half-width of the 95% confidence interval of each of `y`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ci95: Vec<f64>,
}

impl Chart {
    /// A chart with an empty series for each of `names`.
    pub(crate) fn new(
        title: &str,
        [x_label, y_label]: [&str; 2],
        style: Style,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let empty = |name| Series { name, x: vec![], y: vec![], ci95: vec![] };
        let series = names.into_iter().map(Into::into).map(empty).collect();
        let [title, x_label, y_label] = [title, x_label, y_label].map(str::to_owned);
        Self { title, x_label, y_label, style, series, categories: vec![] }
    }

    pub(crate) fn push(&mut self, series: usize, x: f64, y: f64) {
        self.series[series].x.push(x);
        self.series[series].y.push(y);
    }
}
