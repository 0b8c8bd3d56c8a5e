//! Praat's TextGrid. Its long and short forms are the same values, with and without labels.

use yodomi_transcript::Interval;

use super::tiers::{self, Tier};
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::Reading;
use crate::source::{fault_at, interval, number, range_in};

/// The interval tiers of a TextGrid. Text is slices of the file.
pub(crate) struct Grid<'a> {
    pub time: Interval,
    /// The number of tiers of any class, as written.
    pub size: &'a str,
    pub tiers: Vec<Tier<'a>>,
}

pub(super) fn read(source: &str, chosen: &[String]) -> Result<Reading, Fault> {
    tiers::read(source, &parse(source)?.tiers, chosen, Escape::Quoted)
}

pub(crate) fn parse(source: &str) -> Result<Grid<'_>, Fault> {
    let mut values = Values::of(source);
    if !values.text()?.starts_with("ooTextFile") || values.text()? != "TextGrid" {
        return Err(Fault::at(0, "not a TextGrid; in Praat, use \"Save as text file\""));
    }
    let time = values.interval()?;
    let (size, count) = values.count()?;
    let mut tiers = Vec::new();
    for _ in 0..count {
        let has_intervals = values.text()? == "IntervalTier";
        let mut tier = Tier { name: Escape::Quoted.decode(values.text()?), ..Tier::default() };
        values.interval()?;
        for _ in 0..values.count()?.1 {
            let start = values.number()?.1;
            let end = if has_intervals { values.number()?.1 } else { start };
            tier.labels.push((Some(interval(start, end)), values.text()?));
        }
        tiers.extend(has_intervals.then_some(tier));
    }
    match values.next() {
        Ok(extra) => Err(fault_at(source, extra, "more intervals or tiers than the sizes declare")),
        Err(_) => Ok(Grid { time, size, tiers }),
    }
}

/// The strings and free-standing numbers of a Praat text file. All else is comment.
pub(crate) struct Values<'a> {
    source: &'a str,
    rest: &'a str,
}

impl<'a> Values<'a> {
    pub fn of(source: &'a str) -> Self {
        Self { source, rest: source }
    }

    fn next(&mut self) -> Result<&'a str, Fault> {
        loop {
            let rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == '=');
            let length = match rest.chars().next() {
                None => None,
                Some('"') => string_length(rest),
                Some('!') => rest.find(['\n', '\r']),
                Some('[') => rest.find(']').map(|at| at + 1),
                _ => rest.find(|c: char| c.is_whitespace() || c == '=').or(Some(rest.len())),
            };
            let end = range_in(self.source, rest).start;
            let length = length.ok_or_else(|| Fault::at(end, "the TextGrid is cut off"))?;
            let value;
            (value, self.rest) = rest.split_at(length);
            if value.starts_with(|c: char| c.is_ascii_digit() || "\"-.".contains(c)) {
                return Ok(value);
            }
        }
    }

    pub fn text(&mut self) -> Result<&'a str, Fault> {
        let value = self.next()?;
        let inside = value.strip_prefix('"').and_then(|value| value.strip_suffix('"'));
        inside.ok_or_else(|| self.unexpected(value, "text in quotes"))
    }

    pub fn number(&mut self) -> Result<(&'a str, f64), Fault> {
        let value = self.next()?;
        Ok((value, number(value).ok_or_else(|| self.unexpected(value, "a number"))?))
    }

    pub fn count(&mut self) -> Result<(&'a str, usize), Fault> {
        let value = self.next()?;
        Ok((value, value.parse().map_err(|_| self.unexpected(value, "a size"))?))
    }

    fn interval(&mut self) -> Result<Interval, Fault> {
        Ok(interval(self.number()?.1, self.number()?.1))
    }

    fn unexpected(&self, value: &str, expected: &str) -> Fault {
        fault_at(self.source, value, format!("expected {expected}, found {value:.40}"))
    }
}

/// The length of the string that `text` starts with, in which a quote is written twice.
fn string_length(text: &str) -> Option<usize> {
    let mut end = 0;
    while text[end..].starts_with('"') {
        end += text[end + 1..].find('"')? + 2;
    }
    Some(end)
}
