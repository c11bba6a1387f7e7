//! Finds the few replicas of a site that could be the hottest, without looking at all of them.
//!
//! A replica's heat is its accesses over its age. Of those with one size and one count of accesses,
//! the youngest is the hottest at any time.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use gridsched_kernel::datagrid::Replica;

/// A site keeps a list of what each of this many destinations lacks. Others filter the whole list.
const LISTED_DESTINATIONS: usize = 16;

/// Times and sizes are not negative, so their bits sort as they do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// Size and accesses.
    group: (u64, u32),
    stored: u64,
    /// Its place in the order of arrival, which settles ties.
    arrival: u64,
}

impl Key {
    fn new(replica: &Replica, arrival: u64) -> Self {
        let group = (replica.bytes().to_bits(), replica.accesses());
        Self { group, stored: replica.stored_s().to_bits(), arrival }
    }
}

type List = BTreeMap<Key, Replica>;

/// The replicas of one site that have been accessed.
#[derive(Debug, Default)]
pub(super) struct Heat {
    all: List,
    lacked_by: Vec<(u32, List)>,
}

impl Heat {
    /// `lacks` tells whether a site neither has nor awaits the file.
    pub(super) fn insert(&mut self, replica: &Replica, arrival: u64, lacks: impl Fn(u32) -> bool) {
        if replica.accesses() > 0 {
            let lists = self.lacked_by.iter_mut().filter(|it| lacks(it.0)).map(|it| &mut it.1);
            for list in lists.chain([&mut self.all]) {
                list.insert(Key::new(replica, arrival), *replica);
            }
        }
    }

    pub(super) fn remove(&mut self, replica: &Replica, arrival: u64) {
        for list in self.lacked_by.iter_mut().map(|it| &mut it.1).chain([&mut self.all]) {
            list.remove(&Key::new(replica, arrival));
        }
    }

    /// Notes that another site has come to lack the replica's file, or no longer does.
    pub(super) fn set_lacking(&mut self, replica: &Replica, arrival: u64, site: u32, lacks: bool) {
        let Some((_, list)) = self.lacked_by.iter_mut().find(|it| it.0 == site) else { return };
        if lacks && replica.accesses() > 0 {
            list.insert(Key::new(replica, arrival), *replica);
        } else {
            list.remove(&Key::new(replica, arrival));
        }
    }

    /// The first hottest of each group, among the files that `destination` lacks, in order of arrival.
    pub(super) fn contenders(
        &mut self,
        destination: u32,
        is_lacked: impl Fn(u32) -> bool,
        now_s: f64,
    ) -> Vec<Replica> {
        let is_wanted = |(_, replica): &(&Key, &Replica)| is_lacked(replica.file());
        let is_listed = self.lacked_by.iter().any(|it| it.0 == destination);
        if !is_listed && self.lacked_by.len() < LISTED_DESTINATIONS {
            let lacked = self.all.iter().filter(is_wanted).map(|(&key, &replica)| (key, replica));
            self.lacked_by.push((destination, lacked.collect()));
        }
        let list = self.lacked_by.iter().find(|it| it.0 == destination);
        let list = list.map_or(&self.all, |it| &it.1);

        let (mut found, mut end) = (Vec::<(Key, Replica)>::new(), Unbounded);
        while let Some(youngest) = list.range((Unbounded, end)).rev().find(is_wanted) {
            let (key, rate) = (*youngest.0, youngest.1.access_rate(now_s));
            // An older one can tie, since ages are rounded, and count as at least a second.
            let beats =
                |it: &(Key, Replica)| it.0.group == key.group && it.1.access_rate(now_s) > rate;
            if found.last().is_some_and(beats) {
                end = Excluded(Key { stored: 0, arrival: 0, ..key });
            } else {
                let first = list.range(Key { arrival: 0, ..key }..).find(is_wanted);
                let (&key, &replica) = first.unwrap_or(youngest);
                found.push((key, replica));
                end = Excluded(key);
            }
        }
        found.sort_unstable_by_key(|it| it.0.arrival);
        found.into_iter().map(|it| it.1).collect()
    }
}
