//! Sections 6.1 to 6.3: a weak and overrated cluster, probing, and stage warping.

use super::Policy::{self, Awfss, Crss, CrssSw, HeteroCrss};
use super::grid::{Grid, Layout, SPEED_AXIS, TINY_SPEED, versus};
use super::{STAGES, ratio_figure};
use crate::Series;
use crate::study::reproduce::choice::{Setting, TOLERANCE};
use crate::study::reproduce::judge::{Evidence, Statement};
use crate::study::reproduce::measurement::{beats, means};
use crate::study::reproduce::numbers::{greatest, least, list, near, span};
use crate::study::reproduce::{Claim, Figure, Lab};

const GAPS: [f64; 4] = [0.0, 0.3, 0.5, 1.0];
/// A cluster is far behind if it trails by more stages than this.
const CLOSE_STAGES: f64 = 2.0;

pub(super) fn figures() -> Vec<Figure> {
    let over_gaps = |name, title, preset| {
        let figure = ratio_figure(name, title, preset);
        figure.against("estimation gap", GAPS, |gap| vec![format!("gaps.d={gap}")])
    };
    let tiny = ratio_figure("6.4", "A very slow cluster, with and without probing", "tiny-cluster");
    vec![
        over_gaps("6.2", "A slow cluster is overrated", "overrated-cluster"),
        tiny.against(SPEED_AXIS, [0.25, 0.5, 1.0, 2.0, 4.0], |&it| Layout::Slow.with_speed(it)),
        over_gaps("6.13", "One of four equal clusters is overrated", "equal-clusters"),
    ]
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    [heterogeneity(lab), lagging(), warping(lab)].concat()
}

fn tiny(setting: &Setting) -> Grid {
    Grid { speed: setting.get(&TINY_SPEED), ..Grid::TABLE }
}

fn heterogeneity(lab: &Lab) -> Vec<Claim> {
    let beats_crss = |setting: &Setting, policy| {
        let ratios = [policy, Crss].map(|policy| tiny(setting).ratio(lab, setting, policy));
        Evidence::new(versus(&ratios), [ratios[0].beats(&ratios[1])])
    };
    vec![
        Statement::new(
            "Overrating a cluster slows AWFSS",
            "section 6.1.2, figure 6.2",
            "no numbers",
        )
        .judge("gap 0 beats each of 0.3, 0.5 and 1", |setting| {
            let ratios = GAPS.map(|gap| Grid { gap, ..Grid::TABLE }.ratio(lab, setting, Awfss));
            let checks = ratios[1..].iter().map(|it| ratios[0].beats(it));
            Evidence::new(list(&means(&ratios, 1.0), 2), checks)
        }),
        Statement::new(
            "AWFSS beats CRSS when the overrated cluster has a very small share of the speed",
            "section 6.1.2, figure 6.3",
            "no numbers",
        )
        .judge("AWFSS has the lower ratio", |setting| beats_crss(setting, Awfss)),
        Statement::new(
            "Hetero-CRSS improves on CRSS when one cluster has a very small share of the speed",
            "section 6.2.2, figure 6.4",
            "no numbers",
        )
        .judge("Hetero-CRSS has the lower ratio", |setting| beats_crss(setting, HeteroCrss)),
    ]
}

/// The highest stage that any of `clusters` had reached by `now`.
fn front(clusters: &[Series], now: f64) -> f64 {
    let chunks = clusters.iter().flat_map(|cluster| cluster.x.iter().zip(&cluster.y));
    chunks.filter(|&(&at, _)| at <= now).map(|(_, &stage)| stage).fold(f64::NEG_INFINITY, f64::max)
}

/// The last stage of the weak cluster, and the last of the others.
fn last_stages(grid: Grid, setting: &Setting, policy: Policy) -> [f64; 2] {
    let clusters = grid.stages(setting, policy);
    let (others, weak) = clusters.split_at(3);
    [weak, others].map(|clusters| front(clusters, f64::INFINITY))
}

