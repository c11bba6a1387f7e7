//! A part of a sweep: every Nth point, so that the parts cost about the same.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

const MAX_SHARDS: u32 = 1_000_000;

#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { index: 0, count: 1 };

    /// Its share of `all` points.
    pub(super) fn points(self, all: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.index as usize..all).step_by(self.count as usize)
    }

    /// Those of `count` shards that hold any of `points`.
    pub(super) fn holding(points: &[usize], count: u32) -> Vec<Self> {
        let indices: BTreeSet<_> = points.iter().map(|&point| point as u32 % count).collect();
        indices.into_iter().map(|index| Self { index, count }).collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match numbers {
            Some((Ok(index), Ok(count @ 1..=MAX_SHARDS))) if index < count => {
                Ok(Self { index, count })
            }
            _ => Err(format!("shards count from 0, as in 0/4 to 3/4, of at most {MAX_SHARDS}")),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
