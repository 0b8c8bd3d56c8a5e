//! The beam search for Whisper's likeliest transcript.

use super::decoder::Past;
use super::{Decoding, Segment, Whisper, timestamps};

const BEAMS: usize = 5;
/// A path this many nats behind the best is given up, which saves most of the work on clear speech.
const BEAM_WIDTH: f32 = 6.0;

/// A second opinion on a transcript as it grows.
pub trait Guide: Clone {
    /// Adds to the text.
    fn read(&mut self, text: &str);

    /// What the text so far costs, in nats.
    fn cost(&self, is_finished: bool) -> f32;
}

/// Some tokens, each with its log probability.
#[derive(Clone)]
struct Path<G> {
    tokens: Vec<u32>,
    log_ps: Vec<f32>,
    guide: G,
    /// The sum of those, less the guide's cost.
    total: f32,
}

impl<G: Guide> Path<G> {
    /// Finished paths compete by this, or the shortest would win.
    fn mean(&self) -> f32 {
        self.total / self.tokens.len() as f32
    }

    fn followed_by(&self, token: u32, log_p: f32, whisper: &Whisper) -> Self {
        let (mut longer, end) = (self.clone(), whisper.controls.eos_token_id);
        longer.tokens.push(token);
        longer.log_ps.push(log_p);
        if token < end {
            longer.guide.read(&whisper.text(&[token]));
        }
        longer.total = longer.log_ps.iter().sum::<f32>() - longer.guide.cost(token == end);
        longer
    }
}

impl Whisper {
    /// What is said in the `frames` that `decoding` has heard, in `language` and in the style of
    /// `prompt`. The segments are in order, and need not reach the end of the speech.
    pub fn transcribe(
        &self,
        decoding: &mut Decoding<'_>,
        frames: usize,
        language: &str,
        prompt: &str,
        guide: impl Guide,
    ) -> Vec<Segment> {
        decoding.rewind(0);
        let mut p = decoding.read(&self.timed_opening(language, prompt));
        let vocabulary = p.len();
        let empty = Path { tokens: Vec::new(), log_ps: Vec::new(), guide, total: 0.0 };
        let (mut paths, mut pasts) = (vec![empty], vec![decoding.past.clone()]);
        let mut finished = Vec::new();
        for _ in 0..Decoding::MOST_TOKENS / 2 {
            let mut candidates = Vec::new();
            for (parent, (path, p)) in paths.iter().zip(p.chunks_mut(vocabulary)).enumerate() {
                timestamps::constrain(&self.controls, &path.tokens, p);
                let longer = |(token, log_p)| (parent, path.followed_by(token, log_p, self));
                candidates.extend(likeliest(p).into_iter().map(longer));
            }
            candidates.sort_by(|(_, a), (_, b)| b.total.total_cmp(&a.total));
            let least = candidates.first().map_or(0.0, |(_, best)| best.total - BEAM_WIDTH);

            let (mut parents, mut tokens) = (Vec::new(), Vec::new());
            paths.clear();
            for (parent, path) in candidates {
                let token = path.tokens[path.tokens.len() - 1];
                if paths.len() == BEAMS || path.total < least {
                    break;
                } else if token == self.controls.eos_token_id {
                    finished.push(path);
                } else {
                    parents.push(parent);
                    tokens.push(token);
                    paths.push(path);
                }
            }
            if paths.is_empty() || finished.len() >= BEAMS {
                break;
            }
            pasts = inherited(pasts, &parents);
            p = decoding.read_each(&mut pasts, &tokens).values().to_vec();
        }
        let rivals = if finished.is_empty() { paths } else { finished };
        let best = rivals.into_iter().max_by(|a, b| a.mean().total_cmp(&b.mean()));
        best.map_or(Vec::new(), |Path { tokens, log_ps, .. }| {
            timestamps::segments(&self.controls, &tokens, &log_ps, frames)
        })
    }
}

/// The tokens that could stay in the beam, with their log probabilities. `p` need not sum to one.
fn likeliest(p: &[f32]) -> Vec<(u32, f32)> {
    let (sum, least) = (yodomi_ops::vector::sum(p), yodomi_ops::vector::max(p) / BEAM_WIDTH.exp());
    let likely = (0..).zip(p).filter(|&(_, &p)| p > least);
    let mut likely: Vec<_> = likely.map(|(token, p)| (token, (p / sum).ln())).collect();
    likely.sort_by(|a, b| b.1.total_cmp(&a.1));
    // One of them may end the path, and leave its place to another.
    likely.truncate(BEAMS + 1);
    likely
}

/// The past of each of `parents`. One is megabytes, so its last heir gets it without a copy.
fn inherited(mut pasts: Vec<Past>, parents: &[usize]) -> Vec<Past> {
    let inherit = |(heir, &parent): (usize, &usize)| match parents[heir + 1..].contains(&parent) {
        true => pasts[parent].clone(),
        false => std::mem::take(&mut pasts[parent]),
    };
    parents.iter().enumerate().map(inherit).collect()
}
