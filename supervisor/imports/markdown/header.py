"""What a Markdown plan says of itself: whose format it has, its name, and the bold fields above its tasks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from supervisor.imports import wording
from supervisor.imports.markdown.blocks import Document
from supervisor.imports.markdown.stops import Autonomy
from supervisor.imports.markdown.task_line import IdKind
from supervisor.imports.markdown.tasks import Task
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat
from supervisor.model.text import suggest

# For example: `**Autonomy**: autopilot`.
FIELD = (
    r"(?i)(?:[-*+]\s+)?\*\*(thread|created|architecture|autonomy|branch|success(?: criteria)?)\s*:?\s*\*\*\s*:?\s*(.*)"
)


@dataclass
class Header:
    thread: str = ""
    architecture: str = ""
    autonomy: Autonomy | None = None
    branch: str | None = None
    success: str = ""
    lines: set[int] = field(default_factory=set)  # Those that say all this.


def read(document: Document, first_task: int, name: str) -> Header:
    header = Header()
    for number, line in enumerate(document.lines[:first_task]):
        found = None if number in document.samples else re.fullmatch(FIELD, line.replace("\xa0", " ").strip()[:5000])
        if not found:
            continue
        header.lines.add(number)
        label = found[1].lower()
        if label == "thread":
            header.thread = found[2]
        elif label == "architecture":
            header.architecture = found[2]
        elif label == "autonomy":
            header.autonomy = _autonomy(found[2], f"{name}:{number + 1}")
        elif label == "branch":
            # Other tools put more on the line, as in: **Branch**: `001-refunds` | **Date**: 2030-01-01
            header.branch = re.split(r"\s+[|(]", found[2])[0].strip("` ") or None
        elif label.startswith("success"):
            header.success = found[2]
    return header


def _autonomy(written: str, place: str) -> Autonomy:
    words = re.sub(r"[\W_]+", "-", written.lower()).strip("-")
    for autonomy in Autonomy:
        if words.startswith(autonomy):
            return autonomy
    raise BadInput(f"{place}: there is no autonomy {words[:40]}. {suggest(words, Autonomy)}")


def format_of(document: Document, tasks: Sequence[Task], path: PurePosixPath, beside: set[str]) -> PlanFormat:
    """Tell whose plan this is, from where it lies or else from how it is written."""
    if "openspec" in path.parts or "proposal.md" in beside:
        return PlanFormat.OPENSPEC
    if ".kiro" in path.parts:
        return PlanFormat.KIRO
    serials = sum(task.said.id_kind == IdKind.SERIAL and task.said.id.startswith("T") for task in tasks)
    if 2 * serials > len(tasks):
        return PlanFormat.SPEC_KIT
    is_numbered = any(task.said.id_kind == IdKind.NUMBER for task in tasks)
    if is_numbered and any(re.match(r"\s*[-*] _Requirements:", line) for line in document.lines):
        return PlanFormat.KIRO
    return PlanFormat.MARKDOWN


def title_of(document: Document, header: Header, path: PurePosixPath) -> str:
    heading = next((section.title for section in document.sections if section.level == 1), "")
    return wording.label(header.thread or heading or path.stem)


def mission_of(document: Document, header: Header, path: PurePosixPath) -> str:
    """Name the plan's mission. Tools call every plan `tasks.md`, with much the same title, so there its folder does."""
    if not header.thread and path.stem.lower() == "tasks" and path.parent.name:
        return wording.label(path.parent.name)
    return title_of(document, header, path)
