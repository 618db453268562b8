"""The tests in one source file, as far as its text shows them."""

import re
from functools import cached_property

from supervisor.rules import locked_text, outline
from supervisor.rules.outline import Statement, Words

# For example: `assert x`, `expect(x)`, `t.Errorf(` or `.unwrap(`.
ASSERTION = re.compile(
    r"(?i)assert|expect|should|require\.|\b_*(?:check|verify|ensure)\w*\s*\(|\b(?:raises?|throws?|rejects|warns|panic)\b"
    r"|\bfail\w*\s*\(|\bt\.(?:error|fatal|is\b|not\b|ok\b|true|false|\w*equal|same|match|like|snapshot)|\.unwrap\(|\?;"
)
# An assertion made only of these says nothing about the code.
EMPTY_WORDS = re.compile(
    r"(?i:assert_?(?:eq|ne|that|true|false|(?:not)?(?:equals?|in)|is\w*)?|true|false|none|null|nil|ok|not|is|in|and|or)"
    r"|expect|self|t|to|to[A-Z]\w*|(?:strict|deep|deepStrict)?[eE]qual"
)
STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/\*|\* )")
# For example: `# [ ignore ]`, `@ Disabled` or `it . skip`.
SKIP_MARK = re.compile(
    r"# \[ ignore|@ (?:Disabled|Ignore)\b|\b(?:it|test|describe) \. (?:skip|todo)\b|^x(?:it|describe)\b"
)
# An early return, such as `return` or `if True: return`, but not `return check(x)`.
STOPS = re.compile(r"return\b(?!\s+\w+\s*[(.])|if\s*\(?\s*(?:True|true|1)\s*\)?\s*[:{]?\s*return\b")


class Piece:
    """A statement, with its lines."""

    def __init__(self, path: str, statement: Statement, lines: list[str]) -> None:
        self.path = path
        self.statement = statement
        self.is_test = statement.kind == "test" and not re.search(r"@ (?:\w+ \. )?fixture\b", statement.code)
        self.text = [line for line in lines if line.strip() and not COMMENT.match(line)]
        self.lines = [_normal(line) for line in self.text]

    @cached_property
    def name(self) -> str:
        """Give the name that it defines, or the title of a test that is a call."""
        if self.statement.name or self.statement.kind != "test":
            return self.statement.name
        return next((word[1:-1] for word in self.statement.words if word.startswith(('"', "`"))), "")

    @cached_property
    def body(self) -> Words:
        """Give its words without its own name and its comments. A move or a rename leaves them the same."""
        words = [word for word in self.statement.words if not (word[1:] and word.startswith(("#", "//", "/*")))]
        for own in (self.name, f'"{self.name}"'):
            if self.is_test and own in words:
                words.remove(own)
                break
        return tuple(words)

    @cached_property
    def assertions(self) -> list[str]:
        """List the lines that can fail it, up to where it plainly returns."""
        start = next((position for position, line in enumerate(self.text) if self.name and self.name in line), 0)
        assertions = []
        indents = [indent(line) for line in self.text[start + 1 :] if indent(line) > indent(self.text[start])]
        for number, line in enumerate(self.text[start:], start):
            if indents and indent(line) == min(indents) and STOPS.match(line.strip()):
                break
            text = line.replace(self.name, "", 1) if number == start else line
            if ASSERTION.search(STRING.sub("", text)) and not _says_nothing(text):
                assertions.append(_normal(text))
        return assertions

    @cached_property
    def calls(self) -> set[str]:
        """The names that it calls, without those of the test framework."""
        names = set(re.findall(r"(\w+) \(", self.statement.code)) - {self.name, "it", "test", "if", "function", "func"}
        return {
            name
            for name in names
            if not EMPTY_WORDS.fullmatch(name) and name not in ("Error", "Errorf", "Fatal", "Fatalf")
        }

    @property
    def is_cut_short(self) -> bool:
        """Whether it has an early return."""
        return any(STOPS.match(line) for line in self.lines)

    @property
    def has_plain_name(self) -> bool:
        """Say whether a runner would call it just that. A table, or a title with a blank in it, gives other names."""
        is_generated = re.search(r"\beach\b|rstest|test_case|parameterized", self.statement.code)
        return bool(self.name) and not is_generated and not re.search(r"[%$\\\"{]", self.name)

    @property
    def is_switched_off(self) -> bool:
        code = self.statement.code
        return bool(locked_text.SKIPS.search(code) or SKIP_MARK.search(code))


def read(path: str, text: str) -> list[Piece]:
    """Return the statements of a file, each with its lines."""
    statements = outline.read(path, text)
    lines = text.split("\n")
    ends = [statement.line - 1 for statement in statements[1:]] + [len(lines)]
    return [
        Piece(path, statement, lines[statement.line - 1 : end])
        for statement, end in zip(statements, ends, strict=False)
    ]


def _normal(line: str) -> str:
    return "".join(line.split()).replace("'", '"').rstrip(",;")


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _says_nothing(line: str) -> bool:
    """Say whether an assertion is always true, like `assert True`."""
    if line.rstrip().endswith(("(", "{", "[", ",", "\\")) or re.search(r"(?i)error|fatal|fail|panic|raise|throw", line):
        return False
    words = re.findall(r"\b[A-Za-z_]\w*", STRING.sub("", line))
    return all(map(EMPTY_WORDS.fullmatch, words)) or bool(re.search(r"(?:\bor True|\|\| true)\W*$", line))
