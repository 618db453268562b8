"""Finding overlaps among the scopes of many rows, without comparing each with all the others."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.rules import scope

LAST_LETTER = "\U0010ffff"


class PatternIndex:
    """Patterns, by their stems. With `most_alike`, it looks at only so many of one stem, the latest to be added."""

    def __init__(self, most_alike: int = 0) -> None:
        self._most_alike = most_alike
        self._by_stem: dict[str, list[str]] = {}
        self._sorted_stems: list[str] = []
        self._stem_lengths: set[int] = set()

    def add(self, pattern: str) -> None:
        """Add a pattern that is not in the index yet."""
        stem = scope.stem(pattern)
        if stem not in self._by_stem:
            self._by_stem[stem] = []
            insort(self._sorted_stems, stem)
            self._stem_lengths.add(len(stem))
        self._by_stem[stem].append(pattern)

    def overlapping(self, pattern: str) -> list[str]:
        stem = scope.stem(pattern)
        shorter = [stem[:length] for length in self._stem_lengths if length < len(stem)]
        first = bisect_left(self._sorted_stems, stem)
        end = bisect_left(self._sorted_stems, stem + LAST_LETTER, first)
        return [
            other
            for other_stem in (*shorter, *self._sorted_stems[first:end])
            for other in self._by_stem.get(other_stem, [])[-self._most_alike :]
            if scope.patterns_overlap(pattern, other)
        ]


class _Use(NamedTuple):
    pattern: str
    row: int


class ScopeHistory:
    """The patterns of the rows so far, in order."""

    def __init__(self, most_alike: int = 0) -> None:
        self._index = PatternIndex(most_alike)
        self._uses: list[_Use] = []
        self._latest: dict[str, int] = {}  # Where each pattern is last in `_uses`.
        self._overlapped: dict[str, int] = {}  # How many patterns each overlapped when the index was last asked.

    def enter(self, row: int, its_scope: Sequence[str]) -> list[int]:
        """Add the next row, and return the earlier ones that it must follow."""
        patterns = scope.inclusions(its_scope)
        places = {place for pattern in patterns for place in self._overlapping(pattern)}
        for pattern in patterns:
            if pattern not in self._latest:
                self._index.add(pattern)
            self._latest[pattern] = len(self._uses)
            self._uses.append(_Use(pattern, row))
        return list(dict.fromkeys(self._uses[place].row for place in sorted(places)))

    def _overlapping(self, pattern: str) -> list[int]:
        """Find the uses that overlap a pattern, from its own last use on. That one follows all before it."""
        since = self._latest.get(pattern, 0)
        recent = range(since, len(self._uses))
        if len(recent) < self._overlapped.get(pattern, 0):  # A wide pattern, which many rows have.
            return [place for place in recent if scope.patterns_overlap(pattern, self._uses[place].pattern)]
        overlapping = self._index.overlapping(pattern)
        self._overlapped[pattern] = len(overlapping)
        return [self._latest[other] for other in overlapping if self._latest[other] >= since]
