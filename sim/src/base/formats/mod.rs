//! Readers for the files and values that scenarios use.

mod json;
pub(crate) mod log;
pub(crate) mod samples;
pub(crate) mod table;
pub(crate) mod units;
pub(crate) mod workflow;
pub(crate) mod xml;
