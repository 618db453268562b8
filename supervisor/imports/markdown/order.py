"""Which task of a Markdown plan waits for which."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from supervisor.imports.markdown import stories
from supervisor.imports.markdown.blocks import Section
from supervisor.imports.markdown.references import Index
from supervisor.imports.markdown.tasks import Task
from supervisor.model.errors import BadInput
from supervisor.rules import waits

PHASE = r"(?i)(?:[\W\d_]*|\w+\s+)phase\b"
PARALLEL = r"(?i)\(\s*parallel\s*\)"
# For example: `src/pay.py` or `Cart.swift`, but not `e.g.` or `1.2`.
FILE = r"(?<![\w./@-])((?:[\w@.\[\]()-]+/)*[\w\[\]-]+(?:\.[\w-]+)*\.[a-z][a-z0-9]{0,7})(?![\w(/])"
NOT_EDITED = {"spec.md", "plan.md", "research.md", "data-model.md", "quickstart.md", "design.md", "requirements.md"}
MOST_LINKS = 1_000_000
MOST_CIRCLES = 200

Edges = dict[Task, list[Task]]


def phase_of(task: Task) -> Section | None:
    """Return the outermost section that is called a phase, and has this task in it."""
    phases = [section for section in task.section.lineage() if re.match(PHASE, section.title)]
    return phases[-1] if len(phases) == 1 or (phases and phases[-1].level > 1) else next(iter(phases), None)


def story_of(tasks: Sequence[Task]) -> str:
    """Return the user story that a phase is about, if it is about one."""
    phase = phase_of(tasks[0])
    if not phase:
        return ""
    tagged = {task.said.story for task in tasks}
    return stories.story_in(phase.title) or (tagged.pop() if len(tagged) == 1 else "")


class Order:
    """Works out the order that a plan's layout implies. Only tasks that have no children are in `after`."""

    def __init__(self, name: str, stops: Iterable[Task]) -> None:
        self.after: Edges = {}
        self._name = name
        self._stops = set(stops)  # The plan pauses before each of these.
        self._links = 0

    def by_phases(self, tasks: Sequence[Task], prose: Iterable[str], index: Index) -> None:
        """Put the phases in turn, apart from user stories that the plan says need only the foundations."""
        phases = [list(group) for _, group in groupby(tasks, phase_of)]
        needs = stories.needs_of({story_of(phase) for phase in phases} - {""}, prose)
        before: list[Task] = []
        foundation: list[Task] = []
        earlier: list[tuple[list[Task], list[Task]]] = []  # Each story's phase, and the tasks that end it.
        for phase in phases:
            story = story_of(phase)
            if story in needs and earlier and self._stops.isdisjoint(phase[0].leaves()):
                ends = self.in_steps(phase, _needed(needs[story], phase[0], foundation, earlier, index))
                before = _unique([*before, *ends])
            else:
                if not (story and earlier):
                    foundation = before
                    earlier = []
                ends = self.in_steps(phase, before)
                before = ends
            if story:
                earlier.append((phase, ends))

    def by_waves(self, tasks: Sequence[Task], waves: Sequence[Sequence[Task]]) -> None:
        """Put the waves in turn. A task that is in none, such as a checkpoint, waits for all that is above it."""
        before: list[Task] = []
        for wave in waves:
            step = _unique(leaf for task in wave for leaf in task.leaves() if leaf not in self.after)
            for leaf in step:
                self._put_after(leaf, before)
            before = _front(before, step)
        above: list[Task] = []
        for task in tasks:
            for leaf in task.leaves():
                if leaf not in self.after:
                    self._put_after(leaf, above)
                    above = [] if leaf.holds_back else above
                if leaf.holds_back:
                    above.append(leaf)

    def in_steps(self, tasks: Sequence[Task], before: list[Task]) -> list[Task]:
        """Put these tasks after `before`, a step at a time. Return what a task that follows them must wait for."""
        for step in self._steps(tasks):
            ends: list[Task] = []
            last_on_file: dict[str, Task] = {}
            for task in step:
                rivals = _rivals(task, last_on_file) if task.said.is_parallel else []
                if task.children:
                    ends += self.in_steps(task.children, before)
                else:
                    self._put_after(task, [*before, *rivals])
                    ends.append(task)
            before = _front(before, _unique(ends))
        return before

    def _put_after(self, task: Task, before: Sequence[Task]) -> None:
        self._links += len(before)
        if self._links > MOST_LINKS:
            raise BadInput(f"{self._name} has more than {MOST_LINKS:,} links from task to task. Split it.")
        self.after[task] = list(before)

    def _steps(self, tasks: Sequence[Task]) -> Iterator[list[Task]]:
        """Yield the runs of tasks that may be worked on at once."""
        step: list[Task] = []
        for task in tasks:
            if step and (next(task.leaves()) in self._stops or not _run_together(step[-1], task)):
                yield step
                step = []
            step.append(task)
        if step:
            yield step


