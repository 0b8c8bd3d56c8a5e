//! The file `words.ctm`.

use yodomi_transcript::{Interval, Utterance, normal_form, tokenise};

use super::table::Row;
use crate::Result;

/// Gives each word's time to the next tokens that spell it, in equal shares.
pub(super) fn time_tokens<'a>(
    utterance: &mut Utterance,
    rows: impl Iterator<Item = Row<'a>>,
) -> Result<()> {
    let offset = utterance.time.map_or(0.0, |time| time.start);
    let mut next = 0;
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return Ok(());
    }
    for row in rows {
        let [_, start, duration, word] = row.fields("a channel, a start, a duration and a word")?;
        let (start, duration) = (offset + row.seconds(start)?, row.seconds(duration)?);
        let total = utterance.tokens.len();
        let count = if next < total && utterance.word(next) == word {
            1
        } else {
            let parts = tokenise(word, utterance.lang);
            let spells = |&first: &usize| {
                (first..).zip(&parts).all(|(index, part)| {
                    index < total && same_word(utterance.word(index), &word[part.clone()])
                })
            };
            match (next..total).find(spells) {
                Some(first) => next = first,
                None if parts.is_empty() || word.starts_with(['<', '[']) => continue,
                None => return Err(row.error(format!("\"{word}\" does not come next in \"text\""))),
            }
            parts.len()
        };
        // Rounding keeps sums such as 0.1 + 0.2 printable.
        let at =
            |part: usize| ((start + duration * part as f64 / count as f64) * 1e6).round() / 1e6;
        for (part, token) in utterance.tokens[next..next + count].iter_mut().enumerate() {
            token.time = Some(Interval { start: at(part), end: at(part + 1) });
        }
        next += count;
    }
    for index in 0..utterance.disfluencies.len() {
        let tokens = utterance.tokens_in(&utterance.disfluencies[index].bytes);
        utterance.disfluencies[index].time = utterance.time_of(&tokens);
    }
    Ok(())
}

pub(super) fn same_word(a: &str, b: &str) -> bool {
    normal_form(a) == normal_form(b)
}
