//! The data grid slides. Their charts are lost, which leaves the queueing figures and the conclusions.

use super::numbers::{below, least, list, near, scaled};
use super::reading::beats;
use super::{Claim, Figure, Lab};

const HOURS: f64 = 1.0 / 3600.0;
const POLICIES: [&str; 5] =
    ["greedy", "owner-computes", "loadbound-read", "loadbound-write", "loadbound-replication"];

fn centre() -> Figure {
    Figure::new("central", "One centre, over 200 years", "datagrid-central")
        .plot("response_s")
        .against("speed (MSI95)", [0.5, 0.6, 1.0, 1.8], |speed| {
            vec![format!("grid.sites.0.speed={speed}")]
        })
}

fn tiers(name: &str, title: &str, metric: &'static str) -> Figure {
    let figure = Figure::new(name, title, "datagrid").plot(metric);
    figure.against("access", ["random", "time-local"], |law| vec![format!("jobs.access={law}")])
}

fn responses() -> Figure {
    tiers("tiered", "Response on the tiered grid", "response_s")
}

fn rivals() -> Figure {
    let preset = "datagrid-central-vs-tiered";
    let figure = Figure::new("central-vs-tiered", "Tiers against one centre", preset);
    figure.plot("response_s").against("speed of T0 (MSI95)", [0.4, 0.5, 0.6], |speed| {
        let tiers = [1.0, 2.0, 20.0].into_iter().enumerate();
        let speeds = tiers.map(|(at, part)| format!("grid.sites.{at}.speed={}", speed / part));
        speeds.chain(["policies.0.label=tiers".into()]).collect()
    })
}

pub(super) fn figures() -> Vec<Figure> {
    vec![centre(), responses(), tiers("traffic", "WAN traffic", "wan_bytes"), rivals()]
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    let hours = |figure: &Figure, label| scaled(&lab.curve(figure, label), HOURS);
    let simulated = hours(&centre(), "owner-computes");
    let formula = hours(&centre().plot("formula_s"), "owner-computes");
    let by_policy = POLICIES.map(|label| hours(&responses(), label));
    let [random, local] = [0, 1].map(|law| by_policy.each_ref().map(|curve| curve[law]));
    let [_, owner, .., background] = &by_policy;
    let [tiered, like_t0, like_all] =
        ["tiers", "centre of 0.6", "centre of 1.9"].map(|label| hours(&rivals(), label));
    let by_name = format!("{} h for {}", list(&random, 2), POLICIES.join(", "));
    let against_centres = format!(
        "{} h, against {:.1} h; a centre of 1.9 takes {:.1} h",
        list(&tiered, 1),
        like_t0[0],
        like_all[0]
    );
    vec![
        Claim::new(
            "By queueing theory, a centre of 0.5 to 1.8 MSI95 answers in 38.575 to 1.337 hours",
            ["38.575, 1.337", &list(&[formula[0], formula[3]], 3)],
            "equal to the last printed digit",
            [(formula[0] - 38.575).abs() < 5e-4, (formula[3] - 1.337).abs() < 5e-4],
        ),
        Claim::new(
            "The simulated centre follows that formula",
            [&format!("{} h", list(&formula[2..], 3)), &format!("{} h", list(&simulated[2..], 3))],
            "within 3% at speeds 1 and 1.8; nearer saturation, 1,200 years are too few to tell",
            [2, 3].map(|at| near(simulated[at], formula[at], 0.03)),
        ),
        Claim::new(
            "Background replication makes OwnerComputes effective",
            ["effective", &format!("from {} h to {} h", list(owner, 1), list(background, 1))],
            "at least 2.5 times as fast, with random and with time-local access",
            below(&scaled(background, 2.5), owner),
        ),
        Claim::new(
            "It is the best of the five combinations",
            ["the one recommended", &by_name],
            "at least 5% faster than each other, with random and with time-local access",
            [random, local].map(|hours| hours[4] < 0.95 * least(&hours[..4])),
        ),
        Claim::new(
            "Tiers beat a centre, while each site is no larger than it",
            ["tiers faster", &against_centres],
            "a lower response than a centre of 0.6, with a T0 of 0.4, 0.5 and 0.6",
            beats(&lab.readings(&rivals(), "tiers"), &lab.readings(&rivals(), "centre of 0.6")),
        ),
    ]
}
