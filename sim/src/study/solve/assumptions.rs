//! What an answer takes for granted, in words.

use super::question::Question;

pub(super) const INDEPENDENT: &str = "Copies are independent: nothing slows or stops several at once, and they do not slow each other.";

pub(super) const MEASURED: &str =
    "Each copy takes the time of a measured run, drawn at random, whatever the other copies take.";

/// The assumptions behind the answer to a valid question.
pub(super) fn of(question: &Question) -> Vec<String> {
    let model = match question {
        Question { samples: Some(_), .. } => vec![MEASURED],
        Question { p, .. } if !p.is_empty() => vec![],
        Question { fixed_time, .. } if fixed_time.is_empty() => {
            vec!["Each copy's run time is exponential.", failures(question)]
        }
        _ => vec![failures(question)],
    };
    model.into_iter().chain([INDEPENDENT]).map(str::to_owned).collect()
}

fn failures(question: &Question) -> &'static str {
    let has_failures =
        question.mtbf.is_some() || question.failure_rate.is_some_and(|it| it.0 > 0.0);
    let has_downtime = question.mttr.is_some() || question.repair_rate.is_some();
    match (has_failures, question.restart, has_downtime) {
        (false, ..) => "Nodes never fail.",
        (true, false, _) => {
            "A failure only pauses a copy, and loses none of its work. If it does lose the work, as \
             on spot machines, add --restart."
        }
        (true, true, true) => {
            "A failure loses a copy's work, and it starts again when its node is back."
        }
        (true, true, false) => {
            "A failure loses a copy's work, and it starts again at once. If a new node takes time, \
             give that as --mttr."
        }
    }
}

/// Warns where `--restart` cannot change the answer.
pub(super) fn restart_caution(question: &Question) -> Option<String> {
    let caution = "With exponential run times, a fresh start is as near its end as the lost run \
                   was, so --restart costs nothing. For a task of known length, give --fixed-time.";
    (question.restart && question.fixed_time.is_empty()).then(|| caution.to_owned())
}
