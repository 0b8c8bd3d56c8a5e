//! Other tools' labels as columns: a token first and its label last on each line, a blank line
//! after each utterance, and optionally `# id = NAME` before it.

use yodomi_transcript::{Disfluency, Kind, Token, Utterance};

use crate::Error;

/// Reads the utterances. One without an ID line has an empty ID.
///
/// # Errors
/// When a line lacks a label, or has one that is unknown.
pub fn read(text: &str) -> Result<Vec<Utterance>, Error> {
    let mut utterances = Vec::new();
    let mut current = Utterance::default();
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    for (line, row) in (1..).zip(text.split(line_end).map(str::trim).chain([""])) {
        let comment = row.strip_prefix('#').filter(|rest| !rest.starts_with('\t'));
        let id = comment.and_then(|comment| comment.split_once('=')).and_then(|(key, id)| {
            ["id", "sent_id"].contains(&key.trim().to_lowercase().as_str()).then_some(id.trim())
        });
        if (row.is_empty() || id.is_some()) && !current.tokens.is_empty()
            || id.is_some() && !current.id.is_empty()
        {
            current.sort_disfluencies();
            utterances.push(std::mem::take(&mut current));
        }
        if let Some(id) = id {
            current.id = id.into();
        } else if comment.is_none() && !row.is_empty() {
            add_token(&mut current, row).map_err(|cause| Error::Line { line, cause })?;
        }
    }
    Ok(utterances)
}

fn add_token(utterance: &mut Utterance, row: &str) -> Result<(), String> {
    let mut fields = row.split_whitespace();
    let (Some(word), Some(labels)) = (fields.next(), fields.next_back()) else {
        return Err(format!("expected a token and a label, found \"{row}\""));
    };
    let last_end = utterance.tokens.last().map(|token| token.bytes.end);
    let bytes = utterance.text.len()..utterance.text.len() + word.len();
    utterance.text.extend([word, " "]);
    utterance.tokens.push(Token { bytes: bytes.clone(), time: None });
    for label in labels.split('|') {
        let Some((kind, begins)) = meaning(label)? else { continue };
        let mut recent = utterance.disfluencies.iter_mut().rev();
        match recent.find(|span| span.kind == kind) {
            Some(span) if !begins && Some(span.bytes.end) == last_end => span.bytes.end = bytes.end,
            _ => utterance.disfluencies.push(Disfluency::new(kind, bytes.clone())),
        }
    }
    Ok(())
}

/// A label's kind, and whether it begins a span.
fn meaning(label: &str) -> Result<Option<(Kind, bool)>, String> {
    let upper = label.to_ascii_uppercase();
    let (begins, name) = match upper.split_once('-') {
        Some(("B" | "S" | "U", name)) => (true, name),
        Some(("I" | "E" | "L", name)) => (false, name),
        _ => (upper.starts_with("BE"), upper.as_str()),
    };
    let kind = match name {
        "O" | "_" | "C" => return Ok(None),
        "F" => Kind::Filler,
        "WF" => Kind::Fragment,
        "RM" | "EDIT" | "EDITED" | "BE" | "IE" | "IP" | "BE_IP" | "C_IE" | "C_IP" => {
            Kind::Reparandum
        }
        _ => name.parse().map_err(|cause| format!("label \"{label}\": {cause}"))?,
    };
    Ok(Some((kind, begins)))
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::bracket;

    use super::*;

    #[test]
    fn columns_become_spans() {
        let text = "# id = a\r\nwe\tPRP\tB-reparandum\r\nw\tXX\tI-RM|B-WF\r\nuh\tUH\tB-F\r\n\
                    um\tUH\tB-F\r\ngo\tVB\tO\r\n\r\n\r\nit BE_IP\nit C";
        let utterances = read(text).unwrap();
        let found: Vec<_> = utterances.iter().map(|u| (&*u.id, bracket::format(u))).collect();
        let expected = [("a", "[ we {W w} + ] {F uh} {F um} go "), ("", "[ it + ] it ")];
        assert_eq!(found, expected.map(|(id, notation)| (id, notation.to_owned())));
    }

    #[test]
    fn an_unknown_label_is_refused() {
        let error = read("a O\nb B-PER").unwrap_err().to_string();
        assert!(error.starts_with("line 2: label \"B-PER\""), "{error}");
    }
}
