"""Bringing the text around a plan's tasks to the rows that it is about."""

import re
from collections.abc import Sequence

from supervisor.imports import wording
from supervisor.imports.markdown.blocks import Document, Section
from supervisor.imports.markdown.tasks import CRITERIA, QUESTIONS, Task, is_titled
from supervisor.model.text import listed

MOST_FOR_SECTION = 6000  # Characters in each row. The rest is in the plan, which the brief points to.
MOST_FOR_PLAN = 2000
MOST_IN_ALL = 8_000_000  # In a plan with very many tasks, each row gets less.
# These sections tell how to read or schedule the plan, which rig has done.
ABOUT_THE_LIST = (
    r"(?i)\W*(?:(?:task )?format|legend|(?:task )?dependenc|parallel|implementation strategy|execution"
    r"|(?:task )?summary|table of contents)"
)


class Context:
    """Knows which text is about which tasks."""

    def __init__(self, document: Document, tasks: Sequence[Task], taken: set[int]) -> None:
        """`taken` are lines that have been read as something else, such as the plan's fields."""
        self._document = document
        self._with_tasks = {section for task in tasks for section in task.section.lineage()}
        self._taken = taken | set(document.gates)
        self._taken.update(number for task in tasks for number in range(task.line, task.end))
        self._taken.update(number for task in tasks for number in task.labels)
        self._share = max(200, MOST_IN_ALL // len(tasks))
        self._of_section: dict[Section, str] = {}
        self._of_task: dict[Task, list[str]] = {}
        self._outer = [section for section in document.sections if self._is_whole_plan(section)]
        self.success = self._take_sections(CRITERIA)
        self.questions = self._take_sections(QUESTIONS)
        self._place_text_between([task for task in tasks if not task.parent])
        self._of_plan = self._about_whole_plan()

    def prose(self) -> list[str]:
        """Return the lines that are neither in a task nor samples."""
        document = self._document
        return [
            line
            for number, line in enumerate(document.lines)
            if number not in self._taken and number not in document.samples
        ]

    def of(self, tasks: Sequence[Task]) -> str:
        """Return what the plan says around these tasks, nearest first."""
        parts: list[str] = []
        for task in tasks:
            outermost = task
            while outermost.parent:
                outermost = outermost.parent
                parts.append(self._parent_text(outermost))
            parts.append(self._shortened(self._document.text_of(list(outermost.labels)), MOST_FOR_SECTION))
            parts += self._of_task.get(outermost, [])
        for task in tasks:
            parts += [self._section_text(section) for section in task.section.lineage() if section not in self._outer]
        text = wording.paragraphs(*dict.fromkeys(parts), self._of_plan)
        return wording.from_the_plan(text)

    def _is_whole_plan(self, section: Section) -> bool:
        """Say whether this is the file itself, or its title."""
        if not section.parent:
            return True
        siblings = [other for other in section.parent.children if other in self._with_tasks]
        return section.level == 1 and siblings in ([section], [])

    def _take_sections(self, pattern: str) -> str:
        """Take the text of the sections with such a title, unless they belong to one part of the plan."""
        parts = []
        for section in self._document.sections:
            if section.parent in self._outer and is_titled(section.title, pattern):
                end = section.own_end if section in self._with_tasks else section.end
                parts.append(self._free_text(range(section.body, end)))
                self._taken.update(range(section.line, end))
        return "\n".join(filter(None, parts))

    def _free_text(self, numbers: range) -> str:
        free = [number for number in numbers if number not in self._taken]
        text = self._document.text_of(free)
        return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^(?:-{3,}|\*{3,}|_{3,})$", "", text)).strip("\n")

    def _place_text_between(self, tasks: Sequence[Task]) -> None:
        """Give the text between two tasks to the one before it, and to those that follow it."""
        latest = ""
        for place, task in enumerate(tasks):
            earlier = tasks[place - 1] if place else None
            if not earlier or earlier.section is not task.section or task.is_heading:
                latest = ""
                continue
            gap = range(list(earlier.leaves())[-1].end, task.line)
            text = self._shortened(self._free_text(gap), MOST_FOR_SECTION)
            if task.labels != earlier.labels:
                latest = ""
            if text:
                self._taken.update(gap)
                self._of_task.setdefault(earlier, []).append(text)
                latest = text
            if latest:
                self._of_task.setdefault(task, []).append(latest)

    def _parent_text(self, parent: Task) -> str:
        title = f"Part of: {parent.said.id} {parent.said.title}".replace(":  ", ": ")
        return self._shortened(f"{title}\n{self._document.text_of(parent.details)}".strip(), MOST_FOR_SECTION)

    def _section_text(self, section: Section) -> str:
        """Return a section's heading and own text, with those of its subsections that have no tasks."""
        if section not in self._of_section:
            parts = [self._free_text(range(section.body, section.own_end))]
            for child in section.children:
                if child not in self._with_tasks:
                    parts.append(self._free_text(range(child.line, child.end)))
            text = wording.paragraphs(*parts)
            is_slice = re.match(r"(?i)\W*(?:phase\b|(?:implementation )?tasks\W*$)", section.title)
            if text or not is_slice:
                text = self._shortened(f"{section.title}\n{text}".strip(), MOST_FOR_SECTION)
            self._of_section[section] = text
        return self._of_section[section]

    def _about_whole_plan(self) -> str:
        """Return as much as fits of what is about no part of the plan, and name the sections that do not fit."""
        room = min(MOST_FOR_PLAN, self._share)
        opening = wording.paragraphs(*(self._free_text(range(outer.body, outer.own_end)) for outer in self._outer))
        parts = [self._shortened(opening, room)]
        room -= len(opening)
        left_out = []
        for outer in self._outer:
            for section in outer.children:
                if section in self._with_tasks or section in self._outer:
                    continue
                text = self._free_text(range(section.body, section.end))
                if text and len(text) <= room and not re.match(ABOUT_THE_LIST, section.title):
                    parts.append(f"{section.title}\n{text}")
                    room -= len(text)
                elif text:
                    left_out.append(f'"{section.title[:60]}"')
        if left_out:
            parts.append(f"The plan also has: {listed(left_out)}.")
        return wording.paragraphs(*parts)

    def _shortened(self, text: str, most: int) -> str:
        most = min(most, self._share)
        return text if len(text) <= most else f"{text[:most]}\n(It goes on in the plan.)"
