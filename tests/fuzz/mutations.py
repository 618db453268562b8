"""Damaging a sound text at random. FUZZ_ROUNDS and FUZZ_SEED make a run longer, or a different one."""

import json
import os
import random
import re
from contextlib import contextmanager

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))  # For each sample.
SEED = os.environ.get("FUZZ_SEED", "1")
ODD_CHARACTERS = "\0\t\n\r\x0b\x0c\x1b\x1c\x85\xa0\u2028\ufeff²٣İß😀\"'`\\#*&!|<>:,;-=$%@~?./()[]{}"
ODD_WORDS = [
    *("", " ", "0", "-1", "1.5", "1e999", "nan", "inf", "9" * 30, "9" * 5000, "x" * 5000, "²", "null", "true"),
    *("[]", "{}", "[[1]]", '{"a": null}', '"\\ud800"', '"\\0"', "..", "/", "~nobody", "{{", "(", "[a", "**"),
    *("0000-00-00", "9999-12-31T23:59:59-23:00", "http://[", "T001", "T1-T999999999", "1.1.1"),
]
ODD_VALUES = [None, True, 0, -1, 1.5, 1e300, 10**30, [], {}, [None], [[]], [{}], {"id": []}, "\ud800", "\0", *ODD_WORDS]


def _lines(dice, text, _):
    lines = text.split("\n")
    line = lines.pop(dice.randrange(len(lines)))
    for _ in range(dice.choice([0, 1, 1, 2])):
        lines.insert(dice.randint(0, len(lines)), dice.choice([line, line, line.lstrip(), f"  {line}"]))
    return "\n".join(lines)


def _word(dice, text, others):
    words = list(re.finditer(dice.choice([r"\w+", r"\S+", r"(?<=: ).+"]), text))
    if not words:
        return text
    word = dice.choice(words)
    new = dice.choice(ODD_WORDS if dice.random() < 0.7 else dice.choice(others).split(" "))
    return text[: word.start()] + new + text[word.end() :]


def _character(dice, text, _):
    place = dice.randint(0, len(text))
    return text[:place] + dice.choice(ODD_CHARACTERS) * dice.choice([1, 1, 1, 3, 2000]) + text[place:]


def _splice(dice, text, others):
    other = dice.choice(others)
    place = dice.randint(0, len(text))
    return text[:place] + other[dice.randint(0, len(other)) :][: dice.randrange(80)] + dice.choice(["", text[place:]])


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def _json_value(dice, text, others):
    """The text stays JSON, so the damage gets past the first look."""
    try:
        documents = [json.loads(part) for part in ([text] if text.startswith("{\n") else text.splitlines())]
    except (ValueError, RecursionError):
        return _word(dice, text, others)
    places = list(_places(documents))
    if places:
        holder, key = dice.choice(places)
        holder[key] = dice.choice(ODD_VALUES)
    return "\n".join(json.dumps(document, indent=2 if len(documents) == 1 else None) for document in documents)


def mutants(name, samples, others):
    dice = random.Random(f"{SEED} {name}")
    for _ in range(ROUNDS):
        text = dice.choice(samples)
        for _ in range(dice.choice([1, 1, 1, 2, 3, 6])):
            text = dice.choice([_lines, _word, _character, _splice, _json_value, _json_value])(dice, text, others)
        yield text


@contextmanager
def showing(text):
    try:
        yield
    except Exception as error:
        error.add_note(f"The input was: {text[:3000]!r}")
        raise
