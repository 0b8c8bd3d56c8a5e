//! What is counted of one hypothesis, in a form that shards can add up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use yodomi_score::{Counts, Measure, Options, Oracle, Points, Scores, WordErrors};
use yodomi_transcript::{Kind, Utterance};

use super::pairs::Pairs;
use crate::merge::is_count;

/// Tokens shown on each side of an error.
const CONTEXT_TOKENS: usize = 8;
const THRESHOLD_STEPS: usize = 40;

/// What to count.
#[derive(Debug)]
pub(super) struct Request {
    pub options: Options,
    /// The kinds whose mistakes are listed.
    pub listed: Option<Vec<Kind>>,
    pub curves: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tally {
    pub name: String,
    pub measures: Vec<String>,
    /// By recording, for each measure: the counts of tokens and of spans.
    pub recordings: BTreeMap<String, Vec<[Counts; 2]>>,
    pub time_errors: Vec<[f64; 3]>,
    pub oracle: Option<Oracle>,
    /// With `--align`: the word errors, and each speaker's points.
    pub alignment: Option<(WordErrors, Vec<Points>)>,
    pub errors: Vec<InContext>,
    /// As ever surer findings are required, the token counts of each kind.
    pub curves: Vec<[Counts; Kind::ALL.len()]>,
}

/// A mistake, with the text before it, its own, and the text after it.
#[derive(Serialize, Deserialize)]
pub(super) struct InContext {
    /// Of its utterance in the reference.
    place: usize,
    pub id: String,
    pub error: String,
    pub text: [String; 3],
}

impl Tally {
    /// `lists` is the kind that the hypothesis's n-best lists mark.
    pub fn new(name: String, pairs: Pairs, lists: Option<Kind>, request: &Request) -> Self {
        let (reference, hypothesis, options) =
            (&*pairs.reference, &pairs.hypothesis, &request.options);
        let counts = |scores: Scores| scores.0.iter().map(|(_, s)| [s.tokens, s.spans]).collect();
        let recordings = yodomi_score::by_recording(reference, hypothesis, options).into_iter();
        let errors =
            |kinds: &Vec<Kind>| in_context(&pairs, &Measure::Kinds(kinds.clone()), options);
        Self {
            name,
            measures: Scores::new(options)
                .0
                .iter()
                .map(|(measure, _)| measure.to_string())
                .collect(),
            recordings: recordings
                .map(|(name, scores)| (name.to_owned(), counts(scores)))
                .collect(),
            time_errors: yodomi_score::time_errors(reference, hypothesis),
            oracle: lists.map(|kind| yodomi_score::oracle(reference, hypothesis, kind, options)),
            errors: request.listed.as_ref().map(errors).unwrap_or_default(),
            curves: if request.curves {
                curves(reference, pairs.hypothesis, options)
            } else {
                Vec::new()
            },
            alignment: pairs.alignment,
        }
    }

    /// Whether one from a file has counts that can be true, for each of the `first` one's measures.
    pub fn is_sound(&self, first: &Self) -> bool {
        let (words, points) = self.alignment.clone().unwrap_or_default();
        let mut counts = (self
            .recordings
            .values()
            .flatten()
            .flatten()
            .chain(self.curves.as_flattened())
            .copied())
        .chain(self.oracle.map(|oracle| oracle.tokens))
        .chain(points.iter().flat_map(|points| [points.interruptions, points.boundaries]));
        self.measures == first.measures
            && self.recordings.values().all(|counts| counts.len() == self.measures.len())
            && [words.reference, words.substitutions, words.deletions, words.insertions]
                .into_iter()
                .all(is_count)
            && counts.all(|Counts { reference, hypothesis, correct }| {
                is_count(reference.max(hypothesis)) && correct <= reference.min(hypothesis)
            })
    }

    /// Adds the next shard.
    pub fn add(&mut self, other: Self) {
        for (name, more) in other.recordings {
            let sums =
                self.recordings.entry(name).or_insert_with(|| vec![Default::default(); more.len()]);
            add(sums.as_flattened_mut(), more.as_flattened());
        }
        add(self.curves.as_flattened_mut(), other.curves.as_flattened());
        self.time_errors.extend(other.time_errors);
        if let Some(more) = other.oracle {
            let oracle = self.oracle.get_or_insert(Oracle { tokens: Counts::default(), ..more });
            oracle.tokens += more.tokens;
            oracle.longest = oracle.longest.max(more.longest);
        }
        if let Some(((words, points), (more_words, more_points))) =
            self.alignment.as_mut().zip(other.alignment)
        {
            *words += more_words;
            points.extend(more_points);
        }
        self.errors.extend(other.errors);
        self.errors.sort_by_key(|error| error.place);
    }
}

fn curves(
    reference: &[Utterance],
    mut hypothesis: Vec<Utterance>,
    options: &Options,
) -> Vec<[Counts; Kind::ALL.len()]> {
    let mut sums = vec![[Counts::default(); Kind::ALL.len()]; THRESHOLD_STEPS];
    for (truth, guess) in reference.chunks(1).zip(hypothesis.chunks_mut(1)) {
        let mut counts = None;
        for (step, sums) in sums.iter_mut().enumerate() {
            let (threshold, found) =
                (step as f32 / THRESHOLD_STEPS as f32, &mut guess[0].disfluencies);
            // Most steps drop nothing, and then the counts stay.
            if found.extract_if(.., |found| found.p.is_some_and(|p| p < threshold)).count() > 0 {
                counts = None;
            }
            let counts = counts.get_or_insert_with(|| {
                let scores = yodomi_score::score(truth, guess, options);
                Kind::ALL.map(|kind| scores.kind(kind).tokens)
            });
            add(sums, counts);
        }
    }
    sums
}

fn add(sums: &mut [Counts], more: &[Counts]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += *more);
}

fn in_context(pairs: &Pairs, measure: &Measure, options: &Options) -> Vec<InContext> {
    let mut errors = Vec::new();
    for ((truth, guess), &place) in pairs.reference.iter().zip(&pairs.hypothesis).zip(&pairs.places)
    {
        for mistake in yodomi_score::mistakes(truth, guess, measure, options) {
            let first = mistake.tokens.start.saturating_sub(CONTEXT_TOKENS);
            let end = truth.tokens.len().min(mistake.tokens.end + CONTEXT_TOKENS);
            let (shown, wrong) = (truth.bytes_of(&(first..end)), truth.bytes_of(&mistake.tokens));
            let parts = [shown.start..wrong.start, wrong.clone(), wrong.end..shown.end];
            errors.push(InContext {
                place,
                id: truth.id.clone(),
                error: if mistake.missed { "miss" } else { "false alarm" }.into(),
                text: parts.map(|bytes| truth.text[bytes].to_owned()),
            });
        }
    }
    errors
}
