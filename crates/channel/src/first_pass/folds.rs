//! The training sentences, divided into folds.

use rustc_hash::FxHashMap;
use yodomi_model::hash::key;
use yodomi_transcript::Utterance;

use super::ChannelConfig;
use crate::noisy::AnnotatedSentence;
use crate::windows;

fn source(utterance: &Utterance) -> Option<&str> {
    utterance.recording.as_deref().or(utterance.speaker.as_deref())
}

/// Deals out whole recordings (or speakers), so that neither a conversation's topic nor a second
/// copy of it reaches the models that score it. With too few of those, folds are equal stretches.
/// Runs together the share `config.join` of neighbours.
pub(super) fn divide(
    sentences: Vec<(&Utterance, AnnotatedSentence)>,
    config: &ChannelConfig,
) -> Vec<Vec<AnnotatedSentence>> {
    let mut numbers = FxHashMap::default();
    for (utterance, _) in &sentences {
        let next = numbers.len();
        numbers.entry(source(utterance)).or_insert(next);
    }
    let (total, count) = (sentences.len(), config.folds.min(sentences.len()));
    let mut folds = vec![Vec::<AnnotatedSentence>::new(); count];
    let mut previous = None;
    for (index, (utterance, sentence)) in sentences.into_iter().enumerate() {
        let number = numbers[&source(utterance)];
        let fold = if numbers.len() >= count { number % count } else { index * count / total };
        let draw = f64::from(key(&[index as u32, 0, 0])) / f64::from(u32::MAX);
        let joins = previous.replace((number, fold)) == Some((number, fold)) && draw < config.join;
        match folds[fold].last_mut() {
            Some(last)
                if joins && last.symbols.len() + sentence.symbols.len() <= windows::WIDTH =>
            {
                last.append(sentence)
            }
            _ => folds[fold].push(sentence),
        }
    }
    folds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::noisy::{AnnotatedRepair, Symbol};

    /// Two-token sentences with a repair, whose ids are their recordings.
    fn divide_recordings(recordings: &[u32], join: f64) -> Vec<Vec<AnnotatedSentence>> {
        let utterance =
            |n: &u32| Utterance { recording: Some(n.to_string()), ..Utterance::default() };
        let utterances: Vec<_> = recordings.iter().map(utterance).collect();
        let sentence = |&id: &u32| AnnotatedSentence {
            symbols: vec![Symbol { id, ..Symbol::default() }; 2],
            tags: Vec::new(),
            repairs: vec![AnnotatedRepair { reparandum: 0..1, phrases: Vec::new(), repair_len: 1 }],
        };
        let sentences = utterances.iter().zip(recordings.iter().map(sentence)).collect();
        divide(sentences, &ChannelConfig { folds: 2, join, ..ChannelConfig::default() })
    }

    #[test]
    fn a_recording_stays_in_one_fold_unless_it_is_the_only_one() {
        let ids = |recordings| -> Vec<Vec<u32>> {
            let ids =
                |fold: &Vec<AnnotatedSentence>| fold.iter().map(|s| s.symbols[0].id).collect();
            divide_recordings(recordings, 0.0).iter().map(ids).collect()
        };
        assert_eq!(ids(&[7, 7, 8, 9, 7, 8]), [vec![7, 7, 9, 7], vec![8, 8]]);
        assert_eq!(ids(&[7, 7, 7, 7]), [[7, 7], [7, 7]]);
    }

    #[test]
    fn joined_sentences_keep_their_repairs() {
        let folds = divide_recordings(&[7, 7, 7, 8], 1.0);
        assert_eq!(
            folds[0][0].edits().iter().map(|edit| edit.start).collect::<Vec<_>>(),
            [0, 2, 4]
        );
        assert_eq!((folds[0].len(), folds[1].len()), (1, 1));
    }
}
