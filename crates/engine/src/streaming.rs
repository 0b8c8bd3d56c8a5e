//! Loading the systems for live speech.

use std::path::Path;
use std::sync::Arc;

use yodomi_classic::Hassan;
use yodomi_model::ModelFile;
use yodomi_stream::{LiveTagger, Options, Session, Sliding, System};
use yodomi_transcript::Lang;

use crate::{BUILT_IN, Error, LoadOptions, model, model_bytes};

/// The built-in streaming models. `NAME-stream` takes the place of the built-in model `NAME`.
pub static BUILT_IN_STREAMING: &[(&str, &[u8])] = &[
    #[cfg(feature = "en")]
    ("en-stream", yodomi_model_en_stream::BYTES),
    #[cfg(feature = "en-open")]
    ("en-open-stream", yodomi_model_en_open_stream::BYTES),
];

/// Loaded models, from which any number of sessions can start.
///
/// ```
/// use yodomi_engine::Streamer;
/// use yodomi_engine::stream::{Event, Word};
///
/// # if cfg!(feature = "en") {
/// let mut session = Streamer::built_in(Default::default())?.session(Default::default())?;
/// for word in "um we took the the early ferry".split(' ') {
///     session.push(Word::new(word))?;
/// }
/// session.flush();
/// let Some(Event::Sentence(sentence)) = session.events().last() else { panic!() };
/// assert_eq!(sentence.text, "We took the early ferry.");
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Streamer(Vec<Arc<dyn System>>);

impl Streamer {
    /// The first built-in model of each language.
    ///
    /// # Errors
    /// When one is damaged.
    pub fn built_in(options: LoadOptions) -> Result<Self, Error> {
        let first = |lang| BUILT_IN.iter().find(|model| model.1 == lang);
        let models = [Lang::En, Lang::Ja].into_iter().filter_map(first);
        models.map(|(name, ..)| load(Path::new(name), options)).collect::<Result<_, _>>().map(Self)
    }

    /// One built-in model, model file, or training directory's model.
    /// One that was made for whole utterances ends sentences at pauses.
    ///
    /// # Errors
    /// When the file is missing, damaged, or of another format version.
    pub fn with_model(model: &Path, options: LoadOptions) -> Result<Self, Error> {
        Ok(Self(vec![load(model, options)?]))
    }

    /// Begins a stream.
    ///
    /// # Errors
    /// When an option is out of range.
    pub fn session(&self, options: Options) -> Result<Session, yodomi_stream::Error> {
        Session::new(self.0.clone(), options)
    }
}

fn load(model: &Path, options: LoadOptions) -> Result<Arc<dyn System>, Error> {
    let is_twin = |name: &str| name.strip_suffix("-stream").map(Path::new) == Some(model);
    let twin = BUILT_IN_STREAMING.iter().find(|(name, _)| is_twin(name));
    let bytes = model_bytes(twin.map_or(model, |(name, _)| Path::new(name)))?;
    system(&bytes, options)
        .map_err(|cause| Error::Model { name: model.display().to_string(), cause })
}

fn system(bytes: &[u8], options: LoadOptions) -> Result<Arc<dyn System>, yodomi_model::Error> {
    let file = ModelFile::parse(bytes)?;
    Ok(match file.system.as_str() {
        LiveTagger::NAME => Arc::new(LiveTagger::load(&file, options.precision)?),
        Hassan::NAME => Arc::new(Hassan::load(&file, |bytes| model::load(bytes, options))?),
        _ => Arc::new(Sliding(model::load(bytes, options)?.into())),
    })
}
