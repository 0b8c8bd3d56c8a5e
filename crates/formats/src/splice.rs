//! Changing a file's text in places, and leaving the rest of it alone.

use std::cmp::Reverse;
use std::ops::Range;

/// Replacements in one text. One that lies inside another is void.
#[derive(Default)]
pub(crate) struct Splices(Vec<(Range<usize>, String)>);

impl Splices {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn replace(&mut self, bytes: Range<usize>, with: impl Into<String>) {
        self.0.push((bytes, with.into()));
    }

    pub fn delete(&mut self, bytes: Range<usize>) {
        match self.0.last_mut() {
            Some((last, with)) if last.end == bytes.start && with.is_empty() => {
                last.end = bytes.end
            }
            _ => self.replace(bytes, ""),
        }
    }

    /// Insertions at one place keep their order.
    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// One replacement for each of `parts` that changes, which `mend` makes of its old and new text.
    /// The parts are in order, and every splice lies within one.
    pub fn amend(
        mut self,
        source: &str,
        parts: &[Range<usize>],
        mend: impl Fn(&str, String) -> String,
    ) -> Self {
        self.0.sort_by_key(|(bytes, _)| bytes.start);
        let (mut splices, mut amended) = (self.0.into_iter().peekable(), Self::default());
        for part in parts {
            let mut own = Self::default();
            while let Some((bytes, with)) = splices.next_if(|(bytes, _)| bytes.start <= part.end) {
                own.replace(bytes.start - part.start..bytes.end - part.start, with);
            }
            if !own.is_empty() {
                let old = &source[part.clone()];
                amended.replace(part.clone(), mend(old, own.apply(old)));
            }
        }
        amended
    }

    pub fn apply(mut self, source: &str) -> String {
        self.0.sort_by_key(|(bytes, _)| (bytes.start, !bytes.is_empty(), Reverse(bytes.end)));
        let (mut text, mut copied) = (String::with_capacity(source.len()), 0);
        for (bytes, with) in &self.0 {
            if bytes.start >= copied {
                text.push_str(&source[copied..bytes.start]);
                text.push_str(with);
            }
            copied = copied.max(bytes.end);
        }
        text + &source[copied..]
    }
}
