//! The bigram model and the channel's five distributions.

use serde::{Deserialize, Serialize};
use yodomi_ngram::{BEGIN, END, NgramConfig, NgramModel};

use super::align::align;
use super::interregnum::Interregna;
use super::smoothing::{ChoiceCounts, WordCounts};
use super::{AnnotatedRepair, AnnotatedSentence, Lattice, MAX_SPAN, Operation, Symbol};

/// Stands for the fluent token before a repair that directly follows another.
pub(super) const ANOTHER_REPAIR: u32 = u32::MAX;

/// A trained noisy channel model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoisyChannel {
    pub(super) bigrams: NgramModel,
    /// 1: whether a repair begins after a fluent token.
    begins: ChoiceCounts<2>,
    /// 2: the interregnum's phrases,
    pub(super) interregna: Interregna,
    /// and whether there is a hesitation, away from an interruption point and at one.
    hesitations: ChoiceCounts<2>,
    /// 3: the next operation.
    operations: ChoiceCounts<5>,
    /// 4: the inserted token.
    insertions: WordCounts,
    /// 5: the substituted token,
    substitutions: WordCounts,
    /// whose lowest order draws a class given the repair token's, and then a member of it.
    substituted_classes: WordCounts,
    /// `[ids]`: P(token | its class).
    class_shares: Vec<f32>,
    class_count: u32,
}

/// How far an alignment has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// No operation yet.
    Start,
    /// Only insertions so far.
    BeforeRepair,
    /// Some of the repair is used.
    InRepair,
}

/// What the next operation is conditioned on: the previous token on each side.
#[derive(Clone, Copy)]
struct Context {
    situation: u32,
    said: u32,
    meant: u32,
}

impl Context {
    /// Before token `i` of the reparandum and token `j` of the repair.
    #[inline]
    fn new(symbols: &[Symbol], i: usize, j: usize, stage: Stage) -> Self {
        let said = id_before(symbols, i);
        if stage != Stage::InRepair {
            return Self { situation: stage as u32, said, meant: BEGIN };
        }
        let in_step = i > 0 && symbols[i - 1].form == symbols[j - 1].form;
        Self { situation: stage as u32 + u32::from(in_step), said, meant: symbols[j - 1].id }
    }
}

/// The probability of each operation together with the token that it gives.
#[derive(Clone, Copy, Default)]
pub(super) struct Choices {
    /// A copy if the next tokens are alike, else a substitution.
    pub pair: f32,
    pub insert: f32,
    pub delete: f32,
    pub end: f32,
}

/// The part of [`Choices`] that depends only on the place in the reparandum.
#[derive(Clone, Copy)]
pub(super) struct Said {
    at: usize,
    /// The bigram probability of the token, which is the lowest order for new tokens.
    fluent: f32,
    inserted: f32,
    /// `[situations]`
    operations: [[f32; 5]; 4],
}

pub(super) fn id_before(symbols: &[Symbol], at: usize) -> u32 {
    at.checked_sub(1).map_or(BEGIN, |before| symbols[before].id)
}

pub(super) fn id_at(symbols: &[Symbol], at: usize) -> u32 {
    symbols.get(at).map_or(END, |symbol| symbol.id)
}

impl NoisyChannel {
    /// Estimates a model from sentences whose ids are below `vocabulary_size`.
    pub fn estimate(sentences: &[&AnnotatedSentence], vocabulary_size: usize) -> Self {
        let fluent = sentences.iter().map(|s| s.fluent().into_iter().map(|symbol| symbol.id));
        let bigrams = NgramModel::estimate(fluent, vocabulary_size, &NgramConfig::unpruned(2))
            .expect("an unpruned bigram model is valid");
        let (class_shares, class_count) = class_shares(sentences, vocabulary_size);
        let mut model = Self {
            bigrams,
            begins: ChoiceCounts::default(),
            interregna: Interregna::estimate(sentences),
            hesitations: ChoiceCounts::default(),
            operations: ChoiceCounts::default(),
            insertions: WordCounts::default(),
            substitutions: WordCounts::default(),
            substituted_classes: WordCounts::default(),
            class_shares,
            class_count,
        };
        for sentence in sentences {
            model.count_places(sentence);
            for repair in &sentence.repairs {
                model.count_operations(sentence, repair);
            }
        }
        model
    }

    /// Scores every possible repair in a sentence, in time linear in its length.
    pub fn lattice<'a>(&'a self, symbols: &'a [Symbol]) -> Lattice<'a> {
        Lattice::new(self, symbols)
    }

    fn count_places(&mut self, sentence: &AnnotatedSentence) {
        let symbols = &sentence.symbols;
        let mut repairs = sentence.repairs.iter().peekable();
        let (mut at, mut previous) = (0, BEGIN);
        while at < symbols.len() {
            let repair = repairs.next_if(|repair| repair.reparandum.start == at);
            for context in [&[][..], &[previous]] {
                self.begins.add(context, repair.is_some().into());
            }
            let gap = repair.map_or(at + 1, |repair| repair.reparandum.end);
            if let Some(next) = symbols.get(gap) {
                self.hesitations.add(&[repair.is_some().into()], next.after_hesitation.into());
            }
            (at, previous) =
                repair.map_or((at + 1, symbols[at].id), |r| (r.resume(), ANOTHER_REPAIR));
        }
    }

