//! The hosts that run no copy, and the random choice of one that is up.

use crate::base::random::Random;
use crate::platform::{HostId, Platform};

pub(super) struct FreeNodes {
    /// Some may be down; a draw finds that out, and sets them aside.
    candidates: Vec<HostId>,
    is_set_aside: Vec<bool>,
    random: Random,
}

impl FreeNodes {
    pub(super) fn new(platform: &Platform, random: Random) -> Self {
        let is_set_aside = vec![false; platform.hosts.len()];
        Self { candidates: platform.host_ids().collect(), is_set_aside, random }
    }

    /// Takes one, uniformly among those that are up.
    pub(super) fn take(&mut self, is_up: impl Fn(HostId) -> bool) -> Option<HostId> {
        while !self.candidates.is_empty() {
            let drawn = self.random.below(self.candidates.len() as u64);
            let host = self.candidates.swap_remove(drawn as usize);
            if is_up(host) {
                return Some(host);
            }
            self.is_set_aside[host.index()] = true;
        }
        None
    }

    pub(super) fn release(&mut self, host: HostId) {
        self.candidates.push(host);
    }

    pub(super) fn note_repair(&mut self, host: HostId) {
        if std::mem::take(&mut self.is_set_aside[host.index()]) {
            self.release(host);
        }
    }
}
