//! `yodomi.cut`.

use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::{Value, json};
use yodomi_engine::cutting::{Cut, Edit, Interval, Joins, Outputs, default_removal};
use yodomi_engine::{Channel, Document, Options, ReadOptions};

use crate::{Choices, Engine, Transcript, clean_options, detached, language, read};

/// The arguments, as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Job {
    audio: PathBuf,
    transcript: Option<Given>,
    lang: Option<String>,
    channel: String,
    listen: bool,
    choices: Choices,
    cuts: Option<List>,
    mute: bool,
    crossfade: Option<f64>,
    max_pause: Option<f64>,
    output: Option<PathBuf>,
    write_transcript: Option<PathBuf>,
    write_cuts: Option<PathBuf>,
    fps: Option<String>,
    ffmpeg_options: Vec<String>,
    drop_streams: Vec<usize>,
}

#[derive(FromPyObject)]
enum Given {
    Content(Transcript),
    File(PathBuf),
}

#[derive(FromPyObject)]
enum List {
    File(PathBuf),
    Times(Vec<(f64, f64)>),
}

/// Cuts a recording, and returns the cuts as JSON. `engine` is called only if a model is needed.
#[pyfunction]
pub fn cut(py: Python<'_>, job: Job, engine: &Bound<'_, PyAny>) -> PyResult<String> {
    let removal = clean_options(job.choices.clone(), default_removal())?;
    let (mut edit, outputs) = detached(py, || job.begin())?;
    if job.cuts.is_none() || outputs.transcript.is_some() {
        let engine = engine.call0()?.cast_into::<Engine>()?;
        let engine = &engine.get().0;
        detached(py, || job.label(engine, &mut edit))?;
    }
    detached(py, || {
        if job.cuts.is_none() {
            edit.plan(&removal)?;
        }
        edit.fit_to(&outputs)?;
        edit.write(&outputs)?;
        Ok(summary(&edit).to_string())
    })
}

impl Job {
    /// Does all that can fail before a model is loaded.
    fn begin(&self) -> anyhow::Result<(Edit, Outputs)> {
        let mut outputs = Outputs {
            transcript: self.write_transcript.clone(),
            list: self.write_cuts.clone(),
            frame_rate: self
                .fps
                .as_deref()
                .map(str::parse)
                .transpose()
                .map_err(anyhow::Error::msg)?,
            ffmpeg_options: self.ffmpeg_options.clone(),
            ..Outputs::default()
        };
        self.output.iter().try_for_each(|path| outputs.add(path.clone()))?;
        let usual = Joins::default();
        let joins = Joins {
            mute: self.mute,
            crossfade: self.crossfade.unwrap_or(usual.crossfade),
            max_pause: self.max_pause.unwrap_or(usual.max_pause),
        };
        let mut edit = Edit::open(&self.audio, joins)?;
        edit.drop_streams(&self.drop_streams)?;
        if let Some(Given::File(path)) = &self.transcript {
            outputs.inputs.push(path.clone());
        }
        match &self.cuts {
            Some(List::File(path)) => {
                edit.read_list(outputs.inputs.push_mut(path.clone()), outputs.frame_rate)?
            }
            Some(List::Times(times)) => {
                let cut =
                    |&(start, end)| Cut { time: Interval { start, end }, label: String::new() };
                edit.set_cuts(times.iter().map(cut).collect())?;
            }
            None => {}
        }
        edit.check(&outputs)?;
        Ok((edit, outputs))
    }

    fn label(&self, engine: &yodomi_engine::Engine, edit: &mut Edit) -> anyhow::Result<()> {
        let lang = language(self.lang.as_deref())?;
        let channel: Channel = self.channel.parse().map_err(anyhow::Error::msg)?;
        anyhow::ensure!(
            self.listen || self.transcript.is_some(),
            "without listening, cutting needs a transcript"
        );
        let document = self.transcript.as_ref().map(|given| match given {
            Given::Content(content) => read(content, lang),
            Given::File(path) => {
                Document::read(path, &ReadOptions { lang, ..ReadOptions::default() })
            }
        });
        Ok(edit.label(engine, document.transpose()?, channel, lang, &Options::default())?)
    }
}

fn summary(edit: &Edit) -> Value {
    let stretch =
        |Cut { time, label }: &Cut| json!({"start": time.start, "end": time.end, "label": label});
    let left_in = edit.left_in().iter().map(|left| {
        let mut entry = stretch(&left.words);
        entry["reason"] = left.reason.to_string().into();
        entry
    });
    json!({
        "cuts": Vec::from_iter(edit.cuts().as_slice().iter().map(stretch)),
        "left_in": Vec::from_iter(left_in),
        "saved": edit.cuts().saved(),
        "duration": edit.cuts().duration(),
    })
}
