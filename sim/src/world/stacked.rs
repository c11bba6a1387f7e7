//! Spans that may overlap at one resource, laid out in lanes where they do not.

use std::ops::Range;

use super::{Drawing, record};
use crate::base::trace::{Activity, Fact, MAX_SPANS, Trace};
use crate::engine::Queue;

struct Span {
    row: u32,
    time_s: Range<f64>,
    activity: Activity,
    label: String,
    facts: Vec<Fact>,
}

/// A row is a resource, and gets as many lanes as it has spans at once.
#[derive(Default)]
pub(super) struct Stacked {
    spans: Vec<Span>,
    dropped: u64,
}

impl Stacked {
    pub(super) fn add(
        &mut self,
        record::Span { row, time_s, activity, label, facts, .. }: record::Span,
    ) {
        if self.spans.len() == MAX_SPANS {
            self.dropped += 1;
        } else if !time_s.is_empty() || activity == Activity::Compute {
            let facts = facts.iter().copied().filter(|(_, value)| value.is_finite()).collect();
            self.spans.push(Span { row, time_s, activity, label: label.to_string(), facts });
        }
    }

    pub(super) fn write(
        mut self,
        trace: &mut Trace,
        drawing: &Drawing,
        shows_if_empty: fn(u32) -> bool,
    ) {
        self.spans
            .sort_by(|a, b| a.row.cmp(&b.row).then(a.time_s.start.total_cmp(&b.time_s.start)));
        let mut spans = self.spans.into_iter().peekable();
        for row in 0..drawing.rows {
            let (group, name) = (drawing.name)(row);
            let (first_lane, mut free_from) = (trace.lanes.len(), Queue::default());
            while let Some(span) = spans.next_if(|span| span.row == row) {
                let reused = (free_from.next_time() <= span.time_s.start).then(|| free_from.pop());
                let lane = match (reused.flatten(), trace.lanes.len() - first_lane) {
                    (Some((_, lane)), _) => lane,
                    (None, 0) => trace.add_lane(&group, &name),
                    (None, others) => trace.add_lane(&group, format!("{name}/{others}")),
                };
                free_from.push(span.time_s.end, lane);
                trace.add_span(lane, span.time_s, span.activity, span.label, &span.facts);
            }
            if shows_if_empty(row) && trace.lanes.len() == first_lane {
                trace.add_lane(group, name);
            }
        }
        trace.dropped_spans += self.dropped;
    }
}
