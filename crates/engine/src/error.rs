//! What can go wrong in labelling.

/// Why a model could not be loaded, or a transcript labelled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A model is unreadable.
    #[error("{name}: {cause}")]
    Model {
        /// Its name or path.
        name: String,
        /// What is wrong with it.
        cause: yodomi_model::Error,
    },
    /// An utterance and the audio do not fit each other.
    #[error("utterance {id}: {cause}")]
    Utterance {
        /// Its ID, which in plain text is the line number.
        id: String,
        /// What is wrong.
        cause: String,
    },
    /// A recording or a data directory cannot be used.
    #[error("{name}: {cause}")]
    Audio {
        /// Its path.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A transcript cannot be read or written.
    #[error(transparent)]
    Transcript(#[from] yodomi_formats::Error),
    /// Audio or features cannot be read.
    #[cfg(feature = "audio")]
    #[error(transparent)]
    Features(#[from] yodomi_features::Error),
    /// A recording cannot be cut.
    #[cfg(feature = "audio")]
    #[error(transparent)]
    Cut(#[from] yodomi_cut::Error),
    /// The pretrained recognisers cannot be had, or cannot make sense of a recording.
    #[cfg(feature = "listen")]
    #[error(transparent)]
    Listen(#[from] yodomi_listen::Error),
    /// They are needed, and were not asked for.
    #[error("this needs the pretrained speech encoder, which --listen adds")]
    NotListening,
    /// The features of a long recording did not fit on the disk.
    #[error("cannot use a temporary file in {}, which TMPDIR can change", std::env::temp_dir().display())]
    Temporary(#[from] std::io::Error),
}
