//! Gantt charts as SVG, one below the other on one time axis.

use std::io;

use svg::Node;
use svg::node::element::{Group, Line, Rectangle, Title};

use super::gantt::Index;
use super::{Activity, COLOURED_TYPES, Trace};
use crate::base::drawing::{self, clipped, printable, round_step, text};

pub(super) const LEFT: f64 = 170.0;
pub(super) const WIDTH: f64 = 1000.0;
pub(super) const HEADING: f64 = 30.0;
const AXIS: f64 = 26.0;
pub(super) const LEGEND: f64 = 30.0;
/// Lanes shrink to fit this height, down to a pixel each.
const PANEL: f64 = 480.0;
pub(super) const LABEL_HEIGHT: f64 = 11.0;
const LABEL_CHARACTERS: usize = 26;
/// With more bars than this, tooltips would be most of the file.
const MOST_TOOLTIPS: usize = 5000;

/// From the Okabe-Ito palette, which readers with colour blindness can tell apart.
const COLOURS: [(Activity, &str); 7] = [
    (Activity::Compute, "#0072b2"),
    (Activity::Transfer, "#e69f00"),
    (Activity::Overhead, "#009e73"),
    (Activity::Cancelled, "#cc79a7"),
    (Activity::Lost, "#d55e00"),
    (Activity::Down, "#c8c8c8"),
    (Activity::Waiting, "#dfe3e8"),
];
/// By hue, where work is coloured by type.
const TYPE_COLOURS: [&str; COLOURED_TYPES + 1] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#a8a020", "#6b7580"];
/// Every other chunk takes this, so that neighbours can be told apart.
const COMPUTE_ALTERNATE: &str = "#56b4e9";

/// Writes a Gantt chart of each trace.
///
/// # Errors
/// Those of `out`.
pub fn write_svg(traces: &[Trace], out: impl io::Write) -> io::Result<()> {
    let (drawing, height) = draw(traces);
    drawing::write(drawing, [LEFT + WIDTH + 40.0, height], out)
}

/// The charts, and their height.
pub(super) fn draw(traces: &[Trace]) -> (Group, f64) {
    let end_s = traces.iter().map(Trace::end_s).fold(0.0, f64::max);
    let end_s = if end_s > 0.0 { end_s } else { 1.0 };
    let mut drawing = legend(traces);
    let mut top = LEGEND;
    for trace in traces {
        let lanes = trace.lanes.len() as f64;
        let lane_height = lane_height(trace);
        let heading = text(&trace.label, 0.0, -8.0).set("font-size", 14).set("font-weight", "bold");
        let panel = Group::new()
            .set("transform", format!("translate({LEFT} {})", top + HEADING))
            .add(heading)
            .add(axis(end_s, lanes * lane_height))
            .add(labels(trace, lane_height))
            .add(bars(trace, end_s, lane_height));
        drawing.append(panel);
        top += HEADING + lanes * lane_height + AXIS;
    }
    (drawing, top)
}

pub(super) fn lane_height(trace: &Trace) -> f64 {
    (PANEL / trace.lanes.len() as f64).floor().clamp(1.0, 18.0)
}

pub(super) fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> Rectangle {
    let [x, y, width, height] = [x, y, width, height].map(|value| (value * 100.0).round() / 100.0);
    let placed = Rectangle::new().set("x", x).set("y", y);
    placed.set("width", width).set("height", height).set("fill", colour)
}

fn legend(traces: &[Trace]) -> Group {
    let occurs = |activity| traces.iter().flat_map(|t| &t.spans).any(|s| s.activity == activity);
    let types = traces.first().map_or(&[][..], |trace| &trace.types);
    let name =
        |hue: usize| if hue < COLOURED_TYPES { type_name(&types[hue]) } else { "others".into() };
    let of_types = (0..types.len()).zip(TYPE_COLOURS).map(|(hue, colour)| (name(hue), colour));
    let activities = COLOURS
        .iter()
        .filter(|&&(it, _)| occurs(it) && (it != Activity::Compute || types.is_empty()))
        .map(|&(activity, colour)| (activity.name().to_owned(), colour));
    let (mut legend, mut x) = (Group::new(), if types.is_empty() { LEFT } else { 10.0 });
    for (name, colour) in of_types.chain(activities) {
        legend.append(rectangle(x, 10.0, 12.0, 12.0, colour));
        legend.append(text(&name, x + 16.0, 20.0));
        x += f64::max(90.0, 26.0 + 7.0 * name.chars().count() as f64);
    }
    legend
}

