//! The sentences that open a report.

use super::comparison::ROUNDING;
use crate::base::text::{figure, percentage, rough_percentage, time};
use crate::model::{Model, Runs};
use crate::{PolicyResult, Report};

/// Which policy wins, by how much and how clearly; and then what limits it.
pub(super) fn summary(report: &Report, model: &dyn Model, runs: &[Runs]) -> Vec<String> {
    let is_best = |it: &PolicyResult| match &report.comparison {
        Some(comparison) => it.label == comparison.best,
        None => it.mean(report.headline).is_some(),
    };
    let Some(position) = report.results.iter().position(is_best) else {
        let name = noun(report.headline.trim_start_matches("mean_"));
        return vec![format!(
            "No policy has a mean {name}, since runs are unfinished or saturated."
        )];
    };
    let best = &report.results[position];
    let metric = shown_metric(report, best);
    let mean = best.mean(metric).expect("the best has a mean");
    let (name, value) = (noun(metric), written(metric, mean));
    let outcome = match &report.comparison {
        Some(comparison) => {
            comparison.verdict(&format!("{name}, {value}{}", margins(report, metric, mean)))
        }
        None => format!("`{}` has a {name} of {value}.", best.label),
    };
    [outcome].into_iter().chain(model.limit(&runs[position])).collect()
}

/// A makespan says more than its ratio to a bound. Only where speeds are drawn anew for each run
/// can the two disagree on the winner.
fn shown_metric(report: &Report, best: &PolicyResult) -> &'static str {
    let makespans = report.results.iter().filter_map(|it| it.mean("makespan_s"));
    let least = makespans.reduce(f64::min).map(|least| least * (1.0 + ROUNDING));
    if report.headline == "ratio" && least.is_some() && best.mean("makespan_s") <= least {
        "makespan_s"
    } else {
        report.headline
    }
}

/// How far `best` is below the nearest policy that differs, and below the worst.
fn margins(report: &Report, metric: &str, best: f64) -> String {
    let means = report.results.iter().filter_map(|it| Some((&it.label, it.mean(metric)?)));
    let mut worse: Vec<_> = means.filter(|it| it.1 > best * (1.0 + ROUNDING)).collect();
    worse.sort_by(|a, b| a.1.total_cmp(&b.1));
    let margin = |&(label, mean): &(&String, f64)| {
        // "99% below" hides how large the gap is, and a share of a rate reads as its points.
        if metric == "miss_rate" || mean > 10.0 * best {
            format!("against {} for `{label}`", written(metric, mean))
        } else {
            format!("{} below `{label}`", rough_percentage(1.0 - best / mean))
        }
    };
    match &worse[..] {
        [] => String::new(),
        [only] => format!(" ({})", margin(only)),
        [next, .., worst] => format!(" ({}, {})", margin(next), margin(worst)),
    }
}

fn noun(metric: &str) -> String {
    match metric {
        "completion_s" | "response_s" => metric.replace("_s", " time"),
        _ => metric.trim_end_matches("_s").replace('_', " "),
    }
}

fn written(metric: &str, value: f64) -> String {
    match metric {
        "miss_rate" => percentage(value),
        _ if metric.ends_with("_s") => time(value),
        _ => figure(value),
    }
}
