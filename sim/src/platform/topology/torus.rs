//! A torus. Each host has a cable to the next one in every dimension, and a route takes the
//! dimensions in turn, each the shorter way round.

use std::fmt;

use super::{Size, Topology, Trail, parse_lists, product};

#[derive(Debug)]
pub(in crate::platform) struct Torus {
    name: String,
    lengths: Vec<u64>,
}

impl Torus {
    /// The error reads "cause; remedy".
    pub(in crate::platform) fn new(parameters: &str, name: &str) -> Result<Self, String> {
        match parse_lists(parameters).as_deref() {
            Some([lengths]) => Ok(Self { name: name.to_owned(), lengths: lengths.clone() }),
            _ => Err(r#"a torus needs the length of each dimension; try "3,2,2""#.into()),
        }
    }

    /// Each dimension's length, and how far apart the numbers of neighbours in it are.
    fn dimensions(&self) -> impl Iterator<Item = (u64, u64)> {
        let next =
            |stride: &mut u64, &length| Some((length, std::mem::replace(stride, *stride * length)));
        self.lengths.iter().scan(1, next)
    }
}

impl Topology for Torus {
    fn size(&self) -> Size {
        let hosts = product(self.lengths.iter().copied());
        Size { hosts, switches: 0, cables: product([hosts, self.lengths.len() as u64]) }
    }

    fn cables(&self, add: &mut dyn FnMut(fmt::Arguments, u64)) {
        for host in 0..self.size().hosts {
            for (length, stride) in self.dimensions() {
                let place = host / stride % length;
                let next = host - place * stride + (place + 1) % length * stride;
                add(format_args!("{}_link_from_{host}_to_{next}", self.name), 1);
            }
        }
    }

    fn route(&self, mut at: u64, to: u64, trail: &mut Trail) {
        for ((length, stride), dimension) in self.dimensions().zip(0..) {
            let (mut place, goal) = (at / stride % length, to / stride % length);
            let (origin, ahead) = (at - place * stride, (goal + length - place) % length);
            // Half way round, SimGrid goes forwards unless that ends at place 0.
            let is_forwards = 2 * ahead < length || (2 * ahead == length && goal > 0);
            while place != goal {
                place = (place + if is_forwards { 1 } else { length - 1 }) % length;
                let next = origin + place * stride;
                let owner = if is_forwards { at } else { next };
                trail.host(at);
                trail.cable(owner * self.lengths.len() as u64 + dimension, is_forwards);
                at = next;
            }
        }
        trail.host(to);
    }
}
