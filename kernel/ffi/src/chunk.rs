//! The chunk scheduler.

use core::ffi::c_void;

use gridsched_kernel::Entry;
use gridsched_kernel::chunk::registry::{self, AnyMemory, AnyPolicy};
use gridsched_kernel::chunk::{
    Lease, LeaseId, LeaseSlot, Options, Reply, Scheduler, Worker, WorkerId, WorkerSlot,
};

use crate::memory::{Arena, bytes_for, item, output, outputs};
use crate::named::{GS_MAX_PARAMS, GsChoice};
use crate::status::{GS_BAD_POINTER, GS_TOO_SMALL, GsStatus, Refusal, Result, status};

type Slot = WorkerSlot<AnyMemory>;
type Inner = Scheduler<AnyPolicy, &'static mut [Slot], &'static mut [LeaseSlot]>;

/// A scheduler. It lives in the memory that was given to `gs_scheduler_init`, which must not move.
pub struct GsScheduler {
    /// Its own address when it was made, to detect a moved copy or unrelated memory.
    address: usize,
    inner: Inner,
}

/// How to make a scheduler. A field that is left at 0 has its default.
#[repr(C)]
pub struct GsSchedulerConfig {
    /// The policy; with a NULL name, "finish-time". Its parameters may also set any option of the
    /// scheduler by name, such as `equal_workers` or `at_most_once`. A switch is 0 or 1.
    pub policy: GsChoice,
    /// The tasks to start with, numbered from 0.
    pub tasks: u64,
    /// Worker ids are below this.
    pub workers: u32,
    /// Room for running leases and for failed ones; by default two for each worker.
    pub leases: u32,
    /// The least chunk; by default 1.
    pub min_chunk: u64,
    /// The greatest chunk; by default there is none.
    pub max_chunk: u64,
    /// Seconds after which any lease expires; by default never.
    pub lease_timeout: f64,
}

impl GsSchedulerConfig {
    fn lease_slots(&self) -> usize {
        (if self.leases == 0 { self.workers.saturating_mul(2) } else { self.leases }) as usize
    }

    fn bytes(&self) -> usize {
        bytes_for::<GsScheduler>(1)
            .saturating_add(bytes_for::<Slot>(self.workers as usize))
            .saturating_add(bytes_for::<LeaseSlot>(self.lease_slots()))
    }

    fn options(&self) -> Options {
        options(self.min_chunk, self.max_chunk, self.lease_timeout)
    }
}

/// The options from these fields, where 0 stands for the default.
pub(crate) fn options(min_chunk: u64, max_chunk: u64, lease_timeout: f64) -> Options {
    let options = Options::default().min_chunk(min_chunk.max(1));
    let options = if max_chunk == 0 { options } else { options.max_chunk(max_chunk) };
    if lease_timeout == 0.0 { options } else { options.lease_timeout(lease_timeout) }
}

impl GsChoice {
    /// The policy, and `options` with those that are named among its parameters. A NULL name stands
    /// for "finish-time".
    pub(crate) unsafe fn chunk_policy(&self, options: Options) -> Result<(AnyPolicy, Options)> {
        let name = if self.name.is_null() { c"finish-time".as_ptr() } else { self.name };
        let build = |entry: &Entry<AnyPolicy>, given: &[(&str, f64)]| {
            let (mut options, mut params, mut count) = (options, [("", 0.0); GS_MAX_PARAMS], 0);
            for &(name, value) in given {
                if Options::params().any(|option| option.name == name) {
                    options = options.set(name, value)?;
                } else {
                    params[count] = (name, value);
                    count += 1;
                }
            }
            Ok((entry.build(&params[..count])?, options))
        };
        // SAFETY: by the contract.
        unsafe {
            Self { name, ..*self }.build(|name, given| Some(build(registry::find(name)?, given)))
        }
    }
}

/// A worker that joins. A field other than the id that is left at 0 has its default.
#[repr(C)]
pub struct GsWorker {
    /// Its id.
    pub id: u32,
    /// How many tasks it runs at once; by default 1.
    pub slots: u32,
    /// Tasks per second, for the policies that read it; by default 1.
    pub believed_speed: f64,
    /// Whether it asks again as soon as it has started every task that it holds.
    pub asks_early: bool,
}

