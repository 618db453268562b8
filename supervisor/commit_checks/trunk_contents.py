"""What the trunk already holds, which a row cannot be blamed for. Each question is asked of git only when it arises."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from supervisor.host.git.history import Entry, History
from supervisor.rules import contents


class TrunkContents:
    def __init__(self, history: History, tip: str, bases: Sequence[str]) -> None:
        self.history = history
        self.tip = tip
        self.commits = list(dict.fromkeys([tip, *bases]))  # The trunk now, and as the row knew it.

    @cached_property
    def trees(self) -> list[dict[str, Entry]]:
        return [dict(self.history.tree(commit)) for commit in self.commits]

    @cached_property
    def _ids(self) -> set[str]:
        return {entry.id for tree in self.trees for entry in tree.values()}

    def at(self, path: str) -> list[Entry]:
        """Return the trunk's versions of a file."""
        return [tree[path] for tree in self.trees if path in tree]

    def has(self, entry: Entry) -> bool:
        """Say whether the trunk has this content, under any name."""
        return entry.id in self._ids

    def has_had(self, path: str, entry: Entry) -> bool:
        """Say whether the trunk has this content, or once had it at this path. A revert puts such a file back."""
        return self.has(entry) or self.history.ever_held(self.tip, path, entry.id)

    def secrets_among(self, values: Iterable[str]) -> set[str]:
        """Return those of the values that the trunk already contains."""
        parts = {value: contents.telling_parts(value) for value in values}
        present = self.history.occurring((part for value_parts in parts.values() for part in value_parts), self.commits)
        return {value for value, value_parts in parts.items() if present.issuperset(value_parts)}
