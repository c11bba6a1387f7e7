//! The least value of a key at which a run meets a deadline.

mod mix;
mod saturation;

use serde::Serialize;
use serde_json::{Map, Value};

use self::saturation::Saturation;
use super::trial::{Rates, Trial};
use super::{Advice, Alternative, Question};
use crate::Diagnostic;
use crate::base::formats::units::{Bandwidth, Bytes, Fraction, Seconds};
use crate::model::workflow::WAIT_HEADLINE;
use crate::study::fit::MAX_SIZES;
use crate::study::progress::Progress;
use crate::study::statistics::{mean, percent, short, time};
use crate::study::sweep::Axis;

/// There are enough runs for this many to be late at the confidence asked for.
const LATE_RUNS: f64 = 10.0;
const MAX_RUNS: usize = 10_000;
/// After this many failing values in a row, nodes, cores, speeds and bandwidths are bisected.
const MOST_IN_A_ROW: usize = 8;
/// The first batch of a value's runs.
const FIRST_RUNS: usize = 3;
/// Times within this factor of each other count as equal when judging whether more would help.
const PLATEAU: f64 = 1.02;
const ROUNDING: f64 = 1e-12;

/// The least value that is on time, or with several keys the cheapest mix.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Least {
    /// The dotted key. Several are joined by commas.
    pub key: String,
    /// The value, and what it gives.
    #[serde(flatten)]
    pub found: Tried,
}

/// What one value of the varied key gives under the best setting for it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Tried {
    /// A number, or text if it has a unit. Those of several keys are joined by commas.
    #[cfg_attr(feature = "typescript", tsify(type = "number | string"))]
    pub value: Value,
    /// With several keys, the value of each.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, number | string>"))]
    pub values: Map<String, Value>,
    /// The best setting for this value.
    pub setting: String,
    /// The share of runs that meet the deadline.
    pub on_time: f64,
    /// How many runs were made. They stop once too many are late.
    pub runs: usize,
    /// The mean time of a run, if all finished.
    pub mean_s: Option<f64>,
    /// The number of nodes times that time, in hours.
    pub node_hours: Option<f64>,
    /// The node-hours at the price given, or else the mean cost at the clusters' prices.
    pub cost: Option<f64>,
}

pub(super) struct Goal {
    deadline_s: f64,
    confidence: f64,
    price: Option<f64>,
    axes: Vec<Axis>,
}

impl Goal {
    pub(super) fn new(question: &Question) -> Result<Option<Self>, Diagnostic> {
        let Some(deadline) = &question.deadline else {
            let given = [
                ("--vary", question.axes().next().is_some()),
                ("--confidence", question.confidence.is_some()),
                ("--price", question.price.is_some()),
            ];
            return given.iter().find(|it| it.1).map_or(Ok(None), |(option, _)| {
                Err(Diagnostic::new(format!("{option} needs --deadline"))
                    .help("add it, as in --deadline 2h"))
            });
        };
        let fault = |option, cause| Diagnostic::new(format!("{option}: {cause}")).split_help();
        let Seconds(deadline_s) = deadline.parse().map_err(|cause| fault("--deadline", cause))?;
        let confidence = question.confidence.as_deref().unwrap_or("95%").parse();
        let Fraction(confidence) = confidence.map_err(|cause| fault("--confidence", cause))?;
        if confidence == 0.0 || confidence > 0.999 {
            let message = "--confidence must be above 0 and at most 99.9%";
            return Err(Diagnostic::new(message).help("simulated runs cannot show more"));
        }
        if question.price.is_some_and(|price| !(0.0..=1e15).contains(&price)) {
            return Err(
                Diagnostic::new("--price is out of range").help("give a number from 0 to 1e15")
            );
        }
        let mut axes = question.axes().map(str::parse).collect::<Result<Vec<Axis>, _>>()?;
        for Axis { key, values } in &mut axes {
            if values.len() as u64 > MAX_SIZES {
                let message = format!("--vary can have at most {MAX_SIZES} values");
                return Err(Diagnostic::new(message).help("take longer steps, as in `1..4096:x2`"));
            }
            if key == "workers" {
                "platform.clusters.0.nodes".clone_into(key);
            }
            if values.iter().all(|value| size(value).is_some()) {
                values.sort_by(|a, b| size(a).partial_cmp(&size(b)).expect("sizes are finite"));
            }
        }
        Ok(Some(Self { deadline_s, confidence, price: question.price, axes }))
    }

