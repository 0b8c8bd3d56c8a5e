use yodomi_features::{
    CmvnStats, Extractor, FrameStream, Frames, Kind, Recording, Selection, compute, from_samples,
};

use crate::{assert_close, data, first_matrix};

/// The most that a pitch feature moves when rounding tips the path to a neighbouring lag.
const ONE_LAG_STEP: f32 = 0.016;
const KINDS: [Kind; 3] = [Kind::Fbank, Kind::Pitch, Kind::Full];

fn samples() -> Vec<f32> {
    Recording::open(data("8000.wav")).unwrap().read(&Selection::default()).unwrap()
}

#[test]
fn each_kind_equals_kaldi() {
    for rate in [8_000, 16_000] {
        let kaldi = first_matrix(data(&format!("{rate}.ark")));
        let mut recording = Recording::open(data(&format!("{rate}.wav"))).unwrap();
        for (kind, columns) in KINDS.into_iter().zip([0..40, 120..123, 0..123]) {
            let ours = compute(&mut recording, &Selection::default(), kind).unwrap();
            assert_close(&ours, &kaldi.slice(0..kaldi.len(), columns), ONE_LAG_STEP);
            let mel = 0..kind.columns() / 40 * 40;
            assert_close(&ours.slice(0..68, mel.clone()), &kaldi.slice(0..68, mel), 0.002);
        }
    }
}

#[test]
fn chunked_equals_whole() {
    // Long enough for the pitch tracker to decide frames before the end.
    let samples = samples().repeat(5);
    let whole = from_samples(&samples, 8_000, Kind::Full).unwrap();
    for chunk_len in [1, 79, 3_001] {
        let mut meter = Kind::Full.level_meter(8_000).unwrap();
        samples.chunks(chunk_len).for_each(|chunk| meter.push(chunk));
        let mut extractor = Extractor::new(Kind::Full, 8_000, meter.finish()).unwrap();
        let mut frames = Frames::new(123);
        samples.chunks(chunk_len).for_each(|chunk| extractor.push(chunk, &mut frames));
        assert!(frames.len() > 100, "frames must leave before the input ends");
        extractor.finish(&mut frames);
        assert!(frames == whole, "chunks of {chunk_len}");
    }
}

#[test]
fn a_stream_gives_the_frames_that_it_announces() {
    let mut recording = Recording::open(data("16000.wav")).unwrap();
    for rate in [4_000, 11_025, 22_050, 44_100] {
        for end in [0.0, 0.0249, 0.025, 0.0349, 0.2] {
            let selection = Selection {
                seconds: Some(0.0..end),
                sample_rate: Some(rate),
                ..Default::default()
            };
            let samples = recording.read(&selection).unwrap();
            for kind in KINDS {
                let stream = FrameStream::new(&mut recording, &selection, kind).unwrap();
                let announced = stream.frame_count();
                let frames = stream.collect().unwrap();
                assert_eq!(frames.len(), announced, "{kind:?} of {end} s at {rate} Hz");
                assert!(frames == from_samples(&samples, rate, kind).unwrap());
            }
        }
    }
}

#[test]
fn pitch_keeps_step_with_the_filterbank_at_22050_hz() {
    let hour = 22_050 * 3_600;
    assert_eq!(Kind::Full.frame_count(hour, 22_050), Kind::Fbank.frame_count(hour, 22_050));
}

#[test]
fn silence_normalises_to_zero() {
    let mut frames = from_samples(&[0.0; 4_000], 8_000, Kind::Full).unwrap();
    CmvnStats::of(&frames).normalise(&mut frames);
    assert_close(&frames, &Frames::from_vec(vec![0.0; 48 * 123], 123), 1e-3);
}

#[test]
fn wild_samples_give_finite_features() {
    let samples = [f32::NAN, f32::INFINITY, -1e30, 1e-40, 0.0, f32::MAX, 0.3].repeat(300);
    let frames = from_samples(&samples, 8_000, Kind::Full).unwrap();
    assert!(!frames.is_empty() && frames.as_slice().iter().all(|value| value.is_finite()));
    assert!(from_samples(&samples, 0, Kind::Full).is_err());
}
