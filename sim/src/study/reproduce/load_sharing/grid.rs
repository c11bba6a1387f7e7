//! The grid of chapter 6: four clusters, of which the last is weaker than the others and overrated.

use super::{Policy, ratio_figure, task_time};
use crate::study::reproduce::choice::{Choice, Setting};
use crate::study::reproduce::measurement::Measurement;
use crate::study::reproduce::{Figure, Lab};

const PRESET: &str = "load-sharing";

/// The weak cluster's speed, of 64 in all, in figures 6.14 and 6.18 to 6.21. At 16 all are equal.
pub(super) const SPEEDS: [f64; 5] = [1.0, 2.0, 4.0, 8.0, 16.0];
pub(super) const SPEED_AXIS: &str = "speed of the weak cluster, of 64 in all";

/// That speed, where the paper says only that the heterogeneity is high. Section 6.2 speaks of a
/// node that is a hundred times slower than the others, which is near the last value.
pub(super) const TINY_SPEED: Choice<f64> =
    Choice::range("share", &[("1/64", 1.0), ("1/32", 2.0), ("1/128", 0.5), ("1/256", 0.25)]);

const LAYOUT: Choice<Layout> = Choice::readings(
    "weak cluster",
    &[("slower nodes", Layout::Slow), ("fewer nodes", Layout::Small)],
);

/// How far the first and last tasks are from the mean. Figure 2.2, which showed it, is lost.
const RAMP: Choice<f64> =
    Choice::range("ramp", &[("0.5", 0.5), ("0.25", 0.25), ("0.75", 0.75), ("1", 1.0)]);

/// What makes the weak cluster weak.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Slow,
    Small,
}

impl Layout {
    pub(super) const BOTH: [Self; 2] = [Self::Slow, Self::Small];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Slow => "slow",
            Self::Small => "small",
        }
    }

    /// The overrides for 64 nodes of total speed 64, of which the last cluster has `weak`.
    pub(super) fn with_speed(self, weak: f64) -> Vec<String> {
        // Below a speed of 1, the small cluster is a single slow node.
        let weak_nodes = match self {
            Self::Slow => 16.0,
            Self::Small => weak.ceil(),
        };
        let other_nodes = 64.0 - weak_nodes;
        let other =
            |extra: f64| (((other_nodes + extra) / 3.0).floor(), (64.0 - weak) / other_nodes);
        let clusters = [other(2.0), other(1.0), other(0.0), (weak_nodes, weak / weak_nodes)];
        let keys = |(at, (nodes, speed))| {
            [format!("nodes={nodes}"), format!("speed={speed}")]
                .map(|key| format!("platform.clusters.{at}.{key}"))
        };
        clusters.into_iter().enumerate().flat_map(keys).collect()
    }
}

/// How task times change over the job.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pattern {
    Uniform,
    Increasing,
    Decreasing,
    Random,
}

impl Pattern {
    pub(super) const ALL: [Self; 4] =
        [Self::Uniform, Self::Increasing, Self::Decreasing, Self::Random];

    /// The paper takes the mean of 20 seeds, which differ only on random work.
    pub(super) fn overrides(self) -> Vec<String> {
        let runs = if self == Self::Random { 20 } else { 1 };
        vec![format!("workload.pattern={self}"), format!("runs={runs}")]
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Uniform => "uniform",
            Self::Increasing => "increasing",
            Self::Decreasing => "decreasing",
            Self::Random => "random",
        })
    }
}

/// One experiment of chapter 6.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// The weak cluster's speed, of 64 in all.
    pub(super) speed: f64,
    pub(super) gap: f64,
    pub(super) tasks: u32,
    pub(super) pattern: Pattern,
}

impl Grid {
    /// The values of table 6.1.
    pub(super) const TABLE: Self =
        Self { speed: 4.0, gap: 0.3, tasks: 16384, pattern: Pattern::Uniform };
    pub(super) const EQUAL: Self = Self { speed: 16.0, ..Self::TABLE };

    fn overrides(self, setting: &Setting) -> Vec<String> {
        let layout =
            if self.speed == Self::EQUAL.speed { Layout::Slow } else { setting.get(&LAYOUT) };
        let mut set = [layout.with_speed(self.speed), self.pattern.overrides()].concat();
        set.extend([format!("gaps.d={}", self.gap), format!("workload.tasks={}", self.tasks)]);
        set.push(task_time(setting));
        if matches!(self.pattern, Pattern::Increasing | Pattern::Decreasing) {
            set.push(format!("workload.ramp={}", setting.get(&RAMP)));
        }
        set
    }

    pub(super) fn ratio(self, lab: &Lab, setting: &Setting, policy: Policy) -> Measurement {
        lab.measure(PRESET, &self.overrides(setting), &policy.entry(setting), "ratio")
    }

    /// The ratio at each of [`SPEEDS`].
    pub(super) fn curve(self, lab: &Lab, setting: &Setting, policy: Policy) -> [Measurement; 5] {
        SPEEDS.map(|speed| Self { speed, ..self }.ratio(lab, setting, policy))
    }

    /// For each cluster, the weak one last, the time and the stage of each chunk that it got.
    pub(super) fn stages(self, setting: &Setting, policy: Policy) -> Vec<crate::Series> {
        let mut set = self.overrides(setting);
        set.push(format!("policies=[{}]", policy.entry(setting)));
        let mut trace = Lab::scenario(PRESET, &set).trace(0).expect("it has one policy");
        trace.charts.swap_remove(1).series
    }
}

/// The ratio of each policy against the weak cluster's speed.
pub(super) fn by_speed(number: &str, pattern: Pattern, layout: Layout) -> Figure {
    let title = format!("A {} cluster, on {pattern} work", layout.name());
    let figure = ratio_figure(&format!("{number}-{}", layout.name()), &title, PRESET);
    let figure = pattern.overrides().into_iter().fold(figure, Figure::set);
    figure.against(SPEED_AXIS, SPEEDS, |&speed| layout.with_speed(speed))
}

/// The first mean against the others, such as "1.087, against 1.098".
pub(super) fn versus(ratios: &[Measurement]) -> String {
    let others: Vec<_> = ratios[1..].iter().map(|it| format!("{:.3}", it.mean())).collect();
    format!("{:.3}, against {}", ratios[0].mean(), others.join(" and "))
}
