"""A Markdown plan: checkbox tasks under phases, with dependencies, roles and pauses for the human."""

import hashlib
import re
from collections import Counter
from pathlib import PurePath
from textwrap import dedent
from typing import NamedTuple

from supervisor.imports.item import Item
from supervisor.model.errors import BadInput
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import RowState
from supervisor.model.text import suggest
from supervisor.rules.verify_commands import PLAN_LINE

AUTONOMY = ("autopilot", "stage-gates", "step-by-step")
DASH = r"\-‐‑‒–—―−"  # For a character class.
BARE_ROLES = "coder|builder|implementer|reviewer|qa|tester|lead|researcher"  # Other bold words need a dash before them.
# For example: `- [x] 1.2 Add the form`. The groups are the tick, the number and the text.
TASK = rf"(?:[*+•{DASH}]|\d+[.)])?\s*\[\s*([xX✓✔]?)\s*\](?!\()\s*(?:\**(\d+(?:\.\d+)*)(?:[.):]\**|\**(?=\s))\s+)?(.*)"
# A box with something else in it, such as `- [?]`.
ODD_TASK = rf"[*+•{DASH}]\s*\[[^\]]?\](?!\()"
# For example: `(depends on: 1, 2)`.
DEPENDS = r"(?i)\s*\(\s*depends(?:\s+on)?\s*:?([^()]*)\)"
# For example: `(fresh context)`.
FRESH = r"(?i)\s*\(\s*fresh(?:\s+(?:conversation|context|session))?\s*\)"
# The end of `Add the form - **coder**`.
ROLE = rf"(?i)(?:\s*[{DASH}:]+\s*|\s+(?=..(?:{BARE_ROLES})[*_]))(\*\*|__)@?([\w -]{{1,40}})\1\W*$"
# For example: `**Autonomy**: autopilot`.
FIELD = (
    r"(?i)(?:[-*+]\s+)?\*\*(thread|created|architecture|autonomy|branch|success(?: criteria)?)\s*:?\s*\*\*\s*:?\s*(.*)"
)
# A heading such as `## Success criteria` or `## Open questions`.
SECTION = r"(?i)#{1,6}[\s*\d.]*(?:(success(?: criteria)?|acceptance criteria)|open questions?)\b[\s:*#]*(?:\(.*\)\W*)?"
# For example: `## Phase 2: Checkout (parallel)`.
PHASE = r"(?i)#{1,6}\s*\**(phase\b.*?)[\s#*]*"
PARALLEL = r"(?i)\(\s*parallel\s*\)"
SUCCESS = "success"
QUESTIONS = "questions"


class Outline(NamedTuple):
    """What a plan says apart from its tasks."""

    success: str
    questions: str
    branch: str | None


def key_of(kind: str, *parts: object) -> str:
    """Return a stable key for an item that has no id of its own."""
    return f"{kind}:{hashlib.sha256(repr(parts).encode(errors='replace')).hexdigest()[:16]}"


