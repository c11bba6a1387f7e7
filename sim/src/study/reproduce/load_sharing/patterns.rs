//! Section 6.4: few tasks, and tasks of unequal length.

use super::Policy::{self, Awfss, Crss, CrssSw};
use super::grid::{Grid, Layout, Pattern, TINY_SPEED, by_speed, versus};
use super::ratio_figure;
use crate::study::reproduce::choice::{Choice, MARGIN, Setting, TOLERANCE};
use crate::study::reproduce::judge::{Evidence, Statement};
use crate::study::reproduce::measurement::{Measurement, beats, means};
use crate::study::reproduce::numbers::{greatest, least, list, near, span};
use crate::study::reproduce::{Claim, Figure, Lab};

const FEW_TASKS: Choice<u32> =
    Choice::range("tasks", &[("512", 512), ("256", 256), ("1024", 1024), ("2048", 2048)]);

pub(super) fn figures() -> Vec<Figure> {
    let counts = [512, 1024, 2048, 4096, 8192, 16384];
    let few_tasks = ratio_figure("6.15", "The number of tasks", "few-tasks");
    let by_pattern = |name, gap: f64| {
        ratio_figure(name, &format!("Four equal clusters, with a gap of {gap}"), "equal-clusters")
            .set(format!("gaps.d={gap}"))
            .against("pattern", Pattern::ALL, |pattern| pattern.overrides())
    };
    let mut figures = vec![
        few_tasks.against("tasks", counts, |tasks| vec![format!("workload.tasks={tasks}")]),
        by_pattern("6.16", 0.0),
        by_pattern("6.17", 0.3),
    ];
    for (number, pattern) in ["6.18", "6.19", "6.20", "6.21"].into_iter().zip(Pattern::ALL) {
        figures.extend(Layout::BOTH.map(|layout| by_speed(number, pattern, layout)));
    }
    figures
}

pub(super) fn few_tasks(lab: &Lab) -> Vec<Claim> {
    let against_awfss = |setting: &Setting, policy| {
        let grid = Grid { tasks: setting.get(&FEW_TASKS), ..Grid::TABLE };
        [policy, Awfss].map(|policy| grid.ratio(lab, setting, policy))
    };
    let source = "section 6.4.1.1, figure 6.15";
    vec![
        Statement::new("With few tasks, CRSS does badly", source, "\"very bad\"").judge(
            "it is slower than AWFSS by more than the margin",
            |setting| {
                let ratios = against_awfss(setting, Crss);
                Evidence::new(
                    versus(&ratios),
                    [ratios[0].exceeds(&ratios[1], setting.get(&MARGIN))],
                )
            },
        ),
        Statement::new("With few tasks, CRSS-SW matches AWFSS", source, "\"comparable\"")
            .note(
                "Our probes double from one task, as in section 6.2.1, which takes much of so \
                 short a run. That may be at fault.",
            )
            .judge("it is slower by at most the tolerance", |setting| {
                let ratios = against_awfss(setting, CrssSw);
                let matches = ratios[0].matches(&ratios[1], setting.get(&TOLERANCE));
                Evidence::new(versus(&ratios), [matches])
            }),
    ]
}

pub(super) fn equal_clusters(lab: &Lab) -> Vec<Claim> {
    let ratio = |setting: &Setting, gap, pattern, policy| {
        Grid { gap, pattern, ..Grid::EQUAL }.ratio(lab, setting, policy)
    };
    let both = |setting: &Setting, gap, patterns: &[Pattern]| {
        let ratios: [Vec<_>; 2] = [CrssSw, Awfss]
            .map(|policy| patterns.iter().map(|&it| ratio(setting, gap, it, policy)).collect());
        let [warping, awfss] = ratios.each_ref().map(|ratios| list(&means(ratios, 1.0), 3));
        (format!("{warping}, against {awfss}"), ratios)
    };
    let figure_6_16 = "section 6.4.1.2, figure 6.16";
    vec![
        Statement::new(
            "On equal clusters with no gap, CRSS-SW matches AWFSS",
            figure_6_16,
            "\"comparable\"",
        )
        .judge(
            "it is slower by at most the tolerance, on uniform and on random work",
            |setting| {
                let (ours, [warping, awfss]) =
                    both(setting, 0.0, &[Pattern::Uniform, Pattern::Random]);
                let tolerance = setting.get(&TOLERANCE);
                Evidence::new(ours, [0, 1].map(|at| warping[at].matches(&awfss[at], tolerance)))
            },
        ),
        Statement::new(
            "On equal clusters with no gap, CRSS-SW beats AWFSS on increasing work",
            figure_6_16,
            "no numbers",
        )
        .judge("CRSS-SW has the lower ratio", |setting| {
            let (ours, [warping, awfss]) = both(setting, 0.0, &[Pattern::Increasing]);
            Evidence::new(ours, beats(&warping, &awfss))
        }),
        Statement::new(
            "On equal clusters with no gap, AWFSS is best on decreasing work",
            figure_6_16,
            "no numbers",
        )
        .note(
            "We hand out tasks in order, so under AWFSS one cluster starts with all the \
             longest. That may be at fault.",
        )
        .judge(
            "its ratio is below those of CRSS and CRSS-SW, by however little",
            |setting| {
                let ratios =
                    [Awfss, Crss, CrssSw].map(|it| ratio(setting, 0.0, Pattern::Decreasing, it));
                let is_best = ratios[0].mean() < least(&means(&ratios[1..], 1.0));
                Evidence::new(versus(&ratios), [is_best])
            },
        ),
        Statement::new(
            "On equal clusters with a gap of 0.3, CRSS-SW beats AWFSS on most patterns",
            "section 6.4.1.2, figure 6.17",
            "\"in most cases\"",
        )
        .judge(
            "on three or more of uniform, increasing, decreasing and random work",
            |setting| {
                let (ours, [warping, awfss]) = both(setting, 0.3, &Pattern::ALL);
                Evidence::new(
                    ours,
                    [beats(&warping, &awfss).iter().filter(|&&wins| wins).count() >= 3],
                )
            },
        ),
    ]
}

