//! Spans as states, and states as spans.
//!
//! Spans nest, so there are two schemes, each with its own CRF: one for the kinds that cannot
//! overlap each other, and one for repairs, which can contain any of those.

use yodomi_transcript::{Kind, RepairType, repeated_length};

use crate::Config;
use crate::sentence::{Sentence, Span};

/// A way of giving each word a state. State 0 is outside every span.
#[derive(Clone, Debug)]
pub(crate) enum Scheme {
    /// States 2k + 1 and 2k + 2 begin and continue a span of the k-th kind.
    Kinds(Vec<Kind>),
    /// Zayats et al.'s 5, 8 or 17 states.
    Repairs(usize),
}

/// The states of repairs, after the outside state. Five states have the first four roles and eight
/// the first seven. Seventeen have all eight, and then a copy of them for repetitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Begin,
    Inside,
    /// The word before the interruption point.
    Last,
    Only,
    Repair,
    /// In a reparandum that is part of an earlier repair.
    RepairInside,
    RepairLast,
    /// Between a reparandum and its repair.
    Interregnum,
}

const LONGEST_INTERREGNUM: usize = 5;

use Role::*;
const ROLES: [Role; 8] = [Begin, Inside, Last, Only, Repair, RepairInside, RepairLast, Interregnum];

fn role(state: usize) -> Option<Role> {
    state.checked_sub(1).map(|index| ROLES[index % ROLES.len()])
}

/// Whether a repair state is part of a reparandum.
fn is_edit(state: usize) -> bool {
    !matches!(role(state), None | Some(Repair | Interregnum))
}

fn leaves_reparandum_open(state: usize) -> bool {
    matches!(role(state), Some(Begin | Inside | RepairInside))
}

impl Scheme {
    /// The schemes that a configuration needs; repairs come last.
    pub fn all(config: &Config) -> Vec<Scheme> {
        let kinds: Vec<Kind> = Kind::ALL
            .into_iter()
            .filter(|kind| *kind != Kind::Reparandum && config.kinds.contains(kind))
            .collect();
        let repairs = config
            .kinds
            .contains(&Kind::Reparandum)
            .then_some(Scheme::Repairs(config.repair_states));
        (!kinds.is_empty()).then_some(Scheme::Kinds(kinds)).into_iter().chain(repairs).collect()
    }

    pub fn name(&self) -> &'static str {
        match self {
            Scheme::Kinds(_) => "kinds",
            Scheme::Repairs(_) => "repairs",
        }
    }

    pub fn states(&self) -> usize {
        match self {
            Scheme::Kinds(kinds) => 1 + 2 * kinds.len(),
            Scheme::Repairs(states) => *states,
        }
    }

    /// Whether `to` may follow `from`. The edges of the sentence count as outside.
    pub fn allows(&self, from: usize, to: usize) -> bool {
        let (from, to) = (from % self.states(), to % self.states());
        match self {
            Scheme::Kinds(_) => to == 0 || to % 2 == 1 || from == to || from + 1 == to,
            Scheme::Repairs(_) if leaves_reparandum_open(from) => {
                matches!(role(to), Some(Inside | Last | RepairInside | RepairLast))
            }
            Scheme::Repairs(_) => !matches!(role(to), Some(Inside | Last)),
        }
    }

    /// The kind of span that a state is part of.
    pub fn kind(&self, state: usize) -> Option<Kind> {
        match self {
            Scheme::Kinds(kinds) => state.checked_sub(1).map(|index| kinds[index / 2]),
            Scheme::Repairs(_) => is_edit(state).then_some(Kind::Reparandum),
        }
    }

    /// A well-formed path for the sentence's spans.
    pub fn encode(&self, sentence: &Sentence<'_>) -> Vec<u8> {
        match self {
            Scheme::Kinds(kinds) => encode_kinds(kinds, sentence),
            Scheme::Repairs(states) => encode_repairs(*states, sentence),
        }
    }

    /// The spans of any path, well formed or not. Reparanda are not yet linked to their repairs.
    pub fn decode(&self, path: &[u8]) -> Vec<Span> {
        let continues = |&before: &u8, &state: &u8| {
            let (before, state) = (usize::from(before), usize::from(state));
            self.kind(before) == self.kind(state)
                && match self {
                    Scheme::Kinds(_) => state % 2 == 0,
                    Scheme::Repairs(_) => leaves_reparandum_open(before) || !is_edit(state),
                }
        };
        let mut end = 0;
        let runs = path.chunk_by(continues).filter_map(|run| {
            end += run.len();
            Some(Span::new(self.kind(run[0].into())?, end - run.len()..end))
        });
        runs.collect()
    }
}

