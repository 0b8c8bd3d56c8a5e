//! Each speaker's words as one sequence, whatever utterances they were divided into.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use yodomi_transcript::{Kind, Utterance, normal_form};

use crate::Error;

/// Utterances in spoken order, whose tokens are numbered through.
#[derive(Default)]
pub(crate) struct Strand<'a> {
    pub members: Vec<Member<'a>>,
    /// In normal form.
    pub words: Vec<Cow<'a, str>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    /// Its place in its file.
    pub index: usize,
    /// The number of its first token.
    pub first: usize,
    pub utterance: &'a Utterance,
}

impl Member<'_> {
    /// The numbers of the tokens in a range of its text.
    pub fn numbers(&self, bytes: &Range<usize>) -> Range<usize> {
        let tokens = if bytes.is_empty() { 0..0 } else { self.utterance.tokens_in(bytes) };
        self.first + tokens.start..self.first + tokens.end
    }
}

impl<'a> Strand<'a> {
    fn new(mut utterances: Vec<(usize, &'a Utterance)>) -> Self {
        let start = |u: &Utterance| u.time.or_else(|| u.tokens[0].time).map(|time| time.start);
        utterances.retain(|(_, utterance)| !utterance.tokens.is_empty());
        let is_timed = utterances.iter().all(|(_, utterance)| start(utterance).is_some());
        if is_timed && utterances.windows(2).all(|pair| pair[0].1.recording == pair[1].1.recording)
        {
            utterances
                .sort_by(|a, b| start(a.1).unwrap_or(0.0).total_cmp(&start(b.1).unwrap_or(0.0)));
        }
        let mut strand = Self::default();
        for (index, utterance) in utterances {
            strand.members.push(Member { index, first: strand.words.len(), utterance });
            strand
                .words
                .extend((0..utterance.tokens.len()).map(|at| normal_form(utterance.word(at))));
        }
        strand
    }

    /// Each utterance that a non-empty run of tokens touches, with its own numbers for them.
    pub fn split(&self, run: Range<usize>) -> impl Iterator<Item = (Member<'a>, Range<usize>)> {
        let from = self.members.partition_point(|member| member.first <= run.start) - 1;
        let touched = self.members[from..].iter().take_while(move |member| member.first < run.end);
        touched.map(move |&member| {
            let end = member.utterance.tokens.len().min(run.end - member.first);
            (member, run.start.saturating_sub(member.first)..end)
        })
    }

    /// The token before each interruption point, in order. Every reparandum ends at one.
    pub fn interruptions(&self) -> Vec<usize> {
        let spans = self.members.iter().flat_map(|member| {
            let edits = member.utterance.disfluencies.iter().filter(|d| d.kind == Kind::Reparandum);
            edits.map(|span| member.numbers(&span.bytes))
        });
        let mut points: Vec<usize> = spans.filter_map(|tokens| tokens.last()).collect();
        points.sort_unstable();
        points.dedup();
        points
    }

    /// The last token of each sentence, in order.
    pub fn sentence_ends(&self) -> Vec<usize> {
        let ends = self.members.iter().flat_map(|member| {
            member.utterance.last_tokens_of_sentences().into_iter().map(|last| member.first + last)
        });
        ends.collect()
    }
}

type Naming = fn(&Utterance) -> Option<String>;

/// The ways to tell whose words are whose, the most exact first.
const NAMINGS: [(&str, Naming); 5] = [
    ("speakers", |u| Some(format!("{} in {}", u.speaker.as_ref()?, u.recording.as_ref()?))),
    ("speakers", |u| u.speaker.clone()),
    ("recordings", |u| u.recording.clone()),
    ("utterances", |u| Some(u.id.clone()).filter(|id| !id.bytes().all(|b| b.is_ascii_digit()))),
    ("files", |_| Some(String::new())),
];

/// The reference's strands, each with the hypothesis's, and how many others the hypothesis has.
/// They go by the first naming that covers both sides and gives them a name in common.
pub(crate) fn pair<'a>(
    reference: &'a [Utterance],
    hypothesis: &'a [Utterance],
) -> Result<(Vec<[Strand<'a>; 2]>, usize), Error> {
    for (what, name) in NAMINGS {
        let group = |utterances: &'a [Utterance]| {
            let mut groups: BTreeMap<String, Vec<_>> = BTreeMap::new();
            for (index, utterance) in utterances.iter().enumerate() {
                groups.entry(name(utterance)?).or_default().push((index, utterance));
            }
            Some(groups)
        };
        let Some((ours, mut theirs)) = group(reference).zip(group(hypothesis)) else { continue };
        let absent: Vec<&String> = ours.keys().filter(|name| !theirs.contains_key(*name)).collect();
        if absent.len() == ours.len() {
            continue;
        }
        if let Some(&example) = absent.first() {
            return Err(Error::Absent { count: absent.len(), what, example: example.clone() });
        }
        let both = |(name, ours)| [ours, theirs.remove(&name).unwrap_or_default()].map(Strand::new);
        return Ok((ours.into_iter().map(both).collect(), theirs.len()));
    }
    Ok(Default::default())
}
