//! Looks up keys in a scenario's text, which is parsed once.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::edit;
use crate::Diagnostic;
use crate::base::document::{Node, descend};

/// A text that is not valid TOML has no keys.
pub(super) struct Keys<'t> {
    pub(super) text: &'t str,
    root: Node<'t>,
}

impl<'t> Keys<'t> {
    pub(super) fn of(text: &'t str) -> Self {
        let table = DeTable::parse(text).map(Spanned::into_inner).unwrap_or_default();
        Self { text, root: Spanned::new(0..0, DeValue::Table(table)) }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        descend(&self.root, key).is_some()
    }

    pub(super) fn string(&self, key: &str) -> Option<&str> {
        descend(&self.root, key)?.get_ref().as_str()
    }

    /// The value of `key`, as the text spells it.
    pub(super) fn written(&self, key: &str) -> Option<&'t str> {
        self.text.get(descend(&self.root, key)?.span())
    }

    /// In lower case, and empty if there is none.
    pub(super) fn kind(&self) -> String {
        self.string("kind").unwrap_or_default().to_lowercase()
    }

    /// The text without the keys `removed`, which it need not have, and with `changes` made.
    pub(super) fn edited(
        &self,
        removed: &[&str],
        changes: &[String],
    ) -> Result<String, Diagnostic> {
        let removals = removed.iter().filter(|key| self.has(key)).map(|key| format!("{key}="));
        edit(self.text, &removals.chain(changes.iter().cloned()).collect::<Vec<_>>())
    }
}
