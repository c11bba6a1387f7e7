//! Chapter 6: four clusters, of which the last is slow or small, and misjudged.

use super::ratio;
use crate::study::reproduce::numbers::{below, greatest, is_below, least, list, near, span};
use crate::study::reproduce::reading::beats;
use crate::study::reproduce::{Claim, Figure, Lab};

const PATTERNS: [&str; 4] = ["uniform", "increasing", "decreasing", "random"];
const POLICIES: [&str; 3] = ["awfss", "crss", "crss-sw"];
const ODD_SPEED: &str = "speed of the odd cluster, of 64 in all";

/// The dissertation leaves open whether the odd cluster has slower nodes or fewer.
#[derive(Clone, Copy)]
enum Odd {
    Slow,
    Small,
}

impl Odd {
    const BOTH: [Self; 2] = [Self::Slow, Self::Small];

    fn name(self) -> &'static str {
        match self {
            Self::Slow => "slow",
            Self::Small => "small",
        }
    }

    fn with_speed(self, odd: f64) -> Vec<String> {
        let rest = 64.0 - odd;
        let third = |extra: f64| ((rest + extra) / 3.0).floor();
        let clusters = match self {
            Self::Slow => [rest / 3.0, rest / 3.0, rest / 3.0, odd].map(|sum| (16.0, sum / 16.0)),
            Self::Small => [third(2.0), third(1.0), third(0.0), odd].map(|nodes| (nodes, 1.0)),
        };
        let keys = |(at, (nodes, speed))| {
            [format!("nodes={nodes}"), format!("speed={speed}")]
                .map(|key| format!("platform.clusters.{at}.{key}"))
        };
        clusters.into_iter().enumerate().flat_map(keys).collect()
    }
}

fn over_gaps(name: &str, title: &str, preset: &'static str) -> Figure {
    let gaps = [0.0, 0.3, 0.5, 1.0];
    ratio(name, title, preset).against("estimation gap", gaps, |gap| vec![format!("gaps.d={gap}")])
}

fn overrated() -> Figure {
    over_gaps("6.2", "A slow cluster is overrated", "overrated-cluster")
}

fn tiny() -> Figure {
    let figure = ratio("6.4", "A very slow cluster, with and without probing", "tiny-cluster");
    figure.against(ODD_SPEED, [0.25, 0.5, 1.0, 2.0, 4.0], |&odd| Odd::Slow.with_speed(odd))
}

fn equal() -> Figure {
    over_gaps("6.13", "One of four equal clusters is overrated", "equal-clusters")
}

fn few_tasks() -> Figure {
    let counts = [512, 1024, 2048, 4096, 8192, 16384];
    let figure = ratio("6.15", "The number of tasks", "few-tasks");
    figure.against("tasks", counts, |tasks| vec![format!("workload.tasks={tasks}")])
}

fn pattern(name: &str) -> Vec<String> {
    let runs = if name == "random" { 20 } else { 1 };
    vec![format!("workload.pattern={name}"), format!("runs={runs}")]
}

fn patterns(name: &str, gap: f64) -> Figure {
    ratio(name, &format!("Four equal clusters, with a gap of {gap}"), "equal-clusters")
        .set(format!("gaps.d={gap}"))
        .against("pattern", PATTERNS, |name| pattern(name))
}

/// Figures 6.18 to 6.21, by position in `PATTERNS`.
fn shares(position: usize, odd: Odd) -> Figure {
    let (work, kind) = (PATTERNS[position], odd.name());
    let title = format!("A {kind} cluster, on {work} work");
    let figure = ratio(&format!("6.{}-{kind}", 18 + position), &title, "load-sharing");
    let figure = pattern(work).into_iter().fold(figure, Figure::set);
    figure.against(ODD_SPEED, [1.0, 2.0, 4.0, 8.0, 16.0], |&speed| odd.with_speed(speed))
}

