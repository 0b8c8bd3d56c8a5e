//! Speakers' labels at the start of a line.

use yodomi_transcript::{Lang, is_common_english};

const LONGEST_LABEL: usize = 64;

/// Splits `Ana: Hello` or `[01:15] Speaker 2: Hello` into the speaker and what was said.
pub(super) fn split_label(line: &str) -> Option<(&str, &str)> {
    let head = &line[..line.floor_char_boundary(LONGEST_LABEL)];
    let (at, colon) = head.match_indices([':', '：']).find(|&(at, colon)| {
        let next = line[at + colon.len()..].chars().next();
        let is_clock = line[..at].ends_with(char::is_numeric) && next.is_some_and(char::is_numeric);
        !is_clock && (colon != ":" || next.is_none_or(|c| c.is_whitespace() || !c.is_ascii()))
    })?;
    let name = without_clock(&line[..at]);
    is_name(name).then(|| (name, line[at + colon.len()..].trim_start()))
}

/// Drops a time such as `[01:15]` or `(0:03)` from either end.
fn without_clock(label: &str) -> &str {
    let is_clock = |word: &str| word.contains(':') && !word.contains(char::is_alphabetic);
    let label = label.trim();
    let label = label.split_once(' ').filter(|(first, _)| is_clock(first)).map_or(label, |l| l.1);
    label.rsplit_once(' ').filter(|(_, last)| is_clock(last)).map_or(label, |l| l.0).trim()
}

fn is_name(label: &str) -> bool {
    if label.contains([',', '?', '!', '"', '“', '、', '。', '「'])
        || !label.contains(char::is_alphabetic)
    {
        return false;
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
            ("田中さん：yes", "田中さん"),
        ] {
            assert_eq!(split_label(line), Some((speaker, "yes")));
        }
    }

    #[test]
    fn other_colons_are_text() {
        for line in [
            "Here is the thing: no",
            "Okay: no",
            "At 9:30 no",
            "See https://a.org",
            "えーと、問題は：時間",
        ] {
            assert_eq!(split_label(line), None, "{line}");
        }
    }
}
