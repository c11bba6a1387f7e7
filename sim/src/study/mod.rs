//! Questions that take many runs of a scenario, or only the kernel's formulas.

// The hidden modules serve the command and the page, and are no stable interface.
mod account;
pub mod advise;
pub mod fit;
#[doc(hidden)]
pub mod open;
#[cfg(feature = "cli")]
pub(crate) mod plan;
mod progress;
mod replay;
#[doc(hidden)]
pub mod reproduce;
mod run;
pub mod solve;
pub(crate) mod statistics;
#[doc(hidden)]
pub mod sweep;
