//! A stand-in for a model, which marks words by their spelling so that the fuzzer can steer it.

use yodomi_model::{Detector, Input, Labelling};
use yodomi_transcript::{Disfluency, Kind, Lang, RepairType, Utterance, normal_form};

pub struct Toy(pub Lang);

impl Detector for Toy {
    fn lang(&self) -> Lang {
        self.0
    }

    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
        let label = |input: &Input<'_>| Labelling {
            disfluencies: marks(input.utterance),
            ..Labelling::default()
        };
        inputs.iter().map(label).collect()
    }
}

fn marks(utterance: &Utterance) -> Vec<Disfluency> {
    let count = utterance.tokens.len();
    let mark = |kind, tokens| Disfluency {
        p: Some(0.9),
        ..Disfluency::new(kind, utterance.bytes_of(&tokens))
    };
    let (mut marks, mut reparandum_end) = (Vec::new(), 0);
    for at in 0..count {
        let word = normal_form(utterance.word(at));
        let sum = word.bytes().map(usize::from).sum::<usize>();
        let end = count.min(at + 1 + word.len() % 3);
        if sum % 5 == 0 && at >= reparandum_end {
            let repair = (end < count).then(|| utterance.tokens[end].bytes.clone());
            let repair_type = Some(RepairType::Repetition);
            marks.push(Disfluency { repair, repair_type, ..mark(Kind::Reparandum, at..end) });
            reparandum_end = end;
        }
        let kind = match &*word {
            "um" | "uh" | "え" => Some(Kind::Filler),
            word if word.ends_with('-') => Some(Kind::Fragment),
            _ => Kind::ALL.get(sum % 23).copied().filter(|&kind| kind != Kind::Reparandum),
        };
        marks.extend(kind.map(|kind| mark(kind, at..at + 1)));
    }
    marks
}
