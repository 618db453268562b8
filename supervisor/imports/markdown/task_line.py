"""Reading the one line that states a task: its box, its id, its marks and its title."""

import re
from dataclasses import dataclass, field
from enum import Enum

from supervisor.imports.markdown.blocks import DASH

LONGEST = 5000  # Marks are looked for in no more of a line than this.
BULLET = rf"\s*(?:[*+•{DASH}]|\d+[.)])?\s*"
# The groups are what is in the box, and a star after it, by which Kiro marks an optional task. A link is no box.
BOX = r"\[\s*([^\]\s]?)\ufe0f?\s*\](?!\([^\s)]*[/.#][^\s)]*\))(\\?\*(?=\s))?:?\s*"
# For example: `T001`, `T-031`, `T007b`, `T031-MIN`.
SERIAL = r"T-?\d{1,5}(?:\.\d+)*[a-zA-Z]?(?:-[A-Z0-9]+)?"
NUMBER = r"\d+(?:\.\d+)*[a-z]?"
TICKET = r"[A-Z]{2,10}-\d+"
ID = (
    rf"(?P<stress>\*\*|__|`)?\[?(?:(?P<serial>{SERIAL})|(?i:task)[ -]?(?P<task>{NUMBER})|(?P<ticket>{TICKET})"
    rf"|(?P<number>\d+(?:\.\d+)+[a-z]?|\d+(?=[.):*\s])))\]?"
    rf"(?P<stop>[.):：])?(?P<star>\\?\*(?=\s))?(?P<closed>(?P=stress):?)?(?:\s+[{DASH}](?=\s))?(?:\s+|$|(?<=：))"
)
PARALLEL = r"(?:\*\*|`)?(?:\[P\]|\(P\))(?:\*\*|`)?(?!\()"
OPTIONAL = r"(?i)^(?:\[\w+\]\s*)*\W*[(\[]optional[)\]]|^\W*optional\W*:|[(\[]optional[)\]]\W*$"
STORY = r"\[US ?(\d+)"
# For example: `(fresh context)`.
FRESH = r"(?i)\s*\(\s*fresh(?:\s+(?:conversation|context|session))?\s*\)"
BARE_ROLES = "coder|builder|implementer|reviewer|qa|tester|lead|researcher"  # Other bold words need a dash before them.
# The end of `Add the form - **coder**`.
ROLE = rf"(?i)(?:\s*[{DASH}:]+\s*|\s+(?=..(?:{BARE_ROLES})[*_]))(\*\*|__)@?([\w -]{{1,40}})\1\W*$"
# For example: `(depends on: 1, 2)`.
DEPENDS = r"(?i)\s*\(\s*depends(?:\s+on)?\s*:?([^()]*)\)"


class Box(Enum):
    OPEN = "open"
    BEGUN = "begun"  # Such as `[~]`. It is open too.
    DONE = "done"
    ODD = "odd"  # Nobody can tell what its mark means.
    ABSENT = "absent"


class IdKind(Enum):
    NONE = "none"
    SERIAL = "serial"  # Such as T001, or Task 1. A plan that has these gives one to every task.
    NUMBER = "number"
    TICKET = "ticket"


@dataclass
class TaskLine:
    box: Box
    sign: str = ""  # What is in its box.
    id: str = ""
    id_kind: IdKind = IdKind.NONE
    is_id_punctuated: bool = False  # As in `3. Add it`, but not `404 page`.
    list_number: str = ""  # In a numbered list, what stands before its box.
    title: str = ""
    written: str = ""  # With its id and its marks, unless the id is a number.
    is_parallel: bool = False
    is_optional: bool = False
    is_struck_out: bool = False
    is_fresh: bool = False
    story: str = ""
    role: str = ""
    role_as_written: str = ""  # Set if it may be no role at all, but the end of the title.
    depends: list[str] = field(default_factory=list)  # What is in each `(depends on ...)`.

    @property
    def is_id_doubtful(self) -> bool:
        """Whether its id may be only the first word of its title, as in `404 page` or `T5 support`."""
        return not self.is_id_punctuated and bool(re.fullmatch(r"\d+|T\d\d?", self.id))


