//! The Bricks slides. They omit their deadline and cost rules, so the table is a calibration.

use super::numbers::{list, near};
use super::reading::{Reading, beats, means};
use super::{Claim, Figure, Lab};

const OPTS: [f64; 6] = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
/// The slide's table, for each `Opt` and then for LOTH.
const MINUTES: [f64; 7] = [30.83, 34.77, 38.83, 43.65, 47.82, 49.26, 29.67];
const MISSED_PERCENT: [f64; 7] = [6.7, 7.9, 11.5, 14.2, 16.0, 17.5, 7.4];
const COST: [f64; 7] = [382.3, 338.8, 317.3, 287.5, 273.4, 256.3, 405.7];
const LOTH: usize = 6;

fn by_opt(name: &str, title: &str, metric: &'static str) -> Figure {
    Figure::new(name, title, "deadline").plot(metric).against("Opt", OPTS, |opt| {
        vec![format!("policies=[{{ name = 'deadline', opt = {opt}, label = 'deadline' }}, 'loth']")]
    })
}

fn table() -> [Figure; 3] {
    [
        by_opt("response", "Response time", "response_s"),
        by_opt("misses", "Missed deadlines", "miss_rate"),
        by_opt("cost", "Cost", "cost"),
    ]
}

fn monitoring() -> Figure {
    Figure::new("monitoring", "Stale forecasts, and load correction", "deadline-stale")
        .plot("miss_rate")
        .against("period", ["10s", "300s"], |period| vec![format!("monitoring.period={period}")])
}

fn fallbacks() -> Figure {
    let figure = Figure::new("fallback", "Servers that may turn a job away", "deadline-fallback");
    figure.plot("miss_rate").against("fallbacks", [0, 1, 3], |count| {
        vec![format!("policies=[{{ name = 'deadline', fallbacks = {count}, label = 'Opt 1' }}]")]
    })
}

pub(super) fn figures() -> Vec<Figure> {
    [&table()[..], &[monitoring(), fallbacks()]].concat()
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    [the_table(lab), the_outlook(lab)].concat()
}

/// The band is narrow enough that no constant passes.
fn column(name: &str, theirs: &[f64], ours: &[f64]) -> Claim {
    Claim::new(
        format!("The table's {name}, for Opt 0.5 to 1 and then LOTH"),
        [&list(theirs, 1), &list(ours, 1)],
        "each row is within 10%",
        ours.iter().zip(theirs).map(|(&ours, &theirs)| near(ours, theirs, 0.1)),
    )
    .calibrated()
}

fn the_table(lab: &Lab) -> Vec<Claim> {
    let rows = |figure: Figure| {
        [&lab.readings(&figure, "deadline"), &lab.readings(&figure, "loth")[..1]].concat()
    };
    let [response, missed, paid] = table().map(rows);
    let (minutes, misses) = (means(&response, 1.0 / 60.0), means(&missed, 100.0));
    let cost = means(&paid, 1.0);
    let ends = |values: &[f64]| format!("{:.1} to {:.1}", values[0], values[5]);
    vec![
        column("response in minutes", &MINUTES, &minutes),
        column("failures in percent", &MISSED_PERCENT, &misses),
        column("cost", &COST, &cost),
        Claim::new(
            "As Opt grows, response rises and cost falls",
            [
                &format!("{} min; {}", ends(&MINUTES), ends(&COST)),
                &format!("{} min; {}", ends(&minutes), ends(&cost)),
            ],
            "at each step, for each of the two",
            [beats(&response[..5], &response[1..]), beats(&paid[1..LOTH], &paid)].concat(),
        ),
        Claim::new(
            "As Opt grows, more deadlines are missed",
            [&format!("{}%", ends(&MISSED_PERCENT)), &format!("{}%", list(&misses[..LOTH], 1))],
            "at each step",
            beats(&missed[..5], &missed[1..]),
        ),
        Claim::new(
            "LOTH is fastest and dearest, and misses more than Opt 0.5",
            [
                &format!("{} min, {}, {}%", MINUTES[LOTH], COST[LOTH], MISSED_PERCENT[LOTH]),
                &format!("{:.2} min, {:.1}, {:.1}%", minutes[LOTH], cost[LOTH], misses[LOTH]),
            ],
            "each of the three",
            [
                response[..LOTH].iter().all(|other| response[LOTH].beats(other)),
                paid[..LOTH].iter().all(|other| other.beats(&paid[LOTH])),
                missed[0].beats(&missed[LOTH]),
            ],
        ),
    ]
}

fn the_outlook(lab: &Lab) -> Vec<Claim> {
    let misses = |report: &crate::Report| -> Vec<_> {
        report.results.iter().map(|it| Reading::new(report, &it.label, "miss_rate")).collect()
    };
    let reports = lab.points(&monitoring());
    let (fresh, stale) = (misses(&reports[0]), misses(&reports[1]));
    let falling = lab.readings(&fallbacks(), "Opt 1");
    let percents = |misses: &[Reading]| format!("{}%", list(&means(misses, 100.0), 1));
    let from_to = |a, b| format!("from {} to {}", percents(a), percents(b));
    vec![
        Claim::new(
            "The quality of forecasts matters",
            ["no figures", &from_to(&fresh[..3], &stale[..3])],
            "samples every 300 s miss more than every 10 s, under Opt 0.5, Opt 1 and LOTH",
            beats(&fresh[..3], &stale),
        ),
        Claim::new(
            "Sharing the scheduling history helps",
            ["no figures", &from_to(&stale[..3], &stale[3..])],
            "load correction misses less at 300 s, under the same three",
            beats(&stale[3..], &stale),
        ),
        Claim::new(
            "Fallback helps, and more of it helps more",
            ["no figures", &format!("{} missed", percents(&falling))],
            "fewer misses with 1 fallback than none, and with 3 than 1",
            beats(&falling[1..], &falling),
        ),
    ]
}

#[cfg(test)]
mod tests {
    use super::super::Verdict;
    use super::*;

    #[test]
    fn no_constant_passes_for_a_column_of_the_table() {
        for theirs in [MINUTES, MISSED_PERCENT, COST] {
            assert_eq!(column("", &theirs, &theirs).verdict, Verdict::Calibrated);
            for tenths in 0..5000 {
                let constant = [f64::from(tenths) / 10.0; 7];
                assert_eq!(column("", &theirs, &constant).verdict, Verdict::DoesNotHold);
            }
        }
    }
}
