"""Whether a file still has what the tests stage wrote in it. The rest of the file is the builder's and the trunk's."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from supervisor.rules import outline
from supervisor.rules.outline import Statement, Words

TEST_PATH = re.compile(r"(?i:(^|[^a-z])(conftest|tests?|specs?|testdata)([^a-z]|$))|[a-z](Tests?|Spec)\.")
# These are matched against a statement's words and marks, with one space between them.
SKIPS = re.compile(
    r"\b(?:pytest|mark|unittest|this|t) \. (?:[sS]kip\w*|xfail|importorskip)|\b[sS]kipTest\b|\bassume(?:True|False)\b"
    r"|^skip\b|(?:\bdo|\{) skip (?:\"|end|\})|@ moduletag : skip"
)
ENDS = re.compile(
    r"^(?:if .*? )?return\b|^__END__|(?:^|[;&|] |\bthen )exit\b|\b(?:sys|os|process) \. _?[eE]xit\b|\bSystemExit\b"
)
SWITCHES = re.compile(
    r"^(?:(?:\w+ \. )*__test__|def load_tests|def run \( self|# ! \[ cfg|# if\w*|(?:if|unless) (?:false|nil)$)"
    r"|\bglobals \( \)|^(?:set|del)attr\b"
)
ONLY = re.compile(r"\b(?:it|test|describe|context|suite) \. only\b|^f(?:it|describe) [(\"]|\bonly : true\b")
MOCK = re.compile(r"^(?:jest|vi) \. mock\b")
RUNS_FIRST = re.compile(r"(?i)\b(?:set_?up\w*|before\w*|autouse|TestMain|func init|pytest_\w+)\b")
ASSERTS = re.compile(r"(?i)\b(?:assert\w*|expect|should|require|raises?|throw|panic|fail\w*|t \. (?:error|fatal)f?)\b")
BUILD_TAG = re.compile(r"(?m)^//\s*(?:go:build|\+build)\b.*")

T = TypeVar("T")


class Versions(NamedTuple, Generic[T]):
    before: T  # On the trunk that the tests were written on.
    tests: T  # As the tests stage left it.
    trunk: T  # On the trunk that the head is built on.
    head: T


def is_test_file(path: str) -> bool:
    return bool(TEST_PATH.search(path))


def problems(path: str, texts: Versions[str]) -> list[str]:
    """What the head has done to the locked parts of one file. A file that is not there is empty."""
    texts = Versions(*(text.removeprefix("\ufeff").replace("\r\n", "\n") for text in texts))
    if texts.head == texts.tests:
        return []
    language = outline.language(path)
    if language == "data":
        return list(_line_problems(texts))
    files = Versions(*(outline.read(path, text) for text in texts))
    has_tests = any(one.kind == "test" for one in files.tests)
    # A plain script passes or fails by its last line, so a line that is added to it changes it.
    is_code = has_tests or language == "code" or re.search(r"(?m)^set -\w*e", texts.tests)
    locked = _written(files)
    if has_tests and not is_test_file(path):  # The code is in the same file, and is the builder's to change.
        locked = [one for one in locked if one.among_tests] or locked
    if not (is_code and locked):
        return list(_line_problems(texts))
    found = list(Lock(path, files, locked).problems())
    if set(BUILD_TAG.findall(texts.head)) - set(BUILD_TAG.findall(texts.tests + "\n" + texts.trunk)):
        found.append("a build constraint has been added, which can keep the locked tests from running")
    return found


def _written(files: Versions[list[Statement]]) -> list[Statement]:
    """The statements that the tests stage added or changed."""
    old = Counter(one.key for one in files.before)
    written = []
    for one in files.tests:
        old[one.key] -= 1
        if old[one.key] < 0:
            written.append(one)
    return written


class Lock:
    def __init__(self, path: str, files: Versions[list[Statement]], written: Sequence[Statement]) -> None:
        self.files = files
        self.keys = Versions(*({one.key for one in file} for file in files))
        self.locked = [one for one in written if one.kind != "import"]
        self.scopes = {one.scope[:depth] for one in written for depth in range(len(one.scope) + 1)}
        groups = [one for one in files.tests if (*one.scope, one.words) in self.scopes]
        self.names = {one.name for one in (*self.locked, *groups) if one.name}
        called = {name for one in self.locked for name in re.findall(r"(\w+) [(.]", one.code)}
        self.called = called if is_test_file(path) else set()
        sources = imported(files.tests)
        self.modules = {source[0] for name in self.called for source in sources.get(name, ()) if source}

    def problems(self) -> Iterator[str]:
        left: dict[Words, list[Statement]] = {}
        for one in self.files.head:
            left.setdefault(one.words, []).append(one)
        missing = []
        for one in self.locked:
            found = self.find(one, left)
            if found:
                left[found.words].remove(found)
                self.scopes |= {found.scope[:depth] for depth in range(len(found.scope) + 1)}
            else:
                missing.append(one)
                yield f"{_label(one)} is changed, moved or gone"
        if not missing:
            yield from self._splits()
        yield from self._imports()
        yield from self._additions()
        yield from self._helpers()

    def find(self, locked: Statement, left: dict[Words, list[Statement]]) -> Statement | None:
        same = [one for one in left.get(locked.words, []) if self._is_in_place(locked, one)]
        if same:
            return same[0]
        # The trunk may have changed the same statement, such as a table of cases that both have added to.
        gone = [one for one in self.files.before if one.key not in self.keys.tests and one.key not in self.keys.trunk]
        new = [one for one in self.files.trunk if one.key not in self.keys.before]
        before = _most_like(locked, gone)
        if not before or not (trunk := _most_like(before, new)):
            return None
        for one in (one for alike in left.values() for one in alike):
            if self._is_in_place(locked, one) and _is_merge(
                Versions(before.words, locked.words, trunk.words, one.words)
            ):
                return one
        return None

    def _is_in_place(self, locked: Statement, found: Statement) -> bool:
        """In the same groups, or in the trunk's if it has renamed or removed those."""
        if found.scope == locked.scope:
            return True
        before, trunk = ({(), *(one.scope for one in file)} for file in (self.files.before, self.files.trunk))
        old = max(depth for depth in range(len(locked.scope) + 1) if locked.scope[:depth] in before)
        own = locked.scope[old:]
        return locked.scope[:old] not in trunk and any(found.scope == (*scope, *own) for scope in trunk)

    def _splits(self) -> Iterator[str]:
        """A test that is no function but a run of lines must stay in one piece."""
        locked = {one.key for one in self.locked if one.kind in ("line", "block")}
        neighbours = {(one.words, other.words) for one, other in pairwise(self.files.head)}
        for one, other in pairwise(self.files.tests):
            is_step = any(each.kind == "line" and not each.name for each in (one, other))
            if is_step and {one.key, other.key} <= locked and (one.words, other.words) not in neighbours:
                yield f"{_label(other)} no longer comes straight after {_label(one)}"

    def _imports(self) -> Iterator[str]:
        """Their lines are shared, so only what is imported counts, and from where."""
        sources = Versions(*map(imported, self.files))
        for name in sources.tests:
            if name not in sources.head:
                if name not in sources.before and name != "as":
                    yield f"the import of {name} is gone"
            elif name in self.called and sources.head[name] - sources.tests[name] - sources.trunk.get(name, set()):
                yield f"{name}, which the locked tests use, is now imported from somewhere else"
        for name in sorted(self.names.intersection(sources.head).difference(sources.tests)):
            yield f"an import of {name} hides the locked one"

    def _helpers(self) -> Iterator[str]:
        """An older one may have to follow the code, but it must go on checking as much."""
        for name in sorted(self.called - self.names):
            counts = Versions(
                *(sum(len(ASSERTS.findall(one.code)) for one in file if one.name == name) for file in self.files)
            )
            if counts.head < counts.tests - max(0, counts.before - counts.trunk):
                yield f"{name}, which the locked tests call, has lost an assertion. Put that back too"

    def _additions(self) -> Iterator[str]:
        counts = Versions(*(Counter(what for one in file for what in self._effects(one)) for file in self.files))
        allowed = counts.tests + (counts.trunk - counts.before)
        for name in self.names:  # Of two with one name only one runs, whoever wrote the other.
            allowed[_defines(name)] = counts.tests[_defines(name)]
        for what in counts.head - allowed:
            causes = [one for one in self.files.head if what in self._effects(one)]
            cause = next((one for one in causes if one.key not in self.keys.tests), causes[-1])
            yield f"line {cause.line} {what}"

    def _effects(self, one: Statement) -> Iterator[str]:
        """What a statement does to the tests around it."""
        if ONLY.search(one.code):
            yield "makes only some tests run"
        if MOCK.search(one.code) and self.modules.intersection(one.words[4:5]):
            yield "mocks a module that the locked tests call. Do that in another file"
        if one.scope not in self.scopes:
            return
        if one.name in self.names or one.name in self.called:
            yield _defines(one.name)
        runs_first = RUNS_FIRST.search(one.code.partition(" : ")[0].partition(" { ")[0])
        if one.kind in ("group", "import") or (one.kind == "test" and one.name != "TestMain"):
            return
        runs = runs_first or one.kind != "function" or one.name in self.called
        ends = (runs_first or not one.name) and ENDS.search(one.code) and "__name__" not in one.code
        if ends or SWITCHES.search(one.code) or (runs and SKIPS.search(one.code)):
            yield "can skip the locked tests, or end the run before them"


