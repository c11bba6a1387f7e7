//! Section 5.2.1: one master, a hierarchy, or diffusion among neighbours.

use super::Policy::{Crss, Wfss};
use super::ratio_figure;
use crate::study::reproduce::choice::{Choice, MARGIN, Setting, TOLERANCE};
use crate::study::reproduce::judge::{Evidence, Statement};
use crate::study::reproduce::measurement::{Measurement, means};
use crate::study::reproduce::numbers::list;
use crate::study::reproduce::{Claim, Figure, Lab};

const PRESET: &str = "dispatch-structures";
const SOURCE: &str = "section 5.2.1, figure 5.4";
const NODES: [u32; 4] = [64, 128, 256, 512];

const CENTRAL: &str = "{ name = 'css', chunk = 8, mode = 'central' }";
const GROUPS: &str = "{ name = 'css', chunk = 8 }";

/// The master's time for one request. The paper speaks of congestion there, so it is not 0.
const SERVICE_TIME: Choice<&str> = Choice::range(
    "service time",
    &[("1 ms", "1ms"), ("0.1 ms", "0.1ms"), ("2 ms", "2ms"), ("5 ms", "5ms"), ("10 ms", "10ms")],
);

/// Half of the nodes are twice as fast, but the paper does not say which half.
const ALTERNATING: Choice<bool> =
    Choice::range("order of speeds", &[("blocks", false), ("alternating", true)]);

fn nodes(count: u32) -> String {
    format!("platform.clusters.0.nodes={count}")
}

fn service_time(time: &str) -> String {
    format!("dispatch.service_time={time}")
}

pub(super) fn figures() -> Vec<Figure> {
    vec![
        ratio_figure("5.4", "Central, hierarchical and among neighbours", PRESET)
            .set(service_time(Setting::default().get(&SERVICE_TIME)))
            .against("nodes", NODES, |&count| vec![nodes(count)]),
        ratio_figure("5.4-congestion", "The same on 512 nodes, as requests cost more", PRESET)
            .set(nodes(512))
            .against("service time", ["0.1ms", "1ms", "2ms", "5ms", "10ms"], |time| {
                vec![service_time(time)]
            }),
    ]
}

fn ratio(lab: &Lab, setting: &Setting, policy: &str, count: u32) -> Measurement {
    let mut set = vec![nodes(count), service_time(setting.get(&SERVICE_TIME))];
    set.extend(setting.get(&ALTERNATING).then(|| "platform.clusters.0.speed.repeat=[1, 2]".into()));
    lab.measure(PRESET, &set, policy, "ratio")
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    let curves = |setting: &Setting, policies: [&str; 2]| {
        let curves = policies.map(|policy| NODES.map(|count| ratio(lab, setting, policy, count)));
        let [first, second] = curves.each_ref().map(|curve| list(&means(curve, 1.0), 3));
        (format!("{first}, against {second}"), curves)
    };
    vec![
        Statement::new(
            "Central dispatch beats diffusion among neighbours",
            SOURCE,
            "\"much better\"",
        )
        .note(
            "The paper gives three numbers for diffusion. The ring and the rule for \
             moving tasks are ours.",
        )
        .judge(
            "diffusion is slower by more than the margin, on 64, 128, 256 and 512 nodes",
            |setting| {
                let (ours, [central, lm]) = curves(setting, [CENTRAL, "'lm'"]);
                let margin = setting.get(&MARGIN);
                Evidence::new(ours, lm.iter().zip(&central).map(|(lm, it)| lm.exceeds(it, margin)))
            },
        ),
        Statement::new(
            "Hierarchies beat central dispatch, whose master is congested",
            SOURCE,
            "no numbers",
        )
        .note(
            "CSS and WFSS in groups win first, as requests cost more. Our CRSS in groups \
             is slower than both.",
        )
        .judge(
            "on 512 nodes, each of CSS, WFSS and CRSS in groups beats central CSS",
            |setting| {
                let central = ratio(lab, setting, CENTRAL, 512);
                let grouped = [GROUPS, &Wfss.entry(setting), &Crss.entry(setting)]
                    .map(|policy| ratio(lab, setting, policy, 512));
                let [css, wfss, crss] = grouped.each_ref().map(Measurement::mean);
                Evidence::new(
                    format!(
                        "CSS {css:.3}, WFSS {wfss:.3}, CRSS {crss:.3}, against {:.3}",
                        central.mean()
                    ),
                    grouped.iter().map(|it| it.beats(&central)),
                )
            },
        ),
        Statement::new(
            "In a hierarchy, CRSS matches WFSS with exact speeds",
            SOURCE,
            "\"as good as\"",
        )
        .note(
            "Our CRSS is rebuilt from the prose, and starts afresh on each chunk that a \
             group gets. It may be at fault.",
        )
        .judge(
            "CRSS is slower by at most the tolerance, on 64, 128, 256 and 512 nodes",
            |setting| {
                let (ours, [crss, wfss]) =
                    curves(setting, [&Crss.entry(setting), &Wfss.entry(setting)]);
                let tolerance = setting.get(&TOLERANCE);
                Evidence::new(
                    ours,
                    crss.iter().zip(&wfss).map(|(it, wfss)| it.matches(wfss, tolerance)),
                )
            },
        ),
    ]
}
