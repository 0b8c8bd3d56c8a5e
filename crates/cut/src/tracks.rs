//! Hearing all the audio tracks of a file at once.

use std::io::BufWriter;

use yodomi_audio::{Cause, Coding, Metadata, Recording, Shape, Sink, WavWriter};

use crate::Error;
use crate::ffmpeg::Media;

/// The recognisers hear no more, and it keeps the temporary file small.
const SAMPLE_RATE: u32 = 16_000;
const BLOCK_FRAMES: u64 = 1 << 12;

/// One recording with the channels of every track, those of the main track first and as long as it.
pub(crate) fn merge(media: &Media, name: &str) -> Result<Recording, Error> {
    let decoded = media.tracks().into_iter().map(|track| media.decode(track, Some(SAMPLE_RATE)));
    let mut tracks = decoded.collect::<Result<Vec<_>, _>>()?;
    let (frames, channels) = (tracks[0].frames()?, tracks.iter().map(Recording::channels).sum());
    let mut readers = Vec::new();
    for track in &mut tracks {
        readers.push((track.channels(), track.frames()?, track.read_exactly()?));
    }

    let temporary =
        |cause| yodomi_audio::Error { name: name.into(), cause: Cause::Temporary(cause) };
    let file = tempfile::tempfile().map_err(temporary)?;
    let shape = Shape { sample_rate: SAMPLE_RATE, channels, coding: Coding::Float32, frames };
    let mut writer =
        WavWriter::new(BufWriter::new(&file), shape, &Metadata::default()).map_err(temporary)?;
    for start in (0..frames).step_by(BLOCK_FRAMES as usize) {
        let end = frames.min(start + BLOCK_FRAMES);
        // A track that has ended leaves silence.
        let (mut block, mut first) = (vec![0.0; (end - start) as usize * channels], 0);
        for (width, length, reader) in &mut readers {
            let samples = reader.take_before(end.min(*length))?;
            for (frame, own) in block.chunks_mut(channels).zip(samples.chunks(*width)) {
                frame[first..][..*width].copy_from_slice(own);
            }
            first += *width;
        }
        writer.write(&block).map_err(temporary)?;
    }
    writer.finish().map_err(temporary)?;
    Ok(Recording::from_file(name, file)?)
}
