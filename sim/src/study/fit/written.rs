//! A scenario that was written from a log.

use std::io;
use std::sync::Arc;

use crate::{Diagnostic, Files, Scenario, Source, Workflow};

/// A scenario's text, and the one file of tasks that it names.
#[derive(Debug, Clone)]
pub(crate) struct Written {
    pub(crate) text: String,
    pub(crate) data_name: String,
    pub(crate) data: Arc<str>,
    /// That file, parsed, if it is a workflow.
    pub(crate) workflow: Option<Arc<Workflow>>,
}

impl Files for Written {
    fn read(&self, path: &str) -> io::Result<Source> {
        let data = (path == self.data_name).then(|| Source::new(path, &*self.data));
        data.ok_or(io::ErrorKind::NotFound.into())
    }

    fn parsed_workflow(&self, path: &str) -> Option<Workflow> {
        self.workflow.as_deref().filter(|_| path == self.data_name).cloned()
    }
}

impl Written {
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
