//! Splitting text into words or characters.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use crate::Lang;
use crate::words::{COMMON_ENGLISH, Words};

/// The most bytes that a non-speech mark such as `[laughter]` can have.
const LONGEST_MARK: usize = 64;

static CLITICS: Words = Words::new("s d m t ll re ve em");
static NOISES: Words = Words::new(
    "applause breath cough coughing coughs crosstalk inaudible indistinct laugh laughing laughs \
     laughter music noise pause sigh sighs silence unintelligible 笑 笑い 咳 拍手 息",
);

/// The byte ranges of the tokens of `text`: characters for Japanese, words otherwise.
///
/// Links and numbers are single tokens, a stutter such as `b-b-but` is several,
/// and non-speech marks such as `[laughter]` are none. A recogniser's code for a filler, such as
/// `[UM]` or `%HESITATION`, is a token with its signs.
pub fn tokenise(text: &str, lang: Option<Lang>) -> Vec<Range<usize>> {
    let japanese = lang == Some(Lang::Ja);
    let mut tokens: Vec<Range<usize>> = Vec::with_capacity(text.len() / 4 + 1);
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let follows_token = || tokens.last().is_some_and(|last| last.end == at);
        let length = if c == ' ' {
            1
        } else if japanese && (is_japanese(c) || matches!(c, '〜' | '～') && follows_token()) {
            let marks = rest[c.len_utf8()..].chars().take_while(|&c| is_attached_mark(c));
            let length = c.len_utf8() + marks.map(char::len_utf8).sum::<usize>();
            tokens.push(at..at + length);
            length
        } else if c.is_alphanumeric() {
            let (mut length, joined) = word_length(rest, japanese);
            let link = link_length(rest, length);
            length = link.unwrap_or(length);
            let mut start = at;
            if joined && link.is_none() {
                for stutter in rest.split_inclusive('-').take(stutters(&rest[..length])) {
                    tokens.push(start..start + stutter.len());
                    start += stutter.len();
                }
            }
            tokens.push(start..at + length);
            length
        } else if let Some(length) = clitic_length(rest).or_else(|| filler_code_length(rest)) {
            tokens.push(at..at + length);
            length
        } else {
            non_speech_length(rest).unwrap_or(c.len_utf8())
        };
        at += length;
    }
    tokens
}

/// A token as models see it: NFKC, in lower case, with straight apostrophes and hyphens.
/// The code for a filler is that filler.
pub fn normal_form(token: &str) -> Cow<'_, str> {
    if let Some((name, _)) = filler_code(token) {
        let is_sound = name.len() <= "uhm".len();
        return if is_sound { name.to_ascii_lowercase().into() } else { "uh".into() };
    }
    if token.is_ascii() {
        let has_capital = token.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capital { token.to_ascii_lowercase().into() } else { token.into() };
    }
    let plain = |c: char| match c {
        '〜' | '～' => '〜',
        c if is_apostrophe(c) => '\'',
        c if is_hyphen(c) => '-',
        c => c,
    };
    let unchanged = token.chars().all(|c| plain(c) == c && !c.is_uppercase());
    if unchanged && is_nfkc_quick(token.chars()) == IsNormalized::Yes {
        return token.into();
    }
    token.chars().map(plain).nfkc().flat_map(char::to_lowercase).collect()
}

/// Whether `c` is a hiragana or katakana letter, or their length mark.
pub(crate) fn is_kana(c: char) -> bool {
    matches!(c, 'ぁ'..='ゖ' | 'ゝ'..='ゟ' | 'ァ'..='ヺ' | 'ー'..='ヿ' | 'ㇰ'..='ㇿ' | 'ｦ'..='ﾝ')
}

/// Whether `c` is a Chinese character, in either language.
pub(crate) fn is_han(c: char) -> bool {
    matches!(c, '々'..='〇' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

pub(crate) fn is_japanese(c: char) -> bool {
    is_kana(c) || is_han(c)
}

pub(crate) fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | 'ʼ')
}

pub(crate) fn is_hyphen(c: char) -> bool {
    matches!(c, '-' | '\u{2010}' | '\u{2011}')
}

/// Accents, voicing marks and variation selectors, which belong to the character before them.
fn is_attached_mark(c: char) -> bool {
    !c.is_ascii() && (matches!(c, 'ﾞ' | 'ﾟ' | '゛' | '゜' | '\u{ad}') || is_combining_mark(c))
}

