//! The formulas and rules of the Grid Datafarm slides.

use gridsched_kernel::datagrid::queueing::{self, Stream};
use gridsched_kernel::datagrid::{
    Elimination, Job, Placer, Replica, Site, hottest, replication_route,
};
use gridsched_tests::assert_close;
use proptest::prelude::*;

const HOUR: f64 = 3600.0;
const TB: f64 = 1e12;
const WAN: f64 = 10e9 / 8.0;
const BOUND: f64 = 0.2e6;

fn lhc() -> [Stream; 3] {
    [(1e12, 2880.0), (25e9, 720.0), (5e9, 4.0)]
        .map(|(work, gap_h)| Stream::new(work, gap_h * HOUR).unwrap())
}

#[test]
fn the_formula_gives_the_three_figures_of_the_slide() {
    let hours = |speed: f64| queueing::mean_response_s(&lhc(), speed * 1e6).unwrap() / HOUR;
    assert_eq!(format!("{:.6}", queueing::saturation_speed(&lhc()) / 1e6), "0.453318");
    assert_eq!(format!("{:.3} {:.3}", hours(0.5), hours(1.8)), "38.575 1.337");
    assert_eq!(format!("{:.4} {:.4}", hours(0.6), hours(1.0)), "12.2767 3.2940");
    assert!(queueing::mean_response_s(&lhc(), 0.45e6).is_err());
    assert!(queueing::mean_response_s(&[], 1.0).is_err());
}

fn small() -> Job {
    Job::new(5e9, 10.0 * TB, 0.1 * TB).unwrap()
}

/// T0 with the input, a T1 and a T2, on disks that take no time.
fn tiers(loads: [u32; 3]) -> [Site; 3] {
    let mut sites =
        [0.5e6, 0.25e6, 0.025e6].map(|speed| Site::new(speed, f64::INFINITY, WAN).unwrap());
    sites.iter_mut().zip(loads).for_each(|(site, load)| site.load = load);
    sites[0].holds_input = true;
    sites
}

fn place(placer: Placer, sites: &[Site]) -> (u32, u32, u32, f64) {
    let at = placer.place(&small(), sites, BOUND).unwrap();
    (at.source, at.compute, at.destination, at.estimate_s)
}

#[test]
fn transfer_and_disk_times() {
    let mut t0 = Site::new(0.5e6, 1e12, WAN).unwrap();
    assert_eq!([t0.transfer_s(10.0 * TB), t0.transfer_s(100.0 * TB)], [8000.0, 80_000.0]);
    t0.holds_input = true;
    assert_close(small().completion_s(&t0, &t0), 10_010.1, 1e-12);
}

#[test]
fn greedy_leaves_a_busy_owner_and_owner_computes_stays() {
    assert_eq!(place(Placer::Greedy, &tiers([3, 0, 0])), (0, 1, 1, 28_000.0));
    assert_eq!(place(Placer::OwnerComputes, &tiers([3, 0, 0])), (0, 0, 0, 40_000.0));
    assert_eq!(place(Placer::Greedy, &tiers([1, 0, 0])), (0, 0, 0, 20_000.0));
}

#[test]
fn a_site_without_room_for_input_and_output_gets_no_copy() {
    let mut sites = tiers([3, 0, 0]);
    sites[1].room_bytes = 10.05 * TB;
    assert_eq!(place(Placer::Greedy, &sites).1, 0);
    sites[1].awaits_input = true;
    assert_eq!(place(Placer::Greedy, &sites).1, 1);
    sites[0].holds_input = false;
    assert_eq!(Placer::Greedy.place(&small(), &sites, BOUND), None);
}

#[test]
fn loadbound_read_shuns_overloaded_sites_unless_all_are() {
    // T0 would take 30,000 s and T1 16,000 + 20,000 s, but T0 is overloaded from two jobs.
    let mut sites = tiers([2, 0, 0]);
    sites[0].transfers = 1;
    assert_eq!(place(Placer::Greedy, &sites), (0, 0, 0, 30_000.0));
    assert_eq!(place(Placer::LoadBoundRead, &sites), (0, 1, 1, 36_000.0));
    assert_eq!(place(Placer::LoadBoundRead, &tiers([2, 1, 0])), (0, 0, 0, 30_000.0));
}

