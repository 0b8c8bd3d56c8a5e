//! The features of a data directory.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::invalid;
use crate::kaldi::{Script, read_text};
use crate::{CmvnStats, Error, Frames, Kind};

/// How a directory's features were computed: the content of `feats.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// Which features they are.
    pub kind: Kind,
    /// The rate of the audio that they were computed from, in Hz.
    pub sample_rate: u32,
}

impl Settings {
    /// The file's name.
    pub const FILE: &str = "feats.toml";

    /// The file's text.
    pub fn to_toml(self) -> String {
        toml::to_string(&self).expect("a name and a number are valid TOML")
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let text = read_text(path)?;
        toml::from_str(&text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            Error::Line { path: path.to_owned(), line, cause: error.message().to_owned() }
        })
    }
}

/// Reads utterances' features from disk as they are needed. Threads can share one.
#[derive(Clone, Debug)]
pub struct FeatureStore {
    settings: Settings,
    features: Script,
    cmvn: Script,
    speakers: HashMap<String, CmvnStats>,
}

impl FeatureStore {
    /// Whether `directory` has features.
    pub fn exists(directory: impl AsRef<Path>) -> bool {
        directory.as_ref().join("feats.scp").exists()
    }

    /// Reads `feats.scp`, `feats.toml`, and the statistics that `cmvn.scp` points to.
    ///
    /// # Errors
    /// If one of them is missing or malformed.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self, Error> {
        let part = |name: &str| match directory.as_ref().join(name) {
            path if path.exists() => Ok(path),
            path => Err(Error::file(&path)(invalid("not found; `yodomi features DIR` writes it"))),
        };
        let features = Script::open(part("feats.scp")?)?;
        let settings = Settings::read(&part(Settings::FILE)?)?;
        let cmvn = Script::open(part("cmvn.scp")?)?;
        let mut speakers = HashMap::new();
        for (speaker, location) in cmvn.iter() {
            let columns = settings.kind.columns();
            let stats = CmvnStats::from_matrix(&location.read()?);
            let stats = stats.filter(|stats| stats.columns() == columns).ok_or_else(|| {
                let cause = format!("{speaker:?} does not have statistics of {columns} columns");
                Error::file(cmvn.path())(invalid(cause))
            })?;
            speakers.insert(speaker.to_owned(), stats);
        }
        Ok(Self { settings, features, cmvn, speakers })
    }

    /// The kind of features and their sample rate.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Whether an utterance has features.
    pub fn contains(&self, utterance: &str) -> bool {
        self.features.contains(utterance)
    }

    /// An utterance's length, without reading its frames.
    ///
    /// # Errors
    /// As for [`raw`](Self::raw).
    pub fn frame_count(&self, utterance: &str) -> Result<usize, Error> {
        self.features.get(utterance)?.row_count()
    }

    /// An utterance's frames as they were computed.
    ///
    /// # Errors
    /// If the utterance is unknown, or its matrix is damaged or of another kind.
    pub fn raw(&self, utterance: &str) -> Result<Frames, Error> {
        let frames: Frames = self.features.get(utterance)?.read()?;
        match (frames.columns(), self.settings.kind.columns()) {
            (_, expected) if frames.is_empty() => Ok(Frames::new(expected)),
            (found, expected) if found == expected => Ok(frames),
            (found, expected) => {
                let cause = format!("{utterance:?} has {found} columns, not {expected}");
                Err(Error::file(self.features.path())(invalid(cause)))
            }
        }
    }

    /// An utterance's frames, normalised by its speaker's mean and variance.
    ///
    /// # Errors
    /// If the speaker is unknown, or as for [`raw`](Self::raw).
    pub fn normalised(&self, utterance: &str, speaker: &str) -> Result<Frames, Error> {
        let mut frames = self.raw(utterance)?;
        self.cmvn.get(speaker)?;
        self.speakers[speaker].normalise(&mut frames);
        Ok(frames)
    }
}
