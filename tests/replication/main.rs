//! Li and Mascagni, "Improving Performance via Computational Replication on a Large-Scale
//! Computational Grid", and what is built on it.

mod counts;
mod hedger;
mod hedging;
mod laws;
mod race;
mod restart;
mod simulation;
mod solve;
