"""Turning a Markdown plan into items."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from supervisor.imports import matching, wording
from supervisor.imports.item import Item, Reading, Skipped, digest_of, key_of
from supervisor.imports.markdown import blocks, header, joining, leftovers, order, references, stops, tasks, waves
from supervisor.imports.markdown.context import Context
from supervisor.imports.markdown.row_texts import RowTexts
from supervisor.imports.markdown.stops import Autonomy
from supervisor.imports.markdown.task_line import Box, IdKind
from supervisor.imports.markdown.tasks import Task
from supervisor.imports.upload import Upload, path_of
from supervisor.model.errors import BadInput, NoTasks
from supervisor.model.plan_entries import PlanFormat, TaskMark
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import RowState
from supervisor.model.text import clean, listed, unfenced
from supervisor.rules.verify_commands import PLAN_LINE

CHECKPOINT = r"(?i)\W*(?:final\s+)?checkpoint\b"


def read(upload: Upload, mission: str | None = None) -> Reading:
    """Read a plan. Raise BadInput if it has no tasks, or its tasks cannot be put in order."""
    text = unfenced(clean(upload["files"][0]["text"].replace("\r", " ")))  # A stray return must not move a line.
    document = blocks.parse(text, upload["name"])
    found = tasks.find(document, upload["name"])
    skipped = leftovers.of(document, found)
    if not found.tasks:
        raise _no_tasks(upload, skipped)
    reader = _Reader(upload, document, found.tasks, mission)
    items = reader.items()
    questions = reader.context.questions
    return Reading(
        reader.format,
        items,
        reader.notes,
        tuple(skipped),
        reader.mission,
        is_thread=bool(reader.header.thread),
        text=text.strip(),
        success="\n".join(filter(None, (reader.header.success, reader.context.success))),
        questions="" if re.fullmatch(r"(?i)\W*(none|n/a)\W*", questions) else questions,
        branch=reader.header.branch,
    )


def _no_tasks(upload: Upload, skipped: Sequence[Skipped]) -> NoTasks:
    problem = f"{upload['name']} has no tasks. A task is a line like: - [ ] Add the form"
    if skipped:
        problem += f"\nThe box on line {skipped[0].line} is none, as {skipped[0].why}."
    return NoTasks(problem)


def marks_of(document: blocks.Document, found: Sequence[Task]) -> dict[Task, TaskMark]:
    """Return what finds each task again. A heading may be given a tick mark, which is no part of its title."""
    titles = [(task.said.id, re.sub(tasks.DONE_HEADING, "", task.said.title)) for task in found]
    marks = zip(found, matching.marks_of(titles), strict=True)
    return {task: mark._replace(under=_digest_of_words(_groups_of(document, task))) for task, mark in marks}


def _digest_of_words(titles: Sequence[str]) -> str:
    """Leave out what a heading gains as the work goes on, such as an emoji or `(in progress)`."""
    text = re.sub(r"\([^()]*\)", "", " ".join(title[:200] for title in titles))
    return digest_of(re.findall(r"\w+", text.casefold()))[:8]


def _groups_of(document: blocks.Document, task: Task) -> list[str]:
    """List all that a task stands under. The plan's title counts only if there is no other heading."""
    if task.parent:
        return [*_groups_of(document, task.parent), task.parent.said.title]
    headings = [section.title for section in task.section.lineage() if section.level > 1 or section is task.section]
    return [*headings, *(document.lines[number].strip() for number in task.labels)]


