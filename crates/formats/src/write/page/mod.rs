//! A self-contained web page of a transcript and its disfluencies.

mod detail;

use std::{fmt, io};

pub use detail::{PageAudio, TokenAttention};
use yodomi_clean::{CleanOptions, Fate, Plan, plan};
use yodomi_transcript::{Kind, Lang, Utterance};

use crate::escape::Escape;
use crate::{Document, Tally};

fn escaped(text: &str) -> String {
    Escape::Xml.encode(text)
}

pub(super) fn write(
    out: &mut impl io::Write,
    documents: &[Document],
    audio: Option<&PageAudio>,
) -> io::Result<()> {
    let names: Vec<_> = documents.iter().map(Document::name).collect();
    let title = escaped(&names.join(", "));
    let legend: String =
        Kind::ALL.iter().map(|kind| format!("<span class=\"{kind}\">{kind}</span> ")).collect();
    let sections: String = documents.iter().map(section).collect();
    write!(
        out,
        include_str!("page.html"),
        title = title,
        style = include_str!("page.css"),
        legend = legend,
        player = fmt::from_fn(|out| audio.map_or(Ok(()), |audio| audio.write_elements(out))),
        sections = sections,
        script = concat!(include_str!("page.js"), include_str!("detail.js")),
    )
}

fn section(document: &Document) -> String {
    let utterances: Vec<_> = document.utterances.iter().collect();
    let plans = plan(&utterances, document.is_running(), &CleanOptions::default());
    let mut rows: Vec<_> =
        utterances.into_iter().zip(plans).filter(|(u, _)| !u.text.trim().is_empty()).collect();
    // Tiers are read one after another, and a conversation is read in the order of time.
    if rows.iter().all(|(u, _)| u.time.is_some() && u.recording == rows[0].0.recording) {
        let start = |utterance: &Utterance| utterance.time.map_or(0.0, |time| time.start);
        rows.sort_by(|(a, _), (b, _)| start(a).total_cmp(&start(b)));
    }
    let rows: String = rows.iter().map(|(utterance, plan)| row(utterance, plan)).collect();
    format!(
        "<section>\n<h2>{}</h2>\n{}{rows}</section>\n",
        escaped(document.name()),
        rates(document)
    )
}

fn rates(document: &Document) -> String {
    let mut tally = Tally::default();
    tally.add(&document.utterances);
    let mut table = "<table><caption>Counts, and rates per 100 words or characters</caption>\n\
                     <tr><th>speaker<th>spoken"
        .to_owned();
    table.extend(Kind::ALL.map(|kind| format!("<th>{kind}")));
    for counts in tally.speakers().filter(|counts| counts.lang.is_some()) {
        let speaker = escaped(counts.speaker.as_deref().unwrap_or("—"));
        table += &format!("\n<tr><th>{speaker}<td>{} {}", counts.tokens, counts.unit());
        let cells = counts.disfluencies.iter().zip(counts.rates());
        table.extend(cells.map(|(count, rate)| format!("<td>{count} <small>{rate:.1}</small>")));
    }
    table + "\n</table>\n"
}

fn row(utterance: &Utterance, plan: &Plan) -> String {
    let (mut times, mut clock) = (String::new(), String::new());
    if let Some(time) = utterance.time {
        times = format!(" data-start=\"{:.3}\" data-end=\"{:.3}\"", time.start, time.end);
        let seconds = time.start as u64;
        clock = format!("{}:{:02}", seconds / 60, seconds % 60);
    }
    format!(
        "<div class=\"utterance\" data-id=\"{}\"{times}><time>{clock}</time><b>{}</b><p lang=\"{}\">{}</p></div>\n",
        escaped(&utterance.id),
        escaped(utterance.speaker.as_deref().unwrap_or_default()),
        utterance.lang.map_or("", Lang::code),
        spans(utterance, plan),
    )
}

/// What the page needs to know of a byte.
#[derive(Clone, Copy, Default, PartialEq)]
struct Cell {
    token: Option<usize>,
    /// The outermost reparandum, and the innermost disfluency, that it is in.
    reparandum: Option<usize>,
    found: Option<usize>,
    /// The reparandum that it repairs.
    repairs: Option<usize>,
}

/// The text as a flat run of spans, so that nested and crossing marks need no special case.
fn spans(utterance: &Utterance, plan: &Plan) -> String {
    let mut cells = vec![Cell::default(); utterance.text.len()];
    for (index, token) in utterance.tokens.iter().enumerate() {
        cells[token.bytes.clone()].iter_mut().for_each(|cell| cell.token = Some(index));
    }
    for (index, found) in utterance.disfluencies.iter().enumerate() {
        for cell in &mut cells[found.bytes.clone()] {
            cell.found = Some(index);
            cell.reparandum = cell.reparandum.or((found.kind == Kind::Reparandum).then_some(index));
        }
        cells[found.repair.clone().unwrap_or_default()]
            .iter_mut()
            .for_each(|cell| cell.repairs = Some(index));
    }
    let characters: Vec<_> =
        utterance.text.char_indices().map(|(at, c)| (cells[at], plan.fate(at), c)).collect();
    let span = |run: &[(Cell, Fate, char)]| {
        let (cell, fate, _) = run[0];
        let text = escaped(&run.iter().map(|&(.., c)| c).collect::<String>());
        match attributes(utterance, cell, fate) {
            attributes if attributes.is_empty() => text,
            attributes => format!("<span{attributes}>{text}</span>"),
        }
    };
    characters.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(span).collect()
}

fn attributes(utterance: &Utterance, cell: Cell, fate: Fate) -> String {
    let found = cell.found.map(|index| &utterance.disfluencies[index]);
    let classes = [
        cell.reparandum.map(|_| "reparandum"),
        found.map(|found| found.kind.name()).filter(|&name| name != "reparandum"),
        cell.repairs.map(|_| "repair"),
        match fate {
            Fate::Drop => Some("gone"),
            Fate::Upper => Some("upper"),
            Fate::Lower => Some("lower"),
            Fate::Space => Some("space"),
            Fate::BeforeVowel => Some("an"),
            // Cleaning adds no mark but a stop.
            Fate::Punctuated(..) => Some("stop"),
            Fate::Keep | Fate::JoinLeft | Fate::JoinRight => None,
        },
    ];
    let links = [cell.reparandum, cell.repairs].map(|index| index.map(|index| index.to_string()));
    let time = cell.token.and_then(|index| utterance.tokens[index].time);
    let title = found.map(|found| match found.p {
        Some(p) if found.keep.is_some() => format!("{}, p = {p:.2}, kept", found.kind),
        Some(p) => format!("{}, p = {p:.2}", found.kind),
        None => format!("{}, marked in the file", found.kind),
    });
    let attributes = [
        ("class", classes.into_iter().flatten().collect::<Vec<_>>().join(" ")),
        ("data-repairs", links.into_iter().flatten().collect::<Vec<_>>().join(" ")),
        ("data-start", time.map(|time| format!("{:.3}", time.start)).unwrap_or_default()),
        ("data-end", time.map(|time| format!("{:.3}", time.end)).unwrap_or_default()),
        ("title", title.unwrap_or_default()),
    ];
    let given = attributes.iter().filter(|(_, value)| !value.is_empty());
    given.map(|(name, value)| format!(" {name}=\"{value}\"")).collect()
}