def in_list(line: str, *, has_id: bool = True) -> TaskLine | None:
    """Read a list item, if it has a box."""
    text = line.replace("\xa0", " ")
    bullet = re.match(BULLET, text)
    assert bullet  # The pattern also matches nothing.
    task = _read(text[bullet.end() :], has_id=has_id)
    task.list_number = re.sub(r"\D", "", bullet[0])
    return None if task.box == Box.ABSENT else task


def in_heading(title: str) -> TaskLine:
    """Read a heading, which may have a box, and may be decorated with emoji."""
    text = re.sub(r"^[^\w\[*~`]+", "", title.replace("\xa0", " "))
    return _read(text)


def _read(text: str, *, has_id: bool = True) -> TaskLine:
    box = re.match(BOX, text)
    task = TaskLine(Box.ABSENT)
    if box:
        task = TaskLine(_box_of(box[1]), box[1], is_optional=bool(box[2]))
        text = text[box.end() :]
    text = " ".join(text.split())
    struck_out = re.match(r"~~(.+?)~~(?=$|\W|\s+[A-Z]{3})", text[:LONGEST])
    if struck_out and not re.match(r"\s+[a-z]", text[struck_out.end() :]):
        task.is_struck_out = True
        text = struck_out[1] + text[struck_out.end() :]
    text = _without_notes(task, text[:LONGEST]) + text[LONGEST:]
    task.written = text
    if has_id:
        text = _without_id(task, text)
    if task.id_kind == IdKind.NUMBER:
        task.written = text
    task.title = _without_marks(task, text)
    return task


def _box_of(sign: str) -> Box:
    if not sign:
        return Box.OPEN
    if sign in "xX✓✔✅":
        return Box.DONE
    return Box.BEGUN if sign in "-~/>." else Box.ODD


def _without_notes(task: TaskLine, text: str) -> str:
    """Take out what a line says of its dependencies, its conversation and its role."""
    for clause in re.finditer(DEPENDS, text):
        task.depends.append(clause[1])
    text = re.sub(DEPENDS, lambda clause: clause[0] if _has_words(clause[1]) else "", text)
    text, fresh = re.subn(FRESH, "", text)
    task.is_fresh = bool(fresh)
    role = re.search(ROLE, text[-200:])
    if role:
        task.role = role[2].strip().lower()
        task.role_as_written = "" if re.fullmatch(BARE_ROLES, task.role) else role[0]
        return text[: len(text) - len(role[0])]
    return text


def _has_words(clause: str) -> bool:
    """Say whether a clause has more in it than ids, and so is to stay in the title."""
    return any(word not in ("and", "none", "task", "tasks") for word in re.findall(r"\b[^\W\d]{2,}\b", clause.lower()))


def _without_id(task: TaskLine, text: str) -> str:
    lead = re.match(rf"(?:{PARALLEL}\s*)?", text)
    assert lead  # The pattern also matches nothing.
    found = re.compile(ID).match(text, lead.end())
    if not found:
        return text
    if found["serial"] or found["task"]:
        task.id = found["serial"] or found["task"]
        task.id_kind = IdKind.SERIAL
    elif found["ticket"]:
        task.id = found["ticket"]
        task.id_kind = IdKind.TICKET
    else:
        task.id = found["number"]
        task.id_kind = IdKind.NUMBER
    task.is_id_punctuated = bool(found["stop"] or found["task"] or found["closed"])
    task.is_optional |= bool(found["star"])
    rest = text[found.end() :]
    if found["stress"] and not found["closed"]:  # The title is in bold too.
        rest = rest.replace(found["stress"], "", 1)
    return lead[0] + rest


def _without_marks(task: TaskLine, text: str) -> str:
    """Take the parallel mark out from among the tags at the start of a title, or from its end."""
    tags = re.match(rf"(?:(?:{PARALLEL}|\[[^\]]{{1,30}}\](?!\())\s*)*", text)
    assert tags  # The pattern also matches nothing.
    start, at_start = re.subn(rf"{PARALLEL}\s*", "", tags[0])
    rest, at_end = re.subn(rf"\s{PARALLEL}(?=(?:\s*\[\w+\])*$)", "", text[tags.end() :])
    task.is_parallel = bool(at_start or at_end)
    title = (start + rest).strip()
    task.is_optional |= bool(re.search(OPTIONAL, title[:LONGEST]))
    story = re.search(STORY, title[:200])
    task.story = story[1] if story else ""
    return title
