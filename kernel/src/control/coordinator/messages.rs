//! What a driver tells the coordinator, and what it is told to do.

use super::TaskState;

/// One try at running a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(clippy::exhaustive_structs, reason = "bindings build it from its fields")]
pub struct Attempt {
    /// Which copy of the whole workflow it belongs to: 0, unless there is redundancy.
    pub execution: u32,
    /// The task.
    pub task: u32,
    /// How many attempts at the task came before it.
    pub number: u32,
}

/// The data of one edge, on its way to one host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(clippy::exhaustive_structs, reason = "bindings build it from its fields")]
pub struct Transfer {
    /// Which copy of the whole workflow it belongs to.
    pub execution: u32,
    /// The position of the edge in the problem's list.
    pub edge: u32,
    /// The host that it goes to.
    pub to: u32,
}

/// The kinds of error that recovery rules tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorClass {
    /// The task ended with an error.
    Crash,
    /// An input was damaged on its way.
    Network,
    /// The start was refused, or the task ran past its timeout.
    Timing,
    /// The task ran in full and gave no output.
    Response,
    /// The notice of its end was lost.
    Omission,
    /// Its host went down.
    Physical,
    /// The processor's service expired.
    LifeCycle,
    /// The task can never run on this processor.
    Interaction,
    /// Its result was wrong.
    Byzantine,
}

impl ErrorClass {
    /// Its name, in lower case with hyphens.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Network => "network",
            Self::Timing => "timing",
            Self::Response => "response",
            Self::Omission => "omission",
            Self::Physical => "physical",
            Self::LifeCycle => "life-cycle",
            Self::Interaction => "interaction",
            Self::Byzantine => "byzantine",
        }
    }
}

/// Something that has happened. A late or repeated report, about an attempt or transfer that is
/// over, is ignored. One about an attempt or transfer that never began is an error.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The time given by [`wake_at`](super::Coordinator::wake_at) has come. If sent earlier, it
    /// only advances the clock.
    Wake,
    /// The attempt has begun to run.
    Started(Attempt),
    /// The attempt has saved a checkpoint.
    Saved {
        /// The attempt.
        attempt: Attempt,
        /// How much of the whole task the checkpoint holds, from 0 to 1.
        fraction: f64,
    },
    /// The attempt has freed its resources, but its outcome is not known yet.
    Exited(Attempt),
    /// The attempt is in doubt. Unless it ends first, it is cancelled and counts as failed once it
    /// has run for `timeout_factor` times its estimate. Send this along with `Started` to put a
    /// timeout on every attempt.
    Unresponsive {
        /// The attempt.
        attempt: Attempt,
        /// The error that a timeout counts as.
        class: ErrorClass,
    },
    /// The attempt has made a result.
    Finished {
        /// The attempt.
        attempt: Attempt,
        /// Under a vote, results agree if their digests are equal. Otherwise any value will do.
        digest: u64,
    },
    /// The attempt has ended without a result, or could not start.
    Failed {
        /// The attempt.
        attempt: Attempt,
        /// What went wrong.
        class: ErrorClass,
    },
    /// The data has arrived.
    Arrived(Transfer),
    /// The transfer has failed. That counts as an attempt at the task that waits for it, with an
    /// error of the class `Network`.
    Damaged(Transfer),
    /// A processor starts nothing for a while, but keeps its data.
    Suspended {
        /// The processor. Where tasks share hosts, its whole host is suspended.
        processor: u32,
        /// When it is back.
        until: f64,
    },
    /// A host has gone down, with its attempts and its data.
    HostDown(u32),
    /// A host is back, with no data.
    HostUp(u32),
}

