//! CSJ's round and angle tags.

use std::ops::Range;

use super::{CsjError, Segment};
use crate::{Disfluency, Interval, Kind, Lang, Utterance, bracket};

const MAX_DEPTH: usize = 64;
const KNOWN_TAGS: &str = "FD?MORXAKWBL笑泣咳";

/// Answers and reactions, which `(F)` covers too. Longer ones come before their beginnings.
const RESPONSES: &str = "はい はーい うん ううん ええ いいえ いえ いや そうですね そう ふん ふーん ふうーん へー へえ ほー ほう はー はあ おー わー うわ";

/// What a segment says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spoken {
    /// Its verbatim text and disfluencies. The ID is the segment's number, the speaker its channel.
    pub utterance: Utterance,
    /// The stretches of the file that make up the text, in order.
    pub pieces: Vec<Range<usize>>,
    /// Where each tag that marks a disfluency stands in the file, if it lies within one part.
    pub tags: Vec<Range<usize>>,
    /// How many tags of unknown meaning close in it. Their text is kept.
    pub unknown_tags: usize,
    /// How many disfluencies are tagged in it but have no text to mark, as `(D (?))` has none.
    pub textless_tags: usize,
}

/// Reads one line of tagged text.
///
/// # Errors
/// As for [`read_tags`].
pub fn parse(id: &str, tagged: &str) -> Result<Utterance, CsjError> {
    let time = Interval { start: 0.0, end: 0.0 };
    let parts = std::iter::once(0..tagged.len()).collect();
    let utterance =
        read_tags(tagged, &[Segment { number: 0, channel: 'L', time, parts }])?.remove(0).utterance;
    Ok(Utterance { id: id.into(), speaker: None, time: None, ..utterance })
}

/// Reads the tagged text of a file's segments, and returns what each says.
///
/// `(F)` is a filler or, if it is a response such as はい, a backchannel. `(D)` and `(D2)` are
/// fragments, and `(X)` is a reparandum. Inside `(M)` they are being talked about, and are not marked.
///
/// # Errors
/// When a tag is never closed, a `)` closes nothing, or tags nest more than 64 deep.
pub fn read_tags(source: &str, segments: &[Segment]) -> Result<Vec<Spoken>, CsjError> {
    let mut spoken = vec![Spoken::default(); segments.len()];
    for channel in ['L', 'R'] {
        let mut reader = Reader { source, ..Reader::default() };
        for (index, segment) in segments.iter().enumerate().filter(|(_, s)| s.channel == channel) {
            for part in &segment.parts {
                reader.read(part.clone(), index, &mut spoken[index])?;
            }
        }
        reader.finish(&mut spoken)?;
    }
    for (Spoken { utterance, .. }, segment) in spoken.iter_mut().zip(segments) {
        let text = std::mem::take(&mut utterance.text);
        *utterance = Utterance {
            speaker: Some(segment.channel.into()),
            time: Some(segment.time),
            disfluencies: std::mem::take(&mut utterance.disfluencies),
            ..Utterance::new(format!("{:04}", segment.number), text, Some(Lang::Ja))
        };
        bracket::settle(utterance);
        for span in &mut utterance.disfluencies {
            if span.kind == Kind::Filler && is_response(&utterance.text[span.bytes.clone()]) {
                span.kind = Kind::Backchannel;
            }
        }
    }
    Ok(spoken)
}

/// Whether a filler consists of responses, however drawn out: はいはい, あっはい, うんー.
fn is_response(filler: &str) -> bool {
    let mut rest = filler.strip_prefix("あっ").filter(|rest| !rest.is_empty()).unwrap_or(filler);
    while let Some(after) = RESPONSES.split(' ').find_map(|word| rest.strip_prefix(word)) {
        rest = after.trim_start_matches(|c: char| "ーっ".contains(c) || !c.is_alphanumeric());
    }
    rest.is_empty()
}

/// One channel's characters. Which of a tag's alternatives to keep is known only when it closes.
#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    letters: Vec<Letter>,
    open: Vec<OpenTag>,
    /// Ranges of `letters`.
    spans: Vec<(Kind, Range<usize>)>,
}

struct Letter {
    c: char,
    offset: usize,
    segment: usize,
    kept: bool,
}

struct OpenTag {
    name: char,
    offset: usize,
    first_letter: usize,
    /// The first letter of its second alternative.
    divide: Option<usize>,
}

