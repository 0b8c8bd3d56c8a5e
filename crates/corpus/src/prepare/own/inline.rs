//! Marks that are typed into the transcript: brackets, or the tags of the Corpus of Spontaneous Japanese.

use yodomi_transcript::{Lang, Utterance, bracket, csj, non_speech_length};

/// Turns the marks in the utterances' text into disfluencies.
pub(super) fn read_marks(utterances: &mut [Utterance]) -> Result<(), String> {
    let is_japanese =
        |utterance: &Utterance| utterance.text.contains(|c| Lang::Ja.has_character(c));
    let has_tags = utterances.iter().any(|u| is_japanese(u) && has_tag(&u.text));
    let has_brackets = utterances.iter().any(|utterance| has_bracket(&utterance.text));
    for utterance in utterances {
        let text = &utterance.text;
        let marked = if has_tags && is_japanese(utterance) && text.contains(['(', '（']) {
            csj::parse("", text).map_err(|error| error.cause)
        } else if has_brackets && text.contains(['[', ']', '{', '}']) {
            // The marks' own letters say nothing of the language.
            let lang = if is_japanese(utterance) { Some(Lang::Ja) } else { utterance.lang };
            bracket::parse("", &with_noises_escaped(text), lang).map_err(|error| error.cause)
        } else {
            continue;
        };
        let at = utterance.time.map(|time| format!(" at {:.2} s", time.start)).unwrap_or_default();
        let marked = marked.map_err(|cause| format!("\"{:.60}\"{at}: {cause}", text.trim()))?;
        if marked.text != *text {
            (utterance.text, utterance.tokens) = (marked.text, marked.tokens);
            (utterance.lang, utterance.disfluencies) = (marked.lang, marked.disfluencies);
        }
    }
    Ok(())
}

fn has_tag(text: &str) -> bool {
    text.split(['(', '（']).skip(1).any(|rest| {
        let after = rest.strip_prefix(['F', 'D', 'Ｆ', 'Ｄ']);
        after.is_some_and(|after| !after.starts_with(|c: char| c.is_ascii_alphabetic()))
    })
}

fn has_bracket(text: &str) -> bool {
    text.match_indices(['[', '{']).any(|(at, _)| opens_mark(&text[at..]))
}

fn opens_mark(text: &str) -> bool {
    match text.as_bytes() {
        [b'{', letter, next, ..] => b"FWEDBfwedb".contains(letter) && !next.is_ascii_alphanumeric(),
        [b'[', ..] => text.split(']').next().is_some_and(|inside| inside.contains('+')),
        _ => false,
    }
}

/// `[laughter]` and `{cough}` are text. `[ the the ]` is a repair that lacks its plus.
fn with_noises_escaped(text: &str) -> String {
    let (mut escaped, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(['[', '{']) {
        let (before, from) = rest.split_at(at);
        escaped += before;
        let is_plain = !before.ends_with('\\') && !opens_mark(from) && !from[1..].starts_with(' ');
        let length = non_speech_length(from).filter(|_| is_plain);
        match length {
            Some(length) => {
                escaped.extend(["\\", &from[..length - 1], "\\", &from[length - 1..length]])
            }
            None => escaped += &from[..1],
        }
        rest = &from[length.unwrap_or(1)..];
    }
    escaped + rest
}
