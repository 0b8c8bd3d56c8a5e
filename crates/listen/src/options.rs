//! Choosing the pretrained models.

use std::path::PathBuf;
use std::str::FromStr;

use yodomi_ops::Precision;

/// The sizes of Whisper that can be fetched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WhisperSize {
    /// 290 MB.
    #[default]
    Base,
    /// 970 MB. It writes better transcripts, above all of Japanese, and is three times as slow.
    Small,
}

impl FromStr for WhisperSize {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "base" => Ok(Self::Base),
            "small" => Ok(Self::Small),
            _ => Err(format!("unknown size of Whisper \"{name}\"; the sizes are base and small")),
        }
    }
}

/// Which pretrained models listen, and how.
#[derive(Clone, Debug)]
pub struct ListenOptions {
    /// A folder that holds them, each in a subfolder of its name. Without one they are
    /// downloaded to the user's cache, once.
    pub folder: Option<PathBuf>,
    /// Which Whisper.
    pub whisper: WhisperSize,
    /// The number type of their products.
    pub precision: Precision,
}

impl Default for ListenOptions {
    fn default() -> Self {
        Self { folder: None, whisper: WhisperSize::default(), precision: Precision::Int8 }
    }
}
