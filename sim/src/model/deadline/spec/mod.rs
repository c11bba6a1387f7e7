//! The keys of a deadline scenario, and their checks.

mod jobs;
mod layout;
mod load;
mod policies;

use jobs::JobsSpec;
use layout::{GridSpec, NetworkSpec, ServersSpec};
use policies::MonitoringSpec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Deadline;
use super::grid::Layout;
use crate::base::document::Document;
use crate::model::choice::PolicyChoice;
use crate::platform::PlatformSpec;
use crate::{Diagnostic, Registry};

/// Jobs with deadlines, placed on servers from forecasts of their load.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Spec {
    /// A grid that each run draws at random, in place of `platform`.
    grid: Option<GridSpec>,
    /// Given machines, in place of `grid`.
    platform: Option<PlatformSpec>,
    /// The platform's hosts or clusters that submit jobs. By default, its first host.
    clients: Option<Vec<String>>,
    /// Which hosts serve, and on what terms.
    #[serde(default)]
    servers: ServersSpec,
    /// Outside load on the links.
    #[serde(default)]
    network: NetworkSpec,
    /// How forecasts are made.
    #[serde(default)]
    monitoring: MonitoringSpec,
    /// The jobs.
    jobs: JobsSpec,
}

pub(super) fn check(
    document: &Document,
    choices: &[PolicyChoice],
    own: &Registry,
) -> Result<Deadline, Diagnostic> {
    let spec: Spec = document.spec()?;
    let (mut layout, mut warnings) = (layout::check(&spec, document, [false; 2])?, Vec::new());
    let workload = spec.jobs.check(document, &layout, &mut warnings)?;
    // Only the jobs tell which routes are needed, and reading them takes a layout.
    if matches!(&layout, Layout::Fixed(grid) if grid.routes.warning(&grid.platform).is_some()) {
        layout = layout::check(&spec, document, workload.carries_bytes())?;
    }
    if let Layout::Fixed(grid) = &layout {
        let (platform, routes) = (&grid.platform, &grid.routes);
        warnings.splice(..0, platform.warnings.iter().cloned().chain(routes.warning(platform)));
    }
    let contenders = choices.iter().map(|choice| spec.monitoring.check(document, choice, own));
    Ok(Deadline { layout, workload, contenders: contenders.collect::<Result<_, _>>()?, warnings })
}

/// Refuses the first of `paths` that is written, since it does not go with `other`.
fn refuse_with(document: &Document, paths: &[&str], other: &str) -> Result<(), Diagnostic> {
    match paths.iter().find(|path| document.has(path)) {
        Some(path) => Err(document
            .error(path, format!("`{path}` cannot be used with {other}"))
            .help("remove one of the two")),
        None => Ok(()),
    }
}
