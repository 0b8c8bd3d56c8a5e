//! The sound that a page plays and draws.

use std::fmt::{self, Formatter};

use base64::display::Base64Display;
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
    /// Writes the player, the canvas, and the data that the page's script draws on it.
    pub(super) fn write_elements(&self, out: &mut Formatter) -> fmt::Result {
        let attention: Vec<_> = (self.attention.iter())
            .map(|token| {
                (&token.utterance, &token.text, token.start, BASE64_STANDARD.encode(&token.weights))
            })
            .collect();
        write!(
            out,
            "<audio controls src=\"data:audio/wav;base64,{}\"></audio>\n\
             <div id=\"detail\" hidden><canvas></canvas></div>\n\
             <script id=\"heard\" type=\"application/json\">\
             {{\"attention\":{},\"picture\":\"{}\"}}</script>",
            Base64Display::new(&self.file, &BASE64_STANDARD),
            // No transcript can close the script element.
            serde_json::json!(attention).to_string().replace('<', "\\u003c"),
            Base64Display::new(self.picture.as_flattened(), &BASE64_STANDARD),
        )
    }
}
