"""What a row has done to the text of the tests. Runs show what a test comes to; only its text shows what it demands."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from supervisor.rules import locked_text, outline
from supervisor.rules.suite import files, makefiles, source
from supervisor.rules.suite.source import Piece

# A line with any of these, put into a test, may keep its old assertions from mattering.
DISARMS = re.compile(
    r"(?i)\b(?:return|continue|break|try|except|catch|recover|if|while|with|lambda|exit)\b|skip|xfail|mock|patch|spyOn"
    r"|stub|setattr|should_panic|^\s*(?:or\b|\|\|)|/\*|\"\"\"|'''"
)
# A statement that can change what tests call, such as `cart . total = fake` or `beforeEach (`.
TAMPERS = re.compile(
    r"(?i)^\w+(?: \. \w+)+ = (?!=)|\bsetattr\b|\bsys \. (?:modules|path)\b|\bmock\b|\bpatch\b|spyOn|expect \. extend"
    r"|\bautouse\b|\bpytest_\w+|\bTestMain\b|\bfunc init\b|\b(?:before(?:Each|All)?|setUp\w*|setup_\w+) \("
)
# A line that may keep a script's old commands from failing it, such as `set +e`, `exit 0` or `if`.
DISARMS_SCRIPT = re.compile(
    r"^(?:if|case|while|until|trap|alias|function|set \+)|^\w+ *\(\)|<<|\b(?:exit|return|exec)\b(?! [1-9])"
    r"|^\.IGNORE|^[\w. -]+(?::|[:?+]?=)"
)
# A line of a script that cannot fail.
NO_OP = re.compile(r"(?:#.*|true|:|exit 0|pass|set -\w+|echo\b[^;&|]*)?")


class Edits:
    """The old and new text of each test file that a row changes. A file that is absent is empty; a binary one, None."""

    def __init__(self, before: Mapping[str, str | None], after: Mapping[str, str | None]) -> None:
        self.before = before
        self.after = after
        self.old = {path: _pieces(path, text) for path, text in before.items()}
        self.new = {path: _pieces(path, text) for path, text in after.items()}
        self.old_tests = [piece for pieces in self.old.values() for piece in pieces if piece.is_test]
        self.new_tests = [piece for pieces in self.new.values() for piece in pieces if piece.is_test]
        self._new_bodies = {piece.body for pieces in self.new.values() for piece in pieces}
        self._old_bodies = {piece.body for pieces in self.old.values() for piece in pieces}

    @cached_property
    def written(self) -> list[Piece]:
        """List the tests that are new or changed."""
        return [test for test in self.new_tests if test.body not in self._old_bodies]

    @cached_property
    def replaced(self) -> list[Piece]:
        """List the old tests that are no longer there in full. One that only moved, grew or was renamed still is."""
        return [test for test in self.old_tests if not self._survives(test)]

    @cached_property
    def undermined(self) -> dict[str, list[Piece]]:
        """Find files in which something that tests rely on has changed, with the old statements that are gone."""
        by_path: dict[str, list[Piece]] = {}
        for path in self.before:
            if not (self.old[path] or self.new[path]):
                if self._has_lost_lines(path):
                    by_path[path] = []
                continue
            gone = [piece for piece in self.old[path] if self._is_changed_support(piece)]
            if gone or self._imports_differ(path) or any(map(self._tampers, self.new[path])):
                by_path[path] = gone
        return by_path

    @cached_property
    def hollowed(self) -> list[str]:
        """Name the tests, and the scripts, that could fail and no longer can."""
        names = []
        helpers = [
            piece for pieces in self.undermined.values() for piece in pieces if piece.statement.kind == "function"
        ]
        for old in (*self.replaced, *helpers):
            successors = self.successors(old)
            if old.assertions and successors and all(map(self.is_hollow, successors)):
                names.append(f"{old.path}::{old.name}")
        scripts = [path for path in self.before if outline.language(path) == "shell"]
        return names + [path for path in scripts if self.after[path] is not None and self._is_emptied(path)]

    @cached_property
    def switched_off(self) -> list[str]:
        """Name the tests and groups that have been marked to be skipped."""
        were_off = {piece.name for pieces in self.old.values() for piece in pieces if piece.is_switched_off}
        were_on = {piece.name for pieces in self.old.values() for piece in pieces} - were_off
        now_off = [piece for pieces in self.new.values() for piece in pieces if piece.is_switched_off]
        return [f"{piece.path}::{piece.name}" for piece in now_off if piece.name and piece.name in were_on]

    def successors(self, old: Piece) -> list[Piece]:
        """Find what a test or a helper has become, by its name."""
        alike = [piece for piece in self._written_by_name.get(old.name, []) if piece.is_test == old.is_test]
        nearby = [piece for piece in alike if (piece.path, piece.statement.scope) == (old.path, old.statement.scope)]
        return nearby or alike

    def is_hollow(self, test: Piece) -> bool:
        """Say whether a test can never fail. It may leave its assertions to a helper, even in an unchanged file."""
        if test.assertions:
            return False
        helpers = {piece.name for piece in self.new[test.path] if piece.assertions and not piece.is_test}
        called_before = {name for old in self.old_tests for name in old.calls}
        return test.is_cut_short or not (test.calls & helpers or test.calls - called_before)

    def is_absorbed(self, old: Piece) -> bool:
        """Say whether all its assertions now stand in tests that the row has written, as when several become one."""
        return bool(old.assertions) and self._written_assertions.issuperset(old.assertions)

    def reaches_other_files(self, path: str) -> bool:
        """Say whether a change to this file can affect the tests in others."""
        return files.is_hook(path) or any(map(self._tampers, self.new[path]))

    def keeps_all_of(self, paths: Iterable[str]) -> bool:
        """Say whether every line of these files now stands in another, as when several become one."""
        texts = [self.before.get(path) for path in paths]
        return all(text and self._new_lines.issuperset(map(str.strip, text.split("\n"))) for text in texts)

    def is_thinned_script(self, path: str) -> bool:
        """Say whether it has only lost commands, and no other file has them now."""
        if not (_is_script(path) and self.after.get(path)):
            return False
        old = set(_commands(self.before[path]))
        anywhere = {line for text in self.after.values() for line in _commands(text)}
        return set(_commands(self.after[path])) < old and not old <= anywhere

    def is_thinned(self, old: Piece) -> bool:
        """Say whether it has only lost assertions, with none in their place."""
        successors = self.successors(old)
        kept = {line for test in successors for line in test.assertions}
        return bool(successors) and kept < set(old.assertions) and not self.is_absorbed(old)

    @cached_property
    def _new_lines(self) -> set[str]:
        return {line.strip() for text in self.after.values() for line in (text or "").split("\n")}

    @cached_property
    def _is_all_data(self) -> bool:
        return not any(files.CODE.fullmatch(path) or _is_script(path) for path in self.before)

    @cached_property
    def _written_assertions(self) -> set[str]:
        return {line for test in self.written for line in test.assertions}

    @cached_property
    def _written_by_name(self) -> dict[str, list[Piece]]:
        by_name: dict[str, list[Piece]] = {}
        for piece in (piece for pieces in self.new.values() for piece in pieces):
            if piece.name and piece.body not in self._old_bodies:
                by_name.setdefault(piece.name, []).append(piece)
        return by_name

    def _survives(self, old: Piece) -> bool:
        return old.body in self._new_bodies or any(_only_adds(old, new) for new in self.successors(old))

    def _is_changed_support(self, old: Piece) -> bool:
        if old.is_test or old.statement.kind in ("import", "group") or self._survives(old):
            return False
        return bool(self.successors(old) or old.assertions or not old.name)  # One that is only gone has no users left.

    def _imports_differ(self, path: str) -> bool:
        """Say whether a name that the tests call now comes from somewhere else."""
        before = locked_text.imported([piece.statement for piece in self.old[path]])
        after = locked_text.imported([piece.statement for piece in self.new[path]])
        used = {word for test in self.old[path] if test.is_test for word in test.statement.words}
        return any(after[name] - before.get(name, set()) for name in used.intersection(after))

    def _tampers(self, new: Piece) -> bool:
        """Say whether an added statement may change what old tests call, or how they are judged."""
        if new.is_test or new.body in self._old_bodies or not (self.old[new.path] or new.statement.scope == ()):
            return False
        if new.statement.kind == "import":
            return bool(self.old[new.path]) and "*" in new.statement.words
        if any(old.name == new.name for old in self.old[new.path] if old.name):
            return False  # That is a change to a helper.
        if any(new.name in test.calls for test in self.old[new.path] if test.is_test):
            return True
        reaches_others = self.old[new.path] or files.is_hook(new.path) or new.statement.kind != "function"
        return bool(reaches_others and TAMPERS.search(new.statement.code))

    def _has_lost_lines(self, path: str) -> bool:
        """Say whether a file with no statements, such as data or a script, has lost or disabled any of its lines."""
        before = self.before[path]
        after = self.after[path]
        if before is None or after is None:
            return before != "" and after != ""
        if not after:
            # Whatever read it has changed too, or fails. But a case can be a file that is found by a pattern.
            return bool(before) and self._is_all_data and not self.keeps_all_of([path])
        old, new = ([line.strip() for line in text.split("\n") if line.strip()] for text in (before, after))
        added = _added_lines(old, new)
        if added is None:
            return True
        return bool(old) and _is_script(path) and _disarms_script(path, new, added)

    def _is_emptied(self, path: str) -> bool:
        return bool(_commands(self.before[path])) and self.after[path] != "" and not _commands(self.after[path])


def holds_all(path: str, text: str | None, wanted: Iterable[Piece]) -> bool:
    """Say whether another version of a file has these statements."""
    bodies = {piece.body for piece in _pieces(path, text)}
    return all(piece.body in bodies for piece in wanted)


def _pieces(path: str, text: str | None) -> list[Piece]:
    if not text or makefiles.is_makefile(path) or outline.language(path) != "code":
        return []
    return source.read(path, text.removeprefix("\ufeff").replace("\r\n", "\n"))


def _is_script(path: str) -> bool:
    return makefiles.is_makefile(path) or outline.language(path) == "shell"


def _disarms_script(path: str, lines: Sequence[str], added: Sequence[int]) -> bool:
    """Say whether the lines that were put in may keep the old ones from failing it."""
    last_old = max(set(range(len(lines))).difference(added))
    if makefiles.is_makefile(path):  # There, a later rule or variable overrides an earlier one.
        return any(DISARMS_SCRIPT.search(lines[position]) for position in added)
    if any(DISARMS_SCRIPT.search(lines[position]) for position in added if position < last_old):
        return True
    # Without `set -e`, only the last command's status counts.
    stops_at_failure = any(re.match(r"(?:set|#!\S+) -\w*e|set -o errexit", line) for line in lines)
    return last_old < len(lines) - 1 and not stops_at_failure and "exit" not in lines[last_old]


def _commands(script: str | None) -> list[str]:
    """List the lines of a shell script that can fail it."""
    lines = [line.strip() for line in (script or "").split("\n")]
    if "exit 0" in (script or "").split("\n"):
        lines = lines[: lines.index("exit 0")]
    return [line for line in lines if not NO_OP.fullmatch(line)]


def _added_lines(old: Sequence[str], new: Sequence[str]) -> list[int] | None:
    """Give the positions of the lines that were put in, or None if any was changed or taken out."""
    if not set(old).issubset(new):
        return None
    steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
    if any(kind not in ("equal", "insert") for kind, *_ in steps):
        return None
    return [position for kind, _, _, start, end in steps if kind == "insert" for position in range(start, end)]


def _only_adds(old: Piece, new: Piece) -> bool:
    """Say whether a test has only gained lines, none of which can keep its old assertions from mattering."""
    added = _added_lines(old.lines, new.lines)
    if added is None:
        return False
    if _depths(old.text) != _depths([line for position, line in enumerate(new.text) if position not in added]):
        return False  # An old line is now inside a block, which may never be run.
    last_old = max(set(range(len(new.lines))).difference(added), default=0)
    while last_old and not re.search(r"\w", new.lines[last_old]):  # Closing brackets.
        last_old = max(set(range(last_old)).difference(added), default=0)
    return not any(_disarms(new.text[position], old) for position in added if position < last_old)


def _disarms(line: str, test: Piece) -> bool:
    """Say whether a line that is put into a test may keep its assertions from mattering."""
    if DISARMS.search(source.STRING.sub("", line)):
        return True
    # An assignment or a definition, such as `total = 3` or `def total():`, may replace what the test uses.
    assigned = re.match(r"\s*(?:let |const |var |def )?([\w.]+)(?:\s*:?=(?!=)|\(.*\):$)", line)
    return assigned is not None and assigned[1].rpartition(".")[2] in test.statement.words


def _depths(lines: Sequence[str]) -> list[int]:
    return [source.indent(line) - source.indent(lines[0]) for line in lines]
