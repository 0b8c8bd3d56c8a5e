//! Walking through a JSON value, and sorting what it holds by the table of fields.

use rustc_hash::FxHashMap;
use yodomi_transcript::Interval;

use super::fields::Role;
use super::layer::{Channel, Item, Layer, Step};
use super::times::{extent, unit_of};
use super::tree::{Tree, Value};
use crate::error::Fault;
use crate::limits::{self, MOST_LAYERS};
use crate::read::words::Word;
use crate::unit::Unit;

/// All that one value holds.
pub(super) struct Survey<'a> {
    pub layers: Vec<Layer<'a>>,
    /// The strings at each path that the table does not know as text.
    pub strangers: Vec<Vec<Value<'a>>>,
    /// When each timed object with a speaker or a channel starts.
    pub turns: Vec<Turn<'a>>,
    /// The items that point to a word, with their start if they have one.
    pub references: Vec<(Value<'a>, Option<f64>)>,
    /// Counts, token numbers and the like.
    pub derived: Vec<Value<'a>>,
    unit: Unit,
    path: Vec<Step<'a>>,
    /// A number for each path, by that of its parent and its last step.
    paths: FxHashMap<(usize, Step<'a>), usize>,
    /// By a path's number, its place among the layers or the strangers.
    layer_places: FxHashMap<usize, usize>,
    stranger_places: FxHashMap<usize, usize>,
}

pub(super) struct Turn<'a> {
    pub start: f64,
    pub speaker: Option<&'a str>,
    pub channel: Option<Channel<'a>>,
}

/// What the values around one say of it.
#[derive(Clone, Copy)]
struct Context<'a> {
    path: usize,
    /// The nearest item of a list that is not one of alternatives, and that list's depth.
    holder: Value<'a>,
    list_depth: Option<usize>,
    is_nested: bool,
    start: Option<f64>,
    time: Option<Interval>,
    speaker: Option<&'a str>,
    outer_speaker: Option<&'a str>,
    channel: Option<Channel<'a>>,
    recording: Option<&'a str>,
}

impl<'a> Survey<'a> {
    pub fn of(tree: &'a Tree) -> Result<Self, Fault> {
        let mut survey = Self {
            layers: Vec::new(),
            strangers: Vec::new(),
            turns: Vec::new(),
            references: Vec::new(),
            derived: Vec::new(),
            unit: unit_of(tree),
            path: Vec::new(),
            paths: FxHashMap::default(),
            layer_places: FxHashMap::default(),
            stranger_places: FxHashMap::default(),
        };
        let context = Context {
            path: 0,
            holder: tree.root(),
            list_depth: None,
            is_nested: false,
            start: None,
            time: None,
            speaker: None,
            outer_speaker: None,
            channel: None,
            recording: None,
        };
        survey.visit(tree.root(), context);
        if let Some(extra) = survey.layers.get(MOST_LAYERS) {
            let cause = format!("the words come in more than {MOST_LAYERS} copies");
            return Err(Fault::at(extra.items[0].value.range().start, cause));
        }
        survey.layers.iter_mut().for_each(Layer::settle);
        Ok(survey)
    }

    fn visit(&mut self, value: Value<'a>, context: Context<'a>) {
        if value.is_list() || is_map(value) {
            self.visit_items(value, context);
        } else if value.is_object() {
            self.visit_members(value, context);
        } else if value.string().is_some_and(|text| text.contains(char::is_alphabetic)) {
            let place = *self.stranger_places.entry(context.path).or_insert(self.strangers.len());
            self.strangers.resize_with(self.strangers.len().max(place + 1), Vec::new);
            self.strangers[place].push(value);
        }
    }

