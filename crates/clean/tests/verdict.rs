//! The verdict, on findings that a model might make. `tests/cases` has those that only a model can judge.

use yodomi_clean::{CleanOptions, clean, judge, judge_all};
use yodomi_transcript::{Keep, Lang, Utterance, bracket};

fn found(marked: &str, p: f32) -> Utterance {
    let is_japanese = marked.contains(|c| Lang::Ja.has_character(c));
    let lang = if is_japanese { Lang::Ja } else { Lang::En };
    let mut utterance = bracket::parse("1", marked, Some(lang)).unwrap();
    assert!(!utterance.disfluencies.is_empty());
    utterance.disfluencies.iter_mut().for_each(|found| found.p = Some(p));
    utterance
}

fn judged(marked: &str, p: f32) -> Utterance {
    let mut utterance = found(marked, p);
    judge(&mut utterance);
    utterance
}

fn cleaned(utterance: &Utterance) -> String {
    clean(utterance, &CleanOptions::default())
}

fn assert_all(cases: &str, holds: impl Fn(&str) -> bool) {
    let wrong: Vec<_> = cases.lines().map(str::trim).filter(|marked| !holds(marked)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn plain_words_are_withdrawn() {
    assert_all(
        r#"a 6 {F mm} bolt, nine {F mm} long, a 40 {F Ah} cell and a 0.2 {F um} filter
           she works in the {F ER} at {F UM} with Dr. {F Um}
           press the {D Like} button
           he says "{F um}" a lot, {F uh} oh, {F uh-huh}
           Let it be the {F err} value.
           {E I mean} it
           {F はい}、{W その}店は{F まあ}まあで{W まだ}まだです
           [いろ+いろ]な{W 人}々が[とき+どき]来る
           セキュ{F アー}な{F ノート}を{W ブート}する
           そうですね{F え}、いいな{F あ}
           「はい」{W と}言う
           [行かない+行く]よ"#,
        |marked| judged(marked, 0.9).disfluencies.is_empty(),
    );
}

#[test]
fn what_would_lose_meaning_is_reported_with_its_reason_and_stays() {
    let reasons = [
        (Keep::Link, "go to [ https://a.org/x + the ] page\nrun /opt/{F uh}/x.sh"),
        (Keep::Code, "run `set {F er} on`"),
        (
            Keep::Number,
            "the pin is [ 4 + 4 ] 9 1
             call [ eight + eight ] two, {F oh} six
             it is [ 20, + 30 ] metres
             split it [ fifty + fifty ]
             [ take 3 + take ] some",
        ),
        (Keep::Spelling, "it is spelled O [ T + T ] O\nbuy [ A + A ] batteries"),
        (
            Keep::Negation,
            "[ I don't + I ] want it
             [ no, I + I ] don't
             It is [ {W non-} + ] stick, and we {W didn't-}
             [ Some can, + some can't ].
             Don't [ go up -- + go down ].
             [ I can't pay, + {E sorry}, I can wait ].
             we have [ tea + no ] coffee
             The box [ holds + {E no} ] apples.
             It took [ me, + {E actually no} time ].
             we aim at [ causing + {E no} harm ]",
        ),
        (
            Keep::Name,
            "a dog in [ Bora + Bora ]
             We met [ in Leeds, + in York ].
             Ask for Ida [ Lund, + {E I mean} Kay Moss ].",
        ),
        (
            Keep::Grammar,
            "Go on [ Monday, + {E I mean} today ].\nTake the [ bus, + {E sorry}, a cab ].",
        ),
        (Keep::Sentence, "I like [ it. + It ] works.\nWe ate [ outside. We sat + we sat ] down."),
        (
            Keep::Word,
            "{W short-} and long-term, {W pre-} or postnatal
             Get a {W B-} or go {W gluten-} free.
             We want {W jam}, and got [ an {W A-} + ] in art and maths.
             We had to throw it {W out-}
             {F Umar} came.
             {F Er} is the symbol for erbium.
             {F うーんと}伸びをした
             えんぴつ、{W けしごむ}、のり。{F あ}、{W い}、{F う}、{F え}、お
             {W そっか}。{W ろく}、なな、{F エー}定食と{F あー}ちゃん",
        ),
    ];
    for (reason, cases) in reasons {
        assert_all(cases, |marked| {
            let utterance = judged(marked, 0.99);
            let is_kept = utterance.disfluencies.iter().any(|found| found.keep == Some(reason));
            is_kept && cleaned(&utterance) == utterance.text
        });
    }
}

#[test]
fn real_disfluencies_are_safe() {
    assert_all(
        "{F Um}, I have 3, {F uh}, dogs, {F mm}, since 2019 {F um} maybe
         {F UM} I THINK {F UH} SO
         I feel [ that + that ] we came [ just to + just to ] look
         [ I + I ] saw [ a + a ] {W b} bird {W s} {W s} sing
         come [ at 5, + {E no}, at 6 ]
         come at [ three + {F uh} four ] today
         There is [ one, + one ] thing.
         [ I have two + I have two ] dogs
         [ I don't + I don't ] know
         [ Don't call. + {E Scratch that}. Call ].
         Is it [ the red one + {E no} the blue one ]?
         Then [ we were, + they were ] late for [ the {W rehear} + the rehearsal ].
         Paint [ the door + {E I mean} the gate ], and [ it's, + it's ] done.
         [ on Monday, + {E sorry}, on Friday ]
         {W a-} and well-known {W wan-} want to
         [ So + so ] [ that + that ] is [ very, + {F uh}, very ] odd
         we sat [ on the. + On the ] grass
         [ Quill's, + {F uh}, Quill's ] team
         {F あのー}、{F あの}、{W きょ}今日は[その+その]本を{F えっと}読む
         {F エーット}{W パソ}{F あのー}パソコン",
        |marked| judged(marked, 0.9) == found(marked, 0.9),
    );
}

#[test]
fn a_title_goes_with_its_name_only_if_the_repair_has_one() {
    for (marked, expected) in [
        ("Ask Mr. [ Lee, + {E sorry}, Dr. Li ].", "Ask Dr. Li."),
        ("Ask Dr. [ Lee, + {E sorry}, Li ].", "Ask Dr. Li."),
        ("Dr. Patel, {F er}, Dr. Gupta is in.", "Dr. Patel, Dr. Gupta is in."),
    ] {
        assert_eq!(cleaned(&judged(marked, 0.9)), expected);
    }
}

#[test]
fn a_filler_that_may_be_a_japanese_word_stays() {
    let utterance = judged("{F あの}私は{F その}店で{F あの}、{B うんうん}", 0.9);
    assert_eq!(utterance.disfluencies.len(), 4);
    assert!(cleaned(&utterance).starts_with("私はその店で"));
    assert_eq!(cleaned(&judged("{F えの}きを切る", 0.7)), "えのきを切る");
}

#[test]
fn doubt_keeps_a_whole_correction_and_yields_to_a_lower_threshold() {
    let mut utterance = found("Go [ left, + {E I mean} right ].", 0.99);
    utterance.disfluencies[0].p = Some(0.5);
    judge(&mut utterance);
    assert_eq!(
        Vec::from_iter(utterance.disfluencies.iter().map(|d| d.keep)),
        [Some(Keep::Doubt); 2]
    );
    assert_eq!(cleaned(&utterance), utterance.text);
    let eager = CleanOptions { threshold: 0.4, ..CleanOptions::default() };
    assert_eq!(clean(&utterance, &eager), "Go right.");
}

#[test]
fn a_persons_marks_are_always_safe() {
    let mut utterance = bracket::parse("1", "[ I don't + I ] do", Some(Lang::En)).unwrap();
    judge(&mut utterance);
    assert_eq!(cleaned(&utterance), "I do");
}

#[test]
fn running_speech_is_judged_across_its_cues() {
    let safe = |cues: [&str; 2], is_running| {
        let mut cues = cues.map(|cue| bracket::parse("1", cue, Some(Lang::En)).unwrap());
        cues.iter_mut().flat_map(|cue| &mut cue.disfluencies).for_each(|d| d.p = Some(0.9));
        judge_all(&mut cues, is_running);
        cues.map(|cue| cue.disfluencies.iter().filter(|found| found.keep.is_none()).count())
    };
    assert_eq!(safe(["so [ I don't + ]", "I don't know"], true), [1, 0]);
    assert_eq!(safe(["so [ I don't + ]", "I don't know"], false), [0, 0]);
    assert_eq!(safe(["so [ I + ]", "[ don't + I ] know"], true), [0, 0]);
    assert_eq!(safe(["it is 8", "{F mm} long"], true), [0, 0]);
}