pub(super) fn figures() -> Vec<Figure> {
    let by_share = (0..PATTERNS.len()).flat_map(|at| Odd::BOTH.map(|odd| shares(at, odd)));
    let rest = [patterns("6.16", 0.0), patterns("6.17", 0.3)];
    [overrated(), tiny(), equal(), few_tasks()].into_iter().chain(rest).chain(by_share).collect()
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    [misjudged(lab), vec![lagging()], by_pattern(lab), by_share(lab)].concat()
}

fn curves(lab: &Lab, figure: &Figure) -> [Vec<f64>; 3] {
    POLICIES.map(|label| lab.curve(figure, label))
}

fn spans([awfss, crss, warping]: &[Vec<f64>; 3]) -> String {
    format!("AWFSS {}, CRSS {}, CRSS-SW {}", span(awfss, 2), span(crss, 2), span(warping, 2))
}

fn misjudged(lab: &Lab) -> Vec<Claim> {
    let [by_gap, ..] = curves(lab, &overrated());
    let [awfss, crss, probing] = ["awfss", "crss", "hetero-crss"].map(|it| lab.curve(&tiny(), it));
    let [_, plain, warping] = curves(lab, &equal());
    let few = curves(lab, &few_tasks()).map(|curve| curve[0]);
    let versus = |a: &[f64], b: &[f64]| format!("{}, against {}", list(a, 2), list(b, 2));
    vec![
        Claim::new(
            "Overrating a cluster hurts AWFSS (6.2)",
            ["rising", &list(&by_gap, 2)],
            "higher at each gap of 0, 0.3, 0.5 and 1",
            below(&by_gap, &by_gap[1..]),
        ),
        Claim::new(
            "AWFSS beats CRSS when one cluster is very slow (6.3)",
            ["AWFSS lower", &versus(&awfss[..3], &crss[..3])],
            "a lower ratio, at shares of 1/256, 1/128 and 1/64",
            below(&awfss[..3], &crss),
        ),
        Claim::new(
            "Probing cures that (6.4)",
            ["Hetero-CRSS lower", &versus(&probing[..3], &crss[..3])],
            "Hetero-CRSS beats CRSS at the same shares",
            below(&probing[..3], &crss),
        ),
        Claim::new(
            "On equal clusters, CRSS-SW edges out CRSS whatever the gap (6.13)",
            ["CRSS-SW lower", &format!("{}, against {}", span(&warping, 3), span(&plain, 3))],
            "ahead at each gap, by however little",
            warping.iter().zip(&plain).map(|(warping, plain)| warping < plain),
        ),
        Claim::new(
            "With few tasks CRSS-SW matches AWFSS, while CRSS falls behind (6.15)",
            ["CRSS highest", &format!("AWFSS, CRSS and CRSS-SW: {}", list(&few, 2))],
            "at 512 tasks, CRSS-SW is within 5% of AWFSS; it beats CRSS",
            [few[2] <= 1.05 * few[0], is_below(few[2], few[1])],
        ),
    ]
}

fn lagging() -> Claim {
    let scenario = Lab::scenario("lagging-stages", &[format!("policies={POLICIES:?}")]);
    let lags = [0, 1, 2].map(|policy| {
        let trace = scenario.trace(policy).expect("there are three");
        let (slow, others) = trace.charts[1].series.split_last().expect("there are four clusters");
        let requests = others.iter().flat_map(|other| other.x.iter().zip(&other.y));
        let front = |now: f64| {
            let earlier = requests.clone().filter(|&(&at, _)| at <= now);
            earlier.map(|(_, &stage)| stage).fold(f64::NEG_INFINITY, f64::max)
        };
        // NaN, and so no pass, if the slow cluster was given nothing.
        let lags = slow.x.iter().zip(&slow.y).map(|(&now, stage)| (front(now) - stage).max(0.0));
        lags.fold(f64::NAN, f64::max)
    });
    Claim::new(
        "A slow cluster lags in its stages under AWFSS and CRSS, but not CRSS-SW (6.5 to 6.11)",
        ["a lag, a lag, none", &format!("{} stages", list(&lags, 0))],
        "it is given a stage over 2 behind the front under the first two, and never under the third",
        [lags[0] > 2.0, lags[1] > 2.0, lags[2] <= 2.0],
    )
}

