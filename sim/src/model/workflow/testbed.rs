//! Simulates a finished plan outside a scenario's runs: on a platform that stays as it is, with
//! no noise and no faults.

use gridsched_kernel::control::coordinator::{Settings, Strategy};
use gridsched_kernel::control::{Plan, Planner};
use gridsched_kernel::dag::Heuristic;

use super::contention::{simulate, steady};
use super::machines::Machines;
use super::overheads::{EngineSpec, Files, Overheads, Storage};
use super::run::Conditions;
use crate::base::document::Document;
use crate::base::random::Streams;
use crate::platform::Platform;
use crate::{Diagnostic, Workflow};

/// Which effects a simulation adds to the planner's model. Each level includes the ones before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    Contention,
    Storage,
    Engine,
}

pub(crate) struct Testbed {
    pub(crate) platform: Platform,
    pub(crate) machines: Machines,
    overheads: Overheads,
    has_engine: bool,
}

impl Testbed {
    /// Takes `[engine]` and `[storage]` from the `scenario`, if there is one.
    pub(crate) fn new(
        platform: &Platform,
        scenario: Option<&Document>,
    ) -> Result<Self, Diagnostic> {
        let mut platform = steady(platform).into_owned();
        let mut machines = Machines::new(&platform)?;
        let (mut overheads, mut has_engine) = (Overheads::default(), false);
        if let Some(document) = scenario {
            let engine: Option<EngineSpec> = document.get("engine")?;
            let storage = document.get("storage")?;
            overheads =
                Overheads::new(document, engine.unwrap_or_default(), storage, &mut platform)?;
            has_engine = engine.is_some();
        }
        if overheads.storage.is_some_and(Storage::holds_all_files) {
            machines.make_transfers_free();
        }
        Ok(Self { platform, machines, overheads, has_engine })
    }

    /// Whether `detail` adds anything here.
    pub(crate) fn has(&self, detail: Detail) -> bool {
        match detail {
            Detail::Contention => self.platform.contention,
            Detail::Storage => self.overheads.storage.is_some(),
            Detail::Engine => self.has_engine,
        }
    }

    /// When `plan` ends. The `planner` holds `workflow`, and was connected to these machines.
    pub(crate) fn makespan(
        &self,
        workflow: &Workflow,
        planner: &Planner,
        plan: &Plan,
        detail: Detail,
    ) -> f64 {
        let engine =
            if detail == Detail::Engine { self.overheads.engine } else { EngineSpec::default() };
        let storage = self.overheads.storage.filter(|_| detail >= Detail::Storage);
        let mut settings = Settings::new(Strategy::Plan(Heuristic::Heft.into()));
        (settings.max_jobs, settings.max_jobs_per_user) =
            (engine.max_jobs, engine.max_jobs_per_user);
        settings.has_shared_storage = self.overheads.storage.is_some_and(Storage::holds_all_files);
        let files = storage.map_or_else(Vec::new, |storage| files(workflow, storage));
        let overheads = &Overheads { engine, storage };
        let estimates = overheads.add_to(planner.data(), &files).map(Planner::new);
        let conditions = Conditions {
            platform: &self.platform,
            streams: Streams { seed: 0, run: 0 },
            problem: planner,
            ids: &workflow.ids,
            files: &files,
            overheads,
            noise: 0.0,
            faults: None,
            checkpoint: None,
            group: None,
        };
        let estimates = estimates.and_then(Result::ok);
        simulate(conditions, estimates.as_ref().unwrap_or(planner), &settings, plan)
    }
}

/// What each task reads from the storage and writes to it.
fn files(workflow: &Workflow, storage: Storage) -> Vec<Files> {
    let pair = |read: &[f64], written: &[f64]| -> Vec<Files> {
        read.iter().zip(written).map(|(&read, &written)| Files { read, written }).collect()
    };
    if !storage.holds_all_files() {
        return pair(&workflow.input_bytes, &workflow.output_bytes);
    }
    let mut files = pair(&workflow.read_bytes, &workflow.written_bytes);
    // A format that lists no files has only its edges.
    if files.iter().all(|it| it.read + it.written == 0.0) {
        for edge in &workflow.edges {
            files[edge.from as usize].written += edge.bytes;
            files[edge.to as usize].read += edge.bytes;
        }
    }
    files
}
