//! The compiled half of the Python package. It trades in strings and arrays, and
//! `yodomi/__init__.py` makes Python's objects of them.

mod cutting;
mod stream;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::anyhow;
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use yodomi_clean::CleanOptions;
use yodomi_engine::{Lang, ListenOptions, LoadOptions, Options, plain_text};
use yodomi_features::{Channel, Kind, Recording};
use yodomi_formats::{Document, Output, ReadOptions, Writer};

/// Runs `work` without the GIL, on this process's threads. A forked child, as `multiprocessing`
/// makes, has none of its parent's threads and would wait for them for ever.
fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> anyhow::Result<T> + Send,
) -> PyResult<T> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match *known {
        Some((process, pool)) if process == std::process::id() => pool,
        _ => Box::leak(Box::new(
            ThreadPoolBuilder::new()
                .build()
                .map_err(|error| PyOSError::new_err(error.to_string()))?,
        )),
    };
    *known = Some((std::process::id(), pool));
    drop(known);
    py.detach(|| pool.install(work)).map_err(value_error)
}

/// The same on the caller's thread alone, for work that takes less time than waking another.
fn detached_here<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> anyhow::Result<T> + Send,
) -> PyResult<T> {
    thread_local! {
        // As the only thread of a pool, it never starts the global one, which a fork would break.
        static POOL: Option<ThreadPool> =
            ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok();
    }
    py.detach(|| POOL.with(|_| work())).map_err(value_error)
}

fn value_error(error: anyhow::Error) -> PyErr {
    PyValueError::new_err(format!("{error:#}"))
}

/// A transcript, and whether it is a recogniser's JSON and not plain text.
type Transcript = (String, bool);

/// `--remove`, `--threshold`, `--keep` and `--filler`.
type Choices = (Option<Vec<String>>, Option<f32>, Vec<String>, Vec<String>);

fn clean_options(choices: Choices, defaults: CleanOptions) -> PyResult<CleanOptions> {
    let (remove, threshold, keep, fillers) = choices;
    let mut options = CleanOptions { keep, fillers, ..defaults };
    if let Some(kinds) = remove {
        options.remove = kinds
            .iter()
            .map(|kind| kind.parse())
            .collect::<Result<_, _>>()
            .map_err(PyValueError::new_err)?;
    }
    options.threshold = threshold.unwrap_or(options.threshold);
    if !(0.0..=1.0).contains(&options.threshold) {
        return Err(PyValueError::new_err("the threshold is a probability, from 0 to 1"));
    }
    Ok(options)
}

fn read(
    (content, is_json): &Transcript,
    lang: Option<Lang>,
) -> Result<Document, yodomi_formats::Error> {
    let text = ReadOptions { lang, ..plain_text() };
    let options = if *is_json { ReadOptions { format: None, ..text } } else { text };
    Document::from_bytes(content.as_bytes(), "transcript", &options)
}

fn language(code: Option<&str>) -> anyhow::Result<Option<Lang>> {
    code.map(str::parse).transpose().map_err(|cause| anyhow!("{cause}"))
}

fn as_array(document: Document) -> anyhow::Result<String> {
    let mut lines = Vec::new();
    Writer::new(&mut lines, Output::Jsonl).write(document)?;
    Ok(format!("[{}]", String::from_utf8(lines)?.trim_end().replace('\n', ",")))
}

/// The built-in models, or one model.
#[pyclass(frozen)]
struct Engine(yodomi_engine::Engine);

impl Engine {
    fn label(
        &self,
        transcripts: &[Transcript],
        audio: Option<PathBuf>,
        lang: Option<&str>,
    ) -> anyhow::Result<Vec<Document>> {
        let lang = language(lang)?;
        let mut documents: Vec<Document> = transcripts
            .par_iter()
            .map(|transcript| read(transcript, lang))
            .collect::<Result<_, _>>()?;
        match (audio, &mut documents[..]) {
            (None, documents) => self.0.label_all(documents, &Options::default())?,
            (Some(audio), [document]) => {
                self.0.label_with_audio(
                    document,
                    &mut Recording::open(audio)?,
                    Channel::Mix,
                    &Options::default(),
                )?;
            }
            (Some(_), _) => anyhow::bail!("audio goes with one transcript"),
        }
        Ok(documents)
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(
        py: Python<'_>,
        model: Option<PathBuf>,
        listen: Option<(String, Option<PathBuf>)>,
    ) -> PyResult<Self> {
        let options = LoadOptions::default();
        detached(py, || {
            let engine = match model {
                Some(model) => yodomi_engine::Engine::with_model(&model, options)?,
                None => yodomi_engine::Engine::built_in(options),
            };
            let Some((whisper, folder)) = listen else { return Ok(Self(engine)) };
            let whisper = whisper.parse().map_err(anyhow::Error::msg)?;
            Ok(Self(engine.listening(&ListenOptions { folder, whisper, ..Default::default() })?))
        })
    }

    /// A recording's utterances as a JSON array.
    fn transcribe(&self, py: Python<'_>, audio: PathBuf, lang: Option<&str>) -> PyResult<String> {
        detached(py, || {
            let (recording, options) = (&mut Recording::open(audio)?, Options::default());
            as_array(self.0.transcribe(recording, Channel::Mix, language(lang)?, &options)?)
        })
    }

    /// For each transcript, its utterances as a JSON array.
    fn tag(
        &self,
        py: Python<'_>,
        transcripts: Vec<Transcript>,
        audio: Option<PathBuf>,
        lang: Option<&str>,
    ) -> PyResult<Vec<String>> {
        detached(py, || {
            self.label(&transcripts, audio, lang)?.into_par_iter().map(as_array).collect()
        })
    }

    /// Each transcript without its disfluencies.
    fn clean(
        &self,
        py: Python<'_>,
        transcripts: Vec<Transcript>,
        audio: Option<PathBuf>,
        lang: Option<&str>,
        choices: Choices,
    ) -> PyResult<Vec<String>> {
        let options = clean_options(choices, CleanOptions::default())?;
        let clean =
            |document: Document| Ok(String::from_utf8(document.clean(&options).to_bytes()?)?);
        detached(py, || self.label(&transcripts, audio, lang)?.into_par_iter().map(clean).collect())
    }
}

/// The frames of contiguous samples. Neither is copied.
#[pyfunction]
fn features<'py>(
    py: Python<'py>,
    samples: PyReadonlyArray1<f32>,
    rate: u32,
    kind: &str,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let kind = match kind {
        "fbank" => Kind::Fbank,
        "pitch" => Kind::Pitch,
        "full" => Kind::Full,
        _ => {
            return Err(PyValueError::new_err(format!(
                "unknown kind \"{kind}\"; the kinds are fbank, pitch and full"
            )));
        }
    };
    let samples = samples.as_slice()?;
    let frames = detached(py, || Ok(yodomi_features::from_samples(samples, rate, kind)?))?;
    let shape = [frames.len(), frames.columns()];
    PyArray1::from_vec(py, frames.into_vec()).reshape(shape)
}

/// Runs the `yodomi` command, and returns its exit status.
#[pyfunction]
fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| yodomi_cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Engine, cutting::cut, features, run, stream::Session, stream::Streamer};
}
