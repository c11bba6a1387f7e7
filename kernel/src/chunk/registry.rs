//! Every built-in policy by name, for choosing one at run time.
//!
//! ```
//! use gridsched_kernel::chunk::registry;
//!
//! let policy = registry::find("css").expect("built in").build(&[("chunk", 32.0)])?;
//! # Ok::<(), gridsched_kernel::Error>(())
//! ```

use super::forward::forward_hooks;
use super::policies::*;
use super::{Policy, Star};
use crate::error::Error;
use crate::named::Entry;
use crate::param::Args;

/// The policy called `name`, if there is one.
pub fn find(name: &str) -> Option<&'static Entry<AnyPolicy>> {
    ENTRIES.iter().find(|entry| entry.name == name || entry.aliases.contains(&name))
}

/// Any one of the built-in policies. Using it links all of them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AnyPolicy(Variant);

/// What an [`AnyPolicy`] remembers about a worker.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct AnyMemory(Option<VariantMemory>);

/// Makes `ENTRIES` and `AnyPolicy` from a row for each type, with the names that it goes by.
macro_rules! policies {
    ($($type:ident {$(
        $name:literal $(| $alias:literal)*, $(profiled [$($profiled:ident),*])? [$($param:ident),*],
        $summary:literal, |$args:pat_param| $make:expr;
    )*})*) => {
        /// All built-in policies.
        pub static ENTRIES: &[Entry<AnyPolicy>] = &[$($(Entry {
            name: $name,
            aliases: &[$($alias),*],
            summary: $summary,
            params: &[$($($profiled,)*)? $($param),*],
            profiled: &[$($($profiled),*)?],
            make: |$args| Ok($make.into()),
        },)*)*];

        #[derive(Debug, Clone, Copy, PartialEq)]
        enum Variant {
            $($type($type)),*
        }

        #[derive(Debug, Clone, Copy, PartialEq)]
        enum VariantMemory {
            $($type(<$type as Policy>::Memory)),*
        }

        $(impl From<$type> for AnyPolicy {
            fn from(policy: $type) -> Self {
                Self(Variant::$type(policy))
            }
        })*

        macro_rules! chosen {
            ($any:expr, |$policy:ident| $call:expr) => {
                match $any {
                    $(AnyPolicy(Variant::$type($policy)) => $call,)*
                }
            };
            // A worker's memory starts at its default.
            ($any:expr, $worker:ident, mut $memory:ident, |$policy:ident| $call:expr) => {
                match $any {
                    $(AnyPolicy(Variant::$type($policy)) => loop {
                        match &mut $memory.0 {
                            Some(VariantMemory::$type($memory)) => break $call,
                            other => *other = Some(VariantMemory::$type(Default::default())),
                        }
                    },)*
                }
            };
            ($any:expr, $a:ident, $b:ident, |$policy:ident| $call:expr) => {
                match (&$any.0, &$a.1.0, &$b.1.0) {
                    $((Variant::$type($policy), Some(VariantMemory::$type(a)), Some(VariantMemory::$type(b))) => {
                        let ($a, $b) = (($a.0, a), ($b.0, b));
                        $call
                    })*
                    _ => Default::default(),
                }
            };
        }

        impl Policy for AnyPolicy {
            type Memory = AnyMemory;
            forward_hooks!(chosen);
        }
    };
}