class Plan:
    """A plan, as it is read line by line."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.title = ""
        self.fields: dict[str, str] = {"autonomy": "stage-gates"}
        self.items: list[Item] = []
        self.phase = ""
        self.parallel = False
        self.before: list[str] = []  # The tasks that all later tasks come after.
        self.latest: list[str] = []  # The tasks read since `before` was set.
        self.pause = ""
        self.pause_is_step = False
        self.ticked: set[str] = set()
        self.in_task = False
        self.sections: dict[str, list[str]] = {SUCCESS: [], QUESTIONS: []}
        self.stray_commands: list[int] = []  # The lines that say VERIFY outside a task.
        self.section = ""  # The one that is being read.

    def _start_group(self, pause: str, *, is_step: bool = False) -> None:
        """Have the tasks from here on come after those so far, and after a pause if one is named."""
        if self.latest:
            if self.ticked.issuperset(self.latest):
                # A ticked task holds nothing back, so what it came after must be named again.
                carried = [name for name in self.before if name not in self.ticked]
            else:
                carried = []
            if not carried:
                self.pause = ""
            self.before = [*carried, *self.latest]
            self.latest = []
        if pause:
            self.pause = pause
            self.pause_is_step = is_step
        self.in_task = False

    def read_line(self, number: int, raw: str) -> None:
        """Read one line that is outside any code fence."""
        text = raw.replace("\xa0", " ").strip()[:5000]
        command = re.fullmatch(PLAN_LINE, text)
        if command and self.in_task and raw[0].isspace():
            self._add_verify_line(command[1])
            return
        if command:
            self.stray_commands.append(number)
        if not self._read_section_line(raw, text):
            self._read_outside_section(number, raw, text)

    def _read_outside_section(self, number: int, raw: str, text: str) -> None:
        task = re.fullmatch(TASK, text)
        if task:
            self._add_task(number, bool(task[1]), task[2], task[3])
        elif re.match(ODD_TASK, text):
            raise BadInput(f"{self.name}:{number}: a task's box is [ ] or [x]. Correct that line.")
        elif re.fullmatch(r"(?i)<!--\s*gate\b.*-->", text):
            self._start_group(
                f"the gate after {self.items[-1].fields['summary']!r}" if self.items else "the opening gate"
            )
        elif phase := re.fullmatch(PHASE, text):
            self._start_phase(phase[1])
        elif (field := re.fullmatch(FIELD, text)) and not self.items:
            self._set_field(number, field[1].lower(), field[2])
        elif self.in_task and (not text or raw[0].isspace()):
            self.add_detail(raw)
        else:
            self.in_task = False
            if not self.title and text.startswith("# "):
                self.title = text.strip("# ")

    def _start_phase(self, heading: str) -> None:
        self.parallel = re.search(PARALLEL, heading) is not None
        self.phase = " ".join(re.sub(PARALLEL, "", heading).split())
        pauses = self.items and self.fields["autonomy"] != "autopilot"
        self._start_group(f"the start of {self.phase}" if pauses else "")

    def _read_section_line(self, raw: str, text: str) -> bool:
        """Take a line of the success criteria or the open questions. Their boxes are no tasks, unless numbered."""
        heading = re.fullmatch(SECTION, text)
        if heading and not (self.in_task and raw[0].isspace()):
            self.section = SUCCESS if heading[1] else QUESTIONS
            self.in_task = False
            return True
        task = re.fullmatch(TASK, text)
        if (task and task[2]) or re.match(r"(?i)<!--\s*gate\b|#+(\s|\**phase\b)", text) or re.fullmatch(FIELD, text):
            self.section = ""
        if self.section:
            self.sections[self.section].append(raw.rstrip())
        return bool(self.section)

    def _set_field(self, number: int, name: str, value: str) -> None:
        if name == "autonomy":
            words = re.sub(r"[\W_]+", "-", value.lower()).strip("-")
            value = next((known for known in AUTONOMY if words.startswith(known)), "")
            if not value:
                raise BadInput(f"{self.name}:{number}: there is no autonomy {words[:40]}. {suggest(words, AUTONOMY)}")
        if name.startswith(SUCCESS):
            self.sections[SUCCESS].append(value)
        self.fields[name] = value

    def _add_verify_line(self, written: str) -> None:
        """Add a command to the last task. A ticked task is not shown for approval, so it keeps none."""
        item = self.items[-1]
        if item.state != RowState.DONE:
            self.items[-1] = item._replace(verify_lines=(*item.verify_lines, written))

    def add_detail(self, raw: str) -> None:
        """Add a line to the last task's body."""
        self.items[-1].fields["body"] += f"{raw.rstrip()}\n"

    def _add_task(self, number: int, done: bool, label: str | None, text: str) -> None:
        named = [word for clause in re.findall(DEPENDS, text) for word in self._dependencies(number, clause)]
        text, fresh = re.subn(FRESH, "", re.sub(DEPENDS, "", text))
        role = re.search(ROLE, text)
        summary = " ".join((text[: role.start()] if role else text).split())
        self._order_next_task(summary)
        name = label or f"line {number}"
        # Only the first tasks behind a gate ask: the rest come after one of those.
        pause = "" if set(named) & set(self.latest) or done else self.pause
        body = f"{summary}\n" if len(summary) > 250 else ""
        fields: RowFields = {"summary": summary[:250], "body": body, "slice": self.phase[:50]}
        if fresh:
            fields["fresh"] = True
        state = RowState.DONE if done else RowState.QUEUED
        after = tuple(dict.fromkeys([*named, *self.before]))
        item = Item(number, name, "", fields, after, state, role=role[2].strip().lower() if role else "")
        if pause:
            item = item._replace(pause=pause, pause_is_step=self.pause_is_step)
        self.items.append(item)
        self.latest.append(name)
        if done:
            self.ticked.add(name)
        self.in_task = True

    def _order_next_task(self, summary: str) -> None:
        """Have the next task come after the last, unless its phase is parallel. A step-by-step plan also pauses."""
        if self.items and self.fields["autonomy"] == "step-by-step":
            is_behind_gate = self.pause and not self.latest
            self._start_group("" if is_behind_gate else f"the step {summary!r}", is_step=True)
        elif self.latest and not self.parallel:
            self._start_group("")

    def _dependencies(self, number: int, text: str) -> list[str]:
        """Return the task numbers in a text such as `1, 3-5`."""
        numbers: list[str] = []
        for word in re.findall(rf"\d+\s*[{DASH}]\s*\d+|[^\s,;&#]+", text.lower()):
            span = re.fullmatch(rf"(\d{{1,4}})\s*[{DASH}]\s*(\d{{1,4}})", word)
            if span and int(span[1]) <= int(span[2]):
                numbers += map(str, range(int(span[1]), int(span[2]) + 1))
            elif re.fullmatch(r"\d+(\.\d+)*\.?", word):
                numbers.append(word.rstrip("."))
            elif word not in ("and", "none", "task", "tasks", *DASH):
                raise BadInput(
                    f"{self.name}:{number}: {word[:40]!r} is not a task's number. Write it like (depends: 1,2)."
                )
        return numbers


