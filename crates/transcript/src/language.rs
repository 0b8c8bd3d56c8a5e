//! Choosing the language of a line.

use yodomi_languages::LANGUAGES;

use crate::tokenise::{is_apostrophe, is_han, is_kana};
use crate::{Lang, Words, normal_form};

/// The log odds at which a line is in another language, and those at which it is English.
const FOREIGN: f32 = 7.0;
const ENGLISH: f32 = -2.0;
/// Some word must have these by itself, so that "Okay um" and spelled letters are not foreign.
const FOREIGN_WORD: f32 = 2.0;
/// At these, the rest of the line need not be read.
const PLAINLY_ENGLISH: f32 = -12.0;
/// What a hesitation before a comma says for English; and against it, one without its comma in
/// written text, and an unknown accented word.
const HESITATION: f32 = -6.0;
const BARE_HESITATION: f32 = 2.5;
const ACCENTED: f32 = 3.0;
/// A capital may mean a name, which is at home anywhere; but in German it may mean any noun.
const NAME_WEIGHT: f32 = 0.4;

/// Characters that are frequent in Chinese and rare in Japanese written without kana.
const CHINESE: &str = "是我你他她们們这這那很吗嗎呢吧啊嗯呃个個没沒在有不的";

impl Lang {
    /// The language of a line: English, Japanese, or `None` for any other.
    ///
    /// Text in the Latin script is English unless its words say otherwise,
    /// so names, digits and an empty line are.
    pub fn detect(text: &str) -> Option<Lang> {
        Verdict::on(text).lang(true)
    }

    /// The language of each line of one document. A line whose own words decide nothing
    /// is English, unless most of the others are in another language.
    pub fn detect_all<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Option<Lang>> {
        let verdicts: Vec<_> = lines.map(Verdict::on).collect();
        let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
        let mostly_english = count(Verdict::English) >= count(Verdict::Other);
        verdicts.iter().map(|verdict| verdict.lang(mostly_english)).collect()
    }

    /// Whether `c` is a letter of this language's script, or in Japanese its punctuation.
    pub fn has_character(self, c: char) -> bool {
        match self {
            Lang::En => c.is_ascii_alphabetic(),
            Lang::Ja => is_kana(c) || is_han(c) || matches!(c, '、'..='〜' | '！' | '？' | '～'),
        }
    }

    /// Its code in files and on the command line.
    pub fn code(self) -> &'static str {
        match self {
            Lang::En => "en",
            Lang::Ja => "ja",
        }
    }
}

impl std::str::FromStr for Lang {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        [Lang::En, Lang::Ja]
            .into_iter()
            .find(|lang| lang.code().eq_ignore_ascii_case(code.trim()))
            .ok_or_else(|| format!("unknown language \"{code}\"; the languages are en, ja"))
    }
}

/// What a line's own words say of its language.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    English,
    Japanese,
    Other,
    Undecided,
}

impl Verdict {
    fn on(text: &str) -> Verdict {
        if !text.is_ascii()
            && let Some(verdict) = Self::on_script(text)
        {
            return verdict;
        }
        match foreign_odds(text) {
            FOREIGN.. => Verdict::Other,
            ..=ENGLISH => Verdict::English,
            _ => Verdict::Undecided,
        }
    }

    /// The verdict on a line that is mostly in another script than the Latin one.
    fn on_script(text: &str) -> Option<Verdict> {
        let (mut latin, mut english, mut kana, mut han, mut other) = (0, 0, 0, 0, 0);
        let is_word = |word: &&str| !is_code(word) || word.contains(|c| is_kana(c) || is_han(c));
        let whole = text.split_whitespace().filter(is_word);
        for word in whole.flat_map(|word| word.split(|c: char| !c.is_alphabetic())) {
            if word.chars().all(is_latin) {
                latin += usize::from(!word.is_empty());
                english += usize::from(crate::is_common_english(word));
            } else {
                kana += word.chars().filter(|&c| is_kana(c)).count();
                han += word.chars().filter(|&c| is_han(c)).count();
                other += usize::from(!word.chars().any(|c| is_kana(c) || is_han(c)));
            }
        }
        if kana + han > (2 * english).max(latin / 2) && kana + han >= other {
            let is_japanese = kana > 0 || han <= 8 && !text.chars().any(is_chinese);
            return Some(if is_japanese { Verdict::Japanese } else { Verdict::Other });
        }
        (other > latin / 2 + english).then_some(Verdict::Other)
    }

    fn lang(self, undecided_is_english: bool) -> Option<Lang> {
        match self {
            Verdict::English => Some(Lang::En),
            Verdict::Japanese => Some(Lang::Ja),
            Verdict::Other => None,
            Verdict::Undecided => undecided_is_english.then_some(Lang::En),
        }
    }
}

/// An e-mail or web address, or letters among digits, as in coordinates.
fn is_code(word: &str) -> bool {
    word.bytes().any(|byte| byte == b'@' || byte.is_ascii_digit())
        || word.contains("://")
        || word.starts_with("www.")
}

