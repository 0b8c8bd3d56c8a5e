//! Mending the text where words are deleted.
//!
//! A seam is a run of deleted tokens with the gaps around and between them. Of all its marks,
//! it keeps one separator, the quotes and brackets that have a partner outside it, and one space.

use std::ops::Range;

use yodomi_transcript::{Lang, SeamMark, Utterance, is_common_english};

use crate::lexicon::{DANGLING, Line, is_abbreviation, is_capitalised, is_link, stem};
use crate::punctuation::{Class, Mark, marks};
use crate::select::Cut;
use crate::{Fate, Punctuation, article, comma};

/// The fate of each byte, when the tokens that have a cut are deleted.
pub(crate) fn mend(utterance: &Utterance, cuts: &[Option<Cut>]) -> Vec<Fate> {
    let line = Line(utterance);
    let mut fates = vec![Fate::Keep; utterance.text.len()];
    let mut start = 0;
    for run in cuts.chunk_by(|a, b| a.is_some() == b.is_some()) {
        let tokens = start..start + run.len();
        start = tokens.end;
        if run[0].is_none() {
            continue;
        }
        // A fixed mark inside the run divides it into seams of their own.
        let has_fixed = |&index: &usize| {
            marks(&utterance.text, line.gap_bytes(index)).iter().any(|m| m.class == Class::Fixed)
        };
        let mut first = tokens.start;
        for end in (tokens.start + 1..tokens.end).filter(has_fixed).chain([tokens.end]) {
            Seam::new(line, cuts, first..end, &tokens).mend(&mut fates);
            first = end;
        }
    }
    fates
}

/// A mark of a seam. Gap 0 comes before the first deleted token, and the last gap after the last.
struct Placed {
    mark: Mark,
    gap: usize,
    is_kept: bool,
}

struct Seam<'a> {
    line: Line<'a>,
    cuts: &'a [Option<Cut>],
    tokens: Range<usize>,
    /// The nearest tokens that stay.
    left: Option<usize>,
    right: Option<usize>,
    marks: Vec<Placed>,
    tags: Vec<Range<usize>>,
    /// What a model expects there, if one has looked.
    expected: Option<yodomi_transcript::Seam>,
    /// Everything that can change.
    bytes: Range<usize>,
}

impl<'a> Seam<'a> {
    fn new(
        line: Line<'a>,
        cuts: &'a [Option<Cut>],
        tokens: Range<usize>,
        run: &Range<usize>,
    ) -> Self {
        let mut bytes = line.gap_bytes(tokens.start).start..line.gap_bytes(tokens.end).end;
        let (mut placed, mut tags) = (Vec::new(), Vec::new());
        for (gap, index) in (tokens.start..=tokens.end).enumerate() {
            for mut mark in marks(&line.0.text, line.gap_bytes(index)) {
                let touches_left = mark.bytes.start == line.gap_bytes(index).start;
                let is_abbreviating = touches_left
                    && &line.0.text[mark.bytes.clone()] == "."
                    && (is_abbreviation(line.before(index, 1))
                        || line.gap(index).starts_with(".,"));
                let is_elision = touches_left
                    && line.gap(index).starts_with(['\'', '’'])
                    && line.before(index, 1).ends_with("in");
                if is_abbreviating || is_elision {
                    mark.class = Class::Sign;
                }
                match mark.class {
                    Class::Fixed if gap == 0 => {
                        (bytes.start, placed) = (mark.bytes.end, Vec::new())
                    }
                    Class::Fixed => {
                        bytes.end = mark.bytes.start;
                        break;
                    }
                    Class::Tag => tags.push(mark.bytes),
                    _ => placed.push(Placed { mark, gap, is_kept: false }),
                }
            }
        }
        let (left, right) = (run.start.checked_sub(1), (run.end < line.len()).then_some(run.end));
        let (all, deleted) = (&line.0.disfluencies, line.0.bytes_of(&tokens));
        let later = &all[all.partition_point(|found| found.bytes.start < deleted.start)..];
        let mut inside = later.iter().take_while(|found| found.bytes.start < deleted.end);
        let is_inner = tokens == *run && left.is_some() && right.is_some();
        let expected = inside.find_map(|found| found.seam).filter(|_| is_inner);
        Self { line, cuts, tokens, left, right, marks: placed, tags, expected, bytes }
    }

