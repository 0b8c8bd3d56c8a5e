//! Files that other programs wrote, from the directory that `YODOMI_SHARED` names.

use std::path::{Path, PathBuf};

use yodomi_audio::{Channel, Recording, Selection};

fn formats() -> Option<PathBuf> {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let formats = std::env::var_os("YODOMI_SHARED").map_or(default, PathBuf::from).join("formats");
    if !formats.is_dir() {
        eprintln!("skipped: YODOMI_SHARED does not name the test material");
    }
    formats.is_dir().then_some(formats)
}

fn read(path: &Path, channel: Channel, sample_rate: Option<u32>) -> Vec<f32> {
    Recording::open(path).unwrap().read(&Selection { channel, seconds: None, sample_rate }).unwrap()
}

#[test]
fn every_recording_reads() {
    let Some(formats) = formats() else { return };
    let mut count = 0;
    for directory in ["wav", "sphere", "compressed", "generated"] {
        for entry in formats.join(directory).read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension != "lab") {
                let mut recording = Recording::open(&path).unwrap();
                let selection = Selection::default();
                let chunk =
                    recording.stream(&selection).unwrap().next_chunk().unwrap().map(<[_]>::len);
                assert!(chunk > Some(0), "{}", path.display());
                count += 1;
            }
        }
    }
    assert!(count > 40);
}

#[test]
fn lossless_twins_are_equal() {
    let Some(formats) = formats() else { return };
    for (file, twin) in [
        ("sphere/123_1pcle_shn.sph", "sphere/expected/123_1pcle.wav"),
        ("sphere/123_2pcbe_shn.sph", "sphere/expected/123_2pcbe.wav"),
        ("sphere/123_1ulaw_shn.sph", "sphere/expected/123_1ulaw.wav"),
        ("sphere/123_2ulaw_shn.sph", "sphere/expected/123_2ulaw.wav"),
        ("sphere/123_2alaw.sph", "sphere/expected/123_2alaw.wav"),
        ("generated/streamed-sox.wav", "compressed/mfa_uhum.flac"),
        ("generated/streamed-ffmpeg.wav", "compressed/mfa_uhum.flac"),
        ("wav/test-44100Hz-le-1ch-4bytes-rf64.wav", "wav/test-44100Hz-le-1ch-4bytes.wav"),
        ("wav/test-44100Hz-2ch-32bit-float-be.wav", "wav/test-44100Hz-2ch-32bit-float-le.wav"),
    ] {
        for channel in [Channel::Index(0), Channel::Mix] {
            let [ours, theirs] = [file, twin].map(|name| read(&formats.join(name), channel, None));
            assert_eq!(ours.len(), theirs.len(), "{file}");
            // The two float files differ in their last bit.
            assert!(ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 1e-7), "{file}");
        }
    }
}

#[test]
fn lossy_copies_line_up_with_their_source() {
    let Some(formats) = formats() else { return };
    let source = read(&formats.join("compressed/mfa_uhum.flac"), Channel::Mix, None);
    for name in ["speech-aac.m4a", "speech-opus.webm", "speech-vorbis.ogg"] {
        let copy = read(&formats.join("generated").join(name), Channel::Mix, Some(16_000));
        let correlation = |lag: &usize| {
            let sum: f32 = source[2..].iter().zip(&copy[*lag..]).map(|(a, b)| a * b).sum();
            (sum * 1e4) as i64
        };
        assert_eq!((0..5).max_by_key(correlation), Some(2), "{name}");
    }
}

#[test]
fn samples_at_the_low_end_of_four_bytes() {
    let Some(formats) = formats() else { return };
    let path = formats.join("wav/waveformatextensible-24bit-4byte-48kHz-stereo.wav");
    let expected = [-96.0, 8_388_607.0].map(|sample: f32| sample / 8_388_608.0);
    assert_eq!(read(&path, Channel::Index(0), None), expected);
}

#[test]
fn seeking_in_flac_is_exact() {
    let Some(formats) = formats() else { return };
    let path = formats.join("compressed/mfa_uhum.flac");
    let whole = read(&path, Channel::Mix, None);
    let mut recording = Recording::open(path).unwrap();
    for start in (0..40).map(|index| index * 50_021 % (whole.len() - 800)) {
        let seconds = Some(start as f64 / 16e3..(start + 800) as f64 / 16e3);
        let samples = recording.read(&Selection { seconds, ..Selection::default() }).unwrap();
        assert!(samples == whole[start..start + 800], "from sample {start}");
    }
}
