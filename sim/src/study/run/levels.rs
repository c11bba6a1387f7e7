//! Tasks, cores and memory over the time of a recorded run.

use super::peak::sure_end_s;
use super::{Job, Run};
use crate::base::formats::log::Entry;
use crate::{Chart, Series, Style};

/// A series with more steps is cut into this many stretches, and each shows its peak.
const MOST_STEPS: usize = 2000;
/// A dip this brief is one task ending as the next starts, and is not drawn.
const HANDOVER_S: f64 = 0.003;

impl Run {
    /// A chart for each quantity that the log shows.
    pub(super) fn charts(&self) -> Vec<Chart> {
        let gigabyte = self.log.kilo() * self.log.kilo() * self.log.kilo();
        let held = |name, amount: &dyn Fn(&Entry) -> Option<f64>| {
            let of_job = |job: &Job| {
                Some((job.start_s, sure_end_s(job), amount(&self.log.entries[job.first()])?))
            };
            level(name, self.jobs.iter().filter_map(of_job))
        };
        let waits = self.jobs.iter().map(|job| (job.begin_s(), job.start_s, 1.0));
        let quantities = [
            ("Tasks", "tasks", [held("running", &|_| Some(1.0)), level("waiting", waits)]),
            (
                "Cores",
                "cores",
                [
                    held("asked for", &|entry| entry.cores.map(f64::from)),
                    held("used, at each task's mean", &|entry| entry.used_cores),
                ],
            ),
            (
                "Memory",
                "memory in GB",
                [
                    held("asked for", &|entry| Some(entry.memory_bytes? / gigabyte)),
                    held("used, at each task's peak", &|entry| Some(entry.used_bytes? / gigabyte)),
                ],
            ),
        ];
        let charts = quantities.into_iter().map(|(title, y_label, series)| Chart {
            series: series.into_iter().flatten().collect(),
            ..Chart::new(title, ["time (s)", y_label], Style::Steps, [""; 0])
        });
        charts.filter(|chart| !chart.series.is_empty()).collect()
    }
}

/// A step series of the total in use, from `(start, end, amount)` intervals. None if all are empty.
fn level(name: &str, stays: impl Iterator<Item = (f64, f64, f64)>) -> Option<Series> {
    let stays = stays.filter(|(from_s, to_s, _)| from_s < to_s);
    let mut changes: Vec<_> =
        stays.flat_map(|(from_s, to_s, amount)| [(from_s, amount), (to_s, -amount)]).collect();
    changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let end_s = changes.last()?.0;
    let least_s = if changes.len() > MOST_STEPS { f64::INFINITY } else { HANDOVER_S };
    let stretch_s = least_s.min(end_s / MOST_STEPS as f64);
    let mut steps = vec![(0.0, 0.0)];
    let mut sum = 0.0;
    for moment in changes.chunk_by(|a, b| a.0 == b.0) {
        let (time_s, before) = (moment[0].0, f64::max(sum, 0.0));
        sum += moment.iter().map(|change| change.1).sum::<f64>();
        let (since_s, peak) = steps.last_mut()?;
        if time_s <= *since_s + stretch_s {
            *peak = sum.max(*peak);
            continue;
        }
        if *peak > before {
            let until_s = *since_s + stretch_s;
            steps.push((until_s, before));
        }
        steps.push((time_s, sum.max(0.0)));
    }
    let (x, y) = steps.into_iter().unzip();
    Some(Series { name: name.to_owned(), x, y, ci95: Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_add_up_while_they_last() {
        let series = level("", [(1.0, 4.0, 2.0), (2.0, 3.0, 1.0), (4.0, 5.0, 3.0)].into_iter());
        let Series { x, y, .. } = series.unwrap();
        assert_eq!(x, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(y, [0.0, 2.0, 3.0, 2.0, 3.0, 0.0]);
    }

    #[test]
    fn a_long_series_keeps_its_peak_and_its_lulls() {
        let brief = (0..50_000).map(|at| (f64::from(at), f64::from(at) + 0.5, 1.0));
        let stays = brief.chain([(7.1, 7.2, 8.0), (99_999.0, 100_000.0, 1.0)]);
        let Series { x, y, .. } = level("", stays).unwrap();
        assert!(x.len() <= 2 * MOST_STEPS && y.contains(&9.0));
        assert_eq!(y[x.partition_point(|&time_s| time_s < 75_000.0) - 1], 0.0);
    }
}