impl Reader<'_> {
    fn read(
        &mut self,
        part: Range<usize>,
        segment: usize,
        out: &mut Spoken,
    ) -> Result<(), CsjError> {
        let mut rest = &self.source[part.clone()];
        while let Some(c) = rest.chars().next() {
            let offset = part.end - rest.len();
            let fail = |cause| CsjError::at(self.source, offset, cause);
            rest = &rest[c.len_utf8()..];
            let divided_by = |tag: &&mut OpenTag| match c {
                ',' => tag.name == '?',
                ';' => "AKWB".contains(tag.name) || !KNOWN_TAGS.contains(tag.name),
                _ => false,
            };
            if let Some(tag) = self.open.iter_mut().rev().find(divided_by) {
                tag.divide.get_or_insert(self.letters.len());
                continue;
            }
            match c {
                '(' | '（' if self.open.len() == MAX_DEPTH => {
                    return Err(fail("tags nest more than 64 deep"));
                }
                '(' | '（' => {
                    let name;
                    (name, rest) = split_name(rest);
                    let first_letter = self.letters.len();
                    self.open.push(OpenTag { name, offset, first_letter, divide: None });
                }
                ')' | '）' => {
                    let tag = self.open.pop().ok_or_else(|| fail("this ) closes no tag"))?;
                    out.unknown_tags += usize::from(!KNOWN_TAGS.contains(tag.name));
                    let is_mark = self.close(&tag);
                    let has_text =
                        || self.letters[tag.first_letter..].iter().any(|letter| letter.kept);
                    out.textless_tags += usize::from(is_mark && !has_text());
                    if is_mark && tag.offset >= part.start {
                        out.tags.push(tag.offset..offset + c.len_utf8());
                    }
                }
                '<' => rest = rest.split_once('>').ok_or_else(|| fail("this < is never closed"))?.1,
                _ => {
                    let is_latin = |c: char| c.is_ascii_alphanumeric();
                    let parts_words = self.letters.last().is_some_and(|last| is_latin(last.c))
                        && rest.starts_with(is_latin);
                    if !c.is_whitespace() || c == ' ' && parts_words {
                        self.letters.push(Letter { c, offset, segment, kept: true });
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns whether the tag marks a disfluency.
    fn close(&mut self, tag: &OpenTag) -> bool {
        if let Some(divide) = tag.divide {
            let (left, right) =
                self.letters[tag.first_letter..].split_at_mut(divide - tag.first_letter);
            // The kana side can hide a filler, whose label would be lost with it.
            let hides_mark = self.spans.last().is_some_and(|(_, span)| span.end > tag.first_letter);
            let is_number = right.iter().all(|letter| letter.c.is_numeric() || letter.c == '．');
            let keeps_right = match tag.name {
                'A' => !hides_mark && !is_number,
                'K' => !hides_mark,
                _ => false,
            };
            let dropped = if keeps_right { left } else { right };
            dropped.iter_mut().for_each(|letter| letter.kept = false);
        }
        let kind = match tag.name {
            _ if self.open.iter().any(|outer| outer.name == 'M') => return false,
            'F' => Kind::Filler,
            'D' => Kind::Fragment,
            'X' => Kind::Reparandum,
            _ => return false,
        };
        self.spans.push((kind, tag.first_letter..self.letters.len()));
        true
    }

    fn finish(self, spoken: &mut [Spoken]) -> Result<(), CsjError> {
        if let Some(tag) = self.open.last() {
            return Err(CsjError::at(self.source, tag.offset, "this tag is never closed"));
        }
        // Each letter's segment, and its bytes in that segment's text.
        let mut places = Vec::with_capacity(self.letters.len());
        for &Letter { c, offset, segment, kept } in &self.letters {
            let Spoken { utterance, pieces, .. } = &mut spoken[segment];
            let start = utterance.text.len();
            if kept {
                utterance.text.push(c);
                let piece = pieces.pop_if(|piece| piece.end == offset);
                pieces.push(piece.map_or(offset, |piece| piece.start)..offset + c.len_utf8());
            }
            places.push((segment, start..utterance.text.len()));
        }
        for (kind, letters) in self.spans {
            for run in places[letters].chunk_by(|a, b| a.0 == b.0) {
                let bytes = run[0].1.start..run[run.len() - 1].1.end;
                spoken[run[0].0].utterance.disfluencies.push(Disfluency::new(kind, bytes));
            }
        }
        Ok(())
    }
}

/// A tag's name in half width, `D2` as `D`, and the text after it. A bare bracket is named by a space.
fn split_name(text: &str) -> (char, &str) {
    let mut chars = text.chars();
    let first = chars.next().unwrap_or(' ');
    let rest = chars.as_str();
    let name = match first {
        '！'..='～' => char::from_u32(u32::from(first) - 0xfee0).unwrap_or(first),
        _ => first,
    };
    let is_name = name.is_ascii_uppercase() || name == '?' || rest.starts_with(' ');
    if !is_name || "()<".contains(name) {
        return (' ', text);
    }
    (name, rest.strip_prefix('2').filter(|_| name == 'D').unwrap_or(rest).trim_start())
}
