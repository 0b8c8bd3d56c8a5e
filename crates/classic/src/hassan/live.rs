//! The pipeline on a stream: it reads the open sentence again whenever a word is due.

use yodomi_model::Input;
use yodomi_stream::{Ahead, Label, Note, System, Window};
use yodomi_transcript::Lang;

use super::Hassan;
use super::labels::Mark;
use crate::sheet::Ending;
use crate::speech::Word;

/// How many words before the open sentence are read, for the windows of its first words.
const CONTEXT: usize = 4;
/// The most emitted words that are read.
const LONGEST_PAST: usize = 32;
/// A word is known only once it has ended, so this much of a silence may be the next word.
const WORD_SECONDS: f64 = 0.4;

impl System for Hassan {
    fn lang(&self) -> Lang {
        self.pipeline.lexicon.lang
    }

    fn label(&self, window: Window<'_>, _: &mut Vec<Note>) -> Vec<Label> {
        let emitted = window.settled.len();
        let first = window
            .sentence_start()
            .saturating_sub(CONTEXT)
            .max(emitted.saturating_sub(LONGEST_PAST));
        let utterance = &window.excerpt(first);
        let words = Word::all(Input { utterance, frames: None });
        let waiting = match window.ahead {
            Ahead::End => None,
            Ahead::Silence(seconds) if seconds > WORD_SECONDS => {
                Some((Ending::Silent, seconds - WORD_SECONDS))
            }
            Ahead::Silence(_) | Ahead::Unknown => Some((Ending::Open, 0.0)),
        };
        let settled: Vec<bool> =
            window.settled[first..].iter().map(|label| label.ends_sentence).collect();
        let drafts = self.run(&words, waiting, &settled);

        let spans = drafts.iter().flat_map(|(start, draft)| {
            draft.spans.iter().map(|span| span.clone().place(utterance, *start))
        });
        let mut labels = Label::of_spans(utterance, &spans.collect::<Vec<_>>());
        for (start, draft) in &drafts {
            let labels = &mut labels[*start..];
            for (at, (label, word)) in labels.iter_mut().zip(draft.words).enumerate() {
                // A comma before a removed word only set that word off.
                label.has_comma =
                    draft.marks[at] == Mark::Comma && draft.removed.get(at + 1) == Some(&false);
                label.spelling = self.pipeline.lexicon.spelling(&word.form).map(String::from);
            }
            for piece in draft.pieces().into_iter().filter(|piece| draft.is_closed(piece)) {
                let last = &mut labels[piece.end - 1];
                (last.ends_sentence, last.is_question) =
                    (true, draft.marks[piece].contains(&Mark::Question));
            }
        }
        labels.split_off(emitted - first)
    }
}