/// The last part of a name such as `MAIN:ALIGN:BWA`, which tells it from the others.
fn type_name(name: &str) -> String {
    clipped(name.rsplit(':').next().unwrap_or(name), 17)
}

fn axis(end_s: f64, height: f64) -> Group {
    let (step, decimals) = round_step(end_s, 10.0);
    let mut axis = Group::new().set("text-anchor", "middle");
    for seconds in (0..=10).map(|tick| f64::from(tick) * step).take_while(|&at| at <= end_s) {
        let x = (seconds / end_s * WIDTH).round();
        let line = Line::new().set("x1", x).set("x2", x).set("y2", height + 4.0);
        axis.append(line.set("stroke", "#ddd"));
        axis.append(text(&format!("{seconds:.decimals$} s"), x, height + 15.0));
    }
    axis
}

/// Names every lane if there is room, else the first lane of each group.
fn labels(trace: &Trace, lane_height: f64) -> Group {
    let mut labels = Group::new().set("text-anchor", "end");
    let (mut free_from, mut group) = (0.0, None);
    for (position, lane) in trace.lanes.iter().enumerate() {
        let top = position as f64 * lane_height;
        let starts_group = group.replace(&lane.group) != Some(&lane.group);
        let name = if lane_height >= LABEL_HEIGHT { &lane.name } else { &lane.group };
        if lane_height >= LABEL_HEIGHT || (starts_group && top >= free_from) {
            let short = clipped(name, LABEL_CHARACTERS);
            labels.append(text(&short, -6.0, top + lane_height.max(LABEL_HEIGHT) / 2.0 + 3.0));
            free_from = top + LABEL_HEIGHT;
        }
    }
    labels
}

fn bars(trace: &Trace, end_s: f64, lane_height: f64) -> Group {
    let index = Index::new(trace);
    let row = |lane| index.row(lane..lane + 1, 0.0..end_s, WIDTH);
    let bars: Vec<_> = (0..trace.lanes.len() as u32).flat_map(row).collect();
    let full_height = if lane_height >= 4.0 { lane_height - 1.0 } else { lane_height };
    let mut group = Group::new();
    for lane in bars.chunk_by(|a, b| a.lane == b.lane) {
        for (place, bar) in lane.iter().enumerate() {
            let colour = match COLOURS.iter().find(|(activity, _)| *activity == bar.activity) {
                Some((Activity::Compute, _)) if !trace.types.is_empty() => {
                    TYPE_COLOURS[usize::from(bar.hue)]
                }
                Some((Activity::Compute, _)) if place % 2 == 1 && !bar.merged => COMPUTE_ALTERNATE,
                found => found.map_or("black", |(_, colour)| colour),
            };
            let is_transfer = bar.activity == Activity::Transfer;
            let height = if is_transfer { full_height / 3.0 } else { full_height };
            let (top, width) = (f64::from(bar.lane) * lane_height, bar.right - bar.left);
            let mut shape = rectangle(bar.left, top, width, height, colour);
            if !trace.types.is_empty() && !bar.merged && width > 3.0 && height > 3.0 {
                shape = shape.set("stroke", "white").set("stroke-width", 0.5);
            }
            if bar.opacity < 1.0 {
                shape.assign("fill-opacity", bar.opacity);
            }
            if !bar.merged && bars.len() <= MOST_TOOLTIPS {
                let span = trace.unpack(bar.span as usize);
                let (label, activity) = (printable(span.label), span.activity.name());
                let times = format!("{:.3} s to {:.3} s", span.start_s, span.end_s);
                shape.append(Title::new(format!("{label}: {activity}, {times}")));
            }
            group.append(shape);
        }
    }
    group
}
