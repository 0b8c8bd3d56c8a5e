//! A notation for disfluencies that a person can type:
//!
//! ```text
//! a flight [ to Boston, + {F uh,} {E I mean} to Denver ]
//! {F えー}{W きょ}今日は[東京+大阪]です
//! ```
//!
//! `[ reparandum + repair ]` is a repair, and `{X words}` marks a filler (`F`), word fragment
//! (`W`), editing term (`E`), discourse marker (`D`) or backchannel (`B`). One space after an
//! opening mark, and one before `+`, `]` or `}`, belongs to the mark. A backslash makes the next
//! character plain text. Taking the marks away gives back exactly the text.

use std::ops::Range;

use crate::{Disfluency, Kind, Lang, RepairType, Utterance, is_repetition};

/// How deep brackets may nest. Switchboard's go six deep.
pub const MAX_DEPTH: usize = 256;

const LETTERS: [(char, Kind); 5] = [
    ('F', Kind::Filler),
    ('W', Kind::Fragment),
    ('E', Kind::EditingTerm),
    ('D', Kind::Marker),
    ('B', Kind::Backchannel),
];
const MARKS: [char; 6] = ['[', '+', ']', '{', '}', '\\'];

/// A mistake in the notation.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("character {column}: {cause}")]
pub struct BracketError {
    /// Where it is, in characters from 1.
    pub column: usize,
    /// What is wrong.
    pub cause: &'static str,
}

/// Reads one utterance. Spans are fitted to its tokens, and repairs get their type.
///
/// # Errors
/// When the marks do not pair up, hold no word, or nest deeper than [`MAX_DEPTH`].
pub fn parse(id: &str, notation: &str, lang: Option<Lang>) -> Result<Utterance, BracketError> {
    let fail =
        |at: usize, cause| BracketError { column: notation[..at].chars().count() + 1, cause };
    let mut text = String::with_capacity(notation.len());
    // Each span, with the place of its opening mark.
    let mut open: Vec<(usize, Disfluency)> = Vec::new();
    let mut closed = Vec::new();
    let mut rest = notation;
    while let Some(length) = rest.find(MARKS) {
        let (plain, marked) = rest.split_at(length);
        let at = notation.len() - marked.len();
        let mark = marked.as_bytes()[0];
        rest = &marked[1..];
        let innermost = open.last().map(|(_, span)| (span.kind, span.repair.is_some()));
        let divides = mark == b'+' && innermost == Some((Kind::Reparandum, false));
        let owns_space = divides || matches!(mark, b']' | b'}');
        text.push_str(plain.strip_suffix(' ').filter(|_| owns_space).unwrap_or(plain));
        let here = text.len();
        match (mark, innermost) {
            (b'\\', _) => {
                let mut chars = rest.chars();
                text.push(chars.next().ok_or_else(|| fail(at, "nothing follows the backslash"))?);
                rest = chars.as_str();
            }
            (b'[' | b'{', _) if open.len() == MAX_DEPTH => {
                return Err(fail(at, "brackets nest more than 256 deep"));
            }
            (b'[' | b'{', _) => {
                let mut kind = Kind::Reparandum;
                if mark == b'{' {
                    (kind, rest) = split_letter(rest)
                        .ok_or_else(|| fail(at, "{ needs F, W, E, D or B and a space after it"))?;
                }
                rest = rest.strip_prefix(' ').unwrap_or(rest);
                open.push((at, Disfluency::new(kind, here..here)));
            }
            (b'+', _) if divides => {
                if let Some((_, span)) = open.last_mut() {
                    span.bytes.end = here;
                    span.repair = Some(here..here);
                }
            }
            (b'+', None) => text.push('+'),
            (b'+', _) => return Err(fail(at, "this + divides no [ ]; write \\+ for a plus sign")),
            (b']', Some((Kind::Reparandum, false))) => {
                return Err(fail(at, "[ ] needs a + between reparandum and repair"));
            }
            (_, Some((kind, _))) if (mark == b']') == (kind == Kind::Reparandum) => {
                closed.extend(open.pop().map(|(opened, mut span)| {
                    span.repair.as_mut().unwrap_or(&mut span.bytes).end = here;
                    (opened, span)
                }));
            }
            _ => return Err(fail(at, "this bracket closes nothing of its shape")),
        }
    }
    if let Some(&(at, _)) = open.last() {
        return Err(fail(at, "this bracket is never closed"));
    }
    text.push_str(rest);
    let mut utterance = Utterance::new(id, text, lang);
    for (at, span) in closed {
        if utterance.tokens_in(&span.bytes).is_empty() {
            return Err(fail(at, "this bracket marks no word"));
        }
        utterance.disfluencies.push(span);
    }
    settle(&mut utterance);
    Ok(utterance)
}

