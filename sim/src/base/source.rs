//! Named texts, and the caller's means of supplying them. The library opens no file itself.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{fmt, io};

use crate::{Diagnostic, Place};

/// The text of a file, with the name that messages call it by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// A text and its name.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A fault at the bytes `span`. It counts the lines before them, so make one only to report it.
    pub(crate) fn error(&self, span: Range<usize>, message: impl fmt::Display) -> Diagnostic {
        Diagnostic { place: Some(Box::new(Place::new(self, span))), ..Diagnostic::new(message) }
    }

    /// A fault at `part`, which is a slice of this source's text.
    pub(crate) fn error_in(&self, part: &str, message: impl fmt::Display) -> Diagnostic {
        let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        self.error(start..start.saturating_add(part.len()), message)
    }
}

/// Supplies the files that a scenario names.
pub trait Files {
    /// The file at `path`, which is relative to the scenario.
    ///
    /// # Errors
    /// Whatever keeps it from being read; the user is shown it with the place that names the file.
    fn read(&self, path: &str) -> io::Result<Source>;

    /// The workflow at `path`, if it has been read before. A fit loads one under many settings.
    /// This is no stable interface.
    #[doc(hidden)]
    fn parsed_workflow(&self, _path: &str) -> Option<crate::Workflow> {
        None
    }
}

/// For scenarios that name no file.
#[derive(Debug, Clone, Copy)]
#[expect(clippy::exhaustive_structs, reason = "it holds nothing")]
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &str) -> io::Result<Source> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// Texts by path.
impl Files for BTreeMap<String, String> {
    fn read(&self, path: &str) -> io::Result<Source> {
        Ok(Source::new(path, self.get(path).ok_or(io::ErrorKind::NotFound)?))
    }
}
