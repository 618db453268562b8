"""What a Spec Kit plan's closing prose says of which user stories need which."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from supervisor.imports.markdown.task_line import SERIAL

STORY = r"(?i:user\s+story\s*|\bUS\s?)(\d+)"
STATEMENT = rf"[\W_]*{STORY}(?!\d)([^:]*):(.*)"
ON_ORDER = r"(?i)\b(?:depend|after|requires|needs|independent|unblocked|foundation)"
# What is named after these words is not needed first.
NOT_NEEDED = r"(?i)\b(?:no|not|independent\w*|parallel|may|without|before|alongside)\b.*"
NEEDS_ALL = r"(?i)\b(?:all|previous|prior|earlier|sequential\w*)\b"
ALL_AT_ONCE = r"(?i)stories can (?:then |now |all )?(?:proceed|start|run|be (?:done|worked on)) in parallel"


class Needs(NamedTuple):
    """What a story needs, apart from the phases before the first story."""

    stories: set[str]
    phases: set[str]
    tasks: list[str]


def story_in(title: str) -> str:
    """Return the number of the story that a heading is about, if any."""
    story = re.search(STORY, title)
    return story[1] if story else ""


def needs_of(stories: Collection[str], prose: Iterable[str]) -> dict[str, Needs]:
    """Say what each story needs. One that is left out follows all that comes before it."""
    needs: dict[str, Needs] = {}
    in_turn = set()
    all_at_once = False
    for line in prose:
        line = line[:2000]
        all_at_once |= bool(re.search(ALL_AT_ONCE, line))
        statement = re.fullmatch(STATEMENT, line)
        if not statement:
            continue
        story, label, said = statement.groups()
        if "→" in label:  # A chain, such as `US1 → US2 → US3: all change one file`.
            in_turn.update(re.findall(STORY, label))
        elif re.search(ON_ORDER, said):
            wanted = _what_is_wanted(said)
            found = needs.setdefault(story, Needs(set(), set(), []))
            found.stories.update(re.findall(STORY, wanted))
            found.phases.update(re.findall(r"(?i)phase\s+(\d+(?:\.\d+)?)", wanted))
            found.tasks.extend(re.findall(rf"\b{SERIAL}", wanted))
            if re.search(NEEDS_ALL, wanted):
                in_turn.add(story)
    if all_at_once:
        for story in stories:
            needs.setdefault(story, Needs(set(), set(), []))
    return {story: found for story, found in needs.items() if story not in in_turn}


def _what_is_wanted(said: str) -> str:
    """Keep the parts of a statement that say what comes first."""
    clauses = re.split(r"[;—–]|\.\s|\s-\s|\bbut\b", said)
    return " ".join(re.sub(NOT_NEEDED, "", clause) for clause in clauses)
