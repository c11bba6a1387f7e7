//! `kind = "datagrid"`: jobs read large files and write new ones, at sites that a WAN joins.
//!
//! ```text
//! holder --WAN--> disks --> nodes --> disks          the output stays,
//!                             `--WAN--> other disks  or is sent away
//! ```

mod catalogue;
mod grid;
mod heat;
mod results;
mod run;
mod spec;
mod workload;

use grid::Grid;
use gridsched_kernel::datagrid::registry::{self, Policy};
use gridsched_kernel::datagrid::{Job, Placement, Site};
use gridsched_kernel::{Args, Param};
use workload::Workload;

use super::{Kind, Model, Outcome, Runs, floor};
use crate::base::chart::{self, Cell};
use crate::base::memory::Footprint;
use crate::base::random::Streams;
use crate::base::text;
use crate::base::trace::Trace;
use crate::model::choice::describe;
use crate::model::preset::preset_list;
use crate::model::registry::Maker;
use crate::{Chart, Estimate, Registry};

pub(crate) const KIND: Kind = Kind {
    name: "datagrid",
    headline: "response_s",
    load: |document, policies, own| Ok(Box::new(spec::check(document, policies, own)?)),
    schema: || schemars::schema_for!(spec::Spec),
    policies: || describe(registry::ENTRIES),
    presets: preset_list! {
        "Where should data live, and where should its jobs run?" => [
            "datagrid", "datagrid-central", "datagrid-central-vs-tiered", "datagrid-small-disks",
        ],
    },
};

type OwnPlacer = Box<dyn FnMut(&Job, &[Site]) -> Option<Placement>>;

impl Registry {
    /// Adds an online policy, for `kind = "datagrid"`. Each run makes its own. It places a job as
    /// [`Placer::place`](gridsched_kernel::datagrid::Placer::place) does; no placement, or one that
    /// cannot be carried out, ends the run with a warning.
    #[must_use]
    pub fn placer<P: FnMut(&Job, &[Site]) -> Option<Placement> + 'static>(
        self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args) -> P + Send + Sync + 'static,
    ) -> Self {
        self.add(name, params, move |args| Box::new(make(args)) as OwnPlacer)
    }
}

struct Contender {
    policy: Policy,
    /// In place of the policy's placer.
    own: Option<Maker<OwnPlacer>>,
    /// A single site, in place of the scenario's grid.
    centre: Option<Grid>,
}

struct DataGrid {
    grid: Grid,
    workload: Workload,
    contenders: Vec<Contender>,
}

impl Model for DataGrid {
    fn run(&self, policy: usize, streams: Streams, trace: Option<&mut Trace>) -> Outcome {
        let contender = &self.contenders[policy];
        run::run(
            contender.centre.as_ref().unwrap_or(&self.grid),
            &self.workload,
            contender,
            streams,
            trace,
        )
    }

    fn limit(&self, runs: &Runs) -> Option<String> {
        let floors = [("a job's work on the fastest site", runs.mean("least_s")?)];
        let busy = text::rough_percentage(runs.mean("utilization")?);
        let jobs = text::figure(runs.mean("load")?);
        let rest = format!("jobs use {busy} of all speed, with {jobs} in the grid at a time");
        floor::describe(runs.mean("response_s")?, &floors, &rest)
    }

    /// Its files and sites are few, and a run looks out for jobs that pile up.
    fn footprint(&self) -> Footprint {
        self.grid.platform.footprint()
    }

    fn charts(&self, results: &[(&str, &Runs)]) -> Vec<Chart> {
        let grids = self.contenders.iter().map(|it| it.centre.as_ref().unwrap_or(&self.grid));
        let fastest = grids.map(Grid::fastest_speed).fold(0.0, f64::max);
        let columns = self.workload.classes.iter().enumerate().map(|(number, class)| {
            let cells = results.iter().map(|&(label, runs)| {
                // The classes differ a hundredfold, so each is shown against the time that the
                // run's own jobs would take, each alone at the fastest site of any policy.
                let slowdowns = runs.values(&class.metric).zip(&runs.for_charts);
                let slowdowns = slowdowns
                    .take(if runs.mean(&class.metric).is_some() { runs.count } else { 0 })
                    .filter_map(|(seconds, work)| Some(seconds? * fastest / work[number]?));
                let slowdowns: Vec<_> = slowdowns.filter(|it| it.is_finite()).collect();
                Cell { policy: label, label, estimate: Estimate::new(&slowdowns) }
            });
            (class.name.as_str(), cells.collect())
        });
        let axes = ["class", "response / least run time"];
        vec![chart::compare("Response by class", axes, &columns.collect::<Vec<_>>())]
    }
}
