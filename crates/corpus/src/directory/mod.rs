//! Kaldi data directories. `docs/data.md` describes their files.

mod edit;
mod listing;
mod lookup;
mod read;
mod segments;
mod soft;
mod source;
mod table;
mod validate;
mod word_times;
mod write;

use std::collections::BTreeMap;

pub use edit::Bundle;
pub use listing::Listing;
pub use read::Reader;
use rustc_hash::FxHashMap;
pub use soft::SoftLabel;
pub use source::AudioSource;
use yodomi_transcript::{Kind, Utterance};

/// The contents of a data directory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataDir {
    /// In the order of `text`, except that each speaker's are in spoken order within a recording.
    /// Token times are seconds in the recording. An utterance with audio but no time is the
    /// whole recording.
    pub utterances: Vec<Utterance>,
    /// Whether disfluencies are annotated, so that an unmarked word is known to be fluent.
    pub annotated: bool,
    /// The recordings that have audio, by [`Utterance::recording`].
    pub audio: BTreeMap<String, Audio>,
    /// By utterance ID: one part-of-speech tag for each token, with spaces between.
    pub pos: FxHashMap<String, String>,
    /// By utterance ID: the token index of a fragment, and the word that it would have been.
    pub intended: FxHashMap<String, Vec<(usize, String)>>,
    /// By utterance ID: the indices of the conjunctions that begin a sentence unit.
    pub conjunctions: FxHashMap<String, Vec<usize>>,
    /// By utterance ID: a teacher's probabilities. Those that an entry leaves out are zero.
    pub soft: FxHashMap<String, Vec<SoftLabel>>,
}

/// Where a recording's sound is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Audio {
    /// The entry of `wav.scp`.
    pub source: AudioSource,
    /// The channel from 0, if one is named. Audio with a single channel has been split already.
    pub channel: Option<usize>,
}

impl DataDir {
    /// The audio that an utterance's times refer to, if there is any.
    pub fn audio_of(&self, utterance: &Utterance) -> Option<&Audio> {
        self.audio.get(utterance.recording.as_ref()?)
    }

    /// The part-of-speech tag of each token, if the utterance has them.
    pub fn pos_of(&self, utterance: &Utterance) -> Option<Vec<&str>> {
        Some(self.pos.get(&utterance.id)?.split_whitespace().collect())
    }

    /// Its size and what it holds, in one line.
    pub fn summary(&self) -> String {
        let total = |count: &dyn Fn(&Utterance) -> usize| -> usize {
            self.utterances.iter().map(count).sum()
        };
        let mut summary = format!(
            "{} utterances ({} with audio, {} with word times), {} tokens",
            self.utterances.len(),
            total(&|u| self.audio_of(u).is_some().into()),
            total(&|u| u.tokens.iter().any(|token| token.time.is_some()).into()),
            total(&|u| u.tokens.len()),
        );
        for kind in Kind::ALL {
            let spans = total(&|u| u.disfluencies.iter().filter(|d| d.kind == kind).count());
            if spans > 0 {
                summary += &format!(", {kind} {spans}");
            }
        }
        summary
    }

    /// Adds another directory's contents, whose IDs must be new.
    pub(crate) fn append(&mut self, other: Self) {
        self.utterances.extend(other.utterances);
        self.audio.extend(other.audio);
        self.pos.extend(other.pos);
        self.intended.extend(other.intended);
        self.conjunctions.extend(other.conjunctions);
        self.soft.extend(other.soft);
    }
}

#[cfg(test)]
mod tests;
