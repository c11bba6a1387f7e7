//! What a driver tells the workflow coordinator, and what it is told to do.

use gridsched_kernel::control::coordinator::{Action, Attempt, ErrorClass, Event, Transfer};

use crate::status::{GS_OUT_OF_RANGE, Refusal, Result};

/// The kinds of error that rules tell apart.
pub type GsErrorClass = u32;
/// None. In an event it stands for a crash, or a timeout if the attempt is unresponsive.
pub const GS_NO_ERROR: GsErrorClass = 0;
/// The task ended with an error.
pub const GS_ERROR_CRASH: GsErrorClass = 1;
/// An input was damaged on its way.
pub const GS_ERROR_NETWORK: GsErrorClass = 2;
/// The start was refused, or the task ran past its timeout.
pub const GS_ERROR_TIMING: GsErrorClass = 3;
/// The task ran in full and gave no output.
pub const GS_ERROR_RESPONSE: GsErrorClass = 4;
/// The notice of its end was lost.
pub const GS_ERROR_OMISSION: GsErrorClass = 5;
/// Its host went down.
pub const GS_ERROR_PHYSICAL: GsErrorClass = 6;
/// The processor's service expired.
pub const GS_ERROR_LIFE_CYCLE: GsErrorClass = 7;
/// The task can never run on this processor.
pub const GS_ERROR_INTERACTION: GsErrorClass = 8;
/// Its result was wrong.
pub const GS_ERROR_BYZANTINE: GsErrorClass = 9;

const CLASSES: [(GsErrorClass, ErrorClass); ErrorClass::ALL.len()] = [
    (GS_ERROR_CRASH, ErrorClass::Crash),
    (GS_ERROR_NETWORK, ErrorClass::Network),
    (GS_ERROR_TIMING, ErrorClass::Timing),
    (GS_ERROR_RESPONSE, ErrorClass::Response),
    (GS_ERROR_OMISSION, ErrorClass::Omission),
    (GS_ERROR_PHYSICAL, ErrorClass::Physical),
    (GS_ERROR_LIFE_CYCLE, ErrorClass::LifeCycle),
    (GS_ERROR_INTERACTION, ErrorClass::Interaction),
    (GS_ERROR_BYZANTINE, ErrorClass::Byzantine),
];

pub(crate) fn error_class(code: GsErrorClass) -> Result<Option<ErrorClass>> {
    match CLASSES.iter().find(|row| row.0 == code) {
        None if code != GS_NO_ERROR => Err(Refusal(GS_OUT_OF_RANGE)),
        row => Ok(row.map(|row| row.1)),
    }
}

/// One try at running a task.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct GsAttempt {
    /// Which copy of the whole workflow it belongs to: 0, unless there is redundancy.
    pub execution: u32,
    /// The task.
    pub task: u32,
    /// How many attempts at the task came before it.
    pub number: u32,
}

/// The data of one edge, on its way to one host.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct GsTransfer {
    /// Which copy of the whole workflow it belongs to.
    pub execution: u32,
    /// The position of the edge in the workflow's list.
    pub edge: u32,
    /// The host that it goes to.
    pub to: u32,
}

/// What has happened.
pub type GsEventType = u32;
/// The time `wake_at` has come.
pub const GS_WAKE: GsEventType = 0;
/// The `attempt` has begun to run.
pub const GS_STARTED: GsEventType = 1;
/// The `attempt` has saved a checkpoint, which holds the fraction `value` of the task.
pub const GS_SAVED: GsEventType = 2;
/// The `attempt` has freed its resources, but its outcome is not known yet.
pub const GS_EXITED: GsEventType = 3;
/// The `attempt` is in doubt, and fails with `error` unless it ends before its timeout.
pub const GS_UNRESPONSIVE: GsEventType = 4;
/// The `attempt` has made a result. Under a vote, results agree if their `digest`s do.
pub const GS_FINISHED: GsEventType = 5;
/// The `attempt` has ended with `error`, or could not start.
pub const GS_FAILED: GsEventType = 6;
/// The `transfer` has arrived.
pub const GS_ARRIVED: GsEventType = 7;
/// The `transfer` has failed.
pub const GS_DAMAGED: GsEventType = 8;
/// The processor `place` starts nothing until the time `value`.
pub const GS_SUSPENDED: GsEventType = 9;
/// The host `place` has gone down, with its attempts and its data.
pub const GS_HOST_DOWN: GsEventType = 10;
/// The host `place` is back, with no data.
pub const GS_HOST_UP: GsEventType = 11;

/// An event. Only the fields that its kind names are read.
#[repr(C)]
pub struct GsEvent {
    /// What has happened.
    pub kind: GsEventType,
    /// As an action gave it.
    pub attempt: GsAttempt,
    /// As an action gave it.
    pub transfer: GsTransfer,
    /// A class of error.
    pub error: GsErrorClass,
    /// A host or a processor.
    pub place: u32,
    /// A fraction or a time.
    pub value: f64,
    /// A hash of the result.
    pub digest: u64,
}

