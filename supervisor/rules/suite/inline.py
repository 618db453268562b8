"""Tests that stand in the same file as the code: Rust's test modules, and examples in documentation."""

import difflib
import re
from functools import lru_cache

from supervisor.rules import outline

DECLARED = r"(?m)^#\[cfg\(test\)\]\s*mod {name};[ \t]*$"


def tests_in(path: str, text: str) -> str:
    """Return the test modules in a file of Rust."""
    if not path.endswith(".rs") or not re.search(r"#\[[^\]]*test", text):
        return ""
    return _split(path, text)[1]


def code_in(path: str, text: str) -> str:
    """Return a file without its Rust test modules."""
    return _split(path, text)[0].strip() if tests_in(path, text) else text.strip()


def with_tests_of(path: str, tests_from: str, code_from: str) -> str:
    """Make a file of Rust with one version's test modules and the code of another."""
    wanted = tests_in(path, tests_from)
    if wanted.split() == tests_in(path, code_from).split():
        return code_from
    code = code_in(path, code_from)
    for name in re.findall(r"(?m)^mod (\w+) \{", wanted):  # It may have been moved to a file of its own.
        code = re.sub(DECLARED.format(name=name), "", code)
    return f"{code}\n\n{wanted}"


def with_examples_of(path: str, examples_from: str, rest_from: str) -> str:
    """Put back what has been changed inside doctests."""
    old = examples_from.split("\n")
    new = rest_from.split("\n")
    in_old = _example_lines(path, old)
    in_new = _example_lines(path, new)
    if not in_old:
        return rest_from
    lines: list[str] = []
    for kind, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        is_inside = in_old.issuperset(range(old_start, old_end)) and in_new.issuperset(range(new_start, new_end))
        lines += old[old_start:old_end] if kind != "equal" and is_inside else new[new_start:new_end]
    return "\n".join(lines)


@lru_cache(maxsize=32)
def _split(path: str, text: str) -> tuple[str, str]:
    return outline.split_tests(path, text)


def _example_lines(path: str, lines: list[str]) -> set[int]:
    """Return the numbers of the lines that are inside doctests."""
    numbers = set()
    is_inside = False
    for number, line in enumerate(map(str.strip, lines)):
        if path.endswith(".rs"):
            is_fence = bool(re.match(r"//[/!] *```", line))
            is_inside = is_inside != is_fence and line.startswith("//")
            if is_inside and not is_fence:
                numbers.add(number)
        else:
            is_inside = line.startswith(">>>") or (is_inside and bool(line) and not re.search(r"\"\"\"|'''|```", line))
            if is_inside:
                numbers.add(number)
    return numbers