    /// Runs `inside` one step further down the path.
    fn enter(
        &mut self,
        step: Step<'a>,
        mut context: Context<'a>,
        inside: impl FnOnce(&mut Self, Context<'a>),
    ) {
        let next = self.paths.len() + 1;
        context.path = *self.paths.entry((context.path, step)).or_insert(next);
        self.path.push(step);
        inside(self, context);
        self.path.pop();
    }

    fn visit_items(&mut self, list: Value<'a>, outer: Context<'a>) {
        for (index, item) in list.children().enumerate() {
            let mut context = outer;
            let step = if list.is(Role::Alternatives) {
                Step::Alternative(index)
            } else {
                context = Context {
                    holder: item,
                    list_depth: Some(self.path.len()),
                    is_nested: outer.time.is_some(),
                    start: None,
                    time: None,
                    speaker: None,
                    outer_speaker: outer.speaker.or(outer.outer_speaker),
                    ..outer
                };
                if is_summary(item) { Step::Summary } else { Step::Item }
            };
            if list.is(Role::Channels) {
                context.channel = Some(Channel::Number(index));
            }
            if list.is(Role::References) && !item.children().any(holds_text) {
                self.references.push((item, extent(item, self.unit).map(|(start, _)| start)));
            }
            self.enter(step, context, |survey, context| survey.visit(item, context));
        }
    }

    fn visit_members(&mut self, object: Value<'a>, outer: Context<'a>) {
        let context = self.within(object, outer);
        let is_turn = object.parent().is(Role::Turns);
        let is_placed = context.time.is_some()
            || context.speaker.is_some()
            || object.parent().field().is_any(&[
                Role::Words,
                Role::Phrases,
                Role::Parts,
                Role::Alternatives,
            ]);
        let is_text = |member: &Value| {
            let is_named = member.key() != "name" || object.parent().is(Role::Words);
            let is_vague = member.is(Role::VagueText) && is_placed && is_named;
            !is_turn && (member.is(Role::Text) || is_vague) && member.string().is_some()
        };
        let main = object.children().filter(is_text).min_by_key(|member| member.field().rank);
        for member in object.children() {
            let step = Step::Key(member.key());
            if member.field().is_any(&[Role::Count, Role::Stale, Role::Index]) {
                self.derived.push(member);
            }
            let is_main = main == Some(member);
            if is_text(&member) && (is_main || member.is(Role::Text)) {
                self.enter(step, context, |survey, context| survey.add(member, is_main, context));
            } else if member.is_list() || member.is_object() || is_strange(member) {
                if !member.is(Role::Ignored) {
                    self.enter(step, context, |survey, context| survey.visit(member, context));
                }
            }
        }
    }

    /// The context of the members of `object`.
    fn within(&mut self, object: Value<'a>, mut context: Context<'a>) -> Context<'a> {
        let name = |role| object.member(role)?.scalar().map(limits::name);
        let speaker = if object.parent().is(Role::Turns) { Role::VagueText } else { Role::Speaker };
        context.speaker = name(speaker).or(context.speaker);
        context.recording = name(Role::Recording).or(context.recording);
        if let Some(channel) = object.member(Role::Channel) {
            let name = Channel::Name(limits::name(channel.scalar().unwrap_or_default()));
            context.channel = Some(channel.raw().parse().map_or(name, Channel::Number));
        }
        if let Some((start, time)) = extent(object, self.unit) {
            (context.start, context.time) = (Some(start), time);
            let (speaker, channel) = (context.speaker.or(context.outer_speaker), context.channel);
            if speaker.is_some() || channel.is_some() {
                self.turns.push(Turn { start, speaker, channel });
            }
        }
        context
    }

    fn add(&mut self, value: Value<'a>, is_main: bool, context: Context<'a>) {
        let raw = value.string().unwrap_or_default();
        // A word's other hypotheses go with it, and whisper.cpp's control tokens look like [_BEG_].
        let is_rival =
            value.is(Role::VagueText) && matches!(self.path[..], [.., Step::Alternative(1..), _]);
        if is_rival || raw.starts_with("[_") {
            return;
        }
        let Context { holder, list_depth, is_nested, start, time, speaker, recording, .. } =
            context;
        let place = *self.layer_places.entry(context.path).or_insert(self.layers.len());
        if place == self.layers.len() {
            self.layers.push(Layer {
                path: self.path.clone(),
                field: value.field(),
                list: holder.parent().field(),
                list_depth,
                is_nested,
                is_words: false,
                items: Vec::new(),
            });
        }
        self.layers[place].items.push(Item {
            value,
            word: Word { raw, time, speaker, recording, is_attached: false },
            holder,
            is_main,
            start,
            outer_speaker: context.outer_speaker,
            channel: context.channel,
            is_read: false,
        });
    }
}

/// Whether a string could be a copy of the words, for all that the table knows.
fn is_strange(member: Value) -> bool {
    member.string().is_some() && (!member.field().is_known() || member.is(Role::VagueText))
}

/// Whether an object serves as a list, as one with a result for each file's name does.
fn is_map(value: Value) -> bool {
    let is_entry = |member: Value| !member.field().is_known() && member.is_object();
    value.is_object() && value.children().nth(1).is_some() && value.children().all(is_entry)
}

fn holds_text(member: Value) -> bool {
    member.field().is_any(&[Role::Text, Role::VagueText, Role::Alternatives])
}

/// Whether the best alternative of `item` has words and no text.
fn is_summary(item: Value) -> bool {
    let alternatives = item.children().find(|member| member.is(Role::Alternatives));
    alternatives.and_then(|list| list.children().next()).is_some_and(|best| {
        best.member(Role::Text).is_none() && best.children().any(|member| member.is(Role::Words))
    })
}
