//! Model files. A checksum stops random damage at the door, so most targets here read their input
//! as edits to a sound model, whose checksums are then made right.

use std::borrow::Cow;
use std::io::{Cursor, sink};
use std::sync::LazyLock;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};
use yodomi_engine::{Engine, LoadOptions, Options, Sound, Streamer};
use yodomi_model::hash::checksum;
use yodomi_model::{ModelFile, Storage};
use yodomi_ops::{Matrix, Precision};
use yodomi_pretrained::TextEncoder;
use yodomi_transcript::{Interval, Utterance};

use crate::Outcome;
use crate::scratch::{SEPARATOR, Scratch, fixture};
use crate::training::model;

/// An edit is its kind, what it applies to, a place in that, and a value.
const EDIT_BYTES: usize = 8;

#[derive(Clone)]
struct Array<'a> {
    name: &'a str,
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
}

pub struct Unpacked {
    header: Value,
    /// A JSON pointer to each setting.
    settings: Vec<String>,
    arrays: Vec<Array<'static>>,
}

impl Unpacked {
    pub fn of(bytes: &[u8]) -> Self {
        let (_, metadata) = SafeTensors::read_metadata(bytes).unwrap();
        let mut header: Value =
            serde_json::from_str(&metadata.metadata().as_ref().unwrap()["yodomi"]).unwrap();
        header["crc32"] = Value::Null;
        let mut settings = Vec::new();
        list_settings(&header["parts"], "/parts", &mut settings);
        let file = SafeTensors::deserialize(bytes.to_vec().leak()).unwrap();
        let array = |(name, view): (String, TensorView<'static>)| Array {
            name: name.leak(),
            dtype: view.dtype(),
            shape: view.shape().into(),
            bytes: view.data().into(),
        };
        let mut arrays: Vec<_> = file.tensors().into_iter().map(array).collect();
        arrays.sort_by_key(|array| array.name);
        Self { header, settings, arrays }
    }

    pub fn edited(&self, edits: &[u8]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let (mut header, mut arrays) = (self.header.clone(), self.arrays.clone());
        for &[kind, a, b, c, d, e, value, extra] in edits.as_chunks::<EDIT_BYTES>().0.iter().take(6)
        {
            let which = usize::from(u16::from_le_bytes([a, b]));
            let place = u32::from_le_bytes([c, d, e, 0]) as usize;
            let count = arrays.len();
            if kind % 2 == 0 {
                if let Some(old) = header.pointer_mut(&self.settings[which % self.settings.len()]) {
                    edit_setting(old, kind / 2, value, extra);
                }
            } else {
                edit_array(&mut arrays[which % count], kind / 2, place, value);
            }
        }
        for Array { name, bytes, .. } in &arrays {
            let part = name.strip_suffix("/tables").or(name.strip_suffix("/sounds"));
            if let Some(sum) =
                part.and_then(|p| header.pointer_mut(&format!("/parts/{p}/checksum")))
            {
                *sum = checksum(bytes).into();
            }
        }
        let views = arrays.iter().map(|array| {
            TensorView::new(array.dtype, array.shape.clone(), &array.bytes).map(|v| (array.name, v))
        });
        let metadata = [("yodomi".to_owned(), header.to_string())].into();
        Ok(safetensors::serialize(views.collect::<Result<Vec<_>, _>>()?, Some(metadata))?)
    }
}

fn list_settings(value: &Value, pointer: &str, settings: &mut Vec<String>) {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        // The words of a vocabulary would crowd out the rest.
        Value::Array(items) => (0..3).map(|index| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        let pointer = format!("{pointer}/{}", key.replace('/', "~1"));
        list_settings(child, &pointer, settings);
        settings.push(pointer);
    }
}

