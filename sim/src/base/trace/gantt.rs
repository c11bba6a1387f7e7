//! Turns spans into as many bars as a screen can show, for the SVG chart and the web page alike.

use std::ops::Range;

use super::{Activity, Trace};

/// A trace's spans, sorted so that a view costs by its pixels rather than by its spans.
#[derive(Debug, Clone)]
pub struct Index {
    /// By lane, then activity, then start.
    entries: Vec<Entry>,
    tracks: Vec<Track>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    start_s: f64,
    end_s: f64,
    /// The latest end in the track up to here, which never falls and so can be searched.
    reach_s: f64,
    span: u32,
}

/// The entries of one lane and activity.
#[derive(Debug, Clone)]
struct Track {
    lane: u32,
    activity: Activity,
    entries: Range<usize>,
}

/// One span, or several that are each narrower than a pixel.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Bar {
    /// The lane.
    pub lane: u32,
    /// The activity.
    pub activity: Activity,
    /// The left edge, in pixels.
    pub left: f64,
    /// The right edge, in pixels.
    pub right: f64,
    /// The position in the trace of its first span.
    pub span: u32,
    /// Whether it stands for more than that span.
    pub merged: bool,
}

impl Index {
    /// Sorts the spans of `trace`.
    pub fn new(trace: &Trace) -> Self {
        let mut spans: Vec<_> = trace.spans.iter().zip(0..).collect();
        spans.sort_by(|(a, _), (b, _)| {
            (a.lane, a.activity).cmp(&(b.lane, b.activity)).then(a.start_s.total_cmp(&b.start_s))
        });
        let (mut entries, mut tracks) = (Vec::with_capacity(spans.len()), Vec::new());
        for track in spans.chunk_by(|(a, _), (b, _)| (a.lane, a.activity) == (b.lane, b.activity)) {
            let (first, mut reach_s) = (entries.len(), f64::MIN);
            for &(stored, span) in track {
                reach_s = reach_s.max(stored.end_s);
                entries.push(Entry { start_s: stored.start_s, end_s: stored.end_s, reach_s, span });
            }
            let (lane, activity) = (track[0].0.lane, track[0].0.activity);
            tracks.push(Track { lane, activity, entries: first..entries.len() });
        }
        Self { entries, tracks }
    }

    /// The bars of `lanes` when the times `window` fill `width` pixels, by lane and in drawing order.
    pub fn bars(&self, lanes: Range<u32>, window: Range<f64>, width: f64) -> Vec<Bar> {
        let pixel_s = (window.end - window.start) / width;
        let mut bars: Vec<Bar> = Vec::new();
        if !pixel_s.is_normal() || pixel_s < 0.0 {
            return bars;
        }
        let x = |seconds: f64| ((seconds - window.start) / pixel_s).min(width).max(0.0);
        let from = self.tracks.partition_point(|track| track.lane < lanes.start);
        for track in self.tracks[from..].iter().take_while(|track| track.lane < lanes.end) {
            let &Track { lane, activity, .. } = track;
            let mut rest = &self.entries[track.entries.clone()];
            rest = &rest[rest.partition_point(|entry| entry.reach_s < window.start)..];
            let mut last_was_thin = false;
            while let Some((entry, later)) = rest.split_first() {
                if entry.start_s > window.end {
                    break;
                }
                let thin = entry.end_s - entry.start_s < pixel_s;
                let hidden_until = if thin { entry.start_s + pixel_s } else { entry.end_s };
                let hidden = count_reaching(later, hidden_until);
                let (left, right) = (x(entry.start_s), x(rest[hidden].reach_s));
                match bars.last_mut() {
                    Some(last) if thin && last_was_thin && left - last.right < 1.0 => {
                        (last.right, last.merged) = (right, true);
                    }
                    _ => {
                        let (span, merged) = (entry.span, thin && hidden > 0);
                        bars.push(Bar { lane, activity, left, right, span, merged });
                    }
                }
                (rest, last_was_thin) = (&later[hidden..], thin);
            }
        }
        bars
    }
}

/// How many of the first entries end by `until_s`. They are few beside a whole track, so the
/// search widens from the front and stays in the cache.
fn count_reaching(entries: &[Entry], until_s: f64) -> usize {
    let ends_in_time = |entry: &Entry| entry.reach_s <= until_s;
    let mut bound = 1;
    while entries.get(bound - 1).is_some_and(ends_in_time) {
        bound *= 2;
    }
    let known = bound / 2;
    known + entries[known..entries.len().min(bound - 1)].partition_point(ends_in_time)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn index(spans: impl IntoIterator<Item = Range<f64>>) -> Index {
        let mut trace = Trace::default();
        for span in spans {
            trace.add_span(0, span, Activity::Compute, "", &[]);
        }
        Index::new(&trace)
    }

    #[test]
    fn thin_spans_merge_and_wide_ones_stay_apart() {
        let thin = (0..1000).map(|i| f64::from(i) / 100.0..f64::from(i + 1) / 100.0);
        let bars = index(thin.chain([10.0..30.0, 30.0..70.0])).bars(0..1, 0.0..50.0, 100.0);
        let edges: Vec<_> = bars.iter().map(|bar| (bar.left, bar.right, bar.merged)).collect();
        assert_eq!(edges, [(0.0, 20.0, true), (20.0, 60.0, false), (60.0, 100.0, false)]);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn bars_cover_the_spans_and_nothing_a_pixel_away(
            spans in prop::collection::vec((0.0..100.0, prop_oneof![0.0..0.5, 0.0..9.0]), 0..60),
        ) {
            let spans: Vec<Range<f64>> = spans.iter().map(|&(at, length)| at..at + length).collect();
            let bars = index(spans.clone()).bars(0..1, 20.0..80.0, 60.0);
            for at in (1..600).map(|tenth| f64::from(tenth) / 10.0) {
                let drawn = bars.iter().any(|bar| (bar.left..=bar.right).contains(&at));
                let near = |slack| spans.iter().any(|s| (s.start - slack..s.end + slack).contains(&(at + 20.0)));
                let agrees = if drawn { near(1.0) } else { !near(0.0) };
                prop_assert!(agrees, "at {}", at);
            }
        }
    }
}