/// Something for the driver to do. Every attempt that the driver does not report as failed gets
/// one `Accept` or one `Cancel`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Run a task. Its inputs are on the host, and its resources are free.
    #[non_exhaustive]
    Start {
        /// Names it in events.
        attempt: Attempt,
        /// The host.
        host: u32,
        /// The processor. Where tasks share hosts, this is the host's first processor, and any free
        /// ones may be used.
        processor: u32,
        /// The estimated seconds of the whole task there.
        estimate_s: f64,
        /// The fraction of the task that its last checkpoint holds. Resume from there.
        resume_from: f64,
        /// Whether to run the task's stand-in in its place.
        is_substitute: bool,
    },
    /// The attempt's result is now the task's.
    Accept(Attempt),
    /// Stop the attempt if it still runs, and drop its result. Its resources count as free at once.
    #[non_exhaustive]
    Cancel {
        /// The attempt.
        attempt: Attempt,
        /// The error that it counts as, unless it is merely no longer needed.
        error: Option<ErrorClass>,
    },
    /// Drop the task's checkpoint and result.
    #[non_exhaustive]
    Discard {
        /// The copy of the workflow.
        execution: u32,
        /// The task.
        task: u32,
    },
    /// Copy the data of an edge between two hosts.
    #[non_exhaustive]
    Send {
        /// Names it in events.
        transfer: Transfer,
        /// A host that has the data.
        from: u32,
    },
    /// Stop a transfer.
    CancelTransfer(Transfer),
    /// The execution with this number has been given up or stopped, and starts nothing more.
    Ended(u32),
    /// The task will never run again, while all else goes on. It comes once for each such task.
    #[non_exhaustive]
    GaveUp {
        /// The copy of the workflow.
        execution: u32,
        /// The task.
        task: u32,
        /// The task that is to blame: this one, or an ancestor.
        cause: u32,
    },
    /// A record for the log. It comes only if the settings ask for `records`.
    Log(Record),
}

/// What the coordinator has seen or decided.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Record {
    /// Where a task stands now. The same state may be recorded twice in a row.
    #[non_exhaustive]
    State {
        /// The copy of the workflow.
        execution: u32,
        /// The task.
        task: u32,
        /// Its state.
        state: TaskState,
        /// The class of its error, if it is in error.
        error: Option<ErrorClass>,
        /// The attempt whose result was accepted, if it is finished and was not skipped.
        result: Option<Attempt>,
    },
    /// A task has been given a processor and a time. All times are in seconds.
    #[non_exhaustive]
    Placed {
        /// The copy of the workflow.
        execution: u32,
        /// The task.
        task: u32,
        /// Why it was placed.
        reason: Reason,
        /// Where and when it is expected to run.
        placement: crate::dag::Placement,
        /// When its last input is expected there.
        inputs_expected_s: f64,
        /// Its estimated run time there.
        estimate_s: f64,
        /// Its least estimated run time on any usable processor.
        fastest_estimate_s: f64,
        /// How many processors were usable.
        usable_processors: u32,
    },
}

/// Why a task is placed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The first plan.
    Plan,
    /// The workflow or its hosts have changed, or CCF or the hybrid remapper goes on from actual
    /// times.
    Adapt,
    /// The task is ready, and its turn has come.
    Dispatch,
    /// The remedy `Reschedule`.
    Reschedule,
    /// The remedy `Retry`.
    Retry,
    /// The remedy `Alternate`.
    Alternate,
    /// The remedy `Rescue`.
    Rescue,
}

impl Reason {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Adapt => "adapt",
            Self::Dispatch => "dispatch",
            Self::Reschedule => "reschedule",
            Self::Retry => "retry",
            Self::Alternate => "alternate",
            Self::Rescue => "rescue",
        }
    }
}

impl Event {
    pub(super) fn attempt(self) -> Option<Attempt> {
        match self {
            Self::Started(attempt)
            | Self::Exited(attempt)
            | Self::Saved { attempt, .. }
            | Self::Unresponsive { attempt, .. }
            | Self::Finished { attempt, .. }
            | Self::Failed { attempt, .. } => Some(attempt),
            _ => None,
        }
    }

    /// The execution that it concerns, unless it concerns all.
    pub(super) fn execution(self) -> Option<u32> {
        match self {
            Self::Arrived(transfer) | Self::Damaged(transfer) => Some(transfer.execution),
            _ => self.attempt().map(|attempt| attempt.execution),
        }
    }
}
