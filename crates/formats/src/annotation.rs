//! ELAN, TextGrid and CHAT files as training data: the speech, a person's labels, and the recording.

use std::io::BufReader;
use std::path::Path;

use yodomi_transcript::{Interval, Utterance};

use crate::error::Fault;
use crate::escape::Escape;
use crate::input::Input;
use crate::layout::Reading;
use crate::read::tiers::{self, Tier};
use crate::read::{chat, elan, is_among, textgrid};
use crate::source::{lines, number, range_in};
use crate::storage::Storage;
use crate::{Error, Format, ReadOptions};

/// Parts of the names of tiers that hold labels.
const LABEL_TIERS: [&str; 3] = ["disfluenc", "dysfluenc", "非流暢"];

/// What an annotation file says.
#[derive(Debug)]
pub struct Annotation {
    /// The speech, with the marks of CHAT's main tiers.
    pub utterances: Vec<Utterance>,
    /// Whether a repair can cross from one utterance to the next.
    pub is_running: bool,
    /// The labels that stand on tiers of their own.
    pub labels: Vec<Label>,
    /// The recordings that it links, with sound files before videos.
    pub media: Vec<Media>,
}

/// A label such as `filler` or `reparandum: to Boston`.
#[derive(Debug)]
pub struct Label {
    /// What stands before the colon.
    pub name: String,
    /// What stands after it, if there is one.
    pub words: Option<String>,
    /// What it is about.
    pub scope: Scope,
    /// Its line in the file, from 1.
    pub line: usize,
}

/// Where a label's words are to be found.
#[derive(Debug)]
pub enum Scope {
    /// In the utterance of this index.
    Utterance(usize),
    /// At this time, and in this speaker's speech if its tier belongs to one.
    Time(Interval, Option<String>),
}

/// A link to a recording.
#[derive(Debug)]
pub struct Media {
    /// A path with forward slashes. CHAT gives it no extension.
    pub path: String,
    /// The seconds into the recording at which the file's times begin.
    pub origin: f64,
}

impl Annotation {
    /// Reads a file. A tier holds labels if it is named for disfluencies, or if `is_label` knows the
    /// names of most of its labels. Of the chosen tiers, the file need only have some.
    ///
    /// # Errors
    /// When the file cannot be read, is not valid, or is of another format.
    pub fn read(
        path: &Path,
        options: &ReadOptions,
        is_label: impl Fn(&str) -> bool,
    ) -> Result<Self, Error> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        let unreadable = |source| Error::Read { name: name.clone(), source };
        let mut input = Input::new(BufReader::new(std::fs::File::open(path).map_err(unreadable)?));
        input.begin().and_then(|()| input.read_rest(&mut bytes)).map_err(unreadable)?;
        let (source, _) = Storage::decode(bytes, options.encoding, &name, 0)?;
        let format = Format::detect(&source, &name, options);
        let parsed = format.and_then(|format| Self::parse(&source, format, options, &is_label));
        parsed.map_err(|fault| fault.in_file(&name, &source, 0))
    }

    fn parse(
        source: &str,
        format: Format,
        options: &ReadOptions,
        is_label: &dyn Fn(&str) -> bool,
    ) -> Result<Self, Fault> {
        let starts = lines(source).map(|line| range_in(source, line).start).collect();
        let file = File { source, starts, chosen: &options.tiers, is_label };
        let ((mut reading, labels), media) = match format {
            Format::Chat => ((chat::read(source)?, file.chat_labels()), chat_media(source)),
            Format::TextGrid => {
                (file.read_tiers(textgrid::parse(source)?.tiers, Escape::Quoted)?, Vec::new())
            }
            Format::Elan => {
                let elements = elan::elements(source)?;
                (
                    file.read_tiers(elan::tiers(source, &elements)?, Escape::Xml)?,
                    elan_media(&elements),
                )
            }
            _ => return Err(Fault::new("not an ELAN, TextGrid or CHAT file")),
        };
        reading.complete(1, options.lang);
        Ok(Self { utterances: reading.utterances, is_running: format.is_running(), labels, media })
    }
}

struct File<'a> {
    source: &'a str,
    /// Where each line begins.
    starts: Vec<usize>,
    chosen: &'a [String],
    is_label: &'a dyn Fn(&str) -> bool,
}

