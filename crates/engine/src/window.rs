//! Cutting passages into overlapping windows, which keeps time linear and memory flat.

use std::ops::Range;

use yodomi_transcript::Interval;

/// The tokens that a window labels, and those that it sees on either side of them.
#[derive(Clone, Copy)]
struct Size {
    core: usize,
    context: usize,
}

const TEXT: Size = Size { core: 192, context: 16 };
/// Attention is trained on utterances, and loses its place in much longer ones.
const SPEECH: Size = Size { core: 24, context: 10 };
const CORE_SECONDS: f64 = 10.0;
const CONTEXT_SECONDS: f64 = 4.0;
/// A window's audio begins and ends this far outside its words.
const MARGIN_SECONDS: f64 = 0.15;
/// A window whose words claim to last longer than this is labelled without audio.
const LONGEST_SECONDS: f64 = 30.0;

/// A piece of a passage that the model sees at once.
#[derive(Debug, PartialEq)]
pub(crate) struct Window {
    /// What it sees.
    pub tokens: Range<usize>,
    /// What it labels. The cores of a passage's windows cover it exactly.
    pub core: Range<usize>,
    /// What it hears.
    pub time: Option<Interval>,
}

/// Whether this much speech is one window.
pub(crate) fn is_short(tokens: usize, time: Interval) -> bool {
    tokens <= SPEECH.core + 2 * SPEECH.context
        && time.end - time.start <= CORE_SECONDS + 2.0 * CONTEXT_SECONDS
}

/// The windows of a passage of `len` tokens without audio.
pub(crate) fn of_text(len: usize) -> Vec<Window> {
    let core = if len <= TEXT.core + 2 * TEXT.context { len } else { TEXT.core };
    let window = |start: usize| Window {
        tokens: start.saturating_sub(TEXT.context)..len.min(start + core + TEXT.context),
        core: start..len.min(start + core),
        time: None,
    };
    (0..len).step_by(core).map(window).collect()
}

/// The windows of a passage whose tokens are spoken at about `times`.
pub(crate) fn of_speech(times: &[Interval]) -> Vec<Window> {
    let len = times.len();
    let span = |tokens: &Range<usize>| {
        let (first, times) = (times[tokens.start], &times[tokens.clone()]);
        times.iter().fold(first, |span, time| Interval {
            start: span.start.min(time.start),
            end: span.end.max(time.end),
        })
    };
    let whole = is_short(len, span(&(0..len)));
    let (mut windows, mut start) = (Vec::new(), 0);
    while start < len {
        let in_core = |&token: &usize| {
            whole
                || token < start + SPEECH.core
                    && times[token].end - times[start].start <= CORE_SECONDS
        };
        let end = start + (start..len).take_while(in_core).count().max(1);
        let before = (0..start)
            .rev()
            .take(SPEECH.context)
            .take_while(|&token| times[start].start - times[token].start <= CONTEXT_SECONDS);
        let after = (end..len)
            .take(SPEECH.context)
            .take_while(|&token| times[token].end - times[end - 1].end <= CONTEXT_SECONDS);
        let tokens = start - before.count()..end + after.count();
        let spoken = span(&tokens);
        // The margin stops at the words just outside, which the model would have no token for.
        let earliest =
            tokens.start.checked_sub(1).map_or(0.0, |before| times[before].end).min(spoken.start);
        let latest =
            times.get(tokens.end).map_or(f64::INFINITY, |after| after.start).max(spoken.end);
        let time = Interval {
            start: earliest.max(spoken.start - MARGIN_SECONDS),
            end: latest.min(spoken.end + MARGIN_SECONDS),
        };
        windows.push(Window {
            tokens,
            core: start..end,
            time: (time.end - time.start <= LONGEST_SECONDS).then_some(time),
        });
        start = end;
    }
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cores_cover_a_passage_once_and_windows_stay_small() {
        for len in [1, 44, 45, 224, 225, 1000] {
            // Every fiftieth word follows a minute of silence.
            let start = |token: usize| 0.3 * token as f64 + 60.0 * (token / 50) as f64;
            let times: Vec<_> = (0..len)
                .map(|token| Interval { start: start(token), end: start(token) + 0.25 })
                .collect();
            for windows in [of_text(len), of_speech(&times)] {
                assert!(windows.iter().flat_map(|window| window.core.clone()).eq(0..len));
                assert!(windows.iter().all(|w| w.tokens.start <= w.core.start
                    && w.core.end <= w.tokens.end
                    && w.tokens.len() <= 224));
            }
            for Window { tokens, time, .. } in of_speech(&times) {
                let time = time.unwrap();
                assert!(
                    time.start <= times[tokens.start].start
                        && times[tokens.end - 1].end <= time.end
                        && time.end - time.start < 19.0
                );
            }
        }
    }
}