fn edit_setting(setting: &mut Value, kind: u8, value: u8, extra: u8) {
    const WORDS: [&str; 8] = ["", "en", "ja", "filler", "reparandum", "word", "crf", "hmm"];
    let (small, power) = (usize::from(value), u32::from(extra % 64));
    match (&mut *setting, kind % 8) {
        (_, 0) => *setting = Value::Null,
        (Value::Bool(flag), _) => *flag = !*flag,
        (Value::Number(_), 1) => *setting = json!(u64::MAX >> power),
        (Value::Number(_), 2) => *setting = json!(1u64 << power),
        (Value::Number(_), 3) => {
            *setting = json!(f64::from(value as i8) * 10f64.powi((extra as i8).into()))
        }
        (Value::Number(_) | Value::Null, _) => *setting = json!(small),
        (Value::String(text), 1) => text.truncate(text.floor_char_boundary(small)),
        (Value::String(_), _) => *setting = json!(WORDS[small % WORDS.len()]),
        (Value::Array(items), 1..4) => items.truncate(small % (items.len() + 1)),
        (Value::Array(items), _) => items.extend(items.get(small % 4).cloned()),
        (Value::Object(fields), _) => {
            let unlucky = fields.keys().nth(small % (fields.len() + 1)).cloned();
            fields.retain(|key, _| Some(key) != unlucky.as_ref());
        }
    }
}

fn edit_array(array: &mut Array<'_>, kind: u8, place: usize, value: u8) {
    let (bytes, shape) = (array.bytes.to_mut(), &mut array.shape);
    let at = place % bytes.len().max(1);
    match kind % 8 {
        0 => {
            let axis = place % shape.len();
            shape[axis] =
                (shape[axis] + usize::from(value % 4)).saturating_sub(2) * usize::from(value > 3);
            bytes.resize(shape.iter().product::<usize>() * array.dtype.bitsize() / 8, 1);
        }
        1 => shape.reverse(),
        2 if array.dtype == Dtype::U8 && shape.len() == 1 => {
            // Lengthens a variable-length integer.
            bytes.splice(at..at, std::iter::repeat_n(value | 0x80, usize::from(value % 9)));
            shape[0] = bytes.len();
        }
        3 => bytes.iter_mut().skip(at).take(4).for_each(|byte| *byte = value),
        _ => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = value),
    }
}

/// For each of `count` models, no edit and one of each family.
pub fn edit_seeds(count: u8) -> Vec<Vec<u8>> {
    let seeds = |model| {
        [vec![model], vec![model, 8, 1, 0, 0, 0, 0, 1, 0], vec![model, 9, 0, 0, 9, 0, 0, 1, 0]]
    };
    (0..count).flat_map(seeds).collect()
}

pub fn container_seeds() -> Vec<Vec<u8>> {
    let seed = |storage| {
        let mut file = ModelFile::new("tagger", Default::default());
        file.put_settings("part", &json!({"checksum": 1})).unwrap();
        file.put_matrices("part", [("w", &Matrix::zeros(2, 3))].into_iter(), storage);
        Unpacked::of(&file.to_bytes().unwrap()).edited(&[]).unwrap()[8..].to_vec()
    };
    [Storage::F32, Storage::F16, Storage::Int8].map(seed).into()
}

pub fn container(input: &[u8]) -> Outcome {
    let _ = ModelFile::parse(input);
    // The header's length is supplied, so that the fuzzer can change it freely.
    let end = input.windows(2).rposition(|pair| pair == b"}}").map_or(0, |at| at + 2);
    let end = end + input[end..].iter().take_while(|&&byte| byte == b' ').count();
    let bytes = [&(end as u64).to_le_bytes(), input].concat();
    let file = ModelFile::parse(&bytes)?;
    file.parts().try_for_each(|part| file.matrices(part).map(drop))?;
    ModelFile::parse(&file.to_bytes()?).expect("a written model reads again");
    Ok(())
}

static NETWORKS: LazyLock<Vec<Unpacked>> = LazyLock::new(|| {
    let _parts = ["lstm", "channel"].map(model);
    ["tagger", "stream", "fusion"].map(|name| Unpacked::of(&model(name))).into()
});
static COUNTED: LazyLock<Vec<Unpacked>> = LazyLock::new(|| {
    let _part = model("lexicon");
    ["channel", "hmm", "maxent", "crf", "hassan"].map(|name| Unpacked::of(&model(name))).into()
});
/// The models that hear, and that hold a dictionary, cannot be made so small.
static BUILT_IN: LazyLock<Vec<Unpacked>> = LazyLock::new(|| {
    let read = |name| Unpacked::of(&fixture(&format!("../data/{name}/model.safetensors")));
    ["en-open", "ja"].map(read).into()
});

