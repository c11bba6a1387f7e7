//! The paper on replication. It gives almost no parameters, so those of the presets are ours.

use super::choice::{Choice, Setting, TOLERANCE};
use super::judge::{Evidence, Statement};
use super::measurement::{Measurement, means};
use super::numbers::{greatest, list, near};
use super::{Claim, Figure, Lab, Section};
use crate::{Report, Series};

/// A gain is significant if it saves this fraction of the time, and little if it saves less.
const SIGNIFICANT: f64 = 0.25;

/// Whether a saving is a fraction of the time with no redundancy, as on a plot of all the curves.
const YARDSTICK: Choice<bool> = Choice::readings(
    "measure of gain",
    &[("gains relative to no spares", true), ("gains relative to the last step", false)],
);
/// Section 5.1 has exponential run times. Section 3, which sets them for figures 4 and 5, is lost.
const RUN_TIMES: Choice<&str> = Choice::readings(
    "run times",
    &[("fixed run times", "fixed"), ("exponential run times", "exponential")],
);
const OUTAGES: Choice<&str> =
    Choice::range("MTBF", &[("200 s", "200s"), ("50 s", "50s"), ("1000 s", "1000s")]);
const FREQUENT: Choice<&str> =
    Choice::range("MTBF", &[("50 s", "50s"), ("20 s", "20s"), ("100 s", "100s")]);
const RARE: Choice<&str> = Choice::range("MTBF", &[("1000 s", "1000s"), ("10000 s", "10000s")]);
const CHEAP_MOVE: Choice<&str> = Choice::range("cost of a move", &[("2 s", "2s"), ("10 s", "10s")]);
const COSTLY_MOVE: Choice<&str> =
    Choice::range("cost of a move", &[("50 s", "50s"), ("20 s", "20s")]);
const COPIES: Choice<u32> = Choice::range("copies", &[("4", 4), ("2", 2), ("8", 8)]);
const POOL_SPEEDS: Choice<&str> =
    Choice::range("node speeds", &[("equal", "1"), ("0.5 to 1.5", "{ min = 0.5, max = 1.5 }")]);

fn mtbf(time: &str) -> String {
    format!("platform.failures.0.mtbf={time}")
}

fn copies() -> Figure {
    Figure::new("3", "Model and simulation for 1, 4 and 20 copies", "replication")
}

fn subtasks() -> Figure {
    Figure::new("6", "Any 10 results of 10 to 50 subtasks", "n-out-of-m")
}

fn rescheduling(name: &str, title: &str, preset: &'static str) -> Figure {
    Figure::new(name, title, preset).plot("completion_s").against(
        "mean time between failures",
        ["50s", "200s", "1000s"],
        |time| vec![mtbf(time)],
    )
}

fn alike() -> Figure {
    rescheduling("4", "Copies or rescheduling, on similar nodes", "reschedule-lab")
}

fn unequal() -> Figure {
    rescheduling("5", "Copies or rescheduling, on very unequal nodes", "reschedule-wide")
}

pub(super) fn figures() -> Vec<Figure> {
    vec![copies(), alike(), unequal(), subtasks()]
}

/// The simulated and the predicted curve of each policy.
fn pairs(report: &Report) -> impl Iterator<Item = &[Series; 2]> {
    report.charts[0].series.as_chunks().0.iter()
}

/// For each policy, the time by which 90% of its runs were done.
fn ninety_percent_times(report: &Report) -> Vec<f64> {
    let percentile = |result| {
        let mut times = Measurement::new(result, "completion_s").runs();
        times.sort_by(f64::total_cmp);
        times[(times.len() * 9).div_ceil(10) - 1]
    };
    report.results.iter().map(percentile).collect()
}

pub(super) const SECTIONS: &[Section] = &[replicas, against_rescheduling, n_out_of_m];

/// Whether each simulated curve stays within sampling noise of its prediction.
fn agreement(report: &Report) -> Evidence {
    let gap = |[simulated, predicted]: &[Series; 2]| {
        let gaps = simulated.y.iter().zip(&predicted.y).map(|(a, b)| (a - b).abs());
        greatest(&gaps.collect::<Vec<_>>())
    };
    let gaps: Vec<_> = pairs(report).map(gap).collect();
    // By the Dvoretzky-Kiefer-Wolfowitz inequality, chance exceeds this once in 1,000 times.
    let band = libm::sqrt(libm::log(2000.0) / (2.0 * report.results[0].runs as f64));
    let ours = format!("they differ by at most {}, where chance allows {band:.3}", list(&gaps, 3));
    Evidence::new(ours, gaps.iter().map(|&gap| gap <= band))
}

/// Whether going from the `proper` count to the `excess` saves little time. The arguments are the
/// 90% times of those two counts and of no redundancy.
fn saves_little(setting: &Setting, [plain, proper, excess]: [f64; 3]) -> Evidence {
    let yardstick = if setting.get(&YARDSTICK) { plain } else { proper };
    let saving = (proper - excess) / yardstick;
    Evidence::new(format!("saves {:.0}%", 100.0 * saving), [saving < SIGNIFICANT])
}