    fn mend(mut self, fates: &mut [Fate]) {
        self.keep_unpaired();
        let stop = self.keep_separator();
        let lacks_space = self.keep_space();

        fates[self.bytes.clone()].fill(Fate::Drop);
        self.tags.iter().for_each(|tag| fates[tag.clone()].fill(Fate::Keep));
        for placed in self.marks.iter().filter(|placed| placed.is_kept) {
            fates[placed.mark.bytes.clone()].fill(match placed.mark.class {
                Class::Space | Class::Sign => Fate::Keep,
                Class::Opening if placed.gap < self.tokens.len() => Fate::JoinRight,
                Class::Opening => Fate::Keep,
                _ if placed.gap > 0 => Fate::JoinLeft,
                _ => Fate::Keep,
            });
        }
        if lacks_space {
            let last_closing =
                self.marks.iter().rfind(|p| p.is_kept && p.mark.class != Class::Opening);
            let from = last_closing.map_or(self.bytes.start, |placed| placed.mark.bytes.end);
            if let Some(fate) =
                fates[from..self.bytes.end].first_mut().filter(|f| **f == Fate::Drop)
            {
                *fate = Fate::Space;
            }
        }
        if let Some((right, fate)) = self.right.zip(self.recase(stop)) {
            fates[self.line.0.tokens[right].bytes.start] = fate;
        }
        if let Some(last) = self.new_stop() {
            fates[last] = Fate::Punctuated(fates[last] == Fate::Upper, Punctuation::Stop);
        } else if let Some((left, right)) = self.left.zip(self.right).filter(|_| self.is_closed()) {
            article::mend(self.line, left, right, fates);
        }
    }

    /// Whether only a space is left between two English words.
    fn is_closed(&self) -> bool {
        self.line.0.lang == Some(Lang::En)
            && self.marks.iter().all(|placed| !placed.is_kept || placed.mark.class == Class::Space)
    }

    /// The mark that a model expects, where all that stands there are a filler's commas and stops.
    fn expected_mark(&self) -> Option<SeamMark> {
        use Class::{Comma, Space, Stop};
        let is_plain = |p: &Placed| {
            p.mark.class == Space
                || [",", "."].contains(&self.text(p)) && [Comma, Stop].contains(&p.mark.class)
        };
        let is_aside = self.cuts[self.tokens.start] == Some(Cut::Aside);
        let applies = is_aside && self.tags.is_empty() && self.marks.iter().all(is_plain);
        Some(self.expected.filter(|_| applies)?.mark)
    }

    /// The character that gains a stop, where one is expected and the seam has only commas.
    fn new_stop(&self) -> Option<usize> {
        let lacks = self.expected_mark() == Some(SeamMark::Stop) && !self.keeps(Class::Stop);
        let end = self.line.0.tokens[self.left.filter(|_| lacks)?].bytes.end;
        Some(self.line.0.text.floor_char_boundary(end - 1))
    }