def _run_together(earlier: Task, task: Task) -> bool:
    if earlier.said.is_parallel and task.said.is_parallel and earlier.section is task.section:
        return True
    section = _parallel_section(task)
    return not task.parent and section is not None and section is _parallel_section(earlier)


def _parallel_section(task: Task) -> Section | None:
    return next((section for section in task.section.lineage() if re.search(PARALLEL, section.title)), None)


def _rivals(task: Task, last_on_file: dict[str, Task]) -> list[Task]:
    """List the earlier tasks of a step that name the same file as this one, and note its own files."""
    paths = {path.lstrip("(") for path in re.findall(FILE, task.said.title[:2000])} - NOT_EDITED - {"e.g", "i.e"}
    rivals = [last_on_file[path] for path in sorted(paths) if path in last_on_file]
    if task.holds_back and not task.children:
        last_on_file.update(dict.fromkeys(paths, task))
        # Later tasks often give only the file's name.
        for path in paths:
            last_on_file[path.rpartition("/")[2]] = task
    return _unique(rivals)


def _front(before: list[Task], step: list[Task]) -> list[Task]:
    """Return what the next step waits for. If nothing in this step holds it back, what came before still does."""
    awaited = [task for task in step if task.holds_back or task.is_done]
    if any(task.holds_back for task in awaited):
        return awaited
    return _unique([*(task for task in before if task.holds_back), *awaited])


def _needed(
    needs: stories.Needs,
    first: Task,
    foundation: list[Task],
    earlier: Sequence[tuple[list[Task], list[Task]]],
    index: Index,
) -> list[Task]:
    """List what a story's first tasks wait for."""
    needed = list(foundation)
    named = set(index.named_in(" ".join(needs.tasks), first).tasks)
    for phase, ends in earlier:
        heading = phase_of(phase[0])
        number = re.search(r"(?i)phase\s+(\d+(?:\.\d+)?)", heading.title) if heading else None
        if story_of(phase) in needs.stories or (number and number[1] in needs.phases):
            needed += ends
        else:
            needed += [task for task in phase if task in named]
    return _unique(needed)


def _unique(tasks: Iterable[Task]) -> list[Task]:
    return list(dict.fromkeys(tasks))


def combined(implied: Edges, stated: Edges) -> Edges:
    """Join what tasks say that they depend on to what the layout implies. Where the two conflict, the layout yields."""
    implied = {task: list(before) for task, before in implied.items()}
    by_line = {task.line: task for task in implied}
    looks_ahead = any(other.line > task.line for task, others in stated.items() for other in others)
    for _ in range(MOST_CIRCLES if looks_ahead or _has_waves(implied) else 0):
        edges = {task.line: _lines_of([*stated.get(task, ()), *implied[task]]) for task in implied}
        circle = [by_line[line] for line in waits.in_order(edges)[1]]
        if not _break_circle(circle, implied, stated):
            break
    return {task: _unique([*stated.get(task, ()), *before]) for task, before in implied.items()}


def _has_waves(implied: Edges) -> bool:
    return any(other.line > task.line for task, others in implied.items() for other in others)


def _lines_of(tasks: Iterable[Task]) -> list[int]:
    return [leaf.line for task in tasks for leaf in task.leaves() if not leaf.is_done]


def _break_circle(circle: Sequence[Task], implied: Edges, stated: Edges) -> bool:
    """Let the last task of a circle go before one that only the layout puts first. Say whether there was one."""
    members = set(circle)
    for task in sorted(circle, key=lambda task: -task.line):
        for other in implied[task]:
            if other in members and other not in stated.get(task, ()):
                implied[task] = _unique([*(kept for kept in implied[task] if kept is not other), *implied[other]])
                implied[task] = [kept for kept in implied[task] if kept is not task]
                # What followed this task still follows the other.
                for later, before in implied.items():
                    if task in before and later not in members:
                        before.append(other)
                return True
    return False
