//! Shorten, the lossless coding inside many SPHERE files: each block of each channel is a
//! predictor and its Rice-coded residuals.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use super::pcm::mu_law;
use super::{Decoder, Layout};
use crate::{Cause, Coding};

const MAX_BLOCK_LEN: u32 = 1 << 16;
const MAX_ORDER: u32 = 1 << 10;
/// Linear-prediction coefficients have this many fractional bits.
const COEFFICIENT_BITS: u32 = 5;
/// Commands 1 to 3 extrapolate a polynomial; these are their coefficients, latest sample first.
const POLYNOMIALS: [&[i32]; 4] = [&[], &[1], &[2, -1], &[3, -3, 1]];

const QUIT: u32 = 4;
const SET_BLOCK_LEN: u32 = 5;
const SET_SHIFT: u32 = 6;
const LINEAR_PREDICTION: u32 = 7;
const SILENCE: u32 = 8;
const VERBATIM: u32 = 9;

struct Bits {
    reader: BufReader<File>,
    /// Unread bits, at the top.
    buffer: u64,
    len: u32,
}

impl Bits {
    fn take(&mut self, count: u32) -> Result<u32, Cause> {
        if count > 32 {
            return Err(Cause::damaged("a Shorten code is too wide"));
        }
        while self.len < count {
            let mut byte = [0];
            self.reader.read_exact(&mut byte)?;
            self.buffer |= u64::from(byte[0]) << (56 - self.len);
            self.len += 8;
        }
        let value = (self.buffer >> 32) >> (32 - count);
        self.buffer <<= count;
        self.len -= count;
        Ok(value as u32)
    }

    /// A Rice code: the high part in unary, then `low_bits` plain bits.
    fn unsigned(&mut self, low_bits: u32) -> Result<u32, Cause> {
        let mut high = 0u32;
        while self.take(1)? == 0 {
            high = high.wrapping_add(1);
        }
        Ok(self.take(low_bits)? | high.wrapping_shl(low_bits))
    }

    fn signed(&mut self, low_bits: u32) -> Result<i32, Cause> {
        let folded = self.unsigned(low_bits.saturating_add(1))?;
        Ok((folded >> 1) as i32 ^ -((folded & 1) as i32))
    }

    /// A number that is preceded by its own Rice parameter.
    fn setting(&mut self, limit: u32) -> Result<usize, Cause> {
        let low_bits = self.unsigned(2)?;
        match self.unsigned(low_bits)? {
            value if value <= limit => Ok(value as usize),
            value => Err(Cause::damaged(format!("a Shorten setting of {value} exceeds {limit}"))),
        }
    }
}

#[derive(Clone, Copy, Default)]
enum SampleType {
    #[default]
    Signed16,
    /// µ-law codes, numbered in order of amplitude.
    MuLaw { has_negative_zero: bool },
}

#[derive(Clone)]
struct ChannelState {
    /// `history` earlier samples, then the current block.
    samples: Vec<i32>,
    block_means: VecDeque<i64>,
    output: Vec<f32>,
}

/// Everything that starting again resets.
#[derive(Default)]
struct State {
    sample_type: SampleType,
    block_len: usize,
    history: usize,
    shift: u32,
    channels: Vec<ChannelState>,
    finished: bool,
}

pub(super) struct Shorten {
    bits: Bits,
    offset: u64,
    layout: Layout,
    state: State,
}

impl Shorten {
    pub fn new(file: File, offset: u64, layout: Layout) -> Result<Self, Cause> {
        let bits = Bits { reader: BufReader::new(file), buffer: 0, len: 0 };
        let layout = Layout { seekable: false, ..layout };
        let mut shorten = Self { bits, offset, layout, state: State::default() };
        shorten.seek(0)?;
        Ok(shorten)
    }

    fn read_header(&mut self) -> Result<State, Cause> {
        let bits = &mut self.bits;
        if bits.take(32)?.to_be_bytes() != *b"ajkg" {
            return Err(Cause::damaged("no Shorten data follows the header"));
        }
        let (version, sample_type) = (bits.take(8)?, bits.setting(u32::MAX)?);
        let sample_type = match (version, sample_type) {
            (2, 3 | 5) => SampleType::Signed16,
            (2, 0 | 8) => SampleType::MuLaw { has_negative_zero: sample_type == 8 },
            _ => {
                let what = format!("cannot decode type {sample_type} of Shorten {version}");
                return Err(Cause::UnsupportedSphere(what));
            }
        };
        if bits.setting(u32::MAX)? != self.layout.channels {
            return Err(Cause::damaged("its header and its data differ in their channels"));
        }
        let block_len = bits.setting(MAX_BLOCK_LEN)?;
        let history = bits.setting(MAX_ORDER)?.max(3);
        let block_means = vec![0; bits.setting(MAX_ORDER)?].into();
        for _ in 0..bits.setting(u32::MAX)? {
            bits.unsigned(7)?;
        }
        let channel = ChannelState { samples: vec![0; history], block_means, output: Vec::new() };
        let channels = vec![channel; self.layout.channels];
        Ok(State { sample_type, block_len, history, shift: 0, channels, finished: false })
    }

