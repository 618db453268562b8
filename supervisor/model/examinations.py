"""What is found when a commit is submitted: how it fares with the check, and with the trunk's own tests."""

from typing import NamedTuple

BEARS_ON_KEPT = "keeps"  # The code of an examination that adds to the tests that are kept in force, or takes from them.


class Kept(NamedTuple):
    """Tests that a row has replaced while they still passed. They judge later rows until the user has looked."""

    tests: tuple[str, ...] = ()
    files: dict[str, str] = {}  # For each file that they need, a commit that has it as it was.
    trunk: str = ""  # A commit that has all the tests as they were.
    row: int = 0


class NewTests(NamedTuple):
    """How a row's new tests fare without its code."""

    failing: tuple[str, ...] = ()
    unloaded: tuple[str, ...] = ()  # The run failed before it came to them, as at an import of what is not there.
    passing: tuple[str, ...] = ()
    untried: tuple[str, ...] = ()  # The row changes no code.
    untested: tuple[str, ...] = ()  # Files of code that it changes, if it has no new or changed test.

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.failing, *self.unloaded, *self.passing, *self.untried)


class Examination(NamedTuple):
    """How one commit fares with the tests. Where no runner is known, each name is a file's."""

    basis: str = ""  # A digest of the settings that it was made under.
    trunk: str = ""
    merged: str = ""  # The commit that was run: the row's, merged with that trunk.
    runners: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # The tests that the row changes, and what decides how they are run.
    only_adds: bool = True
    failing: tuple[str, ...] = ()  # The trunk's tests that fail on the row's code.
    failure: str = ""
    less: tuple[str, ...] = ()  # Each way in which less is tested, as a sentence.
    for_user: bool = False  # No reviewer may accept what fails.
    gone: tuple[str, ...] = ()  # Tests that no longer run under that name, whatever has become of them.
    new: NewTests = NewTests()
    unseen: tuple[str, ...] = ()  # Locked tests that were not seen to run and pass.
    kept: Kept = Kept()
    released: tuple[str, ...] = ()  # Kept tests of earlier rows that end when this one lands.
    hidden: tuple[str, ...] = ()  # The hidden check's failures.
    hidden_on_trunk: bool = False  # The trunk has them all too.

    @property
    def needs_user(self) -> bool:
        return bool(self.less or (self.failing and self.for_user))


class Tampering(NamedTuple):
    """Something that has been done to a file of locked tests."""

    path: str
    what: str

    def __str__(self) -> str:
        return f"{self.path}: {self.what}"
