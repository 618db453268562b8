"""A source file in any language as a list of statements, each with the classes or groups that hold it.

Pygments tells code from comments and strings. Brackets and indentation give the structure.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from pygments import lexers, token
from pygments.lexer import Lexer, RegexLexer
from pygments.util import ClassNotFound

MAX_DEPTH = 20  # A group that is nested deeper counts as one statement.
OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")
GOES_ON = (*CLOSERS, "{", ".", "end", "else", "elif", "except", "finally", "fi", "done", "do", "then", "esac", "where")
NEEDS_MORE = ("&", "|", "\\", "?", "=")
DATA_LEXERS = ("special", "data", "configs", "markup", "html", "textfmts", "diff", "templates", "css", "make")

# These are matched against a line's words and marks, with one space between them.
MODIFIERS = (
    r"(?:(?:pub(?: \( \w+ \))?|public|private|protected|internal|static|final|abstract|sealed|partial|open|async"
    r"|export|default|unsafe|local) )*"
)
DECORATOR = re.compile(r"@ \w+(?: \. \w+)*(?: \(|$)|@ tag |# \[.*\]$|\[ [A-Z].*\]$")
GROUP = re.compile(
    rf"{MODIFIERS}(?:class|module|mod|namespace|impl|object|trait|defmodule) [\w<]"
    r"|(?:\w+ \. )?(?:[xf]?describe|context|suite|Describe|Context) [(.\"A-Z]|@ testset"
)
FUNCTION = re.compile(rf"{MODIFIERS}(?:def|fn|fun|func|function|sub|void) (\w+)|(\w+) \( \) \{{")
NAMED = re.compile(
    rf"{MODIFIERS}(?:class|mod|const|let|var|val|del) (?:\w+ \. )*(\w+)|(?:\w+ \. )*(\w+) (?:: [^=]+ )?= (?!=)"
)
IMPORT = re.compile(
    rf"{MODIFIERS}(?:import|use|using|require|require_relative) |from .* import |# include "
    r"|(?:const|let|var) .*= require \("
)
TEST_NAME = re.compile(r"(?i)test|should|it_")
TEST_CALL = re.compile(r"(?:[(@] )?(?:\w+ \. )?(?:[xf]?it|x?test|It|specify|scenario|TEST\w*) [(.\"]|\( deftest ")
TEST_MARK = re.compile(r"\b(?:test|rstest|\w*Test|TestMethod|TestCase|Fact|Theory)\b")


class Plain(RegexLexer):  # type: ignore[misc]
    """For a language that Pygments does not know."""

    tokens = {  # noqa: RUF012
        "root": [
            (r"(?<!\S)(#|//).*", token.Comment),
            (r"/\*[\s\S]*?\*/", token.Comment),
            (r"\"(\\.|[^\"\\\n])*\"|'(\\.|[^'\\\n])*'", token.String),
            (r"\w+|\s+|.", token.Text),
        ]
    }


class Word(NamedTuple):
    text: str
    kind: Literal["code", "string", "comment"]
    line: int
    indent: int  # Of its line, if it is the first there; else -1.


@dataclass
class Line:
    """A string that spans lines belongs to the first of them."""

    number: int
    indent: int
    words: list[Word] = field(default_factory=list)

    @cached_property
    def code(self) -> list[str]:
        """Without comments, and with each string as one quotation mark."""
        return [word.text if word.kind == "code" else '"' for word in self.words if word.kind != "comment"]

    @cached_property
    def text(self) -> str:
        return " ".join(self.code)

    @cached_property
    def opens(self) -> int:
        return sum((word in OPENERS) - (word in CLOSERS) for word in self.code)


Words = tuple[str, ...]


class Statement(NamedTuple):
    scope: tuple[Words, ...]  # The headers of the groups that hold it, the outermost first.
    words: Words  # The same however it is formatted. Of a group, only its header.
    code: str  # Without comments or the text of strings.
    line: int
    kind: Literal["group", "test", "function", "import", "block", "line"]
    name: str  # What it defines, if anything.
    among_tests: bool  # It is a test, or part of a group that has one.

    @property
    def key(self) -> tuple[tuple[Words, ...], Words]:
        return self.scope, self.words


def language(path: str) -> str:
    """`code`, `shell`, `data` or `unknown`."""
    lexer = _lexer(path)
    family = type(lexer).__module__.rpartition(".")[2]
    if isinstance(lexer, Plain):
        return "unknown"
    if family in DATA_LEXERS and not path.endswith((".php", ".vue")):
        return "data"
    return "shell" if family == "shell" else "code"


def read(path: str, text: str) -> list[Statement]:
    found = []
    for block in _blocks(_lines(path, text)):
        statements = list(_statements(block, ()))
        among_tests = any(one.kind == "test" for one in statements)
        found += [one._replace(among_tests=among_tests) for one in statements]
    return found


def split_tests(path: str, text: str) -> tuple[str, str]:
    """Part a file that holds both code and its tests into the two."""
    lines = text.split("\n")
    blocks = _blocks(_lines(path, text))
    ends = [block[0].number - 1 for block in blocks[1:]] + [len(lines)]
    code: list[str] = []
    tests: list[str] = []
    start = 0
    for block, end in zip(blocks, ends, strict=False):
        is_test = any(one.kind == "test" for one in _statements(block, ()))
        (tests if is_test else code).extend(lines[start:end])
        start = end
    return "\n".join(code), "\n".join(tests)


def _lexer(path: str) -> Lexer:
    try:
        return lexers.get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return Plain(stripnl=False)


def _words(path: str, text: str) -> Iterator[Word]:
    line = 1
    margin = ""  # What the line has so far.
    string: Word | None = None
    for kind, value in _lexer(path).get_tokens(text):
        indent = -1 if margin.strip() else len(margin.expandtabs())
        is_comment = kind in token.Comment and kind not in (token.Comment.Preproc, token.Comment.PreprocFile)
        if string and kind not in token.String:
            yield string._replace(text=string.text.replace("\\'", "'").replace('\\"', '"').replace("'", '"'))
            string = None
        if is_comment or kind in token.String.Doc:
            yield Word("".join(value.replace("'", '"').split()), "comment", line, indent)
        elif kind in token.String:
            string = string._replace(text=string.text + value) if string else Word(value, "string", line, indent)
        else:
            for piece in re.findall(r"\w+|[^\S\n]+|\n|\S", value):
                if not piece.isspace():
                    yield Word(piece, "code", line, -1 if margin.strip() else len(margin.expandtabs()))
                line, margin = (line + 1, "") if piece == "\n" else (line, (margin + piece)[:200])
            continue
        line += value.count("\n")
        margin = value.rpartition("\n")[2] if "\n" in value else margin + value
        if kind in token.String and not is_comment and kind not in token.String.Doc:
            margin = "string"
    if string:
        yield string


def _lines(path: str, text: str) -> list[Line]:
    lines: list[Line] = []
    for word in _words(path, text):
        if word.indent >= 0 or not lines:
            lines.append(Line(word.line, max(word.indent, 0)))
        lines[-1].words.append(word)
    return lines


def _blocks(lines: Sequence[Line]) -> list[list[Line]]:
    """Each statement's lines. A comment is part of one only if it is inside it."""
    blocks: list[list[Line]] = []
    comments: list[Line] = []
    depth = 0
    unfinished = False
    decorating = False
    for line in lines:
        if not line.code:
            comments.append(line)
            continue
        inside = depth > 0 or bool(blocks and line.indent > blocks[-1][0].indent)
        if blocks and (inside or unfinished or line.code[0] in GOES_ON):
            blocks[-1] += [*comments, line]
        else:
            blocks.append([line])
        comments = []
        if not inside:
            decorating = bool(DECORATOR.match(line.text))
        depth = max(0, depth + line.opens)
        bare_if = line.code[0] == "if" and line.code[-1] == ")"
        unfinished = (decorating and line.code[-1] != "}") or bare_if or line.code[-1] in NEEDS_MORE
    return blocks


