//! The paper on replication. It gives almost no parameters, so those of the presets are ours.

use super::numbers::{greatest, list, near};
use super::reading::{Reading, beats, means};
use super::{Claim, Figure, Lab};
use crate::{Report, Series};

fn copies() -> Figure {
    Figure::new("3", "Model and simulation for 1, 4 and 20 copies", "replication")
}

fn subtasks() -> Figure {
    Figure::new("6", "Any 10 results of 10 to 50 subtasks", "n-out-of-m")
}

fn rescheduling(name: &str, title: &str, preset: &'static str) -> Figure {
    Figure::new(name, title, preset).plot("completion_s").against(
        "mean time between failures",
        ["50s", "200s", "1000s"],
        |mtbf| vec![format!("platform.failures.0.mtbf={mtbf}")],
    )
}

fn alike() -> Figure {
    rescheduling("4", "Copies or rescheduling, on similar nodes", "reschedule-lab")
}

fn unequal() -> Figure {
    rescheduling("5", "Copies or rescheduling, on very unequal nodes", "reschedule-wide")
}

pub(super) fn figures() -> Vec<Figure> {
    vec![copies(), alike(), unequal(), subtasks()]
}

/// The simulated and the predicted curve of each policy.
fn pairs(report: &Report) -> impl Iterator<Item = &[Series; 2]> {
    report.charts[0].series.as_chunks().0.iter()
}

/// The first time on the chart by which 90% of the runs were done.
fn ninety_percent_s([simulated, _]: &[Series; 2]) -> f64 {
    let done = simulated.y.iter().position(|&share| share >= 0.9);
    done.map_or(f64::NAN, |step| simulated.x[step])
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    let (copies, subtasks) = (lab.points(&copies()).remove(0), lab.points(&subtasks()).remove(0));
    let gap = |[simulated, predicted]: &[Series; 2]| {
        let gaps = simulated.y.iter().zip(&predicted.y).map(|(a, b)| (a - b).abs());
        greatest(&gaps.collect::<Vec<_>>())
    };
    let agreement = |claim: &str, report: &Report| {
        let gaps: Vec<_> = pairs(report).map(gap).collect();
        // By the Dvoretzky-Kiefer-Wolfowitz inequality, chance exceeds this once in 1,000 times.
        let band = libm::sqrt(libm::log(2000.0) / (2.0 * report.results[0].runs as f64));
        Claim::new(
            claim,
            ["close agreement", &format!("the curves differ by at most {}", list(&gaps, 3))],
            format!("each curve is within {band:.3} of its prediction"),
            gaps.iter().map(|&gap| gap <= band),
        )
    };
    let [by_copies, by_subtasks] =
        [&copies, &subtasks].map(|report| pairs(report).map(ninety_percent_s).collect::<Vec<_>>());
    let [similar, wide] = [alike(), unequal()]
        .map(|figure| ["reschedule", "4 copies"].map(|label| lab.readings(&figure, label)));
    let versus = |[moved, copied]: &[Vec<Reading>; 2]| {
        let [moved, copied] = [moved, copied].map(|times| list(&means(times, 1.0), 0));
        format!("rescheduling {moved} s; 4 copies {copied} s")
    };
    // "Much" and "little" get the same yardstick, so that neither follows from the other.
    let helps_much = |from: f64, to: f64| to < from / 2.0;
    let helps_little = |from: f64, to: f64| to >= from / 2.0;
    vec![
        agreement("The model of replicas agrees with simulation (figure 3)", &copies),
        Claim::new(
            "Where one copy is 90% sure by 600 s, four need under 200 s, and 20 add little (figure 3)",
            ["600, under 200", &format!("{} s", list(&by_copies, 0))],
            "four need under 200 s; going on to 20 does not halve the time",
            [by_copies[1] < 200.0, helps_little(by_copies[1], by_copies[2])],
        ),
        agreement("The model of N out of M agrees with simulation (figure 6)", &subtasks),
        Claim::new(
            "For 10 results, 20 subtasks help much, and more help little (figure 6)",
            ["a large gain, then small", &format!("90% done by {} s", list(&by_subtasks, 2))],
            "20 halve the time of 10; going on to 50 does not halve it again",
            [
                helps_much(by_subtasks[0], by_subtasks[2]),
                helps_little(by_subtasks[2], by_subtasks[4]),
            ],
        ),
        Claim::new(
            "On similar nodes, rescheduling wins if outages are frequent, and else ties (figure 4)",
            ["rescheduling faster, then alike", &versus(&similar)],
            "a lower mean time with 50 s between failures; within 10% with 1,000 s",
            [
                similar[0][0].beats(&similar[1][0]),
                near(similar[0][2].mean(), similar[1][2].mean(), 0.1),
            ],
        ),
        Claim::new(
            "On very unequal nodes with dear moves, replication wins (figure 5)",
            ["replication faster", &versus(&wide)],
            "a lower mean time, with 50, 200 and 1,000 s between failures",
            beats(&wide[1], &wide[0]),
        ),
    ]
}