    /// Adds to `advice` how often `trials[0]`, its best alternative, is on time. With `--vary`, adds
    /// the least value at which any of `trials` is on time.
    pub(super) fn pursue(
        &self,
        trials: &[Trial],
        progress: &Progress,
        advice: &mut Advice,
    ) -> Result<(), Diagnostic> {
        if !["makespan_s", "completion_s", WAIT_HEADLINE].contains(&advice.metric) {
            let message =
                "this kind of scenario is a stream of jobs, with no one end to be on time";
            return Err(Diagnostic::new(message).help("compare its values with `gridsched sweep`"));
        }
        if self.axes.len() > 1 {
            return self.find_cheapest(trials, progress, advice);
        }
        let goal = self.describe(advice.metric);
        let Some(Axis { key, values }) = self.axes.first() else {
            let (tried, _) =
                self.attempt(&trials[0], Value::Null, advice.metric, self.runs(), progress)?;
            advice.best.on_time = Some(tried.on_time);
            advice.sentences.push(format!("It {goal} in {}.", self.outcome(&tried)));
            return Ok(());
        };
        let saturation = Saturation::find(&trials[0], key, values, advice.metric, progress);
        let values = &values[..saturation.map_or(values.len(), |it| it.values)];
        // More of these never hurts, so bisection can skip the values that are far too small.
        let is_supply =
            [".nodes", ".cores", ".speed", ".bandwidth"].iter().any(|it| key.ends_with(it));
        let (mut from, mut to) =
            (0, if is_supply && self.may_give_up() { values.len() } else { 0 });
        while from < to {
            let middle = from.midpoint(to);
            let (tried, _) =
                self.best_attempt(trials, key, &values[middle], FIRST_RUNS, advice, progress)?;
            if tried.on_time > 0.0 {
                to = middle;
            } else {
                from = middle + 1;
                advice.tried.push(tried);
            }
        }
        let (first, mut to, mut found) = (from, values.len(), None);
        while from < to {
            let at =
                if is_supply && from >= first + MOST_IN_A_ROW { from.midpoint(to) } else { from };
            let (tried, alternative) =
                self.best_attempt(trials, key, &values[at], self.runs(), advice, progress)?;
            if self.is_met(&tried) {
                (to, found) = (at, Some((tried, alternative)));
            } else {
                from = at + 1;
                advice.tried.push(tried);
            }
        }
        if let Some((tried, alternative)) = found {
            advice.sentences.push(format!(
                "The least `{key}` that {goal} with {}% confidence is {}, \
                 under `{}`: on time in {}.",
                short(self.confidence * 100.0),
                values[to],
                tried.setting,
                self.outcome(&tried)
            ));
            advice.best = alternative;
            advice.tried.push(tried.clone());
            advice.least = Some(Least { key: key.clone(), found: tried });
            return Ok(());
        }
        let mut why = self.why_not(key, &advice.tried, saturation.is_some());
        why.extend(saturation.map(|Saturation { tasks, .. }| {
            let last = &values[values.len() - 1];
            format!(" Values above {last} were not tried, as workers outnumber the {tasks} tasks.")
        }));
        advice.sentences.push(format!("No value of `{key}` {goal} often enough. {why}"));
        Ok(())
    }

    /// The first of `trials` that is on time with this value, or else the one that comes nearest.
    fn best_attempt(
        &self,
        trials: &[Trial],
        key: &str,
        text: &str,
        runs: usize,
        advice: &Advice,
        progress: &Progress,
    ) -> Result<(Tried, Alternative), Diagnostic> {
        let (value, mut attempts) = (as_json(text), Vec::new());
        for trial in trials {
            let trial = trial.with(format!("{key}={text}"));
            let attempt = self.attempt(&trial, value.clone(), advice.metric, runs, progress)?;
            if attempt.0.runs == runs && attempt.0.on_time >= self.confidence - ROUNDING {
                return Ok(attempt);
            }
            attempts.push(attempt);
        }
        let rank = |it: &Tried| (it.on_time, it.mean_s.map(|time| -time));
        let nearest =
            attempts.into_iter().reduce(|a, b| if rank(&b.0) > rank(&a.0) { b } else { a });
        Ok(nearest.expect("there is a trial"))
    }

    /// The goal as a verb phrase, such as "is done within 2 h".
    fn describe(&self, metric: &str) -> String {
        let verb = if metric == WAIT_HEADLINE { "has a mean wait" } else { "is done" };
        format!("{verb} within {}", time(self.deadline_s))
    }

    fn count_late(&self, times: &[Option<f64>]) -> usize {
        let is_late =
            |it: &&Option<f64>| it.is_none_or(|it| it > self.deadline_s * (1.0 + ROUNDING));
        times.iter().filter(is_late).count()
    }

    /// Whether the `times` so far, out of `runs` in all, put the confidence out of reach.
    fn is_hopeless(&self, times: &[Option<f64>], runs: usize) -> bool {
        let late = self.count_late(times);
        late as f64 > (1.0 - self.confidence) * runs as f64 + 1e-9
            || self.may_give_up() && late == times.len()
    }