def _statements(block: Sequence[Line], scope: tuple[Words, ...]) -> Iterator[Statement]:
    start = _after_decorators(block)
    head = block[start].text
    if GROUP.match(head) and len(scope) < MAX_DEPTH and (body := _body(block, start)):
        header = _statement(block[: body.start], start, scope)._replace(kind="group")
        yield header
        for inner in _blocks(block[body.start : body.stop]):
            yield from _statements(inner, (*scope, header.words))
    else:
        yield _statement(block, start, scope)


def _after_decorators(block: Sequence[Line]) -> int:
    depth = 0
    for position, line in enumerate(block):
        if line.code and not depth and not DECORATOR.match(line.text):
            return position
        depth = max(0, depth + line.opens)
    return 0


def _body(block: Sequence[Line], start: int) -> range:
    """Where a group's statements are: after its header, and before the line that closes it."""
    depth = 0
    for position in range(start, len(block) - 1):
        line = block[position]
        following = block[position + 1]
        depth += line.opens
        if line.code[-1:] == ["{"] or (depth <= 0 and following.code[:1] != ["{"]):
            is_closed = block[-1].code[0] in (*CLOSERS, "end") and block[-1].indent <= block[0].indent
            return range(position + 1, len(block) - is_closed)
    return range(0)


def _statement(lines: Sequence[Line], start: int, scope: tuple[Words, ...]) -> Statement:
    head = lines[start].text
    decorators = " ".join(line.text for line in lines[:start])
    function = FUNCTION.match(head)
    named = function or NAMED.match(head)
    name = (named[1] or named[2]) if named else ""
    found = Statement(
        scope, _formatted(lines), " ".join(line.text for line in lines), lines[0].number, "line", name, False
    )
    is_closed = lines[-1].text.removesuffix(" ;").endswith((")", "}", "end"))
    if IMPORT.match(head):
        return found._replace(kind="import", name="")
    if (function and TEST_NAME.match(name)) or TEST_MARK.search(decorators) or (TEST_CALL.match(head) and is_closed):
        return found._replace(kind="test")
    if function:
        return found._replace(kind="function")
    return found._replace(kind="block") if len(lines) > 1 else found


def _formatted(lines: Sequence[Line]) -> Words:
    """Leave out what formatters change: spaces, line breaks in brackets, and a last comma or semicolon."""
    starts = []
    depth = 0  # The lines whose indentation can have a meaning.
    for line in lines:
        if line.code and not depth and line.code[0] not in (*CLOSERS, "{", "."):
            starts.append(line)
        depth = max(0, depth + line.opens)
    levels = sorted({line.indent for line in starts})
    marks = {line.number: levels.index(line.indent) for line in starts}
    words: list[str] = []
    lone: list[bool] = []  # For each open bracket: whether a last comma is what makes it a tuple.
    for line in lines:
        level = marks.get(line.number)
        if level:
            words.append(f"\n{level}")
        for word in line.words:
            if word.text in CLOSERS and word.kind == "code":
                if not (lone and lone.pop()) and words[-1:] == [","]:
                    words.pop()
            elif lone and words[-1] == ",":
                lone[-1] = False
            if word.text in OPENERS and word.kind == "code":
                lone.append(word.text == "(" and not (words and re.fullmatch(r"(?!assert$|in$)\w+|[)\]!]", words[-1])))
            if word.text != ";":
                words.append(word.text)
    return tuple(words)
