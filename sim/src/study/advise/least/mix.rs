//! The cheapest mix of the values of several keys that meets a deadline.

use serde_json::{Map, Value};

use super::{Goal, Least, ROUNDING, Tried, as_json};
use crate::study::advise::Advice;
use crate::study::advise::trial::Trial;
use crate::study::progress::Progress;
use crate::study::statistics::{short, time};
use crate::study::sweep::Axis;
use crate::{Diagnostic, Estimate};

const MAX_MIXES: usize = 4096;
/// How many runs give a first idea of what a mix costs.
const FIRST_RUNS: usize = 10;

/// A mix under one setting, which may be on time.
struct Candidate {
    trial: Trial,
    values: Map<String, Value>,
    /// The low end of the 95% interval of its cost, from its first runs.
    least_cost: f64,
}

/// Every choice of one value from each axis.
fn mixes(axes: &[Axis]) -> Result<Vec<Vec<&str>>, Diagnostic> {
    if axes.iter().fold(1, |count, axis| axis.values.len().saturating_mul(count)) > MAX_MIXES {
        let message = format!("the values of --vary make more than {MAX_MIXES} mixes");
        return Err(Diagnostic::new(message).help("take longer steps, as in `0..64:4`"));
    }
    if let Some(pair) =
        (1..axes.len()).find(|&at| axes[..at].iter().any(|it| it.key == axes[at].key))
    {
        let message = format!("`{}` is varied twice", axes[pair].key);
        return Err(Diagnostic::new(message).help("give all its values in one --vary"));
    }
    Ok(axes.iter().fold(vec![Vec::new()], |mixes, axis| {
        let longer = |mix: &Vec<_>| {
            Vec::from_iter(axis.values.iter().map(|value| [&mix[..], &[value.as_str()]].concat()))
        };
        mixes.iter().flat_map(longer).collect()
    }))
}

/// Its cost, or where nothing has a price its node-hours.
fn outlay(cost: Option<f64>, node_hours: Option<f64>) -> f64 {
    cost.or(node_hours).unwrap_or(f64::INFINITY)
}

fn describe(values: &Map<String, Value>) -> String {
    let each = values.iter().map(|(key, value)| format!("`{key}` = {}", super::plain(value)));
    each.collect::<Vec<_>>().join(" and ")
}

impl Goal {
    /// Gives every mix a few runs, and then all runs to those that might be the cheapest on time.
    pub(super) fn find_cheapest(
        &self,
        trials: &[Trial],
        progress: &Progress,
        advice: &mut Advice,
    ) -> Result<(), Diagnostic> {
        let (mut candidates, fastest) = self.screen(trials, advice.metric, progress)?;
        candidates.sort_by(|a, b| a.least_cost.total_cmp(&b.least_cost));
        let rank =
            |it: &Tried| (outlay(it.cost, it.node_hours), it.mean_s.unwrap_or(f64::INFINITY));
        let mut best = None::<(Tried, _)>;
        for Candidate { trial, values, least_cost } in candidates {
            let (cost, mean_s) = best.as_ref().map_or((f64::INFINITY, 0.0), |it| rank(&it.0));
            if least_cost > cost * (1.0 + 1e3 * ROUNDING) {
                break;
            }
            let label = self.axes.iter().map(|axis| super::plain(&values[&axis.key]));
            let label = label.collect::<Vec<_>>().join(", ").into();
            let (mut tried, alternative) =
                self.attempt(&trial, label, advice.metric, self.runs(), progress)?;
            tried.values = values;
            let (own, own_s) = rank(&tried);
            // Of mixes that cost the same, the faster is better.
            let is_tied = (own - cost).abs() <= 1e3 * ROUNDING * own;
            if self.is_met(&tried) && if is_tied { own_s < mean_s } else { own < cost } {
                advice.tried.extend(best.replace((tried, alternative)).map(|it| it.0));
            } else {
                advice.tried.push(tried);
            }
        }
        let goal = self.describe(advice.metric);
        let Some((found, alternative)) = best else {
            let why = fastest
                .map_or("With each of them, some runs never finish.".to_owned(), |it| {
                    format!("The fastest, {}, takes {} in the mean.", describe(&it.0), time(it.1))
                });
            advice.sentences.push(format!("No mix {goal} often enough. {why}"));
            return Ok(());
        };
        advice.sentences.push(format!(
            "The {} that {goal} with {}% confidence is {}, under `{}`: on time in {}.",
            if found.cost.is_some() { "cheapest mix" } else { "mix of fewest node-hours" },
            short(self.confidence * 100.0),
            describe(&found.values),
            found.setting,
            self.outcome(&found)
        ));
        let key = self.axes.iter().map(|axis| &*axis.key).collect::<Vec<_>>().join(", ");
        advice.best = alternative;
        advice.tried.push(found.clone());
        advice.least = Some(Least { key, found });
        Ok(())
    }

    /// The mixes that may be on time, and the fastest of all with its mean.
    #[expect(clippy::type_complexity, reason = "it is used once")]
    fn screen(
        &self,
        trials: &[Trial],
        metric: &str,
        progress: &Progress,
    ) -> Result<(Vec<Candidate>, Option<(Map<String, Value>, f64)>), Diagnostic> {
        let (mut candidates, mut fastest, mut fault) = (Vec::new(), None::<(_, f64)>, None);
        let mut has_loaded = false;
        for (mix, trial) in
            mixes(&self.axes)?.iter().flat_map(|mix| trials.iter().map(move |it| (mix, it)))
        {
            let pairs = self.axes.iter().map(|axis| &axis.key).zip(mix);
            let trial = pairs
                .clone()
                .fold(trial.clone(), |it, (key, text)| it.with(format!("{key}={text}")));
            let values: Map<_, _> = pairs.map(|(key, text)| (key.clone(), as_json(text))).collect();
            // A mix may have no hosts, or none that some task fits on.
            let runs = match trial.figures([metric, "makespan_s", "cost"], 0..FIRST_RUNS, progress)
            {
                Ok(runs) => runs,
                Err(error) => {
                    fault = Some(error);
                    continue;
                }
            };
            has_loaded = true;
            let times: Vec<_> = runs.iter().map(|run| run[0]).collect();
            let mean_s =
                times.iter().copied().sum::<Option<f64>>().map(|sum| sum / times.len() as f64);
            if let Some(mean_s) =
                mean_s.filter(|&mean_s| fastest.as_ref().is_none_or(|it| mean_s < it.1))
            {
                fastest = Some((values.clone(), mean_s));
            }
            if !self.is_hopeless(&times, self.runs()) {
                let rates = trial.rates();
                let spent = runs.iter().filter_map(|&[time, makespan_s, cost]| {
                    let (node_hours, cost) = self.spending(rates, makespan_s.or(time)?, cost);
                    Some(outlay(cost, node_hours))
                });
                let Estimate { mean, ci95 } = Estimate::new(&spent.collect::<Vec<_>>());
                let least_cost = mean.unwrap_or(0.0) - ci95.unwrap_or(0.0);
                candidates.push(Candidate { trial, values, least_cost });
            }
        }
        fault.filter(|_| !has_loaded).map_or(Ok((candidates, fastest)), Err)
    }
}
