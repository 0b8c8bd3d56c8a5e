//! The guards, on findings that a model might make.

use yodomi_clean::{CleanOptions, clean, guard, guard_all};
use yodomi_transcript::{Lang, bracket};

/// The lines of `cases` in which the number of findings after the guards is not as `expected`.
fn assert_left(cases: &str, expected: fn(usize) -> usize) {
    let is_wrong = |marked: &&str| {
        let mut utterance = bracket::parse("1", marked, Lang::detect(marked)).unwrap();
        utterance.disfluencies.iter_mut().for_each(|found| found.p = Some(0.9));
        let before = utterance.disfluencies.len();
        assert!(before > 0);
        guard(&mut utterance);
        utterance.disfluencies.len() != expected(before)
    };
    let wrong: Vec<_> = cases.lines().map(str::trim).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn findings_that_lose_meaning_are_dropped() {
    assert_left(
        r#"a 6 {F mm} bolt, nine {F mm} long, a 40 {F Ah} cell and a 0.2 {F um} filter
           she works in the {F ER} at {F UM} with Dr. {F Um}
           press the {D Like} button
           he says "{F um}" a lot, {F uh} oh, {F uh-huh}
           go to [ https://a.org/x + the ] page
           the pin is [ 4 + 4 ] 9 1
           call [ eight + eight ] two, {F oh} six
           it is [ 20, + 30 ] metres
           it is spelled O [ T + T ] O
           buy [ A + A ] batteries
           {W short-} and long-term, {W pre-} or postnatal, {W two-}, {W three-} or four-day
           [ I don't + I ] want it
           [ no, I + I ] don't
           [ take 3 + take ] some
           [ I was late, + {E sorry} ] about that
           [ I am sorry + I am ] here
           a [ really, + really ] [ big + big ] dog in [ Bora + Bora ]
           he [ had + had ] lunch and said [ that + that ] helped
           do it [ step by + step ] please
           I like [ it. + It ] works.
           [ She sang, + she danced ], she left.
           The box [ holds + {E no} ] apples.
           we aim at [ causing + {E no} harm ]
           Let [ {W x} + ] be the {F err} value.
           Meet my [ cats: + cats ] are fine company.
           We ate [ outside. We sat + we sat ] down.
           {E I mean} it
           {F はい}、{W その}店は{F まあ}まあで{W まだ}まだです
           [いろ+いろ]な{W 人}々が[とき+どき]来る
           セキュ{F アー}な{F ノート}を{W ブート}する
           そうですね{F え}、いいな{F あ}
           「はい」{W と}言う
           [行かない+行く]よ"#,
        |_| 0,
    );
}

#[test]
fn real_disfluencies_pass() {
    assert_left(
        "{F Um}, I have 3, {F uh}, dogs, {F mm}, since 2019 {F um} maybe
         {F UM} I THINK {F UH} SO
           I feel [ that + that ] we came [ just to + just to ] look
         [ I + I ] saw [ a + a ] {W b} bird {W s} {W s} sing
         come [ at 5, + {E no}, at 6 ]
         come at [ three + {F uh} four ] today
         [ I have two + I have two ] dogs
         [ I don't + I don't ] know
         Is it [ the red one + {E no} the blue one ]?
         Then [ we were, + they were ] late for [ the {W rehear} + the rehearsal ].
         Paint [ the door + {E I mean} the gate ], and [ it's, + it's ] done.
         [ on Monday, + {E sorry}, on Friday ]
         {W a-} and well-known {W wan-} want to
         [ So + so ] [ that + that ] is [ very, + {F uh}, very ] odd
         we sat [ on the. + On the ] grass
         [ Quill's, + {F uh}, Quill's ] team
         {F あのー}、{F あの}、{W きょ}今日は[その+その]本を{F えっと}読む
         {F エーット}{W パソ}{F あの}パソコン",
        |before| before,
    );
}

#[test]
fn a_filler_that_may_be_a_demonstrative_is_reported_but_not_deleted() {
    let marked = "{F あの}私は{F その}店で{F あの}、{B うんうん}";
    let mut utterance = bracket::parse("1", marked, Some(Lang::Ja)).unwrap();
    utterance.disfluencies.iter_mut().for_each(|found| found.p = Some(0.9));
    guard(&mut utterance);
    assert_eq!(utterance.disfluencies.len(), 4);
    assert!(clean(&utterance, &CleanOptions::default()).starts_with("私はその店で"));
}

#[test]
fn what_the_text_cannot_prove_is_not_deleted() {
    let cleaned = |marked: &str| {
        let mut utterance = bracket::parse("1", marked, Lang::detect(marked)).unwrap();
        utterance.disfluencies.iter_mut().for_each(|found| found.p = Some(0.9));
        (clean(&utterance, &CleanOptions::default()), utterance.text)
    };
    for marked in [
        "It is [ {W non-} + ] stick, and we {W didn't-}",
        "Rule {W two-} get a {W B-} or go {W gluten-} free.",
        "[ Some can, + some can't ], and if [ you will, + you will ] win.",
        "We want {W jam}, and got [ an {W A-} + ] in art and maths.",
        "Log [ in + in ] the morning, and run `set {F er} on`.",
        "Add [ piri + piri ] sauce. [ Rain, + rain ], go away. [ A horse, + a horse ], my kingdom!",
        "[ Come on, + come on ], we are late. The thing [ is, + is ] it true?",
        "{F Er} is the symbol for erbium.",
        "Fold it [ in half, + in half ] again.",
        "{F うーんと}伸びをした",
        "えんぴつ、{W けしごむ}、のり。{F あ}、{W い}、{F う}、{F え}、お",
        "{W そっか}。{W ろく}、なな、{F エー}定食と{F あー}ちゃん",
    ] {
        let (cleaned, text) = cleaned(marked);
        assert_eq!(cleaned, text);
    }
    for (marked, expected) in [
        ("We left {W yester-} yesterday, {W w-} at noon.", "We left yesterday, at noon."),
        ("Ask Mr. [ Lee, + {E sorry}, Dr. Li ].", "Ask Dr. Li."),
        ("Ask Dr. [ Lee, + {E sorry}, Li ].", "Ask Dr. Li."),
        ("Dr. Patel, {F er}, Dr. Gupta is in.", "Dr. Patel, Dr. Gupta is in."),
        ("{F Um}, the [ kettle, + kettle ] is on.", "The kettle is on."),
        ("{F Um} is the door open?", "Is the door open?"),
        ("[ We went, + we went ] home.", "We went home."),
        ("So [ he, + they ] left [ on Monday, + {E I mean} today ].", "So they left today."),
    ] {
        assert_eq!(cleaned(marked).0, expected);
    }
}

#[test]
fn a_doubtful_filler_that_runs_into_kana_is_not_deleted() {
    let mut utterance = bracket::parse("1", "{F えの}きを切る", Some(Lang::Ja)).unwrap();
    utterance.disfluencies[0].p = Some(0.7);
    assert_eq!(clean(&utterance, &CleanOptions::default()), utterance.text);
}

#[test]
fn a_sure_repair_that_may_be_meant_is_reported_but_not_deleted() {
    for marked in [
        "a [ very + very ] good day",
        "[ I don't + {E I mean} I ] want it",
        "[ She sang, + she danced ], she left.",
        "The box [ holds + {E no} ] apples.",
    ] {
        let mut utterance = bracket::parse("1", marked, Some(Lang::En)).unwrap();
        utterance.disfluencies.iter_mut().for_each(|found| found.p = Some(0.99));
        let before = utterance.disfluencies.len();
        guard(&mut utterance);
        assert_eq!(utterance.disfluencies.len(), before, "{marked}");
        assert_eq!(clean(&utterance, &CleanOptions::default()), utterance.text);
    }
}

#[test]
fn a_persons_marks_are_never_dropped() {
    let mut utterance = bracket::parse("1", "[ very + very ] good", Some(Lang::En)).unwrap();
    guard(&mut utterance);
    assert_eq!(utterance.disfluencies.len(), 1);
}

#[test]
fn running_speech_is_judged_across_its_cues() {
    let left = |cues: [&str; 2], is_running| {
        let mut cues = cues.map(|cue| bracket::parse("1", cue, Some(Lang::En)).unwrap());
        cues.iter_mut().flat_map(|cue| &mut cue.disfluencies).for_each(|d| d.p = Some(0.9));
        guard_all(&mut cues, is_running);
        cues.map(|cue| cue.disfluencies.len())
    };
    assert_eq!(left(["so [ I don't + ]", "I don't know"], true), [1, 0]);
    assert_eq!(left(["so [ I don't + ]", "I don't know"], false), [0, 0]);
    assert_eq!(left(["so [ I + ]", "[ don't + I ] know"], true), [0, 0]);
    assert_eq!(left(["it is 8", "{F mm} long"], true), [0, 0]);
}
