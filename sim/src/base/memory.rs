//! Estimates of memory, so that a run which cannot fit is refused rather than killed.

use std::sync::{Condvar, Mutex, PoisonError};

use super::document::Document;
use crate::Diagnostic;

/// Less than this is taken to be there, which spares ordinary runs all checks.
const NEGLIGIBLE_BYTES: f64 = 100e6;

/// What a run holds at its peak, with the spare capacity of its lists. The sizes of its parts are
/// measured and rounded up; `make bench-growth` tries the largest inputs under a cap.
#[derive(Debug, Clone, Default)]
pub(crate) struct Footprint {
    parts: Vec<Part>,
}

#[derive(Debug, Clone)]
struct Part {
    /// The scenario's key that sets the count.
    key: &'static str,
    count: u64,
    things: &'static str,
    bytes: f64,
}

impl Footprint {
    /// Adds `count` of some `things`, of `each` bytes.
    pub(crate) fn with(
        mut self,
        key: &'static str,
        count: u64,
        things: &'static str,
        each: u64,
    ) -> Self {
        self.parts.push(Part { key, count, things, bytes: count as f64 * each as f64 });
        self
    }

    pub(crate) fn bytes(&self) -> f64 {
        self.parts.iter().map(|part| part.bytes).sum()
    }

    /// The error is at the key of the largest part.
    pub(crate) fn check(&self, document: &Document) -> Result<(), Diagnostic> {
        let largest = self.parts.iter().max_by(|a, b| a.bytes.total_cmp(&b.bytes));
        let Some(Part { key, count, things, .. }) = largest.filter(|_| !fits(self.bytes())) else {
            return Ok(());
        };
        let message = format!(
            "this needs about {:.1} GB of memory, above all for {count} {things}, which is more \
             than gridsched may take here",
            self.bytes() / 1e9
        );
        Err(document.error(key, message).help("make it smaller, or run it with more memory"))
    }
}

/// Watches a backlog whose size nobody can tell beforehand.
pub(crate) struct Room {
    /// How many things there is known to be memory for.
    known: u64,
    things: &'static str,
    each: u64,
}

impl Room {
    pub(crate) fn new(known: u64, things: &'static str, each: u64) -> Self {
        Self { known, things, each }
    }

    /// Says why the run must end, if there is no memory for `count` things and as many again.
    #[inline]
    pub(crate) fn make(&mut self, count: u64) -> Result<(), String> {
        if count > self.known {
            let wanted = count.max(2 * self.known);
            if !fits(((wanted - self.known) * self.each) as f64) {
                let (things, gigabytes) = (self.things, (wanted * self.each) as f64 / 1e9);
                return Err(format!(
                    "{count} {things} have piled up, and more would need about {gigabytes:.1} GB \
                     of memory"
                ));
            }
            self.known = wanted;
        }
        Ok(())
    }
}

/// Whether the process could take `bytes` more.
pub(crate) fn fits(bytes: f64) -> bool {
    if bytes < NEGLIGIBLE_BYTES {
        return true;
    }
    // A reservation touches no page. It fails beyond `ulimit -v`, or a browser's address space.
    let mut reserved = Vec::<u8>::new();
    let fits = bytes <= machine_bytes() && reserved.try_reserve_exact(bytes as usize).is_ok();
    std::hint::black_box(reserved);
    fits
}

/// The machine's memory, or less in a container or a batch job.
#[cfg(feature = "cli")]
fn machine_bytes() -> f64 {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    let Ok(mut system) = System::new() else { return f64::INFINITY };
    system.refresh_memory();
    let of_process = sysinfo::get_current_pid().ok().and_then(|pid| {
        let (processes, details) = (ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(processes, false, details);
        system.process(pid)?.cgroup_limits()
    });
    let groups = of_process.into_iter().chain(system.cgroup_limits()).map(|it| it.total_memory);
    let known = groups.chain([system.total_memory()]).filter(|&bytes| bytes > 0);
    known.min().map_or(f64::INFINITY, |bytes| (bytes + system.total_swap()) as f64)
}

#[cfg(not(feature = "cli"))]
fn machine_bytes() -> f64 {
    f64::INFINITY
}

/// The estimates of the large runs that are under way, on all threads.
static UNDER_WAY: Mutex<u64> = Mutex::new(0);
static ONE_ENDED: Condvar = Condvar::new();

/// A run's share of memory, until it is dropped.
pub(crate) struct Turn(u64);

impl Turn {
    /// Waits until a run of `bytes` fits beside those under way, or is the only one.
    pub(crate) fn wait(bytes: f64) -> Option<Self> {
        if bytes < NEGLIGIBLE_BYTES / 10.0 {
            return None;
        }
        let under_way = UNDER_WAY.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |others: &mut u64| *others > 0 && !fits(*others as f64 + bytes);
        *ONE_ENDED.wait_while(under_way, is_full).unwrap_or_else(PoisonError::into_inner) +=
            bytes as u64;
        Some(Self(bytes as u64))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *UNDER_WAY.lock().unwrap_or_else(PoisonError::into_inner) -= self.0;
        ONE_ENDED.notify_all();
    }
}
