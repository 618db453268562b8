"""Wording the summary and the body of a row, from one task of a Markdown plan or from several that land together."""

import re
from collections.abc import Collection, Sequence

from supervisor.imports import wording
from supervisor.imports.markdown import stops
from supervisor.imports.markdown.blocks import Document
from supervisor.imports.markdown.task_line import IdKind
from supervisor.imports.markdown.tasks import Task
from supervisor.model.plan_entries import PlanFormat

TOGETHER = "These tasks land together, because the plan writes the tests first and they fail without their code."
RUNS_ON = r"\s*[a-z][^:]*"  # With a colon, it may be a field of the row's contract.


class RowTexts:
    def __init__(self, document: Document, plan_format: PlanFormat, commands: Collection[int]) -> None:
        """`commands` are the lines that have been read as `VERIFY:` commands."""
        self._document = document
        self._format = plan_format
        self._commands = commands

    def summary(self, task: Task) -> str:
        """Return a task's title, after its id unless that is only its place in a list."""
        is_place = task.said.id_kind == IdKind.NUMBER and self._format == PlanFormat.MARKDOWN
        title = " ".join([task.said.title, *(self._document.lines[number] for number in self._wrapped(task))])
        if is_place and task.said.is_id_punctuated and title:
            return title
        is_called_task = task.said.id_kind == IdKind.SERIAL and not task.said.id.startswith("T")
        return f"Task {task.said.id}: {title}" if is_called_task else f"{task.said.id} {title}"

    def _wrapped(self, task: Task) -> list[int]:
        """List the lines on which a task's first sentence runs on."""
        lines: list[int] = []
        for number in [] if task.is_heading or task.said.role else task.details:
            is_next = number == task.line + len(lines) + 1
            has_ended = self._document.lines[number - 1].rstrip().endswith((".", ":"))
            if not is_next or has_ended or not re.fullmatch(RUNS_ON, self._document.lines[number]):
                break
            lines.append(number)
        return lines

    def own_text(self, task: Task) -> str:
        wrapped = set(self._wrapped(task))
        text = self._document.text_of([n for n in task.details if n not in self._commands and n not in wrapped])
        return text if self._format == PlanFormat.MARKDOWN else wording.without_limits(text)

    def joint_summary(self, run: Sequence[Task]) -> str:
        last = run[-1]
        if self._format == PlanFormat.OPENSPEC and last.section.level > 1:
            titles = dict.fromkeys(leaf.section.title for leaf in run)
            return run[0].said.title if len(run) == 1 else "; ".join(titles)
        ids = f"{run[0].said.id} to {last.said.id}: " if run[0].said.id and last.said.id else ""
        if last.parent:
            return f"{ids}{last.parent.said.title}, with its tests"
        if last.section is not run[0].section or last.said.story:
            return ids + (stops.phase_name(last) or last.section.title)
        return f"{ids}{last.said.title}, with its tests"

    def joint_text(self, run: Sequence[Task]) -> str:
        lines = []
        for task in run:
            done = " (already done)" if task.is_done else ""
            lines.append(f"- {task.said.id} {task.said.title}{done}".replace("-  ", "- ", 1))
            details = self._document.text_of(task.details)
            if details:
                lines += [f"  {line}" for line in wording.quoted(details).split("\n")]
        is_group = self._format == PlanFormat.OPENSPEC and len({task.section for task in run}) == 1
        if is_group:  # Its items are small, and often only constrain one another. The review answers for each.
            return wording.section("Success", "\n".join(lines))
        return wording.paragraphs(TOGETHER, wording.section("Tasks", "\n".join(lines)))
