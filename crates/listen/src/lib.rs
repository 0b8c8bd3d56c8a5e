//! Listens to real recordings with pretrained recognisers, so that nothing has to be trained.
//!
//! wav2vec2 gives the letters that time each word. Voice that no word accounts for is a candidate
//! filler, and Whisper says how likely an "um" is at that place. Whisper also writes the
//! transcript when there is none.

mod align;
mod edges;
mod error;
mod fillers;
mod heard;
mod options;
mod spelling;
mod timeline;
mod transcribe;
mod verbatim;
mod voice;

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use yodomi_audio::{Channel, Recording};
use yodomi_dictionary::Dictionary;
use yodomi_features::SpeechEncoder;
use yodomi_pretrained::{Release, Store, Wav2Vec2, Whisper};
use yodomi_transcript::{Lang, Utterance};

use align::{Aligner, Hypothesis};
pub use error::Error;
use heard::{Heard, Speller};
pub use options::{ListenOptions, WhisperSize};
use spelling::Word;

const SAMPLE_RATE: u32 = 16_000;
/// A transcript of which wav2vec2 hears this much is of the recording; chance gives up to a tenth.
const SURE_FIT: f32 = 0.35;

/// Otherwise Whisper, which cannot be led by the transcript, has to write this much of it. In
/// English that rises with the `clarity` of the audio, which is how far the two recognisers agree,
/// so that another take is refused although it shares some phrases.
fn least_share(lang: Lang, clarity: f32) -> f32 {
    match lang {
        Lang::En => (0.1 + 2.0 * clarity).min(0.5),
        Lang::Ja => 0.2,
    }
}

/// A sentence or two have too few words for that share to mean much. Their letters are compared
/// instead, of which unrelated sentences share about a quarter.
const LEAST_LIKENESS: f32 = 0.45;

/// The pretrained models. It is immutable, and threads can share it.
pub struct Listener {
    speller: Speller,
    whisper: Whisper,
    dictionary: Option<Dictionary>,
}

impl Listener {
    /// Loads the models, and first downloads any that are missing. Without a `dictionary`, the
    /// kanji of a transcript are placed only by the kana around them.
    ///
    /// # Errors
    /// When a model is damaged, or is missing and cannot be downloaded.
    pub fn load(options: &ListenOptions, dictionary: Option<Dictionary>) -> Result<Self, Error> {
        let whisper = match options.whisper {
            WhisperSize::Base => &Release::WHISPER_BASE,
            WhisperSize::Small => &Release::WHISPER_SMALL,
        };
        let store = options.folder.as_ref().map_or_else(Store::cache, Store::at);
        let [wav2vec2, whisper] = store.fetch([&Release::WAV2VEC2_BASE, whisper])?;
        Ok(Self {
            whisper: Whisper::load(&whisper, options.precision)?,
            speller: Speller::new(Wav2Vec2::load(&wav2vec2, options.precision)?)?,
            dictionary,
        })
    }