fn lagging() -> Vec<Claim> {
    vec![
        Statement::new(
            "Under CRSS, a weak cluster can still be in its increasing phase when the run ends",
            "section 6.3, figure 6.5",
            "one example",
        )
        .judge("its last chunk is from an increasing stage", |setting| {
            let ([weak, _], increasing) =
                (last_stages(tiny(setting), setting, Crss), setting.get(&STAGES));
            Evidence::new(format!("it ends in stage {weak}"), [weak <= f64::from(increasing)])
        }),
        Statement::new(
            "Under CRSS, a weak cluster can fall behind the others' stages",
            "section 6.3, figure 6.6",
            "\"far behind\", in one example",
        )
        .note(
            "A first chunk of one task measures one node. That overrates a cluster with \
             fewer nodes, but not one with slower nodes.",
        )
        .judge("its last stage is more than 2 behind that of the others", |setting| {
            let [weak, others] = last_stages(tiny(setting), setting, Crss);
            Evidence::new(format!("stage {weak}, against {others}"), [others - weak > CLOSE_STAGES])
        }),
        Statement::new(
            "Under AWFSS, an overrated cluster can fall behind the others' stages",
            "section 6.3, figure 6.7",
            "one example",
        )
        .judge(
            "it ends more than 2 stages further behind with gap 0.3 than with gap 0",
            |setting| {
                let [overrated, exact] = [0.3, 0.0].map(|gap| {
                    let [weak, others] = last_stages(Grid { gap, ..tiny(setting) }, setting, Awfss);
                    (others - weak).max(0.0)
                });
                let ours = format!("{overrated} stages behind, against {exact}");
                Evidence::new(ours, [overrated - exact > CLOSE_STAGES])
            },
        ),
        Statement::new(
            "Under CRSS-SW, the weak cluster skips stages to keep up",
            "section 6.3.1.2, figure 6.11",
            "one example",
        )
        .note("This is so by design: every request is served from the foremost stage.")
        .judge(
            "no chunk that it gets is more than 2 stages behind the others",
            |setting| {
                let clusters = tiny(setting).stages(setting, CrssSw);
                // Probes have no stage, so a cluster that gets nothing else has no series.
                let Some(weak) = clusters.get(3) else {
                    return Evidence::new("it gets only probes".into(), [false]);
                };
                let lags = weak.x.iter().zip(&weak.y).map(|(&now, it)| front(&clusters, now) - it);
                let lag = greatest(&lags.collect::<Vec<_>>());
                Evidence::new(format!("at most {lag} behind"), [lag <= CLOSE_STAGES])
            },
        ),
    ]
}

fn warping(lab: &Lab) -> Vec<Claim> {
    let figure_6_14 = "section 6.3.2, figure 6.14";
    vec![
        Statement::new(
            "CRSS-SW beats CRSS even on equal clusters",
            "section 6.3.2, figure 6.13",
            "\"slightly better\"",
        )
        .judge("CRSS-SW has the lower ratio, by however little", |setting| {
            let ratios = [CrssSw, Crss].map(|policy| Grid::EQUAL.ratio(lab, setting, policy));
            Evidence::new(versus(&ratios), [ratios[0].mean() < ratios[1].mean()])
        }),
        Statement::new(
            "The weak cluster's share barely affects CRSS-SW",
            figure_6_14,
            "a flat curve",
        )
        .judge(
            "its ratios at five shares from 1/64 to 1/4 are within the tolerance",
            |setting| {
                let ratios = means(&Grid::TABLE.curve(lab, setting, CrssSw), 1.0);
                let is_flat = near(greatest(&ratios), least(&ratios), setting.get(&TOLERANCE));
                Evidence::new(span(&ratios, 2), [is_flat])
            },
        ),
        Statement::new(
            "CRSS-SW beats AWFSS and CRSS at most shares",
            figure_6_14,
            "\"in most cases\"",
        )
        .judge(
            "it beats both at three or more of five shares from 1/64 to 1/4",
            |setting| {
                let [warping, awfss, crss] =
                    [CrssSw, Awfss, Crss].map(|policy| Grid::TABLE.curve(lab, setting, policy));
                let wins = beats(&warping, &awfss).into_iter().zip(beats(&warping, &crss));
                let wins = wins.filter(|&(first, second)| first && second).count();
                Evidence::new(format!("at {wins} of 5"), [wins >= 3])
            },
        ),
    ]
}
