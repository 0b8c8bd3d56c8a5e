//! Cutting disfluencies out of a recording or a video, and moving its transcript's times to match.
//!
//! ```no_run
//! use yodomi_engine::cutting::{Edit, Joins, Outputs, default_removal};
//! use yodomi_engine::{Channel, Engine};
//!
//! let mut edit = Edit::open("talk.mp4".as_ref(), Joins::default())?;
//! # #[cfg(feature = "listen")] {
//! let engine = Engine::built_in(Default::default()).listening(&Default::default())?;
//! edit.label(&engine, None, Channel::Mix, None, &Default::default())?;
//! # }
//! edit.plan(&default_removal())?;
//! edit.write(&Outputs {
//!     recording: Some("short.mp4".into()),
//!     transcript: Some("short.srt".into()),
//!     ..Outputs::default()
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod transcript;
mod words;

use std::path::{Path, PathBuf};

use yodomi_clean::CleanOptions;
pub use yodomi_cut::list::Format as ListFormat;
pub use yodomi_cut::{Cut, Cuts, FrameRate, Joins, LeftIn, Reason};
use yodomi_cut::{Destination, Plan, Source, Word, is_recording, list};
use yodomi_features::Recording;
use yodomi_formats::Document;
pub use yodomi_transcript::Interval;
use yodomi_transcript::Kind;

use crate::Error;

/// The kinds that are cut by default. Cutting a repair joins speech whose melody does not fit.
pub const DEFAULT_KINDS: [Kind; 2] = [Kind::Filler, Kind::Fragment];

/// What is cut by default.
pub fn default_removal() -> CleanOptions {
    CleanOptions { remove: DEFAULT_KINDS.to_vec(), ..CleanOptions::default() }
}

/// The files to write. Each has the format that its extension names.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// The recording or video without the cuts.
    pub recording: Option<PathBuf>,
    /// The transcript without the words that are cut, and with its times moved.
    pub transcript: Option<PathBuf>,
    /// The cut list.
    pub list: Option<PathBuf>,
    /// The list's format, in place of its extension's.
    pub list_format: Option<ListFormat>,
    /// The rate of an EDL's timecodes; by default the video's, else 30.
    pub frame_rate: Option<FrameRate>,
    /// Further output options, for a recording that ffmpeg writes.
    pub ffmpeg_options: Vec<String>,
    /// Files besides the recording that no output may replace.
    pub inputs: Vec<PathBuf>,
}

impl Outputs {
    fn list_format(&self) -> Option<ListFormat> {
        self.list_format.or_else(|| ListFormat::for_path(self.list.as_ref()?))
    }

    /// Takes `path` for the recording, unless it is named as a cut list or a transcript.
    ///
    /// # Errors
    /// When that output has been given already.
    pub fn add(&mut self, path: PathBuf) -> Result<(), Error> {
        let (output, what) = if self.list_format.or(ListFormat::for_path(&path)).is_some() {
            (&mut self.list, "cut list")
        } else if transcript::is_named_as_one(&path) {
            (&mut self.transcript, "transcript")
        } else {
            (&mut self.recording, "recording")
        };
        match output.replace(path.clone()) {
            None => Ok(()),
            Some(other) => {
                Err(refusal(&path, format!("{} is the {what} already", other.display())))
            }
        }
    }
}

/// A recording, and the cuts that are to be made in it.
pub struct Edit {
    source: Source,
    joins: Joins,
    plan: Plan,
    transcript: Option<Document>,
    /// Where the transcript said that speakers overlap, before its words were timed anew.
    crosstalk: Vec<Interval>,
}

impl Edit {
    /// Opens a recording or a video, with no cuts yet.
    ///
    /// # Errors
    /// When it is unreadable or has no audio, or `joins` has a time that makes no sense.
    pub fn open(path: &Path, joins: Joins) -> Result<Self, Error> {
        if !((0.0..=Joins::LONGEST_CROSSFADE).contains(&joins.crossfade) && joins.max_pause >= 0.0)
        {
            return Err(refusal(path, "a crossfade takes 0 to 1 s, and a pause is not negative"));
        }
        let mut source = Source::open(path)?;
        let plan = Plan { cuts: source.cuts(Vec::new())?, left_in: Vec::new() };
        Ok(Self { source, joins, plan, transcript: None, crosstalk: Vec::new() })
    }