#[test]
fn loadbound_write_exports_from_an_overloaded_site_to_one_with_room() {
    assert_eq!(place(Placer::LoadBoundWrite, &tiers([1, 0, 0])), (0, 0, 0, 20_000.0));
    let mut sites = tiers([2, 0, 0]);
    assert_eq!(place(Placer::LoadBoundWrite, &sites), (0, 0, 1, 30_000.0));
    sites[1].room_bytes = 0.0;
    assert_eq!(place(Placer::LoadBoundWrite, &sites).2, 0);
}

#[test]
fn a_copy_comes_from_the_holder_with_the_fewest_transfers() {
    let mut sites = tiers([9, 0, 0]);
    (sites[0].transfers, sites[2].holds_input) = (1, true);
    assert_eq!(place(Placer::Greedy, &sites), (2, 1, 1, 28_000.0));
}

fn replica(file: u32, accesses: u32, used_s: f64, copies: u32) -> Replica {
    let mut replica = Replica::new(file, 10.0 * TB, 0.0).unwrap();
    (0..accesses).for_each(|_| replica.access(used_s));
    replica.copies = copies;
    replica
}

#[test]
fn background_copies_go_from_the_most_strained_site_to_the_best() {
    assert_eq!(replication_route(&tiers([1, 0, 0]), BOUND), None);
    assert_eq!(replication_route(&tiers([2, 0, 0]), BOUND), Some((0, 1)));
    let mut sites = tiers([2, 1, 0]);
    assert_eq!(replication_route(&sites, BOUND), Some((1, 0)));
    sites[1].replicating = true;
    assert_eq!(replication_route(&sites, BOUND), None);

    let mut young = Replica::new(2, 20.0 * TB, 5.0 * HOUR).unwrap();
    (0..3).for_each(|_| young.access(6.0 * HOUR));
    let files = [replica(0, 0, 0.0, 1), replica(1, 12, 0.0, 1), young];
    let pick = |room_tb| hottest(&files, 6.0 * HOUR, room_tb * TB);
    assert_eq!([20.0, 10.0, 9.0].map(pick), [Some(2), Some(1), None]);
    assert_eq!(hottest(&files[..1], HOUR, f64::INFINITY), None);
}

fn files(victims: &[Replica]) -> Vec<u32> {
    victims.iter().map(Replica::file).collect()
}

#[test]
fn elimination_deletes_b_then_a_and_never_the_sole_copy() {
    let disk = [replica(0, 12, 1.0, 2), replica(1, 9, 2.0, 3), replica(2, 0, 0.0, 1)];
    let victims = |compactness, batch, needed_tb| {
        let rule = Elimination::new(compactness, batch).unwrap();
        files(rule.victims(&mut disk.clone(), 6.0 * HOUR, 100.0 * TB, 5.0 * TB, needed_tb * TB))
    };
    assert_eq!(victims(0.2, 10, 0.0), [1, 0]);
    assert_eq!(victims(0.0, 10, 15.0), [1]);
    assert_eq!(victims(0.0, 1, 15.0), [0]);
    assert_eq!(victims(1.0, 10, 0.0), [1, 0]);
    assert_eq!(victims(0.0, 10, 5.0), [0_u32; 0]);
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(256))]

    #[test]
    fn elimination_takes_spare_copies_only_and_no_more_than_it_needs(
        held in prop::collection::vec((0..9_u32, 0.0..1e4, 1..4_u32, any::<bool>()), 0..40),
        needed in 0..30_usize,
        batch in 1..12_u32,
    ) {
        let mut disk: Vec<_> = (0..).zip(&held).map(|(file, &(accesses, used_s, copies, in_use))| {
            let mut replica = replica(file, accesses, used_s, copies);
            replica.in_use = in_use;
            replica
        }).collect();
        let spare = |file: usize| held[file].2 > 1 && !held[file].3;
        let rule = Elimination::new(0.0, batch).unwrap();
        let victims = files(rule.victims(&mut disk, 1e4, 1e3 * TB, 0.0, needed as f64 * 10.0 * TB));
        prop_assert!(victims.iter().all(|&file| spare(file as usize)));
        prop_assert_eq!(victims.len(), needed.min((0..held.len()).filter(|&file| spare(file)).count()));
    }
}
