//! What stands before the speech on a line of plain text: list marks, times and labels.

use yodomi_transcript::Lang;

use super::label::{Labels, is_name};

/// A line has at most this many marks, times and labels.
const MOST_PARTS: usize = 8;
/// The most bytes in any one of them.
const LONGEST_PART: usize = 80;
const EMPHASES: [(&str, &str); 5] =
    [("**", "**"), ("__", "__"), ("*", "*"), ("_", "_"), ("<b>", "</b>")];

/// A line of plain text.
pub(super) struct Line<'a> {
    pub whole: &'a str,
    /// What was said.
    pub text: &'a str,
    pub speaker: Option<&'a str>,
    pub has_time: bool,
    /// Whether it begins something new: a turn, an item or a heading.
    pub opens: bool,
}

/// Divides a line. If it `follows_time`, the line before it began with one.
pub(super) fn split(whole: &str, labels: Labels, follows_time: bool) -> Line<'_> {
    let mut line = Line { whole, text: whole, speaker: None, has_time: false, opens: false };
    for _ in 0..MOST_PARTS {
        let rest = line.text.trim_start();
        let is_bare = line.speaker.is_none() && !line.has_time;
        let after = if let Some(after) = rest.strip_prefix('>').filter(|_| is_bare) {
            line.opens |= after.starts_with('>');
            line.text = after.trim_start();
            continue;
        } else if let Some(after) = after_list_mark(rest).filter(|_| is_bare) {
            after
        } else if let Some(after) = after_time(rest, follows_time).filter(|_| !line.has_time) {
            line.has_time = true;
            after
        } else if line.speaker.is_none()
            && let Some((name, after)) = split_speaker(rest, labels)
        {
            line.speaker = Some(name);
            after
        } else {
            break;
        };
        (line.text, line.opens) = (after.trim_start(), true);
    }
    line
}

