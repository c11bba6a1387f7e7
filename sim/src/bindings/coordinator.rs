//! The workflow coordinator, with its events and actions.

use gridsched_kernel::control::coordinator as kernel;
use gridsched_kernel::control::{self, Planner};
use serde::{Deserialize, Serialize};

use super::refusal;
pub use super::workflow::{Settings, Workflow};
use crate::Diagnostic;

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(remote = "kernel::Attempt", deny_unknown_fields)]
struct Attempt {
    execution: u32,
    task: u32,
    number: u32,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(remote = "kernel::Transfer", deny_unknown_fields)]
struct Transfer {
    execution: u32,
    edge: u32,
    to: u32,
}

/// A class of error, by name. By default it is a crash.
#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(
    feature = "typescript",
    derive(tsify::Tsify),
    tsify(
        type = "'crash' | 'network' | 'timing' | 'response' | 'omission' | 'physical' | 'life-cycle' | 'interaction' | 'byzantine'"
    )
)]
#[serde(try_from = "String")]
pub struct ErrorClass(pub(super) kernel::ErrorClass);

impl Default for ErrorClass {
    fn default() -> Self {
        Self(kernel::ErrorClass::Crash)
    }
}

impl TryFrom<String> for ErrorClass {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let names = || {
            kernel::ErrorClass::ALL.iter().map(|class| class.name()).collect::<Vec<_>>().join(", ")
        };
        let class = kernel::ErrorClass::ALL.iter().find(|class| class.name() == name);
        class
            .copied()
            .map(Self)
            .ok_or_else(|| format!("unknown error `{name}`, expected one of {}", names()))
    }
}

/// Something that has happened.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "WorkflowEvent"))]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "as in the kernel's `Event`")]
pub enum Event {
    Started {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
    },
    Saved {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
        fraction: f64,
    },
    Exited {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
    },
    Unresponsive {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
        #[serde(default)]
        error: Option<ErrorClass>,
    },
    Finished {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
        #[serde(default)]
        digest: u64,
    },
    Failed {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
        #[serde(default)]
        error: ErrorClass,
    },
    Arrived {
        #[serde(with = "Transfer")]
        transfer: kernel::Transfer,
    },
    Damaged {
        #[serde(with = "Transfer")]
        transfer: kernel::Transfer,
    },
    Suspended {
        processor: u32,
        until: f64,
    },
    HostDown {
        host: u32,
    },
    HostUp {
        host: u32,
    },
}

impl From<Event> for kernel::Event {
    fn from(event: Event) -> Self {
        match event {
            Event::Started { attempt } => Self::Started(attempt),
            Event::Saved { attempt, fraction } => Self::Saved { attempt, fraction },
            Event::Exited { attempt } => Self::Exited(attempt),
            Event::Unresponsive { attempt, error } => Self::Unresponsive {
                attempt,
                class: error.map_or(kernel::ErrorClass::Timing, |it| it.0),
            },
            Event::Finished { attempt, digest } => Self::Finished { attempt, digest },
            Event::Failed { attempt, error } => Self::Failed { attempt, class: error.0 },
            Event::Arrived { transfer } => Self::Arrived(transfer),
            Event::Damaged { transfer } => Self::Damaged(transfer),
            Event::Suspended { processor, until } => Self::Suspended { processor, until },
            Event::HostDown { host } => Self::HostDown(host),
            Event::HostUp { host } => Self::HostUp(host),
        }
    }
}

/// Something for the driver to do.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "WorkflowAction"))]
#[serde(tag = "type", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "as in the kernel's `Action`")]
pub enum Action {
    Start {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
        host: u32,
        processor: u32,
        estimate_s: f64,
        resume_from: f64,
        substitute: bool,
    },
    Accept {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
    },
    Cancel {
        #[serde(with = "Attempt")]
        attempt: kernel::Attempt,
        #[cfg_attr(feature = "typescript", tsify(type = "ErrorClass | null"))]
        error: Option<&'static str>,
    },
    Discard {
        execution: u32,
        task: u32,
    },
    Send {
        #[serde(with = "Transfer")]
        transfer: kernel::Transfer,
        from: u32,
    },
    CancelTransfer {
        #[serde(with = "Transfer")]
        transfer: kernel::Transfer,
    },
    Ended {
        execution: u32,
    },
}

impl Action {
    fn new(action: kernel::Action) -> Option<Self> {
        use kernel::Action as Kernel;
        Some(match action {
            Kernel::Start {
                attempt,
                host,
                processor,
                estimate_s,
                resume_from,
                is_substitute,
                ..
            } => Self::Start {
                attempt,
                host,
                processor,
                estimate_s,
                resume_from,
                substitute: is_substitute,
            },
            Kernel::Accept(attempt) => Self::Accept { attempt },
            Kernel::Cancel { attempt, error, .. } => {
                Self::Cancel { attempt, error: error.map(kernel::ErrorClass::name) }
            }
            Kernel::Discard { execution, task, .. } => Self::Discard { execution, task },
            Kernel::Send { transfer, from, .. } => Self::Send { transfer, from },
            Kernel::CancelTransfer(transfer) => Self::CancelTransfer { transfer },
            Kernel::Ended(execution) => Self::Ended { execution },
            _ => return None,
        })
    }
}

/// The kernel's coordinator, and the names of its tasks.
#[derive(Debug)]
pub struct Coordinator {
    inner: control::Coordinator,
    names: Vec<String>,
}

impl Coordinator {
    /// A coordinator at time 0.
    pub fn new(workflow: Workflow, settings: Settings) -> Result<Self, Diagnostic> {
        let (data, names) = workflow.build()?;
        let inner =
            control::Coordinator::new(Planner::new(data).map_err(refusal)?, settings.build()?);
        Ok(Self { inner: inner.map_err(refusal)?, names })
    }

    /// Takes in an event.
    pub fn handle(&mut self, now: f64, event: Event) -> Result<(), Diagnostic> {
        self.inner.handle(now, event.into()).map_err(refusal)
    }

    /// Fires the timers that are due, and gives all actions.
    pub fn poll(&mut self, now: f64) -> Result<Vec<Action>, Diagnostic> {
        self.inner.handle(now, kernel::Event::Wake).map_err(refusal)?;
        Ok(std::iter::from_fn(|| self.inner.next_action()).filter_map(Action::new).collect())
    }

    /// Ends every execution.
    pub fn stop(&mut self) {
        self.inner.stop();
    }

    /// When to poll if nothing happens before.
    pub fn wake_at(&self) -> Option<f64> {
        self.inner.wake_at()
    }

    /// Whether the workflow is complete, or given up.
    pub fn is_over(&self) -> bool {
        self.inner.is_over()
    }

    /// Why it is not complete, supposing that no more events come.
    pub fn failure(&self) -> Option<String> {
        self.inner.failure().map(|failure| failure.describe(&self.names[failure.task() as usize]))
    }
}