    /// The node-hours and the cost of a run, given its own `cost` if it has that metric.
    fn spending(
        &self,
        rates: Option<Rates>,
        seconds: f64,
        cost: Option<f64>,
    ) -> (Option<f64>, Option<f64>) {
        let node_hours = rates.map(|rates| seconds * rates.nodes as f64 / 3600.0);
        let flat = node_hours.zip(self.price).map(|(hours, price)| hours * price);
        let by_cluster = rates.and_then(|rates| rates.price).map(|price| price * seconds / 3600.0);
        (node_hours, flat.or(cost).or(by_cluster))
    }

    /// Whether a value may be given up when its first three runs are all late. For a value that is
    /// on time in 90% of runs, the chance of that is one in a thousand.
    fn may_give_up(&self) -> bool {
        self.confidence >= 0.9
    }

    fn runs(&self) -> usize {
        ((LATE_RUNS / (1.0 - self.confidence)).round() as usize).clamp(100, MAX_RUNS)
    }

    fn is_met(&self, tried: &Tried) -> bool {
        tried.runs == self.runs() && tried.on_time >= self.confidence - ROUNDING
    }

    /// Makes the runs of one trial, in growing batches. In a search, they stop once the
    /// confidence is out of reach.
    fn attempt(
        &self,
        trial: &Trial,
        value: Value,
        metric: &str,
        runs: usize,
        progress: &Progress,
    ) -> Result<(Tried, Alternative), Diagnostic> {
        let (mut times, mut figures) = (Vec::new(), Vec::new());
        while times.len() < runs {
            let end = (4 * times.len()).clamp(FIRST_RUNS, runs);
            figures.extend(trial.figures(
                [metric, "makespan_s", "cost"],
                times.len()..end,
                progress,
            )?);
            times = figures.iter().map(|run| run[0]).collect();
            if !self.axes.is_empty() && self.is_hopeless(&times, runs) {
                break;
            }
        }
        let on_time = (times.len() - self.count_late(&times)) as f64 / times.len() as f64;
        let [mean_s, makespan_s, cost] = [0, 1, 2].map(|column| {
            figures.iter().map(|run| run[column]).collect::<Option<Vec<_>>>().and_then(mean)
        });
        let spent = makespan_s.or(mean_s).map(|it| self.spending(trial.rates(), it, cost));
        let (node_hours, cost) = spent.unwrap_or_default();
        let mut alternative = trial.alternative.clone().measured(&times, &[]);
        alternative.on_time = Some(on_time);
        let setting = alternative.setting.clone();
        Ok((
            Tried {
                value,
                values: Map::new(),
                setting,
                on_time,
                runs: times.len(),
                mean_s,
                node_hours,
                cost,
            },
            alternative,
        ))
    }

    fn outcome(&self, tried: &Tried) -> String {
        let mut text = format!("{}% of {} runs", short(tried.on_time * 100.0), tried.runs);
        text.extend(tried.node_hours.map(|hours| format!(", for {} node-hours", short(hours))));
        let link = if tried.node_hours.is_some() { " that cost" } else { ", at a cost of" };
        text.extend(tried.cost.map(|cost| format!("{link} {}", short(cost))));
        text
    }

    fn why_not(&self, key: &str, tried: &[Tried], is_saturated: bool) -> String {
        let finished: Vec<_> = tried.iter().filter_map(|it| Some((it, it.mean_s?))).collect();
        let Some(&(best, best_s)) = finished.iter().min_by(|a, b| a.1.total_cmp(&b.1)) else {
            return "With each of them, some runs never finish.".to_owned();
        };
        let (enough, _) =
            finished.iter().find(|it| it.1 <= best_s * PLATEAU).expect("the best is one");
        let (value, mean) = (plain(&best.value), time(best_s));
        let is_last = |it: &Tried| tried.last().is_some_and(|last| last.value == it.value);
        let is_falling = finished.windows(2).all(|pair| pair[1].1 < pair[0].1);
        if best_s <= self.deadline_s {
            let on_time = percent(best.on_time);
            format!(
                "At {value} the mean is {mean}, but runs vary so much that {on_time} are on time."
            )
        } else if !is_saturated
            && (is_last(enough) || is_last(best) && finished[0].1 > best_s * 1.05 && is_falling)
        {
            format!("The last, {value}, takes {mean} and is the fastest: try greater values.")
        } else {
            let enough = plain(&enough.value);
            format!(
                "By {enough} the time has stopped falling, at {mean}: `{key}` is not the limit."
            )
        }
    }
}

fn as_json(text: &str) -> Value {
    serde_json::from_str(text).ok().filter(Value::is_number).unwrap_or_else(|| text.into())
}

/// A value in its base unit, if it is a quantity.
fn size(value: &str) -> Option<f64> {
    let seconds = value.parse().map(|Seconds(it)| it);
    let bytes = seconds.or_else(|_| value.parse().map(|Bytes(it)| it));
    bytes.or_else(|_| value.parse().map(|Bandwidth(it)| it)).ok()
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
