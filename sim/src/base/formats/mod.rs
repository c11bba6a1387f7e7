//! Readers for the files and values that scenarios use.

pub(crate) mod as_workflow;
mod json;
pub(crate) mod log;
pub(crate) mod samples;
pub(crate) mod table;
pub(crate) mod units;
pub(crate) mod workflow;
pub(crate) mod xml;
