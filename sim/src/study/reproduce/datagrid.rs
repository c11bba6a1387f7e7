//! The data grid slides. Their charts are lost, so we test the queueing figures and conclusions.

use super::choice::{Choice, MARGIN, Setting};
use super::judge::{Evidence, Statement};
use super::measurement::{Measurement, beats, means};
use super::numbers::list;
use super::{Claim, Figure, Lab, Section};

const HOURS: f64 = 1.0 / 3600.0;
const ACCESS: [&str; 2] = ["random", "time-local"];
const T0_SPEEDS: [f64; 3] = [0.4, 0.5, 0.6];

/// The slides' specified performance, as a fraction of T0's speed.
const BOUND: Choice<f64> =
    Choice::range("overload bound", &[("0.4", 0.4), ("0.25", 0.25), ("0.6", 0.6)]);
const PERIOD: Choice<&str> = Choice::range("replication period", &[("1 h", "1h"), ("1 day", "1d")]);
/// With each T0, these span the slides' centres of 0.5 to 1.8 MSI95.
const CENTRE: Choice<f64> = Choice::range(
    "centre's speed",
    &[("1.25 T0", 1.25), ("1.5 T0", 1.5), ("2 T0", 2.0), ("3 T0", 3.0)],
);

/// The overrides for the three tiers, whose speeds are in the proportion 20 to 10 to 1.
fn tier_speeds(t0_speed: f64) -> Vec<String> {
    let tiers = [1.0, 2.0, 20.0].into_iter().enumerate();
    tiers.map(|(at, divisor)| format!("grid.sites.{at}.speed={}", t0_speed / divisor)).collect()
}

fn centre() -> Figure {
    Figure::new("central", "One centre, over ten runs of a year", "datagrid-central")
        .set("jobs.duration=1y")
        .set("runs=10")
        .plot("response_s")
        .against("speed (MSI95)", [0.5, 0.6, 1.0, 1.8], |speed| {
            vec![format!("grid.sites.0.speed={speed}")]
        })
}

fn tiers(name: &str, title: &str, metric: &'static str) -> Figure {
    let figure = Figure::new(name, title, "datagrid").plot(metric);
    figure.against("access", ACCESS, |law| vec![format!("jobs.access={law}")])
}

fn responses() -> Figure {
    tiers("tiered", "Response on the tiered grid", "response_s")
}

fn rivals() -> Figure {
    let preset = "datagrid-central-vs-tiered";
    let figure = Figure::new("central-vs-tiered", "Tiers against one centre", preset);
    figure.plot("response_s").against("speed of T0 (MSI95)", T0_SPEEDS, |&speed| {
        [tier_speeds(speed), vec!["policies.0.label=tiers".into()]].concat()
    })
}

pub(super) fn figures() -> Vec<Figure> {
    vec![centre(), responses(), tiers("traffic", "WAN traffic", "wan_bytes"), rivals()]
}

pub(super) const SECTIONS: &[Section] = &[queueing, conclusions];

fn queueing(lab: &Lab) -> Vec<Claim> {
    // Only the formula is read, so the run is short. It is NaN for a saturated centre.
    let formula_h = |speed: f64| {
        let set = [format!("grid.sites.0.speed={speed}"), "jobs.duration=30d".into()];
        lab.measure("datagrid-central", &set, "'owner-computes'", "formula_s").mean() * HOURS
    };
    let source = "slide \"Simulation Settings: Environment\"";
    let conventions = "The slide gives no formula. Its digits come out with processor sharing, \
                       30-day months and no disk time, which we chose for that reason.";
    vec![
        Statement::new(
            "By queueing theory, centres of 0.5 and 1.8 MSI95 respond in 38.575 and 1.337 hours",
            source,
            "38.575, 1.337 h",
        )
        .note(conventions)
        .judge("equal to the last printed digit", |_| {
            let ours = [0.5, 1.8].map(formula_h);
            let checks =
                ours.iter().zip([38.575, 1.337]).map(|(ours, it)| (ours - it).abs() < 5e-4);
            Evidence::new(format!("{} h", list(&ours, 3)), checks)
        }),
        Statement::new(
            "By queueing theory, a centre below 0.453318 MSI95 saturates",
            source,
            "0.453318",
        )
        .note(conventions)
        .judge(
            "the formula has no mean response at 0.453317, and has one at 0.453318",
            |_| {
                let [below, at] = [0.453_317, 0.453_318].map(formula_h);
                let state = |hours: f64| if hours.is_finite() { "stable" } else { "saturated" };
                Evidence::new(
                    format!("{}, then {}", state(below), state(at)),
                    [below.is_nan(), at.is_finite()],
                )
            },
        ),
    ]
}

fn response(lab: &Lab, policy: &str, access: &str, t0_speed: f64) -> Measurement {
    let mut set = tier_speeds(t0_speed);
    set.push(format!("jobs.access={access}"));
    lab.measure("datagrid", &set, policy, "response_s")
}

fn background(setting: &Setting) -> String {
    let (bound, period) = (setting.get(&BOUND), setting.get(&PERIOD));
    format!("{{ name = 'loadbound-replication', bound = {bound}, period = '{period}' }}")
}

fn conclusions(lab: &Lab) -> Vec<Claim> {
    let hours = |responses: &[Measurement]| format!("{} h", list(&means(responses, HOURS), 1));
    let source = "slide \"Conclusions\"";
    vec![
        Statement::new(
            "On tiers, OwnerComputes with background replication is effective",
            source,
            "\"effective\"",
        )
        .note(
            "The slides do not call it the best. Our figure of the tiered grid shows all \
             five policies.",
        )
        .judge(
            "OwnerComputes alone is slower by more than the margin, with random and with \
             time-local access",
            |setting| {
                let [with, without] = [&background(setting), "'owner-computes'"]
                    .map(|policy| ACCESS.map(|access| response(lab, policy, access, 0.5)));
                let margin = setting.get(&MARGIN);
                Evidence::new(
                    format!("{}, against {}", hours(&with), hours(&without)),
                    without.iter().zip(&with).map(|(without, with)| without.exceeds(with, margin)),
                )
            },
        ),
        Statement::new(
            "Tiers outperform a centre that is larger than any of their sites",
            source,
            "no numbers",
        )
        .note(
            "The chart that showed which centres is lost. The tiers have 3.8 times the \
             speed of T0 in all.",
        )
        .judge(
            "with background replication, a lower response at a T0 of 0.4, 0.5 and 0.6",
            |setting| {
                let tiers =
                    T0_SPEEDS.map(|speed| response(lab, &background(setting), "time-local", speed));
                let centres = T0_SPEEDS.map(|speed| {
                    let central = speed * setting.get(&CENTRE);
                    let policy = format!("{{ name = 'owner-computes', central = {central} }}");
                    response(lab, &policy, "time-local", speed)
                });
                Evidence::new(
                    format!("{}, against {}", hours(&tiers), hours(&centres)),
                    beats(&tiers, &centres),
                )
            },
        ),
    ]
}
