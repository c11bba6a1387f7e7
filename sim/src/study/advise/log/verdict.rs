//! A proposal as the answer: what to do, or what would have to change if nothing helps.

use super::gain::Case;
use super::{Proposal, Remedy};
use crate::study::account::Part;
use crate::study::advise::{Advice, Alternative, WORTHWHILE};
use crate::study::run::Style;
use crate::study::statistics::{percent, quoted, short, time};

/// If the range of the gain reaches this, the verdict does not rule out a saving.
const OPEN: f64 = 0.15;

pub(super) fn advice(case: &Case, proposal: Proposal) -> Advice {
    let Proposal { recorded, best, mut others, what_if, mut notes } = proposal;
    let mut advice = Advice::new("makespan_s", vec![recorded], 0.0);
    advice.what_if = what_if;
    let mut saves_time = false;
    if let Some(Remedy { mut alternative, change, order, .. }) = best {
        match case.record.run.log.paste(&change) {
            Ok(paste) => {
                (alternative.paste, alternative.paste_note) = (Some(paste.text), Some(paste.place))
            }
            Err(why) => notes.insert(0, format!("There is no text to paste: {why}.")),
        }
        saves_time = alternative
            .gain_range
            .is_none_or(|[_, high]| alternative.gain > Some(WORTHWHILE) || high > OPEN);
        (advice.verdict, advice.order) = (recommend(&alternative), order);
        advice.best = alternative.clone();
        others.push(alternative);
    }
    if !saves_time {
        let obstacle = obstacle(case, &advice);
        if advice.verdict.is_empty() { advice.verdict = obstacle } else { notes.push(obstacle) }
    }
    notes.extend(bottleneck(case, &advice.best).filter(|_| saves_time));
    let value = |it: &Alternative| it.estimate.mean.unwrap_or(f64::INFINITY);
    others.sort_by(|a, b| value(a).total_cmp(&value(b)));
    advice.alternatives.extend(others);
    advice.sentences = [advice.verdict.clone()].into_iter().chain(notes).collect();
    advice
}

fn recommend(best: &Alternative) -> String {
    let setting = if best.setting.contains('=') || best.setting.contains("gridsched") {
        format!("`{}`", best.setting)
    } else {
        best.setting.clone()
    };
    let freed = best
        .core_hours_saved
        .map(|hours| format!(" It frees {} core-hours.", short(hours)))
        .unwrap_or_default();
    let Some((gain, [low, high])) = best.gain.zip(best.gain_range) else {
        return format!("Use {setting}. No gain in wall time can be promised.{freed}");
    };
    let (makespan, span) =
        (time(best.estimate.mean.unwrap_or(0.0)), format!("{} to {}", percent(low), percent(high)));
    let range = if percent(low) == percent(high) { String::new() } else { format!(" ({span})") };
    if gain > WORTHWHILE {
        let doubt = if low > 0.0 { "" } else { ", so it may gain nothing" };
        format!("Use {setting}: {makespan}, which is {} less{range}{doubt}.{freed}", percent(gain))
    } else if high > OPEN {
        format!(
            "Use {setting}: that saves from {span} of the wall time, and the log cannot tell how much.{freed}"
        )
    } else if best.requests.is_empty() {
        format!("With {setting}, the run would take {makespan}{range}: no less than it did.")
    } else {
        format!(
            "Smaller requests save no wall time{range}, but leave room for other work: use {setting}.{freed}"
        )
    }
}

/// What would have to change for the run to be faster.
fn obstacle(case: &Case, advice: &Advice) -> String {
    let run = &case.record.run;
    let of_type = |kind: u32| run.log.types.list.get(kind as usize).map(|name| quoted(name));
    let keep = match run.style {
        _ if !case.replay.trusted => "The log shows no setting that would save time.".to_owned(),
        Style::Pool => format!(
            "Keep `{}`: nothing that was tried does noticeably better.",
            advice.alternatives[0].setting
        ),
        _ => "No setting that was tried saves time.".to_owned(),
    };
    let needed = match case.account.lead {
        _ if run.jobs.is_empty() => return "Give the trace of the run that computed them.".to_owned(),
        Part::Failures(kind) => {
            let of = of_type(kind).map(|name| format!(" of {name}")).unwrap_or_default();
            return format!("Find out why tasks{of} fail before you tune anything: their times say little of a run that works.");
        }
        Part::Retries(kind) => format!("{} would have to pass at the first attempt.", of_type(kind).unwrap_or("Tasks".to_owned())),
        Part::Straggler(job) => format!("{} would have to be split or be faster.", quoted(&run.job_name(job as usize))),
        Part::Order(job) => format!("{} is what ends the run. {}", quoted(&run.job_name(job as usize)), run.log.order_words()),
        Part::Limit => "The cap would have to be higher.".to_owned(),
        Part::Queue => "The wait would have to be shorter: on a less busy partition, or with a higher priority.".to_owned(),
        Part::Idle => "Tasks would have to be submitted sooner.".to_owned(),
        Part::Dispatch if case.record.workers.as_ref().is_some_and(|it| it.delay_s.is_some()) => {
            "`--delay` would have to be shorter, if whatever it protects allows that.".to_owned()
        }
        Part::Dispatch => run.log.dispatch_words().to_owned(),
        Part::Requests(_) => "Tasks would have to ask for less.".to_owned(),
        Part::Work(_) | Part::Group(_) if !run.is_dated && case.replay.error.is_some_and(|it| it < -0.5) => {
            "The tasks' own times explain less than half of the run, and the log cannot tell where the rest went.".to_owned()
        }
        Part::Work(kind) | Part::Group(kind) => {
            let faster = format!("{} would have to be faster", of_type(kind).unwrap_or("The tasks".to_owned()));
            match (case.replay.trusted && run.is_dated, advice.what_if.is_empty()) {
                (true, true) => format!("{faster}: more cores would gain nothing."),
                (true, false) => format!("{faster}, or the run have more cores."),
                (false, _) => format!("{faster}, or run more at once."),
            }
        }
        Part::Unlogged => String::new(),
    };
    format!("{keep} {needed}")
}

/// The task that keeps a remedy from gaining more, if there is one.
fn bottleneck(case: &Case, best: &Alternative) -> Option<String> {
    let [longest, next, ..] = &case.account.longest[..] else { return None };
    let is_alone =
        longest.seconds > 0.85 * best.estimate.mean? && next.seconds < 0.85 * longest.seconds;
    is_alone.then(|| {
        format!(
            "To gain more, split {}: it alone takes {}.",
            quoted(&longest.task),
            time(longest.seconds)
        )
    })
}
