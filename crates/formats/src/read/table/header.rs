//! What the names of a table's columns mean.

use crate::read::is_among;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    Text,
    /// Text with a row for each word.
    Word,
    Speaker,
    Recording,
    Start,
    End,
    Duration,
    /// A usual name, which only helps to tell the header from the other rows.
    Other,
}

/// In lower case, without spaces and punctuation.
const NAMES: [(Column, &str); 8] = [
    (
        Column::Text,
        "text transcript transcription sentence utterance content speech dialogue caption subtitle \
         message annotation 本文 発話 発言 内容 発話内容 発言内容 テキスト 文字起こし 書き起こし",
    ),
    (Column::Word, "word token 単語"),
    (
        Column::Speaker,
        "speaker speakername speakerid speakerlabel participant spk name role 話者 発言者",
    ),
    (Column::Recording, "recording recordingid file filename path audio audiofilepath wavfilename"),
    (Column::Start, "start begin onset tmin 開始"),
    (Column::End, "end stop tmax 終了"),
    (Column::Duration, "duration"),
    (Column::Other, "id index time timestamp timecode confidence channel label"),
];

/// What can follow the name of a time: its unit, and before that a word for time.
const TIME_SUFFIXES: [&[&str]; 2] = [
    &["milliseconds", "seconds", "msec", "secs", "sec", "ms", "s", "秒"],
    &["timecode", "time", "時間", "時刻"],
];

impl Column {
    pub fn named(name: &str) -> Option<Self> {
        const LONGEST: usize = 64;
        let letters = name.chars().take(LONGEST).filter(|c| c.is_alphanumeric());
        let name: String = letters.flat_map(char::to_lowercase).collect();
        let stem = TIME_SUFFIXES.iter().fold(name.as_str(), |name, suffixes| {
            suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
        });
        let is_time =
            |column: &Column| matches!(column, Column::Start | Column::End | Column::Duration);
        Self::listed(&name).or_else(|| Self::listed(stem).filter(is_time))
    }

    fn listed(name: &str) -> Option<Self> {
        let row = NAMES.iter().find(|(_, names)| names.split(' ').any(|known| known == name));
        row.map(|&(column, _)| column)
    }

    pub fn is_spoken(self) -> bool {
        matches!(self, Column::Text | Column::Word)
    }
}

/// How many of `names` are known, or `chosen` by the user.
pub(super) fn count_known(names: &[&str], chosen: &[String]) -> usize {
    names.iter().filter(|name| Column::named(name).is_some() || is_among(name, chosen)).count()
}
