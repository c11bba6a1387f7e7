//! The papers' experiments, rerun from the presets: their figures, and verdicts on their claims.
//! Each paper is a file here, which has `figures` and `SECTIONS`, and a row of `papers!`.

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

/// Judges a group of claims.
type Section = fn(&Lab) -> Vec<Claim>;

impl Paper {
    /// Its claims, judged by runs made in `lab`.
    pub fn claims(&self, lab: &Lab) -> Vec<Claim> {
        self.sections().iter().flat_map(|section| section(lab)).collect()
    }

    /// One group of those claims, counted from 0, or `None` past the last. A page can show each
    /// group while the next is judged.
    pub fn claims_of_section(&self, position: usize, lab: &Lab) -> Option<Vec<Claim>> {
        self.sections().get(position).map(|section| section(lab))
    }
}

/// `PAPERS` holds no function pointers, so the linker can drop claims that a program never judges.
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

            fn sections(&self) -> &'static [Section] {
                $(if self.name == $name { return $file::SECTIONS; })*
                &[]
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
