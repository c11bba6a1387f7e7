//! Chapters 2 to 5: one cluster, with one misjudged node.

use gridsched_kernel::chunk::predict;

use super::Policy::{self, Awfss, Crss, Wfss};
use super::{STAGES, TASK_TIME, ratio_figure, task_time};
use crate::study::reproduce::choice::{Choice, MARGIN, Setting, TOLERANCE};
use crate::study::reproduce::judge::{Evidence, Statement};
use crate::study::reproduce::measurement::Measurement;
use crate::study::reproduce::numbers::{greatest, is_below, least, list, mean, near, span};
use crate::study::reproduce::{Claim, Figure, Lab};

const TASKS: u64 = 16384;
const NODES: u32 = 32;
/// The run time of a perfect schedule, in task times.
const IDEAL: f64 = 512.0;

/// The two shares of all speed that figures 2.7, 2.8, 5.2 and 5.3 give the misjudged node.
const SMALL: f64 = 1.0 / 32.0;
const LARGE: f64 = 0.5;

/// The axis of figure 5.5, the only one of the gap that is legible, runs from 0 to 1.
const POSITIVE_GAPS: [f64; 10] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
const NEGATIVE_GAPS: [f64; 3] = [-0.1, -0.3, -0.5];

const LARGE_GAP: Choice<f64> = Choice::range("gap", &[("1", 1.0), ("0.6", 0.6), ("0.8", 0.8)]);
const DOMINANT_SHARE: Choice<f64> = Choice::range("share", &[("0.9", 0.9), ("0.7", 0.7)]);
const MASTER: Choice<bool> =
    Choice::readings("master", &[("another node as master", false), ("that node as master", true)]);

/// Gives node x the fraction `share` of the speed of all 32 nodes.
fn node_share(share: f64) -> Vec<String> {
    let speeds = [32.0 * (1.0 - share) / 31.0, 32.0 * share].into_iter().enumerate();
    speeds.map(|(at, speed)| format!("platform.clusters.{at}.speed={speed}")).collect()
}

pub(super) fn figures() -> Vec<Figure> {
    let over_gaps = |name, title, share| {
        let gaps = [-0.5, -0.3, 0.0, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0];
        let figure = ratio_figure(name, title, "overrated-node");
        let figure = node_share(share).into_iter().fold(figure, Figure::set);
        figure.against("estimation gap", gaps, |gap| vec![format!("gaps.x={gap}")])
    };
    let shares = ratio_figure("5.6", "The overrated node's share of all speed", "overrated-node");
    vec![
        over_gaps("2.7", "One of 32 equal nodes is misjudged", SMALL),
        over_gaps("2.8", "A node with half of all speed is misjudged", LARGE),
        chunk_rounds(),
        shares.against("share", [0.1, 0.3, 0.5, 0.7, 0.9], |&share| node_share(share)),
    ]
}

fn chunk_rounds() -> Figure {
    Figure::new("3.1", "A cluster of 64 nodes under chunks of each size", "consuming-rate")
        .plot("utilization")
        .against("chunk", (1..=8).map(|step| 32 * step), |chunk| {
            vec![format!("policies=[{{ name = 'ss', min_chunk = {chunk}, label = 'cluster' }}]")]
        })
}

/// The cluster of tables 5.1 and 5.3, described by its misjudged node.
#[derive(Clone, Copy)]
struct Node {
    share: f64,
    gap: f64,
    is_master: bool,
}

impl Node {
    fn new(share: f64, gap: f64) -> Self {
        Self { share, gap, is_master: false }
    }

    fn ratio(self, lab: &Lab, setting: &Setting, policy: Policy) -> f64 {
        let mut set = node_share(self.share);
        set.extend([format!("gaps.x={}", self.gap), task_time(setting)]);
        set.extend(self.is_master.then(|| "dispatch.coordinator=x-0".into()));
        lab.measure("overrated-node", &set, &policy.entry(setting), "ratio").mean()
    }
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    [weighted_factoring(lab), consuming_rate(lab), implicit_against_explicit(lab)].concat()
}

