//! Values that a paper leaves open, and the settings of them under which a claim is tested.

use std::cell::RefCell;

use serde::Serialize;

/// A value that the paper does not give, with the range that we try.
pub(super) struct Choice<T: 'static> {
    name: &'static str,
    /// Each value with its label. The first is used while another choice varies.
    values: &'static [(&'static str, T)],
    is_reading: bool,
}

impl<T> Choice<T> {
    /// A parameter, with the values to try.
    pub(super) const fn range(name: &'static str, values: &'static [(&'static str, T)]) -> Self {
        Self { name, values, is_reading: false }
    }

    /// Ways to read the paper's text. Every parameter is varied under each of them.
    pub(super) const fn readings(name: &'static str, values: &'static [(&'static str, T)]) -> Self {
        Self { name, values, is_reading: true }
    }
}

/// A value that the paper does not give.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Chosen {
    /// What it is.
    pub name: &'static str,
    /// The values that were tried. The first is used while another choice varies.
    pub values: Vec<&'static str>,
    /// Whether the values are ways to read the text. All else is varied under each of those.
    pub is_reading: bool,
}

/// One value for each choice: the first, unless `positions` names another.
///
/// It records the choices that a test reads, so a claim lists exactly those that it uses.
#[derive(Default)]
pub(super) struct Setting {
    positions: Vec<(&'static str, usize)>,
    read: RefCell<Vec<Chosen>>,
}

impl Setting {
    /// Takes the names of choices, each with the position of its value.
    pub(super) fn new(positions: Vec<(&'static str, usize)>) -> Self {
        Self { positions, read: RefCell::default() }
    }

    pub(super) fn get<T: Copy>(&self, choice: &Choice<T>) -> T {
        let Choice { name, values, is_reading } = *choice;
        let mut read = self.read.borrow_mut();
        if read.iter().all(|chosen| chosen.name != name) {
            read.push(Chosen { name, values: values.iter().map(|it| it.0).collect(), is_reading });
        }
        let position = self.positions.iter().find(|(other, _)| *other == name);
        values[position.map_or(0, |it| it.1)].1
    }

    /// The choices that were read, in that order.
    pub(super) fn into_chosen(self) -> Vec<Chosen> {
        self.read.into_inner()
    }
}

/// How close two results must be where a paper calls them comparable.
pub(super) const TOLERANCE: Choice<f64> = Choice::range("tolerance", &[("3%", 0.03), ("10%", 0.1)]);

/// How far apart they must be where it calls one much worse.
pub(super) const MARGIN: Choice<f64> = Choice::range("margin", &[("10%", 0.1), ("25%", 0.25)]);
