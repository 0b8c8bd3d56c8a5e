//! Features on a GPU, for many signals at once. The GPU must be open, and its failures unwind,
//! as `yodomi_kernels` describes.

use yodomi_audio::{Recording, Selection};
use yodomi_kernels::{Argument, Arguments, Array, Buffer, Grid, Module};

use crate::extractor::check;
use crate::filterbank::BINS;
use crate::{Error, FrameStream, Frames, Kind, deltas, filterbank, pitch};

pub(crate) static FILTERBANK: Module = Module::new("filterbank.cu");

/// A batch closes once it has this many samples: half an hour at 16 kHz.
const BATCH_SAMPLES: usize = 1 << 25;

/// Where each signal's samples or frames lie among those of all.
pub(crate) struct Batch {
    pub starts: Buffer,
    pub lengths: Vec<usize>,
}

impl Batch {
    pub fn new(lengths: impl Iterator<Item = usize>) -> Self {
        let lengths: Vec<usize> = lengths.collect();
        let ends = lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        Self { starts: Buffer::ints([0].into_iter().chain(ends)), lengths }
    }

    /// The same signals, counted in another unit.
    pub fn map(&self, length: impl Fn(u64) -> usize) -> Self {
        Self::new(self.lengths.iter().map(|&own| length(own as u64)))
    }

    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    pub fn total(&self) -> usize {
        self.lengths.iter().sum()
    }
}

impl Argument for Batch {
    fn write(&self, out: &mut Arguments) {
        out.record(&[&self.starts, &self.count()]);
    }
}

/// [`from_samples`](crate::from_samples) for signals that lie one after another in `samples`:
/// all their frames, likewise. [`Kind::frame_count`] says how many each has.
///
/// # Errors
/// If the sample rate is out of range.
pub fn from_batch(
    samples: &[f32],
    lengths: &[usize],
    sample_rate: u32,
    kind: Kind,
) -> Result<Frames, Error> {
    check(kind, sample_rate)?;
    let signals = Batch::new(lengths.iter().copied());
    let samples = Array::of(1, signals.total(), samples);
    FILTERBANK.launch("to_kaldi_scale", Grid::each(samples.view().shape()), &[&samples]);
    let rows = signals.map(|length| kind.frame_count(length, sample_rate));
    let out = Array::unset(rows.total(), kind.columns());
    if kind != Kind::Pitch {
        let frames = signals.map(|length| Kind::Fbank.frame_count(length, sample_rate));
        let log_mels = filterbank::cuda::log_mels(&samples, &signals, &frames, sample_rate);
        let orders: [&[f32]; 3] = [&[1.0], &deltas::DELTA, &deltas::DELTA_DELTA];
        for (order, weights) in orders.iter().enumerate().take(kind.columns() / BINS) {
            let out = out.view().columns(order * BINS..(order + 1) * BINS);
            let weights = Array::of(1, weights.len(), weights);
            FILTERBANK.launch(
                "convolve_frames",
                Grid::each(out.shape()),
                &[&out, &rows.starts, &log_mels, &frames.starts, &rows.count(), &weights],
            );
        }
    }
    if kind != Kind::Fbank {
        let out = out.view().columns(kind.columns() - Kind::Pitch.columns()..kind.columns());
        pitch::cuda::write_features(out, &rows, &samples, &signals, kind.pitch_rate(sample_rate));
    }
    Ok(Frames::from_vec(out.buffer().download(), kind.columns()))
}

/// [`FrameStream::new`] for each selection. They must ask for one sample rate, and each is held
/// in memory whole.
pub fn streams<'a>(
    recording: &'a mut Recording,
    selections: &'a [Selection],
    kind: Kind,
) -> impl Iterator<Item = Result<FrameStream, Error>> + 'a {
    let mut selections = selections.iter();
    let next_batch = move || {
        let (mut samples, mut outcomes, mut sample_rate) = (Vec::new(), Vec::new(), 0);
        while samples.len() < BATCH_SAMPLES
            && let Some(selection) = selections.next()
        {
            let start = samples.len();
            let outcome = append(recording, selection, kind, &mut samples)
                .inspect_err(|_| samples.truncate(start));
            outcomes.push(outcome.map(|rate| {
                assert!([0, rate].contains(&sample_rate), "a batch has one sample rate");
                sample_rate = rate;
                samples.len() - start
            }));
        }
        let lengths: Vec<usize> = outcomes.iter().flatten().copied().collect();
        // Reading has checked the rate, so this fails only if nothing was read.
        let frames = from_batch(&samples, &lengths, sample_rate, kind).unwrap_or_default();
        let mut end = 0;
        let mut stream = move |length: usize| {
            let start = end;
            end += kind.frame_count(length as u64, sample_rate);
            FrameStream::finished(frames.slice(start..end, 0..kind.columns()), sample_rate, kind)
        };
        (!outcomes.is_empty())
            .then(|| outcomes.into_iter().map(move |outcome| outcome.map(&mut stream)))
    };
    std::iter::from_fn(next_batch).flatten()
}

/// Decodes a selection, and returns its sample rate.
fn append(
    recording: &mut Recording,
    selection: &Selection,
    kind: Kind,
    samples: &mut Vec<f32>,
) -> Result<u32, Error> {
    let mut audio = recording.stream(selection)?;
    check(kind, audio.sample_rate())?;
    while let Some(chunk) = audio.next_chunk()? {
        samples.extend_from_slice(chunk);
    }
    Ok(audio.sample_rate())
}
