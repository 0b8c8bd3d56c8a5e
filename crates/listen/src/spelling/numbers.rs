//! The likeliest way to say the digits in an English word.

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const POWERS: [(usize, &str); 4] =
    [(1_000_000_000, "billion"), (1_000_000, "million"), (1000, "thousand"), (100, "hundred")];

/// `word` with letters for its digits, and no spaces.
pub(super) fn written_out(word: &str) -> String {
    let word = word.replace(',', "");
    let (mut out, mut is_fraction) = (String::new(), false);
    for run in word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let run = String::from_utf8_lossy(run);
        let is_digits = run.starts_with(|c: char| c.is_ascii_digit());
        match run.parse::<u32>().map(|number| number as usize) {
            _ if !is_digits => {
                is_fraction = run == ".";
                out.push_str(if is_fraction { "point" } else { &run });
            }
            Ok(year @ (1100..2000 | 2010..2100)) if !is_fraction && year % 100 != 0 => {
                push_number(year / 100, &mut out);
                push_number(year % 100, &mut out);
            }
            Ok(number) if !is_fraction && !run.starts_with('0') => push_number(number, &mut out),
            _ => out.extend(run.bytes().map(|digit| SMALL[usize::from(digit - b'0')])),
        }
    }
    out
}

fn push_number(number: usize, out: &mut String) {
    let rest = match POWERS.into_iter().find(|&(power, _)| number >= power) {
        Some((power, name)) => {
            push_number(number / power, out);
            out.push_str(name);
            number % power
        }
        None if number >= 20 => {
            out.push_str(TENS[number / 10 - 2]);
            number % 10
        }
        None => return out.push_str(SMALL[number]),
    };
    if rest > 0 {
        push_number(rest, out);
    }
}

#[test]
fn digits_are_said_as_amounts_years_or_one_by_one() {
    for (word, said) in [
        ("café", "café"),
        ("12,040", "twelve thousand forty"),
        ("1987", "nineteen eighty seven"),
        ("2005", "two thousand five"),
        ("3.14", "three point one four"),
        ("007", "zero zero seven"),
        ("mp3", "mp three"),
    ] {
        assert_eq!(written_out(word), said.replace(' ', ""));
    }
}
