//! Draws spans that are narrower than a pixel as dark as the part of the pixel that they fill.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Activity;
use super::gantt::{Bar, Index, View};

/// However brief the spans, any [`NEARBY`] pixels to either side share this much ink. So a lone
/// span is plain to see, and many do not make an idle lane look busy.
const LEAST_INK: f64 = 0.7;
const NEARBY: usize = 4;
/// Opacity is rounded to this many levels, so that like pixels join into one bar.
const LEVELS: f64 = 25.0;

impl Index {
    /// What to paint in one row of a chart, in order, if the row stands for all of `lanes`.
    ///
    /// A single lane keeps a bar for each span that is at least a pixel wide. All else becomes
    /// merged bars of whole pixels, whose opacity is the part of the row's time that they fill.
    #[doc(hidden)]
    pub fn row(&self, lanes: Range<u32>, window: Range<f64>, width: f64) -> Vec<Bar> {
        let Some(view) = View::new(window, width) else { return Vec::new() };
        let (mut bars, mut layers) = (Vec::new(), BTreeMap::new());
        for track in self.tracks(lanes.clone()) {
            for piece in self.pieces(track, view) {
                if piece.is_thin || lanes.len() > 1 {
                    let layer = layers.entry((track.activity, track.hue));
                    let share = piece.filled / lanes.len() as f64;
                    layer.or_insert_with(|| Layer::new(width)).add(piece.fresh, share);
                } else {
                    bars.push(piece.bar);
                }
            }
        }
        // What later activities leave uncovered of each pixel. Transfers have a strip of their own.
        let mut uncovered = Vec::new();
        for ((activity, hue), layer) in layers.into_iter().rev() {
            let mut opacities = layer.coverage();
            if activity != Activity::Transfer {
                uncovered.resize(opacities.len(), 1.0);
                for (opacity, free) in opacities.iter_mut().zip(&mut uncovered) {
                    let covered = opacity.min(*free);
                    *opacity = if covered > 0.0 { covered / *free } else { 0.0 };
                    *free -= covered;
                }
            }
            bars.extend(runs(lanes.start, activity, hue, &opacities));
        }
        bars.sort_by_key(|bar| (bar.activity, bar.hue));
        bars
    }
}

/// One activity along a row. Each pixel holds its difference from the one before, so that a span
/// of any width is added in constant time.
struct Layer {
    coverage: Vec<f64>,
    /// How many spans touch the pixel.
    spans: Vec<i32>,
}

impl Layer {
    fn new(width: f64) -> Self {
        let length = width.ceil() as usize + 2;
        Self { coverage: vec![0.0; length], spans: vec![0; length] }
    }

    fn add(&mut self, Range { start: left, end: right }: Range<f64>, share: f64) {
        for (edge, change) in [(left, share), (right, -share)] {
            let pixel = edge as usize;
            let spill = change * (edge - pixel as f64);
            self.coverage[pixel] += change - spill;
            self.coverage[pixel + 1] += spill;
        }
        let first = (left as usize).min(self.spans.len() - 3);
        self.spans[first] += 1;
        self.spans[(right.ceil() as usize).max(first + 1)] -= 1;
    }

    /// The part of each pixel that is filled, raised to [`LEAST_INK`] where it would not show.
    fn coverage(mut self) -> Vec<f64> {
        let pixels = self.spans.len() - 2;
        // `touched[n]` counts the pixels before `n` that have a span.
        let mut touched = vec![0u32; pixels + 1];
        for pixel in 0..pixels {
            touched[pixel + 1] = touched[pixel] + u32::from(self.spans[pixel] > 0);
            self.spans[pixel + 1] += self.spans[pixel];
            self.coverage[pixel + 1] += self.coverage[pixel];
        }
        self.coverage.truncate(pixels);
        for (pixel, part) in self.coverage.iter_mut().enumerate() {
            if self.spans[pixel] == 0 {
                *part = 0.0;
            } else if *part < LEAST_INK {
                let (from, to) = (pixel.saturating_sub(NEARBY), pixels.min(pixel + NEARBY + 1));
                *part = part.max(LEAST_INK / f64::from(touched[to] - touched[from]));
            }
        }
        self.coverage
    }
}

