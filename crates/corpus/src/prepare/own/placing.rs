//! Finding the words that a label on another tier is about.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use yodomi_formats::annotation::{Label, Scope};
use yodomi_transcript::{Interval, Kind, Utterance, normal_form};

use super::names::{Meaning, Names};

/// How far a boundary that was drawn by hand may miss, in seconds.
const SLACK_S: f64 = 0.05;
/// Among guessed times, a reparandum that is said again wins over one that is this much nearer.
const REPEAT_BONUS_S: f64 = 2.0;

/// A token, by its utterance and its index there.
pub(super) type Place = (usize, usize);

/// A label with its first and last token, which may be in two utterances of one speaker.
pub(super) struct Mark {
    pub kind: Kind,
    pub is_restart: bool,
    pub ends: [Place; 2],
}

pub(super) struct Placed {
    pub marks: Vec<Mark>,
    /// The lines of the labels that lie over silence, as that of an unwritten filler does.
    pub over_no_word: Vec<usize>,
}

struct Word {
    place: Place,
    spelling: String,
    /// Its own time, or its share of its utterance's.
    time: Interval,
    is_timed: bool,
    /// When it could have been said.
    limits: Interval,
}

/// Places each label, or gives the line of one that cannot be placed, with the cause.
pub(super) fn place(
    utterances: &[Utterance],
    labels: &[Label],
    names: &Names,
) -> Result<Placed, (usize, String)> {
    let mut speakers: BTreeMap<Option<&str>, Vec<Word>> = BTreeMap::new();
    for (index, utterance) in utterances.iter().enumerate() {
        speakers.entry(utterance.speaker.as_deref()).or_default().extend(words(utterance, index));
    }
    let mut placed = Placed { marks: Vec::new(), over_no_word: Vec::new() };
    let mut taken = BTreeSet::new();
    for label in labels {
        let fail = |cause: String| (label.line, cause);
        let (kind, is_restart) = match names.get(&label.name) {
            Some(Meaning::Kind(kind)) => (kind, false),
            Some(Meaning::Restart) => (Kind::Reparandum, true),
            Some(Meaning::Nothing) => continue,
            None => {
                let (name, usual) = (&label.name, Names::usual());
                return Err(fail(format!(
                    "the label \"{name:.40}\" is none of {usual}; say what it means, as with --label '{name:.40}=filler' or '=none'"
                )));
            }
        };
        let searches = speakers.iter().filter_map(|(&speaker, words)| {
            let (near, time) = match &label.scope {
                Scope::Time(_, Some(owner)) if speaker != Some(owner) => return None,
                Scope::Time(time, _) => (during(words, *time), Some(*time)),
                Scope::Utterance(index) => {
                    let until = |index| words.partition_point(|word| word.place.0 < index);
                    (until(*index)..until(index + 1), None)
                }
            };
            Some(Search { words: &words[near], time, kind })
        });
        let searches: Vec<_> = searches.filter(|search| !search.words.is_empty()).collect();
        let found = match label.words.as_deref() {
            Some(words) if !spelling(words).is_empty() => {
                by_words(&searches, words, &taken).map(Some)
            }
            // That is how `tag --listen` writes a filler that the transcript lacks.
            Some(_) if kind == Kind::Filler => by_time(&searches).or(Ok(None)),
            _ => by_time(&searches),
        };
        match found.map_err(fail)? {
            Some([first, .., last] | [first @ last]) => {
                let ends = [first.place, last.place];
                taken.insert((kind, ends));
                placed.marks.push(Mark { kind, is_restart, ends });
            }
            _ => placed.over_no_word.push(label.line),
        }
    }
    Ok(placed)
}

fn words(utterance: &Utterance, index: usize) -> impl Iterator<Item = Word> {
    let whole = utterance.time.unwrap_or(Interval { start: 0.0, end: 0.0 });
    let at = move |byte: usize| {
        whole.start + (whole.end - whole.start) * byte as f64 / utterance.text.len() as f64
    };
    utterance.tokens.iter().enumerate().map(move |(number, token)| Word {
        place: (index, number),
        spelling: spelling(utterance.word(number)),
        time: token
            .time
            .unwrap_or(Interval { start: at(token.bytes.start), end: at(token.bytes.end) }),
        is_timed: token.time.is_some(),
        limits: token.time.unwrap_or(whole),
    })
}

/// Only the letters and digits of the tokens count, since tiers differ in case and punctuation.
fn spelling(text: &str) -> String {
    let tokens = yodomi_transcript::tokenise(text, None).into_iter();
    let forms: String = tokens.map(|token| normal_form(&text[token])).collect();
    forms.replace(|c: char| !c.is_alphanumeric(), "")
}

