"""Making tests fail on purpose, to see whether the check notices."""

import posixpath
import re
from collections.abc import Collection

from supervisor.rules.suite import files

MOST_FILES = 200
NONSENSE = "\n)( rig has broken this on purpose\n"
PYTHON = """

import unittest as _unittest


class RigCanary(_unittest.TestCase):
    def test_rig_canary(self):
        assert False, "rig has added this on purpose"
"""
JAVASCRIPT = '\nthrow new Error("rig has added this on purpose");\n'
RUST = '\n#[test]\nfn rig_canary() {\n    panic!("rig has added this on purpose");\n}\n'
GO = '\nfunc TestRigCanary{number}(t *testing.T) {{ t.Fatal("rig has added this on purpose") }}\n'


def to_spoil(tracked: Collection[str], apart_from: Collection[str]) -> list[str]:
    """Choose the files to break. With no tests to be seen, the check must be about the project's other files."""
    candidates = sorted(path for path in tracked if path not in apart_from and not files.is_settings(path))
    tests = [
        path for path in candidates if files.is_test(path) and files.CODE.fullmatch(path) and not files.is_hook(path)
    ]
    tests += [path for path in candidates if re.search(r"(^|/)src/(lib|main)\.rs$", path)]
    return (tests or list(filter(files.may_change_behaviour, candidates)))[:MOST_FILES]


def spoil(path: str, text: str, number: int) -> str:
    """Return a file's text, changed so that the check should fail.

    Where it can, it adds a test that fails. That also catches a hook that turns failures into passes.
    """
    suffix = posixpath.splitext(path)[1]
    if suffix == ".rs":
        return text + RUST
    if not files.is_test(path):
        return NONSENSE
    if suffix == ".py":
        first, main, rest = text.partition("\nif __name__ ==")
        return first + PYTHON + main + rest
    if suffix == ".go":
        return text + GO.format(number=number) if '"testing"' in text else text
    if re.fullmatch(r"\.[cm]?[jt]sx?", suffix):
        return text + JAVASCRIPT
    if suffix in (".sh", ".bash"):
        return "#!/bin/sh\nexit 1\n"
    return text + NONSENSE