def _defines(name: str) -> str:
    return f"defines {name} again, which hides the one that the locked tests have. Give it another name"


def _label(one: Statement) -> str:
    return one.name or "`" + re.sub(r" (?=\W)|(?<=[(.\[@]) ", "", " ".join(one.words[:16]).split("\n")[0]).strip() + "`"


def _most_like(one: Statement, others: Sequence[Statement]) -> Statement | None:
    words = Counter(one.words)

    def likeness(other: Statement) -> float:
        return (words & Counter(other.words)).total() / (len(one.words) + len(other.words))

    return max(others, key=likeness, default=None)


def imported(file: Sequence[Statement]) -> dict[str, set[Words]]:
    """Each word of a file's imports, with where it is taken from."""
    found: dict[str, set[Words]] = {}
    for one in (one for one in file if one.kind == "import"):
        words = one.words
        strings = tuple(word for word in words if word.startswith('"'))
        for position, word in enumerate(words):
            if word in ("import", "from", "use", "require", "const", "let", "var") or not re.match(r'[\w"]', word):
                continue
            is_source = words[0] == "from" and position < words.index("import")
            if is_source or (position > 1 and words[position + 1 : position + 2] in ((".",), (":",))):
                continue
            end = words.index("import") if words[0] == "from" else words.index("{") if "{" in words else position
            source = strings or tuple(part for part in words[: min(end, position)] if part.isidentifier())
            renamed = words[position - 2 : position] if words[position - 1] == "as" else ()
            found.setdefault(word, set()).add((*source, *renamed))
    return found


