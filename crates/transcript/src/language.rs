//! Choosing the language of a line.

use crate::Lang;
use crate::tokenise::{is_apostrophe, is_han, is_kana};
use crate::words::{COMMON_ENGLISH, Words};

/// Common words of other languages in the Latin script, some of which are English too.
static COMMON_ELSEWHERE: Words = Words::new(
    "a also am an as do he her i in is me no on so to was we will \
     aber auch auf aus bei bin bitte das dass dem den der des die doch du ein eine einen es geht \
     gibt habe haben ich ihr im ist kann kommt mit morgen nach nicht noch nur oder schon sich sie \
     sind uhr und uns vom von wir wird zu zum zur \
     ao aos com da de ela ele em essa esse est esta este eu foi isso mais mas meu minha muito na \
     nao nos os para pela pelo por pouco que quero se seu sua tem tenho uma vai voce vou \
     como con del el en hay la las lo los muy pero una \
     au avec ce dans elle et il je le les ne nous oui pas qui sont suis sur tu un une vous \
     che di gli non sono della questo \
     dat een het ik niet voor zijn att det ett har ikke inte jag jeg och og som til \
     jest nie tak bir dan ini itu saya tidak yang ang mga ng",
);

/// Those of them that English has too, as rarer words or in names.
static RARE_IN_ENGLISH: Words =
    Words::new("au bin con dan de del den die el hay la las le lo los na oui tu van");

static NAME_PARTICLES: Words = Words::new("da de del della di du el la le los van von");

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
        let (mut english, mut foreign, mut latin, mut particles) = (0, 0, 0, 0);
        let (mut kana, mut han, mut other, mut rare) = (0, 0, 0, 0);
        // A word that was broken off belongs to no language, nor does an address or a code.
        let is_word = |word: &&str| {
            let is_latin_script = || !word.contains(|c| is_kana(c) || is_han(c));
            !(word.is_ascii() && word.ends_with('-') || is_code(word) && is_latin_script())
        };
        let whole = text.split_whitespace().filter(is_word);
        let words = whole.flat_map(|word| word.split(|c: char| !c.is_alphabetic()));
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        while let Some(word) = words.next() {
            if word.is_ascii() {
                latin += 1;
                english += usize::from(COMMON_ENGLISH.contains(word));
                let begins_name = NAME_PARTICLES.contains(word)
                    && words.peek().is_some_and(|next| {
                        next.starts_with(char::is_uppercase) || NAME_PARTICLES.contains(next)
                    });
                particles += usize::from(begins_name);
                let is_name = latin > 1 && word.starts_with(char::is_uppercase)
                    || is_acronym(word)
                    || begins_name;
                let counts = !is_name || COMMON_ENGLISH.contains(word);
                let is_foreign = counts && COMMON_ELSEWHERE.contains(word);
                foreign += usize::from(is_foreign);
                rare += usize::from(is_foreign && RARE_IN_ENGLISH.contains(word));
            } else if word.chars().all(is_latin) {
                latin += 1;
                // With a capital, it may well be a name in an English sentence.
                foreign += usize::from(word.starts_with(char::is_lowercase));
            } else {
                kana += word.chars().filter(|&c| is_kana(c)).count();
                han += word.chars().filter(|&c| is_han(c)).count();
                other += usize::from(!word.chars().any(|c| is_kana(c) || is_han(c)));
            }
        }
        // "De la Cruz" is at home among English words, and foreign without them.
        let particles = if english < 2 { particles } else { 0 };
        foreign += particles;
        if foreign >= english && (english >= 4 || sounds_english(text)) {
            foreign -= rare + particles;
            english += usize::from(foreign <= english && has_contraction(text));
        }
        if kana + han > (2 * english).max(latin / 2) && kana + han >= other {
            let is_japanese = kana > 0 || han <= 8 && !text.chars().any(is_chinese);
            return if is_japanese { Verdict::Japanese } else { Verdict::Other };
        }
        if foreign > english || other > latin / 2 + english {
            Verdict::Other
        } else if english > foreign {
            Verdict::English
        } else if has_false_filler(text) {
            Verdict::Other
        } else {
            Verdict::Undecided
        }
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

/// Whether a line hesitates or contracts as only English does. The "um" of Portuguese and the "er"
/// of German are words, with no comma after them.
fn sounds_english(text: &str) -> bool {
    static SOUNDS: Words = Words::new("uh uhm erm umm");
    static SET_OFF: Words = Words::new("um, er,");
    let hesitates =
        |word: &str| SOUNDS.contains(word.trim_end_matches(',')) || SET_OFF.contains(word);
    text.split_whitespace().any(hesitates) || has_contraction(text)
}

fn has_contraction(text: &str) -> bool {
    static SUBJECTS: Words = Words::new("i you he she it we they that there");
    static CLITICS: Words = Words::new("s d m ll re ve");
    text.split_whitespace().filter_map(|word| word.split_once(is_apostrophe)).any(
        |(stem, clitic)| {
            SUBJECTS.contains(stem)
                && CLITICS.contains(clitic.trim_end_matches([',', '.', '?', '!']))
        },
    )
}

/// Whether an "um" or "er" with no comma beside it is a word of Portuguese or a Germanic language.
/// The n-gram detector is wrong on too many short English lines to be asked about any others.
fn has_false_filler(text: &str) -> bool {
    use whichlang::Lang::{Deu, Nld, Por, Swe};
    let words: Vec<_> = text.split_whitespace().collect();
    let has = |filler: &str| {
        let is_set_off = |index: usize| index > 0 && words[index - 1].ends_with(',');
        (0..words.len())
            .any(|index| words[index].eq_ignore_ascii_case(filler) && !is_set_off(index))
    };
    let (um, er) = (has("um"), has("er"));
    if !um && !er || words.iter().filter(|word| word.len() > 3).count() < 2 {
        return false;
    }
    let is_filler = |word: &&str| ["um", "er", "uh"].iter().any(|f| f.eq_ignore_ascii_case(word));
    let others: Vec<_> = words.iter().copied().filter(|word| !is_filler(word)).collect();
    match whichlang::detect_language(&others.join(" ")) {
        Deu => true,
        Por => um,
        Nld | Swe => er,
        _ => false,
    }
}

fn is_acronym(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase())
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
                "嗯，我是学生",
                "今天天气好",
                "ну да",
                "네",
            ],
        );
    }
}
