"""The file that holds the public surface, and what it means when today's differs."""

import itertools
import re
import textwrap
from pathlib import Path

from tests.surface.listing import REQUIRED

PATH = Path(__file__).with_name("snapshot.txt")
RECORD = "python -m tests.surface snapshot"
HEADING = f"""\
; What users rely on: commands, exit statuses, JSON keys, the team file, routes and MCP tools.
; An item may be added. To take one away or to change it breaks them.
; Written by: {RECORD}
;
; #1 is the first argument   :type... is repeatable   =word is one of the choices   ! is required
; a[].b is a key of each item of an array   a.* is each value of a map, and a.<key> each key
"""


def render(facts):
    lines = [HEADING]
    for subject, about in itertools.groupby(sorted(facts), lambda fact: fact[0]):
        lines.append(subject)
        for kind, some in itertools.groupby(about, lambda fact: fact[1]):
            items = " ".join(item for _, _, item in some)
            whole = {"break_long_words": False, "break_on_hyphens": False}
            lines += textwrap.wrap(items, 120, initial_indent=f"  {kind}: ", subsequent_indent=" " * 6, **whole)
    return "\n".join(lines) + "\n"


def parse(text):
    facts = set()
    subject = None
    for line in re.sub(r"\n {6}", " ", text).splitlines():
        if line.startswith(" "):
            kind, items = line.strip().split(": ", 1)
            facts |= {(subject, kind, item) for item in items.split()}
        elif line and not line.startswith(";"):
            subject = line
    return facts


def read():
    return parse(PATH.read_text(encoding="utf-8"))


def breaks(recorded, now):
    """What is gone, and what is newly required by something that was already there."""

    def holder(fact):
        subject, kind, _ = fact
        return kind.rpartition(".")[0] if subject == "team file" else subject

    there = {"", *(subject for subject, _, _ in recorded), *(kind for _, kind, _ in recorded)}
    demands = {fact for fact in now - recorded if fact[2].endswith(REQUIRED) and holder(fact) in there}
    return {fact for fact in recorded - now if not fact[2].endswith(REQUIRED)}, demands


def lines(facts):
    return "".join(f"\n  {subject}: {kind}: {item}" for subject, kind, item in sorted(facts))


def complaint(recorded, now):
    """None if they are the same."""
    gone, demands = breaks(recorded, now)
    if gone or demands:
        return (
            "This breaks users, whose scripts, team files and agents rely on what was released."
            + f"\nRemoved or changed:{lines(gone)}" * bool(gone)
            + f"\nNewly required:{lines(demands)}" * bool(demands)
            + "\nKeep the old form working, and add the new one beside it."
        )
    if recorded != now:
        return f"The public surface has grown:{lines(now ^ recorded)}\nOnce the names are right, record it: {RECORD}"
    return None
