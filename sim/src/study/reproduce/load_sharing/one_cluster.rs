//! Chapters 2 to 5: one cluster, with one misjudged node.

use gridsched_kernel::chunk::predict;

use super::ratio;
use crate::study::reproduce::numbers::{below, greatest, is_below, least, list, span};
use crate::study::reproduce::{Claim, Figure, Lab};

const GAPS: [f64; 11] = [-0.5, -0.3, 0.0, 0.2, 0.3, 0.4, 0.6, 1.0, 1.1, 1.5, 2.0];
/// The position of 0 in `GAPS`.
const NO_GAP: usize = 2;

/// Node x has the part `share` of the speed of all 32.
fn node_share(share: f64) -> Vec<String> {
    let speeds = [32.0 * (1.0 - share) / 31.0, 32.0 * share].into_iter().enumerate();
    speeds.map(|(at, speed)| format!("platform.clusters.{at}.speed={speed}")).collect()
}

fn over_gaps(figure: Figure) -> Figure {
    figure.against("estimation gap", GAPS, |gap| vec![format!("gaps.x={gap}")])
}

fn small_node() -> Figure {
    over_gaps(ratio("2.7", "One of 32 equal nodes is misjudged", "overrated-node"))
}

fn large_node() -> Figure {
    let figure = ratio("2.8", "A node with half of all speed is misjudged", "overrated-node");
    over_gaps(node_share(0.5).into_iter().fold(figure, Figure::set))
}

fn chunk_rounds() -> Figure {
    Figure::new("3.1", "A cluster of 64 nodes under chunks of each size", "consuming-rate")
        .plot("utilization")
        .against("chunk", (1..=8).map(|step| 32 * step), |chunk| {
            vec![format!("policies=[{{ name = 'ss', min_chunk = {chunk}, label = 'cluster' }}]")]
        })
}

fn structures() -> Figure {
    let figure = ratio("5.4", "Central, hierarchical and among neighbours", "dispatch-structures");
    figure.against("nodes", [64, 128, 256, 512], |n| vec![format!("platform.clusters.0.nodes={n}")])
}

fn shares() -> Figure {
    let figure = ratio("5.6", "The overrated node's share of all speed", "overrated-node");
    figure.against("share", [0.1, 0.3, 0.5, 0.7, 0.9], |&share| node_share(share))
}

pub(super) fn figures() -> Vec<Figure> {
    vec![small_node(), large_node(), chunk_rounds(), structures(), shares()]
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    [weighted_factoring(lab), consuming_rate(lab), dispatch(lab)].concat()
}

fn weighted_factoring(lab: &Lab) -> Vec<Claim> {
    let (small, large) = (lab.curve(&small_node(), "wfss"), lab.curve(&large_node(), "wfss"));
    let predicted = GAPS[NO_GAP..].iter().map(|&gap| predict::wfss(16384, 32.0, 1.0, gap));
    let predicted: Vec<_> = predicted.map(|it| it.map_or(f64::NAN, |it| it.total_s())).collect();
    let errors = small[NO_GAP..].iter().zip(predicted).map(|(ratio, s)| ratio * 512.0 / s - 1.0);
    let errors: Vec<_> = errors.map(|error| 100.0 * error.abs()).collect();
    let [worst_small, worst_large] = [&small, &large].map(|ratios| greatest(&ratios[NO_GAP..]));
    let (under, exact, over) = (small[1], small[NO_GAP], small[4]);
    vec![
        Claim::new(
            "WFSS is best with exact speeds, and overrating hurts more than underrating (2.3)",
            ["a minimum at gap 0", &format!("{} at -0.3, 0, 0.3", list(&[under, exact, over], 3))],
            "no gap from -0.5 to 2 beats gap 0; -0.3 beats 0.3",
            [least(&small) >= 0.99 * exact, is_below(under, over)],
        ),
        Claim::new(
            "The four-part model predicts the run time of WFSS (2.7)",
            ["close agreement", &format!("off by {}%", span(&errors, 2))],
            "within 2% at each gap from 0 to 2",
            errors.iter().map(|&percent| percent < 2.0),
        ),
        Claim::new(
            "The run time of WFSS grows with the gap (2.7)",
            ["rising", &list(&small[NO_GAP..], 2)],
            "higher at each step from gap 0 to 2",
            below(&small[NO_GAP..], &small[NO_GAP + 1..]),
        ),
        Claim::new(
            "The gap hurts more when the misjudged node is small (2.8)",
            [
                "worse at a small share",
                &format!("at worst {worst_small:.2}, against {worst_large:.2}"),
            ],
            "the worst ratio of an overrated node is higher at a share of 1/32 than of 1/2",
            [is_below(worst_large, worst_small)],
        ),
    ]
}

