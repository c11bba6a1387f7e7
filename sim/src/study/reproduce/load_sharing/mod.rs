//! The dissertation on load sharing. Its plots are lost, so the claims are those of its prose.

mod clusters;
mod grid;
mod one_cluster;
mod patterns;
mod structures;

use super::choice::{Choice, Setting};
use super::{Figure, Section};

/// The dissertation's one example has six increasing stages.
const STAGES: Choice<u32> = Choice::range("increasing stages", &[("6", 6), ("3", 3), ("12", 12)]);

/// How much a rate may grow and still end the probing of CRSS-SW. Section 6.2.1 says 25%, and
/// section 6.3.1.1 says not at all.
const STABLE_GROWTH: Choice<f64> =
    Choice::range("growth of a stable rate", &[("25%", 0.25), ("0", 0.0)]);

/// The network is given, so this sets how much latency and transfers weigh.
const TASK_TIME: Choice<f64> =
    Choice::range("task time", &[("1 s", 1.0), ("0.1 s", 0.1), ("10 s", 10.0)]);

#[derive(Clone, Copy)]
enum Policy {
    Wfss,
    Awfss,
    Crss,
    HeteroCrss,
    CrssSw,
}

impl Policy {
    /// Its entry in a scenario's `policies`.
    fn entry(self, setting: &Setting) -> String {
        match self {
            Self::Wfss => "'wfss'".into(),
            Self::Awfss => "'awfss'".into(),
            Self::Crss => format!("{{ name = 'crss', stages = {} }}", setting.get(&STAGES)),
            Self::HeteroCrss => "'hetero-crss'".into(),
            Self::CrssSw => {
                let (stages, growth) = (setting.get(&STAGES), setting.get(&STABLE_GROWTH));
                format!("{{ name = 'crss-sw', stages = {stages}, tolerance = {growth} }}")
            }
        }
    }
}

pub(super) fn figures() -> Vec<Figure> {
    [one_cluster::figures(), structures::figures(), clusters::figures(), patterns::figures()]
        .concat()
}

pub(super) const SECTIONS: &[Section] = &[
    one_cluster::claims,
    structures::claims,
    clusters::claims,
    patterns::few_tasks,
    patterns::equal_clusters,
    patterns::unequal_clusters,
];

fn ratio_figure(name: &str, title: &str, preset: &'static str) -> Figure {
    Figure::new(name, title, preset).plot("ratio")
}

fn task_time(setting: &Setting) -> String {
    format!("workload.mean_work={}", setting.get(&TASK_TIME))
}
