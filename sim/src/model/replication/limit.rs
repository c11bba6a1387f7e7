//! What keeps a job from being done sooner, and what its copies cost.

use super::workload::{Distribution, Workload};
use crate::base::text::{chance, figure, time};
use crate::model::{Runs, floor};
use crate::platform::Platform;

pub(super) fn describe(platform: &Platform, workload: &Workload, runs: &Runs) -> Option<String> {
    let luck = "the wait for quick copies, as run times vary";
    let limit = match workload.distribution {
        Distribution::Fixed { work } => {
            let speeds = platform.host_ids().map(|host| platform.speed_range(host).1);
            let floors = [("the work on the fastest node", work / speeds.fold(0.0, f64::max))];
            let rest = "copies wait for nodes, or meet ones that are slower or fail";
            floor::describe(runs.mean("completion_s")?, &floors, rest)?
        }
        _ if platform.failures.is_empty() => format!("It is limited by {luck}."),
        _ => format!("It is limited by {luck} and nodes fail."),
    };
    let copies = runs.mean("copies")?;
    let copies = if copies == 1.0 { "1 copy".into() } else { format!("{} copies", figure(copies)) };
    let waste = time(runs.mean("wasted_work")?);
    let on_time = workload.deadline_s.and(runs.mean("on_time")).map_or(String::new(), |share| {
        format!(", and is on time in {} of runs", chance(share, 1.0 - share))
    });
    Some(format!("{limit} It starts {copies}, with {waste} of wasted work{on_time}."))
}
