//! What members and hubs tell each other. The messages of every chunk are `Copy`, so that they are
//! built in place with nothing to drop. The rare large ones are kept apart as [`Bundle`]s.

use gridsched_kernel::chunk::{Lease, LeaseId, Progress};
use gridsched_kernel::control::{Dispatch, Recall, Summary};

/// A message from a member to its hub.
#[derive(Clone, Copy)]
pub(super) struct Upward {
    pub(super) member: u32,
    pub(super) incarnation: u32,
    pub(super) asks: bool,
    pub(super) content: Content,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Nothing,
    Report(Report),
    /// A task of this lease has failed.
    Failure(LeaseId),
    /// The number of a [`Bundle`].
    Bundle(u32),
    /// The incarnation has ended, so its tasks go out again.
    Gone,
}

/// A core's report, and the attempt that did the tasks which are new in it.
#[derive(Clone, Copy)]
pub(super) struct Report {
    pub(super) lease: LeaseId,
    pub(super) progress: Progress,
    pub(super) attempt: Option<u64>,
    pub(super) work: f64,
}

pub(super) enum Bundle {
    /// A core's answer to a recall.
    Reports(Vec<Report>),
    Summary(Summary, Credits),
}

/// For a trace, the first task and the number of each attempt that the root has yet to count.
pub(super) type Credits = Vec<(u64, u64)>;

/// A message on its way to a member, or waiting there for an earlier one.
#[derive(Clone, Copy)]
pub(super) struct Downward {
    pub(super) member: u32,
    pub(super) incarnation: u32,
    pub(super) order: Order,
    pub(super) sent_at: f64,
    pub(super) has_arrived: bool,
    /// The next message to the same incarnation.
    pub(super) next: Option<u32>,
}

/// The kinds of [`Dispatch`] that go to a member.
#[derive(Clone, Copy)]
pub(super) enum Order {
    Run(Lease),
    Cancel(Lease),
    Recall(Recall),
}

impl From<Order> for Dispatch {
    fn from(order: Order) -> Self {
        match order {
            Order::Run(lease) => Self::Run(lease),
            Order::Cancel(lease) => Self::Cancel(lease),
            Order::Recall(recall) => Self::Recall(recall),
        }
    }
}
