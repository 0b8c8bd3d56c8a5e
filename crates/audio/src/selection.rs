//! Which part of a recording to read.

use std::ops::Range;
use std::str::FromStr;

/// One signal out of a recording. The default is all of it, mixed down, at its own rate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// The channel to take.
    pub channel: Channel,
    /// The segment to take. An infinite end means the end of the recording.
    pub seconds: Option<Range<f64>>,
    /// The rate to resample to, in Hz.
    pub sample_rate: Option<u32>,
}

/// How several channels become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Channel {
    /// The mean of all channels.
    #[default]
    Mix,
    /// One channel, counted from 0.
    Index(usize),
}

impl Channel {
    /// Appends this channel of `interleaved`, which is `[frame][channels]`, to `mono`.
    pub(crate) fn extract(self, interleaved: &[f32], channels: usize, mono: &mut Vec<f32>) {
        let frames = interleaved.chunks_exact(channels);
        match self {
            _ if channels == 1 => mono.extend_from_slice(interleaved),
            Self::Index(index) => mono.extend(frames.map(|frame| frame[index])),
            Self::Mix => {
                mono.extend(frames.map(|frame| frame.iter().sum::<f32>() / channels as f32));
            }
        }
    }
}

impl FromStr for Channel {
    type Err = String;

    /// Accepts `mix`, a number from 0, or the `A` and `B` of telephone corpora.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "mix" => Ok(Self::Mix),
            "a" | "left" => Ok(Self::Index(0)),
            "b" | "right" => Ok(Self::Index(1)),
            number => number.parse().map(Self::Index).map_err(|_| {
                format!("{text:?} is not a channel: give a number from 0, A, B or mix")
            }),
        }
    }
}
