//! A Gantt chart that explains itself: named bars, a critical path, notes and small bar charts.

use std::io;

use svg::Node;
use svg::node::element::{Group, Title};

use super::Trace;
use super::svg::{HEADING, LABEL_HEIGHT, LEFT, LEGEND, WIDTH, draw, lane_height, rectangle};
use crate::Estimate;
use crate::base::drawing::{self, clipped, printable, text};

const CRITICAL: &str = "#d55e00";
const BAR: &str = "#0072b2";
/// The mean width of a letter at the chart's font size, with some to spare.
const LETTER: f64 = 6.0;
const LINE: f64 = 16.0;
const MOST_BARS: usize = 12;

#[derive(Default)]
pub(crate) struct Annotations<'a> {
    /// By span: what to write on it, and whether it is on the critical path.
    pub(crate) spans: Vec<(&'a str, bool)>,
    pub(crate) notes: Vec<String>,
    /// Each has a title, and named times.
    pub(crate) charts: Vec<(&'a str, Vec<(&'a str, f64)>)>,
}

pub(crate) fn write_annotated_svg(
    trace: &Trace,
    annotations: &Annotations,
    out: impl io::Write,
) -> io::Result<()> {
    let (mut drawing, mut top) = draw(std::slice::from_ref(trace));
    drawing.append(rectangle(LEFT + 90.0, 10.0, 12.0, 12.0, CRITICAL));
    drawing.append(text("critical path", LEFT + 106.0, 20.0));
    drawing.append(overlay(trace, &annotations.spans));
    for note in &annotations.notes {
        let letters: Vec<_> = note.chars().collect();
        for line in letters.chunks((WIDTH / LETTER) as usize) {
            top += LINE;
            drawing.append(text(&line.iter().collect::<String>(), LEFT, top).set("font-size", 11));
        }
    }
    let width = (LEFT + WIDTH) / annotations.charts.len() as f64;
    let mut bottom = top;
    for (place, (title, bars)) in annotations.charts.iter().enumerate() {
        let corner = format!("translate({} {})", LEFT + width * place as f64, top + 2.0 * LINE);
        drawing.append(bar_chart(title, bars, width - LEFT - 70.0).set("transform", corner));
        bottom = bottom.max(top + LINE * (3 + bars.len().min(MOST_BARS)) as f64);
    }
    drawing::write(drawing, [LEFT + WIDTH + 40.0, bottom], out)
}

/// Draws the critical spans again in their own colour, and names the spans that have room.
fn overlay(trace: &Trace, spans: &[(&str, bool)]) -> Group {
    let scale = if trace.end_s() > 0.0 { WIDTH / trace.end_s() } else { 0.0 };
    let height = lane_height(trace);
    let mut group =
        Group::new().set("transform", format!("translate({LEFT} {})", LEGEND + HEADING));
    let mut last_drawn = None;
    for (span, &(name, is_critical)) in trace.spans().zip(spans) {
        let (left, width) = (span.start_s * scale, (span.end_s - span.start_s) * scale);
        let top = f64::from(span.lane) * height;
        // A long path has many spans to a pixel.
        let pixels = Some((span.lane, left as u32, (left + width) as u32));
        if is_critical && std::mem::replace(&mut last_drawn, pixels) != pixels {
            let bar = rectangle(left, top, width.max(1.0), (height - 1.0).max(1.0), CRITICAL);
            let outlined =
                bar.set("stroke", "white").set("stroke-width", f64::from(width > 4.0) / 2.0);
            group.append(outlined.add(Title::new(printable(span.label))));
        }
        let room = (width / LETTER) as usize;
        if height >= LABEL_HEIGHT && room >= name.chars().count().clamp(1, 5) {
            let shown = if name.chars().count() > room { room - 1 } else { room };
            let label = text(&clipped(name, shown), left.round() + 2.0, top + height / 2.0 + 3.0);
            group.append(label.set("fill", "white").set("pointer-events", "none"));
        }
    }
    group
}

fn bar_chart(title: &str, bars: &[(&str, f64)], width: f64) -> Group {
    let longest = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
    let title = match bars.len() {
        count if count > MOST_BARS => format!("{title}: the first {MOST_BARS} of {count}"),
        _ => title.to_owned(),
    };
    let mut chart = Group::new().add(text(&title, 0.0, 0.0).set("font-weight", "bold"));
    for (place, &(name, seconds)) in bars.iter().take(MOST_BARS).enumerate() {
        let (baseline, length) = (LINE * (place + 1) as f64, (seconds / longest * width).round());
        chart.append(text(&clipped(name, 24), -6.0, baseline).set("text-anchor", "end"));
        chart.append(rectangle(0.0, baseline - 9.0, length, 11.0, BAR));
        chart.append(text(&format!("{} s", Estimate::new(&[seconds])), length + 4.0, baseline));
    }
    chart
}