fn weighted_factoring(lab: &Lab) -> Vec<Claim> {
    let wfss = |setting: &Setting, share, gap| Node::new(share, gap).ratio(lab, setting, Wfss);
    let overrated = |setting: &Setting, share| POSITIVE_GAPS.map(|gap| wfss(setting, share, gap));
    let figure_2_3 = "section 2.1.3, figure 2.3";
    let figure_2_7 = "section 2.2.3, figures 2.7 and 2.8";
    vec![
        Statement::new("WFSS is best with exact speeds", figure_2_3, "a minimum at gap 0").judge(
            "the ratio is higher, by however little, at each of 13 gaps from -0.5 to 1",
            |setting| {
                let exact = wfss(setting, SMALL, 0.0);
                let gaps = NEGATIVE_GAPS.iter().chain(&POSITIVE_GAPS);
                let others: Vec<_> = gaps.map(|&gap| wfss(setting, SMALL, gap)).collect();
                let ours = format!("{exact:.4}, against {}", span(&others, 4));
                Evidence::new(ours, others.iter().map(|&other| other > exact))
            },
        ),
        Statement::new(
            "Among equal nodes, overrating one tends to hurt WFSS more than underrating it",
            figure_2_3,
            "no numbers",
        )
        .judge(
            "the mean ratio at gaps -0.1, -0.3 and -0.5 beats that at their opposites",
            |setting| {
                let [under, over] = [1.0, -1.0]
                    .map(|sign| mean(&NEGATIVE_GAPS.map(|gap| wfss(setting, SMALL, sign * gap))));
                Evidence::new(format!("{under:.3}, against {over:.3}"), [is_below(under, over)])
            },
        ),
        Statement::new(
            "The model and the simulation both show that overrating a node can slow WFSS",
            figure_2_7,
            "no numbers",
        )
        .judge(
            "in each, some gap up to 1 costs over 1%, at shares of 1/32 and 1/2",
            |setting| {
                let worst = [SMALL, LARGE].map(|share| {
                    let predicted = POSITIVE_GAPS.map(|gap| {
                        let prediction = predict::wfss(TASKS, 32.0, 32.0 * share, gap);
                        prediction.map_or(f64::NAN, |it| it.total_s() / IDEAL)
                    });
                    let simulated =
                        greatest(&overrated(setting, share)) / wfss(setting, share, 0.0);
                    [greatest(&predicted), simulated]
                });
                let [model, simulated] = [0, 1].map(|at| list(&worst.map(|both| both[at]), 3));
                Evidence::new(
                    format!(
                        "slower by a factor of up to {model} (model) and {simulated} (simulation)"
                    ),
                    worst.as_flattened().iter().map(|&factor| is_below(1.0, factor)),
                )
            },
        ),
        Statement::new("The run time of WFSS tends to grow with the gap", figure_2_7, "a trend")
            .note("The curve is a sawtooth: it does not rise at every step.")
            .judge(
                "the mean ratio at gaps 0.1 to 0.5 beats that at 0.6 to 1, at shares of 1/32 \
                 and 1/2",
                |setting| {
                    let curves = [SMALL, LARGE].map(|share| overrated(setting, share));
                    let low = curves.map(|curve| mean(&curve[..5]));
                    let high = curves.map(|curve| mean(&curve[5..]));
                    let ours = format!("{}, against {}", list(&low, 3), list(&high, 3));
                    Evidence::new(ours, [0, 1].map(|at| is_below(low[at], high[at])))
                },
            ),
        Statement::new(
            "The gap hurts most when the overrated node is small",
            figure_2_7,
            "no numbers",
        )
        .judge(
            "the mean ratio at gaps 0.1 to 1 is lower at a share of 1/2 than of 1/32",
            |setting| {
                let [small, large] = [SMALL, LARGE].map(|share| mean(&overrated(setting, share)));
                Evidence::new(format!("{large:.3}, against {small:.3}"), [is_below(large, small)])
            },
        ),
    ]
}

fn consuming_rate(lab: &Lab) -> Vec<Claim> {
    vec![
        Statement::new(
            "A cluster shows its true rate when chunks are multiples of its number of nodes",
            "section 3.2.1, figure 3.1",
            "64 nodes",
        )
        .judge(
            "over 97% of the true rate at multiples of 64, and less halfway between",
            |_| {
                let reports = lab.points(&chunk_rounds());
                let busy = reports.iter().map(|it| Measurement::new(&it.results[0], "utilization"));
                let busy: Vec<_> = busy.map(|it| it.mean()).collect();
                Evidence::new(
                    format!("{} of it, with chunks of 32, 64, ... 256", list(&busy, 2)),
                    busy.iter().enumerate().map(|(step, &busy)| (busy > 0.97) == (step % 2 == 1)),
                )
            },
        ),
        Statement::new(
            "Under CRSS, each worker's chunks grow and then shrink",
            "sections 4.1 and 4.2.3, figure 4.2",
            "four workers of speeds 1, 2, 2 and 4",
        )
        .judge("each worker's chunks rise to one peak, and then only fall", |setting| {
            let set = [format!("policies=[{}]", Crss.entry(setting))];
            let trace = Lab::scenario("chunk-sizes", &set).trace(0).expect("it has one policy");
            let workers = &trace.charts[0].series;
            let fastest = &workers.last().expect("there are four workers").y;
            Evidence::new(
                format!("the fastest gets {}, ...", list(&fastest[..fastest.len().min(10)], 0)),
                workers.iter().map(|worker| has_one_peak(&worker.y)),
            )
        }),
    ]
}

