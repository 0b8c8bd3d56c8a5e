//! Whisper's transcript of a recording.

use std::ops::Range;

use rayon::prelude::*;
use yodomi_pretrained::{Decoding, Whisper};
use yodomi_transcript::{Interval, Lang, Utterance, normal_form, tokenise};

use crate::align::Hypothesis;
use crate::heard::{FRAMES_PER_SECOND, Heard};
use crate::{Error, Session, verbatim};

/// Whisper can hear 30 seconds, but then is more apt to skip a sentence or to loop.
const LONGEST_PIECE: usize = 20 * FRAMES_PER_SECOND;
/// It also tends to stop at a long silence, so a piece ends there.
const LONGEST_SILENCE: usize = 3 * FRAMES_PER_SECOND;
/// Whisper invents words for silence and music. wav2vec2 does not, so it says where there is speech.
const FEWEST_LETTERS: usize = 2;
/// The pieces, spread over the recording, from which its language is judged.
const SAMPLED_PIECES: usize = 3;
/// A strong accent can make another language likelier, so English or Japanese needs only this.
const LEAST_LANGUAGE_PROBABILITY: f32 = 0.1;
/// Some frames, and what was said in them.
pub(crate) struct Piece {
    frames: Range<usize>,
    text: String,
}

/// The stretches of speech, cut in their longest pauses.
fn stretches(heard: &Heard) -> Vec<Range<usize>> {
    let letters: Vec<usize> =
        heard.letters(0..heard.frames.len()).map(|(frame, _)| frame).collect();
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let runs = letters.chunk_by(|a, b| b - a < LONGEST_SILENCE);
    for mut run in runs.filter(|run| run.len() >= FEWEST_LETTERS) {
        let mut start = run[0].saturating_sub(LONGEST_SILENCE / 2);
        while let Some(&last) = run.last() {
            let mut end = heard.frames.len().min(last + LONGEST_SILENCE / 2);
            if last > start + LONGEST_PIECE {
                let late = run.windows(2).filter(|pair| {
                    pair[1] > start + LONGEST_PIECE / 2 && pair[0] < start + LONGEST_PIECE
                });
                let pause = late
                    .max_by_key(|pair| pair[1] - pair[0])
                    .map_or(end..end, |pair| pair[0] + 1..pair[1]);
                let level = |&frame: &usize| heard.voice[2 * frame].level;
                end =
                    pause.clone().min_by(|a, b| level(a).total_cmp(&level(b))).unwrap_or(pause.end);
            }
            stretches.push(start..end);
            (run, start) = (&run[run.partition_point(|&frame| frame < end)..], end);
        }
    }
    stretches
}

impl Session<'_> {
    /// The language that is spoken; `None` if there is no speech.
    pub fn language(&mut self) -> Result<Option<Lang>, Error> {
        let stretches = stretches(&self.heard);
        let share = stretches.len().div_ceil(SAMPLED_PIECES).max(1);
        let longest = stretches
            .chunks(share)
            .filter_map(|some| some.iter().max_by_key(|frames| frames.len()));
        let sampled: Vec<Range<usize>> = longest.cloned().collect();
        let whisper = self.whisper;
        let guesses = self.decode("language", &sampled, |_, decoding| {
            whisper.languages(decoding).collect::<Vec<_>>()
        })?;
        let probability = |code: &str| {
            guesses
                .iter()
                .flatten()
                .filter(|guess| guess.0 == code)
                .map(|guess| guess.1)
                .fold(0.0, f32::max)
        };
        let (english, japanese) = (probability("en"), probability("ja"));
        match guesses.iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1)) {
            None => Ok(None),
            Some((code, _)) if english.max(japanese) < LEAST_LANGUAGE_PROBABILITY => {
                Err(Error::SpokenLanguage {
                    recording: self.recording.name().to_owned(),
                    code: (*code).to_owned(),
                })
            }
            Some(_) => Ok(Some(if japanese > english { Lang::Ja } else { Lang::En })),
        }
    }

    pub fn transcribe(&mut self, lang: Lang) -> Result<Vec<Piece>, Error> {
        let (stretches, whisper) = (stretches(&self.heard), self.whisper);
        let letters: Vec<usize> =
            stretches.iter().map(|frames| self.heard.letters(frames.clone()).count()).collect();
        let texts = self.decode("transcribing", &stretches, |index, decoding| {
            write(whisper, decoding, lang, letters[index])
        })?;
        Ok(stretches.into_iter().zip(texts).map(|(frames, text)| Piece { frames, text }).collect())
    }

    /// Has Whisper hear each of the `stretches`, which begin in order, and does a `job` with it.
    pub fn decode<T: Send>(
        &mut self,
        name: &'static str,
        stretches: &[Range<usize>],
        job: impl Fn(usize, &mut Decoding<'_>) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let (bar, whisper) = (crate::progress(name, stretches.len()), self.whisper);
        let mut results = Vec::new();
        for group in stretches.chunks(crate::pieces_at_once()) {
            let read = |frames| self.heard.samples(self.recording, self.channel, frames);
            let (samples, done) =
                (group.iter().map(read).collect::<Result<Vec<_>, _>>()?, results.len());
            let jobs = samples.par_iter().enumerate();
            results.par_extend(
                jobs.map(|(index, samples)| job(done + index, &mut whisper.hear(samples))),
            );
            bar.inc(group.len() as u64);
        }
        Ok(results)
    }
}

