//! What Yodomi finds.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Interval;

/// The kinds of disfluency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A filled pause: um, uh, えーと.
    Filler,
    /// A word that was broken off.
    Fragment,
    /// Words that the speaker replaces or abandons.
    Reparandum,
    /// Words that announce a repair: I mean, sorry.
    EditingTerm,
    /// A discourse marker: you know, like, well.
    Marker,
    /// A listener's response: uh-huh, はい.
    Backchannel,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 6] = [
        Kind::Filler,
        Kind::Fragment,
        Kind::Reparandum,
        Kind::EditingTerm,
        Kind::Marker,
        Kind::Backchannel,
    ];

    /// Whether its words are no part of the message. Markers and backchannels can be.
    pub fn is_noise(self) -> bool {
        !matches!(self, Kind::Marker | Kind::Backchannel)
    }

    /// Its name in files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Filler => "filler",
            Kind::Fragment => "fragment",
            Kind::Reparandum => "reparandum",
            Kind::EditingTerm => "editing-term",
            Kind::Marker => "marker",
            Kind::Backchannel => "backchannel",
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

impl std::str::FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name.trim())).ok_or_else(
            || {
                format!(
                    "unknown kind \"{name}\"; the kinds are {}",
                    Kind::ALL.map(Kind::name).join(", ")
                )
            },
        )
    }
}

/// How a repair relates to its reparandum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RepairType {
    /// The same words again.
    Repetition,
    /// Other words in their place.
    Correction,
    /// Nothing in their place.
    Restart,
}

/// Why a model's finding is not safe to remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// Its probability is below the default threshold.
    Doubt,
    /// A negation would be lost.
    Negation,
    /// A number would be lost.
    Number,
    /// A letter of a spelling would be lost.
    Spelling,
    /// A name would be lost.
    Name,
    /// A link or a part of a path would be lost.
    Link,
    /// It is inside code.
    Code,
    /// It may be a whole word.
    Word,
    /// The words on either side of it could not follow each other.
    Grammar,
    /// It holds the end of a finished sentence.
    Sentence,
}

/// How the text should read where a run of disfluencies was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seam {
    /// The punctuation between the words on either side.
    pub mark: SeamMark,
    /// Whether the word on the right begins with a capital.
    pub capital: bool,
}

/// The punctuation of a [`Seam`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SeamMark {
    /// The sentence runs on.
    None,
    /// A comma.
    Comma,
    /// The sentence ends.
    Stop,
}

/// A span of an utterance that is not part of what the speaker meant to say.
#[derive(Clone, Debug, PartialEq)]
pub struct Disfluency {
    /// What it is.
    pub kind: Kind,
    /// Where it stands in the utterance's text.
    pub bytes: Range<usize>,
    /// For a reparandum, how it is repaired.
    pub repair_type: Option<RepairType>,
    /// For a reparandum, where its repair stands in the same text.
    pub repair: Option<Range<usize>>,
    /// When it was said, if known.
    pub time: Option<Interval>,
    /// A model's probability; `None` for a person's annotation.
    pub p: Option<f32>,
    /// Why it must stay, if it must.
    pub keep: Option<Keep>,
    /// On the first of a run of findings, what a model expects in their place.
    pub seam: Option<Seam>,
}

impl Disfluency {
    /// A span of one kind, with nothing else known.
    pub fn new(kind: Kind, bytes: Range<usize>) -> Self {
        Self {
            kind,
            bytes,
            repair_type: None,
            repair: None,
            time: None,
            p: None,
            keep: None,
            seam: None,
        }
    }

    /// The key to sort by: the start, then the longer first, then a reparandum before what it holds.
    pub fn order(&self) -> (usize, Reverse<usize>, bool, Kind) {
        (self.bytes.start, Reverse(self.bytes.end), self.kind != Kind::Reparandum, self.kind)
    }
}

/// One entry of an n-best list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Alternative {
    /// Its edits: the reparanda, or the fragments for a model that ranks those.
    pub disfluencies: Vec<Disfluency>,
    /// The natural logarithm of its uncalibrated probability.
    pub log_p: f32,
}
