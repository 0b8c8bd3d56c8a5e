//! Showing what cleaning changes.

use std::io::{self, Write};

use yodomi_clean::Fate;

use super::Cleaning;
use crate::write::terminal::write_styled;

impl Cleaning<'_> {
    /// Writes each changed utterance as `file:id: text`, with what goes in red and what comes in
    /// green, or without colour as `[-gone-]` and `{+new+}`.
    ///
    /// # Errors
    /// When `out` cannot be written.
    pub fn write_diff(&self, out: &mut dyn Write, in_colour: bool) -> io::Result<()> {
        let show = |out: &mut dyn Write, text: &str, style: &str, [open, close]: [&str; 2]| {
            if in_colour {
                write_styled(out, text, style)
            } else {
                write_styled(out, &[open, text, close].concat(), "")
            }
        };
        for (utterance, plan) in self.utterances.iter().zip(&self.plans) {
            if plan.is_unchanged() {
                continue;
            }
            show(out, &format!("{}:{}: ", self.document.name(), utterance.id), "2", ["", ""])?;
            let characters: Vec<_> =
                utterance.text.char_indices().map(|(at, c)| (plan.fate(at), c)).collect();
            let stays = |fate| matches!(fate, Fate::Keep | Fate::JoinLeft | Fate::JoinRight);
            for run in characters.chunk_by(|a, b| stays(a.0) == stays(b.0)) {
                let (old, mut new) =
                    (run.iter().map(|&(_, c)| c).collect::<String>(), String::new());
                if stays(run[0].0) {
                    show(out, &old, "", ["", ""])?;
                    continue;
                }
                show(out, &old, "31;9", ["[-", "-]"])?;
                run.iter().for_each(|&(fate, c)| fate.apply(c, &mut new));
                if !new.is_empty() {
                    show(out, &new, "32", ["{+", "+}"])?;
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