    /// Leaves out the streams with these numbers, which are ffprobe's. Call it before anything else.
    ///
    /// # Errors
    /// When there is no such stream, or no audio is left.
    pub fn drop_streams(&mut self, streams: &[usize]) -> Result<(), Error> {
        self.source.drop_streams(streams)?;
        self.set_cuts(Vec::new())
    }

    /// The sound of its default track.
    pub fn recording(&mut self) -> &mut Recording {
        self.source.recording()
    }

    /// Gives it the transcript, labelled and with word times.
    pub fn set_transcript(&mut self, transcript: Document) {
        self.transcript = Some(transcript);
    }

    /// Labels a transcript, and gives it that. An engine that is [listening](crate::Engine::listening)
    /// times the words in `channel`, counted through all tracks, and makes a transcript in `lang` if there is none.
    /// Any other trusts the transcript's times.
    ///
    /// # Errors
    /// When a model fails, or the transcript is of another recording.
    #[cfg(feature = "listen")]
    pub fn label(
        &mut self,
        engine: &crate::Engine,
        transcript: Option<Document>,
        channel: crate::Channel,
        lang: Option<crate::Lang>,
        options: &crate::Options,
    ) -> Result<(), Error> {
        let recording = self.source.all_tracks()?;
        let Some(mut document) = transcript else {
            self.transcript = Some(engine.transcribe(recording, channel, lang, options)?);
            return Ok(());
        };
        let options = crate::Options { running: document.is_running(), ..*options };
        if engine.listener.is_some() {
            self.crosstalk = words::crosstalk(&document);
        }
        document.label_keeping_marks(|document| match engine.listener {
            Some(_) => engine.label_with_audio(document, recording, channel, &options).map(drop),
            None => engine.label(document.utterances_mut(), None, &options),
        })?;
        self.transcript = Some(document);
        Ok(())
    }

    /// Makes the cuts those that remove what cleaning the transcript with `options` would,
    /// and the fillers that were only heard.
    ///
    /// # Errors
    /// When there are no word times, or they run past the recording.
    pub fn plan(&mut self, options: &CleanOptions) -> Result<(), Error> {
        let mut words = words::of(timed(self.transcript.as_mut(), self.source.path())?, options);
        // No transcript has a speaker with this name.
        words.extend(self.crosstalk.iter().map(|&time| Word {
            time,
            speaker: Some("\0"),
            unwanted: None,
        }));
        self.plan = yodomi_cut::plan(&mut self.source, words, &self.joins)?;
        Ok(())
    }

    /// Makes the cuts those of a list, exactly as it gives them.
    ///
    /// # Errors
    /// When a line cannot be understood, or lies outside the recording.
    pub fn read_list(&mut self, path: &Path, frame_rate: Option<FrameRate>) -> Result<(), Error> {
        self.plan =
            Plan { cuts: list::read(path, &mut self.source, frame_rate)?, left_in: Vec::new() };
        Ok(())
    }

    /// Makes the cuts these, which can be in any order and overlap.
    ///
    /// # Errors
    /// When one runs backwards or lies outside the recording.
    pub fn set_cuts(&mut self, cuts: Vec<Cut>) -> Result<(), Error> {
        let misfit = |cut: &Cut| list::misfit(cut.time, self.plan.cuts.duration());
        if let Some(cause) = cuts.iter().find_map(misfit) {
            return Err(refusal(self.source.path(), cause));
        }
        self.plan = Plan { cuts: self.source.cuts(cuts)?, left_in: Vec::new() };
        Ok(())
    }

    /// Narrows the cuts to whole frames if an EDL is all that will make them, so that
    /// [`Edit::cuts`] and the transcript agree with what the editor does.
    ///
    /// # Errors
    /// When the recording is damaged.
    pub fn fit_to(&mut self, outputs: &Outputs) -> Result<(), Error> {
        if outputs.recording.is_none() && outputs.list_format() == Some(ListFormat::Edl) {
            list::round_to_frames(&mut self.plan, &mut self.source, outputs.frame_rate)?;
        }
        Ok(())
    }

    /// The cuts.
    pub fn cuts(&self) -> &Cuts {
        &self.plan.cuts
    }

