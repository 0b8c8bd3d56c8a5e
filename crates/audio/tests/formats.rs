//! Reading files of our own making; `make_data.sh` made the compressed ones.

use std::f64::consts::TAU;
use std::ops::Range;
use std::path::Path;

use yodomi_audio::{Cause, Channel, Error, Recording, Selection};

const ENCODED: [&str; 6] = ["flac", "mp3", "m4a", "ogg", "opus", "webm"];

fn chirp_file(extension: &str) -> Vec<u8> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    std::fs::read(data.join("chirp").with_extension(extension)).unwrap()
}

fn open(bytes: &[u8]) -> Result<Recording, Error> {
    Recording::from_reader("test", bytes)
}

fn read_all(bytes: &[u8]) -> Result<Vec<f32>, Error> {
    open(bytes)?.read(&Selection::default())
}

fn segment(seconds: Range<f64>) -> Selection {
    Selection { seconds: Some(seconds), ..Selection::default() }
}

/// An 8 kHz WAV file whose data chunk declares `size` bytes.
fn wav(tag: u16, channels: u16, bits: u16, size: u32, data: &[u8]) -> Vec<u8> {
    let format = [tag, channels, 8_000, 0, 0, 0, channels * bits / 8, bits].map(u16::to_le_bytes);
    let start = b"RIFF\xff\xff\xff\xffWAVEodd \x01\0\0\0x\0fmt \x10\0\0\0";
    [start, format.as_flattened(), b"data", &size.to_le_bytes(), data].concat()
}

/// One second whose sample `n` is `n`.
fn ramp(size: u32) -> Vec<u8> {
    wav(1, 1, 16, size, &(0..8_000).flat_map(i16::to_le_bytes).collect::<Vec<_>>())
}

#[test]
fn encoder_delay_does_not_shift_the_audio() {
    for extension in ENCODED {
        let mut recording = open(&chirp_file(extension)).unwrap();
        let rate = f64::from(recording.sample_rate());
        let samples = recording.read(&Selection::default()).unwrap();
        let (mut error, mut power) = (0.0, 0.0);
        for (n, &sample) in samples.iter().enumerate().take(rate as usize) {
            let t = n as f64 / rate;
            let expected = 0.5 * (TAU * (200.0 * t + 400.0 * t * t)).sin();
            error += (f64::from(sample) - expected).powi(2);
            power += expected * expected;
        }
        // A shift of one sample at 16 kHz gives 0.06.
        assert!(error / power < 0.02, "{extension}: {}", error / power);
        // Symphonia does not report the padding at the end of a WebM file.
        let padding = if extension == "webm" { 0.02 } else { 0.0 };
        let duration = recording.duration().unwrap();
        assert!((1.0..=1.0 + padding).contains(&duration), "{extension}: {duration}");
    }
}

#[test]
fn segments_in_any_order_equal_slices_of_the_whole() {
    for file in ENCODED.map(chirp_file).into_iter().chain([ramp(16_000)]) {
        let whole = read_all(&file).unwrap();
        let mut recording = open(&file).unwrap();
        let rate = f64::from(recording.sample_rate());
        for seconds in [0.5..0.75, 0.125..0.625, 0.875..1.0, 0.0..0.25, 0.25..0.25] {
            let expected = &whole[(seconds.start * rate) as usize..(seconds.end * rate) as usize];
            assert_eq!(recording.read(&segment(seconds)).unwrap(), expected);
        }
    }
}

#[test]
fn a_cut_off_file_gives_its_beginning_or_an_error() {
    for file in ENCODED.map(chirp_file).into_iter().chain([ramp(16_000)]) {
        let whole = read_all(&file).unwrap();
        for len in [0, 3, 12, 30, 50, 200, file.len() / 2, file.len() - 5] {
            match read_all(&file[..len]) {
                Ok(start) => assert!(!start.is_empty() && whole.starts_with(&start), "{len}"),
                Err(error) => assert!(error.to_string().starts_with("test: ")),
            }
        }
    }
    let flac = chirp_file("flac");
    let duration = open(&flac[..flac.len() / 2]).unwrap().duration().unwrap();
    assert!((0.3..0.7).contains(&duration));
    assert_eq!(open(&ramp(32_000)).unwrap().duration().unwrap(), 1.0);
}

