use super::*;
use crate::base::trace::Activity;
use crate::{Chart, Style};

const HOST: HostId = HostId(0);

/// Plays a list of steps, one a second from time 1.
struct Script<'a> {
    world: World<'a, usize>,
    steps: &'a [fn(&mut World<usize>)],
    taken: usize,
    told: Vec<(f64, &'static str)>,
}

impl<'a> Simulation<'a> for Script<'a> {
    type Event = usize;

    fn world(&mut self) -> &mut World<'a, usize> {
        &mut self.world
    }

    fn is_over(&self) -> bool {
        self.taken == self.steps.len()
    }

    fn handle(&mut self, step: usize) {
        self.taken += 1;
        self.steps[step](&mut self.world);
    }

    fn host_down(&mut self, _: HostId) {
        self.told.push((self.world.now(), "down"));
    }

    fn host_up(&mut self, _: HostId) {
        self.told.push((self.world.now(), "up"));
    }
}

type Played = (Result<(), Stall>, Vec<(f64, &'static str)>, Trace);

fn play(steps: &[fn(&mut World<usize>)]) -> Played {
    let (mut platform, mut trace) = (Platform::default(), Trace::default());
    let cluster = platform.add_cluster("a");
    platform.add_host(cluster, "a-0", 1.0, 1);
    let mut world =
        World::new(&platform, Streams { seed: 1, run: 0 }, Some(&mut trace), || Drawing {
            rows: 1,
            name: Box::new(|_| ("a".into(), "a-0".into())),
            lanes: Lanes::OneEach,
            rows_of: Box::new(|_| 0..1),
            outage_label: "",
            charts: vec![Chart::new("", ["", ""], Style::Steps, ["level"])],
        });
    world.limit_waste(1.0);
    (0..steps.len()).for_each(|step| _ = world.engine.at(step as f64 + 1.0, step));
    let mut script = Script { world, steps, taken: 0, told: Vec::new() };
    let ending = run(&mut script);
    script.world.close();
    let told = std::mem::take(&mut script.told);
    drop(script);
    (ending, told, trace)
}

fn compute(world: &mut World<usize>, attempt: u64) {
    let (time_s, activity) = (world.now() - 1.0..world.now(), Activity::Compute);
    let attempt = Some(attempt);
    world.record(Record::Span(Span { row: 0, time_s, activity, attempt, label: &"", facts: &[] }));
}

#[test]
fn overlapping_faults_are_one_outage() {
    let [fail, repair]: [fn(&mut World<_>); 2] = [|it| it.fail(HOST), |it| it.repair(HOST)];
    let (ending, told, trace) = play(&[fail, fail, repair, repair, fail, |_| {}]);
    assert_eq!(ending, Ok(()));
    assert_eq!(told, [(1.0, "down"), (4.0, "up"), (5.0, "down")]);
    let outages: Vec<_> = trace.spans().map(|span| (span.start_s, span.end_s)).collect();
    assert_eq!(outages, [(1.0, 4.0), (5.0, 6.0)]);
}

#[test]
fn wasted_computing_shows_as_lost_unless_it_was_cancelled() {
    let (_, _, trace) = play(&[
        |world| compute(world, 1),
        |world| compute(world, 2),
        |world| compute(world, 3),
        |world| {
            world.record(Record::Cancelled(1));
            world.record(Record::Cancelled(3));
            for attempt in [Some(1), Some(2)] {
                world.record(Record::Wasted { attempt, work: 1.0 });
            }
        },
    ]);
    let activities: Vec<_> = trace.spans().map(|span| span.activity).collect();
    assert_eq!(activities, [Activity::Cancelled, Activity::Lost, Activity::Compute]);
}

#[test]
fn a_level_holds_until_it_changes_or_the_run_ends() {
    fn set(world: &mut World<usize>, value: f64) {
        world.record(Record::Level { chart: 0, series: 0, value });
    }
    let (_, _, trace) = play(&[
        |it| set(it, 5.0),
        |it| _ = [6.0, 5.0].map(|y| set(it, y)),
        |it| set(it, 7.0),
        |_| {},
    ]);
    let series = &trace.charts[0].series[0];
    assert_eq!((&series.x[..], &series.y[..]), (&[1.0, 3.0, 4.0][..], &[5.0, 7.0, 7.0][..]));
}

#[test]
fn a_run_that_only_wastes_is_given_up() {
    let waste: fn(&mut World<_>) = |it| it.record(Record::Wasted { attempt: None, work: 600.0 });
    assert_eq!(play(&[waste, |_| {}]).0, Ok(()));
    assert_eq!(play(&[waste, waste, |_| {}]).0, Err(Stall::TooMuchWaste));
}
