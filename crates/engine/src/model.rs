//! Models, and the list of systems that they can hold.

use std::path::Path;
use std::sync::OnceLock;

use yodomi_channel::ChannelModel;
use yodomi_channel::lstm::LanguageModel;
use yodomi_classic::{Hassan, Lexicon, Liu};
use yodomi_fusion::{Fusion, Verifier};
use yodomi_model::{Detector, ModelFile};
use yodomi_ops::Precision;
use yodomi_stream::LiveTagger;
use yodomi_tagger::Tagger;
use yodomi_transcript::Lang;

use crate::Error;

/// How a model is run.
#[derive(Clone, Copy, Debug)]
pub struct LoadOptions {
    /// The number type of its networks' products.
    pub precision: Precision,
    /// Whether a fused system reranks, or gives its tagger's labels.
    pub rerank: bool,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self { precision: Precision::Int8, rerank: true }
    }
}

pub(crate) fn load(
    bytes: &[u8],
    options: LoadOptions,
) -> Result<Box<dyn Detector>, yodomi_model::Error> {
    let file = ModelFile::parse(bytes)?;
    let tagger_alone = !options.rerank && file.parts().any(|part| part == Tagger::NAME);
    Ok(match if tagger_alone { Tagger::NAME } else { &file.system } {
        Tagger::NAME => Box::new(Tagger::load(&file, Tagger::NAME, options.precision)?),
        ChannelModel::NAME => Box::new(ChannelModel::load(&file, ChannelModel::NAME)?),
        Fusion::NAME => Box::new(Fusion::load(&file, options.precision)?),
        Verifier::NAME => Box::new(Verifier::load(&file, options.precision)?),
        Liu::NAME => Box::new(Liu::load(&file)?),
        Hassan::NAME => Box::new(Hassan::load(&file, |bytes| load(bytes, options))?),
        LanguageModel::NAME | Lexicon::NAME => {
            return Err(yodomi_model::Error::OnlyAPart(file.system));
        }
        LiveTagger::NAME => return Err(yodomi_model::Error::OnlyStreams),
        other => return Err(yodomi_model::Error::System(other.to_owned())),
    })
}

/// A model of any system. It is immutable, and threads can share it.
pub struct Model {
    name: String,
    lang: Lang,
    /// What an embedded model is loaded from when it is first needed.
    embedded: (&'static [u8], LoadOptions),
    detector: OnceLock<Box<dyn Detector>>,
}

impl Model {
    /// Loads a model file.
    ///
    /// # Errors
    /// When it is missing, damaged, or of another format version.
    pub fn read(path: &Path, options: LoadOptions) -> Result<Self, Error> {
        let name = path.display().to_string();
        match std::fs::read(path).map_err(Into::into).and_then(|bytes| load(&bytes, options)) {
            Ok(detector) => Ok(Self::of(name, detector)),
            Err(cause) => Err(Error::Model { name, cause }),
        }
    }

    /// Wraps any system.
    pub fn of(name: String, detector: Box<dyn Detector>) -> Self {
        Self {
            name,
            lang: detector.lang(),
            embedded: (&[], LoadOptions::default()),
            detector: detector.into(),
        }
    }

    /// A model for `lang` that is part of the program. It costs nothing until that language appears.
    pub fn embedded(name: &str, lang: Lang, bytes: &'static [u8], options: LoadOptions) -> Self {
        Self { name: name.to_owned(), lang, embedded: (bytes, options), detector: OnceLock::new() }
    }

    /// Its name or path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The language that it knows.
    pub fn lang(&self) -> Lang {
        self.lang
    }

    pub(crate) fn detector(&self) -> Result<&dyn Detector, Error> {
        if let Some(detector) = self.detector.get() {
            return Ok(&**detector);
        }
        let (bytes, options) = self.embedded;
        let detector = load(bytes, options)
            .map_err(|cause| Error::Model { name: self.name.clone(), cause })?;
        Ok(&**self.detector.get_or_init(|| detector))
    }
}
