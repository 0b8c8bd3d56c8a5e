//! Streaming with a system that was made for whole utterances.

use std::sync::Arc;

use yodomi_model::{Detector, Input};
use yodomi_transcript::Lang;

use crate::system::gap_after;
use crate::{Ahead, Label, Note, System, Window};

/// How many emitted tokens of the open sentence the detector reads again.
const CONTEXT: usize = 12;
/// The shortest pause, in seconds, that ends a sentence.
const SENTENCE_PAUSE_S: f64 = 0.7;

/// Runs a detector over the newest tokens, and ends a sentence at a pause, a line end or a stop.
pub struct Sliding(pub Arc<dyn Detector>);

impl System for Sliding {
    fn lang(&self) -> Lang {
        self.0.lang()
    }

    fn label(&self, window: Window<'_>, _: &mut Vec<Note>) -> Vec<Label> {
        let waiting = window.waiting();
        let first = window.sentence_start().max(waiting.start.saturating_sub(CONTEXT));
        let utterance = &window.excerpt(first);
        let labellings = self.0.detect(&[Input { utterance, frames: None }]);
        let mut found: Vec<_> = labellings.into_iter().flat_map(|l| l.disfluencies).collect();
        // What was emitted as the start of a fluent word must not lose its end.
        found.retain(|found| {
            let start = first + utterance.tokens_in(&found.bytes).start;
            window.settled.get(start).is_none_or(|label| label.layers() != [None; 2])
        });
        let mut labels = Label::of_spans(utterance, &found).split_off(waiting.start - first);
        for (token, label) in waiting.zip(&mut labels) {
            label.ends_sentence = ends_sentence(window, token);
        }
        labels
    }
}

fn ends_sentence(window: Window<'_>, token: usize) -> bool {
    let tokens = &window.utterance.tokens;
    let pause = match (tokens.get(token + 1), window.ahead) {
        (Some(next), _) => {
            next.time.zip(tokens[token].time).map(|(next, own)| next.start - own.end)
        }
        (None, Ahead::Silence(seconds)) => Some(seconds),
        (None, _) => None,
    };
    pause.is_some_and(|pause| pause >= SENTENCE_PAUSE_S)
        || gap_after(window.utterance, token).contains(['\n', '.', '?', '!', '。', '？', '！'])
}