    /// Gives every token and utterance the time at which it is spoken, and replaces the
    /// disfluencies by the fillers that are heard but not written. A word that cannot be found in
    /// the audio gets a time of no length, at its place between its neighbours.
    ///
    /// # Errors
    /// When the recording is unreadable, or the transcript is not of it.
    pub fn align(
        &self,
        utterances: &mut [Utterance],
        recording: &mut Recording,
        channel: Channel,
    ) -> Result<(), Error> {
        let count = |lang| {
            utterances.iter().filter(|u| u.lang == lang).map(|u| u.tokens.len()).sum::<usize>()
        };
        let (english, japanese, other) =
            (count(Some(Lang::En)), count(Some(Lang::Ja)), count(None));
        if other > english + japanese {
            return Err(Error::WrittenLanguage);
        } else if english + japanese == 0 {
            return Ok(());
        }
        let mut session = self.begin(recording, channel)?;
        let lang = if japanese > 2 * english { Lang::Ja } else { Lang::En };
        let words = self.spell(utterances);
        let letters = session.heard.hypothesis();
        if lang == Lang::En {
            let (alignment, fit) = session.aligner(utterances, &words, &letters).best();
            log::debug!("wav2vec2 hears {:.0}% of the transcript", 100.0 * fit);
            if fit >= SURE_FIT {
                return session.finish(utterances, &words, &alignment, lang);
            }
        }
        // wav2vec2 cannot tell which Japanese words it hears, nor English ones in much noise.
        let pieces = session.transcribe(lang)?;
        let (written, hypothesis) =
            (transcribe::utterances(&pieces, lang), transcribe::hypothesis(&pieces, lang));
        let clarity = session.aligner(&written, &self.spell(&written), &letters).anchored_share();
        let aligner = session.aligner(utterances, &words, &hypothesis);
        let share = aligner.anchored_share();
        log::debug!(
            "Whisper hears {share:.2} of the transcript, and wav2vec2 {clarity:.2} of Whisper's"
        );
        if share < least_share(lang, clarity) && aligner.likeness() < LEAST_LIKENESS {
            let recording = session.recording.name().to_owned();
            if written.is_empty() {
                return Err(Error::NoSpeech { recording });
            }
            return Err(Error::OtherRecording { recording, share });
        }
        let alignment = match lang {
            Lang::En => aligner.best().0,
            Lang::Ja => aligner.around_unwritten_fillers(),
        };
        session.finish(utterances, &words, &alignment, lang)
    }

    /// Whisper's transcript of a recording, a sentence to an utterance, as [`Listener::align`]
    /// would leave it. Whisper is prompted to keep hesitations, and finds the language if need be.
    ///
    /// # Errors
    /// When the recording is unreadable, or in another language.
    pub fn transcribe(
        &self,
        recording: &mut Recording,
        channel: Channel,
        lang: Option<Lang>,
    ) -> Result<Vec<Utterance>, Error> {
        let mut session = self.begin(recording, channel)?;
        let lang = lang.map_or_else(|| session.language(), |lang| Ok(Some(lang)))?;
        let mut utterances = match lang {
            Some(lang) => transcribe::utterances(&session.transcribe(lang)?, lang),
            None => Vec::new(),
        };
        let Some(lang) = lang.filter(|_| !utterances.is_empty()) else {
            log::warn!("{}: no speech can be made out in it", session.recording.name());
            return Ok(utterances);
        };
        let (words, unneeded) = (self.spell(&utterances), Hypothesis::new(lang));
        let alignment = session.aligner(&utterances, &words, &unneeded).near_stated_times();
        session.finish(&mut utterances, &words, &alignment, lang)?;
        Ok(utterances)
    }

    /// wav2vec2's last layer, as features for a tagger.
    pub fn encoder(self: &Arc<Self>) -> SpeechEncoder {
        let listener = Arc::clone(self);
        Arc::new(move |samples| listener.speller.encode(samples))
    }

    fn begin<'a>(
        &'a self,
        recording: &'a mut Recording,
        channel: Channel,
    ) -> Result<Session<'a>, Error> {
        let heard = Heard::of(recording, channel, &self.speller)?;
        Ok(Session { whisper: &self.whisper, recording, channel, heard })
    }

    fn spell(&self, utterances: &[Utterance]) -> Vec<Word> {
        let spell =
            |(index, utterance)| spelling::spell(index, utterance, self.dictionary.as_ref());
        utterances.iter().enumerate().flat_map(spell).collect()
    }
}

/// One recording, once wav2vec2 has heard it.
struct Session<'a> {
    whisper: &'a Whisper,
    recording: &'a mut Recording,
    channel: Channel,
    heard: Heard,
}

impl Session<'_> {
    fn aligner<'a>(
        &'a self,
        utterances: &'a [Utterance],
        words: &'a [Word],
        hypothesis: &'a Hypothesis,
    ) -> Aligner<'a> {
        Aligner { utterances, words, frames: &self.heard.frames, hypothesis }
    }
}

/// Each piece that is being heard needs up to 60 MB, and the layers share out their own work too.
fn pieces_at_once() -> usize {
    rayon::current_num_threads().min(4)
}

/// A bar that shows on a terminal only, and goes when it is dropped.
fn progress(name: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {eta} left");
    let bar =
        ProgressBar::new(length as u64).with_message(name).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
