//! What tasks need and hosts have, from names to the planner's numbered kinds.

use std::collections::BTreeSet;

use gridsched_kernel::control::ProblemData;

use crate::Diagnostic;

/// The most named resources that a workflow may need.
const MAX_RESOURCES: usize = 64;

/// The name of the kind that holds bytes of memory.
pub(crate) const MEMORY: &str = "memory";

/// What a task holds on one host from its start to its end.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TaskNeeds {
    /// At least 1.
    pub(crate) cores: u32,
    /// In bytes.
    pub(crate) memory: f64,
    pub(crate) resources: Vec<(String, f64)>,
}

impl Default for TaskNeeds {
    fn default() -> Self {
        Self { cores: 1, memory: 0.0, resources: Vec::new() }
    }
}

/// What a host has beside its cores.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct HostLimits {
    /// In bytes. `None` is no limit.
    pub(crate) memory: Option<f64>,
    /// It lacks any that is not listed.
    pub(crate) resources: Vec<(String, f64)>,
}

fn amount(resources: &[(String, f64)], name: &str) -> f64 {
    resources.iter().find(|resource| resource.0 == name).map_or(0.0, |resource| resource.1)
}

/// Sets the needs and capacities of `data`, whose processors and hosts are set already. Returns
/// the name of each kind.
///
/// The error, which has no place, names a task that fits on no host, and what it lacks.
pub(crate) fn fill(
    data: &mut ProblemData,
    ids: &[String],
    tasks: &[TaskNeeds],
    hosts: &[HostLimits],
) -> Result<Vec<String>, Diagnostic> {
    let needed = tasks.iter().flat_map(|task| &task.resources).filter(|resource| resource.1 > 0.0);
    let named: BTreeSet<&str> = needed.map(|resource| resource.0.as_str()).collect();
    if named.len() > MAX_RESOURCES {
        let message = format!("the tasks need {} named resources", named.len());
        return Err(Diagnostic::new(message).help(format!("use at most {MAX_RESOURCES}")));
    }
    let has_memory = tasks.iter().any(|task| task.memory > 0.0)
        && hosts.iter().any(|host| host.memory.is_some());
    let row = |memory: f64, resources| {
        let named = named.iter().map(move |name| amount(resources, name));
        has_memory.then_some(memory).into_iter().chain(named)
    };
    let names = has_memory.then_some(MEMORY).into_iter().chain(named.iter().copied());
    let names: Vec<_> = names.map(str::to_owned).collect();
    data.kinds = names.len();
    data.cores = tasks.iter().map(|task| task.cores).collect();
    data.amounts = tasks.iter().flat_map(|task| row(task.memory, &task.resources)).collect();
    let capacities =
        hosts.iter().flat_map(|host| row(host.memory.unwrap_or(f64::INFINITY), &host.resources));
    data.capacities = capacities.collect();

    let mut cores = vec![u32::from(data.host_of.is_empty()); hosts.len()];
    data.host_of.iter().for_each(|&host| cores[host as usize] += 1);
    let with_cores = |cores: u32, table: &[f64], row: usize| -> Vec<f64> {
        [&[cores.into()], &table[row * data.kinds..][..data.kinds]].concat()
    };
    let mut shapes: Vec<_> =
        (0..hosts.len()).map(|host| with_cores(cores[host], &data.capacities, host)).collect();
    shapes.dedup();
    for (task, id) in ids.iter().enumerate().take(tasks.len()) {
        if task > 0 && tasks[task] == tasks[task - 1] {
            continue;
        }
        let need = with_cores(data.cores[task], &data.amounts, task);
        if !shapes.iter().any(|has| need.iter().zip(has).all(|(need, has)| need <= has)) {
            return Err(misfit(id, &need, &shapes, &names));
        }
    }
    Ok(names)
}

/// `need` and each of `hosts` give the cores, and then each kind of `names`.
fn misfit(id: &str, need: &[f64], hosts: &[Vec<f64>], names: &[String]) -> Diagnostic {
    let name = |kind: usize| kind.checked_sub(1).map_or("cores", |kind| &names[kind]);
    let most = |kind: usize| hosts.iter().map(|host| host[kind]).fold(0.0, f64::max);
    let wanted = |kind: usize| quantity(name(kind), need[kind]);
    let message = match (0..need.len()).find(|&kind| need[kind] > most(kind)) {
        Some(kind) if most(kind) == 0.0 => format!("{}, and no host has any", wanted(kind)),
        Some(kind) => {
            let most = quantity(name(kind), most(kind));
            format!("{}, and no host has more than {most}", wanted(kind))
        }
        None => {
            let is_scarce = |&kind: &usize| hosts.iter().any(|host| host[kind] < need[kind]);
            let all: Vec<_> = (0..need.len()).filter(is_scarce).map(wanted).collect();
            format!("{}, and no one host has all of that", all.join(" and "))
        }
    };
    Diagnostic::new(format!("task `{id}` needs {message}"))
        .help("add a host that it fits on, or lower its needs")
}

/// Such as `8 cores`, `30 GB of memory` or `2 gpu`.
fn quantity(kind: &str, amount: f64) -> String {
    match kind {
        "cores" if amount == 1.0 => "1 core".to_owned(),
        MEMORY if amount >= 1e9 => format!("{} GB of memory", amount / 1e9),
        MEMORY => format!("{} MB of memory", amount / 1e6),
        _ => format!("{amount} {kind}"),
    }
}
