//! The results of all runs of a scenario.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::model::Outcome;
use crate::model::choice::PolicyChoice;
use crate::{Chart, Estimate, Scenario};

/// The results of a scenario. As JSON, it is what `gridsched run --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// The scenario's kind.
    pub kind: &'static str,
    /// The scenario's seed.
    pub seed: u64,
    /// One for each policy, in the scenario's order.
    pub results: Vec<PolicyResult>,
    /// The name of the metric by which policies are first compared.
    pub headline: &'static str,
    /// The name of each metric and its title for people, in the order to show them.
    #[serde(serialize_with = "as_map")]
    pub titles: Vec<(String, String)>,
    /// Curves over all runs.
    pub charts: Vec<Chart>,
    /// What was left out, or could not finish.
    pub warnings: Vec<String>,
}

/// The results of one policy.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PolicyResult {
    /// The policy's name.
    pub policy: String,
    /// A name that no other result has.
    pub label: String,
    /// The parameters that the scenario gave.
    pub params: Map<String, Value>,
    /// How many runs were made.
    pub runs: usize,
    /// The metrics, by name.
    #[serde(serialize_with = "as_map")]
    pub metrics: Vec<(String, Estimate)>,
    /// What each run recorded besides, for the kinds and policies that do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Value>,
}

fn as_map<S: Serializer>(pairs: &[(String, impl Serialize)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Report {
    /// Takes the outcomes by policy, then by run.
    pub(crate) fn new(scenario: &Scenario, outcomes: &[Outcome]) -> Self {
        let by_policy: Vec<_> = scenario.labels().zip(outcomes.chunks(scenario.runs)).collect();
        let mut titles: Vec<(String, String)> = Vec::new();
        for metric in by_policy.iter().flat_map(|(_, runs)| &runs[0].metrics) {
            if titles.iter().all(|(name, _)| *name != metric.name) {
                titles.push((metric.name.to_string(), metric.title.to_string()));
            }
        }
        let mut warnings = scenario.model.warnings();
        warnings.extend(by_policy.iter().flat_map(|(label, runs)| run_warnings(label, runs)));
        let results = scenario.policies.iter().zip(&by_policy);
        Self {
            version: 1,
            kind: scenario.kind.name,
            seed: scenario.seed,
            results: results.map(|(choice, (_, runs))| PolicyResult::new(choice, runs)).collect(),
            headline: scenario.kind.headline,
            titles,
            charts: scenario.model.charts(&by_policy),
            warnings,
        }
    }

    /// The text that `gridsched run --json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }
}

/// The warnings of the first run that has any, and how many runs have.
fn run_warnings(label: &str, runs: &[Outcome]) -> Vec<String> {
    let mut troubled = runs.iter().enumerate().filter(|(_, run)| !run.warnings.is_empty());
    let Some((number, first)) = troubled.next() else { return Vec::new() };
    let which = match troubled.count() {
        _ if runs.len() == 1 => String::new(),
        0 => format!(", run {number}"),
        more => format!(", run {number} (the first of {} with a warning)", more + 1),
    };
    first.warnings.iter().map(|warning| format!("{label}{which}: {warning}")).collect()
}

impl PolicyResult {
    fn new(choice: &PolicyChoice, runs: &[Outcome]) -> Self {
        let metrics = runs[0].metrics.iter().enumerate().map(|(position, metric)| {
            let counted = runs.iter().map(|run| &run.metrics[position]).filter(|it| !it.is_lacking);
            let values: Option<Vec<_>> = counted.map(|it| it.value).collect();
            (metric.name.to_string(), Estimate::new(&values.unwrap_or_default()))
        });
        Self {
            policy: choice.name.clone(),
            label: choice.label.clone(),
            params: choice.params.clone(),
            runs: runs.len(),
            metrics: metrics.collect(),
            details: runs.iter().filter_map(|run| run.details.clone()).collect(),
        }
    }

    /// The metric called `name`, if this policy has it.
    pub fn metric(&self, name: &str) -> Option<Estimate> {
        self.metrics.iter().find(|(other, _)| other == name).map(|&(_, estimate)| estimate)
    }

    /// The mean of the metric called `name`, if it has one.
    pub fn mean(&self, name: &str) -> Option<f64> {
        self.metric(name)?.mean
    }
}
