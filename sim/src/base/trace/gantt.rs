//! Turns spans into as many bars as a screen can show, for the SVG chart and the web page alike.

use std::ops::Range;

use super::{Activity, StoredSpan, Trace};

/// A trace's spans, sorted so that a view costs by its pixels rather than by its spans.
#[derive(Debug, Clone)]
pub struct Index {
    /// By lane, then activity, then hue, then start.
    entries: Vec<Entry>,
    tracks: Vec<Track>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    start_s: f64,
    end_s: f64,
    /// The latest end in the track up to here, which never falls and so can be searched.
    reach_s: f64,
    /// The time before its start that no span of the track fills.
    idle_s: f64,
    span: u32,
}

/// The entries of one lane, activity and hue.
#[derive(Debug, Clone)]
pub(super) struct Track {
    lane: u32,
    pub(super) activity: Activity,
    pub(super) hue: u8,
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
    /// How dark to paint it, from 0 to 1.
    #[doc(hidden)]
    pub opacity: f64,
    /// The colour of its type of task.
    #[doc(hidden)]
    pub hue: u8,
}

/// One span, or those that begin and end within the width of a pixel.
pub(super) struct Piece {
    pub(super) bar: Bar,
    pub(super) is_thin: bool,
    /// The pixels of the bar that no earlier piece has.
    pub(super) fresh: Range<f64>,
    /// The part of those that its spans fill.
    pub(super) filled: f64,
}

/// Times, laid across pixels.
#[derive(Clone, Copy)]
pub(super) struct View {
    start_s: f64,
    end_s: f64,
    pixel_s: f64,
    width: f64,
}

impl View {
    pub(super) fn new(
        Range { start: start_s, end: end_s }: Range<f64>,
        width: f64,
    ) -> Option<Self> {
        let pixel_s = (end_s - start_s) / width;
        let is_sound = pixel_s.is_normal() && pixel_s > 0.0 && width > 0.0;
        is_sound.then_some(Self { start_s, end_s, pixel_s, width })
    }

    fn x(self, seconds: f64) -> f64 {
        ((seconds - self.start_s) / self.pixel_s).clamp(0.0, self.width)
    }
}

impl Index {
    /// Sorts the spans of `trace`.
    pub fn new(trace: &Trace) -> Self {
        let key =
            |(span, at): &(&StoredSpan, u32)| (span.lane, span.activity, trace.hue(*at as usize));
        let mut spans: Vec<_> = trace.spans.iter().zip(0..).collect();
        spans.sort_by(|a, b| key(a).cmp(&key(b)).then(a.0.start_s.total_cmp(&b.0.start_s)));
        let (mut entries, mut tracks) = (Vec::with_capacity(spans.len()), Vec::new());
        for track in spans.chunk_by(|a, b| key(a) == key(b)) {
            let (first, mut reach_s, mut idle_s) = (entries.len(), track[0].0.start_s, 0.0);
            for &(&StoredSpan { start_s, end_s, .. }, span) in track {
                idle_s += (start_s - reach_s).max(0.0);
                reach_s = reach_s.max(end_s);
                entries.push(Entry { start_s, end_s, reach_s, idle_s, span });
            }
            let (lane, activity, hue) = key(&track[0]);
            tracks.push(Track { lane, activity, hue, entries: first..entries.len() });
        }
        Self { entries, tracks }
    }

    /// The bars of `lanes` when the times `window` fill `width` pixels, by lane and in drawing order.
    pub fn bars(&self, lanes: Range<u32>, window: Range<f64>, width: f64) -> Vec<Bar> {
        let mut bars: Vec<Bar> = Vec::new();
        let Some(view) = View::new(window, width) else { return bars };
        for track in self.tracks(lanes) {
            let mut last_was_thin = false;
            for Piece { bar, is_thin, .. } in self.pieces(track, view) {
                match bars.last_mut() {
                    Some(last) if is_thin && last_was_thin && bar.left - last.right < 1.0 => {
                        (last.right, last.merged) = (bar.right, true);
                    }
                    _ => bars.push(bar),
                }
                last_was_thin = is_thin;
            }
        }
        bars
    }

    pub(super) fn tracks(&self, lanes: Range<u32>) -> impl Iterator<Item = &Track> {
        let from = self.tracks.partition_point(|track| track.lane < lanes.start);
        self.tracks[from..].iter().take_while(move |track| track.lane < lanes.end)
    }

    /// What is in view of a track, from left to right.
    pub(super) fn pieces(&self, track: &Track, view: View) -> impl Iterator<Item = Piece> {
        let &Track { lane, activity, hue, .. } = track;
        let mut rest = &self.entries[track.entries.clone()];
        rest = &rest[rest.partition_point(|entry| entry.reach_s < view.start_s)..];
        let (mut reached_s, mut reached) = (f64::MIN, 0.0f64);
        std::iter::from_fn(move || {
            let (first, later) = rest.split_first().filter(|it| it.0.start_s <= view.end_s)?;
            let is_thin = first.end_s - first.start_s < view.pixel_s;
            let hidden_until = if is_thin { first.start_s + view.pixel_s } else { first.end_s };
            let hidden = count_reaching(later, hidden_until);
            let last = rest[hidden];
            let (left, right) = (view.x(first.start_s), view.x(last.reach_s));
            let (span, merged) = (first.span, is_thin && hidden > 0);
            let bar = Bar { lane, activity, left, right, span, merged, opacity: 1.0, hue };
            let filled = match last.idle_s - first.idle_s {
                0.0 => 1.0,
                idle_s => 1.0 - idle_s / (last.reach_s - first.start_s.max(reached_s)),
            };
            let fresh = left.max(reached)..right;
            (rest, reached_s, reached) = (&later[hidden..], last.reach_s, right);
            Some(Piece { bar, is_thin, fresh, filled })
        })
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
