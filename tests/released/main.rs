//! What release 0.1.0 offered, which every later release keeps. Nothing in `0.1.0/` is ever edited.

mod commands;
mod exports;
mod presets;
mod programs;
