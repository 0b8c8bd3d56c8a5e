//! Everything that Symphonia can take apart: FLAC, MP3, Ogg, MP4, WebM, AIFF, CAF and ADPCM WAV.

use std::fs::File;
use std::io::{ErrorKind, Seek};

use symphonia::core::codecs::audio::well_known::{self as codecs, CODEC_ID_FLAC, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::formats::well_known::{FORMAT_ID_FLAC, FORMAT_ID_ISOMP4};
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::opus::{self, Opus};
use super::{Decoder, Layout, Sample, mp4};
use crate::{Cause, Coding};

/// A smaller jump in the timestamps of a lossy stream is jitter; a larger one is missing audio.
const MIN_GAP_SECONDS: f64 = 0.1;
const MAX_GAP_SECONDS: f64 = 3_600.0;
/// Without a limit on their sum, a few kilobytes could declare years of silence.
const MAX_MISSING_SECONDS: f64 = 86_400.0;
const SILENCE_BLOCK_FRAMES: u64 = 1 << 12;

impl From<SymphoniaError> for Cause {
    fn from(error: SymphoniaError) -> Self {
        match error {
            SymphoniaError::IoError(error) => error.into(),
            SymphoniaError::Unsupported(what) if what.contains("no suitable format") => {
                Self::Unsupported("not a known audio format".into())
            }
            SymphoniaError::Unsupported(what) => {
                Self::Unsupported(format!("cannot decode ({what})"))
            }
            SymphoniaError::ResetRequired => Self::Unsupported("it joins several streams".into()),
            other => Self::damaged(other.to_string()),
        }
    }
}

enum Codec {
    Opus(Box<Opus>),
    Symphonia(Box<dyn AudioDecoder>),
}

impl Codec {
    fn new(parameters: &AudioCodecParameters) -> Result<Self, Cause> {
        Ok(if parameters.codec == CODEC_ID_OPUS {
            Self::Opus(Box::new(Opus::new(parameters.extra_data.as_deref().unwrap_or_default())?))
        } else {
            let codecs = symphonia::default::get_codecs();
            Self::Symphonia(codecs.make_audio_decoder(parameters, &Default::default())?)
        })
    }

    /// Replaces `samples` with the packet's, and returns their rate and number of channels;
    /// `None` for a damaged packet.
    fn decode(
        &mut self,
        packet: &Packet,
        samples: &mut Vec<f64>,
    ) -> Result<Option<(u32, usize)>, Cause> {
        match self {
            Self::Opus(opus) => {
                let intact = opus.decode(&packet.data, samples);
                let padding = (packet.trim_end.get() as usize).saturating_mul(opus.channels);
                samples.truncate(samples.len().saturating_sub(padding));
                Ok(intact.then_some((opus::SAMPLE_RATE, opus.channels)))
            }
            Self::Symphonia(decoder) => match decoder.decode(packet) {
                Ok(audio) => {
                    samples.resize(audio.samples_interleaved(), 0.0);
                    audio.copy_to_slice_interleaved(&mut *samples);
                    Ok(Some((audio.spec().rate(), audio.spec().channels().count())))
                }
                Err(SymphoniaError::DecodeError(_) | SymphoniaError::IoError(_)) => Ok(None),
                Err(error) => Err(error.into()),
            },
        }
    }
}

fn coding_of(parameters: &AudioCodecParameters) -> Coding {
    let integer = |bits: Option<u32>| Coding::Integer { bits: bits.unwrap_or(16).clamp(4, 32) };
    let codec = symphonia::default::get_codecs().get_audio_decoder(parameters.codec);
    let is_pcm = codec.is_some_and(|codec| codec.codec.info.short_name.starts_with("pcm_"));
    let header = parameters.extra_data.as_deref().unwrap_or_default();
    match parameters.codec {
        codecs::CODEC_ID_PCM_F32LE | codecs::CODEC_ID_PCM_F32BE => Coding::Float32,
        codecs::CODEC_ID_PCM_F64LE | codecs::CODEC_ID_PCM_F64BE => Coding::Float64,
        codecs::CODEC_ID_PCM_MULAW => Coding::MuLaw,
        codecs::CODEC_ID_PCM_ALAW => Coding::ALaw,
        // The depth is the sixth byte of ALAC's 24-byte header, which CAF wraps in two boxes.
        codecs::CODEC_ID_ALAC => {
            let wrapping = if header.get(4..8) == Some(b"frma") { 24 } else { 0 };
            integer(header.get(wrapping + 5).map(|&bits| bits.into()))
        }
        codec if is_pcm || codec == CODEC_ID_FLAC => integer(parameters.bits_per_sample),
        _ => Coding::Lossy,
    }
}

pub(super) struct Container {
    name: String,
    file: File,
    reader: Box<dyn FormatReader>,
    track: Track,
    codec: Codec,
    layout: Layout,
    coding: Coding,
    /// The timestamp of the first packet, and the frames decoded since, delay included.
    origin: i64,
    elapsed: u64,
    /// What to do before `block` is handed out: drop the encoder's delay, and fill a gap.
    frames_to_drop: u64,
    frames_of_silence: u64,
    missing_seconds: f64,
    block: Vec<f64>,
    has_warned: bool,
}

pub(crate) fn open_reader(mut file: &File) -> Result<Box<dyn FormatReader>, Cause> {
    file.rewind()?;
    let source = MediaSourceStream::new(Box::new(file.try_clone()?), Default::default());
    let probe = symphonia::default::get_probe();
    Ok(probe.probe(&Default::default(), source, Default::default(), Default::default())?)
}

impl Container {
    pub fn open(file: File, name: &str) -> Result<Self, Cause> {
        let reader = open_reader(&file)?;
        let track = reader.default_track(TrackType::Audio).ok_or(Cause::Empty)?.clone();
        let parameters = track.codec_params.as_ref().and_then(|codec| codec.audio());
        let parameters = parameters.ok_or_else(|| Cause::Unsupported("unknown codec".into()))?;
        let is_flac = parameters.codec == CODEC_ID_FLAC;
        let is_plain_flac = is_flac && reader.format_info().format == FORMAT_ID_FLAC;
        let mut container = Self {
            name: name.to_owned(),
            file,
            codec: Codec::new(parameters)?,
            coding: coding_of(parameters),
            layout: Layout {
                sample_rate: 0,
                channels: 0,
                declared_frames: track.num_frames.filter(|_| is_plain_flac),
                seekable: is_plain_flac,
            },
            reader,
            track,
            origin: 0,
            elapsed: 0,
            frames_to_drop: 0,
            frames_of_silence: 0,
            missing_seconds: 0.0,
            block: Vec::new(),
            has_warned: false,
        };
        container.start()?;
        Ok(container)
    }

    /// Decodes the first intact packet: unlike a header, it tells the true rate and channels.
    fn start(&mut self) -> Result<(), Cause> {
        let first = self.next_packet()?.ok_or(Cause::CutOff)?;
        self.origin = first.pts.get();
        let mut packet = first.clone();
        (self.layout.sample_rate, self.layout.channels) = loop {
            if let Some(shape) = self.codec.decode(&packet, &mut self.block)? {
                break shape;
            }
            let next = self.next_packet()?;
            packet = next.ok_or_else(|| Cause::Unsupported("no part of it decodes".into()))?;
        };
        self.layout.checked()?;
        self.frames_to_drop = self.untrimmed_delay(&first)?;
        // Even a short run of undecodable packets at the start must keep its time.
        self.frames_of_silence = self.frames_before(&packet);
        self.elapsed = self.frames_of_silence;
        self.check_gap(self.frames_of_silence)?;
        self.place(&packet)
    }

    /// The frames of encoder delay that Symphonia's decoders do not remove by themselves.
    fn untrimmed_delay(&mut self, first: &Packet) -> Result<u64, Cause> {
        if let Codec::Opus(opus) = &self.codec {
            return Ok(opus.pre_skip);
        }
        let ticks = if self.reader.format_info().format == FORMAT_ID_ISOMP4 {
            // The reader shares this file's position.
            let position = self.file.stream_position()?;
            let ticks = mp4::delay_ticks(&self.file, self.track.id);
            self.file.seek(std::io::SeekFrom::Start(position))?;
            ticks.unwrap_or(0)
        } else if first.trim_start.is_zero() {
            first.pts.get().min(0).unsigned_abs()
        } else {
            0
        };
        Ok(self.frames_in(ticks))
    }

    fn frames_in(&self, ticks: u64) -> u64 {
        self.track.time_base.map_or(ticks, |base| {
            let seconds = ticks as f64 * f64::from(base.numer.get()) / f64::from(base.denom.get());
            (seconds * f64::from(self.layout.sample_rate)).round() as u64
        })
    }

    fn frames_before(&self, packet: &Packet) -> u64 {
        self.frames_in(packet.pts.get().saturating_sub(self.origin).max(0) as u64)
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, Cause> {
        loop {
            match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track.id => {}
                Err(SymphoniaError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                    return Ok(None);
                }
                other => return Ok(other?),
            }
        }
    }

    /// Decodes the next intact packet into `block`; false at the end.
    fn refill(&mut self) -> Result<bool, Cause> {
        let Some(packet) = self.next_packet()? else { return Ok(false) };
        match self.codec.decode(&packet, &mut self.block)? {
            Some(shape) if shape == (self.layout.sample_rate, self.layout.channels) => {}
            Some(_) => return Err(Cause::Unsupported("its rate or channels change".into())),
            None => {
                self.warn_of_gap();
                let frames = self.frames_in(packet.dur.get()).min(self.layout.sample_rate.into());
                self.block.clear();
                self.block.resize(frames as usize * self.layout.channels, 0.0);
            }
        }
        self.place(&packet)?;
        Ok(true)
    }

    /// Keeps the freshly decoded `block` at the time that its packet states.
    fn place(&mut self, packet: &Packet) -> Result<(), Cause> {
        let gap = self.frames_before(packet).saturating_sub(self.elapsed);
        let gap_seconds = self.check_gap(gap)?;
        if gap_seconds > MIN_GAP_SECONDS || (gap > 0 && self.layout.seekable) {
            self.warn_of_gap();
            self.missing_seconds += gap_seconds;
            self.frames_of_silence += gap;
            self.elapsed += gap;
        }
        // MP4 marks the encoder's padding only by giving the last packet a short duration.
        let end = packet.pts.get().saturating_add_unsigned(packet.dur.get());
        if self.reader.format_info().format == FORMAT_ID_ISOMP4
            && self.track.duration.is_some_and(|ticks| ticks.get() == end.unsigned_abs())
        {
            let frames = self.frames_in(packet.dur.get()) as usize;
            self.block.truncate(frames.saturating_mul(self.layout.channels));
        }
        self.elapsed += (self.block.len() / self.layout.channels) as u64;
        if matches!(self.codec, Codec::Symphonia(_)) {
            self.elapsed = self.elapsed.saturating_add(self.frames_in(packet.trim_start.get()));
        }
        Ok(())
    }

    /// The seconds in a gap of so many frames, if that much may be missing.
    fn check_gap(&self, frames: u64) -> Result<f64, Cause> {
        let seconds = frames as f64 / f64::from(self.layout.sample_rate);
        let all = self.missing_seconds + seconds;
        if seconds > MAX_GAP_SECONDS || all > MAX_MISSING_SECONDS {
            return Err(Cause::damaged(format!("its timestamps jump by {all:.0} s")));
        }
        Ok(seconds)
    }

    fn warn_of_gap(&mut self) {
        if !std::mem::replace(&mut self.has_warned, true) {
            let (name, seconds) = (&self.name, self.elapsed / u64::from(self.layout.sample_rate));
            log::warn!("{name}: audio is damaged or missing near {seconds} s; read as silence");
        }
    }

    /// Seeks in a FLAC file, whose packets are independent and exactly timed.
    fn jump(&mut self, frame: u64) -> Option<u64> {
        let ts = Timestamp::new(self.origin.checked_add_unsigned(frame)?);
        let target = SeekTo::Timestamp { ts, track_id: self.track.id };
        // A used reader keeps stale packets when a seek lands exactly on a packet's first byte.
        self.reader = open_reader(&self.file).ok()?;
        self.reader.seek(SeekMode::Accurate, target).ok()?;
        let packet = self.next_packet().ok()??;
        self.codec.decode(&packet, &mut self.block).ok()??;
        let start = self.frames_before(&packet);
        (self.elapsed, self.frames_of_silence) = (start, 0);
        self.place(&packet).ok()?;
        (start <= frame).then_some(start)
    }

    fn read<T: Sample>(&mut self, samples: &mut Vec<T>) -> Result<bool, Cause> {
        if self.block.is_empty() && self.frames_of_silence == 0 && !self.refill()? {
            return Ok(false);
        }
        let (start, channels) = (samples.len(), self.layout.channels);
        let silence = self.frames_of_silence.min(SILENCE_BLOCK_FRAMES);
        if silence > 0 {
            samples.resize(start + silence as usize * channels, 0.0.into());
            self.frames_of_silence -= silence;
        } else {
            samples.extend(self.block.drain(..).map(T::nearest));
        }
        let dropped = self.frames_to_drop.min(((samples.len() - start) / channels) as u64);
        samples.drain(start..start + dropped as usize * channels);
        self.frames_to_drop -= dropped;
        Ok(true)
    }
}

impl Decoder for Container {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn seek(&mut self, frame: u64) -> Result<u64, Cause> {
        if self.layout.seekable
            && let Some(start) = self.jump(frame)
        {
            return Ok(start);
        }
        let fresh = Self::open(self.file.try_clone()?, &self.name)?;
        *self = Self { has_warned: self.has_warned, ..fresh };
        Ok(0)
    }

    fn decode(&mut self, samples: &mut Vec<f32>) -> Result<bool, Cause> {
        self.read(samples)
    }

    fn coding(&self) -> Coding {
        self.coding
    }

    fn decode_exactly(&mut self, samples: &mut Vec<f64>) -> Result<bool, Cause> {
        self.read(samples)
    }
}
