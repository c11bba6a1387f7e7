//! Plugs a scheduler and a predictor of your own into a deadline scenario:
//! `cargo run --example own_scheduler`.

use gridsched::deadline::{Database, Gauge, Offer, Predictor, Request, Scheduler};
use gridsched::{Diagnostic, NoFiles, Registry, Report, Source, presets};

/// The cheapest server with no job in sight that is in time, or else the quickest.
struct CheapestIdle;

impl Scheduler for CheapestIdle {
    fn select(&mut self, request: &Request, offers: &[Offer]) -> u32 {
        let key = |offer: &Offer| {
            let estimate_s = offer.estimate_s(&request.demand, offer.unseen);
            let is_idle = offer.jobs < 0.5 && offer.unseen == 0;
            let fits = is_idle && request.now_s + estimate_s <= request.deadline_s;
            (!fits, if fits { offer.price } else { estimate_s })
        };
        let best = offers.iter().min_by(|a, b| key(a).partial_cmp(&key(b)).expect("none is NaN"));
        best.expect("there is always an offer").server
    }
}

/// The mean of the last two values that differed.
struct Midway;

impl Predictor for Midway {
    fn predict(&mut self, gauge: Gauge, database: &dyn Database) -> Option<f64> {
        let latest = database.get(gauge, 0)?.value;
        Some(database.get(gauge, 1).map_or(latest, |before| (latest + before.value) / 2.0))
    }

    fn is_steady(&self, _: Gauge) -> bool {
        true
    }
}

fn compare() -> Result<Report, Diagnostic> {
    let registry = Registry::new().scheduler("cheapest-idle", &[], |_, _| CheapestIdle).predictor(
        "midway",
        &[],
        |_, _| Midway,
    );
    let policies = r#"policies=["cheapest-idle", "loth", { name = "loth", predictor = "midway" }]"#;
    let preset = presets().find(|preset| preset.name == "deadline").expect("it is built in");
    let source = Source::new(preset.name, preset.text);
    Ok(registry.load(&source, &[policies.into(), "runs=5".into()], &NoFiles)?.run(&|_, _| {}))
}

fn main() -> Result<(), Diagnostic> {
    for result in compare()?.results {
        let mean = |name| result.mean(name).unwrap_or(f64::NAN);
        let (percent, cost) = (100.0 * mean("miss_rate"), mean("cost"));
        println!("{:28} misses {percent:4.1}% at a cost of {cost:.0}", result.label);
    }
    Ok(())
}

#[test]
fn both_parts_take_effect() {
    let results = compare().unwrap().results;
    let [own, loth, blurred] = [0, 1, 2].map(|it| results[it].mean("cost").unwrap());
    assert!(own < 0.8 * loth && blurred != loth, "{own} {loth} {blurred}");
}
