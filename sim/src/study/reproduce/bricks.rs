//! The Bricks slides. They omit their deadline and cost rules, so the table is a calibration.

use super::choice::{Choice, Setting};
use super::judge::{Evidence, Statement};
use super::measurement::{Measurement, beats, means};
use super::numbers::{greatest, least, list};
use super::{Claim, Figure, Lab, Section};

const OPTS: [f64; 6] = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
/// The slide's table, for each `Opt` and then for LOTH.
const MINUTES: [f64; 7] = [30.83, 34.77, 38.83, 43.65, 47.82, 49.26, 29.67];
const MISSED_PERCENT: [f64; 7] = [6.7, 7.9, 11.5, 14.2, 16.0, 17.5, 7.4];
const COST: [f64; 7] = [382.3, 338.8, 317.3, 287.5, 273.4, 256.3, 405.7];
const LOTH: usize = 6;

const RESULTS: &str = "slide \"Experimental Results\"";
const CONCLUSIONS: &str = "slide \"Conclusions\"";

/// The slides' interval of 90 is either minutes for each client, or seconds for the whole grid.
const ARRIVAL_GAP: Choice<&str> =
    Choice::range("time between jobs", &[("144 s", "144s"), ("90 s", "90s")]);
/// Multiples of the run time on an average server. The table fixes only their mean.
const DEADLINES: Choice<&str> = Choice::range(
    "deadline",
    &[("1 to 3 run times", "{ min = 1, max = 3 }"), ("2 run times", "2")],
);
const PERIOD: Choice<&str> =
    Choice::range("sampling period", &[("10 s", "10s"), ("300 s", "300s")]);
const STALE_PERIOD: Choice<&str> =
    Choice::range("stale period", &[("300 s", "300s"), ("60 s", "60s")]);
const FALLBACKS: Choice<u32> = Choice::range("fallbacks", &[("1", 1), ("3", 3)]);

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

pub(super) const SECTIONS: &[Section] = &[the_table, the_trends, the_conclusions];

/// The policy of each row of the table. `options` are further parameters, each after a comma.
fn row_policy(row: usize, options: &str) -> String {
    match OPTS.get(row) {
        Some(opt) => format!("{{ name = 'deadline', opt = {opt}{options} }}"),
        None => format!("{{ name = 'loth'{options} }}"),
    }
}

/// The overrides for the chosen load and deadlines, with samples every `period`.
fn overrides(setting: &Setting, period: &str) -> Vec<String> {
    vec![
        format!("jobs.mean_gap={}", setting.get(&ARRIVAL_GAP)),
        format!("jobs.deadline_factor={}", setting.get(&DEADLINES)),
        format!("monitoring.period={period}"),
    ]
}

fn column(lab: &Lab, setting: &Setting, metric: &str) -> [Measurement; 7] {
    let set = overrides(setting, setting.get(&PERIOD));
    std::array::from_fn(|row| lab.measure("deadline", &set, &row_policy(row, ""), metric))
}

/// The slide shows one run on one random grid, so it is compared with single runs, not their mean.
fn the_table(lab: &Lab) -> Vec<Claim> {
    let judge = |name, theirs: [f64; 7], metric, unit: f64| {
        Statement::new(
            format!("The table's {name}, for Opt 0.5 to 1 and then LOTH"),
            RESULTS,
            list(&theirs, 1),
        )
        .fitted()
        .note(
            "The slides define neither deadline nor cost. Our rules were fitted to this \
             table, so a match is no evidence, and a miss may be their fault.",
        )
        .judge("each row lies within the range of our 40 random grids", |_| {
            let ours = column(lab, &Setting::default(), metric);
            let checks = ours.iter().zip(theirs).map(|(ours, theirs)| {
                (least(&ours.runs())..=greatest(&ours.runs())).contains(&(theirs / unit))
            });
            Evidence::new(format!("{}, as means", list(&means(&ours, unit), 1)), checks)
        })
    };
    vec![
        judge("response in minutes", MINUTES, "response_s", 1.0 / 60.0),
        judge("failures in percent", MISSED_PERCENT, "miss_rate", 100.0),
        judge("cost", COST, "cost", 1.0),
    ]
}

