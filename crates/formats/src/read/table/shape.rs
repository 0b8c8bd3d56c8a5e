//! Which columns of a table hold what.

use super::header::Column;
use super::rows::Dialect;
use super::sample::Sample;
use crate::error::Fault;
use crate::read::subtitles::clock;
use crate::read::{is_among, none_named};
use crate::source::number;
use crate::unit::{Pace, Unit};

/// All that is needed to find the cells of a table. Columns count from 0.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub dialect: Dialect,
    /// How many rows are titles or the header.
    pub skipped_rows: usize,
    pub width: usize,
    pub texts: Vec<usize>,
    /// Whether each row is one word.
    pub has_words: bool,
    pub speaker: Option<usize>,
    pub recording: Option<usize>,
    pub start: Option<usize>,
    pub end: Option<usize>,
    pub duration: Option<usize>,
    pub unit: Unit,
}

impl Shape {
    /// The shape of `source`, whose text is in the `chosen` columns if any are.
    pub(super) fn of(source: &str, chosen: &[String]) -> Result<Self, Fault> {
        let sample = Sample::of(source, chosen);
        let columns: Vec<_> = sample.names().iter().map(|name| Column::named(name)).collect();
        let mut texts = match chosen {
            [] => vec![text_column(&sample, &columns)?],
            _ => {
                chosen.iter().map(|name| chosen_column(&sample, name)).collect::<Result<_, _>>()?
            }
        };
        texts.sort_unstable();
        texts.dedup();
        let find = |wanted| {
            columns.iter().position(|&it| it == Some(wanted)).filter(|it| !texts.contains(it))
        };
        let (first_row, is_header) = sample.first_row();
        let is_label_track = !is_header
            && sample.width() == 3
            && texts == [2]
            && sample.body().all(begins_with_interval);
        let mut shape = Self {
            dialect: sample.dialect,
            skipped_rows: first_row + usize::from(is_header),
            width: sample.width(),
            has_words: texts.len() == 1 && columns.get(texts[0]) == Some(&Some(Column::Word)),
            speaker: find(Column::Speaker),
            recording: find(Column::Recording),
            start: find(Column::Start).or(is_label_track.then_some(0)),
            end: find(Column::End).or(is_label_track.then_some(1)),
            duration: find(Column::Duration),
            unit: Unit::Seconds,
            texts,
        };
        shape.unit = Unit::for_paces(sample.body().filter_map(|row| shape.pace(row)));
        Ok(shape)
    }

    fn pace(&self, row: &[&str]) -> Option<Pace> {
        let amount = |column: Option<usize>| number(row.get(column?)?.trim());
        let start = amount(self.start)?;
        let end = amount(self.end).or_else(|| Some(start + amount(self.duration)?))?;
        Some(Pace::of(row.get(self.texts[0])?, start, end))
    }

    /// The rows under the header.
    pub fn body<'a>(&self, source: &'a str) -> impl Iterator<Item = Vec<&'a str>> + use<'a> {
        self.dialect.rows(source).skip(self.skipped_rows)
    }

    /// What `row` holds in a column, if anything.
    pub fn cell<'a>(&self, row: &[&'a str], column: Option<usize>) -> Option<&'a str> {
        Some(self.dialect.content(row.get(column?)?).0).filter(|content| !content.is_empty())
    }

    /// The time in a column of `row`.
    pub fn seconds(&self, row: &[&str], column: Option<usize>) -> Option<f64> {
        let cell = self.cell(row, column)?;
        number(cell).map(|amount| amount / self.unit.per_second()).or_else(|| clock(cell))
    }
}

/// Whether a row is as Audacity writes a label.
fn begins_with_interval(row: &Vec<&str>) -> bool {
    let time = |column: usize| number(row.get(column)?.trim());
    time(0).zip(time(1)).is_some_and(|(start, end)| start <= end)
}

/// The column that is named for text; among several or none, the one with most of the words.
fn text_column(sample: &Sample, columns: &[Option<Column>]) -> Result<usize, Fault> {
    let is_named = |&at: &usize| columns.get(at).copied().flatten().is_some_and(Column::is_spoken);
    let is_unknown = |&at: &usize| columns.get(at).copied().flatten().is_none();
    let all = 0..sample.width();
    let found = match all.clone().filter(is_named).collect::<Vec<_>>()[..] {
        [] if all.len() == 1 => Some(0),
        [] => sample.wordiest(all.filter(is_unknown)),
        // "utterance" and "sentence" also name columns of numbers.
        [only]
            if sample.wordiest([only].into_iter()).is_none()
                && sample
                    .body()
                    .any(|row| row.get(only).is_some_and(|it| it.contains(char::is_numeric))) =>
        {
            sample.wordiest(all.filter(is_unknown)).or(Some(only))
        }
        [only] => Some(only),
        ref several => sample.wordiest(several.iter().copied()),
    };
    found.ok_or_else(|| {
        let names: Vec<_> =
            sample.names().iter().take(20).map(|name| format!("\"{name:.40}\"")).collect();
        let choices = match names.is_empty() {
            true => format!("a number from 1 to {}", sample.width()),
            false => format!("one of {}", names.join(", ")),
        };
        Fault::new(format!(
            "cannot tell which column holds the speech; give --column with {choices}"
        ))
    })
}

/// The column with this name, or else this number from 1.
fn chosen_column(sample: &Sample, name: &String) -> Result<usize, Fault> {
    let named = sample.names().iter().position(|own| is_among(own, std::slice::from_ref(name)));
    let numbered = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < sample.width());
    named
        .or_else(numbered)
        .ok_or_else(|| none_named("column", name, sample.names().iter().copied()))
}
