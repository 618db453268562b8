import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.model.errors import BadInput
from supervisor.rules import scope

PATHS = ["src/a.py", "src/auth/b.py", "docs/a.md", "lib/docs/b.md", "README.md"]


@pytest.mark.parametrize(
    ("patterns", "inside"),
    [
        (["src/"], ["src/a.py", "src/auth/b.py"]),
        (["./docs"], ["docs/a.md"]),
        (["*.md"], ["docs/a.md", "lib/docs/b.md", "README.md"]),
        (["src/*.py"], ["src/a.py"]),
        (["src/**", "!src/auth/**"], ["src/a.py"]),
        (["."], PATHS),
        ([], PATHS),
    ],
)
def test_what_a_scope_covers(patterns, inside):
    assert scope.outside(scope.accept(patterns), PATHS) == [path for path in PATHS if path not in inside]


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ("src/", "src/auth/x.py", True),
        ("*.md", "docs/", True),
        ("src/a*", "src/*b", True),
        ("src/", "src2/", False),
        ("src/*.py", "src/*.md", False),
        ("src/*/tests/", "docs/**", False),
    ],
)
def test_which_scopes_may_overlap(one, other, overlap):
    assert scope.overlap([one], [other]) == scope.overlap([other], [one]) == overlap


patterns = st.lists(
    st.sampled_from(["a", "b", "a*", "*", "**", "*.py", "?", "[ab]", "a.py"]), min_size=1, max_size=3
).map("/".join)
FILES = [
    f"{folder}{name}"
    for folder in ("", "a/", "b/", "ab/", "a/b/", "a/a/", "b/a/b/")
    for name in ("a", "b", "a.py", "b.py")
]


@given(patterns, patterns)
def test_scopes_that_share_a_file_are_never_said_to_be_apart(one, other):
    shared = set(FILES) - {*scope.outside([one], FILES), *scope.outside([other], FILES)}
    assert scope.overlap([one], [other]) or not shared


@pytest.mark.parametrize("bad", [["../x"], ["a\nb"], ["x" * 501], [str(n) for n in range(201)]])
def test_a_scope_that_cannot_be_meant_is_refused(bad):
    with pytest.raises(BadInput):
        scope.accept(bad)