    /// Obeys commands until every channel has a new block; false at the end.
    fn read_blocks(&mut self) -> Result<bool, Cause> {
        let mut channel = 0;
        while channel < self.layout.channels {
            match self.bits.unsigned(2)? {
                QUIT => return Ok(false),
                SET_BLOCK_LEN if channel == 0 => {
                    self.state.block_len = self.bits.setting(MAX_BLOCK_LEN)?;
                }
                SET_SHIFT => self.state.shift = self.bits.unsigned(2)?.min(16),
                VERBATIM => {
                    for _ in 0..self.bits.unsigned(5)? {
                        self.bits.unsigned(8)?;
                    }
                }
                command @ (0..=3 | LINEAR_PREDICTION | SILENCE) => {
                    self.read_block(command, channel)?;
                    channel += 1;
                }
                _ => return Err(Cause::damaged("an unknown Shorten command")),
            }
        }
        Ok(true)
    }

    fn read_block(&mut self, command: u32, channel: usize) -> Result<(), Cause> {
        let State { sample_type, block_len, history, shift, .. } = self.state;
        let ChannelState { samples, block_means, output } = &mut self.state.channels[channel];
        let rounded_mean = |sum: i64, len: usize| (sum + len as i64 / 2) / len.max(1) as i64;
        let mean = (rounded_mean(block_means.iter().sum(), block_means.len()) >> shift) as i32;
        samples.resize(history + block_len, 0);
        if command != SILENCE {
            let residual_bits = self.bits.unsigned(3)?;
            let coefficients = match POLYNOMIALS.get(command as usize) {
                Some(polynomial) => polynomial.to_vec(),
                None => read_coefficients(&mut self.bits, history)?,
            };
            // x[n] = residual + centre + (bias + Σ c[j] (x[n-1-j] - centre)) >> scale
            let (centre, bias, scale) = match command {
                0 => (mean, 0, 0),
                LINEAR_PREDICTION => (mean, 1 << COEFFICIENT_BITS, COEFFICIENT_BITS),
                _ => (0, 0, 0),
            };
            for n in history..samples.len() {
                let earlier = samples[..n].iter().rev().zip(&coefficients);
                let sum = earlier.fold(bias, |sum: i32, (sample, &coefficient)| {
                    sum.wrapping_add(sample.wrapping_sub(centre).wrapping_mul(coefficient))
                });
                let prediction = centre.wrapping_add(sum >> scale);
                samples[n] = self.bits.signed(residual_bits)?.wrapping_add(prediction);
            }
        }
        let block = &samples[history..];
        if block_means.pop_front().is_some() {
            let sum = block.iter().map(|&sample| i64::from(sample)).sum();
            block_means.push_back(rounded_mean(sum, block_len) << shift);
        }
        output.clear();
        output.extend(block.iter().map(|&sample| match sample_type {
            SampleType::Signed16 => (sample << shift) as f32 / 32_768.0,
            SampleType::MuLaw { has_negative_zero } => {
                ranked_mu_law(sample + i32::from(has_negative_zero && sample < 0), shift)
            }
        }));
        samples.drain(..block_len);
        Ok(())
    }
}

fn read_coefficients(bits: &mut Bits, max_order: usize) -> Result<Vec<i32>, Cause> {
    let order = bits.unsigned(2)? as usize;
    if order > max_order {
        return Err(Cause::damaged("a Shorten predictor is longer than declared"));
    }
    (0..order).map(|_| bits.signed(COEFFICIENT_BITS)).collect()
}

/// The µ-law value that lies `rank` steps from zero. Under a `shift`, only the codes whose
/// amplitude is a multiple of 2^`shift` count as steps.
fn ranked_mu_law(rank: i32, shift: u32) -> f32 {
    let steps = rank.unsigned_abs() as usize;
    let amplitude = |code: &u8| ((u32::from(code & 15) + 16) << (code >> 4)) - 16;
    let magnitude = match shift {
        0 => (steps < 128).then_some(steps as u8),
        _ => (0..128).filter(|code| amplitude(code).trailing_zeros() >= shift).nth(steps),
    };
    mu_law(!(magnitude.unwrap_or(0) | if rank < 0 { 0x80 } else { 0 }))
}

impl Decoder for Shorten {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn coding(&self) -> Coding {
        match self.state.sample_type {
            SampleType::Signed16 => Coding::Integer { bits: 16 },
            SampleType::MuLaw { .. } => Coding::MuLaw,
        }
    }

    fn seek(&mut self, _: u64) -> Result<u64, Cause> {
        self.bits.reader.seek(SeekFrom::Start(self.offset))?;
        (self.bits.buffer, self.bits.len) = (0, 0);
        self.state = self.read_header()?;
        Ok(0)
    }

    fn decode(&mut self, samples: &mut Vec<f32>) -> Result<bool, Cause> {
        self.state.finished = self.state.finished
            || match self.read_blocks() {
                Err(Cause::CutOff) => true,
                more => !more?,
            };
        if !self.state.finished {
            for frame in 0..self.state.block_len {
                samples.extend(self.state.channels.iter().map(|channel| channel.output[frame]));
            }
        }
        Ok(!self.state.finished)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_skips_the_finer_mu_law_codes() {
        for (rank, shift, code) in [(1, 0, 254), (-1, 0, 126), (5, 2, 237), (-2, 5, 91)] {
            assert_eq!(ranked_mu_law(rank, shift), mu_law(code));
        }
    }
}
