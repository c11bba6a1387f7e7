//! Users, numbered in the order in which their names first come.

use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Default)]
pub(crate) struct Users {
    names: Vec<String>,
    numbers: FxHashMap<String, u32>,
}

impl Users {
    pub(super) fn new(names: Vec<String>) -> Self {
        Self { numbers: names.iter().cloned().zip(0..).collect(), names }
    }

    pub(crate) fn number(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.to_owned(), self.names.len() as u32);
            self.names.push(name.to_owned());
            self.names.len() as u32 - 1
        })
    }

    pub(super) fn into_names(self) -> Vec<String> {
        self.names
    }
}
