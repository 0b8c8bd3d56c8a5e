//! Why a recording cannot be listened to.

/// Why a recording cannot be listened to.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A pretrained model cannot be fetched or loaded.
    #[error(transparent)]
    Model(#[from] yodomi_pretrained::Error),
    /// The recording cannot be read.
    #[error(transparent)]
    Audio(#[from] yodomi_audio::Error),
    /// Its features cannot be computed.
    #[error(transparent)]
    Features(#[from] yodomi_features::Error),
    /// Too few of the transcript's words are spoken in the recording.
    #[error(
        "the transcript does not match {recording}, and seems to belong to another recording: \
         only {:.0}% of it can be heard there", 100.0 * share
    )]
    OtherRecording {
        /// Its name.
        recording: String,
        /// How much of the transcript was heard, from 0 to 1.
        share: f32,
    },
    /// Neither recogniser hears a word.
    #[error(
        "no speech can be made out in {recording}: it is silent or too noisy, \
         or the transcript belongs to another recording"
    )]
    NoSpeech {
        /// Its name.
        recording: String,
    },
    /// The transcript is in neither English nor Japanese.
    #[error("only English and Japanese transcripts can be aligned; --lang overrides the language")]
    WrittenLanguage,
    /// The speech is in neither.
    #[error(
        "{recording} is not in English or Japanese, but seems to be in \"{code}\"; --lang overrides the language"
    )]
    SpokenLanguage {
        /// Its name.
        recording: String,
        /// Whisper's name for the language.
        code: String,
    },
}
