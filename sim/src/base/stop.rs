//! Stops a long call from another thread, as on Ctrl-C in Python.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local!(static WATCHED: OnceCell<Stop> = const { OnceCell::new() });

/// A flag that stops the simulations on all threads that [`watch`](Self::watch) it.
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

/// The panic payload of a stopped thread. Unwinding saves every model from handling cancellation.
#[derive(Debug)]
struct Stopped;

impl Stop {
    /// Makes this thread watch the flag from now on.
    pub fn watch(&self) {
        WATCHED.with(|watched| _ = watched.set(self.clone()));
    }

    /// Sets the flag.
    pub fn stop(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Unwinds if this thread's flag is set.
#[cold]
pub(crate) fn check() {
    if WATCHED.with(|it| it.get().is_some_and(|stop| stop.0.load(Ordering::Relaxed))) {
        std::panic::resume_unwind(Box::new(Stopped));
    }
}