#[test]
fn damage_does_not_shift_what_follows() {
    let mut file = chirp_file("flac");
    let whole = read_all(&file).unwrap();
    let middle = file.len() / 2;
    file[middle..middle + 8].fill(0x55);
    let damaged = read_all(&file).unwrap();
    assert_ne!(damaged, whole);
    assert_eq!(damaged[12_000..], whole[12_000..]);
}

#[test]
fn a_streamed_wav_is_read_to_its_end() {
    for size in [0, 0x7fff_f000, 0xffff_ffff] {
        assert_eq!(read_all(&ramp(size)).unwrap().len(), 8_000);
    }
    assert_eq!(read_all(&ramp(100)).unwrap().len(), 50);
}

#[test]
fn channels_are_chosen_or_mixed() {
    let mut stereo = open(&wav(1, 2, 8, 2, &[192, 96])).unwrap();
    let mut read = |channel| stereo.read(&Selection { channel, ..Selection::default() });
    assert_eq!(read(Channel::Index(0)).unwrap(), [0.5]);
    assert_eq!(read("B".parse().unwrap()).unwrap(), [-0.25]);
    assert_eq!(read(Channel::Mix).unwrap(), [0.125]);
    assert!(matches!(read(Channel::Index(2)).unwrap_err().cause, Cause::NoSuchChannel { .. }));
}

#[test]
fn sphere_codings() {
    let sphere = |fields: &str, data: &[u8]| {
        let header = format!("NIST_1A\n   1024\nsample_rate -i 8000\n{fields}\nend_head\n");
        read_all(&[format!("{header:1024}").as_bytes(), data].concat())
            .map(|samples| samples.iter().map(|x| (x * 32_768.0) as i32).collect::<Vec<_>>())
    };
    assert_eq!(sphere("sample_byte_format -s2 10", &[1, 2]).unwrap(), [258]);
    assert_eq!(sphere("sample_byte_format -s2 01", &[1, 2]).unwrap(), [513]);
    assert_eq!(sphere("sample_coding -s4 ulaw", &[0xff, 0x80, 0x7e]).unwrap(), [0, 32_124, -8]);
    assert_eq!(sphere("sample_coding -s4 alaw", &[0xd5, 0x2a]).unwrap(), [8, -32_256]);
    let exotic = sphere("sample_coding -s20 pcm,embedded-wavpack", &[0; 8]);
    assert!(exotic.unwrap_err().to_string().contains("sph2pipe"));
}

#[test]
fn a_segment_may_overrun_by_half_a_second() {
    let mut recording = open(&ramp(16_000)).unwrap();
    assert_eq!(recording.read(&segment(0.5..1.4)).unwrap().len(), 4_000);
    assert_eq!(recording.read(&segment(0.5..f64::INFINITY)).unwrap().len(), 4_000);
    for seconds in [0.5..1.6, 1.0..1.1, 1e30..1e31] {
        let cause = recording.read(&segment(seconds)).unwrap_err().cause;
        assert!(matches!(cause, Cause::PastEnd { duration: 1.0, .. }), "{cause}");
    }
    for seconds in [-1.0..0.5, 0.5..0.4, f64::NAN..1.0] {
        let cause = recording.read(&segment(seconds)).unwrap_err().cause;
        assert!(matches!(cause, Cause::BadSegment { .. }), "{cause}");
    }
}

#[test]
fn bad_files_get_their_cause() {
    let message = |bytes: &[u8]| read_all(bytes).unwrap_err().to_string();
    assert!(message(b"").contains("no audio"));
    assert!(message(&wav(1, 1, 16, 0, &[])).contains("no audio"));
    assert!(message(&wav(1, 0, 16, 2, &[0, 0])).contains("0 channels"));
    assert!(message(&wav(3, 1, 32, 4, &f32::NAN.to_le_bytes())).contains("not a number"));
    let huge = [f32::MAX; 2].map(f32::to_le_bytes);
    assert!(message(&wav(3, 2, 32, 8, huge.as_flattened())).contains("absurdly large"));
    assert!(message(&ramp(16_000)[..40]).contains("cut off"));
    assert!(message(b"a transcript, given by mistake").contains("ffmpeg"));
}

#[test]
#[cfg(unix)]
fn a_command_gives_audio_or_its_complaint() {
    let mut recording = Recording::from_command("cat tests/data/chirp.flac |").unwrap();
    assert_eq!(recording.duration().unwrap(), 1.0);
    let error = Recording::from_command("echo no such disc >&2; exit 3").err().unwrap();
    assert!(error.to_string().ends_with("(exit status: 3): no such disc"), "{error}");
}
