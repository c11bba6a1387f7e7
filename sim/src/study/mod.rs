//! Questions that take many runs of a scenario, or only the kernel's formulas.

pub mod advise;
pub mod fit;
#[cfg(feature = "cli")]
pub(crate) mod plan;
// The two hidden modules serve the command and the page, and are no stable interface.
#[doc(hidden)]
pub mod reproduce;
pub mod solve;
#[doc(hidden)]
pub mod sweep;
