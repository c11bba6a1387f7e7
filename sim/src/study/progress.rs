//! Running many simulations, and counting them for the caller.

use std::sync::atomic::{AtomicUsize, Ordering};

#[cfg(feature = "parallel")]
use rayon::prelude::*;

use crate::Diagnostic;

/// Counts finished simulations for the caller. The total grows as more turn out to be needed.
pub(crate) struct Progress<'p> {
    tell: &'p (dyn Fn(usize, usize) + Sync),
    done: AtomicUsize,
    total: AtomicUsize,
}

impl<'p> Progress<'p> {
    pub(crate) fn new(tell: &'p (dyn Fn(usize, usize) + Sync)) -> Self {
        Self { tell, done: AtomicUsize::new(0), total: AtomicUsize::new(0) }
    }

    /// Runs `work` on each item, on all cores with the feature `parallel`. Returns the error of the
    /// earliest item that fails.
    pub(crate) fn each<I: Sync, O: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<O, Diagnostic> + Sync,
    ) -> Result<Vec<O>, Diagnostic> {
        let total = self.total.fetch_add(items.len(), Ordering::Relaxed) + items.len();
        #[cfg(feature = "parallel")]
        let items = items.par_iter();
        #[cfg(not(feature = "parallel"))]
        let items = items.iter();
        let results = items.map(|item| {
            let result = work(item);
            (self.tell)(self.done.fetch_add(1, Ordering::Relaxed) + 1, total);
            result
        });
        results.collect::<Vec<_>>().into_iter().collect()
    }
}
