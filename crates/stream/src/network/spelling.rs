//! The capitals of names and acronyms.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_tagger::reading::Vocabulary;
use yodomi_transcript::normal_form;

use super::Lesson;

/// The most words in each list.
const LIMIT: usize = 8000;

/// Spellings by normal form. They are stored as two lists of words.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Lists", into = "Lists")]
pub(super) struct Spellings {
    lists: Lists,
    /// With whether the word always has them.
    by_form: FxHashMap<String, (String, bool)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Lists {
    /// Words that training hardly saw without their capitals: Denver, NASA.
    always: Vocabulary,
    /// The others, where their capitals are more than the first letter: US, IT.
    sometimes: Vocabulary,
}

impl Spellings {
    /// The spellings in `lessons`, and the `known` names that they lack.
    pub fn learn<'a>(lessons: impl Iterator<Item = &'a Lesson<'a>>, known: Option<&Self>) -> Self {
        let mut counts: FxHashMap<&str, FxHashMap<&str, usize>> = FxHashMap::default();
        for lesson in lessons {
            let words = lesson.words.iter().enumerate();
            for (token, (word, _)) in words.filter(|(_, (_, answers))| answers.capital.is_some()) {
                let spellings = counts.entry(&word.form).or_default();
                *spellings.entry(lesson.utterance.word(token)).or_default() += 1;
            }
        }
        let [mut always, mut sometimes]: [FxHashMap<String, usize>; 2] = Default::default();
        for spellings in counts.values() {
            let capitalised =
                spellings.iter().filter(|(word, _)| word.contains(char::is_uppercase));
            let total = capitalised.clone().map(|(_, count)| count).sum::<usize>();
            let Some((word, _)) = capitalised.max_by_key(|&(word, count)| (count, word)) else {
                continue;
            };
            if total * 10 >= spellings.values().sum::<usize>() * 9 && total > 1 {
                always.insert(word.to_string(), total);
            } else if word.chars().skip(1).any(char::is_uppercase) {
                sometimes.insert(word.to_string(), total);
            }
        }
        for (form, (word, is_always)) in known.iter().flat_map(|known| &known.by_form) {
            let own = counts.get(form.as_str());
            if *is_always && own.is_none_or(|own| own.keys().all(|own| own == word)) {
                always.entry(word.clone()).or_insert(1);
            }
        }
        let [always, sometimes] = [always, sometimes].map(|list| Vocabulary::of(list, 1, LIMIT));
        Lists { always, sometimes }.into()
    }

    /// A word's capitals, given the network's probability that it has any.
    pub fn spell(&self, form: &str, p: f32) -> Option<String> {
        match self.by_form.get(form) {
            Some((spelling, is_always)) if *is_always || p > 0.5 => Some(spelling.clone()),
            _ if p > 0.5 && !form.contains('.') => {
                let mut letters = form.chars();
                Some(letters.next()?.to_uppercase().chain(letters).collect())
            }
            _ => None,
        }
    }
}

impl From<Lists> for Spellings {
    fn from(lists: Lists) -> Self {
        let mut by_form = FxHashMap::default();
        for (list, is_always) in [(&lists.always, true), (&lists.sometimes, false)] {
            let words = (1..).map_while(|number| list.entry(number));
            by_form.extend(words.map(|word| (normal_form(word).into(), (word.into(), is_always))));
        }
        Self { lists, by_form }
    }
}

impl From<Spellings> for Lists {
    fn from(spellings: Spellings) -> Self {
        spellings.lists
    }
}
