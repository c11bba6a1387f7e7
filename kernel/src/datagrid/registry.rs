//! Every built-in combination of placement and replication by name, for choosing one at run time.

use super::Placer;
use crate::named::Entry;
use crate::param::{Args, Param};

const BOUND: Param = Param {
    name: "bound",
    summary: "a site is overloaded below this part of the fastest site's speed",
    default: Some(0.4),
    min: 0.0,
    max: 1.0,
    whole: false,
};

const PERIOD: Param = Param {
    name: "period",
    summary: "seconds between the replica manager's checks",
    default: Some(3600.0),
    min: 1e-3,
    max: 1e12,
    whole: false,
};

/// An online policy, with or without background replication.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Policy {
    /// Where jobs go.
    pub placer: Placer,
    /// The estimated speed below which a site is overloaded, as a part of the fastest site's speed.
    pub bound: f64,
    /// Seconds between chances to start a background copy, if any are made.
    pub replication_period_s: Option<f64>,
}

/// Greedy, which counts no site as overloaded.
impl Default for Policy {
    fn default() -> Self {
        Self { placer: Placer::Greedy, bound: 0.0, replication_period_s: None }
    }
}

/// All built-in policies, in the order of the slides.
pub static ENTRIES: &[Entry<Policy>] = &[
    Entry::new("greedy", "the site that would finish first; it keeps the input", &[], |args| {
        Ok(online(Placer::Greedy, args))
    }),
    Entry::new("owner-computes", "the holder of the input that would finish first", &[], |args| {
        Ok(online(Placer::OwnerComputes, args))
    }),
    Entry::new("loadbound-read", "greedy among the sites not overloaded", &[BOUND], |args| {
        Ok(online(Placer::LoadBoundRead, args))
    }),
    Entry::new(
        "loadbound-write",
        "owner computes; an overloaded site sends its output elsewhere",
        &[BOUND],
        |args| Ok(online(Placer::LoadBoundWrite, args)),
    ),
    Entry::new(
        "loadbound-replication",
        "owner computes; busy files are copied off overloaded sites in the background",
        &[BOUND, PERIOD],
        |args| {
            let replication_period_s = Some(args.value(&PERIOD));
            Ok(Policy { replication_period_s, ..online(Placer::OwnerComputes, args) })
        },
    ),
];

/// The policy called `name`, if there is one.
pub fn find(name: &str) -> Option<&'static Entry<Policy>> {
    ENTRIES.iter().find(|entry| entry.name == name)
}

fn online(placer: Placer, args: &Args) -> Policy {
    Policy { placer, bound: args.value(&BOUND), replication_period_s: None }
}