    fn text(&self, placed: &Placed) -> &'a str {
        &self.line.0.text[placed.mark.bytes.clone()]
    }

    /// The first mark of one of `classes` in one gap.
    fn find(&self, gap: usize, classes: &[Class]) -> Option<usize> {
        self.marks.iter().position(|p| p.gap == gap && classes.contains(&p.mark.class))
    }

    fn keeps(&self, class: Class) -> bool {
        self.marks.iter().any(|placed| placed.is_kept && placed.mark.class == class)
    }

    /// Keeps the quotes and brackets whose partner is outside, and the signs of words that stay.
    fn keep_unpaired(&mut self) {
        let deleted = self.line.0.bytes_of(&self.tokens);
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.marks.len() {
            let Mark { bytes, class } = self.marks[index].mark.clone();
            self.marks[index].is_kept = match class {
                Class::Sign => {
                    bytes.end < deleted.start
                        || bytes.start > deleted.end
                        || bytes.start == self.bytes.start && self.left.is_some()
                }
                Class::Closing => open.pop().is_none(),
                Class::Opening => {
                    // A false start repeats its quote: "I, "I think so."
                    let text = self.text(&self.marks[index]);
                    open.pop_if(|&mut earlier| self.text(&self.marks[earlier]) == text);
                    open.push(index);
                    false
                }
                _ => false,
            };
        }
        open.into_iter().for_each(|index| self.marks[index].is_kept = true);
    }

    /// Whether no sentence is under way where the seam begins.
    fn is_between_sentences(&self) -> bool {
        self.left.is_none_or(|left| self.line.follows_stop(left + 1))
    }

    /// Keeps the punctuation that the sentence still needs.
    /// If that is a stop after a deleted token, returns its gap.
    fn keep_separator(&mut self) -> Option<usize> {
        use Class::{Colon, Comma, Dash, Ellipsis, Opening, Stop};
        if let Some(expected) = self.expected_mark() {
            let class = match expected {
                SeamMark::None => return None,
                SeamMark::Comma => Comma,
                SeamMark::Stop => Stop,
            };
            let kept = self.marks.iter_mut().find(|placed| placed.mark.class == class);
            kept.into_iter().for_each(|placed| placed.is_kept = true);
            return None;
        }
        let opens = self.find(0, &[Opening]).is_some_and(|index| self.marks[index].is_kept);
        let is_settled =
            self.is_between_sentences() || opens || self.find(0, &[Ellipsis]).is_some();
        let replaced =
            self.cuts[self.tokens.clone()].iter().position(|&cut| cut == Some(Cut::Replaced));
        let is_inside_repair = |gap| replaced.is_some_and(|token| token < gap);
        let stop = self.marks.iter().position(|p| {
            !is_settled && p.gap > 0 && self.ends_sentence(p, is_inside_repair(p.gap))
        });
        if let Some(stop) = stop {
            let has_own_dot = self.marks[0].is_kept && self.text(&self.marks[0]) == ".";
            self.marks[stop].is_kept = !(has_own_dot && self.text(&self.marks[stop]) == ".");
            return Some(self.marks[stop].gap);
        }
        match if is_settled { Some(0) } else { self.separator_gap() } {
            Some(0) => {
                let own = self.marks.iter_mut().filter(|placed| placed.gap == 0);
                own.filter(|p| [Colon, Comma, Dash, Ellipsis, Stop].contains(&p.mark.class))
                    .for_each(|placed| placed.is_kept = true);
            }
            Some(gap) => {
                if let Some(index) = self.find(gap, &[Colon, Comma, Dash, Ellipsis]) {
                    self.marks[index].is_kept = true;
                }
            }
            None => {}
        }
        None
    }

    /// Whether a mark after a deleted token ends the sentence on the left.
    fn ends_sentence(&self, placed: &Placed, is_inside_repair: bool) -> bool {
        if placed.mark.class != Class::Stop {
            return false;
        }
        let next = self.tokens.start + placed.gap;
        let cannot_end = self.left.is_some_and(|left| DANGLING.contains(self.line.word(left)));
        let goes_on = self.line.word(next).starts_with(char::is_lowercase)
            && self.line.0.text.starts_with(char::is_uppercase);
        self.right.is_none() || !(is_inside_repair || cannot_end || goes_on)
    }

    /// Inside a sentence, the gap whose comma, colon, dash or ellipsis stays.
    fn separator_gap(&self) -> Option<usize> {
        use Class::{Closing, Colon, Comma, Dash, Ellipsis, Opening, Stop};
        // The marks after a reparandum are its own; those after the fillers before it may not be.
        let cuts = &self.cuts[self.tokens.clone()];
        let after = cuts.iter().take_while(|&&cut| cut == Some(Cut::Aside)).count();
        let has = |gap, classes: &[Class]| self.find(gap, classes).is_some();
        let closes = self.marks.iter().any(|p| p.is_kept && p.gap > 0 && p.mark.class == Closing);
        let (Some(left), Some(right), false) = (self.left, self.right, closes) else {
            let own = has(cuts.len(), &[Colon, Comma, Dash, Ellipsis]).then_some(cuts.len());
            // In "Dear Ana, um" the comma is the line's.
            let ends_line =
                self.right.is_none() && self.tags.is_empty() && !closes && has(0, &[Comma]);
            return own.or(ends_line.then_some(0));
        };
        if after == 0 || has(0, &[Colon]) || !has(after, &[Colon, Comma, Dash, Ellipsis, Stop]) {
            return Some(0);
        }
        if has(after, &[Colon]) || has(after, &[Dash]) && !has(0, &[Comma, Dash]) {
            return Some(after);
        }
        if self.line.0.lang != Some(Lang::En) || has(0, &[Dash]) && !has(after, &[Dash]) {
            return Some(0);
        }
        let quotes = self
            .find(cuts.len(), &[Opening])
            .is_some_and(|i| "\"“".contains(self.text(&self.marks[i])));
        let is_needed = comma::is_needed(self.line, left, right) || quotes && has(0, &[Comma]);
        [0, after].into_iter().find(|&gap| is_needed && has(gap, &[Comma, Dash]))
    }

    /// Keeps one space between the two sides. Tells whether they need one and have none.
    fn keep_space(&mut self) -> bool {
        let is_space = |placed: &Placed| placed.mark.class == Class::Space;
        let is_closing = |p: &Placed| {
            p.is_kept
                && p.mark.class != Class::Opening
                && (p.mark.class != Class::Sign || p.gap == 0)
        };
        let from = self.marks.iter().rposition(is_closing).map_or(0, |index| index + 1);
        let to = from + self.marks[from..].iter().take_while(|placed| !placed.is_kept).count();
        // Some styles put a space before punctuation: "yes , please".
        for index in 1..from {
            let [space, mark] = [&self.marks[index - 1], &self.marks[index]];
            if is_space(space) && is_closing(mark) && space.mark.bytes.end == mark.mark.bytes.start
            {
                self.marks[index - 1].is_kept = true;
            }
        }
        let text = &self.line.0.text;
        let (before, after) = (&text[..self.bytes.start], &text[self.bytes.end..]);
        let (is_first, is_last) = (from == 0 && before.is_empty(), after.is_empty());
        // "wait—um, no" has no space after its dash, and gets none.
        let is_tight = self.find(0, &[Class::Space]).is_none()
            && from > 0
            && self.marks[from - 1].gap == 0
            && matches!(self.marks[from - 1].mark.class, Class::Dash | Class::Ellipsis);
        let last_gap = self.tokens.len();
        let candidates = (from..to).filter(|&index| {
            let Placed { mark, gap, .. } = &self.marks[index];
            mark.class == Class::Space
                && match (is_first, is_last) {
                    (true, true) => false,
                    (true, false) => *gap == 0,
                    (false, true) => *gap == last_gap && mark.bytes.end == self.bytes.end,
                    (false, false) => !is_tight,
                }
        });
        let line_breaks = |&index: &usize| self.text(&self.marks[index]).matches('\n').count();
        let chosen = candidates.rev().max_by_key(line_breaks);
        if let Some(index) = chosen {
            self.marks[index].is_kept = true;
        }
        let are_words = [before.chars().next_back(), after.chars().next()]
            .iter()
            .all(|side| side.is_some_and(|c| c.is_alphanumeric() && !Lang::Ja.has_character(c)));
        chosen.is_none() && are_words && !is_tight && !self.keeps(Class::Comma)
    }

    /// The change to the first letter on the right. `stop` is the gap of a stop that stays.
    fn recase(&self, stop: Option<usize>) -> Option<Fate> {
        let word = self.line.word(self.right?);
        if is_link(word) || word.chars().skip(1).any(char::is_uppercase) {
            return None;
        }
        let is_mid_sentence = !self.is_between_sentences() && stop.is_none();
        if let Some(expected) = self.expected
            && (self.expected_mark().is_some() || is_mid_sentence && !expected.capital)
        {
            let fate = if expected.capital { Fate::Upper } else { Fate::Lower };
            return (expected.capital != is_capitalised(word)).then_some(fate);
        }
        let first = self.line.word(self.tokens.start + stop.unwrap_or(0));
        let may_start = |c: char| ":\n\"“‘(…—]>".contains(c);
        let gap = self.line.gap(self.tokens.start);
        let starts = self.is_between_sentences()
            || stop.is_some()
            || stem(first) != "I"
                && (gap.contains(may_start)
                    || gap.contains('.')
                        && !is_abbreviation(self.line.before(self.tokens.start, 1)));
        if starts {
            return (is_capitalised(first) && word.starts_with(char::is_lowercase))
                .then_some(Fate::Upper);
        }
        let lost_stop = self.marks.iter().any(|p| !p.is_kept && p.mark.class == Class::Stop);
        let lower = word.to_lowercase();
        let was_lower = self.tokens.clone().any(|index| self.line.word(index) == lower);
        let is_plain = was_lower || is_common_english(stem(word)) && stem(word) != "I";
        (lost_stop && is_capitalised(word) && is_plain).then_some(Fate::Lower)
    }
}