fn replicas(lab: &Lab) -> Vec<Claim> {
    let report = |setting: &Setting| lab.run("replication", &[mtbf(setting.get(&OUTAGES))]);
    let times = |setting: &Setting| {
        let times = ninety_percent_times(&report(setting));
        [times[0], times[1], times[2]]
    };
    let source = "section 4.1, figure 3";
    vec![
        Statement::new("The model of replicas agrees with simulation", source, "\"quite well\"")
            .note("Our copy lacks section 3, so this tests the model as we rebuilt it.")
            .judge(
                "the curves for 1, 4 and 20 copies are within chance of their predictions",
                |setting| agreement(&report(setting)),
            ),
        Statement::new(
            "Four copies are 90% done in under a third of the time of one",
            source,
            "under 200 steps, against 600",
        )
        .judge("the 90% time of four copies is under a third of that of one", |setting| {
            let [one, four, _] = times(setting);
            Evidence::new(format!("{four:.0} s, against {one:.0} s"), [four < one / 3.0])
        }),
        Statement::new("Going from 4 copies to 20 gains little", source, "no significant gain")
            .judge("it shortens the 90% time by under a quarter", |setting| {
                saves_little(setting, times(setting))
            }),
    ]
}

fn n_out_of_m(lab: &Lab) -> Vec<Claim> {
    let report = |setting: &Setting| {
        lab.run("n-out-of-m", &[format!("platform.clusters.0.speed={}", setting.get(&POOL_SPEEDS))])
    };
    // With 10, 20 and 50 subtasks.
    let times = |setting: &Setting| {
        let times = ninety_percent_times(&report(setting));
        [times[0], times[2], times[4]]
    };
    let source = "section 5.2, figure 6";
    vec![
        Statement::new("The model of N out of M agrees with simulation", source, "\"quite well\"")
            .judge(
                "the curves for 10 to 50 subtasks are within chance of their predictions",
                |setting| agreement(&report(setting)),
            ),
        Statement::new(
            "For 10 results, starting 20 subtasks is much faster than 10",
            source,
            "a significant gain",
        )
        .judge("it shortens the 90% time by a quarter or more", |setting| {
            let [ten, twenty, _] = times(setting);
            let ours = format!("{twenty:.2} s, against {ten:.2} s");
            Evidence::new(ours, [1.0 - twenty / ten >= SIGNIFICANT])
        }),
        Statement::new(
            "Starting many more than 20 subtasks gains little",
            source,
            "no significant gain",
        )
        .judge("going from 20 to 50 shortens the 90% time by under a quarter", |setting| {
            saves_little(setting, times(setting))
        }),
    ]
}

fn against_rescheduling(lab: &Lab) -> Vec<Claim> {
    let time = |setting: &Setting, preset, outages: &Choice<&str>, policy: String| {
        let pattern = format!("workload.pattern={}", setting.get(&RUN_TIMES));
        lab.measure(preset, &[mtbf(setting.get(outages)), pattern], &policy, "completion_s")
    };
    let moving = |penalty| format!("{{ name = 'reschedule', penalty = '{penalty}' }}");
    let copying = |copies| format!("{{ name = 'replicas', copies = {copies} }}");
    let on_similar_nodes = |setting: &Setting, outages| {
        [moving(setting.get(&CHEAP_MOVE)), copying(setting.get(&COPIES))]
            .map(|policy| time(setting, "reschedule-lab", outages, policy))
    };
    let both = |moved: &Measurement, copied: &[Measurement]| {
        format!(
            "rescheduling {:.0} s, replication {} s",
            moved.mean(),
            list(&means(copied, 1.0), 0)
        )
    };
    let figure_4 = "section 4.2, figure 4";
    vec![
        Statement::new(
            "On similar nodes that are often down, rescheduling beats replication",
            figure_4,
            "no numbers",
        )
        .judge("rescheduling has the lower mean time", |setting| {
            let times = on_similar_nodes(setting, &FREQUENT);
            Evidence::new(both(&times[0], &times[1..]), [times[0].beats(&times[1])])
        }),
        Statement::new(
            "On similar nodes that are seldom down, rescheduling and replication are alike",
            figure_4,
            "\"similar\"",
        )
        .judge("their mean times are within the tolerance", |setting| {
            let times = on_similar_nodes(setting, &RARE);
            let is_alike = near(times[0].mean(), times[1].mean(), setting.get(&TOLERANCE));
            Evidence::new(both(&times[0], &times[1..]), [is_alike])
        }),
        Statement::new(
            "On very unequal nodes with costly moves, a suitable number of copies beats \
             rescheduling",
            "section 4.2, figure 5",
            "no numbers",
        )
        .judge("2, 4 or 8 copies have the lower mean time", |setting| {
            let time = |policy| time(setting, "reschedule-wide", &OUTAGES, policy);
            let (moved, copied) =
                (time(moving(setting.get(&COSTLY_MOVE))), [2, 4, 8].map(copying).map(time));
            Evidence::new(both(&moved, &copied), [copied.iter().any(|it| it.beats(&moved))])
        }),
    ]
}
