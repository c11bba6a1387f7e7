//! The `[recovery]` table, checked.

use gridsched_kernel::control::coordinator::{self, Remedy, Rule};

use super::spec::{Action, Checkpoint, RecoverySpec};
use super::tasks::Ids;
use crate::Diagnostic;
use crate::base::document::Document;

const MAX_ATTEMPTS: u32 = 1000;
const MAX_COPIES: u32 = 64;

#[derive(Debug, Clone, Default)]
pub(super) struct Recovery {
    pub(super) settings: coordinator::Recovery,
    /// Tasks take checkpoints themselves, and tell the coordinator.
    pub(super) checkpoint: Option<Checkpoint>,
}

impl Recovery {
    /// These settings, changed by the table at `path`.
    pub(super) fn with(
        &self,
        document: &Document,
        path: &str,
        spec: &RecoverySpec,
        ids: &Ids,
        processors: usize,
    ) -> Result<Self, Diagnostic> {
        let key = |key: &str| format!("{path}.{key}");
        let count = |name, given: Option<u32>, kept, most| {
            document.within(&key(name), given.unwrap_or(kept), 1..=most)
        };
        let mut it = self.settings.clone();
        it.copies = count("copies", spec.copies, it.copies, MAX_COPIES)?;
        it.redundancy = count("redundancy", spec.redundancy, it.redundancy, MAX_COPIES)?;
        it.max_attempts = count("max_attempts", spec.max_attempts, it.max_attempts, MAX_ATTEMPTS)?;
        let all = it.copies * it.redundancy;
        if all as usize > processors {
            let message =
                format!("{all} copies need as many processors, and there are {processors}");
            return Err(document.error(path, message).help("lower `copies` or `redundancy`"));
        }
        let votes = spec.vote.unwrap_or(it.quorum > 1);
        if votes && it.copies < 2 {
            return Err(document
                .error(&key("vote"), "one copy cannot vote")
                .help("set `copies = 3`"));
        }
        if spec.action == Some(Action::Substitute) {
            let help = "put it in `rules`, with the stand-in's `work`";
            return Err(document.error(&key("action"), "`substitute` needs a rule").help(help));
        }
        if spec.checkpoint.is_some_and(|checkpoint| checkpoint.interval.0 == 0.0) {
            return Err(document
                .error(&key("checkpoint.interval"), "the interval cannot be 0")
                .help(r#"try "5min""#));
        }
        if spec.rules.is_some() {
            it.rules.clear();
        }
        for (place, rule) in spec.rules.iter().flatten().enumerate() {
            let path = key(&format!("rules.{place}"));
            if (rule.action == Action::Substitute) != rule.work.is_some() {
                let message = "`work` and the action `substitute` go together";
                return Err(document.error(&path, message).help("give both or neither"));
            }
            let task = rule.task.as_ref().map(|id| ids.find(document, &format!("{path}.task"), id));
            let remedy = remedy(rule.action, rule.work.unwrap_or_default().0);
            it.rules.push(Rule::new(task.transpose()?, rule.class.map(Into::into), remedy));
        }
        it.remedy = spec.action.map_or(it.remedy, |action| remedy(action, 0.0));
        it.scope = spec.scope.map_or(it.scope, Into::into);
        it.retry_delay_s = spec.retry_delay.map_or(it.retry_delay_s, |delay| delay.0);
        it.quorum = if votes { it.copies / 2 + 1 } else { 1 };
        it.limits_replanning = spec.limit_replanning.unwrap_or(it.limits_replanning);
        it.rewinds = spec.rewind.unwrap_or(it.rewinds);
        Ok(Self { settings: it, checkpoint: spec.checkpoint.or(self.checkpoint) })
    }
}

fn remedy(action: Action, work: f64) -> Remedy {
    match action {
        Action::Reschedule => Remedy::Reschedule,
        Action::Retry => Remedy::Retry,
        Action::Alternate => Remedy::Alternate,
        Action::Rescue => Remedy::Rescue,
        Action::Substitute => Remedy::Substitute(work),
        Action::Skip => Remedy::Skip,
        Action::Abort => Remedy::Abort,
    }
}
