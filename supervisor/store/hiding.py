"""Keeping credentials out of every column.

The lists go by the name of a column, or of a key inside its JSON. Whatever is not named here is masked.
"""

from collections.abc import Callable
from enum import Enum
from typing import Any

from supervisor.store.database import Keeper

# What rig makes itself or takes from git, the disk or the team's names, and must find again exactly.
NAMES = frozenset(
    {
        *("id", "name", "rig", "repo", "seat", "pod", "member", "role", "runtime", "family", "worktree", "granted"),
        *("sender", "actor", "by", "to", "lead", "owner", "authors", "holders", "destination", "assignee", "avoid"),
        *("offer", "addressed", "created_by", "answered_by", "host", "origin", "leader", "clones", "token", "home"),
        *("ssh", "labels", "launch", "conversation", "resumed", "log", "session", "response", "recent", "cursors"),
        *("base", "branch", "head", "before", "fork", "tests", "locked", "examined", "carried", "merged", "commit"),
        *("offered", "vouched", "saved", "seen", "reminded_of", "excused", "files", "lock", "digest", "cause"),
        *("flow", "stage", "outcome", "exit", "waived", "gate", "priority", "notice", "channel", "purpose", "phase"),
        *("delegated", "state", "wanted", "hook", "ending", "relaunch", "reminder", "fault", "fingerprint", "taps"),
        *("earlier_families", "began_on"),
    }
)
# A seat or a check is run from these, so their credentials are only sealed.
SETTINGS = frozenset(("rules", "source", "spec", "stages", "checked"))
# Things are looked up by these, so a secret that is an ordinary word is left in them.
LABELS = frozenset(
    {
        *("type", "kind", "code", "mission", "slice", "key", "scope", "paths", "on", "cron", "verify", "url", "call"),
        *("plan", "file", "checkout", "section", "path", "documents", "digests", "format"),
    }
)
FREE = frozenset(("data", "fields", "contract", "notes", "answers"))  # The keys in these are no fields of ours.


class Hider:
    """Hides the credentials in the values of one write."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._seal = keeper.sealer()
        self._mask = keeper.masker(words=True)

    def hide(self, field: str, value: Any) -> Any:
        """Return a plain value as it may be stored."""
        if field in SETTINGS:
            return value if self._seal is str else each_text(value, self._seal)
        if field in NAMES:
            return value
        if field in LABELS:
            return each_text(value, self._keeper.masker(words=False))
        if field in FREE:
            return self._with_keys(value) if field == "data" else each_text(value, self._prose)
        if isinstance(value, dict):
            return {key: self.hide(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide(field, item) for item in value]
        return each_text(value, self._prose)

    def _prose(self, text: str) -> str:
        return self._seal(self._mask(text))

    def _with_keys(self, data: Any) -> Any:
        """Hide credentials in an event's data, in its keys as well as its values."""
        if isinstance(data, dict):
            return {self.hide("key", key): self._with_keys(item) for key, item in data.items()}
        if isinstance(data, list):
            return [self._with_keys(item) for item in data]
        return each_text(data, self._prose)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Apply a change to every text in a value, at any depth. The words of enums are left alone."""
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) and not isinstance(value, Enum) else value
