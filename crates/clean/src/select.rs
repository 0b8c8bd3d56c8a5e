//! Choosing the tokens to delete.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Keep, Kind, RepairType, Utterance, normal_form, tokenise};

use crate::lexicon::{Line, TITLES};
use crate::verdict::is_repaired;

/// What to delete.
#[derive(Clone, Debug)]
pub struct CleanOptions {
    /// The kinds that go.
    pub remove: Vec<Kind>,
    /// The least probability at which a model's finding goes. A person's mark always does.
    pub threshold: f32,
    /// Words or phrases that never go. A finding that holds one stays whole.
    pub keep: Vec<String>,
    /// Words or phrases that always go, in any language.
    pub fillers: Vec<String>,
}

impl CleanOptions {
    /// The kinds that go by default.
    pub const DEFAULT_KINDS: [Kind; 4] =
        [Kind::Filler, Kind::Fragment, Kind::Reparandum, Kind::EditingTerm];
    /// The default threshold.
    pub const DEFAULT_THRESHOLD: f32 = 0.65;

    /// Whether a finding may go. Doubt is a matter of the threshold; the other reasons are final.
    pub fn is_safe(&self, found: &Disfluency) -> bool {
        match found.keep {
            None => found.p.is_none_or(|p| p >= self.threshold),
            Some(Keep::Doubt) => found.p.is_some_and(|p| p >= self.threshold),
            Some(_) => false,
        }
    }
}

impl Default for CleanOptions {
    fn default() -> Self {
        Self {
            remove: Self::DEFAULT_KINDS.to_vec(),
            threshold: Self::DEFAULT_THRESHOLD,
            keep: Vec::new(),
            fillers: Vec::new(),
        }
    }
}

/// Why a token is deleted, which tells whose the punctuation around it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cut {
    /// It interrupts the sentence, as a filler does.
    Aside,
    /// It is abandoned.
    Abandoned,
    /// What follows takes its place.
    Replaced,
}

/// For each token, why it is deleted, if it is.
pub(crate) fn select(utterance: &Utterance, options: &CleanOptions) -> Vec<Option<Cut>> {
    let count = utterance.tokens.len();
    let mut cuts = vec![None; count];
    let mut is_kept = vec![false; count];
    matches(utterance, &options.keep).for_each(|tokens| is_kept[tokens].fill(true));
    let mut cut = |tokens: Range<usize>, why: Cut| {
        let goes = !is_kept[tokens.clone()].contains(&true);
        cuts[tokens].iter_mut().filter(|_| goes).for_each(|cut| *cut = Some(why).max(*cut));
        goes
    };
    matches(utterance, &options.fillers).for_each(|tokens| _ = cut(tokens, Cut::Aside));

    // The token after the latest reparandum and its interregnum, and whether that reparandum goes.
    let mut repair: Option<(usize, bool)> = None;
    let (line, mut asides) = (Line(utterance), vec![None; count]);
    let findings = || utterance.disfluencies.iter().filter(|found| !found.bytes.is_empty());
    for found in findings().filter(|found| !is_repaired(found)) {
        asides[utterance.tokens_in(&found.bytes)].fill(Some(found.kind));
    }
    for found in findings() {
        let tokens = line.with_length_marks(utterance.tokens_in(&found.bytes));
        let open = repair.filter(|&(end, _)| tokens.start <= end);
        let is_sure = match open {
            // "I mean" must not go and leave both versions standing, nor stay alone.
            Some((_, goes))
                if found.kind == Kind::EditingTerm
                    && options.remove.contains(&Kind::Reparandum) =>
            {
                goes
            }
            _ => options.is_safe(found),
        };
        let why = match (found.kind, found.repair_type) {
            (Kind::Reparandum, Some(RepairType::Restart)) => Cut::Abandoned,
            (Kind::Reparandum | Kind::Fragment, _) => Cut::Replaced,
            _ => Cut::Aside,
        };
        let is_models_repair = found.kind == Kind::Reparandum && found.p.is_some();
        let tokens = if is_models_repair { with_title(line, tokens, &asides) } else { tokens };
        let goes = is_sure && options.remove.contains(&found.kind) && cut(tokens.clone(), why);
        repair = match open {
            Some((end, _)) if found.kind == Kind::Reparandum && tokens.end > end => {
                Some((tokens.end, goes))
            }
            Some((end, earlier)) => Some((end.max(tokens.end), earlier)),
            None => (why != Cut::Aside).then_some((tokens.end, goes)),
        };
    }
    cuts
}

/// A name takes its title along if the repair has one of its own: Mr. Lee, sorry, Dr. Li.
fn with_title(line: Line<'_>, tokens: Range<usize>, asides: &[Option<Kind>]) -> Range<usize> {
    let is_title = |word: &str| TITLES.contains(word);
    let has_title = is_title(line.before(tokens.start, 1)) && !is_title(line.word(tokens.start));
    let repair =
        || tokens.end + asides[tokens.end..].iter().take_while(|kind| kind.is_some()).count();
    tokens.start - usize::from(has_title && is_title(line.word(repair())))..tokens.end
}

/// The runs of tokens that spell one of `phrases`, in any letter case.
fn matches(utterance: &Utterance, phrases: &[String]) -> impl Iterator<Item = Range<usize>> {
    phrases.iter().flat_map(move |phrase| {
        let words: Vec<_> =
            tokenise(phrase, utterance.lang).into_iter().map(|t| normal_form(&phrase[t])).collect();
        (words.len()..=utterance.tokens.len()).filter_map(move |end| {
            let run = end - words.len()..end;
            let spelled = run.clone().map(|index| normal_form(utterance.word(index)));
            (!run.is_empty() && spelled.zip(&words).all(|(a, b)| a == *b)).then_some(run)
        })
    })
}
