//! A stream of words from any number of speakers.

use std::sync::Arc;
use std::time::Duration;

use yodomi_clean::CleanOptions;
use yodomi_transcript::Lang;

use crate::speaker::{Clock, Shared, Speaker};
use crate::{Error, Event, LONGEST_LOOKAHEAD, LONGEST_WORD, MOST_SPEAKERS, System, Word};

/// JSON's readers lose integers above this.
const LARGEST_INDEX: u64 = 1 << 53;

/// How long words wait, and which of them go.
#[derive(Clone, Debug)]
pub struct Options {
    /// A word is emitted once its speaker has said this many more.
    pub lookahead: usize,
    /// A word is emitted this many seconds after its end, or after so long a wait for input.
    pub max_delay_s: f64,
    /// The language; by default from each speaker's words.
    pub lang: Option<Lang>,
    /// Whether to ignore the findings that would lose meaning, such as a repeated digit.
    pub guards: bool,
    /// What a sentence leaves out.
    pub clean: CleanOptions,
}

impl Options {
    /// The default threshold. It is below that of `clean`, since it is for single words, not spans.
    pub const DEFAULT_THRESHOLD: f32 = 0.5;
}

impl Default for Options {
    fn default() -> Self {
        let clean = CleanOptions { threshold: Self::DEFAULT_THRESHOLD, ..CleanOptions::default() };
        Self { lookahead: 8, max_delay_s: 4.0, lang: None, guards: true, clean }
    }
}

/// Takes words, and gives [events](Session::events). It reads no clock, so the same calls always
/// give the same events.
pub struct Session {
    pub(crate) shared: Shared,
    /// The one who was heard last comes last.
    speakers: Vec<Speaker>,
    idle_s: f64,
    /// The latest start of any word.
    speech_s: f64,
}

impl Session {
    /// A session that gives each speaker's words to the first of `systems` that knows their language.
    ///
    /// # Errors
    /// When an option is out of range, or there is no system.
    pub fn new(systems: Vec<Arc<dyn System>>, options: Options) -> Result<Self, Error> {
        if options.lookahead > LONGEST_LOOKAHEAD {
            return Err(Error::Lookahead(options.lookahead));
        }
        if !(0.0..).contains(&options.max_delay_s) {
            return Err(Error::Delay(options.max_delay_s));
        }
        if systems.is_empty() {
            return Err(Error::NoSystem);
        }
        let shared = Shared { systems, options, events: Vec::new() };
        Ok(Self { shared, speakers: Vec::new(), idle_s: 0.0, speech_s: f64::NEG_INFINITY })
    }

    /// Takes a word, or a revision.
    ///
    /// # Errors
    /// When the word is unusable, or would replace one that has been emitted.
    pub fn push(&mut self, word: Word) -> Result<(), Error> {
        check(&word)?;
        let (shared, speakers) = (&mut self.shared, &mut self.speakers);
        match speakers.iter().rposition(|speaker| speaker.name == word.speaker) {
            Some(place) => speakers[place..].rotate_left(1),
            None => speakers.push(Speaker::new(word.speaker.clone(), shared)),
        }
        if speakers.len() > MOST_SPEAKERS {
            speakers.remove(0).flush(shared);
        }
        let Some((speaker, others)) = speakers.split_last_mut() else { return Ok(()) };
        if let Some((began, ended)) = word.began().zip(word.ended()) {
            speaker.has_own_clock |= ended + shared.options.max_delay_s < self.speech_s;
            self.speech_s = self.speech_s.max(began);
            let others = others.iter_mut().filter(|other| !other.has_own_clock);
            others.for_each(|other| other.advance(Clock::Speech, began.next_down(), shared));
        }
        speaker.hear(word, self.idle_s, shared)
    }

    /// Emits one speaker's waiting words, and ends their sentence.
    pub fn flush_speaker(&mut self, name: &str) {
        let named =
            self.speakers.iter_mut().filter(|speaker| speaker.name.as_deref() == Some(name));
        named.for_each(|speaker| speaker.flush(&mut self.shared));
    }

    /// Emits all waiting words, and ends every sentence. Call it at the end of the input.
    pub fn flush(&mut self) {
        self.speakers.iter_mut().for_each(|speaker| speaker.flush(&mut self.shared));
    }

    /// How long to wait for input before calling [`Session::wait`]; `None` for as long as it takes.
    pub fn timeout(&self) -> Option<Duration> {
        let deadline = |speaker: &Speaker| speaker.deadline(Clock::Idle, &self.shared.options);
        let due = self.speakers.iter().filter_map(deadline).map(|(due, _)| due).reduce(f64::min)?;
        // Rounded up, so that a wait of this length is enough.
        Duration::try_from_secs_f64(due - self.idle_s + 1e-6).ok()
    }

    /// Tells it that so much time has passed without input.
    pub fn wait(&mut self, time: Duration) {
        self.idle_s += time.as_secs_f64();
        for speaker in &mut self.speakers {
            speaker.advance(Clock::Idle, self.idle_s, &mut self.shared);
        }
    }

    /// Takes the events that have happened since the last call.
    pub fn events(&mut self) -> impl Iterator<Item = Event> + use<'_> {
        self.shared.events.drain(..)
    }
}

fn check(word: &Word) -> Result<(), Error> {
    let cause = if word.text.len().max(word.speaker.as_ref().map_or(0, String::len)) > LONGEST_WORD
    {
        return Err(Error::LongWord);
    } else if word.text.trim().is_empty() && word.index.is_none() {
        "the text is empty"
    } else if word.start.iter().chain(&word.end).any(|time| !time.is_finite()) {
        "a time is not a finite number"
    } else if word.index > Some(LARGEST_INDEX) {
        "the index is above 2^53"
    } else {
        return Ok(());
    };
    Err(Error::Malformed(cause.into()))
}