fn the_trends(lab: &Lab) -> Vec<Claim> {
    let cost_rule = "The slides do not define cost. Ours is the speed of the job's server.";
    vec![
        Statement::new(
            "A smaller Opt misses fewer deadlines",
            RESULTS,
            format!("{}%", list(&MISSED_PERCENT[..LOTH], 1)),
        )
        .judge("each step of Opt from 1 down to 0.5 lowers the miss rate", |setting| {
            let missed = &column(lab, setting, "miss_rate")[..LOTH];
            Evidence::new(percents(missed), beats(missed, &missed[1..]))
        }),
        Statement::new("A smaller Opt costs more", RESULTS, list(&COST[..LOTH], 1))
            .note(cost_rule)
            .judge("each step of Opt from 1 down to 0.5 raises the cost", |setting| {
                let paid = &column(lab, setting, "cost")[..LOTH];
                Evidence::new(list(&means(paid, 1.0), 1), beats(&paid[1..], paid))
            }),
        Statement::new(
            "LOTH costs most, so it does not suit servers that charge",
            "slides \"Experimental Results\" and \"Conclusions\"",
            format!("{}, against at most {}", COST[LOTH], COST[0]),
        )
        .note(cost_rule)
        .judge("each Opt costs less than LOTH", |setting| {
            let paid = column(lab, setting, "cost");
            let dearest = greatest(&means(&paid[..LOTH], 1.0));
            Evidence::new(
                format!("{:.1}, against at most {dearest:.1}", paid[LOTH].mean()),
                paid[..LOTH].iter().map(|it| it.beats(&paid[LOTH])),
            )
        }),
    ]
}

fn percents(miss_rates: &[Measurement]) -> String {
    format!("{}%", list(&means(miss_rates, 100.0), 1))
}

fn the_conclusions(lab: &Lab) -> Vec<Claim> {
    // Opt 0.5 and Opt 1.
    let misses = |setting: &Setting, period, options: &str| {
        let set = overrides(setting, period);
        [0, LOTH - 1]
            .map(|row| lab.measure("deadline", &set, &row_policy(row, options), "miss_rate"))
    };
    let lowers = |before: [Measurement; 2], after: [Measurement; 2]| {
        let ours = format!("from {} missed to {}", percents(&before), percents(&after));
        Evidence::new(ours, beats(&after, &before))
    };
    let with_option = |setting: &Setting, options: &str| {
        let period = setting.get(&PERIOD);
        lowers(misses(setting, period, ""), misses(setting, period, options))
    };
    let rebuilt = "The slides only name this mechanism. Its rule is ours.";
    vec![
        Statement::new(
            "The accuracy of forecasts affects deadline scheduling",
            CONCLUSIONS,
            "no numbers",
        )
        .judge(
            "samples every 10 s miss fewer deadlines than stale ones, at Opt 0.5 and 1",
            |setting| {
                lowers(misses(setting, setting.get(&STALE_PERIOD), ""), misses(setting, "10s", ""))
            },
        ),
        Statement::new(
            "Sharing the scheduling history helps to avoid delay",
            CONCLUSIONS,
            "no numbers",
        )
        .note(rebuilt)
        .judge("load correction misses fewer deadlines, at Opt 0.5 and 1", |setting| {
            with_option(setting, ", load_correction = true")
        }),
        Statement::new("Fallback helps to avoid delay", CONCLUSIONS, "no numbers")
            .note(rebuilt)
            .judge("fallback misses fewer deadlines, at Opt 0.5 and 1", |setting| {
                with_option(setting, &format!(", fallbacks = {}", setting.get(&FALLBACKS)))
            }),
    ]
}
