//! Making copies in the background, and deleting them.

use super::least;
use super::site::{Site, numbered};
use crate::error::{Error, finite, non_negative, require};

/// One site's copy of a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Replica {
    file: u32,
    bytes: f64,
    stored_s: f64,
    used_s: f64,
    accesses: u32,
    /// How many whole copies of the file the grid has, this one among them.
    pub copies: u32,
    /// Whether a job or a transfer needs this copy now.
    pub in_use: bool,
}

impl Replica {
    /// An unused sole copy of the file numbered `file`, stored at the time `stored_s`.
    ///
    /// # Errors
    /// `OutOfRange` unless both are finite and the size is at least 0.
    pub fn new(file: u32, bytes: f64, stored_s: f64) -> Result<Self, Error> {
        let (bytes, stored_s) = (non_negative("bytes", bytes)?, finite("stored_s", stored_s)?);
        Ok(Self { file, bytes, stored_s, used_s: stored_s, accesses: 0, copies: 1, in_use: false })
    }

    /// The file's number.
    pub fn file(&self) -> u32 {
        self.file
    }

    /// The file's size.
    pub fn bytes(&self) -> f64 {
        self.bytes
    }

    /// When it was stored.
    pub fn stored_s(&self) -> f64 {
        self.stored_s
    }

    /// When it was last accessed, or else stored.
    pub fn used_s(&self) -> f64 {
        self.used_s
    }

    /// How often it has been accessed.
    pub fn accesses(&self) -> u32 {
        self.accesses
    }

    /// Counts a job's use of this copy.
    pub fn access(&mut self, now_s: f64) {
        self.accesses = self.accesses.saturating_add(1);
        self.used_s = self.used_s.max(now_s);
    }

    /// Accesses per second since it was stored, taking its age as at least a second.
    #[inline]
    pub fn access_rate(&self, now_s: f64) -> f64 {
        f64::from(self.accesses) / (now_s - self.stored_s).max(1.0)
    }

    /// Whether it may be deleted: it is not in use, and not the only copy.
    #[inline]
    pub fn is_spare(&self) -> bool {
        self.copies > 1 && !self.in_use
    }
}

/// The source and destination of the next copy by LoadBound-Replication, if one is called for.
///
/// The source has the least estimated speed among the overloaded sites that run a job and send no
/// background copy. The destination has the greatest of all, which must exceed the source's.
pub fn replication_route(sites: &[Site], bound: f64) -> Option<(u32, u32)> {
    let strained = numbered(sites)
        .filter(|(_, site)| site.load > 0 && !site.replicating && site.is_overloaded(bound));
    let (source, slowest) = least(strained.map(|(number, site)| (number, site.estimated_speed())))?;
    let (destination, negated) =
        least(numbered(sites).map(|(number, site)| (number, -site.estimated_speed())))?;
    (-negated > slowest).then_some((source, destination))
}

/// The file to copy: of the source's replicas that have been accessed and fit in `room_bytes`, the
/// first of greatest access rate. Pass only those that the destination neither has nor awaits.
pub fn hottest<'a>(
    replicas: impl IntoIterator<Item = &'a Replica>,
    now_s: f64,
    room_bytes: f64,
) -> Option<u32> {
    let wanted = replicas.into_iter().filter(|it| it.accesses > 0 && it.bytes <= room_bytes);
    least(wanted.map(|it| (it.file, -it.access_rate(now_s)))).map(|(file, _)| file)
}

/// The rule for deleting spare copies at one site.
///
/// It takes them in batches, least recently used first, and within a batch deletes in rising order
/// of access rate over copies. The default has batches of 10 and compactness 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Elimination {
    compactness: f64,
    batch: usize,
}

impl Default for Elimination {
    fn default() -> Self {
        Self { compactness: 0.0, batch: 10 }
    }
}

impl Elimination {
    /// Once begun, it goes on until the part `compactness` of the disk is free.
    ///
    /// # Errors
    /// `OutOfRange` unless the compactness is from 0 to 1 and the batch at least 1.
    pub fn new(compactness: f64, batch: u32) -> Result<Self, Error> {
        require((0.0..=1.0).contains(&compactness), "compactness", compactness)?;
        require(batch >= 1, "batch", batch.into())?;
        Ok(Self { compactness, batch: batch as usize })
    }

    /// Those of a site's replicas that [`victims`](Self::victims) has to see, given all of them by
    /// rising time of last use and then by file. It reads no more of them than that.
    pub fn shortlist(
        &self,
        by_use: impl IntoIterator<Item = Replica>,
        total_bytes: f64,
        mut free_bytes: f64,
        needed_bytes: f64,
    ) -> impl Iterator<Item = Replica> {
        let goal = needed_bytes.max(total_bytes * self.compactness);
        // The rest of the last batch, and one more lest the order of a sum change its rounding.
        let mut extra = self.batch.saturating_mul(2);
        by_use.into_iter().filter(Replica::is_spare).take_while(move |replica| {
            extra -= usize::from(free_bytes >= goal);
            free_bytes += replica.bytes;
            extra > 0
        })
    }

    /// The copies to delete, in order, so that `max(needed, total × compactness)` bytes are free.
    /// If that is out of reach, all spare copies. Reorders `replicas`, which are those of one site.
    pub fn victims<'a>(
        &self,
        replicas: &'a mut [Replica],
        now_s: f64,
        total_bytes: f64,
        mut free_bytes: f64,
        needed_bytes: f64,
    ) -> &'a [Replica] {
        let goal = needed_bytes.max(total_bytes * self.compactness);
        let by_use =
            |a: &Replica, b: &Replica| a.used_s.total_cmp(&b.used_s).then(a.file.cmp(&b.file));
        let score = |replica: &Replica| replica.access_rate(now_s) / f64::from(replica.copies);

        replicas.sort_unstable_by(|a, b| b.is_spare().cmp(&a.is_spare()).then(by_use(a, b)));
        let spare = replicas.partition_point(Replica::is_spare);
        let mut count = 0;
        'batches: for batch in replicas[..spare].chunks_mut(self.batch) {
            batch.sort_unstable_by(|a, b| score(a).total_cmp(&score(b)).then(by_use(a, b)));
            for replica in batch {
                let short = free_bytes < goal;
                if !short {
                    break 'batches;
                }
                free_bytes += replica.bytes;
                count += 1;
            }
        }
        &replicas[..count]
    }
}
