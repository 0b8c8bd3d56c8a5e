//! Recordings and cut lists.

use std::io::sink;

use yodomi_audio::{Channel, Metadata, Recording, Selection, Shape, WavWriter};
use yodomi_cut::list::{self, Format};
use yodomi_cut::{Joins, Source};

use crate::Outcome;
use crate::scratch::{Scratch, fixture, sections};

/// A few bytes can truly hold hours of silence, so decoding stops here.
const MOST_SAMPLES: usize = 1 << 17;

pub fn recording(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    let path = scratch.write("recording", input);
    let mut metadata = Metadata::read(&path);
    metadata.retime(|frame| frame / 2);
    let mut recording = Recording::open(&path)?;
    let (sample_rate, channels) = (recording.sample_rate(), recording.channels());
    let shape = Shape { sample_rate, channels, coding: recording.coding(), frames: 0 };
    let _ = WavWriter::new(sink(), shape, &metadata);

    let (mut stream, mut samples) = (recording.stream(&Selection::default())?, 0);
    while let Some(chunk) = stream.next_chunk()? {
        assert!(chunk.iter().all(|sample| sample.is_finite()));
        samples += chunk.len() * channels;
        if samples > MOST_SAMPLES {
            return Ok(());
        }
    }
    let duration = recording.duration()?;
    let seconds = Some(duration / 2.0..duration.min(duration / 2.0 + 0.01));
    recording.read(&Selection { channel: Channel::Index(0), seconds, sample_rate: None })?;
    recording.read_exactly()?.take_before((samples / channels) as u64)?;
    Ok(())
}

fn chunk(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [name, &(body.len() as u32).to_le_bytes(), body].concat()
}

fn format(tag: u16, channels: u16, bits: u16, more: &[u8]) -> Vec<u8> {
    let fields = [tag, channels, 8_000, 0, 0, 0, channels * bits / 8, bits].map(u16::to_le_bytes);
    chunk(b"fmt ", &[fields.as_flattened(), more].concat())
}

fn wav(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

pub fn wav_seeds() -> Vec<Vec<u8>> {
    let data = || chunk(b"data", &[1; 48]);
    let extensible = b"\x16\0\x18\0\x03\0\0\0\x01\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";
    let cue =
        chunk(b"cue ", &[&[1, 0, 0, 0, 1, 0, 0, 0, 9, 0, 0, 0][..], b"data", &[0; 12]].concat());
    let list = chunk(b"LIST", &[b"INFO", &chunk(b"INAM", b"a\0")[..]].concat());
    let mut rf64 = wav(&[chunk(b"ds64", &[0; 28]), format(1, 1, 8, &[]), data()]);
    rf64[..4].copy_from_slice(b"RF64");
    vec![
        wav(&[format(1, 1, 16, &[]), cue, list, chunk(b"bext", &[0; 602]), data()]),
        wav(&[format(3, 2, 32, &[]), data()]),
        wav(&[format(7, 1, 8, &[]), data()]),
        wav(&[format(0xfffe, 2, 24, extensible), data()]),
        rf64,
    ]
}

pub fn sphere_seeds() -> Vec<Vec<u8>> {
    let sphere = |fields: &str, data: &[u8]| {
        let header = format!("NIST_1A\n 160\nsample_rate -i 8000\n{fields}\nend_head\n");
        [format!("{header:160}").as_bytes(), data].concat()
    };
    vec![
        sphere("sample_count -i 4\nsample_n_bytes -i 2\nsample_byte_format -s2 10", &[1; 8]),
        sphere("channel_count -i 2\nsample_coding -s4 ulaw", &[1; 8]),
        sphere("sample_coding -s26 pcm,embedded-shorten-v2.00", &shorten(5)),
        sphere("sample_coding -s27 ulaw,embedded-shorten-v2.00", &shorten(8)),
    ]
}

/// One channel in blocks of four samples, with each kind of predictor.
fn shorten(sample_type: usize) -> Vec<u8> {
    let rice = |value: usize, low: usize| {
        format!("{}{:b}", "0".repeat(value >> low), (1 << low) | (value % (1 << low)))
    };
    let mut bits = [sample_type, 1, 4, 2, 4, 0].map(|n| rice(3, 2) + &rice(n, 3)).concat();
    for command in [0, 1, 2, 3, 7] {
        let coefficients = if command == 7 { rice(1, 2) + &rice(40, 6) } else { String::new() };
        bits += &(rice(command, 2) + &rice(2, 3) + &coefficients + &rice(5, 3).repeat(4));
    }
    bits += &(rice(8, 2) + &rice(4, 2));
    let byte =
        |bits: &[u8]| bits.iter().fold(0, |byte, bit| byte << 1 | bit & 1) << (8 - bits.len());
    b"ajkg\x02".iter().copied().chain(bits.as_bytes().chunks(8).map(byte)).collect()
}

pub fn container_seeds() -> Vec<Vec<u8>> {
    let read = |extension| fixture(&format!("audio/tests/data/chirp.{extension}"));
    ["flac", "mp3", "m4a", "ogg", "opus", "webm"].map(read).into()
}

/// A list, and perhaps a frame rate.
pub fn cut_list(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    let sound = wav(&[format(1, 1, 8, &[]), chunk(b"data", &[0; 16_000])]);
    let mut source = Source::open(&scratch.write("sound.wav", sound))?;
    let mut sections = sections(input);
    let path = scratch.write("list", sections.next().unwrap_or_default());
    let rate = sections.next().and_then(|rate| String::from_utf8_lossy(rate).trim().parse().ok());
    let cuts = list::read(&path, &mut source, rate)?;
    for format in [Format::Audacity, Format::Csv, Format::Edl] {
        list::write(&cuts, format, &source, rate, false);
    }
    Ok(source.write_wav(&cuts, &Joins::default(), sink())?)
}
