//! What a task costs beside its run time: the workflow engine, and the storage.

use gridsched_kernel::control::ProblemData;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Diagnostic;
use crate::base::document::Document;
use crate::base::formats::units::{Bandwidth, Seconds};
use crate::platform::{HostId, Link, LinkId, Platform};

/// The workflow engine. A job holds its cores and memory while it waits for the engine.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EngineSpec {
    /// The time from a job's submission to its start. The delays of different jobs overlap.
    pub(super) task_delay: Seconds,
    /// The time that the engine takes to submit a job. It submits one at a time.
    pub(super) submit_time: Seconds,
    /// The most jobs at once; by default there is no limit.
    #[schemars(range(min = 1))]
    pub(super) max_jobs: Option<u32>,
    /// The most jobs at once for each user; by default there is no limit.
    #[schemars(range(min = 1))]
    pub(super) max_jobs_per_user: Option<u32>,
}

/// Where outside inputs come from and final outputs go. Without it, they cost nothing.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StorageSpec {
    /// The rate that all reads and writes share.
    bandwidth: Bandwidth,
    /// What a task waits once before it reads, and once before it writes.
    #[serde(default)]
    latency: Seconds,
    /// How files get from one task to another.
    #[serde(default)]
    via: Via,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Via {
    /// From host to host. Only outside inputs and final outputs use the storage.
    #[default]
    Direct,
    /// Through the storage, as on a shared file system.
    Shared,
    /// Through the storage, which is on the platform's first host, and so over the network too.
    SubmitHost,
}

/// Bytes that one task moves.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Files {
    pub(super) read: f64,
    pub(super) written: f64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Storage {
    spec: StorageSpec,
    pub(super) link: LinkId,
}

impl Storage {
    /// Whether the files between tasks pass through it too.
    pub(super) fn holds_all_files(self) -> bool {
        self.spec.via != Via::Direct
    }

    /// The host through which it is reached, unless every host reaches it directly.
    pub(super) fn gateway(self) -> Option<HostId> {
        (self.spec.via == Via::SubmitHost).then_some(HostId(0))
    }

    fn seconds(self, bytes: f64) -> f64 {
        if bytes > 0.0 { self.spec.latency.0 + bytes / self.spec.bandwidth.0 } else { 0.0 }
    }
}

/// Refuses a platform that lacks the route with these `ends` for some host.
pub(super) fn require_routes(
    platform: &Platform,
    ends: fn(HostId) -> [HostId; 2],
) -> Result<(), Diagnostic> {
    let require = |[from, to]: [HostId; 2]| platform.require_route(from, to, &mut Vec::new());
    platform.host_ids().map(ends).try_for_each(|ends| require(ends).map(drop))
}

#[derive(Debug, Clone, Default)]
pub(super) struct Overheads {
    pub(super) engine: EngineSpec,
    pub(super) storage: Option<Storage>,
}

impl Overheads {
    /// Adds the storage's link to `platform`.
    pub(super) fn new(
        document: &Document,
        engine: EngineSpec,
        storage: Option<StorageSpec>,
        platform: &mut Platform,
    ) -> Result<Self, Diagnostic> {
        document.within("engine.max_jobs", engine.max_jobs.unwrap_or(1), 1..=u32::MAX)?;
        let per_user = engine.max_jobs_per_user.unwrap_or(1);
        document.within("engine.max_jobs_per_user", per_user, 1..=u32::MAX)?;
        if storage.is_some_and(|spec| spec.via == Via::SubmitHost) {
            require_routes(platform, |host| [host, HostId(0)])?;
            require_routes(platform, |host| [HostId(0), host])?;
        }
        let storage = storage.map(|spec| {
            let link =
                Link { bandwidth: spec.bandwidth.0, latency_s: spec.latency.0, is_shared: true };
            Storage { spec, link: platform.add_link("storage", link) }
        });
        Ok(Self { engine, storage })
    }

    /// `data` with each task's uncontended engine and storage time added, or none if that is zero.
    /// The time is added as work, so on unequal speeds it is right only on average.
    pub(super) fn add_to(&self, data: &ProblemData, files: &[Files]) -> Option<ProblemData> {
        let engine_s = self.engine.task_delay.0 + self.engine.submit_time.0;
        let mut data = (engine_s > 0.0 || self.storage.is_some()).then(|| data.clone())?;
        let seconds = |task: usize| {
            let moved = self.storage.zip(files.get(task));
            engine_s
                + moved
                    .map_or(0.0, |(it, files)| it.seconds(files.read) + it.seconds(files.written))
        };
        let processors = data.speeds.len();
        let mean_speed = processors as f64 / data.speeds.iter().map(|it| 1.0 / it).sum::<f64>();
        data.work
            .iter_mut()
            .enumerate()
            .for_each(|(task, work)| *work += seconds(task) * mean_speed);
        data.table
            .iter_mut()
            .enumerate()
            .for_each(|(cell, time)| *time += seconds(cell / processors));
        Some(data)
    }
}
