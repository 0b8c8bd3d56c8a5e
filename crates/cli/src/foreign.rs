//! Telling of the utterances whose language no model knows, without a line for each part of a file.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use yodomi_transcript::Utterance;

/// By input: how many such utterances its warning told of, and how many there have been.
#[derive(Default)]
pub struct Foreign(Mutex<BTreeMap<String, [usize; 2]>>);

impl Foreign {
    pub fn add<'a>(&self, name: &str, mut utterances: impl Iterator<Item = &'a Utterance>) {
        let Some(Utterance { id, .. }) = utterances.next() else { return };
        let more = utterances.count();
        let mut inputs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let [_, all] = inputs.entry(name.to_owned()).or_insert_with(|| {
            let others = if more > 0 { format!(" and {more} more") } else { String::new() };
            log::warn!(
                "{name}: no model knows the language of utterance {id}{others}, so nothing is marked there; --lang overrides the language"
            );
            [1 + more, 0]
        });
        *all += 1 + more;
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        let inputs = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (name, [_, all]) in inputs.iter().filter(|(_, [told, all])| all > told) {
            log::warn!("{name}: in all, no model knows the language of {all} utterances");
        }
    }
}
