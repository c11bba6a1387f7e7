//! A scenario's nodes and job as the options of `gridsched solve`, for the page's calculator.

use serde_json::{Value, json};

use super::prediction::{Predictor, speed_ranges, stand_ins};
use super::workload::{Distribution, Workload};
use crate::base::numbers::rounded;
use crate::base::text::figure;
use crate::platform::Platform;

/// How many run times stand for unequal nodes.
const STAND_INS: usize = 10;

/// The `options`, and `notes` on where they differ from the scenario.
pub(super) fn inputs(platform: &Platform, workload: &Workload) -> Value {
    let ranges = speed_ranges(platform);
    let mut speeds = stand_ins(&ranges, STAND_INS);
    let are_alike = ranges.iter().all(|&range| range == (speeds[0], speeds[0]));
    if are_alike {
        speeds.truncate(1);
    }
    let seconds = |value: f64| format!("{}s", rounded(value));
    let times = |work: f64| match speeds[..] {
        [speed] => seconds(work / speed),
        _ => Vec::from_iter(speeds.iter().map(|speed| figure(work / speed) + "s")).join(", "),
    };

    let mut notes = Vec::new();
    let mut options = match &workload.distribution {
        Distribution::Exponential { mean } => json!({"mean_time": times(*mean)}),
        Distribution::Fixed { work } => json!({"fixed_time": times(*work)}),
        Distribution::Measured { .. } => json!(workload.samples),
    };
    if workload.samples.is_some() && speeds != [workload.reference_speed] {
        notes.push("The nodes' speeds are left out: run times count as measured.".to_owned());
    } else if !are_alike {
        notes.push(format!("{} run times stand for the scenario's unequal nodes.", speeds.len()));
    }
    match Predictor::new(platform, workload).map(|predictor| predictor.outages_s()) {
        Ok(Some((mtbf_s, mttr_s))) => {
            (options["mtbf"], options["mttr"]) = (seconds(mtbf_s).into(), seconds(mttr_s).into());
            options["restart"] = workload.restarts.into();
        }
        Ok(None) => {}
        Err(why) => notes.push(format!("Outages are left out: {why}.")),
    }
    if workload.work_follows_sample {
        notes.push("Here each copy draws its own run time, unlike in the scenario.".to_owned());
    }
    options["n"] = workload.needed.into();
    options["deadline"] = Value::from(workload.deadline_s.map(seconds).unwrap_or_else(|| {
        notes.push("The scenario has no deadline: this starts at twice a median run.".to_owned());
        figure(2.0 * workload.distribution.exceeded_with(0.5) / speeds[speeds.len() / 2]) + "s"
    }));
    json!({"options": options, "notes": notes})
}
