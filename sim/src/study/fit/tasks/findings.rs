//! What a fit to independent tasks found, and what it could not.

use serde_json::Map;

use super::{Chunking, Costs, TaskRun};
use crate::base::formats::log::Outcome;
use crate::study::fit::Fit;
use crate::study::statistics::{count, percent, quoted, time};

/// The most hosts that a sentence names.
const MOST_NAMED: usize = 8;

pub(super) fn describe(fitted: &[TaskRun], costs: &Costs, fit: &mut Fit) {
    describe_workers(&fitted[0], fit);
    describe_dispatch(fitted, costs, fit);
    describe_failures(fitted, costs, fit);
}

fn describe_workers(run: &TaskRun, fit: &mut Fit) {
    let (found, log) = (run.workers(), &run.record.run.log);
    fit.set("workers", found.count());
    let chunks = match run.record.run.chunking {
        Chunking::Fixed(size) => {
            fit.set("chunk", size);
            format!("{size} at a time")
        }
        Chunking::Varying => {
            "in chunks of varying size, which `finish-time` stands in for".to_owned()
        }
    };
    let (tasks, workers) = (count(run.times_s.len(), "task"), count(found.count(), "worker"));
    fit.findings.push(format!("{tasks} went to {workers}, {chunks}."));
    if !found.are_known {
        fit.undetermined
            .push("How many workers there were: taken as 1. Give --workers.".to_owned());
    }
    let hosts = || (0..found.slots.len()).filter(|&host| found.slots[host] > 0);
    let Some(speeds) = &found.speeds else {
        if hosts().count() > 1 {
            let reason =
                "The workers' speeds, as each ran too few tasks of a type: taken as equal.";
            fit.undetermined.push(reason.to_owned());
        }
        return;
    };
    let name = |host: usize| log.workers.list.get(host).map_or("worker", String::as_str);
    let speeds: Vec<_> = hosts().map(|host| (name(host), speeds[host])).collect();
    fit.set("speeds", Map::from_iter(speeds.iter().map(|it| (it.0.to_owned(), it.1.into()))));
    let unequal = speeds.iter().filter(|(_, speed)| *speed != 1.0);
    let mut named: Vec<_> =
        unequal.map(|(name, speed)| format!("{} {speed}", quoted(name))).collect();
    if named.len() > MOST_NAMED {
        let more = format!("and {} more", named.len() - MOST_NAMED);
        named.splice(MOST_NAMED.., [more]);
    }
    fit.findings.push(if named.is_empty() {
        "Their speeds do not differ beyond chance.".to_owned()
    } else {
        format!("Speeds that differ from the busiest host's 1: {}.", named.join(", "))
    });
}

fn describe_dispatch(fitted: &[TaskRun], costs: &Costs, fit: &mut Fit) {
    let overheads = || fitted.iter().map(|run| run.workers().overhead);
    if overheads().all(|it| it.evidence == 0) {
        let why = match fitted[0].record.run.is_dated {
            true => "no task followed another",
            false => "there are no start times",
        };
        fit.undetermined.push(format!("The cost of a dispatch, as {why}: taken as 0."));
        return;
    }
    fit.set("dispatch_cost_s", costs.parallel_s);
    fit.set("service_time_s", costs.serial_s);
    fit.findings.push(format!(
        "A dispatch takes {} at the master, one at a time, and then {} on the worker.",
        time(costs.serial_s),
        time(costs.parallel_s)
    ));
    if overheads().all(|it| !it.is_split) {
        let reason = "Whether dispatches overlap, as no two workers asked at once: taken to.";
        fit.undetermined.push(reason.to_owned());
    }
    if overheads().all(|it| it.is_saturated) {
        let reason = "Whether there were more workers: the master was too busy to use them.";
        fit.undetermined.push(reason.to_owned());
    }
    let reason = "Start-up that is inside a task's own time, such as a shell's: taken as work.";
    fit.undetermined.push(reason.to_owned());
}

fn describe_failures(fitted: &[TaskRun], costs: &Costs, fit: &mut Fit) {
    let sum = |part: fn(&TaskRun) -> usize| fitted.iter().map(part).sum::<usize>();
    let attempts = sum(|it| it.record.run.log.entries.len());
    // An attempt that was lost counts against its machine.
    let unsuccessful = sum(|it| {
        it.record
            .run
            .log
            .entries
            .iter()
            .filter(|it| it.has_failed() && it.outcome != Outcome::Lost)
            .count()
    });
    let rate = unsuccessful as f64 / attempts as f64;
    fit.set("failure_rate", rate);
    if unsuccessful > 0 {
        fit.findings.push(format!(
            "{unsuccessful} of {attempts} attempts ({}) did not succeed. The scenario keeps the time \
             that they took.",
            percent(rate)
        ));
        let reason = "How long the attempts that did not succeed would have needed.";
        fit.undetermined.push(reason.to_owned());
    }
    let Some((mtbf_s, mttr_s)) = costs.failures_s else {
        let busy = time(fitted.iter().map(|run| run.busy_s()).sum());
        fit.undetermined.push(format!("How often machines fail: none did in {busy} of work."));
        return;
    };
    fit.set("mtbf_s", mtbf_s);
    fit.set("mttr_s", mttr_s);
    fit.findings.push(format!(
        "Machines lost {}: one for every {} of work. They were back after {}.",
        count(sum(|it| it.workers().outages_s.len()), "attempt"),
        time(mtbf_s),
        time(mttr_s)
    ));
    if fitted.iter().flat_map(|run| &run.workers().outages_s).all(Option::is_none) {
        let reason = "How long a repair takes, as no failed machine came back: taken as instant.";
        fit.undetermined.push(reason.to_owned());
    }
}
