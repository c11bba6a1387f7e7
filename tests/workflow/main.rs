//! Workflows: the planner, the file readers, the command line and the simulator.

mod batch;
mod case;
mod changes;
mod clusters;
mod coordinator;
mod engine;
mod explain;
mod files;
mod fuzz;
mod naive;
mod needs;
mod owning;
mod papers;
mod plan;
mod processes;
mod properties;
mod simulation;
mod validate;
