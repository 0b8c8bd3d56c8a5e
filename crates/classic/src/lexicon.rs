//! What all the systems know about words: their clusters, and a CRF for their parts of speech.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yodomi_model::hash::checksum;
use yodomi_model::n_best::runs;
use yodomi_model::{ModelFile, tables};
use yodomi_ngram::{BEGIN, Vocabulary};
use yodomi_transcript::{Lang, normal_form, tokenise};

use crate::brown::Bigrams;
use crate::error::check;
use crate::labeller::Labeller;
use crate::sheet::{Column, Ending, Sheet, UNTIMED};
use crate::sparse::Structure;
use crate::speech::{LONG_SILENCE_S, Word, pause_after};
use crate::{Corpus, CrfConfig, Error, Figures};

/// Hassan et al.'s features, and pairs of them.
const POS_TEMPLATES: &[&str] = &[
    "word[0] @-2..2",
    "cluster[0] @-2..2",
    "suffix1[0]",
    "suffix2[0]",
    "suffix3[0] @-1..1",
    "word[0] word[1] @-1..0",
    "class[-1] word[0]",
    "word[0] class[1]",
    "class[-1] class[0] class[1]",
];
/// Training sequences are cut this often, so that a model learns to do without the next words.
pub(crate) const CUT_WORDS: usize = 32;
const SILENCE_STEPS_S: [f64; 6] = [0.03, 0.15, 0.4, 0.8, 1.4, 2.2];
const DURATION_STEPS_S: [f64; 6] = [0.1, 0.16, 0.24, 0.33, 0.45, 0.6];

/// The settings of a [`Lexicon`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LexiconConfig {
    /// The most words that get clusters.
    pub vocabulary: usize,
    /// How many Brown clusters there are.
    pub clusters: usize,
    /// How many there are in a second, coarser clustering.
    pub classes: usize,
    /// How many of the commonest parts of speech are told apart.
    pub tags: usize,
    /// Their CRF.
    pub pos: CrfConfig,
}

impl Default for LexiconConfig {
    fn default() -> Self {
        Self { vocabulary: 50_000, clusters: 300, classes: 40, tags: 56, pos: CrfConfig::default() }
    }
}

/// Word clusters, spellings and a tagger of parts of speech.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lexicon {
    pub(crate) lang: Lang,
    pub(crate) vocabulary: Vocabulary,
    /// `[ids]`: the cluster and the class.
    clusters: Vec<[u16; 2]>,
    /// The words that mostly have a capital, by id.
    spellings: Vec<(u32, String)>,
    tags: Vec<String>,
    /// `None` if the training data had no parts of speech.
    pos: Option<Labeller>,
}

impl Lexicon {
    /// The name of this system, and of its part in a model file.
    pub const NAME: &str = "lexicon";

    /// Learns from a corpus. `more_text`, with a sentence on each line, improves the clusters.
    ///
    /// # Errors
    /// When a setting is not valid.
    pub fn train(config: &LexiconConfig, corpus: &Corpus, more_text: &str) -> Result<Self, Error> {
        check("clusters", config.clusters, [1, 4000])?;
        check("classes", config.classes, [1, 4000])?;
        check("tags", config.tags, [1, 254])?;
        let mut learner = config.pos.learner(POS_TEMPLATES)?;

        // Each word, and whether a sentence ends after it.
        let spoken = corpus
            .words
            .iter()
            .zip(&corpus.truths)
            .map(|(word, truth)| (word.form.as_str().into(), truth.ends_sentence));
        let written = more_text.split(['\n', '\r']).flat_map(|line| {
            let tokens = tokenise(line, Some(corpus.lang));
            let last = tokens.last().cloned();
            tokens
                .into_iter()
                .map(move |bytes| (normal_form(&line[bytes.clone()]), Some(bytes) == last))
        });
        let text: Vec<_> = spoken.chain(written).collect();
        let vocabulary =
            Vocabulary::most_frequent(text.iter().map(|(form, _)| &**form), config.vocabulary, 2);
        let ids = text
            .iter()
            .flat_map(|(form, is_last)| [Some(vocabulary.id(form)), is_last.then_some(BEGIN)]);
        let bigrams = Bigrams::of(&ids.flatten().collect::<Vec<_>>(), vocabulary.size());
        let (fine, coarse) =
            rayon::join(|| bigrams.cluster(config.clusters), || bigrams.cluster(config.classes));
        let clusters = fine.into_iter().zip(coarse).map(Into::into).collect();

        let (tags, labels) = commonest_tags(corpus, config.tags);
        let spellings = spellings(corpus, &vocabulary);
        let mut lexicon =
            Self { lang: corpus.lang, vocabulary, clusters, spellings, tags, pos: None };
        if lexicon.tags.is_empty() {
            return Ok(lexicon);
        }
        for lesson in corpus.lessons() {
            let sheet = lexicon.sheet(&lesson.words, None);
            for tagged in runs(lesson.truths.iter().map(|truth| truth.pos.is_some())) {
                for view in sheet.part(tagged, Ending::Closed).cut(CUT_WORDS) {
                    learner.add(&view, |row| {
                        lesson.truths[row].pos.map_or(0, |tag| labels[tag as usize])
                    });
                }
            }
        }
        lexicon.pos = Some(learner.finish(Structure::Chain));
        Ok(lexicon)
    }

    /// Reads the one stored as `part`.
    ///
    /// # Errors
    /// When that part is missing or damaged.
    pub fn load(file: &ModelFile<'_>, part: &str) -> Result<Self, yodomi_model::Error> {
        tables::load_if(file, part, Self::is_sound)
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.clusters.len() == self.vocabulary.size()
            && self.pos.as_ref().is_none_or(|pos| pos.is_sound(self.tags.len()))
    }