policies! {
    FinishTime {
        "finish-time", [PATIENCE, RISK, COPIES], "Sizes chunks so that all finish together; survives slow workers",
            |args| FinishTime::new(args.value(&PATIENCE))?
                .with_risk(args.value(&RISK))?
                .with_copies(args.value(&COPIES) > 0.0);
    }
    Ss {
        "ss" | "dynamic", [], "Self-scheduling: one task a request",
            |_| Ss::default();
    }
    Css {
        "css", [CHUNK], "Chunk self-scheduling: a fixed chunk for each of the worker's slots",
            |args| Css::new(args.value(&CHUNK) as u64)?;
    }
    Gss {
        "gss" | "guided", [], "Guided: an equal share of what remains",
            |_| Gss::default();
    }
    Tss {
        "tss", [], "Trapezoid: chunks shrink by a fixed step",
            |_| Tss::default();
    }
    Fiss {
        "fiss", [FISS_STAGES], "Fixed increase: chunks grow by a fixed step each round",
            |args| args.given(&FISS_STAGES).map_or(Ok(Fiss::default()), |b| Fiss::new(b as u32))?;
    }
    Fss {
        "fss", [], "Factoring: each stage shares out half of the rest equally",
            |_| Fss::default();
    }
    Wfss {
        "wfss", [], "Weighted factoring: stages are shared by believed speed",
            |_| Wfss::default();
    }
    Awfss {
        "awfss", [], "Adaptive weighted factoring: believed speed first, then measured",
            |_| Awfss::default();
    }
    Crss {
        "crss", [STAGES], "Consuming rate: stages grow, then halve, shared by measured rate",
            |args| Crss::new(args.value(&STAGES) as u32)?;
    }
    HeteroCrss {
        "hetero-crss", [TOLERANCE], "Doubles chunks until rates are stable, then factors",
            |args| HeteroCrss::new(args.value(&TOLERANCE))?;
    }
    CrssSw {
        "crss-sw", [STAGES, TOLERANCE], "Stage warping: probes, then laggards jump to the front stage",
            |args| CrssSw::new(args.value(&STAGES) as u32, args.value(&TOLERANCE))?;
    }
    Static {
        "static", [], "One equal chunk for each worker",
            |_| Static::default();
    }
    Fsc {
        "fsc", profiled [DEVIATION, OVERHEAD] [], "Fixed size that balances overhead against variation",
            |args| Fsc::new(profile(args)?);
    }
    Mfsc {
        "mfsc", [], "Fixed size that makes about as many chunks as factoring",
            |_| Mfsc::default();
    }
    Fac {
        "fac" | "mfac", profiled [MEAN, DEVIATION] [], "Factoring with batches sized by the variation of task times",
            |args| Fac::new(profile(args)?);
    }
    Fac2 {
        "fac2", [], "Factoring by batches that halve",
            |_| Fac2::default();
    }
    Wf2 {
        "wf2", [], "FAC2 weighted by believed speed",
            |_| Wf2::default();
    }
    Tap {
        "tap", profiled [MEAN, DEVIATION] [ALPHA], "Tapering: guided, less a margin for variation",
            |args| Tap::new(profile(args)?, args.value(&ALPHA))?;
    }
    Tfss {
        "tfss", [], "Trapezoid factoring: the mean TSS chunk of each batch",
            |_| Tfss::default();
    }
    Viss {
        "viss", [DIVISOR], "Variable increase: chunks grow by a step that halves",
            |args| args.given(&DIVISOR).map_or(Ok(Viss::default()), |x| Viss::new(x as u32))?;
    }
    Pls {
        "pls", [STATIC_PART], "An equal split of one part, then guided",
            |args| Pls::new(args.value(&STATIC_PART))?;
    }
    Rnd {
        "rnd", [SMALLEST, LARGEST, SEED], "Random sizes",
            |args| Rnd::new(args.value(&SEED) as u64)
                .between(args.given(&SMALLEST).map(|k| k as u64), args.given(&LARGEST).map(|k| k as u64))?;
    }
    Bold {
        "bold", profiled [MEAN, DEVIATION, OVERHEAD] [], "Bolder than factoring, to save on overhead",
            |args| Bold::new(profile(args)?);
    }
    Awf {
        "awf", [], "WF2 weighted by speeds measured in earlier jobs",
            |_| Awf::between_jobs();
        "awf-b", [], "WF2 weighted by computing times so far",
            |_| Awf::batched(Timing::Computing);
        "awf-c", [], "Half an equal share of the rest, weighted by computing times so far",
            |_| Awf::chunked(Timing::Computing);
        "awf-d", [], "AWF-B, with the cost of assignments in its times",
            |_| Awf::batched(Timing::Elapsed);
        "awf-e", [], "AWF-C, with the cost of assignments in its times",
            |_| Awf::chunked(Timing::Elapsed);
    }
    Af {
        "af", [], "Adaptive factoring: from each worker's measured mean and variance",
            |_| Af::new(Timing::Computing);
        "maf", [], "AF, with the cost of assignments in its times",
            |_| Af::new(Timing::Elapsed);
    }
    Umr {
        "umr", profiled [MEAN_SPEED, LINK_RATE, SEND_OVERHEAD] [COMPUTE_OVERHEAD],
            "Uniform multi-round: each round is sent while the last one computes",
            |args| Umr::new(star(args)?);
        "rumr", profiled [MEAN_SPEED, LINK_RATE, SEND_OVERHEAD] [COMPUTE_OVERHEAD, ERROR],
            "Robust UMR: keeps a part back for factoring",
            |args| Umr::robust(star(args)?, args.value(&ERROR))?;
    }
}

fn profile(args: &Args) -> Result<TaskProfile, Error> {
    TaskProfile::new(args.value(&MEAN), args.value(&DEVIATION), args.value(&OVERHEAD))
}

fn star(args: &Args) -> Result<Star, Error> {
    Star::new(args.value(&MEAN_SPEED), args.value(&LINK_RATE))?
        .with_overheads(args.value(&SEND_OVERHEAD), args.value(&COMPUTE_OVERHEAD))
}
