//! Why a workflow did not finish.

use alloc::string::{String, ToString};
use alloc::{fmt, format};

use super::{Assignment, ErrorClass};
use crate::error::Error;

/// Why an execution is not complete.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Failure {
    task: u32,
    cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Aborted(ErrorClass),
    GivenUp(ErrorClass),
    OutOfAttempts(u32, ErrorClass),
    HostsKeepFailing,
    OutputLost { rewinds: bool },
    FailedEverywhere,
    NoPlan(Error),
    WaitsForHost,
    Stalled,
    BadChoice(Assignment),
    NotChosen,
}

impl Failure {
    pub(super) fn new(task: u32, cause: Cause) -> Self {
        Self { task, cause }
    }

    /// The task that is the root cause.
    pub fn task(&self) -> u32 {
        self.task
    }

    /// A sentence about it, given the name of its [`task`](Self::task).
    pub fn describe(&self, name: &str) -> String {
        match self.cause {
            Cause::Aborted(class) => format!(
                "task `{name}` met an error of the class `{}`, and the action is `abort`",
                class.name()
            ),
            Cause::GivenUp(class) => {
                format!("task `{name}` was given up after an error of the class `{}`", class.name())
            }
            Cause::BadChoice(Assignment { task, host }) => format!(
                "the policy chose task {task} and host {host}, but the task is not ready or there is no such host"
            ),
            Cause::NotChosen => format!("task `{name}` is ready, and the policy gives it no host"),
            Cause::OutOfAttempts(attempts, class) => format!(
                "task `{name}` used up its {attempts} attempts, the last with the class `{}`",
                class.name()
            ),
            Cause::HostsKeepFailing => format!("hosts keep failing before task `{name}` can start"),
            Cause::OutputLost { rewinds } => {
                let why = if rewinds { "it cannot run again" } else { "`rewind` is off" };
                format!("the output of task `{name}` was lost, and {why}")
            }
            Cause::FailedEverywhere => format!("task `{name}` has failed on every processor"),
            Cause::NoPlan(error) => format!("no plan could be made: {error}"),
            Cause::WaitsForHost => {
                format!("task `{name}` waits for a host that does not come back")
            }
            Cause::Stalled => {
                format!("task `{name}` is held up by a link or host that makes no progress")
            }
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&self.task.to_string()))
    }
}

impl core::error::Error for Failure {}
