//! Mending, on text whose disfluencies are marked in bracket notation.

use yodomi_clean::{CleanOptions, clean};
use yodomi_transcript::{Kind, Lang, Seam, SeamMark, Utterance, bracket};

fn parse(marked: &str) -> Utterance {
    bracket::parse("1", marked, Lang::detect(marked)).unwrap()
}

/// Each line of `cases` is `marked text => cleaned text`.
fn assert_cleans(cases: &str) {
    let wrong: Vec<_> = (cases.lines().map(str::trim))
        .map(|case| case.split_once(" =>").unwrap())
        .map(|(marked, expected)| {
            (clean(&parse(marked), &CleanOptions::default()), expected.trim())
        })
        .filter(|(cleaned, expected)| cleaned != expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn commas_that_only_set_off_a_filler_go() {
    assert_cleans(
        "We met at the lab, {F um}, last week. => We met at the lab last week.
         {F Uh}, I guess, {F er}, they left. => I guess they left.
         It is in the, {F uh}, drawer. => It is in the drawer.
         I want {F um}, tea. => I want tea.
         And, {F um}, we left. => And we left.
         I, {F uh}... agree. => I agree.
         I—{F uh}—agree. => I agree.
         I — {F uh} — agree. => I agree.
         so , {F uh} , we left , {F um} . => so , we left .",
    );
}

#[test]
fn punctuation_of_the_sentence_stays() {
    assert_cleans(
        "Well, {F um}, maybe not. => Well, maybe not.
         If it rains, {F uh}, we stay. => If it rains, we stay.
         Buy figs, {F um}, pears, and plums. => Buy figs, pears, and plums.
         It is old, {F uh}, but good. => It is old, but good.
         Dial 5, {F uh}, 6. => Dial 5, 6.
         Yes, [ I, + I ] agree. => Yes, I agree.
         Two things, {F um}: salt and oil. => Two things: salt and oil.
         I was... {F um}... tired. => I was... tired.
         Wait—{F um}, go on. => Wait—go on.
         Ask Dr. {F uh} Ruiz. => Ask Dr. Ruiz.
         It rose 5%, {F um}, to [ $8, + {E I mean} $9 ]. => It rose 5% to $9.",
    );
}

#[test]
fn sentences_keep_their_stop_and_capital() {
    assert_cleans(
        "Fine. {F Uh}. {F Um}, who is next? => Fine. Who is next?
         Is it red, {F um}? => Is it red?
         Take one, {F um}. {F Uh}, then go. => Take one. Then go.
         We sat [ on the. + On the ] grass. => We sat on the grass.
         {F Um}, eBay is down. => eBay is down.
         {F um}, lower case stays => lower case stays
         {W B-}{W b-}but why? => But why?
         It is in the U.S., {F um}. => It is in the U.S.
         {F Um}. =>",
    );
}

#[test]
fn quotes_brackets_and_marks_survive() {
    assert_cleans(
        r#"He asked, "{F Uh}, why not?" => He asked, "Why not?"
           "Fine, {F um}," he said. => "Fine," he said.
           “It works, {F uh}.” => “It works.”
           It is ({F um}) late ({F uh}, very). => It is late (very).
           I was [ goin', + going ] home. => I was going home.
           - {F Um}, buy milk => - Buy milk
           <i>{F Um}, hello, {F uh}</i> => <i>Hello</i>
           <q>{F Um}</q>, fine => <q></q>Fine
           Good. <noise> {F Um}. {F Uh} <cough> next. => Good. <noise> <cough> Next."#,
    );
    assert_eq!(
        clean(&parse("\t {F Um}, yes  {F uh} no  "), &CleanOptions::default()),
        "\t Yes  no  "
    );
}

#[test]
fn an_article_agrees_with_its_new_neighbour() {
    assert_cleans(
        "It is a, {F uh}, old idea. => It is an old idea.
         An, {F uh}, red one. => A red one.
         Wait a {F um} hour for a {F um} unit. => Wait an hour for a unit.
         Take an {F uh} MRI or a {F uh} 8. => Take an MRI or a 8.
         Plan A {F um} ends. => Plan A ends.",
    );
}

#[test]
fn a_lines_own_comma_stays() {
    assert_cleans("Dear Ana, {F um} => Dear Ana,");
}

#[test]
fn a_models_seam_decides_the_mark_and_the_capital() {
    for (marked, mark, capital, expected) in [
        ("We need to, {F um}. Replace it.", SeamMark::None, false, "We need to replace it."),
        ("It is in the. {F Um}. Oslo office.", SeamMark::None, true, "It is in the Oslo office."),
        ("Thanks, {F uh}, great.", SeamMark::Comma, false, "Thanks, great."),
        ("It rose, {F uh}, we are glad.", SeamMark::Stop, true, "It rose. We are glad."),
        ("It rose, {F uh}. We are glad.", SeamMark::Stop, true, "It rose. We are glad."),
        ("It rose 5%, {F uh}, we think.", SeamMark::Stop, true, "It rose 5%, we think."),
    ] {
        let mut utterance = parse(marked);
        utterance.disfluencies[0].seam = Some(Seam { mark, capital });
        assert_eq!(clean(&utterance, &CleanOptions::default()), expected);
    }
}

#[test]
fn japanese_needs_no_spaces() {
    assert_cleans(
        "{F えーと}、駅は{F あのー}右です。 => 駅は右です。
         駅は、{F えー}、右です、{F えー}。 => 駅は、右です。
         「{F あの}ー、{W み}右です」 => 「右です」",
    );
}

#[test]
fn options_choose_what_goes() {
    let mut utterance = parse("{D Well}, {F um}, go [ left, + {E I mean}, back ], tipo, home.");
    let with = |utterance: &Utterance, change: fn(&mut CleanOptions)| {
        let mut options = CleanOptions::default();
        change(&mut options);
        clean(utterance, &options)
    };
    assert_eq!(with(&utterance, |o| o.remove.push(Kind::Marker)), "Go back, tipo, home.");
    assert_eq!(with(&utterance, |o| o.keep.push("UM".into())), "Well, um, go back, tipo, home.");
    assert_eq!(with(&utterance, |o| o.fillers.push("Tipo".into())), "Well, go back home.");

    for found in &mut utterance.disfluencies {
        found.p = Some(if found.kind == Kind::Reparandum { 0.7 } else { 0.99 });
    }
    assert_eq!(with(&utterance, |o| o.threshold = 0.8), "Well, go left, I mean, back, tipo, home.");
}
