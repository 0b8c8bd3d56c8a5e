//! Finding each annotation file's recording, and checking that the two agree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use yodomi_formats::annotation::Media;
use yodomi_transcript::{Interval, Utterance};

use super::{Duration, as_id};
use crate::Result;
use crate::prepare::files_under;

/// Sound files come before videos.
const RECORDINGS: [&str; 16] = [
    "wav", "flac", "aiff", "aif", "sph", "mp3", "m4a", "ogg", "opus", "caf", "mp4", "mov", "mkv",
    "webm", "mpg", "avi",
];
/// A shorter utterance has no frame of features.
pub(super) const SHORTEST_S: f64 = 0.05;
/// A transcript that ends later than this after a recording is of another one.
const LONGEST_OVERRUN_S: f64 = 0.5;

/// The files that there are.
pub(super) struct Folders {
    root: PathBuf,
    pub transcripts: Vec<PathBuf>,
    /// The annotation files and the recordings, by their names without the extension.
    by_stem: BTreeMap<String, [Vec<PathBuf>; 2]>,
}

#[derive(Clone)]
pub(super) struct Sound {
    pub path: PathBuf,
    origin: f64,
}

/// Why there is no sound; `None` if none was to be expected.
type Lack = Option<String>;

fn rank(path: &Path, extensions: &[&str]) -> Option<usize> {
    extensions
        .iter()
        .position(|known| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(known)))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Folders {
    /// Lists `source`, which may also be one file, and the folder of recordings.
    pub fn list(source: &Path, audio: Option<&Path>, extensions: &[&str]) -> Result<Self> {
        let root = if source.is_file() { source.parent().unwrap_or(source) } else { source };
        let mut files = files_under(source)?;
        let transcripts: Vec<_> =
            files.extract_if(.., |path| rank(path, extensions).is_some()).collect();
        if source.is_file() {
            files.extend(
                RECORDINGS.iter().map(|e| source.with_extension(e)).filter(|path| path.is_file()),
            );
        }
        files.extend(audio.map(files_under).transpose()?.into_iter().flatten());
        files.retain(|path| rank(path, &RECORDINGS).is_some());
        files.sort_by_key(|path| rank(path, &RECORDINGS));
        let mut by_stem: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
        for (side, paths) in [transcripts.clone(), files].into_iter().enumerate() {
            paths
                .into_iter()
                .for_each(|path| by_stem.entry(stem(&path)).or_default()[side].push(path));
        }
        Ok(Self { root: root.to_owned(), transcripts, by_stem })
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The folder of the source that a file is in.
    pub fn top_folder(&self, path: &Path) -> Option<String> {
        Some(self.relative(path).parent()?.iter().next()?.to_string_lossy().into_owned())
    }

    /// An annotation file's name, with its folders and extension if another has the same.
    pub fn name_of(&self, path: &Path) -> String {
        let is_alone =
            self.by_stem.get(&stem(path)).is_some_and(|[namesakes, _]| namesakes.len() == 1);
        let name = if is_alone {
            path.file_stem().unwrap_or_default()
        } else {
            self.relative(path).as_os_str()
        };
        as_id(&name.to_string_lossy())
    }

    /// The recording that a file links, or else the one of its own name.
    pub fn recording_of(&self, path: &Path, links: &[Media]) -> std::result::Result<Sound, Lack> {
        let folder = path.parent().unwrap_or(path);
        let linked = links.iter().find_map(|Media { path: link, origin }| {
            let place = folder.join(link);
            let name = match rank(&place, &RECORDINGS) {
                Some(_) => stem(&place),
                None => place.file_name()?.to_string_lossy().to_lowercase(),
            };
            let path = Some(place)
                .filter(|place| place.is_file())
                .or_else(|| self.named(&name, folder))?;
            Some(Sound { path, origin: *origin })
        });
        let origin = links.first().map_or(0.0, |link| link.origin);
        let sound =
            linked.or_else(|| Some(Sound { path: self.named(&stem(path), folder)?, origin }));
        let sound = sound
            .map(|sound| Sound { path: sound.path.canonicalize().unwrap_or(sound.path), ..sound });
        sound.ok_or_else(|| match links.first() {
            Some(link) => Some(format!("its recording {} is not there", link.path)),
            None => self
                .by_stem
                .values()
                .any(|[_, recordings]| !recordings.is_empty())
                .then(|| "found no recording of its name".into()),
        })
    }

    /// The recording of this name in `folder`, or elsewhere if the name can mean no other.
    fn named(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        let [transcripts, recordings] = self.by_stem.get(name)?;
        let are_together =
            |paths: &[PathBuf]| paths.iter().all(|path| path.parent() == paths[0].parent());
        let in_place = |path: &&PathBuf| path.parent() == Some(folder);
        let inner = self.relative(folder);
        let in_like_place = |path: &&PathBuf| {
            inner.file_name().is_some() && path.parent().is_some_and(|other| other.ends_with(inner))
        };
        let only =
            || recordings.first().filter(|_| are_together(transcripts) && are_together(recordings));
        recordings
            .iter()
            .find(in_place)
            .or_else(|| recordings.iter().find(in_like_place))
            .or_else(only)
            .cloned()
    }
}

impl Sound {
    /// Moves the utterances' times into the recording, if they fit it.
    pub fn fit(
        self,
        utterances: &mut [Utterance],
        duration: &Duration,
    ) -> std::result::Result<(), Lack> {
        let ends = utterances.iter().filter_map(|utterance| utterance.time).map(|time| time.end);
        let end = self.origin
            + ends.reduce(f64::max).ok_or(Some("its utterances have no times".into()))?;
        let length = duration(&self.path).map_err(Some)?;
        if end > length + LONGEST_OVERRUN_S {
            let recording = self.path.display();
            return Err(Some(format!("it ends at {end:.1} s, but {recording} at {length:.1} s")));
        }
        let at = |seconds: f64| (seconds + self.origin).clamp(0.0, length);
        for Utterance { time, tokens, .. } in utterances {
            for time in tokens.iter_mut().map(|token| &mut token.time).chain([time]).flatten() {
                *time = Interval { start: at(time.start), end: at(time.end) };
            }
        }
        Ok(())
    }
}
