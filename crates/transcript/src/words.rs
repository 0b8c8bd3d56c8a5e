//! Small sets of words, looked up without regard to case and without allocating.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

/// A set written as lower-case words with spaces between them.
pub struct Words {
    listed: &'static str,
    set: OnceLock<FxHashSet<&'static [u8]>>,
}

impl Words {
    const LONGEST: usize = 24;

    /// The set of these words, which is built when it is first used.
    pub const fn new(listed: &'static str) -> Self {
        Self { listed, set: OnceLock::new() }
    }

    /// Whether `word` is listed, whatever the case of its ASCII letters.
    pub fn contains(&self, word: &str) -> bool {
        let mut buffer = [0; Self::LONGEST];
        let Some(lower) = buffer.get_mut(..word.len()) else { return false };
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        let all = || self.listed.split_whitespace().map(str::as_bytes).collect();
        self.set.get_or_init(all).contains(&*lower)
    }
}

/// Whether `word` is one of the two hundred or so commonest words of spoken English.
pub fn is_common_english(word: &str) -> bool {
    COMMON_ENGLISH.contains(word)
}

/// The commonest words of spoken English, without their clitics.
pub(crate) static COMMON_ENGLISH: Words = Words::new(
    "a about actually after again all also always am an and another any anything are aren around \
     as at back basically be because been before being better between big both but by call came \
     can come could couldn day definitely did didn do does doesn doing don done down each even \
     ever every everything exactly feel few find first for from get give go going gonna good got \
     great guess had has have haven having he hello help her here hey him his how i if in into is \
     isn it its just keep kind know last let like little long look lot made make many may maybe \
     me mean might more most much must my need never new next no not nothing now of off okay on \
     one only or other our out over people please pretty probably put really right said same say \
     see she should so some someone something sometimes sorry still stop such sure take tell than \
     thank thanks that the their them then there these they thing things think this those thought \
     three through time to today too two up us very wait want wanted was wasn way we well went \
     were what when where which while who why will with won work would wouldn yeah year yes you \
     your",
);
