//! Charts as SVG, one below the other.

use std::io;

use svg::Node;
use svg::node::element::{Circle, Group, Line, Polygon, Polyline};

use super::scale::Scale;
use super::{Chart, Series, Style};
use crate::base::drawing::{self, clipped, text};

const LEFT: f64 = 76.0;
const WIDTH: f64 = 560.0;
const LEGEND: f64 = 270.0;
const TOP: f64 = 40.0;
const HEIGHT: f64 = 320.0;
const BOTTOM: f64 = 56.0;
const LEGEND_LINE: f64 = 17.0;
/// With more points than this, their marks would hide the curve.
const MOST_MARKS: usize = 40;

/// From the Okabe-Ito palette, which readers with colour blindness can tell apart.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES: [&str; 3] = ["none", "6 3", "2 3"];

pub(crate) fn write_svg(charts: &[Chart], out: impl io::Write) -> io::Result<()> {
    let (mut drawing, mut top) = (Group::new().set("font-size", 12), 0.0);
    for chart in charts {
        let panel = Panel::new(chart, charts);
        let slant = if panel.slants_names() { 80.0 } else { 0.0 };
        let place = format!("translate({LEFT} {})", top + TOP);
        drawing.append(panel.draw(HEIGHT + slant).set("transform", place));
        top += TOP + (HEIGHT + slant + BOTTOM).max(LEGEND_LINE * chart.series.len() as f64);
    }
    drawing::write(drawing, [LEFT + WIDTH + LEGEND, top], out)
}

struct Panel<'c> {
    chart: &'c Chart,
    x: Scale,
    y: Scale,
}

/// Each point's `x`, and the two ends of its confidence interval.
fn intervals(series: &Series) -> impl DoubleEndedIterator<Item = (f64, f64, f64)> {
    let points = series.x.iter().zip(&series.y).zip(&series.ci95);
    points.map(|((&x, y), half)| (x, y - half, y + half))
}

impl<'c> Panel<'c> {
    /// Charts of one quantity over time get the same scales, so that they can be compared.
    fn new(chart: &'c Chart, all: &[Chart]) -> Self {
        let is_alike = |other: &&Chart| {
            let has_same_axes =
                (&other.x_label, &other.y_label) == (&chart.x_label, &chart.y_label);
            std::ptr::eq(*other, chart) || has_same_axes && chart.x_label.starts_with("time (")
        };
        let series = || all.iter().filter(is_alike).flat_map(|other| &other.series);
        let x = match &chart.categories[..] {
            [] => Scale::numbers(series().flat_map(|s| &s.x).copied().collect()),
            names => Scale::categories(names),
        };
        let ends = series().flat_map(intervals).flat_map(|(_, low, high)| [low, high]);
        let y = series().flat_map(|series| &series.y).copied().chain(ends);
        Self { chart, x, y: Scale::numbers(y.collect()) }
    }

    fn slants_names(&self) -> bool {
        let room = WIDTH / self.x.ticks.len() as f64;
        self.x.ticks.iter().any(|(_, name)| 7.0 * name.chars().count() as f64 > room)
    }

    fn place(&self, x: f64, y: f64) -> (f64, f64) {
        let tenths = |pixels: f64| (pixels * 10.0).round() / 10.0;
        (tenths(self.x.share(x) * WIDTH), tenths((1.0 - self.y.share(y)) * HEIGHT))
    }