def _is_merge(versions: Versions[Words]) -> bool:
    """Whether the head has both sides' changes and no others, in either order."""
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
    """For data and plain scripts: a new file is locked whole, and in an old one the lines that were written."""
    if not (texts.before or texts.trunk):
        yield "it is changed or gone. The whole of it is locked, so put your own additions in another file"
        return
    trunk_changed = texts.trunk != texts.before
    if trunk_changed and _is_merge(Versions(*(tuple(re.findall(r"\w+|\S", text)) for text in texts))):
        return
    lines = Versions(*(_comparable(text, loosely=trunk_changed) for text in texts))
    whole = "\n".join(["", *lines.head, ""])
    counts = Versions(*map(Counter, lines))
    allowed = counts.tests + (counts.trunk - counts.before)
    required = counts.tests - (counts.before - counts.trunk)
    for change, _, _, start, end in difflib.SequenceMatcher(None, lines.before, lines.tests).get_opcodes():
        run = lines.tests[start:end] if change != "equal" else []
        fewer = any(counts.head[line] < min(required[line], counts.tests[line] - counts.before[line]) for line in run)
        if run and (fewer or "\n".join(["", *run, ""]) not in whole):
            yield f"the lines from `{run[0][:60]}` on are changed or gone"
    for line in counts.head - allowed:
        if counts.tests[line] < counts.before[line]:
            yield f"the line `{line[:60]}`, which the tests stage took out, is back"
        elif re.match(r"\s*(exit|return)\b", line):
            yield f"the line `{line[:60]}` can end the run before the locked tests"


def _comparable(text: str, *, loosely: bool) -> list[str]:
    """A list's last line gains a comma when another is added. Loosely, it may also have been indented anew."""
    lines = [line.removesuffix(",") for line in text.removesuffix("\n").split("\n")]
    return [" ".join(line.split()) for line in lines] if loosely else lines
