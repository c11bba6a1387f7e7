//! A [`slab::Slab`] with `u32` keys, which keep the events that carry them small.

use std::ops::{Index, IndexMut};

#[derive(Debug)]
pub(crate) struct Slab<T>(slab::Slab<T>);

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self(slab::Slab::new())
    }
}

impl<T> Slab<T> {
    /// The key that the next item will get.
    pub(crate) fn vacant_key(&self) -> u32 {
        self.0.vacant_key() as u32
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, item: T) -> u32 {
        self.0.insert(item) as u32
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, key: u32) -> T {
        self.0.remove(key as usize)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.0.iter().map(|(key, item)| (key as u32, item))
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    fn index(&self, key: u32) -> &T {
        &self.0[key as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    fn index_mut(&mut self, key: u32) -> &mut T {
        &mut self.0[key as usize]
    }
}
