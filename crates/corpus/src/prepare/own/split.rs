//! Dividing annotated speech into `train`, `dev` and `test`.

use std::collections::BTreeMap;

use yodomi_transcript::Utterance;

use super::Transcript;

/// `dev` and `test` each get at least one part in this many.
const PARTS: usize = 10;

/// What stays together in one set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// Each recording.
    Recording,
    /// Each speaker, where one name is one person in every file.
    Speaker,
}

pub(super) fn set_named(folder: &str) -> Option<&'static str> {
    ["train", "dev", "test"].into_iter().find(|set| set.eq_ignore_ascii_case(folder))
}

/// The set of each transcript's annotated utterances.
pub(super) fn assign(
    transcripts: &[Transcript],
    split: Split,
) -> Result<Vec<Vec<&'static str>>, String> {
    let group_of =
        |transcript: &Transcript, utterance: &Utterance| match (split, &utterance.speaker) {
            (Split::Speaker, Some(speaker)) => (speaker.to_lowercase(), None),
            _ => (String::new(), Some(transcript.source.clone())),
        };
    let all = || transcripts.iter().flat_map(|t| t.annotated.iter().map(move |u| (t, u)));
    if all().next().is_none() {
        return Err("nothing in it is annotated. Mark disfluencies on a tier named \"disfluencies\", in brackets or with CHAT's codes; --label explains labels of your own".into());
    }
    // A file in a folder that is named for a set takes its whole group there.
    let mut groups: BTreeMap<_, Group> = BTreeMap::new();
    for (transcript, utterance) in all() {
        let key = group_of(transcript, utterance);
        let name = if key.1.is_some() { &transcript.name } else { &key.0 };
        let order = crc32fast::hash(name.as_bytes());
        let group = groups.entry(key).or_insert(Group { order, tokens: 0, set: None });
        group.tokens += utterance.tokens.len();
        if let Some((one, other)) =
            group.set.zip(transcript.set).filter(|(one, other)| one != other)
        {
            return Err(format!(
                "{} shares its recording or a speaker between the folders {one} and {other}",
                transcript.name
            ));
        }
        group.set = group.set.or(transcript.set);
    }
    let total: usize = groups.values().map(|group| group.tokens).sum();
    if deal(groups.values_mut().collect(), total) {
        let set = |t, utterance| groups[&group_of(t, utterance)].set.unwrap_or("train");
        return Ok(transcripts
            .iter()
            .map(|t| t.annotated.iter().map(|u| set(t, u)).collect())
            .collect());
    }
    if split == Split::Speaker || transcripts.iter().any(|transcript| transcript.set.is_some()) {
        return Err(
            "it has too few annotated recordings or speakers to give train, dev and test one each"
                .into(),
        );
    }
    log::warn!(
        "with fewer than three annotated recordings, the end of each goes to dev and test; their scores will flatter the model"
    );
    let sets: Vec<_> =
        transcripts.iter().map(|transcript| by_time(&transcript.annotated)).collect();
    match ["train", "dev", "test"].iter().all(|set| sets.iter().any(|sets| sets.contains(set))) {
        true => Ok(sets),
        false => Err("it has too few annotated utterances to fill train, dev and test".into()),
    }
}

struct Group {
    /// From its name alone, so that few groups change their set when more are added.
    order: u32,
    tokens: usize,
    set: Option<&'static str>,
}

/// Fills the sets that no folder has filled, and tells whether each has a group. The rest is `train`.
fn deal(mut groups: Vec<&mut Group>, total: usize) -> bool {
    let has = |set| groups.iter().any(|group| group.set == Some(set));
    let has_train = has("train");
    let wanted: Vec<_> = ["test", "dev"].into_iter().filter(|set| !has(set)).collect();
    groups.retain(|group| group.set.is_none());
    // A large group is held out only for want of others.
    groups.sort_by_key(|group| {
        let is_large = 3 * group.tokens > total;
        (is_large.then_some(group.tokens), group.order)
    });
    let mut left = groups.len();
    let mut free = groups.into_iter();
    for (index, &set) in wanted.iter().enumerate() {
        let (reserved, mut tokens) = (wanted.len() - index - usize::from(has_train), 0);
        while PARTS * tokens < total && left > reserved {
            let Some(group) = free.next() else { break };
            (group.set, tokens, left) = (Some(set), tokens + group.tokens, left - 1);
        }
        if tokens == 0 {
            return false;
        }
    }
    has_train || left > 0
}

/// The last tenth of a file is for `test`, and the one before it for `dev`.
fn by_time(utterances: &[Utterance]) -> Vec<&'static str> {
    let mut order: Vec<usize> = (0..utterances.len()).collect();
    let start = |index: usize| utterances[index].time.map_or(0.0, |time| time.start);
    order.sort_by(|&a, &b| start(a).total_cmp(&start(b)));
    let (mut sets, share) = (vec!["train"; order.len()], order.len().div_ceil(PARTS));
    for (set, part) in ["test", "dev"].into_iter().zip(order.rchunks(share.max(1))) {
        part.iter().for_each(|&index| sets[index] = set);
    }
    sets
}
