"""Telling which task of an edited plan is which of those that it had before."""

import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher

from supervisor.imports.item import digest_of
from supervisor.model.plan_entries import TaskMark

MOST_WORDS = 120  # Characters.
ALIKE = 0.6
MOST_COMPARISONS = 20_000
REMARK = r" [(\[✅✓✔]| [-–—] "  # As in `Add the form (see form.py)`.

# Given an old task, a new one, and whether their titles are alike, it says whether they may be taken for one.
Judge = Callable[[TaskMark, TaskMark, bool], bool]


def marks_of(tasks: Iterable[tuple[str, str]]) -> list[TaskMark]:
    """Make the mark of each task, from its id and its title."""
    seen = Counter[tuple[str, str]]()
    marks = []
    for task_id, title in tasks:
        words = " ".join(title.casefold().split())
        marks.append(TaskMark(task_id, digest_of(words), words[:MOST_WORDS], seen[task_id, words]))
        seen[task_id, words] += 1
    return marks


def match(old: Sequence[TaskMark], new: Sequence[TaskMark], may_be_reworded: Judge) -> dict[TaskMark, TaskMark]:
    """Return the old task that each new one is, if any.

    Titles count for more than ids, since tasks are renumbered when one is put in between.
    """
    pairing = _Pairing(old, new)
    pairing.pair_by(lambda task: (task.id, task.digest, task.under, task.repeat))
    pairing.pair_by(lambda task: (task.digest, task.under))
    pairing.pair_by(lambda task: (task.id, task.digest, task.repeat))
    pairing.pair_by(lambda task: task.digest)
    pairing.pair_by(_id_of, lambda was, now: are_alike(was, now) and may_be_reworded(was, now, True))
    pairing.pair_alike(may_be_reworded)
    pairing.pair_by(_id_of, lambda was, now: may_be_reworded(was, now, False))
    return pairing.pairs


def _id_of(task: TaskMark) -> str:
    return task.id


def are_alike(one: TaskMark, other: TaskMark) -> bool:
    return _likeness(one, other) >= ALIKE


def is_surely_the_same(was: TaskMark, now: TaskMark) -> bool:
    """Say whether a task whose title is much the same has kept its id, or has only been given a remark."""
    return (bool(was.id) and was.id == now.id) or _has_gained_remark(was, now)


def _has_gained_remark(was: TaskMark, now: TaskMark) -> bool:
    is_in_place = (was.id, was.under) == (now.id, now.under)
    return is_in_place and now.words.startswith(was.words) and bool(re.match(REMARK, now.words[len(was.words) :]))


def _likeness(one: TaskMark, other: TaskMark) -> float:
    if _has_gained_remark(one, other):
        return 1
    matcher = SequenceMatcher(None, one.words, other.words, autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= ALIKE else 0


class _Pairing:
    def __init__(self, old: Sequence[TaskMark], new: Sequence[TaskMark]) -> None:
        self.pairs: dict[TaskMark, TaskMark] = {}
        # The tasks that are still unpaired, in their order.
        self._old = dict.fromkeys(old)
        self._new = dict.fromkeys(new)

    def _pair(self, was: TaskMark, now: TaskMark) -> None:
        self.pairs[now] = was
        del self._old[was]
        del self._new[now]

    def pair_by(
        self, feature: Callable[[TaskMark], Hashable], allowed: Callable[[TaskMark, TaskMark], bool] | None = None
    ) -> None:
        """Pair the tasks that have a feature in common, each with the first that is free."""
        waiting: dict[Hashable, deque[TaskMark]] = {}
        for was in self._old:
            waiting.setdefault(feature(was), deque()).append(was)
        for now in list(self._new):
            candidates = waiting.get(feature(now))
            if feature(now) and candidates and (not allowed or allowed(candidates[0], now)):
                self._pair(candidates.popleft(), now)

    def pair_alike(self, may_be_reworded: Judge) -> None:
        """Pair the tasks whose titles are most alike."""
        if len(self._old) * len(self._new) > MOST_COMPARISONS:
            return
        scored = [(_likeness(was, now), was, now) for was in self._old for now in self._new]
        for likeness, was, now in sorted(scored, key=lambda entry: -entry[0]):
            is_free = was in self._old and now in self._new
            if likeness >= ALIKE and is_free and may_be_reworded(was, now, True):
                self._pair(was, now)
