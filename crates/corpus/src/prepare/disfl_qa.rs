//! Disfl-QA: questions with a correction written in, each beside its fluent original. The corpus
//! has no spans, so they are derived from the difference between the two.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use yodomi_transcript::{Disfluency, Kind, Lang, Utterance, bracket, normal_form};

use super::{Files, Prepared};
use crate::files::read_text;
use crate::{Error, Result};

const FILLERS: &str = "uh uhh um umm uhm er err erm ah ahh eh hm hmm";
/// The words with which an editing term begins.
const CUES: &str = "no,nope,sorry,wait,rather,actually,oops,whoops,oh,ugh,urgh,ergh,wow,instead,\
    better,alternatively,nevermind,never mind,scratch that,strike that,make that,i mean,i meant,\
    i guess,i want to,i'm sorry,my bad,excuse me,pardon me,hold on,tell me,let me,you know,or like,\
    more specifically,more importantly,how about";
/// How much longer than its reparandum a repair is looked for, in words.
const REPAIR_SLACK: usize = 3;

#[derive(Deserialize)]
struct Pair {
    original: String,
    disfluent: String,
}

/// Prepares a set from each of `train.json`, `dev.json` and `test.json` under `source`. Only the
/// questions that deletion alone restores are kept.
///
/// # Errors
/// When a folder cannot be listed or holds no JSON files.
pub fn prepare(source: &Path) -> Result<Prepared> {
    let files = Files::under([source])?;
    Ok(Prepared::collect(&files.ending_in(".json", source)?, |&(name, path), prepared| {
        let Some(set) = ["train", "dev", "test"].into_iter().find(|&set| set == name) else {
            return Ok(());
        };
        let pairs: BTreeMap<String, Pair> =
            serde_json::from_str(&read_text(path)?).map_err(|cause| Error::content(path, cause))?;
        for (id, pair) in pairs {
            match annotate(id, &pair) {
                Some(utterance) => prepared.set(set).utterances.push(utterance),
                None => prepared.note("questions dropped, as deletion cannot restore them", 1),
            }
        }
        Ok(())
    }))
}

fn annotate(id: String, pair: &Pair) -> Option<Utterance> {
    let text = pair.disfluent.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut utterance = Utterance::new(id, text, Some(Lang::En));
    let words = normal_words(&utterance);
    let original = normal_words(&Utterance::new("", &pair.original, Some(Lang::En)));
    let gaps = deletions(&words, &original)?;
    let limits = gaps.iter().skip(1).map(|gap| gap.start).chain([words.len()]);
    for (gap, limit) in gaps.iter().zip(limits) {
        let interruption = gap.start + editing_start(&words[gap.clone()]);
        let mut spans = Vec::new();
        if gap.start < interruption {
            let length = repair_length(&words[gap.start..interruption], &words[gap.end..limit]);
            let restarts = length == 0 || gap.start == 0 && words[0] != words[gap.end];
            let repair = (!restarts).then(|| utterance.bytes_of(&(gap.end..gap.end + length)));
            let bytes = utterance.bytes_of(&(gap.start..interruption));
            spans.push(Disfluency { repair, ..Disfluency::new(Kind::Reparandum, bytes) });
        }
        let mut first = interruption;
        for run in words[interruption..gap.end].chunk_by(|a, b| !is_filler(a) && !is_filler(b)) {
            let kind = if is_filler(&run[0]) { Kind::Filler } else { Kind::EditingTerm };
            spans.push(Disfluency::new(kind, utterance.bytes_of(&(first..first + run.len()))));
            first += run.len();
        }
        utterance.disfluencies.extend(spans);
    }
    bracket::settle(&mut utterance);
    Some(utterance)
}

fn normal_words(utterance: &Utterance) -> Vec<String> {
    (0..utterance.tokens.len()).map(|index| normal_form(utterance.word(index)).into()).collect()
}

fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == word)
}

/// The runs of `words` to delete to leave `original`: one run if that is enough. Of two copies of a
/// word the later stays, since it is the repair.
fn deletions(words: &[String], original: &[String]) -> Option<Vec<Range<usize>>> {
    let mut gaps: Vec<Range<usize>> = Vec::new();
    let (mut end, mut wanted) = (words.len(), original);
    while end > 0 {
        let (next, earlier) = match wanted.split_last() {
            Some((word, earlier)) if *word == words[end - 1] => (end - 1, earlier),
            _ if words[..end].starts_with(wanted) => {
                gaps.push(wanted.len()..end);
                (0, &[][..])
            }
            _ => {
                let kept = words[..end].iter().rposition(|word| Some(word) == wanted.last())?;
                gaps.push(kept + 1..end);
                (kept + 1, wanted)
            }
        };
        (end, wanted) = (next, earlier);
    }
    gaps.reverse();
    wanted.is_empty().then_some(gaps)
}

/// Where the editing terms and fillers of a deleted run begin; its length if it has none.
fn editing_start(run: &[String]) -> usize {
    let is_cue = |rest: &[String]| {
        let opens = |cue: &str| cue.split(' ').eq(rest.iter().take(cue.split(' ').count()));
        rest.first().is_none_or(|word| is_filler(word)) || CUES.split(',').any(opens)
    };
    let begins = |&at: &usize| is_cue(&run[at..]) || run[at] == "or" && is_cue(&run[at + 1..]);
    (0..run.len()).find(begins).unwrap_or(run.len())
}

/// A repair runs to the reparandum's last word if that comes again soon, and is else as long.
fn repair_length(reparandum: &[String], following: &[String]) -> usize {
    let mut nearby = following.iter().take(reparandum.len() + REPAIR_SLACK);
    let echo = nearby.position(|word| Some(word) == reparandum.last());
    echo.map_or(reparandum.len().min(following.len()), |index| index + 1)
}
