//! The record of one run, served in the pieces that a chart needs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use gridsched::trace::gantt::Index;
use gridsched::trace::{Activity, Lane};
use gridsched::{Chart, trace};
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::js::to_js;

/// The first run of one policy.
#[wasm_bindgen]
pub struct Trace {
    record: trace::Trace,
    index: Index,
}

#[derive(Serialize, Tsify)]
#[tsify(rename = "TraceSummary")]
struct Summary<'t> {
    label: &'t str,
    lanes: &'t [Lane],
    end_s: f64,
    last_lane: Option<u32>,
    spans: usize,
    dropped_spans: u64,
    tasks: usize,
    activities: BTreeSet<Activity>,
    charts: &'t [Chart],
    types: &'t [String],
}

impl Trace {
    pub(crate) fn new(record: trace::Trace) -> Self {
        Self { index: Index::new(&record), record }
    }
}

#[wasm_bindgen]
impl Trace {
    /// All but the spans and the graph.
    #[wasm_bindgen(unchecked_return_type = "TraceSummary")]
    pub fn summary(&self) -> Result<JsValue, JsValue> {
        let trace = &self.record;
        let mut activities = BTreeSet::new();
        trace.spans().for_each(|span| _ = activities.insert(span.activity));
        let work = trace.spans().filter(|span| span.activity == Activity::Compute);
        let last = work.max_by(|a, b| a.end_s.total_cmp(&b.end_s));
        to_js(&Summary {
            label: &trace.label,
            lanes: &trace.lanes,
            end_s: trace.end_s(),
            last_lane: last.map(|span| span.lane),
            spans: trace.spans().len(),
            dropped_spans: trace.dropped_spans,
            tasks: trace.graph.as_ref().map_or(0, |graph| graph.tasks.len()),
            activities,
            charts: &trace.charts,
            types: &trace.types,
        })
    }

    /// The workflow that was run, or null.
    #[wasm_bindgen(unchecked_return_type = "TaskGraph | null")]
    pub fn graph(&self) -> Result<JsValue, JsValue> {
        to_js(&self.record.graph)
    }

    /// The span at `position`, or null.
    #[wasm_bindgen(unchecked_return_type = "Span | null")]
    pub fn span(&self, position: u32) -> Result<JsValue, JsValue> {
        to_js(&self.record.span(position as usize))
    }

    /// What to draw when the times `from` to `to` fill `width` pixels. Spans thinner than a pixel
    /// merge. A bar is five numbers: its lane's place in `lanes`; its activity (down, compute,
    /// overhead, cancelled, lost, transfer, waiting, from 0); its two edges; the position of its first span.
    pub fn bars(&self, lanes: &[u32], from: f64, to: f64, width: f64) -> Vec<f32> {
        let mut numbers = Vec::new();
        for (row, &lane) in lanes.iter().enumerate() {
            for bar in self.index.bars(lane..lane.saturating_add(1), from..to, width) {
                let (activity, span) = (f32::from(bar.activity as u8), bar.span as f32);
                numbers.extend([row as f32, activity, bar.left as f32, bar.right as f32, span]);
            }
        }
        numbers
    }

    /// What to paint, if each row stands for the lanes from one of `edges` up to the next. A bar is
    /// the numbers of `bars`, with its row first and -1 if it is no single span, then its opacity
    /// and the colour of its type.
    /// @internal
    pub fn rows(&self, edges: &[u32], from: f64, to: f64, width: f64) -> Vec<f32> {
        let mut numbers = Vec::new();
        for (row, lanes) in edges.windows(2).enumerate() {
            for bar in self.index.row(lanes[0]..lanes[1], from..to, width) {
                let span = if bar.merged { -1.0 } else { bar.span.into() };
                let activity = (bar.activity as u8).into();
                let all =
                    [row as f64, activity, bar.left, bar.right, span, bar.opacity, bar.hue.into()];
                numbers.extend(all.map(|number| number as f32));
            }
        }
        numbers
    }

    /// The label of the span at `position`.
    /// @internal
    pub fn label(&self, position: u32) -> Option<String> {
        self.record.span(position as usize).map(|span| span.label.to_owned())
    }

    /// The positions of the spans with this label.
    /// @internal
    pub fn labelled(&self, label: &str) -> Vec<u32> {
        (0..).zip(self.record.spans()).filter(|it| it.1.label == label).map(|it| it.0).collect()
    }

    /// The positions of up to `most` spans of work whose labels hold `part` in any letter case, the
    /// longest first.
    /// @internal
    pub fn longest(&self, part: &str, most: usize) -> Vec<u32> {
        let part = part.to_lowercase();
        let is_wanted = |span: &trace::Span| {
            matches!(span.activity, Activity::Compute | Activity::Lost | Activity::Cancelled)
                && (part.is_empty() || span.label.to_lowercase().contains(&part))
        };
        // The bits of lengths, which are not negative, sort as the lengths do.
        let mut kept = BTreeSet::new();
        for (position, span) in (0..).zip(self.record.spans()).filter(|it| is_wanted(&it.1)) {
            kept.insert((Reverse((span.end_s - span.start_s).to_bits()), position));
            if kept.len() > most {
                kept.pop_last();
            }
        }
        kept.into_iter().map(|(_, position)| position).collect()
    }

    /// The tasks of the graph of which any copy lost its work.
    /// @internal
    #[wasm_bindgen(js_name = lostTasks)]
    pub fn lost_tasks(&self) -> Vec<u32> {
        let Some(graph) = &self.record.graph else { return Vec::new() };
        let lost = self.record.spans().filter(|span| span.activity == Activity::Lost);
        let mut names = BTreeSet::new();
        lost.for_each(|span| _ = names.insert(span.label));
        (0..).zip(&graph.tasks).filter(|it| names.contains(it.1.as_str())).map(|it| it.0).collect()
    }
}

const _: () = assert!(trace::MAX_SPANS <= 1 << f32::MANTISSA_DIGITS, "a position fits an f32");
