//! Numbered places for what is under way, so that memory does not grow with what is done.

use std::ops::{Index, IndexMut};

#[derive(Debug)]
pub(crate) struct Slab<T> {
    places: Vec<Option<T>>,
    vacant: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { places: Vec::new(), vacant: Vec::new() }
    }
}

impl<T> Slab<T> {
    /// The place that the next item will get.
    pub(crate) fn next_place(&self) -> u32 {
        self.vacant.last().copied().unwrap_or(self.places.len() as u32)
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, item: T) -> u32 {
        let place = self.vacant.pop().unwrap_or_else(|| self.grow());
        // A vacant place has nothing to drop, and without that check the item is built in place.
        std::mem::forget(self.places[place as usize].replace(item));
        place
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        self.places.push(None);
        self.places.len() as u32 - 1
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, place: u32) -> T {
        self.vacant.push(place);
        self.places[place as usize].take().expect("the place is taken")
    }

    pub(crate) fn len(&self) -> usize {
        self.places.len() - self.vacant.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.places).filter_map(|(place, item)| Some((place, item.as_ref()?)))
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    fn index(&self, place: u32) -> &T {
        self.places[place as usize].as_ref().expect("the place is taken")
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    fn index_mut(&mut self, place: u32) -> &mut T {
        self.places[place as usize].as_mut().expect("the place is taken")
    }
}