fn split_letter(text: &str) -> Option<(Kind, &str)> {
    let mut chars = text.chars();
    let typed = chars.next()?.to_ascii_uppercase();
    let &(_, kind) = LETTERS.iter().find(|(letter, _)| *letter == typed)?;
    let rest = chars.as_str();
    (!rest.starts_with(|c: char| c.is_ascii_alphanumeric())).then_some((kind, rest))
}

/// Makes spans that were read from brackets of any style into proper disfluencies.
///
/// Each is fitted to the tokens it touches, or dropped if it touches none. A repair loses the
/// fillers, editing terms and markers at its start, and its type follows from its words.
pub fn settle(utterance: &mut Utterance) {
    if utterance.disfluencies.is_empty() {
        return;
    }
    let mut spans = std::mem::take(&mut utterance.disfluencies);
    spans.retain_mut(|span| {
        let tokens = utterance.tokens_in(&span.bytes);
        let marks_words = !tokens.is_empty() && !span.bytes.is_empty();
        if marks_words {
            span.bytes = utterance.bytes_of(&tokens);
            span.time = utterance.time_of(&tokens);
        }
        marks_words
    });
    let mut cover = vec![Cover::default(); utterance.tokens.len()];
    for span in &spans {
        for token in &mut cover[utterance.tokens_in(&span.bytes)] {
            match span.kind {
                Kind::Reparandum => token.reparanda += 1,
                Kind::Fragment => token.fragment = true,
                Kind::Backchannel => {}
                Kind::Filler | Kind::EditingTerm | Kind::Marker => token.aside = true,
            }
        }
    }
    for span in spans.iter_mut().filter(|span| span.kind == Kind::Reparandum) {
        let reparandum = utterance.tokens_in(&span.bytes);
        let bytes = span.repair.take().filter(|bytes| !bytes.is_empty());
        let mut repair = bytes.map_or(0..0, |bytes| utterance.tokens_in(&bytes));
        // In "[ {D well} + {D well} ]" the marker is the repair, not an interruption before it.
        if cover[reparandum.clone()].iter().any(|token| !token.aside) {
            repair.start += cover[repair.clone()].iter().take_while(|token| token.aside).count();
        }
        span.repair = (!repair.is_empty()).then(|| utterance.bytes_of(&repair));
        span.repair_type = Some(repair_type(utterance, &cover, reparandum, repair));
    }
    utterance.disfluencies = spans;
    utterance.sort_disfluencies();
}

/// The spans that lie over one token.
#[derive(Clone, Copy, Default)]
struct Cover {
    reparanda: usize,
    fragment: bool,
    /// A filler, editing term or marker.
    aside: bool,
}

/// Compares the two sides without their own disfluencies.
fn repair_type(
    utterance: &Utterance,
    cover: &[Cover],
    reparandum: Range<usize>,
    repair: Range<usize>,
) -> RepairType {
    if repair.is_empty() {
        return RepairType::Restart;
    }
    let own_words = |side: Range<usize>| -> Vec<usize> {
        let rank = |index: usize| (cover[index].reparanda, cover[index].aside);
        let outermost = side.clone().map(rank).min();
        side.filter(|&index| Some(rank(index)) == outermost).collect()
    };
    let word = |index: usize| (utterance.word(index), cover[index].fragment);
    let said: Vec<_> = own_words(reparandum).into_iter().map(word).collect();
    let repair: Vec<_> = own_words(repair).into_iter().map(|index| utterance.word(index)).collect();
    if is_repetition(&said, &repair) { RepairType::Repetition } else { RepairType::Correction }
}

/// Writes an utterance's text with its disfluencies marked.
///
/// Brackets cannot cross, so a span that runs out of the one around it is cut short, and a repair
/// grows to hold the repairs that begin in it. Spans without words are left out.
pub fn format(utterance: &Utterance) -> String {
    let mut spans: Vec<_> = utterance.disfluencies.iter().collect();
    spans.retain(|span| !span.bytes.is_empty() && !utterance.tokens_in(&span.bytes).is_empty());
    let mut writer = Writer {
        text: &utterance.text,
        spaced: utterance.lang != Some(Lang::Ja),
        written: 0,
        out: String::with_capacity(utterance.text.len() + 8 * spans.len()),
        open: Vec::new(),
    };
    for span in spans {
        writer.close_until(span.bytes.start);
        writer.open(span);
    }
    writer.close_until(usize::MAX);
    writer.copy_until(utterance.text.len());
    writer.out
}

struct Writer<'a> {
    text: &'a str,
    /// Whether square brackets stand apart from the words.
    spaced: bool,
    /// How much of the text is in `out`.
    written: usize,
    out: String,
    /// The marks still to write, the next one last.
    open: Vec<Closer>,
}

