//! Changing a coordinator's workflow and hosts while it runs, and resuming after a restart.

use gridsched_kernel::control::coordinator::{History, NewHost, NewTask, Standing};
use gridsched_kernel::dag::{Edge, Route};

use crate::coordinator::GsCoordinator;
use crate::dag::GsEdge;
use crate::handle;
use crate::memory::{array, item, output};
use crate::status::{GS_OUT_OF_RANGE, GsStatus, Refusal};

/// A task to add. A field that is left at 0 has its default.
#[repr(C)]
pub struct GsNewTask {
    /// Its estimated seconds at speed 1.
    pub work: f64,
    /// Its parents, which send no data; `gs_coordinator_add_edge` adds those that do. These edges
    /// get the next numbers.
    pub parents: *const u32,
    /// How many there are.
    pub parent_count: usize,
    /// The cores that it holds; by default 1.
    pub cores: u32,
    /// What it holds of each other kind of resource.
    pub amounts: *const f64,
    /// The length of `amounts`. The task needs none of any later kind.
    pub kinds: usize,
    /// The earliest time at which it may start.
    pub release: f64,
    /// Its user, for "max_jobs_per_user"; by default none.
    pub user: u32,
}

/// A host to add. A field that is left at 0 has its default.
#[repr(C)]
pub struct GsNewHost {
    /// Its processors, which get the next numbers; by default 1.
    pub cores: u32,
    /// The speed of each; by default 1.
    pub speed: f64,
    /// What it has of each other kind of resource. It may bring kinds that earlier hosts lack.
    pub capacities: *const f64,
    /// The length of `capacities`. The host has none of any later kind.
    pub kinds: usize,
    /// The seconds that any transfer takes to or from an earlier host.
    pub latency: f64,
    /// The bytes per second of such a transfer; by default infinite.
    pub bandwidth: f64,
}

/// Where an earlier coordinator left a task.
pub type GsStanding = u32;
/// It has yet to run, or to run again.
pub const GS_WAS_WAITING: GsStanding = 0;
/// Its last attempt, whose number is `attempts - 1`, has run on `host` from the time `since`.
pub const GS_WAS_RUNNING: GsStanding = 1;
/// It has a result, and its output is on `host`.
pub const GS_WAS_FINISHED: GsStanding = 2;
/// It has failed for good, and so its descendants are given up too.
pub const GS_WAS_GIVEN_UP: GsStanding = 3;

/// As the host of an output: every host can read it.
pub const GS_EVERY_HOST: u32 = 0xFFFF_FFFF;

/// What became of a task under an earlier coordinator.
#[repr(C)]
pub struct GsHistory {
    /// Where it stands.
    pub standing: GsStanding,
    /// How many attempts were made, including one that is running or has succeeded.
    pub attempts: u32,
    /// How many of those failed.
    pub failures: u32,
    /// A host, or `GS_EVERY_HOST`.
    pub host: u32,
    /// A time on this coordinator's clock.
    pub since: f64,
    /// The fraction that its checkpoint holds.
    pub saved: f64,
}

fn or(value: f64, default: f64) -> f64 {
    if value == 0.0 { default } else { value }
}

/// Adds a task, and writes its `number`. The workflow must have speeds, and no table of run times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_add_task(
    coordinator: *mut GsCoordinator,
    task: *const GsNewTask,
    number: *mut u32,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |it| {
            let (task, number) = (item(task)?, output(number)?);
            let parents = array(task.parents, task.parent_count)?;
            let mut new = NewTask::new(task.work).after(parents.iter().copied());
            new.amounts = array(task.amounts, task.kinds)?.to_vec();
            (new.cores, new.release_s) = (task.cores.max(1), task.release);
            new.user = Some(task.user).filter(|&user| user != 0);
            number.write(it.0.add_task(&new)?);
            Ok(())
        })
    }
}

/// Makes a task that has not started wait for another, and writes the edge's `number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_add_edge(
    coordinator: *mut GsCoordinator,
    edge: *const GsEdge,
    number: *mut u32,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |it| {
            let (&GsEdge { from, to, bytes }, number) = (item(edge)?, output(number)?);
            number.write(it.0.add_edge(Edge { from, to, bytes })?);
            Ok(())
        })
    }
}

/// Adds a host that is up, and writes its `number`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_add_host(
    coordinator: *mut GsCoordinator,
    host: *const GsNewHost,
    number: *mut u32,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |it| {
            let (host, number) = (item(host)?, output(number)?);
            let mut new = NewHost::new(host.cores.max(1), or(host.speed, 1.0));
            new.capacities = array(host.capacities, host.kinds)?.to_vec();
            new.route =
                Route { latency: host.latency, bandwidth: or(host.bandwidth, f64::INFINITY) };
            number.write(it.0.add_host(&new)?);
            Ok(())
        })
    }
}

/// Starts nothing more on a host. Once it is not needed, shut it down and report `GS_HOST_DOWN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_retire_host(
    coordinator: *mut GsCoordinator,
    host: u32,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { handle::with(coordinator, |it| Ok(it.0.retire_host(host)?)) }
}

/// Says whether a host runs an attempt, or has data that a task may yet need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_needs_host(
    coordinator: *mut GsCoordinator,
    host: u32,
    is_needed: *mut bool,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |it| {
            output(is_needed)?.write(it.0.needs_host(host));
            Ok(())
        })
    }
}

/// Restores a task's state from before a restart. Call it before the next action is taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_coordinator_restore(
    coordinator: *mut GsCoordinator,
    now: f64,
    task: u32,
    history: *const GsHistory,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::with(coordinator, |it| {
            let &GsHistory { standing, attempts, failures, host, since, saved } = item(history)?;
            let standing = match standing {
                GS_WAS_WAITING => Standing::Waiting,
                GS_WAS_RUNNING => Standing::Running { host, since },
                GS_WAS_FINISHED => {
                    Standing::Finished { host: (host != GS_EVERY_HOST).then_some(host) }
                }
                GS_WAS_GIVEN_UP => Standing::GivenUp,
                _ => return Err(Refusal(GS_OUT_OF_RANGE)),
            };
            let mut history = History::new(standing, attempts);
            (history.failures, history.saved) = (failures, saved);
            Ok(it.0.restore(now, task, history).map(drop)?)
        })
    }
}