/// The words that could have been said at `time`.
fn during(words: &[Word], time: Interval) -> Range<usize> {
    let first = words.partition_point(|word| word.limits.end < time.start - SLACK_S);
    first..first + words[first..].partition_point(|word| word.limits.start <= time.end + SLACK_S)
}

/// One speaker's words around a label.
struct Search<'a> {
    words: &'a [Word],
    time: Option<Interval>,
    kind: Kind,
}

impl<'a> Search<'a> {
    /// The words from `first` on that spell `wanted`, if they do.
    fn spelling_from(&self, first: usize, wanted: &str) -> Option<&'a [Word]> {
        let mut rest = wanted;
        for (last, word) in self.words.iter().enumerate().skip(first) {
            rest = rest.strip_prefix(&word.spelling)?;
            if rest.is_empty() {
                return Some(&self.words[first..=last]);
            }
        }
        None
    }

    /// How badly the `run` of words from `first` on fits the label, in seconds.
    fn misfit(&self, first: usize, run: &[Word], wanted: &str) -> f64 {
        let (start, end) = (run[0].time.start, run[run.len() - 1].time.end);
        let distance =
            self.time.map_or(1.0, |time| (time.start - start).abs() + (time.end - end).abs());
        let is_guess = !run[0].is_timed && distance > SLACK_S / 10.0;
        let is_repeated = self.kind == Kind::Reparandum
            && self.spelling_from(first + run.len(), wanted).is_some();
        distance + if is_guess && !is_repeated { REPEAT_BONUS_S } else { 0.0 }
    }

    /// The words whose middle lies inside the label.
    fn covered(&self) -> &'a [Word] {
        let Some(time) = self.time else { return self.words };
        let until = |limit: f64| {
            self.words.partition_point(|word| word.time.start.midpoint(word.time.end) < limit)
        };
        &self.words[until(time.start)..until(time.end).max(until(time.start))]
    }

    /// Whether the label surrounds all the time in which `word` could have been said.
    fn surrounds(&self, word: &Word) -> bool {
        self.time.is_some_and(|time| {
            time.start - SLACK_S <= word.limits.start && word.limits.end <= time.end + SLACK_S
        })
    }
}

/// The run of words that a label names, and that fits its time best.
fn by_words<'a>(
    searches: &[Search<'a>],
    words: &str,
    taken: &BTreeSet<(Kind, [Place; 2])>,
) -> Result<&'a [Word], String> {
    let wanted = &spelling(words);
    let runs = searches.iter().flat_map(|search| {
        (0..search.words.len()).filter_map(move |first| {
            let run = search.spelling_from(first, wanted)?;
            let is_taken = taken.contains(&(search.kind, [run[0].place, run[run.len() - 1].place]));
            Some((is_taken, search.misfit(first, run, wanted), search, run))
        })
    });
    let (.., search, run) =
        runs.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).ok_or_else(|| {
            format!("the transcript does not say \"{words:.60}\" at this label's time")
        })?;
    // A boundary has been moved, and the label's words have not followed.
    let is_left_out = |word: &&Word| {
        let is_long = word.time.end - word.time.start > 2.0 * SLACK_S;
        word.is_timed
            && is_long
            && search.surrounds(word)
            && !run.iter().any(|own| own.place == word.place)
    };
    match search.words.iter().find(is_left_out) {
        Some(word) => Err(format!(
            "this label says \"{words:.60}\", but also covers \"{}\"; correct its words, or leave them out",
            word.spelling
        )),
        None => Ok(run),
    }
}

/// The words under a label that names none.
fn by_time<'a>(searches: &[Search<'a>]) -> Result<Option<&'a [Word]>, String> {
    let mut found = Vec::new();
    for search in searches {
        let covered = search.covered();
        let overlaps = |word: &Word| {
            search.time.is_none_or(|time| {
                word.limits.start + SLACK_S < time.end && time.start < word.limits.end - SLACK_S
            })
        };
        if search
            .words
            .iter()
            .any(|word| !word.is_timed && overlaps(word) && !search.surrounds(word))
        {
            return Err("the words here have no times of their own, so the label must name them, as in \"filler: uh\"".into());
        }
        found.extend((!covered.is_empty()).then_some(covered));
    }
    match found[..] {
        [] | [_] => Ok(found.pop()),
        _ => Err("several people speak under this label; name its words, as in \"filler: uh\", or give each speaker a tier such as \"Ana - disfluencies\"".into()),
    }
}
