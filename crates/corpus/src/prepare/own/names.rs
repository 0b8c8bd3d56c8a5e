//! What people call the kinds of disfluency.

use std::collections::BTreeMap;

use yodomi_transcript::{Kind, normal_form};

/// Each meaning's names, with its own first.
const NAMES: [(Meaning, &str); 7] = [
    (Meaning::Kind(Kind::Filler), "filler, filled pause, フィラー"),
    (Meaning::Kind(Kind::Fragment), "fragment, word fragment, 語断片"),
    (Meaning::Kind(Kind::Reparandum), "reparandum, repetition, correction, revision, 言い直し"),
    (Meaning::Restart, "restart, false start"),
    (Meaning::Kind(Kind::EditingTerm), "editing-term, edit term"),
    (Meaning::Kind(Kind::Marker), "marker, discourse marker"),
    (Meaning::Kind(Kind::Backchannel), "backchannel, 相槌, あいづち"),
];

/// What a label marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A disfluency of this kind.
    Kind(Kind),
    /// A reparandum that nothing replaces.
    Restart,
    /// Something else, such as a prolongation. Its words are fluent.
    Nothing,
}

impl std::str::FromStr for Meaning {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Names::with(&[("none".into(), Meaning::Nothing)]).get(name);
        known.ok_or_else(|| format!("\"{name}\" is none of {}, or none", Names::usual()))
    }
}

/// The labels that are understood, whatever their letter case, spaces and hyphens.
pub(super) struct Names(BTreeMap<String, Meaning>);

impl Names {
    pub fn with(own: &[(String, Meaning)]) -> Self {
        let built_in = NAMES
            .iter()
            .flat_map(|&(meaning, all)| all.split(", ").map(move |name| (name, meaning)));
        let all = built_in.chain(own.iter().map(|(name, meaning)| (name.as_str(), *meaning)));
        Self(all.map(|(name, meaning)| (key(name), meaning)).collect())
    }

    pub fn get(&self, name: &str) -> Option<Meaning> {
        self.0.get(&key(name)).copied()
    }

    /// One name for each meaning, for messages.
    pub fn usual() -> String {
        NAMES.map(|(_, all)| all.split(", ").next().unwrap_or(all)).join(", ")
    }
}

fn key(name: &str) -> String {
    normal_form(name).replace(|c: char| c.is_whitespace() || "-_".contains(c), "")
}