fn encode_kinds(kinds: &[Kind], sentence: &Sentence<'_>) -> Vec<u8> {
    // Spans come longest first, so a filler inside a marker overwrites it.
    let mut owners: Vec<Option<(usize, usize)>> = vec![None; sentence.words.len()];
    for (number, span) in sentence.spans.iter().enumerate() {
        if let Some(kind) = kinds.iter().position(|&kind| kind == span.kind) {
            owners[span.words.clone()].fill(Some((number, kind)));
        }
    }
    let state = |word: usize| match owners[word] {
        None => 0,
        Some((_, kind)) => {
            2 * kind as u8 + 1 + u8::from(word > 0 && owners[word - 1] == owners[word])
        }
    };
    (0..owners.len()).map(state).collect()
}

fn encode_repairs(states: usize, sentence: &Sentence<'_>) -> Vec<u8> {
    #[derive(Clone, Copy, Default)]
    struct Facts {
        edit: bool,
        last: bool,
        repair: bool,
        interregnum: bool,
        repetition: bool,
    }
    let mut words = vec![Facts::default(); sentence.words.len()];
    let reparanda = || sentence.spans.iter().filter(|span| span.kind == Kind::Reparandum);
    let repeats = |span: &Span| span.repair_type == Some(RepairType::Repetition);
    for span in reparanda() {
        let Some(repair) = span.repair.as_ref().filter(|repair| repair.start >= span.words.end)
        else {
            continue;
        };
        for (index, word) in words.iter_mut().enumerate().take(repair.end).skip(span.words.end) {
            word.repair |= states >= 8 && index >= repair.start;
            word.interregnum |= states == 17 && index < repair.start;
            word.repetition = repeats(span);
        }
    }
    for span in reparanda() {
        words[span.words.clone()]
            .iter_mut()
            .for_each(|word| (word.edit, word.repetition) = (true, repeats(span)));
        words[span.words.end - 1].last = true;
    }
    let state = |(index, word): (usize, &Facts)| {
        let first = index == 0 || !words[index - 1].edit || words[index - 1].last;
        let role = match *word {
            Facts { edit: false, repair: true, .. } => Repair,
            Facts { edit: false, interregnum: true, .. } => Interregnum,
            Facts { edit: false, .. } => return 0,
            Facts { repair: true, last: true, .. } => RepairLast,
            Facts { repair: true, .. } => RepairInside,
            Facts { last: true, .. } if first => Only,
            Facts { last: true, .. } => Last,
            _ if first => Begin,
            _ => Inside,
        };
        1 + role as u8 + if states == 17 && word.repetition { ROLES.len() as u8 } else { 0 }
    };
    words.iter().enumerate().map(state).collect()
}

