//! Every heuristic by name, for choosing one at run time.
//!
//! ```
//! use gridsched_kernel::dag::{Heuristic, registry};
//!
//! assert_eq!(registry::find("heft").expect("built in").build(&[]), Ok(Heuristic::Heft));
//! ```

use super::{Heuristic, Search};
use crate::{Entry, Param};

/// The heuristic called `name`, if there is one.
pub fn find(name: &str) -> Option<&'static Entry<Heuristic>> {
    ENTRIES.iter().find(|entry| entry.name == name)
}

const ITERATIONS: Param = Param {
    name: "iterations",
    summary: "Moves that the local search tries; by default fewer on larger graphs",
    default: None,
    min: 0.0,
    max: 1e9,
    whole: true,
};

const SEED: Param = Param {
    name: "seed",
    summary: "Seeds the local search",
    default: Some(0.0),
    min: 0.0,
    max: (1_u64 << 53) as f64,
    whole: true,
};

/// All heuristics. Under `best`, the first of equals wins.
pub static ENTRIES: &[Entry<Heuristic>] = &[
    Entry::new("heft", "Highest bottom level first, where it ends first", &[], |_| {
        Ok(Heuristic::Heft)
    }),
    Entry::new(
        "cpop",
        "The critical path on one processor, the rest where it ends first",
        &[],
        |_| Ok(Heuristic::Cpop),
    ),
    Entry::new("peft", "Like HEFT, looking ahead through a table of optimistic costs", &[], |_| {
        Ok(Heuristic::Peft)
    }),
    Entry::new("hlfet", "Highest static level first, where it starts first", &[], |_| {
        Ok(Heuristic::Hlfet)
    }),
    Entry::new("mcp", "Least latest start first, in the gap where it starts first", &[], |_| {
        Ok(Heuristic::Mcp)
    }),
    Entry::new("etf", "The task and processor that can start first", &[], |_| Ok(Heuristic::Etf)),
    Entry::new("dls", "The task and processor with the highest dynamic level", &[], |_| {
        Ok(Heuristic::Dls)
    }),
    Entry::new("ccf", "Children as their parents end, longest path first", &[], |_| {
        Ok(Heuristic::Ccf)
    }),
    Entry::new("hybrid-remapper", "Remaps HEFT's plan block by block", &[], |_| {
        Ok(Heuristic::HybridRemapper)
    }),
    Entry::new("min-min", "The task and processor that can end first", &[], |_| {
        Ok(Heuristic::MinMin)
    }),
    Entry::new("max-min", "The task whose earliest end is latest", &[], |_| Ok(Heuristic::MaxMin)),
    Entry::new("sufferage", "The task that would lose most on its second choice", &[], |_| {
        Ok(Heuristic::Sufferage)
    }),
    Entry::new("mct", "Tasks as listed, where they end first", &[], |_| Ok(Heuristic::Mct)),
    Entry::new("olb", "Tasks as listed, on the processor that is free first", &[], |_| {
        Ok(Heuristic::Olb)
    }),
    Entry::new("clustering", "Like HEFT, keeping tasks with heavy edges on one host", &[], |_| {
        Ok(Heuristic::Clustering)
    }),
    Entry::new("fewer-hosts", "Like HEFT, on only as many hosts as pay off", &[], |_| {
        Ok(Heuristic::FewerHosts)
    }),
    Entry::new("one-port", "Like HEFT, with a host's transfers taking turns", &[], |_| {
        Ok(Heuristic::OnePort)
    }),
    Entry::new(
        "best",
        "The shortest plan of all the others, improved by local search",
        &[ITERATIONS, SEED],
        |args| {
            let iterations = args.given(&ITERATIONS).map(|count| count as u32);
            Ok(Heuristic::Best(Search { iterations, seed: args.value(&SEED) as u64 }))
        },
    ),
];
