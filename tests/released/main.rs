//! What each release's manual showed, and what users stored with it. Later releases keep both.
//! Nothing in a release's folder is ever edited.

mod commands;
mod presets;
mod programs;