    fn draw(&self, axis_bottom: f64) -> Group {
        let Chart { title, x_label, y_label, series, .. } = self.chart;
        let title = text(&clipped(title, 100), 0.0, -14.0);
        let y_label = text(y_label, -HEIGHT / 2.0, 16.0 - LEFT).set("transform", "rotate(-90)");
        let mut panel = self
            .grid()
            .add(title.set("font-size", 14).set("font-weight", "bold"))
            .add(text(x_label, WIDTH / 2.0, axis_bottom + 40.0).set("text-anchor", "middle"))
            .add(y_label.set("text-anchor", "middle"));
        for (position, series) in series.iter().enumerate() {
            let y = LEGEND_LINE * position as f64 + 8.0;
            let colour = COLOURS[position % COLOURS.len()];
            let dashes = DASHES[position / COLOURS.len() % DASHES.len()];
            let curve =
                self.curve(position, series).add(line((WIDTH + 14.0, y), (WIDTH + 34.0, y)));
            let painted = curve.set("stroke", colour).set("fill", colour);
            panel.append(painted.set("stroke-width", 1.8).set("stroke-dasharray", dashes));
            panel.append(text(&clipped(&series.name, 34), WIDTH + 40.0, y + 4.0));
        }
        panel
    }

    fn grid(&self) -> Group {
        let mut grid = Group::new();
        for (value, name) in &self.y.ticks {
            let (_, y) = self.place(0.0, *value);
            grid.append(line((0.0, y), (WIDTH, y)).set("stroke", "#e4e4e4"));
            grid.append(text(name, -8.0, y + 4.0).set("text-anchor", "end"));
        }
        for (value, name) in &self.x.ticks {
            let ((x, _), y) = (self.place(*value, 0.0), HEIGHT + 18.0);
            grid.append(line((x, 0.0), (x, HEIGHT + 4.0)).set("stroke", "#e4e4e4"));
            let name = text(&clipped(name, 24), x, y);
            grid.append(if self.slants_names() {
                name.set("text-anchor", "end").set("transform", format!("rotate(-35 {x} {y})"))
            } else {
                name.set("text-anchor", "middle")
            });
        }
        grid.add(line((0.0, HEIGHT), (WIDTH, HEIGHT)).set("stroke", "#666"))
    }

    fn curve(&self, position: usize, series: &Series) -> Group {
        // Within a category the series stand side by side.
        let spread = if self.chart.categories.is_empty() { 0.0 } else { 0.5 };
        let shift = spread * ((position as f64 + 0.5) / self.chart.series.len() as f64 - 0.5);
        let points = series.x.iter().zip(&series.y).filter(|(x, y)| (*x + *y).is_finite());
        let mut points: Vec<_> = points.map(|(&x, &y)| self.place(x + shift, y)).collect();
        points.dedup();
        let mut curve = Group::new();
        match self.chart.style {
            Style::Points => {
                for (x, low, high) in intervals(series) {
                    curve.append(line(self.place(x + shift, low), self.place(x + shift, high)));
                }
            }
            Style::Steps => {
                let corners = points.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]);
                return curve.add(polyline(corners.chain(points.last().copied())));
            }
            Style::Lines => {
                if series.ci95.iter().any(|&half| half > 0.0) {
                    let upper = intervals(series).map(|(x, _, high)| self.place(x, high));
                    let lower = intervals(series).rev().map(|(x, low, _)| self.place(x, low));
                    let band = Polygon::new().set("points", coordinates(upper.chain(lower)));
                    curve.append(band.set("stroke", "none").set("fill-opacity", 0.18));
                }
                curve.append(polyline(points.iter().copied()));
            }
        }
        if self.chart.style == Style::Points || points.len() <= MOST_MARKS {
            let radius = if points.len() <= MOST_MARKS { 3.2 } else { 1.6 };
            for (x, y) in points {
                let mark = Circle::new().set("cx", x).set("cy", y);
                curve.append(mark.set("r", radius).set("stroke", "none"));
            }
        }
        curve
    }
}

fn line((x1, y1): (f64, f64), (x2, y2): (f64, f64)) -> Line {
    Line::new().set("x1", x1).set("y1", y1).set("x2", x2).set("y2", y2)
}

fn polyline(points: impl Iterator<Item = (f64, f64)>) -> Polyline {
    Polyline::new().set("points", coordinates(points)).set("fill", "none")
}

fn coordinates(points: impl Iterator<Item = (f64, f64)>) -> String {
    points.map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
}