impl GsEvent {
    pub(crate) fn to_event(&self) -> Result<Event> {
        let (GsAttempt { execution, task, number }, it) = (self.attempt, self.transfer);
        let attempt = Attempt { execution, task, number };
        let transfer = Transfer { execution: it.execution, edge: it.edge, to: it.to };
        let class_or = |usual| error_class(self.error).map(|class| class.unwrap_or(usual));
        Ok(match self.kind {
            GS_WAKE => Event::Wake,
            GS_STARTED => Event::Started(attempt),
            GS_SAVED => Event::Saved { attempt, fraction: self.value },
            GS_EXITED => Event::Exited(attempt),
            GS_UNRESPONSIVE => {
                Event::Unresponsive { attempt, class: class_or(ErrorClass::Timing)? }
            }
            GS_FINISHED => Event::Finished { attempt, digest: self.digest },
            GS_FAILED => Event::Failed { attempt, class: class_or(ErrorClass::Crash)? },
            GS_ARRIVED => Event::Arrived(transfer),
            GS_DAMAGED => Event::Damaged(transfer),
            GS_SUSPENDED => Event::Suspended { processor: self.place, until: self.value },
            GS_HOST_DOWN => Event::HostDown(self.place),
            GS_HOST_UP => Event::HostUp(self.place),
            _ => return Err(Refusal(GS_OUT_OF_RANGE)),
        })
    }
}

/// What to do. Ignore a kind that you do not know.
pub type GsActionType = u32;
/// There is nothing to do.
pub const GS_NO_ACTION: GsActionType = 0;
/// Run the `attempt` on `host` and `processor`. It should take `estimate` seconds in all; resume from
/// the fraction `resume_from`, and run the task's stand-in if `is_substitute`.
pub const GS_START: GsActionType = 1;
/// The `attempt`'s result is now its task's.
pub const GS_ACCEPT: GsActionType = 2;
/// Stop the `attempt` and drop its result. It counts as `error`, unless that is `GS_NO_ERROR`.
pub const GS_CANCEL_ATTEMPT: GsActionType = 3;
/// Drop the checkpoint and result of `attempt.task` in `attempt.execution`.
pub const GS_DISCARD: GsActionType = 4;
/// Begin the `transfer` from `host`.
pub const GS_SEND: GsActionType = 5;
/// Stop the `transfer`.
pub const GS_CANCEL_TRANSFER: GsActionType = 6;
/// The execution `attempt.execution` has been given up or stopped.
pub const GS_ENDED: GsActionType = 7;
/// `attempt.task` will never run again in `attempt.execution`, while all else goes on.
pub const GS_TASK_GIVEN_UP: GsActionType = 8;

/// An action. The fields that its kind does not name are 0.
#[repr(C)]
#[derive(Default)]
pub struct GsAction {
    /// What to do.
    pub kind: GsActionType,
    /// To quote in events.
    pub attempt: GsAttempt,
    /// To quote in events.
    pub transfer: GsTransfer,
    /// A class of error.
    pub error: GsErrorClass,
    /// A host.
    pub host: u32,
    /// A processor. Where tasks share hosts, this is the host's first, and any free ones may be
    /// used.
    pub processor: u32,
    /// The estimated seconds of the whole task.
    pub estimate: f64,
    /// A fraction of the task.
    pub resume_from: f64,
    /// Whether to run the stand-in.
    pub is_substitute: bool,
}

impl GsAction {
    pub(crate) fn none() -> Self {
        Self { kind: GS_NO_ACTION, ..Self::default() }
    }

    fn about(kind: GsActionType, Attempt { execution, task, number }: Attempt) -> Self {
        Self { kind, attempt: GsAttempt { execution, task, number }, ..Self::default() }
    }

    fn moving(kind: GsActionType, Transfer { execution, edge, to }: Transfer) -> Self {
        Self { kind, transfer: GsTransfer { execution, edge, to }, ..Self::default() }
    }

    pub(crate) fn new(action: Action) -> Option<Self> {
        Some(match action {
            Action::Start {
                attempt,
                host,
                processor,
                estimate_s: estimate,
                resume_from,
                is_substitute,
                ..
            } => Self {
                host,
                processor,
                estimate,
                resume_from,
                is_substitute,
                ..Self::about(GS_START, attempt)
            },
            Action::Accept(attempt) => Self::about(GS_ACCEPT, attempt),
            Action::Cancel { attempt, error, .. } => {
                let row = CLASSES.iter().find(|row| Some(row.1) == error);
                Self {
                    error: row.map_or(GS_NO_ERROR, |row| row.0),
                    ..Self::about(GS_CANCEL_ATTEMPT, attempt)
                }
            }
            Action::Discard { execution, task, .. } => {
                Self::about(GS_DISCARD, Attempt { execution, task, number: 0 })
            }
            Action::Send { transfer, from, .. } => {
                Self { host: from, ..Self::moving(GS_SEND, transfer) }
            }
            Action::CancelTransfer(transfer) => Self::moving(GS_CANCEL_TRANSFER, transfer),
            Action::Ended(execution) => {
                Self::about(GS_ENDED, Attempt { execution, task: 0, number: 0 })
            }
            Action::GaveUp { execution, task, .. } => {
                Self::about(GS_TASK_GIVEN_UP, Attempt { execution, task, number: 0 })
            }
            _ => return None,
        })
    }
}