pub fn network_seeds() -> Vec<Vec<u8>> {
    let built_in = (0..BUILT_IN.len() as u8).map(|index| vec![u8::MAX - index]);
    edit_seeds(NETWORKS.len() as u8).into_iter().chain(built_in).collect()
}

pub fn counted_seeds() -> Vec<Vec<u8>> {
    edit_seeds(COUNTED.len() as u8)
}

pub fn network(input: &[u8]) -> Outcome {
    let (&which, edits) = input.split_first().ok_or("empty")?;
    let built_in = BUILT_IN.get(usize::from(u8::MAX - which));
    use_model(&built_in.unwrap_or(&NETWORKS[usize::from(which) % NETWORKS.len()]).edited(edits)?)
}

pub fn counted(input: &[u8]) -> Outcome {
    let (&which, edits) = input.split_first().ok_or("empty")?;
    use_model(&COUNTED[usize::from(which) % COUNTED.len()].edited(edits)?)
}

struct Silence;

impl Sound for Silence {
    fn extent(&self, _: &Utterance) -> Result<Option<Interval>, yodomi_engine::Error> {
        Ok(Some(Interval { start: 0.0, end: 0.8 }))
    }

    fn is_segmented(&self) -> bool {
        true
    }

    fn frames(&self, _: &Utterance, _: Interval) -> Result<Matrix, yodomi_engine::Error> {
        Ok(Matrix::zeros(80, 123))
    }
}

fn use_model(bytes: &[u8]) -> Outcome {
    const SAID: &str = "Well, we we r- rode to York uh I mean to Bath from nowhere";
    let scratch = Scratch::new();
    let path = scratch.write("model", bytes);
    let Ok(engine) = Engine::with_model(&path, LoadOptions::default()) else {
        let mut session =
            Streamer::with_model(&path, LoadOptions::default())?.session(Default::default())?;
        return Ok(session.pipe(Cursor::new(SAID), &mut sink())?);
    };
    let said = [SAID, "えーと、きょ今日は晴れ"];
    let mut said = said.map(|text| Utterance::new("", text, yodomi_transcript::Lang::detect(text)));
    let options = Options { n_best: 2, ..Options::default() };
    for utterance in said.chunks_mut(1) {
        let _ = engine
            .label(utterance, Some(&Silence), &options)
            .or_else(|_| engine.label(utterance, None, &options));
    }
    let found = said.iter().flat_map(|utterance| &utterance.disfluencies);
    assert!(found.filter_map(|found| found.p).all(|p| (0.0..=1.0).contains(&p)), "{said:?}");
    Ok(())
}

const PRETRAINED: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

fn pretrained_file(name: &str) -> Vec<u8> {
    fixture(&format!("pretrained/tests/text/{name}"))
}

static TEXT_ENCODER: LazyLock<Unpacked> = LazyLock::new(|| {
    let scratch = Scratch::with(&PRETRAINED, &PRETRAINED.map(pretrained_file).join(SEPARATOR));
    let mut file = ModelFile::new("", Default::default());
    TextEncoder::import(scratch.root(), &mut file).unwrap();
    Unpacked::of(&file.to_bytes().unwrap())
});

pub fn pretrained_seeds() -> Vec<Vec<u8>> {
    LazyLock::force(&TEXT_ENCODER);
    let file =
        |index: u8| [vec![index + 1], pretrained_file(PRETRAINED[usize::from(index)])].concat();
    edit_seeds(1).into_iter().chain([0, 2].map(file)).collect()
}

/// Edits to an imported encoder, or one file of the folder that it is imported from.
pub fn pretrained(input: &[u8]) -> Outcome {
    let bytes = match input.split_first().ok_or("empty")? {
        (&which @ (1 | 3), content) => {
            let scratch = Scratch::new();
            PRETRAINED.iter().for_each(|name| drop(scratch.write(name, pretrained_file(name))));
            scratch.write(PRETRAINED[usize::from(which) - 1], content);
            let mut file = ModelFile::new("", Default::default());
            TextEncoder::import(scratch.root(), &mut file)?;
            file.to_bytes()?
        }
        (_, edits) => TEXT_ENCODER.edited(edits)?,
    };
    let encoder = TextEncoder::load(&ModelFile::parse(&bytes)?, Precision::Int8)?;
    encoder.score(&[["the", "uh", "ferry,"].map(String::from).into()]);
    Ok(())
}
