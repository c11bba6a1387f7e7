//! What happened where and when in one run, for Gantt charts and trace files.

#[cfg(feature = "cli")]
mod annotated;
mod chrome;
mod csv;
pub mod gantt;
mod graph;
mod shade;
mod svg;

use std::fmt::{self, Write};
use std::ops::Range;

use serde::Serialize;

#[cfg(feature = "cli")]
pub(crate) use self::annotated::{Annotations, write_annotated_svg};
pub use self::chrome::write_chrome;
pub(crate) use self::csv::inert;
pub use self::csv::write_csv;
pub use self::graph::{Change, Decision, TaskGraph};
pub use self::svg::write_svg;
use crate::Chart;

/// The most spans that a trace keeps; [`Trace::dropped_spans`] counts the rest.
pub const MAX_SPANS: usize = 5_000_000;

/// How many types have a colour of their own. All later ones share one more.
#[doc(hidden)]
const COLOURED_TYPES: usize = 6;

/// The record of one run under one policy.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The policy's label.
    pub label: String,
    /// The rows of the Gantt chart.
    pub lanes: Vec<Lane>,
    /// Values over time.
    pub charts: Vec<Chart>,
    /// The workflow, if the run had one. Spans of work are labelled with its tasks.
    pub graph: Option<TaskGraph>,
    /// The names of the types of task, if work is coloured by type. A span's fact `type` is a
    /// position here.
    pub types: Vec<String>,
    /// How many spans came after [`MAX_SPANS`].
    pub dropped_spans: u64,
    end_s: f64,
    spans: Vec<StoredSpan>,
    labels: String,
    facts: Vec<Fact>,
}

/// A core, or anything else that does one thing after another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Lane {
    /// Its name.
    pub name: String,
    /// The cluster or site that it belongs to.
    pub group: String,
}

/// What a lane was doing. Charts draw later activities over earlier ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Activity {
    /// Out of order.
    Down,
    /// Work whose result was used.
    Compute,
    /// Work on behalf of the scheduler, such as a checkpoint.
    Overhead,
    /// Work that was stopped, or not needed, because a copy won.
    Cancelled,
    /// Work lost to a failure.
    Lost,
    /// Data on its way here.
    Transfer,
    /// A task that was submitted, and had not started.
    Waiting,
}

impl Activity {
    /// The name that files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Down => "down",
            Self::Compute => "compute",
            Self::Overhead => "overhead",
            Self::Cancelled => "cancelled",
            Self::Lost => "lost",
            Self::Transfer => "transfer",
            Self::Waiting => "waiting",
        }
    }
}

/// A named number about a span, such as what the policy knew when it decided.
pub type Fact = (&'static str, f64);

/// One activity on one lane.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Span<'t> {
    /// The position of its lane in [`Trace::lanes`].
    pub lane: u32,
    /// When it began, in seconds.
    pub start_s: f64,
    /// When it ended, in seconds.
    pub end_s: f64,
    /// What it was.
    pub activity: Activity,
    /// The task or chunk. It may come from the user's files.
    pub label: &'t str,
    /// Numbers about it.
    #[serde(serialize_with = "serialize_facts")]
    pub facts: &'t [Fact],
}

/// A fact as it is written out. A value that is not finite is none.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "Fact"))]
struct PlainFact(&'static str, Option<f64>);

fn serialize_facts<S: serde::Serializer>(facts: &[Fact], out: S) -> Result<S::Ok, S::Error> {
    let plain = |&(name, value): &Fact| PlainFact(name, value.is_finite().then_some(value));
    out.collect_seq(facts.iter().map(plain))
}

/// Labels and facts are kept end to end, so a span needs no allocation of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
struct StoredSpan {
    lane: u32,
    activity: Activity,
    start_s: f64,
    end_s: f64,
    label_end: usize,
    facts_end: usize,
}

impl Trace {
    /// Adds a lane, and returns its position.
    pub(crate) fn add_lane(&mut self, group: impl Into<String>, name: impl Into<String>) -> u32 {
        self.lanes.push(Lane { name: name.into(), group: group.into() });
        self.lanes.len() as u32 - 1
    }

    /// Adds a span, in any order. Returns its position, unless the trace is full.
    pub(crate) fn add_span(
        &mut self,
        lane: u32,
        Range { start: start_s, end: end_s }: Range<f64>,
        activity: Activity,
        label: impl fmt::Display,
        facts: &[Fact],
    ) -> Option<usize> {
        self.end_s = self.end_s.max(end_s);
        if self.spans.len() == MAX_SPANS {
            self.dropped_spans += 1;
            return None;
        }
        write!(self.labels, "{label}").expect("a string takes any text");
        self.facts.extend_from_slice(facts);
        let (label_end, facts_end) = (self.labels.len(), self.facts.len());
        self.spans.push(StoredSpan { lane, activity, start_s, end_s, label_end, facts_end });
        Some(self.spans.len() - 1)
    }

    /// Corrects a span whose fate became known after it ended.
    pub(crate) fn set_activity(&mut self, span: usize, activity: Activity) {
        self.spans[span].activity = activity;
    }

    /// When the last span ends, in seconds.
    pub fn end_s(&self) -> f64 {
        self.end_s
    }

    /// The span at `position`, if there is one.
    pub fn span(&self, position: usize) -> Option<Span<'_>> {
        (position < self.spans.len()).then(|| self.unpack(position))
    }

    /// All spans, in the order in which they were recorded.
    pub fn spans(&self) -> impl ExactSizeIterator<Item = Span<'_>> {
        (0..self.spans.len()).map(|position| self.unpack(position))
    }

    /// The colour of a span of work, from 0 to `COLOURED_TYPES`. Without types it is 0.
    fn hue(&self, position: usize) -> u8 {
        if self.types.is_empty() || self.spans[position].activity != Activity::Compute {
            return 0;
        }
        let of_type = self.unpack(position).facts.iter().find(|(name, _)| *name == "type");
        of_type.map_or(COLOURED_TYPES, |&(_, it)| (it as usize).min(COLOURED_TYPES)) as u8
    }

    fn unpack(&self, position: usize) -> Span<'_> {
        let StoredSpan { lane, activity, start_s, end_s, label_end, facts_end } =
            self.spans[position];
        let previous = self.spans[..position].last();
        let label = &self.labels[previous.map_or(0, |span| span.label_end)..label_end];
        let facts = &self.facts[previous.map_or(0, |span| span.facts_end)..facts_end];
        Span { lane, start_s, end_s, activity, label, facts }
    }
}
