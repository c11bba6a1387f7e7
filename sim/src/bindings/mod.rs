//! The kernel's controllers in terms of plain data, so that JavaScript and Python offer the same
//! options, events and actions. It serves those packages, and is no stable interface.

pub mod coordinator;
pub mod dispatcher;
mod settings;
mod workflow;

use std::collections::BTreeMap;

use gridsched_kernel::Error;

use crate::base::diagnostic::suggest;
pub use crate::base::document::edit::{edit, path_at};
use crate::base::formats::log::{Log, ReadOptions};
pub use crate::base::stop::Stop;
use crate::{Diagnostic, Source};

/// The kernel's refusal of a call.
pub fn refusal(error: Error) -> Diagnostic {
    Diagnostic::new(error)
}

/// The times of the runs that succeeded, in any log or table.
pub fn run_times(source: &Source) -> Result<Vec<f64>, Diagnostic> {
    Log::read(source, &ReadOptions::default())?.successful_times()
}

/// Gives `params` to the `build` of the policy called `name`, if that is among `known`.
fn by_name<'k, T>(
    name: &str,
    params: &BTreeMap<String, f64>,
    known: impl Iterator<Item = &'k str>,
    build: impl FnOnce(&[(&str, f64)]) -> Option<Result<T, Error>>,
) -> Result<T, Diagnostic> {
    let params: Vec<_> = params.iter().map(|(name, &value)| (name.as_str(), value)).collect();
    let unknown =
        || Diagnostic::new(format!("no policy is called {name}")).help(suggest(name, known));
    build(&params).ok_or_else(unknown)?.map_err(|error| match error {
        Error::UnknownParam { position } => {
            Diagnostic::new(format!("{name} has no parameter {}", params[position].0))
        }
        other => refusal(other),
    })
}
