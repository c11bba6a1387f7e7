//! Strategies, options, remedies and classes of error by name. Scenarios, C, JavaScript and Python
//! all go through these tables.

use super::{ErrorClass, Remedy, Settings, Strategy};
use crate::dag::{Scope, registry};
use crate::error::{Error, require};
use crate::{Args, Entry, Param};

const ESTIMATES: Param =
    Param::new("estimates", "whether run times are known", 1.0, 0.0, 1.0).whole();

impl Strategy {
    /// The strategies that make no plan. The others are the planner's [`registry`].
    pub const UNPLANNED: &[Entry<Self>] = &[
        Entry::new(
            "fcfs",
            "No plan: tasks in the order in which they become ready, on the first host with room",
            &[],
            |_| Ok(Self::FirstComeFirstServed),
        ),
        Entry::new("first-fit", "Like `fcfs`, but passing over tasks that do not fit", &[], |_| {
            Ok(Self::FirstFit)
        }),
        Entry::new(
            "easy",
            "A batch queue: in order of arrival, with backfilling by requested time",
            &[],
            |_| Ok(Self::Easy),
        ),
        Entry::new(
            "critical-path",
            "No plan: the ready task with the longest path to the end, with backfilling",
            &[ESTIMATES],
            |args| match args.value(&ESTIMATES) {
                0.0 => Ok(Self::CriticalPathWithoutEstimates),
                _ => Ok(Self::CriticalPath),
            },
        ),
        Entry::new(
            "critical-path-without-estimates",
            "The same where run times are not known: a path's length is its number of tasks",
            &[],
            |_| Ok(Self::CriticalPathWithoutEstimates),
        ),
    ];

    /// The strategy or the planner's heuristic called `name`, if there is one, with these parameters.
    pub fn named(name: &str, params: &[(&str, f64)]) -> Option<Result<Self, Error>> {
        if let Some(entry) = registry::find(name) {
            return Some(entry.build(params).map(|heuristic| Self::Plan(heuristic.into())));
        }
        Self::UNPLANNED.iter().find(|entry| entry.name == name).map(|entry| entry.build(params))
    }

    /// All that [`named`](Self::named) knows.
    pub fn names<'n>() -> impl Iterator<Item = &'n str> {
        let planned = registry::ENTRIES.iter().map(|entry| entry.name);
        planned.chain(Self::UNPLANNED.iter().map(|entry| entry.name))
    }
}

/// An option, and how it changes the settings. Its default is that of [`Settings::new`].
struct Setter(Param, fn(&mut Settings, f64));

const fn real(name: &'static str, summary: &'static str) -> Param {
    Param { default: None, ..Param::new(name, summary, 0.0, 0.0, f64::MAX) }
}

const fn count(name: &'static str, summary: &'static str) -> Param {
    Param { min: 1.0, max: u32::MAX as f64, ..real(name, summary).whole() }
}

const fn flag(name: &'static str, summary: &'static str) -> Param {
    Param { max: 1.0, ..real(name, summary).whole() }
}

fn set_vote(settings: &mut Settings, votes: bool) {
    settings.recovery.quorum = if votes { settings.recovery.copies / 2 + 1 } else { 1 };
}

/// In the order in which they are applied.
const OPTIONS: &[Setter] = &[
    Setter(count("max_attempts", "how often a task may fail"), |it, value| {
        it.recovery.max_attempts = value as u32;
    }),
    Setter(
        flag("keep_going", "whether all else goes on when a task fails for good"),
        |it, value| {
            it.recovery.keeps_going = value > 0.0;
        },
    ),
    Setter(real("retry_delay", "the seconds before a retry"), |it, value| {
        it.recovery.retry_delay_s = value;
    }),
    Setter(count("copies", "how many copies of each task run"), |it, value| {
        it.recovery.copies = value as u32;
        set_vote(it, it.recovery.quorum > 1);
    }),
    Setter(flag("vote", "whether most copies must agree"), |it, value| set_vote(it, value > 0.0)),
    Setter(count("quorum", "how many copies must agree"), |it, value| {
        it.recovery.quorum = value as u32;
    }),
    Setter(count("redundancy", "how many executions race"), |it, value| {
        it.recovery.redundancy = value as u32;
    }),
    Setter(flag("rewind", "whether a task runs again if its output is lost"), |it, value| {
        it.recovery.rewinds = value > 0.0;
    }),
    Setter(flag("limit_replanning", "whether errors cause only so many plans"), |it, value| {
        it.recovery.limits_replanning = value > 0.0;
    }),
    Setter(real("poll_period", "the seconds between the monitor's polls"), |it, value| {
        it.poll_period_s = value;
    }),
    Setter(real("timeout_factor", "a timeout, as a multiple of the estimate"), |it, value| {
        it.timeout_factor = value;
    }),
    Setter(count("max_jobs", "the most attempts at once"), |it, value| {
        it.max_jobs = Some(value as u32);
    }),
    Setter(count("max_jobs_per_user", "the most attempts at once for one user"), |it, value| {
        it.max_jobs_per_user = Some(value as u32);
    }),
    Setter(flag("shared_storage", "whether all hosts share a file system"), |it, value| {
        it.has_shared_storage = value > 0.0;
    }),
];

impl Settings {
    /// The options that [`configure`](Self::configure) knows. True is 1, and false is 0.
    pub fn options() -> impl Iterator<Item = &'static Param> {
        OPTIONS.iter().map(|setter| &setter.0)
    }

    /// Sets options by name, in any order.
    ///
    /// # Errors
    /// `UnknownParam`; `OutOfRange`, also for a `vote` with one copy.
    pub fn configure(&mut self, options: &[(&str, f64)]) -> Result<(), Error> {
        let params: alloc::vec::Vec<_> = Self::options().copied().collect();
        let (args, mut changed) = (Args::new(&params, options)?, self.clone());
        for Setter(param, set) in OPTIONS {
            args.given(param).into_iter().for_each(|value| set(&mut changed, value));
        }
        let given = |name| options.iter().rev().find(|option| option.0 == name).map(|it| it.1);
        let votes = given("vote").map_or(self.recovery.quorum > 1, |vote| vote > 0.0);
        let is_lone = votes && given("quorum").is_none() && changed.recovery.copies < 2;
        require(!is_lone, "the copies in a vote", 1.0)?;
        *self = changed;
        Ok(())
    }
}

impl Remedy {
    /// The remedies by name. A stand-in's work is left at 0.
    pub const NAMED: &[(&str, Self)] = &[
        ("reschedule", Self::Reschedule),
        ("retry", Self::Retry),
        ("alternate", Self::Alternate),
        ("rescue", Self::Rescue),
        ("substitute", Self::Substitute(0.0)),
        ("skip", Self::Skip),
        ("abort", Self::Abort),
        ("give-up", Self::GiveUp),
    ];
}

impl Scope {
    /// The scopes by name, the default first.
    pub const NAMED: &[(&str, Self)] = &[
        ("descendants", Self::Descendants),
        ("task", Self::Task),
        ("unfinished", Self::Unfinished),
    ];
}

impl ErrorClass {
    /// Every class.
    pub const ALL: &[Self] = &[
        Self::Crash,
        Self::Network,
        Self::Timing,
        Self::Response,
        Self::Omission,
        Self::Physical,
        Self::LifeCycle,
        Self::Interaction,
        Self::Byzantine,
    ];
}