/// Consecutive tasks that one worker holds.
#[repr(C)]
#[derive(Default)]
pub struct GsLease {
    /// What to quote in the report.
    pub id: u64,
    /// The first task.
    pub first: u64,
    /// How many tasks; 0 means that there is no lease.
    pub size: u64,
    /// Who holds it.
    pub worker: u32,
}

impl From<Lease> for GsLease {
    fn from(lease: Lease) -> Self {
        Self {
            id: lease.id.to_bits(),
            first: lease.first,
            size: lease.size,
            worker: lease.worker.0,
        }
    }
}

/// How far the work has come.
#[repr(C)]
pub struct GsProgress {
    /// Tasks that are not handed out.
    pub waiting: u64,
    /// Tasks that are waiting or running; the work is done at 0.
    pub unfinished: u64,
    /// When to call `gs_expire` or `gs_dispatcher_poll` next, or infinity.
    pub wake_at: f64,
}

unsafe fn with(
    scheduler: *mut GsScheduler,
    call: impl FnOnce(&mut Inner) -> Result<()>,
) -> GsStatus {
    // SAFETY: by the contract the memory is readable, and it is a scheduler if it has its address.
    status(|| unsafe {
        output(scheduler)?;
        if (&raw const (*scheduler).address).read() != scheduler.addr() {
            return Err(Refusal(GS_BAD_POINTER));
        }
        call(&mut (*scheduler).inner)
    })
}

/// Runs a call that may grant a lease, after checking the output pointer `lease`.
unsafe fn with_lease(
    scheduler: *mut GsScheduler,
    lease: *mut GsLease,
    call: impl FnOnce(&mut Inner) -> Result<Option<Lease>>,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(scheduler, |inner| {
            output(lease)?.write(call(inner)?.map(GsLease::from).unwrap_or_default());
            Ok(())
        })
    }
}

/// The bytes that `gs_scheduler_init` needs, at any alignment; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_scheduler_size(config: *const GsSchedulerConfig) -> usize {
    // SAFETY: by the contract.
    unsafe { item(config) }.map_or(0, GsSchedulerConfig::bytes)
}

/// Makes a scheduler in `memory`. It needs no destructor: just free or reuse the memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_scheduler_init(
    config: *const GsSchedulerConfig,
    memory: *mut c_void,
    bytes: usize,
    scheduler: *mut *mut GsScheduler,
) -> GsStatus {
    // SAFETY: by the contract, under which the memory outlives every use of the scheduler.
    status(|| unsafe {
        let (config, scheduler) = (item(config)?, output(scheduler)?);
        let (policy, options) = config.policy.chunk_policy(config.options())?;
        // The memory may hold a live scheduler, so check all that can fail before overwriting it.
        let (none, one): ([Slot; 0], _) = ([], [LeaseSlot::default()]);
        Scheduler::with_options(policy, config.tasks, none, one, options)?;
        if bytes < config.bytes() || config.lease_slots() == 0 {
            return Err(Refusal(GS_TOO_SMALL));
        }

        let mut arena = Arena::new(memory, bytes)?;
        let place = &mut arena.reserve::<GsScheduler>(1)?[0];
        let workers = arena.filled(config.workers as usize, Slot::default())?;
        let leases = arena.filled(config.lease_slots(), LeaseSlot::default())?;
        let inner = Scheduler::with_options(policy, config.tasks, workers, leases, options)?;
        let address = place.as_ptr().addr();
        scheduler.write(place.write(GsScheduler { address, inner }));
        Ok(())
    })
}

/// Adds `count` tasks, which are numbered on from the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_add_tasks(scheduler: *mut GsScheduler, count: u64) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(scheduler, |inner| Ok(inner.add_tasks(count).map(drop)?)) }
}

