//! A table's first rows, which show its delimiter, its header and its text.

use super::header::{Column, count_known};
use super::rows::Dialect;
use crate::read::is_among;
use crate::read::subtitles::clock;
use crate::source::number;

const DELIMITERS: [u8; 4] = *b"\t,;|";
const SAMPLE_BYTES: usize = 1 << 16;
const SAMPLE_ROWS: usize = 50;
/// The header comes after at most this many rows of titles and notes.
const MOST_TITLE_ROWS: usize = 10;

pub(super) struct Sample<'a> {
    pub dialect: Dialect,
    /// The contents of the cells. Rows without any are here too.
    rows: Vec<Vec<&'a str>>,
    /// The row that has known names.
    named_row: Option<usize>,
}

impl<'a> Sample<'a> {
    /// The sample under the delimiter that suits `source` best.
    pub fn of(source: &'a str, chosen: &[String]) -> Self {
        let [first, others @ ..] =
            DELIMITERS.map(|delimiter| Self::under(delimiter, source, chosen));
        let merit = |sample: &Sample| {
            let known = sample.named_row.map_or(0, |row| count_known(&sample.rows[row], chosen));
            (sample.is_divided(), known, sample.is_even())
        };
        others
            .into_iter()
            .fold(first, |best, next| if merit(&next) > merit(&best) { next } else { best })
    }

    fn under(delimiter: u8, source: &'a str, chosen: &[String]) -> Self {
        let head = &source[..source.floor_char_boundary(SAMPLE_BYTES)];
        let first_rows = |dialect: Dialect| {
            let mut rows: Vec<_> = dialect.rows(head).take(SAMPLE_ROWS).collect();
            if head.len() < source.len() && rows.len() > 1 {
                rows.pop();
            }
            rows
        };
        let mut dialect = Dialect { delimiter, has_quoting: true };
        let mut rows = first_rows(dialect);
        if dialect.may_lack_quoting()
            && rows.iter().flatten().any(|cell| dialect.is_misquoted(cell))
        {
            dialect.has_quoting = false;
            rows = first_rows(dialect);
        }
        rows.iter_mut().flatten().for_each(|cell| *cell = dialect.quoted(cell).unwrap_or(cell));
        let merit = |row: &[&str]| (count_known(row, chosen), filled(row).min(2));
        let is_header = |row: &&Vec<&str>| {
            let names_text = |name: &&str| {
                Column::named(name).is_some_and(Column::is_spoken) || is_among(name, chosen)
            };
            (row.iter().any(names_text) || count_known(row, chosen) > 1)
                && !row.iter().any(|it| is_time(it))
        };
        let candidates =
            rows.iter().take(MOST_TITLE_ROWS + 1).enumerate().filter(|(_, row)| is_header(row));
        let named_row = candidates.rev().max_by_key(|(_, row)| merit(row)).map(|(index, _)| index);
        Self { dialect, rows, named_row }
    }

    /// The first row that is no title, and whether it is a header.
    pub fn first_row(&self) -> (usize, bool) {
        if let Some(row) = self.named_row {
            return (row, true);
        }
        let is_full = |row: &Vec<&str>| filled(row) > 1;
        let first = self
            .rows
            .iter()
            .take(MOST_TITLE_ROWS + 1)
            .position(is_full)
            .filter(|_| self.is_divided());
        let Some(first) = first else { return (0, false) };
        // Unknown names stand above numbers or sentences, and are neither themselves.
        let is_name = |cell: &&str| {
            !cell.contains(|c: char| c.is_numeric() || ".,?!。、".contains(c))
                && cell.split(' ').count() < 4
        };
        let is_word = |cell: &&str| {
            cell.is_empty() || cell.len() > "erm".len() || Column::named(cell).is_some()
        };
        let row = &self.rows[first];
        let is_header = row.iter().all(is_name)
            && self.body_from(first + 1).next().is_some_and(|next| {
                next.iter().any(|cell| is_time(cell))
                    || row.iter().all(|cell| is_word(cell) && !cell.trim().contains(' '))
            });
        (first, is_header)
    }

    /// The names of the columns, if there are any.
    pub fn names(&self) -> &[&'a str] {
        match self.first_row() {
            (row, true) => &self.rows[row],
            _ => &[],
        }
    }

