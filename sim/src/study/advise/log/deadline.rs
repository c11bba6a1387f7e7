//! A deadline for a logged job. It is tried on the scenario that `fit` writes, whose keys `--vary` names.

use std::sync::Arc;

use super::Proposal;
use super::gain::Case;
use crate::Diagnostic;
use crate::study::advise::trial::{Subject, Trial};
use crate::study::advise::{Advice, Alternative, NOISE, Question};
use crate::study::fit::Fitted;
use crate::study::fit::tasks::{MAP_OPTIONS, times_table};
use crate::study::run::{Chunking, Style};

/// The advised setting first, and then those that may suit other sizes better.
pub(super) fn trials(
    case: &Case,
    fitted: &Fitted,
    proposal: &Proposal,
) -> Result<Vec<Trial>, Diagnostic> {
    let best = proposal.best.as_ref();
    // Leave out the text to paste, which holds only for the recorded size.
    let named = |it: &Alternative| Alternative {
        policy: it.policy.clone(),
        params: it.params.clone(),
        setting: it.setting.clone(),
        requests: it.requests.clone(),
        ..Alternative::default()
    };
    let (run, costs) = match fitted {
        Fitted::Tasks(run, costs) => (run, costs),
        Fitted::Workflow(run, costs) => {
            let changed = best
                .and_then(|best| best.model.as_ref())
                .map(|(model, times_s)| run.with_tasks(model, times_s))
                .transpose()?;
            let is_ordered = best.is_some_and(|best| best.change.follows_critical_path);
            let alternative = best
                .filter(|_| changed.is_some() || is_ordered)
                .map_or(&proposal.recorded, |best| &best.alternative);
            let mut overrides = vec![format!("workflow.noise={NOISE}")];
            overrides.extend(is_ordered.then(|| r#"policies=["critical-path"]"#.to_owned()));
            let subject =
                Arc::new(Subject::Workflow(changed.as_ref().unwrap_or(run).written(costs)));
            return Ok(vec![Trial {
                alternative: named(alternative),
                subject,
                overrides,
                policy: 0,
            }]);
        }
    };
    let subject = |is_longest_first: bool| {
        let mut times = run.times_s.clone();
        if is_longest_first {
            times.sort_unstable_by(|a, b| b.total_cmp(a));
        }
        let written = run.written(costs, "tasks.csv", times_table(times.iter().copied()));
        Arc::new(Subject::Tasks { written, times, slowdown: case.comparison.slowdown })
    };
    let (in_order, sorted) = (subject(false), subject(true));
    let trial = |alternative: &Alternative| {
        let size = alternative.params.get("chunk").and_then(|it| it.as_u64()).unwrap_or(1);
        let is_adaptive = alternative.policy == "finish-time";
        let chunking = if is_adaptive { Chunking::Varying } else { Chunking::Fixed(size as usize) };
        let mut overrides = vec![format!("policies=[{}]", chunking.policy())];
        overrides.extend(
            MAP_OPTIONS.iter().filter(|_| is_adaptive).map(|option| format!("dispatch.{option}")),
        );
        Trial {
            alternative: named(alternative),
            subject: Arc::clone(&in_order),
            overrides,
            policy: 0,
        }
    };
    let longest_first = |setting: &str| {
        let alternative = Alternative {
            policy: "ss".to_owned(),
            setting: setting.to_owned(),
            ..Alternative::default()
        };
        Trial { subject: Arc::clone(&sorted), ..trial(&alternative) }
    };
    let log = &case.record.run.log;
    Ok(match case.record.run.style {
        Style::Suite => vec![longest_first("shards filled longest first")],
        Style::Scheduled => vec![trial(&proposal.recorded)],
        Style::Pool => {
            let sorted = longest_first(&format!("{}, longest first", log.chunk_words(1)));
            match best {
                Some(best) if best.change.is_longest_first => {
                    vec![sorted, trial(&proposal.recorded)]
                }
                Some(best) => vec![trial(&best.alternative), sorted],
                None => vec![trial(&proposal.recorded), sorted],
            }
        }
    })
}

/// Appends a caveat to the sentence on the deadline, if the log does not fully support it.
pub(in crate::study::advise) fn qualify_deadline(question: &Question, advice: &mut Advice) {
    let (Some(studied), Some(sentence)) = (&advice.studied, advice.sentences.last_mut()) else {
        return;
    };
    if !studied.checked.replay.trusted {
        *sentence += " That is only a guess, as the replay is not trusted.";
    } else if question.vary.is_some() && advice.least.is_some() && !studied.knows_slowdown {
        *sentence += " Above the recorded size that is the best case, as tasks may slow each other down: a log of a run at another size would tell.";
    }
}
