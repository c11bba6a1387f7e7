//! A policy's recovery settings, checked.

use super::spec::{Action, Checkpoint, Class, RecoverySpec, Scope};
use super::tasks::Ids;
use crate::Diagnostic;
use crate::base::document::Document;

const MAX_ATTEMPTS: u32 = 1000;
const MAX_COPIES: u32 = 64;

#[derive(Debug, Clone)]
pub(super) struct Recovery {
    pub(super) action: Action,
    pub(super) scope: Scope,
    pub(super) max_attempts: u32,
    pub(super) retry_delay_s: f64,
    pub(super) checkpoint: Option<Checkpoint>,
    pub(super) copies: u32,
    /// How many copies must give the same result.
    pub(super) quorum: u32,
    pub(super) redundancy: u32,
    pub(super) rewinds: bool,
    rules: Vec<Rule>,
}

#[derive(Debug, Clone, Copy)]
struct Rule {
    task: Option<u32>,
    class: Option<Class>,
    action: Action,
    work: f64,
}

impl Default for Recovery {
    fn default() -> Self {
        Self {
            action: Action::Reschedule,
            scope: Scope::Descendants,
            max_attempts: 10,
            retry_delay_s: 0.0,
            checkpoint: None,
            copies: 1,
            quorum: 1,
            redundancy: 1,
            rewinds: true,
            rules: vec![],
        }
    }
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
        let copies = count("copies", spec.copies, self.copies, MAX_COPIES)?;
        let redundancy = count("redundancy", spec.redundancy, self.redundancy, MAX_COPIES)?;
        if (copies * redundancy) as usize > processors {
            let message = format!(
                "{} copies need as many processors, and there are {processors}",
                copies * redundancy
            );
            return Err(document.error(path, message).help("lower `copies` or `redundancy`"));
        }
        let votes = spec.vote.unwrap_or(self.quorum > 1);
        if votes && copies < 2 {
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
        let mut rules = if spec.rules.is_some() { vec![] } else { self.rules.clone() };
        for (place, rule) in spec.rules.iter().flatten().enumerate() {
            let path = key(&format!("rules.{place}"));
            if (rule.action == Action::Substitute) != rule.work.is_some() {
                let message = "`work` and the action `substitute` go together";
                return Err(document.error(&path, message).help("give both or neither"));
            }
            let task = rule.task.as_ref().map(|id| ids.find(document, &format!("{path}.task"), id));
            let work = rule.work.unwrap_or_default().0;
            rules.push(Rule {
                task: task.transpose()?,
                class: rule.class,
                action: rule.action,
                work,
            });
        }
        Ok(Self {
            action: spec.action.unwrap_or(self.action),
            scope: spec.scope.unwrap_or(self.scope),
            max_attempts: count(
                "max_attempts",
                spec.max_attempts,
                self.max_attempts,
                MAX_ATTEMPTS,
            )?,
            retry_delay_s: spec.retry_delay.map_or(self.retry_delay_s, |delay| delay.0),
            checkpoint: spec.checkpoint.or(self.checkpoint),
            copies,
            quorum: if votes { copies / 2 + 1 } else { 1 },
            redundancy,
            rewinds: spec.rewind.unwrap_or(self.rewinds),
            rules,
        })
    }

    /// What to do about an error, and the work of the stand-in if that is to substitute.
    pub(super) fn action_for(&self, task: u32, class: Class) -> (Action, f64) {
        let fits = |rule: &&Rule| {
            rule.task.is_none_or(|t| t == task) && rule.class.is_none_or(|c| c == class)
        };
        self.rules.iter().find(fits).map_or((self.action, 0.0), |rule| (rule.action, rule.work))
    }
}
