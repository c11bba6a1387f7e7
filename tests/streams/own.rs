//! The caller's own deadline and data grid policies, with parameters.

use gridsched::deadline::{Database, Gauge, Monitor, Offer, Request, Samples, Scheduler};
use gridsched::kernel::Param;
use gridsched::kernel::datagrid::{Job, Placement, Site};
use gridsched::{Diagnostic, NoFiles, Registry, Report, Source};
use gridsched_tests::means;

use crate::datagrid::TWO_SITES;

const AT: Param = Param::new("at", "the number of the server or site", 0.0, 0.0, 9.0).whole();

const SERVERS: &str = r#"version = 1
kind = "deadline"
platform.clusters = [{ name = "a", speed = [1, 2, 4] }]
platform.lan = { bandwidth = "1Gb/s" }
jobs = { count = 1, work = 8 }
"#;

struct Always(u32);

impl Scheduler for Always {
    fn select(&mut self, _: &Request, _: &[Offer]) -> u32 {
        self.0
    }
}

struct Every(f64);

impl Monitor for Every {
    fn period_s(&self, _: Gauge) -> f64 {
        self.0
    }

    fn measure(&mut self, gauge: Gauge, truth: Samples, database: &mut dyn Database) {
        database.put(gauge, truth);
    }
}

fn run(text: &str, set: &[&str]) -> Result<Report, Diagnostic> {
    let registry = Registry::new()
        .scheduler("Always", &[AT], |args, _| Always(args.value(&AT) as u32))
        .monitor("every", &[AT], |args, _| Every(1.0 + args.value(&AT)))
        .placer("always", &[AT], |args| {
            let site = args.value(&AT) as u32;
            move |_: &Job, _: &[Site]| Some(Placement::new(0, site, site, 0.0))
        });
    let set: Vec<_> = set.iter().map(|change| change.to_string()).collect();
    Ok(registry.load(&Source::new("s.toml", text), &set, &NoFiles)?.run(&|_, _| {}))
}

#[test]
fn one_name_serves_two_kinds_and_takes_a_parameter() {
    let policies = r#"policies=["always", { name = "always", at = 1 }]"#;
    let monitor = r#"monitoring.monitor={ name = "every", at = 3 }"#;
    // The first host is the client, so the servers have speeds 2 and 4.
    assert_eq!(means(&run(SERVERS, &[policies, monitor]).unwrap(), "response_s"), [4.0, 2.0]);
    // At the fast site, the first job waits 10 s for the file.
    assert_eq!(means(&run(TWO_SITES, &[policies]).unwrap(), "response_s"), [101.0, 31.0]);
}

#[test]
fn parameters_and_names_are_checked_like_built_in_ones() {
    let refusal = |policy| run(SERVERS, &[policy]).unwrap_err().to_string();
    assert!(
        refusal("policies=[{ name = 'always', at = 1.5 }]").contains("whole number from 0 to 9")
    );
    assert!(refusal("policies=[{ name = 'always', on = 1 }]").contains("`on`"));
    assert!(refusal("policies=['alwais']").contains("`always`"));
}

#[test]
fn a_data_grid_says_why_it_ended_early() {
    let report = run(TWO_SITES, &["policies=[{ name = 'always', at = 2 }]"]).unwrap();
    assert_eq!(report.results[0].mean("response_s"), None);
    assert!(report.warnings[0].contains("1 of 1 jobs are unfinished: for job 0, the policy gave"));
}
