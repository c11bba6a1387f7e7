//! Chunk policies from outside the kernel.

use gridsched_kernel::chunk::{BoxedPolicy, Policy};
use gridsched_kernel::{Args, Param};

use crate::Registry;

impl Registry {
    /// Adds a chunk policy, for `kind = "load-sharing"`. Each master or front-end of each run
    /// makes its own. The example `own_policy` shows one in use.
    #[must_use]
    pub fn chunk_policy<P: Policy + 'static>(
        self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args) -> P + Send + Sync + 'static,
    ) -> Self {
        self.add(name, params, move |args| BoxedPolicy::new(make(args)))
    }
}
