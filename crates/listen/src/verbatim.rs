//! Asking Whisper whether a filler comes next.
//!
//! Whisper leaves fillers out because its training transcripts did, not because it cannot hear
//! them. After a prompt that has some, and the transcript up to a gap, its probability for an "um"
//! follows the audio.

use yodomi_pretrained::{Decoding, Whisper};
use yodomi_transcript::Lang;

/// Spellings and punctuation less likely than this are not followed up.
const NEGLIGIBLE: f32 = 0.02;
/// Whisper often passes over a filler even so. Going on to the transcript's next word therefore
/// counts this little against one, and writing some other word counts in full.
const PASSING_OVER: f32 = 0.2;
/// Tokens kept free for following them up.
const SPARE_TOKENS: usize = 16;

/// How hesitant speech is written in a language.
pub(crate) struct Style {
    pub prompt: &'static str,
    /// None is the beginning of another in tokens.
    fillers: &'static [&'static str],
    marks: &'static [&'static str],
}

pub(crate) fn style(lang: Lang) -> &'static Style {
    match lang {
        Lang::En => &Style {
            prompt: " Um, so, uh, I was, I was thinking, um, that we could, uh, go. Uh, well, um, maybe.",
            fillers: &[
                " uh", " um", " Uh", " Um", " umm", " Umm", " uhh", " Uhh", " uhm", " er", " erm",
                " eh", " ah", " Ah",
            ],
            marks: &[",", ".", "...", "?"],
        },
        Lang::Ja => &Style {
            prompt: "えーと、あのー、それは、えー、なんて言うか、えっと、あのー、そうですね。",
            fillers: &["えー", "えっと", "ええ", "あの", "あー", "うーん", "んー", "まあ"],
            marks: &["、", "。", " "],
        },
    }
}

/// Whisper reading a transcript along with its audio.
pub(crate) struct Reader<'a, 'd> {
    whisper: &'a Whisper,
    decoding: &'a mut Decoding<'d>,
    style: &'static Style,
    /// Tokens that it has yet to read.
    waiting: Vec<u32>,
    /// Its probabilities for the next token, if none are waiting.
    next: Vec<f32>,
}

impl<'a, 'd> Reader<'a, 'd> {
    pub fn new(whisper: &'a Whisper, decoding: &'a mut Decoding<'d>, lang: Lang) -> Self {
        let style = style(lang);
        Self {
            whisper,
            decoding,
            style,
            waiting: whisper.opening(lang.code(), style.prompt),
            next: Vec::new(),
        }
    }

    pub fn read(&mut self, text: &str) {
        self.waiting.extend(self.whisper.tokens(text));
    }

    /// The odds that a sound before the word `following` is a filler, and its likeliest tokens.
    /// Whisper may put a punctuation mark first.
    pub fn expect_filler(&mut self, following: &str) -> (f32, Vec<u32>) {
        if self.decoding.position() + self.waiting.len() + SPARE_TOKENS > Decoding::MOST_TOKENS {
            return (0.0, Vec::new());
        }
        if !self.waiting.is_empty() {
            self.next = self.decoding.read(&std::mem::take(&mut self.waiting));
        }
        let (next, position) = (self.next.clone(), self.decoding.position());
        let onward = self.first_tokens(following);
        let passing = |p: &[f32]| onward.iter().map(|&token| p[token as usize]).sum::<f32>();
        let (mut ways, mut passed) = (self.fillers(&next), passing(&next));
        for mark in self.style.marks.iter().map(|mark| self.whisper.tokens(mark)) {
            if let &[mark] = &mark[..]
                && next[mark as usize] > NEGLIGIBLE
            {
                let after = self.decoding.read(&[mark]);
                passed += next[mark as usize] * passing(&after);
                let marked = |(p, tokens): (f32, Vec<u32>)| {
                    (p * next[mark as usize], [vec![mark], tokens].concat())
                };
                ways.extend(self.fillers(&after).into_iter().map(marked));
                self.decoding.rewind(position);
            }
        }
        let filler: f32 = ways.iter().map(|(p, _)| p).sum();
        let other = (1.0 - filler - passed).max(NEGLIGIBLE);
        let likeliest = ways.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        (
            filler / (other + PASSING_OVER * passed),
            likeliest.map(|(_, tokens)| tokens).unwrap_or_default(),
        )
    }

    /// The tokens that can begin a word, with or without a capital.
    fn first_tokens(&self, word: &str) -> Vec<u32> {
        let (lower, start) = (word.to_lowercase(), word.len() - word.trim_start().len());
        let capital = lower
            .char_indices()
            .map(|(at, c)| if at == start { c.to_ascii_uppercase() } else { c });
        let spellings =
            [word, &lower, &capital.collect::<String>()].map(|word| self.whisper.tokens(word));
        let mut tokens: Vec<u32> =
            spellings.iter().filter_map(|tokens| tokens.first().copied()).collect();
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    }

    /// Goes on as if the transcript had the `tokens` that [`Reader::expect_filler`] gave.
    pub fn accept(&mut self, tokens: Vec<u32>) {
        self.waiting.extend(tokens);
    }

    /// Each filler's probability and tokens, where `next` is for the first of them.
    fn fillers(&mut self, next: &[f32]) -> Vec<(f32, Vec<u32>)> {
        let position = self.decoding.position();
        let mut ways = Vec::new();
        for tokens in self.style.fillers.iter().map(|filler| self.whisper.tokens(filler)) {
            let mut p = tokens.first().map_or(0.0, |&first| next[first as usize]);
            for pair in tokens.windows(2) {
                p = if p > NEGLIGIBLE {
                    p * self.decoding.read(&pair[..1])[pair[1] as usize]
                } else {
                    0.0
                };
            }
            self.decoding.rewind(position);
            ways.push((p, tokens));
        }
        ways
    }
}
