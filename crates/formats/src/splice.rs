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