def parse(text: str, name: str) -> Plan:
    plan = Plan(name)
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fence = line.lstrip().startswith(("```", "~~~"))
        if not (fenced or fence):
            plan.read_line(number, line)
        elif plan.in_task:
            plan.add_detail(line)
        elif plan.section:
            plan.sections[plan.section].append(line.rstrip())
        fenced ^= fence
    return plan


def outline(text: str, name: str) -> Outline:
    """Return a plan's success criteria, open questions and branch."""
    plan = parse(text, name)
    success, questions = (dedent("\n".join(plan.sections[section])).strip("\n") for section in (SUCCESS, QUESTIONS))
    if re.fullmatch(r"(?i)\W*(none|n/a)\W*", questions):
        questions = ""
    # Other tools put more on the line, as in: **Branch**: `001-refunds` | **Date**: 2030-01-01
    branch = re.split(r"\s+[|(]", plan.fields.get("branch", ""))[0].strip("` ")
    return Outline(success, questions, branch or None)


def read(text: str, name: str, given_mission: str | None = None) -> list[Item]:
    """Return a plan's tasks as items. Raise BadInput if it has none, or one depends on a task that is not there."""
    plan = parse(text, name)
    if not plan.items:
        raise BadInput(f"{name} has no tasks, and is not JSON Lines. A task is a line like: - [ ] 1. Add the form")
    names = {item.name for item in plan.items}
    title = given_mission or plan.fields.get("thread") or plan.title or PurePath(name).stem
    mission = " ".join(title.split())[:50].strip()
    context = f"Architecture: {plan.fields['architecture']}" if plan.fields.get("architecture") else ""
    seen = Counter[str]()
    items = []
    for item in plan.items:
        unknown = [other for other in item.after if other not in names]
        if unknown:
            raise BadInput(f"{name}:{item.line}: it depends on task {unknown[0]}, which is not in the plan.")
        summary = item.fields["summary"].casefold()
        seen[summary] += 1
        body = "\n\n".join(filter(None, (context, dedent(item.fields["body"]).strip("\n"))))
        # By its words, since numbers change when a task is put in between.
        key = key_of("plan", mission.casefold(), summary, seen[summary])
        pause = f"{mission} has reached {item.pause}" if item.pause else ""
        items.append(item._replace(key=key, pause=pause, fields={**item.fields, "mission": mission, "body": body}))
    return items
