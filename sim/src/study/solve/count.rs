//! The least number of copies or subtasks, or what a given number achieves.

use gridsched_kernel::Error;
use gridsched_kernel::replica::{self, Chance, Law, Measured, NOutOfM, Node, Pool, Unequal};
use serde::Serialize;

use super::assumptions;
use super::question::Question;
use super::supply::Supply;
use crate::base::text;
use crate::{Diagnostic, Files};

/// How many to start, and the choices around that.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "CountAnswer"))]
#[non_exhaustive]
pub struct Answer {
    /// The version of this format.
    pub version: u32,
    /// The number of copies, in the answer of [`replicas`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u64>,
    /// The number of subtasks, in the answer of [`m`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub m: Option<u64>,
    /// What that number achieves and costs.
    #[serde(flatten)]
    #[cfg_attr(feature = "typescript", tsify(type = "CountChoice"))]
    pub chosen: Choice,
    /// How many results the job needs.
    pub n: u64,
    /// The confidence that was asked for.
    pub confidence: f64,
    /// The deadline, if one was given.
    pub deadline_s: Option<f64>,
    /// The chance that one copy is in time, where nodes are alike or drawn from a pool.
    pub p: Option<f64>,
    /// Which of a list of nodes to use, best first, counted from 0.
    pub nodes: Option<Vec<usize>>,
    /// The chosen number and its neighbours, in rising order.
    #[cfg_attr(feature = "typescript", tsify(type = "CountChoice[]"))]
    pub choices: Vec<Choice>,
    /// What the answer takes for granted, a sentence or two each.
    pub assumptions: Vec<String>,
    /// Cautions on how far the answer can be trusted.
    pub notes: Vec<String>,
}

/// What a number of copies or subtasks achieves and costs. Times are given only if the distribution
/// of run times is known.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(rename = "CountChoice"))]
#[non_exhaustive]
pub struct Choice {
    /// How many start.
    pub count: u64,
    /// How many of them are spare.
    pub spare: u64,
    /// The chance of being in time; without a deadline, of being done by `time_s`.
    pub probability: Option<f64>,
    /// The chance of being late, which keeps its digits when `probability` rounds to 1.
    pub miss_probability: Option<f64>,
    /// The time by which the job is done with the confidence asked for.
    pub time_s: Option<f64>,
    /// The mean completion time.
    pub mean_s: Option<f64>,
    /// The mean time for which the spare ones hold nodes until they are aborted, in all.
    pub wasted_s: Option<f64>,
}

/// Answers how many copies of one task to start.
///
/// # Errors
/// If the question is incomplete or contradicts itself, its file is faulty, or no number reaches
/// its goal.
pub fn replicas(question: &Question, files: &dyn Files) -> Result<Answer, Diagnostic> {
    if question.n.or(question.m).is_some() {
        return Err(Diagnostic::new("--n and --m count different subtasks, not copies of one")
            .help("use `solve m`"));
    }
    let answer = solve(question, files, 1, question.replicas.map(|count| count.0))?;
    Ok(Answer { replicas: Some(answer.chosen.count), ..answer })
}

/// Answers how many subtasks to start so that `n` of them finish.
///
/// # Errors
/// As for [`replicas`].
pub fn m(question: &Question, files: &dyn Files) -> Result<Answer, Diagnostic> {
    if question.replicas.is_some() {
        return Err(Diagnostic::new("--replicas counts copies of one task").help("use --m"));
    }
    let missing = || Diagnostic::new("the number of results needed is missing").help("add --n");
    let n = question.n.ok_or_else(missing)?.0;
    let answer = solve(question, files, n, question.m.map(|count| count.0))?;
    Ok(Answer { m: Some(answer.chosen.count), ..answer })
}

/// The nodes that copies can run on.
struct Offer<'a> {
    laws: Laws<'a>,
    /// The chance of being in time, if there is a deadline: one for all nodes, or one for each.
    chances: Vec<f64>,
    /// For a list of nodes, their indices in the question, best first. The other fields follow this
    /// order.
    order: Option<Vec<usize>>,
}