    /// The rows under the header that hold anything.
    pub fn body(&self) -> impl Iterator<Item = &Vec<&'a str>> + Clone {
        let (row, is_header) = self.first_row();
        self.body_from(row + usize::from(is_header))
    }

    fn body_from(&self, first: usize) -> impl Iterator<Item = &Vec<&'a str>> + Clone {
        self.rows.iter().skip(first).filter(|row| filled(row) > 0)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        match self.first_row() {
            (row, true) => self.rows[row].len(),
            _ => self.body().map(Vec::len).filter(|&cells| cells > 1).min().unwrap_or(1),
        }
    }

    /// Whether the delimiter divides the rows, and is not just a comma between clauses.
    fn is_divided(&self) -> bool {
        if let Some(row) = self.named_row {
            return self.rows[row].len() > 1;
        }
        let is_tight =
            |row: &&Vec<&str>| row.len() > 1 && (!row[1].starts_with(' ') || is_time(row[0]));
        let count = self.body_from(0).count();
        count > 0 && 3 * self.body_from(0).filter(is_tight).count() >= 2 * count
    }

    fn is_even(&self) -> bool {
        let width = self.width();
        self.body().all(|row| row.len() == width)
    }

    /// Whether nothing but a table looks like this, whatever its file is called.
    pub fn is_plainly_table(&self) -> bool {
        let rows = self.body().count();
        if !self.is_divided() || rows == 0 || self.body().any(|row| row.len() < 2) {
            return false;
        }
        let names = self.names();
        if self.named_row.is_some() {
            let is_spaced = names.iter().any(|name| name.starts_with(' '));
            return count_known(names, &[]) == names.len()
                || !is_spaced && (self.is_even() || count_known(names, &[]) > 1);
        }
        let has_numbers = (0..self.width())
            .any(|at| self.body().all(|row| row.get(at).is_some_and(|it| number(it).is_some())));
        // Thousands are written with commas, and labels and list marks are followed by tabs.
        let is_prose = |row: &Vec<&str>| match self.dialect.delimiter {
            b'\t' => {
                row[0].trim().is_empty() || row[0].ends_with([':', '.', ')', ']', '-', '*', '•'])
            }
            _ => row.iter().any(|it| {
                it.starts_with(' ') || it.starts_with(char::is_numeric) && it.contains(' ')
            }),
        };
        let is_regular = match self.dialect.delimiter {
            b'\t' => self.width() > 2 && (rows > 1 || has_numbers),
            b'|' => rows > 1,
            _ => rows > 1 && has_numbers,
        };
        let has_words = self.body().flatten().any(|cell| cell.contains(char::is_alphabetic));
        is_regular && has_words && self.is_even() && !self.body().any(is_prose)
    }

    /// The one of `columns` that has far more words than any other.
    pub fn wordiest(&self, columns: impl Iterator<Item = usize>) -> Option<usize> {
        let is_code = |cell: &str| {
            !cell.trim().contains(' ')
                && cell.contains(|c: char| c.is_ascii_digit() || "/_".contains(c))
        };
        let letters = |cell: &&str| {
            cell.chars().filter(|c| c.is_alphabetic()).map(char::len_utf8).sum::<usize>()
        };
        let body: Vec<_> = self.body().collect();
        let weight = |column: usize| {
            let mut cells: Vec<&str> =
                body.iter().filter_map(|row| row.get(column).copied()).collect();
            // Speakers' names recur, and sentences do not.
            cells.sort_unstable();
            cells.dedup();
            cells
                .iter()
                .filter(|cell| !cell.is_ascii() || !is_code(cell))
                .map(letters)
                .sum::<usize>()
        };
        let mut weights: Vec<_> = columns.map(|column| (weight(column), column)).collect();
        weights.sort_unstable();
        let (most, column) = weights.pop()?;
        (most > 0 && weights.last().is_none_or(|&(next, _)| most >= 2 * next)).then_some(column)
    }
}

fn filled(row: &[&str]) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

fn is_time(cell: &str) -> bool {
    number(cell.trim()).or_else(|| clock(cell.trim())).is_some()
}
