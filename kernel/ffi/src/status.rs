//! Error codes.

use core::ffi::c_char;

use gridsched_kernel::Error;

/// `GS_OK`, or why a call was refused. Later releases may add codes.
pub type GsStatus = i32;

/// Success.
pub const GS_OK: GsStatus = 0;
/// A pointer is NULL or misaligned, or is not a scheduler.
pub const GS_BAD_POINTER: GsStatus = 1;
/// A number is outside its range.
pub const GS_OUT_OF_RANGE: GsStatus = 2;
/// The memory is too small, or has no slot for this worker or lease.
pub const GS_TOO_SMALL: GsStatus = 3;
/// No policy or heuristic has this name.
pub const GS_UNKNOWN_NAME: GsStatus = 4;
/// The policy or heuristic has no such parameter.
pub const GS_UNKNOWN_PARAM: GsStatus = 5;
/// The lease has ended, or never began. Drop its result.
pub const GS_STALE_LEASE: GsStatus = 6;
/// The worker has not joined, or has left.
pub const GS_UNKNOWN_WORKER: GsStatus = 7;
/// The worker has joined already.
pub const GS_ALREADY_JOINED: GsStatus = 8;
/// No count or time reaches the goal.
pub const GS_UNREACHABLE: GsStatus = 9;
/// The task graph has a cycle.
pub const GS_CYCLE: GsStatus = 10;
/// Any other refusal.
pub const GS_REFUSED: GsStatus = 11;
/// A task needs more than any one host has.
pub const GS_FITS_NOWHERE: GsStatus = 12;
/// The heuristic cannot plan tasks that have needs.
pub const GS_NEEDS_UNSUPPORTED: GsStatus = 13;
/// The attempt or transfer never began.
pub const GS_NEVER_BEGAN: GsStatus = 14;
/// The change comes too late, as the task runs or is over.
pub const GS_ALREADY_STARTED: GsStatus = 15;
/// The task cannot be running on the host, which is down or full.
pub const GS_NO_ROOM: GsStatus = 16;

/// A status that is not `GS_OK`.
pub(crate) struct Refusal(pub(crate) GsStatus);

pub(crate) type Result<T> = core::result::Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::OutOfRange { .. } => GS_OUT_OF_RANGE,
            Error::TooFewSlots { .. } => GS_TOO_SMALL,
            Error::UnknownParam { .. } => GS_UNKNOWN_PARAM,
            Error::StaleLease(_) => GS_STALE_LEASE,
            Error::UnknownWorker(_) => GS_UNKNOWN_WORKER,
            Error::AlreadyJoined(_) => GS_ALREADY_JOINED,
            Error::Unreachable => GS_UNREACHABLE,
            Error::Cycle { .. } => GS_CYCLE,
            Error::FitsNowhere { .. } => GS_FITS_NOWHERE,
            Error::NeedsUnsupported => GS_NEEDS_UNSUPPORTED,
            Error::UnknownAttempt { .. } | Error::UnknownTransfer { .. } => GS_NEVER_BEGAN,
            Error::AlreadyStarted { .. } => GS_ALREADY_STARTED,
            Error::NoRoom { .. } => GS_NO_ROOM,
            _ => GS_REFUSED,
        })
    }
}

pub(crate) fn status(call: impl FnOnce() -> Result<()>) -> GsStatus {
    call().map_or_else(|refusal| refusal.0, |()| GS_OK)
}

/// A status in words. The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn gs_status_text(status: GsStatus) -> *const c_char {
    let text = match status {
        GS_OK => c"success",
        GS_BAD_POINTER => c"a pointer is null, misaligned or not a scheduler",
        GS_OUT_OF_RANGE => c"a number is out of range",
        GS_TOO_SMALL => c"the memory is too small",
        GS_UNKNOWN_NAME => c"no policy or heuristic has this name",
        GS_UNKNOWN_PARAM => c"there is no such parameter",
        GS_STALE_LEASE => c"the lease is not running",
        GS_UNKNOWN_WORKER => c"the worker has not joined",
        GS_ALREADY_JOINED => c"the worker has joined already",
        GS_UNREACHABLE => c"the goal cannot be reached",
        GS_CYCLE => c"the task graph has a cycle",
        GS_FITS_NOWHERE => c"a task fits on no host",
        GS_NEEDS_UNSUPPORTED => c"this heuristic cannot honour the needs of tasks",
        GS_NEVER_BEGAN => c"the attempt or transfer never began",
        GS_ALREADY_STARTED => c"the task has started or ended already",
        GS_NO_ROOM => c"the host has no room for the task",
        _ => c"the call was refused",
    };
    text.as_ptr()
}
