//! Splitting text into words or characters.

use std::ops::Range;

use crate::Lang;

/// The byte ranges of the tokens of `text`: characters for Japanese, words otherwise.
pub fn tokenise(text: &str, lang: Option<Lang>) -> Vec<Range<usize>> {
    if lang == Some(Lang::Ja) {
        let spoken = text.char_indices().filter(|&(_, c)| c.is_alphanumeric());
        return spoken.map(|(at, c)| at..at + c.len_utf8()).collect();
    }
    let mut tokens = Vec::new();
    for chunk in text.split_whitespace() {
        let rest = chunk.trim_start_matches(|c: char| !c.is_alphanumeric());
        let word = rest.trim_end_matches(|c: char| !c.is_alphanumeric());
        if !word.is_empty() {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            let after = &rest[word.len()..];
            let cut_off = after.starts_with('-') && !after.starts_with("--");
            tokens.push(start..start + word.len() + usize::from(cut_off));
        }
    }
    tokens
}
