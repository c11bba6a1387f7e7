//! The chunk policies beyond the dissertation's, and the kernel inside real programs.

mod bare_metal;
mod bench;
mod failing;
mod finish_time;
mod portfolio;
#[cfg(unix)]
mod processes;
mod rounds;
mod targets;
mod twin;
