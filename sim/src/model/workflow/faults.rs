//! Which fault, if any, an attempt at a task meets.

use std::collections::BTreeMap;

use super::spec::{Class, FaultsSpec};
use super::tasks::Ids;
use crate::Diagnostic;
use crate::base::document::Document;
use crate::base::random::Streams;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Fault {
    pub(super) class: Class,
    /// How far through the attempt it strikes, if its class does so part of the way.
    pub(super) at: f64,
    /// Whether a timing or omission fault lasts until the timeout.
    pub(super) times_out: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Faults {
    pub(super) spec: FaultsSpec,
    /// By task: its faults in turn, and how many attempts each strikes.
    forced: BTreeMap<u32, Vec<(Fault, u32)>>,
}

impl Faults {
    pub(super) fn new(
        document: &Document,
        spec: FaultsSpec,
        ids: &Ids,
    ) -> Result<Self, Diagnostic> {
        if spec.classes.is_empty() {
            let help = r#"list at least one, such as "crash""#;
            return Err(document
                .error("faults.classes", "there is no class to draw from")
                .help(help));
        }
        let mut forced = BTreeMap::<_, Vec<_>>::new();
        for (place, one) in spec.forced.iter().enumerate() {
            let task = ids.find(document, &format!("faults.forced.{place}.task"), &one.task)?;
            let fault = Fault { class: one.class, at: one.at.0, times_out: one.times_out };
            forced.entry(task).or_default().push((fault, one.attempts));
        }
        Ok(Self { spec, forced })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.spec.probability.0 == 0.0 && self.forced.is_empty()
    }

    /// The forced fault of a task's `attempt`, counted from 0.
    pub(super) fn forced(&self, task: u32, mut attempt: u32) -> Option<Fault> {
        for &(fault, attempts) in self.forced.get(&task)? {
            match attempt.checked_sub(attempts) {
                Some(later) => attempt = later,
                None => return Some(fault),
            }
        }
        None
    }

    /// The random fault of the attempt with this `key`. Every policy draws the same.
    pub(super) fn random(&self, streams: Streams, key: u64) -> Option<Fault> {
        if self.spec.probability.0 == 0.0 {
            return None;
        }
        let mut random = streams.stream("task faults", key);
        (random.unit() < self.spec.probability.0).then(|| Fault {
            class: self.spec.classes[random.below(self.spec.classes.len() as u64) as usize],
            at: random.unit(),
            times_out: random.unit() < 0.5,
        })
    }
}
