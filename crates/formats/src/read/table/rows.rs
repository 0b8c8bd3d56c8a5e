//! The rows of a table, as slices of its file.

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::escape::Escape;

/// How a table's cells are written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub delimiter: u8,
    /// Whether a quote at the start of a cell encloses it. In Whisper's TSV it is text.
    pub has_quoting: bool,
}

impl Dialect {
    /// The rows that are not blank lines. Each cell is as written, with its quotes.
    pub fn rows(self, source: &str) -> impl Iterator<Item = Vec<&str>> {
        let mut reader =
            ReaderBuilder::new().delimiter(self.delimiter).quoting(self.has_quoting).build();
        let (mut at, mut unquoted) = (0, [0; 1024]);
        std::iter::from_fn(move || {
            let (mut row, mut start) = (Vec::new(), at);
            loop {
                let (result, length, _) =
                    reader.read_field(&source.as_bytes()[at..], &mut unquoted);
                at += length;
                match result {
                    ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                    ReadFieldResult::End => return None,
                    ReadFieldResult::Field { record_end } => {
                        // Only the end of the file ends a cell without taking a byte.
                        let cell = &source[start..at - length.min(1)];
                        row.push(cell.trim_start_matches(['\r', '\n', '\u{feff}']));
                        if record_end {
                            return Some(row);
                        }
                        start = at;
                    }
                }
            }
        })
    }

    /// Whether programs write such tables without quoting.
    pub fn may_lack_quoting(self) -> bool {
        matches!(self.delimiter, b'\t' | b'|')
    }

    /// What stands inside `cell`, without the spaces around it, and how that is written.
    pub fn content(self, cell: &str) -> (&str, Escape) {
        match self.quoted(cell) {
            Some(inside) => (inside.trim(), Escape::Quoted),
            None => (cell.trim(), Escape::None),
        }
    }

    /// The inside of a cell in quotes.
    pub fn quoted(self, cell: &str) -> Option<&str> {
        cell.trim_end_matches(' ').strip_prefix('"')?.strip_suffix('"').filter(|_| self.has_quoting)
    }

    /// Whether `cell` begins with a quote that does not enclose it, or one that encloses whole rows.
    pub fn is_misquoted(self, cell: &str) -> bool {
        let is_sound = |inside: &str| {
            let has_rows =
                self.delimiter == b'\t' && inside.contains('\t') && inside.contains(['\r', '\n']);
            !has_rows && inside.split("\"\"").all(|part| !part.contains('"'))
        };
        self.has_quoting && cell.starts_with('"') && !self.quoted(cell).is_some_and(is_sound)
    }
}
