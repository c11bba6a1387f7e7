//! Questions that take many runs of a scenario, or only the kernel's formulas.

// The hidden modules serve the command and the page, and are no stable interface.
pub mod advise;
pub mod fit;
#[doc(hidden)]
pub mod open;
#[cfg(feature = "cli")]
pub(crate) mod plan;
#[doc(hidden)]
pub mod reproduce;
pub mod solve;
#[doc(hidden)]
pub mod sweep;
