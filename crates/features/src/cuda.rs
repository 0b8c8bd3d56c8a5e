//! Features on a GPU, for many signals at once. The GPU must be open, and its failures unwind,
//! as `yodomi_kernels` describes.

use std::borrow::BorrowMut;
use std::collections::BTreeMap;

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

/// [`FrameStream::new`] for each selection of one recording. Each is held in memory whole.
pub fn streams<'a>(
    recording: &'a mut Recording,
    selections: &'a [Selection],
    kind: Kind,
) -> impl Iterator<Item = Result<FrameStream, Error>> + 'a {
    let selections = selections.iter().map(|selection| ((), selection.clone())).collect();
    batched([(recording, selections)], kind).map(|((), frames)| frames)
}

/// [`FrameStream::new`] for each selection of each recording, in order and with its key. Batches
/// span recordings, of which one is open at a time, and change no bit of a selection's frames.
pub fn batched<R: BorrowMut<Recording>, K>(
    recordings: impl IntoIterator<Item = (R, Vec<(K, Selection)>)>,
    kind: Kind,
) -> impl Iterator<Item = (K, Result<FrameStream, Error>)> {
    let mut recordings =
        recordings.into_iter().map(|(recording, selections)| (recording, selections.into_iter()));
    let mut current = recordings.next();
    let next_batch = move || {
        let (mut decoded, mut outcomes) = (Decoded::default(), Vec::new());
        while decoded.samples() < BATCH_SAMPLES
            && let Some((recording, selections)) = &mut current
        {
            match selections.next() {
                Some((key, selection)) => {
                    outcomes.push((key, decoded.append(recording.borrow_mut(), &selection, kind)));
                }
                None => current = recordings.next(),
            }
        }
        let mut frames = decoded.compute(kind);
        let stream = move |(key, outcome): (K, Result<u32, Error>)| (key, outcome.map(&mut frames));
        (!outcomes.is_empty()).then(|| outcomes.into_iter().map(stream))
    };
    std::iter::from_fn(next_batch).flatten()
}

/// For each sample rate, signals one after another, and their lengths.
#[derive(Default)]
struct Decoded(BTreeMap<u32, (Vec<f32>, Vec<usize>)>);

impl Decoded {
    fn samples(&self) -> usize {
        self.0.values().map(|(samples, _)| samples.len()).sum()
    }

    /// Adds a selection, and returns its sample rate.
    fn append(
        &mut self,
        recording: &mut Recording,
        selection: &Selection,
        kind: Kind,
    ) -> Result<u32, Error> {
        let mut audio = recording.stream(selection)?;
        check(kind, audio.sample_rate())?;
        let (samples, lengths) = self.0.entry(audio.sample_rate()).or_default();
        let start = samples.len();
        while let Some(chunk) = audio.next_chunk().inspect_err(|_| samples.truncate(start))? {
            samples.extend_from_slice(chunk);
        }
        lengths.push(samples.len() - start);
        Ok(audio.sample_rate())
    }

    /// A function that gives the frames of the next signal of a rate.
    fn compute(self, kind: Kind) -> impl FnMut(u32) -> FrameStream {
        let compute = |(rate, (samples, lengths)): (u32, (Vec<f32>, Vec<usize>))| {
            let frames = from_batch(&samples, &lengths, rate, kind).expect("`append` checks rates");
            (rate, (frames, lengths.into_iter(), 0))
        };
        let mut by_rate: BTreeMap<_, _> = self.0.into_iter().map(compute).collect();
        move |rate| {
            let (frames, lengths, end) = by_rate.get_mut(&rate).expect("`append` gave this rate");
            let (start, length) = (*end, lengths.next().unwrap_or_default());
            *end += kind.frame_count(length as u64, rate) * kind.columns();
            let own = Frames::from_vec(frames.as_slice()[start..*end].to_vec(), kind.columns());
            FrameStream::finished(own, rate)
        }
    }
}
