//! What TextGrid and ELAN files share: tiers of timed labels, some of which are speech.

use yodomi_transcript::{Interval, Lang, Words};

use super::words::{Word, push_grouped};
use super::{is_among, none_named};
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Excerpt, Likeness, Mirror, Reading};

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
    let mut reading = Reading::default();
    for tier in &spoken {
        let first = reading.utterances.len();
        tier.push_utterances(&mut reading, source, escape);
        let speaker = tier.speaker().or((spoken.len() > 1).then_some(&tier.name));
        for utterance in &mut reading.utterances[first..] {
            utterance.speaker = speaker.map(Into::into);
        }
        for other in others.iter().filter(|other| other.role() != Role::Other) {
            other.push_mirror(&mut reading, first, source, escape);
        }
    }
    Ok(reading)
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
