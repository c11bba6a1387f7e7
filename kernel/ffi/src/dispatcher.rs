//! The dispatcher: the whole loop around a chunk scheduler.

use gridsched_kernel::chunk::{Ability, LeaseId, Progress, Worker, WorkerId};
use gridsched_kernel::control::{Dispatch, Dispatcher};

use crate::chunk::{GsLease, GsProgress};
use crate::handle;
use crate::memory::{array, item, output, outputs};
use crate::named::GsChoice;
use crate::status::{GS_OUT_OF_RANGE, GsStatus, Refusal, Result};

/// Gets independent tasks done by workers that may be slow, stall, die or join late. Tell it what
/// happens, then call `gs_dispatcher_poll` until it has no message, and again at `wake_at`.
pub struct GsDispatcher(Dispatcher);

/// How to make a dispatcher. A field that is left at 0 has its default.
#[repr(C)]
pub struct GsDispatcherConfig {
    /// The policy; with a NULL name, "finish-time". Its parameters may also set any option of the
    /// dispatcher by name, such as `max_attempts`, `equal_workers` or `prefetch`. A switch is 0 or 1.
    pub policy: GsChoice,
    /// The least chunk; by default 1.
    pub min_chunk: u64,
    /// The greatest chunk; by default there is none.
    pub max_chunk: u64,
    /// Seconds after which any lease expires; by default never.
    pub lease_timeout: f64,
    /// Count the restarts here, so that a report from before one is stale.
    pub epoch: u32,
    /// Never start a task twice, unless its worker has left or its lease has failed or expired.
    pub at_most_once: bool,
}

/// What a worker can do while it holds a chunk. Each ability includes those before it.
pub type GsAbility = u32;
/// Only run the chunk to its end.
pub const GS_CAN_FINISH: GsAbility = 0;
/// Watch the clock between tasks, and stop when the lease's budget is spent.
pub const GS_CAN_WATCH_CLOCK: GsAbility = 1;
/// Exchange messages while it computes: queue leases, and answer recalls.
pub const GS_CAN_TAKE_MESSAGES: GsAbility = 2;
/// Stop in the middle of a task.
pub const GS_CAN_BE_INTERRUPTED: GsAbility = 3;

/// A worker that joins a dispatcher. A field other than the id that is left at 0 has its default.
#[repr(C)]
pub struct GsMember {
    /// Its id, a small number.
    pub id: u32,
    /// What it can do.
    pub ability: GsAbility,
    /// Tasks per second, for the policies that read it; by default 1.
    pub believed_speed: f64,
    /// When it is due to leave; by default that is not known.
    pub leaves_at: f64,
}

/// How far a worker has got with a lease, from its beginning.
#[repr(C)]
pub struct GsReport {
    /// The lease.
    pub lease: u64,
    /// How many of its first tasks are done.
    pub done: u64,
    /// How many will be, if that is more and the worker goes on. The rest go back.
    pub keep: u64,
    /// The seconds spent computing those that are done; 0 if that is not known.
    pub busy: f64,
    /// The seconds since the lease arrived; 0 if that is not known.
    pub held: f64,
}

/// Consecutive tasks.
#[repr(C)]
pub struct GsRange {
    /// The first.
    pub first: u64,
    /// How many.
    pub size: u64,
}

/// The kind of a message. Ignore one that you do not know.
pub type GsMessageType = u32;
/// There is no message.
pub const GS_NO_MESSAGE: GsMessageType = 0;
/// Run the lease's first task, and start no other after `seconds`.
pub const GS_RUN: GsMessageType = 1;
/// The lease is no longer wanted. A worker that cannot stop may go on.
pub const GS_CANCEL: GsMessageType = 2;
/// Report on each lease, and keep only the tasks that would start within `seconds`.
pub const GS_RECALL: GsMessageType = 3;
/// For the caller: the tasks of `lease` have failed `max_attempts` times, and will not go out again.
pub const GS_GAVE_UP: GsMessageType = 4;

/// A message for `lease.worker`. Messages to one worker must arrive in order.
#[repr(C)]
pub struct GsMessage {
    /// What to do.
    pub kind: GsMessageType,
    /// The lease. A recall sets only its worker, and `GS_GAVE_UP` only its tasks.
    pub lease: GsLease,
    /// The budget of `GS_RUN`, or the work to keep for `GS_RECALL`. It may be infinite.
    pub seconds: f64,
}

impl From<Option<Dispatch>> for GsMessage {
    fn from(dispatch: Option<Dispatch>) -> Self {
        match dispatch {
            Some(Dispatch::Run(lease)) => {
                Self { kind: GS_RUN, lease: lease.into(), seconds: lease.budget_s }
            }
            Some(Dispatch::Cancel(lease)) => {
                Self { kind: GS_CANCEL, lease: lease.into(), seconds: 0.0 }
            }
            Some(Dispatch::Recall(recall)) => {
                let lease = GsLease { worker: recall.worker.0, ..GsLease::default() };
                Self { kind: GS_RECALL, lease, seconds: recall.within_s }
            }
            Some(Dispatch::GaveUp(tasks)) => {
                let (first, size) = (tasks.start, tasks.end - tasks.start);
                let lease = GsLease { first, size, ..GsLease::default() };
                Self { kind: GS_GAVE_UP, lease, seconds: 0.0 }
            }
            // The other messages come only from front-ends.
            _ => Self { kind: GS_NO_MESSAGE, lease: GsLease::default(), seconds: 0.0 },
        }
    }
}