/// What follows a bullet, a number, a check box or the mark of a heading.
fn after_list_mark(text: &str) -> Option<&str> {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let after = match text.len() - after_number.len() {
        0 if text.starts_with('#') => text.trim_start_matches('#'),
        0 if text.starts_with('・') => return text.strip_prefix('・'),
        0 => ["-", "*", "+", "•", "[ ]", "[x]"].iter().find_map(|mark| text.strip_prefix(mark))?,
        1..=3 => after_number.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    after.starts_with([' ', '\t']).then_some(after)
}

/// What follows a time or a pair of them, as in `(01:09)`, `[0:01.5 --> 0:03]` or `00:01:07 -`.
/// A bare `9:30` may be speech, unless it `is_expected` or a new sentence follows.
fn after_time(text: &str, is_expected: bool) -> Option<&str> {
    let inside = text.trim_start_matches(['[', '(', '（', '【', '*', '_', '`']);
    let is_enclosed = inside.len() < text.len();
    let mut after = after_clock(inside, is_enclosed)?;
    let clock = &inside[..inside.len() - after.len()];
    let end = after.trim_start_matches([' ', '-', '–', '>', ',', '~']);
    let after_pair = after_clock(end, is_enclosed).filter(|_| !after.starts_with(", "));
    after = after_pair.unwrap_or(after);
    let closed = after.trim_start_matches([']', ')', '）', '】', '*', '_', '`']);
    if is_enclosed != (closed.len() < after.len()) {
        return None;
    }
    let rest = closed.trim_start();
    let separated = ["- ", "– ", "— ", "| ", ": "].iter().find_map(|mark| rest.strip_prefix(mark));
    let is_apart = rest.len() < closed.len() || rest.is_empty() || separated.is_some();
    let rest = separated.unwrap_or(rest);
    let is_stamp = clock.starts_with('0') || clock.matches([':', '.']).count() > 1;
    let is_capital = |c: char| c.is_uppercase() || Lang::Ja.has_character(c);
    let begins_sentence = rest.starts_with(is_capital)
        && !["I ", "AM", "PM"].iter().any(|start| rest.starts_with(start));
    let is_time = is_enclosed || is_apart && (is_expected || is_stamp || begins_sentence);
    is_time.then_some(rest)
}

/// What follows `1:02:03.5`, or `12.5s` if seconds will do.
fn after_clock(text: &str, takes_seconds: bool) -> Option<&str> {
    let (mut after, mut has_colon) = (after_digits(text)?, false);
    while let Some(rest) = after.strip_prefix(':').and_then(after_digits) {
        (after, has_colon) = (rest, true);
    }
    let fraction = after.strip_prefix(['.', ',', ';']).and_then(after_digits);
    let after = fraction.filter(|rest| !rest.starts_with(':')).unwrap_or(after);
    match has_colon {
        true => Some(after),
        false => after.strip_prefix('s').filter(|_| takes_seconds && fraction.is_some()),
    }
}

fn after_digits(text: &str) -> Option<&str> {
    Some(text.trim_start_matches(|c: char| c.is_ascii_digit())).filter(|it| it.len() < text.len())
}

fn split_speaker(text: &str, labels: Labels) -> Option<(&str, &str)> {
    split_emphasised(text)
        .or_else(|| split_before_time(text))
        .or_else(|| labels.split(text))
        .or_else(|| split_numbered(text))
}

/// `**Ana:** Hello`, `**Ana**: Hello` or `**Ana** Hello`, but not `**Never** again`.
fn split_emphasised(text: &str) -> Option<(&str, &str)> {
    let (inside, close) =
        EMPHASES.iter().find_map(|&(open, close)| Some((text.strip_prefix(open)?, close)))?;
    let end = inside[..inside.floor_char_boundary(LONGEST_PART)].find(close)?;
    let (label, after) = (inside[..end].trim(), &inside[end + close.len()..]);
    if let Some((name, "")) = Labels::Any.split(label) {
        return Some((name, after));
    }
    if let Some(after) = after.strip_prefix([':', '：']) {
        return Some((label, after)).filter(|_| !label.is_empty());
    }
    let name = split_before_time(label).map_or(label, |(name, _)| name);
    let is_apart = after.is_empty() || after.starts_with(char::is_whitespace);
    let goes_on = after.trim_start().starts_with(char::is_lowercase);
    let is_label = is_name(name) && !name.ends_with('.') && is_apart && !goes_on;
    is_label.then(|| (name, after.strip_prefix(" - ").unwrap_or(after)))
}

/// `Ana 00:01:02 Hello` or `Ana Ruiz  0:03`, but not `Monday 9:30 Central`.
fn split_before_time(text: &str) -> Option<(&str, &str)> {
    let head = &text[..text.floor_char_boundary(LONGEST_PART)];
    let (name, _) = head[..head.find(':')?].rsplit_once([' ', '\t', '\u{3000}'])?;
    let time = text[name.len()..].trim_start();
    let is_set_off = name.ends_with(' ') || text[name.len()..].starts_with('\t');
    let clock = time.split_whitespace().next()?;
    let is_stamp = !clock.starts_with(|c| matches!(c, '1'..='9')) || clock.matches(':').count() > 1;
    let after = after_time(time, true).filter(|_| is_set_off || is_stamp)?;
    let name = name.trim_end_matches([' ', '-', '|']);
    is_name(name).then(|| (name, after.strip_prefix(':').unwrap_or(after)))
}

/// A diariser's `SPEAKER_00 Hello`.
fn split_numbered(text: &str) -> Option<(&str, &str)> {
    let after = after_digits(text.strip_prefix("SPEAKER_")?)?;
    after.starts_with([' ', '\t']).then(|| text.split_at(text.len() - after.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_times_and_labels_are_not_speech() {
        for (prefix, speaker) in [
            ("  - [x] ", None),
            ("> 12. ", None),
            ("## ", None),
            ("00:01:07 ", None),
            ("(01:09) ", None),
            ("12:05 - ", None),
            ("[00:00.000 --> 00:02.000]  ", None),
            ("[0.00s -> 2.50s] ", None),
            ("[00:12.00]", None),
            ("Ana 00:01:02 ", Some("Ana")),
            ("Speaker 1 (00:03): ", Some("Speaker 1")),
            ("Ana Ruiz  1:03 ", Some("Ana Ruiz")),
            ("**Host:** [00:01:10] ", Some("Host")),
            ("- **host**: ", Some("host")),
            ("[00:03:10] **Lena Holt** ", Some("Lena Holt")),
            ("**Ana (0:03):** ", Some("Ana")),
            ("SPEAKER_00 ", Some("SPEAKER_00")),
        ] {
            let whole = format!("{prefix}Um, yes");
            let line = split(&whole, Labels::Names, false);
            assert_eq!((line.speaker, line.text), (speaker, "Um, yes"), "{prefix}");
        }
    }

    #[test]
    fn speech_may_begin_like_them() {
        for text in [
            "9:30, uh, 10:30 is fine",
            "9:30 I mean 10:30",
            "Monday 9:30 Central",
            "**Never** again",
            "-5 degrees",
            "1995. What a year",
            "3.5 percent",
            "(9:30 or so) we left",
        ] {
            assert_eq!(split(text, Labels::Names, false).text, text);
        }
    }
}