/// The likeliest token at each step. The prompt can make Whisper loop or stop early, which shows
/// against the number of `letters` that wav2vec2 heard; it then tries again without.
fn write(whisper: &Whisper, decoding: &mut Decoding<'_>, lang: Lang, letters: usize) -> String {
    let most = (letters + 24).min(Decoding::MOST_TOKENS / 2);
    let mut best = String::new();
    for prompt in [verbatim::style(lang).prompt, ""] {
        decoding.rewind(0);
        let (mut tokens, mut p) =
            (Vec::new(), decoding.read(&whisper.opening(lang.code(), prompt)));
        while tokens.len() < most
            && let Some(token) = whisper.likeliest(p)
        {
            tokens.push(token);
            p = decoding.read(&[token]);
        }
        let has_looped = tokens.len() == most;
        let text = whisper.text(if has_looped { without_loop(&tokens) } else { &tokens });
        // A Japanese character is three bytes and about two letters.
        if !has_looped && 3 * text.len() >= 2 * letters {
            return text;
        } else if text.len() > best.len() {
            best = text;
        }
    }
    best
}

/// The tokens up to the end of the first turn of the loop that they end in.
fn without_loop(tokens: &[u32]) -> &[u32] {
    let repeated = |period: usize| {
        (period..tokens.len()).rev().take_while(|&at| tokens[at] == tokens[at - period]).count()
    };
    &tokens[..tokens.len() - (1..tokens.len() / 2).map(repeated).max().unwrap_or(0)]
}

/// An utterance for each sentence, with its piece's time.
pub(crate) fn utterances(pieces: &[Piece], lang: Lang) -> Vec<Utterance> {
    let mut utterances: Vec<Utterance> = Vec::new();
    for Piece { frames, text } in pieces {
        let seconds = |frame: usize| frame as f64 / FRAMES_PER_SECOND as f64;
        let time = Some(Interval { start: seconds(frames.start), end: seconds(frames.end) });
        let text = text.replace(char::REPLACEMENT_CHARACTER, "").replace(char::is_control, " ");
        for sentence in sentences(&text) {
            let utterance =
                Utterance::new((utterances.len() + 1).to_string(), sentence.trim(), Some(lang));
            utterances
                .extend((!utterance.tokens.is_empty()).then_some(Utterance { time, ..utterance }));
        }
    }
    utterances
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends = text.match_indices(['.', '?', '!', '。', '？', '！']).filter_map(|(at, mark)| {
        let (word, end) = (text[..at].rsplit(' ').next().unwrap_or_default(), at + mark.len());
        let is_title = word.len() <= 3 && word.starts_with(char::is_uppercase) && mark == ".";
        let is_capital_next =
            text[end..].strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_uppercase));
        (!mark.is_ascii() || is_capital_next && !is_title && !word.contains('.')).then_some(end)
    });
    ends.chain([text.len()]).scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

/// The characters of the pieces.
pub(crate) fn hypothesis(pieces: &[Piece], lang: Lang) -> Hypothesis {
    let mut hypothesis = Hypothesis::new(lang);
    for Piece { frames, text } in pieces {
        for token in tokenise(text, Some(lang)) {
            hypothesis
                .characters
                .extend(normal_form(&text[token]).chars().filter(|c| c.is_alphanumeric()));
        }
        hypothesis.frames.resize(hypothesis.characters.len(), frames.clone());
    }
    hypothesis
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_said_once() {
        assert_eq!(without_loop(&[7, 1, 2, 1, 2, 1, 2, 1]), [7, 1, 2]);
        assert_eq!(without_loop(&[1, 2, 3, 4]), [1, 2, 3, 4]);
    }

    #[test]
    fn sentences_do_not_end_at_titles_or_hesitations() {
        let found: Vec<_> = sentences("Ask Dr. Lee... She knows. Why? はい。そう").collect();
        assert_eq!(found, ["Ask Dr. Lee... She knows.", " Why? はい。", "そう"]);
    }
}
