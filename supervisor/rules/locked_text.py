"""Whether a file still has what the tests stage wrote in it. The rest of the file is the builder's and the trunk's."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Generic, NamedTuple, TypeVar

from supervisor.rules import outline
from supervisor.rules.outline import Statement, Words

# For example: `tests/cart.py`, `cart.spec.js` or `CartTest.java`.
TEST_PATH = re.compile(r"(?i:(^|[^a-z])(conftest|tests?|specs?|testdata)([^a-z]|$))|[a-z](Tests?|Spec)\.")
# The next patterns are matched against a statement's words and marks, with one space between them.
# Skipping a test, as in `pytest . skip` or `t . Skip`.
SKIPS = re.compile(
    r"\b(?:pytest|mark|unittest|this|t) \. (?:[sS]kip\w*|xfail|importorskip)|\b[sS]kipTest\b|\bassume(?:True|False)\b"
    r"|^skip\b|(?:\bdo|\{) skip (?:\"|end|\})|@ moduletag : skip"
)
# Ending the run, as in `return` or `sys . exit`.
ENDS = re.compile(
    r"^(?:if .*? )?return\b|^__END__|(?:^|[;&|] |\bthen )exit\b|\b(?:sys|os|process) \. _?[eE]xit\b|\bSystemExit\b"
)
# Switching tests off, as in `__test__ = False` or `if false`.
SWITCHES = re.compile(
    r"^(?:(?:\w+ \. )*__test__|def load_tests|def run \( self|# ! \[ cfg|# if\w*|(?:if|unless) (?:false|nil)$)"
    r"|\bglobals \( \)|^(?:set|del)attr\b"
)
# Running only some tests, as in `it . only` or `fdescribe (`.
ONLY = re.compile(r"\b(?:it|test|describe|context|suite) \. only\b|^f(?:it|describe) [(\"]|\bonly : true\b")
MOCK = re.compile(r"^(?:jest|vi) \. mock\b")
# Code that runs before the tests, such as `setUp` or `beforeEach`.
RUNS_FIRST = re.compile(r"(?i)\b(?:set_?up\w*|before\w*|autouse|TestMain|func init|pytest_\w+)\b")
ASSERTS = re.compile(r"(?i)\b(?:assert\w*|expect|should|require|raises?|throw|panic|fail\w*|t \. (?:error|fatal)f?)\b")
BUILD_TAG = re.compile(r"(?m)^//\s*(?:go:build|\+build)\b.*")

T = TypeVar("T")


class Versions(NamedTuple, Generic[T]):
    """Four versions of one file, or of something read from it."""

    before: T  # On the trunk that the tests were written on.
    tests: T  # As the tests stage left it.
    trunk: T  # On the trunk that the head is built on.
    head: T


def is_test_file(path: str) -> bool:
    return bool(TEST_PATH.search(path))


def problems(path: str, texts: Versions[str]) -> list[str]:
    """List what the head has done to the locked parts of one file. A missing file is empty."""
    texts = Versions(*(text.removeprefix("\ufeff").replace("\r\n", "\n") for text in texts))
    if texts.head == texts.tests:
        return []
    language = outline.language(path)
    if language == "data":
        return list(_line_problems(texts))
    files = Versions(*(outline.read(path, text) for text in texts))
    has_tests = any(statement.kind == "test" for statement in files.tests)
    # A plain script passes or fails by its last line, so a line that is added to it changes it.
    is_code = has_tests or language == "code" or re.search(r"(?m)^set -\w*e", texts.tests)
    locked = _written(files)
    if has_tests and not is_test_file(path):  # The code is in the same file, and is the builder's to change.
        locked = [statement for statement in locked if statement.among_tests] or locked
    if not (is_code and locked):
        return list(_line_problems(texts))
    messages = list(Lock(path, files, locked).problems())
    if set(BUILD_TAG.findall(texts.head)) - set(BUILD_TAG.findall(texts.tests + "\n" + texts.trunk)):
        messages.append("a build constraint has been added, which can keep the locked tests from running")
    return messages


def _written(files: Versions[list[Statement]]) -> list[Statement]:
    """List the statements that the tests stage added or changed."""
    old = Counter(statement.key for statement in files.before)
    written = []
    for statement in files.tests:
        old[statement.key] -= 1
        if old[statement.key] < 0:
            written.append(statement)
    return written


class Lock:
    """Compares the locked statements of one file with what the head has."""

    def __init__(self, path: str, files: Versions[list[Statement]], written: Sequence[Statement]) -> None:
        self.files = files
        self.keys = Versions(*({statement.key for statement in file} for file in files))
        self.locked = [statement for statement in written if statement.kind != "import"]
        self.scopes = {statement.scope[:depth] for statement in written for depth in range(len(statement.scope) + 1)}
        groups = [statement for statement in files.tests if (*statement.scope, statement.words) in self.scopes]
        self.names = {statement.name for statement in (*self.locked, *groups) if statement.name}
        called = {name for statement in self.locked for name in re.findall(r"(\w+) [(.]", statement.code)}
        self.called = called if is_test_file(path) else set()
        self.modules = self._called_modules()

    def _called_modules(self) -> set[str]:
        """Return the modules from which the names that the locked tests call are imported."""
        sources = imported(self.files.tests)
        modules: set[str] = set()
        for name in self.called:
            modules.update(source[0] for source in sources.get(name, ()) if source)
        return modules

    def problems(self) -> Iterator[str]:
        unmatched: dict[Words, list[Statement]] = {}
        for statement in self.files.head:
            unmatched.setdefault(statement.words, []).append(statement)
        missing = []
        for statement in self.locked:
            match = self._find_in_head(statement, unmatched)
            if match:
                unmatched[match.words].remove(match)
                self.scopes |= {match.scope[:depth] for depth in range(len(match.scope) + 1)}
            else:
                missing.append(statement)
                yield f"{_label(statement)} is changed, moved or gone"
        if not missing:
            yield from self._split_tests()
        yield from self._changed_imports()
        yield from self._harmful_additions()
        yield from self._weakened_helpers()

    def _find_in_head(self, locked: Statement, unmatched: dict[Words, list[Statement]]) -> Statement | None:
        """Find a locked statement among those of the head that are not matched yet."""
        same = [statement for statement in unmatched.get(locked.words, []) if self._is_in_place(locked, statement)]
        if same:
            return same[0]
        return self._find_merged(locked, unmatched)

    def _find_merged(self, locked: Statement, unmatched: dict[Words, list[Statement]]) -> Statement | None:
        """Find a locked statement that the trunk has changed too, such as a table of cases that both added to."""
        gone = [old for old in self.files.before if old.key not in self.keys.tests and old.key not in self.keys.trunk]
        added = [new for new in self.files.trunk if new.key not in self.keys.before]
        before = _most_like(locked, gone)
        trunk = _most_like(before, added) if before else None
        if not before or not trunk:
            return None
        for candidate in chain.from_iterable(unmatched.values()):
            versions = Versions(before.words, locked.words, trunk.words, candidate.words)
            if self._is_in_place(locked, candidate) and _is_merge(versions):
                return candidate
        return None

    def _is_in_place(self, locked: Statement, candidate: Statement) -> bool:
        """Say whether a statement is in the same groups, or in the trunk's if that has renamed or removed them."""
        if candidate.scope == locked.scope:
            return True
        before, trunk = (
            {(), *(statement.scope for statement in file)} for file in (self.files.before, self.files.trunk)
        )
        old = max(depth for depth in range(len(locked.scope) + 1) if locked.scope[:depth] in before)
        own = locked.scope[old:]
        return locked.scope[:old] not in trunk and any(candidate.scope == (*scope, *own) for scope in trunk)

    def _split_tests(self) -> Iterator[str]:
        """Report locked lines that have been parted.

        A test that is no function but a run of lines must stay in one piece.
        """
        locked = {statement.key for statement in self.locked if statement.kind in ("line", "block")}
        neighbours = {(statement.words, other.words) for statement, other in pairwise(self.files.head)}
        for statement, other in pairwise(self.files.tests):
            is_step = any(neighbour.kind == "line" and not neighbour.name for neighbour in (statement, other))
            if is_step and {statement.key, other.key} <= locked and (statement.words, other.words) not in neighbours:
                yield f"{_label(other)} no longer comes straight after {_label(statement)}"

    def _changed_imports(self) -> Iterator[str]:
        """Report changed imports. Their lines are shared, so only what is imported counts, and from where."""
        sources = Versions(*map(imported, self.files))
        for name in sources.tests:
            if name not in sources.head:
                if name not in sources.before and name != "as":
                    yield f"the import of {name} is gone"
            elif name in self.called and sources.head[name] - sources.tests[name] - sources.trunk.get(name, set()):
                yield f"{name}, which the locked tests use, is now imported from somewhere else"
        for name in sorted(self.names.intersection(sources.head).difference(sources.tests)):
            yield f"an import of {name} hides the locked one"

    def _weakened_helpers(self) -> Iterator[str]:
        """Report helpers that have lost assertions. An older helper may follow the code, but must check as much."""
        for name in sorted(self.called - self.names):
            counts = Versions(
                *(
                    sum(len(ASSERTS.findall(statement.code)) for statement in file if statement.name == name)
                    for file in self.files
                )
            )
            if counts.head < counts.tests - max(0, counts.before - counts.trunk):
                yield f"{name}, which the locked tests call, has lost an assertion. Put that back too"

    def _harmful_additions(self) -> Iterator[str]:
        """Report new statements that change how the locked tests run."""
        counts = Versions(
            *(Counter(effect for statement in file for effect in self._effects(statement)) for file in self.files)
        )
        allowed = counts.tests + (counts.trunk - counts.before)
        for name in self.names:  # Of two with one name only one runs, whoever wrote the other.
            allowed[_defines(name)] = counts.tests[_defines(name)]
        for effect in counts.head - allowed:
            causes = [statement for statement in self.files.head if effect in self._effects(statement)]
            cause = next((statement for statement in causes if statement.key not in self.keys.tests), causes[-1])
            yield f"line {cause.line} {effect}"

    def _effects(self, statement: Statement) -> Iterator[str]:
        """Yield what a statement does to the tests around it."""
        if ONLY.search(statement.code):
            yield "makes only some tests run"
        if MOCK.search(statement.code) and self.modules.intersection(statement.words[4:5]):
            yield "mocks a module that the locked tests call. Do that in another file"
        if statement.scope not in self.scopes:
            return
        yield from self._effects_in_scope(statement)

    def _effects_in_scope(self, statement: Statement) -> Iterator[str]:
        """Yield the effects of a statement that shares a group with locked tests."""
        if statement.name in self.names or statement.name in self.called:
            yield _defines(statement.name)
        if statement.kind in ("group", "import") or (statement.kind == "test" and statement.name != "TestMain"):
            return
        runs_first = RUNS_FIRST.search(statement.code.partition(" : ")[0].partition(" { ")[0])
        runs = runs_first or statement.kind != "function" or statement.name in self.called
        ends = (runs_first or not statement.name) and ENDS.search(statement.code) and "__name__" not in statement.code
        if ends or SWITCHES.search(statement.code) or (runs and SKIPS.search(statement.code)):
            yield "can skip the locked tests, or end the run before them"


