//! Particular nodes, each with a chance of its own: the Poisson-binomial law.

use core::cell::Cell;

use super::chance::{Chance, Goal, probability};
use super::law::Law;
use crate::error::{Error, require};

/// The chance that at least `n` nodes finish, if node `i` does with chance `chances[i]`.
///
/// `scratch` needs `n` numbers, and the time is `n` steps a node. Nothing is subtracted, so both
/// tails keep their digits.
///
/// # Errors
/// `OutOfRange` unless every chance is from 0 to 1; `TooFewSlots`.
///
/// ```
/// let chance = gridsched_kernel::replica::at_least_unequal(2, &[0.2, 0.5, 0.9], &mut [0.0; 2])?;
/// assert!((chance.hit - 0.55).abs() < 1e-15);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
pub fn at_least_unequal(n: u64, chances: &[f64], scratch: &mut [f64]) -> Result<Chance, Error> {
    check(chances)?;
    if n > chances.len() as u64 {
        return Ok(Chance::NEVER);
    }
    let mut tally = Tally::new(lend(scratch, n)?);
    chances.iter().for_each(|&p| tally.add(Chance::of_hit(p)));
    Ok(tally.chance())
}

/// The least number `m >= n` of these nodes of which `n` finish with this confidence.
///
/// Sorts `chances` into falling order: the first `m` are the nodes to use, and no other set of
/// that size does better. `scratch` needs `n` numbers.
///
/// # Errors
/// `OutOfRange` unless every chance and the confidence are from 0 to 1; `TooFewSlots`;
/// `Unreachable` if all the nodes together fall short, which leaves `chances` sorted.
///
/// ```
/// use gridsched_kernel::replica::least_m_unequal;
/// assert_eq!(least_m_unequal(2, &mut [0.2, 0.9, 0.5, 0.9], 0.85, &mut [0.0; 2]), Ok(3));
/// ```
pub fn least_m_unequal(
    n: u64,
    chances: &mut [f64],
    confidence: f64,
    scratch: &mut [f64],
) -> Result<u64, Error> {
    let goal = check(chances).and(Goal::new(confidence))?;
    if n > chances.len() as u64 {
        return Err(Error::Unreachable);
    }
    let mut tally = Tally::new(lend(scratch, n)?);
    chances.sort_unstable_by(|a, b| b.total_cmp(a));
    if n == 0 {
        return Ok(0);
    }
    for (m, &p) in (1..).zip(&*chances) {
        // A lower tail that underflows to 0 is no certainty.
        if goal.is_certainty() && p < 1.0 {
            break;
        }
        tally.add(Chance::of_hit(p));
        if m >= n && goal.is_met(tally.chance()) {
            return Ok(m);
        }
    }
    Err(Error::Unreachable)
}

/// A job that starts a subtask on each of these nodes and ends at result number `n`.
#[derive(Debug, Clone, Copy)]
pub struct Unequal<'a, L> {
    nodes: &'a [L],
    scratch: &'a [Cell<f64>],
}

impl<'a, L: Law> Unequal<'a, L> {
    /// The job on `nodes`. `scratch` needs `n` numbers.
    ///
    /// # Errors
    /// `OutOfRange` unless `n` is from 1 to the number of nodes; `TooFewSlots`.
    pub fn new(nodes: &'a [L], n: u64, scratch: &'a mut [f64]) -> Result<Self, Error> {
        require((1..=nodes.len() as u64).contains(&n), "n", n as f64)?;
        Ok(Self { nodes, scratch: lend(scratch, n)? })
    }

    /// The expected waste, as in [`NOutOfM::wasted_s`](super::NOutOfM::wasted_s).
    ///
    /// # Errors
    /// As for [`Law::mean_s`].
    pub fn wasted_s(&self, until_s: f64) -> Result<f64, Error> {
        Ok((self.nodes.len() - self.scratch.len()) as f64 * self.mean_s(until_s)?)
    }
}

impl<L: Law> Law for Unequal<'_, L> {
    fn done_by(&self, time_s: f64) -> Chance {
        let mut tally = Tally::new(self.scratch);
        self.nodes.iter().for_each(|node| tally.add(node.done_by(time_s)));
        tally.chance()
    }

    fn horizon_s(&self) -> f64 {
        self.nodes.iter().map(L::horizon_s).fold(f64::INFINITY, f64::min)
    }
}

fn check(chances: &[f64]) -> Result<(), Error> {
    chances.iter().try_for_each(|&p| probability("p", p).map(drop))
}

fn lend(scratch: &mut [f64], n: u64) -> Result<&[Cell<f64>], Error> {
    let too_few = Error::TooFewSlots {
        need: n.try_into().unwrap_or(u32::MAX),
        have: scratch.len().try_into().unwrap_or(u32::MAX),
    };
    let lent = usize::try_from(n).ok().and_then(|n| scratch.get_mut(..n)).ok_or(too_few)?;
    Ok(Cell::from_mut(lent).as_slice_of_cells())
}

/// The law of the number of results among the nodes added so far, cut off at the number needed.
struct Tally<'a> {
    /// The chance of each number that is too few.
    short: &'a [Cell<f64>],
    enough: f64,
}

impl<'a> Tally<'a> {
    fn new(short: &'a [Cell<f64>]) -> Self {
        short.iter().enumerate().for_each(|(results, chance)| chance.set(f64::from(results == 0)));
        Self { short, enough: f64::from(short.is_empty()) }
    }

    fn add(&mut self, node: Chance) {
        let mut one_fewer = 0.0;
        for chance in self.short {
            one_fewer = chance.replace(node.miss * chance.get() + node.hit * one_fewer);
        }
        self.enough += node.hit * one_fewer;
    }

    fn chance(&self) -> Chance {
        Chance::of_smaller(self.enough, self.short.iter().map(Cell::get).sum())
    }
}
