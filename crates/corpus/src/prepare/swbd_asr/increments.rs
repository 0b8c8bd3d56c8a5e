//! A recogniser's incremental output, in which each update replaces the words from its first on.

use std::path::Path;

use yodomi_transcript::Interval;

use crate::files::{numbered_lines, read_text};
use crate::prepare::draft::{Word, seconds};
use crate::{Error, Result};

/// One side of a conversation.
pub(super) struct Side {
    pub conversation: u32,
    pub caller: char,
    /// The final words.
    pub words: Vec<Word>,
    /// Every word as it was sent, with its index.
    pub sent: Vec<(usize, Word)>,
}

impl Side {
    /// Applies an update, and sends its words from the first that changes anything.
    fn revise(&mut self, update: Vec<Word>) {
        let Some(from) = update.first().and_then(|word| word.time) else { return };
        // Boundaries move a little from one update to the next, so a word goes by its middle.
        let is_replaced = |word: &&Word| {
            word.time.is_some_and(|time| time.start.midpoint(time.end) >= from.start)
        };
        let kept = self.words.len() - self.words.iter().rev().take_while(is_replaced).count();
        let old = self.words.split_off(kept);
        if let Some(time) = self.words.last_mut().and_then(|word| word.time.as_mut()) {
            time.end = time.end.min(from.start);
        }
        let pairs = old.iter().zip(&update);
        let mut same = pairs.take_while(|(a, b)| (&a.text, a.time) == (&b.text, b.time)).count();
        if same == update.len() && same < old.len() {
            // Only a word can take back those that follow it.
            same -= 1;
        }
        self.sent.extend((kept..).zip(update.iter().cloned()).skip(same));
        self.words.extend(update);
    }
}

/// Reads lines of `File: 4548A`, `Time: 0.98` and `word start end`.
pub(super) fn read(path: &Path) -> Result<Vec<Side>> {
    let text = read_text(path)?;
    let (mut sides, mut update): (Vec<Side>, Vec<Word>) = Default::default();
    for (line, row) in numbered_lines(&text).chain([(0, "Time: 0")]) {
        let fail = |cause| Error::line(path, line, cause);
        match row.split_whitespace().collect::<Vec<_>>()[..] {
            [heading, name] if ["file:", "time:"].contains(&&*heading.to_lowercase()) => {
                if let Some(side) = sides.last_mut() {
                    side.revise(std::mem::take(&mut update));
                }
                if heading.eq_ignore_ascii_case("file:") {
                    sides.push(named(name).ok_or_else(|| fail("expected a side such as 4548A"))?);
                }
            }
            [_, _, _] if sides.is_empty() => return Err(fail("a word comes before any \"File:\"")),
            [text, start, end] => {
                let time =
                    seconds(start).zip(seconds(end)).map(|(start, end)| Interval { start, end });
                let time = time.filter(|time| time.start <= time.end);
                time.ok_or_else(|| fail("expected a start and an end in seconds"))?;
                // The recogniser has its own spelling of one word, and stars for a censored one.
                let text = if text == "uhhuh" { "uh-huh" } else { text };
                if text.contains(char::is_alphanumeric) {
                    update.push(Word { time, ..Word::new(text) });
                }
            }
            _ => return Err(fail("expected \"File:\", \"Time:\", or a word and two times")),
        }
    }
    Ok(sides)
}

fn named(name: &str) -> Option<Side> {
    let name = name.to_ascii_uppercase();
    let conversation = name.strip_suffix(['A', 'B'])?.parse().ok()?;
    Some(Side {
        conversation,
        caller: name.chars().next_back()?,
        words: Vec::new(),
        sent: Vec::new(),
    })
}