impl File<'_> {
    fn label(&self, raw: &str, escape: Escape, scope: Scope) -> Label {
        let text = escape.decode(raw);
        let (name, words) = divide(&text);
        let at = range_in(self.source, raw).start;
        let line = self.starts.partition_point(|&start| start <= at);
        Label { name: name.to_owned(), words: words.map(str::to_owned), scope, line }
    }

    fn holds_labels(&self, tier: &Tier, escape: Escape) -> bool {
        let name = tier.name.to_lowercase();
        let filled = || tier.labels.iter().filter(|(_, raw)| !raw.trim().is_empty());
        let known = filled().filter(|(_, raw)| (self.is_label)(divide(&escape.decode(raw)).0));
        !is_among(&tier.name, self.chosen)
            && (LABEL_TIERS.iter().any(|part| name.contains(part))
                || 2 * known.count() > filled().count())
    }

    fn read_tiers(
        &self,
        mut all: Vec<Tier>,
        escape: Escape,
    ) -> Result<(Reading, Vec<Label>), Fault> {
        for tier in all.iter_mut().filter(|tier| tier.labels.iter().all(|(time, _)| time.is_some()))
        {
            let start = |time: &Option<Interval>| time.map_or(0.0, |time| time.start);
            tier.labels.sort_by(|a, b| start(&a.0).total_cmp(&start(&b.0)));
        }
        let (of_labels, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|tier| self.holds_labels(tier, escape));
        let is_here = |name: &&String| others.iter().any(|t| is_among(&t.name, &[(*name).clone()]));
        let present: Vec<String> = self.chosen.iter().filter(is_here).cloned().collect();
        let chosen = if present.is_empty() { self.chosen } else { &present };
        let reading = tiers::read(self.source, &others, chosen, escape)?;

        let mut speakers: Vec<&str> =
            reading.utterances.iter().filter_map(|u| u.speaker.as_deref()).collect();
        speakers.dedup();
        let mut labels = Vec::new();
        for tier in &of_labels {
            let owner = owner(tier, &others, &speakers);
            // The labels of a speaker whose tier is not read.
            if owner.is_some_and(|owner| {
                !chosen.is_empty() && !speakers.is_empty() && !speakers.contains(&owner)
            }) {
                continue;
            }
            let owner = owner.filter(|owner| speakers.contains(owner));
            for &(time, raw) in tier.labels.iter().filter(|(_, raw)| !raw.trim().is_empty()) {
                let untimed =
                    || Fault::at(range_in(self.source, raw).start, "this label has no time");
                let scope = Scope::Time(time.ok_or_else(untimed)?, owner.map(str::to_owned));
                labels.push(self.label(raw, escape, scope));
            }
        }
        Ok((reading, labels))
    }

    /// The findings that `tag` could not put on the main tier.
    fn chat_labels(&self) -> Vec<Label> {
        let (mut labels, mut utterances) = (Vec::new(), 0_usize);
        for tier in chat::tiers(self.source) {
            utterances += usize::from(tier.starts_with('*'));
            if let Some((list, index)) = tier.strip_prefix("%xdis:").zip(utterances.checked_sub(1))
            {
                let listed = list.split(';').filter(|raw| !raw.trim().is_empty());
                labels.extend(
                    listed.map(|raw| self.label(raw, Escape::None, Scope::Utterance(index))),
                );
            }
        }
        labels
    }
}

fn divide(label: &str) -> (&str, Option<&str>) {
    match label.split_once([':', '：']) {
        Some((name, words)) => (name.trim(), Some(words.trim())),
        None => (label.trim(), None),
    }
}

/// Whose labels a tier holds: its participant's, its parent's, or those of the speaker in its name.
fn owner<'a>(tier: &'a Tier, others: &'a [Tier], speakers: &[&'a str]) -> Option<&'a str> {
    let parent = others.iter().find(|other| Some(&other.name) == tier.parent.as_ref());
    let is_named = |speaker: &&str| {
        tier.name.match_indices(*speaker).any(|(at, _)| {
            let is_part = |c: char| c.is_ascii_alphanumeric();
            !tier.name[..at].ends_with(is_part)
                && !tier.name[at + speaker.len()..].starts_with(is_part)
        })
    };
    let named = || speakers.iter().copied().filter(is_named).max_by_key(|speaker| speaker.len());
    let before_dash = || Some(tier.name.rsplit_once(" - ")?.0);
    tier.participant.as_deref().or_else(|| parent?.speaker()).or_else(before_dash).or_else(named)
}

fn chat_media(source: &str) -> Vec<Media> {
    let names =
        chat::tiers(source).filter_map(|tier| tier.strip_prefix("@Media:")?.split(',').next());
    names.map(|name| Media { path: name.trim().to_owned(), origin: 0.0 }).collect()
}

fn elan_media(elements: &[elan::Element]) -> Vec<Media> {
    let mut media = Vec::new();
    for link in elan::media(elements) {
        let origin = link.attribute("TIME_ORIGIN").and_then(number).unwrap_or(0.0) / 1000.0;
        for url in ["RELATIVE_MEDIA_URL", "MEDIA_URL"].iter().filter_map(|key| link.attribute(key))
        {
            let url = Escape::Xml.decode(url).replace('\\', "/");
            let url = percent_encoding::percent_decode_str(&url).decode_utf8_lossy();
            let path = url
                .strip_prefix("file:")
                .map_or(&*url, |rest| rest.strip_prefix("//").unwrap_or(rest));
            // file:///C:/talk.wav, and the relative links of older versions: file:/./talk.wav.
            let is_rootless = |rest: &&str| rest.starts_with('.') || rest.get(1..2) == Some(":");
            let path = path.strip_prefix('/').filter(is_rootless).unwrap_or(path);
            media.push(Media { path: path.to_owned(), origin });
        }
    }
    media
}