    /// The share of a corpus's parts of speech that it gets right, if both have any.
    pub fn measure(&self, corpus: &Corpus) -> Figures {
        let numbers: Vec<Option<u32>> =
            self.tags.iter().map(|tag| corpus.tags.get(tag).copied()).collect();
        let stretches = corpus.stretches();
        let outcomes = stretches.par_iter().flat_map_iter(|stretch| {
            let found = self.sheet(&stretch.words, None).column(Column::Pos).to_vec();
            found
                .into_iter()
                .zip(stretch.truths)
                .filter_map(|(tag, truth)| Some(numbers[tag as usize] == Some(truth.pos?)))
        });
        let outcomes: Vec<bool> = outcomes.collect();
        let accuracy =
            outcomes.iter().filter(|&&right| right).count() as f64 / outcomes.len() as f64;
        Vec::from_iter((!outcomes.is_empty()).then(|| ("POS accuracy".into(), accuracy)))
    }

    /// The columns that follow from the words and their times. `waiting` is given when more words
    /// may come: how that is seen, and the seconds of silence so far.
    pub(crate) fn sheet(&self, words: &[Word], waiting: Option<(Ending, f64)>) -> Sheet {
        let (ending, last_pause) = waiting.unwrap_or((Ending::Closed, LONG_SILENCE_S));
        let mut sheet = Sheet::default();
        sheet.set(Column::Word, words.iter().map(|word| checksum(word.form.as_bytes())));
        for (back, column) in
            [Column::Suffix1, Column::Suffix2, Column::Suffix3].into_iter().enumerate()
        {
            let start = |form: &str| form.char_indices().nth_back(back).map_or(0, |(at, _)| at);
            sheet.set(
                column,
                words.iter().map(|word| checksum(&word.form.as_bytes()[start(&word.form)..])),
            );
        }
        let clusters: Vec<_> = words
            .iter()
            .map(|word| self.clusters[self.vocabulary.id(&word.form) as usize])
            .collect();
        sheet.set(Column::Cluster, clusters.iter().map(|&[cluster, _]| cluster.into()));
        sheet.set(Column::Class, clusters.iter().map(|&[_, class]| class.into()));
        sheet.set(Column::Fragment, words.iter().map(|word| word.is_fragment().into()));

        let step = |steps: &[f64], seconds: Option<f64>| {
            seconds.map_or(UNTIMED, |s| steps.partition_point(|&step| step <= s) as u32)
        };
        let pauses = (0..words.len())
            .map(|at| if at + 1 < words.len() { pause_after(words, at) } else { Some(last_pause) });
        // Ten bins from no pause to one second.
        sheet.set(
            Column::Pause,
            pauses.clone().map(|pause| pause.map_or(UNTIMED, |s| (9.0 * s + 0.7).min(9.0) as u32)),
        );
        sheet.set(Column::Silence, pauses.map(|pause| step(&SILENCE_STEPS_S, pause)));
        sheet.set(
            Column::Duration,
            words.iter().map(|word| step(&DURATION_STEPS_S, word.duration())),
        );
        if let Some(pos) = &self.pos {
            let tags = pos.scores(&sheet.view(ending)).best();
            sheet.set(Column::Pos, tags.into_iter().map(u32::from));
        }
        sheet
    }

    /// A word with the capitals that it usually has, if it has any.
    pub(crate) fn spelling(&self, form: &str) -> Option<&str> {
        let found = self.spellings.binary_search_by_key(&self.vocabulary.id(form), |&(id, _)| id);
        found.ok().map(|at| self.spellings[at].1.as_str())
    }
}

/// The tags to tell apart, and the label for each of the corpus's. A rare compound tag goes with
/// its first part, and any other with the commonest.
fn commonest_tags(corpus: &Corpus, limit: usize) -> (Vec<String>, Vec<u8>) {
    let mut counts = vec![0; corpus.tags.len()];
    corpus.truths.iter().filter_map(|truth| truth.pos).for_each(|tag| counts[tag as usize] += 1);
    let mut ranked: Vec<_> =
        corpus.tags.iter().map(|(name, &tag)| (Reverse(counts[tag as usize]), name, tag)).collect();
    ranked.sort_unstable();
    let kept: Vec<String> = ranked.iter().take(limit).map(|&(_, name, _)| name.clone()).collect();
    let find = |name: &str| kept.iter().position(|tag| tag == name);
    let mut labels = vec![0; ranked.len()];
    for (_, name, tag) in ranked {
        labels[tag as usize] =
            find(name).or_else(|| find(name.split('+').next()?)).unwrap_or(0) as u8;
    }
    (kept, labels)
}

/// The spellings that most of a word's occurrences inside a sentence have.
fn spellings(corpus: &Corpus, vocabulary: &Vocabulary) -> Vec<(u32, String)> {
    let mut inside = vec![0; vocabulary.size()];
    for (word, _) in
        corpus.words.iter().skip(1).zip(&corpus.truths).filter(|(_, before)| !before.ends_sentence)
    {
        inside[vocabulary.id(&word.form) as usize] += 1;
    }
    let usual = corpus.capitals.iter().filter_map(|(spelling, &count)| {
        let id = vocabulary.id(&normal_form(spelling));
        (id > BEGIN && 3 * count > 2 * inside[id as usize]).then(|| (id, spelling.clone()))
    });
    let mut spellings: Vec<_> = usual.collect();
    spellings.sort_unstable();
    spellings
}
