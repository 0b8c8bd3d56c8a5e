//! Band-limited resampling without delay.

use std::f64::consts::PI;

const LANES: usize = 16;

/// A sinc filter under a Hann window.
#[derive(Clone, Copy, Debug)]
pub struct LowPass {
    /// Where the response has fallen to a half.
    pub cutoff_hz: f64,
    /// Zero crossings of the sinc on each side; more make the edge steeper.
    pub zeros: u32,
}

impl LowPass {
    /// A filter that keeps what both rates can hold.
    pub fn between(rate: u32, other_rate: u32) -> Self {
        Self { cutoff_hz: 0.97 * f64::from(rate.min(other_rate)) / 2.0, zeros: 32 }
    }

    fn half_width_seconds(self) -> f64 {
        f64::from(self.zeros) / (2.0 * self.cutoff_hz)
    }

    /// The weight of a sample that lies `seconds` from the output, in a signal sampled at `rate`.
    pub fn weight(self, seconds: f64, rate: u32) -> f32 {
        let position = seconds / self.half_width_seconds();
        if position.abs() >= 1.0 {
            return 0.0;
        }
        let window = 0.5 * (1.0 + (PI * position).cos());
        let angle = 2.0 * PI * self.cutoff_hz * seconds;
        let sinc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
        (2.0 * self.cutoff_hz * sinc * window / f64::from(rate)) as f32
    }
}

/// A polyphase resampler. Output `n` is the filtered signal at time `n / to_rate`, however the
/// input is divided into chunks.
pub struct Resampler {
    /// The pattern of sample times repeats after this many inputs and `offsets.len()` outputs.
    period_inputs: usize,
    /// Per phase: its first input, counted from the start of the period in the padded input.
    offsets: Vec<usize>,
    /// `[phase][taps]`
    weights: Vec<f32>,
    taps: usize,
    /// Padded input from the start of the current period.
    input: Vec<f32>,
    phase: usize,
    received: u64,
    produced: u64,
}

impl Resampler {
    /// Prepares to convert between two rates.
    ///
    /// # Panics
    /// If a rate is zero.
    pub fn new(from_rate: u32, to_rate: u32, filter: LowPass) -> Self {
        let common = greatest_common_divisor(from_rate, to_rate);
        let (period_inputs, phases) = ((from_rate / common) as usize, (to_rate / common) as usize);
        // `reach` inputs up to an output's time, and as many after it, cover the filter.
        let reach = (filter.half_width_seconds() * f64::from(from_rate)).ceil() as usize;
        let taps = (2 * reach).next_multiple_of(LANES);
        let offsets: Vec<_> = (0..phases).map(|phase| phase * period_inputs / phases).collect();
        let mut weights = Vec::with_capacity(phases * taps);
        for (phase, &offset) in offsets.iter().enumerate() {
            let output_time = phase as f64 / f64::from(to_rate);
            weights.extend((offset..offset + taps).map(|padded| {
                let input_time = (padded as f64 - (reach - 1) as f64) / f64::from(from_rate);
                filter.weight(input_time - output_time, from_rate)
            }));
        }
        let input = vec![0.0; reach - 1];
        Self { period_inputs, offsets, weights, taps, input, phase: 0, received: 0, produced: 0 }
    }

    /// The number of outputs that a whole signal of `inputs` samples gives.
    pub fn output_len(&self, inputs: u64) -> u64 {
        (inputs * self.offsets.len() as u64).div_ceil(self.period_inputs as u64)
    }

    /// The inputs in a period, each phase's first input from the start of the period, and the
    /// weights, `[phase][taps]`: what another implementation needs. Ask before any input is pushed.
    pub fn filters(&self) -> (usize, Vec<isize>, &[f32]) {
        let padding = self.input.len() as isize;
        let firsts = self.offsets.iter().map(|&offset| offset as isize - padding).collect();
        (self.period_inputs, firsts, &self.weights)
    }

    /// Takes more input, and appends the outputs that it completes.
    pub fn push(&mut self, samples: &[f32], output: &mut Vec<f32>) {
        self.input.extend_from_slice(samples);
        self.received += samples.len() as u64;
        self.convolve(output);
    }

    /// Appends the last outputs, taking the signal to be silent after its end.
    pub fn finish(&mut self, output: &mut Vec<f32>) {
        self.input.resize(self.input.len() + self.taps, 0.0);
        self.convolve(output);
    }

    fn convolve(&mut self, output: &mut Vec<f32>) {
        let due = self.output_len(self.received) - self.produced;
        let (before, mut period_start, mut phase) = (output.len(), 0, self.phase);
        vectorised(
            #[inline(always)]
            || {
                for _ in 0..due {
                    let first = period_start + self.offsets[phase];
                    let Some(window) = self.input.get(first..first + self.taps) else { break };
                    output.push(dot(window, &self.weights[phase * self.taps..][..self.taps]));
                    phase += 1;
                    if phase == self.offsets.len() {
                        (phase, period_start) = (0, period_start + self.period_inputs);
                    }
                }
            },
        );
        self.phase = phase;
        self.produced += (output.len() - before) as u64;
        self.input.drain(..period_start.min(self.input.len()));
    }
}

/// Runs `body` compiled for the best instruction set. The closure and whatever it calls must be
/// `#[inline(always)]`, or they are compiled for the baseline.
#[doc(hidden)]
#[inline(always)]
pub fn vectorised<T>(body: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(body)
}

/// Sums in a fixed order, so that every instruction set gives the same bits.
#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (left, right) in left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum()
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(hz: f64, rate: u32, len: usize) -> Vec<f32> {
        (0..len).map(|n| (2.0 * PI * hz * n as f64 / f64::from(rate)).sin() as f32).collect()
    }

    fn resample(input: &[f32], from: u32, to: u32, chunk: usize) -> Vec<f32> {
        let mut resampler = Resampler::new(from, to, LowPass::between(from, to));
        let mut output = Vec::new();
        input.chunks(chunk).for_each(|chunk| resampler.push(chunk, &mut output));
        resampler.finish(&mut output);
        output
    }

    #[test]
    fn a_tone_keeps_its_phase_and_length_in_any_chunks() {
        for (from, to) in [(44_100, 16_000), (8_000, 16_000), (48_000, 8_000), (16_000, 22_050)] {
            let input = tone(1_000.0, from, from as usize / 10);
            let output = resample(&input, from, to, usize::MAX);
            assert_eq!(output.len(), to as usize / 10);
            let expected = tone(1_000.0, to, output.len());
            for n in 100..output.len() - 100 {
                assert!((output[n] - expected[n]).abs() < 1e-3, "{from} to {to}, sample {n}");
            }
            assert_eq!(resample(&input, from, to, 7), output);
        }
    }

    #[test]
    fn a_tone_above_the_new_band_is_removed() {
        let output = resample(&tone(4_400.0, 16_000, 1_600), 16_000, 8_000, 500);
        assert!(output[100..700].iter().all(|sample| sample.abs() < 1e-3));
    }
}
