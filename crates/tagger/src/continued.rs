//! Readying a trained tagger to learn more.

use rustc_hash::FxHashMap;
use yodomi_ops::Builder;

use crate::tagger::Settings;
use crate::{Config, Sentence, Tagger};

/// Makes the outside state about as likely as it is in speech.
const OUTSIDE_BIAS: f32 = 4.0;

impl Tagger {
    /// This tagger with other settings, and an embedding for each new word that `sentences` have
    /// `min-count` times. Each starts as that of an unknown word, so no label changes yet.
    ///
    /// # Errors
    /// When a setting is out of range, or would change what the network is told or its size.
    pub fn continued<'a>(
        self,
        config: Config,
        sentences: impl Iterator<Item = Sentence<'a>>,
    ) -> Result<Self, String> {
        config.validate()?;
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        for word in sentences.flat_map(|sentence| sentence.words) {
            *counts.entry(config.visible(&word.form).to_owned()).or_default() += 1;
        }
        let words = self.settings.words.clone().extended(counts, config.min_count, usize::MAX);
        let new_words = self.settings.words.size()..words.size();
        let settings = Settings { config, words, ..self.settings.clone() };
        let built = Self::build(settings, Builder::random(0), None).map_err(|e| e.to_string())?;
        let Self { settings, network, mut params, .. } = built;

        let grows = |name: &str| name == "words" || name.starts_with("repairs");
        let mut shapes = self.params.iter().map(|(name, old)| (name, old.rows(), old.cols()));
        let is_kept = |(name, rows, cols): (&str, usize, usize)| {
            let twin = params.iter().find(|(other, _)| *other == name);
            twin.is_some_and(|(_, new)| grows(name) || (new.rows(), new.cols()) == (rows, cols))
        };
        if !shapes.all(is_kept) || settings.config.inputs != self.config().inputs {
            return Err("fine-tuning keeps the network's inputs, sizes and kinds; it can only gain reparanda".into());
        }
        drop(shapes);
        params.copy_overlap(&self.params);
        if let Some(head) = network.heads.get(self.network.heads.len()) {
            // A new output layer begins by finding nothing.
            params.value_mut(head.output.weights).values_mut().fill(0.0);
            params.value_mut(head.output.bias).values_mut()[0] = OUTSIDE_BIAS;
        }
        let table = params.value_mut(network.words);
        let unknown = table.row(0).to_vec();
        new_words.for_each(|row| table.row_mut(row).copy_from_slice(&unknown));
        Ok(Self { settings, network, params, ..self })
    }
}
