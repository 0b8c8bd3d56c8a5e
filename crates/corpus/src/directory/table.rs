//! Kaldi's tables: one line per key, with the value after the first white space.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::files::{numbered_lines, read_text};
use crate::{Error, Result};

/// The times that a table may hold.
pub(super) const SECONDS: Range<f64> = 0.0..1e9;

pub(super) struct Table {
    path: PathBuf,
    content: String,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    path: &'a Path,
    pub line: usize,
    pub key: &'a str,
    pub value: &'a str,
}

impl Table {
    /// Reads a table; one that is absent is empty.
    pub fn read(directory: &Path, name: &str) -> Result<Self> {
        let path = directory.join(name);
        let content = if path.exists() { read_text(&path)? } else { String::new() };
        Ok(Self { path, content })
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows_in(0..self.content.len(), 1)
    }

    /// The rows in a stretch of it that begins on `first_line`.
    pub fn rows_in(&self, bytes: Range<usize>, first_line: usize) -> impl Iterator<Item = Row<'_>> {
        numbered_lines(&self.content[bytes]).map(move |(line, text)| {
            let (key, value) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
            Row { path: &self.path, line: first_line + line - 1, key, value: value.trim_start() }
        })
    }

    /// Where one of its rows lies.
    pub fn bytes_of(&self, row: &Row) -> Range<usize> {
        let offset = |part: &str| part.as_ptr().addr() - self.content.as_ptr().addr();
        offset(row.key)..offset(row.value) + row.value.len()
    }

    /// The rows by key, of which none may come twice.
    pub fn index(&self) -> Result<FxHashMap<&str, Row<'_>>> {
        let mut index = FxHashMap::default();
        for row in self.rows() {
            if let Some(first) = index.insert(row.key, row) {
                return Err(row.repeats(&first));
            }
        }
        Ok(index)
    }
}

impl<'a> Row<'a> {
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::line(self.path, self.line, format!("{}: {cause}", self.key))
    }

    pub fn repeats(&self, first: &Row) -> Error {
        self.error(format!("it is also on line {}", first.line))
    }

    /// The first `N` fields of the value, which `expected` names.
    pub fn fields<const N: usize>(&self, expected: &str) -> Result<[&'a str; N]> {
        let mut fields = self.value.split_ascii_whitespace();
        let fields = [(); N].map(|()| fields.next().unwrap_or_default());
        if fields.contains(&"") {
            return Err(self.error(format!("expected {expected}, found \"{}\"", self.value)));
        }
        Ok(fields)
    }

    pub fn seconds(&self, field: &str) -> Result<f64> {
        let seconds = field.parse().ok().filter(|seconds| SECONDS.contains(seconds));
        seconds.ok_or_else(|| self.error(format!("\"{field}\" is not a time in seconds")))
    }
}
