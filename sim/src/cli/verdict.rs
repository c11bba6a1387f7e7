//! Says in words which of several policies or settings is best.

use crate::Comparison;

/// The most contenders that are named.
const MOST_NAMED: usize = 5;

/// One or two sentences. `title` is that of the metric.
pub(super) fn verdict(comparison: &Comparison, title: &str) -> String {
    let lowest = format!("`{}` has the lowest {title}", comparison.best);
    let contenders: Vec<_> = comparison.contenders().collect();
    if comparison.clear_winner {
        return format!("{lowest}, and beats every other with 95% confidence.\n");
    }
    let is_untested = contenders.iter().all(|it| it.estimate.ci95.is_none());
    let rivals = contenders.iter().filter(|it| !is_untested || it.estimate.mean == Some(0.0));
    let rivals: Vec<_> = rivals.collect();
    if rivals.is_empty() {
        return format!("{lowest} in this one run. If anything is random, add --set runs=20.\n");
    }
    let names: Vec<_> =
        rivals.iter().take(MOST_NAMED).map(|it| format!("`{}`", it.label)).collect();
    let mut names = names.join(", ");
    if rivals.len() > MOST_NAMED {
        names += &format!(" and {} more", rivals.len() - MOST_NAMED);
    }
    let is_tie = rivals.iter().all(|it| it.estimate.mean == Some(0.0));
    let relation = if is_tie { "ties with" } else { "is within the noise of" };
    format!("No clear winner: {lowest}, but {relation} {names}.\n")
}
