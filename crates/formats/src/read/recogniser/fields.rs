//! What the keys of recognisers' JSON mean. A new recogniser needs only its names here.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// What a key can mean. One key can have several roles: `word` is a string, or a list of words.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Spoken text.
    Text,
    /// Spoken text that is a single word.
    Word,
    /// Spoken text only in a word, a timed or attributed object, or a known list.
    VagueText,
    /// Text that is no copy of any other, and goes on from none.
    Draft,
    /// A list of words or their pieces.
    Words,
    /// A list of single characters.
    Letters,
    /// A list of phrases, however short they are.
    Phrases,
    /// A list of phrases that are the utterances, even beside a list of words.
    Segments,
    /// A list of phrases or of words.
    Parts,
    /// A list of hypotheses, the best first.
    Alternatives,
    /// A list with an item for each channel.
    Channels,
    /// A list of turns, each of which gives a speaker's `name`.
    Turns,
    /// A list whose items may point to words, by number or by time.
    References,
    /// An object around the transcript.
    Wrapper,
    /// A key that only a recogniser writes beside a line's `text`.
    Sign,
    Speaker,
    Channel,
    Recording,
    Id,
    Start,
    End,
    Duration,
    /// A time that is moved when the recording is cut, but not read.
    Moment,
    /// A start and an end, as a list or an object.
    Span,
    /// A time only inside a span.
    InSpan,
    /// A time only beside a duration.
    WithDuration,
    /// A time only if it is written with its unit. NeMo counts frames under these names.
    WithUnit,
    Milliseconds,
    /// Ten millionths of a second.
    Ticks,
    /// The number of words in its object.
    Count,
    /// Numbers that describe its object's text, and cannot be worked out anew.
    Stale,
    /// The place of a word among all.
    Index,
    /// Settings, and text about the speech.
    Ignored,
}

/// The names of each role. Of two in one object, the earlier is read. Case and underscores do not count.
const NAMES: &[(Role, &str)] = &[
    (
        Role::Text,
        "punctuated_word displayText display pred_text text transcript transcription sentence \
         segment utterance word token itn maskedITN lexical char partial",
    ),
    (Role::Word, "punctuated_word word token char"),
    (Role::VagueText, "content value name"),
    (Role::Draft, "partial"),
    (
        Role::Words,
        "words word word_segments displayWords tokens items elements result partial_result",
    ),
    (Role::Letters, "characters chars"),
    (
        Role::Phrases,
        "segments segment sentences paragraphs utterances monologues transcripts audio_segments \
         phrases combinedPhrases recognizedPhrases combinedRecognizedPhrases",
    ),
    (Role::Segments, "segments"),
    (Role::Parts, "chunks transcription results"),
    (Role::Alternatives, "alternatives nBest"),
    (Role::Channels, "channels"),
    (Role::Turns, "speakers"),
    (Role::References, "items"),
    (Role::Wrapper, "response metadata channel_labels"),
    (Role::Sign, "audio_filepath pred_text partial seek avg_logprob timestamps"),
    (Role::Speaker, "speaker speaker_label speaker_id speakerTag speaker_name"),
    (Role::Channel, "channel channel_label channelTag"),
    (Role::Recording, "audio_filepath"),
    (Role::Id, "id"),
    (
        Role::Start,
        "start start_time ts begin start_ms startOffset offsetInTicks offsetMilliseconds offset time from",
    ),
    (Role::End, "end end_time end_ts end_ms endOffset to"),
    (Role::Duration, "durationInTicks durationMilliseconds duration_ms duration"),
    (Role::Moment, "resultEndTime resultEndOffset"),
    (Role::Span, "timestamp offsets timestamps"),
    (Role::InSpan, "from to"),
    (Role::WithDuration, "offset time"),
    (Role::WithUnit, "startOffset endOffset"),
    (
        Role::Milliseconds,
        "start_ms end_ms duration_ms offsetMilliseconds durationMilliseconds offsets",
    ),
    (Role::Ticks, "offsetInTicks durationInTicks"),
    (Role::Count, "num_words word_count"),
    (Role::Stale, "tokens token_ids wer cer ins_rate del_rate sub_rate"),
    (Role::Index, "start_word end_word"),
    (
        Role::Ignored,
        "params config job transcription_config prompt custom_spelling summary summaries chapters \
         entities search auto_highlights_result translation translations translated_texts \
         written_form spoken_form",
    ),
];

/// What one key means.
#[derive(Clone, Copy, Default)]
pub(crate) struct Field {
    roles: u64,
    /// Its first place in the table.
    pub rank: u8,
}

static FIELDS: LazyLock<FxHashMap<Vec<u8>, Field>> = LazyLock::new(|| {
    let mut fields = FxHashMap::default();
    for &(role, names) in NAMES {
        for name in names.split_whitespace() {
            let new = Field { roles: 0, rank: fields.len() as u8 };
            fields.entry(letters(name).collect()).or_insert(new).roles |= 1 << role as u8;
        }
    }
    fields
});

fn letters(key: &str) -> impl Iterator<Item = u8> {
    key.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
}

impl Field {
    pub fn named(key: &str) -> Self {
        const LONGEST: usize = 32;
        let mut name = [0; LONGEST];
        let length = name.iter_mut().zip(letters(key)).map(|(place, byte)| *place = byte).count();
        FIELDS.get(&name[..length]).copied().unwrap_or_default()
    }

    pub fn is(self, role: Role) -> bool {
        self.roles & 1 << role as u8 != 0
    }

    pub fn is_any(self, roles: &[Role]) -> bool {
        roles.iter().any(|&role| self.is(role))
    }

    pub fn is_known(self) -> bool {
        self.roles != 0
    }
}