def _defines(name: str) -> str:
    return f"defines {name} again, which hides the one that the locked tests have. Give it another name"


def _label(statement: Statement) -> str:
    """Name a statement in a message: by what it defines, or else by how it starts."""
    if statement.name:
        return statement.name
    start = " ".join(statement.words[:16]).split("\n")[0]
    unspaced = re.sub(r" (?=\W)|(?<=[(.\[@]) ", "", start).strip()  # `f ( a )` becomes `f(a)`.
    return f"`{unspaced}`"


def _most_like(statement: Statement, others: Sequence[Statement]) -> Statement | None:
    words = Counter(statement.words)

    def likeness(other: Statement) -> float:
        return (words & Counter(other.words)).total() / (len(statement.words) + len(other.words))

    return max(others, key=likeness, default=None)


def imported(file: Sequence[Statement]) -> dict[str, set[Words]]:
    """Return each name that a file imports, with where it is taken from."""
    sources: dict[str, set[Words]] = {}
    for statement in file:
        if statement.kind != "import":
            continue
        for position, word in enumerate(statement.words):
            if _is_imported_name(statement.words, position):
                sources.setdefault(word, set()).add(_source_of(statement.words, position))
    return sources


def _is_imported_name(words: Words, position: int) -> bool:
    """Say whether a word of an import is what it brings in, and not a keyword or a part of the path."""
    word = words[position]
    if word in ("import", "from", "use", "require", "const", "let", "var") or not re.match(r'[\w"]', word):
        return False
    if words[0] == "from" and position < words.index("import"):
        return False
    return not (position > 1 and words[position + 1 : position + 2] in ((".",), (":",)))


