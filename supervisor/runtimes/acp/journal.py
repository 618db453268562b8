"""A conversation's log, which the pane writes and the supervisor reads: its turns, tokens, commands and edits."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from supervisor.runtimes.parsing import number


class Tokens(NamedTuple):
    input: int = 0  # Without those read from a cache.
    cached: int = 0
    output: int = 0

    @classmethod
    def reported(cls, usage: Any, cached_key: str = "cachedReadTokens") -> "Tokens":
        """Read an agent's `usage`.

        Agents disagree on whether `inputTokens` includes the cache, but all include it in their total.
        """
        output = int(number(usage, "outputTokens") or 0)
        cached = int(number(usage, cached_key) or 0)
        total = int(number(usage, "totalTokens") or (number(usage, "inputTokens") or 0) + output)
        return cls(max(0, total - output - cached), cached, output)

    def since(self, earlier: "Tokens") -> "Tokens":
        """Return what a running total has grown by. One that has fallen has begun again."""
        if sum(self) < sum(earlier):
            return self
        return Tokens(*(max(0, now - then) for now, then in zip(self, earlier, strict=True)))


class Journal:
    def __init__(self, own: Path, conversation: str) -> None:
        self.path = own / "conversations" / f"{quote(conversation, safe='')[-200:]}.jsonl"

    def add(self, **entry: object) -> None:
        with suppress(OSError):  # A full disk must not end the turn.
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"at": time.time(), **entry}) + "\n")

    def add_usage(self, tokens: Tokens, occupied: int | None = None, window: int = 0) -> None:
        self.add(id=os.urandom(6).hex(), usage=tokens._asdict(), occupied=occupied, window=window)
