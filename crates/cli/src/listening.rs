//! The options that choose the pretrained recognisers.

use std::path::PathBuf;

use yodomi_engine::{ListenOptions, Precision, WhisperSize};

/// Which recognisers listen.
#[derive(clap::Args)]
pub struct ListenArguments {
    /// Read the recognisers from DIR/wav2vec2-base-960h and DIR/whisper-SIZE, and download nothing
    /// [default: YODOMI_CACHE, or the Hugging Face cache]
    #[arg(long, value_name = "DIR")]
    listen_models: Option<PathBuf>,

    /// The size of Whisper: base (290 MB), or small (970 MB), which transcribes better and slower
    #[arg(long, value_name = "SIZE", default_value = "base")]
    whisper: WhisperSize,
}

impl ListenArguments {
    /// The same choices, for the library.
    pub fn options(&self, precision: Precision) -> ListenOptions {
        ListenOptions { folder: self.listen_models.clone(), whisper: self.whisper, precision }
    }
}
