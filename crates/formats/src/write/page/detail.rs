//! The sound that a page plays and draws.

use base64::prelude::{BASE64_STANDARD, Engine};

/// A recording, and what the model heard in it.
#[derive(Clone, Debug, Default)]
pub struct PageAudio {
    /// A file that browsers play, such as WAV, MP3 or FLAC. They find its format from its bytes.
    pub file: Vec<u8>,
    /// A picture of the recording, with a column every 10 ms: 40 mel bins from the lowest,
    /// then the pitch, which is zero where there is no voice.
    pub picture: Vec<[u8; 41]>,
    /// Each token's attention.
    pub attention: Vec<TokenAttention>,
}

/// Where the model looked for one token.
#[derive(Clone, Debug, PartialEq)]
pub struct TokenAttention {
    /// The ID of its utterance.
    pub utterance: String,
    /// Its text.
    pub text: String,
    /// When the first weight begins, in seconds.
    pub start: f64,
    /// A weight for every 10 ms; the strongest is 255.
    pub weights: Vec<u8>,
}

impl PageAudio {
    /// The player, the canvas, and the data that the page's script draws on it.
    pub(super) fn elements(&self) -> String {
        let attention: Vec<_> = (self.attention.iter())
            .map(|token| {
                (&token.utterance, &token.text, token.start, BASE64_STANDARD.encode(&token.weights))
            })
            .collect();
        let data = serde_json::json!({ "picture": BASE64_STANDARD.encode(self.picture.as_flattened()), "attention": attention });
        format!(
            "<audio controls src=\"data:audio/wav;base64,{}\"></audio>\n\
             <div id=\"detail\" hidden><canvas></canvas></div>\n\
             <script id=\"heard\" type=\"application/json\">{}</script>",
            BASE64_STANDARD.encode(&self.file),
            // No transcript can close the script element.
            data.to_string().replace('<', "\\u003c"),
        )
    }
}