struct Closer {
    mark: char,
    at: usize,
    /// The furthest that a span inside may reach.
    limit: usize,
}

impl Writer<'_> {
    fn open(&mut self, span: &Disfluency) {
        self.copy_until(span.bytes.start);
        let limit = self.open.last().map_or(usize::MAX, |outer| outer.limit);
        let end = span.bytes.end.min(limit);
        if let Some((letter, _)) = LETTERS.iter().find(|(_, kind)| *kind == span.kind) {
            self.out.extend(['{', *letter, ' ']);
            self.open.push(Closer { mark: '}', at: end, limit: end });
        } else {
            let pad = self.spaced || self.text[self.written..].starts_with(' ');
            self.out.push_str(if pad { "[ " } else { "[" });
            let repair_end = span.repair.as_ref().map_or(end, |repair| repair.end.min(limit));
            self.open.push(Closer { mark: ']', at: repair_end, limit });
            self.open.push(Closer { mark: '+', at: end, limit: end });
        }
    }

    fn close_until(&mut self, position: usize) {
        while let Some(closer) = self.open.pop_if(|closer| closer.at <= position) {
            self.copy_until(closer.at);
            if self.spaced && closer.mark != '}' || self.out.ends_with(' ') {
                self.out.push(' ');
            }
            self.out.push(closer.mark);
        }
    }

    fn copy_until(&mut self, position: usize) {
        let end = position.max(self.written);
        for c in self.text[self.written..end].chars() {
            if MARKS.contains(&c) {
                self.out.push('\\');
            }
            self.out.push(c);
        }
        self.written = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn english(notation: &str) -> Utterance {
        parse("u", notation, Some(Lang::En)).unwrap()
    }

    fn spans(utterance: &Utterance) -> Vec<(Kind, &str)> {
        utterance.disfluencies.iter().map(|d| (d.kind, &utterance.text[d.bytes.clone()])).collect()
    }

    #[test]
    fn a_repair_starts_after_its_editing_terms() {
        let utterance = english("a flight [ to Boston, + {F uh,} {E I mean} to Denver ]");
        assert_eq!(utterance.text, "a flight to Boston, uh, I mean to Denver");
        assert_eq!(
            spans(&utterance),
            [(Kind::Reparandum, "to Boston"), (Kind::Filler, "uh"), (Kind::EditingTerm, "I mean")]
        );
        assert_eq!(&utterance.text[utterance.disfluencies[0].repair.clone().unwrap()], "to Denver");
    }

    #[test]
    fn types_follow_from_the_words() {
        for (notation, expected) in [
            ("[ The, + the ] cat", RepairType::Repetition),
            ("[ [ I + I ] + {F uh} I ] ran", RepairType::Repetition),
            ("[ I + [ I + I ] ] ran", RepairType::Repetition),
            ("[ a {W wh-} + a whale ]", RepairType::Repetition),
            ("[ {D well} + {D well} ] no", RepairType::Repetition),
            ("[ the {W th-} the + the ] end", RepairType::Repetition),
            ("[ a + an ] owl", RepairType::Correction),
            ("[ it was + {F um} ] we left", RepairType::Restart),
        ] {
            assert_eq!(english(notation).disfluencies[0].repair_type, Some(expected), "{notation}");
        }
    }

    #[test]
    fn writing_undoes_reading() {
        for (notation, lang) in [
            ("{B Uh-huh}. {D Well}, [ [ {W w-} + we ] +, {E no}, they ] left", Lang::En),
            ("[ it + ]  is \\[1 \\+ 1\\] \\{x\\} \\\\", Lang::En),
            ("{F えー}{W きょ}今日は[東京+{F あ}大阪]です", Lang::Ja),
        ] {
            assert_eq!(format(&parse("u", notation, Some(lang)).unwrap()), notation);
        }
    }

    #[test]
    fn crossing_repairs_are_written_nested() {
        let mut utterance = Utterance::new("u", "I I I ran", Some(Lang::En));
        for at in [0, 2] {
            let repair = Some(at + 2..at + 3);
            let span = Disfluency { repair, ..Disfluency::new(Kind::Reparandum, at..at + 1) };
            utterance.disfluencies.push(span);
        }
        assert_eq!(format(&utterance), "[ I + [ I + I ] ] ran");
    }

    #[test]
    fn mistakes_are_located() {
        for (notation, column) in
            [("é [ a + b", 3), ("a ]", 3), ("[ a ]", 5), ("{Q a}", 1), ("{F a]", 5), ("a {F ,}", 3)]
        {
            assert_eq!(parse("u", notation, None).unwrap_err().column, column, "{notation}");
        }
        assert_eq!(parse("u", &"[".repeat(100_000), None).unwrap_err().column, MAX_DEPTH + 1);
    }
}
