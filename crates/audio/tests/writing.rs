//! What is written reads back the same.

use std::fs::File;
use std::io::{Cursor, Write};

use yodomi_audio::{Coding, FlacWriter, Metadata, Recording, Shape, Sink, WavWriter};

fn shape(coding: Coding, channels: usize, frames: usize) -> Shape {
    Shape { sample_rate: 22_050, channels, coding, frames: frames as u64 }
}

fn wav(shape: Shape, samples: &[f64], metadata: &Metadata) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = WavWriter::new(&mut bytes, shape, metadata).unwrap();
    writer.write(samples).unwrap();
    writer.finish().unwrap();
    bytes
}

fn flac(shape: Shape, samples: &[f64], metadata: &Metadata) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = FlacWriter::new(&mut bytes, shape, metadata).unwrap();
    writer.write(samples).unwrap();
    writer.finish().unwrap();
    bytes.into_inner()
}

fn read(bytes: &[u8]) -> (Coding, usize, Vec<f64>) {
    let mut recording = Recording::from_reader("test", bytes).unwrap();
    let frames = recording.frames().unwrap();
    let samples = recording.read_exactly().unwrap().take_before(frames).unwrap();
    (recording.coding(), recording.channels(), samples)
}

fn metadata_of(bytes: &[u8]) -> Metadata {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    Metadata::read(file.path())
}

/// Noise that uses every one of `bits`, after the two extremes.
fn noise(bits: u32, len: usize) -> Vec<f64> {
    let random = (1..).map(|n: i32| n.wrapping_mul(n).wrapping_mul(0x3779_b97f));
    let integers = [i32::MIN, i32::MAX].into_iter().chain(random).take(len);
    integers.map(|n| f64::from(n >> (32 - bits)) / f64::from(1_u32 << (bits - 1))).collect()
}

#[test]
fn every_depth_survives_in_both_formats() {
    for (bits, channels) in [(8, 1), (12, 2), (16, 2), (20, 1), (24, 3), (32, 2)] {
        let (coding, samples) = (Coding::Integer { bits }, noise(bits, 4_501 * channels));
        let (shape, none) = (shape(coding, channels, 4_501), &Metadata::default());
        assert!(
            read(&flac(shape, &samples, none)) == (coding, channels, samples.clone()),
            "{bits}"
        );
        let filled = Coding::Integer { bits: bits.next_multiple_of(8) };
        assert!(read(&wav(shape, &samples, none)) == (filled, channels, samples), "{bits}");
    }
}

#[test]
fn a_last_flac_block_of_a_few_samples_is_intact() {
    for (len, pitch, size) in
        (1..=32).flat_map(|len| (1..20).map(move |pitch| (len, pitch, 30 << (pitch % 10))))
    {
        let wave =
            |at: usize| ((0.11 * (pitch * at) as f64).sin() * f64::from(size)).round() / 32_768.0;
        let samples: Vec<f64> = (7..7 + len).map(wave).collect();
        let bytes =
            flac(shape(Coding::Integer { bits: 16 }, 1, len), &samples, &Metadata::default());
        assert_eq!(read(&bytes).2, samples, "{len} samples");
    }
}

#[test]
fn floats_keep_their_precision_and_their_overs() {
    for (coding, sample) in [(Coding::Float32, f64::from(1.1_f32)), (Coding::Float64, 1.1)] {
        let bytes = wav(shape(coding, 1, 1), &[sample], &Metadata::default());
        assert_eq!(read(&bytes), (coding, 1, vec![sample]));
        assert!(shape(coding, 1, 1).flac_bits().is_err());
    }
}

#[test]
fn every_g711_code_is_written_as_it_was_read() {
    for coding in [Coding::MuLaw, Coding::ALaw] {
        let (shape, none) = (shape(coding, 1, 256), &Metadata::default());
        let mut bytes = wav(shape, &[0.0; 256], none);
        bytes.splice(bytes.len() - 256.., 0..=255);
        assert_eq!(wav(shape, &read(&bytes).2, none), bytes);
    }
}

#[test]
fn a_file_past_four_gigabytes_declares_its_length() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let shape = Shape { frames: 3 << 29, ..shape(Coding::Integer { bits: 16 }, 2, 0) };
    let writer = WavWriter::new(File::create(&file).unwrap(), shape, &Metadata::default()).unwrap();
    assert!(writer.finish().is_err());
    let header = std::fs::read(&file).unwrap();
    let number = |at: usize| u64::from_le_bytes(*header[at..].first_chunk().unwrap());
    assert_eq!([&header[..4], &header[12..16]], [b"RF64", b"ds64"]);
    assert_eq!([20, 28, 36].map(number), [header.len() as u64 - 8 + (3 << 31), 3 << 31, 3 << 29]);
}

#[test]
fn tags_pass_between_formats_and_markers_move() {
    let chunk =
        |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let numbers =
        |numbers: &[u32]| numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>();
    let markers = |frame: u32, length: u32| {
        let region = [b"adtl", &chunk(b"ltxt", &numbers(&[7, length]))[..]].concat();
        [chunk(b"cue ", &numbers(&[1, 7, frame, 0, 0, 0, frame])), chunk(b"LIST", &region)].concat()
    };
    let title = chunk(b"LIST", &[b"INFO", &chunk(b"INAM", "Café\0".as_bytes())[..]].concat());
    let holds = |bytes: &[u8], part: &[u8]| bytes.windows(part.len()).any(|window| window == part);

    let (shape, samples) = (shape(Coding::Integer { bits: 16 }, 1, 100), noise(16, 100));
    let original =
        [wav(shape, &samples, &Metadata::default()), title.clone(), markers(40, 20)].concat();
    let mut metadata = metadata_of(&original);
    metadata.retime(|frame| frame / 2);
    let copy = wav(shape, &samples, &metadata);
    assert!(holds(&copy, &title) && holds(&copy, &markers(20, 10)));
    assert_eq!(read(&copy).2, samples);

    let compressed = flac(shape, &samples, &metadata);
    assert!(holds(&compressed, "TITLE=Café".as_bytes()));
    assert!(holds(&wav(shape, &samples, &metadata_of(&compressed)), &title));
}
