//! How each format writes text.

use std::ops::Range;

use yodomi_transcript::encoding::{has_stray_bytes, is_stray_byte};

use crate::hyphen::is_broken_word;
use crate::source::line_end;

/// They are invisible, and say only which way the text runs.
const DIRECTION_MARKS: [char; 2] = ['\u{200e}', '\u{200f}'];

/// The notation of a stretch of text in a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Escape {
    /// Every character stands for itself.
    None,
    /// The inside of a JSON string.
    Json,
    /// The inside of a Praat string or a table's cell, where quotes are doubled.
    Quoted,
    /// XML character data.
    Xml,
    /// A subtitle, with tags and entities.
    Cue,
    /// The text of an ASS event, with override blocks and `\N`.
    Ass,
    /// A CHAT word, with its prefix, suffix and prosodic marks.
    Chat,
    /// A code such as CHAT's `[x 3]`, which stays or goes whole with the first letter of its text.
    Code,
}

impl Escape {
    /// The characters that `raw` stands for, each with the bytes that write it.
    /// Markup yields nothing, and every kind of line end yields `\n`.
    pub fn characters(self, raw: &str) -> impl Iterator<Item = (Range<usize>, char)> {
        let mut at = 0;
        std::iter::from_fn(move || {
            loop {
                let first = raw[at..].chars().next()?;
                let special =
                    self.special(first, &raw[at..]).or_else(|| self.hyphen(first, raw, at));
                let (length, character) = special.unwrap_or((first.len_utf8(), Some(first)));
                at += length;
                if let Some(character) = character {
                    return Some((at - length..at, character));
                }
            }
        })
    }

    /// Appends the text that `raw` stands for.
    pub fn decode_into(self, raw: &str, text: &mut String) {
        let is_literal = match self {
            Escape::None => true,
            Escape::Json => !raw.contains('\\'),
            _ => false,
        };
        if is_literal && !has_stray_bytes(raw) {
            text.push_str(raw);
        } else {
            text.extend(self.characters(raw).map(|(_, character)| character));
        }
    }

    pub fn decode(self, raw: &str) -> String {
        let mut text = String::with_capacity(raw.len());
        self.decode_into(raw, &mut text);
        text
    }