fn has_one_peak(sizes: &[f64]) -> bool {
    let peak = sizes.iter().position(|&size| size == greatest(sizes)).unwrap_or(0);
    let rises = peak > 0 && sizes[..=peak].is_sorted();
    rises && sizes.last() < sizes.get(peak) && sizes[peak..].is_sorted_by(|a, b| a >= b)
}

fn implicit_against_explicit(lab: &Lab) -> Vec<Claim> {
    let all_three = |setting: &Setting, gap| {
        let ratios = [Crss, Wfss, Awfss].map(|it| Node::new(SMALL, gap).ratio(lab, setting, it));
        (format!("{:.3}, against {}", ratios[0], list(&ratios[1..], 3)), ratios)
    };
    let figure_5_2 = "section 5.1, figures 5.2 and 5.3";
    let figure_5_5 = "section 5.2.2, figure 5.5";
    vec![
        Statement::new("The model predicts the run time of CRSS", figure_5_2, "\"accurately\"")
            .judge(
                "within the tolerance, where the master has 1/32 and 1/2 of all speed",
                |setting| {
                    let simulated = [SMALL, LARGE].map(|share| {
                        Node { share, gap: 0.0, is_master: true }.ratio(lab, setting, Crss)
                    });
                    let (stages, latency) = (setting.get(&STAGES), 0.001 / setting.get(&TASK_TIME));
                    let predicted = [SMALL, LARGE].map(|share| {
                        let prediction =
                            predict::crss(TASKS, 32.0, 32.0 * share, NODES, stages, latency);
                        prediction.map_or(f64::NAN, |it| it.total_s() / IDEAL)
                    });
                    Evidence::new(
                        format!(
                            "predicted {}, simulated {}",
                            list(&predicted, 3),
                            list(&simulated, 3)
                        ),
                        [0, 1]
                            .map(|at| near(predicted[at], simulated[at], setting.get(&TOLERANCE))),
                    )
                },
            ),
        Statement::new("The gap does not affect CRSS", figure_5_2, "a flat curve")
            .note("This is so by design: CRSS never reads the believed speeds.")
            .judge("the same ratio at gaps 0, 0.3 and 1, at shares of 1/32 and 1/2", |setting| {
                let [small, large] = [SMALL, LARGE].map(|share| {
                    [0.0, 0.3, 1.0].map(|gap| Node::new(share, gap).ratio(lab, setting, Crss))
                });
                Evidence::new(
                    format!("{} and {}", span(&small, 3), span(&large, 3)),
                    [small, large].map(|ratios| least(&ratios) == greatest(&ratios)),
                )
            }),
        Statement::new(
            "With accurate speeds, CRSS matches WFSS and AWFSS",
            figure_5_5,
            "\"comparable\"",
        )
        .judge("at gap 0, CRSS is slower than each by at most the tolerance", |setting| {
            let (ours, [crss, others @ ..]) = all_three(setting, 0.0);
            Evidence::new(ours, others.map(|it| crss <= (1.0 + setting.get(&TOLERANCE)) * it))
        }),
        Statement::new(
            "With a large gap, CRSS beats WFSS and AWFSS",
            figure_5_5,
            "\"much better\"",
        )
        .judge("each is slower than CRSS by more than the margin", |setting| {
            let (ours, [crss, others @ ..]) = all_three(setting, setting.get(&LARGE_GAP));
            Evidence::new(ours, others.map(|it| it > (1.0 + setting.get(&MARGIN)) * crss))
        }),
        Statement::new(
            "WFSS beats CRSS when the overrated node has most of the speed",
            "section 5.2.2, figure 5.6",
            "no numbers",
        )
        .judge("WFSS has the lower ratio, at gap 0.3", |setting| {
            let (share, is_master) = (setting.get(&DOMINANT_SHARE), setting.get(&MASTER));
            let node = Node { share, gap: 0.3, is_master };
            let [wfss, crss] = [Wfss, Crss].map(|policy| node.ratio(lab, setting, policy));
            Evidence::new(format!("{wfss:.3}, against {crss:.3}"), [is_below(wfss, crss)])
        }),
    ]
}
