//! One speaker's numbering, revisions, deadlines and language.

use std::collections::VecDeque;
use std::sync::Arc;

use yodomi_transcript::Lang;

use crate::track::{Heard, Track};
use crate::{Ahead, Error, Event, Options, System, Word};

/// However short the maximum delay, only a silence of this many seconds forces a sentence to end.
const SHORTEST_FINAL_SILENCE_S: f64 = 2.0;
/// A word that begins this many seconds before the one before it is from another stretch of time.
const LARGEST_OVERLAP_S: f64 = 0.25;
/// How many emitted words a recogniser can send again, unchanged, without an error.
const RESENT_WORDS: usize = 256;
/// The most words in the Latin script that are taken for part of a Japanese sentence.
const LONGEST_LOAN: usize = 3;

/// The two ways in which time passes.
#[derive(Clone, Copy)]
pub(crate) enum Clock {
    /// The words' own times.
    Speech,
    /// The seconds that the session has spent waiting for input.
    Idle,
}

/// What every speaker shares.
pub(crate) struct Shared {
    pub systems: Vec<Arc<dyn System>>,
    pub options: Options,
    pub events: Vec<Event>,
}

impl Shared {
    fn system(&self, lang: Lang) -> Option<Arc<dyn System>> {
        self.systems.iter().find(|system| system.lang() == lang).cloned()
    }
}

pub(crate) struct Speaker {
    pub name: Option<String>,
    /// Whether their times have been far behind the others', which then say nothing about them.
    pub has_own_clock: bool,
    track: Track,
    /// The latest accepted words, by number; the last of them may be waiting.
    recent: VecDeque<(u64, String)>,
    /// When the latest timed word ended.
    spoke_until: Option<f64>,
}

impl Speaker {
    pub fn new(name: Option<String>, shared: &Shared) -> Self {
        let system = shared.system(shared.options.lang.unwrap_or(Lang::En));
        let track = Track::new(system.unwrap_or_else(|| shared.systems[0].clone()));
        Self { name, has_own_clock: false, track, recent: VecDeque::new(), spoke_until: None }
    }

    pub fn flush(&mut self, shared: &mut Shared) {
        self.track.flush(&shared.options, &mut shared.events);
    }

    /// Takes a word that arrived at `idle` on that clock.
    pub fn hear(&mut self, word: Word, idle: f64, shared: &mut Shared) -> Result<(), Error> {
        let Some(index) = self.make_room(&word, shared)? else { return Ok(()) };
        if word.text.trim().is_empty() {
            return Ok(());
        }
        let previous = self.track.last().and_then(|last| last.word.began());
        if previous.zip(word.began()).is_some_and(|(before, now)| now < before - LARGEST_OVERLAP_S)
        {
            self.flush(shared);
        }
        // A word is known only once it has ended, so deadlines before that pass without it.
        let ended = word.ended();
        if let Some(ended) = ended {
            self.advance(Clock::Speech, ended.next_down(), shared);
        }
        self.follow_language(&word, shared);

        self.spoke_until = ended.or(self.spoke_until);
        if self.recent.len() == RESENT_WORDS {
            self.recent.pop_front();
        }
        self.recent.push_back((index, word.text.clone()));
        let speech =
            ended.or(self.track.last().and_then(|last| last.stamps[Clock::Speech as usize]));
        self.track.push(Heard { index, word, stamps: [speech, Some(idle)] });
        let overdue = self.track.waiting().len().saturating_sub(shared.options.lookahead);
        self.track.release(overdue, Ahead::Unknown, &shared.options, &mut shared.events);
        self.advance(Clock::Idle, idle, shared);
        Ok(())
    }

    /// Withdraws the words that `word` replaces, and gives its number, unless it is nothing new.
    fn make_room(&mut self, word: &Word, shared: &mut Shared) -> Result<Option<u64>, Error> {
        let next = self.recent.back().map_or(0, |&(last, _)| last + 1);
        let index = word.index.unwrap_or(next);
        let emitted = self.recent.len() - self.track.waiting().len();
        let earlier = self.recent.partition_point(|&(number, _)| number < index);
        if earlier >= emitted {
            self.track.withdraw(self.recent.len() - earlier);
            self.recent.truncate(earlier);
            return Ok(Some(index));
        }
        // Some recognisers number each utterance from 0, which only the times can tell from a revision.
        if index == 0 && word.began().zip(self.spoke_until).is_some_and(|(now, end)| now >= end) {
            self.flush(shared);
            self.recent.clear();
            return Ok(Some(index));
        }
        match &self.recent[earlier] {
            (number, text) if (*number, text) == (index, &word.text) => Ok(None),
            _ => Err(Error::TooLate { index, text: word.text.clone() }),
        }
    }

    /// Changes the system when the speaker changes language.
    fn follow_language(&mut self, word: &Word, shared: &mut Shared) {
        let is_japanese = |word: &Word| word.text.contains(|c| Lang::Ja.has_character(c));
        let lang = if is_japanese(word) { Lang::Ja } else { Lang::En };
        if shared.options.lang.is_some() || lang == self.track.system.lang() {
            return;
        }
        let unfinished = self.track.unfinished().iter().rev().map(|heard| &heard.word);
        let latin: Vec<&Word> = unfinished.take_while(|word| !is_japanese(word)).collect();
        let texts: Vec<&str> = latin.iter().chain([&word]).map(|word| word.text.as_str()).collect();
        let changes = match lang {
            Lang::Ja => Lang::detect(&texts.join(" ")) != Some(Lang::En),
            Lang::En => latin.len() >= LONGEST_LOAN,
        };
        let Some(system) = shared.system(lang).filter(|_| changes) else { return };
        let carried = if latin.len() <= LONGEST_LOAN { latin.len() } else { 0 };
        let carried = self.track.withdraw(carried.min(self.track.waiting().len()));
        self.flush(shared);
        self.track = Track::new(system);
        carried.into_iter().for_each(|heard| self.track.push(heard));
    }

    /// When something is next due by `clock`, and how many words are released then; none for a flush.
    pub fn deadline(&self, clock: Clock, options: &Options) -> Option<(f64, Option<usize>)> {
        let stamp = |heard: &Heard| heard.stamps[clock as usize];
        let end = stamp(self.track.last()?)? + options.max_delay_s.max(SHORTEST_FINAL_SILENCE_S);
        let mut waiting = self.track.waiting().iter().zip(1..);
        let first = waiting.find_map(|(heard, count)| Some((stamp(heard)?, count)));
        Some(match first.map(|(stamp, count)| (stamp + options.max_delay_s, count)) {
            Some((due, count)) if due < end => (due, Some(count)),
            _ => (end, None),
        })
    }

    /// Emits all that is due by `now`.
    pub fn advance(&mut self, clock: Clock, now: f64, shared: &mut Shared) {
        while let Some((due, count)) = self.deadline(clock, &shared.options).filter(|d| d.0 <= now)
        {
            let last = self.track.last().and_then(|last| last.stamps[clock as usize]);
            let silence = Ahead::Silence(due - last.unwrap_or(due));
            match count {
                Some(count) => {
                    self.track.release(count, silence, &shared.options, &mut shared.events)
                }
                None => self.flush(shared),
            }
        }
    }
}
