//! The marks between words.

use std::ops::Range;

use yodomi_transcript::non_speech_length;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Space,
    Comma,
    Dash,
    Ellipsis,
    /// A colon or semicolon.
    Colon,
    /// A full stop, question mark or exclamation mark.
    Stop,
    Opening,
    Closing,
    /// A sign that is part of the word it touches: `$`, `%`.
    Sign,
    /// Markup around words, such as `<i>`. It stays, and takes no room.
    Tag,
    /// What is not speech and stays where it is: `[laughter]`, a bullet, an emoji.
    Fixed,
}

#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub bytes: Range<usize>,
    pub class: Class,
}

/// The marks in `text[gap]`, which lies between two tokens.
pub(crate) fn marks(text: &str, gap: Range<usize>) -> Vec<Mark> {
    let mut marks = Vec::new();
    let mut at = gap.start;
    while let Some(first) = text[at..gap.end].chars().next() {
        let rest = &text[at..gap.end];
        let run = |same: &dyn Fn(char) -> bool| rest.find(|c| !same(c)).unwrap_or(rest.len());
        let (length, class) = match first {
            _ if let Some(length) = non_speech_length(rest) => {
                let opens = first == '<'
                    && text[at + length..].starts_with(|c: char| c.is_alphanumeric() || c == '<');
                (length, if opens || rest.starts_with("</") { Class::Tag } else { Class::Fixed })
            }
            _ if first.is_whitespace() => (run(&char::is_whitespace), Class::Space),
            ',' | '、' | '，' | '､' => (first.len_utf8(), Class::Comma),
            ':' | ';' | '：' | '；' => (first.len_utf8(), Class::Colon),
            '…' | '‥' => (run(&|c| c == first), Class::Ellipsis),
            '.' | '・' if run(&|c| c == first) > first.len_utf8() => {
                (run(&|c| c == first), Class::Ellipsis)
            }
            _ if is_stop(first) => (run(&is_stop), Class::Stop),
            '-' | '–' | '—' | '―' => {
                let is_bullet = matches!(last_visible(&text[..at]), None | Some('\n'));
                (run(&|c| c == first), if is_bullet { Class::Fixed } else { Class::Dash })
            }
            _ if "([“‘«「『（¿¡".contains(first) => (first.len_utf8(), Class::Opening),
            _ if ")]”’»」』）".contains(first) => (first.len_utf8(), Class::Closing),
            _ => {
                let length = run(&|c| c == first);
                (length, by_neighbours(first, &text[..at], &text[at + length..]))
            }
        };
        marks.push(Mark { bytes: at..at + length, class });
        at += length;
    }
    marks
}

fn is_stop(c: char) -> bool {
    ".?!。？！．｡".contains(c)
}

fn last_visible(text: &str) -> Option<char> {
    text.chars().rev().find(|&c| c != ' ' && c != '\t')
}

/// Straight quotes and Markdown's stars open or close by the side that their word is on.
fn by_neighbours(mark: char, before: &str, after: &str) -> Class {
    let is_quote = "\"'*_`".contains(mark);
    let is_free_before =
        before.chars().next_back().is_none_or(|c| c.is_whitespace() || "([“—".contains(c));
    let is_free_after = after.chars().next().is_none_or(char::is_whitespace);
    let [word_before, word_after] = [before.chars().next_back(), after.chars().next()]
        .map(|c| c.is_some_and(char::is_alphanumeric));
    match is_quote {
        true if is_free_before && is_free_after => Class::Fixed,
        true if is_free_before || word_after && !word_before => Class::Opening,
        true => Class::Closing,
        false if (word_before || word_after) && "$€£¥#%°+/~&@".contains(mark) => Class::Sign,
        false => Class::Fixed,
    }
}
