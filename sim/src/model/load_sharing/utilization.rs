//! The chart of how busy each cluster was.

use std::collections::BTreeMap;

use crate::base::trace::{Activity, Trace};
use crate::{Chart, Style};

const STEPS: usize = 100;

/// The part of each group's lanes that computed, in each of [`STEPS`] equal stretches of the run.
pub(super) fn chart(trace: &Trace) -> Chart {
    let (mut names, mut numbers, mut lanes) = (vec![], BTreeMap::new(), vec![]);
    let mut number = |name| {
        let number = *numbers.entry(name).or_insert(names.len());
        if number == names.len() {
            names.push(name);
            lanes.push(0.0);
        }
        lanes[number] += 1.0;
        number
    };
    let groups: Vec<_> = trace.lanes.iter().map(|lane| number(lane.group.as_str())).collect();
    let (step_s, mut busy) = (trace.end_s() / STEPS as f64, vec![[0.0; STEPS]; names.len()]);
    let mut chart = Chart::new("Utilization", ["time (s)", "part of cores"], Style::Steps, names);
    if step_s == 0.0 || trace.dropped_spans > 0 {
        return chart;
    }
    let computing = [Activity::Compute, Activity::Cancelled, Activity::Lost];
    for span in trace.spans().filter(|span| computing.contains(&span.activity)) {
        let (from, to) = (span.start_s / step_s, span.end_s / step_s);
        let steps = busy[groups[span.lane as usize]].iter_mut().enumerate();
        for (step, busy) in steps.take(to.ceil() as usize).skip(from as usize) {
            *busy += to.min(step as f64 + 1.0) - from.max(step as f64);
        }
    }
    for (group, busy) in busy.iter().enumerate() {
        for step in 0..=STEPS {
            chart.push(group, step as f64 * step_s, busy[step.min(STEPS - 1)] / lanes[group]);
        }
    }
    chart
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_of_two_cores_stops_within_a_step() {
        let mut trace = Trace::default();
        for (lane, end_s) in [(0, 100.0), (1, 40.5)] {
            trace.add_lane("a", format!("a-{lane}"));
            trace.add_span(lane, 0.0..end_s, Activity::Compute, "", &[]);
        }
        trace.add_span(1, 41.0..50.0, Activity::Transfer, "", &[]);
        assert_eq!(chart(&trace).series[0].y[39..42], [1.0, 0.75, 0.5]);
    }
}