fn consuming_rate(lab: &Lab) -> Vec<Claim> {
    let busy = lab.curve(&chunk_rounds(), "cluster");
    let trace = Lab::scenario("chunk-sizes", &["policies=crss"]).trace(0).expect("it has one");
    let sizes = &trace.charts[0].series.last().expect("there are four nodes").y;
    let peak = sizes.iter().position(|&size| size == greatest(sizes)).unwrap_or(0);
    let [small, large] = [small_node(), large_node()].map(|figure| lab.curve(&figure, "crss"));
    let [wfss, awfss] = ["wfss", "awfss"].map(|label| lab.curve(&small_node(), label)[7]);
    let spread = |ratios: &[f64]| greatest(ratios) / least(ratios) - 1.0;
    let [trusting, measuring] = ["wfss", "crss"].map(|label| lab.curve(&shares(), label)[4]);
    vec![
        Claim::new(
            "A cluster shows its true rate only at whole multiples of its nodes (3.1)",
            ["peaks at 64, 128, ...", &format!("busy {} at 32, 64, ...", list(&busy, 2))],
            "over 97% busy at the multiples of 64, and under that between them",
            busy.iter().enumerate().map(|(step, &busy)| (busy > 0.97) == (step % 2 == 1)),
        ),
        Claim::new(
            "Under CRSS, chunks rise and then fall (4.2)",
            ["one peak", &format!("{}, ...", list(&sizes[..sizes.len().min(12)], 0))],
            "the fastest node's chunks rise to their greatest, and then only fall",
            [
                peak > 0 && sizes[..=peak].is_sorted(),
                sizes.last() < sizes.get(peak) && sizes[peak..].is_sorted_by(|a, b| a >= b),
            ],
        ),
        Claim::new(
            "CRSS ignores the gap (5.2, 5.3)",
            ["flat", &format!("{} and {}", span(&small, 3), span(&large, 3))],
            "within 1% over gaps that move WFSS by over 5%, at shares of 1/32 and 1/2",
            [small_node(), large_node()].map(|figure| {
                spread(&lab.curve(&figure, "crss")) <= 0.01
                    && spread(&lab.curve(&figure, "wfss")) > 0.05
            }),
        ),
        Claim::new(
            "A large gap hurts WFSS and AWFSS, and not CRSS (5.5)",
            ["CRSS lowest", &format!("{} at gap 1", list(&[wfss, awfss, small[7]], 3))],
            "CRSS beats each",
            below(&[small[7]; 2], &[wfss, awfss]),
        ),
        Claim::new(
            "WFSS wins when the overrated node dominates (5.6)",
            ["WFSS lowest", &format!("{trusting:.3}, against {measuring:.3} for CRSS")],
            "WFSS beats CRSS at a share of 0.9",
            [is_below(trusting, measuring)],
        ),
    ]
}

fn dispatch(lab: &Lab) -> Vec<Claim> {
    let labels = ["central css", "lm", "css", "wfss", "crss"];
    let [central, lm, groups, wfss, crss] = labels.map(|label| lab.curve(&structures(), label));
    let versus = |a: &[f64], b: &[f64]| format!("{}, against {}", span(a, 3), span(b, 3));
    vec![
        Claim::new(
            "Central dispatch beats diffusion among neighbours (5.4)",
            ["central lower", &versus(&central, &lm)],
            "a lower ratio, at 64 to 512 nodes",
            below(&central, &lm),
        ),
        Claim::new(
            "A hierarchy beats central dispatch (5.4)",
            ["hierarchy lower", &versus(&groups, &central)],
            "CSS in groups has a lower ratio, at 64 to 512 nodes, with free requests",
            below(&groups, &central),
        ),
        Claim::new(
            "CRSS is as good as WFSS with exact speeds (5.4)",
            ["equal", &versus(&crss, &wfss)],
            "at most 1% slower, at 64 to 512 nodes",
            crss.iter().zip(&wfss).map(|(crss, wfss)| *crss <= 1.01 * wfss),
        ),
    ]
}
