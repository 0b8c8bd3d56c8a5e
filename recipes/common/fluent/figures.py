"""Numbers as people dictate them."""

import random
import re

ONES = "one two three four five six seven eight nine".split()
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
UNITS = """mg ml kg km cm GB milligrams grams litres metres miles feet inches degrees percent
    dollars euros pounds cents minutes hours days weeks months years units tablets people""".split()
LABELS = "room gate page line platform version flight number floor chapter table route".split()
HOUR_ENDINGS = ["am", "pm", "PM", "o'clock", "thirty"]
MONTHS = "January February March April May June July August September October December".split()


def is_figure(word: str) -> bool:
    return word in ONES + TEENS + TENS or any(map(str.isdigit, word))


def ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number if number < 20 else number % 10, "th")
    return f"{number}{ending}"


def like(word: str, rng: random.Random) -> str:
    """Another figure of the same form."""
    if word.isalpha():
        return rng.choice(rng.choice([ONES, TEENS, TENS, TENS if word in TENS else ONES]))
    if re.fullmatch(r"\d+(st|nd|rd|th)", word):
        return ordinal(rng.randint(1, 30))
    if word.isdigit() and len(word) < 3:
        return str(rng.randint(1, 10 ** rng.randint(1, 2)))
    return re.sub(r"\d", lambda m: str(rng.randint(1, 9)) if rng.random() < 0.6 else m[0], word)


def spelled(rng: random.Random) -> str:
    one, ten = rng.choice(ONES), rng.choice(TENS)
    forms = [one, one, rng.choice(TEENS), ten, f"{ten} {one}", f"{ten}-{one}"]
    return rng.choice([*forms, f"{one} {rng.choice(['hundred', 'thousand', 'million'])}"])


def invent(rng: random.Random) -> str:
    """An amount, time, date, year or code."""
    digits = str(rng.randint(1, 10 ** rng.randint(1, 3)))
    number = rng.choice(
        [digits, digits, spelled(rng), spelled(rng), f"{digits}.{rng.randrange(9)}"]
    )
    hour = rng.choice([str(rng.randint(1, 12)), rng.choice(ONES)])
    month, day = rng.choice(MONTHS), ordinal(rng.randint(1, 30))
    year = f"{rng.choice(['nineteen', 'twenty'])} {rng.choice(TENS)} {rng.choice([*ONES, ''])}"
    return rng.choice(
        [
            *[f"{number} {rng.choice(UNITS)}"] * 6,
            *[number, f"{rng.choice('$$£€')}{digits}", f"{digits}%", year],
            f"{hour} {rng.choice(HOUR_ENDINGS)}",
            f"{rng.randint(1, 12)}:{rng.choice(['00', '15', '30', '45'])}",
            *[f"{month} {day}", f"the {day} of {month}", f"{rng.choice(LABELS)} {number}"],
            f"{rng.randint(200, 999)}-{rng.randint(1000, 9999)}",
        ]
    )
