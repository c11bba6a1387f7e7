//! How fast each host is, from how long tasks of the same type took on it and on others.

use crate::study::statistics::short;

/// Hosts closer than this in the logarithm of their speed count as equal.
const LEAST_DIFFERENCE: f64 = 0.05;

/// The time of a task, or the mean over a chunk: tasks next to each other tend to be alike.
pub(super) struct Observation {
    pub(super) kind: usize,
    pub(super) host: usize,
    pub(super) seconds: f64,
}

/// Fits `ln seconds = type's size - ln host's speed` by alternating means. The host with the most
/// observations has speed 1, and so has any that does not differ from it beyond chance. There are
/// no speeds if the observations are too few to show the noise.
pub(super) fn speeds(observations: &[Observation], kinds: usize, hosts: usize) -> Option<Vec<f64>> {
    let timed = observations.iter().filter(|it| it.seconds > 0.0);
    let logs: Vec<_> = timed.map(|it| (it.kind, it.host, libm::log(it.seconds))).collect();
    let (mut of_kind, mut on_host) = (vec![0.0; kinds], vec![0.0; hosts]);
    for &(kind, host, _) in &logs {
        of_kind[kind] += 1.0;
        on_host[host] += 1.0;
    }
    let used = |counts: &[f64]| counts.iter().filter(|&&count| count > 0.0).count();
    let degrees =
        (logs.len() + 1).checked_sub(used(&of_kind) + used(&on_host)).filter(|&it| it >= 3)?;
    let (mut size, mut slowness) = (vec![0.0; kinds], vec![0.0; hosts]);
    for _ in 0..if used(&of_kind) > 1 { 20 } else { 1 } {
        size.fill(0.0);
        logs.iter().for_each(|&(k, h, log)| size[k] += (log - slowness[h]) / of_kind[k]);
        slowness.fill(0.0);
        logs.iter().for_each(|&(k, h, log)| slowness[h] += (log - size[k]) / on_host[h]);
    }
    let residuals = logs.iter().map(|&(k, h, log)| log - size[k] - slowness[h]);
    let variance = residuals.map(|it| it * it).sum::<f64>() / degrees as f64;
    // The largest of n normal deviates is about sqrt(2 ln n); few degrees of freedom widen it.
    let deviations =
        (2.0 + libm::sqrt(2.0 * libm::log(hosts as f64))) * (1.0 + 3.0 / degrees as f64);
    let reference = (0..hosts).rev().max_by(|&a, &b| on_host[a].total_cmp(&on_host[b]))?;
    let speed = |host: usize| {
        let difference = slowness[reference] - slowness[host];
        let noise = libm::sqrt(variance * (1.0 / on_host[host] + 1.0 / on_host[reference]));
        let is_clear =
            on_host[host] > 0.0 && difference.abs() > LEAST_DIFFERENCE.max(deviations * noise);
        if is_clear { short(libm::exp(difference)).clamp(1e-6, 1e6) } else { 1.0 }
    };
    Some((0..hosts).map(speed).collect())
}
