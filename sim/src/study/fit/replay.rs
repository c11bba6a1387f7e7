//! A scenario that was written from a log, and running many of them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[cfg(feature = "parallel")]
use rayon::prelude::*;

use crate::{Diagnostic, Files, Scenario, Source, Workflow};

/// A scenario's text, and the one file of tasks that it names.
#[derive(Debug, Clone)]
pub(crate) struct Replay {
    pub(crate) text: String,
    pub(crate) data_name: String,
    pub(crate) data: Arc<str>,
    /// That file as it reads, if it is a workflow.
    pub(crate) workflow: Option<Arc<Workflow>>,
}

impl Files for Replay {
    fn read(&self, path: &str) -> io::Result<Source> {
        let data = (path == self.data_name).then(|| Source::new(path, &*self.data));
        data.ok_or(io::ErrorKind::NotFound.into())
    }

    fn parsed_workflow(&self, path: &str) -> Option<Workflow> {
        self.workflow.as_deref().filter(|_| path == self.data_name).cloned()
    }
}

impl Replay {
    pub(crate) fn source(&self) -> Source {
        Source::new("the fitted scenario", &self.text)
    }

    pub(crate) fn load(&self, overrides: &[String]) -> Result<Scenario, Diagnostic> {
        Scenario::load(&self.source(), overrides, self)
    }

    /// The mean makespan, and the warnings that do not come from reading the tasks.
    pub(crate) fn makespan_s(&self) -> Result<(Option<f64>, Vec<String>), Diagnostic> {
        let mut report = self.load(&[])?.run(&|_, _| {});
        report.warnings.retain(|warning| !warning.starts_with(&self.data_name));
        Ok((report.results[0].mean("makespan_s"), report.warnings))
    }
}

/// A TOML string, or text that is safe in a comment. JSON's escapes are TOML's too.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

/// Counts simulations for the caller. The total grows as more turn out to be needed.
pub(crate) struct Progress<'p> {
    tell: &'p (dyn Fn(usize, usize) + Sync),
    done: AtomicUsize,
    total: AtomicUsize,
}

impl<'p> Progress<'p> {
    pub(crate) fn new(tell: &'p (dyn Fn(usize, usize) + Sync)) -> Self {
        Self { tell, done: AtomicUsize::new(0), total: AtomicUsize::new(0) }
    }

    /// Does `work` on each item, on all cores with the feature `parallel`. The fault is that of
    /// the first item with one.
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
