//! The tagger's losses.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use yodomi_ops::{Gradients, Graph, Matrix, Memory, Random, Var};
use yodomi_transcript::Interval;

use crate::speech::Spelling;
use crate::{Guide, Sentence, Tagger, soft};

const FRAMES_PER_SECOND: f64 = 100.0;

/// An annotated sentence, and perhaps its sound.
pub struct Example<'a> {
    /// Its words and spans.
    pub sentence: Sentence<'a>,
    /// `[frames, 123]`, normalised.
    pub frames: Option<Matrix>,
    /// The frames of each word, if known.
    pub(crate) word_frames: Option<Vec<Range<usize>>>,
    /// Whether the frames belong to some other sentence.
    pub(crate) misheard: bool,
}

impl<'a> Example<'a> {
    /// A sentence without audio.
    pub fn text(sentence: Sentence<'a>) -> Self {
        Self { sentence, frames: None, word_frames: None, misheard: false }
    }

    /// A sentence with the frames that begin `start` seconds into its recording.
    pub fn speech(sentence: Sentence<'a>, frames: Matrix, start: f64) -> Self {
        let frame = |seconds: f64| ((seconds - start) * FRAMES_PER_SECOND).round() as usize;
        let frames_of = |time: Interval| frame(time.start)..frame(time.end);
        let word_frames = sentence.words.iter().map(|word| word.time.map(frames_of)).collect();
        Self { sentence, frames: Some(frames), word_frames, misheard: false }
    }
}

impl Tagger {
    /// Adds the gradient of `weight` times the batch's losses to `gradients`, and returns the
    /// labels' own summed loss. `forget` is the rate at which words are made unknown.
    pub fn learn(
        &self,
        batch: &[Example<'_>],
        forget: f32,
        weight: f32,
        seed: u64,
        gradients: &mut Gradients,
    ) -> f64 {
        let random = &mut Random::seed_from_u64(seed);
        let size = self.group_size(batch.iter().map(|example| example.frames.as_ref()));
        batch
            .chunks(size)
            .map(|group| self.learn_together(group, forget, weight, random, gradients))
            .sum()
    }

    fn learn_together(
        &self,
        batch: &[Example<'_>],
        forget: f32,
        weight: f32,
        random: &mut Random,
        gradients: &mut Gradients,
    ) -> f64 {
        let mut graph = Graph::training(&self.params, random.random());
        let sentences: Vec<&Sentence<'_>> = batch.iter().map(|example| &example.sentence).collect();
        let tokens = self.token_inputs(&sentences, Some((forget, random)));
        let sequences = tokens.sequences.clone();
        let memory = self.listen(
            &mut graph,
            &batch.iter().map(|example| example.frames.as_ref()).collect::<Vec<_>>(),
        );
        let (states, attention) = self.network.read(&mut graph, tokens, memory.as_ref());

        let mut loss = 0.0;
        for head in &self.network.heads {
            let emissions = graph.linear(&states, head.output);
            if sentences.iter().any(|sentence| !sentence.soft.is_empty()) {
                let share = self.config().soft_share;
                let targets =
                    |sentence| soft::targets(&head.scheme, sentence, share, random.random());
                let targets: Vec<_> = sentences.iter().copied().map(targets).collect();
                let chain = (&head.learning_chain(&self.params), head.transitions);
                loss += graph.crf_soft_loss(&emissions, &sequences, chain, &targets, weight);
                continue;
            }
            let paths: Vec<u8> =
                sentences.iter().flat_map(|sentence| head.scheme.encode(sentence)).collect();
            loss += match head.transitions {
                Some(transitions) => graph.crf_loss(
                    &emissions,
                    &sequences,
                    (&head.chain(&self.params), transitions),
                    &paths,
                    weight,
                ),
                None => graph.cross_entropy(
                    &emissions,
                    &paths.into_iter().map(|state| Some(state.into())).collect::<Vec<_>>(),
                    weight,
                ),
            };
        }
        if let Some(output) = self.network.pos {
            let words = sentences.iter().flat_map(|sentence| &sentence.words);
            let tags: Vec<Option<u32>> =
                words.map(|word| word.pos.map(|tag| self.settings.pos.number(tag))).collect();
            let scores = graph.linear(&states, output);
            graph.cross_entropy(&scores, &tags, weight * self.config().pos_weight);
        }
        if let Some(memory) = &memory {
            self.add_speech_losses(&mut graph, batch, memory, &attention, weight);
        }
        graph.backward(gradients);
        loss
    }

    /// The labels alone teach attention too slowly: most of them follow from the text.
    fn add_speech_losses(
        &self,
        graph: &mut Graph<'_>,
        batch: &[Example<'_>],
        memory: &Memory,
        attention: &[Var],
        weight: f32,
    ) {
        let (Some(speech), Some(encoder)) = (&self.config().speech, &self.network.encoder) else {
            return;
        };
        let spell = |example: &Example<'_>| {
            let mut spelling = Spelling::default();
            spelling.push(&example.sentence, &self.settings.letters);
            spelling
        };
        let spellings: Vec<Option<Spelling>> = batch
            .iter()
            .map(|example| (example.frames.is_some() && !example.misheard).then(|| spell(example)))
            .collect();
        let letters = graph.linear(&memory.values, encoder.letters);
        let targets: Vec<Option<&[u32]>> =
            spellings.iter().map(|spelling| Some(&spelling.as_ref()?.units[..])).collect();
        graph.ctc_loss(&letters, &memory.frames, &targets, weight * speech.ctc_weight);

        let is_timed =
            |example: &Example<'_>| speech.guide == Guide::Times && example.word_frames.is_some();
        let untimed: Vec<Option<&[u32]>> = batch
            .iter()
            .zip(targets)
            .map(|(example, target)| target.filter(|_| !is_timed(example)))
            .collect();
        let alignments = graph.ctc_alignments(&letters, &memory.frames, &untimed);
        let mut guides = Vec::new();
        for (((example, spelling), rows), aligned) in
            batch.iter().zip(&spellings).zip(memory.frames.iter()).zip(alignments)
        {
            let steps = spelling.as_ref().and_then(|spelling| match &example.word_frames {
                Some(words) if is_timed(example) => {
                    let step = |frame: usize| (frame + speech.stack / 2) / speech.stack;
                    let steps = |frames: &Range<usize>| {
                        step(frames.start)
                            ..step(frames.end).max(step(frames.start) + 1).min(rows.len())
                    };
                    Some(words.iter().map(steps).collect())
                }
                _ => Some(spelling.word_steps(&aligned?)),
            });
            guides.extend(steps.unwrap_or_else(|| vec![0..0; example.sentence.words.len()]));
        }
        for weights in attention {
            graph.guide_loss(weights, &guides, weight * speech.guide_weight);
        }
    }
}
