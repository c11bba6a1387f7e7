//! The kinds of scenario, a folder each, and what they have in common.

pub(crate) mod choice;
pub(crate) mod datagrid;
pub(crate) mod deadline;
mod floor;
pub(crate) mod load_sharing;
pub(crate) mod preset;
pub(crate) mod registry;
pub(crate) mod replication;
mod runs;
mod stream;
pub(crate) mod workflow;

use std::borrow::Cow;

use schemars::Schema;
use serde_json::{Value, json};

pub use self::deadline::unit;
pub(crate) use self::runs::Runs;
use crate::base::document::Document;
use crate::base::memory::Footprint;
use crate::base::random::Streams;
use crate::base::trace::Trace;
use crate::model::choice::PolicyChoice;
use crate::{Chart, Diagnostic, PolicyInfo, Preset, Registry};

type Loader = fn(&Document, &[PolicyChoice], &Registry) -> Result<Box<dyn Model>, Diagnostic>;

/// A kind of scenario.
#[derive(Debug)]
pub struct Kind {
    pub(crate) name: &'static str,
    /// The metric by which policies are first compared.
    pub(crate) headline: &'static str,
    pub(crate) load: Loader,
    /// The schema of its spec, which leaves out the keys that all kinds have.
    pub(crate) schema: fn() -> Schema,
    pub(crate) policies: fn() -> Vec<PolicyInfo>,
    pub(crate) presets: &'static [Preset],
}

impl Kind {
    /// The value of `kind` that selects it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The policies that its scenarios can name.
    pub fn policies(&self) -> Vec<PolicyInfo> {
        (self.policies)()
    }

    /// The JSON Schema of its scenarios.
    pub fn schema(&self) -> Value {
        let mut schema = (self.schema)().to_value();
        let policies = self.policies();
        let aliases = policies.iter().flat_map(|policy| policy.aliases);
        let names: Vec<_> = policies.iter().map(|policy| &policy.name).chain(aliases).collect();
        let name = json!({"enum": names});
        let table = json!({"type": "object", "required": ["name"], "properties": {"name": name}});
        let properties = &mut schema["properties"];
        properties["version"] = json!({"const": 1});
        properties["kind"] = json!({"const": self.name});
        properties["seed"] = json!({
            "description": "Fixes all that is random.", "type": "integer", "minimum": 0, "default": 1,
        });
        properties["runs"] = json!({
            "description": "How often each policy is run, each time with other random numbers.",
            "type": "integer", "minimum": 1, "default": 1,
        });
        properties["policies"] = json!({
            "description": "The policies to compare.",
            "type": "array", "minItems": 1, "items": {"anyOf": [name, table]},
        });
        schema
    }
}

/// A checked scenario of one kind. Nothing can go wrong from here on: a run that cannot finish
/// says why in a warning.
pub(crate) trait Model: Send + Sync {
    /// One run of the policy at a position in the list. A trace must not change its outcome.
    fn run(&self, policy: usize, streams: Streams, trace: Option<&mut Trace>) -> Outcome;

    /// The memory that a run of its most demanding policy takes.
    fn footprint(&self) -> Footprint;

    /// The parameters that the policy at a position is told in a run, beside those that it was given.
    fn told(&self, _policy: usize, _streams: Streams) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// What the user should know about the scenario, whatever the runs give.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// The metric by which to compare policies first, if it is not the kind's headline.
    fn headline(&self) -> Option<&'static str> {
        None
    }

    /// A sentence on what keeps a policy from doing better. Its `runs` have a mean of the headline.
    fn limit(&self, runs: &Runs) -> Option<String>;

    /// The options of `gridsched solve` that describe one copy, and notes on what they leave out.
    fn solver_inputs(&self) -> Option<Value> {
        None
    }

    /// Charts over all runs, given each policy's label and runs.
    fn charts(&self, _results: &[(&str, &Runs)]) -> Vec<Chart> {
        Vec::new()
    }
}

/// What one run gives.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outcome {
    /// The same metrics in the same order for every run of a policy.
    pub(crate) metrics: Vec<Metric>,
    pub(crate) warnings: Vec<String>,
    /// Anything else that the report should carry for this run.
    pub(crate) details: Option<Value>,
    /// Values that only [`Model::charts`] reads.
    pub(crate) for_charts: Vec<Option<f64>>,
    /// Numbers for [`Model::limit`] that are no column of the report. Every run has the same names.
    pub(crate) unlisted: Vec<(&'static str, f64)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Metric {
    /// Its key in JSON, which ends in `_s` for seconds and `_bytes` for bytes.
    pub(crate) name: Cow<'static, str>,
    /// Its heading in a table.
    pub(crate) title: Cow<'static, str>,
    /// None if this run has no such value, which leaves the policy without a mean.
    pub(crate) value: Option<f64>,
    /// Whether the run had nothing to measure, so that the mean is over the other runs.
    pub(crate) is_lacking: bool,
}

impl Outcome {
    /// Adds a metric. A value that is not finite counts as none.
    pub(crate) fn with(
        mut self,
        name: impl Into<Cow<'static, str>>,
        title: impl Into<Cow<'static, str>>,
        value: impl Into<Option<f64>>,
    ) -> Self {
        let value = value.into().filter(|value| value.is_finite());
        self.metrics.push(Metric {
            name: name.into(),
            title: title.into(),
            value,
            is_lacking: false,
        });
        self
    }

    pub(crate) fn with_unlisted(mut self, name: &'static str, value: f64) -> Self {
        self.unlisted.push((name, value));
        self
    }

    /// Adds a metric of something that did not occur in this run.
    pub(crate) fn lacking(mut self, name: String, title: String) -> Self {
        let (name, title) = (name.into(), title.into());
        self.metrics.push(Metric { name, title, value: None, is_lacking: true });
        self
    }
}
