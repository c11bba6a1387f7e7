//! The dispatcher's options, reports and messages.

use std::collections::BTreeMap;

use gridsched_kernel::Error;
use gridsched_kernel::chunk::registry::{self, AnyPolicy};
use gridsched_kernel::chunk::{self, Ability, LeaseId, Options, Progress, WorkerId};
use gridsched_kernel::control::{Dispatch, Dispatcher};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{by_name, refusal};
use crate::Diagnostic;
use crate::base::diagnostic::suggest;

/// How to make a dispatcher: a policy, its parameters, and the kernel's options by their names.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// By default `finish-time`.
    policy: Option<String>,
    params: BTreeMap<String, f64>,
    #[serde(flatten)]
    options: BTreeMap<String, Value>,
}

impl Settings {
    /// The policy called `name`, with these parameters.
    pub fn policy(&self, name: &str) -> Result<AnyPolicy, Diagnostic> {
        let known = registry::ENTRIES.iter().map(|entry| entry.name);
        by_name(name, &self.params, known, |it| Some(registry::find(name)?.build(it)))
    }

    /// The options. JavaScript writes their names in camel case.
    pub fn options(&self) -> Result<Options, Diagnostic> {
        let names = || Options::params().map(|param| param.name);
        self.options.iter().try_fold(Options::default(), |options, (key, value)| {
            let name = names().find(|&name| name == key || camel_case(name) == *key);
            let name = name.ok_or_else(|| {
                let known = names().chain(["policy", "params"]);
                Diagnostic::new(format!("unknown field `{key}`")).help(suggest(key, known))
            })?;
            let number = match value {
                Value::Null => return Ok(options),
                Value::Bool(is_on) => Some(u8::from(*is_on).into()),
                other => other.as_f64(),
            };
            let wrong = || Diagnostic::new(format!("`{key}` cannot be {value}"));
            options.set(name, number.ok_or_else(wrong)?).map_err(refusal)
        })
    }

    /// A dispatcher with no tasks and no workers.
    pub fn build(&self) -> Result<Dispatcher, Diagnostic> {
        let policy = self.policy(self.policy.as_deref().unwrap_or("finish-time"))?;
        Dispatcher::new(policy, self.options()?).map_err(refusal)
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |text, word| text + &word[..1].to_uppercase() + &word[1..])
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

/// A message to a worker, or to the caller. A lease's id is text, since a JavaScript number does
/// not hold 64 bits.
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
    /// These tasks have failed too often, and will not go out again.
    #[serde(rename = "gave-up")]
    GaveUp {
        first: u64,
        size: u64,
        #[cfg_attr(feature = "typescript", tsify(type = "null"))]
        worker: (),
    },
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
            Dispatch::GaveUp(tasks) => {
                Message::GaveUp { first: tasks.start, size: tasks.end - tasks.start, worker: () }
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
