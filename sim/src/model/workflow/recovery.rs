//! The `[recovery]` table, checked.

use gridsched_kernel::control::coordinator::{Remedy, Rule, Settings};

use super::spec::{Action, Checkpoint, RecoverySpec};
use super::tasks::Ids;
use crate::Diagnostic;
use crate::base::document::Document;

/// The coordinator allows more attempts, but the simulation's random streams cannot tell more
/// apart.
const MAX_ATTEMPTS: u32 = 1000;
const MAX_COPIES: u32 = 64;

#[derive(Debug, Clone)]
pub(super) struct Recovery {
    /// Its strategy is yet to be set.
    pub(super) settings: Settings,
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
        for (name, count, most) in [
            ("copies", spec.copies, MAX_COPIES),
            ("redundancy", spec.redundancy, MAX_COPIES),
            ("max_attempts", spec.max_attempts, MAX_ATTEMPTS),
            ("quorum", spec.quorum, spec.copies.unwrap_or(self.settings.recovery.copies)),
        ] {
            document.within(&key(name), count.unwrap_or(1), 1..=most)?;
        }
        let mut settings = self.settings.clone();
        // The kernel knows the options by the names that they have here.
        let table = serde_json::to_value(spec).unwrap_or_default();
        let given = Settings::options().filter_map(|option| {
            let value = table.get(option.name)?;
            Some((option.name, value.as_f64().or(value.as_bool().map(f64::from))?))
        });
        settings.configure(&given.collect::<Vec<_>>()).map_err(|_| {
            document.error(&key("vote"), "one copy cannot vote").help("set `copies = 3`")
        })?;
        let it = &mut settings.recovery;
        let all = it.copies * it.redundancy;
        if all as usize > processors {
            let message =
                format!("{all} copies need as many processors, and there are {processors}");
            return Err(document.error(path, message).help("lower `copies` or `redundancy`"));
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
        Ok(Self { settings, checkpoint: spec.checkpoint.or(self.checkpoint) })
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
        Action::GiveUp => Remedy::GiveUp,
    }
}
