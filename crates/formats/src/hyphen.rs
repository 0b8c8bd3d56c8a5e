//! Telling a word that is broken at a line's end from one that its speaker broke off.

use yodomi_transcript::Words;

/// Words that are never the second half of another.
static WHOLE_WORDS: Words = Words::new("i uh the we you they");
/// Prefixes that often stand before their own letters: re-read, co-coordinate.
static PREFIXES: Words = Words::new("co de re un");

/// Whether the word that ends the line `head`, after a hyphen, goes on in the next line, `tail`.
///
/// In doubt it does: a fragment that stays costs less than half a word that goes.
pub(crate) fn is_broken_word(head: &str, tail: &str) -> bool {
    let Some(head) = head.strip_suffix(['-', '\u{2010}', '\u{ad}']) else { return false };
    let first = &head[head.trim_end_matches(char::is_alphanumeric).len()..];
    let after = tail.trim_start_matches(char::is_alphanumeric);
    let second = &tail[..tail.len() - after.len()];
    if first.is_empty() || second.is_empty() {
        return false;
    }
    let is_tried_again = second.len() > first.len()
        && second.get(..first.len()).is_some_and(|start| start.eq_ignore_ascii_case(first))
        && !PREFIXES.contains(first);
    let is_syllable = first.len() == 1
        || first.contains(|c: char| !c.is_ascii_lowercase() || "aeiouy".contains(c));
    let is_whole = WHOLE_WORDS.contains(second) && !after.starts_with('-');
    is_syllable && !is_tried_again && !is_whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_told_from_fragments() {
        let is_broken =
            |text: &str| text.split_once('|').is_some_and(|(a, b)| is_broken_word(a, b));
        for word in ["a re-|port", "muse-|um.", "re-|read", "Anglo-|Saxon", "state-of-|the-art"] {
            assert!(is_broken(word), "{word}");
        }
        for other in ["I wan-|want", "the st-|shop", "sto-|the shop", "Bos-|uh", "so -|no", "a|b"] {
            assert!(!is_broken(other), "{other}");
        }
    }
}
