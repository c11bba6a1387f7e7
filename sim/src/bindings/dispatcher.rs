//! The dispatcher's options, reports and messages.

use std::collections::BTreeMap;

use gridsched_kernel::Error;
use gridsched_kernel::chunk::{self, Ability, LeaseId, Options, Progress, WorkerId, registry};
use gridsched_kernel::control::{Dispatch, Dispatcher};
use serde::{Deserialize, Serialize};

use super::{by_name, refusal};
use crate::Diagnostic;

/// How to make a dispatcher. JavaScript writes the keys in camel case.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "DispatcherOptions"))]
#[serde(default, deny_unknown_fields, rename_all(serialize = "camelCase"))]
pub struct Settings {
    /// By default `finish-time`.
    policy: Option<String>,
    params: BTreeMap<String, f64>,
    #[serde(alias = "minChunk")]
    min_chunk: Option<u64>,
    #[serde(alias = "maxChunk")]
    max_chunk: Option<u64>,
    #[serde(alias = "leaseTimeout")]
    lease_timeout: Option<f64>,
    /// Never start a task twice, unless its worker has left or its lease has failed.
    #[serde(alias = "atMostOnce")]
    at_most_once: bool,
    /// Count the restarts here, so that a report from before one is stale.
    epoch: u32,
}

impl Settings {
    /// A dispatcher with no tasks and no workers.
    pub fn build(&self) -> Result<Dispatcher, Diagnostic> {
        let name = self.policy.as_deref().unwrap_or("finish-time");
        let known = registry::ENTRIES.iter().map(|entry| entry.name);
        let policy =
            by_name(name, &self.params, known, |it| Some(registry::find(name)?.build(it)))?;
        let options = Options::default()
            .min_chunk(self.min_chunk.unwrap_or(1))
            .max_chunk(self.max_chunk.unwrap_or(u64::MAX))
            .epoch(self.epoch);
        let options = self.lease_timeout.map_or(options, |seconds| options.lease_timeout(seconds));
        let options = if self.at_most_once { options.at_most_once() } else { options };
        Dispatcher::new(policy, options).map_err(refusal)
    }
}

/// What a worker declares when it joins.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "WorkerOptions"))]
#[serde(default, deny_unknown_fields, rename_all(serialize = "camelCase"))]
pub struct Worker {
    /// What it can do while it holds a chunk; by default only `finish` it.
    ability: Option<AbilityName>,
    /// Tasks per second, for the policies that are told.
    speed: Option<f64>,
    /// When it is due to leave.
    #[serde(alias = "leavesAt")]
    leaves_at: Option<f64>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
enum AbilityName {
    Finish,
    Clock,
    Messages,
    Interrupt,
}

impl Worker {
    /// The kernel's worker of this description.
    pub fn with_id(&self, id: u32) -> chunk::Worker {
        let ability = match self.ability {
            None | Some(AbilityName::Finish) => Ability::Finish,
            Some(AbilityName::Clock) => Ability::Clock,
            Some(AbilityName::Messages) => Ability::Messages,
            Some(AbilityName::Interrupt) => Ability::Interrupt,
        };
        chunk::Worker::new(WorkerId(id))
            .with_ability(ability)
            .with_believed_speed(self.speed.unwrap_or(1.0))
            .leaving_at(self.leaves_at.unwrap_or(f64::INFINITY))
    }
}

/// A worker's report on a lease.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "LeaseReport"))]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// How many of its first tasks are done.
    done: u64,
    /// How many will be, if the worker goes on. The rest go back.
    #[serde(default)]
    keep: Option<u64>,
    /// The seconds spent computing those that are done.
    #[serde(default)]
    busy: Option<f64>,
    /// The seconds since the lease arrived.
    #[serde(default)]
    held: Option<f64>,
}

impl Report {
    /// Passes it on, and gives the first task that now counts and the one after the last. A late or
    /// repeated report gives nothing.
    pub fn send(
        &self,
        to: &mut Dispatcher,
        now: f64,
        lease: &str,
    ) -> Result<Option<(u64, u64)>, Diagnostic> {
        let progress = Progress::continuing(self.done, self.keep.unwrap_or(self.done));
        let progress = self.busy.map_or(progress, |seconds| progress.busy(seconds));
        let progress = self.held.map_or(progress, |seconds| progress.held(seconds));
        let done = unless_stale(to.report(now, lease_id(lease)?, progress))?;
        Ok(done.map(|tasks| (tasks.start, tasks.end)))
    }
}

/// A message to a worker. A lease's id is text, since a JavaScript number does not hold 64 bits.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "as in the kernel's `Dispatch`")]
pub enum Message {
    /// Run the first task, and start no other after `budget` seconds.
    Run { worker: u32, lease: String, first: u64, size: u64, budget: Option<f64> },
    /// No longer wanted. A worker that cannot stop may go on.
    Cancel { worker: u32, lease: String, first: u64, size: u64 },
    /// Report on each lease, and keep only the tasks that would start `within` these seconds.
    Recall { worker: u32, within: f64 },
}

/// All messages that are due.
pub fn poll(dispatcher: &mut Dispatcher, now: f64) -> Result<Vec<Message>, Diagnostic> {
    let mut messages = Vec::new();
    while let Some(dispatch) = dispatcher.poll(now).map_err(refusal)? {
        messages.push(match dispatch {
            Dispatch::Run(chunk::Lease { id, worker, first, size, budget_s, .. }) => {
                let (lease, budget) =
                    (id.to_bits().to_string(), Some(budget_s).filter(|it| it.is_finite()));
                Message::Run { worker: worker.0, lease, first, size, budget }
            }
            Dispatch::Cancel(chunk::Lease { id, worker, first, size, .. }) => {
                Message::Cancel { worker: worker.0, lease: id.to_bits().to_string(), first, size }
            }
            Dispatch::Recall(recall) => {
                Message::Recall { worker: recall.worker.0, within: recall.within_s }
            }
            // The others come from front-ends alone.
            _ => continue,
        });
    }
    Ok(messages)
}

/// The lease that a message named.
pub fn lease_id(text: &str) -> Result<LeaseId, Diagnostic> {
    let bits = text.parse().map_err(|_| Diagnostic::new(format!("{text} is not a lease id")))?;
    Ok(LeaseId::from_bits(bits))
}

/// A call on a lease that has ended is no fault of the caller's.
pub fn unless_stale<T>(outcome: Result<T, Error>) -> Result<Option<T>, Diagnostic> {
    match outcome {
        Err(Error::StaleLease(_)) => Ok(None),
        other => other.map(Some).map_err(refusal),
    }
}
