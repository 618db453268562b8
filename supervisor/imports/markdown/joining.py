"""Which tasks must be one row. Tests that are written first, and left failing, cannot land without their code."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile

from supervisor.imports.markdown import order
from supervisor.imports.markdown.blocks import Document, Section
from supervisor.imports.markdown.tasks import Task
from supervisor.rules import contract
from supervisor.rules.verify_commands import PLAN_LINE

TESTS = r"(?i:\btest(?:s|es|ing)?\b|\bTDD\b|\bpruebas?\b|测试|測試|테스트|テスト|тест)"
CODE = r"(?i:\bimplement|\bgreen\b|实现|實作|實現|구현|実装|реализ)"
# In a heading, this says that its tests come before their code.
FIRST = r"(?i:\bfirst\b|\bTDD\b|\bfail\b|\bred\b|\bbefore (?:implement|cod|the code)|먼저|先)"
# In a task, which may also test what happens when something fails.
LEFT_FAILING = (
    r"(?i:\b(?:write|add|create|author|commit)\W+(?:[\w-]+\s+){0,2}failing\b[^.;]{0,30}\btests?\b"
    r"|^\W*(?:\w+\]\W*)*failing\b[^.;]{0,30}\btests? (?:for|that)\b"
    r"|\b(?:must|should|will|to|they|it|tests?) (?:initially |all )?fail\b"
    r"(?=\W*$|\s*[(,;.]| (?:first|before|initially|until|on unfixed|for now))|\btests? first\b|\bred phase\b)|\bRED\b"
)
NOT_LEFT_FAILING = r"(?i)(?:\[\w+\]\s*)*(?:fix|repair|remove|delete|investigate|debug|skip|update|make|run|verify)\b"
WRITES_TEST = r"(?i)(?:\[\w+\]\s*)*(?:(?:write|add|create)\s+)?(?:[\w-]+\s+){0,2}tests?(?:\s+(?:for|of|that|in)\b|:)"


def runs(document: Document, leaves: Sequence[Task], *, by_section: bool, keep_apart: set[Task]) -> list[list[Task]]:
    """Split the tasks into those of each row. With `by_section`, the tasks under one heading are one row too.

    A task in `keep_apart` begins a row whatever comes before it.
    """
    joined = _joined_to_tests(document, leaves)
    rows: list[list[Task]] = []
    last: list[Task] = []
    for leaf in leaves:
        if not (leaf.holds_back or leaf.is_done) or _stands_alone(document, leaf):
            rows.append([leaf])
            continue
        is_same_group = by_section and bool(last) and leaf.section is last[-1].section and leaf.section.level > 1
        if last and leaf not in keep_apart and (leaf in joined or is_same_group):
            last.append(leaf)
        else:
            last = [leaf]
            rows.append(last)
    return rows


def _stands_alone(document: Document, task: Task) -> bool:
    """Say whether a task has a role, a scope or a command of its own, which it could not share."""
    if task.said.role or any(re.fullmatch(PLAN_LINE, document.lines[number].strip()) for number in task.details):
        return True
    return bool(task.details and contract.scope_of(document.text_of(task.details)).patterns)


def _joined_to_tests(document: Document, leaves: Sequence[Task]) -> set[Task]:
    """Return the tasks that are in one row with the task before them."""
    tests = _tests_left_failing(document, leaves)
    joined: set[Task] = set()
    groups = [list(group) for _, group in groupby(leaves, tests.__contains__)]
    for place, group in enumerate(groups[:-1]):
        if group[0] in tests:
            written = list(_from_first_open(group))
            code = _code_for(group, groups[place + 1])
            if written and any(task.holds_back for task in code):
                joined.update(written[1:], code)
    return joined


def _from_first_open(tasks: Sequence[Task]) -> Sequence[Task]:
    return tasks[len(list(takewhile(lambda task: not task.holds_back, tasks))) :]


def _code_for(tests: Sequence[Task], following: Sequence[Task]) -> Sequence[Task]:
    """Return the tasks that make these tests pass. Nothing says which ones do, so it is all that are beside them."""
    first = following[0]
    phase = order.phase_of(first)
    if phase and (first.section is not tests[-1].section or first.said.story):
        return list(takewhile(lambda task: order.phase_of(task) is phase, following))
    if first.section is not tests[-1].section:
        return list(takewhile(lambda task: task.section is first.section, following))
    container = next((task.parent for task in following[:2] if task.parent), None)
    if container:
        last = list(container.leaves())[-1]
        return list(takewhile(lambda task: task.line <= last.line, following))
    return list(takewhile(lambda task: task.section is first.section, following[: len(tests)]))


def _tests_left_failing(document: Document, leaves: Sequence[Task]) -> set[Task]:
    tests = {leaf for leaf in leaves if _says_it_fails(document, leaf)}
    sections = [list(group) for _, group in groupby(leaves, lambda leaf: leaf.section)]
    comes_before_code = False
    for place in range(len(sections) - 2, -1, -1):  # Backwards, as several groups of tests may precede the code.
        group = sections[place]
        following = sections[place + 1][0]
        is_same_phase = order.phase_of(group[0]) is order.phase_of(following)
        comes_before_code = is_same_phase and (comes_before_code or _is_code(following))
        if not _is_about_tests(group[0]):
            comes_before_code = False
        elif comes_before_code or _says_tests_come_first(document, group[0]):
            tests.update(group)
    for _, in_phase in groupby(leaves, order.phase_of):
        tests.update(_tests_that_open_a_story(list(in_phase)))
    return tests


def _says_it_fails(document: Document, task: Task) -> bool:
    title = task.said.title[:2000]
    if re.match(NOT_LEFT_FAILING, title) or not re.search(TESTS, title):
        return False
    lines = [title, *(document.lines[number][:2000].replace("*", "") for number in task.details[:20])]
    return any(re.search(LEFT_FAILING, line) for line in lines)


def _is_about_tests(task: Task) -> bool:
    section = task.section
    return section.level > 1 and bool(re.search(TESTS, section.title)) and not _is_about_code(section)


def _is_about_code(section: Section) -> bool:
    """Say whether a heading such as `Implementation (only after the tests fail)` is about the code."""
    code = re.search(CODE, section.title)
    tests = re.search(TESTS, section.title)
    return bool(code and (not tests or code.start() < tests.start()))


def _is_code(task: Task) -> bool:
    """Outside a phase, a heading such as `Features to implement` may have nothing to do with the tests above it."""
    if order.phase_of(task):
        return _is_about_code(task.section)
    return bool(re.match(rf"[\W\d_]*{CODE}", task.section.title))


def _says_tests_come_first(document: Document, task: Task) -> bool:
    introduction = document.text_of(range(task.section.body, task.line))[:2000]
    return bool(re.search(FIRST, task.section.title) or re.search(LEFT_FAILING, introduction.replace("*", "")))


def _tests_that_open_a_story(phase: Sequence[Task]) -> list[Task]:
    """List the tests that a user story begins with. None of its code is there yet."""
    if not order.story_of(phase):
        return []
    tests = list(takewhile(lambda task: _is_about_tests(task) or re.match(WRITES_TEST, task.said.title), phase))
    return tests if len(tests) < len(phase) else []
