//! Whisper's transcript of a recording.

mod letters;
mod stretches;
mod window;

use std::ops::Range;

use rayon::prelude::*;
use yodomi_pretrained::Decoding;
use yodomi_transcript::{Interval, Lang, Utterance, normal_form, tokenise};

use crate::align::Hypothesis;
use crate::heard::{FRAMES_PER_SECOND, Heard};
use crate::{Error, Session};
use stretches::stretches;
use window::Window;

/// How often Whisper hears what it has passed over, the first time included.
const MOST_PASSES: usize = 4;
/// The pieces, spread over the recording, from which its language is judged.
const SAMPLED_PIECES: usize = 3;
/// A strong accent can make another language likelier, so English or Japanese needs only this.
const LEAST_LANGUAGE_PROBABILITY: f32 = 0.1;

/// Some frames, and what was said in them.
pub(crate) struct Piece {
    frames: Range<usize>,
    text: String,
}

impl Session<'_> {
    /// The language that is spoken; `None` if there is no speech.
    pub fn language(&mut self) -> Result<Option<Lang>, Error> {
        let mut stretches = stretches(&self.heard);
        // Music has no language, and is passed over if anything has letters.
        let letters = |frames: &Range<usize>| self.heard.letters(frames.clone()).count();
        let most = stretches.iter().map(letters).max().unwrap_or(0);
        stretches.retain(|frames| 2 * letters(frames) >= most);
        let share = stretches.len().div_ceil(SAMPLED_PIECES).max(1);
        let longest = stretches
            .chunks(share)
            .filter_map(|some| some.iter().max_by_key(|frames| frames.len()));
        let sampled: Vec<Range<usize>> = longest.cloned().collect();
        let whisper = self.whisper;
        let guesses = self.decode("language", &sampled, |heard, index, decoding| {
            let window = Window { whisper, heard, frames: sampled[index].clone() };
            let has_speech = window.has_speech(whisper.no_speech(decoding));
            whisper.languages(decoding).filter(|_| has_speech).collect::<Vec<_>>()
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

    /// A piece for each stretch. Whisper is apt to skip a sentence or to stop early, so any speech
    /// between its phrases gets a window of its own.
    pub fn transcribe(&mut self, lang: Lang) -> Result<Vec<Piece>, Error> {
        let (stretches, whisper) = (stretches(&self.heard), self.whisper);
        let (mut windows, mut phrases) = (stretches.clone(), Vec::new());
        for _ in 0..MOST_PASSES {
            let passes = self.decode("transcribing", &windows, |heard, index, decoding| {
                Window { whisper, heard, frames: windows[index].clone() }.write(decoding, lang)
            })?;
            windows.clear();
            for pass in passes {
                phrases.extend(pass.phrases);
                windows.extend(pass.passed_over);
            }
        }
        phrases.sort_by_key(|phrase| phrase.frames.start + phrase.frames.end);
        let mut phrases = phrases.into_iter().peekable();
        let piece = |frames: Range<usize>| {
            let own = std::iter::from_fn(|| phrases.next_if(|next| next.frames.start < frames.end));
            Piece { text: own.map(|phrase| phrase.text).collect(), frames }
        };
        Ok(stretches.into_iter().map(piece).collect())
    }

    /// Has Whisper hear each of the `stretches`, which begin in order, and does a `job` with it.
    pub fn decode<T: Send>(
        &mut self,
        name: &'static str,
        stretches: &[Range<usize>],
        job: impl Fn(&Heard, usize, &mut Decoding<'_>) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let (bar, whisper) = (crate::progress(name, stretches.len()), self.whisper);
        let mut results = Vec::new();
        for group in stretches.chunks(crate::pieces_at_once()) {
            let read = |frames| self.heard.samples(self.recording, self.channel, frames);
            let (samples, done) =
                (group.iter().map(read).collect::<Result<Vec<_>, _>>()?, results.len());
            let (jobs, heard) = (samples.par_iter().enumerate(), &self.heard);
            results.par_extend(
                jobs.map(|(index, samples)| job(heard, done + index, &mut whisper.hear(samples))),
            );
            bar.inc(group.len() as u64);
        }
        Ok(results)
    }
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
    fn sentences_do_not_end_at_titles_or_hesitations() {
        let found: Vec<_> = sentences("Ask Dr. Lee... She knows. Why? はい。そう").collect();
        assert_eq!(found, ["Ask Dr. Lee... She knows.", " Why? はい。", "そう"]);
    }
}
