//! What the CRFs of simple disfluencies and of punctuation tell apart.

use yodomi_transcript::Kind;

use crate::corpus::Truth;

/// The paper's four simple disfluencies, and backchannels, which are labelled but stay in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Simple {
    Fluent,
    FilledPause,
    Marker,
    Conjunction,
    EditingTerm,
    Backchannel,
}

impl Simple {
    /// By label.
    pub const ALL: [Self; 6] = [
        Self::Fluent,
        Self::FilledPause,
        Self::Marker,
        Self::Conjunction,
        Self::EditingTerm,
        Self::Backchannel,
    ];

    pub fn of(truth: &Truth) -> Self {
        let class = Self::ALL
            .into_iter()
            .find(|class| truth.aside.is_some() && class.kind() == truth.aside);
        class.unwrap_or(if truth.is_conjunction { Self::Conjunction } else { Self::Fluent })
    }

    /// Its kind in the output. A conjunction means something, so it has none.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Fluent | Self::Conjunction => None,
            Self::FilledPause => Some(Kind::Filler),
            Self::Marker => Some(Kind::Marker),
            Self::EditingTerm => Some(Kind::EditingTerm),
            Self::Backchannel => Some(Kind::Backchannel),
        }
    }

    pub fn is_disfluency(self) -> bool {
        !matches!(self, Self::Fluent | Self::Backchannel)
    }
}

/// The punctuation after a word. The paper has no question mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    None,
    Comma,
    Stop,
    Question,
}

impl Mark {
    /// By label.
    pub const ALL: [Self; 4] = [Self::None, Self::Comma, Self::Stop, Self::Question];

    /// The mark of a word once the `removed` ones have gone. It takes over their full stop, and
    /// loses a comma that only set them off.
    pub fn of(truths: &[Truth], removed: &[bool], at: usize) -> Self {
        if removed[at] {
            return Self::None;
        }
        let following = removed[at + 1..].iter().take_while(|&&gone| gone).count();
        match truths[at..=at + following].iter().find(|truth| truth.ends_sentence) {
            Some(last) if last.has_question_mark => Self::Question,
            Some(_) => Self::Stop,
            None if truths[at].has_comma && following == 0 => Self::Comma,
            None => Self::None,
        }
    }

    pub fn text(self) -> &'static str {
        ["", ",", ".", "?"][self as usize]
    }
}