/// The length of the word that `text` starts with, and whether punctuation joins parts of it.
fn word_length(text: &str, japanese: bool) -> (usize, bool) {
    let in_word = |c: char| c.is_alphanumeric() && !(japanese && is_japanese(c));
    let (mut end, mut joined) = (0, false);
    loop {
        end += text.as_bytes()[end..].iter().take_while(|b| b.is_ascii_alphanumeric()).count();
        let mut ahead = text[end..].chars();
        let Some(c) = ahead.next().filter(|&c| c != ' ') else { return (end, joined) };
        if !(in_word(c) || is_attached_mark(c) || c == '_') {
            let next = ahead.next();
            if !next.is_some_and(|next| in_word(next) && joins(&text[..end], c, next)) {
                let cut_off = is_hyphen(c) && !next.is_some_and(|n| is_hyphen(n) || n == '>');
                return (end + if cut_off && !japanese { c.len_utf8() } else { 0 }, joined);
            }
            joined = true;
        }
        end += c.len_utf8();
    }
}

/// Whether `mark`, between a word so far and the letter or digit `next`, is inside that word.
fn joins(word: &str, mark: char, next: char) -> bool {
    let mut behind = word.chars().rev();
    let between_digits = behind.next().is_some_and(char::is_numeric) && next.is_numeric();
    match mark {
        ',' | ':' | '/' | '，' | '．' => between_digits,
        // 3.5, example.org and U.S.A, but not a sentence that lacks its space.
        '.' => !next.is_uppercase() || behind.next().is_none_or(|c| c == '.'),
        '&' | '@' => true,
        _ => is_apostrophe(mark) || is_hyphen(mark),
    }
}

/// The length of the URL or e-mail address that `text` starts with, given that of its first word.
fn link_length(text: &str, word_length: usize) -> Option<usize> {
    let (word, rest) = text.split_at(word_length);
    let is_link = match rest.as_bytes().first()? {
        b':' => rest.starts_with("://") || word.eq_ignore_ascii_case("mailto"),
        b'/' | b'?' | b'#' => word.contains('.') && word.len() > 4,
        b'+' => rest.bytes().take(64).take_while(u8::is_ascii_graphic).any(|b| b == b'@'),
        _ => false,
    };
    is_link.then(|| {
        let ends =
            |c: char| c.is_whitespace() || "<>\"“”—、。「」（）".contains(c) || is_japanese(c);
        let tail = &rest[..rest.find(ends).unwrap_or(rest.len())];
        word.len() + tail.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '/').len()
    })
}

/// How many of the hyphenated parts at the front of `word` are false starts on the part after them.
fn stutters(word: &str) -> usize {
    let begins = |part: &str, start: &str| {
        part.get(..start.len()).is_some_and(|front| front.eq_ignore_ascii_case(start))
    };
    let mut parts = word.split_terminator('-').peekable();
    let first = parts.next().unwrap_or_default();
    let (mut count, mut target) = (0, first);
    while let Some(part) = parts.next_if(|part| begins(part, target)) {
        (count, target) = (count + 1, part);
    }
    if count == 0 || !first.chars().all(|c| c.is_ascii_alphabetic() || is_apostrophe(c)) {
        return 0;
    }
    static LEXICAL_DOUBLES: Words = Words::new("a all day go hey no now one so there two yeah yes");
    static PREFIXES: Words = Words::new("co de re un");
    let stem = target.split(is_apostrophe).next().unwrap_or(target);
    let common = COMMON_ENGLISH.contains(stem);
    let is_stutter = if target.len() == first.len() {
        // I-I and b-b-, but not so-so, ha-ha or the spelling A-A-R-O-N.
        parts.next().is_none() && (word.ends_with('-') || common && !LEXICAL_DOUBLES.contains(stem))
    } else if PREFIXES.contains(first) {
        stem.eq_ignore_ascii_case("really")
    } else {
        // One letter may be a name (t-test, D-Day); several without a vowel are not.
        let no_vowel = first.len() > 1 && !first.contains(|c| "aeiouyAEIOUY".contains(c));
        count > 1 || no_vowel || common && !stem.eq_ignore_ascii_case("day")
    };
    if is_stutter { count } else { 0 }
}

/// The length of a clitic that stands alone, as `'ll` does in a treebank.
fn clitic_length(text: &str) -> Option<usize> {
    let letters = text.strip_prefix(is_apostrophe)?;
    let after = letters.trim_start_matches(char::is_alphanumeric);
    let is_clitic = CLITICS.contains(&letters[..letters.len() - after.len()]);
    (is_clitic && !after.starts_with(is_apostrophe)).then_some(text.len() - after.len())
}