/// A bar for each stretch of pixels of one opacity.
fn runs(lane: u32, activity: Activity, hue: u8, opacities: &[f64]) -> impl Iterator<Item = Bar> {
    let level = |opacity: f64| (opacity.min(1.0) * LEVELS + 0.5) as u8;
    let mut right = 0.0;
    opacities.chunk_by(move |&a, &b| level(a) == level(b)).filter_map(move |run| {
        let (left, opacity) = (right, f64::from(level(run[0])) / LEVELS);
        right += run.len() as f64;
        let bar = Bar { lane, activity, left, right, span: 0, merged: true, opacity, hue };
        (opacity > 0.0).then_some(bar)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::trace::Trace;

    /// The row of all `lanes`, at one second to a pixel.
    fn row(lanes: u32, spans: impl IntoIterator<Item = (u32, Range<f64>, Activity)>) -> Vec<Bar> {
        let mut trace = Trace::default();
        for (lane, time_s, activity) in spans {
            trace.add_span(lane, time_s, activity, "", &[]);
        }
        Index::new(&trace).row(0..lanes, 0.0..40.0, 40.0)
    }

    fn opacity(bars: &[Bar], activity: Activity, pixel: f64) -> f64 {
        let covers = |bar: &&Bar| (bar.left..bar.right).contains(&(pixel + 0.5));
        bars.iter().filter(covers).filter(|bar| bar.activity == activity).map(|it| it.opacity).sum()
    }

    #[test]
    fn an_instant_shows_even_at_the_very_end() {
        let bars = row(1, [(0, 7.5..7.5, Activity::Lost), (0, 40.0..40.0, Activity::Transfer)]);
        assert!(opacity(&bars, Activity::Lost, 7.0) > 0.5);
        assert!(opacity(&bars, Activity::Transfer, 39.0) > 0.5);
    }

    #[test]
    fn activities_that_fill_a_pixel_between_them_leave_no_gap() {
        let mut spans = vec![(0, 0.0..40.0, Activity::Lost)];
        spans.extend((1..5).map(|lane| (lane, 0.0..40.0, Activity::Compute)));
        let bars = row(5, spans);
        let drawn: Vec<_> = bars.iter().map(|bar| (bar.activity, bar.opacity)).collect();
        assert_eq!(drawn, [(Activity::Compute, 1.0), (Activity::Lost, 0.2)]);
    }

    #[test]
    fn types_keep_their_colours_where_spans_merge() {
        let mut trace = Trace { types: vec![String::new(); 9], ..Trace::default() };
        for (lane, of_type) in [(0, 1.0), (1, 8.0)] {
            trace.add_span(lane, 0.0..40.0, Activity::Compute, "", &[("type", of_type)]);
        }
        let bars = Index::new(&trace).row(0..2, 0.0..40.0, 40.0);
        assert_eq!(bars.iter().map(|bar| bar.hue).collect::<Vec<_>>(), [1, 6]);
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        /// Times are whole hundredths, so that the naive twin can tick off each one.
        #[test]
        fn ink_is_the_time_filled_and_no_span_goes_unmarked(
            spans in prop::collection::vec((0..2u32, 0..3700usize, 1..300usize), 0..200),
            shrink in 1..30usize,
        ) {
            let spans = spans.iter().map(|&(lane, at, length)| (lane, at..at + length.div_ceil(shrink)));
            let mut is_busy = [[false; 4000]; 2];
            spans.clone().for_each(|(lane, time)| is_busy[lane as usize][time].fill(true));
            let seconds = |time: Range<usize>| time.start as f64 / 100.0..time.end as f64 / 100.0;
            let bars = row(2, spans.map(|(lane, time)| (lane, seconds(time), Activity::Compute)));
            let drawn = |pixel: usize| opacity(&bars, Activity::Compute, pixel as f64);
            let filled = |pixel: usize| {
                let ticks = is_busy.iter().flat_map(|lane| &lane[100 * pixel..][..100]);
                ticks.filter(|&&is| is).count() as f64 / 200.0
            };
            for pixel in 0..40 {
                prop_assert!(filled(pixel) == 0.0 || drawn(pixel) > 0.0, "at {}", pixel);
            }
            let excess: f64 = (0..40).map(|pixel| drawn(pixel) - filled(pixel)).sum::<f64>() / 40.0;
            prop_assert!((-0.02..0.15).contains(&excess), "{}", excess);
        }
    }
}
