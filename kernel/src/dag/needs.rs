//! What tasks hold while they run, and what hosts have.

use core::ops::Range;

use super::Problem;
use super::costs::Source;
use crate::error::{Error, non_negative, require};

/// The cores and other resources that each task holds on one host, from its start to its end.
///
/// A host's cores are its processors. Every other resource, memory included, is a numbered *kind*.
/// A task's run time is its time with all its cores.
///
/// ```
/// use gridsched_kernel::dag::{self, Costs, Graph, Needs, Network, Problem, Route};
///
/// // Two tasks of 100 s, each with 2 cores and 30 GB, on a host with 4 cores and 32 GB.
/// let mut index = [0; Graph::index_len(2, 0)];
/// let graph = Graph::new(2, &[], &mut index)?;
/// let network = Network::between_hosts(&[0; 4], &[Route { latency: 0.0, bandwidth: 1.0 }])?;
/// let problem = Problem::new(graph, Costs::from_speeds(&[100.0; 2], &[1.0; 4])?, network)?
///     .with_needs(Needs::new(&[2, 2], 1, &[30e9, 30e9], &[32e9])?)?;
///
/// assert_eq!(dag::lower_bound(&problem, &mut [0.0; 2]), Ok(200.0));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Needs<'a> {
    pub(super) cores: &'a [u32],
    pub(super) kinds: usize,
    pub(super) amounts: &'a [f64],
    pub(super) capacities: &'a [f64],
}

impl<'a> Needs<'a> {
    /// Task `t` needs `cores[t]` cores, or one if `cores` is empty, and `amounts[t * kinds + k]` of
    /// kind `k`. Host `h` has `capacities[h * kinds + k]`, which may be infinite.
    ///
    /// # Errors
    /// `OutOfRange` for a task with no core, an amount that is negative or above 1e100, or a
    /// capacity that is negative or not a number.
    pub fn new(
        cores: &'a [u32],
        kinds: usize,
        amounts: &'a [f64],
        capacities: &'a [f64],
    ) -> Result<Self, Error> {
        require(!cores.contains(&0), "a task's cores", 0.0)?;
        for &amount in amounts {
            require(non_negative("an amount", amount)? <= 1e100, "an amount", amount)?;
        }
        capacities.iter().try_for_each(|&has| require(has >= 0.0, "a capacity", has).map(drop))?;
        Ok(Self { cores, kinds, amounts, capacities })
    }

    /// The cores that `task` needs.
    #[inline]
    pub fn cores(&self, task: u32) -> u32 {
        self.cores.get(task as usize).copied().unwrap_or(1)
    }

    /// What `task` needs of each kind. It is empty for an unknown task.
    #[inline]
    pub(crate) fn amounts(&self, task: u32) -> &'a [f64] {
        self.row(self.amounts, task)
    }

    /// What `host` has of each kind. It is empty for an unknown host.
    #[inline]
    pub(crate) fn capacities(&self, host: u32) -> &'a [f64] {
        self.row(self.capacities, host)
    }

    #[inline]
    fn row(&self, table: &'a [f64], row: u32) -> &'a [f64] {
        let rest = table.get((row as usize).saturating_mul(self.kinds)..);
        rest.and_then(|rest| rest.get(..self.kinds)).unwrap_or_default()
    }

    /// The cores that `task` needs, then each kind.
    pub(super) fn demand(&self, task: u32) -> impl Iterator<Item = f64> + use<'a> {
        core::iter::once(self.cores(task).into()).chain(self.amounts(task).iter().copied())
    }
}

