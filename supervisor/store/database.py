"""What the two engines share: transactions in which writers take turns, and numbered migrations."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol

from supervisor.model.errors import RigError, StoreError

MIGRATIONS = os.path.join(os.path.dirname(__file__), "migrations")
BUSY_SECONDS = 30
EVERYONE = "*"


class Damaged(StoreError):
    """The store cannot be read, and trying again will not help."""


def migrations() -> list[str]:
    """List the migrations in order. Version N is the schema after the first N of them."""
    return sorted(name for name in os.listdir(MIGRATIONS) if name.endswith(".sql"))


class Keeper(Protocol):
    """Keeps credentials out of the store. What is masked is gone, and what is sealed comes back when it is read."""

    def masker(self, *, words: bool) -> Callable[[str], str]: ...

    def sealer(self) -> Callable[[str], str]: ...

    def unseal(self, text: str, *, is_json: bool) -> str: ...


class Database(ABC):
    """One connection to a store."""

    shared: ClassVar[bool] = False  # Other hosts may use it too.
    NOW: ClassVar[str]  # The engine's own clock, in Unix seconds.
    VERSION: ClassVar[str] = ""  # Differs between any two committed records of a table, if the engine has such a thing.

    def __init__(self, name: str, on_commit: Callable[[], None], mask: Callable[[str], str]) -> None:
        self.name = name
        self.on_commit = on_commit
        self.mask = mask
        self.keeper: Keeper | None = None
        self.known = migrations()  # The migrations that this rig has.
        self.host = ""  # On a shared store: the one that has opened it.
        self.open_transaction = False
        self.changed = False  # The open transaction has written something.
        self.touched: set[str] = set()  # The seats that the open transaction concerns.
        self.refusal: RigError | None = None  # Why no change may be committed, for a caller who may only look.

    @abstractmethod
    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run a statement, and return its rows. Set `changed` if it wrote anything."""

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def stored_version(self) -> int: ...

    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def last_id(self, table: str, set_to: int | None = None) -> int:
        """Return, or set, the highest id that a table has given out, whether or not its record is still there."""

    def commit(self) -> None:
        self.query("COMMIT")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read everything as of one moment."""
        with self.transaction():
            yield

    def damage(self) -> list[str]:
        """List what the engine's own check finds wrong."""
        return []

    def require_sound(self) -> None:  # noqa: B027
        """Read it all, and raise Damaged if any part is."""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run a block in one transaction, or in the one that is already open.

        Writers take turns from the start, so what is read inside still holds at the commit.
        """
        if self.open_transaction:
            yield
            return
        self.changed = False
        self.touched = set()
        try:
            self.begin()
            self.open_transaction = True
            yield
            if self.changed:
                self.require_writable()
            self.commit()
        finally:
            self.open_transaction = False
            self.rollback()
        if self.changed:
            self.on_commit()

    def require_writable(self) -> None:
        if self.refusal:
            raise RigError(*self.refusal.args)

    @contextmanager
    def only_looking(self) -> Iterator[None]:
        """Let a caller who may only look make a write that is merely the way to read something."""
        refusal = self.refusal
        self.refusal = None
        try:
            yield
        finally:
            self.refusal = refusal

    def version(self) -> int:
        """Return the schema's version, and refuse one that is newer than this program."""
        version = self.stored_version()
        if version > len(self.known):
            raise StoreError(
                f"The store at {self.name} is at version {version}, newer than this rig ({len(self.known)}).",
                "Upgrade rig.",
            )
        return version

    def statements(self, version: int) -> Iterator[str]:
        """Yield the statements that bring a schema up to date, as SQLite takes them."""
        for name in self.known[version:]:
            with open(os.path.join(MIGRATIONS, name), encoding="utf-8") as script:
                yield from filter(str.strip, script.read().split(";\n"))
