//! The results of all runs of a scenario.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::comparison::{Candidate, Comparison};
use super::summary::summary;
use crate::base::ordered;
use crate::model::Runs;
use crate::model::choice::PolicyChoice;
use crate::model::workflow::WAIT_HEADLINE;
use crate::{Chart, Diagnostic, Estimate, Kind, Scenario, Source, kinds};

const FORMAT_VERSION: u32 = 1;

/// The results of a scenario. As JSON, it is what `gridsched run --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    #[serde(deserialize_with = "known_version")]
    pub version: u32,
    /// The scenario's kind.
    // Serde would borrow a plain `&str` from the input, and so read only static text.
    #[serde(deserialize_with = "known_kind")]
    pub kind: &'static std::primitive::str,
    /// The scenario's seed.
    pub seed: u64,
    /// The answer in sentences: which policy wins, by how much, whether that is clear, and what
    /// limits it. The wording may change. Reports of release 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub summary: Vec<String>,
    /// One for each policy, in the scenario's order.
    pub results: Vec<PolicyResult>,
    /// The name of the metric by which policies are first compared.
    #[serde(deserialize_with = "known_headline")]
    pub headline: &'static std::primitive::str,
    /// The policies compared by that metric, if there are several and any has a mean.
    pub comparison: Option<Comparison>,
    /// The name of each metric and its title for people, in the order to show them.
    #[serde(with = "ordered")]
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, string>"))]
    pub titles: Vec<(String, String)>,
    /// Curves over all runs.
    pub charts: Vec<Chart>,
    /// What was left out, or could not finish.
    pub warnings: Vec<String>,
}

/// The results of one policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct PolicyResult {
    /// The policy's name.
    pub policy: String,
    /// A name that no other result has.
    pub label: String,
    /// The parameters that the scenario gave, and the true values that it was told in the first run.
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, unknown>"))]
    pub params: Map<String, Value>,
    /// How many runs were made.
    pub runs: usize,
    /// The metrics, by name.
    #[serde(with = "ordered")]
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, Estimate>"))]
    pub metrics: Vec<(String, Estimate)>,
    /// What each run recorded besides, for the kinds and policies that do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "typescript", tsify(type = "unknown[]"))]
    pub details: Vec<Value>,
    /// Each metric's value in each run. It is empty unless the report comes from
    /// [`Scenario::run_with_values`].
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "ordered")]
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, (number | null)[]>"))]
    pub values: Vec<(String, Vec<Option<f64>>)>,
}

fn known_version<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        FORMAT_VERSION => Ok(FORMAT_VERSION),
        other => Err(D::Error::custom(format!("version {other} needs a newer gridsched"))),
    }
}

fn known_kind<'de, D: Deserializer<'de>>(input: D) -> Result<&'static str, D::Error> {
    known_name(input, "kind", kinds().iter().map(Kind::name))
}

fn known_headline<'de, D: Deserializer<'de>>(input: D) -> Result<&'static str, D::Error> {
    known_name(input, "headline", kinds().iter().map(|kind| kind.headline).chain([WAIT_HEADLINE]))
}

fn known_name<'de, D: Deserializer<'de>>(
    input: D,
    field: &str,
    mut names: impl Iterator<Item = &'static str>,
) -> Result<&'static str, D::Error> {
    let name = String::deserialize(input)?;
    let known = names.find(|known| *known == name);
    known.ok_or_else(|| D::Error::custom(format!("unknown {field} `{name}`")))
}

impl Report {
    /// Takes each policy's runs, and keeps the values of the metrics that `keeps` names.
    pub(crate) fn new(scenario: &Scenario, runs: &[Runs], keeps: &dyn Fn(&str) -> bool) -> Self {
        let by_policy: Vec<_> = scenario.labels().zip(runs).collect();
        let mut titles: Vec<(String, String)> = Vec::new();
        for metric in by_policy.iter().flat_map(|(_, runs)| &runs.columns) {
            if titles.iter().all(|(name, _)| *name != metric.name) {
                titles.push((metric.name.to_string(), metric.title.to_string()));
            }
        }
        let mut warnings = scenario.model.warnings();
        warnings.extend(by_policy.iter().flat_map(|(label, runs)| run_warnings(label, runs)));
        let results = scenario.policies.iter().zip(&by_policy);
        let mut report = Self {
            version: FORMAT_VERSION,
            kind: scenario.kind.name,
            seed: scenario.seed,
            summary: Vec::new(),
            results: results
                .map(|(choice, (_, runs))| PolicyResult::new(choice, runs, keeps))
                .collect(),
            headline: scenario.headline(),
            comparison: None,
            titles,
            charts: scenario.model.charts(&by_policy),
            warnings,
        };
        for (position, result) in report.results.iter_mut().enumerate() {
            let told = scenario.model.told(position, scenario.streams(0));
            result.params.extend(told.into_iter().map(|(name, value)| (name.into(), value.into())));
        }
        report.comparison = report.compare(report.headline);
        report.summary = summary(&report, &*scenario.model, runs);
        report
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one.
    ///
    /// # Errors
    /// If the text is no report, or one of a later version.
    pub fn from_json(source: &Source) -> Result<Self, Diagnostic> {
        serde_json::from_str(source.text()).map_err(|cause| {
            Diagnostic::new(format!("`{}` is not a report: {cause}", source.name()))
                .help("give what `gridsched run --json` printed")
        })
    }

    /// Compares the policies by any metric, of which less is better. The differences are paired if
    /// the report has each run's [`values`](PolicyResult::values).
    pub fn compare(&self, metric: &str) -> Option<Comparison> {
        let candidates = self.results.iter().map(|result| Candidate {
            label: result.label.clone(),
            estimate: result.metric(metric).unwrap_or_default(),
            values: result.values_of(metric),
        });
        Comparison::new(metric, &candidates.collect::<Vec<_>>())
    }

    /// The title of the metric called `name`, or else that name.
    pub(crate) fn title<'a>(&'a self, name: &'a str) -> &'a str {
        self.titles.iter().find(|(other, _)| other == name).map_or(name, |(_, title)| title)
    }

    /// The text that `gridsched run --json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }
}

/// The warnings of the first run that has any, and how many runs have.
fn run_warnings(label: &str, runs: &Runs) -> Vec<String> {
    let Some((number, warnings)) = &runs.first_warned else { return Vec::new() };
    let which = match runs.warned {
        _ if runs.count == 1 => String::new(),
        1 => format!(", run {number}"),
        warned => format!(", run {number} (the first of {warned} with a warning)"),
    };
    warnings.iter().map(|warning| format!("{label}{which}: {warning}")).collect()
}

impl PolicyResult {
    fn new(choice: &PolicyChoice, runs: &Runs, keeps: &dyn Fn(&str) -> bool) -> Self {
        let metrics = runs.columns.iter().map(|it| (it.name.to_string(), it.estimate()));
        let kept = runs.columns.iter().filter(|it| keeps(&it.name));
        let values = kept.map(|it| (it.name.to_string(), it.values().collect()));
        Self {
            policy: choice.name.clone(),
            label: choice.label.clone(),
            params: choice.params.clone(),
            runs: runs.count,
            metrics: metrics.collect(),
            details: runs.details.clone(),
            values: values.collect(),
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

    /// The [`values`](Self::values) of the metric called `name`, by run.
    pub fn values_of(&self, name: &str) -> &[Option<f64>] {
        self.values.iter().find(|(other, _)| other == name).map_or(&[], |(_, values)| values)
    }
}