/// The name inside the code for a filler that `text` starts with, and the code's length.
fn filler_code(text: &str) -> Option<(&str, usize)> {
    static NAMES: Words = Words::new("uh um uhm er erm ah eh hesitation filler");
    let close = match text.as_bytes().first()? {
        b'[' => "]",
        b'<' => ">",
        b'%' => "",
        _ => return None,
    };
    let after = text[1..].trim_start_matches(char::is_alphanumeric);
    let name = &text[1..text.len() - after.len()];
    (NAMES.contains(name) && after.starts_with(close))
        .then_some((name, 1 + name.len() + close.len()))
}

fn filler_code_length(text: &str) -> Option<usize> {
    filler_code(text).map(|(_, length)| length)
}

/// The length of the non-speech mark, markup tag or entity that `text` starts with.
pub fn non_speech_length(text: &str) -> Option<usize> {
    let open = text.chars().next()?;
    let close = match open {
        '[' => ']',
        '<' => '>',
        '{' => '}',
        '(' => ')',
        '（' => '）',
        '［' => '］',
        '&' => ';',
        _ => return None,
    };
    let rest = &text[open.len_utf8()..];
    let inside = &rest[..rest[..rest.floor_char_boundary(LONGEST_MARK)].find(close)?];
    let is_mark = match open {
        '(' | '（' => NOISES.contains(inside.trim()),
        '&' => !inside.is_empty() && inside.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'#'),
        '<' => !inside.starts_with(' ') && !inside.ends_with(' ') && !inside.contains(open),
        _ => !inside.contains(open),
    };
    is_mark.then_some(open.len_utf8() + inside.len() + close.len_utf8())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_tokens(lang: Lang, cases: &[(&str, &str)]) {
        for (text, expected) in cases {
            let found: Vec<_> = tokenise(text, Some(lang)).into_iter().map(|t| &text[t]).collect();
            assert_eq!(found.join("|"), *expected);
        }
    }

    #[test]
    fn english_words() {
        assert_tokens(
            Lang::En,
            &[
                ("I don’t wan- want 'well-known' ones.", "I|don’t|wan-|want|well-known|ones"),
                ("it 's not , we 'll do n't 's'", "it|'s|not|we|'ll|do|n't|s"),
                ("uh,um I—I so...so wait--no Good.Uh", "uh|um|I|I|so|so|wait|no|Good|Uh"),
                ("3.5 or 1,000 at 9:30, 7, 7", "3.5|or|1,000|at|9:30|7|7"),
                ("the U.S. and AT&T, L_C_D_ cafe\u{301}", "the|U.S|and|AT&T|L_C_D_|cafe\u{301}"),
                ("[laughter] a <noise> b (laughs) (c) &amp; x < y > z", "a|b|c|x|y|z"),
            ],
        );
    }

    #[test]
    fn codes_for_fillers_are_tokens() {
        let line = "[UM] a <uh> %HESITATION [umpire] 5%error";
        assert_tokens(Lang::En, &[(line, "[UM]|a|<uh>|%HESITATION|5|error")]);
        assert_eq!(["[UM]", "<uh>", "%HESITATION"].map(normal_form), ["um", "uh", "uh"]);
    }

    #[test]
    fn links_are_whole() {
        for link in ["https://a.org/um/uh-uh?x=1", "er@a.org", "um+uh@a.org", "www.a.org/um/"] {
            assert_tokens(Lang::En, &[(&format!("see ({link})."), &format!("see|{link}"))]);
        }
    }

    #[test]
    fn stutters_split_and_compounds_do_not() {
        assert_tokens(
            Lang::En,
            &[
                ("b-b-basically W-what th-thermal", "b-|b-|basically|W-|what|th-|thermal"),
                (
                    "I-I-I'm the-the he's-he's s-s- w-w-well-known",
                    "I-|I-|I'm|the-|the|he's-|he's|s-|s-|w-|w-|well-known",
                ),
            ],
        );
        for word in "so-so re-read uh-huh t-test D-Day mm-mm ha-ha-ha A-A-R-O-N 1-1-12".split(' ') {
            assert_tokens(Lang::En, &[(word, word)]);
        }
    }

    #[test]
    fn japanese_characters() {
        assert_tokens(
            Lang::Ja,
            &[
                ("えー、あの〜人々（笑）。", "え|ー|あ|の|〜|人|々"),
                ("か\u{3099}ｶﾞiPhoneを３５台", "か\u{3099}|ｶﾞ|iPhone|を|３５|台"),
            ],
        );
    }

    #[test]
    fn normal_forms() {
        for (token, normal) in [("Don’T", "don't"), ("ｶﾞ", "ガ"), ("Ａ１", "a1"), ("～", "〜")]
        {
            assert_eq!(normal_form(token), normal);
        }
        for token in ["um", "é", "が"] {
            assert!(matches!(normal_form(token), Cow::Borrowed(_)));
        }
    }
}
