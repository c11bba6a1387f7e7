//! `kind = "deadline"`: clients send jobs that are due at a set time to servers that others use too.
//!
//! ```text
//! client --network--> server --network--> client
//!            |           |
//!          monitor --> database --> predictor --> scheduler
//! ```

mod grid;
mod jobs;
mod results;
mod run;
mod server;
mod spec;
pub mod unit;

use grid::Layout;
use gridsched_kernel::deadline::registry;
use jobs::Workload;
use server::Sharing;
use unit::Parts;

use super::{Kind, Model, Outcome, Runs};
use crate::base::memory::Footprint;
use crate::base::random::Streams;
use crate::base::text;
use crate::base::trace::Trace;
use crate::model::choice::describe;
use crate::model::preset::preset_list;
use crate::{Chart, Style};

pub(crate) const KIND: Kind = Kind {
    name: "deadline",
    headline: "miss_rate",
    load: |document, policies, own| Ok(Box::new(spec::check(document, policies, own)?)),
    schema: || schemars::schema_for!(spec::Spec),
    policies: || describe(registry::ENTRIES),
    presets: preset_list! {
        "Which server should get a job that has a deadline?" => [
            "deadline", "deadline-fallback", "deadline-stale", "deadline-forecasts",
            "deadline-sweeps", "deadline-late-jobs",
        ],
    },
};

/// One entry of the list of policies.
struct Contender {
    parts: Parts,
    /// In place of every server's own.
    sharing: Option<Sharing>,
}

struct Deadline {
    layout: Layout,
    workload: Workload,
    contenders: Vec<Contender>,
    warnings: Vec<String>,
}

impl Model for Deadline {
    fn run(&self, policy: usize, streams: Streams, trace: Option<&mut Trace>) -> Outcome {
        let grid = self.layout.draw(streams);
        run::run(&grid, &self.workload, &self.contenders[policy], streams, trace)
    }

    fn limit(&self, runs: &Runs) -> Option<String> {
        let cost = text::figure(runs.mean("cost")?);
        if runs.mean("miss_rate")? == 0.0 {
            return Some(format!(
                "No job is late, so what is left to lower is its cost of {cost} a job."
            ));
        }
        let load = runs.mean("load").map_or(String::new(), |load| {
            format!(
                "jobs ask for {} of the servers' free speed, and ",
                text::rough_percentage(load)
            )
        });
        let response = text::time(runs.mean("response_s")?);
        let error = runs.mean("forecast_error_s").map_or(String::new(), |error_s| {
            format!(", which forecasts miss by {}", text::time(error_s))
        });
        Some(format!("What limits it: {load}a job takes {response}{error}. It costs {cost} a job."))
    }

    fn footprint(&self) -> Footprint {
        let hosts = match &self.layout {
            Layout::Fixed(grid) => grid.platform.footprint().with(
                "servers",
                grid.servers.len() as u64,
                "servers",
                1500,
            ),
            Layout::Drawn(domains) => {
                let count = u64::from(domains.count);
                Footprint::default()
                    .with("grid.nodes", count * domains.nodes.mean() as u64, "nodes", 1000)
                    .with("grid.domains", count * count, "pairs of domains", 60)
            }
        };
        hosts.with("jobs", self.workload.tasks_at_once(), "tasks at once", run::TASK_BYTES)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn charts(&self, results: &[(&str, &Runs)]) -> Vec<Chart> {
        let labels = results.iter().map(|(label, _)| *label);
        let mut chart =
            Chart::new("Cost against miss rate", ["miss rate", "cost"], Style::Points, labels);
        for (series, (_, runs)) in results.iter().enumerate() {
            let sum = |name| runs.values(name).sum::<Option<f64>>();
            if let (Some(misses), Some(cost)) = (sum("miss_rate"), sum("cost")) {
                chart.push(series, misses / runs.count as f64, cost / runs.count as f64);
            }
        }
        vec![chart]
    }
}
