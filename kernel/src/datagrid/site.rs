//! What a scheduler knows about a site.

use crate::error::{Error, positive, require};

/// A site at the moment of a decision. Its number is its position in the slice of all sites.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Site {
    pub(super) speed: f64,
    pub(super) disk_bandwidth: f64,
    pub(super) wan_bandwidth: f64,
    /// How many jobs are running there.
    pub load: u32,
    /// How many transfers are leaving it.
    pub transfers: u32,
    /// How many more bytes it could store, if it gave up every copy that it may.
    pub room_bytes: f64,
    /// Whether it has a whole copy of the job's input.
    pub holds_input: bool,
    /// Whether a copy of the job's input is on its way there, and so needs no further room.
    pub awaits_input: bool,
    /// Whether a background copy is leaving it.
    pub replicating: bool,
}

impl Site {
    /// An idle site with unlimited room and no input. The speed is that of all its nodes, in work
    /// per second; the bandwidths are those of all its disks and of its outgoing link.
    ///
    /// # Errors
    /// `OutOfRange` unless all are positive and the speed is finite.
    pub fn new(speed: f64, disk_bandwidth: f64, wan_bandwidth: f64) -> Result<Self, Error> {
        Ok(Self {
            speed: positive("speed", speed)?,
            disk_bandwidth: require(disk_bandwidth > 0.0, "disk_bandwidth", disk_bandwidth)?,
            wan_bandwidth: require(wan_bandwidth > 0.0, "wan_bandwidth", wan_bandwidth)?,
            load: 0,
            transfers: 0,
            room_bytes: f64::INFINITY,
            holds_input: false,
            awaits_input: false,
            replicating: false,
        })
    }

    /// The speed that one more job would get: `Est = speed / (load + 1)`.
    #[inline]
    pub fn estimated_speed(&self) -> f64 {
        self.speed / (f64::from(self.load) + 1.0)
    }

    /// Whether `Est` is below `bound`, the speed that the slides call *specified*.
    #[inline]
    pub(crate) fn is_overloaded(&self, bound: f64) -> bool {
        self.estimated_speed() < bound
    }

    /// Seconds to send `bytes` from this site beside its other transfers.
    #[inline]
    pub fn transfer_s(&self, bytes: f64) -> f64 {
        bytes * (f64::from(self.transfers) + 1.0) / self.wan_bandwidth
    }
}

/// Each site with its number.
pub(super) fn numbered(sites: &[Site]) -> impl Iterator<Item = (u32, &Site)> + Clone {
    (0..u32::MAX).zip(sites)
}
