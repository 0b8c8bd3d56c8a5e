//! The models that are part of the program. Each has its training data's licence.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use yodomi_model::model_path;
use yodomi_transcript::Lang;

use crate::{BUILT_IN_STREAMING, Engine, Error, LoadOptions, Model};

/// Each built-in model's name, language and file. The first of a language is its default.
pub static BUILT_IN: &[(&str, Lang, &[u8])] = &[
    #[cfg(feature = "en")]
    ("en", Lang::En, yodomi_model_en::BYTES),
    #[cfg(feature = "en-open")]
    ("en-open", Lang::En, yodomi_model_en_open::BYTES),
    #[cfg(feature = "ja")]
    ("ja", Lang::Ja, yodomi_model_ja::BYTES),
];

fn find(name: &Path) -> Option<&'static (&'static str, Lang, &'static [u8])> {
    BUILT_IN.iter().find(|(known, ..)| Path::new(known) == name)
}

/// The file of a model that is not built in.
fn file_of(model: &Path) -> Result<PathBuf, Error> {
    if model.exists() || model.extension().is_some() || model.components().count() > 1 {
        return Ok(model_path(model));
    }
    let names: Vec<_> = BUILT_IN.iter().map(|(name, ..)| *name).collect();
    let cause = format!("no such file, nor one of the built-in models ({})", names.join(", "));
    let cause = std::io::Error::new(std::io::ErrorKind::NotFound, cause).into();
    Err(Error::Model { name: model.display().to_string(), cause })
}

/// The contents of a built-in model, a model file, or a training directory's model.
///
/// # Errors
/// When it is none of those.
pub fn model_bytes(model: &Path) -> Result<Cow<'static, [u8]>, Error> {
    let unreadable = |cause: std::io::Error| Error::Model {
        name: model.display().to_string(),
        cause: cause.into(),
    };
    let streaming = BUILT_IN_STREAMING.iter().find(|(known, _)| Path::new(known) == model);
    match find(model).map(|found| found.2).or(streaming.map(|found| found.1)) {
        Some(bytes) => Ok(bytes.into()),
        None => Ok(std::fs::read(file_of(model)?).map_err(unreadable)?.into()),
    }
}

impl Engine {
    /// An engine with the built-in models that the crate's features chose.
    pub fn built_in(options: LoadOptions) -> Self {
        Self::new(
            BUILT_IN
                .iter()
                .map(|&(name, lang, bytes)| Model::embedded(name, lang, bytes, options))
                .collect(),
        )
    }

    /// An engine with one built-in model, model file, or training directory's model.
    ///
    /// # Errors
    /// When the file is missing, damaged, or of another format version.
    pub fn with_model(model: &Path, options: LoadOptions) -> Result<Self, Error> {
        Ok(Self::new(vec![match find(model) {
            Some(&(name, lang, bytes)) => Model::embedded(name, lang, bytes, options),
            None => Model::read(&file_of(model)?, options)?,
        }]))
    }
}
