//! The TOML file that describes a system and its training.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::{Table, Value};
use yodomi_tagger::Config;

use crate::Error;
use crate::tagger::fine_tune;

/// A configuration file, with any changes from the command line.
#[derive(Clone, Debug)]
pub struct Recipe {
    path: PathBuf,
    table: Table,
}

impl Recipe {
    /// Reads a file, and applies `changes` such as `tagger.units=64`.
    ///
    /// # Errors
    /// When the file or a change is not TOML.
    pub fn read(path: &Path, changes: &[String]) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
        let text = yodomi_transcript::encoding::decode(&bytes, None)
            .map_err(|cause| Error::file(path, cause))?;
        Self::parse(path, &text, changes)
    }

    /// Fine-tuning with its defaults and any `changes`, which needs no file.
    ///
    /// # Errors
    /// When a change is not TOML.
    pub fn fine_tuning(changes: &[String]) -> Result<Self, Error> {
        Self::parse(Path::new("fine-tuning"), &format!("system = '{}'", fine_tune::NAME), changes)
    }

    fn parse(path: &Path, text: &str, changes: &[String]) -> Result<Self, Error> {
        let mut table: Table = text.parse().map_err(|cause| Error::file(path, cause))?;
        for change in changes {
            // The shell takes the quotes from a string, so a value that is no TOML is one.
            let quoted = || {
                change
                    .split_once('=')
                    .and_then(|(key, value)| format!("{key}={}", Value::from(value)).parse().ok())
            };
            let change = change
                .parse()
                .ok()
                .or_else(quoted)
                .ok_or_else(|| Error::file(path, format!("\"{change}\" is not KEY=VALUE")))?;
            merge(&mut table, change);
        }
        Ok(Self { path: path.to_owned(), table })
    }

    /// Its settings laid over `defaults`, and those over a trained `tagger`'s.
    pub(crate) fn over(&self, defaults: &str, tagger: &Config) -> Result<Self, Error> {
        let tagger = Value::try_from(tagger).map_err(|cause| self.error(cause))?;
        let mut table = Table::from_iter([("tagger".to_owned(), tagger)]);
        merge(&mut table, defaults.parse().map_err(|cause| self.error(cause))?);
        merge(&mut table, self.table.clone());
        Ok(Self { path: self.path.clone(), table })
    }

    pub(crate) fn system(&self) -> Result<&str, Error> {
        self.table
            .get("system")
            .and_then(Value::as_str)
            .ok_or_else(|| self.error("it needs a line such as system = \"tagger\""))
    }

    /// The whole file as a system's settings.
    pub(crate) fn settings<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let mut table = self.table.clone();
        table.remove("system");
        table.try_into().map_err(|cause| self.error(cause.to_string().trim().replace('\n', " ")))
    }

    /// What decides the weights: not the card, nor how often they are saved.
    pub(crate) fn fingerprint(&self) -> String {
        let mut table = self.table.clone();
        table.remove("card");
        table.remove("keep-init");
        if let Some(Value::Table(training)) = table.get_mut("training") {
            training.remove("checkpoint-seconds");
        }
        table.to_string()
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.path, cause)
    }
}

fn merge(table: &mut Table, changes: Table) {
    for (key, value) in changes {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(changes)) => merge(inner, changes),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}
