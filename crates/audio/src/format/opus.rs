//! Opus packets, which Symphonia extracts but cannot decode.

use ropus::{Channels, DecodeMode};

use crate::Cause;

pub(super) const SAMPLE_RATE: u32 = 48_000;
/// 120 ms, the longest packet.
const MAX_PACKET_FRAMES: usize = 5_760;

pub(super) struct Opus {
    decoder: ropus::Decoder,
    decoded: Vec<f32>,
    pub channels: usize,
    /// The encoder's delay, in frames.
    pub pre_skip: u64,
}

impl Opus {
    /// `head` is the identification header (RFC 7845, section 5.1).
    pub fn new(head: &[u8]) -> Result<Self, Cause> {
        let Some(&[version, channels, skip_0, skip_1, _, _, _, _, gain_0, gain_1, mapping]) =
            head.strip_prefix(b"OpusHead").and_then(|fields| fields.first_chunk())
        else {
            return Err(Cause::damaged("it has no Opus header"));
        };
        let is_one_stream = mapping == 0 || head.get(19) == Some(&1);
        let layout = match channels {
            1 if is_one_stream => Channels::Mono,
            2 if is_one_stream => Channels::Stereo,
            _ => return Err(Cause::Unsupported("cannot decode multistream Opus".into())),
        };
        // MP4 stores the same header as version 0, big-endian.
        let number = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let mut decoder = ropus::Decoder::new(SAMPLE_RATE, layout)
            .map_err(|error| Cause::damaged(error.to_string()))?;
        decoder
            .set_gain((number([gain_0, gain_1]) as i16).into())
            .map_err(|error| Cause::damaged(error.to_string()))?;
        Ok(Self {
            decoder,
            decoded: Vec::new(),
            channels: channels.into(),
            pre_skip: number([skip_0, skip_1]).into(),
        })
    }

    /// Replaces `samples` with the packet's, or returns false if it is damaged.
    pub fn decode(&mut self, packet: &[u8], samples: &mut Vec<f64>) -> bool {
        self.decoded.resize(MAX_PACKET_FRAMES * self.channels, 0.0);
        let frames = match packet {
            [] => Ok(0),
            _ => self.decoder.decode_float(packet, &mut self.decoded, DecodeMode::Normal),
        };
        let len = frames.as_ref().map_or(0, |frames| frames * self.channels);
        samples.clear();
        samples.extend(self.decoded[..len].iter().map(|&sample| f64::from(sample)));
        frames.is_ok()
    }
}
