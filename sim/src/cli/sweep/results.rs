//! The table, the plots and the best point of a finished sweep.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::folder::{StoredReport, StoredResult};
use super::plan::{FORMAT_VERSION, Manifest};
use super::{Hear, Notice};
use crate::base::chart::{self, Cell};
use crate::base::diagnostic::suggest;
use crate::base::trace::inert;
use crate::cli::{Failure, io};
use crate::scenario::Candidate;
use crate::{Comparison, Diagnostic, Estimate};

const MOST_PANELS: usize = 64;
const MOST_WARNINGS: usize = 10;

/// A row for each point, policy and metric.
pub(super) fn write_csv(
    manifest: &Manifest,
    points: &[StoredReport],
    out: &mut dyn Write,
) -> std::io::Result<()> {
    // These two have a column anyway.
    let is_own_column = |key: &str| !["version", "runs"].contains(&key);
    let keys = manifest.vary.iter().map(|axis| axis.key.as_str()).filter(|key| is_own_column(key));
    let after = ["policy", "label", "runs", "metric", "mean", "ci95"];
    let mut out = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    out.write_record(["version", "point"].into_iter().chain(keys).chain(after))?;
    for (point, report) in points.iter().enumerate() {
        let values = manifest.vary.iter().zip(manifest.values(point));
        let values = values.filter(|(axis, _)| is_own_column(&axis.key)).map(|(_, value)| {
            if value.parse::<f64>().is_ok() { value.into() } else { inert(value) }
        });
        let place = (FORMAT_VERSION, point, values.collect::<Vec<_>>());
        for StoredResult { policy, label, runs, metrics, .. } in &report.results {
            for (metric, estimate) in metrics {
                out.serialize((
                    &place,
                    inert(policy),
                    inert(label),
                    runs,
                    inert(metric),
                    estimate,
                ))?;
            }
        }
    }
    out.flush()
}

/// A file for each metric, against the first key, with a panel for each setting of the others.
pub(super) fn write_plots(
    manifest: &Manifest,
    points: &[StoredReport],
    folder: &Path,
    hear: Hear,
) -> Result<(), Failure> {
    let axis = &manifest.vary[0];
    let panels = points.len() / axis.values.len();
    if panels > MOST_PANELS {
        let warning =
            format!("the plots show {MOST_PANELS} of {panels} settings of the other keys");
        hear(Notice::Warning(warning));
    }
    let titles: BTreeMap<_, _> = points.iter().flat_map(|report| &report.titles).collect();
    let mut names = BTreeSet::new();
    for (metric, title) in titles {
        let panel = |panel: usize| {
            let reports = points[panel..].iter().step_by(panels);
            let columns = axis.values.iter().zip(reports);
            let columns: Vec<_> = columns.map(|(x, at)| (x.as_str(), cells(at, metric))).collect();
            let mut heading = manifest.settings(panel);
            heading[0] = format!("{title} by {}", axis.key);
            chart::compare(&heading.join(", "), [&axis.key, title], &columns)
        };
        let charts: Vec<_> = (0..panels.min(MOST_PANELS)).map(panel).collect();
        // A metric can be named after one of the user's job classes.
        let mut name = metric.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
        while !names.insert(name.clone()) {
            name.push('_');
        }
        io::write(&folder.join(name + ".svg"), |out| chart::write_svg(&charts, out))?;
    }
    Ok(())
}

fn cells<'r>(report: &'r StoredReport, metric: &str) -> Vec<Cell<'r>> {
    let cell = |result: &'r StoredResult| Cell {
        policy: &result.policy,
        label: &result.label,
        estimate: result.metrics.get(metric).copied().unwrap_or_default(),
    };
    report.results.iter().map(cell).collect()
}

/// The point and policy with the lowest mean of a metric.
#[derive(Serialize)]
pub(super) struct Best {
    point: usize,
    set: Vec<String>,
    policy: String,
    label: String,
    metric: String,
    #[serde(flatten)]
    estimate: Estimate,
    clear_winner: bool,
    #[serde(skip)]
    pub(super) verdict: String,
}

/// Compares every policy at every point, by `metric` or else by the headline.
pub(super) fn best(
    manifest: &Manifest,
    points: &[StoredReport],
    metric: Option<&str>,
) -> Result<Option<Best>, Diagnostic> {
    let metric = metric.unwrap_or(&points[0].headline);
    let Some(title) = points.iter().find_map(|report| report.titles.get(metric)) else {
        let help = suggest(metric, points[0].titles.keys().map(String::as_str));
        return Err(Diagnostic::new(format!("the sweep has no metric `{metric}`")).help(help));
    };
    let results = || {
        let points = points.iter().enumerate();
        points.flat_map(|(point, report)| report.results.iter().map(move |it| (point, it)))
    };
    let candidates = results().map(|(point, result)| Candidate {
        label: format!("{} with {}", result.label, manifest.settings(point).join(", ")),
        estimate: result.metrics.get(metric).copied().unwrap_or_default(),
        values: result.values.get(metric).map_or(&[], Vec::as_slice),
    });
    let candidates: Vec<_> = candidates.collect();
    Ok(Comparison::new(metric, &candidates).and_then(|comparison| {
        let ((point, result), &Candidate { estimate, .. }) =
            results().zip(&candidates).find(|(_, it)| it.label == comparison.best)?;
        let verdict = comparison.verdict(&format!("{title}, {estimate}")) + "\n";
        let (set, clear_winner) = (manifest.settings(point), comparison.clear_winner);
        let (policy, label, metric) =
            (result.policy.clone(), result.label.clone(), metric.to_owned());
        Some(Best { point, set, policy, label, metric, estimate, clear_winner, verdict })
    }))
}

/// Repeats each warning once, with the first point that gave it.
pub(super) fn warn(manifest: &Manifest, points: &[StoredReport], hear: Hear) {
    let mut seen = BTreeSet::new();
    let all = points.iter().enumerate().flat_map(|(at, p)| p.warnings.iter().map(move |w| (at, w)));
    let mut distinct = all.filter(|(_, warning)| seen.insert(*warning));
    for (at, warning) in distinct.by_ref().take(MOST_WARNINGS) {
        hear(Notice::Warning(format!("{}: {warning}", manifest.settings(at).join(", "))));
    }
    if let more @ 1.. = distinct.count() {
        hear(Notice::Warning(format!("{more} more warnings are in the points' reports")));
    }
}