    /// The disfluencies that [`Edit::plan`] could not cut safely.
    pub fn left_in(&self) -> &[LeftIn] {
        &self.plan.left_in
    }

    /// The cut list as text.
    pub fn list(&self, format: ListFormat, frame_rate: Option<FrameRate>) -> String {
        list::write(self.cuts(), format, &self.source, frame_rate, self.joins.mute)
    }

    /// Finds out, before any long work, whether the outputs can be written.
    ///
    /// # Errors
    /// When one would replace an input or another output, or its format is unknown or would lose
    /// a stream, or when text would replace a recording.
    pub fn check(&self, outputs: &Outputs) -> Result<(), Error> {
        let Outputs { recording, transcript, list, .. } = outputs;
        let mut taken: Vec<Destination> = Vec::new();
        for path in [recording, transcript, list].into_iter().flatten() {
            let destination = self.destination(path, outputs)?;
            if taken.iter().any(|other| other.collides_with(&destination)) {
                return Err(refusal(path, "two outputs have this name"));
            }
            taken.push(destination);
        }
        if let Some(path) = [transcript, list].into_iter().flatten().find(|path| is_recording(path))
        {
            return Err(refusal(path, "this is a recording, which text never overwrites"));
        }
        let check = |path| self.source.check_output(path, &self.joins, &outputs.ffmpeg_options);
        Ok(recording.as_deref().map_or(Ok(()), check)?)
    }

    /// Writes the outputs. The recording appears first, and only once nothing else can be refused.
    ///
    /// # Errors
    /// As for [`Edit::check`], and when writing fails or the cuts leave nothing.
    pub fn write(&mut self, outputs: &Outputs) -> Result<(), Error> {
        self.check(outputs)?;
        let mut texts = Vec::new();
        if let Some(path) = &outputs.list {
            let format = outputs.list_format().unwrap_or(ListFormat::Audacity);
            texts.push((path, self.list(format, outputs.frame_rate).into_bytes()));
        }
        if let Some(path) = &outputs.transcript {
            let document = timed(self.transcript.as_mut(), self.source.path())?;
            texts
                .push((path, transcript::after(document, &self.plan.cuts, self.joins.mute, path)?));
        }
        if let Some(path) = &outputs.recording {
            // An earlier run's times must never be left beside the new recording.
            for (path, _) in &texts {
                self.destination(path, outputs)?.clear()?;
            }
            self.source.write(&self.plan.cuts, &self.joins, path, &outputs.ffmpeg_options)?;
        }
        for (path, bytes) in texts {
            self.destination(path, outputs)?.write(&bytes)?;
        }
        Ok(())
    }

    /// Writes the cut recording as WAV to a stream.
    ///
    /// # Errors
    /// When writing fails or the cuts leave nothing.
    pub fn write_wav(&mut self, out: impl std::io::Write) -> Result<(), Error> {
        Ok(self.source.write_wav(&self.plan.cuts, &self.joins, out)?)
    }

    fn destination(&self, path: &Path, outputs: &Outputs) -> Result<Destination, Error> {
        let inputs = outputs.inputs.iter().map(PathBuf::as_path).chain([self.source.path()]);
        Ok(Destination::new(path, inputs)?)
    }
}

/// The transcript of the recording at `path`, if its words can be found in it.
fn timed<'a>(transcript: Option<&'a mut Document>, path: &Path) -> Result<&'a mut Document, Error> {
    let document = transcript.ok_or_else(|| refusal(path, "it has no transcript"))?;
    let (name, utterances) = (Path::new(document.name()), document.utterances());
    let tokens = || utterances.iter().flat_map(|utterance| &utterance.tokens);
    if tokens().next().is_some() && tokens().all(|token| token.time.is_none()) {
        return Err(refusal(name, "its words have no times, which only listening can find"));
    }
    let mut recordings = utterances.iter().filter_map(|utterance| utterance.recording.as_ref());
    if recordings.next().is_some_and(|first| recordings.any(|other| other != first)) {
        return Err(refusal(name, "it covers several recordings"));
    }
    Ok(document)
}

fn refusal(path: &Path, cause: impl ToString) -> Error {
    yodomi_cut::Error::in_file(path, cause).into()
}