    pub fn encode(self, text: &str) -> String {
        match self {
            Escape::None | Escape::Ass | Escape::Chat | Escape::Code => text.to_owned(),
            Escape::Json => {
                let quoted = serde_json::Value::from(text).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
            Escape::Quoted => text.replace('"', "\"\""),
            Escape::Cue => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            Escape::Xml => Escape::Cue
                .encode(text)
                .replace('"', "&quot;")
                .replace(|c: char| c < ' ' && c != '\n' && c != '\t', " "),
        }
    }

    /// The hyphen of a broken word stands for the line break too, which makes the word one.
    fn hyphen(self, first: char, raw: &str, at: usize) -> Option<(usize, Option<char>)> {
        if first != '-' || !matches!(self, Escape::Cue | Escape::Ass) {
            return None;
        }
        let (head, rest) = raw.split_at(at + 1);
        let rest = rest.trim_start_matches(' ');
        let tail = rest
            .strip_prefix(if self == Escape::Ass { "\\N" } else { line_end(rest) })
            .filter(|tail| tail.len() < rest.len())?;
        let tail = tail.trim_start_matches(' ');
        is_broken_word(head, tail).then_some((raw.len() - tail.len() - at, Some('-')))
    }

    /// The length and meaning of the escape or markup at the start of `raw`.
    fn special(self, first: char, raw: &str) -> Option<(usize, Option<char>)> {
        const LONGEST_TAG: usize = 256;
        let through = |close: char| {
            let near = &raw[first.len_utf8()..raw.floor_char_boundary(LONGEST_TAG)];
            Some((first.len_utf8() + near.find(close)? + close.len_utf8(), None))
        };
        match (self, first) {
            (Escape::Code, _) => Some((raw.len(), Some('x'))),
            (_, c) if is_stray_byte(c) => Some((c.len_utf8(), Some(char::REPLACEMENT_CHARACTER))),
            (Escape::None, _) => None,
            (_, '\r') => Some((line_end(raw).len(), Some('\n'))),
            (Escape::Json, '\\') => json_escape(raw).map(|(length, c)| (length, Some(c))),
            (Escape::Quoted, '"') if raw.starts_with("\"\"") => Some((2, Some('"'))),
            (Escape::Xml | Escape::Cue, '&') => {
                let (length, _) = through(';')?;
                let character = entity(&raw[..length])?;
                Some((length, Some(character).filter(|c| !DIRECTION_MARKS.contains(c))))
            }
            (Escape::Cue, '<') if raw.starts_with("<rt>") || raw.starts_with("<rt.") => {
                Some((ruby_text_length(raw), None))
            }
            (Escape::Cue, '<') if !raw.starts_with("< ") => through('>'),
            (Escape::Cue, c) if DIRECTION_MARKS.contains(&c) => Some((c.len_utf8(), None)),
            (Escape::Cue, '{') if raw.starts_with("{\\") => through('}'),
            (Escape::Ass, '{') => {
                let end = 1 + raw[1..].find(['{', '}'])?;
                raw[end..].starts_with('}').then_some((end + 1, None))
            }
            (Escape::Ass, '\\') if raw[1..].starts_with(['N', 'n']) => Some((2, Some('\n'))),
            (Escape::Ass, '\\') if raw[1..].starts_with('h') => Some((2, Some('\u{a0}'))),
            (Escape::Chat, '&') => {
                Some((1 + usize::from(raw[1..].starts_with(['-', '+', '~'])), None))
            }
            (Escape::Chat, '@' | '$') => Some((raw.len(), None)),
            (Escape::Chat, '↫') => through('↫'),
            (Escape::Chat, '+') => Some((1, Some('-'))),
            // Accents and voicing marks that stand apart from their letters.
            (Escape::Chat, '\u{300}'..='\u{36f}' | '\u{3099}' | '\u{309a}') => None,
            (Escape::Chat, c) if !c.is_alphanumeric() && !"'’-_,".contains(c) => {
                Some((c.len_utf8(), None))
            }
            _ => None,
        }
    }
}

fn json_escape(raw: &str) -> Option<(usize, char)> {
    let unit = |at: usize| u16::from_str_radix(raw.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let character = match raw[1..].chars().next()? {
        'u' => {
            let decoded = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((6 * character.len_utf16(), character));
        }
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        other => other,
    };
    Some((2, character))
}

/// The character that `written`, such as `&rsquo;` or `&#39;`, stands for.
fn entity(written: &str) -> Option<char> {
    let decoded = html_escape::decode_html_entities(written);
    let mut characters = decoded.chars();
    characters.next().filter(|_| characters.next().is_none())
}

/// The length of the reading that `raw` starts with. It says its base again, and need not be closed.
fn ruby_text_length(raw: &str) -> usize {
    let end = raw[1..].find(['<', '\n', '\r']).map_or(raw.len(), |at| at + 1);
    end + if raw[end..].starts_with("</rt>") { "</rt>".len() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notation_decodes() {
        for (escape, raw, text) in [
            (Escape::Json, r#"\"\u3048\ud83d\ude00\n"#, "\"え😀\n"),
            (Escape::Quoted, "a \"\"b\"\"\r\nc", "a \"b\"\nc"),
            (Escape::Xml, "&lt;a&#x41;&#66;&gt; & c;", "<aAB> & c;"),
            (Escape::Cue, "{\\an8}<i>a</i> &amp; 1 < 2", "a & 1 < 2"),
            (Escape::Cue, "<ruby>今日<rt>きょう</rt></ruby>it&rsquo;s re-\r\nad", "今日it’s re-ad"),
            (Escape::Ass, r"{\an8}a\Nb\hc {note} {", "a\nb\u{a0}c  {"),
            (Escape::Chat, "cafe\u{301}:か\u{3099}", "cafe\u{301}か\u{3099}"),
            (Escape::Chat, "↫b-b↫(be)cau:se@q", "because"),
        ] {
            assert_eq!(escape.decode(raw), text);
        }
    }
}
