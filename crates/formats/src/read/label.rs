//! Speakers' labels at the start of a line.

use yodomi_transcript::{Lang, is_common_english};

const LONGEST_LABEL: usize = 64;

/// What counts as a label in one file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Labels {
    /// Only what looks like a name.
    Names,
    /// Any few words before a colon. A meeting's participants call themselves what they like.
    Any,
}

impl Labels {
    /// The kind for a file whose turns begin with these lines.
    pub fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        const SAMPLE: usize = 200;
        let lines: Vec<_> = lines.take(SAMPLE).collect();
        let mut labels: Vec<_> =
            lines.iter().filter_map(|line| Some(Labels::Any.split(line)?.0)).collect();
        labels.sort_unstable();
        let is_usual = labels.len() > 1 && 2 * labels.len() > lines.len();
        let recurs = labels.array_windows().any(|[one, next]| one == next);
        let are_handles = labels.iter().all(|label| !label.contains(' '));
        let has_name = labels.iter().any(|label| is_name(label));
        if is_usual && (recurs || are_handles || has_name) { Labels::Any } else { Labels::Names }
    }

    /// Splits `Ana: Hello` or `[01:15] Speaker 2: Hello` into the speaker and what was said.
    pub fn split(self, line: &str) -> Option<(&str, &str)> {
        let head = &line[..line.floor_char_boundary(LONGEST_LABEL)];
        let (at, colon) = head.match_indices([':', '：']).find(|&(at, colon)| {
            let next = line[at + colon.len()..].chars().next();
            let is_clock =
                line[..at].ends_with(char::is_numeric) && next.is_some_and(char::is_numeric);
            !is_clock && (colon != ":" || next.is_none_or(|c| c.is_whitespace() || !c.is_ascii()))
        })?;
        let name = without_clock(&line[..at]);
        let is_label = is_name(name) || self == Labels::Any && could_be_name(name);
        is_label.then(|| (name, line[at + colon.len()..].trim_start()))
    }
}

/// Drops a time such as `[01:15]` or `(0:03)` from either end.
fn without_clock(label: &str) -> &str {
    let is_clock = |word: &str| word.contains(':') && !word.contains(char::is_alphabetic);
    let label = label.trim();
    let label = label.split_once(' ').filter(|(first, _)| is_clock(first)).map_or(label, |l| l.1);
    label.rsplit_once(' ').filter(|(_, last)| is_clock(last)).map_or(label, |l| l.0).trim()
}

/// Whether it is short, and has too few common words to be the start of a sentence.
fn could_be_name(label: &str) -> bool {
    let words = || label.split([' ', ',']).filter(|word| !word.is_empty());
    let common = words().filter(|word| is_common_english(word)).count();
    (1..=8).contains(&words().count())
        && (common < 2 || words().count() == 2)
        && !label.contains(['?', '!', '"', '“', '、', '。', '「', '<'])
}

pub(super) fn is_name(label: &str) -> bool {
    if label.contains(['?', '!', '"', '“', '、', '。', '「'])
        || !label.contains(char::is_alphabetic)
    {
        return false;
    }
    // "Ruiz, Ana" is a name, but "Well, Ana" and "Um, Ana" are speech.
    if let Some((first, rest)) = label.split_once(',') {
        let is_part = |part: &str| !part.contains(',') && is_name(part.trim());
        return first.len() > "Erm".len() && is_part(first) && is_part(rest);
    }
    if label.chars().any(|c| Lang::Ja.has_character(c)) {
        let name = label.trim_end_matches("さん");
        let hiragana = name.chars().filter(|c| ('ぁ'..='ゖ').contains(c)).count();
        return name.chars().count() <= 10 && (hiragana == 0 || name.chars().count() <= 3);
    }
    let words: Vec<_> = label.split_whitespace().take_while(|w| !w.starts_with('(')).collect();
    let is_name_part = |word: &&str| {
        !word.starts_with(char::is_lowercase)
            || word.contains(char::is_numeric)
            || ["speaker", "interviewer", "de", "van", "von"].contains(word)
    };
    let is_plain_word = |word: &&str| {
        word.len() > 1 && is_common_english(word) && !["Will", "May", "Don"].contains(word)
    };
    (1..=6).contains(&words.len())
        && words.iter().all(is_name_part)
        && !words.iter().all(is_plain_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_names() {
        for (line, speaker) in [
            ("A: yes", "A"),
            ("[00:01:15] Dr. Ana Ruiz:\tyes", "Dr. Ana Ruiz"),
            ("spk_0 (0:03): yes", "spk_0"),
            ("Jane Doe, PhD: yes", "Jane Doe, PhD"),
            ("田中さん：yes", "田中さん"),
        ] {
            assert_eq!(Labels::Names.split(line), Some((speaker, "yes")));
        }
    }

    #[test]
    fn other_colons_are_text() {
        for line in [
            "Here is the thing: no",
            "Okay: no",
            "Um, Ana: no",
            "At 9:30 no",
            "See https://a.org",
            "えーと、問題は：時間",
        ] {
            assert_eq!(Labels::Names.split(line), None, "{line}");
        }
    }
}