/// By naive Bayes, the log odds of the likeliest other language against English.
fn foreign_odds(text: &str) -> f32 {
    static HESITATIONS: Words = Words::new("uh um er erm uhm umm eh ah");
    let is_cased = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    let mut odds = [0.0; LANGUAGES];
    let best = |odds: &[f32; LANGUAGES]| odds[0] + odds[1..].iter().copied().fold(0.0, f32::max);
    let (mut previous, mut has_foreign_word) = ("", false);
    // A word that was broken off belongs to no language, nor does an address or a code.
    for written in text.split_whitespace().filter(|word| !word.ends_with('-') && !is_code(word)) {
        let parts = written.split(|c: char| !c.is_alphabetic() && !is_apostrophe(c));
        for word in parts.filter(|word| !word.is_empty()) {
            let is_name = is_cased && !previous.is_empty() && word.starts_with(char::is_uppercase);
            let is_repeated = std::mem::replace(&mut previous, word).eq_ignore_ascii_case(word);
            // The "um" of Portuguese and the "er" of German are words, with no comma after them.
            // In a recogniser's bare words, nothing tells which it is.
            match HESITATIONS.contains(word) {
                true if written.ends_with(',') || word.eq_ignore_ascii_case("uh") => {
                    odds[0] += HESITATION
                }
                true if !is_cased || is_repeated || written.ends_with(['.', '…', ']']) => {}
                true => {
                    odds[0] += BARE_HESITATION;
                    add_odds(word, 1.0, &mut odds);
                }
                false if is_repeated => {}
                false => {
                    let own = add_odds(word, if is_name { NAME_WEIGHT } else { 1.0 }, &mut odds);
                    has_foreign_word |= own >= FOREIGN_WORD && word.len() > 2;
                }
            }
        }
        if best(&odds) < PLAINLY_ENGLISH {
            break;
        }
    }
    if has_foreign_word { best(&odds) } else { best(&odds).min(0.0) }
}

/// Returns the word's own odds in its likeliest language.
fn add_odds(word: &str, weight: f32, odds: &mut [f32; LANGUAGES]) -> f32 {
    let (mut is_known, mut shared, mut most) = (false, 0.0, 0.0);
    for (language, nats) in yodomi_languages::odds(normal_form(word).bytes()) {
        odds[language] += weight * nats;
        is_known = true;
        if language == 0 { shared = nats } else { most = nats.max(most) }
    }
    if !is_known && word.contains(|c: char| !c.is_ascii() && c.is_alphabetic() && is_latin(c)) {
        odds[0] += weight * ACCENTED;
        return ACCENTED;
    }
    shared + most
}

fn is_latin(c: char) -> bool {
    matches!(c, 'A'..='\u{2bc}' | '\u{1e00}'..='\u{1eff}' | 'Ａ'..='ｚ')
}

/// Everyday Japanese keeps to the first level of JIS X 0208, which ends at 0x9872 in Shift_JIS.
fn is_chinese(c: char) -> bool {
    let is_everyday = || {
        let mut buffer = [0; 4];
        let (bytes, _, unmappable) = encoding_rs::SHIFT_JIS.encode(c.encode_utf8(&mut buffer));
        !unmappable && *bytes <= [0x98, 0x72][..]
    };
    is_han(c) && (CHINESE.contains(c) || !is_everyday())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(lang: Option<Lang>, lines: &[&str]) {
        for line in lines {
            assert_eq!(Lang::detect(line), lang, "{line}");
        }
    }

    #[test]
    fn english_may_be_short_or_borrowed() {
        assert_all(
            Some(Lang::En),
            &[
                "He's un- unhappy.",
                "Um, de la Cruz is here.",
                "",
                "um",
                "7 7 2",
                "we met Нина Иванова",
                "Um so uh",
                "Um",
                "Okay um",
                "A L I M A.",
                "send memo um finance team",
                "José Núñez, uh, room 4",
                "the café in Los Angeles",
                "I said 寿司",
                "Um, El Paso.",
                "Uh, die hard.",
                "Er, a la carte.",
                "Um, hay fever.",
                "um so i was in la",
                "She's a con artist.",
                "Um, a naïve café fiancé.",
                "I am to do so.",
                "ana.silva@example.com",
                "www.example.de/en",
                "48º51'N 2º17'E",
            ],
        );
    }

    #[test]
    fn a_contraction_is_english_among_other_languages() {
        let lines = ["Ele tem um gato.", "Wir sind nicht hier.", "He's un- unhappy.", "Paris"];
        assert_eq!(Lang::detect_all(lines.into_iter()), [None, None, Some(Lang::En), None]);
    }

    #[test]
    fn japanese_may_lack_kana_or_hold_latin() {
        assert_all(Some(Lang::Ja), &["えー", "了解", "Google Docsで、えーと", "ｱﾉｰ"]);
    }

    #[test]
    fn other_languages_are_neither() {
        assert_all(
            None,
            &[
                "Ele tem um gato.",
                "Um livro de Saramago.",
                "Comprei um carro novo.",
                "Um, dois, três.",
                "Er, der Mann, ist hier.",
                "Er hat zwei Kinder.",
                "Wir essen um sieben.",
                "Er war in Bonn.",
                "Um abraço!",
                "Det er bra.",
                "Hij is er niet.",
                "嗯，我是学生",
                "今天天气好",
                "ну да",
                "네",
            ],
        );
    }
}
