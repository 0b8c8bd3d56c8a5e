//! What TextGrid and ELAN files share: tiers of timed labels, some of which are speech.

use std::collections::{HashMap, HashSet};

use yodomi_transcript::{Interval, Lang, Words};

use super::words::{Word, push_grouped};
use super::{is_among, none_named};
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Excerpt, Likeness, Mirror, Reading};
use crate::limits;

static WORDS: Words = Words::new("word words ort 単語");
static SPEECH: Words = Words::new(
    "utterance utterances phrase phrases sentence sentences text default transcript transcription speech",
);
static OTHER: Words = Words::new(
    "phone phones phoneme phonemes phon mau kan syllable syllables tone tones pos gloss translation \
     note notes comment comments gesture gestures marker disfluencies",
);

#[derive(Default)]
pub(crate) struct Tier<'a> {
    pub name: String,
    pub participant: Option<String>,
    pub parent: Option<String>,
    pub labels: Vec<(Option<Interval>, &'a str)>,
}

/// What a tier holds, going by its name.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Words,
    Speech,
    Other,
}

/// Reads the `chosen` tiers. By default these are the independent tiers of words,
/// and those of speech that no tier of words says again.
pub(crate) fn read(
    source: &str,
    tiers: &[Tier],
    chosen: &[String],
    escape: Escape,
) -> Result<Reading, Fault> {
    let names = || tiers.iter().map(|tier| tier.name.as_str());
    let is_missing = |name: &&String| !names().any(|n| is_among(n, std::slice::from_ref(name)));
    if let Some(missing) = chosen.iter().find(is_missing) {
        return Err(none_named("tier", missing, names()));
    }
    let has_words = tiers.iter().any(|tier| tier.parent.is_none() && tier.role() == Role::Words);
    let role = if has_words { Role::Words } else { Role::Speech };
    let (spoken, others): (Vec<_>, Vec<_>) = tiers.iter().partition(|tier| match chosen {
        [] => tier.parent.is_none() && tier.role() == role,
        _ => is_among(&tier.name, chosen),
    });
    if spoken.is_empty() && !tiers.is_empty() {
        let names = names().collect::<Vec<_>>().join(", ");
        return Err(Fault::new(format!(
            "no tier seems to hold words; choose with --tier from: {names}"
        )));
    }
    let (mut reading, mut copies) = (Reading::default(), Copies::new(&spoken, &others));
    for tier in &spoken {
        let first = reading.utterances.len();
        tier.push_utterances(&mut reading, source, escape);
        let speaker = tier.speaker().or((spoken.len() > 1).then_some(&tier.name)).map(limits::name);
        for utterance in &mut reading.utterances[first..] {
            utterance.speaker = speaker.map(Into::into);
        }
        for copy in copies.of(tier) {
            copy.push_mirror(&mut reading, first, source, escape);
        }
    }
    Ok(reading)
}

/// The tiers that are not read, and may say a spoken one's words again.
struct Copies<'t, 'a> {
    /// By the spoken tier or speaker that they name, if any; each with its comparisons so far.
    by_owner: HashMap<Option<&'t str>, Vec<(&'t Tier<'a>, usize)>>,
}

impl<'t, 'a> Copies<'t, 'a> {
    /// How many tiers one is compared with. Comparing all pairs would take quadratic time.
    const MOST_COMPARED: usize = 32;

    fn new(spoken: &[&'t Tier<'a>], others: &[&'t Tier<'a>]) -> Self {
        let owners: HashSet<_> = spoken.iter().flat_map(|tier| tier.names()).collect();
        let mut by_owner: HashMap<_, Vec<_>> = HashMap::new();
        for &other in others.iter().rev().filter(|other| other.role() != Role::Other) {
            let mut named = other.parent.as_deref().into_iter().chain(other.speaker());
            // Among a few speakers, names are not trusted.
            let owner =
                named.find(|name| spoken.len() > Self::MOST_COMPARED && owners.contains(name));
            by_owner.entry(owner).or_default().push((other, 0));
        }
        Self { by_owner }
    }

    fn of(&mut self, spoken: &'t Tier<'a>) -> Vec<&'t Tier<'a>> {
        let mut found = Vec::new();
        for owner in spoken.names().map(Some).chain([None]) {
            let Some(waiting) = self.by_owner.get_mut(&owner) else { continue };
            for (tier, compared) in waiting.iter_mut().rev().take(Self::MOST_COMPARED) {
                found.push(*tier);
                *compared += 1;
            }
            while waiting.pop_if(|(_, compared)| *compared >= Self::MOST_COMPARED).is_some() {}
        }
        found
    }
}

impl<'a> Tier<'a> {
    fn role(&self) -> Role {
        let has = |listed: &Words| {
            self.name.split(|c: char| !c.is_alphabetic()).any(|part| listed.contains(part))
        };
        match (has(&OTHER), has(&WORDS)) {
            (true, _) => Role::Other,
            (false, true) => Role::Words,
            (false, false) => Role::Speech,
        }
    }

    /// The Montreal Forced Aligner writes `Ana - words`; people name a tier after its speaker.
    pub fn speaker(&self) -> Option<&str> {
        let is_person = self.role() == Role::Speech && !SPEECH.contains(&self.name);
        let by_name = self.name.rsplit_once(" - ").map(|(speaker, _)| speaker);
        self.participant.as_deref().or(by_name).or(is_person.then_some(&self.name))
    }

    /// What other tiers can know it by.
    fn names(&self) -> impl Iterator<Item = &str> {
        self.speaker()
            .filter(|speaker| *speaker != self.name)
            .into_iter()
            .chain([self.name.as_str()])
    }

    fn words(&self) -> impl Iterator<Item = Word<'a>> {
        let word = |&(time, raw)| Word { raw, time, ..Word::default() };
        self.labels.iter().map(word).filter(|word| !word.is_silence())
    }

    fn push_utterances(&self, reading: &mut Reading, source: &str, escape: Escape) {
        let words: Vec<_> = self.words().collect();
        let is_phrase = |word: &&Word| {
            let japanese = word.raw.chars().filter(|&c| Lang::Ja.has_character(c)).count();
            word.raw.trim().contains(char::is_whitespace) || japanese > 6
        };
        let phrases = words.iter().filter(is_phrase).count();
        if phrases * 10 < words.len() {
            return push_grouped(reading, source, &words, escape);
        }
        for phrase in words {
            reading.push(Excerpt::of(source, phrase.raw, escape)).time = phrase.time;
        }
    }

    /// This tier may say again what the utterances from `first` on say during its labels.
    fn push_mirror(&self, reading: &mut Reading, first: usize, source: &str, escape: Escape) {
        let mut excerpt = Excerpt::default();
        self.words().for_each(|word| excerpt.push_word(source, word.raw, escape, None));
        let times: Vec<_> = self.words().filter_map(|word| word.time).collect();
        let is_during = |&index: &usize| {
            let own = reading.layout.pieces[index].iter().filter_map(|piece| piece.time);
            own.chain(reading.utterances[index].time).reduce(Interval::union).is_none_or(|time| {
                let next = times.get(times.partition_point(|label| label.end <= time.start));
                next.is_some_and(|label| label.start < time.end)
            })
        };
        let utterances = (first..reading.utterances.len()).filter(is_during).collect();
        reading.layout.mirrors.push(Mirror { excerpt, utterances, likeness: Likeness::Unknown });
    }
}