impl<'a> Problem<'a> {
    /// Adds needs. If they could never make a task wait or keep it off a host, they are dropped,
    /// and the problem is planned exactly as one without them.
    ///
    /// # Errors
    /// `FitsNowhere`; `OutOfRange` unless `needs` has a row for each task and host, or if a task's
    /// time differs between the cores of one host.
    pub fn with_needs(mut self, needs: Needs<'a>) -> Result<Self, Error> {
        let Needs { cores, kinds, amounts, capacities } = needs;
        let has_rows = |table: &[f64], rows: usize| rows.checked_mul(kinds) == Some(table.len());
        require(cores.is_empty() || cores.len() == self.tasks(), "cores", cores.len() as f64)?;
        require(has_rows(amounts, self.tasks()), "amounts", amounts.len() as f64)?;
        require(has_rows(capacities, self.hosts()), "capacities", capacities.len() as f64)?;

        let hosts = self.hosts() as u32;
        let can_run_out = |kind: usize| {
            let most = amounts.iter().skip(kind).step_by(kinds).copied().fold(0.0, f64::max);
            let cores = |host| self.processors_of(host).len() as f64;
            (0..hosts).any(|host| most * cores(host) > needs.capacities(host)[kind])
        };
        let matter = cores.iter().any(|&cores| cores > 1) || (0..kinds).any(can_run_out);
        self.needs = matter.then_some(needs);
        if !matter {
            return Ok(self);
        }
        let mut roomy = 0;
        for task in 0..self.tasks() as u32 {
            let found = (roomy..hosts).chain(0..roomy).find(|&host| self.fits(task, host));
            roomy = found.ok_or(Error::FitsNowhere { task })?;
        }
        match self.costs.source {
            Source::Speeds { speeds, .. } => self.check_cores_alike(speeds)?,
            Source::Table(table) | Source::Columns { table, .. } => {
                table.chunks(self.processors()).try_for_each(|row| self.check_cores_alike(row))?;
            }
        }
        Ok(self)
    }

    /// With needs, a value by processor must be the same for all cores of a host.
    pub(crate) fn check_cores_alike(&self, values: &[f64]) -> Result<(), Error> {
        let host_of = self.network.hosts.filter(|_| self.needs.is_some()).map(|it| it.host_of);
        for (hosts, pair) in host_of.unwrap_or_default().windows(2).zip(values.windows(2)) {
            let name = "with needs, the difference between two cores of a host";
            require(hosts[0] != hosts[1] || pair[0] == pair[1], name, pair[1] - pair[0])?;
        }
        Ok(())
    }

    /// The needs, unless there are none that matter.
    pub fn needs(&self) -> Option<&Needs<'a>> {
        self.needs.as_ref()
    }

    /// The number of hosts. On a uniform network each processor is one.
    pub fn hosts(&self) -> usize {
        self.network.hosts.map_or(self.processors(), |hosts| hosts.count)
    }

    /// The host of `processor`. For an unknown processor it is no host's number.
    #[inline]
    pub fn host_of(&self, processor: u32) -> u32 {
        let Some(hosts) = &self.network.hosts else { return processor };
        hosts.host_of.get(processor as usize).copied().unwrap_or(u32::MAX)
    }

    /// The processors of `host`. An unknown host has none.
    pub(crate) fn processors_of(&self, host: u32) -> Range<u32> {
        let Some(hosts) = &self.network.hosts else {
            return host..host + u32::from((host as usize) < self.processors());
        };
        let first = hosts.host_of.partition_point(|&other| other < host);
        first as u32..hosts.host_of.partition_point(|&other| other <= host) as u32
    }

    /// Whether `host`, when idle, has all that `task` needs.
    pub fn fits(&self, task: u32, host: u32) -> bool {
        let cores = self.processors_of(host).len();
        self.needs.map_or(cores > 0, |needs| {
            needs.demand(task).zip(self.capacity(&needs, host)).all(|(needs, has)| needs <= has)
        })
    }

    /// The cores of `host`, then what it has of each kind.
    pub(super) fn capacity(
        &self,
        needs: &Needs<'a>,
        host: u32,
    ) -> impl Iterator<Item = f64> + use<'a> {
        let cores = self.processors_of(host).len() as f64;
        core::iter::once(cores).chain(needs.capacities(host).iter().copied())
    }
}