unsafe fn with(
    dispatcher: *mut GsDispatcher,
    call: impl FnOnce(&mut Dispatcher) -> Result<()>,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { handle::with(dispatcher, |it| call(&mut it.0)) }
}

/// Makes a dispatcher with no tasks and no workers, on the heap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_new(
    config: *const GsDispatcherConfig,
    dispatcher: *mut *mut GsDispatcher,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        handle::create(dispatcher, || {
            let config = item(config)?;
            let options =
                crate::chunk::options(config.min_chunk, config.max_chunk, config.lease_timeout);
            let options = if config.at_most_once { options.at_most_once() } else { options };
            let (policy, options) = config.policy.chunk_policy(options.epoch(config.epoch))?;
            Ok(GsDispatcher(Dispatcher::new(policy, options)?))
        })
    }
}

/// Frees a dispatcher. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_free(dispatcher: *mut GsDispatcher) {
    // SAFETY: by the contract.
    unsafe { handle::free(dispatcher) }
}

/// Adds `count` tasks, at any time. They are numbered on from the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_add_tasks(
    dispatcher: *mut GsDispatcher,
    count: u64,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(dispatcher, |it| Ok(it.add_tasks(count).map(drop)?)) }
}

/// Adds a task for each of `count` costs. Leases name positions, longest first, and `tasks` gets the
/// task at each of the new positions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_add_estimated(
    dispatcher: *mut GsDispatcher,
    costs: *const f64,
    count: usize,
    tasks: *mut u64,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(dispatcher, |it| {
            let tasks = outputs(tasks, count)?;
            let positions = it.add_estimated(array(costs, count)?)?;
            tasks
                .iter_mut()
                .zip(positions)
                .for_each(|(task, position)| _ = task.write(it.task(position)));
            Ok(())
        })
    }
}

/// Admits a worker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_join(
    dispatcher: *mut GsDispatcher,
    now: f64,
    member: *const GsMember,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(dispatcher, |it| {
            let &GsMember { id, ability, believed_speed, leaves_at } = item(member)?;
            let ability = match ability {
                GS_CAN_FINISH => Ability::Finish,
                GS_CAN_WATCH_CLOCK => Ability::Clock,
                GS_CAN_TAKE_MESSAGES => Ability::Messages,
                GS_CAN_BE_INTERRUPTED => Ability::Interrupt,
                _ => return Err(Refusal(GS_OUT_OF_RANGE)),
            };
            let worker = Worker::new(WorkerId(id))
                .with_ability(ability)
                .with_believed_speed(if believed_speed == 0.0 { 1.0 } else { believed_speed })
                .leaving_at(if leaves_at == 0.0 { f64::INFINITY } else { leaves_at });
            Ok(it.join(now, worker)?)
        })
    }
}

/// Removes a worker that has left or died. Its tasks go out again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_leave(
    dispatcher: *mut GsDispatcher,
    now: f64,
    worker: u32,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(dispatcher, |it| Ok(it.leave(now, WorkerId(worker))?)) }
}

/// Like `gs_dispatcher_leave`, when no task is to blame: the worker was stopped, or its host is down.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_retire(
    dispatcher: *mut GsDispatcher,
    now: f64,
    worker: u32,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(dispatcher, |it| Ok(it.retire(now, WorkerId(worker))?)) }
}

/// Notes that a worker has nothing left to run. The request stands until it is answered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_request(
    dispatcher: *mut GsDispatcher,
    now: f64,
    worker: u32,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(dispatcher, |it| Ok(it.request(now, WorkerId(worker))?)) }
}

/// Takes in a report. `counted` gets the tasks that now count as done: keep those results alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_report(
    dispatcher: *mut GsDispatcher,
    now: f64,
    report: *const GsReport,
    counted: *mut GsRange,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(dispatcher, |it| {
            let (&GsReport { lease, done, keep, busy, held }, counted) =
                (item(report)?, output(counted)?);
            let progress = Progress::continuing(done, keep.max(done));
            let progress = if busy == 0.0 { progress } else { progress.busy(busy) };
            let progress = if held == 0.0 { progress } else { progress.held(held) };
            let tasks = it.report(now, LeaseId::from_bits(lease), progress)?;
            counted.write(GsRange { first: tasks.start, size: tasks.end - tasks.start });
            Ok(())
        })
    }
}

/// Ends a lease that went wrong. Its tasks go out again, unless a copy is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_fail(
    dispatcher: *mut GsDispatcher,
    now: f64,
    lease: u64,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(dispatcher, |it| Ok(it.fail(now, LeaseId::from_bits(lease))?)) }
}

/// Makes a lease expire at `expires_at`, in place of the timeout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_renew(
    dispatcher: *mut GsDispatcher,
    lease: u64,
    expires_at: f64,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(dispatcher, |it| Ok(it.renew(LeaseId::from_bits(lease), expires_at)?)) }
}

/// Gives the next message to send, or `GS_NO_MESSAGE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_poll(
    dispatcher: *mut GsDispatcher,
    now: f64,
    message: *mut GsMessage,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(dispatcher, |it| {
            output(message)?.write(it.poll(now)?.into());
            Ok(())
        })
    }
}

/// Says how far the work has come, and when to poll again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_dispatcher_progress(
    dispatcher: *mut GsDispatcher,
    progress: *mut GsProgress,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(dispatcher, |it| {
            let (waiting, unfinished) = (it.job().remaining, it.job().unfinished);
            output(progress)?.write(GsProgress {
                waiting,
                unfinished,
                wake_at: it.wake_at().unwrap_or(f64::INFINITY),
            });
            Ok(())
        })
    }
}
