//! The replica catalogue: which site has which file, and how full each site's disks are.

use std::collections::BTreeSet;

use gridsched_kernel::datagrid::{Elimination, Replica, Site, hottest};

use super::grid::{Grid, LowSpace};
use super::heat::Heat;

/// One site's copy of a file, whole or on its way.
#[derive(Debug)]
struct Holding {
    site: u32,
    /// None until it has arrived.
    replica: Option<Replica>,
    /// How many copies, of any file, arrived before it.
    arrival: u64,
    /// The jobs and transfers that need it.
    users: u32,
}

#[derive(Debug)]
struct File {
    bytes: i128,
    holdings: Vec<Holding>,
}

impl File {
    /// The copies that have arrived.
    fn whole(&self) -> impl Iterator<Item = (&Holding, &Replica)> {
        self.holdings.iter().filter_map(|holding| Some((holding, holding.replica.as_ref()?)))
    }

    fn copies(&self) -> u32 {
        self.whole().count() as u32
    }

    fn at(&self, site: u32) -> Option<&Holding> {
        self.holdings.iter().find(|holding| holding.site == site)
    }

    fn at_mut(&mut self, site: u32) -> &mut Holding {
        self.holdings.iter_mut().find(|it| it.site == site).expect("the site has or awaits it")
    }

    /// The sites that could delete it.
    fn spare_at(&self) -> impl Iterator<Item = usize> {
        let holdings = if self.copies() > 1 { &self.holdings[..] } else { &[] };
        holdings
            .iter()
            .filter(|it| it.replica.is_some() && it.users == 0)
            .map(|it| it.site as usize)
    }

    fn replica(&self, site: u32) -> Option<Replica> {
        let holding = self.at(site)?;
        let mut replica = holding.replica?;
        (replica.copies, replica.in_use) = (self.copies(), holding.users > 0);
        Some(replica)
    }
}

#[derive(Debug, Default)]
pub(super) struct Disk {
    capacity: f64,
    /// What is stored or reserved.
    pub(super) used: i128,
    /// How much of that could be deleted.
    spare: i128,
    /// The most by which `used` has exceeded the capacity.
    pub(super) overflow: f64,
    /// How many whole copies it has of files that jobs read.
    pub(super) files: usize,
    heat: Heat,
    /// Those of them that are not the only copy, by the bits of their time of last use.
    by_use: BTreeSet<(u64, u32)>,
    /// What could be stored after deleting all that may be, kept as the float that policies take.
    room: f64,
}

impl Disk {
    fn free(&self) -> f64 {
        self.capacity - self.used as f64
    }

    fn add(&mut self, used: i128, spare: i128) {
        (self.used, self.spare) = (self.used + used, self.spare + spare);
        self.room = self.capacity - (self.used - self.spare) as f64;
    }
}

#[derive(Debug)]
pub(super) struct Catalogue {
    files: Vec<File>,
    pub(super) disks: Vec<Disk>,
    elimination: Elimination,
    low_space: Option<LowSpace>,
    arrivals: u64,
    pub(super) deletions: u64,
}

impl Catalogue {
    pub(super) fn new(grid: &Grid) -> Self {
        let disk = |capacity| Disk { capacity, room: capacity, ..Disk::default() };
        Self {
            files: Vec::new(),
            disks: grid.sites.iter().map(|site| disk(site.disk_bytes)).collect(),
            elimination: grid.storage.elimination,
            low_space: grid.storage.low_space,
            arrivals: 0,
            deletions: 0,
        }
    }

    pub(super) fn bytes(&self, file: u32) -> i128 {
        self.files[file as usize].bytes
    }

    /// How many copies there are besides one of each file.
    pub(super) fn extra_copies(&self) -> usize {
        self.disks.iter().map(|disk| disk.files).sum::<usize>() - self.files.len()
    }

    /// Tells `views` each site's room, and which have or await `file`.
    pub(super) fn describe(&self, file: u32, views: &mut [Site]) {
        for (view, disk) in views.iter_mut().zip(&self.disks) {
            (view.room_bytes, view.holds_input, view.awaits_input) = (disk.room, false, false);
        }
        for holding in &self.files[file as usize].holdings {
            let (view, is_whole) = (&mut views[holding.site as usize], holding.replica.is_some());
            (view.holds_input, view.awaits_input) = (is_whole, !is_whole);
        }
    }

    /// The file that a background copy from `source` to `destination` should take, if any.
    pub(super) fn hottest(&mut self, source: u32, destination: u32, now_s: f64) -> Option<u32> {
        let is_lacked = |file: u32| self.files[file as usize].at(destination).is_none();
        let replicas = self.disks[source as usize].heat.contenders(destination, is_lacked, now_s);
        hottest(&replicas, now_s, self.disks[destination as usize].room)
    }

