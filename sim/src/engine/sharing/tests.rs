//! The sharing model beside a twin that solves everything afresh at each step.

use proptest::prelude::*;

use super::Sharing;
use super::classes::MOST_EXCESS_VISITS;

#[derive(Debug, Clone)]
enum Action {
    Start { resources: Vec<u32>, amount: f64 },
    Cancel(usize),
    Set { resource: u32, each: f64 },
}

/// Raises all rates together, and stops each activity when something that it uses is full.
fn naive_rates(resources: &[(f64, f32)], users: &[&[u32]]) -> Vec<f64> {
    let (mut rates, mut rising) = (vec![0.0; users.len()], vec![true; users.len()]);
    while rising.contains(&true) {
        let headroom = |user: usize| {
            let at = |&resource: &u32| {
                let (each, width) = resources[resource as usize];
                let uses = |other: usize| users[other].iter().filter(|&&r| r == resource).count();
                let used: f64 = (0..users.len()).map(|u| uses(u) as f64 * rates[u]).sum();
                let claims: usize = (0..users.len()).filter(|&u| rising[u]).map(uses).sum();
                (each - rates[user]).min((each * f64::from(width) - used) / claims as f64)
            };
            users[user].iter().map(at).fold(f64::INFINITY, f64::min)
        };
        let room: Vec<_> =
            (0..users.len()).filter(|&u| rising[u]).map(|u| (u, headroom(u))).collect();
        let step = room.iter().map(|room| room.1).fold(f64::INFINITY, f64::min);
        for (user, room) in room {
            rates[user] += step;
            rising[user] = room > step + 1e-12;
        }
    }
    rates
}

fn naive(mut resources: Vec<(f64, f32)>, script: &[(f64, Action)]) -> Vec<Option<f64>> {
    let (mut now, mut finishes) = (0.0, vec![None; script.len()]);
    let mut running: Vec<(usize, &[u32], f64)> = Vec::new();
    for index in 0..=script.len() {
        let until = script.get(index).map_or(1e9, |step| step.0);
        while now < until {
            let rates = naive_rates(&resources, &running.iter().map(|r| r.1).collect::<Vec<_>>());
            let waits =
                running.iter().zip(&rates).filter(|r| *r.1 > 0.0).map(|(r, rate)| r.2 / rate);
            let wait = waits.fold(until - now, f64::min);
            now += wait;
            let mut rates = rates.into_iter();
            running.retain_mut(|(id, _, left)| {
                let rate = rates.next().unwrap();
                *left -= wait * rate;
                finishes[*id] = (rate > 0.0 && *left < 1e-11).then_some(now);
                finishes[*id].is_none()
            });
        }
        match script.get(index).map(|step| &step.1) {
            Some(Action::Start { resources, amount }) => running.push((index, resources, *amount)),
            Some(Action::Cancel(id)) => running.retain(|r| r.0 != *id),
            Some(Action::Set { resource, each }) => resources[*resource as usize].0 = *each,
            None => {}
        }
    }
    finishes
}

/// From step `costly_from` of the script on, filling counts as too costly.
fn fast(
    resources: Vec<(f64, f32)>,
    script: &[(f64, Action)],
    costly_from: usize,
) -> Vec<Option<f64>> {
    let mut sharing = Sharing::new(resources.into_iter());
    let (mut now, mut finishes, mut ids) = (0.0, vec![None; script.len()], vec![None; 200]);
    for index in 0..=script.len() {
        let until = script.get(index).map_or(1e9, |step| step.0);
        while now < until {
            if sharing.next_time() > now {
                sharing.settle(now);
            }
            now = sharing.next_time().min(until);
            if now < until {
                finishes[sharing.step(until).unwrap().1] = Some(now);
            }
        }
        if index >= costly_from {
            sharing.classes.excess_visits = 2 * MOST_EXCESS_VISITS;
        }
        match script.get(index).map(|step| &step.1) {
            Some(Action::Start { resources, amount }) => {
                ids[index] = Some(sharing.start(
                    now,
                    0.0,
                    |it: &mut Vec<_>| it.clone_from(resources),
                    *amount,
                    index,
                ));
            }
            Some(Action::Cancel(id)) => drop(ids[*id].map(|id| sharing.cancel(now, id))),
            Some(Action::Set { resource, each }) => sharing.set_each(now, *resource, *each),
            None => {}
        }
    }
    finishes
}

