"""Drawing a page. Whatever people or agents wrote reaches a template as plain pieces, which it escapes."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from supervisor.model.ask_kinds import AskKind, Takes
from supervisor.model.names import local_name
from supervisor.model.row_fields import labels_of
from supervisor.model.rows import PRIORITIES
from supervisor.model.text import age, counted
from supervisor.rules.mentions import Mention

# An icon and a tone for each state, so that none is shown by colour alone.
SIGNS = {
    name: (icon, tone)
    for icon, tone, names in [
        ("busy", "busy", "working active typed busy"),
        ("ring", "muted", "idle queued missing"),
        ("dashed", "muted", "starting draft"),
        ("moon", "muted", "asleep"),
        ("minus", "muted", "stopped cancelled down"),
        ("dot", "muted", "plain"),
        ("check", "good", "done pass delivered good"),
        ("speech", "warning", "needs_input"),
        ("clock", "warning", "limited"),
        ("pause", "warning", "blocked paused"),
        ("alert", "warning", "unknown stale warning"),
        ("alert", "bad", "stuck bad"),
        ("cross", "bad", "failed fail"),
    ]
    for name in names.split()
}
CODE = re.compile(r"(?ms)\n?^```[^\n`]*\n(?P<block>.{0,20000}?)\n```$\n?|`(?P<code>[^`\n]+)`")
# These would make a line of code read otherwise than it runs.
UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069]")
# "row 3", "rows 3, 4 and 5" or "row 3, 4 and 9 more", but not the count in "row 3, 2 tests failed".
ROWS = re.compile(r"\b[Rr]ows? [0-9]{1,18}\b(?:(?:,| and) [0-9]{1,18}\b(?! (?!and |wait |landed)[a-z]))*")
ONE_ROW = re.compile(r"(?:[Rr]ows? )?[0-9]+")
MOST_MARKED = 50_000  # Characters. Longer text is shown as it is.


def pieces(text: str, mentions: Sequence[Mention] = ()) -> Iterator[tuple[str | None, str]]:
    """Split text into plain pieces, code blocks, inline code and mentions. Yield each with its kind.

    Only the given mentions are marked, so that a name stands out only where it has called somebody.
    """
    start = 0
    for mention in mentions:
        yield from _code_and_text(text[start : mention.start])
        yield "mention", text[mention.start : mention.end]
        start = mention.end
    yield from _code_and_text(text[start:])


def _code_and_text(text: str) -> Iterator[tuple[str | None, str]]:
    if len(text) > MOST_MARKED:
        yield None, text
        return
    start = 0
    for match in CODE.finditer(text):
        yield None, text[start : match.start()]
        yield match.lastgroup, match[match.lastgroup or 0]
        start = match.end()
    yield None, text[start:]


def row_links(text: str) -> Iterator[tuple[bool, str]]:
    """Split plain text at the rows that it names. Yield each piece with whether it names one, by its last word."""
    start = 0
    for match in ROWS.finditer(text):
        for number in ONE_ROW.finditer(text, match.start(), match.end()):
            yield False, text[start : number.start()]
            yield True, number[0]
            start = number.end()
    yield False, text[start:]


def _visible(text: str) -> str:
    return UNSEEN.sub(_code_point, text)


def _code_point(match: re.Match[str]) -> str:
    return f"<U+{ord(match[0]):04X}>"


def _ago(at: str) -> str:
    seconds = time.time() - datetime.fromisoformat(at).timestamp()
    return "just now" if seconds < 120 else f"{age(seconds)} ago"


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TAKE_WORDS = [kind for kind in AskKind if kind.traits.takes in (Takes.WORDS, Takes.OPTION_OR_WORDS)]
TEMPLATES.globals |= {"TAKE_WORDS": TAKE_WORDS, "SIGNS": SIGNS, "PRIORITIES": PRIORITIES, "labels_of": labels_of}
TEMPLATES.filters |= {
    "pieces": pieces,
    "row_links": row_links,
    "visible": _visible,
    "age": age,
    "ago": _ago,
    "local": local_name,
    "spaced": lambda name: name.replace("_", " "),
    "titled": lambda name: {"qa": "QA", "non_goals": "Non-goals"}.get(name) or name.replace("_", " ").capitalize(),
    "counted": counted,
}


def render(template: str, data: Mapping[str, object]) -> str:
    return TEMPLATES.get_template(template).render(data)
