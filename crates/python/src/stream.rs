//! Live speech. Words come in and events go out as the JSON of `yodomi stream`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use yodomi_engine::LoadOptions;
use yodomi_engine::stream::Options;

use crate::{Choices, clean_options, detached, detached_here, language};

/// The built-in models for live speech, or one model.
#[pyclass(frozen)]
pub struct Streamer(yodomi_engine::Streamer);

#[pymethods]
impl Streamer {
    #[new]
    fn new(py: Python<'_>, model: Option<PathBuf>) -> PyResult<Self> {
        let options = LoadOptions::default();
        detached(py, || match model {
            Some(model) => Ok(Self(yodomi_engine::Streamer::with_model(&model, options)?)),
            None => Ok(Self(yodomi_engine::Streamer::built_in(options)?)),
        })
    }

    fn session(
        &self,
        lookahead: Option<usize>,
        max_delay: Option<f64>,
        lang: Option<&str>,
        choices: Choices,
    ) -> PyResult<Session> {
        let default = Options::default();
        let options = Options {
            lookahead: lookahead.unwrap_or(default.lookahead),
            max_delay_s: max_delay.unwrap_or(default.max_delay_s),
            lang: language(lang).map_err(|e| PyValueError::new_err(e.to_string()))?,
            clean: clean_options(choices, default.clean)?,
            ..default
        };
        self.0.session(options).map(Session).map_err(|e| PyValueError::new_err(e.to_string()))
    }
}

/// One stream.
#[pyclass]
pub struct Session(yodomi_engine::stream::Session);

#[pymethods]
impl Session {
    fn push(&mut self, py: Python<'_>, line: &str) -> PyResult<()> {
        detached_here(py, || Ok(self.0.push_json(line).map(drop)?))
    }

    fn wait(&mut self, py: Python<'_>, seconds: f64) -> PyResult<()> {
        detached_here(py, || {
            self.0
                .wait(Duration::try_from_secs_f64(seconds).map_err(|e| anyhow!("{seconds}: {e}"))?);
            Ok(())
        })
    }

    fn timeout(&self) -> Option<f64> {
        self.0.timeout().map(|time| time.as_secs_f64())
    }

    /// The events since the last call, as a JSON array.
    fn events(&mut self) -> PyResult<String> {
        let events: Vec<_> = self.0.events().collect();
        serde_json::to_string(&events).map_err(|e| PyValueError::new_err(e.to_string()))
    }
}