    /// Sets space aside, deleting spare copies if it is short. What still does not fit overflows.
    pub(super) fn reserve(&mut self, site: u32, bytes: i128, now_s: f64) {
        if self.disks[site as usize].free() < bytes as f64 {
            self.eliminate(site, bytes as f64, now_s);
        }
        let disk = &mut self.disks[site as usize];
        disk.add(bytes, 0);
        disk.overflow = disk.overflow.max(-disk.free());
        self.relieve_low_space(now_s);
    }

    /// Enters a new file, whose space has been reserved.
    pub(super) fn create(&mut self, site: u32, bytes: i128, now_s: f64) -> u32 {
        let file = self.files.len() as u32;
        self.files.push(File { bytes, holdings: Vec::new() });
        self.expect(file, site);
        self.arrive(file, site, now_s);
        file
    }

    /// Notes that a copy is on its way.
    pub(super) fn expect(&mut self, file: u32, site: u32) {
        self.files[file as usize].holdings.push(Holding {
            site,
            replica: None,
            arrival: 0,
            users: 0,
        });
        self.set_lacking(file, site, false);
    }

    pub(super) fn arrive(&mut self, file: u32, site: u32, now_s: f64) {
        let replica = Replica::new(file, self.bytes(file) as f64, now_s).expect("both are finite");
        let arrival = self.arrivals;
        self.change(file, |it| {
            let holding = it.at_mut(site);
            (holding.replica, holding.arrival) = (Some(replica), arrival);
        });
        self.arrivals += 1;
        self.disks[site as usize].files += 1;

        let entry = &self.files[file as usize];
        let copies = entry.copies();
        for (holding, replica) in entry.whole() {
            if copies == 2 || copies > 2 && holding.site == site {
                self.disks[holding.site as usize].by_use.insert(use_key(replica));
            }
        }
    }

    /// Keeps a copy from being deleted until it is released.
    pub(super) fn hold(&mut self, file: u32, site: u32) {
        self.change(file, |it| it.at_mut(site).users += 1);
    }

    pub(super) fn release(&mut self, file: u32, site: u32) {
        self.change(file, |it| it.at_mut(site).users -= 1);
    }

    pub(super) fn access(&mut self, file: u32, site: u32, now_s: f64) {
        let (entry, disk) = (&mut self.files[file as usize], &mut self.disks[site as usize]);
        let Holding { replica: Some(replica), arrival, .. } = entry.at_mut(site) else { return };
        disk.heat.remove(replica, *arrival);
        let has_other_copies = disk.by_use.remove(&use_key(replica));
        replica.access(now_s);
        disk.by_use.extend(has_other_copies.then(|| use_key(replica)));
        let (replica, arrival) = (*replica, *arrival);
        disk.heat.insert(&replica, arrival, |other| entry.at(other).is_none());
    }

    fn set_lacking(&mut self, file: u32, site: u32, lacks: bool) {
        for (holding, replica) in self.files[file as usize].whole() {
            let heat = &mut self.disks[holding.site as usize].heat;
            heat.set_lacking(replica, holding.arrival, site, lacks);
        }
    }

    fn delete(&mut self, replica: &Replica, site: u32) {
        let (file, disk) = (replica.file(), &mut self.disks[site as usize]);
        let entry = &mut self.files[file as usize];
        disk.heat.remove(replica, entry.at_mut(site).arrival);
        disk.by_use.remove(&use_key(replica));
        disk.files -= 1;
        self.change(file, |it| it.holdings.retain(|holding| holding.site != site));
        self.set_lacking(file, site, true);
        self.deletions += 1;

        let entry = &self.files[file as usize];
        self.disks[site as usize].add(-entry.bytes, 0);
        if let Some((holding, last)) = entry.whole().next().filter(|_| entry.copies() == 1) {
            self.disks[holding.site as usize].by_use.remove(&use_key(last));
        }
    }

    /// Every change to a file goes through here, which keeps the sums of spare bytes right.
    fn change(&mut self, file: u32, change: impl FnOnce(&mut File)) {
        let file = &mut self.files[file as usize];
        file.spare_at().for_each(|site| self.disks[site].add(0, -file.bytes));
        change(file);
        file.spare_at().for_each(|site| self.disks[site].add(0, file.bytes));
    }

    fn eliminate(&mut self, site: u32, needed: f64, now_s: f64) {
        if self.disks[site as usize].spare > 0 {
            self.victims(site, needed, now_s).iter().for_each(|it| self.delete(it, site));
        }
    }

    fn victims(&self, site: u32, needed: f64, now_s: f64) -> Vec<Replica> {
        let (disk, rule) = (&self.disks[site as usize], self.elimination);
        let by_use = disk.by_use.iter().filter_map(|it| self.files[it.1 as usize].replica(site));
        let mut replicas: Vec<_> =
            rule.shortlist(by_use, disk.capacity, disk.free(), needed).collect();
        rule.victims(&mut replicas, now_s, disk.capacity, disk.free(), needed).to_vec()
    }

