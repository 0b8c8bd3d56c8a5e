//! "A" or "an", before a word that a deletion has brought next to it.

use crate::Fate;
use crate::lexicon::{Line, is_function_word};

/// Spellings whose first letter misleads.
const SILENT_H: [&str; 4] = ["hour", "honest", "hono", "heir"];
const GLIDES: [&str; 13] =
    ["eu", "ewe", "one", "once", "ubi", "uk", "unan", "uni", "ura", "uri", "us", "ute", "uti"];
/// Those that can go either way.
const UNCLEAR: [&str; 6] = ["unim", "unin", "unid", "ush", "herb", "histor"];

/// Makes word `left` agree with word `right`, if it is the indefinite article.
pub(crate) fn mend(line: Line, left: usize, right: usize, fates: &mut [Fate]) {
    let (article, at) = (line.word(left), line.0.tokens[left].bytes.start);
    // Inside a sentence a capital A is a letter: plan A.
    let is_article = article.starts_with('a') || left == 0 || line.follows_stop(left);
    if !is_article || fates[at] != Fate::Keep || is_function_word(line.word(right)) {
        return;
    }
    match article {
        "a" | "A" if begins_with_vowel(line.word(right)) == Some(true) => {
            fates[at] = Fate::BeforeVowel
        }
        "an" | "An" if begins_with_vowel(line.word(right)) == Some(false) => {
            fates[at + 1] = Fate::Drop
        }
        _ => {}
    }
}

/// `None` where the spelling does not tell, as in an abbreviation or a number.
fn begins_with_vowel(word: &str) -> Option<bool> {
    let is_spelled_out = word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().skip(1).take(2).all(|c| c.is_ascii_lowercase())
        && word.len() > 2
        && word.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    let word = word.to_ascii_lowercase();
    let begins = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
    let is_vowel = word.starts_with(['a', 'e', 'i', 'o', 'u']) && !begins(&GLIDES);
    (is_spelled_out && !begins(&UNCLEAR)).then(|| is_vowel || begins(&SILENT_H))
}
