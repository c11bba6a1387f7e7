//! The online policies: a source, a compute site and a destination for each job.

use super::least;
use super::site::{Site, numbered};
use crate::error::{Error, non_negative};

/// A job that reads one file and writes another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Job {
    work: f64,
    input_bytes: f64,
    output_bytes: f64,
}

impl Job {
    /// A job of the given sizes.
    ///
    /// # Errors
    /// `OutOfRange` unless all are finite and at least 0.
    pub fn new(work: f64, input_bytes: f64, output_bytes: f64) -> Result<Self, Error> {
        Ok(Self {
            work: non_negative("work", work)?,
            input_bytes: non_negative("input_bytes", input_bytes)?,
            output_bytes: non_negative("output_bytes", output_bytes)?,
        })
    }

    /// The amount of computing.
    pub fn work(&self) -> f64 {
        self.work
    }

    /// The size of the file that it reads.
    pub fn input_bytes(&self) -> f64 {
        self.input_bytes
    }

    /// The size of the file that it writes.
    pub fn output_bytes(&self) -> f64 {
        self.output_bytes
    }

    /// The estimated seconds to completion at `site`: transfer + disk time + `work / Est`. The
    /// input comes from `source`, unless the site holds it.
    #[inline]
    pub fn completion_s(&self, site: &Site, source: &Site) -> f64 {
        let transfer_s = if site.holds_input { 0.0 } else { source.transfer_s(self.input_bytes) };
        let disk_s = (self.input_bytes + self.output_bytes) / site.disk_bandwidth;
        transfer_s + disk_s + self.work / site.estimated_speed()
    }

    fn can_run_at(&self, site: &Site) -> bool {
        let copy_bytes = if site.awaits_input { 0.0 } else { self.input_bytes };
        site.holds_input || site.room_bytes >= copy_bytes + self.output_bytes
    }
}

/// Where a job reads, runs and writes.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// The site that supplies the input. If it is not the compute site, that keeps a copy.
    pub source: u32,
    /// The site that runs the job.
    pub compute: u32,
    /// The site that stores the output.
    pub destination: u32,
    /// [`Job::completion_s`] at the compute site.
    pub estimate_s: f64,
}

impl Placement {
    /// A placement by a policy of your own.
    pub fn new(source: u32, compute: u32, destination: u32, estimate_s: f64) -> Self {
        Self { source, compute, destination, estimate_s }
    }
}

/// An online policy. Each takes the least estimated completion time among the sites it allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placer {
    /// Any site that holds the input, or has room for it and the output.
    Greedy,
    /// The sites that hold the input.
    OwnerComputes,
    /// As `Greedy`, but not the overloaded sites, unless all are.
    LoadBoundRead,
    /// As `OwnerComputes`; but an overloaded site sends the output to the site of greatest
    /// estimated speed that has room.
    LoadBoundWrite,
}

impl Placer {
    /// Places `job`, or gives `None` if no site holds its input. Sites whose estimated speed is
    /// below `bound` are overloaded. A copy comes from the holder that would send it soonest, and
    /// ties go to the lowest number.
    pub fn place(&self, job: &Job, sites: &[Site], bound: f64) -> Option<Placement> {
        let holders = numbered(sites).filter(|(_, site)| site.holds_input);
        let ((sender, source), _) =
            least(holders.clone().map(|holder| (holder, holder.1.transfer_s(1.0))))?;
        let timed = |(number, site)| ((number, site), job.completion_s(site, source));
        let able = numbered(sites).filter(|(_, site)| job.can_run_at(site));

        let ((compute, site), estimate_s) = match self {
            Self::OwnerComputes | Self::LoadBoundWrite => least(holders.map(timed)),
            Self::Greedy => least(able.map(timed)),
            Self::LoadBoundRead => {
                let light = able.clone().filter(|(_, site)| !site.is_overloaded(bound));
                least(light.map(timed)).or_else(|| least(able.map(timed)))
            }
        }?;

        let mut destination = compute;
        if *self == Self::LoadBoundWrite && site.is_overloaded(bound) {
            let roomy = numbered(sites).filter(|(_, site)| site.room_bytes >= job.output_bytes);
            let fastest = least(roomy.map(|(number, site)| (number, -site.estimated_speed())));
            destination = fastest.map_or(compute, |(number, _)| number);
        }
        let source = if site.holds_input { compute } else { sender };
        Some(Placement { source, compute, destination, estimate_s })
    }
}
