//! What all other modules may use: source text, diagnostics, documents, file formats, charts and
//! traces. Nothing here knows of platforms or scenarios.

pub(crate) mod chart;
pub(crate) mod diagnostic;
pub(crate) mod document;
pub(crate) mod drawing;
pub(crate) mod estimate;
pub(crate) mod formats;
pub(crate) mod memory;
pub(crate) mod numbers;
pub(crate) mod ordered;
pub(crate) mod random;
pub(crate) mod source;
pub(crate) mod stop;
pub(crate) mod text;
pub mod trace;
