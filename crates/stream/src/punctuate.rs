//! Giving a whole transcript the sentences that a stream of its words would have.

use std::ops::Range;

use rustc_hash::FxHashMap;
use yodomi_clean::{Fate, Plan};
use yodomi_transcript::{Lang, Utterance};

use crate::lines::{Layout, plain_words};
use crate::sentence::{Change, Edit, follow};
use crate::{Event, Session, Word};

/// Where a word stands: its utterance's index, and its bytes.
type Place = (usize, Range<usize>);

impl Session {
    /// For each utterance, the plan that cleans, punctuates and capitalises it. A sentence can run
    /// on into its speaker's next utterance. What a person has marked goes without being read.
    pub fn punctuate(mut self, utterances: &[Utterance]) -> Vec<Plan> {
        let mut marked = utterances.to_vec();
        let removed = self.shared.options.clean.remove.clone();
        for utterance in &mut marked {
            utterance
                .disfluencies
                .retain(|found| found.p.is_none() && removed.contains(&found.kind));
        }
        let mut speakers: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, Utterance { recording, speaker, .. }) in utterances.iter().enumerate() {
            speakers.entry((recording, speaker)).or_default().push(index);
        }
        let mut reading = Reading {
            session: &mut self,
            utterances: &marked,
            places: Vec::new(),
            edits: vec![Vec::new(); utterances.len()],
        };
        speakers.values().for_each(|indices| reading.read_speaker(indices));
        marked.iter().zip(reading.edits).map(|(text, edits)| follow(text, &edits)).collect()
    }
}

struct Reading<'a> {
    session: &'a mut Session,
    utterances: &'a [Utterance],
    /// By word number.
    places: Vec<Place>,
    /// By utterance.
    edits: Vec<Vec<Edit>>,
}

impl Reading<'_> {
    fn read_speaker(&mut self, indices: &[usize]) {
        let mut layout = Layout::default();
        for &index in indices {
            let utterance = &self.utterances[index];
            let systems = &self.session.shared.systems;
            let is_known = systems.iter().any(|system| Some(system.lang()) == utterance.lang);
            let plan = follow(utterance, &[]);
            for bytes in words(utterance).into_iter().filter(|_| is_known) {
                let tokens = utterance.tokens_in(&bytes);
                let mut starts = tokens.clone().map(|token| utterance.tokens[token].bytes.start);
                if starts.all(|at| matches!(plan.fate(at), Fate::Drop | Fate::Space)) {
                    continue;
                }
                let word = Word::new(&utterance.text[bytes.clone()]).at(utterance.time_of(&tokens));
                // A word that is refused for its length stays as it is.
                if self.session.push(Word { starts_line: layout.add_word(), ..word }).is_ok() {
                    self.places.push((index, bytes));
                }
                self.collect();
            }
            if layout.end_line() {
                self.session.flush();
            }
        }
        self.session.flush();
        self.collect();
    }

    fn collect(&mut self) {
        let removed = self.session.shared.options.clean.remove.clone();
        for event in self.session.events() {
            match event {
                Event::Sentence(sentence) => {
                    for (word, Edit { at, change }) in sentence.edits {
                        let (index, bytes) = &self.places[word as usize];
                        self.edits[*index].push(Edit { at: bytes.start + at, change });
                    }
                }
                // Words that leave nothing behind are in no sentence.
                Event::Word(word) => {
                    let Some(kind) = word.kind.filter(|kind| removed.contains(kind)) else {
                        continue;
                    };
                    let (index, bytes) = &self.places[word.index as usize];
                    let utterance = &self.utterances[*index];
                    let tokens = utterance.tokens[utterance.tokens_in(bytes)].iter();
                    let change = Change::RemoveToken(kind);
                    self.edits[*index].extend(tokens.map(|t| Edit { at: t.bytes.start, change }));
                }
                Event::Error { .. } => {}
            }
        }
    }
}

/// The plain words of an utterance. Japanese with times is also divided wherever it pauses.
fn words(utterance: &Utterance) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    for mut bytes in plain_words(&utterance.text) {
        for pair in utterance.tokens[utterance.tokens_in(&bytes)].windows(2) {
            let pauses = pair[0].time.zip(pair[1].time).is_some_and(|(a, b)| a.end < b.start);
            if pauses && utterance.lang == Some(Lang::Ja) {
                words.push(bytes.start..pair[1].bytes.start);
                bytes.start = pair[1].bytes.start;
            }
        }
        words.push(bytes);
    }
    words
}
