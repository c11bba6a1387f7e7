//! The workflow coordinator, with its events and actions.

use gridsched_kernel::Error;
use gridsched_kernel::control::coordinator as kernel;
use gridsched_kernel::control::{self, Planner};
use serde::{Deserialize, Serialize};

use super::refusal;
pub use super::settings::Settings;
use super::workflow::Names;
pub use super::workflow::{Dependency, Host, Task, Workflow};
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
    GaveUp {
        execution: u32,
        task: u32,
        cause: u32,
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
            Kernel::GaveUp { execution, task, cause, .. } => {
                Self::GaveUp { execution, task, cause }
            }
            _ => return None,
        })
    }
}

/// What became of a task under an earlier coordinator.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "TaskHistory"))]
#[serde(deny_unknown_fields)]
pub struct History {
    state: Standing,
    /// With the one that runs or that finished it. By default its failures, and that one.
    #[serde(default)]
    attempts: Option<u32>,
    #[serde(default)]
    failures: u32,
    /// The fraction that its checkpoint holds.
    #[serde(default)]
    saved: f64,
    /// Where it runs, or where its output is. Without it, every host can read its output.
    #[serde(default)]
    host: Option<u32>,
    /// When it started; by default now.
    #[serde(default)]
    since: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
enum Standing {
    Waiting,
    Running,
    Finished,
    GivenUp,
}

/// An attempt that still runs.
#[derive(Debug, Serialize)]
pub struct Running(#[serde(with = "Attempt")] kernel::Attempt);

/// Where a task stands.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TaskInfo {
    #[cfg_attr(
        feature = "typescript",
        tsify(type = "'submitted' | 'running' | 'finished' | 'error' | 'given-up'")
    )]
    state: &'static str,
    attempts: u32,
    failures: u32,
    saved: f64,
}

/// The kernel's coordinator, and the names of its tasks and resources.
#[derive(Debug)]
pub struct Coordinator {
    inner: control::Coordinator,
    names: Names,
    /// Actions that have been taken from the kernel. They outlast a policy that panics.
    taken: Vec<Action>,
}

impl Coordinator {
    /// A coordinator at time 0, with the caller's `own` strategy if there is one.
    pub fn new(
        workflow: Workflow,
        settings: Settings,
        own: Option<kernel::Strategy>,
    ) -> Result<Self, Diagnostic> {
        let (data, names) = workflow.build()?;
        let planner = Planner::new(data).map_err(refusal)?;
        let inner = control::Coordinator::new(planner, settings.build(own)?).map_err(refusal)?;
        Ok(Self { inner, names, taken: Vec::new() })
    }

    /// Gives the new task's number.
    pub fn add_task(&mut self, task: Task) -> Result<u32, Diagnostic> {
        let number = self.inner.add_task(&self.names.describe_task(&task)?).map_err(explained)?;
        self.names.add_task(task);
        Ok(number)
    }

    /// Gives the new edge's number.
    pub fn add_edge(&mut self, edge: &Dependency) -> Result<u32, Diagnostic> {
        self.inner.add_edge(edge.into()).map_err(refusal)
    }

    /// Gives the new host's number.
    pub fn add_host(&mut self, host: &Host) -> Result<u32, Diagnostic> {
        let number = self.inner.add_host(&self.names.describe_host(host)?).map_err(explained)?;
        self.names.add_host(host);
        Ok(number)
    }

    /// Starts nothing more on `host`.
    pub fn retire_host(&mut self, host: u32) -> Result<(), Diagnostic> {
        self.inner.retire_host(host).map_err(refusal)
    }

    /// Whether anything would be lost if `host` went down.
    pub fn needs_host(&self, host: u32) -> bool {
        self.inner.needs_host(host)
    }

    /// Tells what became of `task` earlier.
    pub fn restore(
        &mut self,
        now: f64,
        task: u32,
        history: &History,
    ) -> Result<Option<Running>, Diagnostic> {
        let &History { state, attempts, failures, saved, host, since } = history;
        let standing = match state {
            Standing::Waiting => kernel::Standing::Waiting,
            Standing::Running => kernel::Standing::Running {
                host: host
                    .ok_or_else(|| Diagnostic::new("a task that is running needs a `host`"))?,
                since: since.unwrap_or(now),
            },
            Standing::Finished => kernel::Standing::Finished { host },
            Standing::GivenUp => kernel::Standing::GivenUp,
        };
        let last = u32::from(matches!(state, Standing::Running | Standing::Finished));
        let mut history =
            kernel::History::new(standing, attempts.unwrap_or(failures.saturating_add(last)));
        (history.failures, history.saved) = (failures, saved);
        Ok(self.inner.restore(now, task, history).map_err(refusal)?.map(Running))
    }

    /// Where `task` stands in the execution that has come furthest.
    pub fn task(&self, task: u32) -> Result<TaskInfo, Diagnostic> {
        let info = self.inner.task(self.inner.leader(), task);
        let kernel::TaskInfo { state, attempts, failures, saved, .. } =
            info.ok_or_else(|| Diagnostic::new(format!("there is no task {task}")))?;
        Ok(TaskInfo { state: state.name(), attempts, failures, saved })
    }

    /// Takes in an event.
    pub fn handle(&mut self, now: f64, event: Event) -> Result<(), Diagnostic> {
        self.inner.handle(now, event.into()).map_err(refusal)
    }

    /// Fires the timers that are due, and gives all actions.
    pub fn poll(&mut self, now: f64) -> Result<Vec<Action>, Diagnostic> {
        self.inner.handle(now, kernel::Event::Wake).map_err(refusal)?;
        while let Some(action) = self.inner.next_action() {
            self.taken.extend(Action::new(action));
        }
        Ok(std::mem::take(&mut self.taken))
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
        self.inner.failure().map(|failure| failure.describe(&self.names.task(failure.task())))
    }
}

fn explained(error: Error) -> Diagnostic {
    match error {
        Error::FitsNowhere { .. } => refusal(error).help("add a host that it fits on first"),
        Error::NeedsUnsupported => {
            refusal(error).help("use `critical-path`; or `heft` with one copy of each task")
        }
        _ => refusal(error),
    }
}
