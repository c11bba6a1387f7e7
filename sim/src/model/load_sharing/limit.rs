//! What keeps a makespan from being shorter.

use super::Setting;
use crate::base::text::rough_percentage;
use crate::model::{Runs, floor};

impl Setting {
    pub(super) fn limit(&self, runs: &Runs) -> Option<String> {
        let Self { platform, workers, workload, .. } = self;
        let fastest = workers.hosts().map(|host| platform.speed_range(host).1).fold(0.0, f64::max);
        let fastest = fastest * platform.greatest_boost();
        let last_arrival_s = workload
            .arrivals
            .map(|it| (workload.tasks.saturating_sub(1) / it.tasks) as f64 * it.every.0);
        let floors = [
            ("the total work on these workers", runs.mean("ideal_s")?),
            ("the longest task", workload.longest().map_or(0.0, |work| work / fastest)),
            ("the arrival of the tasks", last_arrival_s.unwrap_or(0.0)),
            ("handing out its chunks", runs.mean("assignments")? * self.service_time_s),
        ];
        let busy = rough_percentage(runs.mean("utilization")?);
        let mut rest = format!("workers compute for {busy} of the time");
        let wasted = runs.mean("wasted_work")? * workload.reference_speed / workload.total_work();
        if wasted >= 0.005 {
            rest += &format!(", and waste adds {} to the work", rough_percentage(wasted));
        }
        floor::describe(runs.mean("makespan_s")?, &floors, &rest)
    }
}