pub(super) fn unequal_clusters(lab: &Lab) -> Vec<Claim> {
    let tiny = |setting: &Setting, pattern, policy| {
        Grid { speed: setting.get(&TINY_SPEED), pattern, ..Grid::TABLE }.ratio(lab, setting, policy)
    };
    let tiny_and_equal = |setting: &Setting, pattern, policy: Policy| {
        let equal = Grid { pattern, ..Grid::EQUAL }.ratio(lab, setting, policy);
        [tiny(setting, pattern, policy), equal]
    };
    let spans = |curve: &[Measurement]| span(&means(curve, 1.0), 2);
    let figure_6_20 = "section 6.4.1.3, figure 6.20";
    let figure_6_21 = "section 6.4.1.3, figure 6.21";
    vec![
        Statement::new(
            "On uniform work, CRSS-SW beats AWFSS and CRSS at each share",
            "section 6.4.1.3, figure 6.18",
            "\"slightly better\"",
        )
        .judge(
            "it is lowest, by however little, at five shares from 1/64 to 1/4",
            |setting| {
                let curves = [CrssSw, Awfss, Crss].map(|it| Grid::TABLE.curve(lab, setting, it));
                let [warping, awfss, crss] = curves.each_ref().map(|curve| means(curve, 1.0));
                Evidence::new(
                    format!(
                        "{}, against {} and {}",
                        span(&warping, 2),
                        span(&awfss, 2),
                        span(&crss, 2)
                    ),
                    (0..warping.len()).map(|at| warping[at] < awfss[at] && warping[at] < crss[at]),
                )
            },
        ),
        Statement::new(
            "On increasing work, a wrong estimate can slow AWFSS badly",
            "section 6.4.1.3, figure 6.19",
            "\"severely\"",
        )
        .note("Most of this passage is illegible in our copy.")
        .judge(
            "gap 0.3 is slower than gap 0 by more than the margin, at some share from 1/64 to 1/4",
            |setting| {
                let [misled, informed] = [0.3, 0.0].map(|gap| {
                    Grid { gap, pattern: Pattern::Increasing, ..Grid::TABLE }
                        .curve(lab, setting, Awfss)
                });
                let margin = setting.get(&MARGIN);
                Evidence::new(
                    format!("{}, against {}", spans(&misled), spans(&informed)),
                    [misled.iter().zip(&informed).any(|(misled, it)| misled.exceeds(it, margin))],
                )
            },
        ),
        Statement::new(
            "On decreasing work, heterogeneity does not affect CRSS-SW",
            figure_6_20,
            "a flat curve",
        )
        .judge(
            "its ratios at five shares from 1/64 to 1/4 are within the tolerance",
            |setting| {
                let grid = Grid { pattern: Pattern::Decreasing, ..Grid::TABLE };
                let ratios = means(&grid.curve(lab, setting, CrssSw), 1.0);
                let is_flat = near(greatest(&ratios), least(&ratios), setting.get(&TOLERANCE));
                Evidence::new(span(&ratios, 2), [is_flat])
            },
        ),
        Statement::new(
            "On decreasing work, heterogeneity slows CRSS",
            figure_6_20,
            "\"much worse\"",
        )
        .judge(
            "a weak cluster is slower than equal clusters by more than the margin",
            |setting| {
                let ratios = tiny_and_equal(setting, Pattern::Decreasing, Crss);
                Evidence::new(
                    versus(&ratios),
                    [ratios[0].exceeds(&ratios[1], setting.get(&MARGIN))],
                )
            },
        ),
        Statement::new("On random work, heterogeneity slows AWFSS", figure_6_21, "no numbers")
            .judge("its ratio is higher with a weak cluster than on equal clusters", |setting| {
                let ratios = tiny_and_equal(setting, Pattern::Random, Awfss);
                Evidence::new(versus(&ratios), [ratios[1].beats(&ratios[0])])
            }),
        Statement::new(
            "On random work, CRSS and CRSS-SW converge when the heterogeneity is high",
            figure_6_21,
            "no numbers",
        )
        .judge("their ratios are within the tolerance", |setting| {
            let ratios = [Crss, CrssSw].map(|policy| tiny(setting, Pattern::Random, policy));
            let is_close = near(ratios[0].mean(), ratios[1].mean(), setting.get(&TOLERANCE));
            Evidence::new(versus(&ratios), [is_close])
        }),
    ]
}