/// Admits a worker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_join(scheduler: *mut GsScheduler, worker: *const GsWorker) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(scheduler, |inner| {
            let &GsWorker { id, slots, believed_speed, asks_early } = item(worker)?;
            let speed = if believed_speed == 0.0 { 1.0 } else { believed_speed };
            let worker =
                Worker::new(WorkerId(id)).with_slots(slots.max(1)).with_believed_speed(speed);
            Ok(inner.join(if asks_early { worker.asking_early() } else { worker })?)
        })
    }
}

/// Removes a worker that has left or died. Its tasks wait again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_leave(scheduler: *mut GsScheduler, now: f64, worker: u32) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(scheduler, |inner| Ok(inner.leave(now, WorkerId(worker))?)) }
}

/// Asks for work. If there is none and tasks are unfinished, ask again after any other event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_request(
    scheduler: *mut GsScheduler,
    now: f64,
    worker: u32,
    lease: *mut GsLease,
) -> GsStatus {
    let request = |inner: &mut Inner| match inner.request(now, WorkerId(worker))? {
        Reply::Run(lease) => Ok(Some(lease)),
        Reply::Wait | Reply::Done => Ok(None),
    };
    // SAFETY: by the contract.
    unsafe { with_lease(scheduler, lease, request) }
}

/// Asks for a copy of a running lease, for a worker that got no work. The first to complete wins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_request_copy(
    scheduler: *mut GsScheduler,
    now: f64,
    worker: u32,
    lease: *mut GsLease,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with_lease(scheduler, lease, |inner| Ok(inner.request_copy(now, WorkerId(worker))?)) }
}

/// Lists the other leases on the same tasks, which completing `lease` will end. There are at most
/// two. Unused items, up to `capacity`, get a size of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_copies(
    scheduler: *mut GsScheduler,
    lease: u64,
    copies: *mut GsLease,
    capacity: usize,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(scheduler, |inner| {
            let mut found = inner.copies(LeaseId::from_bits(lease));
            for copy in outputs(copies, capacity)? {
                copy.write(found.next().map(GsLease::from).unwrap_or_default());
            }
            Ok(())
        })
    }
}

/// Counts a lease's tasks as done. Use its result only after `GS_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_complete(
    scheduler: *mut GsScheduler,
    now: f64,
    lease: u64,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(scheduler, |inner| Ok(inner.complete(now, LeaseId::from_bits(lease)).map(drop)?))
    }
}

/// Like `gs_complete`, with the seconds that the worker computed for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_complete_timed(
    scheduler: *mut GsScheduler,
    now: f64,
    lease: u64,
    busy: f64,
) -> GsStatus {
    let id = LeaseId::from_bits(lease);
    // SAFETY: by the contract.
    unsafe { with(scheduler, |inner| Ok(inner.complete_timed(now, id, busy).map(drop)?)) }
}

/// Ends a lease that went wrong. Its tasks wait again, unless a copy is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_fail(scheduler: *mut GsScheduler, now: f64, lease: u64) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(scheduler, |inner| Ok(inner.fail(now, LeaseId::from_bits(lease)).map(drop)?)) }
}

/// Makes a lease expire at `expires_at`, in place of the timeout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_renew(
    scheduler: *mut GsScheduler,
    lease: u64,
    expires_at: f64,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with(scheduler, |inner| Ok(inner.renew(LeaseId::from_bits(lease), expires_at)?)) }
}

/// Takes back one lease that is too late. Call until there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_expire(
    scheduler: *mut GsScheduler,
    now: f64,
    lease: *mut GsLease,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe { with_lease(scheduler, lease, |inner| Ok(inner.expire(now)?)) }
}

/// Says how far the work has come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gs_progress(
    scheduler: *mut GsScheduler,
    progress: *mut GsProgress,
) -> GsStatus {
    // SAFETY: by the contract.
    unsafe {
        with(scheduler, |inner| {
            let (waiting, unfinished) = (inner.job().remaining, inner.unfinished());
            let wake_at = inner.wake_at().unwrap_or(f64::INFINITY);
            output(progress)?.write(GsProgress { waiting, unfinished, wake_at });
            Ok(())
        })
    }
}