    fn relieve_low_space(&mut self, now_s: f64) {
        let Some(LowSpace { sites, free }) = self.low_space else { return };
        let is_low = |disk: &Disk| disk.free() < free * disk.capacity;
        let low = self.disks.iter().filter(|disk| is_low(disk)).count();
        if (low as f64) < sites * self.disks.len() as f64 {
            return;
        }
        for site in 0..self.disks.len() {
            if is_low(&self.disks[site]) {
                self.eliminate(site as u32, free * self.disks[site].capacity, now_s);
            }
        }
    }
}

fn use_key(replica: &Replica) -> (u64, u32) {
    (replica.used_s().to_bits(), replica.file())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::grid::{SitePlan, Storage};
    use super::*;
    use crate::platform::Link;

    fn small_sites(count: u32, low_space: Option<LowSpace>) -> Catalogue {
        let wan = Link { bandwidth: 1.0, latency_s: 0.0, is_shared: true };
        let (tier, name) = Default::default();
        let site = SitePlan { tier, name, speed: 1.0, disk_bytes: 20.0, disk_bandwidth: 1.0, wan };
        let storage = Storage { elimination: Elimination::new(0.0, 2).unwrap(), low_space };
        Catalogue::new(&Grid::new(vec![site; count as usize], storage, vec![]))
    }

    /// All whole copies at a site, in order of arrival.
    fn replicas(catalogue: &Catalogue, site: u32) -> Vec<Replica> {
        let mut replicas: Vec<_> =
            catalogue.files.iter().filter_map(|it| it.replica(site)).collect();
        replicas.sort_by_key(|it| catalogue.files[it.file() as usize].at(site).unwrap().arrival);
        replicas
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn no_needed_copy_is_deleted_and_the_sums_and_choices_equal_those_of_a_scan(
            steps in prop::collection::vec((0..8, 0..20u32, 1..12u32), 0..120),
            sites in prop::sample::select(&[2, 3, 20][..]),
            tidies in any::<bool>(),
        ) {
            let mut catalogue = small_sites(sites, tidies.then_some(LowSpace { sites: 0.3, free: 0.4 }));
            let mut held = Vec::new();
            for ((action, site, number), now_s) in steps.into_iter().zip((0..).map(|it| f64::from(it / 3) * 0.4)) {
                let (site, bytes) = (site % sites, i128::from(number % 3 + 1));
                let file = number % catalogue.files.len().max(1) as u32;
                let holding = catalogue.files.get(file as usize).map(|it| it.at(site));
                match (action, holding.map(|holding| holding.map(|it| it.replica.is_some()))) {
                    (0, _) | (_, None) => {
                        catalogue.reserve(site, bytes, now_s);
                        catalogue.create(site, bytes, now_s);
                    }
                    (1, _) => held.pop().into_iter().for_each(|(file, site)| catalogue.release(file, site)),
                    (_, Some(None)) => {
                        catalogue.expect(file, site);
                        catalogue.reserve(site, catalogue.bytes(file), now_s);
                    }
                    (_, Some(Some(false))) => catalogue.arrive(file, site, now_s),
                    (2, _) => {
                        catalogue.hold(file, site);
                        held.push((file, site));
                    }
                    _ => catalogue.access(file, site, now_s),
                }
                prop_assert!(catalogue.files.iter().all(|file| file.copies() >= 1));
                prop_assert!(held.iter().all(|&(file, site)| catalogue.files[file as usize].at(site).is_some()));
                let mut all = replicas(&catalogue, site);
                for other in (0..sites).filter(|&other| other != site) {
                    let lacked = all.iter().filter(|it| catalogue.files[it.file() as usize].at(other).is_none());
                    let scanned = hottest(lacked, now_s, catalogue.disks[other as usize].room);
                    prop_assert_eq!(catalogue.hottest(site, other, now_s), scanned);
                }
                let (needed, free) = (f64::from(number), catalogue.disks[site as usize].free());
                let scanned = catalogue.elimination.victims(&mut all, now_s, 20.0, free, needed);
                prop_assert_eq!(catalogue.victims(site, needed, now_s), scanned);
                for (disk, site) in catalogue.disks.iter().zip(0..) {
                    let here = catalogue.files.iter().filter(|file| file.at(site).is_some());
                    let spare = here.clone().filter(|file| file.replica(site).is_some_and(|it| it.is_spare()));
                    prop_assert_eq!(disk.used, here.map(|file| file.bytes).sum::<i128>());
                    prop_assert_eq!(disk.spare, spare.map(|file| file.bytes).sum::<i128>());
                }
            }
        }
    }
}