def _source_of(words: Words, position: int) -> Words:
    """Return where an imported name comes from, followed by its old name if it is renamed."""
    if words[0] == "from":
        end = words.index("import")
    elif "{" in words:
        end = words.index("{")
    else:
        end = position
    strings = tuple(word for word in words if word.startswith('"'))
    source = strings or tuple(word for word in words[: min(end, position)] if word.isidentifier())
    renamed = words[position - 2 : position] if words[position - 1] == "as" else ()
    return (*source, *renamed)


def _is_merge(versions: Versions[Words]) -> bool:
    """Say whether the head has both sides' changes and no others, in either order."""
    versions = Versions(*(tuple(word for word in words if word != ",") for words in versions))
    before, tests, trunk, head = map(Counter, versions)
    for word in {*before, *tests, *trunk, *head}:
        ours = tests[word] - before[word]
        theirs = trunk[word] - before[word]
        # Where both have made the same change, it may count once.
        least, most = sorted((ours + theirs, max(ours, theirs, key=abs) if ours * theirs > 0 else ours + theirs))
        if not max(0, before[word] + least) <= head[word] <= max(0, before[word] + most):
            return False
    remaining = iter(versions.head)
    return all(word in remaining for word in versions.tests if trunk[word] >= before[word])


def _line_problems(texts: Versions[str]) -> Iterator[str]:
    """Compare data or a plain script by its lines. All of a new file is locked, and of an old one what was written."""
    if not (texts.before or texts.trunk):
        yield "it is changed or gone. All of it is locked, so put your own additions in another file"
        return
    trunk_changed = texts.trunk != texts.before
    if trunk_changed and _is_merge(Versions(*(tuple(re.findall(r"\w+|\S", text)) for text in texts))):
        return
    lines = Versions(*(_comparable(text, loosely=trunk_changed) for text in texts))
    head_text = "\n".join(["", *lines.head, ""])
    counts = Versions(*map(Counter, lines))
    allowed = counts.tests + (counts.trunk - counts.before)
    required = counts.tests - (counts.before - counts.trunk)
    for change, _, _, start, end in difflib.SequenceMatcher(None, lines.before, lines.tests).get_opcodes():
        run = lines.tests[start:end] if change != "equal" else []
        fewer = any(counts.head[line] < min(required[line], counts.tests[line] - counts.before[line]) for line in run)
        if run and (fewer or "\n".join(["", *run, ""]) not in head_text):
            yield f"the lines from `{run[0][:60]}` on are changed or gone"
    for line in counts.head - allowed:
        if counts.tests[line] < counts.before[line]:
            yield f"the line `{line[:60]}`, which the tests stage took out, is back"
        elif re.match(r"\s*(exit|return)\b", line):
            yield f"the line `{line[:60]}` can end the run before the locked tests"


def _comparable(text: str, *, loosely: bool) -> list[str]:
    """Split a text into lines without their last commas, which come and go as a list grows.

    `loosely` also ignores indentation.
    """
    lines = [line.removesuffix(",") for line in text.removesuffix("\n").split("\n")]
    return [" ".join(line.split()) for line in lines] if loosely else lines