enum Laws<'a> {
    Unknown,
    Shared(&'a dyn Law),
    Each(&'a [Node]),
}

struct Goal {
    n: u64,
    confidence: f64,
    deadline: Option<f64>,
}

fn solve(
    question: &Question,
    files: &dyn Files,
    n: u64,
    given: Option<u64>,
) -> Result<Answer, Diagnostic> {
    let confidence = question.confidence.map_or(0.99, |confidence| confidence.0);
    let goal = Goal { n, confidence, deadline: question.deadline.map(|deadline| deadline.0) };
    let in_time = |law: &dyn Law| goal.deadline.map(|deadline| law.done_by(deadline).hit);
    let shared = |law, shortest: f64| {
        let chances = Vec::from_iter(in_time(law));
        if chances == [0.0] && given.is_none() && n > 0 && confidence > 0.0 {
            return Err(too_soon(shortest, goal.deadline.unwrap_or(0.0)));
        }
        goal.answer(Offer { laws: Laws::Shared(law), chances, order: None }, given)
    };
    let mut answer = match Supply::of(question, files)? {
        Supply::Chances(chances) if question.pool || chances.len() == 1 => {
            let chances = vec![chances.iter().sum::<f64>() / chances.len() as f64];
            goal.answer(Offer { laws: Laws::Unknown, chances, order: None }, given)
        }
        Supply::Chances(chances) => {
            let (order, chances) = best_first(chances.into_iter().map(|p| (-p, p)));
            goal.answer(Offer { laws: Laws::Unknown, chances, order: Some(order) }, given)
        }
        Supply::Nodes(nodes) => {
            let fixed = question.fixed_time.iter().map(|time| time.0).reduce(f64::min);
            let (order, nodes) = best_first(nodes.into_iter());
            if question.pool || nodes.len() == 1 {
                shared(&Pool::new(&nodes).map_err(Diagnostic::new)?, fixed.unwrap_or(0.0))
            } else {
                let chances = nodes.iter().filter_map(|node| in_time(node)).collect();
                goal.answer(Offer { laws: Laws::Each(&nodes), chances, order: Some(order) }, given)
            }
        }
        Supply::Runs(mut runs, notes) => {
            let runs = Measured::new(&mut runs).map_err(Diagnostic::new)?;
            let first = runs.samples().iter().find(|run| run.is_finished());
            let answer = shared(&runs, first.map_or(0.0, |run| run.seconds()))?;
            let time = goal.deadline.or(answer.chosen.time_s).unwrap_or(0.0);
            Ok(Answer { notes: [notes, cautions(&runs, time)].concat(), ..answer })
        }
    }?;
    answer.assumptions = assumptions::of(question);
    answer.notes.extend(assumptions::restart_caution(question));
    Ok(answer)
}

fn too_soon(shortest: f64, deadline: f64) -> Diagnostic {
    let error = Diagnostic::new("no number of copies is enough: none can finish by the deadline");
    if shortest > deadline {
        error.help(format!("the quickest run takes {}, so allow that", text::time(shortest)))
    } else {
        error.help("allow more time, or use nodes that fail less often")
    }
}

/// Sorts by the first of each pair. Returns the original indices and the second values, in that
/// order.
fn best_first<T>(items: impl Iterator<Item = (f64, T)>) -> (Vec<usize>, Vec<T>) {
    let mut items: Vec<_> = items.enumerate().collect();
    items.sort_by(|(_, a), (_, b)| a.0.total_cmp(&b.0));
    items.into_iter().map(|(place, (_, item))| (place, item)).unzip()
}

/// What the user should know before trusting what `runs` say of `time`.
pub(super) fn cautions(runs: &Measured, time: f64) -> Vec<String> {
    /// With fewer runs on one side of a time, its chance is uncertain by over a third.
    const ENOUGH: usize = 10;
    let (all, mut notes) = (runs.samples().len(), Vec::new());
    let sooner = runs.samples().iter().filter(|run| run.is_finished() && run.seconds() <= time);
    let (sooner, later) =
        (sooner.count(), runs.samples().iter().filter(|run| run.seconds() > time));
    if sooner.min(later.count()) < ENOUGH {
        notes.push(format!(
            "{sooner} of {all} runs finished within {}. With under {ENOUGH} seen on one side \
             of that time, the chances are rough: measure more runs.",
            text::time(time)
        ));
    }
    if runs.horizon_s().is_finite() {
        notes.push(format!(
            "The longest run, of {}, is unfinished. Nothing counts as finishing later, and means \
             and costs stop there.",
            text::time(runs.horizon_s())
        ));
    }
    notes
}

impl Goal {
    fn answer(&self, offer: Offer, given: Option<u64>) -> Result<Answer, Diagnostic> {
        let most = offer.order.as_ref().map_or(replica::MAX_COPIES, |order| order.len() as u64);
        let wanted = given.unwrap_or(self.n);
        if wanted > most {
            let message = format!("{wanted} nodes are needed, and {most} are listed");
            return Err(Diagnostic::new(message).help("list more, or add --pool"));
        }
        let count = given.map_or_else(|| self.least(&offer), Ok)?;
        if count < self.n {
            let message = format!("starting {count} cannot give the {} needed", self.n);
            return Err(Diagnostic::new(message).help("start at least as many as must finish"));
        }
        let p = offer.chances.first().copied().filter(|_| offer.order.is_none());
        // The table steps by a quarter of the standard deviation of the number of copies needed.
        let spread = p.filter(|&p| p > 0.0).map(|p| libm::sqrt(self.n as f64 * (1.0 - p)) / p);
        let step = (spread.map_or(count as f64 / 20.0, |spread| spread / 4.0) as u64)
            .clamp(1, count.max(1));
        let below = [2 * step, step, 1].map(|less| count.saturating_sub(less));
        let mut counts = [&[self.n], &below[..], &[count, count + step, count + 2 * step]].concat();
        counts.retain(|count| (self.n..=most).contains(count));
        counts.dedup();
        let choices = counts.iter().map(|&count| self.evaluate(&offer, count));
        let choices = choices.collect::<Result<Vec<_>, _>>().map_err(Diagnostic::new)?;

        let chosen = choices[counts.partition_point(|&other| other < count)];
        if chosen.probability.is_none() {
            return Err(if self.confidence == 1.0 {
                certainty()
            } else {
                Diagnostic::new("too few of the measured runs finished to reach this confidence")
                    .help("start more, lower the confidence, or let the runs go on for longer")
            });
        }
        Ok(Answer {
            version: super::VERSION,
            replicas: None,
            m: None,
            chosen,
            n: self.n,
            confidence: self.confidence,
            deadline_s: self.deadline,
            p,
            nodes: offer.order.map(|order| order[..count as usize].to_vec()),
            choices,
            assumptions: Vec::new(),
            notes: Vec::new(),
        })
    }

    fn least(&self, offer: &Offer) -> Result<u64, Diagnostic> {
        let Some(&best) = offer.chances.first() else {
            return Err(Diagnostic::new("the deadline is missing")
                .help("add --deadline, or ask by when a given --replicas or --m finishes"));
        };
        // A model's chance may round to 1, but only a stated one is certain.
        if self.confidence == 1.0 && !matches!(offer.laws, Laws::Unknown) {
            return Err(certainty());
        }
        let (chances, scratch) = (&mut offer.chances.clone(), &mut offer.chances.clone());
        let least = match offer.order {
            None => replica::least_m(self.n, best, self.confidence),
            Some(_) => replica::least_m_unequal(self.n, chances, self.confidence, scratch),
        };
        least.map_err(|_| {
            if best == 0.0 {
                Diagnostic::new("no number of copies is enough: the chance of each is 0")
                    .help("allow more time, or use faster nodes")
            } else if self.confidence == 1.0 {
                certainty()
            } else if offer.order.is_some() {
                let all =
                    replica::at_least_unequal(self.n, chances, scratch).map_or(0.0, |all| all.hit);
                Diagnostic::new(format!("all {} nodes together reach only {all:.6}", chances.len()))
                    .help("list more nodes, allow more time, or lower the confidence")
            } else {
                Diagnostic::new(format!(
                    "at a chance of {best:.2e} each, over 2^53 would be needed"
                ))
                .help("allow more time, or use faster nodes")
            }
        })
    }

    fn evaluate(&self, offer: &Offer, count: u64) -> Result<Choice, Error> {
        let (n, spare) = (self.n, count - self.n);
        let mut scratch = vec![0.0; offer.order.as_ref().map_or(0, Vec::len)];
        let describe = |job: &dyn Law, wasted_s| {
            let time_s = job.time_for(self.confidence).ok();
            let chance = self.deadline.or(time_s).map(|time| job.done_by(time));
            Ok((chance, time_s, Some(job.mean_s(f64::INFINITY)?), Some(wasted_s)))
        };
        let (chance, time_s, mean_s, wasted_s) = match offer.laws {
            _ if n == 0 => (Some(Chance::CERTAIN), None, None, None),
            Laws::Shared(each) => {
                let job = NOutOfM::new(each, n, count)?;
                describe(&job, job.wasted_s(f64::INFINITY)?)?
            }
            Laws::Each(nodes) => {
                let job = Unequal::new(&nodes[..count as usize], n, &mut scratch)?;
                describe(&job, job.wasted_s(f64::INFINITY)?)?
            }
            Laws::Unknown if offer.order.is_some() => {
                let chances = &offer.chances[..count as usize];
                (Some(replica::at_least_unequal(n, chances, &mut scratch)?), None, None, None)
            }
            Laws::Unknown => {
                (Some(replica::at_least(n, count, offer.chances[0])?), None, None, None)
            }
        };
        let (probability, miss_probability) =
            chance.map(|chance| (chance.hit, chance.miss)).unzip();
        Ok(Choice { count, spare, probability, miss_probability, time_s, mean_s, wasted_s })
    }
}

pub(super) fn certainty() -> Diagnostic {
    Diagnostic::new("100% cannot be reached: every copy may be late").help("try 99.9%")
}