    fn count_operations(&mut self, sentence: &AnnotatedSentence, repair: &AnnotatedRepair) {
        let symbols = &sentence.symbols;
        let (mut i, mut j) = (repair.reparandum.start, repair.resume());
        if repair.reparandum.len() > 2 * MAX_SPAN {
            return;
        }
        let tagged = |at: usize| (symbols[at], sentence.tags.get(at).copied().unwrap_or_default());
        let reparandum: Vec<_> = repair.reparandum.clone().map(tagged).collect();
        let replacement: Vec<_> =
            (j..j + repair.repair_len.min(2 * MAX_SPAN)).map(tagged).collect();

        let mut stage = Stage::Start;
        for operation in align(&reparandum, &replacement).into_iter().chain([Operation::End]) {
            let Context { situation, said, meant } = Context::new(symbols, i, j, stage);
            for context in [&[situation][..], &[situation, said], &[situation, said, meant]] {
                self.operations.add(context, operation as usize);
            }
            if operation == Operation::Insert {
                for context in [&[][..], &[said], &[said, meant]] {
                    self.insertions.add(context, symbols[i].id);
                }
            } else if operation == Operation::Substitute {
                let (new, old) = (symbols[i], symbols[j]);
                self.substituted_classes.add(&[old.class.into()], new.class.into());
                for context in [&[old.id][..], &[old.id, said, meant]] {
                    self.substitutions.add(context, new.id);
                }
            }
            let (down, across) = operation.consumes();
            (i, j) = (i + down, j + across);
            stage = if j > repair.resume() { Stage::InRepair } else { Stage::BeforeRepair };
        }
    }

    /// The log probabilities that no repair begins after a fluent token, and that one does.
    pub(super) fn begins_after(&self, id: u32) -> [f32; 2] {
        self.begins.chain(&[&[], &[id]]).map(f32::ln)
    }

    /// How much likelier the gap before `next` is as an interruption point, as a logarithm.
    pub(super) fn hesitation_odds(&self, next: Option<&Symbol>) -> f32 {
        next.map_or(0.0, |next| {
            let given =
                |place| self.hesitations.chain(&[&[place]])[usize::from(next.after_hesitation)];
            (given(1) / given(0)).ln()
        })
    }

    pub(super) fn said(&self, symbols: &[Symbol], at: usize) -> Said {
        let (previous, id) = (id_before(symbols, at), id_at(symbols, at));
        let fluent = self.bigrams.bigram(previous, id).exp();
        let anywhere = self.insertions.refine(&[], id, fluent);
        let inserted = self.insertions.refine(&[previous], id, (fluent + anywhere) / 2.0);
        let operations = [0, 1, 2, 3].map(|s| self.operations.chain(&[&[s], &[s, previous]]));
        Said { at, fluent, inserted, operations }
    }

    /// What can happen at a place in the reparandum, with token `j` next in the repair.
    #[inline]
    pub(super) fn choices(
        &self,
        symbols: &[Symbol],
        place: &Said,
        j: usize,
        stage: Stage,
    ) -> Choices {
        let Context { situation, said, meant } = Context::new(symbols, place.at, j, stage);
        let general = place.operations[situation as usize];
        // Most pairs of tokens were never seen, and this one look-up then answers for all three.
        let particular = self.operations.refine(&[situation, said, meant], general);
        let [copy, substitute, insert, delete, end] = particular.unwrap_or(general);
        let refine = |counts: &WordCounts, context: &[u32], id, lower| match particular {
            Some(_) => counts.refine(context, id, lower),
            None => lower,
        };
        let Some(new) = symbols.get(place.at) else {
            return Choices { end, ..Choices::default() };
        };
        let insert = insert * refine(&self.insertions, &[said, meant], new.id, place.inserted);
        let Some(old) = symbols.get(j) else {
            return Choices { insert, end, ..Choices::default() };
        };
        let pair = if new.form == old.form {
            copy
        } else {
            let uniform = 1.0 / self.class_count as f32;
            let class =
                self.substituted_classes.refine(&[old.class.into()], new.class.into(), uniform);
            let by_class = class * self.class_shares.get(new.id as usize).copied().unwrap_or(0.0);
            let lower =
                self.substitutions.refine(&[old.id], new.id, (by_class + place.fluent) / 2.0);
            substitute * refine(&self.substitutions, &[old.id, said, meant], new.id, lower)
        };
        Choices { pair, insert, delete, end }
    }
}

/// P(token | its class) for each id, and the number of classes.
fn class_shares(sentences: &[&AnnotatedSentence], vocabulary_size: usize) -> (Vec<f32>, u32) {
    let mut tokens = vec![(0u32, 0); vocabulary_size];
    let mut classes = [0u32; 256];
    for symbol in sentences.iter().flat_map(|sentence| &sentence.symbols) {
        let token = &mut tokens[symbol.id as usize];
        *token = (token.0 + 1, usize::from(symbol.class));
        classes[token.1] += 1;
    }
    let share = |&(count, class): &(u32, usize)| count as f32 / classes[class].max(1) as f32;
    let used = classes.iter().filter(|&&count| count > 0).count().max(1);
    (tokens.iter().map(share).collect(), used as u32)
}
