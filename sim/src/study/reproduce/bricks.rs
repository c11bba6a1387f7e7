//! The Bricks slides. They omit their deadline and cost rules, so the table is a calibration.

use super::numbers::{below, greatest, least, list, near, scaled};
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

fn the_table(lab: &Lab) -> Vec<Claim> {
    let rows = |figure: Figure| {
        [lab.curve(&figure, "deadline"), lab.curve(&figure, "loth")[..1].to_vec()].concat()
    };
    let [seconds, misses, cost] = table().map(rows);
    let (minutes, misses) = (scaled(&seconds, 1.0 / 60.0), scaled(&misses, 100.0));
    let column = |name: &str, [theirs, ours]: [&[f64]; 2], band: &str, fits: fn(f64, f64) -> _| {
        Claim::new(
            format!("The table's {name}, for Opt 0.5 to 1 and then LOTH"),
            [&list(theirs, 1), &list(ours, 1)],
            format!("each row is within {band}; a calibration"),
            ours.iter().zip(theirs).map(|(&ours, &theirs)| fits(ours, theirs)),
        )
    };
    let ends = |values: &[f64]| format!("{:.1} to {:.1}", values[0], values[5]);
    vec![
        column("response in minutes", [&MINUTES, &minutes], "10%", |a, b| near(a, b, 0.10)),
        column("failures in percent", [&MISSED_PERCENT, &misses], "7", |a, b| (a - b).abs() <= 7.0),
        column("cost", [&COST, &cost], "15%", |a, b| near(a, b, 0.15)),
        Claim::new(
            "As Opt grows, response rises and cost falls",
            [
                &format!("{} min; {}", ends(&MINUTES), ends(&COST)),
                &format!("{} min; {}", ends(&minutes), ends(&cost)),
            ],
            "at each step, for each of the two",
            [below(&minutes[..5], &minutes[1..]), below(&cost[1..6], &cost)].concat(),
        ),
        Claim::new(
            "As Opt grows, more deadlines are missed",
            [&format!("{}%", ends(&MISSED_PERCENT)), &format!("{}%", ends(&misses))],
            "at each step",
            below(&misses[..5], &misses[1..]),
        ),
        Claim::new(
            "LOTH is fastest and dearest, and misses more than Opt 0.5",
            [
                &format!("{} min, {}, {}%", MINUTES[LOTH], COST[LOTH], MISSED_PERCENT[LOTH]),
                &format!("{:.2} min, {:.1}, {:.1}%", minutes[LOTH], cost[LOTH], misses[LOTH]),
            ],
            "each of the three",
            [
                minutes[LOTH] == least(&minutes),
                cost[LOTH] == greatest(&cost),
                misses[LOTH] > misses[0],
            ],
        ),
    ]
}

fn the_outlook(lab: &Lab) -> Vec<Claim> {
    let percents = |report: &crate::Report| -> Vec<_> {
        report.results.iter().map(|it| 100.0 * report.value(&it.label, "miss_rate")).collect()
    };
    let reports = lab.points(&monitoring());
    let (fresh, stale) = (percents(&reports[0]), percents(&reports[1]));
    let falling = scaled(&lab.curve(&fallbacks(), "Opt 1"), 100.0);
    let from_to = |a: &[f64], b: &[f64]| format!("from {}% to {}%", list(a, 1), list(b, 1));
    vec![
        Claim::new(
            "The quality of forecasts matters",
            ["no figures", &from_to(&fresh[..3], &stale[..3])],
            "samples every 300 s miss more than every 10 s, under Opt 0.5, Opt 1 and LOTH",
            below(&fresh[..3], &stale),
        ),
        Claim::new(
            "Sharing the scheduling history helps",
            ["no figures", &from_to(&stale[..3], &stale[3..])],
            "load correction misses less at 300 s, under the same three",
            below(&stale[3..], &stale),
        ),
        Claim::new(
            "Fallback helps, and more of it helps more",
            ["no figures", &format!("{}% missed", list(&falling, 1))],
            "fewer misses with 1 fallback than none, and with 3 than 1",
            below(&falling[1..], &falling),
        ),
    ]
}