fn by_pattern(lab: &Lab) -> Vec<Claim> {
    let [awfss, _, warping] = curves(lab, &patterns("6.16", 0.0));
    let gapped = patterns("6.17", 0.3);
    let [misled, _, unmoved] = curves(lab, &gapped);
    let versus = |a: &[f64], b: &[f64]| format!("{}, against {}", list(a, 3), list(b, 3));
    vec![
        Claim::new(
            "With no gap, AWFSS and CRSS-SW are alike on uniform and random work (6.16)",
            ["alike", &versus(&[awfss[0], awfss[3]], &[warping[0], warping[3]])],
            "within 3% on each",
            [0, 3].map(|at| near(awfss[at], warping[at], 0.03)),
        ),
        Claim::new(
            "With no gap, CRSS-SW wins on increasing work and AWFSS on decreasing (6.16)",
            ["one each", &format!("AWFSS {}", versus(&awfss[1..3], &warping[1..3]))],
            "the named one has the lower ratio",
            [is_below(warping[1], awfss[1]), is_below(awfss[2], warping[2])],
        ),
        Claim::new(
            "With a gap of 0.3, CRSS-SW beats AWFSS (6.17)",
            ["in every pattern", &versus(&unmoved, &misled)],
            "a lower ratio, in each pattern",
            beats(&lab.readings(&gapped, "crss-sw"), &lab.readings(&gapped, "awfss")),
        ),
    ]
}

fn by_share(lab: &Lab) -> Vec<Claim> {
    let both = |position| {
        let [slow, small] = Odd::BOTH.map(|odd| curves(lab, &shares(position, odd)));
        [0, 1, 2].map(|policy| [&slow[policy][..], &small[policy]].concat())
    };
    let [uniform, rising, falling, random] = [0, 1, 2, 3].map(both);
    let is_steady = |ratios: &[f64]| near(greatest(ratios), least(ratios), 0.03);
    let wins = |[awfss, crss, warping]: &[Vec<f64>; 3]| -> Vec<_> {
        below(warping, awfss).into_iter().zip(below(warping, crss)).map(|(a, b)| a && b).collect()
    };
    let each = "at five shares from 1/64 to 1/4, of a slow and of a small cluster";
    vec![
        Claim::new(
            "CRSS-SW is steady whatever the odd cluster's share (6.12)",
            [
                "flat",
                &format!("slow {}, small {}", span(&uniform[2][..5], 2), span(&uniform[2][5..], 2)),
            ],
            "within 3% over the shares, for a slow and for a small cluster",
            uniform[2].chunks(5).map(is_steady),
        ),
        Claim::new(
            "CRSS-SW is best on uniform work (6.14, 6.18)",
            ["CRSS-SW lowest", &spans(&uniform)],
            format!("it beats both others, {each}"),
            wins(&uniform),
        ),
        Claim::new(
            "AWFSS suffers on increasing work (6.19)",
            ["AWFSS above CRSS-SW", &spans(&rising)],
            format!("CRSS-SW beats it, {each}"),
            below(&rising[2], &rising[0]),
        ),
        Claim::new(
            "CRSS collapses on decreasing work (6.20)",
            ["CRSS far above CRSS-SW", &spans(&falling)],
            format!("at least 10% slower, {each}"),
            falling[1].iter().zip(&falling[2]).map(|(crss, warping)| *crss >= 1.1 * warping),
        ),
        Claim::new(
            "CRSS and CRSS-SW converge on random work (6.21)",
            ["alike", &spans(&random)],
            format!("within 3%, {each}"),
            random[1].iter().zip(&random[2]).map(|(&crss, &warping)| near(crss, warping, 0.03)),
        ),
    ]
}
