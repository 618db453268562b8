import pytest

from supervisor.rules import contract, scope_words

TWO = ("a.py", "b.py")


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("a.py (new), b.py", TWO),
        ("a.py and b.py", TWO),
        ("a.py, b.py.", TWO),
        ("a.py, and b.py", TWO),
        ("a.py; b.py", TWO),
        ("a.py b.py", TWO),
        ("a.py & b.py only.", TWO),
        ("Only `a.py` and `b.py`. Nothing else.", TWO),
        ("`a.py` (new file, for the parser) and `b.py` (its caller, parse()).", TWO),
        ("- a.py: the parser\n- b.py — its caller, and no more", TWO),
        ("1. **a.py** - new\n2. [b.py](b.py)  # changed", TWO),
        ("- New: a.py\n- Modify: b.py:10-20", TWO),
        ("```\na.py\nb.py::test_b\n```", TWO),
        ("“a.py”, 'b.py'", TWO),
        ("{a,b}.py", TWO),
        ("- `src/a.py`\n- Makefile", ("src/a.py", "Makefile")),
        ("Dockerfile, .gitignore and **/*.md", ("Dockerfile", ".gitignore", "**/*.md")),
        ("src/ tests/, app/[id]/page.tsx", ("src/", "tests/", "app/\\[id\\]/page.tsx")),
        ("app/(shop)/page.tsx (new)", ("app/(shop)/page.tsx",)),
        ("`My Notes/a.md`", ("My Notes/a.md",)),
        ("Only the files in src/", ("src/",)),
        ("Everything under src/, except src/made/", ("src/", "!src/made/")),
        ("src/ (but not src/made/), tests/", ("src/", "!src/made/", "tests/")),
        ("Everything except docs/", ("**", "!docs/")),
        ("src/, !src/made/", ("src/", "!src/made/")),
        ("- src/\n\nExcept:\n- src/made/", ("src/", "!src/made/")),
        ("src/, except for\n- src/made/", ("src/", "!src/made/")),
        ("src/, except src/a/,\nsrc/b/", ("src/", "!src/a/", "!src/b/")),
        ("**Modify:**\n- a.py\nRead-only:\n- c.py\nCreate:\n- b.py", ("a.py", "!c.py", "b.py")),
        ("- src/\n- Do not touch: src/made/\n- tests/", ("src/", "!src/made/", "tests/")),
        ("a.py (the API reference), b.py\nNothing else.", TWO),
        ("Makefile and Dockerfile", ("Makefile", "Dockerfile")),
        ("Only the Makefile.", ("Makefile",)),
        ("build.gradle, plot.R", ("build.gradle", "plot.R")),
    ],
)
def test_a_scope_is_read_as_it_was_meant(text, patterns):
    assert contract.scope_of(f"## Scope\n{text}") == (patterns, "")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("a.py and its tests", "its tests"),
        ("Only the code in src/", "the code in src/"),
        ("Do not touch db/", "touch db/"),
        ("a.py (and b.py if need be)", "b.py"),
        ("a.py: add the flag, b.py: the docs", "b.py"),
        ("a.py, b.py (read only)", "read only"),
        ("a.py or b.py", "a.py or b.py"),
        ("a.py (and its tests)", "and its tests"),
        ("a.py\nForbidden:\n- b.py", "Forbidden"),
        ("a.py, b.py, etc.", "etc"),
        ("../a.py", "../a.py"),
        ("src\\a.py", "src\\a.py"),
        ("`a.py, b.py", "stray"),
    ],
)
def test_one_that_is_unclear_says_why_and_gives_no_part_of_itself(text, named):
    reading = contract.scope_of(f"SCOPE: {text}")
    assert reading.patterns == ()
    assert named in reading.problem


@pytest.mark.parametrize("text", ["backend", "N/A", "The login page, e.g. its form, and/or v1.2", "<path/to/files>"])
def test_one_that_names_no_path_is_only_words(text):
    assert contract.scope_of(f"## Scope\n{text}") == ((), "")


@pytest.mark.parametrize(
    ("value", "patterns"),
    [
        ("a.py, b.py", TWO),
        ("a.py and b.py.", TWO),
        ("a.py b.py", TWO),
        ("a.py (new)", ("a.py",)),
        ("a.py (new).", ("a.py",)),
        ("a.py & b.py", TWO),
        ("a.py plus b.py", TWO),
        ("a.py: the parser", ("a.py",)),
        ("only a.py", ("a.py",)),
        ("src/.", ("src/",)),
        ("src/ not src/made/", ("src/", "!src/made/")),
        ("My Notes/", ("My Notes/",)),
        ("docs/My Notes/a.md", ("docs/My Notes/a.md",)),
        ("`docs/my notes/`", ("docs/my notes/",)),
        ("copy (1).txt", ("copy (1).txt",)),
        ("[ab].py", ("[ab].py",)),
        (".", (".",)),
    ],
)
def test_an_option_is_one_pattern_unless_it_is_plainly_a_list(value, patterns):
    assert scope_words.read_option(value) == (patterns, "")


@pytest.mark.parametrize("value", ["a.py or b.py", "src/a lib/b", "a.py with its tests"])
def test_an_unclear_option_is_not_taken_for_one_odd_path(value):
    reading = scope_words.read_option(value)
    assert reading.problem
    assert not reading.patterns
