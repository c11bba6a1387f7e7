//! The record of one run, served in the pieces that a chart needs.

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
    spans: usize,
    dropped_spans: u64,
    tasks: usize,
    activities: BTreeSet<Activity>,
    charts: &'t [Chart],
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
        to_js(&Summary {
            label: &trace.label,
            lanes: &trace.lanes,
            end_s: trace.end_s(),
            spans: trace.spans().len(),
            dropped_spans: trace.dropped_spans,
            tasks: trace.graph.as_ref().map_or(0, |graph| graph.tasks.len()),
            activities,
            charts: &trace.charts,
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
    /// overhead, cancelled, lost, transfer, from 0); its two edges; the position of its first span.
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
}

const _: () = assert!(trace::MAX_SPANS <= 1 << f32::MANTISSA_DIGITS, "a position fits an f32");