/// Starts every activity at time 0, with a delay until its time in the script.
fn delayed(resources: Vec<(f64, f32)>, script: &[(f64, Action)]) -> Vec<Option<f64>> {
    let mut sharing = Sharing::new(resources.into_iter());
    for (index, (time, action)) in script.iter().enumerate() {
        if let Action::Start { resources, amount } = action {
            sharing.start(0.0, *time, |it: &mut Vec<_>| it.clone_from(resources), *amount, index);
        }
    }
    let (mut now, mut finishes) = (0.0, vec![None; script.len()]);
    loop {
        if sharing.next_time() > now {
            sharing.settle(now);
        }
        now = sharing.next_time();
        if now == f64::INFINITY {
            return finishes;
        }
        if let Some((end, index)) = sharing.step(f64::INFINITY) {
            (now, finishes[index]) = (end, Some(end));
        }
    }
}

fn script(resources: u32, steps: usize) -> impl Strategy<Value = Vec<(f64, Action)>> {
    let amount = prop_oneof![Just(2.618_3), 0.01..9.0];
    let action = prop_oneof![
        6 => (prop::collection::vec(0..resources, 1..4), amount)
            .prop_map(|(resources, amount)| Action::Start { resources, amount }),
        1 => (0..steps).prop_map(Action::Cancel),
        2 => (0..resources, prop_oneof![Just(0.0), Just(2.0), 0.5..5.0])
            .prop_map(|(resource, each)| Action::Set { resource, each }),
    ];
    prop::collection::vec((prop_oneof![Just(1.0), 0.0..30.0f64], action), 0..steps)
}

fn resources(count: usize) -> impl Strategy<Value = Vec<(f64, f32)>> {
    let width = prop::sample::select(vec![1.0, 1.0, 3.0, f32::INFINITY]);
    prop::collection::vec((prop_oneof![Just(2.0), 0.5..5.0], width), count)
}

/// Flows between 12 hosts in 4 clusters. The links of hosts are 0 to 23, and those of clusters follow.
fn two_level_script() -> impl Strategy<Value = Vec<(f64, Action)>> {
    let source = prop_oneof![Just(0), 0..12u32];
    let flow = (source, 0..12u32, 0.1..9.0).prop_map(|(from, to, amount)| {
        let mut resources = vec![from, 12 + to];
        if from / 3 != to / 3 {
            resources.extend([24 + from / 3, 28 + to / 3]);
        }
        Action::Start { resources, amount }
    });
    prop::collection::vec((prop_oneof![Just(1.0), 0.0..30.0f64], flow), 0..50)
}

/// Compares filling alone, bottlenecks alone, and a change from one to the other.
fn check(resources: Vec<(f64, f32)>, mut script: Vec<(f64, Action)>) -> Result<(), TestCaseError> {
    script.sort_by(|a, b| a.0.total_cmp(&b.0));
    let want = naive(resources.clone(), &script);
    for costly_from in [usize::MAX, 0, script.len() / 2] {
        for (got, want) in fast(resources.clone(), &script, costly_from).into_iter().zip(&want) {
            let error = (got.unwrap_or(-1.0) - want.unwrap_or(-1.0)).abs();
            prop_assert!(error < 1e-7, "{:?} {:?} from {}", got, want, costly_from);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn finishes_agree_with_the_naive_twin(resources in resources(6), script in script(6, 40)) {
        check(resources, script)?;
    }

    #[test]
    fn a_delay_is_a_later_start(resources in resources(6), mut script in script(6, 40)) {
        script.retain(|step| matches!(step.1, Action::Start { .. }));
        script.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (got, want) in delayed(resources.clone(), &script).into_iter().zip(naive(resources, &script)) {
            prop_assert!((got.unwrap() - want.unwrap()).abs() < 1e-7, "{:?} {:?}", got, want);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    /// Few distinct bandwidths make many ties.
    #[test]
    fn two_level_networks_agree_with_the_naive_twin(
        host in prop::sample::select(vec![0.3, 1.0]),
        uplinks in prop::collection::vec(prop::sample::select(vec![0.3, 1.0, 2.0]), 8),
        script in two_level_script(),
    ) {
        let links = std::iter::repeat_n(host, 24).chain(uplinks);
        check(links.map(|each| (each, 1.0)).collect(), script)?;
    }
}
