//! The papers' experiments, rerun from the presets: their figures, and verdicts on their claims.
//! Each paper is a file here, with the functions `figures` and `claims`, and a row of `papers!`.

mod choice;
mod claim;
mod figure;
mod judge;
mod lab;
mod measurement;
mod numbers;

pub use choice::Chosen;
pub use claim::{Claim, Trial, Verdict};
pub use figure::{Figure, Point};
pub use lab::Lab;
use serde::Serialize;

/// A publication whose experiments can be rerun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Paper {
    /// The name to choose it by.
    pub name: &'static str,
    /// The kind of scenario that its experiments are.
    pub kind: &'static str,
    /// Its title.
    pub title: &'static str,
}

/// Dispatches by name and not through function pointers, so the linker can drop unused claims.
macro_rules! papers {
    ($($file:ident: $name:literal, $kind:literal, $title:literal;)*) => {
        /// All papers.
        pub const PAPERS: &[Paper] = &[$(Paper { name: $name, kind: $kind, title: $title }),*];

        impl Paper {
            /// How to draw its figures.
            pub fn figures(&self) -> Vec<Figure> {
                $(if self.name == $name { return $file::figures(); })*
                Vec::new()
            }

            /// Its claims, judged by runs made in `lab`.
            pub fn claims(&self, lab: &Lab) -> Vec<Claim> {
                $(if self.name == $name { return $file::claims(lab); })*
                Vec::new()
            }
        }
    };
}

mod bricks;
mod datagrid;
mod load_sharing;
mod replication;
mod rescheduling;

papers! {
    load_sharing: "load-sharing", "load-sharing", "Implicit load sharing strategy for grid computing system";
    rescheduling: "rescheduling", "workflow", "Re-scheduling and Error Recovering Algorithm for Distributed Environments";
    replication: "replication", "replication", "Improving Performance via Computational Replication on a Large-Scale Computational Grid";
    bricks: "bricks", "deadline", "Bricks: A Performance Evaluation System for Scheduling Algorithms on the Grids";
    datagrid: "datagrid", "datagrid", "Performance Analysis of Scheduling and Replication Algorithms on Grid Datafarm Architecture for High Energy Physics Applications";
}