/// Gives each reparandum among `spans` its repair and type, from the words and the repair `path`.
pub(crate) fn link_repairs(
    spans: &mut [Span],
    sentence: &Sentence<'_>,
    path: &[u8],
    states: usize,
) {
    let (mut is_aside, mut is_fragment) = (vec![false; path.len()], vec![false; path.len()]);
    for span in spans.iter() {
        match span.kind {
            Kind::Filler | Kind::EditingTerm | Kind::Marker => {
                is_aside[span.words.clone()].fill(true)
            }
            Kind::Fragment => is_fragment[span.words.clone()].fill(true),
            Kind::Reparandum | Kind::Backchannel => {}
        }
    }
    let form = |word: usize| &*sentence.words[word].form;
    let in_repair =
        |word: &usize| matches!(role(path[*word].into()), Some(Repair | RepairInside | RepairLast));
    let whole = |words: &[usize]| Some(*words.first()?..words.last()? + 1);
    for span in spans.iter_mut().filter(|span| span.kind == Kind::Reparandum) {
        // A repair that the states mark soon after is this one's, whatever stands between.
        let mut nearby = (span.words.end..path.len()).take(LONGEST_INTERREGNUM + 1);
        let marked =
            nearby.find(|word| in_repair(word) || is_edit(path[*word].into())).filter(in_repair);
        let after = (marked.unwrap_or(span.words.end)..path.len()).filter(|&word| !is_aside[word]);
        let said = span.words.clone().filter(|&word| !is_aside[word]);
        let said: Vec<_> =
            said.map(|word| (form(word), is_fragment[word] || form(word).ends_with('-'))).collect();
        let again: Vec<usize> = after.clone().take(said.len()).collect();
        let following: Vec<_> = again.iter().map(|&word| form(word)).collect();
        if let Some(length) = repeated_length(&said, &following) {
            (span.repair_type, span.repair) =
                (Some(RepairType::Repetition), whole(&again[..length]));
            continue;
        }
        // Five states say nothing about the repair, so it is taken to be as long as the reparandum.
        let repair = if states == 5 { again } else { after.take_while(in_repair).collect() };
        span.repair = whole(&repair);
        span.repair_type =
            Some(if repair.is_empty() { RepairType::Restart } else { RepairType::Correction });
    }
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::{Lang, Utterance};

    use super::*;

    fn reparandum(
        words: std::ops::Range<usize>,
        repair: Option<std::ops::Range<usize>>,
        repair_type: RepairType,
    ) -> Span {
        Span { kind: Kind::Reparandum, words, repair, repair_type: Some(repair_type) }
    }

    #[test]
    fn spans_survive_their_states() {
        let utterance =
            Utterance::new("", "so we th- the the bus to York uh um to Leeds", Some(Lang::En));
        let mut sentence = Sentence::new(&utterance);
        let others = [
            Span::new(Kind::Fragment, 2..3),
            Span::new(Kind::Filler, 8..9),
            Span::new(Kind::Filler, 9..10),
        ];
        let repairs = [
            reparandum(0..2, None, RepairType::Restart),
            reparandum(3..4, Some(4..5), RepairType::Repetition),
            reparandum(6..8, Some(10..12), RepairType::Correction),
        ];
        sentence.spans = [others, repairs].concat();
        for states in [8, 17] {
            let (kinds, scheme) =
                (Scheme::Kinds(vec![Kind::Filler, Kind::Fragment]), Scheme::Repairs(states));
            let path = scheme.encode(&sentence);
            let mut spans = [kinds.decode(&kinds.encode(&sentence)), scheme.decode(&path)].concat();
            link_repairs(&mut spans, &sentence, &path, states);
            assert_eq!(spans, sentence.spans);
        }
    }

    #[test]
    fn several_attempts_across_an_unlabelled_filler_are_a_repetition() {
        let utterance = Utterance::new("", "it wa- it was i- uh it was late", Some(Lang::En));
        let mut sentence = Sentence::new(&utterance);
        sentence.spans = vec![reparandum(0..5, Some(6..8), RepairType::Repetition)];
        let path = Scheme::Repairs(8).encode(&sentence);
        let mut spans = Scheme::Repairs(8).decode(&path);
        link_repairs(&mut spans, &sentence, &path, 8);
        assert_eq!(spans, sentence.spans);
    }

    #[test]
    fn any_overlap_of_spans_gives_a_well_formed_path() {
        let utterance = Utterance::new("", "a b c d e", Some(Lang::En));
        let mut sentence = Sentence::new(&utterance);
        let ranges: Vec<_> =
            (0..5).flat_map(|start| (start + 1..=5).map(move |end| start..end)).collect();
        for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            sentence.spans = vec![
                reparandum(a.clone(), Some(a.end..5), RepairType::Correction),
                reparandum(b.clone(), Some(b.end..5.min(b.end + 1)), RepairType::Repetition),
                Span::new(Kind::Marker, a.clone()),
                Span::new(Kind::Filler, b.clone()),
            ];
            for scheme in [5, 8, 17]
                .map(Scheme::Repairs)
                .into_iter()
                .chain([Scheme::Kinds(vec![Kind::Filler, Kind::Marker])])
            {
                let path: Vec<usize> =
                    scheme.encode(&sentence).into_iter().map(usize::from).collect();
                let edged = [&[scheme.states()], &path[..], &[scheme.states()]].concat();
                assert!(
                    edged.windows(2).all(|step| scheme.allows(step[0], step[1])),
                    "{scheme:?} {a:?} {b:?}: {path:?}"
                );
                assert!(path.iter().enumerate().all(|(i, &state)| scheme.kind(state).is_some()
                    == (a.contains(&i) || b.contains(&i))));
            }
        }
    }
}
