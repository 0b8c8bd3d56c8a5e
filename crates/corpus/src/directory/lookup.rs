//! Finding an utterance's lines in a table.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::table::{Row, Table};
use crate::{Error, Result};

pub(super) struct Lookup {
    table: Table,
    /// In the order of their utterances.
    runs: Vec<Run>,
    /// The first line that names no utterance.
    stray: Option<Run>,
}

/// Neighbouring lines with one key.
struct Run {
    /// Of their utterance.
    place: usize,
    first_line: usize,
    bytes: Range<usize>,
}

impl Lookup {
    /// Reads a table whose keys are utterances, which have these `places`.
    pub fn read(directory: &Path, name: &str, places: &FxHashMap<&str, usize>) -> Result<Self> {
        let table = Table::read(directory, name)?;
        let (mut runs, mut stray, mut last_key) = (Vec::<Run>::new(), None, None);
        for row in table.rows() {
            let run = |place| Run { place, first_line: row.line, bytes: table.bytes_of(&row) };
            if let Some(last) = runs.last_mut().filter(|_| last_key == Some(row.key)) {
                last.bytes.end = table.bytes_of(&row).end;
            } else if let Some(&place) = places.get(row.key) {
                runs.push(run(place));
                last_key = Some(row.key);
            } else {
                last_key = None;
                stray = stray.or_else(|| (!row.key.starts_with(";;")).then(|| run(0)));
            }
        }
        runs.sort_by_key(|run| run.place);
        Ok(Self { table, runs, stray })
    }

    /// The lines of the utterance at `place`.
    pub fn rows(&self, place: usize) -> impl Iterator<Item = Row<'_>> {
        let runs = &self.runs[self.runs.partition_point(|run| run.place < place)..];
        runs.iter().take_while(move |run| run.place == place).flat_map(|run| self.rows_of(run))
    }

    pub fn with_one_line_each(self) -> Result<Self> {
        for runs in self.runs.chunk_by(|a, b| a.place == b.place) {
            let mut rows = runs.iter().flat_map(|run| self.rows_of(run));
            if let Some((first, second)) = rows.next().zip(rows.next()) {
                return Err(second.repeats(&first));
            }
        }
        Ok(self)
    }

    pub fn without_strays(self) -> Result<Self> {
        self.stray_error("no such utterance in \"text\"").map_or(Ok(self), Err)
    }

    /// Fails if it has lines, and none of them names an utterance.
    pub fn keyed_by_utterance(self) -> Result<Self> {
        let error = self.stray_error("the first column must hold the utterance IDs of \"text\"");
        error.filter(|_| self.runs.is_empty()).map_or(Ok(self), Err)
    }

    fn stray_error(&self, cause: &str) -> Option<Error> {
        Some(self.rows_of(self.stray.as_ref()?).next()?.error(cause))
    }

    fn rows_of(&self, run: &Run) -> impl Iterator<Item = Row<'_>> {
        self.table.rows_in(run.bytes.clone(), run.first_line)
    }
}
