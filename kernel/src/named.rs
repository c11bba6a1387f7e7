//! A row of a registry.

use crate::error::Error;
use crate::param::{Args, Param};

/// The name and parameters of a `T` that is chosen at run time, and the means to make it.
#[derive(Debug)]
pub struct Entry<T> {
    /// The name, in lower case with hyphens.
    pub name: &'static str,
    /// Other names for the same rule.
    pub aliases: &'static [&'static str],
    /// What it does, in a line.
    pub summary: &'static str,
    /// Its parameters.
    pub params: &'static [Param],
    /// The parameters that describe the tasks or the platform. Their defaults are placeholders, so
    /// give values from a profiling run.
    pub profiled: &'static [Param],
    pub(crate) make: fn(&Args) -> Result<T, Error>,
}

impl<T> Entry<T> {
    pub(crate) const fn new(
        name: &'static str,
        summary: &'static str,
        params: &'static [Param],
        make: fn(&Args) -> Result<T, Error>,
    ) -> Self {
        Self { name, aliases: &[], summary, params, profiled: &[], make }
    }

    /// Makes it with the named parameters set, and the rest at their defaults.
    ///
    /// # Errors
    /// `UnknownParam` or `OutOfRange`.
    pub fn build(&self, params: &[(&str, f64)]) -> Result<T, Error> {
        (self.make)(&Args::new(self.params, params)?)
    }
}