class _Reader:
    def __init__(self, upload: Upload, document: blocks.Document, found: list[Task], mission: str | None) -> None:
        path = path_of(upload)
        beside = {PurePosixPath(file["path"]).name for file in upload["beside"]}
        self._name = upload["name"]
        self._document = document
        self._tasks = found
        self._leaves = [task for task in found if not task.children]
        self._index = references.Index(found)
        self._marks = marks_of(document, found)
        self.notes: list[str] = []
        self.header = header.read(document, found[0].line, self._name)
        self.format = header.format_of(document, found, path, beside)
        self.mission = mission or header.mission_of(document, self.header, path)
        self.context = Context(document, found, self.header.lines)
        self._keys = self._make_keys(wording.label(mission or header.title_of(document, self.header, path)))
        self._names = self._make_names()
        self._commands = self._find_commands()
        self._texts = RowTexts(document, self.format, self._commands)

    def items(self) -> list[Item]:
        default = Autonomy.STAGE_GATES if self.format == PlanFormat.MARKDOWN else Autonomy.AUTOPILOT
        gates = stops.before(self._leaves, self._document.gates, self.header.autonomy or default)
        after = self._order(gates)
        asking = stops.asking(self._leaves, gates, after)
        by_section = self.format == PlanFormat.OPENSPEC
        runs = joining.runs(self._document, self._leaves, by_section=by_section, keep_apart=set(gates))
        first_of = {leaf: run[0] for run in runs for leaf in run}
        containers = [task for task in self._tasks if task.children and _spans_rows(task, first_of)]
        for task in self._tasks:
            first_of.setdefault(task, task if task in containers else first_of[next(task.leaves())])
        items = [self._container(task, first_of) for task in containers]
        self._note_open_parents()
        for run in runs:
            inside = [task for task in self._parents_of(run) if task not in containers]
            item = self._item(run, inside)
            awaited = (self._names[first_of[other]] for leaf in run for other in after[leaf])
            item = item._replace(after=tuple(name for name in dict.fromkeys(awaited) if name != item.name))
            stop = next((asking[leaf] for leaf in run if leaf in asking), None)
            if stop:
                item = item._replace(pause=f"{self.mission} has reached {stop.place}", pause_is_step=stop.is_step)
            items.append(item)
        return sorted(items, key=lambda item: item.line)

    def _note_open_parents(self) -> None:
        lines = [
            task.line + 1
            for task in self._tasks
            if task.children and task.said.box == Box.OPEN and all(leaf.is_done for leaf in task.leaves())
        ]
        if lines:
            self.notes.append(f"The task on line {listed(lines, 8)} counts as done, since all its subtasks are.")

    def _make_keys(self, title: str) -> dict[Task, str]:
        """Key each task by its words, since numbers change when a task is put in between."""
        seen = Counter[str]()
        keys = {}
        for task in self._tasks:
            words = task.said.written[: wording.LONGEST_SUMMARY].casefold()
            seen[words] += 1
            keys[task] = key_of("plan", title.casefold(), words, seen[words])
        return keys

    def _make_names(self) -> dict[Task, str]:
        names: dict[Task, str] = {}
        used = set()
        repeated = []
        for task in self._tasks:
            names[task] = task.said.id or f"line {task.line + 1}"
            if task.said.id in used:
                names[task] += f" (line {task.line + 1})"
                repeated.append(task.said.id)
            used.add(names[task])
        if repeated:
            self.notes.append(f"These ids are used more than once, and each use is a task: {listed(repeated, 5)}.")
        return names

    def _find_commands(self) -> dict[int, str]:
        """Return what follows each `VERIFY:` that is in a task, by its line."""
        in_tasks = {number for task in self._leaves for number in task.details}
        commands = {}
        strays = []
        for number, line in enumerate(self._document.lines):
            command = re.fullmatch(PLAN_LINE, line.replace("\xa0", " ").strip()[:5000]) if "VERIFY" in line else None
            if command and number not in self._document.samples:
                if self.format != PlanFormat.MARKDOWN and not re.fullmatch(r"`+[^`]+`+\.?", command[1]):
                    continue  # In another tool's plan, it is as likely to be a sentence.
                if number in in_tasks:
                    commands[number] = command[1]
                else:
                    strays.append(number + 1)
        if strays:
            self.notes.append(f"VERIFY on line {listed(strays)} is not indented under a task, so it is never run.")
        return commands

    def _order(self, gates: dict[Task, stops.Stop]) -> order.Edges:
        stated = self._stated_dependencies()
        layout = order.Order(self._name, gates)
        outermost = [task for task in self._tasks if not task.parent]
        graph = waves.waves_in(self._document.fences, self.notes)
        if graph and not gates:
            layout.by_waves(outermost, [self._named(" ".join(wave), self._tasks[-1], "its graph") for wave in graph])
        else:
            layout.by_phases(outermost, self.context.prose(), self._index)
        return order.combined(layout.after, stated)

    def _stated_dependencies(self) -> order.Edges:
        """Return what each task says that it depends on, with what its parents say."""
        stated: order.Edges = {}
        for task in self._tasks:
            named = []
            for clause in references.clauses_of(self._document, task):
                named += self._named(clause, task, f"line {task.line + 1}")
            for leaf in task.leaves():
                others = [other for other in named if leaf not in other.leaves() and not other.is_dropped]
                stated.setdefault(leaf, []).extend(others)
        return stated

    def _named(self, clause: str, task: Task, where: str) -> list[Task]:
        named = self._index.named_in(clause, task)
        is_own_format = self.format == PlanFormat.MARKDOWN and clause in task.said.depends
        if named.unknown and is_own_format and task.said.id_kind == IdKind.NUMBER and clause not in task.said.title:
            raise BadInput(
                f"{self._name}:{task.line + 1}: it depends on task {named.unknown[0]}, which is not in the plan."
            )
        if named.unknown:
            self.notes.append(
                f"In {where}, {listed(named.unknown, 5)} is no task of the plan, so nothing waits for it."
            )
        elif not named.tasks and clause in task.said.depends and clause in task.said.title:
            self.notes.append(f"In {where}, {clause.strip()[:60]!r} names no task by its id, so nothing waits for it.")
        return named.tasks

    def _parents_of(self, run: Sequence[Task]) -> list[Task]:
        parents = []
        for task in run:
            while task.parent:
                task = task.parent
                parents.append(task)
        return list(dict.fromkeys(parents))

    def _container(self, task: Task, first_of: dict[Task, Task]) -> Item:
        """Make the item of a task that has children. No seat gets it, and it waits for none that is optional."""
        awaited = [child for child in task.children if any(leaf.holds_back or leaf.is_done for leaf in child.leaves())]
        children = dict.fromkeys(self._names[first_of[child]] for child in awaited or task.children)
        fields = self._fields(self._texts.summary(task), [self._texts.own_text(task)], task)
        item = Item(task.line + 1, self._names[task], self._keys[task], fields, tasks=(self._marks[task],))
        item = item._replace(children=tuple(children))
        if all(leaf.is_dropped for leaf in task.leaves()):
            return item._replace(state=RowState.CANCELLED)
        if (awaited or task.is_done) and not any(leaf.holds_back for leaf in task.leaves()):
            return item._replace(state=RowState.DONE)
        return item

    def _item(self, run: Sequence[Task], inside: Sequence[Task]) -> Item:
        """Make the item of one task, or of several that land together. `inside` are parents that it has whole."""
        first = run[0]
        is_finished = all(leaf.is_done for leaf in run) or first.is_dropped
        context = "" if is_finished else self.context.of(run)
        if len(run) == 1 and not (self.format == PlanFormat.OPENSPEC and first.section.level > 1 and first.holds_back):
            fields = self._fields(self._texts.summary(first), [self._texts.own_text(first), context], first)
        else:
            fields = self._fields(self._texts.joint_summary(run), [self._texts.joint_text(run), context], first)
        marks = tuple(self._marks[task] for task in sorted([*run, *inside], key=lambda task: task.line))
        item = Item(first.line + 1, self._names[first], self._keys[first], fields, role=first.said.role, tasks=marks)
        if self.format != PlanFormat.MARKDOWN or first.said.id_kind != IdKind.NUMBER:  # Only rig's own has roles.
            item = item._replace(role_as_written=first.said.role_as_written)
        if is_finished:  # It is not shown for approval, so it keeps no command.
            return item._replace(state=RowState.CANCELLED if first.is_dropped else RowState.DONE)
        item = item._replace(
            verify_lines=tuple(self._commands[number] for number in first.details if number in self._commands),
            ticked=frozenset(self._marks[task] for task in [*run, *inside] if task.is_done),
        )
        if first.said.box == Box.ODD:
            return item._replace(state=RowState.BLOCKED, reason=f"its box in the plan is [{first.said.sign}]")
        if first.is_put_off:
            return item._replace(state=RowState.BLOCKED, reason="the plan puts it off")
        if first.is_optional:
            return item._replace(state=RowState.BLOCKED, reason="it is optional in the plan")
        if self.format == PlanFormat.KIRO and len(run) == 1 and re.match(CHECKPOINT, first.said.title):
            fields["flow"] = "task"  # It only has the tests run.
        return item

    def _fields(self, summary: str, parts: Sequence[str], task: Task) -> RowFields:
        architecture = f"Architecture: {self.header.architecture}" if self.header.architecture else ""
        fields = wording.fields_of(summary, [architecture, *parts])
        fields["slice"] = stops.phase_name(task)[: wording.LONGEST_LABEL]
        fields["mission"] = self.mission
        if task.said.is_fresh:
            fields["fresh"] = True
        return fields


def _spans_rows(parent: Task, first_of: dict[Task, Task]) -> bool:
    """Say whether a task's children are apart. Children that are all joined in one row need no container."""
    leaves = list(parent.leaves())
    return len(leaves) == 1 or len({first_of[leaf] for leaf in leaves}) > 1
