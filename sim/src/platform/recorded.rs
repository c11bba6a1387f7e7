//! The machines that a WfFormat file recorded, as a platform.

use super::{Link, MAX_CORES, Platform};
use crate::{Diagnostic, Workflow};

/// Each machine is a cluster of one host, and has this `port` on one switch. All have speed 1, as
/// the recorded run times are those of these machines. The error has no place.
pub(super) fn build(workflow: &Workflow, file: &str, port: Link) -> Result<Platform, Diagnostic> {
    let machines = workflow.recorded.as_ref().map_or(&[][..], |recorded| &recorded.machines);
    if machines.is_empty() {
        let help = "write the hosts as `platform.clusters`";
        return Err(Diagnostic::new(format!("`{file}` records no machines")).help(help));
    }
    let mut platform = Platform::default();
    for machine in machines {
        let cluster = platform.add_cluster(&machine.name);
        platform.clusters[cluster as usize].limits.memory = machine.memory;
        platform.add_host(cluster, &machine.name, 1.0, machine.cores.unwrap_or(1).max(1));
        platform.add_duplex(&machine.name, port);
    }
    if platform.cores() > MAX_CORES {
        let message = format!("`{file}` records more than {MAX_CORES} cores");
        return Err(Diagnostic::new(message).help("write fewer as `platform.clusters`"));
    }
    if let Some(machine) = machines.iter().find(|machine| machine.cores.is_none()) {
        let name = &machine.name;
        platform.warnings.push(format!("{file}: machines with no core count get 1: `{name}`"));
    }
    if machines.iter().any(|machine| machine.speed_mhz != machines[0].speed_mhz) {
        platform
            .warnings
            .push(format!("{file}: all machines get speed 1, whatever their clock rates"));
    }
    Ok(platform)
}
