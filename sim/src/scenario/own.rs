//! Loading a scenario that names the caller's own policies.

use gridsched_kernel::chunk::Policy;

use crate::deadline::Plugins;
use crate::{Diagnostic, Files, Registry, Scenario, Source};

impl Registry {
    /// Like [`Scenario::load`], with these policies known too.
    ///
    /// # Errors
    /// The first fault in the scenario, or in a file that it names.
    pub fn load(
        &self,
        source: &Source,
        overrides: &[String],
        files: &dyn Files,
    ) -> Result<Scenario, Diagnostic> {
        Scenario::load_with(self, source, overrides, files)
    }
}

/// A [`Registry`] of chunk policies that have no parameters.
#[derive(Debug, Clone, Default)]
pub struct OwnPolicies(Registry);

impl OwnPolicies {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a policy, which hides any other of that name. Each coordinator or front-end of each run
    /// gets a clone of it.
    #[must_use]
    pub fn with<P>(self, name: &'static str, policy: P) -> Self
    where
        P: Policy + Clone + Send + Sync + 'static,
    {
        Self(self.0.chunk_policy(name, &[], move |_| policy.clone()))
    }

    /// Like [`Scenario::load`], with these policies known too.
    ///
    /// # Errors
    /// As for [`Scenario::load`].
    pub fn load(
        &self,
        source: &Source,
        overrides: &[String],
        files: &dyn Files,
    ) -> Result<Scenario, Diagnostic> {
        self.0.load(source, overrides, files)
    }
}

impl Plugins {
    /// Like [`Scenario::load`], with these parts on offer to a scenario of kind `deadline`.
    ///
    /// # Errors
    /// The first fault in the scenario, or in a file that it names.
    pub fn load(
        &self,
        source: &Source,
        overrides: &[String],
        files: &dyn Files,
    ) -> Result<Scenario, Diagnostic> {
        self.0.load(source, overrides, files)
    }
}
